/* Bounds on what a stepper would compute many steps later, so that it can stop early. */
#include "solvers/bounded/steps/stepper.h"

/* Which values are 0 or full depends only on which were a step before. So once a step changes
 * nothing about that, no later one does. */
static bool classes_are_final(const lw_stepper *stepper)
{
    for (uint32_t row = LW_FIRST_ROW; row < stepper->part->row_count; row++)
        if (!lw_subproblem_same_class(stepper->part, stepper->values[row], stepper->previous[row]))
            return false;
    return stepper->steps > 0;
}

static void include(lw_bounds *range, double value)
{
    range->lower = value < range->lower ? value : range->lower;
    range->upper = value > range->upper ? value : range->upper;
}

/* The ranges of the finite values that rows read, and of their change in the last step. */
static void measure_ranges(const lw_stepper *stepper, lw_bounds *values, lw_bounds *changes)
{
    *values = *changes = (lw_bounds){INFINITY, -INFINITY};
    for (uint32_t row = 0; row < stepper->part->row_count; row++) {
        if ((row < LW_FIRST_ROW && !lw_worklist_reads_constant(&stepper->worklist, row)) ||
            isinf(stepper->values[row]))
            continue;
        include(values, stepper->values[row]);
        include(changes, stepper->values[row] - stepper->previous[row]);
    }
}

/* An average stays within the range of its terms. With rewards, each later step adds something
 * within the range of what the last one added (Odoni 1969). */
static void extrapolate(const lw_stepper *stepper, double ahead, lw_bounds *values)
{
    const lw_subproblem *part = stepper->part;
    lw_rounding rounding = lw_stepper_rounding(stepper, (double)stepper->steps + 1);
    lw_bounds range, change;
    measure_ranges(stepper, &range, &change);
    double slack = (2 * stepper->step_operations + 16) * LW_ROUNDOFF * range.upper + 4;
    for (size_t i = 0; i < part->wanted_count; i++) {
        if (values[i].lower == values[i].upper)
            continue;
        lw_bounds later = range;
        if (lw_subproblem_earns(part)) {
            double value = stepper->values[part->wanted_row[i]];
            later.lower = value + ahead * fmax(change.lower - slack, 0);
            later.upper = value + ahead * (change.upper + slack);
        }
        values[i].lower = lw_subproblem_widen(part, later.lower, rounding).lower;
        values[i].upper = lw_subproblem_widen(part, later.upper, rounding).upper;
    }
}

/* An unbounded solve may cost many steps, so it waits until the values have all but stopped. */
static void consider_limit(lw_stepper *stepper)
{
    const lw_subproblem *part = stepper->part;
    const lw_bounded_pass *phase = part->phase;
    if (stepper->limit_tried || phase->terminal)
        return;
    double precision = lw_query_precision(phase->query);
    for (size_t i = 0; i < part->wanted_count; i++) {
        double value = stepper->values[part->wanted_row[i]];
        double change = fabs(value - stepper->previous[part->wanted_row[i]]);
        if (change > precision * value / (double)stepper->steps)
            return;
    }
    lw_error ignored; /* iteration goes on without the limit */
    stepper->limit_tried = true;
    stepper->limit = lw_pass_limit(phase, precision / 8, &ignored);
}

bool lw_stepper_extrapolate(lw_stepper *stepper, double ahead, lw_bounds *values)
{
    const lw_subproblem *part = stepper->part;
    if (part->is_signed || !classes_are_final(stepper))
        return false;
    if (ahead > fmax(4096, 4 * (double)stepper->steps))
        consider_limit(stepper);
    if (stepper->limit) {
        lw_stepper_read(stepper, 0, (double)stepper->steps, values);
        lw_pass_bound_by_limit(part->phase, stepper->limit, part->wanted_count, values);
        if (lw_pass_is_precise(part->phase, values, part->wanted_count))
            return true;
    }
    lw_stepper_read(stepper, 0, (double)stepper->steps, values);
    extrapolate(stepper, ahead, values);
    return true;
}

bool lw_stepper_should_give_up(const lw_stepper *stepper, double steps)
{
    return lw_pass_should_give_up(stepper->part->phase, stepper->worklist.work,
                                  lw_stepper_rounding(stepper, steps).relative);
}
