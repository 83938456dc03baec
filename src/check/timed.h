/* What checking adds on the space of a pta. On any other space these do nothing. */
#ifndef LW_CHECK_TIMED_H
#define LW_CHECK_TIMED_H

#include "check/question.h"

/* Warns if the question's controller gains by taking steps for ever while no time passes. */
bool lw_warn_of_stalling(const lw_question *question, lw_error *err);

/* Appends a timed trace for each `A [ G ... ]` that fails, and each `E [ F ... ]` that holds. */
bool lw_print_traces(const lw_scene *scene, const lw_expr *property, GString *out, lw_error *err);

#endif
