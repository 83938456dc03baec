/* The text that reports are made of. */
#include <math.h>

#include "leeway/answer.h"
#include "reports/escape.h"
#include "reports/terminal/table.h"
#include "reports/words.h"
#include "suite.h"

static const struct {
    void (*append)(GString *out, const char *text);
    const char *text, *expected;
} escapes[] = {
    {lw_append_csv, "plain", "plain"},
    {lw_append_csv, "a,\"b\"", "\"a,\"\"b\"\"\""},
    {lw_append_csv, "=1+1", "'=1+1"},
    {lw_append_csv, "'a", "''a"},
    {lw_append_gnuplot, "`x` @y \"z\" \\ 5%", "\"\\140x\\140 \\100y \\\"z\\\" \\\\ 5%\""},
    {lw_append_gnuplot_tic, "5%", "\"5%%\""},
    {lw_append_dot, "\\N &lt; \"", "\"\\\\N &amp;lt; \\\"\""},
};

START_TEST(text_is_escaped)
{
    g_autoptr(GString) out = g_string_new(NULL);
    escapes[_i].append(out, escapes[_i].text);
    ck_assert_str_eq(out->str, escapes[_i].expected);
}
END_TEST

START_TEST(columns_are_aligned_by_width_and_hold_no_controls)
{
    g_autoptr(lw_table) table = lw_table_new(2);
    lw_table_left(table, "été");
    lw_table_right(table, "1");
    lw_table_end_row(table);
    lw_table_left(table, "a\033bcd");
    lw_table_right(table, "100");
    lw_table_end_row(table);
    g_autoptr(GString) out = g_string_new(NULL);
    lw_table_append(table, 1, out);
    ck_assert_str_eq(out->str, " été      1\n a bcd  100\n");
}
END_TEST

START_TEST(a_rounded_value_never_looks_like_its_threshold)
{
    lw_outcome near = {LW_FAILS, true, true, .value = 0.74999996, .threshold = 0.75};
    ck_assert_str_eq(lw_format_value(&near).text, "0.74999996");
    ck_assert_str_eq(lw_format_margin(&near).text, "-4e-08");
    lw_outcome far = {LW_HOLDS, true, true, .value = 0.812345678, .threshold = 0.75};
    ck_assert_str_eq(lw_format_value(&far).text, "0.812346");
    ck_assert_str_eq(lw_format_margin(&far).text, "+0.0623");
    ck_assert_str_eq(lw_format_count(1966128).text, "1,966,128");
}
END_TEST

static const struct {
    lw_answer answer;
    const char *text, *json;
} answers[] = {
    {{.property = "p", .kind = LW_ANSWER_TRUTH, .truth = LW_UNDECIDED},
     "p\n  unknown\n",
     "{\"property\": \"p\", \"value\": \"unknown\"}"},
    {{.property = "p", .kind = LW_ANSWER_NUMBER, .value = INFINITY, INFINITY, INFINITY},
     "p\n  inf\n",
     "{\"property\": \"p\", \"value\": \"inf\", \"lower\": \"inf\", \"upper\": \"inf\"}"},
    {{.property = "p", .kind = LW_ANSWER_RANGE, .lower = 0.25, 1, .least = 0.5, 1},
     "p\n  from 0.5 to 1  within [0.25, 1]\n",
     "{\"property\": \"p\", \"value\": null, \"range\": [0.5, 1.0], \"lower\": 0.25, "
     "\"upper\": 1.0}"},
    {{.property = "p",
      .kind = LW_ANSWER_MINIMAL,
      .budget_count = 2,
      .resource_count = 2,
      .resources = (const char *const[]){"a", "b"},
      .budgets = (const uint64_t[]){2, 4, 5, 3}},
     "p\n  minimal (a,b) = (2,4), (5,3)\n",
     "{\"property\": \"p\", \"value\": null, \"resources\": [\"a\", \"b\"], "
     "\"minimal\": [[2, 4], [5, 3]]}"},
};

START_TEST(each_kind_of_answer_has_its_text_and_json)
{
    g_autofree char *text = lw_answer_text(&answers[_i].answer);
    g_autofree char *json = lw_answer_json(&answers[_i].answer);
    ck_assert_str_eq(text, answers[_i].text);
    ck_assert_str_eq(json, answers[_i].json);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_is_escaped, 0, G_N_ELEMENTS(escapes));
    tcase_add_test(tests, columns_are_aligned_by_width_and_hold_no_controls);
    tcase_add_test(tests, a_rounded_value_never_looks_like_its_threshold);
    tcase_add_loop_test(tests, each_kind_of_answer_has_its_text_and_json, 0, G_N_ELEMENTS(answers));
}
