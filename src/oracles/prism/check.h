/* `check` and `info` for a PRISM model (see study/family.h). */
#ifndef LW_ORACLES_PRISM_CHECK_H
#define LW_ORACLES_PRISM_CHECK_H

#include "study/family.h"

bool lw_prism_check(lw_context *context, const lw_query *query, const char *text,
                    lw_answer_fn *receive, void *user, lw_error *err);
bool lw_prism_inspect(lw_context *context, const lw_query *query, const char *text,
                      lw_model_info *info, lw_error *err);

#endif
