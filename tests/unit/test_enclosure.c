/* Interval arithmetic against the evaluators, in doubles and in rationals. */
#include "checker/value.h"
#include "language/constants.h"
#include "language/enclosure.h"
#include "language/property.h"
#include "suite.h"

static const char source[] = "dtmc const double p; const double q; const int n;"
                             "module m x : bool; [] true -> true; endmodule";

static lw_model *model;
static lw_error err;

static void open_model(void)
{
    model = lw_model_parse(test_context, "m.prism", source, &err);
    assert_ok(model, &err);
}

static void close_model(void)
{
    lw_model_free(model);
}

static const lw_expr *read_expr(const char *text)
{
    const lw_property *property = lw_property_parse(model, text, (lw_where){"p", 1, 1}, &err);
    assert_ok(property, &err);
    return property->expr;
}

static lw_enclosure in_box(void *box, const lw_expr *leaf)
{
    return ((const lw_enclosure *)box)[leaf->index];
}

#define PICK(random, items) (items)[g_rand_int_range(random, 0, G_N_ELEMENTS(items))]

/* In a form, N is a number, I an int and B a Boolean. */
static void write_random(GString *out, GRand *random, char type, int depth)
{
    static const char *const numbers[] = {"p", "q", "p", "q", "0.1", "0.0", "1.0", "1e-200", "n"};
    static const char *const ints[] = {"n", "n", "2", "3"};
    static const char *const number_forms[] = {"N+N",      "N-N",      "N*N",      "N/N",
                                               "-N",       "min(N,N)", "max(N,N)", "pow(N,N)",
                                               "pow(N,I)", "log(N,N)", "B?N:N",    "I"};
    static const char *const int_forms[] = {"floor(N)", "ceil(N)", "round(N)", "mod(I,I)", "I-I"};
    static const char *const bool_forms[] = {"N<N", "N<=N", "N>N", "N>=N", "N=N",  "N!=N",
                                             "!B",  "B&B",  "B|B", "B=>B", "B<=>B"};
    if (depth <= 0) {
        g_string_append(out, type == 'N'   ? PICK(random, numbers)
                             : type == 'I' ? PICK(random, ints)
                                           : "(p<q)");
        return;
    }
    const char *form = type == 'N'   ? PICK(random, number_forms)
                       : type == 'I' ? PICK(random, int_forms)
                                     : PICK(random, bool_forms);
    g_string_append_c(out, '(');
    for (; *form; form++) {
        if (g_ascii_isupper(*form))
            write_random(out, random, *form, g_rand_int_range(random, 0, depth));
        else
            g_string_append_c(out, *form);
    }
    g_string_append_c(out, ')');
}

static void assert_encloses(lw_enclosure bounds, const lw_expr *expr, const double *point)
{
    lw_setting settings[3];
    for (uint32_t i = 0; i < 3; i++)
        settings[i] = (lw_setting){.index = i, .type = model->constants[i].type, .value = point[i]};
    lw_constants *constants = lw_constants_new(model, settings, 3, &err);
    lw_valuation at = {.constants = constants};
    lw_number exact;
    lw_number_init(&exact);
    double value;
    bool sound = true;
    if (lw_eval(expr, &at, &value, &err))
        sound = isnan(value) ? !lw_enclosure_is_finite(bounds) : lw_enclosure_has(bounds, value);
    if (lw_eval_exact(expr, &at, &exact, &err))
        sound &= lw_enclosure_has(bounds, lw_rational_below(exact.value)) &&
                 lw_enclosure_has(bounds, lw_rational_above(exact.value));
    if (!sound)
        ck_abort_msg("%s leaves [%a, %a] at p=%a, q=%a, n=%g", lw_expr_text(expr), bounds.low,
                     bounds.high, point[0], point[1], point[2]);
    lw_number_clear(&exact);
    lw_constants_free(constants);
}

START_TEST(random_expressions_stay_in_their_enclosures)
{
    static const double ends[] = {-3, -1, -0.7, 0, 0.1, 0.3, 0.5, 1, 2, 2.5, 7};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int finite = 0;
    for (int trial = 0; trial < 6000; trial++) {
        g_autoptr(GString) text = g_string_new(NULL);
        write_random(text, random, trial % 4 ? 'N' : 'B', 3);
        lw_enclosure box[3];
        for (int i = 0; i < 3; i++) {
            double a = PICK(random, ends), b = g_rand_boolean(random) ? a : PICK(random, ends);
            box[i] = (lw_enclosure){fmin(a, b), fmax(a, b)};
        }
        box[2] = lw_enclosure_map(LW_OP_ROUND, box[2]);
        const lw_expr *expr = read_expr(text->str);
        lw_enclosure bounds = lw_enclose(expr, in_box, box);
        finite += lw_enclosure_is_finite(bounds);
        for (int sample = 0; sample < 12; sample++) {
            double point[3];
            for (int i = 0; i < 3; i++) {
                double places[] = {box[i].low, box[i].high, CLAMP(0, box[i].low, box[i].high),
                                   g_rand_double_range(random, box[i].low, box[i].high)};
                point[i] = PICK(random, places);
                point[i] = CLAMP(i == 2 ? floor(point[i]) : point[i], box[i].low, box[i].high);
            }
            assert_encloses(bounds, expr, point);
        }
    }
    ck_assert_int_gt(finite, 4000);
}
END_TEST

/* With p in [0.25, 0.5], q in [-1, 2] and n in [4, 5]. */
static const struct {
    const char *text;
    lw_enclosure expected;
} examples[] = {
    {"1-p", {0.5, 0.75}},
    {"p*(1-p)", {0.125, 0.375}},
    {"n/p", {8, 20}},
    {"1/q", {-INFINITY, INFINITY}},
    {"pow(q,2)", {0, 4}},
    {"pow(p,n)", {0.0009765625, 0.0625}},
    {"log(p,2)", {-2, -1}},
    {"mod(n,3)", {1, 2}},
    {"mod(n,5)", {0, 4}},
    {"floor(p+q)", {-1, 2}},
    {"p<1 ? n : q", {4, 5}},
    {"p<q ? n : q", {-1, 5}},
    {"max(0, min(1, q/q)) >= 0", {0, 1}}, /* false at q=0, where it compares NaN */
};

START_TEST(enclosures_are_tight)
{
    lw_enclosure box[] = {{0.25, 0.5}, {-1, 2}, {4, 5}};
    lw_enclosure bounds = lw_enclose(read_expr(examples[_i].text), in_box, box);
    lw_enclosure expected = examples[_i].expected;
    ck_assert_msg(bounds.low <= expected.low && bounds.low >= expected.low - 1e-14 &&
                      bounds.high >= expected.high && bounds.high <= expected.high + 1e-14,
                  "%s gives [%g, %g]", examples[_i].text, bounds.low, bounds.high);
}
END_TEST

static const struct {
    lw_op op;
    lw_bounds left, right, expected;
} operations[] = {
    {LW_OP_MULTIPLY, {0, 1}, {INFINITY, INFINITY}, {-INFINITY, INFINITY}}, /* it may be NaN */
    {LW_OP_MULTIPLY, {1, 2}, {INFINITY, INFINITY}, {INFINITY, INFINITY}},
    {LW_OP_DIVIDE, {1, 2}, {0, 0}, {INFINITY, INFINITY}},
    {LW_OP_DIVIDE, {0, 2}, {0, 0}, {-INFINITY, INFINITY}},
    {LW_OP_POWER, {0, 0}, {-1, -1}, {INFINITY, INFINITY}},
    {LW_OP_MOD, {1, 2}, {0, 3}, {-INFINITY, INFINITY}}, /* it may fail */
    {LW_OP_ADD, {1, 1}, {0x1p-60, 0x1p-60}, {1, 1 + 0x1p-52}},
};

START_TEST(bounds_of_values_allow_for_poles_and_rounding)
{
    lw_value left = {.bounds = operations[_i].left}, right = {.bounds = operations[_i].right};
    assert_ok(lw_value_apply(operations[_i].op, false, LW_NOWHERE, &left, &right, &err), &err);
    ck_assert(left.bounds.lower == operations[_i].expected.lower);
    ck_assert(left.bounds.upper == operations[_i].expected.upper);
    lw_value_clear(&left);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_model, close_model);
    tcase_add_test(tests, random_expressions_stay_in_their_enclosures);
    tcase_add_loop_test(tests, enclosures_are_tight, 0, G_N_ELEMENTS(examples));
    tcase_add_loop_test(tests, bounds_of_values_allow_for_poles_and_rounding, 0,
                        G_N_ELEMENTS(operations));
}
