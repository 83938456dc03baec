/* Comparisons with a baseline, against a look at every node; and the numbers of JSON. */
#include <glib.h>
#include <glib/gstdio.h>

#include "leeway/leeway.h"
#include "reports/json.h"
#include "suite.h"

enum { AXES = 3, MOST_VALUES = 7, CORNERS = 3, TRIALS = 300 };

/* A node holds if it is at or beyond one of the corners that its last coordinate has. Only the
 * first two axes are monotone. */
typedef struct {
    uint32_t size[AXES];
    double values[AXES][MOST_VALUES];
    int corners[MOST_VALUES][CORNERS][2];
} world;

static void choose_values(GRand *random, world *own, int axis)
{
    own->size[axis] = 0;
    for (int value = 0; value < MOST_VALUES; value++)
        if (value == MOST_VALUES / 2 || g_rand_int_range(random, 0, 4))
            own->values[axis][own->size[axis]++] = value;
}

static void move_corner(GRand *random, int *corner)
{
    for (int axis = 0; axis < 2; axis++)
        corner[axis] = g_rand_int_range(random, 0, MOST_VALUES + 1);
}

static bool holds_at(const world *own, const int *at)
{
    for (int i = 0; i < CORNERS; i++)
        if (at[0] >= own->corners[at[2]][i][0] && at[1] >= own->corners[at[2]][i][1])
            return true;
    return false;
}

static void values_at(const world *own, const uint32_t *point, int *at)
{
    for (int axis = 0; axis < AXES; axis++)
        at[axis] = (int)own->values[axis][point[axis]];
}

static bool evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    (void)err;
    for (size_t i = 0; i < batch->count; i++) {
        int at[AXES];
        values_at(self, batch->points + AXES * i, at);
        batch->outcomes[i] = (lw_outcome){.verdict = holds_at(self, at) ? LW_HOLDS : LW_FAILS};
    }
    return true;
}

static lw_study *study_of(world *own)
{
    lw_axis_plan axes[AXES] = {{.name = "x"}, {.name = "y"}, {.name = "z"}};
    for (int axis = 0; axis < AXES; axis++) {
        axes[axis].size = own->size[axis];
        axes[axis].numbers = own->values[axis];
        axes[axis].monotone = axis < 2;
    }
    lw_study_plan plan = {.name = "own", .axis_count = AXES, .axes = axes, .requirement_count = 1};
    lw_error err;
    lw_study *study = lw_study_new(test_context, &plan, (lw_oracle){own, evaluate, NULL}, &err);
    assert_ok(study, &err);
    return study;
}

static bool has_node(const world *own, const int *at)
{
    int found = 0;
    for (int axis = 0; axis < AXES; axis++)
        for (uint32_t i = 0; i < own->size[axis]; i++)
            found += own->values[axis][i] == at[axis];
    return found == AXES;
}

/* The nodes of both worlds that hold in `a` and not in `b`. */
static size_t count_only_in(const world *a, const world *b)
{
    size_t count = 0;
    for (int i = 0; i < MOST_VALUES * MOST_VALUES * MOST_VALUES; i++) {
        int at[] = {i % MOST_VALUES, i / MOST_VALUES % MOST_VALUES, i / MOST_VALUES / MOST_VALUES};
        count += has_node(a, at) && has_node(b, at) && holds_at(a, at) && !holds_at(b, at);
    }
    return count;
}

/* Between two searches, only nodes that one of them computed are listed. */
static void check_flips(const lw_comparison *comparison, lw_change_kind kind, const world *holding,
                        const world *failing, const world *now, bool complete)
{
    size_t count = 0, expected = count_only_in(holding, failing);
    for (size_t i = 0; i < lw_comparison_change_count(comparison); i++) {
        const lw_change *change = lw_comparison_change(comparison, i);
        if (change->kind != kind)
            continue;
        int at[AXES];
        values_at(now, change->point, at);
        ck_assert(has_node(holding, at) && has_node(failing, at));
        ck_assert(holds_at(holding, at) && !holds_at(failing, at));
        count++;
    }
    ck_assert_uint_eq(complete ? count : count > 0, complete ? expected : expected > 0);
}

static void run_trial(GRand *random, const char *folder, lw_run_kind first, lw_run_kind second)
{
    world old;
    for (int axis = 0; axis < AXES; axis++)
        choose_values(random, &old, axis);
    for (int i = 0; i < MOST_VALUES * CORNERS; i++)
        move_corner(random, old.corners[i / CORNERS][i % CORNERS]);
    world now = old;
    move_corner(random, now.corners[g_rand_int_range(random, 0, MOST_VALUES)][0]);
    for (int axis = 0; axis < AXES; axis++)
        if (g_rand_boolean(random))
            choose_values(random, &now, axis);

    lw_error err;
    lw_study *before = study_of(&old), *after = study_of(&now);
    lw_regress_options options = {.baselines = folder, .update = true, .run = first};
    lw_comparison *comparison = lw_study_compare(before, &options, &err);
    assert_ok(comparison && lw_comparison_accept(comparison, &err), &err);
    lw_comparison_free(comparison);

    options = (lw_regress_options){.baselines = folder, .run = second};
    comparison = lw_study_compare(after, &options, &err);
    assert_ok(comparison, &err);
    bool complete = first == LW_RUN_SWEEP || second == LW_RUN_SWEEP;
    check_flips(comparison, LW_CHANGE_LOST, &old, &now, &now, complete);
    check_flips(comparison, LW_CHANGE_GAINED, &now, &old, &now, complete);
    ck_assert_int_eq(lw_comparison_passes(comparison), !count_only_in(&old, &now));
    lw_comparison_free(comparison);
    lw_study_free(before);
    lw_study_free(after);
}

START_TEST(flips_are_those_that_a_look_at_every_shared_node_finds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autofree char *folder = g_dir_make_tmp("leeway-XXXXXX", NULL);
    static const char *const made[] = {"own/nodes.csv", "own/frontier.csv", "own/result.json",
                                       "own"};
    for (int trial = 0; trial < TRIALS; trial++) {
        run_trial(random, folder, _i & 1 ? LW_RUN_SWEEP : LW_RUN_FRONTIER,
                  _i & 2 ? LW_RUN_SWEEP : LW_RUN_FRONTIER);
        for (size_t i = 0; i < G_N_ELEMENTS(made); i++) {
            g_autofree char *path = g_build_filename(folder, made[i], NULL);
            ck_assert_int_eq(g_remove(path), 0);
        }
    }
    ck_assert_int_eq(g_remove(folder), 0);
}
END_TEST

START_TEST(json_reals_are_short_and_texts_are_left_alone)
{
    g_autoptr(json_t) list = json_pack("[fffffIs]", 0.91, -1e-7, 2.0, 0.1 + 0.2, 1e300,
                                       (json_int_t)1 << 62, "\\\"0.91000000000000003\\");
    g_autoptr(GString) text = g_string_new(NULL);
    lw_append_json(text, list, false);
    ck_assert_str_eq(text->str, "[0.91, -1e-07, 2.0, 0.30000000000000004, 1e+300, "
                                "4611686018427387904, \"\\\\\\\"0.91000000000000003\\\\\"]");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, flips_are_those_that_a_look_at_every_shared_node_finds, 0, 4);
    tcase_add_test(tests, json_reals_are_short_and_texts_are_left_alone);
}
