/* With at most two resources a front is a staircase: the first amount rises as the second falls.
 * One binary search then replaces each scan. */
#include "oracles/games/solve/pareto.h"

enum { STAIRCASE_WIDTH = 2, FIRST_CHUNK_WORDS = 1 << 10, LARGEST_CHUNK_WORDS = (1 << 20) - 8 };

void lw_front_pool_init(lw_front_pool *pool, lw_context *context, uint32_t width)
{
    *pool = (lw_front_pool){context, width, .chunks = g_ptr_array_new_with_free_func(lw_free)};
}

void lw_front_pool_clear(lw_front_pool *pool)
{
    g_ptr_array_unref(pool->chunks);
}

bool lw_front_pool_keep_going(const lw_front_pool *pool, lw_error *err)
{
    if (pool->failed)
        *err = pool->failure;
    return !pool->failed && lw_keep_going(pool->context, err);
}

static size_t entry_bytes(const lw_front_pool *pool, size_t count)
{
    return count * (pool->width + 1) * sizeof(uint64_t);
}

static bool add_chunk(lw_front_pool *pool, size_t at_least)
{
    size_t words = MAX(at_least, CLAMP(pool->total_words, FIRST_CHUNK_WORDS, LARGEST_CHUNK_WORDS));
    uint64_t *chunk = pool->failed ? NULL : LW_NEW(pool->context, uint64_t, words, &pool->failure);
    pool->failed = !chunk;
    if (!chunk)
        return false;
    g_ptr_array_add(pool->chunks, chunk);
    pool->spare = chunk;
    pool->spare_words = words;
    pool->total_words += words;
    return true;
}

/* The old entries are abandoned; doubling keeps them below half of the pool. */
static bool reserve(lw_front_pool *pool, lw_front *front, uint32_t count)
{
    if (count <= front->capacity)
        return true;
    uint32_t capacity = MAX(count, 2 * front->capacity);
    size_t words = (size_t)capacity * (pool->width + 1);
    if (words > pool->spare_words && !add_chunk(pool, words))
        return false;
    if (front->count)
        memcpy(pool->spare, front->entries, entry_bytes(pool, front->count));
    front->entries = pool->spare;
    front->capacity = capacity;
    pool->spare += words;
    pool->spare_words -= words;
    return true;
}

static void copy_words(uint64_t *to, const uint64_t *from, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = from[i];
}

static bool comes_after(const uint64_t *a, const uint64_t *b, uint32_t width)
{
    for (uint32_t i = 0; i < width; i++)
        if (a[i] != b[i])
            return a[i] > b[i];
    return false;
}

/* How many entries do not come after `budget`. Only those can cover it. */
static uint32_t rank(const lw_front_pool *pool, const lw_front *front, const uint64_t *budget)
{
    uint32_t low = 0;
    for (uint32_t high = front->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (comes_after(lw_front_entry(pool, front, middle), budget, pool->width))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static const uint64_t *cover_before(const lw_front_pool *pool, const lw_front *front, uint32_t end,
                                    const uint64_t *budget)
{
    while (end-- > 0) {
        const uint64_t *entry = lw_front_entry(pool, front, end);
        if (lw_budget_at_most(entry, budget, pool->width))
            return entry;
        if (pool->width <= STAIRCASE_WIDTH)
            break;
    }
    return NULL;
}

const uint64_t *lw_front_cover(const lw_front_pool *pool, const lw_front *front,
                               const uint64_t *budget)
{
    return cover_before(pool, front, rank(pool, front, budget), budget);
}

bool lw_front_caps(const lw_front_pool *pool, const lw_front *front, const uint64_t *budget,
                   uint64_t *caps)
{
    uint32_t width = pool->width;
    uint32_t end = rank(pool, front, budget);
    if (!end || !lw_budget_at_most(budget, lw_front_entry(pool, front, --end), width))
        return false;
    for (uint32_t r = 0; r < width; r++)
        caps[r] = LW_NO_CAP;
    while (end-- > 0) {
        const uint64_t *entry = lw_front_entry(pool, front, end);
        uint32_t r = 1;
        while (entry[r] <= budget[r])
            r++;
        if (entry[r] < caps[r] && lw_budget_at_most(entry + r + 1, budget + r + 1, width - r - 1))
            caps[r] = entry[r];
        if (width <= STAIRCASE_WIDTH)
            break;
    }
    return true;
}

bool lw_front_equal(const lw_front_pool *pool, const lw_front *a, const lw_front *b)
{
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (memcmp(lw_front_entry(pool, a, i), lw_front_entry(pool, b, i),
                   pool->width * sizeof(uint64_t)) != 0)
            return false;
    return true;
}

/* Of the entries from `place` on. A staircase has those that `budget` covers first. */
static void drop_covered(const lw_front_pool *pool, lw_front *front, uint32_t place,
                         const uint64_t *budget)
{
    uint32_t kept = place;
    for (uint32_t i = place; i < front->count; i++) {
        const uint64_t *entry = lw_front_entry(pool, front, i);
        if (lw_budget_at_most(budget, entry, pool->width))
            continue;
        if (i == place && pool->width <= STAIRCASE_WIDTH)
            return;
        copy_words(lw_front_entry(pool, front, kept++), entry, pool->width + 1);
    }
    front->count = kept;
}

bool lw_front_add(lw_front_pool *pool, lw_front *front, const uint64_t *budget, uint32_t move)
{
    uint32_t width = pool->width;
    uint32_t place = rank(pool, front, budget);
    if (cover_before(pool, front, place, budget))
        return false;
    drop_covered(pool, front, place, budget);
    if (!reserve(pool, front, front->count + 1))
        return false;
    uint64_t *entry = lw_front_entry(pool, front, place);
    if (place < front->count)
        memmove(entry + width + 1, entry, entry_bytes(pool, front->count - place));
    copy_words(entry, budget, width);
    entry[width] = move;
    front->count++;
    return true;
}

void lw_front_copy(lw_front_pool *pool, lw_front *to, const lw_front *from)
{
    to->count = 0;
    if (from->count && reserve(pool, to, from->count)) {
        memcpy(to->entries, from->entries, entry_bytes(pool, from->count));
        to->count = from->count;
    }
}

void lw_front_subtract(const lw_front_pool *pool, lw_front *front, const lw_front *other)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < front->count; i++) {
        const uint64_t *entry = lw_front_entry(pool, front, i);
        if (!lw_front_cover(pool, other, entry))
            copy_words(lw_front_entry(pool, front, kept++), entry, pool->width + 1);
    }
    front->count = kept;
}

/* The first step of a staircase that is worth joining with `own`. Those before it are above the
 * ceiling, or no better than a later step that raises the first amount no further. */
static uint32_t first_useful_step(const lw_front_pool *pool, const lw_front *front,
                                  const uint64_t *cost, const uint64_t *own,
                                  const uint64_t *ceiling)
{
    uint32_t low = 0;
    for (uint32_t high = MAX(front->count, 1) - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (lw_amount_add(cost[1], lw_front_entry(pool, front, middle)[1]) > ceiling[1] ||
            lw_amount_add(cost[0], lw_front_entry(pool, front, middle + 1)[0]) <= own[0])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void lw_front_join(lw_front_pool *pool, lw_front *result, const lw_front *a, const lw_front *b,
                   const uint64_t *cost, const uint64_t *ceiling)
{
    uint32_t width = pool->width;
    bool staircase = width == STAIRCASE_WIDTH;
    uint64_t both[LW_MAX_RESOURCES];
    uint64_t room[LW_MAX_RESOURCES]; /* for an entry of `b` */
    for (uint32_t r = 0; r < width; r++)
        room[r] =
            ceiling[r] >= LW_INFINITE_AMOUNT ? UINT64_MAX : ceiling[r] - MIN(cost[r], ceiling[r]);
    result->count = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        const uint64_t *own = lw_front_entry(pool, a, i);
        /* From the next step of `a` on, that step does better than this one. */
        uint64_t next_step =
            staircase && i + 1 < a->count ? lw_front_entry(pool, a, i + 1)[0] : UINT64_MAX;
        bool done = false;
        for (uint32_t j = staircase ? first_useful_step(pool, b, cost, own, ceiling) : 0;
             j < b->count && !done; j++) {
            const uint64_t *other = lw_front_entry(pool, b, j);
            if (width && other[0] > room[0])
                break;
            if (!lw_budget_at_most(other, room, width))
                continue;
            /* Later entries raise the first amount, so they only help if another is raised here. */
            bool raised = false;
            for (uint32_t r = 0; r < width; r++) {
                both[r] = MAX(own[r], lw_amount_add(cost[r], other[r]));
                raised |= r > 0 && both[r] > own[r];
            }
            if (lw_budget_at_most(both, ceiling, width))
                lw_front_add(pool, result, both, LW_NONE);
            done = !raised || both[0] >= next_step;
        }
    }
}
