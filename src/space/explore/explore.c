#include "space/explore/explore.h"

#include <glib.h>

#include "base/contention.h"
#include "space/explore/chunk.h"

enum {
    LEAST_ENTRIES = 1 << 8,    /* that are worth a thread */
    PREPARED_PARCELS = 1 << 5, /* per thread, at a time */
    SHARE_FROM = 1 << 16,      /* a model with fewer entries is built before threads have started */
};

/* What decides the next wave. */
typedef struct {
    lw_contention pace;
    uint32_t prepared;  /* the states that the generator has seen */
    uint32_t depth_end; /* the first state that is deeper than the next */
} outlook;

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

/* Shows the generator the next `*count` states. If a wave was cut short, those that it has left
 * come first, and `*count` shrinks to them. */
static bool prepare_wave(const lw_explorer *search, outlook *ahead, uint32_t *count, lw_error *err)
{
    const lw_generator *generator = search->generator;
    uint32_t first = search->space->mdp.state_count;
    if (first < ahead->prepared) {
        *count = MIN(*count, ahead->prepared - first);
        return true;
    }
    ahead->prepared = first + *count;
    return generator->prepare(generator->self, &search->space->mdp,
                              search->store.states + (size_t)first * search->store.words, *count,
                              err);
}

static bool run_lone_wave(lw_explorer *search, uint32_t states, lw_error *err)
{
    lw_chunk *part = search->desks->parcels;
    part->first_state = search->space->mdp.state_count;
    part->state_count = states;
    lw_chunk_open(search, search->desks, part);
    while (lw_chunk_expand_block(search, search->desks, part))
        continue;
    return lw_chunk_commit(search, part, err);
}

static bool run_wave(lw_explorer *search, outlook *ahead, lw_error *err)
{
    const lw_generator *generator = search->generator;
    const lw_mdp *mdp = &search->space->mdp;
    uint32_t first = mdp->state_count;
    if (first == ahead->depth_end) {
        search->depth += first > 0;
        ahead->depth_end = search->store.count;
    }
    uint32_t waiting = (generator->horizon ? ahead->depth_end : search->store.count) - first;
    bool narrow = search->thread_count == 1 || mdp->entry_count < SHARE_FROM || waiting == 1 ||
                  waiting * search->desks->fanout < 2 * LEAST_ENTRIES;
    if (narrow)
        lw_contention_skip(&ahead->pace);
    bool alone = narrow || !lw_contention_allows_threads(&ahead->pace);
    uint32_t count = lw_chunk_size(search->desks, waiting);
    if (!alone)
        count = MIN(waiting, (uint64_t)count * PREPARED_PARCELS * search->thread_count);
    if (generator->prepare && !prepare_wave(search, ahead, &count, err))
        return false;
    if (alone)
        return run_lone_wave(search, count, err);
    bool open_ended = !generator->prepare && !generator->horizon;
    return lw_explore_in_parallel(search, open_ended ? UINT32_MAX : first + count, err);
}

static bool add_initial_states(lw_explorer *search, const uint64_t *initial, size_t count,
                               lw_error *err)
{
    LW_AUTO uint32_t *numbers = LW_NEW(search->space->context, uint32_t, count, err);
    if (!numbers || !lw_store_reserve(&search->store, count, err))
        return false;
    lw_store_number(&search->store, initial, (uint32_t)count, numbers);
    search->space->initial_count = search->store.count;
    return true;
}

static bool run_waves(lw_explorer *search, lw_error *err)
{
    lw_context *context = search->space->context;
    const lw_mdp *mdp = &search->space->mdp;
    outlook ahead = {0};
    while (mdp->state_count < search->store.count) {
        uint32_t before = mdp->entry_count;
        if (!lw_keep_going(context, err) || !run_wave(search, &ahead, err))
            return false;
        if (mdp->entry_count / SHARE_FROM == before / SHARE_FROM)
            continue;
        lw_progress(context, "building states", search->store.count, 0);
        if (!lw_weights_intact(mdp->weights, err))
            return false;
    }
    return lw_weights_intact(mdp->weights, err);
}

static void close_explorer(lw_explorer *search)
{
    for (uint32_t i = 0; search->desks && i < search->thread_count; i++)
        lw_explore_thread_clear(search, &search->desks[i]);
    lw_free(search->desks);
    g_free(search->kept_actions);
    lw_store_clear(&search->store);
}

static void trim_space(lw_space *space)
{
    lw_mdp *mdp = &space->mdp;
    LW_TRIM(space->states, (size_t)mdp->state_count * space->layout->words);
    LW_TRIM(space->action,
            space->model->kind == LW_MODEL_MDP ? mdp->choice_count : mdp->entry_count);
    LW_TRIM(mdp->first_choice, (size_t)mdp->state_count + 1);
    LW_TRIM(mdp->first_entry, (size_t)mdp->choice_count + 1);
    LW_TRIM(mdp->target, mdp->entry_count);
    LW_TRIM(mdp->weight, mdp->entry_count);
    LW_TRIM(mdp->small_weight, mdp->entry_count);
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
    lw_explorer search = {
        .space = space,
        .generator = generator,
        .store = {.context = context,
                  .words = layout->words,
                  .narrow = layout->bits <= 32,
                  .layout = generator->in_range ? layout : NULL},
        .kept_actions = find_kept_actions(layout->model),
        .thread_count = generator->serial ? 1 : (uint32_t)lw_threads(context),
    };
    bool ok = LW_RESERVE(context, search.desks, search.thread_count, err) &&
              add_initial_states(&search, initial, initial_count, err) && run_waves(&search, err);
    /* The counts depend on the threads, and say nothing about a limit that one line has passed. */
    if (!ok && err->status == LW_UNSUPPORTED && !err->line)
        lw_error_append(err, "; so far the model has %u states and %u transitions",
                        search.store.count, space->mdp.entry_count);
    space->states = g_steal_pointer(&search.store.states);
    close_explorer(&search);
    trim_space(space);
    if (ok)
        return space;
    lw_space_free(space);
    return NULL;
}
