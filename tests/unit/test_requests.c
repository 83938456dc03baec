/* Requirements of studies: deadlocks, refusals, warnings, and what batches may share. */
#include <glib.h>

#include "suite.h"
#include "written_study.h"

/* A run is stuck in s=2 after two steps, or comes to s=3 and stays. Nothing leads back. */
#define STUCK                                                                                      \
    "dtmc module m s:[0..3]; [] s=0 -> (s'=1); [] s=1 -> 0.5:(s'=2) + 0.5:(s'=3);"                 \
    "[] s=3 -> true; endmodule rewards [] true : 1; endrewards"
#define WALK                                                                                       \
    "mdp module m x:[0..9] init 4;"                                                                \
    "[] x>0 & x<9 -> 0.3:(x'=x-1) + 0.7:(x'=x+1);"                                                 \
    "[] x>1 & x<8 -> 0.2:(x'=x-2) + 0.25:(x'=x) + 0.55:(x'=x+2); [] x=0 | x=9 -> true; endmodule " \
    "rewards true : 1; endrewards"
#define DECAY "ctmc module m s:[0..1]; [] s=0 -> 1:(s'=1); [] s=1 -> 1:true; endmodule"

/* The outcomes of all nodes, or NULL. Release with g_free. */
static lw_outcome *try_sweep(const char *model, const char *text, lw_error *err)
{
    lw_open_study *study = try_study((written_study){.model = model, .study = text}, err);
    if (!study)
        return NULL;
    lw_outcome *outcomes = evaluate_all(study, err);
    lw_study_file_close(study);
    return outcomes;
}

static bool has_warning(const char *part)
{
    for (size_t i = 0; i < lw_context_warning_count(test_context); i++)
        if (strstr(lw_context_warning(test_context, i), part))
            return true;
    return false;
}

static const struct {
    const char *study;
    bool helps;
} deadlocks[] = {
    {"require P<=0.6 [ F s=3 ];", true},
    {"require P>=0.4 [ F s=3 ];", false},
    {"require P<=0.6 [ F s=2 ];", false},
    {"require P>=0.4 [ G s!=3 ];", true},
    {"require P<=0.6 [ F<=2 s=3 ];", false},
    {"require P<=0.6 [ F<=3 s=3 ];", true},
    {"require P<=0.6 [ F^{rew<2} s=3 ];", false},
    {"require P<=0.6 [ F^{rew<=3} s=3 ];", true},
    {"require P<=0.6 [ G F s=3 ];", true},
    {"require P>=0.4 [ G F s=3 ];", false},
    {"require P>=0.4 [ F=5 s=2 ];", true},
    {"require P<=0.6 [ s=0 U s=3 ];", false},
    {"start s=3; require P<=0.6 [ F s=0 ];", false},
    {"attribute k in {2} keep s!=k; require P<=0.6 [ F s=3 ];", false},
    {"require P<=0.6 [ F (s=1 & (F s=3)) ];", true},
    {"require P>=0.4 [ F (s=1 & (F s=3)) ];", false},
    {"require P>=0.4 [ F (s=2 & (X s=2)) ];", true},
    {"require R>=1 [ F s=3 ];", true},
    {"require R<=1 [ F s=3 ];", false},
    {"require R<=9 [ C<=5 ];", true},
    {"require S<=0.6 [ s=3 ];", true},
    {"require S>=0.4 [ s=3 ];", false},
    {"require A [ G s!=3 ];", true},
    {"require A [ G !\"deadlock\" ];", false},
    {"require !E [ F s=3 ];", true},
    {"require P=? [ F s=3 ] <= 0.6;", true},
    {"require P=? [ F s=3 ] >= 0.4;", false},
    {"require P>=0.4 [ F P<=0 [ F s=3 ] ];", true},
};

START_TEST(a_deadlock_is_an_error_only_if_it_helps)
{
    lw_error err;
    g_autofree lw_outcome *outcomes = try_sweep(STUCK, deadlocks[_i].study, &err);
    ck_assert_msg(!outcomes == deadlocks[_i].helps, "%s", deadlocks[_i].study);
    if (outcomes)
        ck_assert(has_warning("(s=2)"));
    else
        assert_error(&err, LW_BAD_INPUT, "deadlock in the state (s=2)");
}
END_TEST

START_TEST(allowed_deadlocks_are_neither_error_nor_warning)
{
    lw_error err;
    g_autofree lw_outcome *outcomes =
        try_sweep(STUCK, "allow deadlocks; require P<=0.5 [ F s=3 ];", &err);
    assert_ok(outcomes, &err);
    ck_assert_int_eq(outcomes->verdict, LW_HOLDS);
    ck_assert_uint_eq(lw_context_warning_count(test_context), 0);
}
END_TEST

static const char *const unbindable[] = {"Smax>=0.5 [ x=9 ]", "Rmax>=1 [ S ]", "Rmax>=1 [ I=2 ]",
                                         "filter(forall, P>0 [ F x=9 ])", "!(P>0 [ F x=9 ] & x=4)"};

START_TEST(keep_is_refused_where_it_has_no_meaning)
{
    lw_error err;
    g_autofree char *text =
        g_strdup_printf("attribute k in 1..2 keep x>=k; require %s;", unbindable[_i]);
    ck_assert_ptr_null(try_sweep(WALK, text, &err));
    assert_error(&err, LW_UNSUPPORTED, "keep");
}
END_TEST

/* The study reads it as Pmin<=0.9, so a run that breaks the `keep` counts as a hit. */
START_TEST(keep_binds_a_negated_operator_as_its_plain_form)
{
    lw_error err;
    g_autofree lw_outcome *negated =
        try_sweep(WALK, "attribute k in {3} keep x>=k; require !P>0.9 [ F x=9 ];", &err);
    assert_ok(negated, &err);
    ck_assert(negated->at_most && negated->value == 1 && negated->verdict == LW_FAILS);
}
END_TEST

START_TEST(starts_that_break_a_keep_are_counted)
{
    lw_error err;
    g_autofree lw_outcome *outcomes = try_sweep(
        WALK, "attribute k in {3} keep x>=k; start x>0; require Pmax>=0.1 [ F x=9 ];", &err);
    assert_ok(outcomes, &err);
    ck_assert(outcomes->value == 0 && outcomes->mean > 0.5);
    ck_assert(has_warning("2 of 9"));
}
END_TEST

START_TEST(the_error_is_that_of_the_first_node_that_fails)
{
    lw_error err;
    ck_assert_ptr_null(
        try_sweep(WALK, "scenario k in 8..12; start x=k; require Pmax>=0.1 [ F<=3 x=9 ];", &err));
    assert_error(&err, LW_BAD_INPUT, "k=10");
}
END_TEST

START_TEST(a_total_reward_stops_or_is_infinite_at_a_breach)
{
    lw_error err;
    g_autofree lw_outcome *floor =
        try_sweep(STUCK, "allow deadlocks; attribute k in {3} keep s<k; require R>=2 [ C ];", &err);
    g_autofree lw_outcome *ceiling =
        try_sweep(STUCK, "allow deadlocks; attribute k in {3} keep s<k; require R<=2 [ C ];", &err);
    assert_ok(floor && ceiling, &err);
    ck_assert(floor->verdict == LW_HOLDS && floor->value == 2);
    ck_assert(ceiling->verdict == LW_FAILS && ceiling->lower > 1e308);
}
END_TEST

START_TEST(a_tie_that_cannot_be_settled_is_undecided)
{
    lw_error err;
    g_autofree lw_outcome *outcomes = try_sweep(
        DECAY, "attribute p in {0.63, 0.6321205588285576784, 0.64}; require P>=p [ F<=1 s=1 ];",
        &err);
    assert_ok(outcomes, &err);
    ck_assert_int_eq(outcomes[0].verdict, LW_HOLDS);
    ck_assert_int_eq(outcomes[1].verdict, LW_UNDECIDED);
    ck_assert_int_eq(outcomes[2].verdict, LW_FAILS);
}
END_TEST

START_TEST(an_undecided_operand_widens_the_bounds)
{
    lw_error err;
    g_autofree lw_outcome *outcomes = try_sweep(
        DECAY,
        "attribute t in 1..2; require P>=0.7 [ F<=t s=1 | P<=0.6321205588285576784 [ F<=1 s=1 ] ];",
        &err);
    assert_ok(outcomes, &err);
    ck_assert(outcomes[0].verdict == LW_UNDECIDED && outcomes[0].lower < 0.64 &&
              outcomes[0].upper == 1);
    ck_assert(outcomes[1].verdict == LW_HOLDS && !outcomes[1].precise);
}
END_TEST

static const char *const shared[] = {
    "Pmax>=0.6 [ F<=(2*k) x=9 ]",         "Pmax>=k/10 [ F x=9 ]",
    "Pmax>=0.6 [ F^{rew{1}<=2*k} x=9 ]",  "Rmin<=k [ C<=k ]",
    "Pmax>=0.6 [ F<=k (x=7 & (F x=9)) ]", "Pmax>=0.3 [ F=(2*k) x=9 ]",
    "Pmax>=0.3 [ F[k,k+2] x=9 ]",         "Pmax>=0.6 [ F^{rew{1}>=k-3} x=9 ]",
    "Pmax>=0.6 [ F<=(100*k*k) x=9 ]",     "Pmax>=0.6 [ F<=4 (x>6 & Pmax>=k/7 [ F<=4 x=9 ]) ]"};

static lw_outcome evaluate_one(const lw_open_study *study, const uint32_t *point, bool verdict_only)
{
    lw_error err;
    lw_outcome outcome;
    lw_batch batch = {
        .count = 1, .points = point, .verdict_only = verdict_only, .outcomes = &outcome};
    assert_ok(study->oracle.evaluate(study->oracle.self, &batch, &err), &err);
    return outcome;
}

START_TEST(earlier_batches_change_no_digit)
{
    g_autofree char *text =
        g_strdup_printf("attribute low in 0..2 keep x>=low; attribute k in 3..6;"
                        "scenario from in {3, 6}; start x=from | x=from+1; require %s;",
                        shared[_i]);
    lw_open_study *used = open_study(WALK, text);
    lw_error err;
    size_t count;
    g_autofree uint32_t *points = list_points(used->lattice, &count);
    g_autofree lw_outcome *together = evaluate_all(used, &err);
    assert_ok(together, &err);
    for (size_t i = 0; i < 2 * count; i++) {
        const uint32_t *point = &points[i / 2 * used->lattice->axis_count];
        lw_open_study *fresh = open_study(WALK, text);
        lw_outcome a = evaluate_one(used, point, i % 2), b = evaluate_one(fresh, point, i % 2);
        ck_assert(a.lower == b.lower && a.upper == b.upper && a.value == b.value &&
                  a.mean == b.mean);
        ck_assert(a.verdict == b.verdict && a.verdict == together[i / 2].verdict);
        ck_assert(a.lower <= together[i / 2].upper && together[i / 2].lower <= a.upper);
        lw_study_file_close(fresh);
    }
    lw_study_file_close(used);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_deadlock_is_an_error_only_if_it_helps, 0, G_N_ELEMENTS(deadlocks));
    tcase_add_test(tests, allowed_deadlocks_are_neither_error_nor_warning);
    tcase_add_loop_test(tests, keep_is_refused_where_it_has_no_meaning, 0,
                        G_N_ELEMENTS(unbindable));
    tcase_add_test(tests, keep_binds_a_negated_operator_as_its_plain_form);
    tcase_add_test(tests, starts_that_break_a_keep_are_counted);
    tcase_add_test(tests, the_error_is_that_of_the_first_node_that_fails);
    tcase_add_test(tests, a_total_reward_stops_or_is_infinite_at_a_breach);
    tcase_add_test(tests, a_tie_that_cannot_be_settled_is_undecided);
    tcase_add_test(tests, an_undecided_operand_widens_the_bounds);
    tcase_add_loop_test(tests, earlier_batches_change_no_digit, 0, G_N_ELEMENTS(shared));
}
