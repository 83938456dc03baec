/* Actions, and how modules step together on them. For this layer only. */
#pragma once

#include "language/parser/model_syntax.h"

/* The parties of all the ways to step, which `system` can multiply. */
#define LW_MAX_PARTIES 10000000

/* Names numbered in the order in which they are added. The strings are borrowed. */
typedef struct {
    GHashTable *numbers;
    GPtrArray *names;
} lw_numbering;

lw_numbering lw_numbering_new(void);
void lw_numbering_clear(lw_numbering *numbering);
uint32_t lw_numbering_add(lw_numbering *numbering, const char *name);

/* Fails with "there is no `what` ...". */
bool lw_numbering_find(const lw_numbering *numbering, const char *what, lw_name name,
                       uint32_t *number, lw_error *err);

/* lw_numbering_add, which fails past LW_MAX_ACTIONS. */
bool lw_action_add(lw_numbering *actions, lw_name name, uint32_t *action, lw_error *err);

/* Sets the syncs of a model whose commands are in order of their modules. It follows the system
 * without a name, or else the first. If there is none, all modules synchronise on the actions that
 * they share. */
bool lw_compose(lw_model *model, const lw_model_syntax *syntax, const lw_numbering *modules,
                lw_numbering *actions, lw_error *err);
