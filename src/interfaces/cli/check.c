/* leeway check */
#include "cli.h"

static void print_answer(void *user, const lw_answer *answer)
{
    cli_run *run = user;
    cli_put_result(run, run->flags[CLI_JSON] ? lw_answer_json(answer) : lw_answer_text(answer));
}

static bool check(cli_run *run, lw_error *err)
{
    bool ok = cli_load(run, err) && lw_instance_check(run->instance, NULL, print_answer, run, err);
    cli_end_results(run, ok);
    return ok;
}

const cli_command cli_check = {
    .name = "check",
    .usage = "MODEL [PROPERTIES]",
    .summary = "check properties of one model",
    .description =
        "Checks properties of a PRISM model, a game or a swarm: those of -p, or else those\n"
        "of the file PROPERTIES. Every number comes with bounds that hold the true value.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_JSON) | CLI_WITH_SWARM,
    .run = check,
};
