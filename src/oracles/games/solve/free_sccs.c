#include "oracles/games/solve/free_sccs.h"

#include "base/priority_queue.h"

/* Solving a loop takes about this many notices' work for each of its states. */
enum { NOTICES_PER_STATE = 16 };

struct lw_free_sccs {
    lw_cpre *step;
    const lw_front *fronts;
    lw_components loops;
    uint64_t notices;
    lw_set *waiting;       /* of loops */
    lw_priority_queue due; /* the waiting loops, by the count of notices at which they are due */
    lw_front *hopes; /* of each state in the loop: budgets not yet refuted, from zero upwards */
    lw_front scratch;
    lw_set *doubted;          /* states whose hopes must be tested again */
    lw_priority_queue doubts; /* the same; the largest cause first, so that few states rise twice */
};

void lw_free_sccs_free(lw_free_sccs *linger)
{
    if (!linger)
        return;
    lw_components_clear(&linger->loops);
    lw_priority_queue_clear(&linger->due);
    lw_priority_queue_clear(&linger->doubts);
    lw_free(linger->waiting);
    lw_free(linger->hopes);
    lw_free(linger->doubted);
    g_free(linger);
}

lw_free_sccs *lw_free_sccs_new(lw_cpre *step, const lw_front *fronts, const lw_set *open,
                               lw_error *err)
{
    lw_context *context = step->pool->context;
    uint32_t state_count = step->team->state_count;
    lw_free_sccs *linger = g_new(lw_free_sccs, 1);
    *linger = (lw_free_sccs){step, fronts, .due = {.context = context, .width = 1},
                             .doubts = {.context = context, .width = step->pool->width}};
    if (lw_coalition_sccs(step->team, NULL, open, LW_FREE_STEPS, &linger->loops, err) &&
        (linger->waiting = lw_set_new(context, linger->loops.count, err)) &&
        (linger->doubted = lw_set_new(context, state_count, err)) &&
        LW_RESERVE(context, linger->hopes, state_count, err))
        return linger;
    lw_free_sccs_free(linger);
    return NULL;
}

static bool stays_in_loop(const lw_free_sccs *linger, uint32_t source, uint32_t target,
                          uint32_t cost)
{
    return cost == LW_ZERO_COST && linger->loops.of_state[source] == linger->loops.of_state[target];
}

bool lw_free_sccs_schedule(lw_free_sccs *linger, uint32_t state, lw_error *err)
{
    uint32_t loop = linger->loops.of_state[state];
    uint64_t size = linger->loops.first[loop + 1] - linger->loops.first[loop];
    if (size == 1 || lw_set_has(linger->waiting, loop))
        return true;
    lw_set_add(linger->waiting, loop);
    uint64_t due = linger->notices + NOTICES_PER_STATE * size;
    return lw_priority_queue_push(&linger->due, &due, loop, err);
}

bool lw_free_sccs_update(lw_free_sccs *linger, uint32_t target, lw_incoming arrival, lw_error *err)
{
    linger->notices++;
    return stays_in_loop(linger, arrival.source, target, arrival.cost) ||
           lw_free_sccs_schedule(linger, arrival.source, err);
}

bool lw_free_sccs_is_due(const lw_free_sccs *linger, bool idle)
{
    return linger->due.count && (idle || *lw_priority_queue_least(&linger->due) <= linger->notices);
}

static const lw_front *hope_after(const void *user, uint32_t source, lw_move_outcome outcome)
{
    const lw_free_sccs *linger = user;
    if (!stays_in_loop(linger, source, outcome.target, outcome.cost))
        return &linger->fronts[outcome.target];
    return outcome.target == source ? &linger->step->nothing : &linger->hopes[outcome.target];
}

static bool doubt_predecessors(lw_free_sccs *linger, uint32_t state, lw_error *err)
{
    const lw_coalition *team = linger->step->team;
    const lw_front *hopes = &linger->hopes[state];
    uint64_t key[LW_MAX_RESOURCES];
    for (uint32_t i = 0; i < team->resource_count; i++)
        key[i] = hopes->count ? ~hopes->entries[i] : 0;
    for (uint32_t i = team->first_arrival[state]; i < team->first_arrival[state + 1]; i++) {
        lw_incoming from = team->arrivals[i];
        if (from.source == state || !stays_in_loop(linger, from.source, state, from.cost))
            continue;
        lw_set_add(linger->doubted, from.source);
        if (!lw_priority_queue_push(&linger->doubts, key, from.source, err))
            return false;
    }
    return true;
}

static bool test_hopes(lw_free_sccs *linger, uint32_t state, lw_error *err)
{
    lw_front_pool *pool = linger->step->pool;
    lw_set_remove(linger->doubted, state);
    lw_front_copy(pool, &linger->scratch, &linger->fronts[state]);
    lw_cpre_state(linger->step, state, &linger->scratch, hope_after, linger);
    bool unchanged = lw_front_equal(pool, &linger->scratch, &linger->hopes[state]);
    /* The same budgets may now need other moves. */
    lw_front_copy(pool, &linger->hopes[state], &linger->scratch);
    return lw_front_pool_may_go_on(pool, err) &&
           (unchanged || doubt_predecessors(linger, state, err));
}

bool lw_free_sccs_solve(lw_free_sccs *linger, const uint32_t **states, uint32_t *count,
                        lw_error *err)
{
    uint32_t loop = lw_priority_queue_pop(&linger->due);
    lw_set_remove(linger->waiting, loop);
    const uint32_t *members = &linger->loops.states[linger->loops.first[loop]];
    *states = members;
    *count = linger->loops.first[loop + 1] - linger->loops.first[loop];
    for (uint32_t i = 0; i < *count; i++)
        lw_front_copy(linger->step->pool, &linger->hopes[members[i]], &linger->step->nothing);
    for (uint32_t i = 0; i < *count; i++)
        if (!test_hopes(linger, members[i], err))
            return false;
    while (linger->doubts.count) {
        uint32_t state = lw_priority_queue_pop(&linger->doubts);
        if (lw_set_has(linger->doubted, state) && !test_hopes(linger, state, err))
            return false;
    }
    return true;
}

const lw_front *lw_free_sccs_front(const lw_free_sccs *linger, uint32_t state)
{
    return &linger->hopes[state];
}
