/* The safeguards that keep comparing and combining outcomes sound. */
#include <float.h>

#include "search/outcome.h"
#include "suite.h"

static lw_outcome floor_outcome(double lower, double upper, double threshold)
{
    return (lw_outcome){.verdict = lower >= threshold ? LW_HOLDS : LW_FAILS,
                        .numeric = true,
                        .precise = true,
                        .value = (lower + upper) / 2,
                        .lower = lower,
                        .upper = upper,
                        .threshold = threshold};
}

/* Both margins are 1/4 in exact arithmetic, but for the rounding of a threshold. */
START_TEST(a_rounded_threshold_refutes_no_mark)
{
    lw_outcome a = floor_outcome(0.75, 0.75, 0.5 - DBL_EPSILON / 4);
    lw_outcome b = floor_outcome(0.5, 0.5, 0.25);
    ck_assert(!lw_fares_better(&a, &b, 1, 0));
    a.threshold = 0.5 - 1e-9;
    ck_assert(lw_fares_better(&a, &b, 1, 0));
}
END_TEST

START_TEST(overlapping_bounds_refute_no_mark)
{
    lw_outcome a = floor_outcome(0.7, 0.9, 0.5), b = floor_outcome(0.6, 0.75, 0.5);
    ck_assert(!lw_fares_better(&a, &b, 1, 0));
}
END_TEST

START_TEST(the_verdict_decides_a_tie)
{
    lw_outcome holds = floor_outcome(0.5, 0.5, 0.5), fails = holds;
    fails.verdict = LW_FAILS;
    ck_assert(lw_fares_better(&holds, &fails, 1, 0));
    ck_assert_uint_eq(lw_outcome_binding((lw_outcome[]){holds, fails}, 2), 1);
}
END_TEST

/* The case with the better estimate may in truth be the worse. */
START_TEST(the_worst_case_has_bounds_for_all_cases)
{
    lw_outcome worst = floor_outcome(0.7, 0.7, 0.5), wide = floor_outcome(0.6, 1, 0.5);
    wide.precise = false;
    ck_assert(!lw_outcome_worsen(&worst, &wide));
    ck_assert_double_eq(worst.lower, 0.6);
    ck_assert_double_eq(worst.upper, 0.7);
    ck_assert(!worst.precise);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_rounded_threshold_refutes_no_mark);
    tcase_add_test(tests, overlapping_bounds_refute_no_mark);
    tcase_add_test(tests, the_verdict_decides_a_tie);
    tcase_add_test(tests, the_worst_case_has_bounds_for_all_cases);
}
