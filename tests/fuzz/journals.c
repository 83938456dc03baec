/* Damages the journal of a search of every.lattice: the input gives its new length, and the bits to
 * flip. The search must find the same. A checksum shields the notes, so they are also read alone.
 */
#include "leeway/leeway.h"
#include "scratch.h"
#include "search/notes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define JOURNALS "leeway/journals"

/* Returns the summary, and leaves the journal behind. */
static char *search(void)
{
    lw_error err;
    lw_context *context = lw_context_new();
    lw_context_set_threads(context, 1);
    lw_study *study =
        lw_study_load(context, LW_SOURCE_DIR "/tests/format-1/every.lattice", NULL, &err);
    if (study)
        lw_study_keep_journal(study);
    lw_results *results = study ? lw_study_frontier(study, NULL, &err) : NULL;
    if (!results)
        g_error("%s", err.message);
    char *summary = lw_results_summary(results);
    lw_results_free(results);
    lw_study_free(study);
    lw_context_free(context);
    return summary;
}

static void read_notes(const uint8_t *data, size_t size)
{
    lw_context *context = lw_context_new();
    json_t *model_size = json_object();
    lw_notes_read(context, (const char *)data, size, model_size);
    json_decref(model_size);
    lw_context_free(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *expected, *path, *sound;
    static size_t length;
    if (enter_scratch()) {
        expected = search();
        g_autoptr(GDir) listing = g_dir_open(JOURNALS, 0, NULL);
        path = g_build_filename(JOURNALS, g_dir_read_name(listing), NULL);
        if (!g_file_get_contents(path, &sound, &length, NULL))
            g_error("there is no journal");
    }
    g_autofree uint8_t *damaged = g_memdup2(data, size);
    for (size_t i = 0; i < MIN(size, length); i++)
        damaged[i] ^= (uint8_t)sound[i];
    put_file(path, damaged, (gssize)size);
    g_autofree char *found = search();
    g_assert(g_str_equal(found, expected));
    read_notes(data, size);
    return 0;
}
