#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "suite.h"

static void compare_with_printf(double value)
{
    char expected[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    if (strcmp(lw_format(value).text, expected) != 0)
        ck_abort_msg("%s, expected %s", lw_format(value).text, expected);
}

static void compare_around(double value)
{
    compare_with_printf(value);
    compare_with_printf(-value);
    compare_with_printf(nextafter(value, 0));
    compare_with_printf(nextafter(value, INFINITY));
}

START_TEST(powers_and_their_neighbours_read_as_in_printf)
{
    compare_around(0);
    compare_around(INFINITY);
    for (int exponent = -70; exponent <= 70; exponent++) {
        compare_around(ldexp(1, exponent));
        compare_around(pow(10, exponent));
    }
}
END_TEST

START_TEST(random_numbers_read_as_in_printf)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 10000; i++) {
        compare_around(ldexp(g_rand_double(random), g_rand_int_range(random, -55, 55)));
        compare_around(g_rand_int_range(random, 0, 100000) / pow(10, i % 20));
        compare_around(ldexp(g_rand_int(random), -(i % 60)));
    }
}
END_TEST

START_TEST(rationals_are_rounded_to_their_neighbours)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    mpq_t value, low, high;
    mpq_inits(value, low, high, NULL);
    for (int i = 0; i < 10000; i++) {
        mpq_set_d(value, round(ldexp(g_rand_double(random) - 0.5, i % 60)));
        mpq_set_d(low, ceil(ldexp(g_rand_double(random), i % 57)));
        mpq_div(value, value, low);
        double below = lw_rational_below(value), above = lw_rational_above(value);
        mpq_set_d(low, below);
        mpq_set_d(high, above);
        bool tight = below == above ? mpq_equal(low, value)
                                    : nextafter(below, INFINITY) == above &&
                                          mpq_cmp(low, value) < 0 && mpq_cmp(value, high) < 0;
        double nearest = lw_rational_nearest(value);
        if (!tight || (nearest != below && nearest != above))
            ck_abort_msg("%a and %a do not enclose %a tightly", below, above, nearest);
    }
    mpq_clears(value, low, high, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rationals_are_rounded_to_their_neighbours);
    tcase_add_test(tests, powers_and_their_neighbours_read_as_in_printf);
    tcase_add_test(tests, random_numbers_read_as_in_printf);
}
