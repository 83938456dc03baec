#include "solvers/unbounded/policy_iteration/residuals.h"

#include <glib.h>

/* Per target. The choices of a vertex mostly share their targets. */
typedef struct lw_difference {
    long double value;
    uint32_t source;
} difference;

bool lw_residuals_start(lw_residuals *residuals, const lw_equations *eq, double tolerance,
                        lw_error *err)
{
    lw_context *context = eq->context;
    *residuals = (lw_residuals){.eq = eq, .tolerance = tolerance};
    return lw_precise_vector_start(&residuals->x, context, eq->vertex_count, err) &&
           LW_RESERVE(context, residuals->noise, eq->vertex_count, err) &&
           LW_RESERVE(context, residuals->advantage, eq->choice_count, err) &&
           LW_RESERVE(context, residuals->of_policy, eq->vertex_count, err) &&
           LW_RESERVE(context, residuals->gain, eq->vertex_count, err) &&
           LW_RESERVE(context, residuals->differences, eq->vertex_count, err);
}

void lw_residuals_clear(lw_residuals *residuals)
{
    lw_precise_vector_clear(&residuals->x);
    lw_free(residuals->noise);
    lw_free(residuals->advantage);
    lw_free(residuals->of_policy);
    lw_free(residuals->gain);
    lw_free(residuals->differences);
}

/* Returns the vertex's backward error. */
static double find_at_vertex(lw_residuals *r, uint32_t vertex, long double ulp)
{
    const lw_equations *eq = r->eq;
    long double sign = eq->maximize ? 1 : -1, worst = 0, own = r->x.rounded[vertex];
    long double time = eq->long_run ? r->mean * eq->duration[vertex] : 0;
    LW_FOREACH_CHOICE (choice, eq, vertex) {
        long double loss = time + eq->exit_probability[choice] * own, noise = r->noise[vertex];
        long double residual = eq->reward[choice] - loss, size = eq->reward[choice] + fabsl(loss);
        LW_FOREACH_ENTRY (entry, eq, choice) {
            uint32_t target = eq->target[entry];
            difference *known = &r->differences[target];
            if (known->source != vertex)
                *known = (difference){lw_precise_vector_difference(&r->x, target, vertex), vertex};
            long double term = eq->probability[entry] * known->value;
            residual += term;
            size += fabsl(term);
            noise += eq->probability[entry] * r->noise[target];
        }
        if (!isfinite(size))
            return INFINITY;
        if (sign * residual > worst * size)
            worst = sign * residual / size;
        long double rounding = 4 * ulp * fabsl(own);
        bool small = fabsl(residual) <= r->tolerance / 4 * size;
        r->advantage[choice] = sign * residual - r->tolerance * size - noise - rounding;
        r->lacks_digits |= !small && fabsl(residual) <= 4 * rounding;
        if (choice == eq->policy[vertex])
            r->of_policy[vertex] = small ? 0 : residual;
    }
    return (double)worst + eq->rounding;
}

void lw_residuals_find(lw_residuals *residuals)
{
    uint32_t size = residuals->eq->vertex_count;
    long double ulp = ldexpl(1, residuals->x.bits ? -residuals->x.bits : -LDBL_MANT_DIG);
    residuals->backward_error = 0;
    residuals->greatest = 0;
    residuals->lacks_digits = false;
    for (uint32_t vertex = 0; vertex < size; vertex++)
        residuals->differences[vertex].source = LW_NONE;
    for (uint32_t vertex = 0; vertex < size; vertex++) {
        residuals->backward_error += find_at_vertex(residuals, vertex, ulp);
        residuals->greatest = MAX(residuals->greatest, fabsl(residuals->of_policy[vertex]));
    }
}
