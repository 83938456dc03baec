#include "oracles/swarms/statistics.h"

#include "oracles/swarms/steps.h"

/* Warns of each variable of a local state that is outside its range. */
static void warn_of_local(const lw_locals *locals, uint32_t local)
{
    const lw_role *role = lw_locals_role(locals, local);
    const int32_t *values = lw_locals_values(locals, local);
    for (uint32_t v = 0; v < role->model->variable_count; v++) {
        const lw_field *range = &role->ranges->fields[v];
        if (values[v] < range->low || values[v] > range->high)
            lw_warn(locals->swarm->context, role->model->variables[v].where,
                    "%s reaches %d, outside its range [%d..%d], which is not enforced",
                    role->model->variables[v].name, values[v], range->low, range->high);
    }
}

bool lw_warn_out_of_range(const lw_packing *packing, const lw_space *space, lw_error *err)
{
    const lw_locals *locals = packing->locals;
    bool some = false;
    for (uint32_t local = 0, outside; !some && local < locals->count; local++)
        some = !lw_role_in_range(lw_locals_role(locals, local), lw_locals_values(locals, local),
                                 &outside);
    if (!some)
        return true;
    LW_AUTO lw_set *reached = lw_set_new(space->context, locals->count, err);
    if (!reached)
        return false;
    g_auto(lw_counter_state) unpacked = lw_counter_state_new(packing);
    for (size_t s = 0; s < space->mdp.state_count; s++) {
        lw_counter_state_unpack(packing, space->states + s * packing->words, &unpacked);
        for (uint32_t i = 0; i < lw_counter_state_length(&unpacked); i++)
            lw_set_add(reached, lw_counter_state_at(&unpacked, i).local);
    }
    LW_SET_FOREACH (local, reached, locals->count)
        warn_of_local(locals, (uint32_t)local);
    return true;
}

static uint64_t plus(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static uint64_t times(uint64_t a, uint64_t b)
{
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static uint64_t binomial(uint64_t n, uint64_t k)
{
    k = MIN(k, n - k);
    unsigned __int128 result = 1;
    for (uint64_t i = 1; i <= k && result < UINT64_MAX; i++)
        result = result * (n - k + i) / i;
    return (uint64_t)MIN(result, UINT64_MAX);
}

uint64_t lw_count_arrangements(const lw_locals *locals, const lw_counter_state *state)
{
    uint64_t ways = 1;
    for (uint32_t type = 0; type < locals->swarm->type_count; type++) {
        uint64_t placed = 0;
        for (const lw_group *at = state->groups; at < state->groups + state->group_count; at++)
            if (locals->items[at->local].role == type)
                ways = times(ways, binomial(placed += at->count, at->count));
    }
    return ways;
}

static uint64_t count_targets(const lw_locals *locals, const lw_counter_state *state,
                              const lw_swarm_step *step)
{
    if (step->move)
        return (uint64_t)step->move->result_count *
               (step->partner ? step->partner->result_count : 1);
    uint64_t targets = 1;
    for (uint32_t i = 0; i < lw_counter_state_length(state); i++) {
        lw_group group = lw_counter_state_at(state, i);
        uint32_t each = lw_locals_move(locals, group.local, step->action)->result_count;
        for (uint32_t agent = 0; each > 1 && agent < group.count; agent++)
            targets = times(targets, each);
    }
    return targets;
}

static void add_state(const lw_locals *locals, const lw_counter_state *state, const lw_steps *steps,
                      lw_product_size *size)
{
    uint64_t ways = lw_count_arrangements(locals, state);
    uint64_t choices = steps->count == 0, transitions = choices;
    for (uint32_t s = 0; s < steps->count; s++) {
        const lw_swarm_step *step = &steps->items[s];
        uint64_t movers = step->mover == LW_MOVER_CROWD ? state->groups[step->index].count : 1;
        choices += movers;
        transitions = plus(transitions, times(movers, count_targets(locals, state, step)));
    }
    size->states = plus(size->states, ways);
    size->choices = plus(size->choices, times(ways, choices));
    size->transitions = plus(size->transitions, times(ways, transitions));
    size->deadlocks = plus(size->deadlocks, steps->count ? 0 : ways);
}

bool lw_measure_product(const lw_packing *packing, const lw_space *space, lw_product_size *size,
                        lw_error *err)
{
    g_auto(lw_counter_state) state = lw_counter_state_new(packing);
    lw_steps steps = {0};
    bool ok = true;
    for (size_t s = 0; ok && s < space->mdp.state_count; s++) {
        lw_counter_state_unpack(packing, space->states + s * packing->words, &state);
        ok = lw_steps_list(packing->locals, &state, &steps, err) &&
             lw_keep_going(space->context, err);
        if (ok)
            add_state(packing->locals, &state, &steps, size);
    }
    lw_free(steps.items);
    return ok;
}
