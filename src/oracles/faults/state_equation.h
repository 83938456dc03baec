/* The state equation, as for Petri nets (Murata, 1989). With an unknown natural number for how
 * often each local move was taken,
 *
 *   processes in local state l  =  those that start in l  +  moves into l  -  moves out of l
 *
 * Every reachable state of every size satisfies it and the quota, so an abstract state without a
 * solution is spurious. For one thread at a time. */
#pragma once

#include "oracles/faults/atoms.h"
#include "oracles/faults/effort.h"
#include "oracles/faults/templates.h"

/* Local states and moves together. */
#define LW_MAX_EQUATION 8192

typedef struct lw_state_equation lw_state_equation;

/* Expands the templates, and says whether they are small enough to have an equation. */
bool lw_state_equation_fits(lw_templates *templates, bool *fits, lw_error *err);

/* The templates must fit. All arguments must outlive the result, whose checks are charged to
 * `effort`. Returns NULL and fills `err` on failure. */
lw_state_equation *lw_state_equation_new(const lw_templates *templates, const lw_actlk *formula,
                                         lw_quota quota, lw_effort *effort, lw_error *err);
/* Accepts NULL. */
void lw_state_equation_free(lw_state_equation *equation);

/* `*possible` is false only if no solution matches the state. */
bool lw_state_equation_admits(lw_state_equation *equation, const lw_counter_state *unpacked,
                              uint32_t many, bool *possible, lw_error *err);

/* `*certain` is true only if the atom holds in every solution that matches the state. */
bool lw_state_equation_entails(lw_state_equation *equation, const lw_counter_state *unpacked,
                               uint32_t many, lw_atoms *atoms, const lw_atom *atom, bool *certain,
                               lw_error *err);
