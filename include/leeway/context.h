/* Errors, and the context that every long call runs in. */
#ifndef LEEWAY_CONTEXT_H
#define LEEWAY_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values are the program's exit codes. */
typedef enum {
    LW_OK = 0,
    LW_BAD_INPUT = 2,   /* the input or the call is wrong */
    LW_UNSUPPORTED = 3, /* valid, but unsupported or past a limit */
    LW_SYSTEM = 4,      /* a full disk, a missing program */
    LW_CANCELLED = 130,
} lw_status;

/* Filled by a call that fails. It owns no memory, so it may be copied and dropped freely. */
typedef struct {
    lw_status status;
    char file[1024]; /* empty if the cause has no place in a file */
    int line;        /* from 1; 0 if unknown */
    int column;      /* from 1, in characters; 0 if unknown */
    char message[2048];
} lw_error;

/* Threads, memory budget, progress, warnings and cancellation for one job. Contexts share
 * nothing, so jobs in different contexts may run at once. A context must outlive whatever was
 * made in it. */
typedef struct lw_context lw_context;

/* Told how far `stage` has come; `total` is 0 if unknown. Calls never overlap. */
typedef void lw_progress_fn(void *user, const char *stage, uint64_t done, uint64_t total);

/* Starts with the cores and the memory that the machine and its cgroup allow. */
lw_context *lw_context_new(void);
void lw_context_free(lw_context *context);

void lw_context_set_threads(lw_context *context, int threads);
void lw_context_set_memory(lw_context *context, size_t bytes);
void lw_context_set_progress(lw_context *context, lw_progress_fn *progress, void *user);

/* Makes running and later calls fail with LW_CANCELLED. Safe from any thread or signal handler. */
void lw_context_cancel(lw_context *context);

/* Lets later calls run again, on the same models and studies. Not for use while a call runs in the
 * context. */
void lw_context_resume(lw_context *context);

/* The distinct warnings so far, sorted, each as "file:line:column: text" or plain text. The
 * context owns them. Not for use while a call runs in the context. */
size_t lw_context_warning_count(const lw_context *context);
const char *lw_context_warning(const lw_context *context, size_t index);

/* Drops them, so that the next study in this context has only its own. */
void lw_context_forget_warnings(lw_context *context);

/* Releases text that the library made for the caller. Accepts NULL. */
void lw_text_free(char *text);

const char *lw_version(void);

#endif
