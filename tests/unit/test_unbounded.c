/* The unbounded solvers on models that are large, slow to converge, or at the edge of doubles. */
#include <glib.h>

#include "sketch.h"
#include "solvers/unbounded.h"
#include "suite.h"

/* Every model here starts with these two sinks. */
enum { WON, LOST, FIRST };

typedef struct {
    sketch model;
    lw_graph *graph;
    lw_set *goal;
    lw_plan *plan;
    lw_bounds *values;
} study;

static void release(study *s)
{
    lw_free(s->values);
    lw_plan_free(s->plan);
    lw_free(s->goal);
    lw_graph_free(s->graph);
    sketch_clear(&s->model);
}

#define STUDY __attribute__((cleanup(release))) study

static sketch with_sinks(void)
{
    sketch s = sketch_new(false);
    sketch_sink(&s);
    sketch_sink(&s);
    return s;
}

static study prepare(sketch model, lw_measure measure, lw_direction direction)
{
    lw_error err;
    study s = {.model = model, .graph = lw_graph_new(test_context, &model.mdp)};
    s.goal = lw_set_new(test_context, model.mdp.state_count, &err);
    s.values = LW_NEW(test_context, lw_bounds, model.mdp.state_count, &err);
    lw_set_add(s.goal, WON);
    if (measure == LW_MEASURE_REWARD_UNTIL)
        lw_set_add(s.goal, LOST);
    lw_objective objective = {.measure = measure, .direction = direction, .goal = s.goal};
    assert_ok(s.plan = lw_plan_new(s.graph, &objective, &model.rewards, &err), &err);
    return s;
}

static void solve(study *s, lw_solve_options options)
{
    lw_error err;
    assert_ok(
        lw_plan_solve(s->plan, s->model.mdp.weights, &s->model.rewards, &options, s->values, &err),
        &err);
}

static study solved(sketch model, lw_measure measure, lw_direction direction)
{
    study s = prepare(model, measure, direction);
    solve(&s, (lw_solve_options){0});
    return s;
}

static void assert_value(lw_bounds bounds, double expected)
{
    ck_assert_msg(bounds.lower <= expected && expected <= bounds.upper &&
                      lw_bounds_within(bounds, 1e-6),
                  "[%.17g, %.17g] for %.17g", bounds.lower, bounds.upper, expected);
}

static void add_coin(sketch *s, uint32_t heads, uint32_t tails, long numerator, long denominator)
{
    sketch_choice(s, 0);
    sketch_entry(s, heads, numerator, denominator);
    sketch_entry(s, tails, denominator - numerator, denominator);
}

/* After Haddad and Monmege: from the centre, each end takes `length` heads in a row. */
static sketch two_ladders(uint32_t length, bool choice)
{
    sketch s = with_sinks();
    sketch_state(&s, 0);
    add_coin(&s, FIRST + 1, FIRST + 1 + length, 3, 4);
    if (choice)
        add_coin(&s, FIRST + 1, FIRST + 1 + length, 7, 8);
    for (uint32_t end = WON; end <= LOST; end++) {
        for (uint32_t rung = 1; rung <= length; rung++) {
            sketch_state(&s, 0);
            add_coin(&s, rung < length ? s.mdp.state_count : end, FIRST, 1, 2);
        }
    }
    return s;
}

START_TEST(chains_that_defeat_iteration_are_solved)
{
    static const uint32_t lengths[] = {20, 300, 17000};
    STUDY s = solved(two_ladders(lengths[_i], false), LW_MEASURE_UNTIL, LW_MAXIMIZE);
    assert_value(s.values[FIRST], 0.75);
}
END_TEST

START_TEST(choices_that_doubles_cannot_tell_apart_are_settled)
{
    STUDY most = solved(two_ladders(100, true), LW_MEASURE_UNTIL, LW_MAXIMIZE);
    assert_value(most.values[FIRST], 0.875);
    STUDY least = solved(two_ladders(100, true), LW_MEASURE_UNTIL, LW_MINIMIZE);
    assert_value(least.values[FIRST], 0.75);
}
END_TEST

/* A fair walk between LOST and WON, in which a second choice takes the same steps. */
static sketch fair_walk(uint32_t length)
{
    sketch s = with_sinks();
    for (uint32_t at = 0; at < length - 1; at++) {
        sketch_state(&s, 1);
        uint32_t up = at + 2 < length ? FIRST + at + 1 : WON, down = at ? FIRST + at - 1 : LOST;
        add_coin(&s, up, down, 1, 2);
        add_coin(&s, down, up, 1, 2);
    }
    return s;
}

START_TEST(long_walks_with_tied_choices_are_solved)
{
    STUDY chance = solved(fair_walk(2048), LW_MEASURE_UNTIL, (lw_direction)_i);
    assert_value(chance.values[FIRST + 511], 0.25);
    STUDY steps = solved(fair_walk(2048), LW_MEASURE_REWARD_UNTIL, (lw_direction)_i);
    assert_value(steps.values[FIRST + 511], 512.0 * 1536);
}
END_TEST

START_TEST(a_long_queue_has_its_mean_length)
{
    enum { LENGTH = 12000 };
    sketch queue = with_sinks();
    for (uint32_t at = 0; at <= LENGTH; at++) {
        sketch_state(&queue, at);
        add_coin(&queue, FIRST + MIN(at + 1, LENGTH), FIRST + at - (at > 0), 1, 4);
    }
    STUDY s = solved(queue, LW_MEASURE_LONG_RUN_REWARD, LW_MAXIMIZE);
    assert_value(s.values[FIRST + LENGTH], 0.5);
}
END_TEST

START_TEST(a_slow_queue_is_served_best)
{
    enum { LENGTH = 3000 };
    sketch queue = with_sinks();
    for (uint32_t at = 0; at <= LENGTH; at++) {
        sketch_state(&queue, at);
        add_coin(&queue, FIRST + MIN(at + 1, LENGTH), FIRST + at - (at > 0), 1, 2);
        /* On this plateau iteration cannot see which choice is better. */
        if (_i == LW_MINIMIZE && at > LENGTH / 2)
            queue.rewards.state[FIRST + at] = queue.rewards.state[FIRST + LENGTH / 2];
        add_coin(&queue, FIRST + MIN(at + 1, LENGTH), FIRST + at - (at > 0), 49, 100);
    }
    STUDY s = solved(queue, LW_MEASURE_LONG_RUN_REWARD, (lw_direction)_i);
    assert_value(s.values[FIRST], _i == LW_MAXIMIZE ? LENGTH / 2.0 : 24.5);
}
END_TEST

/* Iteration would take long to find that the better end is worth the way from the other. */
START_TEST(the_better_of_two_distant_ends_is_found)
{
    enum { LENGTH = 4000 };
    sketch line = with_sinks();
    for (uint32_t at = 0; at <= LENGTH; at++) {
        sketch_state(&line, at == 0 ? 900 : at == LENGTH ? 909 : 0);
        for (long up = 1; up < 10; up += 8)
            add_coin(&line, FIRST + MIN(at + 1, LENGTH), FIRST + at - (at > 0), up, 10);
    }
    STUDY s = solved(line, LW_MEASURE_LONG_RUN_REWARD, LW_MAXIMIZE);
    assert_value(s.values[FIRST], 808);
}
END_TEST

/* A walk on a cube's corners, with too many dimensions for elimination. It earns while the last
 * bit is set, which may be so rare that only sums without differences can tell. */
START_TEST(the_long_run_of_many_slow_bits_is_found)
{
    enum { BITS = 12, LAST = 1 << (BITS - 1) };
    long rarity = _i ? (1L << 40) - 1 : 3;
    sketch cube = sketch_new(true);
    for (uint32_t state = 0; state < 2 * LAST; state++) {
        sketch_state(&cube, state >= LAST);
        sketch_choice(&cube, 0);
        for (uint32_t bit = 1; bit < LAST; bit *= 2)
            sketch_entry(&cube, state ^ bit, state & bit ? 2 : 1, 1);
        sketch_entry(&cube, state ^ LAST, 1, state & LAST ? 4 : 4 * rarity);
    }
    STUDY s = solved(cube, LW_MEASURE_LONG_RUN_REWARD, LW_MAXIMIZE);
    assert_value(s.values[0], 1 / (1.0 + (double)rarity));
}
END_TEST

enum { WIDE = 64 };

/* Half of the steps go fairly to the left or right, and end the run past a side unless it is
 * `closed`. The others go up once in `odds`, or else down; a second choice goes the other way. */
static sketch wide_floor(bool closed, long odds, bool choice)
{
    sketch s = with_sinks();
    for (uint32_t state = FIRST; state < FIRST + WIDE * WIDE; state++) {
        uint32_t x = (state - FIRST) % WIDE, y = (state - FIRST) / WIDE;
        sketch_state(&s, closed ? x : 1);
        for (int way = 0; way <= choice; way++) {
            long up = way ? odds - 1 : 1;
            sketch_choice(&s, 0);
            sketch_entry(&s, x > 0 ? state - 1 : closed ? state : LOST, 1, 4);
            sketch_entry(&s, x + 1 < WIDE ? state + 1 : closed ? state : WON, 1, 4);
            sketch_entry(&s, y + 1 < WIDE ? state + WIDE : state, up, 2 * odds);
            sketch_entry(&s, y > 0 ? state - WIDE : state, odds - up, 2 * odds);
        }
    }
    return s;
}

START_TEST(slow_walks_on_a_floor_are_solved)
{
    long odds = _i < 2 ? 3 : 1000000000;
    STUDY steps = solved(wide_floor(false, odds, _i % 2), LW_MEASURE_REWARD_UNTIL, _i / 2);
    assert_value(steps.values[FIRST + 9], 2.0 * 10 * (WIDE + 1 - 10));
    STUDY mean = solved(wide_floor(true, odds, _i % 2), LW_MEASURE_LONG_RUN_REWARD, _i / 2);
    assert_value(mean.values[FIRST], (WIDE - 1) / 2.0);
}
END_TEST

START_TEST(values_below_the_range_of_doubles_keep_sound_bounds)
{
    enum { LENGTH = 1200 };
    sketch ladder = with_sinks();
    for (uint32_t rung = 0; rung < LENGTH; rung++) {
        sketch_state(&ladder, 0);
        add_coin(&ladder, rung ? FIRST + rung - 1 : WON, LOST, 1, 2);
    }
    STUDY s = solved(ladder, LW_MEASURE_UNTIL, LW_MAXIMIZE);
    assert_value(s.values[FIRST + 899], 0x1p-900);
    lw_bounds last = s.values[FIRST + LENGTH - 1];
    ck_assert(last.lower == 0 && last.upper > 0 && last.upper < 1e-300);
}
END_TEST

/* Rooms of `size` states. A step leads to a neighbour, or once in `patience` out of the room: to a
 * sink or to one of the first half of the rooms. */
static sketch random_rooms(uint32_t seed, uint32_t rooms, uint32_t size, long patience)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    sketch s = with_sinks();
    for (uint32_t state = 0; state < rooms * size; state++) {
        uint32_t room = state / size, first = FIRST + room * size;
        sketch_state(&s, g_rand_int_range(random, 0, 2));
        for (int left = g_rand_int_range(random, 1, 3); left--;) {
            sketch_choice(&s, 0);
            bool leaks = patience && g_rand_boolean(random);
            long total = leaks ? 2 * patience : 2;
            for (int k = 0; k < 2; k++)
                sketch_entry(&s,
                             first + (state + size + g_rand_int_range(random, 1, 4) * (2 * k - 1)) %
                                         size,
                             total / 2 - leaks, total);
            if (leaks)
                sketch_entry(&s, g_rand_int_range(random, 0, (int)(FIRST + room / 2 * size)), 2,
                             total);
        }
    }
    return s;
}

START_TEST(bounds_hold_the_exact_values_of_larger_models)
{
    static const long patiences[] = {0, 3, 1000, 10000000};
    for (uint32_t seed = 0; seed < 8; seed++) {
        STUDY s = solved(random_rooms(seed, 3, 24, patiences[seed / 2]), (lw_measure)_i, seed % 2);
        lw_error err;
        lw_exact *exact =
            lw_plan_solve_exactly(s.plan, s.model.mdp.weights, &s.model.rewards, NULL, NULL, &err);
        assert_ok(exact, &err);
        ck_assert_int_eq(lw_exact_outcome(exact), LW_EXACT_SOLVED);
        for (uint32_t state = 0; state < s.model.mdp.state_count; state++) {
            mpq_srcptr value = lw_exact_value(exact, state);
            assert_value(s.values[state], value ? lw_rational_nearest(value) : INFINITY);
        }
        lw_exact_free(exact);
    }
}
END_TEST

/* A walk on a torus, with two speeds. It ends once in `patience` steps, and is won in one half. */
static sketch torus(uint32_t side, long patience)
{
    sketch s = with_sinks();
    for (uint32_t state = 0; state < side * side; state++) {
        uint32_t x = state % side, y = state / side;
        sketch_state(&s, 0);
        for (uint32_t stride = 1; stride <= 2; stride++) {
            sketch_choice(&s, 0);
            for (uint32_t way = 0; way < 2; way++) {
                uint32_t step = way ? stride : side - stride;
                sketch_entry(&s, FIRST + y * side + (x + step) % side, patience - 1, 4 * patience);
                sketch_entry(&s, FIRST + (y + step) % side * side + x, patience - 1, 4 * patience);
            }
            sketch_entry(&s, x < side / 2 ? WON : LOST, 1, patience);
        }
    }
    return s;
}

/* Swapping the halves swaps winning and losing. */
START_TEST(best_and_worst_walks_on_a_torus_mirror_each_other)
{
    enum { SIDE = 16 };
    long patience = _i ? 10000000 : 10000;
    STUDY most = solved(torus(SIDE, patience), LW_MEASURE_UNTIL, LW_MAXIMIZE);
    STUDY least = solved(torus(SIDE, patience), LW_MEASURE_UNTIL, LW_MINIMIZE);
    lw_bounds a = most.values[FIRST], b = least.values[FIRST + SIDE / 2];
    ck_assert(a.lower > 0.5 && a.lower + b.lower <= 1 && a.upper + b.upper >= 1);
}
END_TEST

/* Each rung is an end component whose only exit may slip to the one below. */
START_TEST(a_risk_at_the_foot_of_a_ladder_of_end_components_reaches_the_top)
{
    enum { RUNGS = 10 };
    sketch ladders = with_sinks();
    for (uint32_t foot = WON; foot <= LOST; foot++) {
        for (uint32_t rung = 0; rung < RUNGS; rung++) {
            uint32_t here = ladders.mdp.state_count;
            sketch_state(&ladders, 0);
            add_coin(&ladders, here, here + 1, 1, 2);
            sketch_state(&ladders, 0);
            add_coin(&ladders, here, here + 1, 1, 2);
            add_coin(&ladders, WON, rung ? here - 2 : foot, 1, 2);
        }
    }
    STUDY s = solved(ladders, LW_MEASURE_UNTIL, LW_MAXIMIZE);
    ck_assert(s.values[FIRST + 2 * RUNGS - 1].lower == 1);
    assert_value(s.values[FIRST + 4 * RUNGS - 1], 1 - 1.0 / (1 << RUNGS));
}
END_TEST

START_TEST(rewards_that_are_negative_or_overflow_are_refused)
{
    STUDY s = prepare(fair_walk(8), LW_MEASURE_REWARD_UNTIL, LW_MAXIMIZE);
    lw_rewards *rewards = &s.model.rewards;
    lw_number huge;
    lw_number_init(&huge);
    mpq_set_d(huge.value, 1e308);
    rewards->state[FIRST + 3] = lw_weights_add(rewards->values, &huge);
    lw_number_clear(&huge);
    lw_error err;
    ck_assert(!lw_plan_solve(s.plan, s.model.mdp.weights, rewards, &(lw_solve_options){0}, s.values,
                             &err));
    ck_assert_int_eq(err.status, LW_UNSUPPORTED);
    rewards->negative = true;
    ck_assert(
        !lw_plan_new(s.graph, &(lw_objective){.measure = LW_MEASURE_TOTAL_REWARD}, rewards, &err));
    assert_error(&err, LW_BAD_INPUT, "negative");
}
END_TEST

START_TEST(a_long_chain_whose_reward_overflows_is_refused_for_that)
{
    sketch ladders = two_ladders(20000, false);
    ladders.rewards.state[FIRST] = LW_WEIGHT_ONE;
    STUDY s = prepare(ladders, LW_MEASURE_REWARD_UNTIL, LW_MAXIMIZE);
    lw_error err;
    ck_assert(!lw_plan_solve(s.plan, s.model.mdp.weights, &s.model.rewards, &(lw_solve_options){0},
                             s.values, &err));
    assert_error(&err, LW_UNSUPPORTED, "too large or too small");
}
END_TEST

START_TEST(threads_change_no_digit)
{
    sketch model = _i == 2 ? wide_floor(false, 3, true)
                   : _i    ? torus(200, 120)
                           : random_rooms(2, 16, 600, 20);
    STUDY s = prepare(model, LW_MEASURE_UNTIL, LW_MINIMIZE);
    lw_context_set_threads(test_context, 1);
    solve(&s, (lw_solve_options){0});
    size_t bytes = model.mdp.state_count * sizeof *s.values;
    g_autofree void *alone = g_memdup2(s.values, bytes);
    lw_context_set_threads(test_context, 3);
    solve(&s, (lw_solve_options){0});
    ck_assert(!memcmp(alone, s.values, bytes));
}
END_TEST

START_TEST(a_clear_verdict_stops_the_solve_and_a_close_one_does_not)
{
    STUDY s = solved(random_rooms(3, 1, 40, 3), LW_MEASURE_REWARD_UNTIL, LW_MINIMIZE);
    lw_bounds known = s.values[FIRST];
    solve(&s, (lw_solve_options){.accuracy = {.stop = LW_STOP_EACH, .threshold = 1e9}});
    ck_assert(!lw_bounds_within(s.values[FIRST], 1e-6));
    ck_assert(s.values[FIRST].lower <= known.lower && s.values[FIRST].upper >= known.upper);
    solve(&s, (lw_solve_options){.accuracy = {.stop = LW_STOP_EACH, .threshold = known.lower}});
    ck_assert(lw_bounds_within(s.values[FIRST], 1e-6));
    solve(&s,
          (lw_solve_options){.accuracy = {.stop = LW_STOP_ANY_BELOW, .threshold = known.lower}});
    ck_assert(!lw_bounds_within(s.values[FIRST], 1e-6));
}
END_TEST

/* Two rooms with an exit each, of which the second is better. Returns the choice that paces. */
static uint32_t add_room(sketch *s, uint32_t other, long wins)
{
    sketch_state(s, 0);
    uint32_t pace = sketch_choice(s, 0);
    sketch_entry(s, other, 1, 1);
    add_coin(s, WON, LOST, wins, 4);
    return pace;
}

START_TEST(a_policy_does_not_pace_even_if_that_is_preferred)
{
    sketch rooms = with_sinks();
    uint32_t there = add_room(&rooms, FIRST + 1, 1), back = add_room(&rooms, FIRST, 2);
    STUDY s = prepare(rooms, LW_MEASURE_UNTIL, LW_MAXIMIZE);
    lw_set preferred = 1U << there | 1U << back;
    uint32_t policy[FIRST + 2];
    solve(&s, (lw_solve_options){.policy = policy, .preferred = &preferred});
    assert_value(s.values[FIRST], 0.5);
    ck_assert_uint_eq(policy[FIRST], there);
    ck_assert_uint_eq(policy[FIRST + 1], back + 1);
}
END_TEST

START_TEST(a_policy_takes_the_preferred_of_tied_choices)
{
    enum { LENGTH = 8 };
    STUDY s = prepare(fair_walk(LENGTH), LW_MEASURE_UNTIL, LW_MAXIMIZE);
    lw_set preferred = 0;
    for (uint32_t state = FIRST; state <= LENGTH; state++)
        lw_set_add(&preferred, s.model.mdp.first_choice[state] + _i);
    uint32_t policy[LENGTH + 1];
    solve(&s, (lw_solve_options){.policy = policy, .preferred = &preferred});
    for (uint32_t state = FIRST; state <= LENGTH; state++)
        ck_assert(lw_set_has(&preferred, policy[state]));
}
END_TEST

START_TEST(a_plan_serves_other_weights_and_rewards_with_the_same_zeros)
{
    STUDY s = solved(fair_walk(4), LW_MEASURE_REWARD_UNTIL, LW_MAXIMIZE);
    assert_value(s.values[FIRST + 1], 4);
    lw_rewards *rewards = &s.model.rewards;
    rewards->state[FIRST + 1] = lw_weights_add_fraction(rewards->values, 3, 1);
    ck_assert(lw_plan_fits(s.plan, rewards));
    solve(&s, (lw_solve_options){.warm = s.values});
    assert_value(s.values[FIRST + 1], 8);
    rewards->state[FIRST + 1] = LW_WEIGHT_ZERO;
    ck_assert(!lw_plan_fits(s.plan, rewards));
}
END_TEST

START_TEST(cancelling_ends_a_solve)
{
    STUDY s = prepare(fair_walk(100), LW_MEASURE_UNTIL, LW_MAXIMIZE);
    lw_context_cancel(test_context);
    lw_error err;
    ck_assert(
        !lw_plan_solve(s.plan, s.model.mdp.weights, NULL, &(lw_solve_options){0}, s.values, &err));
    ck_assert_int_eq(err.status, LW_CANCELLED);
    ck_assert(!lw_plan_solve_exactly(s.plan, s.model.mdp.weights, NULL, NULL, NULL, &err));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, chains_that_defeat_iteration_are_solved, 0, 3);
    tcase_add_test(tests, choices_that_doubles_cannot_tell_apart_are_settled);
    tcase_add_loop_test(tests, long_walks_with_tied_choices_are_solved, 0, 2);
    tcase_add_test(tests, a_long_queue_has_its_mean_length);
    tcase_add_loop_test(tests, a_slow_queue_is_served_best, 0, 2);
    tcase_add_test(tests, the_better_of_two_distant_ends_is_found);
    tcase_add_loop_test(tests, the_long_run_of_many_slow_bits_is_found, 0, 2);
    tcase_add_loop_test(tests, slow_walks_on_a_floor_are_solved, 0, 4);
    tcase_add_test(tests, values_below_the_range_of_doubles_keep_sound_bounds);
    tcase_add_loop_test(tests, bounds_hold_the_exact_values_of_larger_models, 0,
                        LW_MEASURE_LONG_RUN_REWARD + 1);
    tcase_add_loop_test(tests, best_and_worst_walks_on_a_torus_mirror_each_other, 0, 2);
    tcase_add_test(tests, a_risk_at_the_foot_of_a_ladder_of_end_components_reaches_the_top);
    tcase_add_test(tests, rewards_that_are_negative_or_overflow_are_refused);
    tcase_add_test(tests, a_long_chain_whose_reward_overflows_is_refused_for_that);
    tcase_add_loop_test(tests, threads_change_no_digit, 0, 3);
    tcase_add_test(tests, a_clear_verdict_stops_the_solve_and_a_close_one_does_not);
    tcase_add_test(tests, a_policy_does_not_pace_even_if_that_is_preferred);
    tcase_add_loop_test(tests, a_policy_takes_the_preferred_of_tied_choices, 0, 2);
    tcase_add_test(tests, a_plan_serves_other_weights_and_rewards_with_the_same_zeros);
    tcase_add_test(tests, cancelling_ends_a_solve);
}
