/* Learning a small decision tree that is good enough. It knows nothing of models or properties. */
#pragma once

#include "controllers/tree/fit.h"

typedef struct {
    const lw_tree_draft *draft;
    const uint32_t *policy; /* its choice in each state that its runs come to; LW_NONE elsewhere */
    double *margins;        /* the check may estimate here how much each start has to spare */
} lw_trial;

/* Finds with sound bounds whether a draft is good enough. */
typedef bool lw_trial_fn(void *user, const lw_trial *trial, bool *meets, lw_error *err);

typedef struct {
    lw_examples examples;
    const lw_mdp *rows;
    const double *weights;
    const uint32_t *starts;
    size_t start_count;
    /* For each state: its example, or LW_NONE if it has nothing to decide; and the choice of a
     * policy that is good enough, which has no regret, or LW_NONE where runs end. */
    const uint32_t *example_of, *teacher;
    lw_trial_fn *check;
    void *user;
    bool off_policy; /* the graph has only the teacher's runs, so no round tells anything new */
} lw_learning_problem;

/* The smallest tree that is found to pass the check. `reached`, unless it is NULL, gets the
 * examples that its runs come to. If even a copy of the teacher does not pass, it succeeds with a
 * draft without nodes. */
bool lw_learn_tree(const lw_learning_problem *problem, lw_tree_draft *draft, lw_set *reached,
                   lw_error *err);
