#include "base/error.h"

#include <glib.h>
#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void append(lw_error *err, const char *format,
                                                         va_list args)
{
    size_t used = strlen(err->message);
    g_vsnprintf(err->message + used, sizeof err->message - used, format, args);
    /* A message that is cut short must not end inside a character. */
    const char *end;
    g_utf8_validate(err->message, -1, &end);
    if (err->message + sizeof err->message - end <= 4)
        err->message[end - err->message] = '\0';
}

static void begin(lw_error *err, lw_status status, lw_where where)
{
    err->status = status;
    g_strlcpy(err->file, where.file ? where.file : "", sizeof err->file);
    err->line = where.line;
    err->column = where.column;
    err->message[0] = '\0';
}

#define APPEND_ARGUMENTS(err, format)                                                              \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        append(err, format, args);                                                                 \
        va_end(args);                                                                              \
    } while (0)

bool lw_fail(lw_error *err, lw_where where, const char *format, ...)
{
    begin(err, LW_BAD_INPUT, where);
    APPEND_ARGUMENTS(err, format);
    return false;
}

bool lw_unsupported(lw_error *err, lw_where where, const char *format, ...)
{
    begin(err, LW_UNSUPPORTED, where);
    APPEND_ARGUMENTS(err, format);
    return false;
}

bool lw_system_failure(lw_error *err, const char *format, ...)
{
    begin(err, LW_SYSTEM, LW_NOWHERE);
    APPEND_ARGUMENTS(err, format);
    return false;
}

bool lw_error_append(lw_error *err, const char *format, ...)
{
    APPEND_ARGUMENTS(err, format);
    return false;
}
