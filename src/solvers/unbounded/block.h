/* The equations of one span, in compact rows of their own:
 *
 *   x[node] = best over its choices of  gain + sum of chance * x[target]
 *
 * `leak` is the chance of leaving the span, and `gain` holds the reward and what leaving is worth.
 * Each number is a sum of positive terms, so it has a small relative error.
 *
 * A closed block is one end component, for the long run. Each state is a node, and nothing leaks.
 */
#ifndef LW_SOLVERS_UNBOUNDED_BLOCK_H
#define LW_SOLVERS_UNBOUNDED_BLOCK_H

#include <float.h>

#include "solvers/unbounded/instance.h"

/* Bounds that are this close are not narrowed, because doubles end soon after. */
#define LW_NEGLIGIBLE_GAP 1e-300

/* How one method fared on a block. */
typedef enum {
    LW_ATTEMPT_SOLVED,
    LW_ATTEMPT_TOO_COSTLY,
    LW_ATTEMPT_IMPRECISE, /* more effort would not help */
    LW_ATTEMPT_FAILED,    /* `err` is filled */
} lw_attempt;

/* What to make of a transition whose probability is below the range of doubles. */
typedef enum {
    LW_UNDERFLOW_KEEP,    /* the block is then out of range */
    LW_UNDERFLOW_TO_ZERO, /* it leaves for a value of 0, so the solution is a lower bound */
    LW_UNDERFLOW_TO_TOP,  /* it leaves for the plan's ceiling, or for LW_UNDERFLOW_TOP */
} lw_underflow;

#define LW_UNDERFLOW_TOP 1e100

/* Start it as all zero. It may be loaded again and again, and keeps its memory. */
typedef struct {
    lw_context *context;
    lw_span span;
    bool maximize, closed;
    bool keeps_loops;       /* entries that return to their node are not divided out */
    lw_underflow underflow; /* set by the caller, for the next open block that it loads */
    bool in_range;          /* no number has overflowed or underflowed */
    uint32_t node_count, choice_count, entry_count;
    uint32_t *first_choice, *first_entry, *target;
    uint32_t *origin; /* the choice of the mdp; for settling, one that stays in the node */
    double *chance, *leak, *gain;
    double *duration; /* of a visit to each node of a closed block */
    double rounding;  /* bounds the relative error of a right side that is computed in doubles */
    /* Gains use the lower bounds of the states outside. Their upper bounds would give no more than
     * x * spread + slack. */
    double spread, slack;

    lw_bounds *x;      /* per node: a guess, and in the end the solution */
    long double *bias; /* per node, where there are choices: its worth beyond the mean */
    uint32_t *policy;  /* per node: a choice of the block */
} lw_block;

/* `values` has the bounds of the states that the span leads to, and of settling in its recurrent
 * states. It is NULL if only the rows are of interest. */
bool lw_block_load(lw_block *block, const lw_instance *instance, lw_span span,
                   const lw_bounds *values, lw_error *err);

/* `node` has the places of a node that is recurrent. */
bool lw_block_load_closed(lw_block *block, const lw_instance *instance, lw_span node,
                          lw_error *err);

/* Makes room for its `node_count`, and for so many choices and entries. */
bool lw_block_reserve(lw_block *block, size_t choices, size_t entries, lw_error *err);
void lw_block_clear(lw_block *block);

/* The node of the block that `state` belongs to, or LW_NONE if coming to it is leaving. */
static inline uint32_t lw_block_node(const lw_block *block, const lw_plan *plan, uint32_t state)
{
    uint32_t node = (block->closed ? plan->place : plan->node)[state] - block->span.begin;
    return node < block->node_count ? node : LW_NONE;
}

/* Whether a choice of the mdp stands for settling in its node. */
static inline bool lw_block_settles(const lw_block *block, const lw_plan *plan, uint32_t origin)
{
    return !block->closed && plan->inner && lw_set_has(plan->inner, origin);
}

static inline bool lw_block_is_chain(const lw_block *block)
{
    return block->choice_count == block->node_count;
}

/* What one step by `choice` earns and adds to the bias of `node`. */
static inline long double lw_block_rise(const lw_block *block, uint32_t node, uint32_t choice)
{
    long double rise = block->gain[choice];
    LW_FOREACH_ENTRY (entry, block, choice)
        rise += block->chance[entry] * (block->bias[block->target[entry]] - block->bias[node]);
    return rise;
}

/* The cost of looking at every row once, in units of about a nanosecond. */
static inline uint64_t lw_block_sweep_cost(const lw_block *block)
{
    return block->entry_count + 2 * (uint64_t)block->choice_count + 2 * (uint64_t)block->node_count;
}

/* Sets `x` from the states' `values`, which may be NULL. */
void lw_block_guess(lw_block *block, const lw_plan *plan, const lw_bounds *values);

/* Sets `policy` to the best choices under `x`: its lower bounds if they maximize, else its upper
 * bounds. If those bounds are certified, the policy attains them. */
void lw_block_choose_greedily(lw_block *block);

/* The widest gap in `x` that is not negligible, relative to its lower bound. */
double lw_block_widest_gap(const lw_block *block);

/* Changes `policy` where it would never leave the block. */
bool lw_block_make_policy_leave(lw_block *block, lw_error *err);

/* Changes the `policy` of a closed block so that all runs come to `*hub` again and again. It keeps
 * a bottom component of the policy: one without the present `*hub`, if there is one. */
bool lw_block_make_policy_recur(lw_block *block, uint32_t *hub, lw_error *err);

/* Where a seeded run under the `policy` ends up, if it stays while it can. Runs are likely to
 * return there soon. */
uint32_t lw_block_wander(const lw_block *block, uint32_t from);

#endif
