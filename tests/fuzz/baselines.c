/* Reads any text as a baseline of every.lattice: result.json, nodes.csv and frontier.csv, with
 * lines of `%%` between them. What can be compared can also be reported. */
#include "leeway/leeway.h"
#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const files[] = {"result.json", "nodes.csv", "frontier.csv"};

static void report(const lw_comparison *comparison)
{
    lw_text_free(lw_comparison_summary(comparison, 10));
    lw_junit *junit = lw_junit_new();
    lw_junit_add(junit, comparison);
    lw_junit_free(junit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lw_context *context;
    static lw_study *study;
    lw_error err;
    if (enter_scratch()) {
        context = lw_context_new();
        lw_context_set_threads(context, 1);
        lw_context_set_memory(context, (size_t)64 << 20);
        study = lw_study_load(context, LW_SOURCE_DIR "/tests/format-1/every.lattice", NULL, &err);
        if (!study)
            g_error("%s", err.message);
    }
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) parts = g_strsplit(text, "\n%%\n", G_N_ELEMENTS(files));
    if (g_strv_length(parts) < G_N_ELEMENTS(files))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put_file(files[i], parts[i], -1);

    lw_regress_options options = lw_regress_defaults();
    options.baselines = ".";
    lw_comparison *comparison = lw_study_compare(study, &options, &err);
    if (comparison)
        report(comparison);
    else
        g_assert(err.status == LW_BAD_INPUT || err.status == LW_UNSUPPORTED);
    lw_comparison_free(comparison);
    lw_context_forget_warnings(context);
    return 0;
}
