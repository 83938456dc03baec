/* Reads any bytes as the saved state of a monitor of events.lattice. A JSON object is first given
 * its checksum, so that it gets further. The estimates must stay probabilities. */
#include "leeway/leeway.h"
#include "scratch.h"
#include "workflows/monitor/state_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void seal(lw_context *context, json_t *record)
{
    lw_error err;
    json_t *none;
    g_unlink("state");
    lw_state_file *state = lw_state_file_open(context, "state", &none, &err);
    if (!state || !lw_state_file_save(state, record, &err))
        g_error("%s", err.message);
    lw_state_file_close(state);
}

static void check_estimates(const lw_decision *decision)
{
    for (size_t i = 0; i < decision->estimate_count; i++) {
        lw_estimate each = decision->estimates[i];
        g_assert(0 <= each.low && each.low <= each.value && each.value <= each.high &&
                 each.high <= 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enter_scratch();
    lw_context *context = lw_context_new();
    lw_context_set_threads(context, 1);
    json_t *record = json_loadb((const char *)data, size, 0, NULL);
    if (json_is_object(record))
        seal(context, record);
    else
        put_file("state", data, (gssize)size);
    json_decref(record);

    lw_error err;
    lw_study *study =
        lw_study_load(context, LW_SOURCE_DIR "/tests/fuzz/events.lattice", NULL, &err);
    if (!study)
        g_error("%s", err.message);
    lw_monitor *monitor = lw_monitor_new(study, &(lw_monitor_options){.state = "state"}, &err);
    if (monitor)
        check_estimates(lw_monitor_decision(monitor));
    else
        g_assert(err.status == LW_BAD_INPUT || err.status == LW_UNSUPPORTED);
    lw_monitor_free(monitor);
    lw_study_free(study);
    lw_context_free(context);
    return 0;
}
