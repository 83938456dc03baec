/* Reading text files, and replacing files atomically. */
#pragma once

#include "base/memory.h"

#define LW_MAX_FILE_BYTES ((size_t)1 << 30)

/* The length of the byte-order mark that starts `text`, or 0. */
size_t lw_bom_length(const char *text);

/* The whole of a UTF-8 file or pipe, without its byte-order mark. Line ends are left as they are.
 * Bytes that are not UTF-8 become U+FFFD. Release with lw_free. */
char *lw_file_read(lw_context *context, const char *path, lw_error *err);

/* The same, but if `text` is not NULL, it stands for the content of the file. */
char *lw_text_read(lw_context *context, const char *path, const char *text, lw_error *err);

/* Whether some text has a U+FFFD. That is harmless in a comment, but could make two names one, so
 * readers refuse it elsewhere. lw_refuse_encoding returns false. */
bool lw_has_replacement_char(const char *text, size_t length);
bool lw_refuse_encoding(lw_where where, lw_error *err);

/* The file to replace when `path` is written: the one that a link leads to. Fails for a device or a
 * pipe, which must not be replaced. Release with g_free. */
char *lw_file_target(const char *path, lw_error *err);

/* Makes the folders above that file and replaces it in one step: it is never seen half-written,
 * and a failure leaves the old one whole. */
bool lw_file_write(const char *path, const char *bytes, size_t length, lw_error *err);
