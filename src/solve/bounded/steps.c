/* The pass for step bounds. */
#include "solve/bounded/stepper.h"

/* Leaves the bounds of the first lane after `target` steps in `values`, if that takes no more
 * steps. */
static bool foreseen(lw_stepper *stepper, double target, lw_bounds *values)
{
    const lw_subproblem *part = stepper->part;
    return lw_stepper_foresee(stepper, target - (double)stepper->steps, values) &&
           lw_phase_precise(part->phase, values, part->wanted_count);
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
    for (int lane = 0; lane < phase->lane_count; lane++) {
        lw_stepper_read(stepper, lane, target, values);
        if (!lw_phase_report(phase, lane, stop, values, part->wanted_count, err))
            return false;
    }
    return true;
}

bool lw_pass_steps(const lw_phase *phase, lw_error *err)
{
    double last = phase->stops[phase->stop_count - 1].amount;
    bool to_stops = last <= LW_LONG_PASS;
    lw_subproblem part;
    lw_stepper stepper = {0};
    LW_AUTO lw_bounds *values = NULL;
    bool ok =
        lw_subproblem_build(phase, to_stops ? last : INFINITY, &part, err) &&
        lw_stepper_init(&stepper, &part, lw_weights_values(phase->query->weights), to_stops, err) &&
        LW_RESERVE(part.context, values, part.wanted_count, err);
    for (size_t stop = 0; ok && stop < phase->stop_count; stop++)
        ok = reach_stop(&stepper, stop, values, err);
    lw_stepper_clear(&stepper);
    lw_subproblem_clear(&part);
    return ok;
}
