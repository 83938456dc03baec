#include "oracles/faults/system.h"

#include <stdatomic.h>

#include "oracles/swarms/sizes.h"
#include "space/explore/explore.h"

/* The templates are expanded this far at first, and then so many times further for each new try. */
enum { FIRST_EXPANSION = 1024, GROWTH = 4 };
/* The effort of a state without its edges, of expanding a local state, and of a build whatever its
 * size. */
enum { STATE_EFFORT = 2, LOCAL_EFFORT = 64, BUILD_EFFORT = 1024 };

typedef struct {
    lw_system *system;
    atomic_bool needs_expansion; /* a state has a local state that is not expanded */
    uint32_t seen;               /* the states so far, in a serial build */
} builder;

typedef struct {
    builder *shared;
    lw_edges *edges;
} worker;

static uint32_t total_of(const lw_system_plan *plan)
{
    return lw_sizes_total(plan->templates->locals->swarm, plan->sizes);
}

/* --- The initial states --- */

/* The initial states differ in who is faulty, and are enumerated as a mixed-radix number. */
typedef struct {
    uint32_t value, most;
    bool faulty; /* it counts faulty agents */
} digit;

/* A digit for each tracked agent, and then two for each role's crowd: faulty, and sound. In an
 * instance the sound ones are the rest. */
static void lay_out_digits(const lw_system_plan *plan, digit *digits)
{
    const lw_actlk *formula = plan->formula;
    digit *crowds = digits + formula->tracked_count;
    for (size_t role = 0; role < formula->vocabulary->swarm->type_count; role++) {
        uint32_t most = plan->sizes ? plan->sizes[role] : plan->many;
        for (uint32_t t = 0; plan->sizes && t < formula->tracked_count; t++)
            most -= formula->tracked[t].role == role;
        bool may_be_faulty = plan->templates->starts[role][true] != LW_NONE;
        crowds[2 * role] = (digit){0, may_be_faulty ? most : 0, true};
        bool any_sound = !(may_be_faulty && plan->templates->faulty_crowd);
        crowds[2 * role + 1] = (digit){0, any_sound && !plan->sizes ? most : 0, false};
    }
    for (uint32_t t = 0; t < formula->tracked_count; t++)
        digits[t] =
            (digit){0, plan->templates->starts[formula->tracked[t].role][1] != LW_NONE, true};
}

/* `*spare` is how many more agents may be faulty. */
static bool next_digits(digit *digits, size_t count, uint32_t *spare)
{
    for (digit *at = digits; at < digits + count; at++) {
        if (at->value < at->most && *spare >= at->faulty) {
            at->value++;
            *spare -= at->faulty;
            return true;
        }
        *spare += at->faulty * at->value;
        at->value = 0;
    }
    return false;
}

/* Returns false if a role would have too few agents. */
static bool pack_start(const lw_system *system, const digit *digits, uint64_t *state)
{
    const lw_system_plan *plan = &system->plan;
    const lw_actlk *formula = plan->formula;
    uint32_t(*starts)[2] = plan->templates->starts;
    uint32_t type_count = formula->vocabulary->swarm->type_count;
    memset(state, 0, system->packing.words * sizeof *state);
    lw_packed_move(&system->packing, state, 0, starts[type_count][false]);
    for (size_t role = 0; role < type_count; role++) {
        uint32_t faulty = digits[formula->tracked_count + 2 * role].value;
        uint32_t sound = digits[formula->tracked_count + 2 * role + 1].value;
        uint32_t tracked = 0;
        for (uint32_t t = 0; t < formula->tracked_count; t++) {
            if (formula->tracked[t].role != role)
                continue;
            lw_packed_move(&system->packing, state, t + 1, starts[role][digits[t].value]);
            tracked++;
        }
        if (plan->sizes)
            sound = plan->sizes[role] - tracked - faulty;
        if (MAX(sound, faulty) != plan->many && tracked + sound + faulty < formula->least[role])
            return false;
        lw_packed_recount(&system->packing, state, starts[role][false], sound, plan->many);
        if (faulty)
            lw_packed_recount(&system->packing, state, starts[role][true], faulty, plan->many);
    }
    return true;
}

static uint64_t *list_starts(const lw_system *system, size_t *count, lw_error *err)
{
    const lw_system_plan *plan = &system->plan;
    size_t words = system->packing.words;
    size_t digit_count =
        plan->formula->tracked_count + 2 * (size_t)plan->formula->vocabulary->swarm->type_count;
    g_autofree digit *digits = g_new0(digit, digit_count);
    lay_out_digits(plan, digits);
    uint32_t spare = plan->sizes         ? lw_quota_among(plan->quota, total_of(plan))
                     : plan->quota.ratio ? UINT32_MAX
                                         : plan->quota.amount;
    LW_AUTO uint64_t *starts = NULL;
    *count = 0;
    do {
        if (!lw_effort_spend(plan->effort, digit_count + words, err) ||
            !lw_keep_going(system->context, err) ||
            !LW_RESERVE(system->context, starts, (*count + 1) * words, err))
            return NULL;
        *count += pack_start(system, digits, starts + *count * words);
    } while (next_digits(digits, digit_count, &spare));
    return g_steal_pointer(&starts);
}

/* --- Exploring --- */

/* What can be said of the quota without the equation. */
static bool may_meet_quota(const lw_system *system, const lw_counter_state *unpacked)
{
    const lw_system_plan *plan = &system->plan;
    const lw_locals *locals = system->packing.locals;
    uint64_t agents[2] = {0, 0};
    bool unbounded = false;
    for (uint32_t i = 1; i < lw_counter_state_length(unpacked); i++) {
        lw_group group = lw_counter_state_at(unpacked, i);
        bool faulty = lw_local_flag(locals, group.local, LW_FLAG_FAULTY);
        agents[faulty] += group.count;
        unbounded |= !faulty && i >= unpacked->individual_count && group.count == plan->many;
    }
    if (!plan->quota.ratio)
        return agents[true] <= plan->quota.amount;
    return unbounded || agents[true] * plan->quota.amount <= agents[true] + agents[false];
}

static bool may_be_concrete(const lw_system *system, const lw_counter_state *unpacked,
                            bool *possible, lw_error *err)
{
    const lw_system_plan *plan = &system->plan;
    *possible = plan->sizes || may_meet_quota(system, unpacked);
    return !*possible || !plan->equation ||
           lw_state_equation_admits(plan->equation, unpacked, plan->many, possible, err);
}

static bool is_expanded(const lw_packing *packing, const lw_counter_state *unpacked)
{
    uint32_t greatest =
        unpacked->group_count ? unpacked->groups[unpacked->group_count - 1].local : 0;
    for (uint32_t i = 0; i < packing->capacity.individuals; i++)
        greatest = MAX(greatest, unpacked->individuals[i]);
    return greatest < packing->locals->expanded_count;
}

/* Only a build with a budget or an abstraction drops states, and it must see them in order. */
static bool is_serial(const lw_system_plan *plan)
{
    return plan->effort || !plan->sizes;
}

static bool is_cut_short(const lw_system_plan *plan)
{
    return plan->sizes && plan->effort && plan->effort->exhausted;
}

static bool list_edges(const worker *self, const uint64_t *state, bool *kept, lw_error *err)
{
    lw_edges *edges = self->edges;
    lw_counter_state_unpack(edges->packing, state, &edges->unpacked);
    if (!is_expanded(edges->packing, &edges->unpacked)) {
        atomic_store(&self->shared->needs_expansion, true);
        return lw_unsupported(err, LW_NOWHERE, "a local state is not expanded");
    }
    return lw_effort_spend(edges->effort, STATE_EFFORT, err) &&
           may_be_concrete(self->shared->system, &edges->unpacked, kept, err) &&
           (!*kept || lw_edges_list(edges, state, err));
}

static bool note_state(builder *self, bool kept, lw_error *err)
{
    lw_system *system = self->system;
    if (!LW_RESERVE(system->context, system->kept, lw_set_words(self->seen + 1), err))
        return false;
    if (kept)
        lw_set_add(system->kept, self->seen);
    self->seen++;
    return true;
}

static bool expand_state(const worker *self, const uint64_t *state, lw_rows *rows, lw_error *err)
{
    const lw_system_plan *plan = &self->shared->system->plan;
    lw_edges *edges = self->edges;
    bool kept = false;
    if (!is_cut_short(plan) && !list_edges(self, state, &kept, err) && !is_cut_short(plan))
        return false;
    kept &= !is_cut_short(plan);
    if (!kept)
        edges->count = 0;
    if ((is_serial(plan) && !note_state(self->shared, kept, err)) ||
        !lw_rows_reserve(rows, edges->count, err))
        return false;
    for (uint32_t edge = 0; edge < edges->count; edge++) {
        lw_rows_add(rows, lw_edge_key(edges, edge, LW_EDGE_TARGET), LW_WEIGHT_ONE);
        if (!plan->sizes || edge + 1 == edges->count)
            lw_rows_end_choice(rows, 0);
    }
    return lw_rows_end_state(rows, state, err);
}

static bool expand(void *opened, const uint64_t *states, uint32_t count, lw_rows *rows,
                   lw_error *err)
{
    rows->keeps_repeats = true;
    for (size_t i = 0; i < count; i++)
        if (!expand_state(opened, states + i * rows->words, rows, err))
            return false;
    return true;
}

static void *open_worker(void *shared, G_GNUC_UNUSED lw_weights *weights, lw_error *err)
{
    const lw_system *system = ((builder *)shared)->system;
    worker opened = {shared, lw_edges_new(&system->packing, system->plan.many, err)};
    if (!opened.edges)
        return NULL;
    opened.edges->effort = system->plan.effort;
    return g_memdup2(&opened, sizeof opened);
}

static void close_worker(void *opened)
{
    lw_edges_free(((worker *)opened)->edges);
    g_free(opened);
}

static lw_packing choose_packing(const lw_system_plan *plan)
{
    const lw_locals *locals = plan->templates->locals;
    lw_capacity capacity = {plan->formula->tracked_count + 1, locals->count, locals->agent_count,
                            plan->many, locals->agent_count};
    if (plan->sizes) {
        capacity.most = MAX(total_of(plan) - plan->formula->tracked_count, 1);
        capacity.slots = MIN(capacity.slots, capacity.most);
    }
    return lw_packing_for(locals, capacity);
}

static bool explore(builder *self, lw_error *err)
{
    lw_system *system = self->system;
    system->packing = choose_packing(&system->plan);
    size_t start_count;
    LW_AUTO uint64_t *starts = list_starts(system, &start_count, err);
    if (!starts)
        return false;
    lw_layout *layout = g_new(lw_layout, 1);
    *layout = (lw_layout){system->plan.formula->vocabulary->scope, system->packing.words,
                          .bits = system->packing.bits};
    lw_generator generator = {self, open_worker, expand, close_worker,
                              .serial = is_serial(&system->plan)};
    system->space = lw_space_explore(system->context, layout, &generator, starts, start_count, err);
    return system->space;
}

static bool explore_growing(lw_system *system, lw_error *err)
{
    lw_templates *templates = system->plan.templates;
    const lw_locals *locals = templates->locals;
    for (uint64_t wanted = FIRST_EXPANSION;; wanted = (uint64_t)locals->expanded_count * GROWTH) {
        builder self = {.system = system};
        uint64_t effort = wanted > FIRST_EXPANSION ? wanted * LOCAL_EFFORT : BUILD_EFFORT;
        if (!lw_effort_spend(system->plan.effort, effort, err) ||
            !lw_templates_expand(templates, wanted, err))
            return false;
        if (explore(&self, err))
            return true;
        if (!atomic_load(&self.needs_expansion))
            return false;
        lw_free(g_steal_pointer(&system->kept));
    }
}

lw_system *lw_system_build(lw_system_plan plan, lw_error *err)
{
    if (plan.templates->faulty_crowd)
        plan.quota = (lw_quota){true, 1};
    g_autoptr(lw_system) system = g_new(lw_system, 1);
    *system = (lw_system){plan, .context = plan.templates->locals->swarm->context};
    if (!explore_growing(system, err))
        return NULL;
    system->size = system->space->mdp.state_count;
    assert(plan.sizes || system->space->mdp.choice_count == system->space->mdp.entry_count);
    system->graph = lw_graph_new(system->context, &system->space->mdp);
    if (!is_serial(&plan)) {
        system->kept = lw_set_new(system->context, system->size, err);
        if (!system->kept)
            return NULL;
        lw_set_fill(system->kept, system->size);
    }
    return g_steal_pointer(&system);
}

void lw_system_free(lw_system *system)
{
    if (!system)
        return;
    lw_free(system->kept);
    lw_graph_free(system->graph);
    lw_space_free(system->space);
    g_free(system);
}

bool lw_system_edges(const lw_system *system, uint32_t state, lw_edges *edges, lw_error *err)
{
    lw_counter_state_unpack(&system->packing, lw_system_state(system, state), &edges->unpacked);
    return lw_edges_list(edges, lw_system_state(system, state), err);
}
