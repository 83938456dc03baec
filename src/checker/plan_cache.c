#include "checker/plan_cache.h"

/* What a plan or a product takes for each state and each entry, roughly. */
#define PLAN_BYTES_PER_ITEM 16

static void free_plan(void *plan)
{
    lw_plan_free(plan);
}

static void free_problem(void *problem)
{
    lw_problem_clear(problem);
    g_free(problem);
}

static size_t plan_bytes(const lw_problem *problem)
{
    const lw_mdp *rows = lw_graph_rows(problem->posed.graph);
    return ((size_t)rows->state_count + rows->entry_count) * PLAN_BYTES_PER_ITEM;
}

/* The key is empty if the plan is not to be shared. */
static lw_key plan_key(const lw_question *question, const lw_key *wanted)
{
    if (!wanted || (question->kind == LW_QUESTION_PRODUCT && question->rewards))
        return (lw_key){0};
    lw_key key = lw_key_extend(wanted, 'p');
    lw_question_key_path(question, &key);
    lw_question_key_limits(question, &key);
    if (key.weighted)
        lw_key_clear(&key);
    return key;
}

bool lw_cached_plan_init(lw_cached_plan *found, const lw_question *question, const lw_set *wanted,
                         const lw_key *wanted_key, lw_error *err)
{
    lw_cache *shared = question->eval.checker->shared;
    found->key = plan_key(question, wanted_key);
    bool share = found->key.length && question->kind == LW_QUESTION_PRODUCT;
    g_auto(lw_key) key = share ? lw_key_extend(&found->key, 'x') : (lw_key){0};
    found->problem = share ? lw_cache_find(shared, &key) : NULL;
    if (found->problem)
        return true;
    found->problem = found->own_problem = g_new(lw_problem, 1);
    if (!lw_problem_init(found->own_problem, question, wanted, err))
        return false;
    size_t bytes = plan_bytes(found->problem);
    if (share && lw_cache_has_room(shared, bytes))
        found->problem =
            lw_cache_add(shared, &key, g_steal_pointer(&found->own_problem), free_problem, bytes);
    else if (share)
        lw_key_clear(&found->key); /* a shared plan may not rest on a product that is not */
    return true;
}

bool lw_cached_plan_find(lw_cached_plan *found, lw_checker *checker, lw_error *err)
{
    const lw_graph_objective *posed = &found->problem->posed;
    if (!found->key.length)
        return true;
    const lw_plan *plan = lw_cache_find(checker->shared, &found->key);
    size_t bytes = plan_bytes(found->problem);
    if (!plan && lw_cache_has_room(checker->shared, bytes)) {
        lw_plan *made = lw_plan_new(posed->graph, &posed->objective, posed->rewards, err);
        if (!made)
            return false;
        plan = lw_cache_add(checker->shared, &found->key, made, free_plan, bytes);
    }
    /* It may be for other rewards, even if it was added just now by another thread. */
    if (plan && (!posed->rewards || lw_plan_fits(plan, posed->rewards)))
        found->plan = plan;
    return true;
}

void lw_cached_plan_clear(lw_cached_plan *found)
{
    g_clear_pointer(&found->own_problem, free_problem);
    lw_key_clear(&found->key);
}
