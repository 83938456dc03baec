/* leeway check */
#include "cli.h"

static void print_answer(void *user, const lw_answer *answer)
{
    cli_run *run = user;
    cli_put(run, lw_answer_text(answer));
    if (!cli_flush(run))
        lw_context_cancel(run->context);
}

static void list_answer(void *user, const lw_answer *answer)
{
    cli_run *run = user;
    g_string_append(run->out, run->out->len ? ",\n  " : "{\"results\": [\n  ");
    cli_put(run, lw_answer_json(answer));
}

static bool check(cli_run *run, lw_error *err)
{
    lw_query query = cli_query(run);
    if (!run->flags[CLI_JSON])
        return lw_model_check(run->context, &query, print_answer, run, err);

    bool ok = lw_model_check(run->context, &query, list_answer, run, err);
    if (run->out->len)
        g_string_append(run->out, "\n]}\n");
    else if (ok)
        g_string_append(run->out, "{\"results\": []}\n");
    return ok;
}

const cli_command cli_check = {
    .name = "check",
    .usage = "MODEL [PROPERTIES]",
    .summary = "check properties of one model",
    .description =
        "Checks properties of a PRISM model, a game or a swarm. Every number comes with\n"
        "bounds that hold the true value.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_JSON) | CLI_WITH_SWARM,
    .run = check,
};
