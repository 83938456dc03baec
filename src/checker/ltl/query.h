/* What is asked of the LTL layer. */
#pragma once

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
    /* NULL, or it is filled for a formula that is neither safe nor co-safe. Not with `for_runs`. */
    struct lw_accepting_policy *policy;
} lw_ltl_query;
