/* leeway explain */
#include "cli.h"

static bool explain(cli_run *run, lw_error *err)
{
    lw_explanation *explanation =
        cli_load(run, err) ? lw_instance_explain(run->instance, NULL, err) : NULL;
    if (!explanation)
        return false;
    cli_put(run, lw_explanation_text(explanation));
    lw_explanation_free(explanation);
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
    .options =
        CLI_WITH(CLI_CONTROLLER) | CLI_WITH_SWARM | CLI_WITH(CLI_AT) | CLI_WITH(CLI_PROPERTY),
    .run = explain,
};
