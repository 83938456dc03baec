/* A program that embeds leeway may use a locale with a decimal comma, and pass it on to gnuplot. */
#include <glib/gstdio.h>
#include <locale.h>

#include "leeway/leeway.h"
#include "suite.h"

static void run(const char *const *argv)
{
    int status;
    ck_assert(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                           &status, NULL));
    ck_assert_msg(status == 0, "%s failed", argv[0]);
}

static void write_everything(const char *folder)
{
    lw_error err;
    lw_study *study =
        lw_study_load(test_context, LW_SOURCE_DIR "/tests/format-1/every.lattice", NULL, &err);
    assert_ok(study, &err);
    lw_regress_options options = lw_regress_defaults();
    options.baselines = LW_SOURCE_DIR "/tests/format-1/sweep";
    lw_comparison *comparison = lw_study_compare(study, &options, &err);
    assert_ok(comparison, &err);
    ck_assert(lw_comparison_passes(comparison));
    const lw_results *results = lw_comparison_results(comparison);
    g_autofree char *page = g_build_filename(folder, "report.html", NULL);
    g_autofree char *path = g_build_filename(folder, "summary.txt", NULL);
    g_autofree char *summary = lw_results_summary(results);
    assert_ok(lw_results_write(results, folder, folder, &err), &err);
    assert_ok(lw_comparison_write_page(comparison, page, &err), &err);
    ck_assert(g_file_set_contents(path, summary, -1, NULL));
    lw_comparison_free(comparison);
    lw_study_free(study);
}

START_TEST(a_decimal_comma_changes_no_file)
{
    g_autofree char *folder = g_dir_make_tmp("leeway-XXXXXX", NULL);
    ck_assert_int_eq(g_chdir(folder), 0);
    write_everything("point");

    run((const char *[]){"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE", NULL});
    g_setenv("LOCPATH", folder, TRUE);
    g_setenv("LC_ALL", "de_DE", TRUE);
    ck_assert_ptr_nonnull(setlocale(LC_ALL, ""));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    write_everything("comma");

    run((const char *[]){"diff", "-r", "point", "comma", NULL});
    run((const char *[]){"rm", "-r", folder, NULL});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_decimal_comma_changes_no_file);
}
