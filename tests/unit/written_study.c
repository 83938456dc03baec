#include "written_study.h"

#include <glib/gstdio.h>

#include "oracles/families.h"
#include "suite.h"

lw_open_study *try_study(written_study texts, lw_error *err)
{
    g_autofree char *folder = g_dir_make_tmp("leeway-XXXXXX", NULL);
    g_autofree char *whole = g_strconcat("model \"m.prism\";\n", texts.study, NULL);
    const char *names[] = {"s.lattice", "m.prism", "p.props"};
    const char *contents[] = {whole, texts.model, texts.properties ? texts.properties : ""};
    char *paths[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        paths[i] = g_build_filename(folder, names[i], NULL);
        ck_assert(g_file_set_contents_full(paths[i], contents[i], -1, G_FILE_SET_CONTENTS_NONE,
                                           0600, NULL));
    }
    lw_open_study *study = lw_study_file_open(test_context, paths[0], texts.flags, err);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_remove(paths[i]);
        g_free(paths[i]);
    }
    g_rmdir(folder);
    return study;
}

lw_open_study *open_study(const char *model, const char *study)
{
    lw_error err;
    lw_open_study *opened = try_study((written_study){.model = model, .study = study}, &err);
    ck_assert_msg(opened, "%s\n%s", study, err.message);
    return opened;
}

uint32_t *list_points(const lw_lattice *lattice, size_t *count)
{
    uint32_t point[LW_MAX_AXES] = {0}, width = lattice->axis_count;
    *count = lw_lattice_points_along(lattice, UINT32_MAX);
    uint32_t *points = g_new(uint32_t, *count * width + 1);
    for (size_t i = 0; i < *count; i++) {
        memcpy(points + i * width, point, width * sizeof *point);
        lw_lattice_advance(lattice, UINT32_MAX, point);
    }
    return points;
}

lw_outcome *evaluate_all(const lw_open_study *study, lw_error *err)
{
    size_t count;
    g_autofree uint32_t *points = list_points(study->lattice, &count);
    g_autofree lw_outcome *outcomes = g_new0(lw_outcome, count * study->lattice->requirement_count);
    lw_batch batch = {.count = count, .points = points, .outcomes = outcomes};
    return study->oracle.evaluate(study->oracle.self, &batch, err) ? g_steal_pointer(&outcomes)
                                                                   : NULL;
}
