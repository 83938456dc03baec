/* Between a controller's terms and the learner's: situations become examples, and a draft becomes a
 * controller. */
#pragma once

#include "checker/question.h"
#include "controllers/controller.h"
#include "controllers/tree/fit.h"

/* The index in `fsc` of each choice of the space, to which all are added. That of a deadlock is
 * LW_NONE. Release with lw_free. */
uint32_t *lw_index_choices(const lw_eval_context *eval, lw_fsc *fsc, lw_error *err);

/* No examples yet, for situations with the variables of a space. Release with lw_examples_clear. */
lw_examples lw_examples_for(const lw_space *space, const lw_fsc *fsc);

/* Adds an offer to the next example, and then that example. */
bool lw_examples_offer(lw_examples *examples, lw_offer offer, lw_error *err);
bool lw_examples_add(lw_examples *examples, const int32_t *situation, lw_error *err);
void lw_examples_clear(lw_examples *examples);

/* A tree with the variables, counter and choices of `table`. Its leaves list the actions that they
 * take in the examples of `reached`, which is NULL for all.
 *
 * `meanings` has the decision of each action. Its `alternative` leads on in `table`, and a choice
 * of LW_NONE is no decision. If it is NULL, each action is the choice with its number. */
lw_fsc *lw_tree_of_draft(const lw_tree_draft *draft, const lw_examples *examples,
                         const lw_set *reached, const lw_fsc *table,
                         const lw_fsc_decision *meanings, lw_error *err);
