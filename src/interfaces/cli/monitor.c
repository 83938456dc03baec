/* leeway monitor */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_monitor, lw_monitor_free)

/* A signal that comes just before a wait is noticed after so long. */
#define WAIT_MILLISECONDS 1000

static void print_reply(void *user, const char *line, const lw_error *rejected)
{
    cli_run *run = user;
    if (rejected)
        fprintf(stderr, "standard input:%d: skipped: %s\n", rejected->line, rejected->message);
    g_string_append(run->out, line);
    if (!cli_flush(run))
        lw_context_cancel(run->context);
}

static bool follow_input(cli_run *run, lw_monitor *monitor, lw_error *err)
{
    char bytes[4096];
    for (ssize_t count = 0;
         lw_monitor_feed(monitor, bytes, MAX(count, 0), print_reply, run, err);) {
        count = 0;
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, WAIT_MILLISECONDS) <= 0)
            continue;
        count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count == 0)
            return lw_monitor_feed(monitor, "\n", 1, print_reply, run, err);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return cli_fail(err, LW_SYSTEM, "cannot read standard input: %s", g_strerror(errno));
    }
    return false;
}

static bool monitor(cli_run *run, lw_error *err)
{
    const char *state = cli_text(run, CLI_STATE);
    if (state && run->flags[CLI_NO_STATE])
        return cli_fail(err, LW_BAD_INPUT, "--state and --no-state exclude each other");
    lw_context_set_progress(run->context, NULL, NULL);
    g_autoptr(lw_study) study = cli_load_study(run, run->arguments[0], err);
    if (!study)
        return false;
    g_autofree char *usual =
        g_build_filename("results", lw_study_name(study), "monitor.state", NULL);
    lw_monitor_options options = {.at = cli_text(run, CLI_AT),
                                  .controller = cli_text(run, CLI_SAVE_CONTROLLER)};
    if (!run->flags[CLI_NO_STATE])
        options.state = state ? state : usual;
    g_autoptr(lw_monitor) watching = lw_monitor_new(study, &options, err);
    return watching && follow_input(run, watching, err);
}

const cli_command cli_monitor = {
    .name = "monitor",
    .usage = "STUDY",
    .summary = "keep a study verified while its fault rates drift",
    .description =
        "Reads events from standard input and writes a decision for each, as JSON Lines:\n"
        "whether the node in force still holds, and the most demanding node that does.\n"
        "The study declares what is estimated, as in 'estimate q weight 100;'. An event is one of\n"
        "  {\"estimate\": \"q\", \"attempts\": 20, \"faults\": 3}\n"
        "  {\"network\": \"lift\", \"symptoms\": {\"slow\": true, \"hot\": false}}",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = CLI_WITH(CLI_ONLY) | CLI_WITH(CLI_AT) | CLI_WITH(CLI_STATE) |
               CLI_WITH(CLI_NO_STATE) | CLI_WITH(CLI_SAVE_CONTROLLER),
    .run = monitor,
};
