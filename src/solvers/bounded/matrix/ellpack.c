/* A page is a list of words:
 *
 *   band   = the number of choices, choice...
 *   choice = the number of columns, [the vector that it earns], column...
 *   column = 2 * its vector of weights + 1, a target      if its targets are consecutive
 *          | 2 * its vector of weights, a target per row
 *
 * The terms of a ctmc may be added in any order, so its bands are cut along diagonals where that
 * is cheaper. Each half of a diagonal reads consecutive values, and some of them weigh nothing.
 *
 *   band     = the numbers of diagonals and of columns, the vector that constant rows add,
 *              the vector of its loops, diagonal..., column...
 *   diagonal = its vector of weights, the first target of each half
 *   column   = its vector of weights, a target per row
 *
 * There a vector is given by its first double. Equal vectors are mostly stored once, which keeps
 * them in the cache. */
#include "solvers/bounded/matrix/ellpack.h"

#include <glib.h>

#include "solvers/pair.h"

enum {
    PAIRS = LW_SLICE_ROWS / 2,
    PAGE_BANDS = LW_PAGE_ROWS / LW_SLICE_ROWS,
    RECENT_BITS = 9,
    HALF_ROWS = LW_SLICE_ROWS / 2,
    DIAGONALS_PER_COLUMN = 2, /* that cost no more */
    MOST_DIAGONALS = 32,
};

#define EACH_ROW(i) for (size_t i = 0; i < LW_SLICE_ROWS; i++) // NOLINT
#define EACH_HALF(i) for (size_t i = 0; i < 2; i++)            // NOLINT
#define EACH_PAIR(i) for (size_t i = 0; i < PAIRS; i++)        // NOLINT

typedef int64_t pair_mask __attribute__((vector_size(sizeof(lw_pair))));
typedef double half_band __attribute__((vector_size(2 * sizeof(lw_pair)), aligned(8), may_alias));
typedef int64_t half_mask __attribute__((vector_size(sizeof(half_band))));

typedef union {
    double of_row[LW_SLICE_ROWS];
    uint64_t bits[LW_SLICE_ROWS];
    lw_pair pairs[PAIRS];
} vector;

typedef struct lw_ellpack_page {
    vector *vectors; /* `words` follows them in the same array */
    uint32_t *words; /* it begins with where each band does */
} lw_ellpack_page;

typedef struct {
    const lw_subproblem *part;
    const lw_submatrix *slab;
    lw_ellpack_page draft;
    size_t word_count, vector_count;
    uint32_t recent[1 << RECENT_BITS]; /* a vector for each hash */
} page_writer;

/* The index of a vector equal to the one after the last, which is kept if it is new. */
static uint32_t share_vector(page_writer *w)
{
    const vector *fresh = &w->draft.vectors[w->vector_count];
    uint64_t hash = 0, difference = 0;
    EACH_ROW (i)
        hash = (hash << 11 | hash >> 53) + fresh->bits[i];
    uint32_t *known = &w->recent[(hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> (64 - RECENT_BITS)];
    EACH_ROW (i)
        difference |= w->draft.vectors[*known].bits[i] ^ fresh->bits[i];
    if (difference || *known == w->vector_count)
        *known = (uint32_t)w->vector_count++;
    return *known;
}

/* Padding weighs nothing. It reads a successor, which leaves their least as it is; but a reward may
 * be infinite there. Returns whether the targets are consecutive. */
static bool draft_column(page_writer *w, const uint32_t *first, const uint32_t *length,
                         uint32_t column)
{
    const lw_submatrix *slab = w->slab;
    uint32_t *targets = &w->draft.words[w->word_count + 1];
    bool consecutive = true, reward = isinf(w->part->full);
    EACH_ROW (i) {
        bool real = column < length[i];
        uint32_t entry = first[i] + (real ? column : 0);
        targets[i] = real || !reward ? slab->rows.target[entry] : LW_ROW_ZERO;
        w->draft.vectors[w->vector_count].of_row[i] = real ? slab->chance[entry] : 0;
        consecutive &= targets[i] == targets[0] + i;
    }
    return consecutive;
}

/* For so many more columns or diagonals, the words around them, and the first of the next band. */
static bool make_room(page_writer *w, size_t columns, lw_error *err)
{
    size_t words = w->word_count + 4 + columns * (1 + LW_SLICE_ROWS);
    size_t vectors = w->vector_count + columns + 1;
    if (words > INT32_MAX || vectors > UINT32_MAX / LW_SLICE_ROWS)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    return LW_RESERVE(w->part->context, w->draft.words, words, err) &&
           LW_RESERVE(w->part->context, w->draft.vectors, vectors, err);
}

/* `choices` has one of each row. */
static bool write_choice(page_writer *w, const uint32_t *choices, lw_error *err)
{
    const lw_submatrix *slab = w->slab;
    uint32_t first[LW_SLICE_ROWS], length[LW_SLICE_ROWS], columns = 0;
    EACH_ROW (i) {
        first[i] = slab->rows.first_entry[choices[i]];
        length[i] = slab->rows.first_entry[choices[i] + 1] - first[i];
        columns = MAX(columns, length[i]);
    }
    if (!make_room(w, columns, err))
        return false;
    w->draft.words[w->word_count++] = columns;
    if (slab->earned) {
        EACH_ROW (i)
            w->draft.vectors[w->vector_count].of_row[i] = slab->earned[choices[i]];
        w->draft.words[w->word_count++] = share_vector(w);
    }
    for (uint32_t column = 0; column < columns; column++) {
        bool consecutive = draft_column(w, first, length, column);
        w->draft.words[w->word_count] = 2 * share_vector(w) + consecutive;
        w->word_count += 1 + (consecutive ? 1 : LW_SLICE_ROWS);
    }
    return true;
}

/* A row with fewer choices repeats its last, and so does a page with fewer rows. */
static bool write_band(page_writer *w, uint32_t row, uint32_t end, lw_error *err)
{
    const uint32_t *first_choice = w->slab->rows.first_choice;
    uint32_t choices[LW_SLICE_ROWS], last[LW_SLICE_ROWS], most = 0;
    EACH_ROW (i) {
        size_t at = MIN(row + i, end - 1) - w->slab->first_row;
        choices[i] = first_choice[at];
        last[i] = first_choice[at + 1] - 1;
        most = MAX(most, last[i] + 1 - choices[i]);
    }
    w->draft.words[w->word_count++] = most;
    for (; most > 0; most--) {
        if (!write_choice(w, choices, err))
            return false;
        EACH_ROW (i)
            choices[i] += choices[i] < last[i];
    }
    return true;
}

typedef struct {
    uint32_t count;
    uint32_t start[2][MOST_DIAGONALS]; /* of each half; 0 until it is taken */
    vector weights[MOST_DIAGONALS];
    vector constant;
} diagonals;

/* Returns false if the entries need more than `most`. No diagonal may read LW_ROW_FULL, which is
 * infinite for a reward. */
static bool find_diagonals(const page_writer *w, const uint32_t *first, const uint32_t *length,
                           uint32_t most, diagonals *found)
{
    size_t room = lw_round_to_slices(w->part->row_count);
    found->count = 0;
    found->constant = (vector){0};
    EACH_ROW (i)
        for (uint32_t e = first[i]; e < first[i] + length[i]; e++) {
            size_t target = w->slab->rows.target[e], start = target - i % HALF_ROWS, d = 0;
            if (target < LW_FIRST_ROW) {
                found->constant.of_row[i] += target ? w->slab->chance[e] * w->part->full : 0;
                continue;
            }
            uint32_t *starts = found->start[i / HALF_ROWS];
            while (d < found->count && starts[d] != start && starts[d])
                d++;
            if (d == most || target < LW_FIRST_ROW + i % HALF_ROWS || start + HALF_ROWS > room)
                return false;
            if (d == found->count) {
                found->weights[found->count++] = (vector){0};
                found->start[0][d] = found->start[1][d] = 0;
            }
            starts[d] = (uint32_t)start;
            found->weights[d].of_row[i] += w->slab->chance[e];
        }
    return true;
}

static void write_weights(page_writer *w, const vector *weights)
{
    w->draft.vectors[w->vector_count] = *weights;
    w->draft.words[w->word_count++] = LW_SLICE_ROWS * share_vector(w);
}

/* Rows after the last have no entries, and so are 0. */
static bool write_uniformised(page_writer *w, uint32_t row, uint32_t end, lw_error *err)
{
    uint32_t first[LW_SLICE_ROWS] = {0}, length[LW_SLICE_ROWS] = {0}, columns = 0;
    vector loops = {0};
    for (uint32_t i = 0; i < MIN(LW_SLICE_ROWS, end - row); i++) {
        first[i] = lw_submatrix_first_entry(w->slab, row + i);
        if (w->slab->rows.target[first[i]] == row + i)
            loops.of_row[i] = w->slab->chance[first[i]++];
        length[i] = lw_submatrix_first_entry(w->slab, row + i + 1) - first[i];
        columns = MAX(columns, length[i]);
    }
    diagonals found;
    if (find_diagonals(w, first, length, MIN(columns * DIAGONALS_PER_COLUMN + 1, MOST_DIAGONALS),
                       &found)) {
        columns = 0;
    } else {
        found.count = 0;
        found.constant = (vector){0};
    }
    if (!make_room(w, (size_t)found.count + columns + 1, err))
        return false;
    w->draft.words[w->word_count++] = found.count;
    w->draft.words[w->word_count++] = columns;
    write_weights(w, &found.constant);
    write_weights(w, &loops);
    for (uint32_t d = 0; d < found.count; d++) {
        write_weights(w, &found.weights[d]);
        EACH_HALF (i)
            w->draft.words[w->word_count++] = MAX(found.start[i][d], LW_FIRST_ROW);
    }
    for (uint32_t column = 0; column < columns; column++) {
        draft_column(w, first, length, column);
        w->draft.words[w->word_count] = LW_SLICE_ROWS * share_vector(w);
        w->word_count += 1 + LW_SLICE_ROWS;
    }
    return true;
}

/* The draft has grown ahead of need. */
static bool copy_draft(const page_writer *w, lw_ellpack_page *page, lw_error *err)
{
    size_t word_bytes = w->word_count * sizeof *page->words;
    if (!LW_RESERVE(w->part->context, page->vectors,
                    w->vector_count + word_bytes / sizeof(vector) + 1, err))
        return false;
    memcpy(page->vectors, w->draft.vectors, w->vector_count * sizeof(vector));
    page->words = memcpy(&page->vectors[w->vector_count], w->draft.words, word_bytes);
    return true;
}

bool lw_ellpack_write_page(const lw_ellpack *bands, size_t page, const lw_submatrix *slab,
                           lw_error *err)
{
    uint32_t first = (uint32_t)page * LW_PAGE_ROWS, end = lw_page_end(bands->part, page);
    page_writer w = {bands->part, slab,
                     .word_count = lw_round_to_slices(end - first) / LW_SLICE_ROWS};
    size_t entries = lw_submatrix_first_entry(slab, end) - lw_submatrix_first_entry(slab, first);
    bool ok = LW_RESERVE(bands->part->context, w.draft.words, w.word_count + 2 * entries, err);
    for (size_t row = first; ok && row < end; row += LW_SLICE_ROWS) {
        w.draft.words[row / LW_SLICE_ROWS % PAGE_BANDS] = (uint32_t)w.word_count;
        ok = (w.part->model->rates ? write_uniformised : write_band)(&w, (uint32_t)row, end, err);
    }
    ok = ok && copy_draft(&w, &bands->pages[page], err);
    lw_free(w.draft.vectors);
    lw_free(w.draft.words);
    return ok;
}

bool lw_ellpack_init(lw_ellpack *bands, const lw_subproblem *part, lw_error *err)
{
    *bands = (lw_ellpack){.part = part, .page_count = lw_page_count(part)};
    return LW_RESERVE(part->context, bands->pages, bands->page_count, err);
}

void lw_ellpack_clear(lw_ellpack *bands)
{
    for (size_t page = 0; bands->pages && page < bands->page_count; page++)
        lw_free(bands->pages[page].vectors);
    lw_free(bands->pages);
}

/* Computing */

typedef struct {
    const uint32_t *word; /* the next */
    const vector *vectors;
    const double *before;
    lw_pair below_full;
    bool earns;
    bool probability, maximize; /* constants in each copy of the loop */
} reader;

LW_INLINE lw_pair load_pair(const double *values)
{
    lw_pair pair;
    memcpy(&pair, values, sizeof pair);
    return pair;
}

/* Returns its weights. */
LW_INLINE const lw_pair *read_column(reader *in, lw_pair *value)
{
    uint32_t head = *in->word;
    const uint32_t *target = in->word + 1;
    if (head % 2) {
        EACH_PAIR (i)
            value[i] = load_pair(&in->before[*target] + 2 * i);
        in->word += 2;
    } else {
        EACH_PAIR (i)
            value[i] = (lw_pair){in->before[target[2 * i]], in->before[target[2 * i + 1]]};
        in->word += 1 + LW_SLICE_ROWS;
    }
    return in->vectors[head / 2].pairs;
}

/* The digits are those of the kernel for several lanes. */
LW_INLINE void weigh_choice(reader *in, lw_pair *sum)
{
    uint32_t columns = *in->word++;
    const vector *earned = !in->probability && in->earns ? &in->vectors[*in->word++] : NULL;
    const lw_pair *weight = read_column(in, sum);
    if (columns > 1) {
        lw_pair least[PAIRS], value[PAIRS];
        EACH_PAIR (i) {
            least[i] = sum[i];
            sum[i] *= weight[i];
        }
        while (--columns) {
            weight = read_column(in, value);
            EACH_PAIR (i) {
                least[i] = lw_pair_min(least[i], value[i]);
                sum[i] += weight[i] * value[i];
            }
        }
        if (in->probability)
            EACH_PAIR (i)
                sum[i] = lw_pair_max(least[i], lw_pair_min(sum[i], in->below_full));
    }
    if (earned)
        EACH_PAIR (i)
            sum[i] += earned->pairs[i];
}

/* lw_avoid_underflow, for two. */
LW_INLINE lw_pair raised(lw_pair value)
{
    const lw_pair one = {1, 1};
    pair_mask positive = value > (lw_pair){0, 0};
    return lw_pair_max(value,
                       (lw_pair)(((pair_mask)one & positive) | ((pair_mask)value & ~positive)));
}

LW_INLINE void weigh_band(reader *in, lw_pair *best)
{
    uint32_t choices = *in->word++;
    weigh_choice(in, best);
    while (--choices) {
        lw_pair value[PAIRS];
        weigh_choice(in, value);
        EACH_PAIR (i)
            best[i] =
                in->maximize ? lw_pair_max(best[i], value[i]) : lw_pair_min(best[i], value[i]);
    }
    EACH_PAIR (i)
        best[i] = raised(best[i]);
}

static bool store_some(const lw_step_arrays *arrays, const vector *band, size_t first, size_t end)
{
    bool changed = false;
    for (size_t row = first; row < end; row++) {
        changed |= band->of_row[row % LW_SLICE_ROWS] != arrays->last[row];
        arrays->after[row] = band->of_row[row % LW_SLICE_ROWS];
    }
    return changed;
}

LW_INLINE bool run_bands(reader in, bool probability, bool maximize, const lw_step_arrays *arrays,
                         size_t first, size_t end)
{
    in.probability = probability;
    in.maximize = maximize;
    const double *last = arrays->last;
    double *after = arrays->after;
    pair_mask changed = {0, 0};
    for (size_t row = first / LW_SLICE_ROWS * LW_SLICE_ROWS; row < end; row += LW_SLICE_ROWS) {
        lw_pair best[PAIRS];
        weigh_band(&in, best);
        if (row < first || row + LW_SLICE_ROWS > end) {
            vector band = {.pairs = {best[0], best[1], best[2], best[3]}};
            changed[0] |= store_some(arrays, &band, MAX(row, first), MIN(row + LW_SLICE_ROWS, end));
            continue;
        }
        EACH_PAIR (i) {
            changed |= best[i] != ((const lw_pair *)&last[row])[i];
            ((lw_pair *)&after[row])[i] = best[i];
        }
    }
    return changed[0] | changed[1];
}

LW_INLINE const half_band *half_at(const double *values, size_t first)
{
    return (const half_band *)&values[first];
}

/* The graph has settled which values of a ctmc are exact, so its rows are bare sums. Those that are
 * about to underflow become 0. */
LW_INLINE bool run_uniformised(reader in, double *after, size_t first, size_t end)
{
    const double *weights = in.vectors->of_row, *from = in.before;
    const uint32_t *word = in.word;
    half_mask changed = {0};
    for (size_t row = first / LW_SLICE_ROWS * LW_SLICE_ROWS; row < end; row += LW_SLICE_ROWS) {
        uint32_t diagonal_count = word[0], column_count = word[1];
        half_band old[2], sum[2];
        EACH_HALF (i) {
            old[i] = *half_at(from + i * HALF_ROWS, row);
            sum[i] = *half_at(weights + i * HALF_ROWS, word[2]) +
                     *half_at(weights + i * HALF_ROWS, word[3]) * old[i];
        }
        for (word += 4; diagonal_count > 0; diagonal_count--, word += 3)
            EACH_HALF (i)
                sum[i] += *half_at(weights + i * HALF_ROWS, *word) * *half_at(from, word[1 + i]);
        for (; column_count > 0; column_count--, word += 1 + LW_SLICE_ROWS)
            EACH_HALF (i) {
                const uint32_t *to = word + 1 + i * HALF_ROWS;
                sum[i] += *half_at(weights + i * HALF_ROWS, *word) *
                          (half_band){from[to[0]], from[to[1]], from[to[2]], from[to[3]]};
            }
        EACH_HALF (i) {
            half_mask kept = (half_mask)sum[i] & (sum[i] * sum[i] >= 1);
            changed |= kept ^ (half_mask)old[i];
            ((half_band *)&after[row])[i] = (half_band)kept;
        }
    }
    return changed[0] | changed[1] | changed[2] | changed[3];
}

LW_SIMD static bool run_any(const lw_ellpack *bands, const lw_step_arrays *arrays, uint32_t first,
                            uint32_t end)
{
    const lw_subproblem *part = bands->part;
    const lw_ellpack_page *page = &bands->pages[first / LW_PAGE_ROWS];
    reader in = {&page->words[page->words[first / LW_SLICE_ROWS % PAGE_BANDS]], page->vectors,
                 arrays->before, .below_full = {part->below_full, part->below_full},
                 .earns = lw_subproblem_earns(part)};
    if (part->model->rates)
        return run_uniformised(in, arrays->after, first, end);
    bool maximize = part->phase->query->direction == LW_MAXIMIZE;
    if (lw_measure_is_reward(part->phase->query->measure))
        return maximize ? run_bands(in, false, true, arrays, first, end)
                        : run_bands(in, false, false, arrays, first, end);
    return maximize ? run_bands(in, true, true, arrays, first, end)
                    : run_bands(in, true, false, arrays, first, end);
}

bool lw_ellpack_step(const lw_ellpack *bands, const lw_step_arrays *arrays, uint32_t first,
                     uint32_t end)
{
    bool changed = run_any(bands, arrays, first, end);
    if (arrays->mirror)
        memcpy(&arrays->mirror[first], &arrays->after[first], (end - first) * sizeof(double));
    return changed;
}
