#include "controllers/mixture_table.h"

#include "checker/multi/check.h"
#include "solvers/bounded/window.h"
#include "solvers/rows.h"

#define FOR_EVER UINT64_MAX

/* A start's share in one policy. */
typedef struct {
    lw_multi_policy_id policy;
    uint32_t state; /* of the problem's graph */
} draw;

typedef struct {
    const lw_mixtures *mixtures;
    const lw_multi_problem *problem;
    const lw_product *product; /* or NULL */
    const lw_eval_context *eval;
    lw_fsc_table *table;
    /* By state of the problem's graph: the steps after which choices no longer matter there. */
    uint64_t *last_step;
    uint64_t horizon; /* that of the solver's policies */
    size_t draw_count;
    draw *draws;
    lw_fsc_table_start *starts; /* one for each draw */
    lw_policy_graph graph;
} unroller;

static void unroller_clear(unroller *in)
{
    lw_free(in->last_step);
    lw_free(in->draws);
    lw_free(in->starts);
    lw_policy_graph_clear(&in->graph);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unroller, unroller_clear)

/* --- Where choices matter --- */

static uint32_t original_state(const unroller *in, uint32_t state)
{
    return in->product ? in->product->state[state] : state;
}

/* The states that reach some inside `states` and some outside. */
static lw_set *find_undecided(lw_graph *graph, const lw_set *states, lw_error *err)
{
    uint32_t size = lw_graph_rows(graph)->state_count;
    LW_AUTO lw_set *others = lw_set_copy(lw_graph_context(graph), states, size, err);
    if (!others)
        return NULL;
    lw_set_invert(others, size);
    LW_AUTO lw_set *leaving = lw_graph_until(graph, LW_SOME_RUN, NULL, others, NULL, err);
    lw_set *both = leaving ? lw_graph_until(graph, LW_SOME_RUN, NULL, states, NULL, err) : NULL;
    if (both)
        lw_set_intersect(both, leaving, size);
    return both;
}

static lw_set *find_earning(lw_graph *graph, const lw_multi_objective *objective, lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(graph);
    const lw_rewards *rewards = objective->rewards;
    LW_AUTO lw_set *earning = lw_set_new(lw_graph_context(graph), rows->state_count, err);
    for (uint32_t state = 0; earning && state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            if (lw_reward_index(rewards->state, state) != LW_WEIGHT_ZERO ||
                lw_reward_index(rewards->choice, choice) != LW_WEIGHT_ZERO ||
                (objective->unfinished && lw_set_has(objective->unfinished, state)))
                lw_set_add(earning, state);
    return earning ? lw_graph_until(graph, LW_SOME_RUN, NULL, earning, NULL, err) : NULL;
}

static bool add_objective(unroller *in, size_t index, lw_mixture_options options, lw_set *at_risk,
                          lw_error *err)
{
    const lw_multi_objective *objective = &in->problem->objectives[index];
    lw_graph *graph = in->problem->graph;
    bool bounded =
        objective->measure == LW_MULTI_CUMULATIVE || objective->measure == LW_MULTI_INSTANT;
    bool everywhere =
        in->mixtures->product->guesses || (objective->rewards && options.rewards_vary);
    LW_AUTO lw_set *open = objective->rewards ? find_earning(graph, objective, err)
                                              : find_undecided(graph, objective->states, err);
    if (!open || !lw_add_states_at_risk(in->mixtures->questions[index], at_risk, err))
        return false;
    if (bounded)
        in->horizon = MAX(in->horizon, objective->steps + (objective->measure == LW_MULTI_INSTANT));
    for (uint32_t state = 0; state < lw_graph_rows(graph)->state_count; state++)
        if (everywhere || lw_set_has(open, state))
            in->last_step[state] = MAX(in->last_step[state], bounded ? objective->steps : FOR_EVER);
    return true;
}

static bool find_last_steps(unroller *in, lw_mixture_options options, lw_error *err)
{
    uint32_t size = lw_graph_rows(in->problem->graph)->state_count;
    LW_AUTO lw_set *at_risk = lw_set_new(in->eval->context, in->eval->size, err);
    bool ok = at_risk && LW_RESERVE(in->eval->context, in->last_step, size, err);
    for (size_t i = 0; ok && i < in->problem->objective_count; i++)
        ok = add_objective(in, i, options, at_risk, err);
    for (uint32_t state = 0; ok && state < size; state++) {
        uint32_t original = original_state(in, state);
        if (original == LW_NONE || lw_set_has(at_risk, original))
            in->last_step[state] = original == LW_NONE ? 0 : FOR_EVER;
    }
    return ok;
}

/* --- The draws --- */

static uint64_t key_of(lw_multi_policy_id id)
{
    return (uint64_t)id.variant << 32 | id.index;
}

static bool can_be_avoided(const lw_multi_result *result)
{
    return result->verdict == LW_HOLDS && result->count > 1 && result->has_deterministic;
}

bool lw_mixtures_can_be_avoided(const lw_mixtures *mixtures)
{
    bool found = false;
    for (uint32_t i = 0; i < mixtures->product->problem.start_count; i++)
        found |= can_be_avoided(&mixtures->results[i]);
    return found;
}

/* `share` is NULL for 1. */
static bool add_draw(unroller *in, draw drawn, mpq_srcptr share, lw_error *err)
{
    if (!LW_RESERVE(in->eval->context, in->draws, in->draw_count + 1, err) ||
        !LW_RESERVE(in->eval->context, in->starts, in->draw_count + 1, err))
        return false;
    lw_number number;
    lw_number_init(&number);
    mpq_set_ui(number.value, 1, 1);
    if (share)
        mpq_set(number.value, share);
    lw_weights *weights = in->table->fsc->probabilities;
    size_t at = in->draw_count;
    for (size_t i = in->draw_count; i-- > 0 && in->draws[i].state == drawn.state;)
        if (key_of(in->draws[i].policy) == key_of(drawn.policy))
            at = i;
    in->draws[at] = drawn;
    in->starts[at] = (lw_fsc_table_start){
        LW_NONE, lw_weights_combine(weights, LW_WEIGHT_SUM, in->starts[at].probability,
                                    lw_weights_add(weights, &number))};
    in->draw_count += at == in->draw_count;
    lw_number_clear(&number);
    return lw_weights_intact(weights, err);
}

static bool list_draws(unroller *in, lw_mixture_options options, lw_error *err)
{
    bool ok = true;
    for (uint32_t start = 0; ok && start < in->problem->start_count; start++) {
        const lw_multi_result *result = &in->mixtures->results[start];
        uint32_t state = in->problem->starts[start];
        if (in->last_step[state] == 0)
            continue;
        if (!result->count || in->mixtures->product->needs_infinite_memory)
            return lw_unsupported(
                err, in->mixtures->questions[0]->expr->where,
                "no controller with finite memory was found for these objectives");
        if (options.prefer_deterministic && can_be_avoided(result)) {
            ok = add_draw(in, (draw){result->deterministic, state}, NULL, err);
            continue;
        }
        for (size_t i = 0; ok && i < result->count; i++)
            ok = !mpq_sgn(result->shares[i]) ||
                 add_draw(in, (draw){result->policies[i], state}, result->shares[i], err);
    }
    return ok;
}

/* --- The policy graph --- */

/* The nodes of one policy. Those from `first` on are the keys of `seen`: steps, then a state. */
typedef struct {
    lw_multi_policy_id id;
    lw_multi_policy policy;
    uint32_t first;
    lw_store seen;
} policy_nodes;

static uint32_t choice_of(const unroller *in, const policy_nodes *own, uint64_t steps,
                          uint32_t state)
{
    size_t size = lw_graph_rows(in->problem->graph)->state_count;
    return own->policy.choices[MIN(steps, own->policy.horizon) * size + state];
}

static bool find_node(const unroller *in, policy_nodes *own, uint64_t steps, uint32_t state,
                      uint32_t *node, lw_error *err)
{
    *node = LW_NONE;
    if (steps >= in->last_step[state])
        return true;
    if (!lw_store_reserve(&own->seen, 1, err))
        return false;
    lw_store_number(&own->seen, &(uint64_t){MIN(steps, in->horizon) << 32 | state}, 1, node);
    *node += own->first;
    return true;
}

static bool expand(unroller *in, policy_nodes *own, uint64_t key, lw_error *err)
{
    const lw_mdp *rows = lw_graph_rows(in->problem->graph);
    uint32_t steps = (uint32_t)(key >> 32), state = (uint32_t)key;
    uint32_t choice = choice_of(in, own, steps, state);
    assert(choice != LW_NONE);
    lw_policy_node node = {
        original_state(in, state), in->product ? in->product->choice[choice] : choice,
        .memory = {in->product ? in->product->memory[state] : 0, key_of(own->id)},
        .count = (int32_t)steps, .value = NAN};
    uint32_t *next = lw_policy_graph_add(&in->graph, node, err);
    if (!next)
        return false;
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (!find_node(in, own, steps + 1, rows->target[entry], next++, err))
            return false;
    return true;
}

/* Gives each draw of the policy its node. */
static bool add_policy(unroller *in, lw_multi_policy_id id, lw_error *err)
{
    policy_nodes own = {id, .first = in->graph.count,
                        .seen = {.context = in->eval->context, .words = 1}};
    bool ok = lw_multi_policy_of(in->mixtures->solver, id, &own.policy, err);
    assert(!ok || own.policy.horizon <= in->horizon);
    for (size_t i = 0; ok && i < in->draw_count; i++)
        ok = key_of(in->draws[i].policy) != key_of(id) ||
             find_node(in, &own, 0, in->draws[i].state, &in->starts[i].node, err);
    for (uint32_t at = 0; ok && at < own.seen.count; at++)
        ok = expand(in, &own, own.seen.states[at], err);
    lw_free(own.policy.choices);
    lw_store_clear(&own.seen);
    return ok;
}

static bool set_counter(const unroller *in, lw_error *err)
{
    mpq_t bound, one;
    mpq_inits(bound, one, NULL);
    mpq_set_ui(bound, in->horizon, 1);
    mpq_set_ui(one, 1, 1);
    bool ok = lw_fsc_set_counter(in->table->fsc, LW_COUNT_STEPS, NULL, true, bound, one, err);
    mpq_clears(bound, one, NULL);
    return ok;
}

bool lw_fsc_table_of_mixtures(lw_fsc_table *table, const lw_mixtures *mixtures,
                              lw_mixture_options options, lw_error *err)
{
    const lw_eval_context *eval = &mixtures->questions[0]->eval;
    g_auto(unroller) in = {mixtures,
                           &mixtures->product->problem,
                           mixtures->product->product,
                           eval,
                           table,
                           .graph = {.context = eval->context, .rows = &eval->space->mdp}};
    lw_fsc_table_begin(table, eval);
    if (!find_last_steps(&in, options, err) || !list_draws(&in, options, err) ||
        (in.horizon && !set_counter(&in, err)))
        return false;
    size_t policy_count = 0;
    for (size_t i = 0; i < in.draw_count; i++) {
        if (in.starts[i].node != LW_NONE)
            continue;
        policy_count++;
        if (!add_policy(&in, in.draws[i].policy, err))
            return false;
    }
    lw_stages stages = in.product || policy_count > 1 ? LW_STAGES_BY_STEP : LW_STAGES_NONE;
    return lw_fsc_table_add(table, eval, &in.graph, stages, in.starts, in.draw_count, err);
}

typedef struct {
    lw_fsc_table *table;
    lw_mixture_options options;
} multi_job;

static bool add_mixtures(void *user, const lw_mixtures *mixtures, lw_error *err)
{
    const multi_job *job = user;
    return lw_fsc_table_of_mixtures(job->table, mixtures, job->options, err);
}

/* Only the mixture attains an optimum. */
bool lw_fsc_table_of_multi(lw_fsc_table *table, lw_checker *checker, const lw_constants *constants,
                           const lw_expr *multi, lw_error *err)
{
    lw_eval_context eval = lw_eval_context_of(checker, constants);
    multi_job job = {table, {.prefer_deterministic = !lw_multi_has_query(multi)}};
    const lw_set *starts = lw_initial_state_set(&eval, err);
    return starts && lw_visit_multi(&eval, multi, starts, add_mixtures, &job, err);
}
