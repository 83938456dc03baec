/* Policy iteration in floating point, with sound bounds. It serves total and long-run values alike.
 *
 * A policy's value bounds the optimum from one side, and the Bellman residuals bound it from the
 * other (residuals.h). Where runs can linger for 1e30 steps, a choice may matter that is better by
 * 1e-30. So once doubles show no better choice, evaluation turns to iterative refinement
 * (estimate.h).
 *
 * Mostly such differences do not matter. Then the quotient that merges vertices of nearly equal
 * value gives the second bound at once (aggregation.h). */
#include "solvers/unbounded/policy_iteration/policy_iteration.h"

#include <assert.h>
#include <glib.h>

#include "base/methods.h"
#include "solvers/unbounded/policy_iteration/aggregation.h"
#include "solvers/unbounded/policy_iteration/estimate.h"
#include "solvers/unbounded/policy_iteration/howard.h"
#include "solvers/unbounded/policy_iteration/improvement.h"

enum {
    SWEEP_SHARE = 4, /* an improvement may cost an evaluation divided by this */
    LEAST_SWEEPS = 4,
    MOST_SWEEPS = 64,
    MOST_IDLE_ROUNDS = 64, /* in a row, that neither change the policy nor shrink the residuals */
    MOST_NESTING = 2,      /* of quotients */
    AGGREGATION_PAYOFF = 32,
};

#define FADING 1e-3 /* per round, of `recent_move` */
#define FINISHING_EFFORT ((int64_t)1 << 37)

typedef struct {
    lw_policy_iteration *run;
    lw_policy_evaluator *evaluator;
    lw_equations *eq;
    lw_residuals residuals;
    lw_precise_vector correction;

    uint32_t round, idle_rounds;
    bool refining;
    bool finishing; /* value iteration is of no more use, so the effort is not shared with it */
    bool changed;   /* the policy, in the last round */
    bool done;
    lw_value_change move;    /* in the last round */
    long double recent_move; /* the greatest over the last few */
    uint32_t next_aggregation;
    long double merge_tolerance;

    /* Per vertex. */
    uint32_t *policy;  /* the last one that was evaluated with an error bound */
    lw_bounds *bounds; /* one end is from that policy, and the other is the best bound so far */
} solver;

static lw_bounds enclose(long double value, double error)
{
    double outward = 1 + error + 2 * DBL_EPSILON;
    double lower = (double)MIN(value, DBL_MAX) / outward - DBL_MIN;
    return (lw_bounds){MAX(lower, 0), isinf(error) ? INFINITY : (double)value * outward + DBL_MIN};
}

/* Takes the bound that the evaluated policy attains. In a chain it gives both. */
static void keep_policy(const solver *s)
{
    const lw_equations *eq = s->eq;
    const lw_linear_system *system = &s->evaluator->system;
    double error = eq->long_run ? system->error * (2 + system->error) : system->error;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        lw_bounds value = enclose(
            eq->long_run ? system->mean : lw_wide_value(system->totals[vertex].reward), error);
        if (eq->maximize || lw_equations_are_linear(eq))
            s->bounds[vertex].lower = value.lower;
        if (!eq->maximize || lw_equations_are_linear(eq))
            s->bounds[vertex].upper = value.upper;
        s->policy[vertex] = eq->policy[vertex];
    }
}

/* Takes the end of `optimum` that no policy improves on. */
static void limit_optimum(const solver *s, uint32_t vertex, lw_bounds optimum)
{
    if (s->eq->maximize)
        s->bounds[vertex].upper = MIN(s->bounds[vertex].upper, optimum.upper);
    else
        s->bounds[vertex].lower = MAX(s->bounds[vertex].lower, optimum.lower);
}

/* At both ends of the range of doubles, no method would do better. */
static bool is_precise(lw_bounds x, double precision)
{
    return lw_bounds_within(x, precision) || (x.lower > DBL_MAX / 2 && isinf(x.upper)) ||
           x.upper - x.lower <= LW_NEGLIGIBLE_GAP;
}

static bool bounds_meet(const solver *s, double precision)
{
    for (uint32_t vertex = 0; vertex < s->eq->vertex_count; vertex++)
        if (!is_precise(s->bounds[vertex], precision))
            return false;
    return true;
}

static long double estimate(const solver *s, uint32_t vertex)
{
    return s->eq->long_run ? s->residuals.mean : s->residuals.x.rounded[vertex];
}

/* Whether the bounds would meet, if the present policy attained x. */
static bool estimate_meets_bound(const solver *s)
{
    for (uint32_t vertex = 0; vertex < s->eq->vertex_count; vertex++) {
        lw_bounds x = enclose(estimate(s, vertex), 0), known = s->bounds[vertex];
        if (!is_precise(s->eq->maximize ? (lw_bounds){x.lower, known.upper}
                                        : (lw_bounds){known.lower, x.upper},
                        s->run->precision / 2))
            return false;
    }
    return true;
}

static lw_attempt evaluate_with_bound(const solver *s, lw_error *err)
{
    lw_attempt attempt = lw_evaluate_policy(s->evaluator, err);
    if (attempt == LW_ATTEMPT_SOLVED && isinf(s->evaluator->system.error) &&
        lw_policy_evaluator_widen(s->evaluator))
        attempt = lw_evaluate_policy(s->evaluator, err);
    if (attempt == LW_ATTEMPT_SOLVED)
        keep_policy(s);
    return attempt;
}

static lw_attempt solve_quotient(const solver *s, lw_equations *quotient, lw_error *err)
{
    lw_make_policy_greedy(quotient);
    if (!lw_make_policy_proper(quotient, err))
        return LW_ATTEMPT_FAILED;
    lw_policy_evaluator evaluator = {.effort = s->evaluator->effort};
    lw_policy_iteration run = {.evaluator = &evaluator,
                               .precision = s->run->precision / 4,
                               .tolerable = s->run->tolerable / 4,
                               .nesting = s->run->nesting + 1};
    lw_policy_evaluator_start(&evaluator, quotient, run.precision);
    lw_method_run timer = lw_method_begin(quotient->context, LW_METHOD_AGGREGATION);
    lw_attempt attempt = lw_iterate_policies(&run, err);
    if (!s->run->nesting)
        lw_method_end(timer, evaluator.spent);
    s->evaluator->spent += evaluator.spent;
    s->evaluator->effort = evaluator.effort;
    lw_policy_evaluator_clear(&evaluator);
    return attempt;
}

/* Bounds the optimum by a quotient, if that merges enough to be worth it. */
static bool aggregate(solver *s, lw_error *err)
{
    const lw_equations *eq = s->eq;
    LW_AUTO uint32_t *class_of = LW_NEW(eq->context, uint32_t, eq->vertex_count, err);
    if (!class_of)
        return false;
    long double tolerance = s->merge_tolerance;
    uint32_t count = lw_find_level_sets(eq, &s->residuals.x, tolerance, class_of);
    s->next_aggregation = s->round + s->round / 2 + 4;
    /* The more rounds have passed, the more are to be expected, and the less it needs to merge. */
    if ((uint64_t)(eq->vertex_count - count) * s->round * s->round <
        AGGREGATION_PAYOFF * (uint64_t)count)
        return true;
    s->merge_tolerance = MIN(tolerance / 1e3, MAX(tolerance * tolerance, 1e4 * s->move.greatest));
    lw_equations quotient;
    lw_attempt attempt = LW_ATTEMPT_FAILED;
    if (lw_equations_aggregate(&quotient, eq, class_of, count, err)) {
        for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
            quotient.x[class_of[vertex]] = enclose(estimate(s, vertex), 0);
        attempt = quotient.in_range ? solve_quotient(s, &quotient, err) : LW_ATTEMPT_IMPRECISE;
    }
    double outward = 1 + lw_perturbation_bound(eq, 0) + 2 * DBL_EPSILON;
    for (uint32_t vertex = 0; attempt == LW_ATTEMPT_SOLVED && vertex < eq->vertex_count; vertex++) {
        lw_bounds x = quotient.x[class_of[vertex]];
        limit_optimum(s, vertex, (lw_bounds){x.lower / outward, x.upper * outward});
    }
    lw_equations_clear(&quotient);
    return attempt != LW_ATTEMPT_FAILED;
}

static void spend_sweeps(const solver *s, int sweeps)
{
    s->evaluator->effort -= sweeps * (int64_t)lw_sweep_cost(s->eq) / 2;
    s->evaluator->spent += sweeps * lw_sweep_cost(s->eq);
}

static bool bound_optimum(solver *s, lw_error *err)
{
    const lw_equations *eq = s->eq;
    lw_residuals_find(&s->residuals);
    spend_sweeps(s, 2);
    double error = lw_perturbation_bound(eq, s->residuals.backward_error);
    for (uint32_t vertex = 0; error < s->run->tolerable && vertex < eq->vertex_count; vertex++)
        limit_optimum(s, vertex, enclose(estimate(s, vertex), error));
    s->recent_move = MAX(s->move.greatest, s->refining ? MIN(s->recent_move, 1) * FADING : 0);
    bool stalled = s->recent_move < s->run->precision;
    if ((stalled || s->refining) && !s->finishing) {
        s->finishing = true;
        s->evaluator->effort = s->run->nesting ? s->evaluator->effort : FINISHING_EFFORT;
    }
    return eq->long_run || !stalled || s->round < s->next_aggregation ||
           s->run->nesting == MOST_NESTING ||
           !lw_method_allowed(eq->context, LW_METHOD_AGGREGATION) || estimate_meets_bound(s) ||
           aggregate(s, err);
}

/* Gives value iteration the estimate to go on from. The relative gap of its guess stays. */
static void pass_guess_on(const solver *s)
{
    lw_equations *eq = s->eq;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        long double value = s->residuals.x.rounded[vertex];
        if (eq->long_run) {
            eq->bias[vertex] = value;
            continue;
        }
        lw_bounds *x = &eq->x[vertex];
        double half = x->lower > x->upper / 2 ? (x->upper - x->lower) / x->upper / 2 : 0;
        *x = (lw_bounds){(double)MIN(value * (1 - half), DBL_MAX),
                         (double)MIN(value * (1 + half), DBL_MAX)};
    }
    s->run->guessed = true;
}

static lw_attempt update_estimate(solver *s, lw_error *err)
{
    lw_policy_evaluator *evaluator = s->evaluator;
    if (!s->refining) {
        lw_attempt attempt = lw_evaluate_policy(evaluator, err);
        if (attempt != LW_ATTEMPT_SOLVED)
            return attempt;
        keep_policy(s);
        lw_estimate_set(&s->residuals, evaluator, &s->move);
        s->move.greatest = s->round ? s->move.greatest : INFINITY;
        return LW_ATTEMPT_SOLVED;
    }
    if (s->changed) {
        if (s->eq->long_run && !lw_make_policy_unichain(s->eq, &evaluator->system.reference, err))
            return LW_ATTEMPT_FAILED;
        lw_residuals_find(&s->residuals);
    }
    return lw_estimate_refine(&s->residuals, evaluator, &s->correction, &s->move, err);
}

/* It is done once the bounds meet: to the precision, or as closely as the residuals can show. */
static lw_attempt evaluate(void *user, lw_error *err)
{
    solver *s = user;
    const lw_residuals *r = &s->residuals;
    long double before = r->greatest;
    lw_attempt attempt = update_estimate(s, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    /* An improvement makes no value worse, unless probabilities that the fronts dropped misled it.
     * The policies could then cycle. */
    if (s->round && !s->eq->long_run && s->move.setback > s->run->precision &&
        isinf(s->evaluator->system.error))
        lw_policy_evaluator_widen(s->evaluator);
    if (!bound_optimum(s, err))
        return LW_ATTEMPT_FAILED;
    s->round++;
    s->idle_rounds = s->changed || r->greatest < before / 2 ? 0 : s->idle_rounds + 1;
    bool optimal =
        r->backward_error <= (1.5 * r->tolerance + s->eq->rounding) * s->eq->vertex_count;
    if (optimal || estimate_meets_bound(s)) {
        if (!bounds_meet(s, s->run->precision))
            attempt = evaluate_with_bound(s, err);
        s->done = bounds_meet(s, optimal ? s->run->tolerable : s->run->precision);
        s->refining = true;
    }
    return s->idle_rounds < MOST_IDLE_ROUNDS ? attempt : LW_ATTEMPT_IMPRECISE;
}

static bool improve(void *user)
{
    solver *s = user;
    if (s->done)
        return false;
    /* A new policy that lingers far longer magnifies the errors of a step of refinement. Until the
     * values settle, they would mislead the improvement. */
    if (s->residuals.x.bits && s->move.greatest > s->run->precision) {
        s->changed = false;
        return true;
    }
    int64_t affordable = s->evaluator->cost / (int64_t)lw_sweep_cost(s->eq) / SWEEP_SHARE;
    int sweeps = (int)CLAMP(affordable, LEAST_SWEEPS, MOST_SWEEPS);
    s->changed = lw_improve_policy(s->eq, &s->residuals, &sweeps);
    spend_sweeps(s, sweeps);
    s->refining |= !s->changed || s->move.greatest < s->residuals.tolerance;
    return true;
}

static lw_attempt solve(solver *s, lw_error *err)
{
    lw_equations *eq = s->eq;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        s->bounds[vertex] = (lw_bounds){0, INFINITY};
    lw_attempt attempt = lw_equations_are_linear(eq)
                             ? evaluate_with_bound(s, err)
                             : lw_howard((lw_policy_steps){evaluate, improve}, s, err);
    if (attempt == LW_ATTEMPT_TOO_COSTLY && s->round)
        pass_guess_on(s);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    if (!bounds_meet(s, s->run->tolerable))
        return LW_ATTEMPT_IMPRECISE;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        assert(s->bounds[vertex].lower <= s->bounds[vertex].upper);
    memcpy(eq->x, s->bounds, eq->vertex_count * sizeof *eq->x);
    memcpy(eq->policy, s->policy, eq->vertex_count * sizeof *eq->policy);
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_iterate_policies(lw_policy_iteration *run, lw_error *err)
{
    lw_equations *eq = run->evaluator->eq;
    lw_context *context = eq->context;
    assert(eq->in_range);
    size_t size = eq->vertex_count;
    solver s = {
        .run = run, .evaluator = run->evaluator, .eq = eq, .merge_tolerance = run->precision / 1e3};
    double tolerance = MAX(run->precision / 16 / (double)size, 16 * DBL_EPSILON);
    bool ready =
        LW_RESERVE(context, s.policy, size, err) && LW_RESERVE(context, s.bounds, size, err) &&
        (lw_equations_are_linear(eq) || lw_residuals_start(&s.residuals, eq, tolerance, err));
    lw_attempt attempt = ready ? solve(&s, err) : LW_ATTEMPT_FAILED;
    lw_residuals_clear(&s.residuals);
    lw_precise_vector_clear(&s.correction);
    lw_free(s.policy);
    lw_free(s.bounds);
    return attempt;
}
