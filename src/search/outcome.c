#include "search/outcome.h"

#include <float.h>
#include <math.h>

#include "search/findings.h"

static double margin_at(const lw_outcome *outcome, double value)
{
    if (value == outcome->threshold) /* both may be infinite */
        return 0;
    return outcome->at_most ? outcome->threshold - value : value - outcome->threshold;
}

double lw_margin(const lw_outcome *outcome)
{
    return outcome->numeric && outcome->precise ? margin_at(outcome, outcome->value) : NAN;
}

lw_margin_bounds lw_outcome_bounds(const lw_outcome *outcome)
{
    double least = -DBL_MIN, most = DBL_MIN;
    if (outcome->numeric) {
        /* A threshold is rounded, so margins from different thresholds need this much room. */
        double room = isfinite(outcome->threshold) ? 4 * DBL_EPSILON * fabs(outcome->threshold) : 0;
        least = margin_at(outcome, outcome->at_most ? outcome->upper : outcome->lower) - room;
        most = margin_at(outcome, outcome->at_most ? outcome->lower : outcome->upper) + room;
    }
    return (lw_margin_bounds){
        outcome->verdict == LW_HOLDS ? fmax(least, DBL_MIN) : fmin(least, -DBL_MIN),
        outcome->verdict == LW_FAILS ? fmin(most, -DBL_MIN) : fmax(most, DBL_MIN),
    };
}

bool lw_outcome_has_greater_margin(const lw_outcome *a, const lw_outcome *b)
{
    return lw_outcome_bounds(a).least > lw_outcome_bounds(b).most;
}

static int verdict_rank(lw_verdict verdict)
{
    return (verdict == LW_HOLDS) - (verdict == LW_FAILS);
}

/* The verdict goes first: it is exact, where the estimates of a tie may be either way round. */
static bool is_worse(const lw_outcome *a, double a_margin, const lw_outcome *b, double b_margin)
{
    if (a->verdict != b->verdict)
        return verdict_rank(a->verdict) < verdict_rank(b->verdict);
    return a_margin < b_margin;
}

/* The outcome that was passed over may in truth be the worse one. */
static void widen_bounds(lw_outcome *worst, const lw_outcome *other)
{
    double shift = worst->threshold == other->threshold ? 0 : worst->threshold - other->threshold;
    if (worst->at_most)
        worst->upper = fmax(worst->upper, other->upper + shift);
    else
        worst->lower = fmin(worst->lower, other->lower + shift);
    worst->precise &= other->precise;
}

bool lw_outcome_worsen(lw_outcome *worst, const lw_outcome *other)
{
    bool numeric = worst->numeric && other->numeric;
    bool replaced = is_worse(other, numeric ? margin_at(other, other->value) : 0, worst,
                             numeric ? margin_at(worst, worst->value) : 0);
    lw_outcome better = replaced ? *worst : *other;
    if (replaced)
        *worst = *other;
    if (numeric)
        widen_bounds(worst, &better);
    return replaced;
}

static double relative_margin(const lw_outcome *outcome)
{
    if (!outcome->numeric)
        return outcome->verdict == LW_FAILS ? -INFINITY : INFINITY;
    bool scales = outcome->threshold != 0 && isfinite(outcome->threshold);
    return margin_at(outcome, outcome->value) / (scales ? fabs(outcome->threshold) : 1);
}

size_t lw_outcome_binding(const lw_outcome *outcomes, size_t count)
{
    size_t binding = 0;
    for (size_t i = 1; i < count; i++)
        if (is_worse(&outcomes[i], relative_margin(&outcomes[i]), &outcomes[binding],
                     relative_margin(&outcomes[binding])))
            binding = i;
    return binding;
}
