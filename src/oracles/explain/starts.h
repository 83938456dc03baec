/* How each start of a task fares. */
#pragma once

#include "checker/task.h"
#include "controllers/decisions.h"
#include "study/presentation.h"

typedef struct {
    uint32_t state;
    uint32_t index;     /* among the starts, in increasing order of state */
    lw_verdict verdict; /* LW_HOLDS if there is no threshold */
    double value;       /* NaN if the property is Boolean */
} lw_start;

typedef struct {
    const lw_decisions *controller; /* NULL for the optimal one */
    size_t count, holding, undecided;
    bool numeric;
    double mean;
    lw_start *items; /* the worst first */
} lw_starts;

/* Clear the starts whatever happens. */
bool lw_starts_evaluate(lw_starts *starts, const lw_task *task, const lw_decisions *controller,
                        lw_error *err);
void lw_starts_clear(lw_starts *starts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_starts, lw_starts_clear)

/* The range of values, the share that holds, and the worst by their variables. */
void lw_explain_starts(const lw_starts *starts, const lw_task *task, lw_story *story);

/* Whether a greater value is worse: under a ceiling, or where a query minimises. */
bool lw_less_is_better(const lw_expr *expr);
