/* Solves the linear equations x = b + P x of one policy, by sparse elimination. */
#pragma once

#include "solvers/unbounded/elimination/markowitz.h"
#include "solvers/unbounded/elimination/precise_vector.h"
#include "solvers/unbounded/elimination/wide.h"

/* What a step of a vertex adds up, or a run from it. */
typedef struct {
    lw_wide reward, time;
} lw_totals;

/* The caller fills the first four members, and an elimination turns the `totals` of a step into
 * those of a run. */
typedef struct {
    const lw_equations *eq;
    uint32_t reference; /* coming to this vertex counts as leaving; LW_NONE except in a MEC */
    lw_totals *totals;  /* per vertex */
    /* NULL, or gets each vertex's reward - mean * time. The differences between vertices are
     * precise even where they are far smaller than the values. */
    lw_precise_vector *net;
    long double *size; /* with `net`: the sum of the sizes of the terms that each was made of */
    long double mean;  /* reward / time at the reference vertex, or 0 without one */
    double error;      /* bounds the relative error of the totals, if no reward is negative */
} lw_linear_system;

/* `pattern` must be that of the policy. It is imprecise if the policy never leaves. */
lw_attempt lw_eliminate(lw_linear_system *system, const lw_fill_pattern *pattern, lw_error *err);

/* Sets `mean` from the `totals`. */
void lw_linear_system_find_mean(lw_linear_system *system);

/* What elimination leaves of a vertex's equation. */
typedef struct {
    uint32_t vertex, count;
    const uint32_t *targets;
    const long double *probabilities;
    long double exit_probability, reward, time;
} lw_reduced_equation;

/* Sets the vertex's `net` and `size` from those of its targets. */
void lw_linear_system_substitute(const lw_linear_system *system,
                                 const lw_reduced_equation *equation);

/* Bounds the relative change of each value, if the relative changes to the system's equations add
 * up to `changes`. That is besides the rounding of the system's own numbers, which is included. */
static inline double lw_perturbation_bound(const lw_equations *eq, double changes)
{
    return expm1(2.01 * (eq->vertex_count * eq->rounding + changes));
}
