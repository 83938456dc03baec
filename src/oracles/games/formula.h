/* Formulas of ATL and of resource-bounded ATL (Alechina, Logan, Nguyen and Rakib, 2010). */
#pragma once

#include "language/constants.h"
#include "oracles/games/game.h"

#define LW_MAX_ATL_DEPTH 1000

typedef enum {
    LW_ATL_TRUE,
    LW_ATL_FALSE,
    LW_ATL_PROPOSITION,
    LW_ATL_NOT, /* of `right` */
    LW_ATL_AND,
    LW_ATL_OR,
    LW_ATL_IMPLIES,
    /* What a coalition can enforce. `F q` is `true U q`. */
    LW_ATL_NEXT,   /* of `right` */
    LW_ATL_ALWAYS, /* of `right` */
    LW_ATL_UNTIL,
} lw_atl_op;

typedef struct {
    lw_atl_op op;
    uint32_t left, right; /* earlier nodes, or LW_NONE */
    uint32_t proposition;
    uint64_t coalition;
    uint32_t first_bound; /* of one per resource, or LW_NONE if costs are ignored */
    lw_slice text;        /* of a coalition operator */
    bool outer;           /* no coalition operator encloses it */
    bool negated;         /* the formula can only lose if this node gains */
} lw_atl_node;

/* One entry of a budget: a number, an expression over constants, or else an UNKNOWN, which is a
 * name whose least values are asked for. */
typedef struct {
    const char *text;
    lw_where where;
    uint32_t node;
    bool literal;
    uint64_t value;      /* of a literal */
    const lw_expr *expr; /* NULL for a literal or an unknown */
    uint32_t unknown;    /* its place in `unknowns`, or LW_NONE */
} lw_atl_bound;

/* It lives in the arena that it was parsed in. */
typedef struct {
    const char *label; /* NULL if it has none */
    const char *text;  /* on one line */
    lw_where where;
    uint32_t node_count, bound_count;
    lw_atl_node *nodes; /* operands first, so the last is the whole formula */
    lw_atl_bound *bounds;
    uint64_t *amounts; /* of each bound, from lw_atl_set_amounts */
    uint32_t unknown_count;
    const char **unknowns; /* in order of appearance */
} lw_atl;

static inline bool lw_atl_is_strategic(const lw_atl_node *node)
{
    return node->op >= LW_ATL_NEXT;
}

/* Appends the formulas in `text` to `list`: each may start with "Label:", and all but the last end
 * with ';'. The text begins at `start`, whose file name must outlive them. */
bool lw_atl_parse(lw_arena *arena, const lw_game *game, const char *text, lw_where start,
                  GPtrArray *list, lw_error *err);

/* The same for a text with exactly one formula. Returns NULL and fills `err` on failure. */
lw_atl *lw_atl_parse_one(lw_arena *arena, const lw_game *game, const char *text, lw_where start,
                         lw_error *err);

/* Tells expressions from unknowns, and flags the constants that are `used`. If `allow_unknowns`, a
 * name that the scope lacks is an unknown. */
bool lw_atl_check_bounds(lw_atl *formula, lw_model *scope, bool allow_unknowns, bool *used,
                         lw_error *err);

/* An unknown gets LW_INFINITE_AMOUNT. Costs are whole, so a fraction is rounded down. */
bool lw_atl_set_amounts(lw_atl *formula, const lw_constants *constants, lw_error *err);
