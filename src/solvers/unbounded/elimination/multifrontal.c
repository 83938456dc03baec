#include "solvers/unbounded/elimination/multifrontal.h"

#include <glib.h>
#include <stdatomic.h>

#include "solvers/unbounded/elimination/dense.h"

enum { TASK_VERTICES = 1024 }; /* the least part that is worth a thread */

/* An entry of the policy, in the list of the first front that has one of its ends as a pivot. */
typedef struct {
    uint32_t source; /* a place */
    uint32_t next;   /* an entry plus 1, or 0 */
} listed_entry;

typedef struct {
    lw_linear_system *system;
    const lw_dissection *dissection;
    const lw_equations *eq;
    uint32_t *first_listed; /* per front */
    listed_entry *listed;
    lw_dense *matrices; /* per front, until its parent has taken what is left of it */
    double *factors;
    lw_quad *extras;            /* per place: those of a step, and then of the reduced equation */
    lw_quad *totals;            /* per place: those of a run */
    uint32_t *columns;          /* the vertices of one front; only for `net` */
    long double *probabilities; /* of one reduced equation */
    atomic_int attempt;
    lw_error *err;
} solver;

/* The sum of a pivot's row, the division by it, the product, the addition and the substitution each
 * round once for each factor. The sum is taken in long doubles. */
double lw_frontal_error(const lw_dissection *dissection, const lw_equations *eq)
{
    double roundings = 5 * (double)(dissection->factor_count + eq->vertex_count) +
                       (double)eq->entry_count + 3.0 * eq->vertex_count;
    for (uint32_t i = 0; i < dissection->front_count; i++)
        roundings += dissection->fronts[i].border_size;
    double in_sums = dissection->multiplications + dissection->cells;
    return lw_perturbation_bound(eq,
                                 (roundings * DBL_EPSILON + in_sums * (double)LDBL_EPSILON) / 2);
}

int64_t lw_frontal_cost(const lw_dissection *dissection)
{
    return (int64_t)(dissection->multiplications / 10 + 3 * dissection->cells) +
           2000 * (int64_t)dissection->front_count;
}

/* Each vertex has a least exit probability, so that even a policy that lingers beyond the range of
 * doubles gets values to improve on. Their error is then infinite. */
static void list_entries(const solver *s)
{
    const lw_equations *eq = s->eq;
    const lw_dissection *d = s->dissection;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        uint32_t choice = eq->policy[vertex], source = d->place[vertex];
        double exit_probability = eq->exit_probability[choice] + 2 * LW_DENSE_TINY;
        LW_FOREACH_ENTRY (entry, eq, choice) {
            if (eq->target[entry] == s->system->reference) {
                exit_probability += eq->probability[entry];
                continue;
            }
            uint32_t front = d->front_at[MIN(source, d->place[eq->target[entry]])];
            s->listed[entry] = (listed_entry){source, s->first_listed[front]};
            s->first_listed[front] = entry + 1;
        }
        lw_totals step = s->system->totals[vertex];
        s->extras[source] = (lw_quad){exit_probability, (double)lw_wide_value(step.reward),
                                      (double)lw_wide_value(step.time), 1};
    }
}

/* The row and the column of a pivot or of a vertex of the border. */
static size_t row_of(const solver *s, const lw_frontal_matrix *front, uint32_t place)
{
    if (place < front->end)
        return place - front->pivots;
    const uint32_t *border = s->dissection->borders + front->first_border;
    size_t low = 0;
    for (size_t left = front->border_size; left > 1; left -= left / 2)
        low += border[low + left / 2] <= place ? left / 2 : 0;
    return lw_frontal_pivot_count(front) + low;
}

/* Adds what a child has left among the vertices of its border. `rows` is room for their numbers. */
static void absorb(const solver *s, const lw_frontal_matrix *front, lw_dense matrix, uint32_t index,
                   uint32_t *rows)
{
    const lw_frontal_matrix *child = &s->dissection->fronts[index];
    lw_dense left = s->matrices[index];
    size_t skipped = lw_frontal_pivot_count(child);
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
    const lw_equations *eq = s->eq;
    const lw_frontal_matrix *front = &s->dissection->fronts[index];
    size_t pivots = lw_frontal_pivot_count(front), size = lw_frontal_size(front);
    lw_dense matrix = s->matrices[index] = lw_dense_new(eq->context, size, err);
    LW_AUTO uint32_t *rows = matrix.cells ? LW_NEW(eq->context, uint32_t, size, err) : NULL;
    if (!rows)
        return LW_ATTEMPT_FAILED;
    for (size_t row = 0; row < pivots; row++)
        *lw_dense_extras(matrix, row) = s->extras[front->pivots + row];
    for (uint32_t at = s->first_listed[index]; at--; at = s->listed[at].next) {
        size_t column = row_of(s, front, s->dissection->place[eq->target[at]]);
        lw_dense_row(matrix, row_of(s, front, s->listed[at].source))[column] += eq->probability[at];
    }
    for (uint32_t i = 0; i < front->child_count; i++)
        absorb(s, front, matrix, front->first_child + i, rows);
    if (!lw_dense_eliminate(eq->context, matrix, pivots))
        return lw_keep_going(eq->context, err) ? LW_ATTEMPT_IMPRECISE : LW_ATTEMPT_FAILED;
    double *factors = s->factors + front->first_factor;
    for (size_t row = 0; row < pivots; row++) {
        memcpy(factors, lw_dense_row(matrix, row) + row + 1, (size - row - 1) * sizeof *factors);
        factors += size - row - 1;
        s->extras[front->pivots + row] = *lw_dense_extras(matrix, row);
    }
    return LW_ATTEMPT_SOLVED;
}

/* It recurses only as deep as the dissection, which has a limit. */
static void reduce_part(solver *s, uint32_t index)
{
    const lw_frontal_matrix *fronts = s->dissection->fronts, *front = &fronts[index];
    for (uint32_t i = front->first_child; i < front->first_child + front->child_count; i++) {
#pragma omp task if (fronts[i].end - fronts[i].begin >= TASK_VERTICES)
        reduce_part(s, i);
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

/* Those of the reduced equation of a front's pivot, for the columns after its own. */
LW_INLINE const double *factors_of(const solver *s, const lw_frontal_matrix *front, size_t row)
{
    size_t size = lw_frontal_size(front);
    return s->factors + front->first_factor + row * (2 * size - row - 1) / 2;
}

LW_SIMD static void substitute(const solver *s, const lw_frontal_matrix *front)
{
    const uint32_t *border = s->dissection->borders + front->first_border;
    size_t pivots = lw_frontal_pivot_count(front);
    lw_quad *own = s->totals + front->pivots;
    for (size_t row = pivots; row-- > 0;) {
        const double *factor = factors_of(s, front, row);
        lw_quad sum = s->extras[front->pivots + row];
        for (size_t column = row + 1; column < pivots; column++)
            sum += *factor++ * own[column];
        for (size_t i = 0; i < front->border_size; i++)
            sum += *factor++ * s->totals[border[i]];
        own[row] = sum;
    }
}

static void substitute_net(const solver *s, const lw_frontal_matrix *front)
{
    const lw_dissection *d = s->dissection;
    uint32_t pivots = lw_frontal_pivot_count(front), size = lw_frontal_size(front);
    memcpy(s->columns, d->order + front->pivots, pivots * sizeof *s->columns);
    for (size_t i = 0; i < front->border_size; i++)
        s->columns[pivots + i] = d->order[d->borders[front->first_border + i]];
    for (uint32_t row = pivots; row-- > 0;) {
        const double *factor = factors_of(s, front, row);
        for (size_t i = 0; i < size - row - 1; i++)
            s->probabilities[i] = factor[i];
        lw_quad extras = s->extras[front->pivots + row];
        lw_linear_system_substitute(
            s->system, &(lw_reduced_equation){s->columns[row], size - row - 1, s->columns + row + 1,
                                              s->probabilities, extras[LW_DENSE_EXIT],
                                              extras[LW_DENSE_REWARD], extras[LW_DENSE_TIME]});
    }
}

/* Each step of a run may miss as many tiny factors as there are, and each may lead to the greatest
 * value. That must be lost in the rounding of the least one. */
static lw_attempt write_solutions(const solver *s)
{
    const lw_equations *eq = s->eq;
    lw_linear_system *system = s->system;
    double least = INFINITY, greatest = 1, longest = 1;
    for (uint32_t vertex = 0; vertex < eq->vertex_count; vertex++) {
        lw_quad run = s->totals[s->dissection->place[vertex]];
        double reward = run[LW_DENSE_REWARD], time = run[LW_DENSE_TIME];
        if (!isfinite(reward + time + run[LW_DENSE_STEPS]))
            return LW_ATTEMPT_IMPRECISE;
        system->totals[vertex] = (lw_totals){lw_wide_of(reward), lw_wide_of(time)};
        if (system->reference == LW_NONE)
            least = MIN(least, reward);
        else if (vertex == system->reference)
            least = MIN(reward, time);
        greatest = MAX(greatest, MAX(reward, time));
        longest = MAX(longest, run[LW_DENSE_STEPS]);
    }
    double missed = 10.0 * eq->vertex_count * LW_DENSE_TINY * longest * greatest;
    bool bounded = missed < least * DBL_EPSILON;
    system->error = bounded ? lw_frontal_error(s->dissection, eq) : INFINITY;
    lw_linear_system_find_mean(system);
    return LW_ATTEMPT_SOLVED;
}

static lw_attempt solve(solver *s)
{
    const lw_dissection *d = s->dissection;
    list_entries(s);
#pragma omp parallel num_threads(lw_threads(s->eq->context))
#pragma omp single
    reduce_part(s, 0);
    for (uint32_t i = 0; i < d->front_count; i++)
        lw_free(s->matrices[i].cells);
    if (s->attempt != LW_ATTEMPT_SOLVED)
        return (lw_attempt)s->attempt;
    for (uint32_t i = 0; i < d->front_count; i++)
        substitute(s, &d->fronts[i]);
    lw_attempt attempt = write_solutions(s);
    for (uint32_t i = 0; attempt == LW_ATTEMPT_SOLVED && s->system->net && i < d->front_count; i++)
        substitute_net(s, &d->fronts[i]);
    return attempt;
}

lw_attempt lw_eliminate_fronts(lw_linear_system *system, const lw_dissection *dissection,
                               lw_error *err)
{
    const lw_equations *eq = system->eq;
    lw_context *context = eq->context;
    solver s = {.system = system,
                .dissection = dissection,
                .eq = eq,
                .attempt = LW_ATTEMPT_SOLVED,
                .err = err};
    size_t net_size = system->net ? eq->vertex_count : 0;
    bool ready = LW_RESERVE(context, s.first_listed, dissection->front_count, err) &&
                 LW_RESERVE(context, s.listed, eq->entry_count, err) &&
                 LW_RESERVE(context, s.matrices, dissection->front_count, err) &&
                 LW_RESERVE(context, s.factors, dissection->factor_count, err) &&
                 LW_RESERVE(context, s.extras, eq->vertex_count, err) &&
                 LW_RESERVE(context, s.totals, eq->vertex_count, err) &&
                 LW_RESERVE(context, s.columns, net_size, err) &&
                 LW_RESERVE(context, s.probabilities, net_size, err);
    lw_attempt attempt = ready ? solve(&s) : LW_ATTEMPT_FAILED;
    LW_FREE_ALL(s.first_listed, s.listed, s.matrices, s.factors, s.extras, s.totals, s.columns,
                s.probabilities);
    return attempt;
}
