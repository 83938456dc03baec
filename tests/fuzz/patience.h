/* Input may ask for any amount of work, so a fuzzer that solves cancels what takes long. */
#pragma once

#include <glib.h>

#include "leeway/context.h"

enum { PATIENCE_MICROSECONDS = 100000 };

typedef struct {
    lw_context *context;
    GAsyncQueue *finished;
} watch;

static inline void *cancel_if_slow(void *user)
{
    const watch *job = user;
    if (!g_async_queue_timeout_pop(job->finished, PATIENCE_MICROSECONDS))
        lw_context_cancel(job->context);
    return NULL;
}

/* Runs `work` with little time and memory. If it does not heed that, libFuzzer times out. */
static inline void run_briefly(void (*work)(lw_context *, const char *const *parts),
                               const char *const *parts)
{
    watch job = {lw_context_new(), g_async_queue_new()};
    lw_context_set_threads(job.context, 1);
    lw_context_set_memory(job.context, (size_t)4 << 20);
    GThread *watcher = g_thread_new(NULL, cancel_if_slow, &job);
    work(job.context, parts);
    g_async_queue_push(job.finished, &job);
    g_thread_join(watcher);
    g_async_queue_unref(job.finished);
    lw_context_free(job.context);
}
