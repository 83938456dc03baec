/* The scale of a subproblem's values, and their error. */
#include "solvers/bounded/matrix/subproblem.h"

/* Leaves room for a sum of 2^64 times the greatest reward. */
bool lw_subproblem_choose_scale(lw_subproblem *sub, lw_error *err)
{
    const lw_bounded_pass *pass = sub->pass;
    const lw_bounded_query *query = pass->query;
    sub->scale = sub->full = 0x1p1000;
    sub->below_full = nextafter(sub->full, 0);
    if (lw_measure_is_reward(query->measure)) {
        double greatest = 1;
        const double *rewards = lw_weights_values(query->rewards->values);
        for (uint32_t i = LW_WEIGHT_ONE + 1; i < lw_weights_count(query->rewards->values); i++)
            greatest = fmax(greatest, fabs(rewards[i]));
        for (uint32_t s = 0; pass->terminal && s < lw_graph_rows(query->graph)->state_count; s++)
            if (lw_set_has(pass->lanes[0].live, s))
                greatest = fmax(greatest, fabs(pass->terminal[s]));
        if (greatest > 1e280)
            return lw_unsupported(err, LW_NOWHERE, "a bounded property has a reward above 1e280");
        sub->is_signed = query->rewards->negative;
        sub->greatest_reward = greatest;
        sub->scale = ldexp(1, 1000 - 64 - ilogb(greatest));
        sub->full = sub->below_full = INFINITY;
    }
    sub->unscale = 1 / sub->scale;
    return true;
}

double lw_subproblem_terminal(const lw_subproblem *sub, uint32_t row)
{
    const lw_bounded_pass *pass = sub->pass;
    if (row < LW_FIRST_ROW)
        return row == LW_ROW_FULL ? sub->full : 0;
    if (!pass->terminal)
        return pass->query->measure == LW_BOUNDED_NOT_UNTIL ? sub->full : 0;
    double value = pass->terminal[sub->state[row]];
    return value == 0 ? 0 : copysign(fmax(fabs(value) * sub->scale, 1), value);
}

lw_rounding lw_subproblem_rounding(const lw_subproblem *sub, double operations, double raises)
{
    /* n roundings give a factor within (1 - u)^-n. A few more cover an expected reward, and the
     * arithmetic of the bounds themselves. */
    double exponent = (operations + sub->widest + 16) * LW_ROUNDOFF;
    double relative = expm1(1.001 * (exponent + sub->pass->terminal_relative));
    double absolute = 4 * (raises + 2) * sub->unscale + 2 * sub->pass->terminal_absolute;
    if (sub->is_signed) /* a step earns up to three rewards */
        absolute += relative * sub->greatest_reward * (lw_subproblem_earns(sub) ? 3 * raises : 1);
    return (lw_rounding){relative, absolute * (1 + relative)};
}
