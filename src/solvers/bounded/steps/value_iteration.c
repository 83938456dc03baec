/* Step-bounded value iteration (Hansson and Jonsson, 1994; Bianco and de Alfaro, 1995).
 *
 *   v[0] = the terminal values
 *   v[k + 1][s] = best over choices c of (reward[c] + sum of P[c][t] * v[k][t]) */
#include "base/jobs.h"
#include "solvers/bounded/steps/stepper.h"

enum { PARALLEL_WANTED = 4096 };

static double last_horizon(const lw_bounded_pass *pass)
{
    return pass->horizons[pass->horizon_count - 1].amount;
}

/* Whether steady-state detection gives precise `values` for step `target` already. */
static bool extrapolate(lw_stepper *stepper, double target, lw_bounds *values)
{
    const lw_subproblem *sub = stepper->sub;
    return lw_stepper_extrapolate(stepper, target - (double)stepper->steps, values) &&
           lw_pass_is_precise(sub->pass, values, sub->wanted_count);
}

/* The threads that report lanes in parallel, each with a buffer of its own. */
static size_t count_readers(const lw_subproblem *sub)
{
    return sub->wanted_count < PARALLEL_WANTED
               ? 1
               : MIN(sub->pass->lane_count, lw_threads(sub->context));
}

typedef struct {
    const lw_stepper *stepper;
    size_t horizon, readers;
    lw_bounds *values;
} lane_reports;

static bool report_lanes(void *user, size_t reader, lw_error *err)
{
    const lane_reports *at = user;
    const lw_subproblem *sub = at->stepper->sub;
    const lw_bounded_pass *pass = sub->pass;
    lw_bounds *values = &at->values[reader * sub->wanted_count];
    for (int lane = (int)reader; lane < pass->lane_count; lane += (int)at->readers) {
        lw_stepper_read(at->stepper, lane, pass->horizons[at->horizon].amount, values);
        if (!lw_pass_report_horizon(pass, lane, at->horizon, values, sub->wanted_count, err))
            return false;
    }
    return true;
}

static bool solve_horizon(lw_stepper *stepper, size_t horizon, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *sub = stepper->sub;
    const lw_bounded_pass *pass = sub->pass;
    double target = pass->horizons[horizon].amount;
    for (uint64_t checkpoint = stepper->steps; (double)stepper->steps < target;) {
        bool at_fixed_point = lw_stepper_at_fixed_point(stepper);
        if (at_fixed_point || stepper->steps == checkpoint) {
            bool far = at_fixed_point || target > (double)stepper->steps + 1;
            if (target > LW_LONG_PASS && far && extrapolate(stepper, target, values))
                return lw_pass_report_horizon(pass, 0, horizon, values, sub->wanted_count, err);
            if (at_fixed_point)
                break;
            if (lw_stepper_should_give_up(stepper, target))
                return lw_pass_refuse_bound(pass, err);
            lw_progress(sub->context, "iterating", stepper->steps, (uint64_t)last_horizon(pass));
            checkpoint += 32 + checkpoint / 16;
        }
        if (!lw_stepper_step(stepper, err))
            return false;
    }
    lane_reports at = {stepper, horizon, count_readers(sub), values};
    return lw_run_jobs(sub->context, at.readers, true, report_lanes, &at, err);
}

static bool iterate(lw_bounded_pass *pass, lw_subproblem *sub, lw_error *err)
{
    g_auto(lw_stepper) stepper;
    LW_AUTO lw_bounds *values = NULL;
    bool ok = lw_stepper_init(&stepper, sub, last_horizon(pass) <= LW_LONG_PASS, err) &&
              LW_RESERVE(sub->context, values, count_readers(sub) * sub->wanted_count, err);
    for (size_t horizon = 0;
         ok && horizon < pass->horizon_count && !lw_query_has_enough(pass->query); horizon++)
        ok = solve_horizon(&stepper, horizon, values, err);
    pass->effort += (uint64_t)stepper.worklist.work * pass->lane_count;
    return ok;
}

bool lw_solve_step_bounds(lw_bounded_pass *pass, lw_error *err)
{
    double depth = last_horizon(pass) <= LW_LONG_PASS ? last_horizon(pass) : INFINITY;
    g_auto(lw_subproblem) sub;
    return lw_subproblem_build(pass, depth, &sub, err) && iterate(pass, &sub, err);
}

/* Numbers the rows once, for all the states that are live in some variant. */
static bool solve_on_shared_rows(lw_bounded_pass *pass, lw_error *err)
{
    const lw_bounded_query *query = pass->query;
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    LW_AUTO lw_set *ever_live = lw_set_new(lw_graph_context(query->graph), states, err);
    bool ok = ever_live != NULL;
    for (size_t v = 0; ok && v < query->variant_count; v++) {
        ok = lw_pass_add_lanes(pass, v, 1, true, err);
        if (ok)
            lw_set_unite(ever_live, pass->lanes[0].live, states);
        lw_bounded_pass_clear(pass);
    }
    pass->ever_live = ever_live;
    g_auto(lw_subproblem) sub = {0};
    for (size_t first = 0; ok && first < query->variant_count; first += LW_BOUNDED_LANES) {
        ok = lw_pass_add_lanes(pass, first, LW_BOUNDED_LANES, true, err) &&
             (first == 0 ? lw_subproblem_build(pass, last_horizon(pass), &sub, err)
                         : lw_subproblem_change_lanes(&sub, err)) &&
             iterate(pass, &sub, err);
        lw_bounded_pass_clear(pass);
    }
    return ok;
}

bool lw_solve_step_bounds_in_lanes(lw_bounded_pass *pass, lw_error *err)
{
    const lw_bounded_query *query = pass->query;
    bool share_rows = query->variant_count > LW_BOUNDED_LANES, ok = true;
    for (size_t v = 0; v < query->variant_count; v++)
        share_rows &= !query->variants[v].allowed;
    if (share_rows)
        return solve_on_shared_rows(pass, err);
    for (size_t first = 0; ok && first < query->variant_count; first += LW_BOUNDED_LANES) {
        ok = lw_pass_add_lanes(pass, first, LW_BOUNDED_LANES, true, err) &&
             lw_solve_step_bounds(pass, err);
        lw_bounded_pass_clear(pass);
    }
    return ok;
}
