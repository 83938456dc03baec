/* Column generation (Dantzig and Wolfe, 1960), which is the sandwich algorithm of Forejt,
 * Kwiatkowska and Parker (2012).
 *
 * The best mixture of the known points bounds m from below. Its dual values y weigh the rows, and
 * the best controller for that weighted sum, of value b, is the next point. It also shows that
 *
 *   m <= (b - y . floor) / (y . slope).
 *
 * In doubles each point is a lower bound and each b an upper one, so both bounds on m are sound. */
#include "solvers/multi/polytope.h"

#include <glib.h>

#define FIRST_PRECISION 1e-3 /* of a search for a sign; it is refined when that stalls */
#define FINEST_PRECISION 1e-12
#define NEGLIGIBLE_GAP 1e-150

enum { MOST_SOLVES = 10000, MOST_EXACT_POINTS = 200 }; /* for one program */

void lw_polytope_clear(lw_polytope *polytope)
{
    lw_weighted_solver_clear(&polytope->solver);
    lw_multi_model_clear(&polytope->model);
    lw_free(polytope->solves);
    lw_free(polytope->sums);
    lw_free(polytope->points);
}

bool lw_polytope_policy(lw_polytope *polytope, size_t solve, lw_multi_policy *policy, lw_error *err)
{
    const lw_weighted_sum *sum = &polytope->solves[solve];
    *policy = (lw_multi_policy){0};
    if (lw_weighted_solve(&polytope->solver,
                          &(lw_weighted_query){sum->weights, sum->precision, .policy = policy},
                          err))
        return true;
    g_clear_pointer(&policy->choices, lw_free);
    return false;
}

typedef struct {
    lw_polytope *polytope;
    const lw_multi_model *model;
    lw_multi_program *program;
    lw_master *master;
    double dual[LW_MOST_ROWS];
    mpq_t point[LW_MOST_OBJECTIVES], a, b;
} search;

/* Solves for the rows weighted by `dual`. Rounding may only add to the sum: values are not
 * negative, so the weight of one that maximises goes up, and that of one that minimises goes down.
 */
static bool add_solve(search *s, double precision, lw_error *err)
{
    lw_polytope *polytope = s->polytope;
    const lw_multi_model *model = s->model;
    size_t at = polytope->count, starts = model->problem->start_count;
    if (!LW_RESERVE(model->context, polytope->solves, at + 1, err) ||
        !LW_RESERVE(model->context, polytope->sums, (at + 1) * starts, err) ||
        !LW_RESERVE(model->context, polytope->points, (at + 1) * starts * model->count, err))
        return false;
    lw_weighted_sum *sum = &polytope->solves[at];
    *sum = (lw_weighted_sum){.precision = precision};
    for (size_t i = 0; i < model->count; i++) {
        for (size_t r = 0; r < s->master->row_count; r++)
            sum->weights[i] += s->dual[r] * s->program->coefficients[r][i];
        sum->weights[i] *= 1 + lw_objective_sign(&model->objectives[i]) * 2 * DBL_EPSILON;
    }
    lw_weighted_query query = {sum->weights, precision, polytope->sums + at * starts,
                               polytope->points + at * starts * model->count, NULL};
    bool ok = lw_weighted_solve(&polytope->solver, &query, err);
    polytope->count += ok;
    return ok;
}

/* Gives the master the rows' values at `point`. */
static bool add_point(search *s, uint32_t solve, lw_error *err)
{
    lw_master *master = s->master;
    mpq_t *column = lw_master_add_point(master, err);
    if (!column || !LW_RESERVE(master->context, s->program->solve_of, master->point_count, err))
        return false;
    s->program->solve_of[master->point_count - 1] = solve;
    for (size_t r = 0; r < master->row_count; r++) {
        mpq_set_ui(column[r], 0, 1);
        for (size_t i = 0; i < s->model->count; i++) {
            double factor =
                s->program->coefficients[r][i] * lw_objective_sign(&s->model->objectives[i]);
            if (factor == 0)
                continue;
            mpq_set_d(s->a, factor);
            mpq_mul(s->a, s->a, s->point[i]);
            mpq_add(column[r], column[r], s->a);
        }
    }
    return true;
}

static bool add_rounded_point(search *s, uint32_t solve, lw_error *err)
{
    const lw_bounds *point = lw_polytope_point(s->polytope, solve, s->program->start);
    for (size_t i = 0; i < s->model->count; i++) {
        double sure =
            s->model->objectives[i].direction == LW_MAXIMIZE ? point[i].lower : point[i].upper;
        if (!isfinite(sure))
            return lw_unsupported(err, LW_NOWHERE, "objective %zu is too large for doubles", i + 1);
        mpq_set_d(s->point[i], sure);
    }
    return add_point(s, solve, err);
}

/* Takes the bound on m from a solve whose weighted sum is at least that of the rows under `dual`.
 */
static void use_half_space(search *s, uint32_t solve, const double *dual)
{
    lw_multi_program *program = s->program;
    double excess = s->polytope->sums[solve * s->model->problem->start_count + program->start];
    double size = fabs(excess), slope = 0, rounding = 4 * LW_MOST_ROWS * DBL_EPSILON;
    bool exact = excess == 0;
    for (size_t r = 0; r < s->master->row_count; r++) {
        double term = dual[r] * mpq_get_d(s->master->floor[r]);
        excess -= term;
        size += fabs(term);
        exact &= dual[r] == 0 || mpq_sgn(s->master->floor[r]) == 0;
        slope += dual[r] * mpq_get_d(s->master->slope[r]);
    }
    excess += exact ? 0 : rounding * size + DBL_MIN;
    double upper = excess / slope;
    upper *= 1 + copysign(rounding, upper);
    if (!(upper < program->optimum.upper))
        return;
    program->optimum.upper = upper;
    memcpy(program->conflict, s->polytope->solves[solve].weights, sizeof program->conflict);
    if (slope == 0)
        program->feasible = LW_FAILS;
}

/* An earlier solve serves if its weights fall on rows of single objectives. */
static void reuse_half_space(search *s, uint32_t solve)
{
    double dual[LW_MOST_ROWS] = {0}, left[LW_MOST_OBJECTIVES];
    memcpy(left, s->polytope->solves[solve].weights, sizeof left);
    for (size_t r = s->master->row_count; r-- > 0;) {
        const double *row = s->program->coefficients[r];
        size_t only = 0, count = 0;
        for (size_t i = 0; i < s->model->count; i++) {
            only = row[i] > 0 ? i : only;
            count += row[i] > 0;
        }
        if (count == 1 && row[only] == 1) {
            dual[r] = left[only];
            left[only] = 0;
        }
    }
    for (size_t i = 0; i < s->model->count; i++)
        if (left[i] > 0 && s->model->objectives[i].direction == LW_MINIMIZE)
            return;
    use_half_space(s, solve, dual);
}

static bool has_slope(const lw_master *master)
{
    for (size_t r = 0; r < master->row_count; r++)
        if (mpq_sgn(master->slope[r]))
            return true;
    return false;
}

/* Solves the master, and says whether that is the end. */
static bool solve_master(search *s)
{
    lw_multi_program *program = s->program;
    lw_master *master = s->master;
    lw_master_solve(master);
    mpq_set_ui(s->a, 0, 1);
    for (size_t r = 0; r < master->row_count; r++)
        if (mpq_cmp(master->dual[r], s->a) > 0)
            mpq_set(s->a, master->dual[r]);
    for (size_t r = 0; r < master->row_count && mpq_sgn(s->a); r++) {
        mpq_div(master->dual[r], master->dual[r], s->a);
        s->dual[r] = mpq_get_d(master->dual[r]);
    }
    if (!master->feasible)
        return program->converged = program->feasible == LW_FAILS ||
                                    (program->sign_only && program->optimum.upper < 0);
    program->feasible = LW_HOLDS;
    lw_bounds *m = &program->optimum;
    m->lower = lw_rational_below(master->optimum);
    double allowed = MAX(program->relative * MIN(fabs(m->lower), fabs(m->upper)),
                         MAX(program->absolute, NEGLIGIBLE_GAP));
    return program->converged = !has_slope(master) ||
                                (program->sign_only ? mpq_sgn(master->optimum) > 0 || m->upper < 0
                                                    : m->upper - m->lower <= allowed);
}

/* Sets `b` to the dual's weighted sum of the rows at one of the master's points. */
static void weigh_point(search *s, size_t point)
{
    mpq_set_ui(s->b, 0, 1);
    for (size_t r = 0; r < s->master->row_count; r++) {
        mpq_mul(s->a, s->master->dual[r], s->master->points.at[point * s->master->row_count + r]);
        mpq_add(s->b, s->b, s->a);
    }
}

/* Whether the newest point is better for the dual than those of the mixture, which are all alike.
 */
static bool newest_improves(search *s)
{
    weigh_point(s, s->master->point_count - 1);
    mpq_swap(s->point[0], s->b);
    weigh_point(s, s->master->mixed[0]);
    return mpq_cmp(s->point[0], s->b) > 0;
}

static bool search_in_doubles(search *s, lw_error *err)
{
    lw_polytope *polytope = s->polytope;
    double wanted = MAX(s->program->relative, s->program->absolute);
    double precision = wanted > 0 ? CLAMP(wanted / 100, FINEST_PRECISION, LW_DEFAULT_PRECISION)
                       : s->program->sign_only ? FIRST_PRECISION
                                               : LW_DEFAULT_PRECISION;
    for (size_t r = 0; r < s->master->row_count; r++) {
        double floor = fabs(mpq_get_d(s->master->floor[r]));
        s->dual[r] = floor > NEGLIGIBLE_GAP ? 1 / floor : 1;
    }
    if (!polytope->count && !add_solve(s, precision, err))
        return false;
    for (uint32_t solve = 0; solve < polytope->count; solve++) {
        reuse_half_space(s, solve);
        if (!add_rounded_point(s, solve, err))
            return false;
    }
    for (int solves = 0; !solve_master(s) && solves < MOST_SOLVES; solves++) {
        if (!add_solve(s, precision, err) || !add_rounded_point(s, polytope->count - 1, err))
            return false;
        use_half_space(s, polytope->count - 1, s->dual);
        if (newest_improves(s))
            continue;
        if (polytope->solver.order || precision <= FINEST_PRECISION)
            solves = MOST_SOLVES;
        precision = MAX(precision / 1000, FINEST_PRECISION);
    }
    return true;
}

static bool add_exact_point(search *s, uint32_t solve, bool *solved, lw_error *err)
{
    lw_multi_policy policy;
    for (size_t i = 0; i < s->model->count; i++)
        mpq_set_ui(s->point[i], 0, 1);
    uint32_t start = s->model->problem->starts[s->program->start];
    bool ok = lw_polytope_policy(s->polytope, solve, &policy, err) &&
              lw_exact_point(s->model, &policy, start, s->point, solved, err);
    lw_free(policy.choices);
    return ok && (!*solved || add_point(s, solve, err));
}

/* The mixture is the best one if no controller beats it for the dual's weights. */
static bool prove_optimal(search *s, bool *solved, lw_error *err)
{
    lw_multi_program *program = s->program;
    for (size_t i = 0; i < s->model->count; i++) {
        mpq_set_ui(s->point[i], 0, 1);
        for (size_t r = 0; r < s->master->row_count; r++) {
            mpq_set_d(s->a, program->coefficients[r][i]);
            mpq_mul(s->a, s->a, s->master->dual[r]);
            mpq_add(s->point[i], s->point[i], s->a);
        }
    }
    weigh_point(s, s->master->mixed[0]);
    if (!lw_exact_weighted_sum(&s->polytope->solver, s->point,
                               s->model->problem->starts[program->start], s->a, solved, err))
        return false;
    if (!*solved || !mpq_equal(s->a, s->b))
        return true;
    program->converged = true;
    program->feasible = s->master->feasible ? LW_HOLDS : LW_FAILS;
    program->optimum.upper =
        s->master->feasible ? lw_rational_above(s->master->optimum) : -INFINITY;
    for (size_t i = 0; i < s->model->count; i++)
        program->conflict[i] = mpq_get_d(s->point[i]);
    return true;
}

/* The same with exact points, starting from those of the mixture. Doubles still propose the next
 * policy. If rationals are too hard, the search in doubles stands. */
static bool search_exactly(search *s, lw_error *err)
{
    lw_master *master = s->master;
    uint32_t mixed[LW_MOST_ROWS + 1];
    size_t count = master->mixed_count;
    bool solved = true;
    for (size_t i = 0; i < count; i++)
        mixed[i] = s->program->solve_of[master->mixed[i]];
    master->point_count = 0;
    for (size_t i = 0; i < count && solved; i++)
        if (!add_exact_point(s, mixed[i], &solved, err))
            return false;
    if (!solved) {
        master->point_count = 0;
        for (size_t i = 0; i < count; i++)
            if (!add_rounded_point(s, mixed[i], err))
                return false;
    }
    while (!solve_master(s) && solved && master->point_count < MOST_EXACT_POINTS) {
        if (!add_solve(s, FINEST_PRECISION, err) ||
            !add_exact_point(s, s->polytope->count - 1, &solved, err))
            return false;
        if (solved && !newest_improves(s))
            return prove_optimal(s, &solved, err);
    }
    return true;
}

bool lw_polytope_optimize(lw_polytope *polytope, lw_multi_program *program, lw_error *err)
{
    search s = {.polytope = polytope,
                .model = &polytope->model,
                .program = program,
                .master = &program->master};
    program->master.point_count = 0;
    program->feasible = LW_UNDECIDED;
    program->optimum = (lw_bounds){-INFINITY, INFINITY};
    mpq_inits(s.a, s.b, NULL);
    for (size_t i = 0; i < s.model->count; i++)
        mpq_init(s.point[i]);
    bool ok = search_in_doubles(&s, err) && (program->converged || !program->exact ||
                                             s.model->irrational || search_exactly(&s, err));
    for (size_t i = 0; i < s.model->count; i++)
        mpq_clear(s.point[i]);
    mpq_clears(s.a, s.b, NULL);
    return ok;
}
