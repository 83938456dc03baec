/* The families of models that leeway reads, and choosing among them. */
#pragma once

#include "study/family.h"

extern const lw_family lw_prism_family, lw_game_family, lw_swarm_family;

/* The family that takes the text of a model. Never NULL. */
const lw_family *lw_family_of(const char *text);

/* Fails unless its models can run under a saved controller. */
bool lw_family_takes_controllers(const lw_family *family, lw_where where, lw_error *err);

/* Reads a study, and has the family of its model open it. Returns NULL and fills `err` on failure.
 * It builds states only if an order depends on them. `text` is NULL, or stands for the
 * content of the file. Release with lw_study_file_close. */
lw_open_study *lw_study_text_open(lw_context *context, const char *path, const char *text,
                                  lw_study_flags flags, lw_error *err);

static inline lw_open_study *lw_study_file_open(lw_context *context, const char *path,
                                                lw_study_flags flags, lw_error *err)
{
    return lw_study_text_open(context, path, NULL, flags, err);
}
