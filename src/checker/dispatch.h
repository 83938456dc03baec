/* Runs the solvers on one operator. Results are started and cleared as in evaluate.h. */
#ifndef LW_CHECKER_DISPATCH_H
#define LW_CHECKER_DISPATCH_H

#include "checker/question.h"
#include "checker/warm_start.h"
#include "solvers/graph/product.h"
#include "solvers/signed.h"

typedef struct {
    lw_effort_level effort;
    lw_early_stop stop;
    double threshold; /* of `stop` */
    /* NULL, or what identifies the wanted states. Checkers of one graph then share their plans. */
    const lw_key *wanted;
    lw_warm_start *trail; /* NULL, or where an iteration finds its start and leaves its solution */
    size_t slot;
} lw_dispatch_options;

/* The relative precision to ask of a solver. */
double lw_effort_precision(lw_effort_level effort);

/* The values of a P, R or S, whatever its threshold. `limits` may be NULL. */
bool lw_solve_operator(const lw_eval_context *eval, const lw_expr *expr, const lw_limits *limits,
                       const lw_set *among, const lw_dispatch_options *demand, lw_column *column,
                       lw_error *err);

/* The same for the lower side of a question that is set up already. */
bool lw_question_solve(const lw_question *question, const lw_set *among,
                       const lw_dispatch_options *demand, lw_column *column, lw_error *err);

/* lw_signed_solve with the question's weights, and the example state of a failure in its message.
 * `product` is NULL or all zero if the query's graph is the space's. */
bool lw_measure_signed(const lw_question *question, const lw_product *product,
                       lw_signed_query query, const lw_solve_options *options, lw_bounds *values,
                       lw_error *err);

/* The same for the values of `starts`, one for each item of the column. */
bool lw_measure_signed_starts(const lw_question *question, const lw_product *product,
                              lw_signed_query query, const uint32_t *starts, lw_effort_level effort,
                              lw_column *column, lw_error *err);

/* The truth of an E or an A. `limits` may be NULL. */
bool lw_decide_quantifier(const lw_eval_context *eval, const lw_expr *expr, const lw_limits *limits,
                          const lw_set *among, lw_truth *truth, lw_error *err);

/* Gives the failure of a solver, which knows no source, the place of the operator. Returns false.
 */
bool lw_locate_error(const lw_expr *expr, lw_error *err);

#endif
