#include "oracles/swarms/successors.h"

#include "oracles/swarms/global.h"
#include "oracles/swarms/steps.h"

/* What a local state and an exact number cost, in transitions. */
enum { LOCAL_WORK = 128, NUMBER_WORK = 256 };

typedef struct {
    lw_swarm_source *source;
    lw_counter_state unpacked;
    lw_steps steps;
    uint64_t *without_mover;
    lw_global *global;
} worker;

static void *open_worker(void *self, G_GNUC_UNUSED lw_weights *weights, G_GNUC_UNUSED lw_error *err)
{
    lw_swarm_source *source = self;
    worker *own = g_new(worker, 1);
    *own = (worker){.source = source,
                    .unpacked = lw_counter_state_new(&source->packing),
                    .without_mover = g_new(uint64_t, source->packing.words),
                    .global = lw_global_new(source)};
    return own;
}

static void close_worker(void *self)
{
    worker *own = self;
    lw_counter_state_clear(&own->unpacked);
    lw_free(own->steps.items);
    g_free(own->without_mover);
    lw_global_free(own->global);
    g_free(own);
}

bool lw_swarm_lacks_slots(lw_swarm_source *source, lw_error *err)
{
    source->slots_overflow = true;
    return lw_unsupported(err, LW_NOWHERE, "the agents are spread over too many local states");
}

/* Adds the choice of one step. If the mover is of the crowd, `from` no longer counts it. */
static bool add_choice(lw_swarm_source *source, const lw_swarm_step *step, const uint64_t *from,
                       lw_rows *rows, lw_error *err)
{
    const lw_packing *packing = &source->packing;
    const lw_result *results = source->locals->results;
    const lw_result *own = results + step->move->first_result;
    const lw_result *others = step->partner ? results + step->partner->first_result : NULL;
    uint32_t count = step->move->result_count;
    uint32_t other_count = others ? step->partner->result_count : 1;
    if (!lw_rows_reserve(rows, (uint64_t)count * other_count, err))
        return false;
    size_t entry = rows->entry_count;
    for (uint32_t r = 0; r < count; r++) {
        for (uint32_t p = 0; p < other_count; p++, entry++) {
            uint64_t *key = rows->keys + entry * packing->words;
            lw_key_copy(key, from, packing->words);
            if (step->mover == LW_MOVER_INDIVIDUAL)
                lw_packed_move(packing, key, step->index, own[r].target);
            else if (!lw_packed_recount(packing, key, own[r].target, 1, source->many))
                return lw_swarm_lacks_slots(source, err);
            uint32_t weight = source->weights[own[r].weight];
            if (others) {
                lw_packed_move(packing, key, 0, others[p].target);
                weight = lw_weight_combine(&rows->cache, LW_WEIGHT_PRODUCT, weight,
                                           source->weights[others[p].weight]);
            }
            rows->weight[entry] = weight;
        }
    }
    rows->entry_count = (uint32_t)entry;
    lw_rows_end_choice(rows, (uint16_t)step->action);
    return true;
}

/* An agent that leaves a saturated count gives two choices: others stay behind, or none does. */
static bool add_step(worker *own, const lw_swarm_step *step, const uint64_t *state, lw_rows *rows,
                     lw_error *err)
{
    lw_swarm_source *source = own->source;
    if (step->mover == LW_MOVER_EVERYONE)
        return lw_global_add(own->global, &own->unpacked, step->action, rows, err);
    if (step->mover == LW_MOVER_INDIVIDUAL)
        return add_choice(source, step, state, rows, err);
    lw_group group = own->unpacked.groups[step->index];
    if (group.count == source->many) {
        if (!add_choice(source, step, state, rows, err))
            return false;
        if (source->grow_only)
            return true;
    }
    lw_key_copy(own->without_mover, state, source->packing.words);
    lw_packed_recount(&source->packing, own->without_mover, group.local, -1, source->many);
    return add_choice(source, step, own->without_mover, rows, err);
}

static bool expand(void *self, const uint64_t *states, uint32_t count, lw_rows *rows, lw_error *err)
{
    worker *own = self;
    const lw_packing *packing = &own->source->packing;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *state = states + i * packing->words;
        lw_counter_state_unpack(packing, state, &own->unpacked);
        if (!lw_steps_list(packing->locals, &own->unpacked, &own->steps, err))
            return false;
        for (uint32_t s = 0; s < own->steps.count; s++)
            if (!add_step(own, &own->steps.items[s], state, rows, err))
                return false;
        if (!lw_rows_end_state(rows, state, err))
            return false;
    }
    return true;
}

uint64_t lw_swarm_work(const lw_locals *locals, const lw_mdp *built)
{
    return built->entry_count + (uint64_t)locals->count * LOCAL_WORK +
           (uint64_t)lw_weights_count(built->weights) * NUMBER_WORK;
}

bool lw_swarm_within_budget(const lw_swarm_source *source, const lw_mdp *built, lw_error *err)
{
    return lw_swarm_work(source->locals, built) <= source->budget ||
           lw_unsupported(err, LW_NOWHERE, "the swarm is past the limit of effort");
}

/* One thread takes the states in order, so the local states' numbers do not depend on threads. */
static bool expand_locals(lw_swarm_source *source, const uint64_t *states, uint32_t count,
                          lw_error *err)
{
    const lw_packing *packing = &source->packing;
    lw_locals *locals = source->locals;
    g_auto(lw_counter_state) unpacked = lw_counter_state_new(packing);
    bool ok = true;
    for (size_t i = 0; ok && i < count && locals->expanded_count < locals->count; i++) {
        lw_counter_state_unpack(packing, states + i * packing->words, &unpacked);
        for (uint32_t k = 0; ok && k < lw_counter_state_length(&unpacked); k++)
            ok = lw_locals_expand(locals, lw_counter_state_at(&unpacked, k).local, err);
    }
    if (!ok || lw_packing_fits(packing))
        return ok;
    source->locals_overflow = true;
    return lw_unsupported(err, LW_NOWHERE, "the modules have too many local states");
}

static bool prepare(void *self, const lw_mdp *built, const uint64_t *states, uint32_t count,
                    lw_error *err)
{
    lw_swarm_source *source = self;
    const lw_locals *locals = source->locals;
    if (!expand_locals(source, states, count, err) || !lw_swarm_within_budget(source, built, err))
        return false;
    uint32_t known = lw_weights_count(locals->weights);
    if (!LW_RESERVE(locals->swarm->context, source->weights, known, err))
        return false;
    for (; source->mapped_count < known; source->mapped_count++)
        source->weights[source->mapped_count] =
            lw_weights_add(built->weights, lw_weights_exact(locals->weights, source->mapped_count));
    return true;
}

lw_generator lw_swarm_generator(lw_swarm_source *source)
{
    source->mapped_count = 0;
    source->locals_overflow = source->slots_overflow = false;
    return (lw_generator){.self = source,
                          .open = open_worker,
                          .expand = expand,
                          .close = close_worker,
                          .prepare = prepare};
}
