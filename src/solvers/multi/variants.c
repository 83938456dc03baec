/* Infinite totals, and thresholds that the graph can guarantee.
 *
 * A total may be finite, or infinite in one of a few ways (lw_multi_role). Each combination is a
 * variant of the problem in which all values are finite, and a query's answer is the best of its
 * variants'. Mostly there is one. */
#include <assert.h>
#include <glib.h>

#include "solvers/multi/query.h"

struct lw_multi {
    lw_multi_problem problem;
    GPtrArray *variants; /* lw_polytope */
    mpq_t shares[LW_MOST_MIXED], trial[LW_MOST_MIXED];
    GPtrArray *kept; /* mpq_ptr; NULL unless shares are kept */
};

static void free_variant(void *variant)
{
    lw_polytope_clear(variant);
    g_free(variant);
}

lw_multi *lw_multi_new(const lw_multi_problem *problem, lw_error *err)
{
    assert(problem->objective_count > 0 && problem->objective_count <= LW_MOST_OBJECTIVES);
    for (size_t i = 0; i < problem->objective_count; i++) {
        const lw_rewards *rewards = problem->objectives[i].rewards;
        if (rewards && (rewards->negative || rewards->entry)) {
            lw_unsupported(
                err, LW_NOWHERE, "one of several objectives has %s, which is not supported",
                rewards->negative ? "a negative reward" : "rewards on the transitions of a chain");
            return NULL;
        }
    }
    lw_multi *multi = g_new0(lw_multi, 1);
    multi->problem = *problem;
    multi->variants = g_ptr_array_new_with_free_func(free_variant);
    for (size_t i = 0; i < LW_MOST_MIXED; i++)
        mpq_inits(multi->shares[i], multi->trial[i], NULL);
    return multi;
}

void lw_multi_free(lw_multi *multi)
{
    if (!multi)
        return;
    for (size_t i = 0; i < LW_MOST_MIXED; i++)
        mpq_clears(multi->shares[i], multi->trial[i], NULL);
    g_ptr_array_unref(multi->variants);
    g_clear_pointer(&multi->kept, g_ptr_array_unref);
    g_free(multi);
}

static void free_share(void *share)
{
    mpq_clear(share);
    g_free(share);
}

void lw_multi_keep_shares(lw_multi *multi)
{
    if (!multi->kept)
        multi->kept = g_ptr_array_new_with_free_func(free_share);
}

static mpq_ptr place_share(lw_multi *multi, size_t index)
{
    if (!multi->kept)
        return multi->shares[index];
    mpq_ptr share = g_malloc(sizeof(mpq_t));
    mpq_init(share);
    g_ptr_array_add(multi->kept, share);
    return share;
}

const lw_multi_problem *lw_multi_problem_of(const lw_multi *multi)
{
    return &multi->problem;
}

bool lw_multi_policy_of(lw_multi *multi, lw_multi_policy_id id, lw_multi_policy *policy,
                        lw_error *err)
{
    return lw_polytope_policy(multi->variants->pdata[id.variant], id.index, policy, err);
}

typedef struct {
    lw_multi *multi;
    const lw_multi_query *query;
    double absolute;
    lw_multi_role roles[LW_MOST_OBJECTIVES];
    bool allow_sure;
    lw_multi_result *best;
    bool found;
    double upper; /* on the goal, over the variants that may hold */
} choice;

static lw_polytope *find_variant(const choice *c, uint32_t *number, lw_error *err)
{
    GPtrArray *variants = c->multi->variants;
    for (*number = 0; *number < variants->len; ++*number) {
        lw_polytope *variant = variants->pdata[*number];
        if (!memcmp(variant->model.roles, c->roles, sizeof c->roles))
            return variant;
    }
    lw_polytope *variant = g_new0(lw_polytope, 1);
    variant->solver.model = &variant->model;
    if (!lw_multi_model_build(&variant->model, &c->multi->problem, c->roles, err)) {
        free_variant(variant);
        return NULL;
    }
    g_ptr_array_add(variants, variant);
    return variant;
}

/* Says what the infinite totals make of a variant's result. */
static void account_for_infinity(const choice *c, lw_multi_result *result)
{
    for (size_t i = 0; i < c->multi->problem.objective_count; i++) {
        bool infinite = c->roles[i] == LW_ROLE_UNFINISHED || c->roles[i] == LW_ROLE_LOOPING;
        bool weighted = c->query->goal == LW_MULTI_OPTIMUM && c->query->weights[i] > 0;
        if (weighted && result->verdict == LW_HOLDS && c->roles[i] == LW_ROLE_IGNORED)
            result->attained[i] = (lw_bounds){INFINITY, INFINITY};
        if (weighted && result->verdict == LW_HOLDS && (infinite || c->roles[i] == LW_ROLE_IGNORED))
            result->optimum.lower = result->optimum.upper = infinite ? INFINITY : -INFINITY;
        if (c->roles[i] == LW_ROLE_LOOPING || (infinite && result->verdict != LW_HOLDS))
            result->count = result->has_deterministic = 0;
    }
}

static bool is_better(const lw_multi_result *result, const lw_multi_result *than)
{
    if (result->verdict != than->verdict)
        return result->verdict == LW_HOLDS || than->verdict == LW_FAILS;
    bool alike = result->verdict != LW_HOLDS || result->optimum.lower == than->optimum.lower;
    if (alike && !result->count != !than->count)
        return result->count > 0;
    return result->optimum.lower > than->optimum.lower;
}

static bool try_variant(choice *c, lw_error *err)
{
    lw_multi *multi = c->multi;
    uint32_t number;
    lw_multi_result result;
    lw_polytope *variant = find_variant(c, &number, err);
    if (!variant || !lw_variant_solve(variant, c->query, c->absolute, &result, multi->trial, err))
        return false;
    account_for_infinity(c, &result);
    if (result.verdict != LW_FAILS)
        c->upper = MAX(c->upper, result.verdict == LW_HOLDS || c->query->goal == LW_MULTI_MARGIN
                                     ? result.optimum.upper
                                     : INFINITY);
    if (c->found && !is_better(&result, c->best))
        return true;
    c->found = true;
    result.deterministic.variant = number;
    for (size_t i = 0; i < result.count; i++) {
        result.policies[i].variant = number;
        mpq_ptr share = place_share(multi, i);
        mpq_swap(share, multi->trial[i]);
        result.shares[i] = share;
    }
    *c->best = result;
    return true;
}

static bool is_sure(const lw_multi_objective *objective, lw_multi_threshold threshold)
{
    if (!threshold.value || threshold.strict ||
        (objective->measure != LW_MULTI_TOTAL && objective->measure != LW_MULTI_LONG_RUN))
        return false;
    return objective->direction == LW_MINIMIZE
               ? !mpq_sgn(threshold.value)
               : objective->states && !mpq_cmp_ui(threshold.value, 1, 1);
}

/* Tries each role for the objectives from `i` on. */
static bool try_roles(choice *c, size_t i, lw_error *err)
{
    if (i == c->multi->problem.objective_count)
        return (c->found && c->best->verdict == LW_HOLDS && c->query->goal == LW_MULTI_VERDICT) ||
               try_variant(c, err);
    const lw_multi_objective *objective = &c->multi->problem.objectives[i];
    lw_multi_threshold threshold = c->query->thresholds[i];
    bool weighted = c->query->goal == LW_MULTI_OPTIMUM && c->query->weights[i] > 0;
    bool matters = threshold.value || weighted, total = objective->measure == LW_MULTI_TOTAL;
    c->roles[i] = c->allow_sure && !weighted && is_sure(objective, threshold) ? LW_ROLE_SURE
                  : matters || !total                                         ? LW_ROLE_FINITE
                                                                              : LW_ROLE_IGNORED;
    if (!try_roles(c, i + 1, err))
        return false;
    if (!total || !matters)
        return true;
    if (objective->direction == LW_MINIMIZE) {
        c->roles[i] = LW_ROLE_IGNORED;
        return threshold.value || c->best->verdict != LW_FAILS || try_roles(c, i + 1, err);
    }
    c->roles[i] = LW_ROLE_UNFINISHED;
    if (objective->unfinished && !try_roles(c, i + 1, err))
        return false;
    c->roles[i] = LW_ROLE_LOOPING;
    return try_roles(c, i + 1, err);
}

bool lw_multi_solve_roughly(lw_multi *multi, const lw_multi_query *query, double absolute,
                            lw_multi_result *result, lw_error *err)
{
    assert(query->start < multi->problem.start_count);
    choice c = {multi, query, absolute, .allow_sure = true, .best = result, .upper = -INFINITY};
    if (!try_roles(&c, 0, err))
        return false;
    result->optimum.upper = MAX(result->optimum.upper, c.upper);
    if (query->goal != LW_MULTI_MARGIN || result->verdict != LW_FAILS || result->count)
        return true;
    /* What must be met surely cannot be, so the nearest miss does without that. */
    c = (choice){multi, query, absolute, .best = result};
    bool ok = try_roles(&c, 0, err);
    result->verdict = LW_FAILS;
    return ok;
}

bool lw_multi_solve(lw_multi *multi, const lw_multi_query *query, lw_multi_result *result,
                    lw_error *err)
{
    return lw_multi_solve_roughly(multi, query, 0, result, err);
}
