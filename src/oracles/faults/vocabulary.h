/* The names that properties may use. Each is a variable of a scope that has no commands, and has a
 * meaning here. Like the scope, it changes until all properties are read. */
#pragma once

#include "oracles/swarms/swarm.h"

typedef enum {
    LW_MEANS_INDIVIDUAL, /* of the environment (0), or of the agent of an index (from 1) */
    LW_MEANS_NUMBERED,   /* of the agent of a role with that number, from 0 */
    LW_MEANS_MEMBER,     /* of whichever agent is being counted */
    LW_MEANS_COUNT,      /* the property's count of that number */
} lw_meaning_kind;

typedef struct {
    lw_meaning_kind kind;
    uint32_t number;
    uint32_t role;
    uint32_t slot; /* among the values of a local state */
} lw_meaning;

typedef struct {
    lw_swarm *swarm;
    lw_model *scope;
    GArray *meanings; /* by variable */
} lw_vocabulary;

/* Reads a swarm, and declares its labels. Returns NULL and fills
 * `err` on failure. */
lw_vocabulary *lw_vocabulary_new(lw_context *context, const char *file, const char *text,
                                 lw_error *err);
/* Accepts NULL. */
void lw_vocabulary_free(lw_vocabulary *vocabulary);

/* The slot of a role's variable, or of `faulty` or `injected`. False if it has no such name. */
bool lw_role_find_slot(const lw_role *role, const char *name, uint32_t *slot);

/* Fails if `leaf` means a variable that has the name of a flag, and so may mean either. */
bool lw_vocabulary_unambiguous(const lw_vocabulary *vocabulary, const lw_expr *leaf, lw_error *err);

/* A checked leaf with this meaning, and the text and place of `use`. Resolve the scope before
 * checking a tree that has it. Returns NULL and fills `err` on failure. */
const lw_expr *lw_vocabulary_leaf(lw_vocabulary *vocabulary, lw_meaning meaning, const lw_expr *use,
                                  lw_error *err);

static inline lw_meaning lw_meaning_of(const lw_vocabulary *vocabulary, uint32_t variable)
{
    return g_array_index(vocabulary->meanings, lw_meaning, variable);
}
