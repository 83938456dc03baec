#include "oracles/swarms/statistics.h"

#include "oracles/swarms/steps.h"

/* Warns of each variable of a local state that is outside its range, unless it is `quiet`. Returns
 * whether there is any. */
static bool find_strays(const lw_locals *locals, uint32_t local, bool quiet)
{
    const lw_role *role = &locals->swarm->roles[locals->items[local].role];
    const int32_t *values = lw_locals_values(locals, local);
    uint32_t first;
    if (lw_role_in_range(role, values, &first))
        return false;
    for (uint32_t v = first; !quiet && v < role->model->variable_count; v++) {
        const lw_field *range = &role->ranges->fields[v];
        if (values[v] < range->low || values[v] > range->high)
            lw_warn(locals->swarm->context, role->model->variables[v].where,
                    "%s reaches %d, outside its range [%d..%d], which is not enforced",
                    role->model->variables[v].name, values[v], range->low, range->high);
    }
    return true;
}

bool lw_warn_out_of_range(const lw_packing *packing, const lw_space *space, lw_error *err)
{
    const lw_locals *locals = packing->locals;
    bool some = false;
    for (uint32_t local = 0; !some && local < locals->count; local++)
        some = find_strays(locals, local, true);
    if (!some)
        return true;
    LW_AUTO lw_set *reached = lw_set_new(space->context, locals->count, err);
    if (!reached)
        return false;
    g_auto(lw_counter_state) census = lw_counter_state_new(packing);
    for (size_t s = 0; s < space->mdp.state_count; s++) {
        lw_counter_state_unpack(packing, space->states + s * packing->words, &census);
        for (uint32_t i = 0; i < packing->capacity.individuals; i++)
            lw_set_add(reached, census.individuals[i]);
        for (uint32_t g = 0; g < census.group_count; g++)
            lw_set_add(reached, census.groups[g].local);
    }
    LW_SET_FOREACH (local, reached, locals->count)
        find_strays(locals, (uint32_t)local, false);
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

/* The ways to tell the crowd's agents apart. `placed` has room for a count per type. */
static uint64_t count_arrangements(const lw_locals *locals, const lw_counter_state *census,
                                   uint32_t *placed)
{
    memset(placed, 0, locals->swarm->type_count * sizeof *placed);
    uint64_t ways = 1;
    for (uint32_t g = 0; g < census->group_count; g++) {
        uint32_t *total = &placed[locals->items[census->groups[g].local].role];
        *total += census->groups[g].count;
        ways = times(ways, binomial(*total, census->groups[g].count));
    }
    return ways;
}

static uint64_t count_targets(const lw_packing *packing, const lw_counter_state *census,
                              const lw_swarm_step *step)
{
    const lw_locals *locals = packing->locals;
    if (step->move)
        return (uint64_t)step->move->result_count *
               (step->partner ? step->partner->result_count : 1);
    uint64_t targets = 1;
    for (uint32_t i = 0; i < packing->capacity.individuals; i++)
        targets = times(targets,
                        lw_locals_move(locals, census->individuals[i], step->action)->result_count);
    for (uint32_t g = 0; g < census->group_count; g++) {
        uint32_t each = lw_locals_move(locals, census->groups[g].local, step->action)->result_count;
        for (uint32_t i = 0; each > 1 && i < census->groups[g].count; i++)
            targets = times(targets, each);
    }
    return targets;
}

static void add_state(const lw_packing *packing, const lw_counter_state *census,
                      const lw_steps *steps, uint64_t ways, lw_product_size *size)
{
    uint64_t choices = steps->count == 0, transitions = choices;
    for (const lw_swarm_step *step = steps->items; step && step < steps->items + steps->count;
         step++) {
        uint64_t movers = step->mover == LW_MOVER_CROWD ? census->groups[step->index].count : 1;
        choices += movers;
        transitions = plus(transitions, times(movers, count_targets(packing, census, step)));
    }
    size->states = plus(size->states, ways);
    size->choices = plus(size->choices, times(ways, choices));
    size->transitions = plus(size->transitions, times(ways, transitions));
    size->deadlocks = plus(size->deadlocks, steps->count ? 0 : ways);
}

bool lw_measure_product(const lw_packing *packing, const lw_space *space, lw_product_size *size,
                        lw_error *err)
{
    g_auto(lw_counter_state) census = lw_counter_state_new(packing);
    g_autofree uint32_t *placed = g_new(uint32_t, packing->locals->swarm->type_count);
    lw_steps steps = {0};
    bool ok = true;
    for (size_t s = 0; ok && s < space->mdp.state_count; s++) {
        lw_counter_state_unpack(packing, space->states + s * packing->words, &census);
        ok = lw_steps_list(packing, &census, &steps, err) && lw_keep_going(space->context, err);
        if (ok)
            add_state(packing, &census, &steps,
                      count_arrangements(packing->locals, &census, placed), size);
    }
    lw_free(steps.items);
    return ok;
}
