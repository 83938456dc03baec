/* A path formula in negation normal form. */
#ifndef LW_SOLVE_LTL_FORMULA_H
#define LW_SOLVE_LTL_FORMULA_H

#include <glib.h>

#include "solve/ltl.h"

enum { LW_LTL_NODE_BITS = 16 };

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
    uint32_t left, right; /* nodes; X has only `right` */
    const lw_set *states; /* of an atom; NULL for all */
    bool negated;         /* an atom */
    lw_step_range range;
} lw_ltl_node;

typedef struct {
    GArray *nodes;     /* of lw_ltl_node */
    GHashTable *atoms; /* from lw_expr to its lw_set */
    uint32_t root;
    bool negated; /* `root` is the negation of the query's formula, which is safe */
} lw_ltl_formula;

/* Makes a co-safe formula of the query's, or of its negation. Clear it whatever happens. */
bool lw_ltl_formula_init(lw_ltl_formula *formula, const lw_ltl_query *query, lw_error *err);
void lw_ltl_formula_clear(lw_ltl_formula *formula);

static inline const lw_ltl_node *lw_ltl_node_at(const lw_ltl_formula *formula, uint32_t node)
{
    return &g_array_index(formula->nodes, lw_ltl_node, node);
}

#endif
