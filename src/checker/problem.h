/* A question without a bound, or one that takes a product, as an objective on a graph. Solving it
 * with lw_plan_solve gives the values, and an optimal controller if that is asked for. */
#ifndef LW_CHECKER_PROBLEM_H
#define LW_CHECKER_PROBLEM_H

#include "checker/question.h"

typedef struct {
    lw_graph *graph;           /* the space's, or the product's */
    lw_objective objective;    /* with `keep`, `enforce` and divergence worked in */
    const lw_rewards *rewards; /* on `graph`; NULL for a probability */
    size_t start_count;
    uint32_t *starts; /* the state of `graph` for each wanted state, in increasing order of those */
    lw_set *stranded; /* of a product: the wanted states that `enforce` leaves without a choice */
    lw_product product; /* all zero unless the method is LW_QUESTION_PRODUCT */
    lw_divergence divergence;
    lw_rewards lifted;
    lw_set *stay, *goal, *allowed;
} lw_problem;

/* Not for LW_QUESTION_BOUNDED. `wanted` must outlive the problem, which must not be moved. Clear it
 * whatever happens. */
bool lw_problem_init(lw_problem *problem, const lw_question *question, const lw_set *wanted,
                     lw_error *err);
void lw_problem_clear(lw_problem *problem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_problem, lw_problem_clear)

/* Whether a breach acts as the goal of this measure does. If not, it acts as a miss. */
static inline bool lw_breach_is_goal(lw_measure measure, lw_breach breach)
{
    return (measure == LW_MEASURE_UNTIL) == (breach == LW_BREACH_MOST);
}

#endif
