/* A caller with small stacks, and with GSL's own error handler, which aborts. */
#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <pthread.h>

#include "controllers/simulation/confidence.h"
#include "leeway/leeway.h"
#include "suite.h"
#include "workflows/monitor/evidence.h"

enum { SMALL_STACK = 128 << 10, DEPTH = 4900 };

/* f0 is x + DEPTH, by way of as many formulas, and `deep` is true inside 1,900 brackets. */
static char *deep_model(void)
{
    GString *text = g_string_new("dtmc const double p; const int k; module m x : [0..1];"
                                 "[] f0=4900 & deep -> p : (x'=1) + 1-p : true;"
                                 "[] x=1 -> true; endmodule\n");
    for (int i = 0; i < DEPTH; i++)
        g_string_append_printf(text, "formula f%d = 1 + f%d;\n", i, i + 1);
    g_autofree char *open = g_strnfill(1900, '('), *close = g_strnfill(1900, ')');
    g_string_append_printf(text, "formula f%d = x; formula deep = %strue%s;", DEPTH, open, close);
    return g_string_free(text, FALSE);
}

static void *use_model(void *text)
{
    lw_error err;
    lw_instance *model =
        lw_instance_load(test_context, &(lw_source){.text = text, .constants = "p=0.5,k=2"}, &err);
    double values[2];
    assert_ok(model && lw_instance_values(model, "P=? [ F<=k f0>4900 ]", values, NULL, NULL, &err),
              &err);
    ck_assert_double_eq(values[0], 0.75);
    lw_explanation *why = lw_instance_explain(model, "P>0.9 [ F<=k f0>4900 ]", &err);
    assert_ok(why, &err);
    lw_explanation_free(why);
    g_autofree char *too_deep = g_strnfill(100000, '(');
    ck_assert(!lw_instance_values(model, too_deep, values, NULL, NULL, &err));
    ck_assert_int_eq(err.status, LW_UNSUPPORTED);
    lw_instance_free(model);
    return NULL;
}

static void ignore_reply(void *user G_GNUC_UNUSED, const char *line G_GNUC_UNUSED,
                         const lw_error *rejected G_GNUC_UNUSED)
{
}

/* Opens a study of the model, whose file is gone again on return. */
static lw_study *open_study(const char *model, const char *statements)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("leeway-XXXXXX", &path, NULL), NULL);
    ck_assert(g_file_set_contents(path, model, -1, NULL));
    g_autofree char *text = g_strdup_printf(
        "model \"%s\"; attribute k in 1..2; %s require P>0.6 [ F<=k f0>4900 ];", path, statements);
    lw_error err;
    lw_study *study = lw_study_open(test_context, &(lw_source){.text = text}, NULL, &err);
    g_remove(path);
    assert_ok(study, &err);
    return study;
}

static void *use_study(void *model)
{
    lw_study *study = open_study(model, "scenario p in {0.5, 0.6, 0.7, 0.8, 0.9, 1};");
    lw_error err;
    lw_results *results = lw_study_sweep(study, &err);
    assert_ok(results, &err);
    ck_assert_double_eq(lw_results_node(results, (uint32_t[]){1, 0})->outcomes->value, 0.75);
    lw_text_free(lw_results_summary(results));
    lw_results_free(results);
    lw_study_free(study);
    return NULL;
}

static void *use_monitor(void *model)
{
    lw_study *study = open_study(model, "const p = 0.5; estimate p weight 10;");
    lw_error err;
    lw_monitor *monitor = lw_monitor_new(study, NULL, &err);
    g_autofree char *event = g_strnfill(3000, '[');
    event[2999] = '\n';
    assert_ok(monitor && lw_monitor_count(monitor, "p", 100, 90, &err) &&
                  lw_monitor_feed(monitor, event, 3000, ignore_reply, NULL, &err),
              &err);
    ck_assert_double_gt(lw_monitor_decision(monitor)->estimates->value, 0.7);
    lw_monitor_free(monitor);
    lw_study_free(study);
    return NULL;
}

static void *(*const uses[])(void *) = {use_model, use_study, use_monitor};

START_TEST(deep_input_fits_a_small_stack)
{
    lw_context_set_threads(test_context, 3);
    g_autofree char *text = deep_model();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, &attributes, uses[_i], text), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
END_TEST

/* tests/cli/test_embedding.py lists the functions of GSL that are in use. These reach all of them
 * whose failure depends on numbers from the user. */
START_TEST(no_statistic_calls_the_error_handler)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        double runs = floor(pow(LW_MAX_RUNS, g_rand_double(random)));
        double few = floor(pow(runs + 1, g_rand_double(random))) - 1;
        uint64_t hits = (uint64_t)(i % 2 ? few : runs - few);
        double confidence = 1 - 0.5 * pow(3e-16, g_rand_double(random));
        lw_bounds share = lw_clopper_pearson_interval(hits, hits, (uint64_t)runs, confidence);
        ck_assert(share.lower <= (double)hits / runs && (double)hits / runs <= share.upper);
        ck_assert_double_lt(lw_student_interval(0, 1, (uint64_t)runs, confidence).lower, 0);

        double attempts = pow(10, g_rand_double_range(random, -3, 20));
        double faults = attempts * pow(1e-20, g_rand_double(random));
        lw_evidence seen = {.faults = i % 2 ? faults : attempts - faults,
                            .attempts = attempts,
                            .exposure = attempts};
        ck_assert_double_le(lw_evidence_quantile(seen, 1 - confidence),
                            lw_evidence_quantile(seen, confidence));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, deep_input_fits_a_small_stack, 0, G_N_ELEMENTS(uses));
    tcase_add_test(tests, no_statistic_calls_the_error_handler);
}
