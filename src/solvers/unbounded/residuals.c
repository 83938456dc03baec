#include "solvers/unbounded/residuals.h"

#include <glib.h>

/* Per target. The choices of a node mostly share their targets. */
typedef struct lw_difference {
    long double value;
    uint32_t source;
} difference;

bool lw_residuals_start(lw_residuals *residuals, const lw_block *block, double tolerance,
                        lw_error *err)
{
    lw_context *context = block->context;
    *residuals = (lw_residuals){.block = block, .tolerance = tolerance};
    return lw_precise_vector_start(&residuals->x, context, block->node_count, err) &&
           LW_RESERVE(context, residuals->noise, block->node_count, err) &&
           LW_RESERVE(context, residuals->advantage, block->choice_count, err) &&
           LW_RESERVE(context, residuals->of_policy, block->node_count, err) &&
           LW_RESERVE(context, residuals->differences, block->node_count, err);
}

void lw_residuals_clear(lw_residuals *residuals)
{
    lw_precise_vector_clear(&residuals->x);
    lw_free(residuals->noise);
    lw_free(residuals->advantage);
    lw_free(residuals->of_policy);
    lw_free(residuals->differences);
}

/* Returns the node's backward error. */
static double find_at_node(lw_residuals *r, uint32_t node, long double ulp)
{
    const lw_block *block = r->block;
    long double sign = block->maximize ? 1 : -1, worst = 0, own = r->x.rounded[node];
    long double time = block->closed ? r->mean * block->duration[node] : 0;
    LW_FOREACH_CHOICE (choice, block, node) {
        long double loss = time + block->leak[choice] * own, noise = r->noise[node];
        long double residual = block->gain[choice] - loss, size = block->gain[choice] + fabsl(loss);
        LW_FOREACH_ENTRY (entry, block, choice) {
            uint32_t target = block->target[entry];
            difference *known = &r->differences[target];
            if (known->source != node)
                *known = (difference){lw_precise_vector_difference(&r->x, target, node), node};
            long double term = block->chance[entry] * known->value;
            residual += term;
            size += fabsl(term);
            noise += block->chance[entry] * r->noise[target];
        }
        if (!isfinite(size))
            return INFINITY;
        if (sign * residual > worst * size)
            worst = sign * residual / size;
        long double rounding = 4 * ulp * fabsl(own);
        bool small = fabsl(residual) <= r->tolerance / 4 * size;
        r->advantage[choice] = sign * residual - r->tolerance * size - noise - rounding;
        r->lacks_digits |= !small && fabsl(residual) <= 4 * rounding;
        if (choice == block->policy[node])
            r->of_policy[node] = small ? 0 : residual;
    }
    return (double)worst + block->rounding;
}

void lw_residuals_find(lw_residuals *residuals)
{
    uint32_t size = residuals->block->node_count;
    long double ulp = ldexpl(1, residuals->x.bits ? -residuals->x.bits : -LDBL_MANT_DIG);
    residuals->backward_error = 0;
    residuals->greatest = 0;
    residuals->lacks_digits = false;
    for (uint32_t node = 0; node < size; node++)
        residuals->differences[node].source = LW_NONE;
    for (uint32_t node = 0; node < size; node++) {
        residuals->backward_error += find_at_node(residuals, node, ulp);
        residuals->greatest = MAX(residuals->greatest, fabsl(residuals->of_policy[node]));
    }
}
