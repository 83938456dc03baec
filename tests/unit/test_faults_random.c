/* Swarms with faults, against the plain product of their agents. */
#include "oracles/faults/counterexample.h"
#include "oracles/faults/decide.h"
#include "plain_swarm.h"
#include "suite.h"

typedef struct {
    plain_swarm *plain;
    plain_formula *formula;
    GString *property;
    lw_vocabulary *vocabulary;
    lw_fault_rules rules;
    const lw_actlk *actlk;
    lw_constants *constants;
    lw_quota quota;
    lw_templates *templates;
} specimen;

static void make_specimen(specimen *made, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    bool indexed = g_rand_boolean(random);
    *made = (specimen){plain_swarm_new(random),
                       .property = g_string_new(indexed ? "forall i:M0 . " : "")};
    made->formula =
        plain_formula_new(random, g_rand_int_range(random, 1, 4), indexed, made->property);
    made->quota.ratio = g_rand_boolean(random);
    made->quota.amount = (uint32_t)g_rand_int_range(random, 0, 3) + made->quota.ratio;
    lw_error err;
    made->vocabulary = lw_vocabulary_new(test_context, "m.asf", made->plain->model->str, &err);
    assert_ok(made->vocabulary, &err);
    assert_ok(lw_fault_rules_parse(made->vocabulary->swarm, made->vocabulary->scope, "m.faults",
                                   made->plain->faults->str, &made->rules, &err),
              &err);
    made->actlk = lw_actlk_read(made->vocabulary, made->property->str, LW_NOWHERE, &err);
    assert_ok(made->actlk, &err);
    made->constants = lw_constants_new(made->vocabulary->scope, NULL, 0, &err);
    made->templates =
        lw_templates_new(made->vocabulary->swarm, &made->rules, made->constants, &err);
    assert_ok(made->templates, &err);
}

static void clear_specimen(specimen *made)
{
    lw_templates_free(made->templates);
    lw_constants_free(made->constants);
    lw_vocabulary_free(made->vocabulary);
    g_string_free(made->property, TRUE);
    plain_formula_free(made->formula);
    plain_swarm_free(made->plain);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(specimen, clear_specimen)

#define assert_for(made, condition)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s\n%s%s%s\nquota %d %u", #condition, (made)->plain->model->str,         \
                         (made)->plain->faults->str, (made)->property->str, (made)->quota.ratio,   \
                         (made)->quota.amount);                                                    \
    } while (0)

static plain_product *product_of(const specimen *made, const uint32_t *sizes)
{
    uint32_t total = sizes[0] + (made->plain->role_count > 1 ? sizes[1] : 0);
    return plain_product_new(made->plain, sizes,
                             made->quota.ratio ? total / made->quota.amount : made->quota.amount);
}

/* Follows a counterexample in the plain product. */
typedef struct {
    const specimen *made;
    const lw_system *system;
    const plain_product *product;
    guint state;
    unsigned moved_at[PLAIN_MOST_AGENTS + 1], clock;
    unsigned satisfied; /* the processes that have moved or been disabled */
} replay;

static int plain_local_of(const lw_locals *locals, uint32_t local)
{
    const int32_t *values = lw_locals_values(locals, local);
    return values[0] + 3 * values[1 + LW_FLAG_INJECTED] + 6 * values[1 + LW_FLAG_FAULTY];
}

static bool matches(const replay *self, guint plain, uint32_t counted)
{
    const lw_packing *packing = &self->system->packing;
    g_auto(lw_counter_state) unpacked = lw_counter_state_new(packing);
    lw_counter_state_unpack(packing, lw_system_state(self->system, counted), &unpacked);
    unsigned state = g_array_index(self->product->states, unsigned, plain);
    uint32_t crowd[PLAIN_ROLES][PLAIN_LOCALS] = {0};
    for (int process = 0; process < self->product->process_count; process++) {
        if ((uint32_t)process >= packing->capacity.individuals)
            crowd[self->product->roles[process]][plain_local(state, process)]++;
        else if (plain_local(state, process) !=
                 plain_local_of(packing->locals, unpacked.individuals[process]))
            return false;
    }
    for (const lw_group *at = unpacked.groups; at < unpacked.groups + unpacked.group_count; at++)
        if (crowd[packing->locals->items[at->local].role]
                 [plain_local_of(packing->locals, at->local)] != at->count)
            return false;
    return true;
}

/* Whether the edge is the step, as made by some agent that could stand for its mover. */
static bool is_step(const replay *self, plain_edge edge, const lw_edges *edges, uint32_t index)
{
    if (edges->count == 0)
        return edge.movers == 0;
    const lw_swarm_step *step = lw_edge_step(edges, index);
    uint32_t mover = g_bit_storage(edge.movers) - 1;
    if (edge.action != (int)step->action - 1 || step->mover == LW_MOVER_EVERYONE)
        return edge.action == (int)step->action - 1;
    if (step->mover == LW_MOVER_INDIVIDUAL)
        return mover == step->index;
    const lw_locals *locals = edges->packing->locals;
    uint32_t local = edges->unpacked.groups[step->index].local;
    return mover >= edges->packing->capacity.individuals &&
           self->product->roles[mover] == (int)locals->items[local].role &&
           plain_local(g_array_index(self->product->states, unsigned, self->state), (int)mover) ==
               plain_local_of(locals, local);
}

/* Of the agents that can make the step, the one that has waited longest does. */
static void take_step(replay *self, uint32_t from, lw_event event)
{
    lw_error err;
    g_autoptr(lw_edges) listed = lw_edges_new(&self->system->packing, LW_EXACT_COUNTS, &err);
    assert_for(self->made, listed && lw_system_edges(self->system, from, listed, &err));
    const GArray *edges = self->product->edges->pdata[self->state];
    plain_edge best = {0};
    unsigned enabled = 0, earliest = UINT_MAX;
    for (guint e = 0; e < edges->len; e++) {
        plain_edge edge = g_array_index(edges, plain_edge, e);
        unsigned moved_at = self->moved_at[g_bit_storage(edge.movers) - 1];
        enabled |= edge.movers;
        if (moved_at < earliest && is_step(self, edge, listed, event.detail) &&
            matches(self, edge.target, event.state)) {
            best = edge;
            earliest = moved_at;
        }
    }
    assert_for(self->made, earliest != UINT_MAX);
    self->state = best.target;
    self->satisfied |= best.movers | ~enabled;
    self->moved_at[g_bit_storage(best.movers) - 1] = ++self->clock;
}

/* Taking turns, every process has moved or been disabled after a lap for each. */
static void go_round(replay *self, const lw_event *events, size_t repeat)
{
    self->satisfied = 0;
    assert_for(self->made, events[repeat - 1].kind == LW_EVENT_STEP &&
                               events[repeat - 1].state == events[events[repeat].detail].state);
    size_t first = repeat;
    while (first - 1 > events[repeat].detail && events[first - 1].kind == LW_EVENT_STEP)
        first--;
    for (int lap = 0; lap <= PLAIN_MOST_AGENTS; lap++)
        for (size_t e = first; e < repeat; e++)
            take_step(self, events[e - 1].state, events[e]);
    assert_for(self->made, self->satisfied == UINT_MAX);
}

static guint find_start(const replay *self, uint32_t counted)
{
    guint start = 0;
    while (start < self->product->initial_count && !matches(self, start, counted))
        start++;
    assert_for(self->made, start < self->product->initial_count);
    return start;
}

static void replay_counterexample(replay *self, const lw_labelling *labelling, uint32_t start)
{
    lw_error err;
    lw_counterexample found;
    assert_for(self->made, lw_counterexample_find(labelling, start, &found, &err));
    g_autofree guint *states = g_new0(guint, found.count);
    int doubted = -1; /* the local state that the present path must end in */
    for (size_t e = 0; e < found.count; e++) {
        lw_event event = found.events[e];
        int own = plain_local(g_array_index(self->product->states, unsigned, self->state), 1);
        if (event.kind == LW_EVENT_START)
            self->state = find_start(self, event.state);
        else if (event.kind == LW_EVENT_STEP)
            take_step(self, found.events[e - 1].state, event);
        else if (event.kind == LW_EVENT_REPEAT)
            go_round(self, found.events, e);
        else if (event.kind == LW_EVENT_RESUME)
            self->state = states[event.detail];
        else if (event.kind == LW_EVENT_FALSE)
            assert_for(self->made, lw_set_has(labelling->fails[event.detail], event.state));
        if (event.kind != LW_EVENT_START && own == doubted)
            doubted = -1;
        if (event.kind == LW_EVENT_INDISTINGUISHABLE)
            doubted = own;
        assert_for(self->made, matches(self, self->state, event.state));
        states[e] = self->state;
    }
    assert_for(self->made, doubted < 0 && found.events[found.count - 1].kind == LW_EVENT_FALSE);
    lw_free(found.events);
}

/* A build that is cut short numbers its states as the whole one does. */
static void assert_part_fails_less(const specimen *made, const lw_labelling *whole)
{
    lw_error err;
    lw_system_plan plan = whole->system->plan;
    plan.effort = &(lw_effort){.left = 1100 + 3 * whole->system->size};
    g_autoptr(lw_system) system = lw_system_build(plan, &err);
    assert_ok(system, &err);
    system->plan.effort = NULL;
    g_autoptr(lw_labelling) part = lw_labelling_new(system, made->constants, &err);
    assert_ok(part, &err);
    for (uint32_t node = 0; node < made->actlk->node_count; node++)
        assert_for(made, lw_set_is_subset(part->fails[node], whole->fails[node], system->size));
}

/* Returns whether the property holds. */
static bool compare_instance(const specimen *made, const uint32_t *sizes)
{
    lw_error err;
    lw_system_plan plan = {made->templates, made->actlk, made->quota, sizes,
                           .many = LW_EXACT_COUNTS};
    g_autoptr(lw_system) system = lw_system_build(plan, &err);
    g_autoptr(lw_labelling) labelling =
        system ? lw_labelling_new(system, made->constants, &err) : NULL;
    assert_ok(labelling, &err);
    plain_product *product = product_of(made, sizes);
    uint32_t start = lw_labelling_failing_start(labelling);
    assert_for(made, (start == LW_NONE) == plain_holds(product, made->formula));
    if (start != LW_NONE)
        replay_counterexample(&(replay){made, system, .product = product}, labelling, start);
    plain_product_free(product);
    assert_part_fails_less(made, labelling);
    return start == LW_NONE;
}

static const uint32_t small_sizes[][2] = {{1, 1}, {2, 1}, {1, 2}, {3, 1}};

START_TEST(counting_equals_the_plain_product)
{
    unsigned verdicts[2] = {0, 0};
    for (guint32 seed = 0; seed < 500; seed++) {
        g_auto(specimen) made;
        make_specimen(&made, seed);
        verdicts[compare_instance(&made,
                                  small_sizes[seed % (made.plain->role_count > 1 ? 3 : 4)])]++;
    }
    ck_assert_uint_gt(MIN(verdicts[false], verdicts[true]), 100);
}

static GBytes *image_of(const lw_system *abstraction, const lw_system *instance, uint32_t state)
{
    const lw_packing *packing = &abstraction->packing;
    g_auto(lw_counter_state) unpacked = lw_counter_state_new(&instance->packing);
    lw_counter_state_unpack(&instance->packing, lw_system_state(instance, state), &unpacked);
    uint64_t *image = g_new0(uint64_t, packing->words);
    for (uint32_t i = 0; i < packing->capacity.individuals; i++)
        lw_packed_move(packing, image, i, unpacked.individuals[i]);
    for (const lw_group *at = unpacked.groups; at < unpacked.groups + unpacked.group_count; at++)
        lw_packed_recount(packing, image, at->local, at->count, abstraction->plan.many);
    return g_bytes_new_take(image, packing->words * sizeof *image);
}

/* Every state of an instance has an image, in which all fails that fails in the state. */
static void assert_covers(const specimen *made, const lw_labelling *abstract)
{
    const lw_system *abstraction = abstract->system;
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    LW_SET_FOREACH (state, abstraction->kept, abstraction->size)
        g_hash_table_insert(numbers,
                            g_bytes_new(lw_system_state(abstraction, state),
                                        abstraction->packing.words * sizeof(uint64_t)),
                            GUINT_TO_POINTER(state + 1));
    lw_error err;
    lw_system_plan plan = {made->templates, made->actlk, made->quota, (uint32_t[]){4, 1},
                           .many = LW_EXACT_COUNTS};
    g_autoptr(lw_system) instance = lw_system_build(plan, &err);
    g_autoptr(lw_labelling) exact =
        instance ? lw_labelling_new(instance, made->constants, &err) : NULL;
    assert_ok(exact, &err);
    for (uint32_t state = 0; state < instance->size; state++) {
        g_autoptr(GBytes) key = image_of(abstraction, instance, state);
        guint image = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        assert_for(made, image > 0);
        for (uint32_t node = 0; node < made->actlk->node_count; node++)
            assert_for(made, !lw_set_has(exact->fails[node], state) ||
                                 lw_set_has(abstract->fails[node], image - 1));
    }
}

static bool is_proved(const specimen *made, uint32_t many, lw_state_equation *equation,
                      lw_effort *effort)
{
    lw_error err;
    *effort = (lw_effort){.left = 1 << 16};
    g_autoptr(lw_system) system = lw_system_build(
        (lw_system_plan){made->templates, made->actlk, made->quota, NULL, many, equation, effort},
        &err);
    g_autoptr(lw_labelling) labelling =
        system ? lw_labelling_new(system, made->constants, &err) : NULL;
    assert_ok(labelling || effort->exhausted, &err);
    if (labelling && !made->templates->faulty_crowd && !made->templates->hides_injected)
        assert_covers(made, labelling);
    return labelling && lw_labelling_failing_start(labelling) == LW_NONE;
}

/* The plain product vouches for the smallest sizes, and counting goes further. */
static void assert_no_counterexample(const specimen *made)
{
    for (uint32_t first = 1; first <= 4; first++) {
        for (uint32_t second = 1; second <= (uint32_t)made->plain->role_count; second++) {
            uint32_t sizes[] = {first, second};
            lw_fault_question question = {made->actlk, &made->rules, made->constants,
                                          made->quota, sizes,        0};
            lw_fault_result finding;
            lw_error err;
            assert_ok(lw_faults_decide(&question, &finding, NULL, &err), &err);
            assert_for(made, finding.verdict == LW_HOLDS);
            assert_for(made, first + second > 3 || compare_instance(made, sizes));
        }
    }
}

/* Abstractions are tried directly, since a search would stop at the counterexample first. */
START_TEST(what_is_proved_has_no_small_counterexample)
{
    unsigned proved = 0;
    for (guint32 seed = 1000; seed < 1300; seed++) {
        g_auto(specimen) made;
        make_specimen(&made, seed);
        lw_effort effort;
        bool holds = is_proved(&made, 1, NULL, &effort) || is_proved(&made, 2, NULL, &effort);
        if (!holds && seed % 3 == 0) {
            lw_error err;
            lw_state_equation *equation =
                lw_state_equation_new(made.templates, made.actlk, made.quota, &effort, &err);
            assert_ok(equation, &err);
            holds = is_proved(&made, 1, equation, &effort);
            lw_state_equation_free(equation);
        }
        if (holds)
            assert_no_counterexample(&made);
        proved += holds;
    }
    ck_assert_uint_gt(proved, 50);
}

START_TEST(what_is_proved_without_flags_has_no_small_counterexample)
{
    unsigned proved = 0;
    for (guint32 seed = 2000; seed < 2200; seed++) {
        g_auto(specimen) coarse, made;
        make_specimen(&coarse, seed);
        make_specimen(&made, seed);
        lw_effort effort;
        if (lw_actlk_coarsen(coarse.actlk, coarse.templates) &&
            (is_proved(&coarse, 1, NULL, &effort) || is_proved(&coarse, 2, NULL, &effort))) {
            assert_no_counterexample(&made);
            proved++;
        }
    }
    ck_assert_uint_gt(proved, 20);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, counting_equals_the_plain_product);
    tcase_add_test(tests, what_is_proved_has_no_small_counterexample);
    tcase_add_test(tests, what_is_proved_without_flags_has_no_small_counterexample);
}
