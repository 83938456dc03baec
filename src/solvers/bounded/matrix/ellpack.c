/* A page is a list of words:
 *
 *   slice  = the number of choices, choice...
 *   choice = the number of columns, [the vector that it earns], column...
 *   column = 2 * its vector of weights + 1, a target      if its targets are consecutive
 *          | 2 * its vector of weights, a target per row
 *
 * The terms of a ctmc may be added in any order, so its slices are cut along diagonals where that
 * is cheaper. Each half of a diagonal reads consecutive values, and some of them weigh nothing.
 *
 *   slice    = the numbers of diagonals and of columns, the vector that constant rows add,
 *              the vector of its loops, diagonal..., column...
 *   diagonal = its vector of weights, the first target of each half
 *   column   = its vector of weights, a target per row
 *
 * There a vector is given by its first double. Equal vectors are mostly stored once, which keeps
 * them in the cache. */
#include "solvers/bounded/matrix/ellpack.h"

#include <assert.h>

#include "solvers/pair.h"

enum {
    PAIRS = LW_SLICE_ROWS / 2,
    PAGE_SLICES = LW_PAGE_ROWS / LW_SLICE_ROWS,
    RECENT_BITS = 9,
    HALF_ROWS = LW_SLICE_ROWS / 2,
    DIAGONALS_PER_COLUMN = 2, /* that cost no more */
    MOST_DIAGONALS = 32,
};

#define EACH_ROW(i) for (size_t i = 0; i < LW_SLICE_ROWS; i++) // NOLINT
#define EACH_HALF(i) for (size_t i = 0; i < 2; i++)            // NOLINT
#define EACH_PAIR(i) for (size_t i = 0; i < PAIRS; i++)        // NOLINT

typedef int64_t pair_mask __attribute__((vector_size(sizeof(lw_pair))));
typedef double half_slice __attribute__((vector_size(2 * sizeof(lw_pair)), aligned(8), may_alias));
typedef int64_t half_mask __attribute__((vector_size(sizeof(half_slice))));

typedef union {
    double of_row[LW_SLICE_ROWS];
    uint64_t bits[LW_SLICE_ROWS];
    lw_pair pairs[PAIRS];
} vector;

typedef struct lw_ellpack_page {
    vector *vectors; /* `words` follows them in the same array */
    uint32_t *words; /* it begins with the offset of each slice */
} lw_ellpack_page;

typedef struct {
    const lw_subproblem *sub;
    const lw_submatrix *csr;
    lw_ellpack_page buffer;
    size_t word_count, vector_count;
    uint32_t recent[1 << RECENT_BITS]; /* a vector for each hash */
} page_writer;

/* Interns the vector that has been written after the last one, and returns its index. */
static uint32_t intern_vector(page_writer *w)
{
    const vector *fresh = &w->buffer.vectors[w->vector_count];
    uint64_t hash = 0, difference = 0;
    EACH_ROW (i)
        hash = (hash << 11 | hash >> 53) + fresh->bits[i];
    uint32_t *known = &w->recent[(hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> (64 - RECENT_BITS)];
    EACH_ROW (i)
        difference |= w->buffer.vectors[*known].bits[i] ^ fresh->bits[i];
    if (difference || *known == w->vector_count)
        *known = (uint32_t)w->vector_count++;
    return *known;
}

/* Padding has probability 0. It reads a real successor, which does not change their minimum; but
 * for a reward it reads row 0, as 0 times infinity is NaN. Returns whether the targets are
 * consecutive. */
static bool fill_column(page_writer *w, const uint32_t *first, const uint32_t *length,
                        uint32_t column)
{
    const lw_submatrix *csr = w->csr;
    uint32_t *targets = &w->buffer.words[w->word_count + 1];
    bool consecutive = true, reward = isinf(w->sub->full);
    EACH_ROW (i) {
        bool real = column < length[i];
        uint32_t entry = first[i] + (real ? column : 0);
        targets[i] = real || !reward ? csr->rows.target[entry] : LW_ROW_ZERO;
        w->buffer.vectors[w->vector_count].of_row[i] = real ? csr->probability[entry] : 0;
        consecutive &= targets[i] == targets[0] + i;
    }
    return consecutive;
}

/* Room for so many columns or diagonals, their headers, and the first word of the next slice. */
static bool reserve_columns(page_writer *w, size_t columns, lw_error *err)
{
    size_t words = w->word_count + 4 + columns * (1 + LW_SLICE_ROWS);
    size_t vectors = w->vector_count + columns + 1;
    if (words > INT32_MAX || vectors > UINT32_MAX / LW_SLICE_ROWS)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    return LW_RESERVE(w->sub->context, w->buffer.words, words, err) &&
           LW_RESERVE(w->sub->context, w->buffer.vectors, vectors, err);
}

/* `choices` has one of each row. */
static bool write_choice(page_writer *w, const uint32_t *choices, lw_error *err)
{
    const lw_submatrix *csr = w->csr;
    uint32_t first[LW_SLICE_ROWS], length[LW_SLICE_ROWS], columns = 0;
    EACH_ROW (i) {
        first[i] = csr->rows.first_entry[choices[i]];
        length[i] = csr->rows.first_entry[choices[i] + 1] - first[i];
        columns = MAX(columns, length[i]);
    }
    if (!reserve_columns(w, columns, err))
        return false;
    w->buffer.words[w->word_count++] = columns;
    if (csr->earned) {
        EACH_ROW (i)
            w->buffer.vectors[w->vector_count].of_row[i] = csr->earned[choices[i]];
        w->buffer.words[w->word_count++] = intern_vector(w);
    }
    for (uint32_t column = 0; column < columns; column++) {
        bool consecutive = fill_column(w, first, length, column);
        w->buffer.words[w->word_count] = 2 * intern_vector(w) + consecutive;
        w->word_count += 1 + (consecutive ? 1 : LW_SLICE_ROWS);
    }
    return true;
}

/* A row with fewer choices repeats its last, and so does a page with fewer rows. */
static bool write_slice(page_writer *w, uint32_t row, uint32_t end, lw_error *err)
{
    const uint32_t *first_choice = w->csr->rows.first_choice;
    uint32_t choices[LW_SLICE_ROWS], last[LW_SLICE_ROWS], most = 0;
    EACH_ROW (i) {
        size_t at = MIN(row + i, end - 1) - w->csr->first_row;
        choices[i] = first_choice[at];
        last[i] = first_choice[at + 1] - 1;
        most = MAX(most, last[i] + 1 - choices[i]);
    }
    w->buffer.words[w->word_count++] = most;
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
    size_t room = lw_round_to_slices(w->sub->row_count);
    found->count = 0;
    found->constant = (vector){0};
    EACH_ROW (i)
        for (uint32_t e = first[i]; e < first[i] + length[i]; e++) {
            size_t target = w->csr->rows.target[e], start = target - i % HALF_ROWS, d = 0;
            if (target < LW_FIRST_ROW) {
                found->constant.of_row[i] += target ? w->csr->probability[e] * w->sub->full : 0;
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
            found->weights[d].of_row[i] += w->csr->probability[e];
        }
    return true;
}

static void write_weights(page_writer *w, const vector *weights)
{
    w->buffer.vectors[w->vector_count] = *weights;
    w->buffer.words[w->word_count++] = LW_SLICE_ROWS * intern_vector(w);
}

/* Rows after the last have no entries, and so are 0. */
static bool write_uniformised(page_writer *w, uint32_t row, uint32_t end, lw_error *err)
{
    uint32_t first[LW_SLICE_ROWS] = {0}, length[LW_SLICE_ROWS] = {0}, columns = 0;
    vector loops = {0};
    for (uint32_t i = 0; i < MIN(LW_SLICE_ROWS, end - row); i++) {
        first[i] = lw_submatrix_first_entry(w->csr, row + i);
        if (w->csr->rows.target[first[i]] == row + i)
            loops.of_row[i] = w->csr->probability[first[i]++];
        length[i] = lw_submatrix_first_entry(w->csr, row + i + 1) - first[i];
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
    if (!reserve_columns(w, (size_t)found.count + columns + 1, err))
        return false;
    w->buffer.words[w->word_count++] = found.count;
    w->buffer.words[w->word_count++] = columns;
    write_weights(w, &found.constant);
    write_weights(w, &loops);
    for (uint32_t d = 0; d < found.count; d++) {
        write_weights(w, &found.weights[d]);
        EACH_HALF (i)
            w->buffer.words[w->word_count++] = MAX(found.start[i][d], LW_FIRST_ROW);
    }
    for (uint32_t column = 0; column < columns; column++) {
        fill_column(w, first, length, column);
        w->buffer.words[w->word_count] = LW_SLICE_ROWS * intern_vector(w);
        w->word_count += 1 + LW_SLICE_ROWS;
    }
    return true;
}

/* The buffer is larger than needed. */
static bool copy_buffer(const page_writer *w, lw_ellpack_page *page, lw_error *err)
{
    size_t word_bytes = w->word_count * sizeof *page->words;
    if (!LW_RESERVE(w->sub->context, page->vectors,
                    w->vector_count + word_bytes / sizeof(vector) + 1, err))
        return false;
    memcpy(page->vectors, w->buffer.vectors, w->vector_count * sizeof(vector));
    page->words = memcpy(&page->vectors[w->vector_count], w->buffer.words, word_bytes);
    return true;
}

bool lw_ellpack_write_page(const lw_ellpack *ellpack, size_t page, const lw_submatrix *csr,
                           lw_error *err)
{
    uint32_t first = (uint32_t)page * LW_PAGE_ROWS, end = lw_page_end(ellpack->sub, page);
    page_writer w = {ellpack->sub, csr,
                     .word_count = lw_round_to_slices(end - first) / LW_SLICE_ROWS};
    size_t entries = lw_submatrix_first_entry(csr, end) - lw_submatrix_first_entry(csr, first);
    bool ok = LW_RESERVE(ellpack->sub->context, w.buffer.words, w.word_count + 2 * entries, err);
    for (size_t row = first; ok && row < end; row += LW_SLICE_ROWS) {
        w.buffer.words[row / LW_SLICE_ROWS % PAGE_SLICES] = (uint32_t)w.word_count;
        ok = (w.sub->model->rates ? write_uniformised : write_slice)(&w, (uint32_t)row, end, err);
    }
    ok = ok && copy_buffer(&w, &ellpack->pages[page], err);
    lw_free(w.buffer.vectors);
    lw_free(w.buffer.words);
    return ok;
}

bool lw_ellpack_init(lw_ellpack *ellpack, const lw_subproblem *sub, lw_error *err)
{
    *ellpack = (lw_ellpack){.sub = sub, .page_count = lw_page_count(sub)};
    return LW_RESERVE(sub->context, ellpack->pages, ellpack->page_count, err);
}

void lw_ellpack_clear(lw_ellpack *ellpack)
{
    for (size_t page = 0; ellpack->pages && page < ellpack->page_count; page++)
        lw_free(ellpack->pages[page].vectors);
    lw_free(ellpack->pages);
}

/* One step */

typedef struct {
    const uint32_t *word; /* the next */
    const vector *vectors;
    const double *before;
    lw_pair below_full;
    bool earns;
    bool is_probability, maximize; /* constants in each copy of the loop */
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

/* Gives the same bits as choice_value in kernel.c. */
LW_INLINE void choice_value(reader *in, lw_pair *sum)
{
    uint32_t columns = *in->word++;
    const vector *earned = !in->is_probability && in->earns ? &in->vectors[*in->word++] : NULL;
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
        if (in->is_probability)
            EACH_PAIR (i)
                sum[i] = lw_pair_max(least[i], lw_pair_min(sum[i], in->below_full));
    }
    if (earned)
        EACH_PAIR (i)
            sum[i] += earned->pairs[i];
}

/* lw_avoid_underflow, for two. */
LW_INLINE lw_pair avoid_underflow(lw_pair value)
{
    const lw_pair one = {1, 1};
    pair_mask positive = value > (lw_pair){0, 0};
    return lw_pair_max(value,
                       (lw_pair)(((pair_mask)one & positive) | ((pair_mask)value & ~positive)));
}

LW_INLINE void backup_slice(reader *in, lw_pair *best)
{
    uint32_t choices = *in->word++;
    choice_value(in, best);
    while (--choices) {
        lw_pair value[PAIRS];
        choice_value(in, value);
        EACH_PAIR (i)
            best[i] =
                in->maximize ? lw_pair_max(best[i], value[i]) : lw_pair_min(best[i], value[i]);
    }
    EACH_PAIR (i)
        best[i] = avoid_underflow(best[i]);
}

static bool store_partial_slice(const lw_step_arrays *arrays, const vector *slice, size_t first,
                                size_t end)
{
    bool changed = false;
    for (size_t row = first; row < end; row++) {
        changed |= slice->of_row[row % LW_SLICE_ROWS] != arrays->last[row];
        arrays->after[row] = slice->of_row[row % LW_SLICE_ROWS];
    }
    return changed;
}

LW_INLINE bool step_slices(reader in, bool is_probability, bool maximize,
                           const lw_step_arrays *arrays, size_t first, size_t end)
{
    in.is_probability = is_probability;
    in.maximize = maximize;
    const double *last = arrays->last;
    double *after = arrays->after;
    pair_mask changed = {0, 0};
    for (size_t row = first / LW_SLICE_ROWS * LW_SLICE_ROWS; row < end; row += LW_SLICE_ROWS) {
        lw_pair best[PAIRS];
        backup_slice(&in, best);
        if (row < first || row + LW_SLICE_ROWS > end) {
            vector slice = {.pairs = {best[0], best[1], best[2], best[3]}};
            changed[0] |=
                store_partial_slice(arrays, &slice, MAX(row, first), MIN(row + LW_SLICE_ROWS, end));
            continue;
        }
        EACH_PAIR (i) {
            changed |= best[i] != ((const lw_pair *)&last[row])[i];
            ((lw_pair *)&after[row])[i] = best[i];
        }
    }
    return changed[0] | changed[1];
}

LW_INLINE const half_slice *half_at(const double *values, size_t first)
{
    return (const half_slice *)&values[first];
}

/* Graph analysis has fixed the exact values of a ctmc, so its rows are plain sums. Those that are
 * about to underflow become 0. */
LW_INLINE bool step_uniformised(reader in, double *after, size_t first, size_t end)
{
    const double *weights = in.vectors->of_row, *from = in.before;
    const uint32_t *word = in.word;
    half_mask changed = {0};
    for (size_t row = first / LW_SLICE_ROWS * LW_SLICE_ROWS; row < end; row += LW_SLICE_ROWS) {
        uint32_t diagonal_count = word[0], column_count = word[1];
        half_slice old[2], sum[2];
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
                          (half_slice){from[to[0]], from[to[1]], from[to[2]], from[to[3]]};
            }
        EACH_HALF (i) {
            half_mask kept = (half_mask)sum[i] & (sum[i] * sum[i] >= 1);
            changed |= kept ^ (half_mask)old[i];
            ((half_slice *)&after[row])[i] = (half_slice)kept;
        }
    }
    return changed[0] | changed[1] | changed[2] | changed[3];
}

LW_SIMD static bool step_rows(const lw_ellpack *ellpack, const lw_step_arrays *arrays,
                              uint32_t first, uint32_t end)
{
    const lw_subproblem *sub = ellpack->sub;
    const lw_ellpack_page *page = &ellpack->pages[first / LW_PAGE_ROWS];
    reader in = {&page->words[page->words[first / LW_SLICE_ROWS % PAGE_SLICES]], page->vectors,
                 arrays->before, .below_full = {sub->below_full, sub->below_full},
                 .earns = lw_subproblem_earns(sub)};
    if (sub->model->rates)
        return step_uniformised(in, arrays->after, first, end);
    bool maximize = sub->pass->query->direction == LW_MAXIMIZE;
    if (lw_measure_is_reward(sub->pass->query->measure))
        return maximize ? step_slices(in, false, true, arrays, first, end)
                        : step_slices(in, false, false, arrays, first, end);
    return maximize ? step_slices(in, true, true, arrays, first, end)
                    : step_slices(in, true, false, arrays, first, end);
}

bool lw_ellpack_step(const lw_ellpack *ellpack, const lw_step_arrays *arrays, uint32_t first,
                     uint32_t end)
{
    assert(first < end && first / LW_PAGE_ROWS == (end - 1) / LW_PAGE_ROWS);
    bool changed = step_rows(ellpack, arrays, first, end);
    if (arrays->mirror)
        memcpy(&arrays->mirror[first], &arrays->after[first], (end - first) * sizeof(double));
    return changed;
}
