#include "workflows/monitor/cases.h"

#include <gsl/gsl_rng.h>

#include "base/memory.h"

static bool assign(double *place, double value)
{
    bool changed = *place != value;
    *place = value;
    return changed;
}

static bool fill_column(lw_cases *cases, size_t index)
{
    const lw_monitor_config *config = cases->config;
    const lw_tracker *tracker = &cases->trackers[index];
    lw_estimate *estimate = &cases->estimates[index];
    estimate->value = lw_evidence_mean(lw_tracker_evidence(tracker));
    estimate->low = fmin(lw_tracker_quantile(tracker, 1 - config->confidence), estimate->value);
    estimate->high = fmax(lw_tracker_quantile(tracker, config->confidence), estimate->value);
    const double worst[] = {[LW_EFFECT_UNKNOWN] = estimate->value,
                            [LW_EFFECT_HARMFUL] = estimate->high,
                            [LW_EFFECT_HELPFUL] = estimate->low};
    lw_effect effect = cases->effects[index];
    bool changed = assign(&cases->expected[index], estimate->value);
    for (size_t row = 0, width = config->estimate_count; row <= cases->draws; row++) {
        double value = row && effect == LW_EFFECT_UNKNOWN
                           ? lw_tracker_quantile(tracker, cases->levels[(row - 1) * width + index])
                           : worst[effect];
        changed |= assign(&cases->cautious[row * width + index], value);
    }
    return changed;
}

bool lw_cases_init(lw_cases *cases, const lw_monitor_config *config, lw_error *err)
{
    lw_context *context = config->prism->study->context;
    size_t width = config->estimate_count;
    size_t draws = (size_t)ceil(log(1 - config->confidence) / log(config->confidence));
    *cases = (lw_cases){.config = config,
                        .trackers = g_new(lw_tracker, width),
                        .estimates = g_new(lw_estimate, width),
                        .effects = g_new(lw_effect, width),
                        .expected = g_new0(double, width),
                        .cautious = LW_NEW(context, double, (draws + 1) * width, err),
                        .levels = LW_NEW(context, double, draws *width, err),
                        .draws = draws};
    if (!cases->cautious || !cases->levels)
        return false;
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, 1);
    for (size_t i = 0; i < draws * width; i++)
        cases->levels[i] = gsl_rng_uniform_pos(random);
    gsl_rng_free(random);
    for (size_t i = 0; i < width; i++) {
        cases->trackers[i] = lw_tracker_start(config->estimates[i].prior);
        cases->estimates[i].name = config->estimates[i].name.text;
        cases->effects[i] = config->estimates[i].effect;
        fill_column(cases, i);
    }
    return true;
}

void lw_cases_clear(lw_cases *cases)
{
    g_free(cases->trackers);
    g_free(cases->estimates);
    g_free(cases->effects);
    g_free(cases->expected);
    lw_free(cases->cautious);
    lw_free(cases->levels);
}

bool lw_cases_update(lw_cases *cases, const lw_tracker *trackers)
{
    bool changed = false;
    for (size_t i = 0; i < cases->config->estimate_count; i++) {
        if (lw_tracker_equal(&cases->trackers[i], &trackers[i]))
            continue;
        cases->trackers[i] = trackers[i];
        changed |= fill_column(cases, i);
    }
    return changed;
}

void lw_cases_unmark(lw_cases *cases, size_t estimate)
{
    cases->effects[estimate] = LW_EFFECT_UNKNOWN;
    fill_column(cases, estimate);
}

size_t lw_cases_mark_count(const lw_cases *cases)
{
    size_t count = 0;
    for (size_t i = 0; i < cases->config->estimate_count; i++)
        count += cases->effects[i] != LW_EFFECT_UNKNOWN;
    return count;
}

size_t lw_cases_cautious_count(const lw_cases *cases)
{
    bool all_marked = lw_cases_mark_count(cases) == cases->config->estimate_count;
    return all_marked ? 1 : 1 + cases->draws;
}
