/* Puts the open states in the order in which they are solved: an SCC comes after all that it leads
 * to. An SCC's level is the greatest number of cyclic SCCs on a path from it, so those of one level
 * can be solved side by side. The states of a vertex are next to each other. */
#include <glib.h>

#include "solvers/unbounded/plan.h"

typedef struct {
    lw_plan *plan;
    lw_components sccs;
    lw_components mecs; /* those that become vertices */
    uint32_t cyclic_count;
    /* Per SCC: first its level, then its number among the cyclic ones, or its place if it is a
     * single state. */
    uint32_t *slot;
} layout;

static uint32_t size_of(const lw_components *sccs, uint32_t scc)
{
    return sccs->first[scc + 1] - sccs->first[scc];
}

static bool is_cyclic(const layout *l, uint32_t scc)
{
    const lw_set *recurrent = l->plan->recurrent;
    return size_of(&l->sccs, scc) > 1 ||
           (recurrent && lw_set_has(recurrent, l->sccs.states[l->sccs.first[scc]]));
}

/* The highest level of the other SCCs that `scc` leads to. */
static uint32_t level_below(const layout *l, uint32_t scc)
{
    const lw_mdp *rows = l->plan->rows;
    uint32_t highest = 0;
    for (uint32_t i = l->sccs.first[scc]; i < l->sccs.first[scc + 1]; i++) {
        LW_FOREACH_CHOICE (choice, rows, l->sccs.states[i]) {
            if (!lw_set_admits(l->plan->usable, choice))
                continue;
            LW_FOREACH_ENTRY (entry, rows, choice) {
                uint32_t below = l->sccs.of_state[rows->target[entry]];
                if (below < scc)
                    highest = MAX(highest, l->slot[below]);
            }
        }
    }
    return highest;
}

static void assign_levels(layout *l)
{
    lw_plan *plan = l->plan;
    for (uint32_t scc = 0; scc < l->sccs.count; scc++) {
        l->slot[scc] = (plan->level_count > 1 ? level_below(l, scc) : 0) + is_cyclic(l, scc);
        plan->level_count = MAX(plan->level_count, l->slot[scc] + 1);
    }
}

/* A counting sort by level. Each SCC is left empty, and `end` grows as its states come. */
static bool reserve_places(layout *l, lw_error *err)
{
    lw_plan *plan = l->plan;
    LW_AUTO uint32_t *scc_place = LW_NEW(plan->context, uint32_t, plan->level_count, err);
    if (!scc_place)
        return false;
    for (uint32_t scc = 0; scc < l->sccs.count; scc++) {
        lw_topological_level *level = &plan->levels[l->slot[scc]];
        level->scc_count += is_cyclic(l, scc);
        level->singles.end += !is_cyclic(l, scc);
        scc_place[l->slot[scc]] += is_cyclic(l, scc) ? size_of(&l->sccs, scc) : 0;
    }
    for (uint32_t i = 0, place = 0, cyclic = 0; i < plan->level_count; i++) {
        lw_topological_level counts = plan->levels[i];
        uint32_t singles = place + scc_place[i];
        scc_place[i] = place;
        plan->levels[i] =
            (lw_topological_level){.first_scc = cyclic, .singles = {singles, singles}};
        place = singles + counts.singles.end;
        cyclic += counts.scc_count;
    }
    for (uint32_t scc = 0; scc < l->sccs.count; scc++) {
        uint32_t number = l->slot[scc];
        lw_topological_level *level = &plan->levels[number];
        if (is_cyclic(l, scc)) {
            l->slot[scc] = level->first_scc + level->scc_count++;
            plan->sccs[l->slot[scc]] = (lw_segment){scc_place[number], scc_place[number]};
            scc_place[number] += size_of(&l->sccs, scc);
        } else {
            l->slot[scc] = level->singles.end++;
        }
    }
    return true;
}

/* Appends `state` to `SCC` as a new vertex, along with the rest of its MEC. */
static void append_vertex(layout *l, lw_segment *places, uint32_t state)
{
    lw_plan *plan = l->plan;
    uint32_t vertex = places->end > places->begin ? plan->vertex[plan->order[places->end - 1]] + 1
                                                  : places->begin;
    uint32_t mec = l->mecs.count ? l->mecs.of_state[state] : LW_NONE;
    const uint32_t *members = mec == LW_NONE ? &state : &l->mecs.states[l->mecs.first[mec]];
    uint32_t count = mec == LW_NONE ? 1 : size_of(&l->mecs, mec);
    for (uint32_t i = 0; i < count; i++) {
        plan->vertex[members[i]] = vertex;
        if (plan->place)
            plan->place[members[i]] = places->end;
        plan->order[places->end++] = members[i];
    }
}

/* Within an SCC the states go downwards. That is against the breadth-first numbering, so a sweep
 * carries values from the goal to the start, and it keeps neighbours close in memory. */
static void place_states(layout *l)
{
    lw_plan *plan = l->plan;
    memset(plan->vertex, 0xff, plan->rows->state_count * sizeof *plan->vertex);
    for (uint32_t state = plan->rows->state_count; state-- > 0;) {
        uint32_t scc = l->sccs.of_state[state];
        if (scc == LW_NONE || plan->vertex[state] != LW_NONE)
            continue;
        if (is_cyclic(l, scc))
            append_vertex(l, &plan->sccs[l->slot[scc]], state);
        else
            plan->order[l->slot[scc]] = state;
    }
}

static bool find_collapsible_mecs(layout *l, const lw_set *collapsible, lw_error *err)
{
    lw_plan *plan = l->plan;
    LW_AUTO lw_set *cyclic = lw_set_new(plan->context, plan->rows->state_count, err);
    if (!cyclic)
        return false;
    for (uint32_t scc = 0; scc < l->sccs.count; scc++)
        for (uint32_t i = l->sccs.first[scc]; is_cyclic(l, scc) && i < l->sccs.first[scc + 1]; i++)
            lw_set_add(cyclic, l->sccs.states[i]);
    return lw_graph_mecs(plan->graph, cyclic, collapsible, &l->mecs, NULL, err);
}

/* A MEC has a vertex for each state, so these must go downwards too. */
static bool sort_members(layout *l, lw_error *err)
{
    lw_components *mecs = &l->mecs;
    LW_AUTO uint32_t *placed = LW_NEW(l->plan->context, uint32_t, mecs->count, err);
    for (uint32_t state = l->plan->rows->state_count; placed && state-- > 0;) {
        uint32_t mec = mecs->of_state[state];
        if (mec != LW_NONE)
            mecs->states[mecs->first[mec] + placed[mec]++] = state;
    }
    return placed;
}

static bool find_recurrent_components(layout *l, lw_error *err)
{
    lw_plan *plan = l->plan;
    return LW_RESERVE(plan->context, plan->place, plan->rows->state_count, err) &&
           lw_graph_sccs(plan->graph, NULL, plan->recurrent, plan->inner, &l->mecs, err) &&
           sort_members(l, err);
}

static bool lay_out_levels(layout *l, const lw_set *collapsible, lw_error *err)
{
    lw_plan *plan = l->plan;
    if ((collapsible && !find_collapsible_mecs(l, collapsible, err)) ||
        (plan->recurrent && !find_recurrent_components(l, err)) ||
        !LW_RESERVE(plan->context, l->slot, l->sccs.count, err))
        return false;
    assign_levels(l);
    if (!LW_RESERVE(plan->context, plan->levels, plan->level_count, err) ||
        !LW_RESERVE(plan->context, plan->sccs, l->cyclic_count, err) ||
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
    plan->order = l->sccs.states;
    l->sccs.states = NULL;
    return true;
}

/* Whether it is plain, without a search, that the wanted states depend on all open ones. */
static bool needs_all_open(const lw_plan *plan)
{
    size_t size = plan->rows->state_count;
    return lw_set_is_subset(plan->open, plan->wanted, size) ||
           (!plan->usable && lw_set_equal(plan->open, plan->pending, size));
}

bool lw_plan_order(lw_plan *plan, const lw_set *collapsible, lw_error *err)
{
    if (lw_set_is_empty(plan->open, plan->rows->state_count))
        return true;
    layout l = {.plan = plan};
    const lw_set *from = needs_all_open(plan) ? NULL : plan->wanted;
    if (!lw_graph_sccs(plan->graph, from, plan->open, plan->usable, &l.sccs, err))
        return false;
    plan->open_count = l.sccs.first[l.sccs.count];
    LW_SET_FOREACH (state, plan->open, plan->rows->state_count)
        if (l.sccs.of_state[state] == LW_NONE)
            lw_set_remove(plan->open, state);
    for (uint32_t scc = 0; scc < l.sccs.count; scc++)
        l.cyclic_count += is_cyclic(&l, scc);
    bool ok = l.cyclic_count ? lay_out_levels(&l, collapsible, err) : lay_out_acyclic(&l, err);
    lw_components_clear(&l.sccs);
    lw_components_clear(&l.mecs);
    lw_free(l.slot);
    lw_graph_drop_transpose(plan->graph);
    return ok;
}
