/* Finds the values of one policy after another, by the cheaper kind of elimination. */
#ifndef LW_SOLVE_UNBOUNDED_APPRAISER_H
#define LW_SOLVE_UNBOUNDED_APPRAISER_H

#include "solve/unbounded/direct.h"

/* A change to each equation in the controller's favour, in units of `noise`. */
enum { LW_NUDGE = 8 };

typedef struct lw_direct_node {
    long double value;
    long double kept; /* from an earlier round */
    uint32_t policy;  /* of that round */
} lw_direct_node;

/* One attempt on a block. */
typedef struct {
    lw_direct *memory;
    lw_direct_job *job;
    lw_elimination *elimination;
    lw_block *block;
    lw_direct_node *nodes; /* NULL before the first policy */
    uint32_t hub;          /* or LW_NONE */
    double noise;          /* values that differ by less than this, relatively, may be equal */
    bool nudged;
    bool cut;     /* it has tried to dissect the block */
    bool frontal; /* it has turned from patterns to fronts */
    int64_t effort;
} lw_appraiser;

/* Pays for an elimination, and gives it each node's gain under the block's `policy`. With a hub it
 * also gives it the time: a closed block's duration, or else the leak. The caller may add to both.
 */
lw_attempt lw_appraiser_pose(lw_appraiser *appraiser, lw_error *err);

/* Gives each node's `value` what the policy collects until it leaves or comes to the hub. */
lw_attempt lw_appraiser_collect(lw_appraiser *appraiser, double extra_leak, lw_error *err);

/* Keeps each node's `value` and choice. */
void lw_appraiser_keep(const lw_appraiser *appraiser);
void lw_appraiser_restore_policy(const lw_appraiser *appraiser);

/* Bounds from two values, in either order, that have a relative `error`. */
lw_bounds lw_enclose(long double a, long double b, double error);

/* Whether the job can do with these bounds. */
bool lw_appraiser_accepts(const lw_appraiser *appraiser, lw_bounds bounds);

#endif
