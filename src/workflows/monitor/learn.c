#include "workflows/monitor/learn.h"

#include <inttypes.h>

#include "language/suggest.h"

bool lw_learn_count(const lw_learner *lesson, const char *estimate, uint64_t attempts,
                    uint64_t faults, lw_error *err)
{
    if (faults > attempts)
        return lw_fail(err, LW_NOWHERE, "there are %" PRIu64 " faults in only %" PRIu64 " attempts",
                       faults, attempts);
    size_t index;
    double scale;
    if (!lw_monitor_config_find(lesson->watch, estimate, LW_NOWHERE, &index, err) ||
        !lw_monitor_config_scale(lesson->watch, index, lesson->point, &scale, err))
        return false;
    lw_tracker_count(&lesson->trackers[index], (double)attempts, (double)faults, scale,
                     lesson->watch->half_life);
    return true;
}

#define NO_FAULT SIZE_MAX

typedef struct {
    size_t estimate; /* or NO_FAULT */
    double scale;
    double log_odds; /* up to a constant; many symptoms would make a product underflow */
} hypothesis;

static bool is_in_network(const lw_monitor_config *watch, size_t estimate, const char *network)
{
    for (size_t i = 0; i < watch->sign_count; i++)
        if (!isnan(watch->signs[i].given[estimate]) &&
            g_str_equal(watch->signs[i].network, network))
            return true;
    return false;
}

/* Each fault is as likely as its estimate says, and what is left goes to there being none. */
static bool list_hypotheses(const lw_learner *lesson, const char *network, GArray *list,
                            lw_error *err)
{
    double rest = 1;
    for (size_t i = 0; i < lesson->watch->estimate_count; i++) {
        hypothesis fault = {.estimate = i};
        if (!is_in_network(lesson->watch, i, network))
            continue;
        if (!lw_monitor_config_scale(lesson->watch, i, lesson->point, &fault.scale, err))
            return false;
        double rate = lw_evidence_rate(lw_tracker_evidence(&lesson->trackers[i]), fault.scale);
        fault.log_odds = log(rate);
        rest -= rate;
        g_array_append_val(list, fault);
    }
    if (!list->len)
        return lw_fail(err, LW_NOWHERE, "the study has no symptom of the network '%s'", network);
    /* Some chance is always left, or no run of good attempts could bring the estimates down. */
    hypothesis none = {NO_FAULT, .log_odds = log(fmax(rest, 1e-3))};
    g_array_append_val(list, none);
    return true;
}

static const lw_symptom_config *find_sign(const lw_monitor_config *watch, const char *network,
                                          const char *name, lw_error *err)
{
    const char *names[LW_MAX_SYMPTOMS];
    size_t count = 0;
    for (const lw_symptom_config *sign = watch->signs; sign < watch->signs + watch->sign_count;
         sign++) {
        if (!g_str_equal(sign->network, network))
            continue;
        if (g_str_equal(sign->name, name))
            return sign;
        names[count++] = sign->name;
    }
    lw_fail(err, LW_NOWHERE, "the network '%s' has no symptom '%s'", network, name);
    lw_suggest(err, name, names, count);
    return NULL;
}

static void weigh(GArray *list, const lw_symptom_config *sign, bool present)
{
    for (guint i = 0; i < list->len; i++) {
        hypothesis *each = &g_array_index(list, hypothesis, i);
        bool causes = each->estimate != NO_FAULT && !isnan(sign->given[each->estimate]);
        double chance = causes ? sign->given[each->estimate] : sign->otherwise;
        each->log_odds += present ? log(chance) : log1p(-chance);
    }
}

static bool conclude(const lw_learner *lesson, const hypothesis *list, size_t count, lw_error *err)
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
        lw_tracker_count_uncertain(&lesson->trackers[each->estimate],
                                   exp(each->log_odds - best) / total, each->scale,
                                   lesson->watch->half_life);
    return true;
}

bool lw_learn_symptoms(const lw_learner *lesson, const char *network, const lw_symptom *symptoms,
                       size_t count, lw_error *err)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(hypothesis));
    if (!list_hypotheses(lesson, network, list, err))
        return false;
    bool seen[LW_MAX_SYMPTOMS] = {false};
    for (size_t i = 0; i < count; i++) {
        const lw_symptom_config *sign = find_sign(lesson->watch, network, symptoms[i].name, err);
        if (!sign)
            return false;
        if (seen[sign - lesson->watch->signs])
            return lw_fail(err, LW_NOWHERE, "the symptom '%s' is given twice", sign->name);
        seen[sign - lesson->watch->signs] = true;
        weigh(list, sign, symptoms[i].present);
    }
    return conclude(lesson, (const hypothesis *)list->data, list->len, err);
}
