/* Questions in the logic of faults, outside any study. They are as in lw_family. */
#ifndef LW_ORACLES_FAULTS_QUERY_H
#define LW_ORACLES_FAULTS_QUERY_H

#include "study/family.h"

bool lw_faults_check(lw_context *context, const lw_query *query, const char *text,
                     lw_answer_fn *receive, void *user, lw_error *err);
bool lw_faults_inspect(lw_context *context, const lw_query *query, const char *text,
                       lw_model_info *info, lw_error *err);
bool lw_faults_draw(const lw_subject *subject, lw_diagram *diagram, lw_error *err);
bool lw_faults_starter(const lw_subject *subject, GString *study, lw_error *err);

#endif
