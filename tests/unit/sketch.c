#include "sketch.h"

#include "base/memory.h"
#include "suite.h"

static void put(uint32_t **array, uint32_t index, uint32_t value)
{
    lw_error err;
    if (!LW_RESERVE(test_context, *array, (size_t)index + 1, &err))
        ck_abort_msg("%s", err.message);
    (*array)[index] = value;
}

sketch sketch_new(bool rates)
{
    return (sketch){.mdp = {.rates = rates, .weights = lw_weights_new(test_context)},
                    .rewards = {.values = lw_weights_new(test_context)}};
}

void sketch_clear(sketch *s)
{
    lw_mdp_clear(&s->mdp);
    lw_rewards_clear(&s->rewards);
}

void sketch_state(sketch *s, long reward)
{
    lw_mdp *mdp = &s->mdp;
    put(&s->rewards.state, mdp->state_count, lw_weights_add_fraction(s->rewards.values, reward, 1));
    put(&mdp->first_choice, ++mdp->state_count, mdp->choice_count);
}

uint32_t sketch_choice(sketch *s, long reward)
{
    lw_mdp *mdp = &s->mdp;
    put(&s->rewards.choice, mdp->choice_count,
        lw_weights_add_fraction(s->rewards.values, reward, 1));
    put(&mdp->first_entry, ++mdp->choice_count, mdp->entry_count);
    return mdp->first_choice[mdp->state_count]++;
}

void sketch_entry(sketch *s, uint32_t target, long numerator, unsigned long denominator)
{
    lw_mdp *mdp = &s->mdp;
    put(&mdp->target, mdp->entry_count, target);
    put(&mdp->weight, mdp->entry_count,
        lw_weights_add_fraction(mdp->weights, numerator, denominator));
    put(&s->rewards.entry, mdp->entry_count, LW_WEIGHT_ZERO);
    mdp->first_entry[mdp->choice_count] = ++mdp->entry_count;
}

void sketch_sink(sketch *s)
{
    sketch_state(s, 0);
    sketch_choice(s, 0);
    sketch_entry(s, s->mdp.state_count - 1, 1, 1);
}
