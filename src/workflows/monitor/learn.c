#include "workflows/monitor/learn.h"

#include <inttypes.h>

#include "language/suggest.h"

bool lw_learn_count(const lw_learner *learner, const char *estimate, uint64_t attempts,
                    uint64_t faults, lw_error *err)
{
    if (faults > attempts)
        return lw_fail(err, LW_NOWHERE, "there are %" PRIu64 " faults in only %" PRIu64 " attempts",
                       faults, attempts);
    size_t index;
    double scale;
    if (!lw_monitor_config_find(learner->config, estimate, LW_NOWHERE, &index, err) ||
        !lw_monitor_config_scale(learner->config, index, learner->point, &scale, err))
        return false;
    lw_tracker_count(&learner->trackers[index], (double)attempts, (double)faults, scale,
                     learner->config->half_life);
    return true;
}

#define NO_FAULT SIZE_MAX

typedef struct {
    size_t estimate; /* or NO_FAULT */
    double scale;
    double log_odds; /* up to a constant; many symptoms would make a product underflow */
} hypothesis;

static bool is_in_network(const lw_monitor_config *config, size_t estimate, const char *network)
{
    for (size_t i = 0; i < config->symptom_count; i++)
        if (!isnan(config->symptoms[i].given[estimate]) &&
            g_str_equal(config->symptoms[i].network, network))
            return true;
    return false;
}

/* Each fault is as likely as its estimate says, and what is left goes to there being none. */
static bool list_hypotheses(const lw_learner *learner, const char *network, GArray *list,
                            lw_error *err)
{
    double rest = 1;
    for (size_t i = 0; i < learner->config->estimate_count; i++) {
        hypothesis fault = {.estimate = i};
        if (!is_in_network(learner->config, i, network))
            continue;
        if (!lw_monitor_config_scale(learner->config, i, learner->point, &fault.scale, err))
            return false;
        double rate = lw_evidence_rate(lw_tracker_evidence(&learner->trackers[i]), fault.scale);
        fault.log_odds = log(rate);
        rest -= rate;
        g_array_append_val(list, fault);
    }
    if (!list->len)
        return lw_fail(err, LW_NOWHERE, "the study has no symptom of the network '%s'", network);
    /* Some probability is always left, or no run of good attempts could bring the estimates down.
     */
    hypothesis none = {NO_FAULT, .log_odds = log(fmax(rest, 1e-3))};
    g_array_append_val(list, none);
    return true;
}

static const lw_symptom_config *find_symptom(const lw_monitor_config *config, const char *network,
                                             const char *name, lw_error *err)
{
    const char *names[LW_MAX_SYMPTOMS];
    size_t count = 0;
    for (const lw_symptom_config *symptom = config->symptoms;
         symptom < config->symptoms + config->symptom_count; symptom++) {
        if (!g_str_equal(symptom->network, network))
            continue;
        if (g_str_equal(symptom->name, name))
            return symptom;
        names[count++] = symptom->name;
    }
    lw_fail(err, LW_NOWHERE, "the network '%s' has no symptom '%s'", network, name);
    lw_suggest(err, name, names, count);
    return NULL;
}

static void weigh(GArray *list, const lw_symptom_config *symptom, bool present)
{
    for (guint i = 0; i < list->len; i++) {
        hypothesis *each = &g_array_index(list, hypothesis, i);
        bool causes = each->estimate != NO_FAULT && !isnan(symptom->given[each->estimate]);
        double probability = causes ? symptom->given[each->estimate] : symptom->otherwise;
        each->log_odds += present ? log(probability) : log1p(-probability);
    }
}

static bool conclude(const lw_learner *learner, const hypothesis *list, size_t count, lw_error *err)
{
    double best = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        best = fmax(best, list[i].log_odds);
    if (isinf(best))
        return lw_fail(
            err, LW_NOWHERE,
            "the network rules these symptoms out, both under each fault and under none");
    for (size_t i = 0; i < count; i++)
        total += exp(list[i].log_odds - best);
    for (const hypothesis *each = list; each->estimate != NO_FAULT; each++)
        lw_tracker_count_uncertain(&learner->trackers[each->estimate],
                                   exp(each->log_odds - best) / total, each->scale,
                                   learner->config->half_life);
    return true;
}

bool lw_learn_symptoms(const lw_learner *learner, const char *network, const lw_symptom *symptoms,
                       size_t count, lw_error *err)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(hypothesis));
    if (!list_hypotheses(learner, network, list, err))
        return false;
    bool seen[LW_MAX_SYMPTOMS] = {false};
    for (size_t i = 0; i < count; i++) {
        const lw_symptom_config *symptom =
            find_symptom(learner->config, network, symptoms[i].name, err);
        if (!symptom)
            return false;
        if (seen[symptom - learner->config->symptoms])
            return lw_fail(err, LW_NOWHERE, "the symptom '%s' is given twice", symptom->name);
        seen[symptom - learner->config->symptoms] = true;
        weigh(list, symptom, symptoms[i].present);
    }
    return conclude(learner, (const hypothesis *)list->data, list->len, err);
}
