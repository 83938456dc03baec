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
                    *json ? ".json, since --json is given" : ".csv, .json, .c, .svg, .png or .dot");
}

static bool export_tree(cli_run *run, const char *path, lw_error *err)
{
    if (run->flags[CLI_MAX_MARGIN])
        return cli_fail(err, LW_BAD_INPUT, "--max-margin is for a table; a tree spends the margin");
    if ((path && !lw_tree_check_path(path, err)) || !cli_load(run, err))
        return false;
    lw_tree *tree = lw_instance_tree(run->instance, NULL, cli_text(run, CLI_REQUIRE), err);
    bool ok = tree && (!path || lw_tree_save(tree, path, err));
    if (ok)
        cli_put(run, path ? lw_tree_text(tree) : lw_tree_json(tree));
    lw_tree_free(tree);
    return ok;
}

static bool export_controller(cli_run *run, lw_error *err)
{
    const char *path = cli_text(run, CLI_OUTPUT_FILE);
    lw_error other;
    bool only_tree = path && g_ascii_strcasecmp(cli_ending(path), ".json") != 0 &&
                     lw_tree_check_path(path, &other);
    if (only_tree ? !run->flags[CLI_JSON] : run->flags[CLI_TREE])
        return export_tree(run, path, err);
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
    .summary = "export a controller as a table, a tree or C code",
    .description =
        "Lists what the optimal controller of an mdp or a pta, or the winning team of a game, "
        "does\n"
        "wherever it has something to decide, for the node of a study that --at names or for a\n"
        "property. It prints CSV, unless --json is given or -o names a .json file.\n"
        "With -o FILE.c, .svg, .png or .dot, it learns a small decision tree that still meets the\n"
        "thresholds, checks it, and prints the tree's own values. --tree gives that tree as JSON.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH(CLI_AT) | CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_REQUIRE) |
               CLI_WITH(CLI_MAX_MARGIN) | CLI_WITH(CLI_JSON) | CLI_WITH(CLI_TREE) |
               CLI_WITH(CLI_OUTPUT_FILE),
    .run = export_controller,
};
