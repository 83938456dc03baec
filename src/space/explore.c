/* The states that are known but not expanded are cut into slices. Threads expand a slice each and
 * look its successors up; only adding the new ones is done in the slices' order. So states get the
 * numbers that one thread would give them. */
#include "space/explore.h"

#include <glib.h>
#include <omp.h>

#include "base/pace.h"
#include "space/store.h"

enum {
    SLICE_ENTRIES = 1 << 11, /* their slots stay in a core's cache until they are added */
    LEAST_ENTRIES = 1 << 8,  /* that are worth a thread */
    WAVE_SLICES = 1 << 5,    /* per thread, between checks for cancellation */
    SHARE_FROM = 1 << 16,    /* a model with fewer entries is built before threads have started */
};

/* One thread's current slice. */
typedef struct {
    _Alignas(64) void *worker;
    lw_rows *rows;
    uint32_t *numbers, *missing;
    uint32_t missing_count;
    uint32_t first_state, state_count;
    uint32_t first_choice, first_entry;
    bool ok;
    lw_error err;
} slice;

typedef struct {
    lw_space *space;
    const lw_generator *generator;
    uint16_t *kept_actions;
    uint32_t thread_count;
    slice *slices;
    lw_pace pace;
    uint32_t prepared;
    uint32_t depth, depth_end; /* with a horizon: of the next state, and the first that is deeper */
    _Alignas(64) lw_store store;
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

/* Whether the space has room for a slice. With `err`, it is made if need be, and arrays may move.
 */
static bool find_room(const explorer *search, const lw_rows *rows, lw_error *err)
{
    lw_space *space = search->space;
    lw_mdp *mdp = &space->mdp;
    size_t states = (size_t)mdp->state_count + rows->state_count;
    size_t choices = (size_t)mdp->choice_count + rows->choice_count;
    size_t entries = (size_t)mdp->entry_count + rows->entry_count;
    size_t actions = rows->kind == LW_MODEL_MDP ? choices : rows->kept_actions ? entries : 0;
    if (entries >= UINT32_MAX)
        return err && lw_unsupported(err, LW_NOWHERE,
                                     "the model is past the limit of %u transitions", UINT32_MAX);
#define ROOM(array, count)                                                                         \
    ((count) <= LW_ROOM(array) || (err && LW_RESERVE(space->context, array, count, err)))
    return ROOM(mdp->first_choice, states + 1) && ROOM(mdp->first_entry, choices + 1) &&
           ROOM(mdp->target, entries) && ROOM(mdp->weight, entries) &&
           ROOM(space->deadlocks, lw_set_words(states)) && ROOM(space->action, actions);
#undef ROOM
}

/* Gives an expanded slice the next place in the space. */
static void place_slice(lw_space *space, slice *part)
{
    lw_mdp *mdp = &space->mdp;
    part->first_choice = mdp->choice_count;
    part->first_entry = mdp->entry_count;
    mdp->state_count += part->rows->state_count;
    mdp->choice_count += part->rows->choice_count;
    mdp->entry_count += part->rows->entry_count;
    for (uint32_t k = 0; k < part->rows->deadlock_count; k++)
        lw_set_add(space->deadlocks, part->first_state + part->rows->deadlocks[k]);
    space->deadlock_count += part->rows->deadlock_count;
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

/* Takes in the next slice while no other thread runs. */
static bool settle_slice(explorer *search, slice *part, lw_error *err)
{
    if (!part->ok) {
        *err = part->err;
        return false;
    }
    if (!find_room(search, part->rows, err) ||
        !lw_store_reserve(&search->store, part->rows->entry_count, err))
        return false;
    place_slice(search->space, part);
    copy_slice(search->space, part);
    lw_store_number(&search->store, part->rows->keys, part->rows->entry_count,
                    search->space->mdp.target + part->first_entry);
    return true;
}

static bool look_up_slice(const explorer *search, slice *part)
{
    uint32_t count = part->rows->entry_count;
    if (!LW_RESERVE(search->space->context, part->numbers, count, &part->err) ||
        !LW_RESERVE(search->space->context, part->missing, count, &part->err))
        return false;
    part->missing_count =
        lw_store_find(&search->store, part->rows->keys, count, part->numbers, part->missing);
    return true;
}

/* Takes in the next slice while others are expanded, unless something would have to move. */
static bool admit_slice(explorer *search, slice *part)
{
    if (!part->ok || !find_room(search, part->rows, NULL) ||
        !lw_store_has_room(&search->store, part->missing_count))
        return false;
    place_slice(search->space, part);
    lw_store_add(&search->store, part->rows->keys, part->missing, part->missing_count,
                 part->numbers);
    return true;
}

static void copy_admitted(lw_space *space, const slice *part)
{
    copy_slice(space, part);
    memcpy(space->mdp.target + part->first_entry, part->numbers,
           part->rows->entry_count * sizeof(uint32_t));
}

/* Shows the generator those of the next `count` states that it has not seen. */
static bool prepare_wave(explorer *search, uint32_t count, lw_error *err)
{
    const lw_generator *generator = search->generator;
    uint32_t first = search->prepared;
    search->prepared = MAX(first, search->space->mdp.state_count + count);
    return !generator->prepare || search->prepared == first ||
           generator->prepare(generator->self, &search->space->mdp,
                              search->store.states + (size_t)first * search->store.words,
                              search->prepared - first, err);
}

static bool run_lone_wave(explorer *search, uint32_t states, lw_error *err)
{
    if (!prepare_wave(search, states, err))
        return false;
    slice *part = search->slices;
    part->first_state = search->space->mdp.state_count;
    part->state_count = states;
    part->ok = expand_slice(search, part);
    return settle_slice(search, part, err);
}

/* What the threads of a wave agree on, in turn. */
typedef struct {
    uint32_t next, end; /* the states that are left to claim, known yet or not */
    uint32_t each;
    slice *stalled; /* it was not admitted, so later ones must be expanded again */
} wave;

typedef struct {
    uint32_t first, count;
} claim;

static claim claim_states(const explorer *search, wave *all)
{
    uint32_t known = MIN(search->store.count, all->end);
    uint32_t share = (known - search->space->mdp.state_count) / search->thread_count + 1;
    claim next = {all->next, all->stalled ? 0 : MIN(MIN(known - all->next, share), all->each)};
    all->next += next.count;
    return next;
}

/* A thread claims its next slice as it hands one in, so none waits for a level to end. */
static void take_turns(explorer *search, wave *all, uint32_t rounds)
{
    slice *part = &search->slices[omp_get_thread_num()];
    uint32_t threads = (uint32_t)omp_get_num_threads();
    bool admitted = false;
    claim own = {0};
#pragma omp for ordered schedule(static, 1) nowait
    for (uint32_t turn = 0; turn < (rounds + 1) * threads; turn++) {
        /* The turn passes on only between iterations, so the copy waits until here. */
        if (admitted)
            copy_admitted(search->space, part);
        if (own.count > 0) {
            part->first_state = own.first;
            part->state_count = own.count;
            part->ok = expand_slice(search, part) && look_up_slice(search, part);
        }
#pragma omp ordered
        {
            bool due = own.count > 0 && !all->stalled;
            admitted = due && admit_slice(search, part);
            if (due && !admitted)
                all->stalled = part;
            if (turn < rounds * threads)
                own = claim_states(search, all);
        }
    }
    if (admitted)
        copy_admitted(search->space, part);
}

static bool run_shared_wave(explorer *search, uint32_t each, uint32_t waiting, lw_error *err)
{
    uint32_t first = search->space->mdp.state_count;
    wave all = {.next = first, .end = UINT32_MAX, .each = each};
    uint32_t rounds = WAVE_SLICES;
    if (search->generator->prepare || search->generator->horizon) {
        rounds = MIN(rounds, (waiting - 1) / (each * search->thread_count) + 1);
        all.end = first + MIN(waiting, rounds * each * search->thread_count);
        if (!prepare_wave(search, all.end - first, err))
            return false;
    }
#pragma omp parallel num_threads(search->thread_count)
    take_turns(search, &all, rounds);
    return !all.stalled || settle_slice(search, all.stalled, err);
}

/* Slices are sized by the entries per state of the last wave. */
static bool run_wave(explorer *search, uint64_t fanout, lw_error *err)
{
    const lw_mdp *mdp = &search->space->mdp;
    if (mdp->state_count == search->depth_end) {
        search->depth += mdp->state_count > 0;
        search->depth_end = search->store.count;
    }
    uint64_t waiting =
        (search->generator->horizon ? search->depth_end : search->store.count) - mdp->state_count;
    uint64_t each = MAX(SLICE_ENTRIES / fanout, 1);
    if (each > LW_LANES)
        each -= each % LW_LANES;
    if (search->thread_count == 1 || mdp->entry_count < SHARE_FROM || waiting == 1 ||
        waiting * fanout < 2 * LEAST_ENTRIES || !lw_pace_shares(&search->pace))
        return run_lone_wave(search, MIN(waiting, each), err);
    return run_shared_wave(search, each, waiting, err);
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
    uint64_t fanout = SLICE_ENTRIES / LW_LANES;
    while (mdp->state_count < search->store.count) {
        lw_mdp before = *mdp;
        if (!lw_keep_going(context, err) || !run_wave(search, fanout, err))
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
    for (uint32_t i = 0; search->slices && i < search->thread_count; i++) {
        if (search->slices[i].worker)
            search->generator->close(search->slices[i].worker);
        lw_rows_free(search->slices[i].rows);
        lw_free(search->slices[i].numbers);
        lw_free(search->slices[i].missing);
    }
    lw_free(search->slices);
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
        .thread_count = generator->serial ? 1 : (uint32_t)lw_threads(context),
    };
    bool ok = LW_RESERVE(context, search.slices, search.thread_count, err) &&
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
