/* A policy that meets a formula almost surely from the accepting end components of its product.
 *
 * Such a component holds an end component of the product with some guess (acceptance.h). The policy
 * first heads for that. From there it remembers the guess too, stays inside, and heads for the end
 * of the current round, again and again. */
#pragma once

#include "solvers/graph/policy_graph.h"
#include "solvers/graph/product.h"

/* `memory[0]` of a node is that of the product, plus the number of the guess, from 1, in the upper
 * half. `memory[1]` is the guess's own. */
typedef struct lw_accepting_policy {
    lw_policy_graph *graph; /* on the model; it gains the nodes */
    uint32_t *node_of;      /* for each accepted state of the product; release with lw_free */
} lw_accepting_policy;

/* The steps, in this order. `guessed` is a product on `product`, `inner` has the choices that stay
 * in the end components of the one or the other, and `round_ends` has states of those. */
bool lw_accepting_policy_begin(lw_accepting_policy *policy, const lw_product *product,
                               lw_error *err);
bool lw_accepting_policy_add_guess(lw_accepting_policy *policy, const lw_product *product,
                                   uint32_t guess, const lw_product *guessed, const lw_set *inner,
                                   const lw_set *round_ends, lw_error *err);
bool lw_accepting_policy_finish(lw_accepting_policy *policy, const lw_product *product,
                                const lw_set *inner, lw_error *err);
