#include "world.h"

#include <glib.h>
#include <math.h>

#include "suite.h"

lw_outcome outcome_at(const world *w, size_t r, const uint32_t *point, bool verdict_only)
{
    const requirement *rule = &w->requirements[r];
    double sum = 0;
    for (uint32_t i = 0; i < w->lattice->axis_count; i++)
        sum += rule->term[i][point[i]] / w->lattice->axis_count;
    double good = rule->form == PLATEAUS ? floor(sum * 8) / 8
                  : rule->form == CLIFF  ? 0.3 + 0.7 * (sum > 0.5)
                                         : sum * sum;
    double margin = good - rule->threshold;
    bool undecided = fabs(margin) < w->blur;
    double width = undecided ? 2 * w->blur : verdict_only ? fabs(margin) / 2 : 0;
    double value = rule->at_most ? 1 - good : good;
    return (lw_outcome){.verdict = undecided     ? LW_UNDECIDED
                                   : margin >= 0 ? LW_HOLDS
                                                 : LW_FAILS,
                        .numeric = rule->form != BOOLEAN,
                        .precise = !verdict_only,
                        .at_most = rule->at_most,
                        .value = value,
                        .lower = value - width,
                        .upper = value + width,
                        .threshold = rule->at_most ? 1 - rule->threshold : rule->threshold};
}

static bool evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    (void)err;
    world *w = self;
    size_t count = w->lattice->requirement_count;
    for (size_t i = 0; i < batch->count * count; i++)
        batch->outcomes[i] = outcome_at(
            w, i % count, batch->points + i / count * w->lattice->axis_count, batch->verdict_only);
    w->asked += batch->count;
    return true;
}

lw_axis *add_axis(world *w, lw_axis_role role, int size)
{
    lw_error err;
    char name[] = {'a' + w->lattice->axis_count, '\0'};
    lw_axis *axis = lw_lattice_add_axis(w->lattice, name, NULL, role, LW_NOWHERE, &err);
    assert_ok(axis, &err);
    mpq_t one, last;
    mpq_inits(one, last, NULL);
    mpq_set_si(one, 1, 1);
    mpq_set_si(last, size, 1);
    assert_ok(lw_axis_set_range(axis, LW_VALUES_INT, one, last, one, LW_NOWHERE, &err), &err);
    mpq_clears(one, last, NULL);
    return axis;
}

/* Orders the values as random sets are ordered by inclusion. */
static void order_partially(lw_axis *axis, GRand *random)
{
    int sets[MOST_VALUES];
    bool implies[MOST_VALUES * MOST_VALUES];
    for (uint32_t a = 0; a < axis->size; a++)
        sets[a] = g_rand_int_range(random, 0, 16);
    for (uint32_t a = 0; a < axis->size; a++)
        for (uint32_t b = 0; b < axis->size; b++)
            implies[a * axis->size + b] = !(sets[a] & ~sets[b]);
    lw_axis_order_by_relation(axis, implies);
}

/* Terms that grow towards the weaker values, or else are random. */
static void choose_terms(const lw_axis *axis, bool monotone, GRand *random, double *term)
{
    for (uint32_t value = 0; value < axis->size; value++)
        term[value] = monotone ? 0 : g_rand_double(random);
    for (uint32_t a = 0; monotone && a < axis->size; a++) {
        double gain = g_rand_int_range(random, 0, 4) ? g_rand_double(random) * 2 / axis->size : 0;
        for (uint32_t b = 0; b < axis->size; b++)
            term[b] += lw_axis_implies(axis, a, b) ? gain : 0;
    }
}

static void add_random_axes(world *w, GRand *random)
{
    static const int most_values[] = {MOST_VALUES, 16, 6, 4, 3};
    int attributes = g_rand_int_range(random, 1, 6), scenario = g_rand_int_range(random, 0, 12);
    for (int i = 0; i < attributes; i++) {
        if (i == scenario)
            add_axis(w, LW_AXIS_SCENARIO, 2);
        lw_axis *axis = add_axis(w, LW_AXIS_ATTRIBUTE,
                                 g_rand_int_range(random, 1, most_values[attributes - 1] + 1));
        axis->ground = g_rand_int_range(random, 0, 5) ? g_rand_int_range(random, 1, 3) : 0;
        axis->one_pass = !g_rand_int_range(random, 0, 4);
        axis->in_lanes = !axis->one_pass && !g_rand_int_range(random, 0, 3);
        int ordering = g_rand_int_range(random, 0, 4);
        if (ordering == 0)
            order_partially(axis, random);
        if (ordering == 1)
            lw_axis_order_by_value(axis, false);
    }
    if (!g_rand_int_range(random, 0, 4))
        add_axis(w, LW_AXIS_FORALL, 3);
}

world *empty_world(void)
{
    world *w = g_new0(world, 1);
    w->lattice = lw_lattice_new();
    w->oracle = (lw_oracle){w, evaluate, NULL};
    return w;
}

world *random_world(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    world *w = empty_world();
    add_random_axes(w, random);
    w->blur = seed % 5 ? 0 : 0.03;
    for (int r = 0; r < 1 + (seed % 3 == 0); r++) {
        lw_lattice_add_requirement(w->lattice, r ? "second" : "first");
        requirement *rule = &w->requirements[r];
        rule->form = g_rand_int_range(random, 0, SHAPES);
        rule->at_most = g_rand_boolean(random);
        rule->threshold = g_rand_int_range(random, 0, 11) / 16.0;
        for (uint32_t i = 0; i < w->lattice->axis_count; i++)
            choose_terms(&w->lattice->axes[i], w->lattice->axes[i].ground, random, rule->term[i]);
    }
    return w;
}

world *smooth_world(lw_ground ground)
{
    world *w = empty_world();
    lw_lattice_add_requirement(w->lattice, "first");
    w->requirements[0].threshold = 0.3;
    for (int i = 0; i < 2; i++) {
        add_axis(w, LW_AXIS_ATTRIBUTE, MOST_VALUES)->ground = ground;
        for (int value = 0; value < MOST_VALUES; value++)
            w->requirements[0].term[i][value] = pow((value + 1.0) / MOST_VALUES, i ? 0.8 : 1.2);
    }
    return w;
}

void free_world(world *w)
{
    lw_lattice_free(w->lattice);
    g_free(w);
}
