/* Goes through the stages of a plan. */
#include <glib.h>
#include <omp.h>

#include "base/methods.h"
#include "solvers/unbounded/span.h"
#include "solvers/unbounded/strategy.h"

/* Where a verdict may be enough, a first pass aims for no more than this. */
#define ROUGH_PRECISION 1e-2

/* Smaller values need not meet the precision. */
#define LEAST_PRECISE_VALUE 1e-280

enum {
    PARALLEL_STATES = 2048, /* the least in a stage's spans that is worth threads */
    CANCEL_PERIOD = 1 << 16,
};

static void fill_known_range(const lw_plan *plan, size_t begin, size_t end, lw_bounds *values)
{
    for (size_t state = begin; state < end; state++)
        if (!lw_set_has(plan->open, state))
            values[state] = (lw_bounds){lw_set_has(plan->top, state) ? plan->ceiling : 0,
                                        lw_set_has(plan->zero, state) ? 0 : plan->ceiling};
}

/* Even a parallel region with one thread would be felt by a small solve. */
static void fill_known_values(const lw_plan *plan, lw_bounds *values)
{
    size_t size = plan->rows->state_count;
    if (size <= CANCEL_PERIOD) {
        fill_known_range(plan, 0, size, values);
        return;
    }
#pragma omp parallel for num_threads(lw_threads(plan->context))
    for (size_t begin = 0; begin < size; begin += CANCEL_PERIOD)
        fill_known_range(plan, begin, MIN(begin + CANCEL_PERIOD, size), values);
}

/* The choice is the best by the bound that it is sure to attain. */
LW_INLINE void solve_single(const lw_solve_pass *pass, uint32_t state, bool maximize)
{
    const lw_plan *plan = pass->instance.plan;
    lw_bounds best = maximize ? (lw_bounds){-1, -1} : (lw_bounds){INFINITY, INFINITY}, worth;
    LW_FOREACH_CHOICE (choice, plan->rows, state) {
        if (!lw_set_admits(plan->usable, choice) ||
            !lw_instance_weigh(&pass->instance, state, choice, pass->values, &worth))
            continue;
        if (pass->strategy && (maximize ? worth.lower > best.lower : worth.upper < best.upper))
            pass->strategy[state] = choice;
        best.lower = maximize ? MAX(best.lower, worth.lower) : MIN(best.lower, worth.lower);
        best.upper = maximize ? MAX(best.upper, worth.upper) : MIN(best.upper, worth.upper);
    }
    pass->values[state] = best;
}

static bool solve_singles(const lw_solve_pass *pass, lw_span singles, lw_error *err)
{
    const lw_plan *plan = pass->instance.plan;
    if (singles.begin == singles.end)
        return true;
    lw_method_run run = lw_method_begin(plan->context, LW_METHOD_BACKWARD_INDUCTION);
    for (uint32_t place = singles.begin; place < singles.end; place++) {
        if (place % CANCEL_PERIOD == 0 && !lw_keep_going(plan->context, err))
            return false;
        if (plan->direction == LW_MAXIMIZE)
            solve_single(pass, plan->order[place], true);
        else
            solve_single(pass, plan->order[place], false);
    }
    lw_method_end(run, (uint64_t)(singles.end - singles.begin) * plan->rows->entry_count /
                           plan->rows->state_count);
    return true;
}

/* Spreads over the threads the spans of at most `most` states. The first failure is reported. */
static bool solve_side_by_side(const lw_solve_pass *pass, lw_stage stage, uint32_t most,
                               lw_span_solver *solvers, int threads, lw_error *err)
{
    const lw_span *spans = pass->instance.plan->spans + stage.first_span;
    uint32_t failed = LW_NONE;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 1 + stage.span_count / 64 / threads)
    for (uint32_t i = 0; i < stage.span_count; i++) {
        uint32_t first_failed;
#pragma omp atomic read
        first_failed = failed;
        lw_error error;
        if (i > first_failed || spans[i].end - spans[i].begin > most ||
            lw_span_solve(&solvers[omp_get_thread_num()], pass, spans[i], &error))
            continue;
#pragma omp critical(lw_span_failure)
        if (i < failed) {
            *err = error;
#pragma omp atomic write
            failed = i;
        }
    }
    return failed == LW_NONE;
}

/* A span that is most of its stage gets the threads to itself. */
static bool solve_spans(const lw_solve_pass *pass, lw_stage stage, lw_span_solver *solvers,
                        int threads, lw_error *err)
{
    const lw_span *spans = pass->instance.plan->spans + stage.first_span;
    uint32_t states = stage.singles.begin - spans[0].begin;
    bool parallel = threads > 1 && stage.span_count > 1 && states >= PARALLEL_STATES;
    uint32_t most = parallel ? states - states / 4 : 0;
    if (parallel && !solve_side_by_side(pass, stage, most, solvers, threads, err))
        return false;
    for (uint32_t i = 0; i < stage.span_count; i++)
        if (spans[i].end - spans[i].begin > most && !lw_span_solve(solvers, pass, spans[i], err))
            return false;
    return true;
}

static bool run_pass(const lw_solve_pass *pass, lw_error *err)
{
    const lw_plan *plan = pass->instance.plan;
    int threads = lw_threads(plan->context);
    lw_span_solver *solvers = g_new0(lw_span_solver, threads);
    bool ok = true;
    for (uint32_t i = 0; ok && i < plan->stage_count; i++) {
        lw_stage stage = plan->stages[i];
        ok = (!stage.span_count || solve_spans(pass, stage, solvers, threads, err)) &&
             solve_singles(pass, stage.singles, err);
    }
    for (int i = 0; i < threads; i++)
        lw_span_solver_clear(&solvers[i]);
    g_free(solvers);
    return ok;
}

static bool values_suffice(const lw_plan *plan, const lw_bounds *values,
                           const lw_accuracy *accuracy)
{
    bool all = true;
    LW_SET_FOREACH (state, plan->wanted, plan->rows->state_count) {
        if (lw_bounds_end_solve(values[state], accuracy))
            return true;
        all &=
            lw_bounds_suffice(values[state], accuracy) || values[state].upper < LEAST_PRECISE_VALUE;
    }
    return all;
}

bool lw_plan_solve(const lw_plan *plan, const lw_weights *weights, const lw_rewards *rewards,
                   const lw_solve_options *options, lw_bounds *values, lw_error *err)
{
    lw_accuracy accuracy = options->accuracy;
    double precision = lw_accuracy_precision(&accuracy);
    lw_solve_pass pass = {lw_instance_of(plan, weights, rewards), ROUGH_PRECISION, options->warm,
                          values, options->strategy};
    fill_known_values(plan, values);
    if (pass.strategy) {
        memset(pass.strategy, 0xff, plan->rows->state_count * sizeof *pass.strategy);
    } else if (accuracy.stop != LW_STOP_NEVER && plan->spans && precision < ROUGH_PRECISION) {
        if (!run_pass(&pass, err))
            return false;
        if (values_suffice(plan, values, &accuracy))
            return true;
        pass.warm = values;
    }
    pass.precision = precision;
    if (!run_pass(&pass, err))
        return false;
    accuracy.precision = MAX(precision, LW_DEFAULT_PRECISION);
    if (!values_suffice(plan, values, &accuracy))
        return lw_unsupported(err, LW_NOWHERE,
                              "the numbers of this model are too large or too small for doubles");
    return !pass.strategy || lw_strategy_finish(&pass.instance, options, values, err);
}
