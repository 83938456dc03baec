/* A controller that was made for one model, applied to another. */
#include "checker/evaluate.h"
#include "controllers/decisions.h"
#include "language/constants.h"
#include "suite.h"

/* Only the target of `go` differs. From s=1 no time passes until `back`. */
#define MODEL                                                                                      \
    "pta module m s:[0..2]; x:clock; invariant (s<2 => x<=0) endinvariant "                        \
    "[go] s=0 -> (s'=%d); [stop] s=0 -> 0.5:(s'=2) + 0.5:(s'=0); [back] s=1 -> (s'=0); endmodule"

typedef struct {
    lw_model *model;
    lw_constants *constants;
    lw_space *space;
    lw_checker *checker;
    lw_question question;
    const lw_set *starts;
    lw_synthesis synthesis;
} fixture;

static void fixture_init(fixture *in, int target)
{
    lw_error err;
    g_autofree char *text = g_strdup_printf(MODEL, target);
    *in = (fixture){.model = lw_model_parse(test_context, "m.prism", text, &err)};
    assert_ok(in->model, &err);
    const lw_property *property =
        lw_property_parse(in->model, "Pmax=? [ F s=2 ]", LW_NOWHERE, &err);
    assert_ok(property, &err);
    in->constants = lw_constants_new(in->model, NULL, 0, &err);
    in->space = lw_space_build(test_context, in->model, in->constants, NULL, &err);
    in->checker = in->space ? lw_checker_new(in->space, &err) : NULL;
    assert_ok(in->checker, &err);
    lw_eval_context eval = lw_eval_context_of(in->checker, in->constants);
    in->starts = lw_initial_state_set(&eval, &err);
    assert_ok(in->starts && lw_question_of(&in->question, &eval, property->expr, NULL, &err), &err);
}

static void fixture_clear(fixture *in)
{
    lw_synthesis_clear(&in->synthesis);
    lw_question_clear(&in->question);
    lw_checker_free(in->checker);
    lw_space_free(in->space);
    lw_constants_free(in->constants);
    lw_model_free(in->model);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fixture, fixture_clear)

static bool synthesise(fixture *in, const lw_decisions *decisions, lw_error *err)
{
    lw_synthesis_clear(&in->synthesis);
    return lw_synthesise(&in->synthesis, &in->question, in->starts, decisions, LW_NONE, err);
}

START_TEST(a_controller_may_not_stop_time_in_another_model)
{
    lw_error err;
    g_auto(fixture) direct, looping;
    fixture_init(&direct, 2);
    fixture_init(&looping, 1);
    g_auto(lw_decisions) go = {0}, stop = {0};
    assert_ok(synthesise(&direct, &go, &err) && lw_decisions_extend(&go, &direct.synthesis, &err),
              &err);
    assert_ok(synthesise(&looping, &stop, &err) &&
                  lw_decisions_extend(&stop, &looping.synthesis, &err),
              &err);

    assert_ok(synthesise(&looping, &stop, &err), &err);
    ck_assert(looping.synthesis.values[0].lower == 1);
    ck_assert_ptr_eq(looping.synthesis.posed.objective.allowed, looping.synthesis.allowed);

    ck_assert(!synthesise(&looping, &go, &err));
    assert_error(&err, LW_UNSUPPORTED, "stops time");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_controller_may_not_stop_time_in_another_model);
}
