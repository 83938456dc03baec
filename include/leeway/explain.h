/* Why a property or a node holds or fails: what `leeway explain` and `leeway draw` do.
 *
 * `at` names a node of a study that was loaded from a file, as in "v=2,t=6". It may be NULL if
 * there is only one. A `forall` that it leaves out takes its worst value. Release the texts with
 * lw_text_free. */
#ifndef LEEWAY_EXPLAIN_H
#define LEEWAY_EXPLAIN_H

#include "leeway/answer.h"
#include "leeway/study.h"

/* Lines for a reader. */
char *lw_model_explain(lw_context *context, const lw_query *query, lw_error *err);
char *lw_study_explain(lw_study *study, const char *at, lw_error *err);

/* Graphviz source for the strategies behind the properties. It shows the model itself if there are
 * none, or if `model_only` is set. */
char *lw_model_draw(lw_context *context, const lw_query *query, bool model_only, lw_error *err);
char *lw_study_draw(lw_study *study, const char *at, bool model_only, lw_error *err);

/* Saves such source as the name of the file asks: as it is in .dot or .gv, or through Graphviz as
 * .svg or .png. */
bool lw_drawing_save(lw_context *context, const char *source, const char *path, lw_error *err);

/* Fails if the name has none of those endings, which is best known before any work. */
bool lw_drawing_check_path(const char *path, lw_error *err);

#endif
