/* The evaluation context: a checker with values for the constants, and its cached results. */
#pragma once

#include "checker/checker.h"

/* Every call that takes one is safe from any thread. */
typedef struct {
    lw_checker *checker;
    const lw_space *space;
    const lw_constants *constants;
    lw_context *context;
    size_t size;   /* the number of states */
    bool of_study; /* so an operator may come again with another threshold */
} lw_eval_context;

lw_eval_context lw_eval_context_of(lw_checker *checker, const lw_constants *constants);

/* The same constants on another space of the same graph. */
static inline lw_eval_context lw_eval_context_on(const lw_eval_context *eval, lw_checker *checker)
{
    lw_eval_context moved = *eval;
    moved.checker = checker;
    moved.space = checker->space;
    return moved;
}

/* lw_cache_find and lw_cache_add, on the cache that suits the key. */
const void *lw_lookup_result(const lw_eval_context *eval, const lw_key *key);
const void *lw_store_result(const lw_eval_context *eval, const lw_key *key, void *result,
                            GDestroyNotify release, size_t bytes);

static inline void lw_expr_key(const lw_eval_context *eval, lw_key *key, const lw_expr *expr)
{
    lw_key_add_expr(key, eval->space->model, eval->constants, expr);
}

static inline void lw_exprs_key(const lw_eval_context *eval, lw_key *key,
                                const lw_expr *const *exprs, uint32_t count)
{
    lw_key_add(key, count);
    for (uint32_t i = 0; i < count; i++)
        lw_expr_key(eval, key, exprs[i]);
}

static inline size_t lw_set_bytes(size_t size)
{
    return lw_set_words(size) * sizeof(lw_set);
}

/* The key of an expression's result in some states. */
static inline lw_key lw_expr_key_among(const lw_eval_context *eval, char kind, const lw_expr *expr,
                                       const lw_set *among)
{
    lw_key key = lw_key_new(kind);
    lw_expr_key(eval, &key, expr);
    for (size_t i = 0; i < lw_set_words(eval->size); i++) {
        if (among[i]) {
            lw_key_add(&key, i);
            lw_key_add(&key, among[i]);
        }
    }
    return key;
}

/* The checker owns these results. They are NULL on failure. */
const lw_set *lw_initial_state_set(const lw_eval_context *eval, lw_error *err);
const lw_rewards *lw_reward_structure_values(const lw_eval_context *eval, uint32_t structure,
                                             lw_error *err);
