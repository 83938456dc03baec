/* Models and studies, read as the command line asks. */
#include "cli.h"

lw_query cli_query(const cli_run *run)
{
    return (lw_query){
        .model = run->arguments[0],
        .property_file = run->arguments[1],
        .properties = (const char *const *)run->values[CLI_PROPERTY],
        .constants = cli_text(run, CLI_CONST),
        .agents = cli_text(run, CLI_AGENTS),
        .faults = cli_text(run, CLI_FAULTS),
        .faulty = cli_text(run, CLI_FAULTY),
    };
}

lw_study *cli_load_study(const cli_run *run, const char *path, lw_error *err)
{
    lw_study_flags flags = {.constants = cli_text(run, CLI_CONST), .only = cli_text(run, CLI_ONLY)};
    return lw_study_load(run->context, path, &flags, err);
}

bool cli_load_if_study(const cli_run *run, lw_study **study, lw_error *err)
{
    lw_query query = cli_query(run);
    *study = NULL;
    if (!g_str_has_suffix(query.model, ".lattice"))
        return !cli_text(run, CLI_AT) ||
               cli_fail(err, LW_BAD_INPUT, "--at is for a study, whose name ends in .lattice");
    if (query.property_file || query.properties)
        return cli_fail(err, LW_BAD_INPUT, "a study has its own properties, and takes no others");
    *study = cli_load_study(run, query.model, err);
    return *study;
}
