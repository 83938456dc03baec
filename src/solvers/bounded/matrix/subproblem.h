/* The states of an mdp that a phase needs, numbered as rows, breadth first from the wanted ones.
 *
 * Row 0 stands for all states that are worth 0, and row 1 for all that are full. States with the
 * same choices share a row, even if they are not live in the same lanes: each entry says in which
 * lanes its target is not. In the robot study that leaves a row for every three states.
 *
 * Values are kept multiplied by `scale`, and a positive one is never left below 1. A weight times a
 * value then cannot underflow, so a value is 0 only if that is exact. In a ctmc, only the constant
 * rows are exact once a step is taken. */
#ifndef LW_SOLVERS_BOUNDED_MATRIX_SUBPROBLEM_H
#define LW_SOLVERS_BOUNDED_MATRIX_SUBPROBLEM_H

#include "base/simd.h"
#include "solvers/bounded/pass.h"
#include "solvers/rows.h"

enum { LW_ROW_ZERO, LW_ROW_FULL, LW_FIRST_ROW };

/* The lanes, a bit each, in which a state is worth 0, and those in which it is full. */
typedef struct {
    uint8_t zero, full;
} lw_fixed_lanes;

typedef struct {
    const lw_bounded_pass *phase;
    lw_context *context;
    const lw_mdp *model;
    const lw_rewards *rewards; /* that each step earns or spends, or NULL */
    bool restricted;           /* some lane has `allowed` */
    uint32_t widest;           /* the most entries of a choice */
    double rate;               /* of uniformisation, in a ctmc; the caller sets it */

    uint32_t row_count;
    uint32_t first_cut; /* the rows from here on are too deep to have successors */

    /* The last two have two more items, which stand for the constant rows. */
    uint32_t *state;       /* of each row, one that it stands for */
    uint32_t *row_of;      /* each state */
    lw_fixed_lanes *fixed; /* of each state; NULL with one lane */

    /* Rows first_of_layer[d] .. first_of_layer[d + 1] - 1 are d steps from the wanted states. */
    uint32_t *first_of_layer;
    uint32_t layer_count;

    size_t wanted_count;
    uint32_t *wanted_row;
    lw_fixed_lanes *wanted_fixed;

    bool is_signed;
    double greatest_reward; /* in magnitude, and not scaled */
    double scale, unscale;
    double full;       /* `scale` for a probability, else infinity */
    double below_full; /* the most that any other value may be */
} lw_subproblem;

static inline uint32_t lw_first_entry_of(const lw_mdp *rows, uint32_t row)
{
    return rows->first_entry[rows->first_choice[row]];
}

static inline uint8_t lw_all_lanes(const lw_bounded_pass *phase)
{
    return (uint8_t)((1 << phase->lane_count) - 1);
}

/* The lanes that may not take a choice of the model. */
static inline uint8_t lw_denied_lanes(const lw_subproblem *part, uint32_t choice)
{
    uint8_t denied = 0;
    for (int l = 0; part->restricted && l < part->phase->lane_count; l++)
        denied |= !lw_set_admits(part->phase->lanes[l].allowed, choice) << l;
    return denied;
}

/* The row of a state that has none of its own, in the first lane. */
static inline uint32_t lw_constant_row(const lw_bounded_pass *phase, uint32_t state)
{
    return lw_set_has(phase->lanes[0].full, state) ? LW_ROW_FULL : LW_ROW_ZERO;
}

static inline bool lw_subproblem_earns(const lw_subproblem *part)
{
    return part->rewards && !part->phase->costs;
}

/* Rows that are `depth` steps away get no successors. Clear the result whatever happens. */
bool lw_subproblem_build(const lw_bounded_pass *phase, double depth, lw_subproblem *part,
                         lw_error *err);
void lw_subproblem_clear(lw_subproblem *part);

/* After a phase with `ever_live` has got other lanes. */
bool lw_subproblem_change_lanes(lw_subproblem *part, lw_error *err);

/* Releases what only slabs need, unless other lanes will follow. */
void lw_subproblem_forget_states(lw_subproblem *part);

/* The first step of building it. */
bool lw_subproblem_choose_scale(lw_subproblem *part, lw_error *err);

/* The value of a row when nothing is left. */
double lw_subproblem_terminal(const lw_subproblem *part, uint32_t row);

/* The true value is within `relative` times the computed one, plus `absolute` (not scaled). */
typedef struct {
    double relative, absolute;
} lw_rounding;

/* The error of values that went through at most `operations` roundings since the terminal ones, and
 * were raised to 1 at most `raises` times. */
lw_rounding lw_subproblem_rounding(const lw_subproblem *part, double operations, double raises);

/* Unlike fmin and fmax, these are one instruction. */
LW_INLINE double lw_lesser(double a, double b)
{
    return a < b ? a : b;
}

LW_INLINE double lw_greater(double a, double b)
{
    return a > b ? a : b;
}

/* A scaled value as it is kept: away from underflow. */
LW_INLINE double lw_avoid_underflow(double value)
{
    double raised = value > 1 ? value : 1;
    return value > 0 ? raised : value;
}

/* The bounds around a scaled value that is not exact. */
LW_INLINE lw_bounds lw_subproblem_widen(const lw_subproblem *part, double value,
                                        lw_rounding rounding)
{
    value *= part->unscale;
    double error = fabs(value) * rounding.relative + rounding.absolute;
    double most = part->full * part->unscale;
    return (lw_bounds){value > error || part->is_signed ? value - error : 0,
                       value + error < most ? value + error : most};
}

/* The bounds around any scaled value. */
LW_INLINE lw_bounds lw_subproblem_bounds(const lw_subproblem *part, double value,
                                         lw_rounding rounding)
{
    if ((value == 0 && !part->is_signed) || value == part->full)
        return (lw_bounds){value * part->unscale, value * part->unscale};
    return lw_subproblem_widen(part, value, rounding);
}

/* Whether two values are both 0, both full, or both in between. */
LW_INLINE bool lw_subproblem_same_class(const lw_subproblem *part, double a, double b)
{
    return (a == 0) == (b == 0) && (a == part->full) == (b == part->full);
}

#endif
