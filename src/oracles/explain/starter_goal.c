/* The attributes and the requirement of a starter study. */
#include "oracles/explain/starter_goal.h"
#include "checker/check_property.h"
#include "checker/question.h"
#include "language/scope.h"
#include "space/layout.h"

enum { DEADLINES = 10, MOST_DOUBLINGS = 10 };

static const char *const chances = "{0.99, 0.9, 0.75, 0.5, 0.25, 0.1}";

/* The greatest value of a query in the initial states. */
static bool evaluate(const lw_draft *draft, const lw_expr *query, double *value, lw_error *err)
{
    lw_property_result found = {0};
    bool ok = lw_check_property(draft->checker, draft->in.constants, query, &found, err);
    g_free(found.printed);
    *value = found.kind == LW_RESULT_RANGE ? found.greatest : found.value;
    return ok;
}

static G_GNUC_PRINTF(4, 5) bool ask(const lw_draft *draft, double *value, lw_error *err,
                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const lw_property *query =
        lw_property_parse(draft->in.model, text, (lw_where){draft->in.model->file, 1, 1}, err);
    return query && evaluate(draft, query->expr, value, err);
}

/* Without a property */

/* The first label that some state has and no initial one does. `*goal` stays NULL if there is none.
 */
static bool find_label(const lw_draft *draft, char **goal, lw_error *err)
{
    const lw_space *space = draft->in.space;
    for (uint32_t i = 0; !*goal && i < lw_scope_size(draft->in.model); i++) {
        const lw_symbol *label = lw_scope_symbol(draft->in.model, i);
        if (label->kind != LW_SYMBOL_LABEL || label->value->reads & LW_READS_CLOCK)
            continue;
        LW_AUTO lw_set *states =
            lw_check_states(draft->checker, draft->in.constants, label->value, err);
        if (!states)
            return false;
        size_t first = lw_set_next(states, space->mdp.state_count, 0);
        if (first >= space->initial_count && first < space->mdp.state_count)
            *goal = g_strdup_printf("\"%s\"", label->name);
    }
    return true;
}

/* A value that a variable of one type has far from the initial states, but not in the first. */
static char *find_far_value(const lw_draft *draft, lw_type type)
{
    const lw_model *model = draft->in.model;
    g_autofree int32_t *first = g_new(int32_t, model->variable_count + 1);
    g_autofree int32_t *far = g_new(int32_t, model->variable_count + 1);
    lw_space_valuation(draft->in.space, NULL, 0, first);
    for (uint32_t state = draft->in.space->mdp.state_count; state-- > 1;) {
        lw_space_valuation(draft->in.space, NULL, state, far);
        for (uint32_t i = 0; i < model->variable_count; i++) {
            const lw_variable *variable = &model->variables[i];
            if (far[i] == first[i] || variable->clock || variable->type != type)
                continue;
            return type == LW_TYPE_BOOL ? g_strconcat(far[i] ? "" : "!", variable->name, NULL)
                                        : g_strdup_printf("%s=%d", variable->name, far[i]);
        }
    }
    return NULL;
}

/* A spacing of deadlines such that the last gives most of what waiting can give. */
static bool find_spacing(const lw_draft *draft, const char *best, const char *goal, double *spacing,
                         lw_error *err)
{
    static const double factors[] = {2, 2.5, 2};
    bool continuous = draft->in.model->kind == LW_MODEL_CTMC;
    double eventually, in_time;
    if (!ask(draft, &eventually, err, "%s=? [ F %s ]", best, goal))
        return false;
    *spacing = continuous ? 0.01 : 1;
    for (int i = 0; i < MOST_DOUBLINGS; i++) {
        if (!ask(draft, &in_time, err, "%s=? [ F<=%s %s ]", best,
                 lw_format_rounded(*spacing * DEADLINES, 9).text, goal))
            return false;
        if (in_time >= 0.9 * eventually)
            break;
        *spacing *= factors[i % 3];
    }
    return true;
}

static bool guess_requirement(const lw_draft *draft, lw_error *err)
{
    const lw_model *model = draft->in.model;
    g_autofree char *goal = NULL;
    if (!find_label(draft, &goal, err))
        return false;
    goal = goal ? goal : find_far_value(draft, LW_TYPE_BOOL);
    goal = goal ? goal : find_far_value(draft, LW_TYPE_INT);
    goal = goal ? goal : g_strdup("true");
    const char *best = lw_has_choices(model) ? "Pmax" : "P";
    double spacing;
    if (!find_spacing(draft, best, goal, &spacing, err))
        return false;
    g_autofree char *deadline = lw_draft_name(draft, "deadline");
    g_autofree char *probability = lw_draft_name(draft, "chance");
    bool timed = model->kind == LW_MODEL_CTMC || model->kind == LW_MODEL_PTA;
    lw_formatted step = lw_format_rounded(spacing, 9);
    g_string_append_printf(
        draft->out,
        "// What may be eased, with the most demanding value first.\n"
        "attribute %s \"%s allowed\" in %s..%s%s%s;\nattribute %s \"Chance promised\" in %s;\n\n"
        "// The goal is a guess: put your own in its place.\n%srequire %s>=%s [ F<=%s %s ];\n",
        deadline, timed ? "Time" : "Steps", step.text,
        lw_format_rounded(spacing * DEADLINES, 9).text, spacing == 1 ? "" : " step ",
        spacing == 1 ? "" : step.text, probability, chances,
        lw_has_choices(model)
            ? "// Pmax asks whether the best controller succeeds, and P whether all do.\n"
            : "",
        best, probability, deadline, goal);
    return true;
}

/* With one */

/* Thresholds on either side of `value`, the hardest to meet first. */
static void write_thresholds(GString *out, double value, bool ceiling, double most)
{
    static const double factors[] = {0.5, 0.75, 0.9, 1.1, 1.25, 2};
    const int last = G_N_ELEMENTS(factors) - 1;
    double centre = value != 0 && isfinite(value) ? value : 1, previous = NAN;
    for (int i = 0; i <= last; i++) {
        double threshold = fmin(centre * factors[ceiling == (centre > 0) ? i : last - i], most);
        lw_formatted text = lw_format_rounded(threshold, 3);
        threshold = g_ascii_strtod(text.text, NULL);
        if (threshold != previous)
            g_string_append_printf(out, "%s%s", i ? ", " : "{", text.text);
        previous = threshold;
    }
    g_string_append_c(out, '}');
}

static bool bound_query(const lw_draft *draft, const lw_property *property, lw_error *err)
{
    const lw_expr *expr = property->expr;
    double value;
    if (!evaluate(draft, expr, &value, err))
        return false;
    bool reward = expr->op == LW_OP_REWARD;
    bool ceiling = expr->details && expr->details->extremum
                       ? expr->details->extremum == LW_EXTREMUM_MIN
                       : reward;
    g_autofree char *name = lw_draft_name(draft, "threshold");
    g_autofree char *comparison = g_strconcat(ceiling ? "<=" : ">=", name, NULL);
    g_string_append_printf(draft->out,
                           "// What may be eased, with the most demanding value first. The "
                           "property's value is %s.\nattribute %s in ",
                           lw_format_rounded(value, 6).text, name);
    write_thresholds(draft->out, value, ceiling,
                     reward || !lw_is_quantitative(expr) ? INFINITY : 1);
    g_autoptr(GRegex) query =
        g_regex_new("^([PRS](?:\\s*{[^}]*})?\\s*(?:min|max)?)\\s*=\\s*\\?", 0, 0, NULL);
    g_autofree char *replacement = g_strconcat("\\g<1>", comparison, NULL);
    g_autofree char *text =
        lw_is_quantitative(expr) && g_regex_match(query, property->text, 0, NULL)
            ? g_regex_replace(query, property->text, -1, 0, replacement, 0, NULL)
            : g_strdup_printf("(%s)%s", property->text, comparison);
    g_string_append_printf(draft->out, ";\n\nrequire %s;\n", text);
    return true;
}

bool lw_draft_requirement(const lw_draft *draft, lw_error *err)
{
    const GArray *properties = draft->in.properties;
    if (!properties->len)
        return guess_requirement(draft, err);
    const lw_property *first = &g_array_index(properties, lw_property, 0);
    if (first->expr->type == LW_TYPE_BOOL)
        g_string_append_printf(draft->out,
                               "// To ease this, put a name in place of a number, and list its "
                               "values:\n// attribute NAME in 1..10;\nrequire %s;\n",
                               first->text);
    else if (!bound_query(draft, first, err))
        return false;
    for (guint i = 1; i < properties->len; i++)
        g_string_append_printf(
            draft->out, "%s// require %s;\n",
            i == 1 ? "\n// A node holds if all its requirements do. Give each '=?' a threshold.\n"
                   : "",
            g_array_index(properties, lw_property, i).text);
    return true;
}

char *lw_draft_name(const lw_draft *draft, const char *wish)
{
    char *name = g_strdup(wish);
    for (unsigned i = 2; lw_scope_find(draft->in.model, name); i++) {
        g_free(name);
        name = g_strdup_printf("%s%u", wish, i);
    }
    return name;
}
