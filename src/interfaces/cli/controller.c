/* leeway controller */
#include "cli.h"

static void print_text(void *user, const char *text)
{
    cli_run *run = user;
    g_string_append(run->out, text);
    if (!cli_flush(run))
        lw_context_cancel(run->context);
}

static bool choose_format(const cli_run *run, const char *path, bool *json, lw_error *err)
{
    const char *ending = path ? cli_ending(path) : "";
    *json = run->flags[CLI_JSON] || g_ascii_strcasecmp(ending, ".json") == 0;
    if (!*ending || g_ascii_strcasecmp(ending, *json ? ".json" : ".csv") == 0)
        return true;
    return cli_fail(err, LW_BAD_INPUT, "'%s' must end in %s", path,
                    *json ? ".json, since --json is given" : ".csv or .json");
}

static bool export_controller(cli_run *run, lw_error *err)
{
    const char *path = cli_text(run, CLI_OUTPUT_FILE);
    bool json;
    if (!choose_format(run, path, &json, err))
        return false;
    lw_export to = {.requirement = cli_text(run, CLI_REQUIRE),
                    .json = json,
                    .path = path,
                    .write = print_text,
                    .user = run,
                    .max_margin = run->flags[CLI_MAX_MARGIN]};
    return cli_load(run, err) && lw_instance_export_controller(run->instance, NULL, &to, err);
}

const cli_command cli_controller = {
    .name = "controller",
    .usage = "STUDY|MODEL [PROPERTIES]",
    .summary = "export the optimal controller as CSV or JSON",
    .description =
        "Lists what the optimal controller of an mdp or a pta, or the winning team of a game, "
        "does\n"
        "wherever it has something to decide, for the node of a study that --at names or for a\n"
        "property. It prints CSV, unless --json is given or -o names a .json file.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH(CLI_AT) | CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_REQUIRE) |
               CLI_WITH(CLI_MAX_MARGIN) | CLI_WITH(CLI_JSON) | CLI_WITH(CLI_OUTPUT_FILE),
    .run = export_controller,
};
