/* Study files: values, names, flags and errors. */
#include "suite.h"
#include "written_study.h"

static const char MODEL[] = "mdp\n"
                            "const int N = 4; const M = 2*N; const double p = 0.5;\n"
                            "const idle; const shown;\n"
                            "formula far = x=N; label \"seen\" = x=shown;\n"
                            "module m x : [0..M]; [] true -> p : (x'=min(x+1,M)) + 1-p : true;\n"
                            "endmodule\n";

#define REQUIRE "require Pmax>=0.5 [ F far ];"
#define USE_A "require Pmax>=0.5 [ F x>a ];"

static char *values_of(const lw_axis *axis)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < axis->size; i++) {
        lw_formatted buffer;
        const char *value = lw_axis_text(axis, i, &buffer);
        uint32_t found;
        ck_assert(lw_axis_find(axis, value, &found) && found == i);
        g_string_append_printf(text, "%s%s", i ? " " : "", value);
    }
    return g_string_free(text, false);
}

static const struct {
    const char *written, *only, *values;
} value_cases[] = {
    {"1..4", NULL, "1 2 3 4"},
    {"2..-1", NULL, "2 1 0 -1"},
    {"14..5 step 4", NULL, "14 10 6"},
    {"0.1..0.5 step 0.1", NULL, "0.1 0.2 0.3 0.4 0.5"},
    {"0..1 step 1/3", NULL, "0 0.3333333333333333 0.6666666666666666 1"},
    {"1..1000 times 10", NULL, "1 10 100 1000"},
    {"8..1 times 4", NULL, "8 2"},
    {"10..1 times 4", NULL, "10 2.5"},
    {"0.001..0.1 times 10", NULL, "0.001 0.01 0.1"},
    {"1..4 times pow(2.0, 0.5)", NULL, "1 1.4142135623731 2 2.82842712474619 4"},
    {"{3, 1, 2.5,}", NULL, "3 1 2.5"},
    {"N-1..M step N/2", NULL, "3 5 7"},
    {"1..9", "a=2..4", "2 3 4"},
    {"9..1", "a=2.5..4,8,a=3", "8 4 3"},
    {"{5, 1, 3, 9}", "a=3..6", "5 3"},
    {"0..1 step 0.125", " a = 1/2, 0.250", "0.25 0.5"},
};

START_TEST(values_are_exact)
{
    g_autofree char *text = g_strdup_printf("attribute a in %s;" USE_A, value_cases[_i].written);
    lw_error err;
    lw_open_study *study =
        try_study((written_study){MODEL, text, .flags.only = value_cases[_i].only}, &err);
    assert_ok(study, &err);
    g_autofree char *values = values_of(&study->lattice->axes[0]);
    ck_assert_str_eq(values, value_cases[_i].values);
    lw_study_file_close(study);
}
END_TEST

START_TEST(huge_axes_are_not_listed)
{
    lw_open_study *study = open_study(MODEL, "attribute p in 1e-9..0.999999999 step 1e-9;"
                                             "attribute t in 1000000000..1;"
                                             "require Pmax>=0.5 [ F<=t far ];");
    const lw_lattice *lattice = study->lattice;
    ck_assert_uint_eq(lw_lattice_node_count(lattice), 999999999000000000);
    uint32_t point[LW_MAX_AXES];
    lw_error err;
    assert_ok(lw_lattice_parse_point(lattice, "t=7,p=0.3", point, &err), &err);
    ck_assert_uint_eq(point[0], 299999999);
    ck_assert_uint_eq(lw_axis_rank(&lattice->axes[1], point[1]), 6);
    ck_assert(!lw_lattice_parse_point(lattice, "t=7", point, &err));
    assert_error(&err, LW_BAD_INPUT, "'p' needs a value");
    lw_study_file_close(study);
}
END_TEST

/* `^` stands just before the place that the error must name. */
static const struct {
    const char *study, *cause;
    lw_status status;
} error_cases[] = {
    {"^atribute a in 1..2;", "did you mean 'attribute'", LW_BAD_INPUT},
    {"^model \"other\";", "already given at line 1", LW_BAD_INPUT},
    {"attribute a in 1..2;^", "no requirement", LW_BAD_INPUT},
    {"attribute a in ^{};", "empty", LW_BAD_INPUT},
    {"attribute a in ^{1, 2, 1.0};" USE_A, "the value 1 twice", LW_BAD_INPUT},
    {"attribute a in {1, ^true};" USE_A, "must be a number", LW_BAD_INPUT},
    {"attribute a in ^1..5 step 0;" USE_A, "must be positive", LW_BAD_INPUT},
    {"attribute N in ^1..4 step 0.5;" REQUIRE, "these values are doubles", LW_BAD_INPUT},
    {"attribute a in ^0.1..0.9;" USE_A, "needs a step", LW_BAD_INPUT},
    {"attribute a in ^0..8 times 2;" USE_A, "must be positive", LW_BAD_INPUT},
    {"attribute a in ^1..8 times 1;" USE_A, "greater than 1", LW_BAD_INPUT},
    {"attribute a in ^0..1 step 1e-10;" USE_A, "limit", LW_UNSUPPORTED},
    {"attribute a in ^1..2 times 1.0000001;" USE_A, "limit", LW_UNSUPPORTED},
    {"attribute N in 1..2; attribute a in 1..^M;" USE_A, "changes with an axis", LW_BAD_INPUT},
    {"attribute b in 1..2; const c = b; attribute a in 1..^c;" USE_A, "an axis", LW_BAD_INPUT},
    {"attribute a in 1..2; const ^a = 3;" USE_A, "already given", LW_BAD_INPUT},
    {"scenario a in 1..2 ^keep x<a;" REQUIRE, "only an attribute", LW_BAD_INPUT},
    {"attribute a in 1..2 keep x<a ^enforce x<a;" REQUIRE, "at most one", LW_BAD_INPUT},
    {"attribute a in 1..2 keep ^a;" REQUIRE, "must be a bool", LW_BAD_INPUT},
    {"attribute z in {\"a\": ^x} keep z;" REQUIRE, "must be a bool", LW_BAD_INPUT},
    {"attribute ^M in 1..2;" REQUIRE, "derived from others", LW_BAD_INPUT},
    {"const ^M = 3;" REQUIRE, "derived from others", LW_BAD_INPUT},
    {"const double ^N = 3;" REQUIRE, "the type int", LW_BAD_INPUT},
    {"attribute ^a in 1..2;" REQUIRE, "nothing uses 'a'", LW_BAD_INPUT},
    {"const ^idle = 1;" REQUIRE, "nothing uses 'idle'", LW_BAD_INPUT},
    {"attribute ^shown in 1..2;" REQUIRE, "nothing uses 'shown'", LW_BAD_INPUT},
    {"attribute ^x in 1..2;" REQUIRE, "already a variable", LW_BAD_INPUT},
    {"const ^far = 1;" REQUIRE, "already a formula", LW_BAD_INPUT},
    {"scenario ^margin in 1..2;" REQUIRE, "column of the output", LW_BAD_INPUT},
    {"const a = b; const b = ^a;" USE_A, "in terms of itself", LW_BAD_INPUT},
    {"require ^Pmax=? [ F far ];", "give it a threshold", LW_BAD_INPUT},
    {"require r: true; require ^r: true;", "already given", LW_BAD_INPUT},
    {REQUIRE "require ^Pmin=? [ F x=1 ] = 0;", "share its controller", LW_UNSUPPORTED},
    {"attribute a in 1..2; design \"d\" at ^a=3;" USE_A, "has no value 3", LW_BAD_INPUT},
    {"attribute a in 1..2; attribute N in 1..2; design ^\"d\" at a=1;" USE_A, "'N' needs",
     LW_BAD_INPUT},
    {"forall a in 1..2; design \"d\" at ^a=1;" USE_A, "every value", LW_BAD_INPUT},
    {"scenario a in 1..2; priority ^a;" USE_A, "no attribute", LW_BAD_INPUT},
    {"attribute a in 1..2; priority a, ^a;" USE_A, "twice", LW_BAD_INPUT},
    {"properties ^\"absent.props\";" REQUIRE, "absent.props", LW_BAD_INPUT},
    {"agents ^3,2;" REQUIRE, "for swarms", LW_BAD_INPUT},
};

START_TEST(errors_name_their_place)
{
    g_auto(GStrv) halves = g_strsplit(error_cases[_i].study, "^", 2);
    g_autofree char *text = g_strjoinv("", halves);
    lw_error err;
    ck_assert_msg(!try_study((written_study){.model = MODEL, .study = text}, &err), "%s", text);
    assert_error(&err, error_cases[_i].status, error_cases[_i].cause);
    ck_assert(g_str_has_suffix(err.file, "s.lattice"));
    ck_assert_int_eq(err.line, 2);
    ck_assert_int_eq(err.column, strlen(halves[0]) + 1);
}
END_TEST

static const struct {
    lw_study_flags flags;
    const char *cause;
} flag_cases[] = {
    {{.constants = "a=1"}, "--only"},      {{.constants = "NN=1"}, "no constant 'NN'"},
    {{.constants = "M=1"}, "derived"},     {{.only = "b=1"}, "no axis 'b'"},
    {{.only = "a=7..9"}, "it has 1, 2"},   {{.only = "1"}, "the name of an axis"},
    {{.only = "a=1x"}, "has no value 1x"},
};

START_TEST(bad_flags_are_refused)
{
    lw_error err;
    written_study texts = {MODEL, "attribute a in 1..2;" USE_A, .flags = flag_cases[_i].flags};
    ck_assert(!try_study(texts, &err));
    assert_error(&err, LW_BAD_INPUT, flag_cases[_i].cause);
}
END_TEST

START_TEST(keywords_are_contextual)
{
    lw_open_study *study = open_study(
        "dtmc module m mean : bool; start : [0..1]; [] true -> true; endmodule",
        "const times = 2; attribute step in 1..times step 1 keep start < step;\r\n"
        "attribute keep in {false, true}; start mean = keep; require require: A [ G true ];");
    ck_assert(!study->syntax->mean);
    ck_assert_str_eq(study->lattice->requirements[0], "require");
    ck_assert_int_eq(study->lattice->axes[1].kind, LW_VALUES_BOOL);
    lw_study_file_close(study);
}
END_TEST

START_TEST(designs_and_priority_follow_a_restriction)
{
    lw_error err;
    lw_open_study *study = try_study(
        (written_study){
            MODEL,
            "attribute a in 1..5; scenario N in {3, 4};"
            "attribute z in {\"low, slow\": x<2, \"any\": true} keep z; priority z;"
            "design \"old\" at a=1, z=any; design \"new\" at z=\"low, slow\", a=4;" USE_A,
            .flags.only = "a=3..5,z=\"low, slow\""},
        &err);
    assert_ok(study, &err);
    const lw_lattice *lattice = study->lattice;
    ck_assert_uint_eq(lattice->priority[0], 2);
    ck_assert_uint_eq(lattice->priority[1], 0);
    ck_assert_uint_eq(lattice->design_count, 1);
    g_autofree char *point = lw_lattice_describe(lattice, lattice->designs[0].point);
    ck_assert_str_eq(point, "a=4, z=low, slow");
    lw_study_file_close(study);
}
END_TEST

START_TEST(the_record_has_the_study_as_resolved)
{
    lw_error err;
    lw_open_study *study =
        try_study((written_study){MODEL,
                                  "properties \"p.props\"; const N = 2; const shown = 0;"
                                  "const rho = 1; attribute T in 1..3 ; start mean x<2;"
                                  "require Pmax>=rho [ F<=T // the goal\n \"goal\" ];",
                                  "const int T; label \"goal\" = far; Pmax=? [ F<=T \"goal\" ]",
                                  {.constants = "rho=0.25,p=0.75"}},
                  &err);
    assert_ok(study, &err);
    g_autofree lw_outcome *outcomes = evaluate_all(study, &err);
    assert_ok(outcomes, &err);
    ck_assert_double_eq_tol(outcomes[0].value, 0.75 / 2, 1e-12);
    ck_assert_double_eq(outcomes[0].threshold, 0.25);
    json_auto_t *record = lw_study_file_describe(study);
    const char *value, *replaced, *requirement;
    int states, mean;
    ck_assert(!json_unpack(record, "{s{si} s{s{ss ss}} sb s{ss}}", "model", "states", &states,
                           "constants", "N", "value", &value, "default", &replaced, "mean", &mean,
                           "require", "r1", &requirement));
    ck_assert(states == 5 && mean && g_str_equal(value, "2") && g_str_equal(replaced, "4"));
    ck_assert_str_eq(requirement, "Pmax>=rho [ F<=T \"goal\" ]");
    ck_assert_uint_eq(study->notes->len, 3);
    ck_assert_str_eq(study->notes->pdata[0], "N = 2 replaces the model's default 4");
    lw_study_file_close(study);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_are_exact, 0, G_N_ELEMENTS(value_cases));
    tcase_add_test(tests, huge_axes_are_not_listed);
    tcase_add_loop_test(tests, errors_name_their_place, 0, G_N_ELEMENTS(error_cases));
    tcase_add_loop_test(tests, bad_flags_are_refused, 0, G_N_ELEMENTS(flag_cases));
    tcase_add_test(tests, keywords_are_contextual);
    tcase_add_test(tests, designs_and_priority_follow_a_restriction);
    tcase_add_test(tests, the_record_has_the_study_as_resolved);
}
