/* What the search for every size says when its budget runs out. */
#include "oracles/faults/decide.h"
#include "suite.h"

static const char model[] = "asynchronous = {go} agentEnvironment = {} globalSynchronous = {}"
                            "agent module M b : bool; [go] !b -> (b'=true); endmodule "
                            "environment module V endmodule";

static char *decide(const char *property, uint64_t effort, lw_verdict expected)
{
    lw_error err;
    lw_vocabulary *vocabulary = lw_vocabulary_new(test_context, "m.asf", model, &err);
    const lw_actlk *formula =
        vocabulary ? lw_actlk_read(vocabulary, property, LW_NOWHERE, &err) : NULL;
    assert_ok(formula, &err);
    lw_constants *constants = lw_constants_new(vocabulary->scope, NULL, 0, &err);
    lw_fault_question question = {formula, &(lw_fault_rules){0}, constants, .effort = effort};
    lw_fault_result result;
    GString *details = g_string_new(NULL);
    assert_ok(lw_faults_decide(&question, &result, details, &err), &err);
    ck_assert_int_eq(result.verdict, expected);
    lw_constants_free(constants);
    lw_vocabulary_free(vocabulary);
    return g_string_free(details, FALSE);
}

START_TEST(sizes_that_hold_prove_nothing)
{
    const char *property = "A [ G count(b)<60 ]";
    g_autofree char *first = decide(property, 1 << 15, LW_UNDECIDED);
    g_autofree char *again = decide(property, 1 << 15, LW_UNDECIDED);
    ck_assert_str_eq(first, again);
    ck_assert_ptr_nonnull(strstr(first, "It holds for every swarm of up to"));
    ck_assert_ptr_nonnull(strstr(first, "with the state equation gives no proof"));
    g_autofree char *refuted = decide(property, 1 << 17, LW_FAILS);
    ck_assert_ptr_nonnull(strstr(refuted, "It fails for 60 agents"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_that_hold_prove_nothing);
}
