/* X on a ctmc: one step of its embedded chain, whatever time that takes.
 *
 *   value[s] = the rate from s into the goal / the rate from s, loops included
 *
 * The pass has the goal as its terminal values. */
#include <float.h>

#include "solvers/bounded/pass.h"

static lw_bounds next_probability(const lw_bounded_pass *pass, uint32_t state)
{
    const lw_mdp *mdp = lw_graph_rows(pass->query->graph);
    const lw_lane *lane = &pass->lanes[0];
    if (!lw_set_has(lane->live, state) || (lane->allowed && !lw_set_has(lane->allowed, state)))
        return (lw_bounds){pass->terminal[state], pass->terminal[state]};
    const double *rates = lw_weights_values(pass->query->weights);
    uint32_t first = mdp->first_entry[state], end = mdp->first_entry[state + 1];
    long double hit = 0, miss = 0;
    for (uint32_t e = first; e < end; e++)
        *(pass->terminal[mdp->target[e]] > 0 ? &hit : &miss) += rates[lw_entry_weight(mdp, e)];
    if (hit == 0 || miss == 0)
        return (lw_bounds){hit > 0, hit > 0};
    double probability = (double)(hit / (hit + miss));
    double error = probability * 2 * (end - first + 4.0) * LW_ROUNDOFF + DBL_MIN;
    if (lw_weights_underflow(pass->query->weights))
        error += (double)(2.0L * (end - first) * DBL_TRUE_MIN / (hit + miss));
    return (lw_bounds){fmax(probability - error, 0), fmin(probability + error, 1)};
}

bool lw_solve_next_jump(lw_bounded_pass *pass, lw_error *err)
{
    const lw_bounded_query *query = pass->query;
    size_t count = lw_query_wanted_count(query);
    LW_AUTO lw_bounds *values = LW_NEW(lw_graph_context(query->graph), lw_bounds, count, err);
    if (!values)
        return false;
    const uint32_t *first_entry = lw_graph_rows(query->graph)->first_entry;
    size_t i = 0;
    LW_FOREACH_WANTED (s, query) {
        values[i++] = next_probability(pass, s);
        pass->effort += first_entry[s + 1] - first_entry[s];
    }
    bool ok = true;
    for (size_t horizon = 0; ok && horizon < pass->horizon_count; horizon++)
        ok = lw_pass_report_horizon(pass, 0, horizon, values, count, err);
    return ok;
}
