/* The scale of a subproblem's values, and their error. */
#include "solvers/bounded/matrix/subproblem.h"

/* Leaves room for a sum of 2^64 times the greatest reward. */
bool lw_subproblem_choose_scale(lw_subproblem *part, lw_error *err)
{
    const lw_bounded_pass *phase = part->phase;
    const lw_bounded_query *query = phase->query;
    part->scale = part->full = 0x1p1000;
    part->below_full = nextafter(part->full, 0);
    if (lw_measure_is_reward(query->measure)) {
        double greatest = 1;
        const double *rewards = lw_weights_values(query->rewards->values);
        for (uint32_t i = LW_WEIGHT_ONE + 1; i < lw_weights_count(query->rewards->values); i++)
            greatest = fmax(greatest, fabs(rewards[i]));
        for (uint32_t s = 0; phase->terminal && s < lw_graph_rows(query->graph)->state_count; s++)
            if (lw_set_has(phase->lanes[0].live, s))
                greatest = fmax(greatest, fabs(phase->terminal[s]));
        if (greatest > 1e280)
            return lw_unsupported(err, LW_NOWHERE, "a bounded property has a reward above 1e280");
        part->is_signed = query->rewards->negative;
        part->greatest_reward = greatest;
        part->scale = ldexp(1, 1000 - 64 - ilogb(greatest));
        part->full = part->below_full = INFINITY;
    }
    part->unscale = 1 / part->scale;
    return true;
}

double lw_subproblem_terminal(const lw_subproblem *part, uint32_t row)
{
    const lw_bounded_pass *phase = part->phase;
    if (row < LW_FIRST_ROW)
        return row == LW_ROW_FULL ? part->full : 0;
    if (!phase->terminal)
        return phase->query->measure == LW_BOUNDED_NOT_UNTIL ? part->full : 0;
    double value = phase->terminal[part->state[row]];
    return value == 0 ? 0 : copysign(fmax(fabs(value) * part->scale, 1), value);
}

lw_rounding lw_subproblem_rounding(const lw_subproblem *part, double operations, double raises)
{
    /* n roundings give a factor within (1 - u)^-n. A few more cover an expected reward, and the
     * arithmetic of the bounds themselves. */
    double exponent = (operations + part->widest + 16) * LW_ROUNDOFF;
    double relative = expm1(1.001 * (exponent + part->phase->terminal_relative));
    double absolute = 4 * (raises + 2) * part->unscale + 2 * part->phase->terminal_absolute;
    if (part->is_signed) /* a step earns up to three rewards */
        absolute += relative * part->greatest_reward * (lw_subproblem_earns(part) ? 3 * raises : 1);
    return (lw_rounding){relative, absolute * (1 + relative)};
}
