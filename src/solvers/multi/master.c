/* The revised simplex method (Dantzig, 1953), in two phases. GLPK's exact solver takes only
 * doubles, and the points of a tie are rationals.
 *
 * Row r has a surplus s[r], and one artificial variable z relaxes all rows without a slope:
 *
 *   sum of share[j] * point[j][r] - m * slope[r] + z - s[r] = floor[r]
 *
 * Phase one minimises z, and phase two maximises m. m is counted from a value that every point
 * attains, so no variable is negative. */
#include "solvers/multi/master.h"

#include <assert.h>
#include <glib.h>

enum {
    MOST_SIZE = LW_MOST_ROWS + 1,
    GREEDY_PIVOTS = 64, /* then Bland's rule takes over, which cannot cycle */
};

/* The variables are z, m, the surpluses and then the shares. */
enum { ARTIFICIAL, MARGIN, SURPLUS };

typedef struct {
    lw_master *master;
    size_t rows, size; /* the last of `size` equations sums the shares */
    size_t basis[MOST_SIZE];
    mpq_t inverse[MOST_SIZE][MOST_SIZE + 1]; /* of the basis; the last column has the values */
    mpq_t column[MOST_SIZE];
    mpq_t a, b, one, minus_one;
} simplex;

void lw_master_init(lw_master *master, lw_context *context)
{
    *master = (lw_master){.context = context};
    mpq_inits(master->optimum, master->share[LW_MOST_ROWS], NULL);
    for (size_t r = 0; r < LW_MOST_ROWS; r++)
        mpq_inits(master->floor[r], master->slope[r], master->dual[r], master->share[r], NULL);
}

void lw_master_clear(lw_master *master)
{
    mpq_clears(master->optimum, master->share[LW_MOST_ROWS], NULL);
    for (size_t r = 0; r < LW_MOST_ROWS; r++)
        mpq_clears(master->floor[r], master->slope[r], master->dual[r], master->share[r], NULL);
    lw_rational_vector_clear(&master->points);
    lw_free(master->rounded);
}

mpq_t *lw_master_add_point(lw_master *master, lw_error *err)
{
    size_t count = (master->point_count + 1) * master->row_count + 1;
    if (!lw_rational_vector_reserve(master->context, &master->points, count, err) ||
        !LW_RESERVE(master->context, master->rounded, count, err))
        return NULL;
    return master->points.at + master->point_count++ * master->row_count;
}

/* Sets `result` to row `i` of the inverse times the column of `variable`. */
static void multiply(simplex *s, size_t i, size_t variable, mpq_ptr result)
{
    const lw_master *master = s->master;
    if (variable >= SURPLUS && variable < SURPLUS + s->rows) {
        mpq_neg(result, s->inverse[i][variable - SURPLUS]);
        return;
    }
    mpq_set_ui(result, 0, 1);
    for (size_t r = 0; r < s->size; r++) {
        mpq_srcptr factor = s->one;
        if (variable < SURPLUS &&
            (r == s->rows || (variable == MARGIN) != !!mpq_sgn(master->slope[r])))
            continue;
        if (variable == MARGIN)
            factor = master->slope[r];
        else if (variable != ARTIFICIAL && r < s->rows)
            factor = master->points.at[(variable - SURPLUS - s->rows) * s->rows + r];
        mpq_mul(s->a, s->inverse[i][r], factor);
        (variable == MARGIN ? mpq_sub : mpq_add)(result, result, s->a);
    }
}

static void find_column(simplex *s, size_t variable)
{
    for (size_t i = 0; i < s->size; i++)
        multiply(s, i, variable, s->column[i]);
}

/* `column` must be that of `variable`. */
static void pivot(simplex *s, size_t row, size_t variable)
{
    for (size_t k = 0; k <= s->size; k++) {
        if (!mpq_sgn(s->inverse[row][k]))
            continue;
        mpq_div(s->inverse[row][k], s->inverse[row][k], s->column[row]);
        for (size_t i = 0; i < s->size; i++) {
            if (i == row || !mpq_sgn(s->column[i]))
                continue;
            mpq_mul(s->a, s->column[i], s->inverse[row][k]);
            mpq_sub(s->inverse[i][k], s->inverse[i][k], s->a);
        }
    }
    s->basis[row] = variable;
}

/* Where `variable` is in the basis, or `size`. */
static size_t row_of(const simplex *s, size_t variable)
{
    size_t row = 0;
    while (row < s->size && s->basis[row] != variable)
        row++;
    return row;
}

/* The ratio test. In phase two z is 0, and must stay so. */
static size_t leaving_row(simplex *s, bool feasible)
{
    size_t best = s->size;
    for (size_t i = 0; i < s->size; i++) {
        if (feasible && s->basis[i] == ARTIFICIAL && mpq_sgn(s->column[i]))
            return i;
        if (mpq_sgn(s->column[i]) <= 0)
            continue;
        mpq_div(s->a, s->inverse[i][s->size], s->column[i]);
        int order = best == s->size ? -1 : mpq_cmp(s->a, s->b);
        if (order < 0 || (order == 0 && s->basis[i] < s->basis[best])) {
            best = i;
            mpq_swap(s->a, s->b);
        }
    }
    assert(best < s->size);
    return best;
}

/* A variable that moves the one in `row` in the direction `sign`, or 0 if none does. Doubles rule
 * out most points, and propose the best one. */
static size_t entering_variable(simplex *s, size_t row, int sign, bool greedy)
{
    size_t first_share = SURPLUS + s->rows, best = 0;
    double dual[MOST_SIZE], greatest = 0;
    for (size_t r = 0; r < s->size; r++)
        dual[r] = -sign * mpq_get_d(s->inverse[row][r]);
    for (size_t variable = MARGIN; variable < first_share + s->master->point_count; variable++) {
        double gain = 0, size = 0;
        for (size_t r = 0; variable >= first_share && r < s->size; r++) {
            double term =
                dual[r] *
                (r < s->rows ? s->master->rounded[(variable - first_share) * s->rows + r] : 1);
            gain += term;
            size += fabs(term);
        }
        bool clear = fabs(gain) > 1e-13 * size + 1e-290 && isfinite(size);
        if ((clear && gain <= greatest) || (!clear && best) || row_of(s, variable) < s->size)
            continue;
        if (!clear) {
            multiply(s, row, variable, s->b);
            if (mpq_sgn(s->b) * sign >= 0)
                continue;
        }
        best = variable;
        greatest = clear ? gain : 0;
        if (!greedy || variable < first_share)
            break;
    }
    return best;
}

/* Minimises z, or maximises m. */
static void optimize(simplex *s, size_t goal)
{
    for (int pivots = 0;; pivots++) {
        size_t row = row_of(s, goal), variable = goal;
        if (row < s->size)
            variable = entering_variable(s, row, goal == MARGIN ? 1 : -1, pivots < GREEDY_PIVOTS);
        if (!variable || (goal == ARTIFICIAL && !mpq_sgn(s->inverse[row][s->size])))
            return;
        find_column(s, variable);
        pivot(s, leaving_row(s, goal == MARGIN), variable);
    }
}

/* Sets `optimum` to a margin that is less than every point's. Returns whether any row has a slope.
 */
static bool find_least_margin(simplex *s)
{
    lw_master *master = s->master;
    bool found = false;
    mpq_set_ui(master->optimum, 0, 1);
    for (size_t r = 0; r < s->rows; r++) {
        double least = INFINITY;
        for (size_t at = r; at < master->point_count * s->rows; at += s->rows)
            least = MIN(least, master->rounded[at] = mpq_get_d(master->points.at[at]));
        if (!mpq_sgn(master->slope[r]))
            continue;
        mpq_set_d(s->a, least - fabs(least) - 1);
        mpq_sub(s->a, s->a, master->floor[r]);
        mpq_div(s->a, s->a, master->slope[r]);
        if (!found || mpq_cmp(s->a, master->optimum) < 0)
            mpq_set(master->optimum, s->a);
        found = true;
    }
    return found;
}

/* The first basis has the surpluses and the newest point. z replaces the most negative surplus. */
static void start(simplex *s)
{
    const lw_master *master = s->master;
    size_t newest = master->point_count - 1, worst = 0;
    for (size_t r = 0; r < s->rows; r++) {
        mpq_ptr value = s->inverse[r][s->size];
        mpq_set(s->inverse[r][r], s->minus_one);
        mpq_set(s->inverse[r][s->rows], master->points.at[newest * s->rows + r]);
        mpq_mul(value, master->optimum, master->slope[r]);
        mpq_add(value, value, master->floor[r]);
        mpq_sub(value, s->inverse[r][s->rows], value);
        s->basis[r] = SURPLUS + r;
        worst = mpq_cmp(value, s->inverse[worst][s->size]) < 0 ? r : worst;
    }
    mpq_set(s->inverse[s->rows][s->rows], s->one);
    mpq_set(s->inverse[s->rows][s->size], s->one);
    s->basis[s->rows] = SURPLUS + s->rows + newest;
    if (mpq_sgn(s->inverse[worst][s->size]) < 0) {
        find_column(s, ARTIFICIAL);
        pivot(s, worst, ARTIFICIAL);
    }
}

static void read_solution(simplex *s, size_t goal_row)
{
    lw_master *master = s->master;
    for (size_t r = 0; r < s->rows; r++) {
        mpq_set_ui(master->dual[r], 0, 1);
        if (goal_row < s->size)
            mpq_abs(master->dual[r], s->inverse[goal_row][r]);
    }
    master->mixed_count = 0;
    for (size_t i = 0; i < s->size; i++) {
        if (s->basis[i] < SURPLUS + s->rows || !mpq_sgn(s->inverse[i][s->size]))
            continue;
        master->mixed[master->mixed_count] = s->basis[i] - SURPLUS - s->rows;
        mpq_set(master->share[master->mixed_count++], s->inverse[i][s->size]);
    }
}

static void for_each_number(simplex *s, void (*apply)(mpq_ptr))
{
    for (size_t i = 0; i < s->size; i++) {
        apply(s->column[i]);
        for (size_t k = 0; k <= s->size; k++)
            apply(s->inverse[i][k]);
    }
    mpq_ptr others[] = {s->a, s->b, s->one, s->minus_one};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        apply(others[i]);
}

void lw_master_solve(lw_master *master)
{
    assert(master->point_count > 0);
    simplex s = {.master = master, .rows = master->row_count, .size = master->row_count + 1};
    for_each_number(&s, mpq_init);
    mpq_set_si(s.one, 1, 1);
    mpq_set_si(s.minus_one, -1, 1);
    bool has_margin = find_least_margin(&s);
    start(&s);
    optimize(&s, ARTIFICIAL);
    size_t row = row_of(&s, ARTIFICIAL);
    master->feasible = row == s.size || !mpq_sgn(s.inverse[row][s.size]);
    if (master->feasible && has_margin) {
        optimize(&s, MARGIN);
        row = row_of(&s, MARGIN);
        mpq_add(master->optimum, master->optimum, s.inverse[row][s.size]);
    }
    read_solution(&s, row);
    for_each_number(&s, mpq_clear);
}
