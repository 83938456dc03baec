/* JSON Lines in, and JSON Lines out. */
#include "base/file.h"
#include "base/floats.h"
#include "base/stack.h"
#include "workflows/monitor/json.h"
#include "workflows/monitor/monitor.h"

typedef struct {
    lw_monitor *monitor;
    lw_reply_fn *reply;
    void *user;
} listener;

/* A monitor may never end, so its warnings go out whenever there is a new one. */
static void add_warnings(json_t *answer, lw_monitor *monitor)
{
    const lw_context *context = monitor->decider.context;
    size_t count = lw_context_warning_count(context);
    if (count == monitor->stream.warnings)
        return;
    monitor->stream.warnings = count;
    json_t *warnings = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(warnings, lw_json_text(lw_context_warning(context, i)));
    json_object_set_new(answer, "warnings", warnings);
}

/* `id` and `rejected` may be NULL. */
static void send_reply(const listener *to, uint64_t line, json_t *id, lw_error *rejected)
{
    const lw_decider *decider = &to->monitor->decider;
    g_autoptr(json_t) answer = json_pack("{sI sO*}", "line", (json_int_t)line, "id", id);
    if (rejected) {
        json_object_set_new(answer, "error", lw_json_text(rejected->message));
        rejected->file[0] = '\0';
        rejected->line = (int)MIN(line, INT_MAX);
        rejected->column = 0;
    } else {
        lw_decision_to_json(answer, &decider->lattice, &decider->decision);
        add_warnings(answer, to->monitor);
    }
    g_autofree char *text = lw_monitor_json_text(answer);
    g_autofree char *whole = g_strconcat(text, "\n", NULL);
    to->reply(to->user, whole, rejected);
}

/* Jansson's integers end at 2^63, and many ids don't. As strings they keep their digits. */
static char *quote_long_integers(const char *text, size_t length)
{
    g_autoptr(GRegex) outside_strings =
        g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|(?<![\\w.+-])-?\\d{19,}+(?![.eE])",
                    G_REGEX_RAW, 0, NULL);
    return g_regex_replace(outside_strings, text, (gssize)length, 0, "\"\\0\"", 0, NULL);
}

static json_t *parse(const char *text, size_t length, lw_error *err)
{
    json_error_t cause;
    size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_t *events = json_loadb(text, length, flags, &cause);
    if (!events && json_error_code(&cause) == json_error_numeric_overflow &&
        !memchr(text, '\0', length)) {
        g_autofree char *quoted = quote_long_integers(text, length);
        events = json_loads(quoted, flags, NULL);
    }
    if (!events && memchr(text, '\0', length))
        lw_fail(err, LW_NOWHERE, "the line has NUL bytes: it is UTF-16 or not text; send UTF-8");
    else if (!events)
        lw_fail(err, LW_NOWHERE, "this is not JSON, at column %d: %s", cause.column, cause.text);
    return events;
}

static bool take_line(void *arguments, lw_error *err)
{
    const listener *to = arguments;
    lw_monitor *monitor = to->monitor;
    GString *text = monitor->stream.text;
    g_string_erase(text, 0, (gssize)lw_bom_length(text->str));
    if (strspn(text->str, " \t\r") == text->len)
        return true;
    lw_error rejected;
    lw_learner learner = lw_monitor_begin(monitor);
    g_autoptr(json_t) events = parse(text->str, text->len, &rejected);
    bool sound = events && lw_learn_json(&learner, events, &rejected);
    if (sound && !lw_monitor_commit(monitor, err))
        return false;
    json_t *last =
        json_is_array(events) ? json_array_get(events, json_array_size(events) - 1) : events;
    send_reply(to, monitor->stream.line, json_object_get(last, "id"), sound ? NULL : &rejected);
    return true;
}

/* An overlong line is rejected at once, since it may never end. */
static void take_bytes(const listener *to, const char *bytes, size_t length)
{
    lw_stream *stream = &to->monitor->stream;
    if (stream->overlong)
        return;
    stream->overlong = stream->text->len + length > LW_MAX_EVENT_BYTES;
    if (!stream->overlong) {
        g_string_append_len(stream->text, bytes, (gssize)length);
        return;
    }
    lw_error rejected;
    lw_fail(&rejected, LW_NOWHERE, "the line is longer than %d bytes", LW_MAX_EVENT_BYTES);
    send_reply(to, stream->line + 1, NULL, &rejected);
}

bool lw_monitor_feed(lw_monitor *monitor, const char *bytes, size_t length, lw_reply_fn *reply,
                     void *user, lw_error *err)
{
    LW_DEFAULT_FLOATS(monitor->decider.context);
    listener to = {monitor, reply, user};
    lw_stream *stream = &monitor->stream;
    if (!stream->greeted)
        send_reply(&to, 0, NULL, NULL);
    stream->greeted = true;
    while (lw_keep_going(monitor->decider.context, err)) {
        const char *newline = length ? memchr(bytes, '\n', length) : NULL;
        take_bytes(&to, bytes, newline ? (size_t)(newline - bytes) : length);
        if (!newline)
            return true;
        stream->line++;
        if (!stream->overlong && !lw_guarded_call(monitor->decider.context, take_line, &to, err))
            return false;
        g_string_truncate(stream->text, 0);
        stream->overlong = false;
        length -= newline + 1 - bytes;
        bytes = newline + 1;
    }
    return false;
}
