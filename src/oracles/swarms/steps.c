#include "oracles/swarms/steps.h"

static inline bool add_step(const lw_locals *locals, lw_steps *steps, lw_swarm_step step,
                            lw_error *err)
{
    if (step.move && step.move->error_number)
        return lw_locals_report_error(locals, step.move, err);
    if (step.partner && step.partner->error_number)
        return lw_locals_report_error(locals, step.partner, err);
    if (steps->count == steps->capacity) {
        if (!LW_RESERVE(locals->swarm->context, steps->items, 2 * steps->capacity + 16, err))
            return false;
        steps->capacity = 2 * steps->capacity + 16;
    }
    steps->items[steps->count++] = step;
    return true;
}

/* The steps of one agent, alone or with the environment. */
static inline bool list_agent(const lw_locals *locals, uint32_t environment, uint32_t local,
                              lw_swarm_step step, lw_steps *steps, lw_error *err)
{
    const lw_local *item = &locals->items[local];
    assert(item->expanded);
    for (uint32_t m = item->first_move; m < item->first_move + item->move_count; m++) {
        step.move = &locals->moves[m];
        step.action = step.move->action;
        lw_action_kind kind = locals->swarm->kinds[step.action];
        step.partner =
            kind == LW_AGENT_ENVIRONMENT ? lw_locals_move(locals, environment, step.action) : NULL;
        if ((kind == LW_ASYNCHRONOUS || step.partner) && !add_step(locals, steps, step, err))
            return false;
    }
    return true;
}

/* A global action needs a move from everybody. */
static bool list_global(const lw_locals *locals, const lw_counter_state *state,
                        const lw_local_move *partner, lw_steps *steps, lw_error *err)
{
    lw_swarm_step step = {partner->action, LW_MOVER_EVERYONE, .partner = partner};
    for (uint32_t i = 1; i < lw_counter_state_length(state); i++) {
        const lw_local_move *move =
            lw_locals_move(locals, lw_counter_state_at(state, i).local, partner->action);
        if (!move)
            return true;
        if (move->error_number)
            step.move = move;
    }
    return add_step(locals, steps, step, err);
}

bool lw_steps_list(const lw_locals *locals, const lw_counter_state *state, lw_steps *steps,
                   lw_error *err)
{
    uint32_t environment = state->individuals[0];
    steps->count = 0;
    for (uint32_t i = 1; i < state->individual_count; i++)
        if (!list_agent(locals, environment, state->individuals[i],
                        (lw_swarm_step){.mover = LW_MOVER_INDIVIDUAL, .index = i}, steps, err))
            return false;
    for (uint32_t g = 0; g < state->group_count; g++)
        if (!list_agent(locals, environment, state->groups[g].local,
                        (lw_swarm_step){.mover = LW_MOVER_CROWD, .index = g}, steps, err))
            return false;
    const lw_local *item = &locals->items[environment];
    for (uint32_t m = item->first_move; m < item->first_move + item->move_count; m++) {
        const lw_local_move *move = &locals->moves[m];
        lw_action_kind kind = locals->swarm->kinds[move->action];
        lw_swarm_step alone = {move->action, LW_MOVER_INDIVIDUAL, .move = move};
        if ((kind == LW_ASYNCHRONOUS && !add_step(locals, steps, alone, err)) ||
            (kind == LW_GLOBAL && !list_global(locals, state, move, steps, err)))
            return false;
    }
    return true;
}
