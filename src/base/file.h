/* Reading text files, and replacing files atomically. */
#ifndef LW_BASE_FILE_H
#define LW_BASE_FILE_H

#include "base/error.h"

#define LW_MAX_FILE_BYTES ((size_t)1 << 30)

/* The length of the byte-order mark that starts `text`, or 0. */
size_t lw_mark_length(const char *text);

/* The whole of a UTF-8 file or pipe, without its byte-order mark. Line ends are left as they are.
 * Bytes that are not UTF-8 are read as Windows-1252, so the result is always UTF-8. Release with
 * g_free. */
char *lw_file_read(const char *path, lw_error *err);

/* The file to replace when `path` is written: the one that a link leads to. Fails for a device or a
 * pipe, which must not be replaced. Release with g_free. */
char *lw_file_target(const char *path, lw_error *err);

/* Makes the folders above that file and replaces it in one step: it is never seen half-written,
 * and a failure leaves the old one whole. */
bool lw_file_write(const char *path, const char *bytes, size_t length, lw_error *err);

#endif
