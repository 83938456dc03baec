/* One requirement at one point of a study. */
#pragma once

#include "checker/cache.h"
#include "checker/checker.h"
#include "leeway/oracle.h"

/* All expressions are checked and Boolean, and may hold property operators. */
typedef struct {
    const lw_constants *constants;
    const lw_constants *threshold_constants; /* NULL, or for the outermost threshold alone */
    const lw_expr *requirement;
    const lw_expr *start; /* NULL for the initial states */
    bool mean;
    bool allow_deadlocks;
    uint32_t keep_count, enforce_count;
    const lw_expr *const *keeps;
    const lw_expr *const *enforces;

    /* The checker does not read the rest, which may be zero. It is for oracles/prism/batch/. */
    const struct lw_sharing *sharing;
    const uint32_t *point;
    size_t duplicate_of; /* how far back the first request is that differs only in its threshold */
} lw_request;
