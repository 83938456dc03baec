/* Shortcuts that load a model or a node, explain or draw it, and release it; and saving a drawing.
 * instance.h describes the arguments. Release the texts with lw_text_free. */
#ifndef LEEWAY_EXPLAIN_H
#define LEEWAY_EXPLAIN_H

#include "leeway/answer.h"
#include "leeway/study.h"

/* Lines for a reader. */
char *lw_model_explain(lw_context *context, const lw_query *query, lw_error *err);
char *lw_study_explain(lw_study *study, const char *at, lw_error *err);

/* Graphviz source. */
char *lw_model_draw(lw_context *context, const lw_query *query, bool model_only, lw_error *err);
char *lw_study_draw(lw_study *study, const char *at, bool model_only, lw_error *err);

/* Saves such source as the name of the file asks: as it is in .dot or .gv, or through Graphviz as
 * .svg or .png. */
bool lw_drawing_save(lw_context *context, const char *source, const char *path, lw_error *err);

/* Fails if the name has none of those endings, which is best known before any work. */
bool lw_drawing_check_path(const char *path, lw_error *err);

#endif
