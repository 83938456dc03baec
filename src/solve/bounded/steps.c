/* The pass for step bounds. */
#include <glib.h>

#include "base/jobs.h"
#include "solve/bounded/stepper.h"

enum { PARALLEL_WANTED = 4096 };

/* Leaves the bounds of the first lane after `target` steps in `values`, if that takes no more
 * steps. */
static bool foreseen(lw_stepper *stepper, double target, lw_bounds *values)
{
    const lw_subproblem *part = stepper->part;
    return lw_stepper_foresee(stepper, target - (double)stepper->steps, values) &&
           lw_phase_precise(part->phase, values, part->wanted_count);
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
    const lw_phase *phase = part->phase;
    lw_bounds *values = &at->values[reader * part->wanted_count];
    for (int lane = (int)reader; lane < phase->lane_count; lane += (int)at->readers) {
        lw_stepper_read(at->stepper, lane, phase->stops[at->stop].amount, values);
        if (!lw_phase_report(phase, lane, at->stop, values, part->wanted_count, err))
            return false;
    }
    return true;
}

static bool reach_stop(lw_stepper *stepper, size_t stop, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    const lw_phase *phase = part->phase;
    double target = phase->stops[stop].amount, last = phase->stops[phase->stop_count - 1].amount;
    for (uint64_t checkpoint = stepper->steps; (double)stepper->steps < target;) {
        bool at_rest = lw_stepper_at_rest(stepper);
        if (at_rest || stepper->steps == checkpoint) {
            if (target > LW_LONG_PASS && foreseen(stepper, target, values))
                return lw_phase_report(phase, 0, stop, values, part->wanted_count, err);
            if (at_rest)
                break;
            if (lw_stepper_hopeless(stepper, target))
                return lw_phase_too_long(phase, err);
            lw_progress(part->context, "iterating", stepper->steps, (uint64_t)last);
            checkpoint += 32 + checkpoint / 16;
        }
        if (!lw_stepper_step(stepper, err))
            return false;
    }
    arrival at = {stepper, stop, count_readers(part), values};
    return lw_run_jobs(part->context, at.readers, true, report_lanes, &at, err);
}

bool lw_pass_steps(const lw_phase *phase, lw_error *err)
{
    double last = phase->stops[phase->stop_count - 1].amount;
    bool to_stops = last <= LW_LONG_PASS;
    lw_subproblem part;
    lw_stepper stepper = {0};
    LW_AUTO lw_bounds *values = NULL;
    bool ok = lw_subproblem_build(phase, to_stops ? last : INFINITY, &part, err) &&
              lw_stepper_init(&stepper, &part, to_stops, err) &&
              LW_RESERVE(part.context, values, count_readers(&part) * part.wanted_count, err);
    for (size_t stop = 0; ok && stop < phase->stop_count; stop++)
        ok = reach_stop(&stepper, stop, values, err);
    lw_stepper_clear(&stepper);
    lw_subproblem_clear(&part);
    return ok;
}
