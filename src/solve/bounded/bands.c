#include "solve/bounded/bands.h"

#include "solve/bounded/shuffles.h"
#include "solve/pair.h"

enum {
    PAIRS = LW_BAND_ROWS / 2,
    MOST_PLACES = 1 << 21,
    MOST_SHUFFLES_PER_COLUMN = 2,
    MOST_PLACES_PER_ENTRY = 2, /* a few long rows among short ones would be mostly padding */
};

typedef int64_t pair_mask __attribute__((vector_size(sizeof(lw_pair))));

static uint32_t count_columns(const lw_mdp *rows, uint32_t band)
{
    uint32_t longest = 1;
    for (uint32_t row = band * LW_BAND_ROWS; row < (band + 1) * LW_BAND_ROWS; row++) {
        uint32_t length = rows->first_entry[row + 1] - rows->first_entry[row];
        longest = length > longest ? length : longest;
    }
    return longest - 1;
}

/* Padding weighs nothing. It reads the row itself, which counts as a successor anyway; but a reward
 * may be infinite there. */
static void write_row(lw_bands *bands, const double *weights, uint32_t row)
{
    const lw_mdp *rows = &bands->part->rows;
    uint32_t padding = isinf(bands->part->full) ? LW_ROW_ZERO : row;
    uint32_t band = row / LW_BAND_ROWS, place = row % LW_BAND_ROWS;
    uint32_t entry = rows->first_entry[row], last = rows->first_entry[row + 1] - 1;
    for (uint32_t column = bands->first_column[band]; column < bands->first_column[band + 1];
         column++, entry++) {
        bool moves = entry < last && rows->target[entry] != row;
        bands->target[column][place] = moves ? rows->target[entry] : padding;
        bands->weight[column][place] = moves ? weights[rows->weight[entry]] : 0;
    }
}

/* Returns how many columns the bands have together. */
static size_t place_columns(lw_bands *bands, uint32_t count)
{
    for (uint32_t band = 1; band < count; band++)
        bands->first_column[band + 1] =
            bands->first_column[band] + count_columns(&bands->part->rows, band);
    return bands->first_column[count];
}

static bool write_columns(lw_bands *bands, const double *weights, uint32_t count, lw_error *err)
{
    size_t columns = place_columns(bands, count);
    if (!LW_RESERVE(bands->part->context, bands->target, columns + 1, err) ||
        !LW_RESERVE(bands->part->context, bands->weight, columns + 1, err))
        return false;
    for (uint32_t row = LW_BAND_ROWS; row < count * LW_BAND_ROWS; row++)
        write_row(bands, weights, row);
    return true;
}

bool lw_bands_init(lw_bands *bands, const lw_subproblem *part, const double *weights, lw_error *err)
{
    const lw_mdp *rows = &part->rows;
    uint32_t count = rows->state_count / LW_BAND_ROWS;
    *bands = (lw_bands){.part = part};
    if (count < 2 || rows->entry_count > MOST_PLACES)
        return true;
    if (!LW_RESERVE(part->context, bands->first_column, count + 1, err))
        return false;
    size_t columns = place_columns(bands, count), places = columns * LW_BAND_ROWS;
    if (places > MOST_PLACES || places > (size_t)MOST_PLACES_PER_ENTRY * rows->entry_count)
        return true;
    if (!LW_RESERVE(part->context, bands->loop, rows->state_count, err))
        return false;
    for (uint32_t row = LW_BAND_ROWS; row < count * LW_BAND_ROWS; row++)
        bands->loop[row] = weights[rows->weight[rows->first_entry[row + 1] - 1]];
#ifdef LW_SHUFFLES
    if (!lw_shuffles_init(bands, weights, MOST_SHUFFLES_PER_COLUMN * columns, err))
        return false;
#endif
    return bands->shuffle || write_columns(bands, weights, count, err);
}

void lw_bands_clear(lw_bands *bands)
{
    lw_free(bands->first_column);
    lw_free(bands->target);
    lw_free(bands->shuffle);
    lw_free(bands->weight);
    lw_free(bands->loop);
}

/* lw_raised, for two. */
LW_INLINE lw_pair raised(lw_pair value)
{
    const lw_pair one = {1, 1};
    pair_mask positive = value > (lw_pair){0, 0};
    return lw_pair_max(value,
                       (lw_pair)(((pair_mask)one & positive) | ((pair_mask)value & ~positive)));
}

LW_INLINE bool run_bands(lw_bands bands, const double *before, double *after, uint32_t first,
                         uint32_t end, bool probability)
{
    const lw_pair below_full = {bands.part->below_full, bands.part->below_full};
    pair_mask changed = {0, 0};
    for (uint32_t row = first; row < end; row += LW_BAND_ROWS) {
        const lw_pair *own = (const lw_pair *)&before[row];
        const lw_pair *loop = (const lw_pair *)&bands.loop[row];
        lw_pair sum[PAIRS], least[PAIRS];
        for (size_t i = 0; i < PAIRS; i++) {
            least[i] = own[i];
            sum[i] = loop[i] * own[i];
        }
        const uint32_t *columns = &bands.first_column[row / LW_BAND_ROWS];
        for (uint32_t column = columns[0]; column < columns[1]; column++) {
            const uint32_t *target = bands.target[column];
            for (size_t i = 0; i < PAIRS; i++) {
                lw_pair value = {before[target[2 * i]], before[target[2 * i + 1]]};
                least[i] = lw_pair_min(least[i], value);
                sum[i] += ((const lw_pair *)bands.weight[column])[i] * value;
            }
        }
        for (size_t i = 0; i < PAIRS; i++) {
            lw_pair value = raised(
                probability ? lw_pair_max(least[i], lw_pair_min(sum[i], below_full)) : sum[i]);
            changed |= value != own[i];
            ((lw_pair *)&after[row])[i] = value;
        }
    }
    return changed[0] | changed[1];
}

LW_SIMD static bool run_any(const lw_bands *bands, const double *before, double *after,
                            uint32_t first, uint32_t end)
{
    return lw_measure_is_reward(bands->part->phase->query->measure)
               ? run_bands(*bands, before, after, first, end, false)
               : run_bands(*bands, before, after, first, end, true);
}

bool lw_bands_run(const lw_bands *bands, const double *before, double *after, uint32_t first,
                  uint32_t end)
{
#ifdef LW_SHUFFLES
    if (bands->shuffle)
        return lw_shuffles_run(bands, before, after, first, end);
#endif
    return run_any(bands, before, after, first, end);
}
