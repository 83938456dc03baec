/* leeway explain */
#include "cli.h"

static bool explain(cli_run *run, lw_error *err)
{
    lw_query query = cli_query(run);
    lw_study *study;
    if (!cli_load_if_study(run, &study, err))
        return false;
    char *text = study ? lw_study_explain(study, cli_text(run, CLI_AT), err)
                       : lw_model_explain(run->context, &query, err);
    lw_study_free(study);
    if (!text)
        return false;
    cli_put(run, text);
    return true;
}

const cli_command cli_explain = {
    .name = "explain",
    .usage = "STUDY|MODEL [PROPERTIES]",
    .summary = "say why a node or a property holds or fails",
    .description =
        "Explains the node of a study that --at names, or the properties of a model. For a\n"
        "PRISM model, or a swarm of a given size, it shows the worst starts, a likely failing\n"
        "run, and what one step along each axis gains. For a game it lists the winning strategy,\n"
        "or how it is defeated. For faults and for all sizes it gives the proof or the trace.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH_SWARM | CLI_WITH(CLI_AT) | CLI_WITH(CLI_PROPERTY),
    .run = explain,
};
