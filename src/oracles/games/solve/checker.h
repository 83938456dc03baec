/* Where a formula holds, by labelling its nodes bottom up. A checker keeps its results, so asking
 * again with other bounds redoes only what they change: the bounds of an outermost operator cost a
 * look-up in its least budgets. */
#pragma once

#include "oracles/games/solve/budgets.h"

/* For one thread at a time. After a failure it can only be freed. */
typedef struct lw_atl_checker lw_atl_checker;

/* It borrows `coalitions` and `formula`. If only one state matters, name it as the `focus`: the
 * nodes that are `outer` are then right in that state alone. Otherwise pass LW_NONE. */
lw_atl_checker *lw_atl_checker_new(lw_coalition_cache *coalitions, const lw_atl *formula,
                                   uint32_t focus);
void lw_atl_checker_free(lw_atl_checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_atl_checker, lw_atl_checker_free)

/* Announces that bounds as large as `amounts`, one for each of the formula's, are to come, so that
 * one fixpoint can serve them all. */
void lw_atl_checker_expect(lw_atl_checker *checker, const uint64_t *amounts);

/* Evaluates the formula with `amounts` for its bounds. Literal ones must be as written. */
bool lw_atl_checker_evaluate(lw_atl_checker *checker, const uint64_t *amounts, lw_error *err);

/* These lend results of the latest evaluation: where a node holds, and the least budgets of one
 * that has a bound that is not literal. Those include all that are within its amounts. */
const lw_set *lw_atl_checker_states(const lw_atl_checker *checker, uint32_t node);
const lw_budgets *lw_atl_checker_budgets(const lw_atl_checker *checker, uint32_t node);

/* What the coalition of a node must enforce. */
lw_atl_objective lw_atl_checker_objective(const lw_atl_checker *checker, uint32_t node);
