/* What the family of swarms calls for properties in the logic of faults (see study/family.h). */
#pragma once

#include "study/family.h"

/* Whether the properties are in this logic. The others have probabilities. */
bool lw_faults_take_query(lw_context *context, const lw_query *query);
bool lw_faults_take_study(const lw_study_syntax *study);

bool lw_faults_check(lw_context *context, const lw_query *query, const char *text,
                     lw_answer_fn *receive, void *user, lw_error *err);
bool lw_faults_inspect(lw_context *context, const lw_query *query, const char *text,
                       lw_model_info *info, lw_error *err);
bool lw_faults_draw(const lw_subject *subject, lw_diagram *diagram, lw_error *err);
bool lw_faults_starter(const lw_subject *subject, GString *study, lw_error *err);
bool lw_faults_open_study(lw_open_study *study, lw_error *err);

/* At a point of such a study: answers each requirement with its evidence, or draws the modules. */
bool lw_faults_answer_node(const lw_open_study *study, const uint32_t *point, lw_answer_fn *receive,
                           void *user, lw_error *err);
bool lw_faults_draw_node(const lw_open_study *study, const uint32_t *point, lw_diagram *diagram,
                         lw_error *err);
