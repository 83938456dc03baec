/* Feeds any bytes to a monitor of events.lattice. No event may stop it, each reply must be a line
 * of JSON, and the estimates must stay probabilities. Seed it with events.seeds. */
#include <glib.h>
#include <jansson.h>

#include "leeway/leeway.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_reply(void *user G_GNUC_UNUSED, const char *line, const lw_error *rejected)
{
    json_t *reply = json_loads(line, 0, NULL);
    g_assert(reply && strchr(line, '\n')[1] == '\0');
    g_assert(json_object_get(reply, rejected ? "error" : "action"));
    json_decref(reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lw_error err;
    lw_context *context = lw_context_new();
    lw_context_set_threads(context, 1);
    lw_study *study =
        lw_study_load(context, LW_SOURCE_DIR "/tests/fuzz/events.lattice", NULL, &err);
    lw_monitor *monitor = study ? lw_monitor_new(study, NULL, &err) : NULL;
    if (!monitor || !lw_monitor_feed(monitor, (const char *)data, size, check_reply, NULL, &err) ||
        !lw_monitor_feed(monitor, "\n", 1, check_reply, NULL, &err))
        g_error("%s", err.message);
    const lw_decision *decision = lw_monitor_decision(monitor);
    for (size_t i = 0; i < decision->estimate_count; i++) {
        lw_estimate each = decision->estimates[i];
        g_assert(0 < each.low && each.low <= each.value && each.value <= each.high &&
                 each.high < 1);
    }
    lw_monitor_free(monitor);
    lw_study_free(study);
    lw_context_free(context);
    return 0;
}
