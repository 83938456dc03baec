/* The truth of a state formula in each state, in Kleene's three-valued logic. The third value
 * arises where a number is too close to a threshold. */
#pragma once

#include "checker/eval_context.h"
#include "leeway/oracle.h"

/* A formula is undecided in the states that are `possible` but not `sure`. */
typedef struct {
    lw_set *sure, *possible;
} lw_truth;

/* Starts as false everywhere. */
bool lw_truth_init(lw_truth *truth, const lw_eval_context *eval, lw_error *err);
bool lw_truth_copy(lw_truth *truth, const lw_eval_context *eval, const lw_truth *from,
                   lw_error *err);
void lw_truth_clear(lw_truth *truth);
void lw_truth_free(void *truth); /* for one from g_new */
#define LW_AUTO_TRUTH __attribute__((cleanup(lw_truth_clear)))

/* Makes `truth`, which it takes over, what lw_truth_everywhere finds for an expression that reads
 * only the state. Nothing else evaluates the atoms of a path, a `keep` or an `enforce`. */
void lw_define_atom(const lw_eval_context *eval, const lw_expr *atom, lw_truth *truth);

void lw_truth_record(lw_truth *truth, size_t state, lw_verdict verdict);
lw_verdict lw_truth_at(const lw_truth *truth, size_t state);
lw_verdict lw_truth_in_all(const lw_truth *truth, const lw_set *states, size_t size);

/* For a result of lw_truth_everywhere: fails, with an example, if a state is undecided. */
bool lw_truth_check_decided(const lw_truth *truth, const lw_eval_context *eval, lw_where where,
                            lw_error *err);

/* These replace `truth` by !truth, truth <=> other, and condition ? truth : otherwise. States
 * outside `among` stay false. Each branch is false where the condition rules it out. */
void lw_truth_negate(lw_truth *truth, const lw_set *among, size_t size);
void lw_truth_equate(lw_truth *truth, const lw_truth *other, const lw_set *among, size_t size);
void lw_truth_select(lw_truth *truth, const lw_truth *negated_condition, const lw_truth *otherwise,
                     size_t size);
