#include "workflows/monitor/case_oracle.h"

#include "base/memory.h"
#include "oracles/prism/batch/model_cache.h"
#include "search/outcome.h"

static bool is_estimated(const lw_monitor_config *watch, const lw_setting *setting)
{
    size_t index;
    lw_error ignored;
    return lw_monitor_config_find(watch, setting->name, LW_NOWHERE, &index, &ignored);
}

static void set_value(lw_bench *bench, size_t index, double value)
{
    bench->settings[index].value = value;
    lw_evidence_decimal(bench->exact[index].value, value);
}

void lw_bench_init(lw_bench *bench, const lw_monitor_config *watch)
{
    lw_prism_study *prism = watch->prism;
    lw_binding *binding = prism->binding;
    size_t count = watch->estimate_count;
    *bench = (lw_bench){.watch = watch,
                        .settings = g_new(lw_setting, count + binding->setting_count),
                        .exact = g_new(lw_number, count),
                        .own_binding = *binding,
                        .own_neighbours = prism->neighbours};
    for (size_t i = 0; i < count; i++) {
        lw_number_init(&bench->exact[i]);
        bench->settings[i] = (lw_setting){.index = watch->estimates[i].constant,
                                          .where = watch->estimates[i].name.where,
                                          .type = LW_TYPE_DOUBLE,
                                          .exact = &bench->exact[i]};
        set_value(bench, i, lw_evidence_mean(watch->estimates[i].prior));
    }
    for (size_t i = 0; i < binding->setting_count; i++)
        if (!is_estimated(watch, &binding->settings[i]))
            bench->settings[count++] = binding->settings[i];
    binding->settings = bench->settings;
    binding->setting_count = count;
    /* What a pass could answer for later batches would have expired by then. */
    memset(prism->neighbours.counts, 0, sizeof prism->neighbours.counts);
    lw_model_cache_let_vary(prism->shelf, watch->varying);
}

void lw_bench_clear(lw_bench *bench)
{
    if (!bench->watch)
        return;
    lw_prism_study *prism = bench->watch->prism;
    lw_model_cache_clear(prism->shelf);
    *prism->binding = bench->own_binding;
    prism->neighbours = bench->own_neighbours;
    prism->only_asked = false;
    for (size_t i = 0; i < bench->watch->estimate_count; i++)
        lw_number_clear(&bench->exact[i]);
    g_free(bench->exact);
    g_free(bench->settings);
}

static void set_values(lw_bench *bench, const double *values)
{
    bool changed = false;
    for (size_t i = 0; i < bench->watch->estimate_count; i++) {
        if (bench->settings[i].value == values[i])
            continue;
        set_value(bench, i, values[i]);
        changed = true;
    }
    if (changed)
        lw_model_cache_expire(bench->watch->prism->shelf);
}

static void fail_as_invalid(const lw_open_study *study, const lw_error *cause, lw_outcome *outcomes)
{
    lw_where where = {*cause->file ? cause->file : NULL, cause->line, cause->column};
    lw_warn(study->context, where,
            "nodes count as failing while the estimates make their model invalid: %s",
            cause->message);
    for (uint32_t i = 0; i < study->lattice->requirement_count; i++)
        outcomes[i] = (lw_outcome){.verdict = LW_FAILS,
                                   .numeric = true,
                                   .value = NAN,
                                   .lower = -INFINITY,
                                   .upper = INFINITY};
}

/* Halves a batch until the points with an invalid model stand alone. */
static bool evaluate_case(const lw_bench *bench, lw_batch batch, lw_error *err)
{
    const lw_open_study *study = bench->watch->prism->study;
    bench->watch->prism->only_asked = bench->lenient;
    if (lw_prism_evaluate(bench->watch->prism, &batch, err))
        return true;
    if (!bench->lenient || err->status != LW_BAD_INPUT)
        return false;
    if (batch.count == 1) {
        fail_as_invalid(study, err, batch.outcomes);
        return true;
    }
    size_t half = batch.count / 2;
    lw_batch rest = {batch.count - half, batch.points + half * study->lattice->axis_count,
                     batch.verdict_only, batch.outcomes + half * study->lattice->requirement_count};
    batch.count = half;
    return evaluate_case(bench, batch, err) && evaluate_case(bench, rest, err);
}

static bool evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    const lw_trial *trial = self;
    const lw_monitor_config *watch = trial->bench->watch;
    const lw_open_study *study = watch->prism->study;
    size_t count = batch->count * study->lattice->requirement_count;
    LW_AUTO lw_outcome *outcomes = LW_NEW(study->context, lw_outcome, count, err);
    if (!outcomes)
        return false;
    for (size_t row = 0; row < trial->count; row++) {
        lw_batch part = *batch;
        part.outcomes = row ? outcomes : batch->outcomes;
        set_values(trial->bench, trial->cases + row * watch->estimate_count);
        if (!evaluate_case(trial->bench, part, err))
            return false;
        for (size_t i = 0; row && i < count; i++)
            lw_outcome_worsen(&batch->outcomes[i], &outcomes[i]);
    }
    return true;
}

lw_oracle lw_trial_oracle(lw_trial *trial)
{
    return (lw_oracle){.self = trial, .evaluate = evaluate};
}
