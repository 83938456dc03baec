#include "oracles/faults/counterexample.h"

#include "oracles/faults/fairness.h"

typedef struct {
    const lw_labelling *labelling;
    const lw_system *system;
    lw_counterexample *found;
    uint32_t at; /* the event of the present state */
    lw_edges *edges;
    /* The search in hand. A root is its own parent, and a state that is not seen has none. */
    uint32_t *queue, *parent;
    uint32_t queued;
    lw_error *err;
} tracer;

/* Says whether a search may end in a state. */
typedef bool goal_test(tracer *self, const void *goal, uint32_t state, bool *reached);

static uint32_t present(const tracer *self)
{
    return self->found->events[self->at].state;
}

static bool add_event(tracer *self, lw_event_kind kind, uint32_t state, uint32_t detail)
{
    lw_counterexample *found = self->found;
    if (!LW_RESERVE(self->system->context, found->events, found->count + 1, self->err))
        return false;
    if (kind == LW_EVENT_START || kind == LW_EVENT_STEP)
        self->at = (uint32_t)found->count;
    else if (kind == LW_EVENT_RESUME || kind == LW_EVENT_REPEAT)
        self->at = detail;
    found->events[found->count++] = (lw_event){kind, state, detail};
    return true;
}

static uint32_t target_of(const tracer *self, uint32_t state, uint32_t edge)
{
    return self->system->space->mdp.target[lw_system_first_edge(self->system, state) + edge];
}

static bool take_edge(tracer *self, uint32_t edge)
{
    return add_event(self, LW_EVENT_STEP, target_of(self, present(self), edge), edge);
}

static void enqueue(tracer *self, uint32_t state, uint32_t parent)
{
    if (self->parent[state] != LW_NONE)
        return;
    self->parent[state] = parent;
    self->queue[self->queued++] = state;
}

/* Adds the steps that the search took to `end`, and forgets the search. */
static bool add_path(tracer *self, uint32_t end, bool new_path)
{
    uint32_t length = 0;
    for (uint32_t state = end; self->parent[state] != state; state = self->parent[state])
        length++;
    LW_AUTO uint32_t *path = LW_NEW(self->system->context, uint32_t, (size_t)length + 1, self->err);
    for (uint32_t k = length + 1, state = end; path && k-- > 0; state = self->parent[state])
        path[k] = state;
    while (self->queued)
        self->parent[self->queue[--self->queued]] = LW_NONE;
    bool ok = path && (!new_path || add_event(self, LW_EVENT_START, path[0], 0));
    for (uint32_t k = 0; ok && k < length; k++) {
        uint32_t edge = 0;
        while (target_of(self, path[k], edge) != path[k + 1])
            edge++;
        ok = take_edge(self, edge);
    }
    return ok;
}

/* Breadth-first search for a goal, which must be reachable: from the present state and leaving only
 * states in `through`, or if that is NULL from any initial state. */
static bool add_shortest_path(tracer *self, const lw_set *through, goal_test *test,
                              const void *goal)
{
    if (through)
        enqueue(self, present(self), present(self));
    for (uint32_t state = 0; !through && state < self->system->space->initial_count; state++)
        enqueue(self, state, state);
    for (uint32_t next = 0;; next++) {
        assert(next < self->queued);
        uint32_t state = self->queue[next];
        bool reached = false;
        if (!lw_keep_going(self->system->context, self->err) || !test(self, goal, state, &reached))
            return false;
        if (reached)
            return add_path(self, state, !through);
        if (through && !lw_set_has(through, state))
            continue;
        for (uint32_t edge = 0; edge < lw_system_edge_count(self->system, state); edge++)
            enqueue(self, target_of(self, state, edge), state);
    }
}

static bool is_member(G_GNUC_UNUSED tracer *self, const void *set, uint32_t state, bool *reached)
{
    *reached = lw_set_has(set, state);
    return true;
}

static bool is_state(G_GNUC_UNUSED tracer *self, const void *sought, uint32_t state, bool *reached)
{
    *reached = state == *(const uint32_t *)sought;
    return true;
}

/* --- Fair cycles --- */

/* A unit that the cycle must still let move, or find disabled. */
typedef struct {
    const lw_set *scc;
    uint32_t unit;
} obligation;

/* An edge of the listed state that stays in the SCC and moves the unit, or LW_NONE. */
static uint32_t fair_edge(const tracer *self, const obligation *pending, uint32_t state)
{
    for (uint32_t edge = 0; edge < self->edges->count; edge++)
        if (lw_set_has(pending->scc, target_of(self, state, edge)) &&
            lw_unit_takes_part(self->edges, edge, pending->unit))
            return edge;
    return LW_NONE;
}

static bool meets_obligation(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    const obligation *pending = goal;
    if (!lw_set_has(pending->scc, state))
        return true;
    if (!lw_system_edges(self->system, state, self->edges, self->err))
        return false;
    *reached = !lw_unit_is_enabled(self->edges, pending->unit) ||
               fair_edge(self, pending, state) != LW_NONE;
    return true;
}

/* Drops the units that the steps from the event `first` on, taken from `state`, have moved or found
 * disabled. */
static bool drop_met(tracer *self, uint32_t state, size_t first, GArray *units)
{
    for (size_t e = first; e < self->found->count; state = self->found->events[e++].state) {
        if (!lw_system_edges(self->system, state, self->edges, self->err))
            return false;
        for (guint i = units->len; i-- > 0;) {
            uint32_t unit = g_array_index(units, uint32_t, i);
            if (!lw_unit_is_enabled(self->edges, unit) ||
                lw_unit_takes_part(self->edges, self->found->events[e].detail, unit))
                g_array_remove_index(units, i);
        }
    }
    return true;
}

static lw_set *scc_here(const tracer *self, const lw_set *fair_sccs)
{
    const lw_system *system = self->system;
    lw_components all;
    if (!lw_graph_sccs(system->graph, NULL, fair_sccs, NULL, &all, self->err))
        return NULL;
    lw_set *scc = lw_set_new(system->context, system->size, self->err);
    uint32_t own = all.of_state[present(self)];
    for (uint32_t k = all.first[own]; scc && k < all.first[own + 1]; k++)
        lw_set_add(scc, all.states[k]);
    lw_components_clear(&all);
    return scc;
}

/* Only a unit that is enabled in the present state can be enabled all the way round. */
static bool add_fair_cycle(tracer *self, const lw_set *fair_sccs)
{
    uint32_t entry = self->at, cycle_start = present(self);
    LW_AUTO lw_set *scc = scc_here(self, fair_sccs);
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(uint32_t));
    if (!scc || !lw_system_edges(self->system, cycle_start, self->edges, self->err))
        return false;
    lw_units_enabled(self->edges, units);
    if (self->edges->count == 0 && !take_edge(self, 0))
        return false;
    while (units->len) {
        obligation pending = {scc, g_array_index(units, uint32_t, units->len - 1)};
        g_array_set_size(units, units->len - 1);
        uint32_t from = present(self);
        size_t first = self->found->count;
        if (!add_shortest_path(self, scc, meets_obligation, &pending))
            return false;
        uint32_t edge = fair_edge(self, &pending, present(self));
        if ((edge != LW_NONE && !take_edge(self, edge)) || !drop_met(self, from, first, units))
            return false;
    }
    return add_shortest_path(self, scc, is_state, &cycle_start) &&
           add_event(self, LW_EVENT_REPEAT, cycle_start, entry);
}

/* --- The parts of a formula --- */

static bool explain(tracer *self, uint32_t index);

static bool explain_both(tracer *self, const lw_actlk_node *node)
{
    uint32_t fork = self->at;
    if (!explain(self, node->left))
        return false;
    return (self->at == fork ||
            add_event(self, LW_EVENT_RESUME, self->found->events[fork].state, fork)) &&
           explain(self, node->right);
}

typedef struct {
    const lw_set *refuting;
    uint32_t knower, local;
} observation;

static bool is_indistinguishable(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    const observation *sought = goal;
    *reached = lw_set_has(sought->refuting, state) &&
               lw_packed_local(&self->system->packing, lw_system_state(self->system, state),
                               sought->knower) == sought->local;
    return true;
}

static bool explain_knowledge(tracer *self, const lw_actlk_node *node)
{
    uint32_t state = present(self);
    observation sought = {
        self->labelling->fails[node->right], node->left,
        lw_packed_local(&self->system->packing, lw_system_state(self->system, state), node->left)};
    return (lw_set_has(sought.refuting, state) ||
            (add_event(self, LW_EVENT_INDISTINGUISHABLE, state, node->left) &&
             add_shortest_path(self, NULL, is_indistinguishable, &sought))) &&
           explain(self, node->right);
}

static bool ends_until(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    uint32_t index = *(const uint32_t *)goal;
    const lw_actlk_node *node = &self->system->plan.formula->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    *reached = lw_set_has(self->labelling->fair_sccs[index], state) ||
               (lw_set_has(fails[node->left], state) && lw_set_has(fails[node->right], state));
    return true;
}

static bool explain_until(tracer *self, uint32_t index)
{
    const lw_actlk_node *node = &self->system->plan.formula->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    if (!add_shortest_path(self, fails[node->right], ends_until, &index))
        return false;
    if (lw_set_has(fails[node->left], present(self)))
        return explain_both(self, node);
    return add_fair_cycle(self, self->labelling->fair_sccs[index]) && explain(self, node->right);
}

/* The node fails in the present state. */
static bool explain(tracer *self, uint32_t index)
{
    const lw_actlk_node *node = &self->system->plan.formula->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    assert(lw_set_has(fails[index], present(self)));
    switch (node->op) {
    case LW_ACTLK_ATOM:
        return add_event(self, LW_EVENT_FALSE, present(self), index);
    case LW_ACTLK_AND:
        return explain(self,
                       lw_set_has(fails[node->left], present(self)) ? node->left : node->right);
    case LW_ACTLK_OR:
        return explain_both(self, node);
    case LW_ACTLK_KNOWS:
        return explain_knowledge(self, node);
    case LW_ACTLK_UNTIL:
        return explain_until(self, index);
    case LW_ACTLK_RELEASE:
        break;
    }
    return add_shortest_path(self, fails[node->left], is_member, fails[node->right]) &&
           explain(self, node->right);
}

bool lw_counterexample_find(const lw_labelling *labelling, uint32_t start, lw_counterexample *found,
                            lw_error *err)
{
    const lw_system *system = labelling->system;
    *found = (lw_counterexample){0};
    g_autoptr(lw_edges) edges = lw_edges_new(&system->packing, LW_EXACT_COUNTS, err);
    LW_AUTO uint32_t *queue = LW_NEW(system->context, uint32_t, system->size, err);
    LW_AUTO uint32_t *parent = LW_NEW(system->context, uint32_t, system->size, err);
    if (!edges || !queue || !parent)
        return false;
    for (uint32_t state = 0; state < system->size; state++)
        parent[state] = LW_NONE;
    tracer self = {labelling, system, found, 0, edges, queue, parent, .err = err};
    return add_event(&self, LW_EVENT_START, start, 0) &&
           explain(&self, system->plan.formula->node_count - 1);
}
