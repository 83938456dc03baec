/* The sets of states and choices that a solver gets. Here G, W and R become untils, and `enforce`
 * and time divergence remove choices. */
#pragma once

#include "checker/question.h"

/* The last step of lw_question_of: fills `sets` and `viable`. */
bool lw_question_find_sets(lw_question *question, lw_error *err);

/* A shallow copy, in which undecided atoms are read so as to make the value greatest. */
bool lw_question_upper_side(const lw_question *question, lw_question *upper, lw_error *err);
