/* Multi-objective model checking: one controller for several objectives on one mdp (Forejt,
 * Kwiatkowska and Parker, 2012). docs/internals/multi-objective.md has the method.
 *
 * The caller builds the product with whatever the objectives must remember, so that each is a
 * reward. A controller here tosses one coin at the start, and then follows one of a few
 * deterministic policies. */
#pragma once

#include "leeway/oracle.h"
#include "solvers/graph/graph.h"

enum { LW_MOST_OBJECTIVES = 12 };

typedef enum {
    /* The reward of the whole run. */
    LW_MULTI_TOTAL,
    /* The reward of the first `steps` steps. */
    LW_MULTI_CUMULATIVE,
    /* The state reward after `steps` steps. With `states`, the probability of being there then. */
    LW_MULTI_INSTANT,
    /* The long-run reward per step. With `states` that runs never leave, or never come back to, it
     * is the probability of ending in them. */
    LW_MULTI_LONG_RUN,
} lw_multi_measure;

typedef struct {
    lw_multi_measure measure;
    lw_direction direction;
    uint64_t steps;
    /* One of these two is NULL. Rewards are of states and choices, and not negative. */
    const lw_rewards *rewards;
    const lw_set *states; /* a reward of 1 in each; not for a total or a cumulative one */
    /* NULL, or for R [ F goal ] the states before the goal: a run that stays in them for ever makes
     * the total infinite. No run comes back to them. */
    const lw_set *unfinished;
} lw_multi_objective;

/* All that it points to must outlive the solver. */
typedef struct {
    lw_graph *graph;
    const lw_weights *weights;
    const lw_set *allowed; /* choices; NULL for all. Each state that a run can reach needs one. */
    /* NULL, or choices that a run must take again and again, such as the ticks of a pta. Each
     * objective of the long run must then be a probability. */
    const lw_set *progress;
    const uint32_t *starts; /* each has its own controller */
    uint32_t start_count;
    size_t objective_count;
    lw_multi_objective objectives[LW_MOST_OBJECTIVES];
} lw_multi_problem;

/* It keeps the policies and half-spaces that it has found, so later queries, with any thresholds
 * and from any start, mostly need no solve. Calls on one solver may not overlap. */
typedef struct lw_multi lw_multi;

lw_multi *lw_multi_new(const lw_multi_problem *problem, lw_error *err);
void lw_multi_free(lw_multi *multi);

/* From now on, the `shares` of each result last as long as the solver. */
void lw_multi_keep_shares(lw_multi *multi);

typedef enum {
    LW_MULTI_VERDICT, /* only whether the thresholds can be met */
    /* Among the controllers that meet them, the best sum of weight * value, where the value of an
     * objective that minimises counts negatively. The weights are not negative. */
    LW_MULTI_OPTIMUM,
    /* The greatest least relative margin. Thresholds of 0, and of 1 on a probability, have none:
     * they are met, if they can be. If the thresholds cannot be met, it is the nearest miss. */
    LW_MULTI_MARGIN,
} lw_multi_goal;

/* A floor for an objective that maximises, and a ceiling for one that minimises. */
typedef struct {
    mpq_srcptr value; /* NULL for none */
    bool strict;
} lw_multi_threshold;

typedef struct {
    uint32_t start; /* an index into `starts` */
    lw_multi_threshold thresholds[LW_MOST_OBJECTIVES];
    lw_multi_goal goal;
    double weights[LW_MOST_OBJECTIVES];
    double precision; /* relative for an optimum, and absolute for a margin; 0 means 1e-6 */
} lw_multi_query;

/* Stands for one deterministic policy of a solver. */
typedef struct {
    uint32_t variant, index;
} lw_multi_policy_id;

enum { LW_MOST_MIXED = 2 * LW_MOST_OBJECTIVES + 4 };

typedef struct {
    /* Whether one controller meets all thresholds. Ties are settled in rationals, so it is
     * undecided only if that is too hard. */
    lw_verdict verdict;
    /* Bounds on the goal. A sum is infinite if an objective with a weight is. */
    lw_bounds optimum;

    /* The controller: where the thresholds hold it meets them. There is none (`count` is 0) if it
     * does not hold and the goal is no margin, if no controller has finite totals, or if a value is
     * infinite only in the limit of ever longer loops. */
    size_t count;
    lw_multi_policy_id policies[LW_MOST_MIXED];
    double probabilities[LW_MOST_MIXED];
    mpq_srcptr shares[LW_MOST_MIXED]; /* the same exactly, until the next call on the solver */
    /* What it attains, per objective. Without a controller the bounds may be [0, infinity]. */
    lw_bounds attained[LW_MOST_OBJECTIVES];

    /* Whether some deterministic policy that the solver knows meets all thresholds, and which. */
    bool has_deterministic;
    lw_multi_policy_id deterministic;

    /* Where it fails: weights that prove it. No controller's weighted sum reaches that of the
     * thresholds, so the objectives with a weight conflict. All are 0 if the graph alone shows it.
     */
    double conflict[LW_MOST_OBJECTIVES];
} lw_multi_result;

/* It is LW_UNSUPPORTED if a total can grow without limit at the cost of another one. */
bool lw_multi_solve(lw_multi *multi, const lw_multi_query *query, lw_multi_result *result,
                    lw_error *err);

/* Achievable points, each with a value per objective of the problem. Release `values` with lw_free.
 */
typedef struct {
    lw_verdict verdict; /* as in lw_multi_result; there are points only if it holds */
    size_t count;
    double *values;
} lw_pareto;

/* The Pareto set of the objectives without a threshold, among the controllers that meet the others.
 * Mixtures of the points come within `precision` of it, relative to each objective's greatest
 * value. The query's `goal` and `weights` are not read. An infinite maximum is LW_UNSUPPORTED. */
bool lw_multi_pareto(lw_multi *multi, const lw_multi_query *query, lw_pareto *pareto,
                     lw_error *err);

/* After t steps, it takes choices[MIN(t, horizon) * state_count + state]. That is LW_NONE where no
 * run from a start comes. Release `choices` with lw_free. */
typedef struct {
    uint64_t horizon;
    uint32_t *choices;
} lw_multi_policy;

bool lw_multi_policy_of(lw_multi *multi, lw_multi_policy_id id, lw_multi_policy *policy,
                        lw_error *err);
