/* The Pareto set, by optimistic linear support (Roijers, Whiteson and Oliehoek, 2015).
 *
 * Over the weights w, the points found so far give the convex function  f(w) = max of w . point.
 * The true one is convex too, so it exceeds f the most at a corner of f. Each corner is solved in
 * turn, and a better point cuts corners off, as in the double description method. Objectives are
 * divided by their greatest values. */
#include <glib.h>
#include <stdlib.h>

#include "base/compare.h"
#include "solvers/multi/query.h"

/* Every objective keeps this weight, so that no point is dominated and all totals are finite. */
#define LEAST_WEIGHT 1e-8
#define FLAT 1e-12

enum { MOST_CORNERS = 200000 };

typedef struct {
    double weights[LW_MOST_OBJECTIVES], height;
    GArray *facets; /* that meet here, ascending: "weight i is 0" as i, and then the points */
    bool checked;
} corner;

typedef struct {
    lw_multi *multi;
    const lw_multi_problem *problem;
    lw_multi_query query;
    lw_pareto *pareto;
    size_t size, objective[LW_MOST_OBJECTIVES]; /* those without a threshold */
    double scale[LW_MOST_OBJECTIVES];
    double precision;
    GArray *corners;
} search;

static void clear_corner(void *item)
{
    g_array_unref(((corner *)item)->facets);
}

static double middle(lw_bounds value)
{
    return value.lower / 2 + value.upper / 2;
}

static bool solve_at(search *s, const double *weights, double absolute, lw_multi_result *result,
                     lw_error *err)
{
    for (size_t i = 0; i < s->size; i++)
        s->query.weights[s->objective[i]] = MAX(weights[i], LEAST_WEIGHT) / s->scale[i];
    if (!lw_multi_solve_roughly(s->multi, &s->query, absolute, result, err))
        return false;
    s->pareto->verdict = result->verdict;
    if (result->verdict == LW_HOLDS && isinf(result->optimum.lower))
        return lw_unsupported(err, LW_NOWHERE, "an objective of this Pareto query is infinite");
    return true;
}

static double height_of(const search *s, const double *weights, const lw_multi_result *result)
{
    double sum = 0;
    for (size_t i = 0; i < s->size; i++)
        sum += weights[i] * lw_objective_sign(&s->problem->objectives[s->objective[i]]) *
               middle(result->attained[s->objective[i]]) / s->scale[i];
    return sum;
}

static GArray *common_facets(const GArray *a, const GArray *b)
{
    GArray *common = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0, k = 0; i < a->len && k < b->len;) {
        uint32_t x = g_array_index(a, uint32_t, i), y = g_array_index(b, uint32_t, k);
        if (x == y)
            g_array_append_val(common, x);
        i += x <= y;
        k += y <= x;
    }
    return common;
}

/* Adds the corner where the new facet cuts the edge from one below it to one above, if that is an
 * edge. */
static void cut_edge(search *s, corner below, corner above, double share, uint32_t facet)
{
    corner cut = {.height = below.height + share * (above.height - below.height),
                  .facets = common_facets(below.facets, above.facets)};
    if (cut.facets->len + 1 < s->size) {
        clear_corner(&cut);
        return;
    }
    for (size_t i = 0; i < s->size; i++)
        cut.weights[i] = below.weights[i] + share * (above.weights[i] - below.weights[i]);
    g_array_append_val(cut.facets, facet);
    g_array_append_val(s->corners, cut);
}

static bool add_point(search *s, const lw_multi_result *result, lw_error *err)
{
    lw_pareto *pareto = s->pareto;
    size_t count = s->problem->objective_count, old = s->corners->len;
    lw_context *context = lw_graph_context(s->problem->graph);
    LW_AUTO double *excess = LW_NEW(context, double, old, err);
    if (!excess || !LW_RESERVE(context, pareto->values, (pareto->count + 1) * count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        pareto->values[pareto->count * count + i] = middle(result->attained[i]);
    uint32_t facet = s->size + pareto->count++;
    for (size_t k = 0; k < old; k++) {
        corner *at = &g_array_index(s->corners, corner, k);
        excess[k] = height_of(s, at->weights, result) - at->height;
    }
    for (size_t k = 0; k < old; k++)
        for (size_t other = 0; other < old && excess[k] > FLAT; other++)
            if (excess[other] < -FLAT)
                cut_edge(s, g_array_index(s->corners, corner, k),
                         g_array_index(s->corners, corner, other),
                         excess[k] / (excess[k] - excess[other]), facet);
    /* The first corners are those of single objectives. They move up, and the others go. */
    for (size_t k = old; k-- > 0;) {
        corner *at = &g_array_index(s->corners, corner, k);
        if (excess[k] > FLAT && k >= s->size) {
            g_array_remove_index_fast(s->corners, k);
            continue;
        }
        if (excess[k] > FLAT) {
            at->height = height_of(s, at->weights, result);
            g_array_set_size(at->facets, s->size - 1);
        }
        if (excess[k] >= -FLAT)
            g_array_append_val(at->facets, facet);
    }
    return true;
}

/* The best controller for each single objective gives the scales, and the first corners. */
static bool start(search *s, lw_error *err)
{
    double greatest[LW_MOST_OBJECTIVES] = {0};
    for (uint32_t i = 0; i < s->size; i++) {
        corner at = {.height = -INFINITY, .facets = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
        at.weights[i] = 1;
        for (uint32_t other = 0; other < s->size; other++)
            if (other != i)
                g_array_append_val(at.facets, other);
        g_array_append_val(s->corners, at);
        lw_multi_result result;
        if (!solve_at(s, at.weights, LEAST_WEIGHT, &result, err))
            return false;
        if (result.verdict != LW_HOLDS)
            return true;
        for (size_t k = 0; k < s->size; k++)
            greatest[k] = MAX(greatest[k], result.attained[s->objective[k]].lower);
    }
    for (size_t i = 0; i < s->size; i++)
        s->scale[i] = greatest[i] > 0 ? greatest[i] : 1;
    return true;
}

static bool check_corners(search *s, lw_error *err)
{
    for (size_t k = 0; s->pareto->verdict == LW_HOLDS && k < s->corners->len; k++) {
        corner *at = &g_array_index(s->corners, corner, k);
        if (at->checked)
            continue;
        at->checked = true;
        lw_multi_result result;
        if (!solve_at(s, at->weights, s->precision / 4, &result, err))
            return false;
        if (height_of(s, at->weights, &result) - at->height <= s->precision / 2)
            continue;
        if (s->corners->len > MOST_CORNERS)
            return lw_unsupported(err, LW_NOWHERE, "this Pareto set has over %d facets",
                                  MOST_CORNERS);
        if (!add_point(s, &result, err))
            return false;
        k = SIZE_MAX; /* corners have moved */
    }
    return true;
}

static int compare_points(const void *a, const void *b, void *count)
{
    const double *x = a, *y = b;
    for (size_t i = 0; i < *(size_t *)count; i++)
        if (x[i] != y[i])
            return LW_COMPARE(x[i], y[i]);
    return 0;
}

/* Keeps the points that are best for some weights, in ascending order. */
static void keep_vertices(const search *s)
{
    lw_pareto *pareto = s->pareto;
    size_t count = s->problem->objective_count, kept = 0;
    g_autofree uint32_t *corners_at = g_new0(uint32_t, s->size + pareto->count);
    for (size_t k = 0; k < s->corners->len; k++) {
        const GArray *facets = g_array_index(s->corners, corner, k).facets;
        for (size_t i = 0; i < facets->len; i++)
            corners_at[g_array_index(facets, uint32_t, i)]++;
    }
    for (size_t point = 0; point < pareto->count; point++)
        if (corners_at[s->size + point] >= s->size)
            memmove(pareto->values + kept++ * count, pareto->values + point * count,
                    count * sizeof(double));
    pareto->count = kept;
    if (kept)
        qsort_r(pareto->values, kept, count * sizeof(double), compare_points, &count);
}

bool lw_multi_pareto(lw_multi *multi, const lw_multi_query *query, lw_pareto *pareto, lw_error *err)
{
    search s = {.multi = multi,
                .problem = lw_multi_problem_of(multi),
                .query = *query,
                .pareto = pareto,
                .precision = query->precision > 0 ? query->precision : LW_DEFAULT_PRECISION,
                .corners = g_array_new(FALSE, FALSE, sizeof(corner))};
    *pareto = (lw_pareto){0};
    g_array_set_clear_func(s.corners, clear_corner);
    s.query.goal = LW_MULTI_OPTIMUM;
    s.query.precision = s.precision / 16;
    for (size_t i = 0; i < s.problem->objective_count; i++) {
        s.query.weights[i] = 0;
        s.scale[i] = 1;
        if (!query->thresholds[i].value)
            s.objective[s.size++] = i;
    }
    bool ok = start(&s, err) && check_corners(&s, err);
    if (ok)
        keep_vertices(&s);
    else
        g_clear_pointer(&pareto->values, lw_free);
    g_array_unref(s.corners);
    return ok;
}
