/* A phase is one backward pass over steps, time or a budget. A window that starts at 0 takes one;
 * a later window takes two, of which the second starts from the values of the first. */
#ifndef LW_SOLVERS_BOUNDED_PASS_H
#define LW_SOLVERS_BOUNDED_PASS_H

#include "solvers/bounded.h"

/* Values below this need no relative precision. */
#define LW_NEGLIGIBLE 1e-250

/* The relative error of one operation on doubles. */
#define LW_ROUNDOFF 0x1p-53

/* What a variant makes of each state. */
typedef struct {
    lw_set *live; /* its value follows from its successors' */
    lw_set *full; /* it is worth 1, or an infinite reward; a state in neither set is worth 0 */
    const lw_set *allowed;
} lw_lane;

/* A number of steps, a time or a budget after which the values of a window are due. */
typedef struct {
    double amount;
    size_t window;
} lw_pass_horizon;

typedef struct {
    const lw_bounded_query *query;
    lw_lane lanes[LW_BOUNDED_LANES];
    int lane_count;
    size_t first_variant;
    /* NULL, or the states that are live in any variant of the query. All its variants then take
     * turns in the lanes of one subproblem. */
    const lw_set *ever_live;
    const lw_pass_horizon *stops; /* at least one, in increasing order */
    size_t stop_count;
    lw_bounded_report *report;
    void *user;

    /* NULL, or the value of each state when nothing is left; then there is one lane. A probability
     * is 0 or 1 only where that is exact. Without it, a live state starts as a miss. */
    double *terminal;
    double terminal_relative, terminal_absolute; /* its error */

    const uint64_t *costs; /* each value of the query's clock, in whole units */
} lw_bounded_pass;

static inline bool lw_measure_is_reward(lw_bounded_measure measure)
{
    return measure == LW_BOUNDED_CUMULATIVE || measure == LW_BOUNDED_INSTANT;
}

/* Whether values may be negative. Errors are then relative to the greatest reward. */
static inline bool lw_query_is_signed(const lw_bounded_query *query)
{
    return lw_measure_is_reward(query->measure) && query->rewards->negative;
}

static inline double lw_query_precision(const lw_bounded_query *query)
{
    return query->precision > 0 ? query->precision : LW_DEFAULT_PRECISION;
}

static inline bool lw_bounds_settled(lw_bounds bounds, double precision)
{
    return lw_bounds_within(bounds, precision) || bounds.upper < LW_NEGLIGIBLE;
}

/* Whether a breach of `keep` counts as meeting the until that a probability is about. */
static inline bool lw_query_breach_hits(const lw_bounded_query *query)
{
    return (query->measure == LW_BOUNDED_NOT_UNTIL) != (query->breach == LW_BREACH_MOST);
}

/* Whether the controller is after missing the until that a probability is about. */
static inline bool lw_query_minimizes_until(const lw_bounded_query *query)
{
    return (query->measure == LW_BOUNDED_NOT_UNTIL) != (query->direction == LW_MINIMIZE);
}

/* Whether only the product with a counter can tell where a run may stay for ever, because time
 * must diverge, and may do so at no cost. */
bool lw_needs_end_components(const lw_bounded_query *query, size_t variant, const uint64_t *costs);

/* Whether a state counts only for its terminal value. */
static inline bool lw_pass_is_terminal_only(const lw_bounded_pass *phase, uint32_t state)
{
    return phase->terminal && !lw_set_has(phase->lanes[0].live, state);
}

/* Whether a window bounds the time of a ctmc. */
bool lw_query_bounds_time(const lw_bounded_query *query, size_t window);

size_t lw_query_wanted_count(const lw_bounded_query *query);

/* The first wanted state from `state` on, or the number of states. */
uint32_t lw_query_next_wanted(const lw_bounded_query *query, uint32_t state);

/* Adds as many of the variants from `first` on as there are, up to `most`, to a phase without
 * lanes. Before the window opens, the goal does not count. */
bool lw_pass_add_lanes(lw_bounded_pass *phase, size_t first, size_t most, bool window_open,
                       lw_error *err);

/* Releases the lanes and `terminal`. */
void lw_bounded_pass_clear(lw_bounded_pass *phase);

/* The first lane without any bound. The objective borrows the set that is returned, which is NULL
 * on failure. Release with lw_free. */
lw_set *lw_pass_unbounded_objective(const lw_bounded_pass *phase, lw_objective *objective,
                                    lw_error *err);

/* The values of the first lane without any bound, packed as for a report. The phase has no
 * `terminal`. Returns NULL and fills `err` on failure. Release with lw_free. */
lw_bounds *lw_pass_limit(const lw_bounded_pass *phase, double precision, lw_error *err);

/* Narrows `values`, which are sound for some amount, to what holds for all greater ones, given
 * their `limit`. Values that are exact must be known to remain so. */
void lw_pass_bound_by_limit(const lw_bounded_pass *phase, const lw_bounds *limit, size_t count,
                            lw_bounds *values);

bool lw_pass_is_precise(const lw_bounded_pass *phase, const lw_bounds *values, size_t count);

/* Whether rounding has left the default precision, where that is promised. */
bool lw_pass_is_acceptable(const lw_bounded_pass *phase, const lw_bounds *values, size_t count);

/* Reports a stop, or fails if its values are not acceptable. */
bool lw_pass_report_horizon(const lw_bounded_pass *phase, int lane, size_t stop,
                            const lw_bounds *values, size_t count, lw_error *err);

/* Whether to give up, with `work` entries computed, on a stop that would have this error. */
bool lw_pass_should_give_up(const lw_bounded_pass *phase, double work, double relative_error);

/* Fails with the message for a bound that is out of reach. */
bool lw_pass_refuse_bound(const lw_bounded_pass *phase, lw_error *err);

/* The three kinds of pass. Each reports every lane at every stop. More than one lane is for steps
 * only, up to LW_LONG_PASS of them. */
enum { LW_LONG_PASS = 1 << 16 };
bool lw_solve_step_bounds(const lw_bounded_pass *phase, lw_error *err);
bool lw_solve_time_bounds(lw_bounded_pass *phase, lw_error *err); /* it uses the phase up */
bool lw_solve_reward_bounds(const lw_bounded_pass *phase, lw_error *err);

/* For a phase without lanes: all the query's variants, none of which has `allowed`, in turns. */
bool lw_solve_step_bounds_in_turns(lw_bounded_pass phase, lw_error *err);

/* Solves each stop from `first_stop` on by itself, on the product with a counter. */
bool lw_solve_by_unfolding(const lw_bounded_pass *phase, size_t first_stop, lw_error *err);

/* X on a ctmc, whose phase has the goal as `terminal`. */
bool lw_solve_next_jump(const lw_bounded_pass *phase, lw_error *err);

#endif
