/* Deadlocks that count in a requirement's favour. */
#pragma once

#include "checker/question.h"

/* Fails if a run from `starts`, which `start_key` identifies, can come to a deadlock before an
 * operator of the requirement is settled, and staying there helps the requirement. */
bool lw_refuse_helpful_deadlocks(const lw_eval_context *eval, const lw_expr *requirement,
                                 const lw_limits *limits, const lw_set *starts,
                                 const lw_key *start_key, lw_error *err);
