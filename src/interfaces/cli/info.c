/* leeway info */
#include "cli.h"

static bool info(cli_run *run, lw_error *err)
{
    lw_model_info model = {0};
    bool ok = cli_load(run, err) && lw_instance_inspect(run->instance, &model, err);
    if (ok)
        cli_put(run,
                run->flags[CLI_JSON] ? lw_model_info_json(&model) : lw_model_info_text(&model));
    lw_model_info_clear(&model);
    return ok;
}

const cli_command cli_info = {
    .name = "info",
    .usage = "MODEL",
    .summary = "print a model's size, variables and deadlocks",
    .description =
        "Builds all the reachable states of a model, and says what it has. A swarm tracks the\n"
        "agents that the properties of -p name.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_JSON) | CLI_WITH_SWARM,
    .run = info,
};
