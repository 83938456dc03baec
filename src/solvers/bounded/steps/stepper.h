/* Iterates a subproblem step by step, and computes only the rows that are needed and may change.
 *
 * A row is needed if the wanted states can reach it in exactly the steps that remain to some stop.
 * So it must not be too deep, and if all cycles and all gaps between stops are multiples of a
 * period, its depth must have the right remainder. */
#ifndef LW_SOLVERS_BOUNDED_STEPS_STEPPER_H
#define LW_SOLVERS_BOUNDED_STEPS_STEPPER_H

#include "solvers/bounded/matrix/worklist.h"

typedef struct {
    const lw_subproblem *part;
    lw_kernel kernel;
    lw_worklist worklist;
    double *values;   /* after `steps` steps */
    double *previous; /* a step earlier; the same array if the period is above 1 */
    uint64_t steps;
    uint64_t last_step; /* of the last stop, or UINT64_MAX if every row is always needed */
    uint64_t period;
    double step_operations; /* roundings that one step adds */

    /* While the values are multiples of 2^-53, nothing has been rounded. */
    uint64_t fraction_bits;
    uint8_t *class_bits; /* that a step adds, by the remainder of the depth that it computes */

    lw_bounds *limit; /* of the wanted states, once it has been worth computing */
    bool limit_tried;
} lw_stepper;

/* If `to_stops`, only the phase's stops will be read. It makes the subproblem forget its states.
 * Clear the stepper whatever happens. */
bool lw_stepper_init(lw_stepper *stepper, lw_subproblem *part, bool to_stops, lw_error *err);
void lw_stepper_clear(lw_stepper *stepper);

bool lw_stepper_step(lw_stepper *stepper, lw_error *err);

/* Whether further steps would leave the computed values as they are. */
static inline bool lw_stepper_at_fixed_point(const lw_stepper *stepper)
{
    return stepper->steps - lw_worklist_last_change(&stepper->worklist) >= stepper->period;
}

/* The error of the present values as those after `steps` steps, which is more than were taken only
 * at rest. */
lw_rounding lw_stepper_rounding(const lw_stepper *stepper, double steps);

/* The bounds of the wanted states in one lane, with `steps` as above. */
void lw_stepper_read(const lw_stepper *stepper, int lane, double steps, lw_bounds *values);

/* Sets bounds on the wanted states after `ahead` more steps; if steps earn no reward, they hold
 * after any number. Returns false if nothing can be said yet. For one lane and not `to_stops`. */
bool lw_stepper_extrapolate(lw_stepper *stepper, double ahead, lw_bounds *values);

/* Whether to give up before step `steps`: rounding would spoil it, and foresight has had its
 * chance. */
bool lw_stepper_should_give_up(const lw_stepper *stepper, double steps);

#endif
