/* `check` and `info` for a subject that is a loaded PRISM model. */
#pragma once

#include "study/family.h"

bool lw_prism_check(const lw_subject *subject, lw_answer_fn *receive, void *user, lw_error *err);
bool lw_prism_inspect(const lw_subject *subject, lw_model_info *info, lw_error *err);
