/* `check` and `info` for a PRISM model (see oracle/family.h). */
#ifndef LW_PRISM_QUESTIONS_H
#define LW_PRISM_QUESTIONS_H

#include "oracle/family.h"

bool lw_prism_check(lw_context *context, const lw_query *query, const char *text,
                    lw_answer_fn *receive, void *user, lw_error *err);
bool lw_prism_inspect(lw_context *context, const lw_query *query, const char *text,
                      lw_model_info *info, lw_error *err);

#endif
