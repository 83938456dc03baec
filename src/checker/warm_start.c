#include "checker/warm_start.h"

#include "base/memory.h"
#include "checker/cache.h"

enum { DEPTH = 3 };

/* Slots are kept as far as they would fit in this, were all of them used. That does not depend on
 * the order in which threads come. */
#define MOST_BYTES ((size_t)64 << 20)

/* Iteration is slow to come down from a guess that is orders of magnitude too high. */
#define MOST_GROWTH 2

typedef struct {
    double (*past)[DEPTH]; /* of each state, the latest first */
    int depth;
    uint64_t next_model;
} track;

struct lw_warm_start {
    lw_context *context;
    lw_cache *tracks;
    uint64_t model;
};

lw_warm_start *lw_warm_start_new(lw_context *context)
{
    lw_warm_start *trail = g_new(lw_warm_start, 1);
    *trail = (lw_warm_start){.context = context, .tracks = lw_cache_new(SIZE_MAX)};
    return trail;
}

void lw_warm_start_free(lw_warm_start *trail)
{
    if (trail)
        lw_cache_free(trail->tracks);
    g_free(trail);
}

void lw_warm_start_advance(lw_warm_start *trail)
{
    trail->model++;
}

static void free_track(void *pointer)
{
    track *own = pointer;
    lw_free(own->past);
    g_free(own);
}

static track *track_of(lw_warm_start *trail, size_t slot)
{
    g_auto(lw_key) key = lw_key_new('t');
    lw_key_add(&key, slot);
    track *own = (track *)lw_cache_add(trail->tracks, &key, g_new0(track, 1), free_track, 0);
    if (own->next_model != trail->model)
        own->depth = 0;
    return own;
}

/* By a polynomial in the logarithms, as small values change by factors. */
static double extrapolate(const double *past, int depth)
{
    if (depth < 2 || !(past[1] > 0))
        return past[0];
    double growth = past[0] / past[1];
    if (depth > 2 && past[2] > 0)
        growth *= growth / (past[1] / past[2]);
    return past[0] * (growth < MOST_GROWTH ? growth : MOST_GROWTH);
}

bool lw_warm_start_guess(lw_warm_start *trail, size_t slot, lw_bounds *values, size_t size)
{
    const track *own = track_of(trail, slot);
    for (size_t state = 0; own->depth && state < size; state++) {
        double guess = extrapolate(own->past[state], own->depth);
        values[state] = (lw_bounds){guess, guess};
    }
    return own->depth > 0;
}

bool lw_warm_start_record(lw_warm_start *trail, size_t slot, const lw_bounds *values, size_t size,
                          lw_error *err)
{
    if (slot >= MOST_BYTES / (size * sizeof(double[DEPTH])))
        return true;
    track *own = track_of(trail, slot);
    if (!LW_RESERVE(trail->context, own->past, size, err))
        return false;
    for (size_t state = 0; state < size; state++) {
        double *past = own->past[state];
        memmove(past + 1, past, (DEPTH - 1) * sizeof *past);
        past[0] = (values[state].lower + values[state].upper) / 2;
    }
    own->depth = MIN(own->depth + 1, DEPTH);
    own->next_model = trail->model + 1;
    return true;
}
