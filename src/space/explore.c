/* States are expanded in waves. A wide wave is cut into one slice per thread; the slices'
 * successors are then numbered together, as one thread would have numbered them. */
#include "space/explore.h"

#include <glib.h>

#include "space/store.h"

enum {
    SLICE_ENTRIES = 1 << 15, /* small enough for a core's cache, large enough to hide barriers */
    LONE_ENTRIES = 1 << 12,  /* the same for one thread, and the least that is worth sharing */
    SHARE_FROM = 1 << 16,    /* a model with fewer entries is built before threads have started */
};

typedef struct {
    _Alignas(64) void *worker;
    lw_rows *rows;
    uint32_t *work;
    uint32_t first_state, state_count;
    uint32_t first_choice, first_entry;
    bool ok;
    lw_error err;
} slice;

typedef struct {
    lw_space *space;
    const lw_generator *generator;
    lw_store store;
    uint16_t *kept_actions;
    uint32_t slice_count;
    slice *slices;
    lw_store_part *parts;
    uint32_t depth, depth_end; /* with a horizon: of the next state, and the first that is deeper */
} explorer;

/* The entries of a chain keep their action only if a reward asks for it. */
static uint16_t *find_kept_actions(const lw_model *model)
{
    uint16_t *kept = NULL;
    for (uint32_t r = 0; model->kind != LW_MODEL_MDP && r < model->reward_count; r++) {
        for (uint32_t i = 0; i < model->rewards[r].item_count; i++) {
            const lw_reward_item *item = &model->rewards[r].items[i];
            if (!item->on_transition)
                continue;
            if (!kept) {
                kept = g_new(uint16_t, model->action_count);
                for (uint32_t action = 0; action < model->action_count; action++)
                    kept[action] = LW_DEADLOCK_ACTION;
            }
            kept[item->action] = (uint16_t)item->action;
        }
    }
    return kept;
}

static bool open_slice(const explorer *search, slice *part)
{
    lw_space *space = search->space;
    part->rows = lw_rows_new(space->context, space->model->kind, space->layout->words,
                             space->mdp.weights, search->kept_actions, &part->err);
    if (part->rows)
        part->worker =
            search->generator->open(search->generator->self, space->mdp.weights, &part->err);
    return part->worker;
}

/* Blocks depend on the threads, so an error is that of the block's first wrong state alone. */
static bool blame_first_state(const explorer *search, slice *part, const uint64_t *states,
                              uint32_t count)
{
    lw_error own;
    for (size_t i = 0; i < count && part->err.status == LW_BAD_INPUT; i++) {
        lw_rows_reset(part->rows);
        if (!search->generator->expand(part->worker, states + i * search->store.words, 1,
                                       part->rows, &own)) {
            part->err = own;
            break;
        }
    }
    return false;
}

static bool leave_unexpanded(const explorer *search, slice *part)
{
    for (size_t s = part->first_state; s < part->first_state + part->state_count; s++)
        if (!lw_rows_end_state(part->rows, search->store.states + s * search->store.words,
                               &part->err))
            return false;
    return true;
}

static bool expand_slice(const explorer *search, slice *part)
{
    if (!part->worker && !open_slice(search, part))
        return false;
    lw_rows_reset(part->rows);
    if (search->generator->horizon && search->depth == search->generator->horizon)
        return leave_unexpanded(search, part);
    for (size_t done = 0; done < part->state_count; done += LW_LANES) {
        const uint64_t *states =
            search->store.states + (part->first_state + done) * search->store.words;
        uint32_t count = (uint32_t)MIN(LW_LANES, part->state_count - done);
        if (!search->generator->expand(part->worker, states, count, part->rows, &part->err))
            return blame_first_state(search, part, states, count);
    }
    return true;
}

static bool reserve_rows(const explorer *search, lw_error *err)
{
    lw_space *space = search->space;
    lw_context *context = space->context;
    lw_mdp *mdp = &space->mdp;
    bool chain = space->model->kind != LW_MODEL_MDP;
    return LW_RESERVE(context, mdp->first_choice, (size_t)mdp->state_count + 1, err) &&
           LW_RESERVE(context, mdp->first_entry, (size_t)mdp->choice_count + 1, err) &&
           LW_RESERVE(context, mdp->target, mdp->entry_count, err) &&
           LW_RESERVE(context, mdp->weight, mdp->entry_count, err) &&
           LW_RESERVE(context, space->deadlocks, lw_set_words(mdp->state_count), err) &&
           ((chain && !search->kept_actions) ||
            LW_RESERVE(context, space->action, chain ? mdp->entry_count : mdp->choice_count, err));
}

/* Gives each expanded slice its place in the space. */
static bool place_slices(explorer *search, uint32_t count, lw_error *err)
{
    lw_space *space = search->space;
    lw_mdp *mdp = &space->mdp;
    uint32_t entries_before = mdp->entry_count;
    for (uint32_t i = 0; i < count; i++) {
        slice *part = &search->slices[i];
        if (!part->ok) {
            *err = part->err;
            return false;
        }
        if (part->rows->entry_count >= UINT32_MAX - mdp->entry_count ||
            (count > 1 && part->rows->entry_count >= (UINT32_C(1) << 30) / count))
            return lw_unsupported(err, LW_NOWHERE, "the model is past the limit of %u transitions",
                                  UINT32_MAX);
        part->first_choice = mdp->choice_count;
        part->first_entry = mdp->entry_count;
        mdp->state_count += part->rows->state_count;
        mdp->choice_count += part->rows->choice_count;
        mdp->entry_count += part->rows->entry_count;
    }
    if (!reserve_rows(search, err))
        return false;
    for (const slice *part = search->slices; part < search->slices + count; part++) {
        for (uint32_t k = 0; k < part->rows->deadlock_count; k++)
            lw_set_add(space->deadlocks, part->first_state + part->rows->deadlocks[k]);
        space->deadlock_count += part->rows->deadlock_count;
    }
    return lw_store_reserve(&search->store, mdp->entry_count - entries_before, err);
}

static void copy_ends(uint32_t *restrict to, const uint32_t *restrict ends, uint32_t count,
                      uint32_t offset)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = ends[i] + offset;
}

/* Everything but the targets. */
static void copy_slice(lw_space *space, const slice *part)
{
    lw_mdp *mdp = &space->mdp;
    const lw_rows *rows = part->rows;
    copy_ends(mdp->first_choice + part->first_state + 1, rows->state_end, rows->state_count,
              part->first_choice);
    copy_ends(mdp->first_entry + part->first_choice + 1, rows->choice_end, rows->choice_count,
              part->first_entry);
    memcpy(mdp->weight + part->first_entry, rows->weight, rows->entry_count * sizeof(uint32_t));
    if (rows->kind == LW_MODEL_MDP)
        memcpy(space->action + part->first_choice, rows->action,
               rows->choice_count * sizeof(uint16_t));
    else if (rows->kept_actions)
        memcpy(space->action + part->first_entry, rows->action,
               rows->entry_count * sizeof(uint16_t));
}

static bool run_lone_wave(explorer *search, lw_error *err)
{
    slice *part = search->slices;
    part->ok = expand_slice(search, part);
    if (!place_slices(search, 1, err))
        return false;
    copy_slice(search->space, part);
    lw_store_number(&search->store, part->rows->keys, part->rows->entry_count,
                    search->space->mdp.target + part->first_entry);
    return true;
}

static bool run_shared_wave(explorer *search, uint32_t count, lw_error *err)
{
    lw_space *space = search->space;
    bool ok;
#pragma omp parallel num_threads(search->slice_count)
    {
#pragma omp for schedule(static)
        for (uint32_t i = 0; i < count; i++) {
            slice *part = &search->slices[i];
            part->ok = expand_slice(search, part) &&
                       LW_RESERVE(space->context, part->work, 3 * (size_t)part->rows->entry_count,
                                  &part->err);
        }
#pragma omp single
        {
            ok = place_slices(search, count, err);
            for (uint32_t i = 0; ok && i < count; i++) {
                const slice *part = &search->slices[i];
                search->parts[i] = (lw_store_part){.keys = part->rows->keys,
                                                   .count = part->rows->entry_count,
                                                   .numbers = space->mdp.target + part->first_entry,
                                                   .work = part->work};
            }
        }
        if (ok) {
            lw_store_number_together(&search->store, search->parts, count);
#pragma omp for schedule(static) nowait
            for (uint32_t i = 0; i < count; i++)
                copy_slice(space, &search->slices[i]);
        }
    }
    return ok;
}

/* Cuts the next wave, by the entries per state of the last one. Returns the number of slices. */
static uint32_t cut_wave(explorer *search, uint64_t fanout)
{
    const lw_mdp *mdp = &search->space->mdp;
    if (mdp->state_count == search->depth_end) {
        search->depth += mdp->state_count > 0;
        search->depth_end = search->store.count;
    }
    uint64_t waiting =
        (search->generator->horizon ? search->depth_end : search->store.count) - mdp->state_count;
    uint64_t count = MIN(MIN(search->slice_count, waiting), waiting * fanout / (LONE_ENTRIES / 2));
    if (count == 0 || mdp->entry_count < SHARE_FROM)
        count = 1;
    uint64_t each = MAX((count > 1 ? SLICE_ENTRIES : LONE_ENTRIES) / fanout, 1);
    if (each > LW_LANES)
        each -= each % LW_LANES;
    uint64_t states = MIN(waiting, count * each);
    for (uint64_t i = 0; i < count; i++) {
        search->slices[i].first_state = (uint32_t)(mdp->state_count + states * i / count);
        search->slices[i].state_count = (uint32_t)(states * (i + 1) / count - states * i / count);
    }
    return (uint32_t)count;
}

static bool prepare_wave(const explorer *search, uint32_t count, lw_error *err)
{
    const lw_generator *generator = search->generator;
    const slice *first = search->slices, *last = first + count - 1;
    return !generator->prepare ||
           generator->prepare(generator->self, &search->space->mdp,
                              search->store.states +
                                  (size_t)first->first_state * search->store.words,
                              last->first_state + last->state_count - first->first_state, err);
}

static bool add_initial_states(explorer *search, const uint64_t *initial, size_t count,
                               lw_error *err)
{
    LW_AUTO uint32_t *numbers = LW_NEW(search->space->context, uint32_t, count, err);
    if (!numbers || !lw_store_reserve(&search->store, count, err))
        return false;
    lw_store_number(&search->store, initial, (uint32_t)count, numbers);
    search->space->initial_count = search->store.count;
    return true;
}

static bool run_waves(explorer *search, lw_error *err)
{
    lw_context *context = search->space->context;
    const lw_mdp *mdp = &search->space->mdp;
    uint64_t fanout = LONE_ENTRIES / LW_LANES;
    while (mdp->state_count < search->store.count) {
        lw_mdp before = *mdp;
        uint32_t count = cut_wave(search, fanout);
        if (!lw_keep_going(context, err) || !prepare_wave(search, count, err) ||
            !(count == 1 ? run_lone_wave(search, err) : run_shared_wave(search, count, err)))
            return false;
        fanout = (mdp->entry_count - before.entry_count) / (mdp->state_count - before.state_count);
        if (mdp->entry_count / SHARE_FROM == before.entry_count / SHARE_FROM)
            continue;
        lw_progress(context, "building states", search->store.count, 0);
        if (!lw_weights_intact(mdp->weights, err))
            return false;
    }
    return lw_weights_intact(mdp->weights, err);
}

static bool count_repeated_entries(lw_space *space, lw_error *err)
{
    const lw_mdp *mdp = &space->mdp;
    LW_AUTO uint32_t *last_source = LW_NEW(space->context, uint32_t, mdp->state_count, err);
    for (uint32_t state = 0; last_source && state < mdp->state_count; state++) {
        for (uint32_t e = mdp->first_entry[state]; e < mdp->first_entry[state + 1]; e++) {
            space->repeated_entries += last_source[mdp->target[e]] == state + 1;
            last_source[mdp->target[e]] = state + 1;
        }
    }
    return last_source;
}

static void close_explorer(explorer *search)
{
    for (uint32_t i = 0; search->slices && i < search->slice_count; i++) {
        if (search->slices[i].worker)
            search->generator->close(search->slices[i].worker);
        lw_rows_free(search->slices[i].rows);
        lw_free(search->slices[i].work);
    }
    lw_free(search->slices);
    lw_free(search->parts);
    g_free(search->kept_actions);
    lw_store_clear(&search->store);
}

lw_space *lw_space_explore(lw_context *context, lw_layout *layout, const lw_generator *generator,
                           const uint64_t *initial, size_t initial_count, lw_error *err)
{
    lw_space *space = g_new0(lw_space, 1);
    space->context = context;
    space->model = layout->model;
    space->layout = layout;
    space->mdp.rates = layout->model->kind == LW_MODEL_CTMC;
    space->mdp.weights = lw_weights_new(context);
    explorer search = {
        .space = space,
        .generator = generator,
        .store = {.context = context, .words = layout->words, .narrow = layout->bits <= 32},
        .kept_actions = find_kept_actions(layout->model),
        .slice_count = generator->serial ? 1 : (uint32_t)lw_threads(context),
    };
    bool ok = LW_RESERVE(context, search.slices, search.slice_count, err) &&
              LW_RESERVE(context, search.parts, search.slice_count, err) &&
              add_initial_states(&search, initial, initial_count, err) && run_waves(&search, err);
    if (!ok && err->status == LW_UNSUPPORTED)
        lw_error_append(err, "; so far the model has %u states and %u transitions",
                        search.store.count, space->mdp.entry_count);
    space->states = g_steal_pointer(&search.store.states);
    bool kept_actions = search.kept_actions;
    close_explorer(&search);
    if (ok && (!kept_actions || count_repeated_entries(space, err)))
        return space;
    lw_space_free(space);
    return NULL;
}
