#include "base/file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/simd.h"

#define REPLACEMENT "\uFFFD"

static bool refuse_size(lw_where where, lw_error *err)
{
    return lw_unsupported(err, where, "the file is larger than the limit of %zu MiB",
                          LW_MAX_FILE_BYTES >> 20);
}

/* Leaves `*bytes` with a NUL after its `*length` bytes. */
static bool read_bytes(lw_context *context, FILE *file, lw_where where, char **bytes,
                       size_t *length, lw_error *err)
{
    struct stat status;
    size_t expected = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    do {
        if (MAX(expected, *length) > LW_MAX_FILE_BYTES)
            return refuse_size(where, err);
        if (!LW_RESERVE(context, *bytes, MAX(expected, *length) + 2, err))
            return lw_error_append(err, "; reading %s", where.file);
        char *chunk = *bytes + *length;
        size_t got = fread(chunk, 1, LW_ARRAY_CAPACITY(*bytes) - *length - 1, file);
        if (ferror(file))
            return lw_fail(err, where, "cannot read the file: %s", g_strerror(errno));
        if (memchr(chunk, '\0', got))
            return lw_fail(err, where,
                           "the file has NUL bytes: it is UTF-16 or not text; save it as UTF-8");
        *length += got;
    } while (!feof(file));
    return *length <= LW_MAX_FILE_BYTES || refuse_size(where, err);
}

/* Much quicker than validating UTF-8, since the compiler vectorises it. */
LW_SIMD static bool is_ascii(const char *bytes, size_t length)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= (unsigned char)bytes[i];
    return bits < 0x80;
}

size_t lw_bom_length(const char *text)
{
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
}

char *lw_file_read(lw_context *context, const char *path, lw_error *err)
{
    return lw_text_read(context, path, NULL, err);
}

char *lw_text_read(lw_context *context, const char *path, const char *text, lw_error *err)
{
    lw_where where = {.file = path};
    FILE *file = text ? fmemopen((void *)text, strlen(text), "r") : fopen(path, "rbe");
    if (!file) {
        lw_fail(err, where, "cannot open the file: %s", g_strerror(errno));
        return NULL;
    }
    LW_AUTO char *bytes = NULL;
    size_t length = 0;
    bool ok = read_bytes(context, file, where, &bytes, &length, err);
    fclose(file);
    if (ok && !is_ascii(bytes, length)) {
        g_autofree char *valid = g_utf8_make_valid(bytes + lw_bom_length(bytes), -1);
        ok = LW_RESERVE(context, bytes, strlen(valid) + 1, err);
        if (ok)
            g_strlcpy(bytes, valid, LW_ARRAY_CAPACITY(bytes));
    }
    return ok ? g_steal_pointer(&bytes) : NULL;
}

bool lw_has_replacement_char(const char *text, size_t length)
{
    const char *first = memchr(text, REPLACEMENT[0], length);
    return first &&
           memmem(first, length - (size_t)(first - text), REPLACEMENT, strlen(REPLACEMENT));
}

bool lw_refuse_encoding(lw_where where, lw_error *err)
{
    return lw_fail(err, where, "this has a character that is not UTF-8; save the file as UTF-8");
}

char *lw_file_target(const char *path, lw_error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        lw_fail(err, (lw_where){.file = path}, "this is a device or a pipe; name a plain file");
        return NULL;
    }
    char *target = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    return target ? target : g_strdup(path);
}

bool lw_file_write(const char *path, const char *bytes, size_t length, lw_error *err)
{
    g_autofree char *target = lw_file_target(path, err);
    if (!target)
        return false;
    g_autofree char *folder = g_path_get_dirname(target);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return lw_system_failure(err, "cannot make the folder %s: %s", folder, g_strerror(errno));
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(target, bytes, (gssize)length, &failure) ||
           lw_system_failure(err, "cannot write %s: %s", path, failure->message);
}
