/* Models and studies, read as the command line asks. */
#include "cli.h"

lw_query cli_query(const cli_run *run)
{
    return (lw_query){
        .model = run->arguments[0],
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
