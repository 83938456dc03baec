#include "lang/constants.h"
#include "lang/scope.h"
#include "random_model.h"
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
    ck_assert_int_eq(mpq_cmp_ui(lw_weights_exact(mdp->weights, mdp->weight[0])->value, 1, 3), 0);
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
    assert_ok(lw_space_reweigh(space, constants, &reweighed, &it.err), &it.err);
    ck_assert_ptr_null(reweighed);
    lw_constants_free(constants);
    lw_space_free(space);
}
END_TEST

/* States that fill their ranges, sparse ones of up to 32 bits, and those of one word and of two
 * words are stored differently. */
static char *grid(int variant, int limit)
{
    static const char *const paddings[] = {"", "u:[0..9999];", "u:int;", "u:int; v:int;"};
    return g_strdup_printf("mdp module a %s x:[0..40]; [] x<40 -> 0.5:(x'=x+1) + 0.5:(x'=0); "
                           "endmodule module b y:[0..40]; [] y<40 -> (y'=y+1); endmodule "
                           "module c z:[0..40]; [] z<%d -> 0.1:(z'=z+1) + 0.9:(z'=floor(z/2)); "
                           "endmodule",
                           paddings[variant], limit);
}

START_TEST(states_are_numbered_alike_on_any_number_of_threads)
{
    g_autofree char *text = grid(_i, 40);
    lw_context_set_threads(test_context, 1);
    BUILT alone = build(text);
    ck_assert_uint_eq(alone.space->mdp.state_count, 41 * 41 * 41);
    lw_context_set_threads(test_context, 3);
    BUILT shared = build(text);
    ck_assert_uint_eq(shared.space->mdp.entry_count, alone.space->mdp.entry_count);
    ck_assert_int_eq(memcmp(shared.space->mdp.target, alone.space->mdp.target,
                            alone.space->mdp.entry_count * sizeof(uint32_t)),
                     0);
}
END_TEST

START_TEST(an_error_names_one_state_on_any_number_of_threads)
{
    g_autofree char *text = grid(0, 41);
    lw_context_set_threads(test_context, 1);
    BUILT alone = build(text);
    lw_context_set_threads(test_context, 3);
    BUILT shared = build(text);
    ck_assert(!alone.space && !shared.space);
    ck_assert_str_eq(alone.err.message, shared.err.message);
}
END_TEST

START_TEST(a_model_past_the_memory_budget_gives_its_size_so_far)
{
    lw_context_set_memory(test_context, 16 << 20);
    size_t before = lw_memory_left(test_context);
    built it =
        build("dtmc module m x:int; y:int; [] true -> 0.5:(x'=x+1) + 0.5:(y'=y+1); endmodule");
    ck_assert_ptr_null(it.space);
    ck_assert_int_eq(it.err.status, LW_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(it.err.message, "so far the model has"));
    release(&it);
    ck_assert_uint_eq(lw_memory_left(test_context), before);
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
    tcase_add_loop_test(tests, states_are_numbered_alike_on_any_number_of_threads, 0, 4);
    tcase_add_test(tests, an_error_names_one_state_on_any_number_of_threads);
    tcase_add_test(tests, a_model_past_the_memory_budget_gives_its_size_so_far);
}
