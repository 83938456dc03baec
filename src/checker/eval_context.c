#include "checker/eval_context.h"

lw_eval_context lw_eval_context_of(lw_checker *checker, const lw_constants *constants)
{
    const lw_space *space = checker->space;
    return (lw_eval_context){checker, space, constants, space->context, space->mdp.state_count,
                             false};
}

const void *lw_lookup_result(const lw_eval_context *eval, const lw_key *key)
{
    const void *result = key->weighted ? NULL : lw_cache_find(eval->checker->shared, key);
    return result ? result : lw_cache_find(eval->checker->own, key);
}

const void *lw_store_result(const lw_eval_context *eval, const lw_key *key, void *result,
                            GDestroyNotify release, size_t bytes)
{
    lw_checker *checker = eval->checker;
    bool share = !key->weighted && lw_cache_has_room(checker->shared, bytes);
    return lw_cache_add(share ? checker->shared : checker->own, key, result, release, bytes);
}

const lw_set *lw_initial_state_set(const lw_eval_context *eval, lw_error *err)
{
    g_auto(lw_key) key = lw_key_new('i');
    const lw_set *known = lw_lookup_result(eval, &key);
    if (known)
        return known;
    lw_set *initial = lw_set_new(eval->context, eval->size, err);
    if (!initial)
        return NULL;
    lw_set_fill(initial, eval->space->initial_count);
    return lw_store_result(eval, &key, initial, lw_free, lw_set_bytes(eval->size));
}

static void free_rewards(void *rewards)
{
    lw_rewards_clear(rewards);
    g_free(rewards);
}

const lw_rewards *lw_reward_structure_values(const lw_eval_context *eval, uint32_t structure,
                                             lw_error *err)
{
    const lw_space *space = eval->space;
    g_auto(lw_key) key = lw_key_new('r');
    lw_key_add_rewards(&key, space->model, eval->constants, structure);
    const lw_rewards *known = lw_lookup_result(eval, &key);
    if (known)
        return known;
    lw_rewards *rewards = g_new0(lw_rewards, 1);
    if (!lw_space_rewards(space, eval->constants, &space->model->rewards[structure], rewards,
                          err)) {
        free_rewards(rewards);
        return NULL;
    }
    size_t count = (rewards->state ? eval->size : 0) +
                   (rewards->choice ? space->mdp.choice_count : 0) +
                   (rewards->entry ? space->mdp.entry_count : 0);
    return lw_store_result(eval, &key, rewards, free_rewards, count * sizeof(uint32_t));
}
