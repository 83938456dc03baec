/* Policy iteration with iterative refinement.
 *
 * For any potential h, a policy that reaches the sink costs h plus its expected reduced cost. Where
 * the reduced costs have one sign, the solver for rewards that are not negative does all the work.
 * Otherwise it evaluates the positive and the negative part under each policy. The result is added
 * to h, which is exact, so the next round solves for the error alone and cancellation is harmless.
 */
#include "solvers/signed/ssp.h"

#include <glib.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/unbounded/policy_iteration/howard.h"

#define ROUND_PRECISION 1e-11
#define ROUGH_PRECISION 1e-2
/* Refinement ends with a round that does not shrink the error to this share. */
#define LEAST_PROGRESS 1e-2

enum { IMPROVING_SWEEPS = 64 }; /* between two evaluations */

typedef struct {
    lw_ssp *ssp;
    const lw_mdp *rows;
    uint32_t size;
    double precision;
    lw_set *choices;   /* those of the solve at hand */
    lw_bounds *excess; /* the policy's cost beyond the potential */
    lw_bounds *part;
    /* The present potential has given a lower bound, which rules out cycles of negative cost. */
    bool bounded;
} solver;

static lw_objective total_over(const solver *s, const lw_set *choices)
{
    return (lw_objective){LW_MEASURE_TOTAL_REWARD, LW_MAXIMIZE, .goal = s->ssp->sink,
                          .allowed = choices, .wanted = s->ssp->finite};
}

static bool solve_part(const solver *s, lw_objective objective, const lw_rewards *part,
                       lw_solve_options options, lw_bounds *values, lw_error *err)
{
    return lw_solve_once(s->ssp->graph, &objective, s->ssp->query->weights, part, &options, values,
                         err);
}

/* Takes in new bounds on the state's cost beyond the potential. */
static void narrow(const solver *s, uint32_t state, lw_bounds excess)
{
    lw_bounds *value = &s->ssp->values[state];
    lw_bounds found = lw_signed_add(s->ssp->potential.at[state], excess);
    *value = (lw_bounds){fmax(value->lower, found.lower), fmin(value->upper, found.upper)};
}

static bool is_wanted(const solver *s, uint32_t state)
{
    return s->ssp->wanted && lw_set_has(s->ssp->wanted, state);
}

static bool is_done(const solver *s, double precision)
{
    LW_SET_FOREACH (state, s->ssp->finite, s->size)
        if (is_wanted(s, state) && !lw_signed_precise(s->ssp->values[state], precision))
            return false;
    return s->bounded;
}

static bool has_sign(const solver *s, int sign)
{
    LW_SET_FOREACH (state, s->ssp->finite, s->size)
        LW_FOREACH_CHOICE (choice, s->rows, state)
            if (s->ssp->sign[choice] == sign)
                return true;
    return false;
}

static void choose_policy(const solver *s)
{
    memset(s->choices, 0, lw_set_words(s->rows->choice_count) * sizeof(lw_set));
    LW_SET_FOREACH (state, s->ssp->finite, s->size)
        lw_set_add(s->choices, s->ssp->policy[state]);
}

/* With no positive cost, the least cost is minus the greatest gain. Where nothing can be gained,
 * the policy stays one that reaches the sink. */
static bool solve_gains(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    LW_AUTO uint32_t *policy = LW_NEW(ssp->context, uint32_t, s->size, err);
    lw_solve_options options = {.accuracy.precision = s->precision, .policy = policy};
    if (!policy || !solve_part(s, total_over(s, NULL), &ssp->negative, options, s->part, err))
        return false;
    LW_SET_FOREACH (state, ssp->finite, s->size) {
        narrow(s, state, (lw_bounds){-s->part[state].upper, -s->part[state].lower});
        if (isinf(s->part[state].lower))
            lw_set_remove(ssp->finite, state);
        else if (s->part[state].upper > 0)
            ssp->policy[state] = policy[state];
    }
    return s->bounded = true;
}

/* A run that can get to `cycling`, the states of cycles of negative mean cost, can gain without
 * limit. */
static bool drop_ancestors(lw_ssp *ssp, const lw_set *cycling, lw_error *err)
{
    LW_AUTO lw_set *unbounded = lw_graph_until(ssp->graph, LW_SOME_RUN, NULL, cycling, NULL, err);
    if (unbounded)
        lw_set_subtract(ssp->finite, unbounded, ssp->rows.state_count);
    return unbounded != NULL;
}

/* The graph alone shows end components that gain and never pay. Policy iteration would get there
 * only through policies that linger longer and longer. */
static bool drop_free_gains(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    for (uint32_t choice = 0; choice < s->rows->choice_count; choice++)
        if (ssp->sign[choice] <= 0)
            lw_set_add(s->choices, choice);
    LW_AUTO lw_set *inner = NULL;
    LW_AUTO lw_set *cycling = lw_set_new(ssp->context, s->size, err);
    if (!cycling || !lw_graph_mecs(ssp->graph, ssp->finite, s->choices, NULL, &inner, err))
        return false;
    LW_SET_FOREACH (choice, inner, s->rows->choice_count)
        if (ssp->sign[choice] < 0)
            lw_set_add(cycling, lw_choice_owner(s->rows, choice));
    return drop_ancestors(ssp, cycling, err);
}

/* Finds a first policy, which is the best one if the reduced costs have one sign. */
static bool start(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    for (int sign = -1; sign <= 1; sign += 2)
        if (has_sign(s, -1) && has_sign(s, 1) && !lw_ssp_offset_final_costs(ssp, sign, err))
            return false;
    bool only_gains = !has_sign(s, 1);
    s->bounded = !has_sign(s, -1);
    lw_objective objective = {LW_MEASURE_REWARD_UNTIL, LW_MINIMIZE, .goal = ssp->sink,
                              .wanted = ssp->finite};
    lw_solve_options options = {.accuracy.precision = s->bounded ? s->precision : ROUGH_PRECISION,
                                .policy = ssp->policy};
    if (!solve_part(s, objective, &ssp->positive, options, s->part, err))
        return false;
    LW_SET_FOREACH (state, ssp->finite, s->size) {
        ssp->values[state] = (lw_bounds){-INFINITY, INFINITY};
        if (s->bounded)
            narrow(s, state, s->part[state]);
    }
    return s->bounded || (only_gains ? solve_gains : drop_free_gains)(s, err);
}

/* Choices are replaced only by strictly better ones, so a policy that misses the sink is trapped in
 * an end component of negative mean cost. */
static bool drop_unbounded_states(const solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    choose_policy(s);
    LW_AUTO lw_set *trapped =
        lw_graph_until(ssp->graph, LW_SOME_RUN, NULL, ssp->sink, s->choices, err);
    if (!trapped)
        return false;
    lw_set_invert(trapped, s->size);
    lw_set_intersect(trapped, ssp->finite, s->size);
    return drop_ancestors(ssp, trapped, err);
}

static lw_attempt evaluate(void *user, lw_error *err)
{
    const solver *s = user;
    lw_objective chain = total_over(s, s->choices);
    lw_solve_options options = {.accuracy.precision = ROUND_PRECISION};
    if (!drop_unbounded_states(s, err) ||
        !solve_part(s, chain, &s->ssp->positive, options, s->excess, err) ||
        !solve_part(s, chain, &s->ssp->negative, options, s->part, err))
        return LW_ATTEMPT_FAILED;
    LW_SET_FOREACH (state, s->ssp->finite, s->size)
        s->excess[state] =
            (lw_bounds){nextafter(s->excess[state].lower - s->part[state].upper, -INFINITY),
                        nextafter(s->excess[state].upper - s->part[state].lower, INFINITY)};
    s->excess[s->size - 1] = (lw_bounds){0, 0};
    return LW_ATTEMPT_SOLVED;
}

/* Bounds on the reduced cost of a choice plus the `values` after it, with self-loops divided out.
 * A choice that never leaves is infinitely good or bad. */
static lw_bounds choice_value(const solver *s, uint32_t state, uint32_t choice,
                              const lw_bounds *values)
{
    const lw_ssp *ssp = s->ssp;
    const double *weights = lw_weights_values(ssp->query->weights);
    const double *parts = lw_weights_values(ssp->positive.values);
    double positive = parts[ssp->positive.choice[choice]];
    double negative = parts[ssp->negative.choice[choice]];
    double total = 0, magnitude = positive + negative;
    lw_bounds sum = {positive - negative, positive - negative};
    LW_FOREACH_ENTRY (entry, s->rows, choice) {
        if (s->rows->target[entry] == state)
            continue;
        double weight = weights[s->rows->weight[entry]];
        lw_bounds next = values[s->rows->target[entry]];
        total += weight;
        sum.lower += weight * next.lower;
        sum.upper += weight * next.upper;
        /* The error of a subnormal weight is DBL_EPSILON of DBL_MIN. */
        magnitude += MAX(weight, DBL_MIN) * MAX(-next.lower, next.upper);
    }
    if (total == 0)
        return ssp->sign[choice] < 0 ? (lw_bounds){-INFINITY, -INFINITY}
                                     : (lw_bounds){INFINITY, INFINITY};
    uint32_t length = s->rows->first_entry[choice + 1] - s->rows->first_entry[choice];
    double error = (2.0 * length + 8) * DBL_EPSILON * magnitude + DBL_MIN;
    return (lw_bounds){(sum.lower - error) / total, (sum.upper + error) / total};
}

typedef struct {
    const solver *solver;
    lw_bounds candidate, best;
} comparison;

static bool evaluate_choice(void *user, uint32_t state, uint32_t choice)
{
    comparison *c = user;
    c->candidate = choice_value(c->solver, state, choice, c->solver->excess);
    return true;
}

static int compare_surely(void *user)
{
    const comparison *c = user;
    return -(c->candidate.upper < c->best.lower);
}

static void keep_best(void *user)
{
    comparison *c = user;
    c->best = c->candidate;
}

/* Gauss-Seidel sweeps from the policy's costs, which switch only to choices that are surely better.
 * Returns whether there was one. */
static bool improve(void *user)
{
    const solver *s = user;
    uint32_t *policy = s->ssp->policy;
    lw_bellman bellman = {.first_choice = s->rows->first_choice, .maximize = false};
    lw_bellman_numbers intervals = {evaluate_choice, compare_surely, keep_best};
    for (int sweep = 0; sweep < IMPROVING_SWEEPS; sweep++) {
        bool switched = false;
        for (uint32_t i = 0; i < s->size && s->rows->choice_count > s->size; i++) {
            uint32_t state = sweep % 2 ? i : s->size - 1 - i, present = policy[state];
            if (!lw_set_has(s->ssp->finite, state))
                continue;
            comparison c = {.solver = s};
            policy[state] = lw_bellman_choose(bellman, state, present, intervals, &c);
            switched |= policy[state] != present;
            lw_bounds best = c.best;
            if (!isfinite(best.lower))
                return true;
            s->excess[state] = (lw_bounds){best.lower, MIN(best.upper, s->excess[state].upper)};
        }
        if (!switched)
            return sweep > 0;
    }
    return true;
}

/* Adds the policy's excess to the potential. That is kept level on each end component without
 * costs, where rounding would otherwise look like a gain. */
static bool move_potential(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    mpq_t *h = ssp->potential.at, step;
    g_auto(lw_components) mecs = {0};
    if (!lw_graph_mecs(ssp->graph, ssp->finite, ssp->zero_reward, &mecs, NULL, err))
        return false;
    mpq_init(step);
    LW_SET_FOREACH (state, ssp->finite, s->size) {
        double middle = s->excess[state].lower / 2 + s->excess[state].upper / 2;
        mpq_set_d(step, isnormal(middle) ? middle : 0);
        mpq_add(h[state], h[state], step);
    }
    LW_SET_FOREACH (state, ssp->finite, s->size)
        if (mecs.count && mecs.of_state[state] != LW_NONE)
            mpq_set(h[state], h[mecs.states[mecs.first[mecs.of_state[state]]]]);
    mpq_clear(step);
    s->bounded = false;
    return lw_ssp_reduce(ssp, err);
}

/* Let g be the most that a set of choices can collect of the negative parts. If every other choice
 * has a reduced cost above the g that follows it, h - g satisfies all Bellman inequalities, and so
 * is a lower bound. The set grows until that holds. */
static bool bound_from_below(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    choose_policy(s);
    for (uint32_t choice = 0; choice < s->rows->choice_count; choice++)
        if (ssp->sign[choice] <= 0)
            lw_set_add(s->choices, choice);
    for (bool holds = false; !holds;) {
        if (!solve_part(s, total_over(s, s->choices), &ssp->negative,
                        (lw_solve_options){.accuracy.precision = ROUGH_PRECISION}, s->part, err))
            return false;
        LW_SET_FOREACH (state, ssp->finite, s->size) {
            if (isinf(s->part[state].upper))
                return true;
            s->part[state] = (lw_bounds){-s->part[state].upper, 0};
        }
        s->part[s->size - 1] = (lw_bounds){0, 0};
        holds = true;
        LW_SET_FOREACH (state, ssp->finite, s->size)
            LW_FOREACH_CHOICE (choice, s->rows, state) {
                if (lw_set_has(s->choices, choice))
                    continue;
                lw_bounds value = choice_value(s, state, choice, s->part);
                holds &= value.lower > 0;
                if (value.lower <= 0.9 * fabs(value.upper) && isfinite(value.lower))
                    lw_set_add(s->choices, choice); /* with room to spare, which saves rounds */
            }
    }
    LW_SET_FOREACH (state, ssp->finite, s->size)
        narrow(s, state, (lw_bounds){s->part[state].lower, INFINITY});
    return s->bounded = true;
}

/* `choice_value` divides by the probability of leaving, which must then be a normal double. */
static bool check_exits(const solver *s, lw_error *err)
{
    const double *weights = lw_weights_values(s->ssp->query->weights);
    LW_SET_FOREACH (state, s->ssp->finite, s->size)
        LW_FOREACH_CHOICE (choice, s->rows, state) {
            double total = 0;
            LW_FOREACH_ENTRY (entry, s->rows, choice)
                total += s->rows->target[entry] == state ? 0 : weights[s->rows->weight[entry]];
            if (total > 0 && total < DBL_MIN)
                return lw_unsupported(err, LW_NOWHERE,
                                      "with negative rewards, a choice that leaves its state with "
                                      "a probability below 1e-308 is not supported");
        }
    return true;
}

static bool refine(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    bool chain = s->rows->choice_count == s->size;
    if (!chain && lw_weights_underflow(ssp->query->weights) && !check_exits(s, err))
        return false;
    double last_error = INFINITY;
    for (int round = 0; round < 2 || lw_set_count(ssp->finite, s->size) > LW_SIGNED_FEW_STATES;
         round++) {
        if (lw_howard((lw_policy_steps){evaluate, improve}, s, err) != LW_ATTEMPT_SOLVED)
            return false;
        double error = 0;
        bool promising = true;
        LW_SET_FOREACH (state, ssp->finite, s->size) {
            lw_bounds excess = s->excess[state];
            narrow(s, state, (lw_bounds){chain ? excess.lower : -INFINITY, excess.upper});
            error = fmax(error, excess.upper - excess.lower);
            promising &=
                !is_wanted(s, state) ||
                lw_signed_precise(lw_signed_add(ssp->potential.at[state], excess), s->precision);
        }
        s->bounded |= chain;
        if (is_done(s, s->precision) || !(error < LEAST_PROGRESS * last_error))
            break;
        last_error = error;
        if (!move_potential(s, err) || (promising && !chain && !bound_from_below(s, err)))
            return false;
        if (is_done(s, s->precision))
            break;
    }
    return true;
}

/* Given the policy's exact costs as the potential, a negative reduced cost is an improvement. */
static bool improve_exactly(void *user)
{
    const solver *s = user;
    lw_ssp *ssp = s->ssp;
    const double *parts = lw_weights_values(ssp->negative.values);
    const uint32_t *gain = ssp->negative.choice;
    bool switched = false;
    LW_SET_FOREACH (state, ssp->finite, s->size)
        LW_FOREACH_CHOICE (choice, s->rows, state)
            if (ssp->sign[choice] < 0 && parts[gain[choice]] > parts[gain[ssp->policy[state]]]) {
                ssp->policy[state] = choice;
                switched = true;
            }
    return switched;
}

/* Adds the policy's exact excess to the potential. */
static lw_attempt evaluate_exactly(void *user, lw_error *err)
{
    const solver *s = user;
    lw_ssp *ssp = s->ssp;
    lw_objective chain = total_over(s, s->choices);
    if (!drop_unbounded_states(s, err))
        return LW_ATTEMPT_FAILED;
    for (int sign = 1; sign >= -1 && ssp->exact; sign -= 2)
        if (!lw_add_exact_values(ssp->graph, &chain, ssp->query->weights,
                                 sign > 0 ? &ssp->positive : &ssp->negative, sign,
                                 ssp->potential.at, &ssp->exact, err))
            return LW_ATTEMPT_FAILED;
    if (!ssp->exact)
        return LW_ATTEMPT_TOO_COSTLY;
    return lw_ssp_reduce(ssp, err) ? LW_ATTEMPT_SOLVED : LW_ATTEMPT_FAILED;
}

static bool solve_exactly(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    LW_SET_FOREACH (state, ssp->finite, s->size)
        mpq_set_ui(ssp->potential.at[state], 0, 1);
    ssp->exact = true;
    if (!lw_ssp_reduce(ssp, err) || lw_howard((lw_policy_steps){evaluate_exactly, improve_exactly},
                                              s, err) == LW_ATTEMPT_FAILED)
        return false;
    LW_SET_FOREACH (state, ssp->finite, ssp->exact ? s->size : 0)
        narrow(s, state, (lw_bounds){0, 0});
    s->bounded |= ssp->exact;
    return true;
}

/* Choices that only nearly tie can lose much over a long run, so the change is tested as a whole.
 */
static bool favour_preferred(solver *s, lw_error *err)
{
    lw_ssp *ssp = s->ssp;
    LW_AUTO lw_set *attracted = lw_set_copy(ssp->context, ssp->sink, s->size, err);
    LW_AUTO uint32_t *former = attracted ? LW_NEW(ssp->context, uint32_t, s->size, err) : NULL;
    if (!former)
        return false;
    memcpy(former, ssp->policy, s->size * sizeof *former);
    choose_policy(s);
    LW_SET_FOREACH (state, ssp->finite, s->size) {
        mpq_ptr h = ssp->potential.at[state];
        mpq_neg(h, h);
        s->excess[state] = lw_signed_add(h, ssp->values[state]);
        mpq_neg(h, h);
    }
    s->excess[s->size - 1] = (lw_bounds){0, 0};
    LW_SET_FOREACH (state, ssp->finite, s->size)
        LW_FOREACH_CHOICE (choice, s->rows, state)
            if (lw_set_has(ssp->preferred, choice) && !lw_set_has(ssp->preferred, former[state]) &&
                choice_value(s, state, choice, s->excess).lower <= s->excess[state].upper)
                lw_set_add(s->choices, choice);
    if (!lw_attractor_policy(ssp->graph, s->choices, ssp->preferred, attracted, ssp->policy, err) ||
        evaluate(s, err) != LW_ATTEMPT_SOLVED)
        return false;
    LW_SET_FOREACH (state, ssp->finite, s->size) {
        lw_bounds both = lw_signed_add(ssp->potential.at[state], s->excess[state]);
        both.lower = ssp->values[state].lower;
        if (is_wanted(s, state) && !lw_signed_precise(both, LW_DEFAULT_PRECISION)) {
            memcpy(ssp->policy, former, s->size * sizeof *former);
            break;
        }
    }
    return true;
}

bool lw_ssp_solve(lw_ssp *ssp, lw_error *err)
{
    uint32_t size = ssp->rows.state_count;
    LW_AUTO lw_set *choices = lw_set_new(ssp->context, ssp->rows.choice_count, err);
    LW_AUTO lw_bounds *bounds =
        choices ? LW_NEW(ssp->context, lw_bounds, 2 * (size_t)size, err) : NULL;
    if (!bounds)
        return false;
    solver s = {ssp,     &ssp->rows, size,          lw_accuracy_precision(&ssp->options->accuracy),
                choices, bounds,     bounds + size, false};
    double tolerable = fmax(s.precision, LW_DEFAULT_PRECISION);
    if (!start(&s, err) || (!is_done(&s, s.precision) && !refine(&s, err)))
        return false;
    bool done = is_done(&s, tolerable);
    if (!done && !solve_exactly(&s, err))
        return false;
    if (!is_done(&s, tolerable))
        return lw_unsupported(err, LW_NOWHERE,
                              "gains and losses cancel too closely for doubles, and the model is "
                              "too large for exact arithmetic");
    if (ssp->query->objective->measure != LW_MEASURE_LONG_RUN_REWARD &&
        !lw_ssp_check_values_exist(ssp, err))
        return false;
    if (done && ssp->wanted && ssp->query->report)
        return solve_exactly(&s, err);
    return !ssp->wanted || !ssp->options->preferred || favour_preferred(&s, err);
}
