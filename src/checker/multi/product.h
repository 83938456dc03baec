/* Several questions as one lw_multi_problem: the product of the space with what they must remember,
 * on which each is a reward (Etessami, Kwiatkowska, Vardi and Yannakakis, 2007).
 *
 * Each question has its own `keep`, which binds until that question is settled. `enforce`, and time
 * divergence on a pta, bind until all are settled. Bounds on steps need no memory, as the solver's
 * policies count steps themselves. */
#pragma once

#include "checker/question.h"
#include "solvers/graph/product.h"
#include "solvers/multi.h"

/* It may not be moved. */
typedef struct {
    /* Objective i has the value of question i, in that question's `direction`. There is a start for
     * each wanted state of the space, in increasing order of those. Thresholds, and the deadlines
     * of objectives with `steps`, are not built in: a copy may change `steps`. */
    lw_multi_problem problem;

    /* NULL if no memory is needed: the problem is then on the space's own graph. Otherwise:
     *   - `state`, `choice` and `entry` map back to the space. They are LW_NONE in the states where
     *     all questions are settled, of which there is one for each outcome.
     *   - Equal values of `memory` mean the same. They are not dense.
     *   - With `guesses`, a state may have one choice of the space several times, with different
     *     memories after it. Otherwise the memory follows from the run. */
    const lw_product *product;
    bool guesses;

    /* The policies attain their values only if they stray ever more rarely to satisfy an LTL
     * formula. The values are right, but no controller may be made of those policies. */
    bool needs_infinite_memory;

    /* The indices of the starts that `enforce` leaves without a choice. Those begin as a breach. */
    lw_set *stranded;

    struct lw_multi_parts *parts; /* what all this points to */
} lw_multi_product;

/* The questions are P, R or S on one space, and have the same `enforce`. Set the `direction` of
 * each to what the controller is after. They must outlive the product. What cannot be an objective
 * is LW_UNSUPPORTED. Clear the product whatever happens. Safe from any thread. */
bool lw_multi_product_init(lw_multi_product *product, const lw_question *const *questions,
                           size_t count, const lw_set *wanted, lw_error *err);

/* Accepts one that is all zero. */
void lw_multi_product_clear(lw_multi_product *product);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_multi_product, lw_multi_product_clear)

/* What a state of the product remembers, for people: "1: met; 2: open, time=3". Different memories
 * have different texts. Release with g_free. */
char *lw_multi_product_describe(const lw_multi_product *product, uint32_t state);
