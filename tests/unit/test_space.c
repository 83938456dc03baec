#include <omp.h>

#include "language/constants.h"
#include "language/scope.h"
#include "random_model.h"
#include "space/explore/successors.h"
#include "space/space.h"
#include "suite.h"

#define VARIABLES "x:[0..3]; y:[0..4]; z:[-2..2]; b:bool;"
enum { VALUATIONS = 4 * 5 * 5 * 2 };

typedef struct {
    lw_model *model;
    lw_constants *constants;
    lw_space *space; /* NULL if the build failed */
    lw_error err;
} built;

static void release(built *it)
{
    lw_space_free(it->space);
    lw_constants_free(it->constants);
    lw_model_free(it->model);
}

#define BUILT __attribute__((cleanup(release), unused)) built

static built build(const char *text)
{
    built it;
    assert_ok(it.model = lw_model_parse(test_context, "m.prism", text, &it.err), &it.err);
    assert_ok(it.constants = lw_constants_new(it.model, NULL, 0, &it.err), &it.err);
    it.space = lw_space_build(test_context, it.model, it.constants, NULL, &it.err);
    return it;
}

static char *random_condition(GRand *random, const char *before, const char *after)
{
    GString *text = g_string_new(before);
    random_bool(random, text, g_rand_int_range(random, 1, 5));
    return g_string_free(g_string_append(text, after), FALSE);
}

START_TEST(compiled_expressions_give_and_fail_as_plain_ones)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    size_t failures = 0;
    for (int round = 0; round < 1000; round++) {
        g_autofree char *text = random_condition(
            random, "dtmc module m " VARIABLES " endmodule init true endinit label \"l\" = ", ";");
        BUILT it = build(text);
        const lw_expr *expr = lw_scope_find_label(it.model, "l")->value;
        lw_set defined[4] = {0}, expected[4] = {0};
        for (uint32_t state = 0; state < VALUATIONS; state++) {
            int32_t variables[4];
            lw_valuation at = lw_space_valuation(it.space, it.constants, state, variables);
            double value;
            if (lw_eval(expr, &at, &value, &it.err)) {
                lw_set_add(defined, state);
                if (value != 0)
                    lw_set_add(expected, state);
            } else if (failures++ % 16 == 0) {
                lw_set alone[4] = {0};
                lw_set_add(alone, state);
                if (lw_space_select(it.space, it.constants, expr, alone, &it.err))
                    ck_abort_msg("%.3000s", text);
            }
        }
        LW_AUTO lw_set *selected = lw_space_select(it.space, it.constants, expr, defined, &it.err);
        ck_assert_msg(selected && lw_set_equal(selected, expected, VALUATIONS), "%.3000s", text);
    }
    ck_assert_uint_gt(failures, 1000);
}
END_TEST

START_TEST(an_init_block_gives_the_valuations_that_satisfy_it)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 1000; round++) {
        g_autofree char *text =
            random_condition(random, "dtmc module m " VARIABLES " endmodule init ", " endinit");
        BUILT it = build(text);
        uint32_t count = 0;
        bool defined = true;
        for (int i = 0; i < VALUATIONS; i++) {
            int32_t variables[] = {i % 4, i / 4 % 5, i / 20 % 5 - 2, i / 100};
            lw_valuation at = {.constants = it.constants, .variables = variables};
            double value = 0;
            defined &= lw_eval(it.model->initial, &at, &value, &it.err);
            count += value != 0;
        }
        ck_assert_msg(!it.space == (!defined || count == 0), "%.3000s", text);
        if (!it.space)
            continue;
        LW_AUTO lw_set *right =
            lw_space_select(it.space, it.constants, it.model->initial, NULL, &it.err);
        ck_assert_uint_eq(it.space->initial_count, count);
        ck_assert_uint_eq(lw_set_count(right, count), count);
    }
}
END_TEST

START_TEST(an_init_block_does_not_try_every_valuation)
{
    BUILT it = build("dtmc module m a:int; b:int; c:[0..1000000000]; endmodule "
                     "init a=-7 & b>=5 & b<8 & c=b*1000 endinit");
    assert_ok(it.space, &it.err);
    ck_assert_uint_eq(it.space->initial_count, 3);
}
END_TEST

static const struct {
    const char *text;
    lw_status status;
    int line;
    const char *message;
} wrong_models[] = {
    {"dtmc module m x:[0..3];\n[] true -> (x'=x+1); endmodule", LW_BAD_INPUT, 2,
     "x would become 4, outside [0..3], in state (x=3)"},
    {"dtmc module m x:[0..3];\n[] x<3 -> 0.5:(x'=x+1) + 0.5-x/10:true; endmodule", LW_BAD_INPUT, 2,
     "the probabilities sum to 0.9, not 1, in state (x=1)"},
    {"ctmc module m x:[0..3];\n[] x<3 -> 1.5-x:(x'=x+1); endmodule", LW_BAD_INPUT, 2,
     "the rate -0.5 is negative, in state (x=2)"},
    {"mdp module m x:[0..3] init 1;\n[] mod(4,x)=0 -> (x'=0); endmodule", LW_BAD_INPUT, 2,
     "mod by 0"},
    {"mdp module m\nx:[0..3] init 4; endmodule", LW_BAD_INPUT, 2, "initial value 4"},
    {"mdp module m\nx:[3..0]; endmodule", LW_BAD_INPUT, 2, "is empty"},
    {"mdp module m x:[0..3]; endmodule\ninit x>3 endinit", LW_BAD_INPUT, 2, "no state satisfies"},
    {"mdp module m x:int; endmodule\ninit true endinit", LW_UNSUPPORTED, 2, "limit"},
};

START_TEST(a_wrong_model_is_named_with_its_place_and_state)
{
    BUILT it = build(wrong_models[_i].text);
    ck_assert_ptr_null(it.space);
    ck_assert_int_eq(it.err.status, wrong_models[_i].status);
    ck_assert_int_eq(it.err.line, wrong_models[_i].line);
    ck_assert_msg(strstr(it.err.message, wrong_models[_i].message), "%s", it.err.message);
}
END_TEST

START_TEST(only_a_sum_off_by_more_than_rounding_is_warned_of)
{
    BUILT rounded = build("dtmc module m x:bool; [] true -> 0.3333333333333333:(x'=true) + "
                          "0.6666666666666666:(x'=false); endmodule");
    ck_assert_uint_eq(lw_context_warning_count(test_context), 0);
    BUILT it = build("dtmc module m x:bool; [] true -> 0.333333:(x'=true) + 0.666666:(x'=false); "
                     "endmodule");
    ck_assert_uint_eq(lw_context_warning_count(test_context), 1);
    const lw_mdp *mdp = &it.space->mdp;
    ck_assert_int_eq(
        mpq_cmp_ui(lw_weights_exact(mdp->weights, lw_entry_weight(mdp, 0))->value, 1, 3), 0);
}
END_TEST

START_TEST(a_weight_that_becomes_zero_needs_a_new_graph)
{
    BUILT it = build("dtmc const double p = 0.5; module m x:bool; "
                     "[] true -> p:(x'=true) + 1-p:(x'=false); endmodule");
    lw_space *space = lw_space_build(test_context, it.model, it.constants, (bool[]){true}, &it.err);
    lw_setting certain = {.name = "p", .type = LW_TYPE_DOUBLE, .value = 1};
    lw_constants *constants = lw_constants_new(it.model, &certain, 1, &it.err);
    lw_space *reweighed;
    assert_ok(lw_space_reweight(space, constants, &reweighed, &it.err), &it.err);
    ck_assert_ptr_null(reweighed);
    lw_constants_free(constants);
    lw_space_free(space);
}
END_TEST

/* States that fill their ranges, sparse ones of up to 32 bits, and those of one word and of two
 * words are stored differently. */
static char *grid(int variant)
{
    static const char *const paddings[] = {"", "u:[0..9999];", "u:int;", "u:int; v:int;"};
    return g_strdup_printf("mdp module a %s x:[0..40]; [] x<40 -> 0.5:(x'=x+1) + 0.5:(x'=0); "
                           "endmodule module b y:[0..40]; [] y<40 -> (y'=y+1); endmodule "
                           "module c z:[0..40]; [] z<40 -> 0.1:(z'=z+1) + 0.9:(z'=floor(z/2)); "
                           "endmodule",
                           paddings[variant]);
}

static void assert_same_targets(const built *a, const built *b)
{
    assert_ok(b->space, &b->err);
    const lw_mdp *first = &a->space->mdp, *second = &b->space->mdp;
    ck_assert_uint_eq(first->entry_count, second->entry_count);
    ck_assert_int_eq(memcmp(first->target, second->target, first->entry_count * sizeof(uint32_t)),
                     0);
}

START_TEST(states_are_numbered_alike_in_any_store_on_any_number_of_threads)
{
    static const int threads[] = {2, 3, 7, 33};
    g_autofree char *dense = grid(0), *text = grid(_i);
    lw_context_set_threads(test_context, 1);
    BUILT alone = build(dense);
    ck_assert_uint_eq(alone.space->mdp.state_count, 41 * 41 * 41);
    lw_context_set_threads(test_context, threads[_i]);
    BUILT shared = build(text);
    assert_same_targets(&alone, &shared);
}
END_TEST

START_TEST(a_build_needs_no_more_threads_than_it_gets)
{
    g_autofree char *text = grid(1);
    lw_context_set_threads(test_context, 5);
    BUILT granted = build(text);
    int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0);
    BUILT refused = build(text);
    omp_set_max_active_levels(levels);
    assert_same_targets(&granted, &refused);
}
END_TEST

/* A late level has states with a wrong update, with a number past a limit, or with each. */
static const char *const late_faults[] = {
    "[] x+y=400 & x<290 -> (x'=x+400);",
    "[] x+y=400 & x<290 -> pow(0.3,x*100000):true + 1-pow(0.3,x*100000):true;",
    "[] x=289 & y=111 -> (x'=x+400); [] x=288 & y=112 -> pow(0.3,x*100000):true + 1:true;",
};

START_TEST(an_error_names_the_first_wrong_state_on_any_number_of_threads)
{
    g_autofree char *text =
        g_strdup_printf("dtmc module m x:[0..300]; y:[0..300]; %s "
                        "[] x<300 & y<300 -> 0.5:(x'=x+1) + 0.5:(y'=y+1); endmodule",
                        late_faults[_i]);
    for (int threads = 1; threads <= 3; threads++) {
        lw_context_set_threads(test_context, threads);
        BUILT it = build(text);
        ck_assert_ptr_null(it.space);
        ck_assert_msg(g_str_has_suffix(it.err.message, "(x=289, y=111)"), "%s", it.err.message);
    }
}
END_TEST

static bool expect_next_states(void *self G_GNUC_UNUSED, const lw_mdp *rows, const uint64_t *states,
                               uint32_t count G_GNUC_UNUSED, lw_error *err)
{
    return states[0] == rows->state_count || lw_fail(err, LW_NOWHERE, "these are not the next");
}

/* Each state's value is its number. The growing store cuts waves short. */
START_TEST(a_generator_prepares_the_states_that_are_expanded_next)
{
    lw_context_set_threads(test_context, 3);
    BUILT it = build("dtmc module m x:[0..999999999]; "
                     "[] x<150000 -> 0.5:(x'=2*x+1) + 0.5:(x'=2*x+2); endmodule");
    lw_layout *layout = lw_layout_new(it.model, it.constants, &it.err);
    lw_generator generator = lw_successors_new(test_context, layout, it.constants, NULL, NULL);
    generator.prepare = expect_next_states;
    BUILT prepared = {0};
    prepared.space =
        lw_space_explore(test_context, layout, &generator, (uint64_t[]){0}, 1, &prepared.err);
    lw_successors_free(&generator);
    assert_same_targets(&it, &prepared);
}
END_TEST

#define ENDLESS "dtmc module m x:int; y:int; [] true -> 0.5:(x'=x+1) + 0.5:(y'=y+1); endmodule"

static void cancel_later(void *context, const char *stage G_GNUC_UNUSED, uint64_t done,
                         uint64_t total G_GNUC_UNUSED)
{
    if (done > 100000)
        lw_context_cancel(context);
}

START_TEST(cancelling_ends_a_build)
{
    lw_context_set_threads(test_context, _i);
    lw_context_set_progress(test_context, cancel_later, test_context);
    BUILT it = build(ENDLESS);
    ck_assert_ptr_null(it.space);
    ck_assert_int_eq(it.err.status, LW_CANCELLED);
}
END_TEST

START_TEST(a_model_past_the_memory_budget_gives_its_size_so_far)
{
    lw_context_set_threads(test_context, 1 + _i % 3);
    lw_context_set_memory(test_context, (size_t)_i << 21);
    size_t before = lw_memory_left(test_context);
    built it = build(ENDLESS);
    ck_assert_ptr_null(it.space);
    ck_assert_int_eq(it.err.status, LW_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(it.err.message, "so far the model has"));
    release(&it);
    ck_assert_uint_eq(lw_memory_left(test_context), before);
}
END_TEST

START_TEST(a_model_whose_code_is_past_the_budget_is_refused)
{
    g_autoptr(GString) text = g_string_new("dtmc module m x:[0..9];");
    for (int i = 0; i < 2000; i++)
        g_string_append(text, "[] x=9 -> true;");
    BUILT it = build(g_string_append(text, "endmodule")->str);
    lw_context_set_memory(test_context, SIZE_MAX);
    lw_context_set_memory(test_context, SIZE_MAX - lw_memory_left(test_context) + (512 << 10));
    size_t before = lw_memory_left(test_context);
    ck_assert_ptr_null(lw_space_build(test_context, it.model, it.constants, NULL, &it.err));
    ck_assert_int_eq(it.err.status, LW_UNSUPPORTED);
    ck_assert_uint_eq(lw_memory_left(test_context), before);
}
END_TEST

/* The indices outgrow a byte soon after threads have started. */
START_TEST(weights_stay_right_as_their_table_grows)
{
    lw_context_set_threads(test_context, _i);
    BUILT it = build("ctmc module m x:[0..600]; y:[0..600]; [] x<600 -> max(x+y-50,1):(x'=x+1); "
                     "[] y<600 -> max(x+y-50,1):(y'=y+1); endmodule");
    const lw_mdp *mdp = &it.space->mdp;
    const double *rates = lw_weights_values(mdp->weights);
    for (uint32_t state = 0; state + 1 < mdp->state_count; state++) {
        int32_t at[2];
        lw_space_valuation(it.space, it.constants, state, at);
        if (rates[lw_entry_weight(mdp, mdp->first_entry[state])] != MAX(at[0] + at[1] - 50, 1))
            ck_abort_msg("wrong at x=%d, y=%d", at[0], at[1]);
    }
}
END_TEST

/* Mostly one state, as a tool would name it. */
static void append_state(GRand *random, GString *text, const char *before, const char *after)
{
    static const char *const flags[] = {"b", "!b", "b=false", "true=b"};
    int form = g_rand_int_range(random, 0, 8);
    g_string_append_printf(text, "%s s=%d", before, g_rand_int_range(random, 0, 41));
    if (form > 0)
        g_string_append_printf(text, " & (%s & z%s%d)", flags[g_rand_int_range(random, 0, 4)],
                               form > 1 ? "=" : "!=", g_rand_int_range(random, -2, 3));
    g_string_append(text, after);
}

static double value_of(const lw_expr *expr, const lw_valuation *at)
{
    lw_error err;
    double value;
    if (!lw_eval(expr, at, &value, &err))
        ck_abort_msg("%s", err.message);
    return value;
}

static char *generated_model(const char *padding, const char *last_term)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "mdp module m s:[0..39]; %s z:[-2..2]; b:bool; [] true -> true;",
                    padding);
    for (int i = 0; i < 600; i++)
        append_state(random, text, "[]", " -> true;");
    g_string_append_printf(text, "endmodule init %s endinit rewards",
                           *padding ? "u=0 & v=0" : "true");
    for (int i = 0; i < 1200; i++)
        append_state(random, text, i % 2 ? "[]" : "", i % 3 ? " : 1;" : " : s;");
    g_string_append(text, "endrewards rewards (z=1) != (false");
    for (int i = 0; i < 500; i++)
        append_state(random, text, "|", " & z>0");
    g_string_append_printf(text, "| %s) : 1; endrewards", last_term);
    return g_string_free(text, FALSE);
}

START_TEST(lines_that_each_name_a_state_mean_what_they_say)
{
    g_autofree char *text =
        generated_model(_i == 1 ? "u:int; v:int;" : "", _i == 2 ? "z=-2 | mod(s,z+2)=7" : "z=-2");
    BUILT it = build(text);
    assert_ok(it.space, &it.err);
    const lw_reward_structure *lines = it.model->rewards;
    const lw_expr *listing = lines[1].items->guard;
    LW_AUTO lw_set *listed = lw_space_select(it.space, it.constants, listing, NULL, &it.err);
    lw_rewards rewards;
    assert_ok(listed && lw_space_rewards(it.space, it.constants, lines, &rewards, &it.err),
              &it.err);
    const double *values = lw_weights_values(rewards.values);
    const uint32_t *first_choice = it.space->mdp.first_choice;
    for (uint32_t state = 0; state < it.space->mdp.state_count; state++) {
        int32_t variables[5];
        lw_valuation at = lw_space_valuation(it.space, it.constants, state, variables);
        double choices = 0, earned[2] = {0};
        for (uint32_t c = 0; c < it.model->command_count; c++)
            choices += value_of(it.model->commands[c].guard, &at);
        for (const lw_reward_item *item = lines->items; item < lines->items + lines->item_count;
             item++)
            earned[item->on_transition] += value_of(item->guard, &at) * value_of(item->value, &at);
        ck_assert_double_eq(first_choice[state + 1] - first_choice[state], choices);
        ck_assert_double_eq(values[rewards.state[state]], earned[false]);
        ck_assert_double_eq(values[rewards.choice[first_choice[state]]], earned[true]);
        ck_assert_double_eq(lw_set_has(listed, state), value_of(listing, &at));
    }
    lw_rewards_clear(&rewards);
}
END_TEST

/* The action is taken only where x=1. */
static const struct {
    const char *lines, *blamed;
} reward_lines[] = {
    {"[a] mod(1,x)=0 : 1/x; x>0 : 1/x; x=2 & mod(1,x)=1 : 1;", NULL},
    {"[a] true : 1; [a] mod(1,x-1)=0 : 1;", "(x=1)"},
    {"x=1 : 1; x=2 & mod(1,x-2)=1 : 1;", "(x=2)"},
    {"[] true : 1/x;", "(x=0)"},
};

START_TEST(a_reward_line_fails_only_where_it_applies)
{
    g_autofree char *text = g_strdup_printf("%s module m x:[0..2]; [] x=0 -> (x'=1); [a] x=1 -> "
                                            "(x'=2); endmodule rewards %s endrewards",
                                            _i % 2 ? "mdp" : "dtmc", reward_lines[_i / 2].lines);
    const char *blamed = reward_lines[_i / 2].blamed;
    BUILT it = build(text);
    lw_rewards rewards;
    bool ok = lw_space_rewards(it.space, it.constants, it.model->rewards, &rewards, &it.err);
    ck_assert_int_eq(ok, !blamed);
    if (ok)
        lw_rewards_clear(&rewards);
    else
        assert_error(&it.err, LW_BAD_INPUT, blamed);
}
END_TEST

START_TEST(a_late_rate_outside_the_doubles_is_refused)
{
    lw_context_set_threads(test_context, _i);
    BUILT it = build("ctmc module m x:[0..200]; y:[0..200]; [] x<200 -> (x'=x+1); "
                     "[] y<200 -> (y'=y+1); [] x+y=390 -> pow(10.0,x+y):true; endmodule");
    ck_assert_ptr_null(it.space);
    assert_error(&it.err, LW_UNSUPPORTED, "above the range of doubles");
}
END_TEST

START_TEST(a_target_that_two_rewarded_actions_share_is_one_transition)
{
    g_autoptr(GString) text = g_string_new("ctmc module m x:[0..20];");
    for (int x = 1; x <= _i * _i; x++)
        g_string_append_printf(text, "[a] x=0 -> (x'=%d); [b] x=0 -> (x'=%d); [a] x=0 -> (x'=1);",
                               x, x);
    BUILT it = build(g_string_append(text, "endmodule rewards [a] true : 1; endrewards")->str);
    ck_assert_uint_eq(it.space->mdp.entry_count, 3 * _i * _i);
    ck_assert_uint_eq(lw_space_transition_count(it.space), 2 * _i * _i);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, compiled_expressions_give_and_fail_as_plain_ones);
    tcase_add_test(tests, an_init_block_gives_the_valuations_that_satisfy_it);
    tcase_add_test(tests, an_init_block_does_not_try_every_valuation);
    tcase_add_loop_test(tests, a_wrong_model_is_named_with_its_place_and_state, 0,
                        G_N_ELEMENTS(wrong_models));
    tcase_add_test(tests, only_a_sum_off_by_more_than_rounding_is_warned_of);
    tcase_add_test(tests, a_weight_that_becomes_zero_needs_a_new_graph);
    tcase_add_loop_test(tests, states_are_numbered_alike_in_any_store_on_any_number_of_threads, 0,
                        4);
    tcase_add_test(tests, a_build_needs_no_more_threads_than_it_gets);
    tcase_add_loop_test(tests, an_error_names_the_first_wrong_state_on_any_number_of_threads, 0,
                        G_N_ELEMENTS(late_faults));
    tcase_add_test(tests, a_generator_prepares_the_states_that_are_expanded_next);
    tcase_add_loop_test(tests, cancelling_ends_a_build, 1, 3);
    tcase_add_loop_test(tests, a_model_past_the_memory_budget_gives_its_size_so_far, 1, 9);
    tcase_add_test(tests, a_model_whose_code_is_past_the_budget_is_refused);
    tcase_add_loop_test(tests, weights_stay_right_as_their_table_grows, 1, 3);
    tcase_add_loop_test(tests, lines_that_each_name_a_state_mean_what_they_say, 0, 3);
    tcase_add_loop_test(tests, a_reward_line_fails_only_where_it_applies, 0,
                        2 * G_N_ELEMENTS(reward_lines));
    tcase_add_loop_test(tests, a_late_rate_outside_the_doubles_is_refused, 1, 3);
    tcase_add_loop_test(tests, a_target_that_two_rewarded_actions_share_is_one_transition, 2, 4);
}
