/* Random runs on a chain. */
#include "controllers/simulation/monte_carlo.h"
#include "solvers/rows.h"

typedef struct {
    const lw_induced_chain *chain;
    const lw_set *relevant; /* the places from which something may still change a run's value */
} walk;

static double expected_reward(const lw_induced_chain *chain, uint32_t place)
{
    double reward = chain->states[place].reward;
    if (chain->entry_rewards && chain->payoff.kind != LW_PAYOFF_INSTANT)
        LW_FOREACH_ENTRY (entry, &chain->rows, place)
            reward += chain->weights[chain->rows.weight[entry]] * chain->entry_rewards[entry];
    return reward;
}

static lw_set *find_relevant(const lw_induced_chain *chain, lw_error *err)
{
    lw_payoff_kind kind = chain->payoff.kind;
    bool sums = kind == LW_PAYOFF_TOTAL || kind == LW_PAYOFF_INSTANT;
    LW_AUTO lw_set *counting =
        lw_set_new(chain->question->eval.context, chain->rows.state_count, err);
    for (uint32_t i = 0; counting && i < chain->rows.state_count; i++) {
        const lw_chain_state *place = &chain->states[i];
        if (place->goal || place->breach ||
            (sums && (!place->stay || expected_reward(chain, i) != 0)))
            lw_set_add(counting, i);
    }
    return counting ? lw_graph_until(chain->graph, LW_SOME_RUN, NULL, counting, NULL, err) : NULL;
}

static void *open_walk(void *self, lw_error *err G_GNUC_UNUSED)
{
    return self;
}

static void close_walk(void *self G_GNUC_UNUSED)
{
}

static bool step(void *self, uint64_t *states, uint32_t count, gsl_rng *random, lw_step_facts *seen,
                 lw_error *err G_GNUC_UNUSED)
{
    const walk *on = self;
    const lw_induced_chain *chain = on->chain;
    const lw_mdp *rows = &chain->rows;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t at = (uint32_t)states[lane], first = rows->first_entry[at],
                 end = rows->first_entry[at + 1];
        const lw_chain_state *place = &chain->states[at];
        bool absorbing = true;
        for (uint32_t entry = first; absorbing && entry < end; entry++)
            absorbing = rows->target[entry] == at;
        seen[lane] = (lw_step_facts){
            .sight = {place->goal, place->stay, !place->breach && !place->stranded,
                      absorbing || !lw_set_has(on->relevant, at), expected_reward(chain, at)},
            .rate = lw_chain_exit_rate(chain, at)};
        states[lane] = rows->target[lw_pick_entry(chain->weights, rows->weight, first, end,
                                                  seen[lane].rate, random)];
    }
    return true;
}

bool lw_simulate_chain(const lw_induced_chain *chain, uint32_t start,
                       const lw_monte_carlo_options *trials, lw_monte_carlo_result *sample,
                       lw_error *err)
{
    const lw_question *question = chain->question;
    size_t count = start == LW_NONE ? chain->start_count : 1;
    LW_AUTO lw_set *relevant = find_relevant(chain, err);
    LW_AUTO uint64_t *starts =
        relevant ? LW_NEW(question->eval.context, uint64_t, count, err) : NULL;
    if (!starts)
        return false;
    for (size_t i = 0; i < count; i++)
        starts[i] = start == LW_NONE ? i : start;
    lw_simulator world = {
        &(walk){chain, relevant}, 1, count, starts, open_walk, step, NULL, close_walk};
    return lw_monte_carlo(question->eval.context, &world, &chain->payoff,
                          question->rewards && question->rewards->negative, trials, sample, err);
}
