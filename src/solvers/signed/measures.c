/* Turns F and C into shortest path problems, and S into a long-run reward that is not negative. */
#include <glib.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/signed/ssp.h"

#define FINE_PRECISION 1e-13
/* Irrational numbers are good to 256 bits. This much of the largest value allows for that. */
#define IRRATIONAL_ERROR 0x1p-200

typedef struct {
    const lw_signed_query *query;
    const lw_solve_options *options;
    lw_context *context;
    lw_graph *graph;
    const lw_mdp *rows;
    uint32_t size;
    bool chain, negated;
    lw_bounds *values;
    lw_set *wanted;
    lw_set *open;   /* the states that the wanted ones reach, and whose values are not known yet */
    lw_set *usable; /* choices */
    lw_set *idle;   /* the choices of end components without rewards */
    lw_set *stops;  /* the states in which a run can earn nothing for ever */
} reduction;

static void set_infinite(const reduction *r, uint32_t state, double value)
{
    r->values[state] = (lw_bounds){value, value};
    lw_set_remove(r->open, state);
}

static void forbid_entering(const reduction *r, const lw_set *states)
{
    LW_SET_FOREACH (choice, r->usable, r->rows->choice_count)
        if (lw_choice_may_enter(r->rows, choice, states))
            lw_set_remove(r->usable, choice);
}

static bool keep_reachable(const reduction *r, lw_error *err)
{
    LW_AUTO lw_set *reached = lw_graph_reachable(r->graph, r->wanted, r->open, r->usable, err);
    if (reached)
        lw_set_intersect(r->open, reached, r->size);
    return reached != NULL;
}

/* A run that misses the goal or leaves `stay` earns infinity, whatever the rewards. So a solve
 * without them finds those states, and a policy for them. */
static bool remove_missing(reduction *r, lw_error *err)
{
    lw_objective objective = *r->query->objective;
    lw_solve_options options = {.policy = r->options->policy, .preferred = r->options->preferred};
    objective.wanted = NULL;
    LW_AUTO lw_set *missing = lw_set_new(r->context, r->size, err);
    if (!missing || !lw_solve_once(r->graph, &objective, r->query->weights, &(lw_rewards){0},
                                   &options, r->values, err))
        return false;
    if (objective.goal)
        lw_set_subtract(r->open, objective.goal, r->size);
    for (uint32_t state = 0; state < r->size; state++) {
        if (isinf(r->values[state].lower))
            lw_set_add(missing, state);
        else if (lw_set_has(r->open, state))
            r->values[state] = (lw_bounds){-INFINITY, INFINITY};
    }
    lw_set_subtract(r->open, missing, r->size);
    forbid_entering(r, missing);
    return keep_reachable(r, err);
}

static lw_set *inner_choices(const reduction *r, const lw_set *choices, lw_error *err)
{
    lw_set *inner = NULL;
    return lw_graph_mecs(r->graph, r->open, choices, NULL, &inner, err) ? inner : NULL;
}

static bool find_stops(reduction *r, lw_error *err)
{
    LW_AUTO lw_set *zero_reward = lw_set_new(r->context, r->rows->choice_count, err);
    if (!zero_reward)
        return false;
    mpq_t reward, scratch;
    mpq_inits(reward, scratch, NULL);
    LW_SET_FOREACH (state, r->open, r->size)
        LW_FOREACH_CHOICE (choice, r->rows, state) {
            lw_signed_reward(r->query, state, choice, reward, scratch);
            if (lw_set_has(r->usable, choice) && !mpq_sgn(reward))
                lw_set_add(zero_reward, choice);
        }
    mpq_clears(reward, scratch, NULL);
    r->idle = inner_choices(r, zero_reward, err);
    r->stops = r->idle ? lw_set_new(r->context, r->size, err) : NULL;
    LW_SET_FOREACH (state, r->open, r->stops ? r->size : 0)
        if (lw_state_count_choices(r->rows, state, r->idle) ||
            !lw_state_count_choices(r->rows, state, r->usable))
            lw_set_add(r->stops, state);
    return r->stops != NULL;
}

/* The states of end components in which the mean cost can be negative. There, and only there, a run
 * that may stop at any time can gain without limit. */
static lw_set *find_gaining(const reduction *r, lw_error *err)
{
    LW_AUTO lw_set *inner = inner_choices(r, r->usable, err);
    lw_ssp ssp = {r->query, r->options, r->negated, r->open, inner, .stops = r->open};
    lw_set *gaining = inner && lw_ssp_build(&ssp, err) && lw_ssp_solve(&ssp, err)
                          ? lw_set_copy(r->context, r->open, r->size, err)
                          : NULL;
    if (gaining)
        lw_set_subtract(gaining, ssp.finite, r->size);
    lw_ssp_clear(&ssp);
    return gaining;
}

/* A run of C ends by stopping, or gains for ever, or else loses for ever. */
static bool remove_endless(reduction *r, lw_error *err)
{
    LW_AUTO lw_set *gaining = find_stops(r, err) ? find_gaining(r, err) : NULL;
    LW_AUTO lw_set *ends = gaining ? lw_set_copy(r->context, r->open, r->size, err) : NULL;
    if (!ends)
        return false;
    lw_set_invert(ends, r->size);
    lw_set_unite(ends, r->stops, r->size);
    lw_set_unite(ends, gaining, r->size);
    LW_AUTO lw_set *losing = lw_prob1(r->graph, LW_MAXIMIZE, NULL, ends, r->usable, err);
    LW_AUTO lw_set *may_gain =
        losing ? lw_graph_until(r->graph, LW_SOME_RUN, r->open, gaining, r->usable, err) : NULL;
    if (!may_gain)
        return false;
    lw_set_invert(losing, r->size);
    LW_SET_FOREACH (state, losing, r->size) {
        if (!lw_set_has(may_gain, state)) {
            set_infinite(r, state, r->negated ? -INFINITY : INFINITY);
        } else if (lw_set_has(r->wanted, state)) {
            *r->query->example = state;
            return lw_fail(err, LW_NOWHERE,
                           "this expected reward has no value: some runs gain without limit, and "
                           "others lose without limit");
        }
    }
    lw_set_subtract(r->open, losing, r->size);
    forbid_entering(r, losing);
    LW_AUTO lw_set *unbounded =
        lw_graph_until(r->graph, LW_SOME_RUN, r->open, gaining, r->usable, err);
    LW_SET_FOREACH (state, unbounded, unbounded ? r->size : 0)
        set_infinite(r, state, r->negated ? INFINITY : -INFINITY);
    return unbounded != NULL;
}

static uint32_t idle_choice(const reduction *r, uint32_t state)
{
    uint32_t found = LW_NONE;
    LW_FOREACH_CHOICE (choice, r->rows, state)
        if (lw_set_has(r->idle, choice) &&
            (found == LW_NONE || !lw_set_admits(r->options->preferred, found)))
            found = choice;
    return found;
}

static void take_results(const reduction *r, const lw_ssp *ssp)
{
    double error = 0;
    LW_SET_FOREACH (state, ssp->finite, ssp->irrational ? r->size : 0)
        error = fmax(error, IRRATIONAL_ERROR * fabs(ssp->values[state].upper));
    LW_SET_FOREACH (state, r->open, r->size) {
        if (!lw_set_has(ssp->finite, state)) {
            set_infinite(r, state, r->negated ? INFINITY : -INFINITY);
            continue;
        }
        lw_bounds cost = ssp->values[state];
        if (ssp->irrational)
            cost = (lw_bounds){nextafter(cost.lower - error, -INFINITY),
                               nextafter(cost.upper + error, INFINITY)};
        r->values[state] = r->negated ? (lw_bounds){0 - cost.upper, 0 - cost.lower} : cost;
        uint32_t choice = ssp->origin[ssp->policy[state]];
        if (r->options->policy)
            r->options->policy[state] = choice == LW_NONE ? idle_choice(r, state) : choice;
        mpq_ptr exact = ssp->potential.at[state];
        if (r->negated)
            mpq_neg(exact, exact);
        if (ssp->exact && r->query->report && lw_set_has(r->wanted, state))
            r->query->report(r->query->user, state, exact, ssp->irrational);
    }
}

static bool solve_sum(reduction *r, lw_error *err)
{
    bool total = r->query->objective->measure == LW_MEASURE_TOTAL_REWARD;
    LW_AUTO lw_set *asked =
        remove_missing(r, err) ? lw_set_copy(r->context, r->open, r->size, err) : NULL;
    if (!asked || (total && !remove_endless(r, err)))
        return false;
    lw_ssp ssp = {r->query,  r->options,        r->negated,         r->open,
                  r->usable, .stops = r->stops, .wanted = r->wanted};
    bool ok = lw_ssp_build(&ssp, err) && lw_ssp_solve(&ssp, err);
    if (ok)
        take_results(r, &ssp);
    lw_ssp_clear(&ssp);
    lw_set_intersect(asked, r->wanted, r->size);
    LW_SET_FOREACH (state, asked, ok && r->options->policy && !r->chain ? r->size : 0)
        if (r->negated ? r->values[state].lower == INFINITY : r->values[state].upper == -INFINITY) {
            *r->query->example = state;
            return lw_unsupported(err, LW_NOWHERE,
                                  "there is no best controller: one more round of a cycle always "
                                  "improves the reward");
        }
    return ok;
}

/* A long-run value is `offset` plus that of `rewards`, or if `negated`, minus that. */
typedef struct {
    mpq_t offset;
    lw_rewards rewards;
    lw_objective objective;
    bool negated, irrational;
} shift;

/* Only the choices of end components count. If none of them earns, their rewards are negated, which
 * keeps tiny values precise. Otherwise the least is taken off all. */
static bool shift_rewards(const reduction *r, shift *to, lw_error *err)
{
    LW_AUTO lw_set *inner = inner_choices(r, r->usable, err);
    if (!inner || !LW_RESERVE(r->context, to->rewards.choice, r->rows->choice_count, err))
        return false;
    to->rewards.values = lw_weights_new(r->context);
    lw_number reward, scratch;
    lw_number_init(&reward);
    lw_number_init(&scratch);
    to->negated = true;
    LW_SET_FOREACH (choice, inner, r->rows->choice_count) {
        to->irrational |= lw_signed_reward(r->query, lw_choice_owner(r->rows, choice), choice,
                                           reward.value, scratch.value);
        to->negated &= mpq_sgn(reward.value) <= 0;
        if (mpq_cmp(reward.value, to->offset) < 0)
            mpq_set(to->offset, reward.value);
    }
    if (to->negated) {
        mpq_set_ui(to->offset, 0, 1);
        to->objective.direction = lw_direction_opposite(to->objective.direction);
    }
    LW_SET_FOREACH (choice, inner, r->rows->choice_count) {
        lw_signed_reward(r->query, lw_choice_owner(r->rows, choice), choice, reward.value,
                         scratch.value);
        mpq_sub(reward.value, reward.value, to->offset);
        mpq_abs(reward.value, reward.value);
        to->rewards.choice[choice] = lw_weights_add(to->rewards.values, &reward);
    }
    lw_number_clear(&reward);
    lw_number_clear(&scratch);
    return lw_weights_intact(to->rewards.values, err);
}

static bool solve_shifted(const reduction *r, const shift *by, double precision, lw_error *err)
{
    lw_solve_options options = {.accuracy.precision = fmax(precision, FINE_PRECISION),
                                .policy = r->options->policy};
    if (!lw_solve_once(r->graph, &by->objective, r->query->weights, &by->rewards, &options,
                       r->values, err))
        return false;
    for (uint32_t state = 0; state < r->size; state++) {
        lw_bounds *value = &r->values[state];
        *value = lw_signed_add(by->offset,
                               by->negated ? (lw_bounds){-value->upper, -value->lower} : *value);
    }
    return true;
}

static bool solve_shifted_exactly(const reduction *r, const shift *by, lw_error *err)
{
    const lw_signed_query *query = r->query;
    lw_rational_vector exact = {0};
    bool solved = true;
    bool ok = lw_rational_vector_reserve(r->context, &exact, r->size, err) &&
              lw_add_exact_values(r->graph, &by->objective, query->weights, &by->rewards,
                                  by->negated ? -1 : 1, exact.at, &solved, err);
    LW_SET_FOREACH (state, r->wanted, ok && solved ? r->size : 0) {
        mpq_add(exact.at[state], exact.at[state], by->offset);
        if (!by->irrational)
            r->values[state] = lw_signed_add(exact.at[state], (lw_bounds){0, 0});
        if (query->report)
            query->report(query->user, state, exact.at[state], by->irrational);
    }
    lw_rational_vector_clear(&exact);
    return ok;
}

static bool is_precise(const reduction *r, const lw_set *zero)
{
    LW_SET_FOREACH (state, r->wanted, r->size)
        if (!(zero && lw_set_has(zero, state)) &&
            !lw_signed_precise(r->values[state], LW_DEFAULT_PRECISION))
            return false;
    return true;
}

/* The long-run value is exactly 0 where a run can surely come to rest, and cannot do better. An
 * offset would blur that. */
static lw_set *find_long_run_zero(reduction *r, lw_error *err)
{
    LW_AUTO lw_set *zero =
        find_stops(r, err) ? lw_prob1(r->graph, LW_MAXIMIZE, NULL, r->stops, r->usable, err) : NULL;
    if (!zero || lw_set_is_empty(zero, r->size))
        return lw_set_take(&zero);
    LW_AUTO lw_set *gaining = find_gaining(r, err);
    LW_AUTO lw_set *may_gain =
        gaining ? lw_graph_until(r->graph, LW_SOME_RUN, NULL, gaining, r->usable, err) : NULL;
    if (!may_gain)
        return NULL;
    lw_set_subtract(zero, may_gain, r->size);
    return lw_set_take(&zero);
}

static bool come_to_rest(const reduction *r, const lw_set *zero, lw_error *err)
{
    uint32_t *policy = r->options->policy;
    LW_SET_FOREACH (state, zero, r->size)
        r->values[state] = (lw_bounds){0, 0};
    if (!policy)
        return true;
    LW_AUTO lw_set *attracted = lw_set_copy(r->context, zero, r->size, err);
    if (!attracted)
        return false;
    lw_set_invert(attracted, r->size);
    forbid_entering(r, attracted);
    lw_set_unite(attracted, r->stops, r->size);
    LW_SET_FOREACH (state, zero, r->size)
        if (lw_set_has(r->stops, state))
            policy[state] = idle_choice(r, state);
    return lw_attractor_policy(r->graph, r->usable, NULL, attracted, policy, err);
}

static bool solve_long_run(reduction *r, lw_error *err)
{
    shift by = {.objective = *r->query->objective};
    mpq_init(by.offset);
    double precision = lw_accuracy_precision(&r->options->accuracy);
    bool ok = shift_rewards(r, &by, err) &&
              solve_shifted(r, &by, mpq_sgn(by.offset) ? precision / 64 : precision, err);
    if (ok && !is_precise(r, NULL)) {
        LW_AUTO lw_set *zero = find_long_run_zero(r, err);
        ok = zero && (is_precise(r, zero) || solve_shifted(r, &by, FINE_PRECISION, err)) &&
             come_to_rest(r, zero, err);
    }
    if (ok && (r->query->report || (!is_precise(r, NULL) && r->size <= LW_SIGNED_FEW_STATES)))
        ok = solve_shifted_exactly(r, &by, err);
    lw_rewards_clear(&by.rewards);
    mpq_clear(by.offset);
    return ok;
}

bool lw_signed_solve(const lw_signed_query *query, const lw_solve_options *options,
                     lw_bounds *values, lw_error *err)
{
    const lw_objective *objective = query->objective;
    const lw_mdp *rows = lw_graph_rows(query->graph);
    reduction r = {query,
                   options,
                   lw_graph_context(query->graph),
                   query->graph,
                   rows,
                   rows->state_count,
                   .chain = rows->choice_count == rows->state_count,
                   .negated = objective->direction == LW_MAXIMIZE,
                   .values = values};
    r.wanted = lw_set_copy_or_all(r.context, objective->wanted, r.size, err);
    r.open = r.wanted ? lw_set_copy_or_all(r.context, objective->stay, r.size, err) : NULL;
    r.usable =
        r.open ? lw_set_copy_or_all(r.context, objective->allowed, rows->choice_count, err) : NULL;
    bool ok =
        r.usable && (objective->measure == LW_MEASURE_LONG_RUN_REWARD ? solve_long_run(&r, err)
                                                                      : solve_sum(&r, err));
    lw_set *sets[] = {r.wanted, r.open, r.usable, r.idle, r.stops};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        lw_free(sets[i]);
    return ok;
}
