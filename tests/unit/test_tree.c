/* Decision trees through the public API. tests/cli/test_trees.py replays their C. */
#include <glib.h>

#include "leeway/leeway.h"
#include "suite.h"

/* To walk is better at x=1 and x=2, and to jump at x=3. */
static const char walk[] =
    "mdp module m x : [0..4] init 1;\n"
    "  [walk] x>0 & x<4 -> (x=3 ? 0.1 : 1) : (x'=x+1) + (x=3 ? 0.9 : 0) : (x'=0);\n"
    "  [jump] x>0 & x<4 -> x/4 : (x'=4) + 1-x/4 : (x'=0);\n"
    "endmodule";

static const struct {
    const char *property;
    size_t nodes;
    double value;
} cases[] = {{"Pmax>=0.75 [ F x=4 ]", 3, 0.75}, {"Pmax>=0.05 [ F x=4 ]", 1, 0.1}};

START_TEST(a_tree_spends_its_margin_and_outlives_the_model)
{
    lw_error err;
    lw_instance *model = lw_instance_load(test_context, &(lw_source){.text = walk}, &err);
    assert_ok(model, &err);
    lw_tree *tree = lw_instance_tree(model, cases[_i].property, NULL, &err);
    assert_ok(tree, &err);
    lw_instance_free(model);
    ck_assert_uint_eq(tree->node_count, cases[_i].nodes);
    ck_assert_uint_eq(tree->check_count, 1);
    ck_assert_int_eq(tree->checks->outcome.verdict, LW_HOLDS);
    ck_assert_double_eq_tol(tree->checks->outcome.value, cases[_i].value, 1e-9);
    ck_assert_double_eq_tol(tree->checks->table_value, 0.75, 1e-9);
    char *texts[] = {lw_tree_c(tree, "pilot"), lw_tree_json(tree), lw_tree_draw(tree, &err)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        ck_assert_ptr_nonnull(strstr(texts[i], "walk"));
        lw_text_free(texts[i]);
    }
    ck_assert(!lw_tree_save(tree, "tree.csv", &err));
    assert_error(&err, LW_BAD_INPUT, "must end in");
    lw_tree_free(tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_tree_spends_its_margin_and_outlives_the_model, 0,
                        G_N_ELEMENTS(cases));
}
