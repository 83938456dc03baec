#include "oracles/swarms/requests.h"

#include <math.h>

#include "language/operators.h"
#include "language/property.h"

/* Beyond this, the whole model is the smaller one. */
#define MAX_HORIZON 1000000

double lw_bound_at(const void *constants, const lw_expr *bound)
{
    double value;
    lw_error reported_later;
    return lw_eval(bound, &(lw_valuation){.constants = constants}, &value, &reported_later)
               ? value
               : INFINITY;
}

/* "init" and "deadlock" see the crowd, as no other label does. */
static bool sees_crowd(const lw_expr *expr)
{
    for (uint32_t i = 0; expr->reads & LW_READS_STATE && i < expr->count; i++)
        if (sees_crowd(expr->args[i]))
            return true;
    return expr->op == LW_OP_INITIAL || expr->op == LW_OP_DEADLOCK;
}

static double steps_needed(const lw_expr *expr, lw_bound_fn *greatest, const void *user)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return sees_crowd(expr);
    double steps = 0;
    for (uint32_t i = 0; i < expr->count; i++)
        steps = fmax(steps, steps_needed(expr->args[i], greatest, user));
    if (!expr->details || expr->op == LW_OP_PROBABILITY || expr->op == LW_OP_EXISTS ||
        expr->op == LW_OP_FORALL)
        return steps;
    if (expr->op == LW_OP_NEXT)
        return steps + 1;
    const lw_interval *interval = &expr->details->interval;
    if (expr->op < LW_OP_EVENTUALLY || expr->op > LW_OP_RELEASE || !interval->high)
        return INFINITY;
    return steps + fmax(0, floor(greatest(user, interval->high)) - interval->high_strict);
}

uint32_t lw_horizon(const lw_request *request, lw_bound_fn *greatest, const void *user)
{
    if (request->start || request->enforce_count)
        return 0;
    double kept = 0;
    for (uint32_t i = 0; i < request->keep_count; i++)
        kept = fmax(kept, steps_needed(request->keeps[i], greatest, user));
    double steps = steps_needed(request->requirement, greatest, user) + kept;
    return steps <= MAX_HORIZON ? (uint32_t)fmax(steps, 1) : 0;
}

static bool is_upper_threshold(const lw_details *details)
{
    return details->comparison == LW_COMPARE_LESS || details->comparison == LW_COMPARE_AT_MOST;
}

static bool has_global_steps(const lw_swarm *swarm)
{
    const lw_role *environment = &swarm->roles[swarm->type_count];
    for (uint32_t a = 0; a < environment->model->action_count; a++)
        if (swarm->kinds[environment->actions[a]] == LW_GLOBAL)
            return true;
    return false;
}

bool lw_monotone_in_agents(const lw_swarm *swarm, const lw_request *request)
{
    const lw_expr *property = request->requirement;
    if (property->op != LW_OP_PROBABILITY || request->start || request->keep_count ||
        request->enforce_count || has_global_steps(swarm))
        return false;
    const lw_details *details = property->details;
    const lw_expr *path = property->args[0];
    if ((details->extremum == LW_EXTREMUM_NONE ? !is_upper_threshold(details)
                                               : details->extremum != LW_EXTREMUM_MAX) ||
        (path->op != LW_OP_EVENTUALLY && path->op != LW_OP_UNTIL) || path->details->interval.low)
        return false;
    for (uint32_t i = 0; i < path->count; i++)
        if (path->args[i]->reads & LW_READS_OPERATOR || sees_crowd(path->args[i]))
            return false;
    return true;
}

/* Whether a path formula has only labels and variables under its temporal operators. */
static bool is_plain_path(const lw_expr *path)
{
    if (path->type != LW_TYPE_PATH)
        return !(path->reads & LW_READS_OPERATOR);
    if (path->op == LW_OP_CONDITIONAL)
        return false;
    for (uint32_t i = 0; i < path->count; i++)
        if (!is_plain_path(path->args[i]))
            return false;
    return true;
}

static lw_expr *with_details(lw_arena *arena, const lw_expr *expr, lw_details details)
{
    lw_expr *copy = lw_arena_copy(arena, expr, 1, sizeof *expr);
    copy->details = lw_arena_copy(arena, &details, 1, sizeof details);
    return copy;
}

static const lw_expr *worst_case(lw_arena *arena, const lw_expr *expr, bool negated)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return expr;
    if (expr->op == (negated ? LW_OP_EXISTS : LW_OP_FORALL))
        return is_plain_path(expr->args[0]) ? expr : NULL;
    if (expr->op == LW_OP_PROBABILITY) {
        lw_details details = *expr->details;
        details.extremum =
            is_upper_threshold(&details) != negated ? LW_EXTREMUM_MAX : LW_EXTREMUM_MIN;
        return is_plain_path(expr->args[0]) ? with_details(arena, expr, details) : NULL;
    }
    if (expr->op != LW_OP_NOT && expr->op != LW_OP_AND && expr->op != LW_OP_OR &&
        expr->op != LW_OP_IMPLIES)
        return NULL;
    lw_expr *copy = lw_arena_copy(arena, expr, 1, sizeof *expr);
    copy->args = LW_ARENA_NEW(arena, const lw_expr *, expr->count);
    for (uint32_t i = 0; i < expr->count; i++) {
        copy->args[i] = worst_case(arena, expr->args[i], negated != lw_negates_operand(expr, i));
        if (!copy->args[i])
            return NULL;
    }
    return copy;
}

const lw_expr *lw_worst_case_formula(lw_arena *arena, const lw_request *request)
{
    unsigned reads = request->start ? request->start->reads : 0;
    for (uint32_t i = 0; i < request->keep_count; i++)
        reads |= request->keeps[i]->reads;
    if (reads & LW_READS_OPERATOR || request->enforce_count)
        return NULL;
    return worst_case(arena, request->requirement, false);
}

const lw_expr *lw_query_as_requirement(lw_arena *arena, const lw_expr *query)
{
    lw_details details = *query->details;
    bool greatest = details.extremum == LW_EXTREMUM_MAX;
    details.comparison = greatest ? LW_COMPARE_AT_MOST : LW_COMPARE_AT_LEAST;
    details.threshold = lw_literal_new(arena, LW_TYPE_DOUBLE, greatest, query->where);
    lw_expr *requirement = with_details(arena, query, details);
    requirement->type = LW_TYPE_BOOL;
    return requirement;
}

static bool check_filters(const lw_expr *property, lw_error *err)
{
    if (!property || !(property->reads & LW_READS_OPERATOR))
        return true;
    lw_filter filter = property->op == LW_OP_FILTER ? property->details->filter : LW_FILTER_MIN;
    if ((filter >= LW_FILTER_COUNT && filter <= LW_FILTER_FIRST) || filter >= LW_FILTER_PRINT)
        return lw_unsupported(err, property->where,
                              "this filter needs every state on its own, but a swarm's agents are "
                              "counted; min, max, range, forall and exists are supported");
    for (uint32_t i = 0; i < property->count; i++)
        if (!check_filters(property->args[i], err))
            return false;
    return true;
}

bool lw_check_countable(const lw_request *request, lw_error *err)
{
    bool ok = check_filters(request->requirement, err) && check_filters(request->start, err);
    for (uint32_t i = 0; ok && i < request->keep_count; i++)
        ok = check_filters(request->keeps[i], err);
    for (uint32_t i = 0; ok && i < request->enforce_count; i++)
        ok = check_filters(request->enforces[i], err);
    return ok;
}
