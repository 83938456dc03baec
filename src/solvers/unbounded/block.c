#include "solvers/unbounded/block.h"

#include <glib.h>

/* Narrower bounds may owe their gap to underflow, so it does not count as a relative one. */
#define ABSOLUTE_GAP 1e-296

enum { LONG_WAY = 8 }; /* steps out of a block, in sides of a square with as many nodes */

void lw_block_clear(lw_block *block)
{
    void *arrays[] = {block->first_choice, block->first_entry, block->target,
                      block->origin,       block->chance,      block->leak,
                      block->gain,         block->duration,    block->x,
                      block->policy,       block->bias};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lw_free(arrays[i]);
    *block = (lw_block){0};
}

bool lw_block_reserve(lw_block *block, size_t choices, size_t entries, lw_error *err)
{
    lw_context *context = block->context;
    size_t nodes = block->node_count;
    return LW_RESERVE(context, block->first_choice, nodes + 1, err) &&
           LW_RESERVE(context, block->first_entry, choices + 1, err) &&
           LW_RESERVE(context, block->target, entries, err) &&
           LW_RESERVE(context, block->origin, choices, err) &&
           LW_RESERVE(context, block->chance, entries, err) &&
           LW_RESERVE(context, block->leak, choices, err) &&
           LW_RESERVE(context, block->gain, choices, err) &&
           LW_RESERVE(context, block->duration, block->closed ? nodes : 0, err) &&
           LW_RESERVE(context, block->x, nodes, err) &&
           LW_RESERVE(context, block->policy, nodes, err);
}

static bool make_room(lw_block *block, const lw_plan *plan, lw_error *err)
{
    const lw_mdp *rows = plan->rows;
    size_t choices = 0, entries = 0;
    for (uint32_t place = block->span.begin; place < block->span.end; place++) {
        uint32_t first = rows->first_choice[plan->order[place]];
        uint32_t end = rows->first_choice[plan->order[place] + 1];
        choices += end - first;
        entries += rows->first_entry[end] - rows->first_entry[first];
    }
    return lw_block_reserve(block, choices, entries, err);
}

/* What leaving with `chance` for a state of `value` adds to a gain. A block that is out of range
 * is solved in rationals, which lose no gain to underflow. */
static double exit_gain(lw_block *block, double chance, lw_bounds value)
{
    double gain = chance * value.lower;
    if (block->in_range ? gain < DBL_MIN : value.lower < DBL_MIN) {
        block->slack = MAX(block->slack, value.upper);
        return 0;
    }
    if (value.upper - value.lower < ABSOLUTE_GAP)
        block->slack = MAX(block->slack, value.upper - value.lower);
    else if (value.upper > value.lower * block->spread)
        block->spread = value.upper / value.lower;
    return gain;
}

static void close_choice(lw_block *block, uint32_t origin, double leak, double gain)
{
    block->origin[block->choice_count] = origin;
    block->leak[block->choice_count] = leak;
    block->gain[block->choice_count] = gain;
    block->first_entry[++block->choice_count] = block->entry_count;
}

/* Appends a choice of `state`, unless it never leaves `node`. */
static void append_choice(lw_block *block, const lw_instance *instance, uint32_t node,
                          uint32_t state, uint32_t choice, const lw_bounds *values)
{
    const lw_plan *plan = instance->plan;
    const lw_mdp *rows = plan->rows;
    double total = 0;
    LW_FOREACH_ENTRY (entry, rows, choice)
        if (block->keeps_loops || lw_block_node(block, plan, rows->target[entry]) != node)
            total += instance->weights[lw_entry_weight(rows, entry)];
    if (total == 0)
        return;

    double duration = 1 / total,
           reward = lw_instance_reward(instance, block->closed, state, choice);
    double gain = reward * duration, leak = 0, least = duration, lost = 0;
    bool truncates = block->underflow != LW_UNDERFLOW_KEEP;
    if (reward > 0 || (plan->earning && lw_plan_counts_rewards(plan, block->closed) &&
                       lw_set_has(plan->earning, choice)))
        least = MIN(least, MIN(reward, gain));
    LW_FOREACH_ENTRY (entry, rows, choice) {
        uint32_t target = lw_block_node(block, plan, rows->target[entry]);
        if (target == node && !block->keeps_loops)
            continue;
        double weight = instance->weights[lw_entry_weight(rows, entry)], chance = weight * duration;
        if (truncates && MIN(weight, chance) < DBL_MIN) {
            lost += 2 * DBL_MIN * MAX(duration, 1);
            block->in_range &=
                target != LW_NONE || values[rows->target[entry]].upper <= LW_UNDERFLOW_TOP;
            continue;
        }
        least = MIN(least, chance);
        if (target != LW_NONE) {
            block->target[block->entry_count] = target;
            block->chance[block->entry_count++] = chance;
            continue;
        }
        leak += MAX(chance, DBL_MIN);
        if (values)
            gain += exit_gain(block, chance, values[rows->target[entry]]);
    }
    leak += lost;
    if (block->underflow == LW_UNDERFLOW_TO_TOP)
        gain += lost * MIN(plan->ceiling, LW_UNDERFLOW_TOP);
    if (block->closed)
        block->duration[node] = duration;
    close_choice(block, choice, leak, gain);
    uint32_t length = rows->first_entry[choice + 1] - rows->first_entry[choice];
    block->rounding = MAX(block->rounding, lw_row_rounding(length));
    block->in_range &= least >= DBL_MIN && gain <= DBL_MAX && lost < DBL_EPSILON * DBL_EPSILON;
    /* A reward that rests on a subnormal number is good to an absolute error only. */
    if (instance->underflows && lw_instance_underflows(instance, state, choice))
        block->in_range &= truncates && (reward == 0 || reward > 1 / LW_UNDERFLOW_TOP);
}

static void append_choices(lw_block *block, const lw_instance *instance, const lw_bounds *values)
{
    const lw_plan *plan = instance->plan;
    const lw_set *choices = block->closed ? plan->inner : plan->usable;
    block->choice_count = block->entry_count = 0;
    block->rounding = lw_row_rounding(1);
    block->slack = 0;
    block->spread = 1;
    uint32_t settled = LW_NONE;
    for (uint32_t place = block->span.begin; place < block->span.end; place++) {
        uint32_t state = plan->order[place];
        uint32_t node = lw_block_node(block, plan, state);
        LW_FOREACH_CHOICE (choice, plan->rows, state) {
            if (!lw_set_admits(choices, choice))
                continue;
            if (!lw_block_settles(block, plan, choice)) {
                append_choice(block, instance, node, state, choice, values);
            } else if (settled != node) {
                close_choice(block, choice, 1, values ? exit_gain(block, 1, values[state]) : 0);
                settled = node;
            }
        }
        block->first_choice[node + 1] = block->choice_count;
    }
}

static bool load(lw_block *block, const lw_instance *instance, const lw_bounds *values,
                 lw_error *err)
{
    const lw_plan *plan = instance->plan;
    block->context = plan->context;
    block->maximize = plan->direction == LW_MAXIMIZE;
    block->keeps_loops = block->closed && (!plan->chain || block->node_count == 1);
    block->in_range = true;
    if (!make_room(block, plan, err))
        return false;
    append_choices(block, instance, values);
    if (!block->in_range) /* which changes the slack of the earlier choices too */
        append_choices(block, instance, values);
    return true;
}

bool lw_block_load(lw_block *block, const lw_instance *instance, lw_span span,
                   const lw_bounds *values, lw_error *err)
{
    const lw_plan *plan = instance->plan;
    block->span = span;
    block->closed = false;
    block->node_count = plan->node[plan->order[span.end - 1]] - span.begin + 1;
    return load(block, instance, values, err);
}

bool lw_block_load_closed(lw_block *block, const lw_instance *instance, lw_span node, lw_error *err)
{
    block->span = node;
    block->closed = true;
    block->underflow = LW_UNDERFLOW_KEEP;
    block->node_count = node.end - node.begin;
    if (!load(block, instance, NULL, err))
        return false;
    memcpy(block->policy, block->first_choice, block->node_count * sizeof *block->policy);
    if (lw_block_is_chain(block))
        return true;
    if (!LW_RESERVE(block->context, block->bias, block->node_count, err))
        return false;
    memset(block->bias, 0, block->node_count * sizeof *block->bias);
    return true;
}

/* From below, a controller that saves costs would roam wherever values are still too low, and they
 * would creep up by one step's cost per sweep. */
static double first_guess(const lw_block *block, const lw_plan *plan)
{
    if (block->maximize || lw_block_is_chain(block) || !plan->earning || plan->recurrent)
        return 0;
    double leaving = 0, step = 0;
    for (uint32_t choice = 0; choice < block->choice_count; choice++) {
        if (block->leak[choice] > 0)
            leaving = MAX(leaving, block->gain[choice] / block->leak[choice]);
        else
            step = MAX(step, block->gain[choice]);
    }
    return MIN(leaving + step * LONG_WAY * sqrt(block->node_count), DBL_MAX / 4);
}

void lw_block_guess(lw_block *block, const lw_plan *plan, const lw_bounds *values)
{
    double guess = first_guess(block, plan);
    for (uint32_t node = 0; node < block->node_count; node++)
        block->x[node] = (lw_bounds){guess, guess};
    for (uint32_t place = block->span.begin; values && place < block->span.end; place++) {
        uint32_t state = plan->order[place];
        double middle = (values[state].lower + values[state].upper) / 2;
        if (middle > 0 && middle <= DBL_MAX)
            block->x[lw_block_node(block, plan, state)] = (lw_bounds){middle, middle};
    }
}

double lw_block_widest_gap(const lw_block *block)
{
    double widest = 0;
    for (uint32_t node = 0; node < block->node_count; node++) {
        double gap = block->x[node].upper - block->x[node].lower;
        if (gap > LW_NEGLIGIBLE_GAP && gap > widest * block->x[node].lower)
            widest = gap / block->x[node].lower;
    }
    return widest;
}
