/* `check`, `info` and `explain` in the logic of faults. They are as in lw_family. */
#ifndef LW_FAULTS_QUERY_H
#define LW_FAULTS_QUERY_H

#include "oracle/family.h"

bool lw_faults_check(lw_context *context, const lw_query *query, const char *text,
                     lw_answer_fn *receive, void *user, lw_error *err);
bool lw_faults_inspect(lw_context *context, const lw_query *query, const char *text,
                       lw_model_info *info, lw_error *err);
bool lw_faults_explain(const lw_subject *subject, lw_story *story, lw_error *err);

#endif
