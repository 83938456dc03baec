/* The safeguards of policy iteration's bound on the optimum. */
#include <glib.h>

#include "solvers/unbounded/policy_iteration/aggregation.h"
#include "solvers/unbounded/policy_iteration/residuals.h"
#include "suite.h"

#define RARE 1e-40

/* Vertex 1 goes to 0. Vertex 0 ends with a value of 1/2, or goes round and rarely ends with 3/4. */
static uint32_t first_choice[] = {0, 2, 3}, first_entry[] = {0, 0, 1, 2}, target[] = {1, 0};
static double probability[] = {1, 1}, exit_probability[] = {1, RARE, 0};

static lw_equations loop(bool maximize, double *reward)
{
    static uint32_t policy[] = {0, 2};
    return (lw_equations){.context = test_context,
                          .maximize = maximize,
                          .vertex_count = 2,
                          .choice_count = 3,
                          .entry_count = 2,
                          .first_choice = first_choice,
                          .first_entry = first_entry,
                          .target = target,
                          .probability = probability,
                          .exit_probability = exit_probability,
                          .reward = reward,
                          .policy = policy,
                          .rounding = lw_row_rounding(1)};
}

static double backward_error(bool maximize, long double value)
{
    lw_error err;
    lw_equations eq = loop(maximize, (double[]){0.5, 0.75 * RARE, 0});
    lw_residuals residuals;
    assert_ok(lw_residuals_start(&residuals, &eq, 1e-12, &err), &err);
    residuals.x.rounded[0] = residuals.x.rounded[1] = value;
    lw_residuals_find(&residuals);
    double error = residuals.backward_error;
    lw_residuals_clear(&residuals);
    return error;
}

START_TEST(a_choice_that_is_better_by_1e_40_spoils_the_bound)
{
    ck_assert_double_gt(backward_error(true, 0.5), 0.1);
    ck_assert_double_lt(backward_error(true, 0.75), 1e-13);
    ck_assert_double_gt(backward_error(false, 0.75), 0.1);
    ck_assert_double_lt(backward_error(false, 0.5), 1e-13);
}
END_TEST

START_TEST(the_backward_error_allows_for_its_own_rounding)
{
    ck_assert_double_ge(backward_error(true, 1), 4 * DBL_EPSILON);
}
END_TEST

START_TEST(values_out_of_range_prove_nothing)
{
    ck_assert(isinf(backward_error(true, NAN)));
    ck_assert(isinf(backward_error(false, INFINITY)));
}
END_TEST

/* Merging would drop that choice, and with it a reward. */
START_TEST(a_vertex_that_earns_by_staying_is_not_merged)
{
    lw_error err;
    lw_precise_vector x;
    uint32_t class_of[2];
    assert_ok(lw_precise_vector_start(&x, test_context, 2, &err), &err);
    x.rounded[0] = x.rounded[1] = 1 / RARE;
    lw_equations idle = loop(true, (double[]){0, 1, 0}), earning = loop(true, (double[]){0, 0, 1});
    ck_assert_uint_eq(lw_find_level_sets(&idle, &x, 1e-9, class_of), 1);
    ck_assert_uint_eq(lw_find_level_sets(&earning, &x, 1e-9, class_of), 2);
    lw_precise_vector_clear(&x);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_choice_that_is_better_by_1e_40_spoils_the_bound);
    tcase_add_test(tests, the_backward_error_allows_for_its_own_rounding);
    tcase_add_test(tests, values_out_of_range_prove_nothing);
    tcase_add_test(tests, a_vertex_that_earns_by_staying_is_not_merged);
}
