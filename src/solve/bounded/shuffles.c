#include "solve/bounded/shuffles.h"

#ifdef LW_SHUFFLES
#include <glib.h>
#include <immintrin.h>

#include "base/hash.h"

enum { STRETCHES = 2, RECENT_WEIGHTS = 4096 };

typedef struct lw_shuffle {
    uint32_t first[STRETCHES];  /* row of each stretch, which has LW_BAND_ROWS */
    uint32_t weights;           /* in the bands' `weight` */
    uint8_t pick[LW_BAND_ROWS]; /* a place in the stretches; of no account where the weight is 0 */
} lw_shuffle;

/* The entries of a band that no column has yet. */
typedef struct {
    const lw_mdp *rows;
    uint32_t first_row;
    uint32_t entry[LW_BAND_ROWS];
} cursor;

/* The target of a row's next entry that is not a loop, or LW_NONE. */
static uint32_t next_target(cursor *at, uint32_t place)
{
    uint32_t row = at->first_row + place, last = at->rows->first_entry[row + 1] - 1;
    while (at->entry[place] < last && at->rows->target[at->entry[place]] == row)
        at->entry[place]++;
    return at->entry[place] < last ? at->rows->target[at->entry[place]] : LW_NONE;
}

/* Takes the next entry of each row, as far as the stretches reach. Returns whether there was any.
 */
static bool take_column(cursor *at, const double *weights, lw_shuffle *shuffle, double *weight)
{
    uint32_t targets[LW_BAND_ROWS];
    for (uint32_t place = 0; place < LW_BAND_ROWS; place++)
        targets[place] = next_target(at, place);
    memset(weight, 0, LW_BAND_ROWS * sizeof *weight);
    for (uint32_t stretch = 0; stretch < STRETCHES; stretch++) {
        uint32_t least = LW_NONE;
        for (uint32_t place = 0; place < LW_BAND_ROWS; place++)
            least = MIN(least, targets[place]);
        if (least == LW_NONE)
            return stretch > 0;
        uint32_t first = shuffle->first[stretch] = MIN(least, at->rows->state_count - LW_BAND_ROWS);
        for (uint32_t place = 0; place < LW_BAND_ROWS; place++) {
            if (targets[place] - first >= LW_BAND_ROWS)
                continue;
            shuffle->pick[place] = stretch * LW_BAND_ROWS + targets[place] - first;
            weight[place] = weights[at->rows->weight[at->entry[place]++]];
            targets[place] = LW_NONE;
        }
    }
    return true;
}

/* Columns share their weights where they are alike, which keeps more of them in the cache. `recent`
 * has an index per hash. Returns that of weights equal to those at `*count`, which it counts if
 * new. */
static uint32_t share_weights(double (*weight)[LW_BAND_ROWS], uint32_t *count, uint32_t *recent)
{
    uint64_t words[LW_BAND_ROWS], hash = 0;
    memcpy(words, weight[*count], sizeof words);
    for (uint32_t place = 0; place < LW_BAND_ROWS; place++)
        hash = lw_hash_mix(hash, words[place]);
    uint32_t *known = &recent[hash % RECENT_WEIGHTS];
    bool same = *known < *count;
    for (uint32_t place = 0; place < LW_BAND_ROWS; place++)
        same &= weight[*known][place] == weight[*count][place];
    if (!same)
        *known = (*count)++;
    return *known;
}

bool lw_shuffles_init(lw_bands *bands, const double *weights, size_t most_columns, lw_error *err)
{
    const lw_subproblem *part = bands->part;
    if (!__builtin_cpu_supports("avx512f"))
        return true;
    uint32_t columns = 0, distinct = 0, recent[RECENT_WEIGHTS] = {0};
    for (uint32_t band = 1; band < part->rows.state_count / LW_BAND_ROWS; band++) {
        cursor at = {.rows = &part->rows, .first_row = band * LW_BAND_ROWS};
        memcpy(at.entry, &part->rows.first_entry[at.first_row], sizeof at.entry);
        for (;; columns++) {
            if (!LW_RESERVE(part->context, bands->shuffle, columns + 1, err) ||
                !LW_RESERVE(part->context, bands->weight, distinct + 1, err))
                return false;
            if (!take_column(&at, weights, &bands->shuffle[columns], bands->weight[distinct]))
                break;
            bands->shuffle[columns].weights = share_weights(bands->weight, &distinct, recent);
        }
        if (columns > most_columns) {
            lw_free(g_steal_pointer(&bands->shuffle));
            lw_free(g_steal_pointer(&bands->weight));
            return true;
        }
        bands->first_column[band + 1] = columns;
    }
    return true;
}

#define WIDE __attribute__((target("avx512f")))

WIDE LW_INLINE bool run_shuffles(lw_bands bands, const double *before, double *after,
                                 uint32_t first, uint32_t end, bool probability)
{
    const __m512d zero = _mm512_setzero_pd(), one = _mm512_set1_pd(1);
    const __m512d below_full = _mm512_set1_pd(bands.part->below_full);
    unsigned changed = 0;
    uint32_t column = bands.first_column[first / LW_BAND_ROWS];
    for (uint32_t row = first; row < end; row += LW_BAND_ROWS) {
        __m512d own = _mm512_load_pd(&before[row]), least = own;
        __m512d sum = _mm512_load_pd(&bands.loop[row]) * own;
        for (uint32_t last = bands.first_column[row / LW_BAND_ROWS + 1]; column < last; column++) {
            const lw_shuffle *shuffle = &bands.shuffle[column];
            __m512d weight = _mm512_load_pd(bands.weight[shuffle->weights]);
            __mmask8 moves = _mm512_cmpneq_pd_mask(weight, zero);
            __m512d value =
                _mm512_maskz_permutex2var_pd(moves, _mm512_loadu_pd(&before[shuffle->first[0]]),
                                             _mm512_cvtepu8_epi64(_mm_loadu_si64(shuffle->pick)),
                                             _mm512_loadu_pd(&before[shuffle->first[1]]));
            least = _mm512_mask_min_pd(least, moves, least, value);
            sum += weight * value;
        }
        if (probability)
            sum = _mm512_max_pd(least, _mm512_min_pd(sum, below_full));
        sum = _mm512_mask_max_pd(sum, _mm512_cmplt_pd_mask(zero, sum), sum, one); /* lw_raised */
        changed |= _mm512_cmpneq_pd_mask(sum, own);
        _mm512_store_pd(&after[row], sum);
    }
    return changed;
}

WIDE bool lw_shuffles_run(const lw_bands *bands, const double *before, double *after,
                          uint32_t first, uint32_t end)
{
    return lw_measure_is_reward(bands->part->phase->query->measure)
               ? run_shuffles(*bands, before, after, first, end, false)
               : run_shuffles(*bands, before, after, first, end, true);
}

#endif
