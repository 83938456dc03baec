/* LTL, by the product with a deterministic automaton that is built on the fly.
 *
 * formula.h puts the path in negation normal form. The automaton (automaton.h) is that of formula
 * progression (progression.h), which is enough for a safe or a co-safe formula. For any other,
 * acceptance.h adds the accepting end components. */
#pragma once

#include "checker/ltl/query.h"

/* Builds the product, and sets `*measure` to what must be solved on it, in the formula's own
 * direction, with the goal `product->accepted` and the wanted states `product->starts`:
 *   LW_MEASURE_UNTIL         for a co-safe formula, and any that is to be made likely;
 *   LW_MEASURE_NOT_UNTIL     for the others, whose violations the product accepts;
 *   LW_MEASURE_REWARD_UNTIL  for a reward, with lw_product_rewards.
 * If the formula is neither safe nor co-safe, the goal also has the states from which the
 * controller is sure to succeed. Breaches of `keep` are accounted for. E and A are lw_graph_until
 * on the same goal (negated, with the other quantifier, under LW_MEASURE_NOT_UNTIL). A formula
 * whose automaton is too large is LW_UNSUPPORTED. Clear the product whatever happens. Safe from any
 * thread. */
bool lw_ltl_product(const lw_ltl_query *query, lw_product *product, lw_measure *measure,
                    lw_error *err);
