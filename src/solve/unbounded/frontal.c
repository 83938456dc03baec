#include "solve/unbounded/frontal.h"

#include <glib.h>
#include <stdatomic.h>

#include "solve/unbounded/dense.h"

enum { TASK_NODES = 1024 }; /* the least piece that is worth a thread */

/* An entry of the policy, in the list of the first front that has one of its ends as a pivot. */
typedef struct {
    uint32_t source; /* a place */
    uint32_t next;   /* an entry plus 1, or 0 */
} listed_entry;

typedef struct {
    const lw_dissection *dissection;
    const lw_block *block;
    uint32_t *first_listed; /* per front */
    listed_entry *listed;
    lw_dense *matrices; /* per front, until its parent has taken what is left of it */
    double *factors;
    lw_quad *values; /* per place: a step's extras, then the reduced equation's, then a run's */
    atomic_int attempt;
    lw_error *err;
} solver;

/* The sum of a pivot's row, the division by it, the product, the addition and the substitution each
 * round once for each factor. The sum is taken in long doubles. */
double lw_frontal_error(const lw_dissection *dissection, const lw_block *block)
{
    double roundings = 5 * (double)(dissection->factor_count + block->node_count) +
                       (double)block->entry_count + 3.0 * block->node_count;
    for (uint32_t i = 0; i < dissection->front_count; i++)
        roundings += dissection->fronts[i].border_size;
    double in_sums = dissection->multiplications + dissection->cells;
    return lw_elimination_error(block,
                                (roundings * DBL_EPSILON + in_sums * (double)LDBL_EPSILON) / 2);
}

int64_t lw_frontal_cost(const lw_dissection *dissection)
{
    return (int64_t)(dissection->multiplications / 10 + 3 * dissection->cells) +
           2000 * (int64_t)dissection->front_count;
}

static void list_entries(const solver *s, const lw_elimination *e, uint32_t hub, double extra_leak)
{
    const lw_block *block = s->block;
    const lw_dissection *d = s->dissection;
    for (uint32_t node = 0; node < block->node_count; node++) {
        uint32_t choice = block->policy[node], source = d->place[node];
        double leak = block->leak[choice] + extra_leak;
        LW_FOREACH_ENTRY (entry, block, choice) {
            if (block->target[entry] == hub) {
                leak += block->chance[entry];
                continue;
            }
            uint32_t front = d->front_at[MIN(source, d->place[block->target[entry]])];
            s->listed[entry] = (listed_entry){source, s->first_listed[front]};
            s->first_listed[front] = entry + 1;
        }
        s->values[source] = (lw_quad){leak, (double)lw_wide_value(e->value[node]),
                                      e->time ? (double)lw_wide_value(e->time[node]) : 1, 1};
    }
}

/* The row and the column of a pivot or of a node of the border. */
static size_t row_of(const solver *s, const lw_piece *front, uint32_t place)
{
    if (place < front->end)
        return place - front->pivots;
    const uint32_t *border = s->dissection->borders + front->first_border;
    size_t low = 0;
    for (size_t left = front->border_size; left > 1; left -= left / 2)
        low += border[low + left / 2] <= place ? left / 2 : 0;
    return lw_piece_pivot_count(front) + low;
}

/* Adds what a child has left among the nodes of its border. `rows` is room for their numbers. */
static void absorb(const solver *s, const lw_piece *front, lw_dense matrix, uint32_t index,
                   uint32_t *rows)
{
    const lw_piece *child = &s->dissection->fronts[index];
    lw_dense left = s->matrices[index];
    size_t skipped = lw_piece_pivot_count(child);
    for (size_t i = 0; i < child->border_size; i++)
        rows[i] = row_of(s, front, s->dissection->borders[child->first_border + i]);
    for (size_t i = 0; i < child->border_size; i++) {
        const double *from = lw_dense_row(left, skipped + i) + skipped;
        double *to = lw_dense_row(matrix, rows[i]);
        for (size_t k = 0; k < child->border_size; k++)
            to[rows[k]] += from[k];
        *lw_dense_extras(matrix, rows[i]) += *lw_dense_extras(left, skipped + i);
    }
    lw_free(left.cells);
    s->matrices[index].cells = NULL;
}

static lw_attempt reduce_front(const solver *s, uint32_t index, lw_error *err)
{
    const lw_block *block = s->block;
    const lw_piece *front = &s->dissection->fronts[index];
    size_t pivots = lw_piece_pivot_count(front), size = lw_piece_front_size(front);
    lw_dense matrix = s->matrices[index] = lw_dense_new(block->context, size, err);
    LW_AUTO uint32_t *rows = matrix.cells ? LW_NEW(block->context, uint32_t, size, err) : NULL;
    if (!rows)
        return LW_ATTEMPT_FAILED;
    for (size_t row = 0; row < pivots; row++)
        *lw_dense_extras(matrix, row) = s->values[front->pivots + row];
    for (uint32_t at = s->first_listed[index]; at--; at = s->listed[at].next) {
        size_t column = row_of(s, front, s->dissection->place[block->target[at]]);
        lw_dense_row(matrix, row_of(s, front, s->listed[at].source))[column] += block->chance[at];
    }
    for (uint32_t i = 0; i < front->child_count; i++)
        absorb(s, front, matrix, front->first_child + i, rows);
    if (!lw_dense_eliminate(block->context, matrix, pivots))
        return lw_keep_going(block->context, err) ? LW_ATTEMPT_IMPRECISE : LW_ATTEMPT_FAILED;
    double *factors = s->factors + front->first_factor;
    for (size_t row = 0; row < pivots; row++) {
        memcpy(factors, lw_dense_row(matrix, row) + row + 1, (size - row - 1) * sizeof *factors);
        factors += size - row - 1;
        s->values[front->pivots + row] = *lw_dense_extras(matrix, row);
    }
    return LW_ATTEMPT_SOLVED;
}

/* It recurses only as deep as the dissection, which has a limit. */
static void reduce_piece(solver *s, uint32_t index)
{
    const lw_piece *fronts = s->dissection->fronts, *front = &fronts[index];
    for (uint32_t i = front->first_child; i < front->first_child + front->child_count; i++) {
#pragma omp task if (fronts[i].end - fronts[i].begin >= TASK_NODES)
        reduce_piece(s, i);
    }
#pragma omp taskwait
    lw_error error;
    int fine = LW_ATTEMPT_SOLVED;
    lw_attempt attempt = s->attempt == fine ? reduce_front(s, index, &error) : LW_ATTEMPT_SOLVED;
    if (attempt != LW_ATTEMPT_SOLVED &&
        atomic_compare_exchange_strong(&s->attempt, &fine, (int)attempt) &&
        attempt == LW_ATTEMPT_FAILED)
        *s->err = error;
}

LW_SIMD static void substitute(const solver *s, const lw_piece *front)
{
    const uint32_t *border = s->dissection->borders + front->first_border;
    size_t pivots = lw_piece_pivot_count(front), size = lw_piece_front_size(front);
    lw_quad *own = s->values + front->pivots;
    for (size_t row = pivots; row-- > 0;) {
        const double *factor = s->factors + front->first_factor + row * (2 * size - row - 1) / 2;
        lw_quad sum = own[row];
        for (size_t column = row + 1; column < pivots; column++)
            sum += *factor++ * own[column];
        for (size_t i = 0; i < front->border_size; i++)
            sum += *factor++ * s->values[border[i]];
        own[row] = sum;
    }
}

/* Each step of a run may miss as many tiny factors as there are, and each may lead to the greatest
 * value. That must be lost in the rounding of the least one. */
static lw_attempt hand_over(const solver *s, lw_elimination *e, uint32_t hub)
{
    const lw_block *block = s->block;
    double least = INFINITY, greatest = 1, longest = 1;
    for (uint32_t node = 0; node < block->node_count; node++) {
        lw_quad run = s->values[s->dissection->place[node]];
        double gain = run[LW_DENSE_GAIN], time = run[LW_DENSE_TIME];
        if (!isfinite(gain + time + run[LW_DENSE_STEPS]))
            return LW_ATTEMPT_IMPRECISE;
        e->value[node] = lw_wide_of(gain);
        if (e->time)
            e->time[node] = lw_wide_of(time);
        if (hub == LW_NONE || node == hub)
            least = MIN(least, MIN(gain, time));
        greatest = MAX(greatest, MAX(gain, time));
        longest = MAX(longest, run[LW_DENSE_STEPS]);
    }
    double missed = 8.0 * block->node_count * LW_DENSE_TINY * longest * greatest;
    e->error = missed < least * DBL_EPSILON ? lw_frontal_error(s->dissection, block) : INFINITY;
    return LW_ATTEMPT_SOLVED;
}

static lw_attempt solve(solver *s, lw_elimination *elimination, uint32_t hub, double extra_leak)
{
    const lw_dissection *d = s->dissection;
    list_entries(s, elimination, hub, extra_leak);
#pragma omp parallel num_threads(lw_threads(s->block->context))
#pragma omp single
    reduce_piece(s, 0);
    for (uint32_t i = 0; i < d->front_count; i++)
        lw_free(s->matrices[i].cells);
    if (s->attempt != LW_ATTEMPT_SOLVED)
        return (lw_attempt)s->attempt;
    for (uint32_t i = 0; i < d->front_count; i++)
        substitute(s, &d->fronts[i]);
    return hand_over(s, elimination, hub);
}

lw_attempt lw_eliminate_fronts(lw_elimination *elimination, const lw_dissection *dissection,
                               const lw_block *block, uint32_t hub, double extra_leak,
                               lw_error *err)
{
    lw_context *context = block->context;
    solver s = {.dissection = dissection, .block = block, .attempt = LW_ATTEMPT_SOLVED, .err = err};
    bool ready = LW_RESERVE(context, s.first_listed, dissection->front_count, err) &&
                 LW_RESERVE(context, s.listed, block->entry_count, err) &&
                 LW_RESERVE(context, s.matrices, dissection->front_count, err) &&
                 LW_RESERVE(context, s.factors, dissection->factor_count, err) &&
                 LW_RESERVE(context, s.values, block->node_count, err);
    lw_attempt attempt = ready ? solve(&s, elimination, hub, extra_leak) : LW_ATTEMPT_FAILED;
    lw_free(s.first_listed);
    lw_free(s.listed);
    lw_free(s.matrices);
    lw_free(s.factors);
    lw_free(s.values);
    return attempt;
}
