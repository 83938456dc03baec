#include "oracles/prism/joint/evaluation.h"

#include <float.h>
#include <math.h>

#include "base/compare.h"
#include "base/hash.h"

/* Of the product with a counter of steps. */
#define MAX_UNFOLDED_STATES 4000000

typedef struct {
    lw_multi_policy_id id;
    lw_multi_policy policy;
    double *shares; /* per start: the probability that its coin picks this policy */
} mixed_policy;

struct lw_joint_policies {
    uint64_t situations;
    GArray *items; /* of mixed_policy */
};

static uint64_t hash_words(uint64_t hash, const uint32_t *words, size_t count)
{
    return lw_hash_bytes(hash, words, count * sizeof *words);
}

static uint64_t hash_rows(uint64_t hash, const lw_mdp *rows)
{
    hash = hash_words(hash, rows->first_choice, rows->state_count);
    hash = hash_words(hash, rows->first_entry, rows->choice_count);
    return hash_words(hash, rows->target, rows->entry_count);
}

static uint64_t hash_set(uint64_t hash, const lw_set *set, size_t size)
{
    return lw_hash_bytes(hash, set, set ? lw_set_bytes(size) : 0);
}

/* Equal for problems in which a controller sees, remembers and may do the same. */
static uint64_t hash_situations(const lw_joint_problem *problem)
{
    const lw_space *space = problem->tasks->eval.space;
    const lw_multi_problem *posed = &problem->product.problem;
    const lw_product *product = problem->product.product;
    const lw_mdp *rows = lw_graph_rows(posed->graph);
    uint64_t hash = hash_rows(hash_rows(0, &space->mdp), rows);
    hash = lw_hash_bytes(hash, space->action, space->mdp.choice_count * sizeof *space->action);
    hash = hash_words(hash, posed->starts, posed->start_count);
    hash = hash_set(hash, posed->allowed, rows->choice_count);
    hash = hash_set(hash, posed->progress, rows->choice_count);
    if (product) {
        hash = hash_words(hash, product->state, rows->state_count);
        hash = hash_words(hash, product->choice, rows->choice_count);
    }
    size_t width = space->model->variable_count;
    g_autofree int32_t *variables = g_new0(int32_t, width + 1);
    for (uint32_t state = 0; state < space->mdp.state_count; state++) {
        lw_space_valuation(space, problem->constants, state, variables);
        hash = lw_hash_bytes(hash, variables, width * sizeof *variables);
    }
    return hash;
}

static mixed_policy *find_or_add(GArray *items, lw_joint_problem *problem, lw_multi_policy_id id,
                                 lw_error *err)
{
    for (guint i = 0; i < items->len; i++) {
        mixed_policy *item = &g_array_index(items, mixed_policy, i);
        if (item->id.variant == id.variant && item->id.index == id.index)
            return item;
    }
    g_array_set_size(items, items->len + 1);
    mixed_policy *item = &g_array_index(items, mixed_policy, items->len - 1);
    item->id = id;
    item->shares =
        LW_NEW(problem->prism->study->context, double, problem->product.problem.start_count, err);
    return item->shares && lw_multi_policy_of(problem->solver, id, &item->policy, err) ? item
                                                                                       : NULL;
}

bool lw_joint_policies_of(lw_joint_problem *problem, const lw_joint_solution *solution,
                          lw_joint_policies **policies, lw_error *err)
{
    *policies = NULL;
    if (problem->product.needs_infinite_memory)
        return true;
    g_autoptr(lw_joint_policies) made = g_new(lw_joint_policies, 1);
    *made = (lw_joint_policies){hash_situations(problem),
                                g_array_new(false, true, sizeof(mixed_policy))};
    for (uint32_t start = 0; start < problem->product.problem.start_count; start++) {
        const lw_multi_result *result = &solution->results[start];
        if (!result->count)
            return true;
        for (size_t i = 0; i < result->count; i++) {
            mixed_policy *item = find_or_add(made->items, problem, result->policies[i], err);
            if (!item)
                return false;
            item->shares[start] += result->probabilities[i];
        }
    }
    *policies = g_steal_pointer(&made);
    return true;
}

void lw_joint_policies_free(lw_joint_policies *policies)
{
    for (guint i = 0; i < policies->items->len; i++) {
        lw_free(g_array_index(policies->items, mixed_policy, i).policy.choices);
        lw_free(g_array_index(policies->items, mixed_policy, i).shares);
    }
    g_array_unref(policies->items);
    g_free(policies);
}

/* The chain that one policy induces, as a problem that leaves no choice. */
typedef struct {
    const lw_multi_problem *original;
    const lw_multi_policy *policy;
    lw_product product; /* its memory counts steps */
    lw_multi_problem problem;
    lw_rewards rewards[LW_MOST_OBJECTIVES];
    GPtrArray *owned; /* arrays and sets */
    lw_multi *solver;
} induced_chain;

static void induced_chain_clear(induced_chain *chain)
{
    if (chain->solver)
        lw_multi_free(chain->solver);
    for (size_t i = 0; i < LW_MOST_OBJECTIVES; i++)
        lw_product_rewards_clear(&chain->rewards[i]);
    g_ptr_array_unref(chain->owned);
    lw_product_clear(&chain->product);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(induced_chain, induced_chain_clear)

static uint32_t choice_at(const induced_chain *chain, uint64_t steps, uint32_t state)
{
    size_t states = lw_graph_rows(chain->original->graph)->state_count;
    return chain->policy->choices[steps * states + state];
}

/* The choices that the policy does not take lead nowhere. */
static bool count_steps(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    (void)err;
    const induced_chain *chain = user;
    if (move.from != LW_NONE)
        *memory = move.choice == choice_at(chain, *memory, move.from)
                      ? MIN(*memory + 1, chain->policy->horizon)
                      : LW_REJECTED;
    return true;
}

static lw_set *new_set(induced_chain *chain, size_t size, lw_error *err)
{
    lw_set *set = lw_set_new(lw_graph_context(chain->original->graph), size, err);
    g_ptr_array_add(chain->owned, set);
    return set;
}

static bool lift_states(induced_chain *chain, const lw_set **states, lw_error *err)
{
    if (!*states)
        return true;
    const lw_product *product = &chain->product;
    lw_set *lifted = new_set(chain, product->mdp.state_count, err);
    for (uint32_t state = 0; lifted && state < product->mdp.state_count; state++)
        if (product->state[state] != LW_NONE && lw_set_has(*states, product->state[state]))
            lw_set_add(lifted, state);
    *states = lifted;
    return lifted != NULL;
}

static bool allow_only_policy(induced_chain *chain, lw_error *err)
{
    const lw_product *product = &chain->product;
    lw_set *taken = new_set(chain, product->mdp.choice_count, err);
    for (uint32_t choice = 0; taken && choice < product->mdp.choice_count; choice++)
        if (product->choice[choice] == LW_NONE ||
            product->mdp.target[product->mdp.first_entry[choice]] != LW_PRODUCT_REJECTED)
            lw_set_add(taken, choice);
    chain->problem.allowed = taken;
    return taken != NULL;
}

/* The policy lets time diverge on this graph, whatever the probabilities. */
static bool induce_chain(induced_chain *chain, const lw_set *starts, lw_error *err)
{
    lw_product *product = &chain->product;
    if (!lw_product_build(chain->original->graph, starts, chain->original->allowed, count_steps,
                          chain, MAX_UNFOLDED_STATES, product, err))
        return false;
    if (product->too_large)
        return lw_unsupported(err, LW_NOWHERE, "the controller has too many situations");
    lw_multi_problem *problem = &chain->problem;
    *problem = *chain->original;
    problem->graph = product->graph;
    problem->progress = NULL;
    problem->starts = product->start;
    problem->start_count = product->start_count;
    for (size_t i = 0; i < problem->objective_count; i++) {
        lw_multi_objective *objective = &problem->objectives[i];
        if (!lift_states(chain, &objective->states, err) ||
            !lift_states(chain, &objective->unfinished, err) ||
            (objective->rewards &&
             !lw_product_rewards(product, objective->rewards, &chain->rewards[i], err)))
            return false;
        objective->rewards = objective->rewards ? &chain->rewards[i] : NULL;
    }
    return allow_only_policy(chain, err) && (chain->solver = lw_multi_new(problem, err));
}

/* The starts are the first open states, in increasing order. */
static uint32_t start_index(const lw_product *product, uint32_t state)
{
    const uint32_t *states = product->state + product->start[0];
    return (uint32_t)((const uint32_t *)bsearch(&state, states, product->start_count, sizeof state,
                                                lw_compare_uint32) -
                      states);
}

/* Adds the policy's share to what each start attains. `hulls` gets the extremes of the policies. */
static bool add_policy(const mixed_policy *item, const lw_multi_problem *posed,
                       lw_multi_result *results, lw_bounds *hulls, lw_error *err)
{
    g_auto(induced_chain)
        chain = {posed, &item->policy, .owned = g_ptr_array_new_with_free_func(lw_free)};
    lw_set *starts = new_set(&chain, lw_graph_rows(posed->graph)->state_count, err);
    for (uint32_t start = 0; starts && start < posed->start_count; start++)
        if (item->shares[start] > 0)
            lw_set_add(starts, posed->starts[start]);
    if (!starts || !induce_chain(&chain, starts, err))
        return false;
    lw_multi_query query = {.goal = LW_MULTI_OPTIMUM};
    for (size_t i = 0; i < posed->objective_count; i++)
        query.weights[i] = 1;
    for (uint32_t start = 0; start < posed->start_count; start++) {
        if (!(item->shares[start] > 0))
            continue;
        query.start = start_index(&chain.product, posed->starts[start]);
        lw_multi_result own;
        if (!lw_multi_solve(chain.solver, &query, &own, err))
            return false;
        for (size_t i = 0; i < posed->objective_count; i++) {
            lw_bounds *sum = &results[start].attained[i], value = own.attained[i];
            lw_bounds *hull = &hulls[start * posed->objective_count + i];
            sum->lower += item->shares[start] * value.lower;
            sum->upper += item->shares[start] * value.upper;
            *hull = results[start].count ? (lw_bounds){fmin(hull->lower, value.lower),
                                                       fmax(hull->upper, value.upper)}
                                         : value;
        }
        results[start].count++;
    }
    return true;
}

bool lw_joint_policies_evaluate(const lw_joint_policies *policies, const lw_joint_problem *problem,
                                lw_multi_result *results, lw_error *err)
{
    if (policies->situations != hash_situations(problem))
        return lw_unsupported(err, LW_NOWHERE, "the controller of one model does not fit another");
    const lw_multi_problem *posed = &problem->product.problem;
    size_t count = posed->start_count * problem->count;
    LW_AUTO lw_bounds *hulls = LW_NEW(problem->prism->study->context, lw_bounds, count, err);
    if (!hulls)
        return false;
    for (guint i = 0; i < policies->items->len; i++)
        if (!add_policy(&g_array_index(policies->items, mixed_policy, i), posed, results, hulls,
                        err))
            return false;
    const double rounding = 2 * LW_MOST_MIXED * DBL_EPSILON;
    for (size_t i = 0; i < count; i++) {
        lw_bounds *sum = &results[i / problem->count].attained[i % problem->count];
        *sum = (lw_bounds){fmax(sum->lower * (1 - rounding), hulls[i].lower),
                           fmin(sum->upper * (1 + rounding), hulls[i].upper)};
        if (lw_joint_may_undervalue(problem, i % problem->count))
            lw_joint_allow_better(problem, i % problem->count, 1, sum);
    }
    return true;
}
