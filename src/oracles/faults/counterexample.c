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

static uint32_t edge_count(const tracer *self, uint32_t state)
{
    return lw_system_first_edge(self->system, state + 1) -
           lw_system_first_edge(self->system, state);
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
static bool follow(tracer *self, uint32_t end, bool afresh)
{
    uint32_t length = 0;
    for (uint32_t state = end; self->parent[state] != state; state = self->parent[state])
        length++;
    LW_AUTO uint32_t *path = LW_NEW(self->system->context, uint32_t, (size_t)length + 1, self->err);
    for (uint32_t k = length + 1, state = end; path && k-- > 0; state = self->parent[state])
        path[k] = state;
    while (self->queued)
        self->parent[self->queue[--self->queued]] = LW_NONE;
    bool ok = path && (!afresh || add_event(self, LW_EVENT_START, path[0], 0));
    for (uint32_t k = 0; ok && k < length; k++) {
        uint32_t edge = 0;
        while (target_of(self, path[k], edge) != path[k + 1])
            edge++;
        ok = take_edge(self, edge);
    }
    return ok;
}

/* Goes the shortest way to a goal, of which there is one: from the present state and leaving only
 * states in `through`, or if that is NULL from any initial state. */
static bool walk(tracer *self, const lw_set *through, goal_test *test, const void *goal)
{
    if (through)
        enqueue(self, present(self), present(self));
    for (uint32_t state = 0; !through && state < self->system->space->initial_count; state++)
        enqueue(self, state, state);
    for (uint32_t next = 0;; next++) {
        g_assert(next < self->queued);
        uint32_t state = self->queue[next];
        bool reached = false;
        if (!lw_keep_going(self->system->context, self->err) || !test(self, goal, state, &reached))
            return false;
        if (reached)
            return follow(self, state, !through);
        if (through && !lw_set_has(through, state))
            continue;
        for (uint32_t edge = 0; edge < edge_count(self, state); edge++)
            enqueue(self, target_of(self, state, edge), state);
    }
}

static bool is_member(tracer *self, const void *set, uint32_t state, bool *reached)
{
    (void)self;
    *reached = lw_set_has(set, state);
    return true;
}

static bool is_state(tracer *self, const void *sought, uint32_t state, bool *reached)
{
    (void)self;
    *reached = state == *(const uint32_t *)sought;
    return true;
}

/* --- Fair cycles --- */

/* A unit that the cycle must still let move, or find disabled. */
typedef struct {
    const lw_set *component;
    uint32_t unit;
} debt;

/* An edge of the listed state that stays in the component and moves the unit, or LW_NONE. */
static uint32_t paying_edge(const tracer *self, const debt *owed, uint32_t state)
{
    for (uint32_t edge = 0; edge < self->edges->count; edge++)
        if (lw_set_has(owed->component, target_of(self, state, edge)) &&
            lw_unit_takes_part(self->edges, edge, owed->unit))
            return edge;
    return LW_NONE;
}

static bool can_pay(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    const debt *owed = goal;
    if (!lw_set_has(owed->component, state))
        return true;
    if (!lw_system_edges(self->system, state, self->edges, self->err))
        return false;
    *reached =
        !lw_unit_is_enabled(self->edges, owed->unit) || paying_edge(self, owed, state) != LW_NONE;
    return true;
}

/* Drops the units that the steps from the event `first` on, taken from `state`, have paid. */
static bool drop_paid(tracer *self, uint32_t state, size_t first, GArray *units)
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

static lw_set *component_here(const tracer *self, const lw_set *traps)
{
    const lw_system *system = self->system;
    lw_components all;
    if (!lw_graph_sccs(system->graph, NULL, traps, NULL, &all, self->err))
        return NULL;
    lw_set *component = lw_set_new(system->context, system->size, self->err);
    uint32_t own = all.of_state[present(self)];
    for (uint32_t k = all.first[own]; component && k < all.first[own + 1]; k++)
        lw_set_add(component, all.states[k]);
    lw_components_clear(&all);
    return component;
}

/* Only a unit that is enabled in the present state can be enabled all the way round. */
static bool go_round(tracer *self, const lw_set *traps)
{
    uint32_t entry = self->at, home = present(self);
    LW_AUTO lw_set *component = component_here(self, traps);
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(uint32_t));
    if (!component || !lw_system_edges(self->system, home, self->edges, self->err))
        return false;
    lw_units_enabled(self->edges, units);
    if (self->edges->count == 0 && !take_edge(self, 0))
        return false;
    while (units->len) {
        debt owed = {component, g_array_index(units, uint32_t, units->len - 1)};
        g_array_set_size(units, units->len - 1);
        uint32_t from = present(self);
        size_t first = self->found->count;
        if (!walk(self, component, can_pay, &owed))
            return false;
        uint32_t edge = paying_edge(self, &owed, present(self));
        if ((edge != LW_NONE && !take_edge(self, edge)) || !drop_paid(self, from, first, units))
            return false;
    }
    return walk(self, component, is_state, &home) && add_event(self, LW_EVENT_REPEAT, home, entry);
}

/* --- The parts of a claim --- */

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
} likeness;

static bool looks_alike(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    const likeness *sought = goal;
    *reached = lw_set_has(sought->refuting, state) &&
               lw_packed_local(&self->system->packing, lw_system_state(self->system, state),
                               sought->knower) == sought->local;
    return true;
}

static bool explain_doubt(tracer *self, const lw_actlk_node *node)
{
    uint32_t state = present(self);
    likeness sought = {
        self->labelling->fails[node->right], node->left,
        lw_packed_local(&self->system->packing, lw_system_state(self->system, state), node->left)};
    return (lw_set_has(sought.refuting, state) ||
            (add_event(self, LW_EVENT_INDISTINGUISHABLE, state, node->left) &&
             walk(self, NULL, looks_alike, &sought))) &&
           explain(self, node->right);
}

static bool ends_until(tracer *self, const void *goal, uint32_t state, bool *reached)
{
    uint32_t index = *(const uint32_t *)goal;
    const lw_actlk_node *node = &self->system->plan.claim->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    *reached = lw_set_has(self->labelling->traps[index], state) ||
               (lw_set_has(fails[node->left], state) && lw_set_has(fails[node->right], state));
    return true;
}

static bool explain_until(tracer *self, uint32_t index)
{
    const lw_actlk_node *node = &self->system->plan.claim->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    if (!walk(self, fails[node->right], ends_until, &index))
        return false;
    if (lw_set_has(fails[node->left], present(self)))
        return explain_both(self, node);
    return go_round(self, self->labelling->traps[index]) && explain(self, node->right);
}

/* The node fails in the present state. */
static bool explain(tracer *self, uint32_t index)
{
    const lw_actlk_node *node = &self->system->plan.claim->nodes[index];
    lw_set *const *fails = self->labelling->fails;
    switch (node->op) {
    case LW_ACTLK_ATOM:
        return add_event(self, LW_EVENT_FALSE, present(self), index);
    case LW_ACTLK_AND:
        return explain(self,
                       lw_set_has(fails[node->left], present(self)) ? node->left : node->right);
    case LW_ACTLK_OR:
        return explain_both(self, node);
    case LW_ACTLK_KNOWS:
        return explain_doubt(self, node);
    case LW_ACTLK_UNTIL:
        return explain_until(self, index);
    case LW_ACTLK_RELEASE:
        break;
    }
    return walk(self, fails[node->left], is_member, fails[node->right]) &&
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
           explain(&self, system->plan.claim->node_count - 1);
}
