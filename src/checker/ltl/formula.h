/* A path formula in negation normal form. */
#pragma once

#include <glib.h>

#include "checker/ltl/query.h"

enum { LW_LTL_INDEX_BITS = 16, LW_LTL_MAX_UNBOUNDED = 12 };

/* A set of the untils and releases without an end, a bit for each. They have bits only in a formula
 * that is neither safe nor co-safe. */
typedef uint32_t lw_ltl_operators;

typedef enum {
    LW_LTL_ATOM,
    LW_LTL_AND,
    LW_LTL_OR,
    LW_LTL_NEXT,
    LW_LTL_UNTIL,
    LW_LTL_RELEASE,
} lw_ltl_op;

typedef struct {
    lw_ltl_op op;
    uint32_t left, right; /* subformulas; X has only `right` */
    const lw_set *states; /* of an atom; NULL for all */
    bool negated;         /* an atom */
    lw_step_range range;
    lw_ltl_operators self, inside; /* its own bit, and all those in it */
} lw_ltl_subformula;

typedef struct {
    GArray *subformulas; /* of lw_ltl_subformula */
    GHashTable *atoms;   /* from lw_expr to its lw_set */
    uint32_t root;
    bool negated; /* `root` is the negation of the query's formula */
    /* Subformula `first_limit + i` is F b if bit i is a U b, and G b if it is a R b. */
    uint32_t unbounded_count, first_limit;
    lw_ltl_operators untils;
} lw_ltl_formula;

/* Takes the query's formula or its negation: the one that is co-safe, or else the one that the
 * controller is after. Clear it whatever happens. */
bool lw_ltl_formula_init(lw_ltl_formula *formula, const lw_ltl_query *query, lw_error *err);
void lw_ltl_formula_clear(lw_ltl_formula *formula);

static inline const lw_ltl_subformula *lw_ltl_subformula_at(const lw_ltl_formula *formula,
                                                            uint32_t subformula)
{
    return &g_array_index(formula->subformulas, lw_ltl_subformula, subformula);
}
