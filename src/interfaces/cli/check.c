/* leeway check */
#include <stdio.h>

#include "cli.h"

typedef struct {
    cli_run *run;
    size_t count, drawn;
    lw_error drawing; /* why the first picture failed */
} printer;

static void print_answer(void *user, const lw_answer *answer)
{
    printer *to = user;
    cli_run *run = to->run;
    cli_put_result(run, run->flags[CLI_JSON] ? lw_answer_json(answer) : lw_answer_text(answer));
    const char *folder = cli_text(run, CLI_PARETO_PLOTS);
    to->count++;
    to->drawn += answer->kind == LW_ANSWER_PARETO;
    if (folder && to->drawing.status == LW_OK)
        lw_answer_draw(run->context, answer, folder, to->count, &to->drawing);
}

static bool check(cli_run *run, lw_error *err)
{
    printer to = {.run = run};
    bool ok = cli_load(run, err) && lw_instance_check(run->instance, NULL, print_answer, &to, err);
    cli_end_results(run, ok);
    if (to.drawing.status != LW_OK) {
        *err = to.drawing;
        return false;
    }
    if (ok && cli_text(run, CLI_PARETO_PLOTS) && !to.drawn)
        fputs("note: nothing was drawn, since no answer is a Pareto set\n", stderr);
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
    .options = CLI_WITH(CLI_CONTROLLER) | CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_PARETO_PLOTS) |
               CLI_WITH(CLI_JSON) | CLI_WITH_SWARM,
    .run = check,
};
