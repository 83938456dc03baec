#include "controllers/tree/wording.h"

char *lw_tree_column_name(const lw_fsc *tree, uint32_t column)
{
    if (column < tree->variable_count)
        return g_strdup(tree->variables[column]);
    bool is_counter = column == lw_fsc_counter_column(tree) && tree->counter.what;
    g_autofree char *name = lw_fsc_heading(tree, is_counter ? lw_fsc_counter_name(tree) : "stage");
    double unit = is_counter ? lw_fsc_counter_amount(tree, 1) : 1;
    return unit == 1 ? g_steal_pointer(&name) : g_strconcat(name, "/", lw_format(unit).text, NULL);
}

char *lw_tree_sum(const lw_fsc *tree, const lw_fsc_node *node, char *const *names)
{
    GString *out = g_string_new(NULL);
    for (uint32_t i = 0; i < node->term_count; i++) {
        lw_fsc_term term = tree->terms[node->first_term + i];
        assert(term.coefficient == 1 || (i && term.coefficient == -1));
        g_string_append(out, !i ? "" : term.coefficient > 0 ? " + " : " - ");
        g_string_append(out, names[term.column]);
    }
    return g_string_free(out, FALSE);
}

static const char *text_of(const lw_fsc_choice *choice, bool updates)
{
    return !updates ? choice->commands : choice->updates ? choice->updates : "";
}

static char *own_parts(const lw_fsc *tree, uint32_t choice, bool updates, const char *separator)
{
    const lw_fsc_choice *own = &tree->choices[choice];
    g_auto(GStrv) parts = g_strsplit(text_of(own, updates), separator, 0);
    GString *out = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        bool shared = true;
        for (uint32_t i = 0; shared && i < tree->choice_count; i++) {
            if (!g_str_equal(tree->choices[i].action, own->action))
                continue;
            g_auto(GStrv) others = g_strsplit(text_of(&tree->choices[i], updates), separator, 0);
            shared = g_strv_contains((const char *const *)others, *part);
        }
        if (!shared || !*own->action)
            g_string_append(g_string_append(out, out->len ? separator : ""), *part);
    }
    return g_string_free(out, FALSE);
}

char *lw_tree_own_commands(const lw_fsc *tree, uint32_t choice)
{
    return own_parts(tree, choice, false, " ");
}

char *lw_tree_own_updates(const lw_fsc *tree, uint32_t choice)
{
    return own_parts(tree, choice, true, "; ");
}
