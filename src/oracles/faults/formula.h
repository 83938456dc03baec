/* Formulas of indexed ACTLK\X: universal CTL with knowledge and without "next" (Kouvaros and
 * Lomuscio, 2017). A formula lives in its vocabulary's scope, and is read-only. No operator is
 * negated, and the derived ones are written out:
 *
 *   a => b  is  !a | b      A [ G b ]  is  A [ false R b ]      A [ F b ]  is  A [ true U b ] */
#pragma once

#include "oracles/faults/templates.h"
#include "oracles/faults/vocabulary.h"

#define LW_MAX_ACTLK_NODES 2000
#define LW_MAX_COUNTS 200
#define LW_MAX_TRACKED 32

/* A variable of the scope, and where its value is. */
typedef struct {
    uint32_t variable;
    uint32_t individual; /* the environment is 0; unused inside a count */
    uint32_t slot;
} lw_variable_site;

/* A checked Boolean expression, which is linear in its counts. */
typedef struct {
    const lw_expr *expr;
    uint32_t reading_count;
    const lw_variable_site *readings;
    uint32_t first_count, count_count; /* its share of the formula's counts */
} lw_atom;

typedef enum {
    LW_ACTLK_ATOM,
    LW_ACTLK_AND,
    LW_ACTLK_OR,
    LW_ACTLK_KNOWS,
    LW_ACTLK_UNTIL,
    LW_ACTLK_RELEASE,
} lw_actlk_op;

typedef struct {
    lw_actlk_op op;
    uint32_t left, right; /* earlier nodes; `right` is what is known, and `left` who knows it */
    lw_atom atom;
    const lw_expr *syntax; /* of the atom */
} lw_actlk_node;

/* An agent that the property names, by an index or by its number. */
typedef struct {
    const char *name; /* "i", "#2" */
    uint32_t role;
    uint32_t number; /* among the role's agents, from 0 */
} lw_tracked;

typedef struct {
    const lw_vocabulary *vocabulary;
    const char *text; /* on one line */
    lw_where where;
    bool indexed;
    uint32_t tracked_count;
    lw_tracked tracked[LW_MAX_TRACKED]; /* the individuals from 1 on */
    const uint32_t *least;              /* the agents of each role that it needs; at least 1 */
    uint32_t node_count;
    const lw_actlk_node *nodes; /* the last is the whole */
    /* Each count has a condition per role, whose `expr` is NULL if the role is left out. */
    uint32_t count_count;
    const lw_atom *const *counts;
} lw_actlk;

/* A faulty agent can do all that a sound one can, and no move depends on `injected`. So fixing a
 * flag that the formula does not read only adds paths and indistinguishable states. This does that
 * to new templates, for abstractions, and returns whether it changed anything. */
bool lw_actlk_coarsen(const lw_actlk *formula, lw_templates *templates);

/* Reads a property with a parser on the scope's arena. Returns NULL and fills its `err`. */
const lw_actlk *lw_actlk_parse(lw_vocabulary *vocabulary, lw_parser *parser);

/* The same for a whole text, which may end with `;`. */
const lw_actlk *lw_actlk_read(lw_vocabulary *vocabulary, const char *text, lw_where start,
                              lw_error *err);
