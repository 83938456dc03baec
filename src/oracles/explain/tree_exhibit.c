/* A decision tree for a reader: its summary and its picture. */
#include <inttypes.h>

#include "controllers/tree/wording.h"
#include "oracles/explain/tree.h"
#include "reports/escape.h"
#include "reports/words.h"

static void append_check(GString *out, const lw_tree_check *check)
{
    const lw_outcome *outcome = &check->outcome;
    const char *verdict = check->has_threshold ? lw_verdict_word(outcome->verdict) : "";
    if (!outcome->numeric) {
        lw_append_line(out, "  %s: %s", check->property, verdict);
        return;
    }
    lw_outcome own = *outcome;
    own.precise = true;
    lw_append_line(out, "  %s: %s%s%s (the full table has %s)", check->property, verdict,
                   *verdict ? " with " : "",
                   *verdict ? lw_format_value(&own).text
                            : lw_format_rounded(own.value, LW_VALUE_DIGITS).text,
                   lw_format_rounded(check->table_value, LW_VALUE_DIGITS).text);
}

char *lw_tree_summary(const lw_checked_tree *tree)
{
    GString *out = g_string_new(NULL);
    const char *at = tree->fsc->at;
    lw_append_line(out, "A decision tree with %s node%s%s%s. Its own values:",
                   lw_format_count(tree->view.node_count).text,
                   tree->view.node_count == 1 ? "" : "s", at ? ", for " : "", at ? at : "");
    for (size_t i = 0; i < tree->view.check_count; i++)
        append_check(out, &tree->view.checks[i]);
    return g_string_free(out, FALSE);
}

static char *describe_leaf(const lw_fsc *fsc, const lw_fsc_node *leaf)
{
    GString *out = g_string_new(leaf->decision == LW_NONE ? "any choice" : "");
    for (uint32_t at = leaf->decision; at != LW_NONE; at = fsc->decisions[at].alternative) {
        const lw_fsc_decision *decision = &fsc->decisions[at];
        g_autofree char *updates = lw_tree_own_updates(fsc, decision->choice);
        g_autofree char *plain = lw_text_plain(updates, 80);
        g_string_append(out, at == leaf->decision ? "" : "\n");
        if (decision->probability == LW_WEIGHT_ZERO)
            g_string_append(out, "or else ");
        else if (decision->probability != LW_WEIGHT_ONE)
            g_string_append_printf(
                out, "%s: ",
                lw_format_rounded(lw_weights_values(fsc->probabilities)[decision->probability],
                                  LW_VALUE_DIGITS)
                    .text);
        g_string_append_printf(out, "[%s]%s%s", fsc->choices[decision->choice].action,
                               *plain ? " " : "", plain);
        if (fsc->has_stages && decision->next_stage != LW_FSC_SAME_STAGE)
            g_string_append_printf(out, ", to stage %" PRIu32, decision->next_stage);
    }
    return g_string_free(out, FALSE);
}

static char *describe_test(const lw_fsc *fsc, const lw_fsc_node *node, char *const *names)
{
    uint32_t column = fsc->terms[node->first_term].column;
    if (node->term_count == 1 && column < fsc->variable_count && fsc->is_boolean[column])
        return g_strconcat("!", names[column], NULL);
    g_autofree char *sum = lw_tree_sum(fsc, node, names);
    return g_strdup_printf("%s <= %" PRId64, sum, node->bound);
}

bool lw_tree_diagram(const lw_checked_tree *tree, lw_diagram *diagram, lw_error *err)
{
    const lw_fsc *fsc = tree->fsc;
    g_auto(GStrv) names = g_new0(char *, lw_fsc_width(fsc) + 1);
    for (uint32_t column = 0; column < lw_fsc_width(fsc); column++)
        names[column] = lw_tree_column_name(fsc, column);
    g_autofree char *title = lw_tree_summary(tree);
    lw_diagram_add_panel(diagram, g_strchomp(title));
    for (uint32_t i = 0; i < fsc->node_count; i++) {
        const lw_fsc_node *node = &fsc->nodes[i];
        g_autofree char *label =
            node->term_count ? describe_test(fsc, node, names) : describe_leaf(fsc, node);
        if (!lw_diagram_add_node(diagram, label, node->term_count ? LW_STYLE_PLAIN : LW_STYLE_GOOD,
                                 i + 1 == fsc->node_count, err) ||
            (node->term_count && (!lw_diagram_add_arrow(diagram, i, node->at_most, "yes", err) ||
                                  !lw_diagram_add_arrow(diagram, i, node->above, "no", err))))
            return false;
    }
    return true;
}
