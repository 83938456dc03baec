/* When a pass also answers the points that later batches of a search may ask for. */
#include "oracles/prism/study.h"
#include "search/search.h"
#include "suite.h"
#include "written_study.h"

static const char WALK[] = "dtmc const double p; const n;\n"
                           "module m x : [0..n];\n"
                           "[] x<n -> p : (x'=x+1) + 1-p : true;\n"
                           "[] x=n -> true; endmodule\n";

typedef struct {
    lw_neighbours real;
    size_t count;
} counter;

static lw_constants *count_neighbour(const void *self, const uint32_t *point,
                                     lw_dimension dimension, uint64_t index, lw_error *err)
{
    counter *calls = (counter *)self;
    calls->count++;
    return calls->real.constants(calls->real.self, point, dimension, index, err);
}

/* The points that are prefetched while a search finds and verifies the frontier. */
static size_t prefetched_points(int length)
{
    lw_context_set_threads(test_context, 1);
    g_autofree char *text =
        g_strdup_printf("const n = %d; attribute p in 0.3..0.9 step 0.02 monotone;"
                        "attribute t in 6..55; require P>=0.85 [ F<=t x=6 ];",
                        length);
    lw_open_study *study = open_study(WALK, text);
    lw_neighbours *neighbours = &((lw_prism_study *)study->oracle.self)->neighbours;
    counter calls = {*neighbours, 0};
    neighbours->constants = count_neighbour;
    neighbours->self = &calls;
    lw_error err;
    lw_findings *found = lw_search_and_verify(test_context, study->lattice, &study->oracle,
                                              &(lw_search_options){0}, LW_VERIFICATION_WORK, &err);
    assert_ok(found, &err);
    ck_assert_uint_eq(found->assumed, 0);
    lw_findings_free(found);
    lw_study_file_close(study);
    return calls.count;
}

/* Otherwise verifying two points of each model takes longer than a sweep of all. */
START_TEST(tiny_models_answer_only_what_is_asked)
{
    ck_assert_uint_eq(prefetched_points(6), 0);
}
END_TEST

START_TEST(larger_models_answer_their_whole_pass)
{
    ck_assert_uint_gt(prefetched_points(5000), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, tiny_models_answer_only_what_is_asked);
    tcase_add_test(tests, larger_models_answer_their_whole_pass);
}
