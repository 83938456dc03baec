#include "base/file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/simd.h"

/* A chunk is checked while it is still in the cache. */
enum { CHUNK_BYTES = 1 << 17, HUGE_PAGE = 1 << 21 };

static bool refuse_size(lw_where where, lw_error *err)
{
    return lw_unsupported(err, where, "the file is larger than the limit of %zu MiB",
                          LW_MAX_FILE_BYTES >> 20);
}

typedef struct {
    char *bytes;
    size_t length, room;
    bool ascii;
} content;

/* Much quicker than validating UTF-8, since the compiler vectorises it. A NUL is not plain. */
LW_SIMD static bool is_plain_ascii(const char *bytes, size_t length)
{
    signed char least = 1;
    for (size_t i = 0; i < length; i++)
        least = MIN(least, (signed char)bytes[i]);
    return least > 0;
}

/* A large text gets huge pages, since page faults would take longer than parsing it. */
static bool make_room(content *text, size_t room, lw_where where, lw_error *err)
{
    bool large = room >= HUGE_PAGE / 4;
    if (large)
        room = (room + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    char *bytes = large ? aligned_alloc(HUGE_PAGE, room) : malloc(room);
    if (!bytes)
        return lw_unsupported(err, where, "the system has no more memory to read the file");
    if (large)
        madvise(bytes, room, MADV_HUGEPAGE);
    if (text->length)
        memcpy(bytes, text->bytes, text->length);
    free(text->bytes);
    text->bytes = bytes;
    text->room = room;
    return true;
}

static bool read_bytes(FILE *file, lw_where where, content *text, lw_error *err)
{
    struct stat status;
    size_t expected = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    if (expected > LW_MAX_FILE_BYTES)
        return refuse_size(where, err);
    if (!make_room(text, expected + 1, where, err))
        return false;
    while (!feof(file)) {
        char *chunk = text->bytes + text->length;
        size_t got = fread(chunk, 1, MIN(text->room - text->length, CHUNK_BYTES), file);
        if (ferror(file))
            return lw_fail(err, where, "cannot read the file: %s", g_strerror(errno));
        text->ascii = text->ascii && is_plain_ascii(chunk, got);
        if (!text->ascii && memchr(chunk, '\0', got))
            return lw_fail(err, where,
                           "the file has NUL bytes: it is UTF-16 or not text; save it as UTF-8");
        text->length += got;
        if (text->length > LW_MAX_FILE_BYTES)
            return refuse_size(where, err);
        if (text->length == text->room &&
            !make_room(text, MIN(2 * text->room, LW_MAX_FILE_BYTES + 1), where, err))
            return false;
    }
    text->bytes[text->length] = '\0';
    return true;
}

/* Windows-1252 is Latin-1, but for these from 0x80. */
static const gunichar windows_marks[] = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";

/* Byte by byte, since a file that has been through two editors may have both encodings. */
static char *decode(const char *bytes, size_t length)
{
    GString *text = g_string_sized_new(length);
    const char *end = bytes + length;
    for (const char *stray; !g_utf8_validate_len(bytes, end - bytes, &stray); bytes = stray + 1) {
        unsigned char byte = *stray;
        g_string_append_len(text, bytes, stray - bytes);
        g_string_append_unichar(text, byte < 0xA0 ? windows_marks[byte - 0x80] : byte);
    }
    return g_string_free(g_string_append_len(text, bytes, end - bytes), FALSE);
}

size_t lw_mark_length(const char *text)
{
    return g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
}

char *lw_file_read(const char *path, lw_error *err)
{
    lw_where where = {.file = path};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        lw_fail(err, where, "cannot open the file: %s", g_strerror(errno));
        return NULL;
    }
    content text = {.ascii = true};
    bool ok = read_bytes(file, where, &text, err);
    fclose(file);
    g_autofree char *bytes = text.bytes;
    if (!ok)
        return NULL;
    if (text.ascii)
        return g_steal_pointer(&bytes);
    size_t mark = lw_mark_length(bytes);
    return decode(bytes + mark, text.length - mark);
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
