/* leeway report */
#include "cli.h"

static char *page_path(const cli_run *run, const lw_study *study)
{
    const char *given = cli_text(run, CLI_PAGE);
    if (!given)
        return g_build_filename("plots", lw_study_name(study), "report.html", NULL);
    bool file = g_str_has_suffix(given, ".html") || g_str_has_suffix(given, ".htm");
    return file ? g_strdup(given) : g_build_filename(given, "report.html", NULL);
}

static bool report(cli_run *run, lw_error *err)
{
    lw_regress_options options;
    if (!cli_regress_options(run, &options, err))
        return false;
    g_autoptr(lw_study) study = cli_load_study(run, run->arguments[0], err);
    if (!study)
        return false;
    g_autofree char *path = page_path(run, study);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!lw_folder_check(folder, err))
        return false;
    g_autoptr(lw_comparison) comparison = cli_compare(run, study, &options, err);
    if (!comparison || !lw_comparison_write_page(comparison, path, err))
        return false;
    lw_study_drop_journal(study);
    g_string_append_printf(run->out, "The report is in %s\n", path);
    return true;
}

const cli_command cli_report = {
    .name = "report",
    .usage = "STUDY",
    .summary = "write one HTML page about a study",
    .description = "Computes a study, and writes one page with its frontiers, plots, margins and\n"
                   "cliff edges, and the difference from its baseline. The page works offline.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = CLI_WITH_BASELINE | CLI_WITH(CLI_PAGE),
    .run = report,
};
