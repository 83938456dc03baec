/* Checks one property, for `leeway check`. */
#pragma once

#include "checker/checker.h"
#include "leeway/oracle.h"

typedef enum {
    LW_RESULT_TRUTH,
    LW_RESULT_NUMBER,
    LW_RESULT_RANGE, /* the initial states, or those of a `range` filter, have different values */
    LW_RESULT_PARETO,
} lw_property_result_kind;

typedef struct {
    lw_property_result_kind kind;
    lw_verdict truth;       /* LW_UNDECIDED is "unknown" */
    double value;           /* of a number: the best estimate, which may be infinite */
    double lower, upper;    /* sound bounds on the number, or on all of the range */
    double least, greatest; /* of a range: the estimates of its ends */
    char *printed;          /* the lines of `print` filters, or NULL; release with g_free */
    /* Of a Pareto set: a row per point, with a value for each `=?`. Release with lw_free. */
    double *points;
    size_t point_count;
} lw_property_result;

/* Evaluates a checked property in the initial states. */
bool lw_check_property(lw_checker *checker, const lw_constants *constants, const lw_expr *property,
                       lw_property_result *result, lw_error *err);
