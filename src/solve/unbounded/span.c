/* Iteration and elimination take turns, each time with more effort, until one of them is done. So
 * the cost is within a small factor of the better one's. Effort is counted, not timed, which makes
 * the winner the same on every run. */
#include "solve/unbounded/span.h"

#include <glib.h>

#include "solve/unbounded/iterate.h"
#include "solve/unbounded/rational.h"

enum {
    FIRST_SWEEPS = 32,
    NARROW_BAND = 4,       /* if no entry skips more nodes, elimination is sure to be cheap */
    GOOD_PROGRESS = 8,     /* iteration goes on alone while each turn gains this factor */
    DIRECT_SHARE = 2,      /* elimination gets the effort of iteration divided by this */
    LEAST_EFFORT = 20000,  /* ... and this much, which settles small blocks at once */
    SWEEP_LIMIT = 1 << 17, /* it gives up past both limits */
};
#define EFFORT_LIMIT ((uint64_t)1 << 37)

typedef struct {
    lw_span_solver *solver;
    const lw_pass *pass;
    lw_block *block;
    lw_policy_evaluator *evaluator;
    double tolerable; /* the precision that will do where rounding is in the way */
    lw_iteration iteration;
    uint64_t last_try; /* the sweeps before elimination was last tried */
    bool under_way;    /* policy iteration has made some rounds */
    bool imprecise;    /* elimination in floating point is of no use */
} contest;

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

static lw_attempt try_rationals(const contest *c, int64_t effort, lw_error *err)
{
    lw_rationals rationals = {
        .instance = &c->pass->instance, .rounded = c->pass->values, .effort = effort};
    lw_fractions x = {0};
    lw_attempt attempt = lw_rationals_solve(&rationals, c->block, &x, err);
    for (uint32_t node = 0; attempt == LW_ATTEMPT_SOLVED && node < c->block->node_count; node++)
        c->block->x[node] =
            (lw_bounds){lw_rational_below(x.at[node]), lw_rational_above(x.at[node])};
    lw_fractions_clear(&x);
    return attempt;
}

static lw_attempt try_elimination(contest *c, int64_t effort, lw_error *err)
{
    lw_block *block = c->block;
    if (!block->closed) {
        lw_block_choose_greedily(block);
        if (!lw_block_make_policy_leave(block, err))
            return LW_ATTEMPT_FAILED;
    }
    if (!c->imprecise) {
        lw_policy_iteration run = {.evaluator = c->evaluator,
                                   .precision = c->iteration.precision,
                                   .tolerable = c->tolerable};
        c->evaluator->effort = effort;
        lw_attempt attempt = lw_iterate_policies(&run, err);
        c->under_way = run.guessed;
        if (run.guessed)
            lw_iteration_restart(&c->iteration);
        if (attempt != LW_ATTEMPT_IMPRECISE)
            return attempt;
        c->imprecise = true;
        if (run.guessed)
            return LW_ATTEMPT_TOO_COSTLY;
        if (!block->closed && !lw_block_make_policy_leave(block, err))
            return LW_ATTEMPT_FAILED;
    }
    return try_rationals(c, effort, err);
}

static bool iterate(lw_iteration *iteration, uint64_t sweeps, lw_error *err)
{
    if (!iteration->block->in_range || iteration->state != LW_ITERATION_RUNNING)
        return true;
    return iteration->block->closed ? lw_iterate_long_run(iteration, sweeps, err)
                                    : lw_iterate(iteration, sweeps, err);
}

static bool is_finished(const contest *c)
{
    return c->iteration.state == LW_ITERATION_DONE ||
           (c->iteration.state == LW_ITERATION_STUCK &&
            lw_block_widest_gap(c->block) <= c->tolerable);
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

/* A try that may fail is made only in every other turn. */
static bool is_time_to_try(const contest *c, uint64_t sweeps)
{
    return sweeps >= 4 * MAX(c->last_try, FIRST_SWEEPS) || c->evaluator->dissection.fronts ||
           (sweeps == FIRST_SWEEPS && is_narrow_chain(c->block));
}

static bool take_turns(contest *c, lw_error *err)
{
    lw_block *block = c->block;
    for (uint64_t sweeps = FIRST_SWEEPS;; sweeps *= 2) {
        double unrest = c->iteration.unrest;
        if (!iterate(&c->iteration, sweeps, err))
            return false;
        if (is_finished(c)) {
            if (c->pass->strategy && !block->closed)
                lw_block_choose_greedily(block);
            return true;
        }
        if (!c->under_way &&
            (!is_time_to_try(c, sweeps) || c->iteration.unrest * GOOD_PROGRESS < unrest ||
             lw_iteration_ends_soon(&c->iteration)))
            continue;
        c->last_try = sweeps;
        uint64_t effort = sweeps * lw_block_sweep_cost(block);
        int64_t allowance = (int64_t)MIN(
            (c->under_way ? effort : effort / DIRECT_SHARE) + LEAST_EFFORT, EFFORT_LIMIT);
        lw_attempt attempt = try_elimination(c, allowance, err);
        if (attempt != LW_ATTEMPT_TOO_COSTLY)
            return attempt == LW_ATTEMPT_SOLVED;
        lw_pattern_clear(&c->evaluator->pattern);
        if (sweeps >= SWEEP_LIMIT && effort >= EFFORT_LIMIT)
            return lw_unsupported(err, LW_NOWHERE,
                                  "a part of the model with %u states mixes too slowly for "
                                  "iteration, and is too large for elimination",
                                  block->span.end - block->span.begin);
    }
}

static bool solve_block(lw_span_solver *solver, const lw_pass *pass, double share, lw_error *err)
{
    lw_block *block = &solver->block;
    contest c = {
        .solver = solver,
        .pass = pass,
        .block = block,
        .evaluator = &solver->evaluator,
        .tolerable = share * MAX(pass->precision, LW_DEFAULT_PRECISION),
        .iteration = {.block = block,
                      .precision = share * pass->precision,
                      .threads = lw_threads(block->context)},

        .imprecise = !block->in_range,
    };
    lw_policy_evaluator_start(c.evaluator, block, c.iteration.precision);
    bool ok = take_turns(&c, err);
    lw_iteration_clear(&c.iteration);
    return ok;
}

static void write_values(const lw_block *block, const lw_pass *pass)
{
    const lw_plan *plan = pass->instance.plan;
    for (uint32_t place = block->span.begin; place < block->span.end; place++) {
        uint32_t state = plan->order[place];
        lw_bounds x = block->x[lw_block_node(block, plan, state)];
        double upper = (x.upper * block->spread + block->slack) * (1 + 4 * DBL_EPSILON) + DBL_MIN;
        pass->values[state] =
            (lw_bounds){MIN(x.lower, DBL_MAX), upper < plan->ceiling ? upper : plan->ceiling};
    }
}

/* A node that settles keeps the choices that its closed block has written. */
static void write_strategy(const lw_block *block, const lw_pass *pass)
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

static bool solve_and_write(lw_span_solver *solver, const lw_pass *pass, double share,
                            lw_error *err)
{
    if (!solve_block(solver, pass, share, err))
        return false;
    write_values(&solver->block, pass);
    if (pass->strategy)
        write_strategy(&solver->block, pass);
    return true;
}

bool lw_span_solve(lw_span_solver *solver, const lw_pass *pass, lw_span span, lw_error *err)
{
    const lw_plan *plan = pass->instance.plan;
    double share = share_of_precision(plan, span);
    if (plan->recurrent) {
        LW_FOREACH_NODE (node, plan, span)
            if (lw_plan_is_recurrent(plan, node) &&
                (!lw_block_load_closed(&solver->block, &pass->instance, node, err) ||
                 !solve_and_write(solver, pass, share, err)))
                return false;
        if (plan->chain && lw_plan_is_recurrent(plan, span))
            return true;
    }
    if (!lw_block_load(&solver->block, &pass->instance, span, pass->values, err))
        return false;
    lw_block_guess(&solver->block, plan, pass->warm);
    return solve_and_write(solver, pass, share, err);
}
