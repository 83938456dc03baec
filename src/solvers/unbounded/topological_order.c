/* Puts the open states in the order in which they are solved. */
#include <glib.h>

#include "solvers/unbounded/plan.h"

enum { LARGE_PARTS = 16 }; /* a part is large if fewer than so many would make the model */

typedef struct {
    lw_plan *plan;
    lw_components parts; /* strongly connected */
    lw_components idle;  /* the end components that become vertices */
    uint32_t scc_count;
    /* Per part: first its level, then its SCC's number, or its place if it is a single state. */
    uint32_t *slot;
} layout;

static uint32_t size_of(const lw_components *parts, uint32_t part)
{
    return parts->first[part + 1] - parts->first[part];
}

static bool is_scc(const layout *l, uint32_t part)
{
    const lw_set *recurrent = l->plan->recurrent;
    return size_of(&l->parts, part) > 1 ||
           (recurrent && lw_set_has(recurrent, l->parts.states[l->parts.first[part]]));
}

/* The latest among `latest` and the levels of the other parts that `state`, of `part`, leads to. */
static inline uint32_t latest_level_after(const layout *l, uint32_t part, uint32_t state,
                                          uint32_t latest)
{
    const lw_mdp *rows = l->plan->rows;
    LW_FOREACH_CHOICE (choice, rows, state) {
        if (!lw_set_admits(l->plan->usable, choice))
            continue;
        LW_FOREACH_ENTRY (entry, rows, choice) {
            uint32_t below = l->parts.of_state[rows->target[entry]];
            if (below < part && l->slot[below] > latest)
                latest = l->slot[below];
        }
    }
    return latest;
}

/* The same for all its states. Those of a large part are read faster in the model's order. */
static uint32_t latest_level_below(const layout *l, uint32_t part)
{
    const lw_plan *plan = l->plan;
    uint32_t size = plan->rows->state_count, latest = 0;
    if (size_of(&l->parts, part) > size / LARGE_PARTS) {
        for (uint32_t state = 0; state < size; state++)
            if (l->parts.of_state[state] == part)
                latest = latest_level_after(l, part, state, latest);
        return latest;
    }
    for (uint32_t i = l->parts.first[part]; i < l->parts.first[part + 1]; i++) {
        lw_rows_prefetch(plan->rows, l->parts.states, i, plan->open_count);
        latest = latest_level_after(l, part, l->parts.states[i], latest);
    }
    return latest;
}

static void assign_levels(layout *l)
{
    lw_plan *plan = l->plan;
    for (uint32_t part = 0; part < l->parts.count; part++) {
        l->slot[part] = (plan->level_count > 1 ? latest_level_below(l, part) : 0) + is_scc(l, part);
        plan->level_count = MAX(plan->level_count, l->slot[part] + 1);
    }
}

/* A counting sort by level. Each SCC is left empty, and `end` grows as its states come. */
static bool reserve_places(layout *l, lw_error *err)
{
    lw_plan *plan = l->plan;
    LW_AUTO uint32_t *scc_place = LW_NEW(plan->context, uint32_t, plan->level_count, err);
    if (!scc_place)
        return false;
    for (uint32_t part = 0; part < l->parts.count; part++) {
        lw_topological_level *level = &plan->levels[l->slot[part]];
        level->scc_count += is_scc(l, part);
        level->singles.end += !is_scc(l, part);
        scc_place[l->slot[part]] += is_scc(l, part) ? size_of(&l->parts, part) : 0;
    }
    for (uint32_t i = 0, place = 0, scc = 0; i < plan->level_count; i++) {
        lw_topological_level counts = plan->levels[i];
        uint32_t singles = place + scc_place[i];
        scc_place[i] = place;
        plan->levels[i] = (lw_topological_level){.first_scc = scc, .singles = {singles, singles}};
        place = singles + counts.singles.end;
        scc += counts.scc_count;
    }
    for (uint32_t part = 0; part < l->parts.count; part++) {
        uint32_t number = l->slot[part];
        lw_topological_level *level = &plan->levels[number];
        if (is_scc(l, part)) {
            l->slot[part] = level->first_scc + level->scc_count++;
            plan->sccs[l->slot[part]] = (lw_segment){scc_place[number], scc_place[number]};
            scc_place[number] += size_of(&l->parts, part);
        } else {
            l->slot[part] = level->singles.end++;
        }
    }
    return true;
}

/* Appends `state` to `SCC` as a new vertex, along with the rest of its end component. */
static void append_vertex(layout *l, lw_segment *scc, uint32_t state)
{
    lw_plan *plan = l->plan;
    uint32_t vertex =
        scc->end > scc->begin ? plan->vertex[plan->order[scc->end - 1]] + 1 : scc->begin;
    uint32_t idle = l->idle.count ? l->idle.of_state[state] : LW_NONE;
    const uint32_t *members = idle == LW_NONE ? &state : &l->idle.states[l->idle.first[idle]];
    uint32_t count = idle == LW_NONE ? 1 : size_of(&l->idle, idle);
    for (uint32_t i = 0; i < count; i++) {
        plan->vertex[members[i]] = vertex;
        if (plan->place)
            plan->place[members[i]] = scc->end;
        plan->order[scc->end++] = members[i];
    }
}

/* Within an SCC the states go downwards. That is against the breadth-first numbering, so a sweep
 * carries values from the goal to the start, and it keeps neighbours close in memory. */
static void place_states(layout *l)
{
    lw_plan *plan = l->plan;
    memset(plan->vertex, 0xff, plan->rows->state_count * sizeof *plan->vertex);
    for (uint32_t state = plan->rows->state_count; state-- > 0;) {
        uint32_t part = l->parts.of_state[state];
        if (part == LW_NONE || plan->vertex[state] != LW_NONE)
            continue;
        if (is_scc(l, part))
            append_vertex(l, &plan->sccs[l->slot[part]], state);
        else
            plan->order[l->slot[part]] = state;
    }
}

static bool find_idle_components(layout *l, const lw_set *idle, lw_error *err)
{
    lw_plan *plan = l->plan;
    LW_AUTO lw_set *cyclic = lw_set_new(plan->context, plan->rows->state_count, err);
    if (!cyclic)
        return false;
    for (uint32_t part = 0; part < l->parts.count; part++)
        for (uint32_t i = l->parts.first[part]; is_scc(l, part) && i < l->parts.first[part + 1];
             i++)
            lw_set_add(cyclic, l->parts.states[i]);
    return lw_graph_mecs(plan->graph, cyclic, idle, &l->idle, NULL, err);
}

/* A MEC has a vertex for each state, so these must go downwards too. */
static bool sort_members(layout *l, lw_error *err)
{
    lw_components *ends = &l->idle;
    LW_AUTO uint32_t *placed = LW_NEW(l->plan->context, uint32_t, ends->count, err);
    for (uint32_t state = l->plan->rows->state_count; placed && state-- > 0;) {
        uint32_t end = ends->of_state[state];
        if (end != LW_NONE)
            ends->states[ends->first[end] + placed[end]++] = state;
    }
    return placed;
}

static bool find_recurrent_components(layout *l, lw_error *err)
{
    lw_plan *plan = l->plan;
    return LW_RESERVE(plan->context, plan->place, plan->rows->state_count, err) &&
           lw_graph_sccs(plan->graph, NULL, plan->recurrent, plan->inner, &l->idle, err) &&
           sort_members(l, err);
}

static bool lay_out_levels(layout *l, const lw_set *idle, lw_error *err)
{
    lw_plan *plan = l->plan;
    if ((idle && !find_idle_components(l, idle, err)) ||
        (plan->recurrent && !find_recurrent_components(l, err)) ||
        !LW_RESERVE(plan->context, l->slot, l->parts.count, err))
        return false;
    assign_levels(l);
    if (!LW_RESERVE(plan->context, plan->levels, plan->level_count, err) ||
        !LW_RESERVE(plan->context, plan->sccs, l->scc_count, err) ||
        !LW_RESERVE(plan->context, plan->order, plan->open_count, err) ||
        !LW_RESERVE(plan->context, plan->vertex, plan->rows->state_count, err) ||
        !reserve_places(l, err))
        return false;
    place_states(l);
    return true;
}

static bool lay_out_acyclic(layout *l, lw_error *err)
{
    lw_plan *plan = l->plan;
    if (!LW_RESERVE(plan->context, plan->levels, 1, err))
        return false;
    plan->level_count = 1;
    plan->levels[0].singles.end = plan->open_count;
    plan->order = l->parts.states;
    l->parts.states = NULL;
    return true;
}

/* Whether it is plain, without a search, that the wanted states depend on all open ones. */
static bool needs_all_open(const lw_plan *plan)
{
    size_t size = plan->rows->state_count;
    return lw_set_is_subset(plan->open, plan->wanted, size) ||
           (!plan->usable && lw_set_equal(plan->open, plan->pending, size));
}

bool lw_plan_order(lw_plan *plan, const lw_set *idle, lw_error *err)
{
    if (lw_set_is_empty(plan->open, plan->rows->state_count))
        return true;
    layout l = {.plan = plan};
    const lw_set *from = needs_all_open(plan) ? NULL : plan->wanted;
    if (!lw_graph_sccs(plan->graph, from, plan->open, plan->usable, &l.parts, err))
        return false;
    plan->open_count = l.parts.first[l.parts.count];
    LW_SET_FOREACH (state, plan->open, plan->rows->state_count)
        if (l.parts.of_state[state] == LW_NONE)
            lw_set_remove(plan->open, state);
    for (uint32_t part = 0; part < l.parts.count; part++)
        l.scc_count += is_scc(&l, part);
    bool ok = l.scc_count ? lay_out_levels(&l, idle, err) : lay_out_acyclic(&l, err);
    lw_components_clear(&l.parts);
    lw_components_clear(&l.idle);
    lw_free(l.slot);
    lw_graph_drop_transpose(plan->graph);
    return ok;
}
