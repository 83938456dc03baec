/* The commands behind the choices of an mdp or a pta, which tell apart those with one action. */
#pragma once

#include "controllers/controller.h"
#include "space/space.h"

typedef struct lw_choices lw_choices;

/* The arguments must outlive the result. Returns NULL and fills `err` on failure. */
lw_choices *lw_choices_new(const lw_space *space, const lw_constants *constants, lw_error *err);
void lw_choices_free(lw_choices *choices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_choices, lw_choices_free)

/* Takes up to so many states as the block that the next function is about. */
enum { LW_CHOICES_BLOCK = 64 };
bool lw_choices_load(lw_choices *choices, const uint32_t *states, uint32_t count, lw_error *err);

/* Appends the commands of a choice of the block's state in `lane`, as "arm:12 belt:30": modules and
 * lines, and columns too where a module has several commands on a line. A deadlock has none. */
void lw_choices_append(const lw_choices *choices, uint32_t lane, uint32_t choice, GString *out);

/* The same commands by what they assign, as "arm: (x'=x+1) + true; belt: (on'=false)". That stays
 * the same when commands move, or their guards and probabilities change. Commands of a module that
 * agree in action and assignments are numbered, as in "arm#2". */
void lw_choices_append_updates(const lw_choices *choices, uint32_t lane, uint32_t choice,
                               GString *out);

/* The choice of the state in `lane` that has this action and these updates, or LW_NONE. If the
 * updates are unknown, it goes by where the commands stand. */
uint32_t lw_choices_find(const lw_choices *choices, uint32_t lane, uint32_t action,
                         const lw_fsc_choice *wanted);

/* The index of that choice in a controller, to which it is added if it is new. */
uint32_t lw_choices_add_to(const lw_choices *choices, uint32_t lane, uint32_t choice, lw_fsc *fsc);

/* A choice as "[go]", with its commands if the state has another with that action. It replaces the
 * block. Returns NULL and fills `err` on failure. Release with g_free. */
char *lw_choices_label(lw_choices *choices, uint32_t state, uint32_t choice, lw_error *err);

/* The name of a choice's action; "" if it has none. */
const char *lw_action_name(const lw_space *space, uint32_t choice);
