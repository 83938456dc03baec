#include "space/explore/chunk.h"

#include <glib.h>

enum {
    PARCEL_ENTRIES = 1 << 12, /* their slots stay in a core's cache until they are added */
    PARCEL_STATES = 1 << 10,  /* in case that they have far more entries than those before */
};

void lw_chunk_open(const lw_explorer *search, lw_explore_thread *desk, lw_chunk *part)
{
    lw_space *space = search->space;
    if (!part->rows)
        part->rows = lw_rows_new(space->context, space->model->kind, space->layout->words,
                                 space->mdp.weights, search->kept_actions, &part->err);
    if (part->rows && !desk->worker)
        desk->worker =
            search->generator->open(search->generator->self, space->mdp.weights, &part->err);
    part->ok = part->rows && desk->worker;
    part->small_weights = true;
    if (part->ok)
        lw_rows_reset(part->rows);
}

void lw_explore_thread_clear(const lw_explorer *search, lw_explore_thread *desk)
{
    if (desk->worker)
        search->generator->close(desk->worker);
    for (lw_chunk *part = desk->parcels; part < desk->parcels + LW_CHUNKS_PER_THREAD; part++) {
        lw_rows_free(part->rows);
        lw_free(part->numbers);
        lw_free(part->missing);
    }
}

/* Blocks depend on the threads, so an error is that of the block's first wrong state alone. */
static bool blame_first_state(const lw_explorer *search, void *worker, lw_chunk *part,
                              const uint64_t *states, uint32_t count)
{
    lw_error own;
    for (size_t i = 0; i < count; i++) {
        lw_rows_reset(part->rows);
        if (!search->generator->expand(worker, states + i * search->store.words, 1, part->rows,
                                       &own)) {
            part->err = own;
            break;
        }
    }
    return false;
}

static bool write_rows(const lw_explorer *search, void *worker, lw_chunk *part,
                       const uint64_t *states, uint32_t count)
{
    const lw_generator *generator = search->generator;
    if (!generator->horizon || search->depth < generator->horizon)
        return generator->expand(worker, states, count, part->rows, &part->err) ||
               blame_first_state(search, worker, part, states, count);
    for (size_t i = 0; i < count; i++)
        if (!lw_rows_end_state(part->rows, states + i * search->store.words, &part->err))
            return false;
    return true;
}

bool lw_chunk_expand_block(const lw_explorer *search, lw_explore_thread *desk, lw_chunk *part)
{
    if (!part->ok)
        return false;
    const lw_rows *rows = part->rows;
    uint32_t first_entry = rows->entry_count;
    size_t first = (size_t)part->first_state + rows->state_count;
    part->ok = write_rows(search, desk->worker, part, search->store.states + first * rows->words,
                          MIN(LW_LANES, part->state_count - rows->state_count));
    uint32_t bits = 0;
    for (size_t e = first_entry; e < rows->entry_count; e++)
        bits |= rows->weight[e];
    part->small_weights &= bits <= UINT8_MAX;
    if (part->ok && rows->state_count == part->state_count)
        desk->fanout = (double)rows->entry_count / rows->state_count;
    return part->ok && rows->state_count < part->state_count;
}

uint32_t lw_chunk_size(const lw_explore_thread *desk, uint32_t waiting)
{
    double fitting =
        desk->fanout ? CLAMP(PARCEL_ENTRIES / desk->fanout, 1, PARCEL_STATES) : LW_LANES;
    uint32_t count = MIN(waiting, (uint32_t)fitting);
    return count > LW_LANES ? count - count % LW_LANES : count;
}

void lw_chunk_look_up(const lw_explorer *search, lw_chunk *part)
{
    lw_context *context = search->space->context;
    const lw_rows *rows = part->rows;
    part->ok = part->ok && LW_RESERVE(context, part->numbers, rows->entry_count, &part->err) &&
               LW_RESERVE(context, part->missing, rows->entry_count, &part->err);
    if (part->ok)
        part->missing_count = lw_store_find(&search->store, rows->keys, rows->entry_count,
                                            part->numbers, part->missing);
}

/* The space has an action for each choice, for each entry, or for neither. */
static size_t action_place(const lw_rows *rows, size_t choice, size_t entry)
{
    return rows->kind == LW_MODEL_MDP ? choice : rows->kept_actions ? entry : 0;
}

static bool widen_weights(lw_context *context, lw_mdp *mdp, lw_error *err)
{
    if (!LW_RESERVE(context, mdp->weight, mdp->entry_count, err))
        return false;
    for (uint32_t e = 0; e < mdp->entry_count; e++)
        mdp->weight[e] = mdp->small_weight[e];
    g_clear_pointer(&mdp->small_weight, lw_free);
    return true;
}

/* The bytes of one of the space's arrays that a parcel fills. */
typedef struct {
    void *pointer, *array; /* the pointer is to the array */
    size_t from, to;
} stretch;

enum { STRETCH_COUNT = 6 };

static void list_stretches(lw_explorer *search, const lw_chunk *part, stretch *list)
{
    lw_space *space = search->space;
    lw_mdp *mdp = &space->mdp;
    const lw_rows *rows = part->rows;
#define STRETCH(array, first, count)                                                               \
    (stretch){&(array), array, (first) * sizeof *(array),                                          \
              ((size_t)(first) + (count)) * sizeof *(array)}
    list[0] = STRETCH(search->store.states, (size_t)part->first_new * rows->words,
                      (size_t)part->new_count * rows->words);
    list[1] = STRETCH(mdp->first_choice, part->first_state + 1, rows->state_count);
    list[2] = STRETCH(mdp->first_entry, part->first_choice + 1, rows->choice_count);
    list[3] = STRETCH(mdp->target, part->first_entry, rows->entry_count);
    list[4] = mdp->weight ? STRETCH(mdp->weight, part->first_entry, rows->entry_count)
                          : STRETCH(mdp->small_weight, part->first_entry, rows->entry_count);
    list[5] = STRETCH(space->action, action_place(rows, part->first_choice, part->first_entry),
                      action_place(rows, rows->choice_count, rows->entry_count));
#undef STRETCH
}

/* Gives a parcel the next place in the space, if that has room for it and `more` states. With
 * `err`, room is made if need be, and arrays may move. */
static bool find_room(lw_explorer *search, lw_chunk *part, uint32_t more, lw_error *err)
{
    lw_space *space = search->space;
    lw_mdp *mdp = &space->mdp;
    if ((size_t)mdp->entry_count + part->rows->entry_count >= UINT32_MAX)
        return err && lw_unsupported(err, LW_NOWHERE,
                                     "the model is past the limit of %u transitions", UINT32_MAX);
    if (!mdp->weight && !part->small_weights && !(err && widen_weights(space->context, mdp, err)))
        return false;
    part->first_choice = mdp->choice_count;
    part->first_entry = mdp->entry_count;
    part->first_new = search->store.count;
    part->new_count = more;
    stretch list[STRETCH_COUNT];
    list_stretches(search, part, list);
    for (const stretch *each = list; each < list + STRETCH_COUNT; each++)
        if (each->to > 0 && each->to + search->lead > lw_array_capacity(each->array, 1) &&
            !(err && lw_reserve(space->context, each->pointer, each->to + search->lead, 1, err)))
            return false;
    size_t words = lw_set_words((size_t)part->first_state + part->rows->state_count);
    if (!err)
        return words <= LW_ARRAY_CAPACITY(space->deadlocks) &&
               lw_store_has_room(&search->store, more);
    return LW_RESERVE(space->context, space->deadlocks, words + search->lead / 64, err) &&
           lw_store_reserve(&search->store, more, err);
}

static void count_parcel(lw_space *space, const lw_chunk *part)
{
    lw_mdp *mdp = &space->mdp;
    mdp->state_count += part->rows->state_count;
    mdp->choice_count += part->rows->choice_count;
    mdp->entry_count += part->rows->entry_count;
    for (uint32_t k = 0; k < part->rows->deadlock_count; k++)
        lw_set_add(space->deadlocks, part->first_state + part->rows->deadlocks[k]);
    space->repeated_entries += part->rows->repeated_entries;
    space->deadlock_count += part->rows->deadlock_count;
}

static void copy_ends(uint32_t *restrict to, const uint32_t *restrict ends, uint32_t count,
                      uint32_t offset)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = ends[i] + offset;
}

static void copy_bytes(uint8_t *restrict to, const uint32_t *restrict from, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = (uint8_t)from[i];
}

static void copy_all_but_targets(lw_space *space, const lw_chunk *part)
{
    lw_mdp *mdp = &space->mdp;
    const lw_rows *rows = part->rows;
    copy_ends(mdp->first_choice + part->first_state + 1, rows->state_end, rows->state_count,
              part->first_choice);
    copy_ends(mdp->first_entry + part->first_choice + 1, rows->choice_end, rows->choice_count,
              part->first_entry);
    if (mdp->weight)
        memcpy(mdp->weight + part->first_entry, rows->weight, rows->entry_count * sizeof(uint32_t));
    else
        copy_bytes(mdp->small_weight + part->first_entry, rows->weight, rows->entry_count);
    if (space->action)
        memcpy(space->action + action_place(rows, part->first_choice, part->first_entry),
               rows->action,
               action_place(rows, rows->choice_count, rows->entry_count) * sizeof(uint16_t));
}

bool lw_chunk_commit(lw_explorer *search, lw_chunk *part, lw_error *err)
{
    if (!part->ok) {
        *err = part->err;
        return false;
    }
    if (!find_room(search, part, part->rows->entry_count, err))
        return false;
    count_parcel(search->space, part);
    copy_all_but_targets(search->space, part);
    lw_store_number(&search->store, part->rows->keys, part->rows->entry_count,
                    search->space->mdp.target + part->first_entry);
    return true;
}

bool lw_chunk_try_commit(lw_explorer *search, lw_chunk *part)
{
    if (!part->ok || !find_room(search, part, part->missing_count, NULL))
        return false;
    count_parcel(search->space, part);
    lw_store_add(&search->store, part->rows->keys, part->missing, part->missing_count,
                 part->numbers);
    part->new_count = search->store.count - part->first_new;
    return true;
}

void lw_chunk_copy(lw_explorer *search, lw_chunk *part)
{
    copy_all_but_targets(search->space, part);
    memcpy(search->space->mdp.target + part->first_entry, part->numbers,
           part->rows->entry_count * sizeof(uint32_t));
    stretch list[STRETCH_COUNT];
    list_stretches(search, part, list);
    for (const stretch *each = list; each < list + STRETCH_COUNT; each++)
        part->owes_pages |= lw_has_page_start(each->from + search->lead, each->to + search->lead);
}

/* The stretches of the parcels do not overlap, so just one thread asks for each page. */
void lw_chunk_prefault(lw_explorer *search, lw_chunk *part)
{
    stretch list[STRETCH_COUNT];
    list_stretches(search, part, list);
    for (const stretch *each = list; each < list + STRETCH_COUNT; each++)
        lw_prefault(each->array, each->from + search->lead, each->to + search->lead);
    part->owes_pages = false;
}
