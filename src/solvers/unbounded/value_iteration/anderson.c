#include "solvers/unbounded/value_iteration/anderson.h"

#include <float.h>
#include <glib.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

enum {
    DEPTH = 5,     /* iterates that are mixed */
    SLICES = 16,   /* sums are taken per slice, then added in order */
    PATIENCE = 32, /* steps without a new least change, beyond a quarter of all so far */
};

/* Keeps the equations for the shares regular when the changes are nearly parallel. */
#define RIDGE 1e-13

/* What one step may do to a value, as a factor. */
#define LEAST_FACTOR 0.25
#define GREATEST_FACTOR 1024

typedef struct lw_anderson_history {
    lw_pair input; /* of the step that is under way */
    lw_pair output[DEPTH], change[DEPTH];
} history;

typedef struct {
    double of[DEPTH][DEPTH]; /* the lower triangle */
    double
        ahead[DEPTH - 1]; /* how far each older output is in the direction of the newest change */
} products;

void lw_anderson_forget(lw_anderson *anderson)
{
    anderson->remembered = 0;
}

void lw_anderson_clear(lw_anderson *anderson)
{
    lw_free(anderson->history);
}

/* Records the step in slot `newest`. The last of the vectors that it multiplies is the newest
 * change, and the others are each slot's difference from it. */
static products record_slice(history *past, const lw_pair *x, size_t size, int newest,
                             bool absolute)
{
    lw_pair sums[DEPTH][DEPTH] = {0}, ahead[DEPTH - 1] = {0};
    for (size_t i = 0; i < size; i++) {
        lw_pair change = x[i] - past[i].input;
        past[i].output[newest] = x[i];
        past[i].change[newest] = change;
        double scale = absolute ? 1 : 1 / (x[i][1] + 1e-280);
        lw_pair vectors[DEPTH];
        for (int k = 0; k < DEPTH - 1; k++)
            vectors[k] = (change - past[i].change[k + (k >= newest)]) * scale;
        vectors[DEPTH - 1] = change * scale;
        for (int k = 0; k < DEPTH - 1; k++)
            ahead[k] += (past[i].output[k + (k >= newest)] - x[i]) * scale * vectors[DEPTH - 1];
#pragma GCC unroll 8
        for (int a = 0; a < DEPTH; a++)
#pragma GCC unroll 8
            for (int b = 0; b <= a; b++)
                sums[a][b] += vectors[a] * vectors[b];
    }
    products result;
    for (int a = 0; a < DEPTH; a++)
        for (int b = 0; b < DEPTH; b++)
            result.of[a][b] = sums[a][b][0] + sums[a][b][1];
    for (int k = 0; k < DEPTH - 1; k++)
        result.ahead[k] = ahead[k][0] + ahead[k][1];
    return result;
}

static products record(const lw_anderson *anderson, const lw_pair *x, size_t size, int newest,
                       int threads)
{
    history *past = anderson->history;
    if (size < (size_t)SLICES * 256)
        return record_slice(past, x, size, newest, anderson->absolute);
    products slices[SLICES], total = {0};
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (size_t slice = 0; slice < SLICES; slice++) {
        size_t begin = size * slice / SLICES, end = size * (slice + 1) / SLICES;
        slices[slice] =
            record_slice(past + begin, x + begin, end - begin, newest, anderson->absolute);
    }
    for (int slice = 0; slice < SLICES; slice++) {
        for (int a = 0; a < DEPTH; a++)
            for (int b = 0; b <= a; b++)
                total.of[a][b] += slices[slice].of[a][b];
        for (int k = 0; k < DEPTH - 1; k++)
            total.ahead[k] += slices[slice].ahead[k];
    }
    return total;
}

/* Solves the least-squares problem for the shares of the first `older` slots other than the newest.
 * They stay 0 if it has no solution, or would undo the iteration: while values are still spreading,
 * the least change is back at the start. */
static void find_shares(const products *sums, size_t older, double *shares)
{
    double matrix[DEPTH * DEPTH], solution[DEPTH];
    size_t pivots[DEPTH];
    for (size_t a = 0; a < older; a++) {
        for (size_t b = 0; b <= a; b++)
            matrix[a * older + b] = matrix[b * older + a] = sums->of[a][b];
        matrix[a * older + a] *= 1 + RIDGE;
        solution[a] = sums->of[DEPTH - 1][a];
    }
    gsl_matrix_view left = gsl_matrix_view_array(matrix, older, older);
    gsl_vector_view right = gsl_vector_view_array(solution, older);
    gsl_permutation permutation = {older, pivots};
    gsl_linalg_pcholesky_decomp(&left.matrix, &permutation);
    gsl_linalg_pcholesky_svx(&left.matrix, &permutation, &right.vector);
    double advance = 0;
    for (size_t a = 0; a < older; a++)
        advance += solution[a] * sums->ahead[a];
    if (isfinite(advance) && advance > 0)
        memcpy(shares, solution, older * sizeof *shares);
}

static void mix_slice(const lw_anderson *anderson, lw_pair *x, size_t begin, size_t end, int newest,
                      const double *shares)
{
    history *past = anderson->history;
    bool absolute = anderson->absolute;
    for (size_t i = begin; i < end; i++) {
        lw_pair move = {0, 0};
        for (int k = 0; k < DEPTH - 1; k++)
            move += shares[k] * (past[i].output[k + (k >= newest)] - x[i]);
        lw_pair next = x[i] + move;
        if (!absolute) {
            lw_pair most = lw_pair_min(x[i] * GREATEST_FACTOR, (lw_pair){DBL_MAX, DBL_MAX});
            next = lw_pair_min(lw_pair_max(next, x[i] * LEAST_FACTOR), most);
        }
        past[i].input = x[i] = next;
    }
}

static void mix(const lw_anderson *anderson, lw_pair *x, size_t size, int newest,
                const double *shares, int threads)
{
    if (threads == 1) {
        mix_slice(anderson, x, 0, size, newest, shares);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (size_t slice = 0; slice < SLICES; slice++)
        mix_slice(anderson, x, size * slice / SLICES, size * (slice + 1) / SLICES, newest, shares);
}

/* The plain iteration always converges. So when mixing stalls, it rests for a share of the steps
 * so far. */
static bool is_stalled(lw_anderson *anderson, double change)
{
    if (anderson->remembered == 1 || change < anderson->least_change) {
        anderson->least_change = change;
        anderson->least_at = anderson->steps;
    }
    if (anderson->steps - anderson->least_at < PATIENCE + anderson->steps / 4)
        return false;
    anderson->rest = anderson->steps / 4;
    lw_anderson_forget(anderson);
    return true;
}

bool lw_anderson_step(lw_anderson *anderson, lw_context *context, lw_pair *x, size_t size,
                      int threads, lw_error *err)
{
    anderson->steps++;
    if (anderson->rest) {
        anderson->rest--;
        return true;
    }
    if (!LW_RESERVE(context, anderson->history, size, err))
        return false;
    double shares[DEPTH - 1] = {0};
    int newest = 0;
    if (anderson->remembered) {
        newest = (int)((anderson->remembered - 1) % DEPTH);
        products sums = record(anderson, x, size, newest, threads);
        if (is_stalled(anderson, sums.of[DEPTH - 1][DEPTH - 1]))
            return true;
        if (anderson->remembered > 1)
            find_shares(&sums, MIN(anderson->remembered, DEPTH) - 1, shares);
    }
    mix(anderson, x, size, newest, shares, threads);
    anderson->remembered++;
    return true;
}
