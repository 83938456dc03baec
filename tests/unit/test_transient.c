/* Time bounds on a ctmc, against the Taylor series of Kolmogorov's backward equation. */
#include <string.h>

#include "solve/rows.h"
#include "specimen.h"
#include "suite.h"

/* Times are whole ticks. No exit rate is above 4.5, so the series of one tick converges fast. */
enum { FEW_STATES = 7, MOST_STATES = 700, WINDOWS = 3, TICKS_PER_UNIT = 4, TERMS = 26 };

typedef struct {
    const specimen *model;
    const lw_bounded_query *query;
    bool moves[MOST_STATES];
    long double earns[MOST_STATES], values[MOST_STATES];
} flow;

static void tick(flow *f)
{
    const lw_mdp *mdp = &f->model->rows.mdp;
    long double term[MOST_STATES], next[MOST_STATES];
    memcpy(term, f->values, mdp->state_count * sizeof *term);
    for (int k = 1; k < TERMS; k++) {
        for (uint32_t s = 0; s < mdp->state_count; s++) {
            next[s] = k == 1 ? f->earns[s] : 0;
            LW_FOREACH_ENTRY (e, mdp, s)
                next[s] += f->moves[s] * lw_weights_values(mdp->weights)[lw_entry_weight(mdp, e)] *
                           (term[mdp->target[e]] - term[s]);
        }
        for (uint32_t s = 0; s < mdp->state_count; s++)
            f->values[s] += term[s] = next[s] / (k * TICKS_PER_UNIT);
    }
}

static void flow_until(flow *f, int from, int to)
{
    const lw_variant *variant = f->query->variants;
    bool negated = f->query->measure == LW_BOUNDED_NOT_UNTIL;
    for (int open = 1; open >= (from == 0); open--) {
        for (uint32_t s = 0; s < f->model->rows.mdp.state_count; s++) {
            bool hit = open && lw_set_has(variant->goal, s), stay = lw_set_admits(variant->stay, s);
            bool keep = lw_set_admits(variant->keep, s);
            f->moves[s] = keep && stay && !hit && lw_set_admits(variant->allowed, s);
            if (!keep)
                f->values[s] = f->query->breach == LW_BREACH_MOST;
            else if (open || !stay)
                f->values[s] = hit != negated;
        }
        for (int i = 0; i < (open ? to - from : from); i++)
            tick(f);
    }
}

static void flow_reward(flow *f, int to)
{
    const lw_mdp *mdp = &f->model->rows.mdp;
    const lw_rewards *rewards = &f->model->rows.rewards;
    const double *table = lw_weights_values(rewards->values);
    for (uint32_t s = 0; s < mdp->state_count; s++) {
        bool keep = lw_set_admits(f->query->variants->keep, s);
        f->moves[s] = keep && lw_set_admits(f->query->variants->allowed, s);
        if (f->query->measure == LW_BOUNDED_INSTANT) {
            f->values[s] = keep ? table[rewards->state[s]] : 0;
        } else if (f->moves[s]) {
            f->earns[s] = table[rewards->state[s]];
            LW_FOREACH_ENTRY (e, mdp, s)
                f->earns[s] += lw_weights_values(mdp->weights)[lw_entry_weight(mdp, e)] *
                               table[rewards->entry[e]];
        }
    }
    for (int i = 0; i < to; i++)
        tick(f);
}

static void compare(specimen *s, lw_bounded_query query, unsigned seed)
{
    bool reward = query.measure >= LW_BOUNDED_CUMULATIVE;
    int ticks[WINDOWS][2];
    mpq_t ends[WINDOWS][2];
    lw_window windows[WINDOWS];
    for (int w = 0; w < WINDOWS; w++) {
        ticks[w][0] = reward || specimen_draw(s, 2) ? 0 : (int)specimen_draw(s, 6);
        ticks[w][1] = ticks[w][0] + (int)specimen_draw(s, seed % 16 ? 6 : 200);
        for (int i = 0; i < 2; i++) {
            mpq_init(ends[w][i]);
            mpq_set_d(ends[w][i], (double)ticks[w][i] / TICKS_PER_UNIT);
        }
        windows[w] = (lw_window){.from = ends[w][0], .to = ends[w][1]};
    }
    query.windows = windows;
    query.window_count = WINDOWS;
    lw_error err;
    g_autofree lw_bounds *all = specimen_solve(&query, &err);
    ck_assert_msg(all, "seed %u: %s", seed, err.message);
    for (int w = 0; w < WINDOWS; w++) {
        flow f = {.model = s, .query = &query};
        if (reward)
            flow_reward(&f, ticks[w][1]);
        else
            flow_until(&f, ticks[w][0], ticks[w][1]);
        for (uint32_t state = 0; state < s->rows.mdp.state_count; state++) {
            lw_bounds bounds = all[w * s->rows.mdp.state_count + state];
            if (reward && s->rows.rewards.negative)
                assert_encloses_signed(bounds, f.values[state], seed);
            else
                assert_encloses(bounds, f.values[state], 1e-16 * f.values[state], seed);
        }
        mpq_clears(ends[w][0], ends[w][1], NULL);
    }
}

static lw_bounded_query query_on(specimen *s, lw_bounded_measure measure, const lw_variant *variant)
{
    return (lw_bounded_query){.graph = s->graph,
                              .weights = s->rows.mdp.weights,
                              .measure = measure,
                              .rewards = &s->rows.rewards,
                              .variants = variant,
                              .variant_count = 1};
}

/* The large chains are computed in bands. */
START_TEST(time_bounds_enclose_the_value)
{
    const lw_bounded_measure measures[] = {LW_BOUNDED_UNTIL, LW_BOUNDED_NOT_UNTIL,
                                           LW_BOUNDED_CUMULATIVE, LW_BOUNDED_INSTANT};
    for (unsigned seed = 0; seed < 800; seed++) {
        specimen s = specimen_new(seed, true);
        specimen_draw_rows(
            &s, seed % 32 == 1 ? MOST_STATES - seed / 32 : 2 + seed % (FEW_STATES - 1), 1, 1);
        specimen_draw_rewards(&s, seed % 5 ? 0 : -3);
        lw_variant variant = specimen_draw_variant(&s);
        lw_bounded_query query = query_on(&s, measures[specimen_draw(&s, 4)], &variant);
        query.breach =
            query.measure < LW_BOUNDED_CUMULATIVE ? specimen_draw(&s, 2) : LW_BREACH_LEAST;
        compare(&s, query, seed);
        specimen_clear(&s);
    }
}

/* Targets so far apart are read one by one, even where the processor could shuffle them. */
START_TEST(scattered_successors_are_computed_alike)
{
    specimen s = specimen_new(_i, true);
    for (uint32_t state = 0; state < MOST_STATES; state++) {
        sketch_state(&s.rows, 0);
        sketch_choice(&s.rows, 0);
        for (uint32_t half = 0; half < 2; half++)
            sketch_entry(&s.rows, half * MOST_STATES / 2 + specimen_draw(&s, MOST_STATES / 2),
                         1 + specimen_draw(&s, 4), 2);
    }
    specimen_finish(&s);
    specimen_draw_rewards(&s, 0);
    lw_variant variant = {.goal = specimen_draw_set(&s, MOST_STATES, 10)};
    compare(&s, query_on(&s, _i ? LW_BOUNDED_CUMULATIVE : LW_BOUNDED_UNTIL, &variant), _i);
    specimen_clear(&s);
}
END_TEST

/* It fails at rate 1, is repaired at rate 3, and has a loop at rate 4 while it works. */
static lw_bounds solve_machine(lw_bounded_measure measure, double from, double to)
{
    specimen s = specimen_new(0, true);
    for (uint32_t state = 0; state < 2; state++) {
        sketch_state(&s.rows, 0);
        sketch_choice(&s.rows, 0);
        sketch_entry(&s.rows, 0, state ? 3 : 4, 1);
        sketch_entry(&s.rows, 1, 1, 1);
    }
    specimen_finish(&s);
    s.rows.rewards.state[1] = LW_WEIGHT_ONE;
    lw_variant variant = {.goal = specimen_singleton(&s, 1)};
    lw_bounded_query query = query_on(&s, measure, &variant);
    mpq_t ends[2];
    mpq_inits(ends[0], ends[1], NULL);
    mpq_set_d(ends[0], from);
    mpq_set_d(ends[1], isinf(to) ? 0 : to);
    query.windows = &(lw_window){.from = ends[0], .to = isinf(to) ? NULL : ends[1]};
    query.window_count = 1;
    lw_error err;
    g_autofree lw_bounds *values = specimen_solve(&query, &err);
    assert_ok(values, &err);
    mpq_clears(ends[0], ends[1], NULL);
    specimen_clear(&s);
    return values[0];
}

START_TEST(next_counts_loops)
{
    assert_encloses(solve_machine(LW_BOUNDED_NEXT, 0, 0), 0.2L, 0, 0);
}

START_TEST(extreme_times_keep_their_precision)
{
    assert_encloses(solve_machine(LW_BOUNDED_UNTIL, 0, 1e-100), 1e-100, 1e-150, 0);
    assert_encloses(solve_machine(LW_BOUNDED_NOT_UNTIL, 0, 500), expl(-500), 0, 0);
    assert_encloses(solve_machine(LW_BOUNDED_UNTIL, 1e12, 1e12), 0.25, 0, 0);
    assert_encloses(solve_machine(LW_BOUNDED_UNTIL, 1e12, INFINITY), 1, 0, 0);
    assert_encloses(solve_machine(LW_BOUNDED_INSTANT, 0, 1e12), 0.25, 0, 0);
    assert_encloses(solve_machine(LW_BOUNDED_CUMULATIVE, 0, 1e12), 0.25e12 - 0.0625, 0, 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, time_bounds_enclose_the_value);
    tcase_add_loop_test(tests, scattered_successors_are_computed_alike, 0, 2);
    tcase_add_test(tests, next_counts_loops);
    tcase_add_test(tests, extreme_times_keep_their_precision);
}
