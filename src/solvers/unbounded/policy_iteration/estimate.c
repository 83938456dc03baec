/* Iterative refinement (Wilkinson, 1963):  x += (I - P)^-1 residual(x).
 *
 * The correction is solved for in doubles and added without rounding, so each step gains about 13
 * digits. x gets more bits whenever its own rounding shows in a residual. */
#include "solvers/unbounded/policy_iteration/estimate.h"

#include <glib.h>

#include "base/methods.h"

enum {
    NOISE = 16, /* roundings, by which an evaluation may miss the differences of values */
    MOST_BITS = 8000,
    MOST_COPYING_SWEEPS = 8,
};

/* Smaller values become 0. With MOST_BITS, that keeps each term of a residual from underflowing. */
#define LEAST_VALUE 1e-2000L

/* Multifrontal elimination loses precision on runs that are longer. */
#define LONGEST_FRONTAL_RUN 1e130

static void note_move(const lw_equations *eq, lw_value_change *move, long double change,
                      long double value)
{
    if (fabsl(change) <= LW_NEGLIGIBLE_GAP)
        return;
    if (fabsl(change) > move->greatest * value)
        move->greatest = fabsl(change / value);
    if ((eq->maximize ? -change : change) > move->setback * fabsl(value))
        move->setback = fabsl(change / value);
}

void lw_estimate_set(lw_residuals *residuals, const lw_policy_evaluator *evaluator,
                     lw_value_change *move)
{
    const lw_linear_system *system = &evaluator->system;
    long double *x = residuals->x.rounded;
    *move = (lw_value_change){0};
    residuals->mean = system->mean;
    for (uint32_t vertex = 0; vertex < evaluator->eq->vertex_count; vertex++) {
        long double reward = lw_wide_value(system->totals[vertex].reward);
        long double loss = system->mean * lw_wide_value(system->totals[vertex].time);
        note_move(evaluator->eq, move, reward - loss - x[vertex], reward + loss);
        x[vertex] = fabsl(reward - loss) < LEAST_VALUE ? 0 : reward - loss;
        residuals->noise[vertex] = NOISE * evaluator->eq->rounding * (reward + loss);
    }
}

static bool lingers_too_long(const lw_policy_evaluator *evaluator)
{
    for (uint32_t vertex = 0; vertex < evaluator->eq->vertex_count; vertex++)
        if (lw_wide_value(evaluator->system.totals[vertex].time) > LONGEST_FRONTAL_RUN)
            return true;
    return false;
}

static lw_attempt solve_correction(lw_policy_evaluator *evaluator, const long double *residuals,
                                   lw_precise_vector *correction, lw_error *err)
{
    lw_method_run run = lw_method_begin(evaluator->eq->context, LW_METHOD_ITERATIVE_REFINEMENT);
    lw_attempt attempt;
    do
        attempt = lw_evaluate_policy_precisely(evaluator, residuals, correction, err);
    while (attempt == LW_ATTEMPT_SOLVED && lingers_too_long(evaluator) &&
           lw_policy_evaluator_widen(evaluator));
    lw_method_end(run, evaluator->cost);
    return attempt;
}

/* A vertex that earns nothing, and whose targets all have one value, has that very value. Returns
 * whether that changed it. */
static bool copy_from_targets(const lw_equations *eq, lw_precise_vector *x, uint32_t vertex)
{
    uint32_t choice = eq->policy[vertex];
    if (eq->reward[choice] > 0 || eq->exit_probability[choice] > 0)
        return false;
    uint32_t first = eq->target[eq->first_entry[choice]];
    LW_FOREACH_ENTRY (entry, eq, choice)
        if (!mpfr_equal_p(x->numbers[eq->target[entry]], x->numbers[first]))
            return false;
    if (mpfr_equal_p(x->numbers[vertex], x->numbers[first]))
        return false;
    lw_precise_vector_set(x, vertex, first, 0);
    return true;
}

/* Rounding would leave such values a last bit apart, however many bits they have. */
static void make_equal_values_equal(const lw_equations *eq, lw_precise_vector *x)
{
    bool changed = !eq->long_run;
    for (int sweep = 0; changed && sweep < MOST_COPYING_SWEEPS; sweep++) {
        changed = false;
        for (uint32_t i = 0; i < eq->vertex_count; i++)
            changed |= copy_from_targets(eq, x, sweep % 2 ? eq->vertex_count - 1 - i : i);
    }
}

lw_attempt lw_estimate_refine(lw_residuals *residuals, lw_policy_evaluator *evaluator,
                              lw_precise_vector *correction, lw_value_change *move, lw_error *err)
{
    const lw_equations *eq = evaluator->eq;
    lw_precise_vector *x = &residuals->x;
    if (!x->bits && !lw_precise_vector_start(correction, eq->context, eq->vertex_count, err))
        return LW_ATTEMPT_FAILED;
    if ((!x->bits || residuals->lacks_digits) &&
        (!lw_precise_vector_extend(x, err) || !lw_precise_vector_extend(correction, err)))
        return LW_ATTEMPT_FAILED;
    if (x->bits > MOST_BITS)
        return LW_ATTEMPT_IMPRECISE;
    *move = (lw_value_change){0};
    if (residuals->greatest == 0) {
        memset(residuals->noise, 0, eq->vertex_count * sizeof *residuals->noise);
        return LW_ATTEMPT_SOLVED;
    }

    /* Scaling keeps tiny residuals within the range of doubles. */
    int exponent = ilogbl(residuals->greatest);
    long double scale = ldexpl(1, exponent), noise = NOISE * eq->rounding;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++)
        residuals->of_policy[vertex] /= scale;
    lw_attempt attempt = solve_correction(evaluator, residuals->of_policy, correction, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    lw_precise_vector_add(x, correction, exponent);
    residuals->mean += scale * evaluator->system.mean;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        long double value = x->rounded[vertex], change = scale * correction->rounded[vertex];
        /* Corrections alone would never get a value to exactly 0. */
        if (fabsl(value) < LEAST_VALUE || (!eq->long_run && value < noise * fabsl(change)))
            lw_precise_vector_set(x, vertex, vertex, 0);
        residuals->noise[vertex] = noise * scale * evaluator->system.size[vertex];
        note_move(evaluator->eq, move, change, x->rounded[vertex]);
    }
    make_equal_values_equal(eq, x);
    return LW_ATTEMPT_SOLVED;
}
