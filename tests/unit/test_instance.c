/* The public API on a model that is loaded once. */
#include <glib.h>
#include <math.h>

#include "leeway/leeway.h"
#include "suite.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_instance, lw_instance_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_study, lw_study_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_results, lw_results_free)

/* Its states are x = 1, 2, 0 and 3, in some order. The last two are deadlocks. */
static const char walk[] =
    "\xEF\xBB\xBFmdp const int N; const double slip; const bool jumps = true;\n"
    "module m x : [0..N] init 1;\n"
    "  [walk] x>0 & x<N -> 1-slip : (x'=x+1) + slip : (x'=x-1);\n"
    "  [jump] jumps & x>0 & x<N -> 0.5 : (x'=N) + 0.5 : (x'=0);\n"
    "endmodule label \"goal\" = x=N;\n"
    "rewards \"cost\" [jump] true : 5; x=2 : 0.25; endrewards";
static const double best[] = {0, 81.0 / 91, 90.0 / 91, 1};

static lw_instance *load(lw_source source)
{
    lw_error err;
    lw_instance *model = lw_instance_load(test_context, &source, &err);
    assert_ok(model, &err);
    return model;
}

static lw_instance *load_walk(void)
{
    lw_constant_value values[] = {{"N", LW_SCALAR_INT, 3}, {"slip", LW_SCALAR_DOUBLE, 0.1}};
    return load((lw_source){.text = walk, .values = values, .value_count = 2});
}

static void keep(void *kept, const lw_answer *answer)
{
    *(lw_answer *)kept = *answer;
}

static lw_answer ask(lw_instance *model, const char *property)
{
    lw_answer answer;
    lw_error err;
    assert_ok(lw_instance_check(model, property, keep, &answer, &err), &err);
    return answer;
}

static lw_status failure_of(lw_instance *model, const char *property)
{
    lw_answer answer;
    lw_error err;
    ck_assert(!lw_instance_check(model, property, keep, &answer, &err));
    return err.status;
}

START_TEST(properties_leave_no_trace_and_share_the_states)
{
    g_autoptr(lw_instance) model = load_walk();
    lw_error err;
    ck_assert_double_eq_tol(ask(model, "\"p\": Pmax=? [ F \"goal\" ]").value, best[1], 1e-6);
    ck_assert_uint_eq(lw_context_warning_count(test_context), 1); /* each build warns */
    lw_context_forget_warnings(test_context);
    ck_assert_int_eq(failure_of(model, "label \"a\" = y=1; Pmax=? [ F \"a\" ]"), LW_BAD_INPUT);
    ck_assert_double_eq(ask(model, "const k = 1; \"p\": Pmax=? [ F<=k \"goal\" ]").value, 0.5);
    ck_assert_int_eq(ask(model, "const k = 2; Pmax>=0.81 [ F<=k x=N ]").truth, LW_HOLDS);
    ck_assert_int_eq(failure_of(model, "Pmax=? [ F<=k x=N ]"), LW_BAD_INPUT);
    ck_assert_int_eq(failure_of(model, NULL), LW_BAD_INPUT);
    lw_explanation *why = lw_instance_explain(model, "Pmax>0.95 [ F x=N ]", &err);
    assert_ok(why, &err);
    lw_explanation_free(why);
    ck_assert_uint_eq(lw_context_warning_count(test_context), 0);
}
END_TEST

START_TEST(arrays_describe_the_model)
{
    g_autoptr(lw_instance) model = load_walk();
    lw_error err;
    const lw_state_space *space = lw_instance_build(model, &err);
    assert_ok(space, &err);
    ck_assert(space->state_count == 4 && space->choice_count == 6 && space->entry_count == 10);
    ck_assert_str_eq(space->variables[0].name, "x");
    int32_t x[4];
    uint32_t actions[6];
    double weights[10], values[4], lower[4], upper[4], goal[4], of_states[4], of_choices[6];
    assert_ok(lw_instance_states(model, x, &err) &&
                  lw_instance_transitions(model, weights, actions, &err) &&
                  lw_instance_values(model, "Pmax=? [ F x=N ]", values, lower, upper, &err) &&
                  lw_instance_values(model, "\"goal\"", goal, NULL, NULL, &err) &&
                  lw_instance_rewards(model, "cost", of_states, of_choices, NULL, &err),
              &err);
    ck_assert_int_eq(x[0], 1);
    for (size_t s = 0; s < 4; s++) {
        ck_assert(lower[s] <= best[x[s]] && best[x[s]] <= upper[s] && upper[s] - lower[s] < 2e-6);
        ck_assert_double_eq(goal[s], x[s] == 3);
        ck_assert_double_eq(of_states[s], x[s] == 2 ? 0.25 : 0);
        double backup = 0;
        for (uint32_t c = space->first_choice[s]; c < space->first_choice[s + 1]; c++) {
            double sum = 0;
            for (uint32_t e = space->first_entry[c]; e < space->first_entry[c + 1]; e++)
                sum += weights[e] * values[space->target[e]];
            backup = fmax(backup, sum);
            const char *action = space->actions[actions[c]];
            ck_assert_double_eq(of_choices[c], g_str_equal(action, "jump") ? 5 : 0);
            ck_assert_int_eq(*action != '\0', x[s] == 1 || x[s] == 2);
        }
        ck_assert_double_eq_tol(backup, values[s], 1e-5);
    }
    ck_assert(!lw_instance_rewards(model, "time", NULL, NULL, NULL, &err));
    ck_assert(!lw_instance_values(model, "x; x+1", values, NULL, NULL, &err));
    ck_assert(!lw_instance_values(model, "filter(range, x)", values, NULL, NULL, &err));
}
END_TEST

START_TEST(a_chain_has_rates_and_rewards_on_its_entries)
{
    g_autoptr(lw_instance) model =
        load((lw_source){.text = "ctmc module m up : bool; [go] !up -> 3 : (up'=true);"
                                 "[] up -> 2 : (up'=false); endmodule "
                                 "rewards [go] true : 7; endrewards"});
    lw_error err;
    const lw_state_space *space = lw_instance_build(model, &err);
    double weights[2], of_entries[2], ratio[2];
    uint32_t actions[2];
    assert_ok(space && lw_instance_transitions(model, weights, actions, &err) &&
                  lw_instance_rewards(model, NULL, NULL, NULL, of_entries, &err) &&
                  lw_instance_values(model, "(up ? 1 : 0) / (up ? 2 : 0)", ratio, NULL, NULL, &err),
              &err);
    ck_assert(space->rates && space->first_choice[2] == 2 && actions[0] == 0);
    ck_assert_int_eq(space->variables[0].type, LW_SCALAR_BOOL);
    ck_assert(weights[0] == 3 && weights[1] == 2 && of_entries[0] == 7 && of_entries[1] == 0);
    ck_assert(isnan(ratio[0]) && ratio[1] == 0.5);
}
END_TEST

START_TEST(a_pta_answers_with_and_without_clocks)
{
    g_autoptr(lw_instance) model = load(
        (lw_source){.text = "pta module m s : [0..1]; c : clock; invariant s=0 => c<=2 endinvariant"
                            "[] s=0 & c>=2 -> 0.5 : (s'=1) + 0.5 : (c'=0); [] s=1 -> true;"
                            "endmodule"});
    ck_assert_double_eq(ask(model, "const T0 = 4; Pmax=? [ F<=T0 s=1 ]").value, 0.75);
    ck_assert_double_eq(ask(model, "Pmax=? [ F<=3 s=1 & c>=3 ]").value, 0.5);
    ck_assert_double_eq(ask(model, "Pmax=? [ F<=6 s=1 ]").value, 0.875);
    lw_error err;
    ck_assert(!lw_instance_values(model, "Pmax=? [ F s=1 & c>=3 ]", NULL, NULL, NULL, &err));
    ck_assert_int_eq(err.status, LW_UNSUPPORTED);
}
END_TEST

static const lw_constant_value bad_values[] = {
    {"N", LW_SCALAR_INT, 2.5},        {"N", LW_SCALAR_DOUBLE, 3},      {"N", LW_SCALAR_INT, 1e10},
    {"N", LW_SCALAR_BOOL, 1},         {"jumps", LW_SCALAR_BOOL, 2},    {NULL, LW_SCALAR_INT, 1},
    {"N=3,jumps", LW_SCALAR_BOOL, 1}, {"slip", LW_SCALAR_DOUBLE, NAN}, {"M", LW_SCALAR_INT, 1}};

START_TEST(a_bad_constant_is_refused)
{
    lw_error err;
    lw_source source = {
        .text = walk, .values = &bad_values[_i], .value_count = 1, .constants = "slip=0.1"};
    ck_assert_ptr_null(lw_instance_load(test_context, &source, &err));
    ck_assert_int_eq(err.status, LW_BAD_INPUT);
    ck_assert_ptr_null(strstr(err.message, "no value"));
}
END_TEST

START_TEST(a_double_keeps_every_digit)
{
    const double numbers[] = {0.1, -3, 1e10, 1e22, 1.0 / 3, 1e-300};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        lw_constant_value value = {"c", LW_SCALAR_DOUBLE, numbers[i]};
        g_autoptr(lw_instance) model =
            load((lw_source){.text = "dtmc const double c; module m x : bool; endmodule",
                             .values = &value,
                             .value_count = 1});
        ck_assert_double_eq_tol(ask(model, "c").value / numbers[i], 1, 3e-16);
    }
}
END_TEST

START_TEST(a_controller_is_data)
{
    lw_instance *model = load_walk();
    lw_error err;
    lw_controller *controller = lw_instance_controller(model, "Pmax=? [ F<=2 x=N ]", NULL, &err);
    assert_ok(controller, &err);
    lw_instance_free(model);
    ck_assert_uint_eq(controller->row_count, 2);
    ck_assert_str_eq(controller->variables[0], "x");
    ck_assert_str_eq(controller->counter, "steps_left");
    for (size_t i = 0; i < 2; i++) {
        const lw_controller_row *row = &controller->rows[i];
        int32_t x = controller->valuations[i];
        ck_assert_double_eq(row->counter, x == 1 ? 2 : 1);
        ck_assert_str_eq(controller->actions[row->action], "walk");
        ck_assert_double_eq(row->probability, 1);
        ck_assert_double_eq_tol(row->value, ((double[]){0, 0.81, 0.9})[x], 1e-9);
    }
    lw_controller_free(controller);
}
END_TEST

START_TEST(an_explanation_is_data)
{
    lw_instance *model = load_walk();
    lw_error err;
    lw_explanation *why = lw_instance_explain(model, "Pmax>0.95 [ F x=N ]", &err);
    assert_ok(why, &err);
    lw_instance_free(model);
    g_autofree char *text = lw_explanation_text(why);
    size_t cells = 0;
    for (const lw_explanation_part *part = why->parts; part < why->parts + why->part_count;
         part++) {
        ck_assert_ptr_nonnull(strstr(text, part->text));
        for (size_t row = 0; row < part->row_count; row++)
            for (char **cell = part->rows[row]; *cell; cell++, cells++)
                ck_assert_ptr_nonnull(strstr(text, *cell));
    }
    ck_assert_uint_gt(cells, 0);
    lw_explanation_free(why);
}
END_TEST

START_TEST(a_swarm_is_checked_but_has_no_arrays)
{
    g_autoptr(lw_instance) model =
        load((lw_source){.path = LW_SOURCE_DIR "/models/relay.asf", .agents = "2"});
    lw_error err;
    lw_model_info info;
    assert_ok(lw_instance_inspect(model, &info, &err), &err);
    ck_assert_uint_gt(info.counts[0].count, 1);
    lw_model_info_clear(&info);
    ck_assert_double_eq(ask(model, "Pmax=? [ F true ]").value, 1);
    ck_assert_ptr_null(lw_instance_build(model, &err));
    ck_assert_int_eq(err.status, LW_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(err.message, "swarm"));
}
END_TEST

static lw_study *open_retry(void)
{
    lw_constant_value value = {"p", LW_SCALAR_DOUBLE, 0.5};
    lw_source source = {.path = LW_SOURCE_DIR "/models/unsaved.lattice",
                        .text = "model \"retry.prism\"; attribute tries in 1..6;"
                                "require P>=0.9 [ F held ];",
                        .values = &value,
                        .value_count = 1};
    lw_error err;
    lw_study *study = lw_study_open(test_context, &source, NULL, &err);
    assert_ok(study, &err);
    return study;
}

START_TEST(a_study_comes_from_a_text)
{
    g_autoptr(lw_study) study = open_retry();
    lw_error err;
    g_autoptr(lw_results) results = lw_study_frontier(study, NULL, &err);
    assert_ok(results, &err);
    ck_assert_str_eq(lw_study_name(study), "unsaved");
    ck_assert_uint_eq(lw_results_scenario(results, 0)->frontier[0].point[0], 3);
    g_autoptr(lw_instance) node = lw_study_instance(study, "tries=2", &err);
    assert_ok(node, &err);
    ck_assert_int_eq(failure_of(node, NULL), LW_UNSUPPORTED);
    ck_assert_ptr_null(lw_instance_explain(node, "P=? [ F held ]", &err));
}
END_TEST

static void keep_estimate(void *kept, const lw_simulated *estimate)
{
    *(double *)kept = estimate->value;
}

START_TEST(the_shortcuts_take_a_query_or_a_node)
{
    lw_query query = {.model = LW_SOURCE_DIR "/models/retry.prism",
                      .properties = (const char *[]){"P>=0.9 [ F held ]", NULL},
                      .constants = "p=0.5,tries=2"};
    g_autoptr(lw_study) study = open_retry();
    const char *at = "tries=2";
    lw_error err;
    char *texts[] = {
        lw_model_explain(test_context, &query, &err), lw_study_explain(study, at, &err),
        lw_model_draw(test_context, &query, false, &err), lw_study_draw(study, at, false, &err)};
    for (int i = 0; i < 4; i++) {
        ck_assert(texts[i] && strstr(texts[i], i < 2 ? "0.75" : "digraph"));
        lw_text_free(texts[i]);
    }
    double means[2];
    lw_simulation runs = {.runs = 10000};
    lw_model_info info;
    assert_ok(lw_model_simulate(test_context, &query, &runs, keep_estimate, means, &err) &&
                  lw_study_simulate(study, at, &runs, keep_estimate, means + 1, &err) &&
                  lw_model_inspect(test_context, &query, &info, &err),
              &err);
    ck_assert(fabs(means[0] - 0.75) < 0.03 && fabs(means[1] - 0.75) < 0.03);
    ck_assert_uint_eq(info.counts[0].count, 5);
    lw_model_info_clear(&info);
    ck_assert(!lw_model_export_controller(test_context, &query, &(lw_export){0}, &err));
    assert_error(&err, LW_BAD_INPUT, "no choices");
    ck_assert(!lw_study_export_controller(study, at, &(lw_export){0}, &err));
    assert_error(&err, LW_BAD_INPUT, "no choices");
}
END_TEST

static void cancel_at_zero(void *left, const char *stage G_GNUC_UNUSED, uint64_t done G_GNUC_UNUSED,
                           uint64_t total G_GNUC_UNUSED)
{
    if ((*(int *)left)-- == 0)
        lw_context_cancel(test_context);
}

START_TEST(a_model_goes_on_after_a_cancellation)
{
    g_autoptr(lw_instance) model = load((lw_source){.text = walk, .constants = "N=300,slip=0.5"});
    lw_context_cancel(test_context);
    ck_assert_int_eq(failure_of(model, "Pmin=? [ F x=N ]"), LW_CANCELLED);
    lw_context_resume(test_context);
    int left = _i;
    lw_context_set_progress(test_context, cancel_at_zero, &left);
    lw_error err;
    lw_answer answer;
    if (!lw_instance_check(model, "Pmin=? [ F x=N ]", keep, &answer, &err))
        ck_assert_int_eq(err.status, LW_CANCELLED);
    left = -1;
    lw_context_resume(test_context);
    ck_assert_double_eq(ask(model, "Pmin=? [ F x=N ]").value,
                        ask(model, "Pmin=? [ F \"goal\" ]").value);
}
END_TEST

START_TEST(a_study_goes_on_after_a_cancellation)
{
    g_autoptr(lw_study) study = open_retry();
    int left = _i;
    lw_context_set_progress(test_context, cancel_at_zero, &left);
    lw_error err;
    lw_results_free(lw_study_sweep(study, &err));
    ck_assert(_i > 0 || left < 0);
    left = -1;
    lw_context_resume(test_context);
    g_autoptr(lw_results) results = lw_study_sweep(study, &err);
    assert_ok(results, &err);
    for (uint32_t i = 0; i < 6; i++)
        ck_assert_double_eq_tol(lw_results_node(results, &i)->outcomes->value, 1 - pow(0.5, i + 1),
                                1e-6);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, properties_leave_no_trace_and_share_the_states);
    tcase_add_test(tests, arrays_describe_the_model);
    tcase_add_test(tests, a_chain_has_rates_and_rewards_on_its_entries);
    tcase_add_test(tests, a_pta_answers_with_and_without_clocks);
    tcase_add_loop_test(tests, a_bad_constant_is_refused, 0, G_N_ELEMENTS(bad_values));
    tcase_add_test(tests, a_double_keeps_every_digit);
    tcase_add_test(tests, a_controller_is_data);
    tcase_add_test(tests, an_explanation_is_data);
    tcase_add_test(tests, a_swarm_is_checked_but_has_no_arrays);
    tcase_add_test(tests, a_study_comes_from_a_text);
    tcase_add_test(tests, the_shortcuts_take_a_query_or_a_node);
    tcase_add_loop_test(tests, a_model_goes_on_after_a_cancellation, 0, 4);
    tcase_add_loop_test(tests, a_study_goes_on_after_a_cancellation, 0, 4);
}
