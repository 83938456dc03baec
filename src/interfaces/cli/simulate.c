/* leeway simulate */
#include <string.h>

#include "cli.h"

static void print_estimate(void *user, const lw_simulated *estimate)
{
    cli_run *run = user;
    cli_put_result(run, run->flags[CLI_JSON] ? lw_simulated_json(estimate)
                                             : lw_simulated_text(estimate));
}

static bool read_confidence(const char *text, double *confidence, lw_error *err)
{
    char *rest;
    *confidence = g_ascii_strtod(text, &rest);
    if (*rest == '%') {
        *confidence /= 100;
        rest++;
    }
    return (!*rest && *confidence > 0) ||
           cli_fail(err, LW_BAD_INPUT, "--confidence takes a share such as 0.99 or 99%%, not '%s'",
                    text);
}

static bool read_building(const char *text, lw_building *building, lw_error *err)
{
    static const char *const words[] = {
        [LW_BUILD_AUTO] = "auto", [LW_BUILD_ALWAYS] = "always", [LW_BUILD_NEVER] = "never"};
    for (*building = 0; *building < G_N_ELEMENTS(words); ++*building)
        if (strcmp(text, words[*building]) == 0)
            return true;
    return cli_fail(err, LW_BAD_INPUT, "--build takes auto, always or never, not '%s'", text);
}

static bool read_options(const cli_run *run, lw_simulation *simulation, lw_error *err)
{
    const char *confidence = cli_text(run, CLI_CONFIDENCE), *building = cli_text(run, CLI_BUILD);
    *simulation = (lw_simulation){.requirement = cli_text(run, CLI_REQUIRE)};
    return cli_count(run, CLI_RUNS, LW_MAX_RUNS, &simulation->runs, err) &&
           cli_count(run, CLI_STEPS, INT64_MAX, &simulation->steps, err) &&
           (g_strcmp0(cli_text(run, CLI_SEED), "0") == 0 ||
            cli_count(run, CLI_SEED, INT64_MAX, &simulation->seed, err)) &&
           (!confidence || read_confidence(confidence, &simulation->confidence, err)) &&
           (!building || read_building(building, &simulation->building, err));
}

static bool simulate(cli_run *run, lw_error *err)
{
    lw_simulation simulation;
    bool ok = read_options(run, &simulation, err) && cli_load(run, err) &&
              lw_instance_simulate(run->instance, NULL, &simulation, print_estimate, run, err);
    cli_end_results(run, ok);
    return ok;
}

const cli_command cli_simulate = {
    .name = "simulate",
    .usage = "STUDY|MODEL [PROPERTIES]",
    .summary = "estimate a node or a property from random runs",
    .description =
        "Makes random runs from the worst start, under the optimal controller if there are "
        "choices,\n"
        "and gives a confidence interval. A large dtmc or ctmc is simulated without being built.",
    .least_arguments = 1,
    .most_arguments = 2,
    .options = CLI_WITH(CLI_CONTROLLER) | CLI_WITH_SWARM | CLI_WITH(CLI_AT) |
               CLI_WITH(CLI_PROPERTY) | CLI_WITH(CLI_REQUIRE) | CLI_WITH(CLI_RUNS) |
               CLI_WITH(CLI_STEPS) | CLI_WITH(CLI_SEED) | CLI_WITH(CLI_CONFIDENCE) |
               CLI_WITH(CLI_BUILD) | CLI_WITH(CLI_JSON),
    .run = simulate,
};
