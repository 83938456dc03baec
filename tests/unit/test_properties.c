/* Single properties: operators, arithmetic over them, filters and ties. */
#include <glib.h>
#include <math.h>

#include "checker/check_property.h"
#include "language/constants.h"
#include "language/property.h"
#include "suite.h"

/* From s=0 a run wins (s=2) with 1/4, and from s=1 with 5/8. No double is 0.2 or 0.3. */
#define LOOP                                                                                       \
    "dtmc module m s:[0..3];"                                                                      \
    "[] s=0 -> 0.5:(s'=0) + 0.2:(s'=1) + 0.3:(s'=3);"                                              \
    "[] s=1 -> 0.5:(s'=0) + 0.5:(s'=2); [] s>1 -> true; endmodule "                                \
    "rewards s<2 : 1; endrewards "
#define CHOICE                                                                                     \
    "mdp module m s:[0..3];"                                                                       \
    "[] s=0 -> 0.1:(s'=1) + 0.2:(s'=2) + 0.7:(s'=3); [] s=0 -> (s'=0); [] s>0 -> true; endmodule " \
    "rewards \"fuel\" [] s=0 : 2; endrewards "
#define MANY_STARTS                                                                                \
    "dtmc init s<2 endinit module m s:[0..3];"                                                     \
    "[] s<2 -> (s+1)/4:(s'=2) + 1-(s+1)/4:(s'=3); [] s>1 -> true; endmodule "
/* A controller picks a room for good; only the one with s=1 and s=2 can show both for ever. */
#define ROOMS                                                                                      \
    "mdp module m s:[0..4];"                                                                       \
    "[] s=0 -> 0.4:(s'=1) + 0.6:(s'=3); [] s=0 -> 0.1:(s'=1) + 0.9:(s'=4);"                        \
    "[] s=1 -> (s'=1); [] s=1 -> 0.5:(s'=1) + 0.5:(s'=2); [] s=2 -> (s'=1); [] s>2 -> true;"       \
    "endmodule "
/* Each try costs 1 of "fuel" and 3 of "wear", or the other way round, and succeeds with 1/2. */
#define TRIES                                                                                      \
    "mdp const K = 2; module m s:[0..1];"                                                          \
    "[a] s=0 -> 0.5:(s'=1) + 0.5:true; [b] s=0 -> 0.5:(s'=1) + 0.5:true; [] s=1 -> true; "         \
    "endmodule "                                                                                   \
    "rewards \"fuel\" [a] true : 1; [b] true : 3; endrewards "                                     \
    "rewards \"wear\" [a] true : 3; [b] true : 1; s=1 : 1; endrewards "
#define DEBT LOOP "rewards \"net\" s=1 : -3; s=3 : 2; endrewards "
/* In s=0, F<=1 s=1 has the probability 1 - 1/e, which no effort tells from NEAR. */
#define DECAY "ctmc module m s:[0..1]; [] s=0 -> 1:(s'=1); [] s=1 -> 1:true; endmodule "
#define NEAR "0.6321205588285576784"
#define TIED "P<=" NEAR " [ F<=1 s=1 ]"

static bool try_check(const char *model_text, const char *text, lw_property_result *finding,
                      lw_error *err)
{
    lw_model *model = lw_model_parse(test_context, "m.prism", model_text, err);
    assert_ok(model, err);
    const lw_property *property = lw_property_parse(model, text, (lw_where){"p", 1, 1}, err);
    assert_ok(property, err);
    lw_constants *constants = lw_constants_new(model, NULL, 0, err);
    lw_space *space = lw_space_build(test_context, model, constants, NULL, err);
    assert_ok(space, err);
    lw_checker *checker = lw_checker_new(space, err);
    bool ok = lw_check_property(checker, constants, property->expr, finding, err);
    lw_checker_free(checker);
    lw_space_free(space);
    lw_constants_free(constants);
    lw_model_free(model);
    return ok;
}

static lw_property_result check(const char *model, const char *text, lw_property_result_kind kind)
{
    lw_property_result finding;
    lw_error err;
    assert_ok(try_check(model, text, &finding, &err), &err);
    ck_assert_msg(finding.kind == kind, "%s is of kind %d", text, finding.kind);
    return finding;
}

static const struct {
    const char *model, *property;
    double value;
} numbers[] = {
    {LOOP, "P=? [ F s=2 ]", 0.25},
    {LOOP, "P=? [ G s!=2 ]", 0.75},
    {LOOP, "P=? [ !(X s=0) ]", 0.5},
    {LOOP, "P=? [ s=0 ]", 1},
    {LOOP, "P=? [ s=0 W<=1 s=1 ]", 0.7},
    {LOOP, "P=? [ s=1 R s!=3 ]", 0.4},
    {LOOP, "P=? [ F<3 s=2 ]", 0.1},
    {LOOP, "P=? [ F=2 s=0 ]", 0.35},
    {LOOP, "P=? [ F (s=1 & (X s=0)) ]", 0.2},
    {LOOP, "R=? [ F s>1 ]", 3},
    {LOOP, "R=? [ F s=2 ]", INFINITY},
    {LOOP, "R=? [ C ]", 3},
    {LOOP, "R=? [ C<=2 ]", 1.7},
    {LOOP, "R=? [ I=1 ]", 0.7},
    {LOOP, "S=? [ s=3 ]", 0.75},
    {LOOP, "P=? [ F P>=5/8 [ F s=2 ] ]", 0.4},
    {LOOP, "P=? [ F P>5/8 [ F s=2 ] ]", 0.25},
    {LOOP, "P=? [ F s=2 ] / P=? [ F s=1 ]", 0.625},
    {LOOP, "3 * P=? [ F s=2 ] - P=? [ F s=3 ]", 0},
    {LOOP, "floor(4 * P=? [ F s=2 ]) + ceil(4 * P=? [ F s=2 ])", 2},
    {LOOP, "pow(P=? [ F s=2 ], 0.5)", 0.5},
    {LOOP, "-min(P=? [ F s=2 ], 0.3)", -0.25},
    {LOOP, "1 / P=? [ F false ]", INFINITY},
    {LOOP, "P>0.25 [ F s=2 ] ? 1 : R=? [ C ]", 3},
    {LOOP, "filter(avg, P=? [ F s=2 ], s<2)", 0.4375},
    {LOOP, "filter(sum, s / 10)", 0.6},
    {LOOP, "filter(first, s, s>0)", 1},
    {LOOP, "filter(count, filter(argmax, P=? [ F s=2 ] * (s=0 ? 5 : 2), s<2))", 2},
    {CHOICE, "Pmax=? [ F^{rew{\"fuel\"}<=1} s=1 ]", 0},
    {CHOICE, "Pmax=? [ F^{rew{\"fuel\"}<=2} s=1 ]", 0.1},
    {CHOICE, "Pmin=? [ G s!=3 ]", 0.3},
    {ROOMS, "Pmax=? [ (G F s=1) & (G F s=2) ]", 0.4},
    {ROOMS, "Pmin=? [ (G F s=2) | (F G s=4) ]", 0},
    {ROOMS, "Pmin=? [ (G F s=2) | (F G s=1) ]", 0.1},
    {ROOMS, "Pmax=? [ (F s=2) & (F G s=1) ]", 0.4},
    {ROOMS, "Pmax=? [ (G F s=2) & (G (s=1 => (F<=3 s=2))) ]", 0},
    {TRIES, "Pmax=? [ F^{rew{1}<=4, rew{2}<=4} s=1 ]", 0.75},
    {TRIES, "Pmin=? [ F^{rew{1}<=4, rew{2}<=4} s=1 ]", 0.5},
    {TRIES, "Pmax=? [ F^{rew{1}<4, rew{2}<=4} s=1 ]", 0.5},
    {TRIES, "Pmin=? [ G^{rew{1}<=3, rew{2}>=20} s=0 ]", 0.125},
    {TRIES, "R{K}max=? [ I=1 ] + R{K-1}max=? [ I=1 ]", 0.5},
    {DEBT, "R{2}=? [ F s>1 ]", -1.5},
    {DEBT, "R{\"net\"}=? [ I=0 ]", 0},
    {DEBT, "R{\"net\"}=? [ I=1 ]", 0},
    {DEBT, "R{\"net\"}=? [ C<=3 ]", 0.6},
    {DECAY "rewards s=1 : -1; endrewards", "R=? [ I=0 ]", 0},
    {"ctmc module m x:[0..2]; [a] true -> (x'=x+1); endmodule "
     "module n y:[0..2] init 2; [a] true -> y:(y'=y-1); endmodule",
     "P=? [ F x=2 & \"deadlock\" ]", 1},
    {"ctmc module m s:[0..3]; [] s=0 -> min(1, 2/s):(s'=1) + 1/(1 + pow(2/s, 2)):(s'=2) + "
     "max(log(s, 2), 3):(s'=3); endmodule",
     "P=? [ F s=1 ]", 0.25},
    {MANY_STARTS, "P=? [ F s>1 ]", 1},
    {MANY_STARTS, "P=? [ F s=2 ] / (s + 1) / 3", 1.0 / 12},
    {DECAY, "P=? [ F " TIED " | s=1 ]", 1},
};

START_TEST(numbers_lie_within_tight_bounds)
{
    lw_property_result found = check(numbers[_i].model, numbers[_i].property, LW_RESULT_NUMBER);
    double value = numbers[_i].value, slack = isinf(value) ? 0 : fabs(value) * 1e-15;
    ck_assert_msg(found.lower <= value + slack && value - slack <= found.upper &&
                      found.lower <= found.value && found.value <= found.upper &&
                      !(found.upper - found.lower > 1.001e-6 * fabs(value)),
                  "%s is in [%.17g, %.17g]", numbers[_i].property, found.lower, found.upper);
}
END_TEST

static const struct {
    const char *model, *property;
    lw_verdict truth;
} truths[] = {
    {TRIES, "E [ F^{rew{1}<=1} s=1 ] & !E [ F^{rew{1}<1} s=1 ] & A [ G^{rew{2}<1} s=0 ]", LW_HOLDS},
    {LOOP, "E [ G F s=1 ] & P<=0 [ G F s=1 ] & !A [ F G s>1 ] & P>=1 [ F G s>1 ]", LW_HOLDS},
    {ROOMS, "E [ (G F s=2) & (G (s=1 => (F<=3 s=2))) ] & A [ (G F s=2) => (G F s=1) ]", LW_HOLDS},
    {DEBT, "R{\"net\"}<=0.6 [ C<=3 ] & R{\"net\"}>=0.6 [ C<=3 ]", LW_HOLDS},
    {LOOP, "P>=0.25 [ F s=2 ] & P<=0.25 [ F s=2 ]", LW_HOLDS},
    {LOOP, "P>0.25 [ F s=2 ] | P<0.25 [ F s=2 ]", LW_FAILS},
    {LOOP, "P>0.2499999999999999999999 [ F s=2 ]", LW_HOLDS},
    {LOOP, "P<0.2500000000000000000001 [ F s=2 ]", LW_HOLDS},
    {LOOP, "R<=3 [ F s>1 ] & !R<3 [ F s>1 ]", LW_HOLDS},
    {LOOP, "S>=0.75 [ s=3 ] <=> S>0.75 [ s=3 ]", LW_FAILS},
    {LOOP, "P>=0.2 [ F (s=1 & (X s=0)) ]", LW_HOLDS},
    {LOOP, "P=? [ F s=2 ] = 1 - P=? [ F s=3 ]", LW_HOLDS},
    {LOOP, "P>=1 [ F<=5000 s>1 ]", LW_FAILS},
    {LOOP, "P>0 [ G<=5000 s<2 ]", LW_HOLDS},
    {LOOP, "P>=1 [ F s>1 ] & !A [ F s>1 ]", LW_HOLDS},
    {LOOP, "E [ F<=2 s=2 ] & !E [ F<=1 s=2 ] & E [ F>=9 s=1 ]", LW_HOLDS},
    {LOOP, "A [ X s!=2 ] & E [ (X s=1) & (F s=3) ]", LW_HOLDS},
    {LOOP, "s=0 | mod(filter(count, true), s)=0", LW_HOLDS},
    {CHOICE, "Pmax<=0.3 [ F<=1 s=1 | s=2 ]", LW_HOLDS},
    {CHOICE, "P>0 [ F s=1 ]", LW_FAILS},
    {CHOICE, "P<0.1 [ F s=1 ]", LW_FAILS},
    {"mdp module m s:[0..2]; [] s<2 -> 0.3:(s'=0) + 0.7:(s'=1); [] true -> 0.1:(s'=2) + 0.9:(s'=0);"
     "endmodule",
     "Smax>=1 [ s<2 ] & Smin<=0 [ s=2 ] & Smax<1 [ s=2 ]", LW_HOLDS},
    {MANY_STARTS, "P>=0.5 [ F s=2 ]", LW_FAILS},
    {MANY_STARTS, "filter(exists, P>=0.5 [ F s=2 ], \"init\")", LW_HOLDS},
    {"dtmc module m s:[0..2]; [] s=0 -> pow(0.5,0.5):(s'=1) + 1-pow(0.5,0.5):(s'=2); endmodule",
     "P>=pow(2,-0.5) [ F s=1 ]", LW_UNDECIDED},
    {DECAY, TIED, LW_UNDECIDED},
    {DECAY, "!" TIED " & s=0", LW_UNDECIDED},
    {DECAY, TIED " & s=1", LW_FAILS},
    {DECAY, TIED " => s=0", LW_HOLDS},
    {DECAY, TIED " ? s=0 : s<1", LW_HOLDS},
    {DECAY, "P>0.5 [ F " TIED " ]", LW_UNDECIDED},
    {DECAY, "P>0 [ G !" TIED " ]", LW_UNDECIDED},
    {DECAY, "P>0.5 [ X " TIED " ]", LW_FAILS},
    {DECAY, "E [ F " TIED " ]", LW_UNDECIDED},
    {DECAY, "filter(count, " TIED ") < 2", LW_HOLDS},
};

START_TEST(verdicts_are_exact_or_unknown)
{
    lw_property_result found = check(truths[_i].model, truths[_i].property, LW_RESULT_TRUTH);
    ck_assert_msg(found.truth == truths[_i].truth, "%s is %d", truths[_i].property, found.truth);
}
END_TEST

static const struct {
    const char *model, *property;
    lw_status status;
    const char *cause;
} refusals[] = {
    {LOOP, "filter(min, s, false)", LW_BAD_INPUT, "no states"},
    {LOOP, "filter(state, s, s<2)", LW_BAD_INPUT, "exactly one state"},
    {LOOP, "P=? [ F false ] / P=? [ F false ]", LW_BAD_INPUT, "not a number"},
    {LOOP, "filter(max, mod(1, s))", LW_BAD_INPUT, "(s=0)"},
    {TRIES, "R{K+1}max=? [ C ]", LW_BAD_INPUT, "no reward structure 3"},
    {LOOP, "R=? [ G s=0 ]", LW_BAD_INPUT, "co-safe"},
    {DECAY, "P=? [ F (s=0 & (F<=1 s=1)) ]", LW_UNSUPPORTED, "time bound"},
};

START_TEST(refusals_name_their_cause_and_place)
{
    lw_property_result found;
    lw_error err;
    ck_assert(!try_check(refusals[_i].model, refusals[_i].property, &found, &err));
    assert_error(&err, refusals[_i].status, refusals[_i].cause);
    ck_assert_str_eq(err.file, "p");
}
END_TEST

START_TEST(initial_states_that_differ_give_a_range)
{
    lw_property_result found = check(MANY_STARTS, "P=? [ F s=2 ]", LW_RESULT_RANGE);
    ck_assert(found.least == 0.25 && found.greatest == 0.5);
    found = check(LOOP, "filter(range, s, s>0)", LW_RESULT_RANGE);
    ck_assert(found.least == 1 && found.greatest == 3);
}
END_TEST

START_TEST(a_number_that_rests_on_an_open_tie_is_a_range)
{
    lw_property_result found = check(DECAY, "P=? [ F " TIED " ]", LW_RESULT_RANGE);
    ck_assert(found.lower == 0 && found.upper == 1);
    ck_assert_uint_eq(lw_context_warning_count(test_context), 1);
}
END_TEST

START_TEST(print_lists_what_is_not_zero_in_the_order_of_the_variables)
{
    g_autofree char *some = check(LOOP, "filter(print, P=? [ F s=2 ])", LW_RESULT_NUMBER).printed;
    ck_assert_str_eq(some, "(s=0): 0.25\n(s=1): 0.625\n(s=2): 1\n");
    g_autofree char *all = check(LOOP, "filter(printall, s=3, s>1)", LW_RESULT_TRUTH).printed;
    ck_assert_str_eq(all, "(s=2): false\n(s=3): true\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, numbers_lie_within_tight_bounds, 0, G_N_ELEMENTS(numbers));
    tcase_add_loop_test(tests, verdicts_are_exact_or_unknown, 0, G_N_ELEMENTS(truths));
    tcase_add_loop_test(tests, refusals_name_their_cause_and_place, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, initial_states_that_differ_give_a_range);
    tcase_add_test(tests, a_number_that_rests_on_an_open_tie_is_a_range);
    tcase_add_test(tests, print_lists_what_is_not_zero_in_the_order_of_the_variables);
}
