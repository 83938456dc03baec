/* A caller whose threads flush subnormal numbers to zero, or round another way. */
#include <fenv.h>
#include <float.h>
#include <glib.h>
#include <glib/gstdio.h>

#include "leeway/leeway.h"
#include "suite.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#define THREADS 3

static void flush_to_zero(void)
{
#if defined(__SSE2__)
    _mm_setcsr(_mm_getcsr() | 0x8040); /* as the start-up code of -ffast-math does */
#else
    fesetround(FE_TOWARDZERO);
#endif
}

static void round_upward(void)
{
    fesetround(FE_UPWARD);
}

static void (*const habits[])(void) = {flush_to_zero, round_upward};

static int count_unusual_threads(void)
{
    int count = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : count)
    {
        volatile double least = DBL_MIN, half = least / 2;
        count += half == 0 || fegetround() != FE_TONEAREST;
    }
    return count;
}

static void adopt(void (*habit)(void))
{
    habit();
    lw_context_set_threads(test_context, THREADS);
#pragma omp parallel num_threads(THREADS)
    habit();
    ck_assert_int_eq(count_unusual_threads(), THREADS);
}

static void keep_answer(void *user, const lw_answer *answer)
{
    ck_assert_int_eq(count_unusual_threads(), 0);
    *(lw_answer *)user = *answer;
}

START_TEST(a_tiny_value_stays_within_its_bounds)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_file_set_contents(path,
                        "dtmc module m x : [0..1041];\n"
                        "[] x<1040 -> 0.5 : (x'=x+1) + 0.5 : (x'=1041); [] x>=1040 -> true;\n"
                        "endmodule\n",
                        -1, NULL);
    lw_query query = {.model = path, .properties = (const char *[]){"P=? [ F x=1040 ]", NULL}};
    lw_answer usual, answer;
    lw_error err;
    assert_ok(lw_model_check(test_context, &query, keep_answer, &usual, &err), &err);
    adopt(habits[_i]);
    assert_ok(lw_model_check(test_context, &query, keep_answer, &answer, &err), &err);
    g_remove(path);
    ck_assert_int_eq(count_unusual_threads(), THREADS);
    fesetenv(FE_DFL_ENV);
    ck_assert(answer.lower <= 0x1p-1040 && 0x1p-1040 <= answer.upper);
    ck_assert(answer.lower == usual.lower && answer.value == usual.value &&
              answer.upper == usual.upper);
}
END_TEST

static bool evaluate(void *self, const lw_batch *batch, lw_error *err G_GNUC_UNUSED)
{
    ck_assert_int_eq(count_unusual_threads(), 0);
    for (size_t i = 0; i < batch->count; i++)
        batch->outcomes[i] = (lw_outcome){.verdict = LW_HOLDS};
    ++*(int *)self;
    return true;
}

START_TEST(an_oracle_has_the_default_environment)
{
    adopt(habits[_i]);
    int calls = 0;
    lw_axis_plan axis = {.name = "x", .size = 3};
    lw_study_plan plan = {.axis_count = 1, .axes = &axis, .requirement_count = 1};
    lw_error err;
    lw_study *study = lw_study_new(test_context, &plan, (lw_oracle){&calls, evaluate, NULL}, &err);
    assert_ok(study, &err);
    lw_results_free(lw_study_sweep(study, &err));
    lw_results_free(lw_study_frontier(study, NULL, &err));
    lw_study_free(study);
    ck_assert_int_ge(calls, 2);
    ck_assert_int_eq(count_unusual_threads(), THREADS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_oracle_has_the_default_environment, 0, G_N_ELEMENTS(habits));
    tcase_add_loop_test(tests, a_tiny_value_stays_within_its_bounds, 0, G_N_ELEMENTS(habits));
}
