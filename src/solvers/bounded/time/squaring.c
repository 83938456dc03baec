#include "solvers/bounded/time/squaring.h"

#include <assert.h>
#include <float.h>

#include "base/jobs.h"
#include "base/methods.h"
#include "solvers/bounded/time/poisson.h"

enum {
    MOST_ROWS = 2048,
    PARALLEL_ROWS = 100,
    GROUP = 4, /* of terms that are summed first, and of rows in a job */
    QUICK_JUMPS = 30,
    THOROUGH_JUMPS = 170,
};

/* Entries are kept multiplied by ONE, and dropped below 1 / ONE, so no product underflows. */
#define ONE 0x1p500

/* The share of the precision that unlikely runs may take. */
#define TAIL_SHARE 1e-4

typedef struct {
    const lw_squaring *task;
    size_t rows, side; /* the side of a matrix is whole groups */
    int squarings, jumps;
    long double *probability; /* of each entry */
    double *matrix, *next;
    double *value; /* of each row */

    /* For a Poisson number N of jumps in the short time, P(N = j) and P(N > j) / E N. */
    long double exactly[THOROUGH_JUMPS + 1], beyond[THOROUGH_JUMPS + 1];
} squaring;

double lw_squaring_cost(const lw_subproblem *sub, double steps)
{
    double rows = sub->row_count;
    if (rows > MOST_ROWS || sub->is_signed || steps < 1)
        return INFINITY;
    return rows * rows * (log2(steps) * (rows / 2 + 8) + 4.0 * QUICK_JUMPS * sub->widest);
}

/* The short time has at most one jump on average. Each loop gets all that its row leaves, so the
 * rows are those of a chain whose rates are off by a few roundings. */
static void prepare_jumps(squaring *s)
{
    const lw_submatrix *csr = s->task->csr;
    for (uint32_t row = 0; row < s->rows; row++) {
        uint32_t loop = csr->rows.first_entry[row];
        s->probability[loop] = 1;
        for (uint32_t e = loop + 1; e < csr->rows.first_entry[row + 1]; e++) {
            s->probability[e] = csr->probability[e];
            s->probability[loop] -= s->probability[e];
        }
    }
    long double mean = frexp(s->task->steps, &s->squarings);
    s->exactly[0] = expl(-mean);
    for (int j = 1; j <= s->jumps; j++)
        s->exactly[j] = s->exactly[j - 1] * mean / j;
    for (int j = s->jumps; j > 0; j--)
        s->beyond[j - 1] = s->beyond[j] + s->exactly[j] / mean;
}

/* Replaces `values` by the sum of weights[j] * P^j values, by Horner's rule. */
static void uniformise(const squaring *s, const long double *weights, double *values,
                       long double *scratch)
{
    const lw_mdp *rows = &s->task->csr->rows;
    long double *sum = scratch, *later = scratch + s->rows;
    for (int j = s->jumps; j >= 0; j--) {
        long double *spare = later;
        later = sum;
        sum = spare;
        for (uint32_t row = 0; row < s->rows; row++) {
            long double total = weights[j] * values[row];
            LW_FOREACH_ENTRY (e, rows, row)
                total += s->probability[e] * later[rows->target[e]];
            sum[row] = total;
        }
    }
    for (size_t row = 0; row < s->rows; row++)
        values[row] = (double)sum[row];
}

/* The job after the last column is the mean reward in the short time. */
static bool start_column(void *user, size_t column, lw_error *err)
{
    const squaring *s = user;
    LW_AUTO long double *scratch = LW_NEW(s->task->sub->context, long double, 2 * s->rows, err);
    if (!scratch)
        return false;
    if (column == s->rows) {
        uniformise(s, s->beyond, s->value, scratch);
        return true;
    }
    double *values = &s->next[column * s->side];
    values[column] = ONE;
    uniformise(s, s->exactly, values, scratch);
    return true;
}

static void normalise(double *row, size_t count)
{
    long double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += row[i];
    double factor = sum > 0 ? (double)(ONE / sum) : 0;
    for (size_t i = 0; i < count; i++)
        row[i] = row[i] * factor < 1 / ONE ? 0 : row[i] * factor;
}

static void transpose_start(const squaring *s)
{
    for (size_t row = 0; row < s->rows; row++) {
        for (size_t column = 0; column < s->rows; column++)
            s->matrix[row * s->side + column] = s->next[column * s->side + row];
        normalise(&s->matrix[row * s->side], s->side);
    }
}

LW_SIMD static void multiply_group(const double *matrix, size_t side, size_t first,
                                   double *restrict product)
{
    for (size_t k = 0; k < side; k += GROUP)
        for (size_t row = first; row < first + GROUP; row++) {
            const double *a = &matrix[row * side + k], *b = &matrix[k * side];
            if (a[0] + a[1] + a[2] + a[3] == 0)
                continue;
            for (size_t i = 0; i < side; i++)
                product[row * side + i] += (a[0] * b[i] + a[1] * b[side + i]) +
                                           (a[2] * b[2 * side + i] + a[3] * b[3 * side + i]);
        }
}

static bool square_group(void *user, size_t group, lw_error *err G_GNUC_UNUSED)
{
    const squaring *s = user;
    size_t first = group * GROUP;
    memset(&s->next[first * s->side], 0, GROUP * s->side * sizeof *s->next);
    multiply_group(s->matrix, s->side, first, s->next);
    for (size_t row = first; row < first + GROUP; row++)
        normalise(&s->next[row * s->side], s->side);
    return true;
}

static double expected_value(const squaring *s, size_t row)
{
    double sum = 0;
    for (size_t i = 0; i < s->rows; i++)
        sum += s->matrix[row * s->side + i] / ONE * s->value[i];
    return sum;
}

static bool double_time(squaring *s, bool cumulative, lw_error *err)
{
    for (size_t row = 0; cumulative && row < s->rows; row++)
        s->next[row] = (s->value[row] + expected_value(s, row)) / 2;
    if (cumulative)
        memcpy(s->value, s->next, s->rows * sizeof *s->value);
    if (!lw_run_jobs(s->task->sub->context, s->side / GROUP, s->rows >= PARALLEL_ROWS, square_group,
                     s, err))
        return false;
    double *spare = s->matrix;
    s->matrix = s->next;
    s->next = spare;
    return true;
}

/* Freedman's inequality (1975). If each step's probability is off by `roundings`, a run's is off by
 * this many, unless the run is more than `sigmas` from the mean. */
static double martingale_bound(double roundings, double steps, double sigmas)
{
    return roundings * (sigmas * (sqrt(steps) + sigmas) + 2 * steps * roundings * LW_ROUNDOFF);
}

/* `least` is the smallest value that needs relative precision. */
static lw_rounding bound_error(const squaring *s, double least)
{
    const lw_subproblem *sub = s->task->sub;
    double rows = (double)s->side, steps = ldexp(1, s->squarings), stages = s->squarings + 2.0;
    double tail =
        fmax(least / s->task->greatest * lw_query_precision(sub->pass->query) * TAIL_SHARE / stages,
             LW_POISSON_LOST);
    double sigmas = sqrt(2 * log(4 / tail)), extended = (double)(LDBL_EPSILON / DBL_EPSILON);
    double stored = 2 + rows * extended;
    double start = 1 + (s->jumps + 1) * (34.0 * sub->widest + 8) * extended;
    double product = 2 * stored + rows / GROUP + 3;
    double roundings = martingale_bound(4, steps, sigmas) +
                       martingale_bound(2 * start, steps, sigmas) + start +
                       stages * (stored + rows + 2);
    for (int i = 1; i <= s->squarings; i++)
        roundings += martingale_bound(2 * product, ldexp(steps, -i), sigmas);

    double lost = 2 * steps * ((double)s->exactly[s->jumps] + rows * LW_POISSON_LOST);
    lw_rounding rounding = lw_subproblem_rounding(sub, roundings, stages * rows);
    rounding.absolute +=
        2 * (stages * tail + lost) * (1 + rounding.relative) * (s->task->greatest * sub->unscale);
    return rounding;
}

static bool run(squaring *s, double *values, lw_rounding *rounding, lw_error *err)
{
    const lw_subproblem *sub = s->task->sub;
    bool cumulative = sub->pass->query->measure == LW_BOUNDED_CUMULATIVE;
    for (uint32_t row = 0; row < s->rows; row++) {
        double value = lw_subproblem_terminal(sub, row);
        s->value[row] = isinf(value) ? 0 : value; /* no other row reaches it */
    }
    prepare_jumps(s);
    if (!lw_run_jobs(sub->context, s->rows + cumulative, s->rows >= PARALLEL_ROWS, start_column, s,
                     err))
        return false;
    transpose_start(s);
    for (int i = 0; i < s->squarings; i++) {
        lw_progress(sub->context, "squaring", i, s->squarings);
        if (!double_time(s, cumulative, err))
            return false;
    }
    double least = s->task->greatest;
    for (size_t i = 0; i < sub->wanted_count; i++) {
        uint32_t row = sub->wanted_row[i];
        values[i] = cumulative ? s->value[row] : expected_value(s, row);
        least = row < LW_FIRST_ROW ? least : lw_lesser(least, values[i]);
    }
    *rounding = bound_error(s, least);
    return true;
}

bool lw_solve_by_squaring(const lw_squaring *task, double *values, lw_rounding *rounding,
                          lw_error *err)
{
    lw_context *context = task->sub->context;
    size_t rows = task->sub->row_count, side = (rows + GROUP - 1) / GROUP * GROUP;
    squaring s = {task, rows, side, .jumps = task->thorough ? THOROUGH_JUMPS : QUICK_JUMPS};
    assert(rows <= MOST_ROWS && task->steps >= 1);
    lw_method_run counted = lw_method_begin(context, LW_METHOD_SQUARING);
    bool ok = LW_RESERVE(context, s.probability, task->csr->rows.entry_count, err) &&
              LW_RESERVE(context, s.matrix, side * side, err) &&
              LW_RESERVE(context, s.next, side * side, err) &&
              LW_RESERVE(context, s.value, rows, err) && run(&s, values, rounding, err);
    lw_method_end(counted, (uint64_t)lw_squaring_cost(task->sub, task->steps));
    LW_FREE_ALL(s.probability, s.matrix, s.next, s.value);
    return ok;
}
