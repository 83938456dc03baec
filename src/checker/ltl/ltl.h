/* LTL, by the product with a deterministic automaton that is built on the fly. */
#ifndef LW_CHECKER_LTL_LTL_H
#define LW_CHECKER_LTL_LTL_H

#include "language/expr.h"
#include "solvers/bounded.h"

/* The steps from .. to, both included. It is empty if from > to. */
typedef struct {
    uint64_t from, to;
} lw_step_range;

#define LW_NO_STEP_BOUND UINT64_MAX

typedef struct {
    const lw_graph *graph;
    /* Checked. Its atoms are the largest parts whose type is not LW_TYPE_PATH. */
    const lw_expr *formula;
    /* The states of an atom, which the product frees; NULL on failure. */
    lw_set *(*atom)(void *user, const lw_expr *atom, lw_error *err);
    /* Called for each F, G, U, W and R, with `*range` set to 0 .. LW_NO_STEP_BOUND. It narrows that
     * to the operator's bound, or fails for one that does not count steps. */
    bool (*range)(void *user, const lw_expr *temporal, lw_step_range *range, lw_error *err);
    void *user;
    /* For R: a formula that is not co-safe is LW_BAD_INPUT, and each X costs a step. */
    bool for_reward;
    /* These three matter only to a formula that is neither safe nor co-safe. */
    lw_direction direction;  /* LW_MAXIMIZE for E, and LW_MINIMIZE for A */
    bool for_runs;           /* for E and A, which do not go by probabilities */
    const char *must_settle; /* refuses one, and says where, as in "on a pta"; or NULL */
    const lw_set *keep;      /* NULL for all states */
    lw_breach breach;
    const lw_set *allowed; /* NULL for all choices */
    const lw_set *wanted;  /* NULL for all states */
} lw_ltl_query;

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

#endif
