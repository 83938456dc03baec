/* The pass for step bounds. */
#include <glib.h>

#include "base/jobs.h"
#include "solvers/bounded/steps/stepper.h"

enum { PARALLEL_WANTED = 4096 };

static double last_stop(const lw_bounded_pass *phase)
{
    return phase->stops[phase->stop_count - 1].amount;
}

/* Leaves the bounds of the first lane after `target` steps in `values`, if that takes no more
 * steps. */
static bool foreseen(lw_stepper *stepper, double target, lw_bounds *values)
{
    const lw_subproblem *part = stepper->part;
    return lw_stepper_extrapolate(stepper, target - (double)stepper->steps, values) &&
           lw_pass_is_precise(part->phase, values, part->wanted_count);
}

/* The threads that report lanes side by side, each from values of its own. */
static size_t count_readers(const lw_subproblem *part)
{
    return part->wanted_count < PARALLEL_WANTED
               ? 1
               : MIN(part->phase->lane_count, lw_threads(part->context));
}

typedef struct {
    const lw_stepper *stepper;
    size_t stop, readers;
    lw_bounds *values;
} arrival;

static bool report_lanes(void *user, size_t reader, lw_error *err)
{
    const arrival *at = user;
    const lw_subproblem *part = at->stepper->part;
    const lw_bounded_pass *phase = part->phase;
    lw_bounds *values = &at->values[reader * part->wanted_count];
    for (int lane = (int)reader; lane < phase->lane_count; lane += (int)at->readers) {
        lw_stepper_read(at->stepper, lane, phase->stops[at->stop].amount, values);
        if (!lw_pass_report_horizon(phase, lane, at->stop, values, part->wanted_count, err))
            return false;
    }
    return true;
}

static bool reach_stop(lw_stepper *stepper, size_t stop, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    const lw_bounded_pass *phase = part->phase;
    double target = phase->stops[stop].amount;
    for (uint64_t checkpoint = stepper->steps; (double)stepper->steps < target;) {
        bool at_rest = lw_stepper_at_fixed_point(stepper);
        if (at_rest || stepper->steps == checkpoint) {
            if (target > LW_LONG_PASS && foreseen(stepper, target, values))
                return lw_pass_report_horizon(phase, 0, stop, values, part->wanted_count, err);
            if (at_rest)
                break;
            if (lw_stepper_should_give_up(stepper, target))
                return lw_pass_refuse_bound(phase, err);
            lw_progress(part->context, "iterating", stepper->steps, (uint64_t)last_stop(phase));
            checkpoint += 32 + checkpoint / 16;
        }
        if (!lw_stepper_step(stepper, err))
            return false;
    }
    arrival at = {stepper, stop, count_readers(part), values};
    return lw_run_jobs(part->context, at.readers, true, report_lanes, &at, err);
}

static bool iterate(lw_subproblem *part, lw_error *err)
{
    lw_stepper stepper;
    LW_AUTO lw_bounds *values = NULL;
    bool ok = lw_stepper_init(&stepper, part, last_stop(part->phase) <= LW_LONG_PASS, err) &&
              LW_RESERVE(part->context, values, count_readers(part) * part->wanted_count, err);
    for (size_t stop = 0; ok && stop < part->phase->stop_count; stop++)
        ok = reach_stop(&stepper, stop, values, err);
    lw_stepper_clear(&stepper);
    return ok;
}

bool lw_solve_step_bounds(const lw_bounded_pass *phase, lw_error *err)
{
    double depth = last_stop(phase) <= LW_LONG_PASS ? last_stop(phase) : INFINITY;
    lw_subproblem part;
    bool ok = lw_subproblem_build(phase, depth, &part, err) && iterate(&part, err);
    lw_subproblem_clear(&part);
    return ok;
}

bool lw_solve_step_bounds_in_turns(lw_bounded_pass phase, lw_error *err)
{
    const lw_bounded_query *query = phase.query;
    uint32_t states = lw_graph_rows(query->graph)->state_count;
    LW_AUTO lw_set *ever_live = lw_set_new(lw_graph_context(query->graph), states, err);
    bool ok = ever_live != NULL;
    for (size_t v = 0; ok && v < query->variant_count; v++) {
        ok = lw_pass_add_lanes(&phase, v, 1, true, err);
        if (ok)
            lw_set_unite(ever_live, phase.lanes[0].live, states);
        lw_bounded_pass_clear(&phase);
    }
    phase.ever_live = ever_live;
    lw_subproblem part = {0};
    for (size_t first = 0; ok && first < query->variant_count; first += LW_BOUNDED_LANES) {
        ok = lw_pass_add_lanes(&phase, first, LW_BOUNDED_LANES, true, err) &&
             (first == 0 ? lw_subproblem_build(&phase, last_stop(&phase), &part, err)
                         : lw_subproblem_change_lanes(&part, err)) &&
             iterate(&part, err);
        lw_bounded_pass_clear(&phase);
    }
    lw_subproblem_clear(&part);
    return ok;
}
