/* The meaning of a formula's bounds. One that is not a plain number is an expression over
 * constants, or else an UNKNOWN: a name whose least values are asked for. */
#pragma once

#include "language/constants.h"
#include "oracles/games/formula.h"

/* It lives in the arena of its scope. */
typedef struct {
    const lw_atl *formula;
    const lw_expr **exprs; /* of each bound; NULL for a literal or an unknown */
    uint32_t *unknown;     /* of each bound: its place in `unknowns`, or LW_NONE */
    uint32_t unknown_count;
    const char **unknowns; /* in order of appearance */
} lw_atl_bounds;

/* Checks the bounds in `scope`. If `allow_unknowns`, a name that the scope lacks is an unknown. The
 * formula must outlive the result. Returns NULL and fills `err` on failure. */
const lw_atl_bounds *lw_atl_bounds_check(lw_model *scope, const lw_atl *formula,
                                         bool allow_unknowns, lw_error *err);

/* Sets the flag of each constant that a bound mentions. */
void lw_atl_bounds_mention(const lw_atl_bounds *bounds, bool *constants);

/* Fills in an amount for each bound; LW_INFINITE_AMOUNT for an unknown. Costs are whole, so a
 * fraction is rounded down. */
bool lw_atl_bounds_amounts(const lw_atl_bounds *bounds, const lw_constants *constants,
                           uint64_t *amounts, lw_error *err);
