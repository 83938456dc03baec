/* The choice of method for an SCC.
 *
 * Nothing tells beforehand how fast value iteration converges, or how many entries elimination
 * fills in. So the methods of the table below take turns, with an effort that doubles, until one
 * has the precision. The cost is then within a small factor of the best one's. Effort is counted,
 * not timed, so the same method wins on every run. */
#include "solvers/unbounded/span.h"

#include <glib.h>

#include "base/methods.h"
#include "solvers/unbounded/iterate.h"
#include "solvers/unbounded/rational.h"

enum {
    FIRST_SWEEPS = 32,
    NARROW_BAND = 4,       /* if no entry skips more nodes, elimination is sure to be cheap */
    GOOD_PROGRESS = 8,     /* value iteration goes on alone while each turn gains this factor */
    LEAST_EFFORT = 20000,  /* of a turn; it settles small blocks at once */
    SWEEP_LIMIT = 1 << 17, /* it gives up past both limits */
};
#define EFFORT_LIMIT ((uint64_t)1 << 37)

typedef struct {
    const lw_solve_pass *pass;
    lw_block *block;
    lw_iteration iteration;
    lw_policy_evaluator *evaluator;
    double tolerable; /* the precision that will do where rounding is in the way */

    uint64_t sweeps;    /* that value iteration may have made by the end of this turn */
    uint64_t last_try;  /* `sweeps` when policy iteration last ran */
    bool converging;    /* value iteration is doing well */
    bool under_way;     /* policy iteration has made some rounds */
    bool floats_failed; /* policy iteration needs rationals */
} scc_solve;

/* Runs a method for one turn, and says what that cost. */
typedef lw_attempt method_fn(scc_solve *s, uint64_t *effort, lw_error *err);

static bool can_iterate(const scc_solve *s)
{
    return s->block->in_range && s->iteration.state == LW_ITERATION_RUNNING;
}

static bool suits_value_iteration(const scc_solve *s)
{
    return can_iterate(s) && !s->block->closed;
}

static bool suits_relative_value_iteration(const scc_solve *s)
{
    return can_iterate(s) && s->block->closed;
}

static lw_attempt iterate_values(scc_solve *s, uint64_t *effort, lw_error *err)
{
    lw_iteration *iteration = &s->iteration;
    double unrest = iteration->unrest;
    uint64_t before = iteration->sweeps;
    if (!(s->block->closed ? lw_iterate_long_run : lw_iterate)(iteration, s->sweeps, err))
        return LW_ATTEMPT_FAILED;
    *effort = (iteration->sweeps - before) * lw_block_sweep_cost(s->block);
    s->converging =
        iteration->state == LW_ITERATION_RUNNING &&
        (iteration->unrest * GOOD_PROGRESS < unrest || lw_iteration_ends_soon(iteration));
    if (iteration->state == LW_ITERATION_RUNNING ||
        (iteration->state == LW_ITERATION_STUCK && lw_block_widest_gap(s->block) > s->tolerable))
        return LW_ATTEMPT_TOO_COSTLY;
    if (s->pass->strategy && !s->block->closed)
        lw_block_choose_greedily(s->block);
    return LW_ATTEMPT_SOLVED;
}

static bool is_narrow_chain(const lw_block *block)
{
    if (!lw_block_is_chain(block))
        return false;
    for (uint32_t node = 0; node < block->node_count; node++)
        LW_FOREACH_ENTRY (entry, block, node)
            if (block->target[entry] - node + NARROW_BAND > 2 * NARROW_BAND)
                return false;
    return true;
}

/* Effort that ends without a result may be lost, so an unknown cost is risked every other turn. */
static bool is_time_to_eliminate(const scc_solve *s)
{
    bool cost_known =
        s->evaluator->dissection.fronts || (s->sweeps == FIRST_SWEEPS && is_narrow_chain(s->block));
    return s->under_way ||
           (!s->converging && (cost_known || s->sweeps >= 4 * MAX(s->last_try, FIRST_SWEEPS)));
}

static bool suits_policy_iteration(const scc_solve *s)
{
    return !s->floats_failed && is_time_to_eliminate(s);
}

static bool suits_rationals(const scc_solve *s)
{
    return s->floats_failed && is_time_to_eliminate(s);
}

/* Starts from the best policy that value iteration knows of, and returns the effort to spend. */
static bool start_policy_iteration(scc_solve *s, int64_t *effort, lw_error *err)
{
    uint64_t spent = s->sweeps * lw_block_sweep_cost(s->block);
    *effort = (int64_t)MIN((s->under_way ? spent : spent / 2) + LEAST_EFFORT, EFFORT_LIMIT);
    s->last_try = s->sweeps;
    if (s->block->closed)
        return true;
    lw_block_choose_greedily(s->block);
    return lw_block_make_policy_leave(s->block, err);
}

static lw_attempt iterate_policies(scc_solve *s, uint64_t *effort, lw_error *err)
{
    if (!start_policy_iteration(s, &s->evaluator->effort, err))
        return LW_ATTEMPT_FAILED;
    lw_policy_iteration run = {
        .evaluator = s->evaluator, .precision = s->iteration.precision, .tolerable = s->tolerable};
    s->evaluator->spent = 0;
    lw_attempt attempt = lw_iterate_policies(&run, err);
    *effort = s->evaluator->spent;
    s->under_way = run.guessed;
    s->floats_failed = attempt == LW_ATTEMPT_IMPRECISE;
    if (run.guessed)
        lw_iteration_restart(&s->iteration);
    if (attempt != LW_ATTEMPT_SOLVED)
        lw_pattern_clear(&s->evaluator->pattern);
    return attempt;
}

static lw_attempt iterate_in_rationals(scc_solve *s, uint64_t *effort, lw_error *err)
{
    lw_rationals rationals = {.instance = &s->pass->instance, .rounded = s->pass->values};
    if (!start_policy_iteration(s, &rationals.effort, err))
        return LW_ATTEMPT_FAILED;
    int64_t granted = rationals.effort;
    lw_fractions x = {0};
    lw_attempt attempt = lw_rationals_solve(&rationals, s->block, &x, err);
    *effort = granted - rationals.effort;
    for (uint32_t node = 0; attempt == LW_ATTEMPT_SOLVED && node < s->block->node_count; node++)
        s->block->x[node] =
            (lw_bounds){lw_rational_below(x.at[node]), lw_rational_above(x.at[node])};
    lw_fractions_clear(&x);
    return attempt;
}

static const struct {
    lw_method method;
    bool (*suits)(const scc_solve *s);
    method_fn *run;
} METHODS[] = {
    /* SCCs that runs leave soon. */
    {LW_METHOD_VALUE_ITERATION, suits_value_iteration, iterate_values},
    /* The long run in a MEC that mixes fast. */
    {LW_METHOD_RELATIVE_VALUE_ITERATION, suits_relative_value_iteration, iterate_values},
    /* Runs of any length, if the graph is sparse enough to eliminate. */
    {LW_METHOD_POLICY_ITERATION, suits_policy_iteration, iterate_policies},
    /* Probabilities or rewards beyond the range of doubles. */
    {LW_METHOD_RATIONAL_POLICY_ITERATION, suits_rationals, iterate_in_rationals},
};

static bool take_turns(scc_solve *s, lw_error *err)
{
    const lw_block *block = s->block;
    for (s->sweeps = FIRST_SWEEPS;; s->sweeps *= 2) {
        for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
            if (!lw_method_allowed(block->context, METHODS[i].method) || !METHODS[i].suits(s))
                continue;
            uint64_t effort = 0;
            lw_method_run run = lw_method_begin(block->context, METHODS[i].method);
            lw_attempt attempt = METHODS[i].run(s, &effort, err);
            lw_method_end(run, effort);
            if (attempt == LW_ATTEMPT_SOLVED || attempt == LW_ATTEMPT_FAILED)
                return attempt == LW_ATTEMPT_SOLVED;
        }
        if (s->sweeps >= SWEEP_LIMIT && s->sweeps * lw_block_sweep_cost(block) >= EFFORT_LIMIT &&
            !s->converging)
            return lw_unsupported(err, LW_NOWHERE,
                                  "a part of the model with %u states mixes too slowly for "
                                  "iteration, and is too large for elimination",
                                  block->span.end - block->span.begin);
    }
}

static bool solve_block(lw_span_solver *solver, const lw_solve_pass *pass, double share,
                        lw_error *err)
{
    lw_block *block = &solver->block;
    scc_solve s = {
        .pass = pass,
        .block = block,
        .iteration = {.block = block,
                      .precision = share * pass->precision,
                      .threads = lw_threads(block->context)},
        .evaluator = &solver->evaluator,
        .tolerable = share * MAX(pass->precision, LW_DEFAULT_PRECISION),
        .floats_failed =
            !block->in_range || !lw_method_allowed(block->context, LW_METHOD_POLICY_ITERATION),
    };
    lw_policy_evaluator_start(s.evaluator, block, s.iteration.precision);
    bool ok = take_turns(&s, err);
    lw_iteration_clear(&s.iteration);
    return ok;
}

void lw_span_solver_clear(lw_span_solver *solver)
{
    lw_block_clear(&solver->block);
    lw_policy_evaluator_clear(&solver->evaluator);
}

/* Errors add up along a run, which meets at most one span of each stage. Large spans need more. */
static double share_of_precision(const lw_plan *plan, lw_span span)
{
    double size = span.end - span.begin;
    double share = 0.45 / (plan->stage_count - 1) + 0.45 * size / plan->open_count;
    return plan->recurrent ? share / 2 : share;
}

/* Widens the solution by what the bounds of the states outside leave open. */
static lw_bounds bounds_of(const lw_block *block, uint32_t node, double ceiling)
{
    lw_bounds x = block->x[node];
    double upper = (x.upper * block->spread + block->slack) * (1 + 4 * DBL_EPSILON) + DBL_MIN;
    return (lw_bounds){MIN(x.lower, DBL_MAX), upper < ceiling ? upper : ceiling};
}

static void write_values(const lw_block *block, const lw_solve_pass *pass)
{
    const lw_plan *plan = pass->instance.plan;
    for (uint32_t place = block->span.begin; place < block->span.end; place++) {
        uint32_t state = plan->order[place];
        pass->values[state] = bounds_of(block, lw_block_node(block, plan, state), plan->ceiling);
    }
}

/* A node that settles keeps the choices that its closed block has written. */
static void write_strategy(const lw_block *block, const lw_solve_pass *pass)
{
    const lw_plan *plan = pass->instance.plan;
    for (uint32_t place = block->span.begin; place < block->span.end; place++) {
        uint32_t state = plan->order[place];
        uint32_t choice = block->origin[block->policy[lw_block_node(block, plan, state)]];
        bool own = choice >= plan->rows->first_choice[state] &&
                   choice < plan->rows->first_choice[state + 1];
        if (!lw_block_settles(block, plan, choice))
            pass->strategy[state] = own ? choice : LW_NONE;
    }
}

static void write_solution(const lw_block *block, const lw_solve_pass *pass)
{
    write_values(block, pass);
    if (pass->strategy)
        write_strategy(block, pass);
}

static bool load_open(lw_block *block, const lw_solve_pass *pass, lw_span span,
                      lw_underflow underflow, lw_error *err)
{
    block->underflow = underflow;
    if (!lw_block_load(block, &pass->instance, span, pass->values, err))
        return false;
    lw_block_guess(block, pass->instance.plan, pass->warm);
    return true;
}

/* Transitions whose probabilities underflow seldom matter. So the block is solved with them leading
 * to the least value, and again to the greatest. The policy is from the side that it attains. */
static lw_attempt solve_without_underflow(lw_span_solver *solver, const lw_solve_pass *pass,
                                          double share, lw_error *err)
{
    lw_block *block = &solver->block;
    LW_AUTO lw_bounds *first = LW_NEW(block->context, lw_bounds, block->node_count, err);
    for (int turn = 0; turn < 2; turn++) {
        lw_underflow side =
            block->maximize == (turn == 0) ? LW_UNDERFLOW_TO_TOP : LW_UNDERFLOW_TO_ZERO;
        if (!first || !load_open(block, pass, block->span, side, err))
            return LW_ATTEMPT_FAILED;
        if (!block->in_range)
            return LW_ATTEMPT_IMPRECISE;
        if (!solve_block(solver, pass, share / 4, err))
            return LW_ATTEMPT_FAILED;
        if (turn == 0)
            memcpy(first, block->x, block->node_count * sizeof *first);
    }
    for (uint32_t node = 0; node < block->node_count; node++) {
        lw_bounds *x = &block->x[node];
        *x = (lw_bounds){MIN(x->lower, first[node].lower), MAX(x->upper, first[node].upper)};
        if (bounds_of(block, node, INFINITY).upper > LW_UNDERFLOW_TOP)
            return LW_ATTEMPT_IMPRECISE;
    }
    return lw_block_widest_gap(block) <= share * MAX(pass->precision, LW_DEFAULT_PRECISION)
               ? LW_ATTEMPT_SOLVED
               : LW_ATTEMPT_IMPRECISE;
}

static bool solve_open(lw_span_solver *solver, const lw_solve_pass *pass, lw_span span,
                       double share, lw_error *err)
{
    lw_block *block = &solver->block;
    if (!load_open(block, pass, span, LW_UNDERFLOW_KEEP, err))
        return false;
    if (block->in_range)
        return solve_block(solver, pass, share, err);
    lw_attempt attempt = solve_without_underflow(solver, pass, share, err);
    if (attempt != LW_ATTEMPT_IMPRECISE)
        return attempt == LW_ATTEMPT_SOLVED;
    return load_open(block, pass, span, LW_UNDERFLOW_KEEP, err) &&
           solve_block(solver, pass, share, err);
}

bool lw_span_solve(lw_span_solver *solver, const lw_solve_pass *pass, lw_span span, lw_error *err)
{
    const lw_plan *plan = pass->instance.plan;
    double share = share_of_precision(plan, span);
    if (plan->recurrent) {
        LW_FOREACH_NODE (node, plan, span) {
            if (!lw_plan_is_recurrent(plan, node))
                continue;
            if (!lw_block_load_closed(&solver->block, &pass->instance, node, err) ||
                !solve_block(solver, pass, share, err))
                return false;
            write_solution(&solver->block, pass);
        }
        if (plan->chain && lw_plan_is_recurrent(plan, span))
            return true;
    }
    if (!solve_open(solver, pass, span, share, err))
        return false;
    write_solution(&solver->block, pass);
    return true;
}
