/* The conditional reward of a chain: R [ F a || b ] = E(the reward before a; b) / P(b).
 *
 * A reward counts with the probability h that the run goes on to meet the condition. So the
 * numerator is a plain expected reward, with r * h in place of r. A run that has met the condition
 * has h = 1 wherever it goes, so the chain is the product with one bit that remembers this. */
#include "checker/conditional/reward.h"

#include "checker/conditional/parts.h"
#include "solvers/rows.h"

enum { UNCERTAIN, CERTAIN };

typedef struct {
    const lw_question *question;
    const lw_set *goal;
    const lw_value *h; /* of each state of the space, for a run that is not yet CERTAIN */
    lw_product product;
} conditioned_chain;

/* A run earns no more once it has come to the goal, or can't meet the condition. */
static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err G_GNUC_UNUSED)
{
    const conditioned_chain *chain = user;
    lw_bounds h = chain->h[move.to].bounds;
    if (lw_set_has(chain->goal, move.to) || (*memory == UNCERTAIN && h.upper == 0))
        *memory = LW_ACCEPTED;
    else if (h.lower == 1)
        *memory = CERTAIN;
    return true;
}

typedef struct {
    const conditioned_chain *chain;
    bool upper; /* which bound stands for an h that is not known exactly */
    lw_rewards rewards;
    lw_number product;
} weighing;

/* The index of a reward times the h of `state`. */
static uint32_t weigh(weighing *in, uint32_t reward, uint64_t memory, uint32_t state)
{
    if (reward == LW_WEIGHT_ZERO)
        return reward;
    const lw_value *h = memory == CERTAIN ? &(lw_value){.bounds = {1, 1}} : &in->chain->h[state];
    const lw_number *amount = lw_weights_exact(in->chain->question->rewards->values, reward);
    if (h->exact)
        mpq_set(in->product.value, h->exact->value);
    else
        mpq_set_d(in->product.value, in->upper ? h->bounds.upper : h->bounds.lower);
    mpq_mul(in->product.value, in->product.value, amount->value);
    in->product.irrational = amount->irrational || (h->exact && h->exact->irrational);
    return lw_weights_add(in->rewards.values, &in->product);
}

static bool weigh_rewards(weighing *in, lw_error *err)
{
    const lw_question *question = in->chain->question;
    const lw_product *product = &in->chain->product;
    const lw_mdp *rows = &product->mdp;
    lw_rewards *rewards = &in->rewards;
    bool lifted = lw_product_rewards(product, question->rewards, rewards, err);
    rewards->values = lw_weights_new(question->eval.context);
    for (uint32_t s = 0; lifted && s < rows->state_count; s++) {
        uint64_t memory = product->memory[s];
        if (product->state[s] == LW_NONE)
            continue;
        if (rewards->state)
            rewards->state[s] = weigh(in, rewards->state[s], memory, product->state[s]);
        if (rewards->choice)
            rewards->choice[s] = weigh(in, rewards->choice[s], memory, product->state[s]);
        LW_FOREACH_ENTRY (entry, rows, s)
            if (rewards->entry)
                rewards->entry[entry] =
                    weigh(in, rewards->entry[entry], memory,
                          question->eval.space->mdp.target[product->entry[entry]]);
    }
    return lifted && lw_weights_intact(rewards->values, err);
}

static bool solve_numerator(const conditioned_chain *chain, bool upper, lw_effort_level effort,
                            lw_column *column, lw_error *err)
{
    const lw_product *product = &chain->product;
    weighing in = {.chain = chain, .upper = upper};
    lw_number_init(&in.product);
    lw_graph_objective posed = {.graph = product->graph,
                                .product = product,
                                .objective = {.measure = LW_MEASURE_REWARD_UNTIL,
                                              .goal = product->accepted,
                                              .wanted = product->starts},
                                .rewards = &in.rewards,
                                .starts = product->start,
                                .start_count = product->start_count};
    bool ok = weigh_rewards(&in, err) &&
              lw_solve_for_quotient(&posed, chain->question->eval.space, effort, column, err);
    lw_number_clear(&in.product);
    lw_rewards_clear(&in.rewards);
    return ok;
}

static bool solve_condition(const lw_question *question, lw_effort_level effort, lw_column *h,
                            lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    g_auto(lw_until) until = {0};
    LW_AUTO uint32_t *all = LW_NEW(eval->context, uint32_t, eval->size, err);
    if (!all || !lw_until_init(&until, question, question->path->args[1], "under R", err))
        return false;
    for (uint32_t state = 0; state < eval->size; state++)
        all[state] = state;
    lw_graph_objective posed = {
        .graph = eval->checker->graph,
        .objective = {.measure = until.negated ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL,
                      .stay = until.stay,
                      .goal = until.goal},
        .starts = all,
        .start_count = eval->size};
    return lw_solve_for_quotient(&posed, eval->space, effort, h, err);
}

static bool divide(const conditioned_chain *chain, const lw_set *wanted, lw_effort_level effort,
                   lw_column *column, lw_error *err)
{
    const lw_question *question = chain->question;
    bool h_is_exact = true;
    for (size_t state = 0; state < question->eval.size; state++)
        h_is_exact &=
            chain->h[state].exact || chain->h[state].bounds.lower == chain->h[state].bounds.upper;
    LW_AUTO_COLUMN lw_column lower = {0}, upper = {0};
    lw_effort_level bounds_effort = MIN(effort, LW_EFFORT_FINE);
    if (!solve_numerator(chain, false, h_is_exact ? effort : bounds_effort, &lower, err) ||
        (!h_is_exact && !solve_numerator(chain, true, bounds_effort, &upper, err)))
        return false;
    size_t at = 0;
    LW_SET_FOREACH (state, wanted, question->eval.size) {
        lw_value *value = &column->items[at];
        const lw_value *h = &chain->h[state];
        if (h->bounds.upper == 0)
            return lw_refuse_impossible_condition(question, state, err);
        lw_value_copy(value, &lower.items[at]);
        if (!h_is_exact)
            lw_value_set_bounds(value,
                                (lw_bounds){value->bounds.lower, upper.items[at].bounds.upper});
        at++;
        if (value->bounds.upper == 0 || isinf(value->bounds.lower))
            continue;
        if (h->bounds.lower == 0 && !(h->exact && value->exact))
            lw_value_set_bounds(value, (lw_bounds){0, INFINITY});
        else if (!lw_value_apply(LW_OP_DIVIDE, false, question->expr->where, value, h, err))
            return false;
    }
    return true;
}

bool lw_conditional_reward(const lw_question *question, const lw_set *wanted,
                           lw_effort_level effort, lw_column *column, lw_error *err)
{
    const lw_expr *path = question->path->args[0];
    if (path->op != LW_OP_EVENTUALLY || question->rewards->negative)
        return lw_unsupported(err, path->where,
                              "a conditional reward is supported only as R [ F a || ... ], and "
                              "without negative rewards");
    g_auto(lw_until) until = {0};
    LW_AUTO_COLUMN lw_column h = {0};
    if (!lw_until_init(&until, question, path, "under R", err) ||
        !solve_condition(question, effort, &h, err))
        return false;
    conditioned_chain chain = {.question = question, .goal = until.goal, .h = h.items};
    bool ok = lw_product_build(question->eval.checker->graph, wanted, NULL, observe, &chain,
                               LW_NONE, &chain.product, err) &&
              (!chain.product.too_large ||
               lw_unsupported(err, LW_NOWHERE, "the property needs too many states")) &&
              divide(&chain, wanted, effort, column, err);
    lw_product_clear(&chain.product);
    return ok;
}
