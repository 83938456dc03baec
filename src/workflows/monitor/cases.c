#include "workflows/monitor/cases.h"

#include <gsl/gsl_rng.h>

#include "base/memory.h"

static bool assign(double *place, double value)
{
    bool changed = *place != value;
    *place = value;
    return changed;
}

static bool fill_column(lw_cases *outlook, size_t index)
{
    const lw_monitor_config *watch = outlook->watch;
    const lw_tracker *tracker = &outlook->trackers[index];
    lw_estimate *estimate = &outlook->estimates[index];
    estimate->value = lw_evidence_mean(lw_tracker_evidence(tracker));
    estimate->low = fmin(lw_tracker_quantile(tracker, 1 - watch->confidence), estimate->value);
    estimate->high = fmax(lw_tracker_quantile(tracker, watch->confidence), estimate->value);
    const double worst[] = {[LW_EFFECT_UNKNOWN] = estimate->value,
                            [LW_EFFECT_HARMFUL] = estimate->high,
                            [LW_EFFECT_HELPFUL] = estimate->low};
    lw_effect effect = outlook->effects[index];
    bool changed = assign(&outlook->expected[index], estimate->value);
    for (size_t row = 0, width = watch->estimate_count; row <= outlook->draws; row++) {
        double value =
            row && effect == LW_EFFECT_UNKNOWN
                ? lw_tracker_quantile(tracker, outlook->levels[(row - 1) * width + index])
                : worst[effect];
        changed |= assign(&outlook->cautious[row * width + index], value);
    }
    return changed;
}

bool lw_cases_init(lw_cases *outlook, const lw_monitor_config *watch, lw_error *err)
{
    lw_context *context = watch->prism->study->context;
    size_t width = watch->estimate_count;
    size_t draws = (size_t)ceil(log(1 - watch->confidence) / log(watch->confidence));
    *outlook = (lw_cases){.watch = watch,
                          .trackers = g_new(lw_tracker, width),
                          .estimates = g_new(lw_estimate, width),
                          .effects = g_new(lw_effect, width),
                          .expected = g_new0(double, width),
                          .cautious = LW_NEW(context, double, (draws + 1) * width, err),
                          .levels = LW_NEW(context, double, draws *width, err),
                          .draws = draws};
    if (!outlook->cautious || !outlook->levels)
        return false;
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, 1);
    for (size_t i = 0; i < draws * width; i++)
        outlook->levels[i] = gsl_rng_uniform_pos(random);
    gsl_rng_free(random);
    for (size_t i = 0; i < width; i++) {
        outlook->trackers[i] = lw_tracker_start(watch->estimates[i].prior);
        outlook->estimates[i].name = watch->estimates[i].name.text;
        outlook->effects[i] = watch->estimates[i].effect;
        fill_column(outlook, i);
    }
    return true;
}

void lw_cases_clear(lw_cases *outlook)
{
    g_free(outlook->trackers);
    g_free(outlook->estimates);
    g_free(outlook->effects);
    g_free(outlook->expected);
    lw_free(outlook->cautious);
    lw_free(outlook->levels);
}

bool lw_cases_update(lw_cases *outlook, const lw_tracker *trackers)
{
    bool changed = false;
    for (size_t i = 0; i < outlook->watch->estimate_count; i++) {
        if (lw_tracker_equal(&outlook->trackers[i], &trackers[i]))
            continue;
        outlook->trackers[i] = trackers[i];
        changed |= fill_column(outlook, i);
    }
    return changed;
}

void lw_cases_unmark(lw_cases *outlook, size_t estimate)
{
    outlook->effects[estimate] = LW_EFFECT_UNKNOWN;
    fill_column(outlook, estimate);
}

size_t lw_cases_mark_count(const lw_cases *outlook)
{
    size_t count = 0;
    for (size_t i = 0; i < outlook->watch->estimate_count; i++)
        count += outlook->effects[i] != LW_EFFECT_UNKNOWN;
    return count;
}

size_t lw_cases_cautious_count(const lw_cases *outlook)
{
    bool all_marked = lw_cases_mark_count(outlook) == outlook->watch->estimate_count;
    return all_marked ? 1 : 1 + outlook->draws;
}
