/* The progress bar. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"

#define BAR_WIDTH 24
#define ERASE_LINE "\r\033[K"
/* A quick command draws nothing. */
#define FIRST_DELAY (200 * G_TIME_SPAN_MILLISECOND)
#define REDRAW_DELAY (100 * G_TIME_SPAN_MILLISECOND)

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void draw(void *user, const char *stage, uint64_t done, uint64_t total)
{
    cli_progress *progress = user;
    gint64 now = g_get_monotonic_time();
    if (now < progress->next_drawing)
        return;
    *progress = (cli_progress){.next_drawing = now + REDRAW_DELAY, .visible = true};

    g_autoptr(GString) line = g_string_new(stage);
    if (total) {
        double share = MIN((double)done / (double)total, 1);
        g_string_append(line, " [");
        for (int i = 0; i < BAR_WIDTH; i++)
            g_string_append_c(line, i < share * BAR_WIDTH ? '#' : '.');
        g_string_append_printf(line, "] %3d%%  %" PRIu64 "/%" PRIu64, (int)(100 * share), done,
                               total);
    } else {
        g_string_append_printf(line, " %" PRIu64, done);
    }
    /* A line that wraps could not be erased. */
    fprintf(stderr, ERASE_LINE "%.*s", terminal_width() - 1, line->str);
}

void cli_progress_start(cli_progress *progress, lw_context *context)
{
    *progress = (cli_progress){.next_drawing = g_get_monotonic_time() + FIRST_DELAY};
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        lw_context_set_progress(context, draw, progress);
}

void cli_progress_erase(cli_progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    progress->visible = false;
}
