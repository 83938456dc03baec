#include "search/outcome.h"

#include <float.h>
#include <math.h>

#include "search/findings.h"

double lw_margin(const lw_outcome *outcome)
{
    return outcome->numeric && outcome->precise ? lw_margin_at(outcome, outcome->value) : NAN;
}

static lw_margin_bounds with_verdict(lw_margin_bounds bounds, lw_verdict verdict)
{
    return (lw_margin_bounds){
        verdict == LW_HOLDS ? fmax(bounds.least, DBL_MIN) : fmin(bounds.least, -DBL_MIN),
        verdict == LW_FAILS ? fmin(bounds.most, -DBL_MIN) : fmax(bounds.most, DBL_MIN),
    };
}

lw_margin_bounds lw_outcome_bounds(const lw_outcome *outcome)
{
    double least = -DBL_MIN, most = DBL_MIN;
    if (outcome->numeric) {
        /* A threshold is rounded, so margins from different thresholds need this much room. */
        double room = isfinite(outcome->threshold) ? 4 * DBL_EPSILON * fabs(outcome->threshold) : 0;
        least = lw_margin_at(outcome, outcome->at_most ? outcome->upper : outcome->lower) - room;
        most = lw_margin_at(outcome, outcome->at_most ? outcome->lower : outcome->upper) + room;
    }
    return with_verdict((lw_margin_bounds){least, most}, outcome->verdict);
}

lw_margin_bounds lw_monotone_margin(const lw_outcome *outcomes, size_t count, size_t requirement)
{
    if (!outcomes[requirement].joint)
        return lw_outcome_bounds(&outcomes[requirement]);
    lw_margin_bounds bounds = lw_least_margin_bounds(outcomes, count);
    /* A constraint that is relaxed begins to count, with a margin that may be near 0. */
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].joint == LW_JOINT_CONSTRAINT)
            bounds.least = fmin(bounds.least, 0);
    return with_verdict(bounds, lw_joint_verdict(outcomes, count));
}

bool lw_fares_better(const lw_outcome *a, const lw_outcome *b, size_t count, size_t requirement)
{
    return lw_monotone_margin(a, count, requirement).least >
           lw_monotone_margin(b, count, requirement).most;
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

static double comparable_margin(const lw_outcome *outcome)
{
    return outcome->joint ? lw_relative_margin(outcome) : lw_margin_at(outcome, outcome->value);
}

bool lw_outcome_worsen(lw_outcome *worst, const lw_outcome *other)
{
    bool numeric = worst->numeric && other->numeric;
    bool replaced = is_worse(other, numeric ? comparable_margin(other) : 0, worst,
                             numeric ? comparable_margin(worst) : 0);
    lw_outcome better = replaced ? *worst : *other;
    if (replaced)
        *worst = *other;
    if (numeric)
        widen_bounds(worst, &better);
    return replaced;
}

/* A constraint that is met stays out of the least margin. */
static double relative_margin(const lw_outcome *outcome)
{
    bool met = outcome->joint == LW_JOINT_CONSTRAINT && outcome->verdict == LW_HOLDS;
    return met ? DBL_MAX : lw_relative_margin(outcome);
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
