#include "checker/multi/check.h"

#include "checker/evaluate.h"
#include "checker/multi/product.h"

#define PARETO_PRECISION 1e-4

typedef struct {
    size_t count;
    lw_question questions[LW_MOST_OBJECTIVES];
    lw_value thresholds[LW_MOST_OBJECTIVES];
    size_t queried[LW_MOST_OBJECTIVES], query_count;
    lw_multi_query query;
    lw_multi_product product;
    lw_multi *solver;
    lw_multi_result *results; /* of each start, if they are wanted */
} job;

static void job_clear(job *work)
{
    if (work->solver)
        lw_multi_free(work->solver);
    lw_multi_product_clear(&work->product);
    lw_free(work->results);
    for (size_t i = 0; i < work->count; i++) {
        lw_question_clear(&work->questions[i]);
        lw_value_clear(&work->thresholds[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, job_clear)

void lw_multi_answer_clear(lw_multi_answer *answer)
{
    lw_value_clear(&answer->least);
    lw_value_clear(&answer->greatest);
    lw_free(answer->pareto.values);
}

static bool add_objective(job *work, const lw_eval_context *eval, const lw_expr *expr,
                          lw_error *err)
{
    if (work->count == LW_MOST_OBJECTIVES)
        return lw_unsupported(err, expr->where, "multi(...) may have at most %d objectives",
                              LW_MOST_OBJECTIVES);
    size_t index = work->count++;
    lw_comparator comparison = expr->details->comparison;
    if (comparison == LW_COMPARE_QUERY) {
        work->queried[work->query_count++] = index;
    } else {
        if (!lw_threshold_of(eval, expr, &work->thresholds[index], err))
            return false;
        const lw_number *threshold = work->thresholds[index].exact;
        if (!threshold || threshold->irrational)
            return lw_unsupported(err, expr->details->threshold->where,
                                  "a threshold in multi(...) must be rational; write a decimal");
        work->query.thresholds[index] = (lw_multi_threshold){
            threshold->value, comparison == LW_COMPARE_LESS || comparison == LW_COMPARE_GREATER};
    }
    return lw_question_of(&work->questions[index], eval, expr, NULL, err);
}

static void add_optimum(const job *work, lw_bounds optimum, lw_multi_answer *answer)
{
    const lw_question *question = &work->questions[work->queried[0]];
    if (question->direction == LW_MINIMIZE)
        optimum = (lw_bounds){-optimum.upper, -optimum.lower};
    double most = question->rewards ? INFINITY : 1;
    optimum.lower = optimum.lower > 0 ? fmin(optimum.lower, most) : 0;
    optimum.upper = optimum.upper > 0 ? fmin(optimum.upper, most) : 0;
    lw_bounds *least = &answer->least.bounds, *greatest = &answer->greatest.bounds;
    if (work->query.start == 0)
        *least = *greatest = optimum;
    *least = (lw_bounds){fmin(least->lower, optimum.lower), fmin(least->upper, optimum.upper)};
    *greatest =
        (lw_bounds){fmax(greatest->lower, optimum.lower), fmax(greatest->upper, optimum.upper)};
}

/* Bounds can't show that a greatest probability is 1, so that is asked as a threshold. Without a
 * step bound the graph settles that one, and no rationals are needed. */
static bool try_probability_one(const job *work, lw_multi_result *result, lw_error *err)
{
    size_t index = work->queried[0];
    const lw_multi_objective *objective = &work->product.problem.objectives[index];
    if (!work->query_count || !objective->states || objective->measure != LW_MULTI_LONG_RUN ||
        result->verdict != LW_HOLDS || result->optimum.upper < 1 || result->optimum.lower >= 1)
        return true;
    mpq_t one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    lw_multi_query query = work->query;
    query.goal = LW_MULTI_VERDICT;
    query.thresholds[index].value = one;
    lw_multi_result sure;
    bool ok = lw_multi_solve(work->solver, &query, &sure, err);
    mpq_clear(one);
    if (ok && sure.verdict == LW_HOLDS) {
        *result = sure;
        result->optimum = (lw_bounds){1, 1};
    }
    return ok;
}

static bool solve_each_start(job *work, lw_multi_answer *answer, lw_error *err)
{
    lw_multi_query *query = &work->query;
    if (work->query_count) {
        query->goal = LW_MULTI_OPTIMUM;
        query->weights[work->queried[0]] = 1;
    }
    answer->verdict = LW_HOLDS;
    for (; query->start < work->product.problem.start_count && answer->verdict != LW_FAILS;
         query->start++) {
        lw_multi_result result;
        if (!lw_multi_solve(work->solver, query, &result, err) ||
            !try_probability_one(work, &result, err))
            return false;
        if (work->results)
            work->results[query->start] = result;
        if (result.verdict != LW_HOLDS)
            answer->verdict = result.verdict;
        else if (work->query_count)
            add_optimum(work, result.optimum, answer);
    }
    return true;
}

static int compare_points(const void *a, const void *b, void *width)
{
    const double *first = a, *second = b;
    for (size_t i = 0; i < *(const size_t *)width; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

static bool find_pareto_set(job *work, lw_multi_answer *answer, lw_error *err)
{
    lw_pareto *pareto = &answer->pareto;
    work->query.precision = PARETO_PRECISION;
    if (!lw_multi_pareto(work->solver, &work->query, pareto, err))
        return false;
    answer->verdict = pareto->verdict;
    double *kept = pareto->values;
    for (size_t point = 0; point < pareto->count; point++)
        for (size_t i = 0; i < work->query_count; i++)
            *kept++ = pareto->values[point * work->count + work->queried[i]];
    g_qsort_with_data(pareto->values, (int)pareto->count, work->query_count * sizeof *kept,
                      compare_points, &work->query_count);
    return true;
}

static bool job_init(job *work, const lw_eval_context *eval, const lw_expr *multi,
                     const lw_set *starts, lw_error *err)
{
    const lw_question *questions[LW_MOST_OBJECTIVES];
    for (uint32_t i = 0; i < multi->count; i++) {
        if (!add_objective(work, eval, multi->args[i], err))
            return false;
        questions[i] = &work->questions[i];
    }
    if (work->query_count > 1 && lw_set_count(starts, eval->size) > 1)
        return lw_unsupported(err, multi->where,
                              "a Pareto set is supported only for one initial state, and this "
                              "model has %zu",
                              lw_set_count(starts, eval->size));
    if (lw_multi_product_init(&work->product, questions, work->count, starts, err))
        work->solver = lw_multi_new(&work->product.problem, err);
    return work->solver || lw_locate_error(multi, err);
}

bool lw_check_multi(const lw_eval_context *eval, const lw_expr *multi, const lw_set *starts,
                    lw_multi_answer *answer, lw_error *err)
{
    *answer = (lw_multi_answer){0};
    g_auto(job) work = {0};
    if (!job_init(&work, eval, multi, starts, err))
        return false;
    answer->query_count = work.query_count;
    return (work.query_count > 1 ? find_pareto_set : solve_each_start)(&work, answer, err) ||
           lw_locate_error(multi, err);
}

bool lw_visit_multi(const lw_eval_context *eval, const lw_expr *multi, const lw_set *starts,
                    lw_mixtures_fn *use, void *user, lw_error *err)
{
    g_auto(job) work = {0};
    g_auto(lw_multi_answer) answer = {0};
    if (!job_init(&work, eval, multi, starts, err))
        return false;
    if (work.query_count > 1)
        return lw_fail(err, multi->where,
                       "each point of a Pareto set has its own controller; pick one by giving all "
                       "objectives but one a threshold");
    lw_multi_keep_shares(work.solver);
    if (!LW_RESERVE(eval->context, work.results, work.product.problem.start_count, err) ||
        !solve_each_start(&work, &answer, err))
        return lw_locate_error(multi, err);
    if (answer.verdict == LW_FAILS)
        return lw_fail(err, multi->where, "no controller meets all these thresholds");
    if (answer.verdict == LW_UNDECIDED)
        return lw_unsupported(err, multi->where,
                              "no controller was found that surely meets all these thresholds");
    lw_mixtures mixtures = {
        .product = &work.product, .solver = work.solver, .results = work.results};
    for (size_t i = 0; i < work.count; i++)
        mixtures.questions[i] = &work.questions[i];
    return use(user, &mixtures, err);
}

bool lw_multi_has_query(const lw_expr *multi)
{
    bool found = false;
    for (uint32_t i = 0; i < multi->count; i++)
        found |= multi->args[i]->details->comparison == LW_COMPARE_QUERY;
    return found;
}
