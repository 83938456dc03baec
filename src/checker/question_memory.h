/* What a run must remember for a question: counters, or an automaton. */
#pragma once

#include "checker/ltl/query.h"
#include "checker/question.h"
#include "solvers/bounded/counter.h"

/* Of lw_counter: one for each bound of a question that has `counts_rewards` or is
 * LW_QUESTION_BOUNDED. Returns NULL and fills `err` on failure. */
GArray *lw_question_counters(const lw_question *question, lw_error *err);

/* Of any other LW_QUESTION_PRODUCT. It borrows the question. */
lw_ltl_query lw_question_ltl_query(const lw_question *question, const lw_set *wanted);
