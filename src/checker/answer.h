/* Checks one property, for `leeway check`. */
#ifndef LW_CHECKER_ANSWER_H
#define LW_CHECKER_ANSWER_H

#include "checker/checker.h"
#include "leeway/oracle.h"

typedef enum {
    LW_FINDING_TRUTH,
    LW_FINDING_NUMBER,
    LW_FINDING_RANGE, /* the initial states, or those of a `range` filter, have different values */
} lw_finding_kind;

typedef struct {
    lw_finding_kind kind;
    lw_verdict truth;       /* LW_UNDECIDED is "unknown" */
    double value;           /* of a number: the best estimate, which may be infinite */
    double lower, upper;    /* sound bounds on the number, or on all of the range */
    double least, greatest; /* of a range: the estimates of its ends */
    char *printed;          /* the lines of `print` filters, or NULL; release with g_free */
} lw_finding;

/* Evaluates a checked property in the initial states. */
bool lw_check_property(lw_checker *checker, const lw_constants *constants, const lw_expr *property,
                       lw_finding *finding, lw_error *err);

#endif
