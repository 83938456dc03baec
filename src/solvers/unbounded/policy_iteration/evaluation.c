#include "solvers/unbounded/policy_iteration/evaluation.h"

#include <glib.h>

#include "base/methods.h"

enum {
    VERTEX_COST = 30,
    STEP_COST = 2,
    LEAST_DISSECTED = 256, /* vertices */
    THIN_COST = 200,       /* per vertex, of a pattern that is cheaper than any dissection */
    /* The cost of fronts is known beforehand, so no effort is lost on them, and they count less. */
    FRONT_DISCOUNT = 8,
    PATTERN_SHARE = 8, /* a pattern replaces fronts if it is found for their cost divided by this */
    FRONT_PATIENCE = 16, /* no pattern is sought if so many times the effort would pay for fronts */
};

void lw_policy_evaluator_start(lw_policy_evaluator *evaluator, lw_equations *eq, double precision)
{
    lw_dissection_clear(&evaluator->dissection);
    evaluator->eq = eq;
    evaluator->system.eq = eq;
    evaluator->system.reference = eq->long_run ? eq->vertex_count - 1 : LW_NONE;
    evaluator->precision = precision;
    evaluator->frontal = evaluator->fronts_won = false;
    evaluator->dissected = !lw_method_allowed(eq->context, LW_METHOD_MULTIFRONTAL_ELIMINATION);
    evaluator->dissection_effort = 0;
}

void lw_policy_evaluator_clear(lw_policy_evaluator *evaluator)
{
    lw_dissection_clear(&evaluator->dissection);
    lw_pattern_clear(&evaluator->pattern);
    lw_free(evaluator->system.totals);
    lw_free(evaluator->system.size);
    *evaluator = (lw_policy_evaluator){0};
}

bool lw_policy_evaluator_widen(lw_policy_evaluator *evaluator)
{
    bool frontal = evaluator->frontal;
    lw_dissection_clear(&evaluator->dissection);
    evaluator->frontal = false;
    return frontal;
}

static lw_attempt find_pattern(lw_policy_evaluator *e, int64_t most, lw_error *err)
{
    int64_t granted = MIN(most, e->effort), left = granted;
    lw_attempt found = lw_pattern_find(&e->pattern, e->eq, e->system.reference, &left, err);
    e->cost = granted - left;
    if (found == LW_ATTEMPT_SOLVED)
        e->cost += (int64_t)e->pattern.steps * STEP_COST;
    e->effort -= e->cost;
    e->spent += e->cost;
    return found;
}

static bool dissect(lw_policy_evaluator *e, lw_error *err)
{
    lw_pattern_clear(&e->pattern);
    /* The largest cut takes about a tenth of all multiplications, which cost a tenth each. */
    double most = 2.0 * FRONT_DISCOUNT * (double)e->effort;
    lw_attempt attempt = lw_dissect(&e->dissection, e->eq, most, err);
    e->dissected = attempt != LW_ATTEMPT_TOO_COSTLY;
    if (attempt == LW_ATTEMPT_SOLVED && 4 * lw_frontal_error(&e->dissection, e->eq) >= e->precision)
        lw_dissection_clear(&e->dissection);
    return attempt != LW_ATTEMPT_FAILED;
}

/* A dissection serves all choices, in both directions. The graph of one policy can be far easier:
 * with a battery that runs down, it has few cycles. */
static bool may_beat_fronts(const lw_policy_evaluator *e, int64_t frontal_cost)
{
    return !e->fronts_won && !lw_equations_are_linear(e->eq) &&
           frontal_cost / PATTERN_SHARE > (int64_t)e->eq->vertex_count * THIN_COST;
}

/* Decides between a pattern and fronts, and pays for the elimination. */
static lw_attempt choose_method(lw_policy_evaluator *e, lw_error *err)
{
    const lw_equations *eq = e->eq;
    bool may_be_sparse = lw_method_allowed(eq->context, LW_METHOD_SPARSE_ELIMINATION);
    if (!e->dissected && e->effort > e->dissection_effort &&
        (eq->vertex_count >= LEAST_DISSECTED || !may_be_sparse)) {
        int64_t effort = e->effort,
                thin_cost = may_be_sparse ? (int64_t)eq->vertex_count * THIN_COST : 0;
        lw_attempt thin = find_pattern(e, thin_cost, err);
        if (thin != LW_ATTEMPT_TOO_COSTLY)
            return thin;
        e->dissection_effort = effort;
        if (!dissect(e, err))
            return LW_ATTEMPT_FAILED;
    }
    int64_t cost = lw_frontal_cost(&e->dissection), price = cost / FRONT_DISCOUNT;
    if (!e->dissection.fronts || (!e->frontal && price / FRONT_PATIENCE > e->effort))
        return find_pattern(e, e->effort, err);
    if (price > e->effort)
        return LW_ATTEMPT_TOO_COSTLY;
    if (may_be_sparse && may_beat_fronts(e, cost)) {
        lw_attempt found = find_pattern(e, cost / PATTERN_SHARE, err);
        e->frontal = false;
        if (found != LW_ATTEMPT_TOO_COSTLY)
            return found;
        e->fronts_won = true;
    }
    e->effort -= price;
    e->cost = cost;
    e->spent += cost;
    e->frontal = true;
    return LW_ATTEMPT_SOLVED;
}

static void set_steps(const lw_policy_evaluator *e, const long double *rewards)
{
    const lw_equations *eq = e->eq;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        long double reward = rewards ? rewards[vertex] : eq->reward[eq->policy[vertex]];
        double time = eq->long_run ? eq->duration[vertex] : rewards != NULL;
        e->system.totals[vertex] = (lw_totals){lw_wide_of(reward), lw_wide_of(time)};
    }
}

lw_attempt lw_evaluate_policy_precisely(lw_policy_evaluator *evaluator, const long double *rewards,
                                        lw_precise_vector *net, lw_error *err)
{
    lw_equations *eq = evaluator->eq;
    lw_linear_system *system = &evaluator->system;
    bool chain = lw_equations_are_linear(eq);
    if (eq->long_run) {
        if (!lw_make_policy_unichain(eq, &system->reference, err))
            return LW_ATTEMPT_FAILED;
        /* Short cycles keep the bias precise, and within the range of doubles. */
        if (!chain || eq->vertex_count >= LEAST_DISSECTED)
            system->reference = lw_find_frequent_vertex(eq, system->reference);
    }
    lw_attempt attempt = choose_method(evaluator, err);
    if (attempt != LW_ATTEMPT_SOLVED)
        return attempt;
    if (!LW_RESERVE(eq->context, system->totals, eq->vertex_count, err) ||
        (net && !LW_RESERVE(eq->context, system->size, eq->vertex_count, err)))
        return LW_ATTEMPT_FAILED;
    system->net = net;
    set_steps(evaluator, rewards);
    evaluator->effort -= (int64_t)eq->vertex_count * VERTEX_COST;
    bool frontal = evaluator->frontal;
    lw_method_run run = lw_method_begin(eq->context, frontal ? LW_METHOD_MULTIFRONTAL_ELIMINATION
                                                             : LW_METHOD_SPARSE_ELIMINATION);
    attempt = frontal ? lw_eliminate_fronts(system, &evaluator->dissection, err)
                      : lw_eliminate(system, &evaluator->pattern, err);
    lw_method_end(run, evaluator->cost);
    if (attempt != LW_ATTEMPT_IMPRECISE || !frontal)
        return attempt;
    lw_policy_evaluator_widen(evaluator);
    return lw_evaluate_policy_precisely(evaluator, rewards, net, err);
}

lw_attempt lw_evaluate_policy(lw_policy_evaluator *evaluator, lw_error *err)
{
    return lw_evaluate_policy_precisely(evaluator, NULL, NULL, err);
}
