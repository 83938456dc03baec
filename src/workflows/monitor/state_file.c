#include "workflows/monitor/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "reports/json.h"

#define FORMAT 1
#define BYTES_BEFORE_REPLACING ((size_t)1 << 20)
#define MAX_BYTES (64 * BYTES_BEFORE_REPLACING)

struct lw_state_file {
    char *path;
    int lock;   /* a file of its own, since the other is replaced */
    FILE *file; /* NULL until the first record is saved */
    size_t length;
};

static char *checksum_of(const GString *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, text->str, (gssize)text->len);
}

/* NULL unless the line is a record with the right checksum. */
static json_t *read_record(const char *line, size_t length)
{
    g_autoptr(json_t) record = json_loadb(line, length, 0, NULL);
    g_autofree char *claimed = g_strdup(json_string_value(json_object_get(record, "checksum")));
    if (!claimed)
        return NULL;
    json_object_del(record, "checksum");
    g_autoptr(GString) text = g_string_new(NULL);
    lw_append_json(text, record, false);
    g_autofree char *found = checksum_of(text);
    return g_str_equal(claimed, found) ? g_steal_pointer(&record) : NULL;
}

/* Sets `*skipped` to the lines after it that are not blank. */
static json_t *find_last_record(const char *bytes, size_t length, size_t *skipped)
{
    for (const char *end = bytes + length; end > bytes;) {
        const char *newline = memrchr(bytes, '\n', end - bytes);
        const char *start = newline ? newline + 1 : bytes;
        json_t *record = read_record(start, end - start);
        if (record)
            return record;
        *skipped += end > start;
        end = newline ? newline : bytes;
    }
    return NULL;
}

/* The copy is named after its content, so it replaces no other. */
static bool keep_damaged(lw_context *context, const char *path, const char *bytes, size_t length,
                         lw_error *err)
{
    g_autofree char *sum =
        g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)bytes, length);
    g_autofree char *copy = g_strdup_printf("%s.damaged-%.8s", path, sum);
    lw_warn(context, (lw_where){.file = path},
            "the end of the state is damaged, so the monitor goes on from the last sound record; "
            "the file is kept as %s",
            copy);
    return lw_file_write(copy, bytes, length, err);
}

static bool load(lw_context *context, const char *path, json_t **record, lw_error *err)
{
    lw_where where = {.file = path};
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    size_t length, skipped = 0;
    if (!g_file_get_contents(path, &bytes, &length, &failure))
        return g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               lw_system_failure(err, "cannot read the state: %s", failure->message);
    if (length == 0) {
        lw_warn(context, where, "the state is empty, so the monitor starts from the priors");
        return true;
    }
    size_t mark = lw_bom_length(bytes);
    *record = find_last_record(bytes + mark, length - mark, &skipped);
    if (!*record)
        return lw_fail(err, where,
                       "this is not a monitor's state, or all of it is damaged; it is left as it "
                       "is. Move it away to start from the priors");
    json_int_t format = json_integer_value(json_object_get(*record, "format"));
    if (format != FORMAT)
        return lw_unsupported(err, where,
                              "the state has format %lld, and this version reads only %d", format,
                              FORMAT);
    return !skipped || keep_damaged(context, path, bytes, length, err);
}

static bool lock(lw_state_file *state, lw_error *err)
{
    lw_where where = {.file = state->path};
    GStatBuf status;
    if (g_stat(state->path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (size_t)status.st_size > MAX_BYTES))
        return lw_fail(err, where, "this is not a monitor's state, which is a small, plain file");
    g_autofree char *folder = g_path_get_dirname(state->path);
    g_autofree char *name = g_strconcat(state->path, ".lock", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0)
        state->lock = g_open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (state->lock >= 0 && flock(state->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK
               ? lw_fail(err, where, "another monitor is using this state")
               : lw_system_failure(err, "cannot lock %s: %s", name, g_strerror(errno));
}

lw_state_file *lw_state_file_open(lw_context *context, const char *path, json_t **record,
                                  lw_error *err)
{
    *record = NULL;
    if (!*path) {
        lw_fail(err, LW_NOWHERE, "the path of the state is empty");
        return NULL;
    }
    char *target = lw_file_target(path, err);
    if (!target)
        return NULL;
    lw_state_file *state = g_new(lw_state_file, 1);
    *state = (lw_state_file){.path = target, .lock = -1};
    if (lock(state, err) && load(context, state->path, record, err))
        return state;
    g_clear_pointer(record, json_decref);
    lw_state_file_close(state);
    return NULL;
}

void lw_state_file_close(lw_state_file *state)
{
    if (!state)
        return;
    if (state->file)
        fclose(state->file);
    if (state->lock >= 0)
        close(state->lock);
    g_free(state->path);
    g_free(state);
}

static bool fail_to_write(const lw_state_file *state, lw_error *err)
{
    return lw_system_failure(err, "cannot write %s: %s", state->path, g_strerror(errno));
}

static bool replace(lw_state_file *state, const GString *line, lw_error *err)
{
    if (!lw_file_write(state->path, line->str, line->len, err))
        return false;
    if (state->file)
        fclose(state->file);
    state->file = fopen(state->path, "abe");
    state->length = line->len;
    return state->file || fail_to_write(state, err);
}

bool lw_state_file_save(lw_state_file *state, json_t *record, lw_error *err)
{
    json_object_set_new(record, "format", json_integer(FORMAT));
    g_autoptr(GString) line = g_string_new(NULL);
    lw_append_json(line, record, false);
    g_autofree char *checksum = checksum_of(line);
    g_string_append_printf(g_string_truncate(line, line->len - 1), ", \"checksum\": \"%s\"}\n",
                           checksum);
    if (!state->file || state->length > BYTES_BEFORE_REPLACING)
        return replace(state, line, err);
    state->length += line->len;
    return (fwrite(line->str, line->len, 1, state->file) == 1 && fflush(state->file) == 0) ||
           fail_to_write(state, err);
}
