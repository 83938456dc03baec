/* multi(...), as PRISM and Storm write it. */
#pragma once

#include "checker/eval_context.h"
#include "checker/multi/mixtures.h"
#include "checker/value.h"

typedef struct {
    /* Whether each start has one controller that meets all thresholds. The rest is set if so. */
    lw_verdict verdict;
    size_t query_count; /* of objectives with `=?` */
    /* With one: the least and the greatest of the starts' optima. */
    lw_value least, greatest;
    /* With more: achievable points with a value for each, in lexicographic order. */
    lw_pareto pareto;
} lw_multi_answer;

/* Clear the answer whatever happens. */
bool lw_check_multi(const lw_eval_context *eval, const lw_expr *multi, const lw_set *starts,
                    lw_multi_answer *answer, lw_error *err);
void lw_multi_answer_clear(lw_multi_answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_multi_answer, lw_multi_answer_clear)

/* Calls `use` on the controller behind the answer. It is LW_BAD_INPUT if there is none, or one for
 * each point of a Pareto set. */
bool lw_visit_multi(const lw_eval_context *eval, const lw_expr *multi, const lw_set *starts,
                    lw_mixtures_fn *use, void *user, lw_error *err);

/* Whether some objective has `=?`. */
bool lw_multi_has_query(const lw_expr *multi);
