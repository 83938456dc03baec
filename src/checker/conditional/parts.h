/* What the methods for conditional queries share. */
#pragma once

#include "checker/objective.h"
#include "checker/question.h"

/* The probability of another path on the atoms of `question`, as a shallow copy of that. */
static inline lw_question lw_question_on_path(const lw_question *question, const lw_expr *path)
{
    lw_question part = *question;
    part.path = path;
    part.rewards = NULL;
    return part;
}

/* A path without a bound as `stay` until `goal`, or the negation of that. */
typedef struct {
    lw_set *stay, *goal; /* `stay` has only states that can still reach `goal` */
    bool negated;
} lw_until;

/* `path` is an operand of the question's. It is LW_UNSUPPORTED, as not supported `where`, unless it
 * is one F, G, U, W or R without a bound. Clear the until whatever happens. */
bool lw_until_init(lw_until *until, const lw_question *question, const lw_expr *path,
                   const char *where, lw_error *err);
void lw_until_clear(lw_until *until);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_until, lw_until_clear)

/* Makes and fills `column`, precisely enough that a quotient of two has the precision of `effort`.
 */
bool lw_solve_for_quotient(const lw_graph_objective *posed, const lw_space *space,
                           lw_effort_level effort, lw_column *column, lw_error *err);

/* The same for the probability of any path on the question's atoms. */
bool lw_path_probabilities(const lw_question *question, const lw_expr *path, const lw_set *wanted,
                           lw_effort_level effort, lw_column *column, lw_error *err);

bool lw_refuse_impossible_condition(const lw_question *question, size_t state, lw_error *err);
