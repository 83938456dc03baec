/* The values, types and printed forms of expressions. */
#include <math.h>

#include "language/constants.h"
#include "language/property.h"
#include "language/scope.h"
#include "suite.h"

static const char source[] = "mdp const N = 3; const double h = 0.5; const unset;"
                             "formula twice = 2*x; label \"low\" = x<N;"
                             "module m x : [0..9]; b : bool; [go] true -> true; endmodule "
                             "rewards \"r\" true : 1; endrewards rewards [go] b : 2; endrewards";

static lw_model *model;
static lw_constants *constants;
static lw_error err;

static void open_model(void)
{
    model = lw_model_parse(test_context, "m.prism", source, &err);
    assert_ok(model, &err);
    constants = lw_constants_new(model, NULL, 0, &err);
}

static void close_model(void)
{
    lw_constants_free(constants);
    lw_model_free(model);
}

static const lw_expr *read_expr(const char *text)
{
    const lw_property *property = lw_property_parse(model, text, (lw_where){"p", 1, 1}, &err);
    return property ? property->expr : NULL;
}

/* x=3 and b=true. */
static lw_valuation state(void)
{
    static const int32_t variables[] = {3, 1};
    return (lw_valuation){.constants = constants, .variables = variables};
}

static const struct {
    const char *text;
    lw_type type;
    double value;
} values[] = {
    {"7/2", LW_TYPE_DOUBLE, 3.5},
    {"-x^2", LW_TYPE_INT, 9},
    {"2^3^2", LW_TYPE_INT, 512},
    {"10-4-3", LW_TYPE_INT, 3},
    {"12/3*2", LW_TYPE_DOUBLE, 8},
    {"1+2*N-twice", LW_TYPE_INT, 1},
    {"!x=4", LW_TYPE_BOOL, 1},
    {"!!b", LW_TYPE_BOOL, 1},
    {"x<4=b", LW_TYPE_BOOL, 1},
    {"true | true <=> false", LW_TYPE_BOOL, 0},
    {"false => true <=> false", LW_TYPE_BOOL, 1},
    {"false => false => false", LW_TYPE_BOOL, 1},
    {"true | true & false", LW_TYPE_BOOL, 1},
    {"x=1 ? 1 : x=3 ? 2 : h", LW_TYPE_DOUBLE, 2},
    {"false & mod(1,0)=0", LW_TYPE_BOOL, 0},
    {"false => unset=0", LW_TYPE_BOOL, 1},
    {"b ? 1 : pow(2,-1)", LW_TYPE_INT, 1},
    {"mod(-7,3)", LW_TYPE_INT, 2},
    {"round(-2.5)", LW_TYPE_INT, -2},
    {"round(0.49999999999999994)", LW_TYPE_INT, 0},
    {"floor(-h) + ceil(h)", LW_TYPE_INT, 0},
    {"log(8,2)", LW_TYPE_DOUBLE, 3},
    {"pow(2.0,-1)", LW_TYPE_DOUBLE, 0.5},
    {"1/0", LW_TYPE_DOUBLE, INFINITY},
    {"func(max,1,x,2)", LW_TYPE_INT, 3},
    {"min(1,h)", LW_TYPE_DOUBLE, 0.5},
    {".5e1", LW_TYPE_DOUBLE, 5},
    {"\"low\" | \"init\"", LW_TYPE_BOOL, 0},
};

START_TEST(evaluates_as_prism_does)
{
    const lw_expr *expr = read_expr(values[_i].text);
    lw_valuation at = state();
    double value;
    assert_ok(expr && lw_eval(expr, &at, &value, &err), &err);
    ck_assert_int_eq(expr->type, values[_i].type);
    ck_assert_double_eq(value, values[_i].value);

    g_autofree char *printed = lw_expr_text(expr);
    const lw_expr *again = read_expr(printed);
    assert_ok(again && lw_eval(again, &at, &value, &err), &err);
    ck_assert_double_eq(value, values[_i].value);
}

static const char *const rationals[][2] = {
    {"1-0.7-0.3", "0"},        {"0.1+0.2", "3/10"},       {"x/9", "1/3"},
    {"1e-3*h", "1/2000"},      {"0.25^-1.5", "8"},        {"log(8,4)", "3/2"},
    {"log(4/9,27/8)", "-2/3"}, {"b ? 0.1 : 1/0", "1/10"}, {"max(1/3,0.33)", "1/3"},
};

START_TEST(evaluates_exactly)
{
    const lw_expr *expr = read_expr(rationals[_i][0]);
    lw_valuation at = state();
    lw_number number;
    lw_number_init(&number);
    assert_ok(expr && lw_eval_exact(expr, &at, &number, &err), &err);
    char text[32];
    ck_assert_str_eq(mpq_get_str(text, 10, number.value), rationals[_i][1]);
    ck_assert(!number.irrational);

    assert_ok(lw_eval_exact(read_expr("2^h"), &at, &number, &err), &err);
    ck_assert(number.irrational);
    lw_number_clear(&number);
}

static const char *const failures[][2] = {
    {"mod(x,0)", "divisor must be positive"},
    {"mod(x,-2)", "divisor must be positive"},
    {"pow(x,-1)", "negative power"},
    {"2147483647+x", "overflow"},
    {"2147483647+x+h", "overflow"},
    {"floor(1/0)", "overflow"},
    {"unset+1", "--const unset="},
};

START_TEST(fails_to_evaluate)
{
    const lw_expr *expr = read_expr(failures[_i][0]);
    assert_ok(expr, &err);
    lw_valuation at = state();
    double value;
    ck_assert(!lw_eval(expr, &at, &value, &err));
    assert_error(&err, LW_BAD_INPUT, failures[_i][1]);
}

static const char *const properties[][2] = {
    {"Pmax=?[F<=N(b)]", "Pmax=? [ F<=N b ]"},
    {"P>=h[b U[1,2] \"low\"]", "P>=h [ b U[1,2] x<N ]"},
    {"P<1[b R G F b]", "P<1 [ b R G F b ]"},
    {"Pmin=?[(F b) & (X !b)]", "Pmin=? [ (F b) & (X !b) ]"},
    {"Pmax=?[F^{rew{\"r\"}<=3} b]", "Pmax=? [ F^{rew{\"r\"}<=3} b ]"},
    {"R{2}max=?[C<=4]", "R{2}max=? [ C<=4 ]"},
    {"Rmin=?[I=2]", "Rmin=? [ I=2 ]"},
    {"A[G E[F P>0[b W b]]]", "A [ G E [ F P>0 [ b W b ] ] ]"},
    {"Pmax=?[F b {x=1}{min}]", "filter(min, Pmax=? [ F b ], x=1)"},
    {"filter(+, x)", "filter(sum, x, true)"},
};

START_TEST(reads_properties)
{
    const lw_expr *expr = read_expr(properties[_i][0]);
    assert_ok(expr, &err);
    g_autofree char *printed = lw_expr_text(expr);
    ck_assert_str_eq(printed, properties[_i][1]);
}

static const struct {
    const char *text;
    lw_status status;
    int column;
    const char *cause;
} refusals[] = {
    {"1 + twcie", LW_BAD_INPUT, 5, "did you mean 'twice'?"},
    {"\"lwo\"", LW_BAD_INPUT, 1, "did you mean 'low'?"},
    {"b & low", LW_BAD_INPUT, 5, "needs its quotes"},
    {"flor(h)", LW_BAD_INPUT, 1, "did you mean 'floor'?"},
    {"x + b", LW_BAD_INPUT, 5, "must be a number"},
    {"mod(4/2,2)", LW_BAD_INPUT, 5, "'/' always gives one"},
    {"b && b", LW_BAD_INPUT, 4, "write a single '&'"},
    {"x ≤ 2", LW_BAD_INPUT, 3, "type a plain <="},
    {"P=? [ F b ]", LW_BAD_INPUT, 1, "Pmin=? or Pmax=?"},
    {"LRA=? [ b ]", LW_BAD_INPUT, 1, "LRAmin=? or LRAmax=?"},
    {"Pmax=? [ F<=h b ]", LW_BAD_INPUT, 13, "must be an int"},
    {"Pmax=? [ F<=x b ]", LW_BAD_INPUT, 13, "must be constant"},
    {"R{3}max=? [ C ]", LW_BAD_INPUT, 3, "from 1 to 2"},
    {"F b", LW_BAD_INPUT, 1, "belongs inside P"},
    {"!multi(P>0 [ F b ])", LW_UNSUPPORTED, 2, "part of another"},
    {"<<1>> P>0 [ F b ]", LW_UNSUPPORTED, 1, "coalition"},
    {"T=? [ F b ]", LW_BAD_INPUT, 1, "Tmin=? or Tmax=?"},
    {"1e1001", LW_UNSUPPORTED, 1, "limit"},
};

START_TEST(refuses_with_place_and_cause)
{
    ck_assert_ptr_null(read_expr(refusals[_i].text));
    assert_error(&err, refusals[_i].status, refusals[_i].cause);
    ck_assert_int_eq(err.column, refusals[_i].column);
}

static const char *const empty_bounds[] = {"P>0 [ F<0 b ]", "P>0 [ F<=(-1) b ]",
                                           "P>0 [ F[1,0] b ]"};

START_TEST(refuses_empty_bounds)
{
    const lw_expr *path = read_expr(empty_bounds[_i])->args[0];
    uint64_t first, last;
    ck_assert(!lw_interval_steps(&path->details->interval, constants, &first, &last, &err));
    ck_assert_int_eq(err.status, LW_BAD_INPUT);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_model, close_model);
    tcase_add_loop_test(tests, evaluates_as_prism_does, 0, G_N_ELEMENTS(values));
    tcase_add_loop_test(tests, evaluates_exactly, 0, G_N_ELEMENTS(rationals));
    tcase_add_loop_test(tests, fails_to_evaluate, 0, G_N_ELEMENTS(failures));
    tcase_add_loop_test(tests, reads_properties, 0, G_N_ELEMENTS(properties));
    tcase_add_loop_test(tests, refuses_with_place_and_cause, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, refuses_empty_bounds, 0, G_N_ELEMENTS(empty_bounds));
}
