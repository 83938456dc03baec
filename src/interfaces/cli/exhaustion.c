/* The libraries below leeway end the process when the system denies them memory or a thread: GLib
 * and GMP with a signal, and OpenMP with 1, which means a regression. The program gives its own
 * exit codes instead. As after a kill, the files of earlier runs stay whole. */
#include <gmp.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "cli.h"

/* With less, as under `ulimit -s unlimited`, the library would give deep input only one thread. */
#define STACK_BYTES ((size_t)8 << 20)

static bool guarding;

static void secure_stacks(void)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_setstacksize(&defaults, STACK_BYTES);
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
}

static void report_exit(void)
{
    if (!guarding)
        return;
    fputs("leeway: error: the system denied memory or a thread; try fewer --threads\n", stderr);
    _exit(LW_SYSTEM);
}

static void report_fatal(const char *domain, GLogLevelFlags level, const char *message, void *user)
{
    if (!strstr(message, "failed to allocate")) {
        g_log_default_handler(domain, level, message, user);
        return;
    }
    fputs("leeway: error: the system has no more memory\n", stderr);
    _exit(LW_UNSUPPORTED);
}

static void *reallocate(void *block, size_t old_size G_GNUC_UNUSED, size_t size)
{
    return g_realloc(block, size);
}

void cli_guard_start(void)
{
    secure_stacks();
    guarding = atexit(report_exit) == 0;
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, report_fatal, NULL);
    mp_set_memory_functions(g_malloc, reallocate, NULL);
    json_set_alloc_funcs(g_malloc, g_free);
}

void cli_guard_end(void)
{
    guarding = false;
}
