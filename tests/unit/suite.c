#include "suite.h"

#include <stdlib.h>

lw_context *test_context;

static void open_context(void)
{
    test_context = lw_context_new();
}

static void close_context(void)
{
    lw_context_free(test_context);
}

int main(void)
{
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, open_context, close_context);
    add_tests(tests);
    Suite *suite = suite_create("leeway");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
