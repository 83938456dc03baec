#include "space/mdp.h"

#include "base/memory.h"

void lw_mdp_clear(lw_mdp *mdp)
{
    lw_free(mdp->first_choice);
    lw_free(mdp->first_entry);
    lw_free(mdp->target);
    lw_free(mdp->weight);
    lw_free(mdp->small_weight);
    lw_weights_free(mdp->weights);
    *mdp = (lw_mdp){0};
}

void lw_rewards_clear(lw_rewards *rewards)
{
    lw_free(rewards->state);
    lw_free(rewards->choice);
    lw_free(rewards->entry);
    lw_weights_free(rewards->values);
    *rewards = (lw_rewards){0};
}
