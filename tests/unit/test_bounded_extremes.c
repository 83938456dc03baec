/* Step and reward bounds where doubles or iteration reach their limits, against closed forms. */
#include "specimen.h"
#include "suite.h"

/* States 0 and 1 take turns, and each exits to the sinks 2 and 3 alike. */
static specimen cycle_with_exits(unsigned long odds)
{
    specimen s = specimen_new(0, false);
    for (uint32_t state = 0; state < 4; state++) {
        sketch_state(&s.rows, 0);
        sketch_choice(&s.rows, 0);
        sketch_entry(&s.rows, state < 2 ? 1 - state : state, (long)(state < 2 ? odds - 2 : odds),
                     odds);
        for (uint32_t sink = 2; state < 2 && sink < 4; sink++)
            sketch_entry(&s.rows, sink, 1, odds);
    }
    specimen_finish(&s);
    return s;
}

/* From state 0 to state 2, in up to two equal variants. The bounds are NAN if the solver fails. */
static lw_bounds solve_within(specimen *s, lw_bounded_query query, double bound, bool delayed,
                              lw_error *err)
{
    mpq_t end;
    mpq_init(end);
    mpq_set_d(end, bound);
    query.graph = s->graph;
    query.weights = s->rows.mdp.weights;
    query.rewards = &s->rows.rewards;
    lw_variant variant = {.goal = specimen_singleton(s, 2)};
    query.variants = (lw_variant[]){variant, variant};
    query.windows = &(lw_window){.from = delayed ? end : NULL, .to = delayed ? NULL : end};
    query.variant_count = MAX(query.variant_count, 1);
    query.window_count = 1;
    query.wanted = specimen_singleton(s, 0);
    g_autofree lw_bounds *values = specimen_solve(&query, err);
    mpq_clear(end);
    return values ? *values : (lw_bounds){NAN, NAN};
}

static lw_bounds solve_up_to(specimen *s, lw_bounded_query query, double bound, lw_error *err)
{
    return solve_within(s, query, bound, false, err);
}

START_TEST(huge_bounds_need_few_steps)
{
    lw_error err;
    specimen s = cycle_with_exits(10);
    s.rows.rewards.state[0] = s.rows.rewards.state[2] = LW_WEIGHT_ONE;
    lw_bounded_query until = {.measure = LW_BOUNDED_UNTIL};
    assert_encloses(solve_up_to(&s, until, 1e15, &err), 0.5, 1e-30, 0);
    until.clock = &s.rows.rewards;
    assert_encloses(solve_up_to(&s, until, 1e15, &err), 0.5, 1e-30, 0);
    s.rows.rewards.state[2] = LW_WEIGHT_ZERO;
    lw_bounded_query sum = {.measure = LW_BOUNDED_CUMULATIVE};
    assert_encloses(solve_up_to(&s, sum, 1e15, &err), 1 / 0.36L, 1e-18, 0);
    specimen_clear(&s);
}

START_TEST(a_reward_window_may_open_very_late)
{
    lw_error err;
    specimen s = cycle_with_exits(10);
    s.rows.rewards.state[0] = s.rows.rewards.state[2] = LW_WEIGHT_ONE;
    lw_bounded_query query = {.clock = &s.rows.rewards};
    assert_encloses(solve_within(&s, query, 1e15, true, &err), 0.5, 1e-30, 0);
    specimen_clear(&s);
}

START_TEST(a_slow_zero_cost_cycle_is_solved)
{
    lw_error err;
    specimen s = cycle_with_exits(1000000000);
    assert_encloses(solve_up_to(&s, (lw_bounded_query){.clock = &s.rows.rewards}, 3, &err), 0.5, 0,
                    0);
    specimen_clear(&s);
}

START_TEST(costs_without_a_common_divisor_are_solved)
{
    lw_error err;
    specimen s = cycle_with_exits(10);
    s.rows.rewards.state[0] =
        lw_weights_add_fraction(s.rows.rewards.values, 1000000007, 1000000000);
    s.rows.rewards.state[1] = LW_WEIGHT_ONE;
    assert_encloses(solve_up_to(&s, (lw_bounded_query){.clock = &s.rows.rewards}, 3, &err), 0.18L,
                    1e-19, 0);
    specimen_clear(&s);
}

START_TEST(a_negative_clock_is_refused)
{
    lw_error err;
    specimen s = cycle_with_exits(10);
    s.rows.rewards.state[1] = lw_weights_add_fraction(s.rows.rewards.values, -1, 1);
    ck_assert(isnan(solve_up_to(&s, (lw_bounded_query){.clock = &s.rows.rewards}, 3, &err).lower));
    ck_assert_int_eq(err.status, LW_UNSUPPORTED);
    specimen_clear(&s);
}

/* The case is the number of variants, which picks the kernel. */
START_TEST(underflow_is_not_taken_for_zero)
{
    lw_error err;
    specimen s = cycle_with_exits(4);
    s.rows.mdp.target[2] = s.rows.mdp.target[5] = 2;
    lw_bounds never = solve_up_to(
        &s, (lw_bounded_query){.measure = LW_BOUNDED_NOT_UNTIL, .variant_count = _i}, 5000, &err);
    ck_assert(never.lower == 0 && never.upper > 0 && never.upper < 1e-250);
    lw_bounds ever = solve_up_to(
        &s, (lw_bounded_query){.measure = LW_BOUNDED_UNTIL, .variant_count = _i}, 5000, &err);
    ck_assert(ever.lower < 1 && ever.upper == 1);
    specimen_clear(&s);
}
END_TEST

/* The cases are ELLPACK, lanes, epochs, and epochs of intervals, where every other step is free. */
START_TEST(rounding_adds_up_over_many_steps)
{
    enum { STEPS = 60000, ODDS = 30011 };
    lw_error err;
    specimen s = cycle_with_exits(ODDS);
    s.rows.mdp.target[2] = s.rows.mdp.target[5] = 2;
    s.rows.rewards.state[0] = LW_WEIGHT_ONE;
    s.rows.rewards.state[1] = _i == 3 ? LW_WEIGHT_ZERO : LW_WEIGHT_ONE;
    lw_bounded_query query = {.measure = LW_BOUNDED_NOT_UNTIL,
                              .variant_count = _i == 1 ? 2 : 1,
                              .clock = _i >= 2 ? &s.rows.rewards : NULL};
    assert_encloses(solve_up_to(&s, query, _i == 3 ? STEPS / 2.0 : STEPS, &err),
                    expl(STEPS * log1pl(-2.0L / ODDS)), 1e-19, 0);
    specimen_clear(&s);
}
END_TEST

/* The probability of staying rounds to 1, so the values look like a fixed point. */
START_TEST(a_false_fixed_point_is_refused)
{
    lw_error err;
    specimen s = cycle_with_exits(1000000000000000000);
    ck_assert(isnan(
        solve_up_to(&s, (lw_bounded_query){.measure = LW_BOUNDED_NOT_UNTIL}, 1e15, &err).lower));
    assert_error(&err, LW_UNSUPPORTED, "step bound is too large");
    specimen_clear(&s);
}

START_TEST(values_that_never_settle_are_refused)
{
    lw_error err;
    specimen s = cycle_with_exits(1000000000000000000);
    s.rows.rewards.state[0] = LW_WEIGHT_ONE;
    ck_assert(isnan(
        solve_up_to(&s, (lw_bounded_query){.measure = LW_BOUNDED_INSTANT}, 1e15, &err).lower));
    assert_error(&err, LW_UNSUPPORTED, "step bound is too large");
    specimen_clear(&s);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, huge_bounds_need_few_steps);
    tcase_add_test(tests, a_reward_window_may_open_very_late);
    tcase_add_test(tests, a_slow_zero_cost_cycle_is_solved);
    tcase_add_test(tests, costs_without_a_common_divisor_are_solved);
    tcase_add_test(tests, a_negative_clock_is_refused);
    tcase_add_loop_test(tests, underflow_is_not_taken_for_zero, 1, 3);
    tcase_add_loop_test(tests, rounding_adds_up_over_many_steps, 0, 4);
    tcase_add_test(tests, a_false_fixed_point_is_refused);
    tcase_add_test(tests, values_that_never_settle_are_refused);
}
