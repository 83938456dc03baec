/* Groups the choices by their rewards, so that a weighted sum is worked out once per class. Each
 * objective in turn splits the classes so far. */
#include <glib.h>

#include "base/intern.h"
#include "solvers/multi/model.h"
#include "solvers/rows.h"

/* The choices of class `parent` that have this reward in this objective. Class 0 earns nothing. */
typedef struct {
    uint32_t parent, objective;
    uint64_t reward;
} split;

typedef struct {
    const split *splits;
    split wanted;
} key;

static bool is_split(const void *user, uint32_t number)
{
    const key *k = user;
    return !memcmp(&k->splits[number], &k->wanted, sizeof k->wanted);
}

static bool may_enter_loop(const lw_multi_model *model, size_t objective, uint32_t state,
                           uint32_t choice)
{
    const lw_set *loops = model->loops[objective];
    return !lw_set_has(loops, state) && lw_choice_may_enter(model->rows, choice, loops);
}

uint64_t lw_objective_reward_key(const lw_multi_model *model, size_t objective, uint32_t state,
                                 uint32_t choice)
{
    const lw_multi_objective *of = &model->objectives[objective];
    if (model->loops[objective])
        return may_enter_loop(model, objective, state, choice);
    if (!of->rewards)
        return of->states && lw_set_has(of->states, state);
    const lw_rewards *rewards = of->rewards;
    bool by_choice = rewards->choice && of->measure != LW_MULTI_INSTANT;
    return (rewards->state ? rewards->state[state] : 0) |
           (by_choice ? (uint64_t)rewards->choice[choice] << 32 : 0);
}

static bool split_classes(lw_multi_model *model, uint32_t objective, split **splits,
                          lw_intern_table *table, lw_error *err)
{
    LW_SET_FOREACH (state, model->states, model->rows->state_count) {
        LW_FOREACH_CHOICE (choice, model->rows, state) {
            uint64_t reward = lw_objective_reward_key(model, objective, state, choice);
            if (!reward || !lw_set_has(model->usable, choice))
                continue;
            key k = {*splits, {model->class_of[choice], objective, reward}};
            uint32_t hash = (uint32_t)lw_hash_bytes(0, &k.wanted, sizeof k.wanted);
            uint32_t number = lw_intern_find(table, hash, is_split, &k);
            if (number == LW_NOT_INTERNED) {
                number = model->class_count++;
                if (!LW_RESERVE(model->context, *splits, model->class_count, err) ||
                    !lw_intern_reserve(model->context, table, model->class_count, err))
                    return false;
                (*splits)[number] = k.wanted;
                lw_intern_add(table, hash, number);
            }
            model->class_of[choice] = number;
        }
    }
    return true;
}

static void add_reward(lw_multi_model *model, split by, mpq_ptr sum)
{
    const lw_rewards *rewards = model->objectives[by.objective].rewards;
    if (!rewards) {
        mpq_set_ui(sum, 1, 1);
        return;
    }
    for (int half = 0; half < 2; half++) {
        const lw_number *part =
            lw_weights_exact(rewards->values, (uint32_t)(by.reward >> 32 * half));
        model->irrational |= part->irrational;
        mpq_add(sum, sum, part->value);
    }
}

bool lw_multi_model_find_classes(lw_multi_model *model, lw_error *err)
{
    LW_AUTO split *splits = NULL;
    lw_intern_table table = {0};
    model->class_count = 1;
    bool ok = LW_RESERVE(model->context, model->class_of, model->rows->choice_count, err);
    for (uint32_t objective = 0; ok && objective < model->count; objective++)
        ok = split_classes(model, objective, &splits, &table, err);
    lw_intern_clear(&table);
    size_t size = model->class_count * model->count;
    if (!ok || !lw_rational_vector_reserve(model->context, &model->exact_rewards, size, err) ||
        !LW_RESERVE(model->context, model->rewards, size, err))
        return false;
    for (uint32_t number = 1; number < model->class_count; number++) {
        mpq_t *rewards = model->exact_rewards.at + number * model->count;
        for (uint32_t at = number; at; at = splits[at].parent)
            add_reward(model, splits[at], rewards[splits[at].objective]);
        for (size_t i = 0; i < model->count; i++) {
            model->rewards[number * model->count + i] = lw_rational_above(rewards[i]);
            model->ceiling[i] = MAX(model->ceiling[i], model->rewards[number * model->count + i]);
        }
    }
    for (uint32_t i = 0; i < lw_weights_count(model->problem->weights); i++)
        model->irrational |= lw_weights_exact(model->problem->weights, i)->irrational;
    return true;
}
