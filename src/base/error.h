/* Reporting a failure with its place in a source file. */
#pragma once

#include "leeway/context.h"

#define LW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct {
    const char *file; /* borrowed; NULL for no place */
    int line, column;
} lw_where;

#define LW_NOWHERE ((lw_where){0})

/* These fill `err` and return false, so that a caller can `return lw_fail(...)`. */
bool lw_fail(lw_error *err, lw_where where, const char *format, ...) LW_PRINTF(3);
bool lw_unsupported(lw_error *err, lw_where where, const char *format, ...) LW_PRINTF(3);
bool lw_system_failure(lw_error *err, const char *format, ...) LW_PRINTF(2);

/* Adds to the message what only a caller knows, such as the state. Returns false. */
bool lw_error_append(lw_error *err, const char *format, ...) LW_PRINTF(2);
