/* Restating a property of a model as one of its closed loop.
 *
 * Each operator gets the `min` or `max` that is worst for the whole property, so the choices that
 * the controller leaves open work against it. The atoms of a path are evaluated on the model, so
 * an operator there keeps meaning what some controller could do. Only an atom whose operators have
 * neither `min` nor `max`, and are no E, is about the closed loop. */
#pragma once

#include "checker/operator.h"
#include "controllers/closed_loop.h"
#include "language/arena.h"

typedef struct {
    const lw_eval_context *model;
    const lw_closed_loop *loop;
    lw_checker *checker; /* of the loop */
    lw_arena *arena;     /* for the results */
    bool own_starts;     /* the loop's initial states are not the model's */
} lw_restater;

/* Whether all atoms of the path of a P, R, S, E or A are evaluated on the model. */
bool lw_has_atoms_of_model(const lw_expr *expr);

/* With LW_SAME_WAY the result is as false or as small as open choices can make it, and with
 * LW_OPPOSITE_WAY as true or as great. These two return NULL and fill `err` on failure. */
const lw_expr *lw_restate(const lw_restater *in, const lw_expr *expr, lw_polarity polarity,
                          lw_error *err);

/* An atom that holds in the states of the loop where `expr` holds in the model. */
const lw_expr *lw_restate_atom(const lw_restater *in, const lw_expr *expr, lw_error *err);
