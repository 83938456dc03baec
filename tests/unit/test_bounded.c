/* Step and reward bounds, against plain iteration over all pairs of a state and what it spent. */
#include "solvers/bounded/pass.h"
#include "solvers/rows.h"
#include "specimen.h"
#include "suite.h"

enum { MOST_VARIANTS = 10, MOST_WINDOWS = 4, ENDLESS = -1 };

/* In steps, or in halves of the clock's reward. */
typedef struct {
    int from, to;
    bool empty;
} range;

typedef struct {
    const specimen *model;
    const lw_bounded_query *query;
    const lw_variant *variant;
    range window;
    int top;             /* spending is counted up to here */
    long double *values; /* by what is spent, then by state */
} naive;

static long double exactly(const lw_weights *table, uint32_t index)
{
    mpq_srcptr value = lw_weights_exact(table, index)->value;
    return (long double)mpz_get_si(mpq_numref(value)) / mpz_get_si(mpq_denref(value));
}

static bool is_reward(const lw_bounded_query *query)
{
    return query->measure == LW_BOUNDED_CUMULATIVE || query->measure == LW_BOUNDED_INSTANT;
}

static long double miss(const naive *n)
{
    return n->query->measure == LW_BOUNDED_NOT_UNTIL;
}

static long double value_at(const naive *n, int spent, uint32_t state)
{
    if (spent > n->top && n->window.to != ENDLESS)
        return miss(n);
    return n->values[(size_t)MIN(spent, n->top) * n->model->rows.mdp.state_count + state];
}

static long double best_choice(const naive *n, int spent, uint32_t state)
{
    const lw_mdp *mdp = &n->model->rows.mdp;
    const lw_rewards *rewards = &n->model->rows.rewards;
    long double best = NAN;
    LW_FOREACH_CHOICE (c, mdp, state) {
        if (!lw_set_admits(n->variant->allowed, c))
            continue;
        long double sum = 0;
        LW_FOREACH_ENTRY (e, mdp, c) {
            const double *table = lw_weights_values(rewards->values);
            double reward =
                table[rewards->state[state]] + table[rewards->choice[c]] + table[rewards->entry[e]];
            int cost = n->query->clock ? (int)(2 * reward) : 1;
            sum += exactly(mdp->weights, lw_entry_weight(mdp, e)) *
                   (value_at(n, spent + cost, mdp->target[e]) +
                    (n->query->measure == LW_BOUNDED_CUMULATIVE ? reward : 0));
        }
        if (isnan(best) || (n->query->direction == LW_MAXIMIZE ? sum > best : sum < best))
            best = sum;
    }
    return isnan(best) ? value_at(n, spent + !n->query->clock, state) : best;
}

static long double update(const naive *n, int spent, uint32_t state)
{
    lw_bounded_measure measure = n->query->measure;
    bool goal = lw_set_has(n->variant->goal, state);
    if (!lw_set_admits(n->variant->keep, state))
        return n->query->breach == LW_BREACH_LEAST ? 0 : is_reward(n->query) ? INFINITY : 1;
    if (measure == LW_BOUNDED_UNTIL || measure == LW_BOUNDED_NOT_UNTIL) {
        if (n->window.empty)
            return miss(n);
        if (goal && spent >= n->window.from)
            return 1 - miss(n);
        if (!lw_set_admits(n->variant->stay, state))
            return miss(n);
    } else if (spent == n->top) {
        if (measure == LW_BOUNDED_INSTANT)
            return exactly(n->model->rows.rewards.values, n->model->rows.rewards.state[state]);
        return measure == LW_BOUNDED_NEXT && goal;
    }
    return best_choice(n, spent, state);
}

/* The first values are those with nothing spent. Release with g_free. */
static long double *solve_naively(naive n)
{
    uint32_t states = n.model->rows.mdp.state_count;
    n.top = n.window.to == ENDLESS ? n.window.from : n.window.to;
    n.values = g_new(long double, (size_t)(n.top + 1) * states);
    for (int spent = n.top; spent >= 0; spent--) {
        long double *epoch = &n.values[(size_t)spent * states];
        for (uint32_t s = 0; s < states; s++)
            epoch[s] = miss(&n);
        bool cyclic = n.query->clock || n.window.to == ENDLESS;
        for (bool changed = true; changed; changed &= cyclic) {
            changed = false;
            for (uint32_t s = 0; s < states; s++) {
                long double value = update(&n, spent, s);
                changed |= fabsl(value - epoch[s]) > 1e-18L * value;
                epoch[s] = value > 1e-40L || is_reward(n.query) ? value : 0;
            }
        }
    }
    return n.values;
}

typedef struct {
    unsigned seed;
    specimen model;
    lw_bounded_query query;
    lw_variant variants[MOST_VARIANTS];
    range ranges[MOST_WINDOWS];
    lw_window windows[MOST_WINDOWS];
    mpq_t ends[MOST_WINDOWS][2];
} trial;

static void draw_window(trial *t, size_t w, int longest, int stride)
{
    specimen *s = &t->model;
    range *r = &t->ranges[w];
    *r = (range){
        .to = t->query.measure == LW_BOUNDED_NEXT ? 1 : stride * (int)specimen_draw(s, longest)};
    if (t->query.measure == LW_BOUNDED_UNTIL || t->query.measure == LW_BOUNDED_NOT_UNTIL) {
        r->from = specimen_draw(s, 3) ? 0 : (int)specimen_draw(s, 5);
        r->to = specimen_draw(s, 6) || s->rows.mdp.state_count > 10 ? r->to : ENDLESS;
    }
    lw_window *window = &t->windows[w];
    window->from_strict = r->from > 0 && specimen_draw(s, 2);
    window->to_strict = specimen_draw(s, 2);
    bool between = t->query.clock && window->from_strict && window->to_strict;
    r->empty = r->to != ENDLESS && r->from > r->to + between;
    int ends[] = {r->from - window->from_strict, r->to + window->to_strict};
    for (int i = 0; i < 2; i++) {
        mpq_init(t->ends[w][i]);
        mpq_set_si(t->ends[w][i], ends[i], t->query.clock ? 2 : 1);
        mpq_canonicalize(t->ends[w][i]);
    }
    window->from = r->from ? t->ends[w][0] : NULL;
    window->to = r->to == ENDLESS ? NULL : t->ends[w][1];
}

static void draw_trial(trial *t, unsigned seed, uint32_t size, int longest, bool clock)
{
    *t = (trial){.seed = seed, .model = specimen_new(seed, false)};
    specimen *s = &t->model;
    uint32_t period = 1 + specimen_draw(s, 3), states = period * (size / period);
    specimen_draw_rows(s, states, 1 + specimen_draw(s, 3), period);
    lw_bounded_query *query = &t->query;
    *query = (lw_bounded_query){.graph = s->graph,
                                .weights = s->rows.mdp.weights,
                                .rewards = &s->rows.rewards,
                                .clock = clock ? &s->rows.rewards : NULL,
                                .variants = t->variants,
                                .windows = t->windows};
    query->measure = specimen_draw(s, clock ? LW_BOUNDED_NOT_UNTIL + 1 : LW_BOUNDED_INSTANT + 1);
    query->direction = specimen_draw(s, 2);
    query->breach = specimen_draw(s, 2);
    specimen_draw_rewards(s, clock || specimen_draw(s, 4) ? 0 : -3);
    query->variant_count = specimen_draw(s, 2) ? 1 : 1 + specimen_draw(s, MOST_VARIANTS);
    query->window_count =
        1 + specimen_draw(s, query->measure == LW_BOUNDED_NEXT ? 1 : MOST_WINDOWS);
    for (size_t v = 0; v < query->variant_count; v++)
        t->variants[v] = specimen_draw_variant(s);
    for (size_t w = 0; w < query->window_count; w++)
        draw_window(t, w, longest, seed % 2 ? 1 : (int)period);
    if (specimen_draw(s, 3))
        query->wanted =
            specimen_draw(s, 2) ? specimen_singleton(s, 0) : specimen_draw_set(s, states, 40);
}

static void clear_trial(trial *t)
{
    for (size_t w = 0; w < t->query.window_count; w++)
        mpq_clears(t->ends[w][0], t->ends[w][1], NULL);
    specimen_clear(&t->model);
}

static long double *expected_values(const trial *t, size_t variant, size_t window)
{
    return solve_naively(
        (naive){&t->model, &t->query, &t->variants[variant], t->ranges[window], 0, NULL});
}

static void compare_state(const trial *t, size_t window, lw_bounds bounds, long double value)
{
    bool iterated = t->query.clock || t->ranges[window].to == ENDLESS;
    if (is_reward(&t->query) && t->model.rows.rewards.negative) {
        assert_encloses_signed(bounds, value, t->seed);
        return;
    }
    long double tolerance = isinf(value) ? 0 : iterated ? 1e-13L : 1e-17L * value;
    assert_encloses(bounds, value, tolerance, t->seed);
    bool certain = !is_reward(&t->query) && t->ranges[window].to <= LW_LONG_PASS &&
                   t->model.rows.mdp.state_count <= 10 && value > 1 - 1e-17L;
    if ((value == 0 || certain) && bounds.lower != bounds.upper)
        ck_abort_msg("seed %u: %Lg is not exact", t->seed, value);
}

static void compare(const trial *t)
{
    lw_error err;
    g_autofree lw_bounds *all = specimen_solve(&t->query, &err);
    ck_assert_msg(all, "seed %u: %s", t->seed, err.message);
    const lw_bounds *next = all;
    for (size_t v = 0; v < t->query.variant_count; v++)
        for (size_t w = 0; w < t->query.window_count; w++) {
            g_autofree long double *values = expected_values(t, v, w);
            for (uint32_t s = 0; s < t->model.rows.mdp.state_count; s++)
                if (lw_set_admits(t->query.wanted, s))
                    compare_state(t, w, *next++, values[s]);
        }
}

static void run_trials(unsigned count, uint32_t size, int longest, bool clock)
{
    for (unsigned seed = 0; seed < count; seed++) {
        trial t;
        draw_trial(&t, seed, size + seed % 5, longest, clock);
        compare(&t);
        clear_trial(&t);
    }
}

START_TEST(step_bounds_enclose_the_value)
{
    run_trials(2500, 3, 7, false);
}

START_TEST(skipping_rows_changes_nothing)
{
    run_trials(40, 900, 14, false);
}

START_TEST(reward_bounds_enclose_the_value)
{
    run_trials(700, 3, 7, true);
    run_trials(40, 60, 7, true);
}

/* Each row rules out the method that would run instead. */
static const struct {
    lw_method forced, forbidden;
    bool clock;
} FORCED[] = {
    {LW_METHOD_STEP_ITERATION, LW_METHOD_STEP_ITERATION_IN_LANES, false},
    {LW_METHOD_STEP_ITERATION_IN_LANES, LW_METHOD_UNFOLDING, false},
    {LW_METHOD_UNFOLDING, LW_METHOD_STEP_ITERATION, false},
    {LW_METHOD_EPOCH_ITERATION, LW_METHOD_STEADY_STATE_DETECTION, true},
    {LW_METHOD_INTERVAL_ITERATION, LW_METHOD_STEADY_STATE_DETECTION, true},
    {LW_METHOD_UNFOLDING, LW_METHOD_INTERVAL_ITERATION, true},
    {LW_METHOD_UNFOLDING, LW_METHOD_EPOCH_ITERATION, true},
};

START_TEST(each_method_encloses_the_value)
{
    forbid_method(FORCED[_i].forbidden);
    for (unsigned seed = 0; seed < 200; seed++) {
        trial t;
        draw_trial(&t, seed, 3 + seed % 7, 7, FORCED[_i].clock);
        if (FORCED[_i].forced != LW_METHOD_UNFOLDING || !t.model.rows.rewards.negative)
            compare(&t);
        clear_trial(&t);
    }
    ck_assert_uint_ge(method_runs(FORCED[_i].forced), 30);
    ck_assert_uint_eq(method_runs(FORCED[_i].forbidden), 0);
}
END_TEST

/* Steady-state detection starts past LW_LONG_PASS steps. */
START_TEST(long_passes_enclose_the_value)
{
    forbid_method(_i ? LW_METHOD_STEADY_STATE_DETECTION : LW_METHOD_UNFOLDING);
    for (unsigned seed = 0; seed < 25; seed++) {
        trial t;
        draw_trial(&t, seed, 4, 1, false);
        if (t.query.measure == LW_BOUNDED_CUMULATIVE || t.query.measure == LW_BOUNDED_UNTIL) {
            t.ranges[0] = (range){.to = LW_LONG_PASS + 1};
            mpq_set_ui(t.ends[0][1], t.ranges[0].to, 1);
            t.windows[0] = (lw_window){.to = t.ends[0][1]};
            t.query.variant_count = 1;
            if (!t.model.rows.rewards.negative)
                compare(&t);
        }
        clear_trial(&t);
    }
    ck_assert((method_runs(LW_METHOD_STEADY_STATE_DETECTION) > 0) == !_i);
}
END_TEST

/* Runs drift down to state 0, and may fall back anywhere from the upper half. Most moves cost
 * something, and some pairs of states form a zero-cost cycle. */
static specimen slope(unsigned seed, uint32_t states)
{
    specimen s = specimen_new(seed, false);
    for (uint32_t state = 0; state < states; state++) {
        sketch_state(&s.rows, 0);
        for (uint32_t choices = 1 + state / 500 % 2; choices > 0; choices--) {
            sketch_choice(&s.rows, 0);
            uint32_t stride = state < states / 2 ? 150 : 100 + specimen_draw(&s, 300);
            sketch_entry(&s.rows, state - MIN(state, stride), 19, 20);
            sketch_entry(&s.rows, state < states / 2 ? state ^ 1 : specimen_draw(&s, states), 1,
                         20);
        }
    }
    specimen_finish(&s);
    for (uint32_t state = 0; state < states; state++)
        s.rows.rewards.state[state] =
            lw_weights_add_fraction(s.rows.rewards.values, state / 2 % 8 ? 1 + state % 3 : 0, 2);
    return s;
}

/* Few blocks change in each step. The cases are steps, a budget, and more variants than lanes. */
START_TEST(values_spread_from_a_distant_goal)
{
    enum { STATES = 3000, BOUND = 30 };
    trial t = {.seed = _i, .model = slope(_i, STATES), .ranges = {{.to = BOUND}}};
    specimen *s = &t.model;
    bool clock = _i % 3 == 1;
    mpq_inits(t.ends[0][0], t.ends[0][1], NULL);
    mpq_set_d(t.ends[0][1], clock ? BOUND / 2.0 : BOUND);
    t.query = (lw_bounded_query){.graph = s->graph,
                                 .weights = s->rows.mdp.weights,
                                 .measure = _i < 3 ? LW_BOUNDED_UNTIL : LW_BOUNDED_NOT_UNTIL,
                                 .direction = _i % 2,
                                 .clock = clock ? &s->rows.rewards : NULL,
                                 .variants = t.variants,
                                 .variant_count = _i % 3 == 2 ? LW_BOUNDED_LANES + 1 : 1,
                                 .windows = &(lw_window){.to = t.ends[0][1]},
                                 .window_count = 1,
                                 .wanted = _i < 3 ? specimen_singleton(s, STATES - 1) : NULL};
    t.query.rewards = &s->rows.rewards;
    for (size_t v = 0; v < t.query.variant_count; v++)
        t.variants[v] = (lw_variant){.goal = specimen_singleton(s, 0),
                                     .keep = specimen_draw_set(s, STATES, 100 - v)};
    compare(&t);
    clear_trial(&t);
}
END_TEST

/* The models are wide enough for every loop to be shared out. */
START_TEST(threads_change_no_bit)
{
    enum { STATES = 60000 };
    for (unsigned seed = 0; seed < 2; seed++) {
        trial t;
        draw_trial(&t, seed, STATES, 5, seed == 1);
        t.query.measure = LW_BOUNDED_UNTIL;
        t.query.wanted = NULL;
        for (size_t w = 0; w < t.query.window_count; w++) {
            mpq_set_ui(t.ends[w][1], 6 + w, 1);
            t.windows[w] = (lw_window){.to = t.ends[w][1]};
            t.ranges[w] = (range){.to = (int)(6 + w) * (t.query.clock ? 2 : 1)};
        }
        for (uint32_t s = 0; t.query.clock && s < t.model.rows.mdp.state_count; s++)
            t.model.rows.rewards.state[s] = LW_WEIGHT_ONE;
        t.variants[1] = specimen_draw_variant(&t.model);
        t.query.variant_count = 2;
        lw_error err;
        lw_context_set_threads(test_context, 1);
        g_autofree lw_bounds *alone = specimen_solve(&t.query, &err);
        lw_context_set_threads(test_context, 3);
        g_autofree lw_bounds *together = specimen_solve(&t.query, &err);
        assert_ok(alone && together, &err);
        ck_assert_mem_eq(alone, together, 2 * t.query.window_count * STATES * sizeof *alone);
        g_autofree long double *values = expected_values(&t, 0, 0);
        for (uint32_t s = 0; s < STATES; s++)
            compare_state(&t, 0, together[s], values[s]);
        clear_trial(&t);
    }
}

typedef struct {
    const trial *trial;
    size_t reports;
} exact_check;

static bool check_exact(void *user, size_t window, const mpq_srcptr *values,
                        bool irrational G_GNUC_UNUSED, lw_error *err G_GNUC_UNUSED)
{
    exact_check *check = user;
    const trial *t = check->trial;
    g_autofree long double *expected = expected_values(t, 0, window);
    for (uint32_t state = 0; state < t->model.rows.mdp.state_count; state++) {
        if (t->query.wanted && !lw_set_has(t->query.wanted, state))
            continue;
        mpq_srcptr value = *values++;
        double nearest = value ? lw_rational_nearest(value) : INFINITY;
        assert_encloses((lw_bounds){nearest, nearest}, expected[state], value ? 1e-13 : 0, t->seed);
    }
    check->reports++;
    return true;
}

/* The cases are the default choice, then each exact method alone. Integers leave out some windows.
 */
START_TEST(exact_values_agree)
{
    const lw_method forbidden[] = {LW_METHOD_EXACT_LIMIT, LW_METHOD_INTEGER_ITERATION,
                                   LW_METHOD_EXACT_UNFOLDING};
    forbid_method(forbidden[_i]);
    size_t reports = 0;
    for (unsigned seed = 0; seed < (_i ? 400 : 1500); seed++) {
        trial t;
        draw_trial(&t, seed, 3 + seed % 5, 5, seed % 3 == 0);
        exact_check check = {&t, 0};
        lw_error err;
        assert_ok(lw_bounded_solve_exactly(&t.query, 0, check_exact, &check, &err), &err);
        ck_assert(check.reports == t.query.window_count ||
                  forbidden[_i] == LW_METHOD_EXACT_UNFOLDING);
        reports += check.reports;
        clear_trial(&t);
    }
    ck_assert_uint_ge(reports, 400);
    ck_assert_uint_eq(method_runs(forbidden[_i]), 0);
}
END_TEST

static bool check_limit(void *user, const mpq_srcptr *values, const bool *differs,
                        lw_error *err G_GNUC_UNUSED)
{
    exact_check *check = user;
    trial t = *check->trial;
    g_autofree long double *bounded = expected_values(&t, 0, 0);
    t.ranges[0].to = ENDLESS;
    g_autofree long double *limit = expected_values(&t, 0, 0);
    ck_assert_ldouble_eq_tol(lw_rational_nearest(*values), *limit, 1e-13);
    ck_assert(!*differs || fabsl(*bounded - *limit) > 1e-13);
    check->reports += *differs;
    return true;
}

START_TEST(a_limit_differs_only_from_smaller_values)
{
    size_t proofs = 0;
    for (unsigned seed = 0; seed < 400; seed++) {
        trial t;
        draw_trial(&t, seed, 3 + seed % 5, 5, seed % 3 == 0);
        t.query.wanted = specimen_singleton(&t.model, 0);
        lw_bounded_query first = t.query;
        first.window_count = 1;
        exact_check check = {&t, 0};
        lw_error err;
        if (first.measure <= LW_BOUNDED_NOT_UNTIL && t.ranges[0].from == 0 && t.windows[0].to)
            assert_ok(lw_bounded_solve_limit(&first, 0, check_limit, &check, &err), &err);
        proofs += check.reports;
        clear_trial(&t);
    }
    ck_assert_uint_ge(proofs, 10);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, step_bounds_enclose_the_value);
    tcase_add_test(tests, skipping_rows_changes_nothing);
    tcase_add_test(tests, reward_bounds_enclose_the_value);
    tcase_add_loop_test(tests, values_spread_from_a_distant_goal, 0, 6);
    tcase_add_test(tests, threads_change_no_bit);
    tcase_add_loop_test(tests, each_method_encloses_the_value, 0, G_N_ELEMENTS(FORCED));
    tcase_add_loop_test(tests, long_passes_enclose_the_value, 0, 2);
    tcase_add_loop_test(tests, exact_values_agree, 0, 3);
    tcase_add_test(tests, a_limit_differs_only_from_smaller_values);
}
