/* Formulas of ATL and of resource-bounded ATL (Alechina, Logan, Nguyen and Rakib, 2010). */
#pragma once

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
    lw_slice text;        /* of a coalition operator, inside the formula's `text` */
    bool outer;           /* no coalition operator encloses it */
    bool negated;         /* the formula can only lose if this node gains */
} lw_atl_node;

/* One entry of a budget: a number, or a name or an expression for the caller to give meaning. */
typedef struct {
    char *text;
    lw_where where;
    uint32_t node;
    bool literal;
    uint64_t value; /* of a literal */
} lw_atl_bound;

typedef struct {
    char *label; /* NULL if it has none */
    char *text;
    lw_where where;
    uint32_t node_count, bound_count;
    lw_atl_node *nodes; /* operands first, so the last is the whole formula */
    lw_atl_bound *bounds;
} lw_atl;

static inline bool lw_atl_is_strategic(const lw_atl_node *node)
{
    return node->op >= LW_ATL_NEXT;
}

void lw_atl_free(lw_atl *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_atl, lw_atl_free)

/* An empty list that frees its formulas. */
GPtrArray *lw_atl_list_new(void);

/* Appends the formulas in `text` to `list`: each may start with "Label:", and all but the last end
 * with ';'. The text begins at `start`, whose file name must outlive them. */
bool lw_atl_parse(const lw_game *game, const char *text, lw_where start, GPtrArray *list,
                  lw_error *err);

/* The same for a text with exactly one formula. Returns NULL and fills `err` on failure. */
lw_atl *lw_atl_parse_one(const lw_game *game, const char *text, lw_where start, lw_error *err);
