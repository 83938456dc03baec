/* What the family of games offers (see study/family.h). */
#pragma once

#include "study/family.h"

bool lw_game_open_study(lw_open_study *study, lw_error *err);
bool lw_game_check(lw_context *context, const lw_query *query, const char *text,
                   lw_answer_fn *receive, void *user, lw_error *err);
bool lw_game_inspect(lw_context *context, const lw_query *query, const char *text,
                     lw_model_info *info, lw_error *err);
bool lw_game_explain(const lw_subject *subject, lw_story *story, lw_error *err);

/* Draws the strategies for the formulas; or the game itself, if there are none. */
bool lw_game_illustrate(const lw_subject *subject, lw_diagram *diagram, lw_error *err);

/* Each name that stands in place of a bound becomes an attribute. Without a formula, it asks what
 * all agents together need to reach the last proposition. */
bool lw_game_starter(const lw_subject *subject, GString *study, lw_error *err);
