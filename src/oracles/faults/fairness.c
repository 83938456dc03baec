#include "oracles/faults/fairness.h"

static bool step_involves(const lw_edges *edges, const lw_swarm_step *step, uint32_t unit)
{
    uint32_t individuals = edges->packing->capacity.individuals;
    const lw_group *groups = edges->unpacked.groups;
    if (unit == 0 && step->partner)
        return true;
    if (step->mover == LW_MOVER_INDIVIDUAL)
        return unit == step->index;
    if (step->mover == LW_MOVER_CROWD)
        return unit == individuals + groups[step->index].local;
    for (uint32_t g = 0; g < edges->unpacked.group_count; g++)
        if (unit == individuals + groups[g].local)
            return true;
    return unit < individuals;
}

bool lw_unit_takes_part(const lw_edges *edges, uint32_t edge, uint32_t unit)
{
    return step_involves(edges, lw_edge_step(edges, edge), unit);
}

bool lw_unit_is_enabled(const lw_edges *edges, uint32_t unit)
{
    for (uint32_t s = 0; s < edges->steps.count; s++)
        if (step_involves(edges, &edges->steps.items[s], unit))
            return true;
    return false;
}

void lw_units_enabled(const lw_edges *edges, GArray *units)
{
    uint32_t individuals = edges->packing->capacity.individuals;
    for (uint32_t i = 0; i < individuals + edges->unpacked.group_count; i++) {
        uint32_t unit =
            i < individuals ? i : individuals + edges->unpacked.groups[i - individuals].local;
        if (lw_unit_is_enabled(edges, unit))
            g_array_append_val(units, unit);
    }
}

typedef struct {
    const lw_system *system;
    lw_edges *edges;
    GArray *waiting; /* the units that were enabled in all states so far, and have not moved */
    lw_components sccs;
    /* For an abstraction only. */
    lw_set *allowed; /* the edges that may still recur */
    lw_set *entered; /* local states */
    lw_counter_state flow;
    lw_error *err;
} analysis;

static void clear_analysis(analysis *self)
{
    lw_edges_free(self->edges);
    g_array_unref(self->waiting);
    lw_components_clear(&self->sccs);
    lw_free(self->allowed);
    lw_free(self->entered);
    lw_counter_state_clear(&self->flow);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(analysis, clear_analysis)

/* States, from `first` up to `end`. */
typedef struct {
    const uint32_t *first, *end;
} scc;

/* Whether a state's edge, counted from its first, stays in its SCC. */
static bool is_inner(const analysis *self, uint32_t state, uint32_t edge)
{
    const uint32_t *of_state = self->sccs.of_state;
    edge += lw_system_first_edge(self->system, state);
    return of_state[self->system->space->mdp.target[edge]] == of_state[state] &&
           (!self->allowed || lw_set_has(self->allowed, edge));
}

static bool has_cycle(const analysis *self, scc part)
{
    for (uint32_t edge = 0; edge < lw_system_edge_count(self->system, *part.first); edge++)
        if (is_inner(self, *part.first, edge))
            return true;
    return false;
}

static bool still_waits(const analysis *self, uint32_t state, uint32_t unit)
{
    for (uint32_t edge = 0; edge < self->edges->count; edge++)
        if (is_inner(self, state, edge) && lw_unit_takes_part(self->edges, edge, unit))
            return false;
    return lw_unit_is_enabled(self->edges, unit);
}

static bool check_fairness(analysis *self, scc part, bool *fair)
{
    GArray *waiting = g_array_set_size(self->waiting, 0);
    *fair = false;
    for (const uint32_t *state = part.first; !*fair && state < part.end; state++) {
        if (!lw_keep_going(self->system->context, self->err) ||
            !lw_system_edges(self->system, *state, self->edges, self->err))
            return false;
        if (state == part.first)
            lw_units_enabled(self->edges, waiting);
        for (guint i = waiting->len; i-- > 0;)
            if (!still_waits(self, *state, g_array_index(waiting, uint32_t, i)))
                g_array_remove_index_fast(waiting, i);
        *fair = waiting->len == 0;
    }
    return true;
}

/* With LW_EDGE_ENTERED it notes the local states that the inner edges of a state enter. With
 * LW_EDGE_LEFT it forbids those that leave a local state which was not noted. */
static void follow_flows(analysis *self, uint32_t state, lw_edge_part part, bool *removed)
{
    for (uint32_t edge = 0; edge < self->edges->count; edge++) {
        if (!is_inner(self, state, edge))
            continue;
        lw_counter_state_unpack(&self->system->packing, lw_edge_key(self->edges, edge, part),
                                &self->flow);
        for (uint32_t g = 0; g < self->flow.group_count; g++) {
            if (part == LW_EDGE_ENTERED) {
                lw_set_add(self->entered, self->flow.groups[g].local);
            } else if (!lw_set_has(self->entered, self->flow.groups[g].local)) {
                lw_set_remove(self->allowed, lw_system_first_edge(self->system, state) + edge);
                *removed = true;
            }
        }
    }
}

/* Finitely many agents cannot leave a local state for ever if none enters it. So such an edge is on
 * no concrete cycle, though a saturated count allows it in the abstraction. */
static bool remove_transient_edges(analysis *self, scc part, bool *removed)
{
    memset(self->entered, 0, lw_set_words(self->system->packing.locals->count) * sizeof(lw_set));
    for (lw_edge_part side = LW_EDGE_ENTERED; side >= LW_EDGE_LEFT; side--) {
        for (const uint32_t *state = part.first; state < part.end; state++) {
            if (!lw_keep_going(self->system->context, self->err) ||
                !lw_system_edges(self->system, *state, self->edges, self->err))
                return false;
            follow_flows(self, *state, side, removed);
        }
    }
    return true;
}

/* Adds the fair SCCs of `open` to `fair`, and leaves in `open` those that lost edges and must be
 * split again. A part of an unfair SCC is unfair, so that test comes first. */
static bool refine_sccs(analysis *self, lw_set *open, lw_set *fair)
{
    const lw_system *system = self->system;
    const lw_components *all = &self->sccs;
    lw_components_clear(&self->sccs);
    if (!lw_graph_sccs(system->graph, NULL, open, self->allowed, &self->sccs, self->err))
        return false;
    memset(open, 0, lw_set_words(system->size) * sizeof *open);
    for (uint32_t k = 0; k < all->count; k++) {
        scc part = {all->states + all->first[k], all->states + all->first[k + 1]};
        bool is_fair = false, removed = false;
        if ((has_cycle(self, part) && !check_fairness(self, part, &is_fair)) ||
            (is_fair && self->allowed && !remove_transient_edges(self, part, &removed)))
            return false;
        for (const uint32_t *state = part.first; is_fair && state < part.end; state++)
            lw_set_add(removed ? open : fair, *state);
    }
    return true;
}

static bool prepare_abstraction(analysis *self)
{
    const lw_system *system = self->system;
    uint32_t edge_count = system->space->mdp.choice_count;
    if (!(self->allowed = lw_set_new(system->context, edge_count, self->err)) ||
        !(self->entered = lw_set_new(system->context, system->packing.locals->count, self->err)))
        return false;
    lw_set_fill(self->allowed, edge_count);
    self->flow = lw_counter_state_new(&system->packing);
    return true;
}

lw_set *lw_fair_sccs(const lw_system *system, const lw_set *within, lw_error *err)
{
    g_auto(analysis) self = {system, lw_edges_new(&system->packing, system->plan.many, err),
                             g_array_new(false, false, sizeof(uint32_t)), .err = err};
    LW_AUTO lw_set *open = lw_set_copy(system->context, within, system->size, err);
    LW_AUTO lw_set *fair = lw_set_new(system->context, system->size, err);
    if (!self.edges || !open || !fair || (!system->plan.sizes && !prepare_abstraction(&self)))
        return NULL;
    while (!lw_set_is_empty(open, system->size))
        if (!refine_sccs(&self, open, fair))
            return NULL;
    return g_steal_pointer(&fair);
}
