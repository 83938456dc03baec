/* A question as an objective on a graph whose states hold all that a controller must remember, and
 * an optimal choice for each of those states. */
#ifndef LW_CONTROLLERS_SYNTHESIS_H
#define LW_CONTROLLERS_SYNTHESIS_H

#include "checker/problem.h"
#include "controllers/payoff.h"

/* It may not be moved. */
typedef struct {
    const lw_question *question;
    lw_graph *graph;
    const lw_mdp *rows;
    const lw_product *product; /* NULL if the graph is the space's */
    lw_objective objective;
    const lw_rewards *rewards; /* on the graph; NULL for a probability */
    const uint32_t *starts;    /* in the graph, in increasing order of their states */
    /* A chain has nothing to choose, so its bound is left to the rule, and it is not solved. */
    lw_payoff rule;
    lw_bounds *values;  /* NULL if the rule is timed */
    uint32_t *strategy; /* likewise */

    lw_problem problem;
    lw_unfolding *unfolding;
    lw_set *reachable, *allowed;
    size_t start_count;
} lw_synthesis;

/* Poses and solves. It is LW_UNSUPPORTED if counting steps or a reward takes more than `limit`
 * states. The arguments must outlive the control. Clear it whatever happens. */
bool lw_synthesis_init(lw_synthesis *control, const lw_question *question, const lw_set *starts,
                       uint32_t limit, lw_error *err);
void lw_synthesis_clear(lw_synthesis *control);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_synthesis, lw_synthesis_clear)

/* Solves again, taking the `preferred` choices where several tie. */
bool lw_synthesis_solve(lw_synthesis *control, const lw_set *preferred, lw_error *err);

/* The first strategy avoids breaking a `keep` in the very next step. This looks all the way ahead:
 * among the choices that tie, it takes those with the least chance of a breach. */
bool lw_synthesis_break_ties(lw_synthesis *control, lw_error *err);

/* The starts, as states of the graph; and the choices that the strategy takes in the states that
 * are not settled. Release with lw_free. */
lw_set *lw_synthesis_starts(const lw_synthesis *control, lw_error *err);
lw_set *lw_synthesis_policy_choices(const lw_synthesis *control, lw_error *err);

/* Whether no run goes on from a state of the graph. */
bool lw_synthesis_is_terminal(const lw_synthesis *control, uint32_t state);

/* For an entry of the graph, and the state that has it: the state of the space that it
 * leads to, and whether that breaks a `keep` before the question is settled. */
uint32_t lw_synthesis_target(const lw_synthesis *control, uint32_t state, uint32_t entry);
bool lw_synthesis_breaches(const lw_synthesis *control, uint32_t state, uint32_t entry);

/* One of the rewards in an array of lw_rewards, which may be NULL. */
static inline double lw_reward_at(const lw_rewards *rewards, const uint32_t *indices, uint32_t at)
{
    return indices ? lw_weights_values(rewards->values)[indices[at]] : 0;
}

#endif
