/* Reading events from JSON. */
#include "language/suggest.h"
#include "workflows/monitor/json.h"

/* Beyond this, a double no longer has every whole number. */
#define MAX_ATTEMPTS 0x1p53

static const char *const count_keys[] = {"estimate", "attempts", "faults", NULL};
static const char *const symptom_keys[] = {"network", "symptoms", NULL};

/* Whether `key` looks like a misspelling of `known`. */
static bool resembles(const char *key, const char *known)
{
    lw_error probe = {0};
    lw_suggest(&probe, key, &known, 1);
    return probe.message[0];
}

/* Adds to the message a key of the event that may have been meant for `missing`. */
static bool name_misspelling(json_t *event, const char *missing, lw_error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (event, key, value)
        if (resembles(key, missing))
            return lw_error_append(err, "; it has '%s': did you mean '%s'?", key, missing);
    return false;
}

/* An event has all the keys of its kind, and none of the other's. Any further key is the user's. */
static bool check_keys(json_t *event, const char *const *own, const char *const *foreign,
                       lw_error *err)
{
    for (const char *const *key = foreign; *key; key++)
        if (json_object_get(event, *key))
            return lw_fail(err, LW_NOWHERE, "an event with \"%s\" can't have \"%s\"", own[0], *key);
    for (const char *const *key = own; *key; key++) {
        if (json_object_get(event, *key))
            continue;
        lw_fail(err, LW_NOWHERE, "the event lacks \"%s\"", *key);
        return name_misspelling(event, *key, err);
    }
    return true;
}

/* "at" may be left out, so a slip in it would pass for a key of the user's, and change a scale. */
static bool check_stray_node(const lw_monitor_config *config, json_t *event, lw_error *err)
{
    const json_t *at = json_object_get(event, "at");
    const char *key;
    json_t *value;
    json_object_foreach (event, key, value) {
        if (!at && json_is_object(value) && resembles(key, "at"))
            return lw_fail(err, LW_NOWHERE, "the event has '%s': did you mean 'at'?", key);
        int axis = lw_lattice_find(config->prism->study->lattice, key);
        if (axis >= 0 && config->scale_axes >> axis & 1 && !json_object_get(at, key) &&
            !g_strv_contains(count_keys, key) && !g_strv_contains(symptom_keys, key))
            return lw_fail(err, LW_NOWHERE, "a scale depends on '%s', so give it in \"at\"", key);
    }
    return true;
}

static bool read_name(const json_t *event, const char *key, const char **name, lw_error *err)
{
    *name = json_string_value(json_object_get(event, key));
    return *name || lw_fail(err, LW_NOWHERE, "\"%s\" must be a name, in quotes", key);
}

static bool read_count(const json_t *event, const char *key, uint64_t *count, lw_error *err)
{
    const json_t *value = json_object_get(event, key);
    double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number > MAX_ATTEMPTS || number != floor(number))
        return lw_fail(err, LW_NOWHERE, "\"%s\" must be a whole number from 0 to 2^53", key);
    *count = (uint64_t)number;
    return true;
}

static bool learn_count(const lw_learner *learner, json_t *event, lw_error *err)
{
    const char *name;
    uint64_t attempts = 0, faults = 0;
    return check_keys(event, count_keys, symptom_keys, err) &&
           read_name(event, "estimate", &name, err) &&
           read_count(event, "attempts", &attempts, err) &&
           read_count(event, "faults", &faults, err) &&
           lw_learn_count(learner, name, attempts, faults, err);
}

static bool learn_symptoms(const lw_learner *learner, json_t *event, lw_error *err)
{
    const char *network, *name;
    if (!check_keys(event, symptom_keys, count_keys, err) ||
        !read_name(event, "network", &network, err))
        return false;
    json_t *seen = json_object_get(event, "symptoms"), *value;
    if (json_object_size(seen) == 0)
        return lw_fail(err, LW_NOWHERE, "\"symptoms\" must be an object such as {\"slow\": true}");
    g_autofree lw_symptom *symptoms = g_new(lw_symptom, json_object_size(seen));
    size_t count = 0;
    json_object_foreach (seen, name, value) {
        if (!json_is_boolean(value))
            return lw_fail(err, LW_NOWHERE, "the symptom '%s' must be true or false", name);
        symptoms[count++] = (lw_symptom){name, json_is_true(value)};
    }
    return lw_learn_symptoms(learner, network, symptoms, count, err);
}

static bool learn_event(const lw_learner *learner, json_t *event, lw_error *err)
{
    const lw_lattice *lattice = learner->config->prism->study->lattice;
    uint32_t point[LW_MAX_AXES];
    memcpy(point, learner->point, lattice->axis_count * sizeof *point);
    lw_learner here = {learner->config, point, learner->trackers};
    json_t *at = json_object_get(event, "at");
    if (at && !json_is_object(at))
        return lw_fail(err, LW_NOWHERE, "\"at\" must be an object such as {\"mode\": 1}");
    if (!check_stray_node(learner->config, event, err) ||
        !lw_node_from_json(lattice, at, point, err))
        return false;
    if (json_object_get(event, "estimate"))
        return learn_count(&here, event, err);
    if (json_object_get(event, "network"))
        return learn_symptoms(&here, event, err);
    lw_fail(err, LW_NOWHERE,
            "an event is an object with \"estimate\", \"attempts\" and \"faults\", or with "
            "\"network\" and \"symptoms\"");
    name_misspelling(event, "estimate", err);
    return name_misspelling(event, "network", err);
}

bool lw_learn_json(const lw_learner *learner, json_t *events, lw_error *err)
{
    if (!json_is_array(events))
        return learn_event(learner, events, err);
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!learn_event(learner, json_array_get(events, i), err))
            return lw_error_append(err, " (in event %zu of the line)", i + 1);
    return true;
}
