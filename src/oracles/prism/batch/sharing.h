/* Decides which points of a study share work. Every such rule is here, and the other files of this
 * folder carry them out. docs/internals/sharing.md has an example.
 *
 *   points that differ only in           share                       carried out by
 *   ----------------------------------   -------------------------   ---------------------
 *   weights (probabilities and rates)    the graph, and a batch plan visit.c, batch.c
 *   one step along the run axis          a warm start                visit.c, pass.c
 *   anything that is outside the model   the model                   visit.c, model_cache.c
 *   bounds, starts or limits             a pass of a solver          pass.c
 *   a threshold                          the value                   requests.c, batch.c
 *   thresholds of joint requirements     a solver and its polytope   ../joint/batch.c
 *
 * The run axis is the longest weight axis, and a run is a few consecutive models along it.
 *
 * The rules on axes are read off the study's text, and tell what is worth grouping. Whether two
 * tasks do share a pass is settled by lw_pass_key, from the values of their constants. */
#pragma once

#include "checker/task.h"
#include "study/binding.h"

/* The ways in which the tasks of one pass can differ. Limits are `keep`s and `enforce`s. */
typedef enum { LW_DIM_BOUND, LW_DIM_START, LW_DIM_LIMITS, LW_DIM_COUNT } lw_dimension;

/* Sets of axes have one bit per axis. */
typedef struct lw_sharing {
    const lw_binding *binding;
    /* Those in the requirements' outermost thresholds, and those of them that are nowhere else. */
    uint32_t threshold_axes, only_threshold_axes;
    uint32_t weight_axes, run_axes; /* the study's, and at most one of them */
    uint32_t neighbour_axes[LW_DIM_COUNT];
    uint64_t points_per_pass; /* that have the same starts and limits */
    bool same_requests;       /* there are weight axes, and they occur in nothing but weights */
    bool rewards_vary;        /* on one graph */
    /* With joint requirements: points that agree on these axes share a solver. */
    uint32_t solver_axes;
    uint64_t solvers_per_model; /* 0 without */
} lw_sharing;

/* --- Axes --- */

/* Sets the study's `sharing`. For the search and for clusters it also sets `apart_axes`, and each
 * axis's `one_pass`, `in_lanes` and `in_runs`. */
struct lw_prism_study;
void lw_sharing_init(struct lw_prism_study *prism);

/* --- Models. A batch asks for `count` points of the model. --- */

/* Whether a reweighed model is worth caching, as its passes answer points that were not asked. */
bool lw_should_cache_model(const lw_sharing *sharing, size_t count);

/* Whether threads should share out the solvers of each of so many models, and not the models. They
 * have `count` points in all. */
bool lw_spreads_solvers(const lw_sharing *sharing, size_t models, size_t count, int threads);

/* Whether the model of `point` starts its solves from the solutions at `before`. Neither may be
 * cached, because a result that rests on a warm start is never used again. */
bool lw_continues_run(const lw_sharing *sharing, const uint32_t *before, const uint32_t *point);

/* Whether its passes answer neighbours too. `work` is that of one outcome (oracles/prism/work.h).
 */
bool lw_answers_neighbours(const lw_sharing *sharing, size_t count, double work);

/* Whether the model takes its requests from another of the same graph; and whether it can take the
 * passes that were planned for them too. */
bool lw_shares_requests(const lw_sharing *sharing, size_t count, double work);
bool lw_shares_plan(const lw_space *space, const lw_request *requests, size_t count);

/* --- Passes --- */

/* Tasks on one model share a pass if their keys are equal. It is NULL for a task that shares none.
 * The task owns the key. */
const lw_key *lw_pass_key(const lw_task *task);

/* Whether one pass answers many bounds, and has a SIMD lane for each of several limits. */
bool lw_shares_bounds(const lw_question *question);

/* Whether the solver gives the same bits for the task, whatever else is in its pass. */
bool lw_is_repeatable(const lw_task *task);

/* --- Neighbours: points that a later batch may ask for, and that the pass of a task can answer at
 * little cost. They differ from the task along one dimension. --- */

uint64_t lw_neighbour_count(const lw_task *task, lw_dimension dimension);

/* Returns NULL and fills `err` on failure. Release with lw_constants_free. */
lw_constants *lw_neighbour_constants(const lw_task *task, lw_dimension dimension, uint64_t index,
                                     lw_error *err);
