/* The user's names appear only behind a prefix, so none can be a keyword or a macro. */
#include "controllers/tree/c_code.h"

#include <inttypes.h>

#include "controllers/tree/wording.h"

typedef struct {
    const lw_fsc *tree;
    GString *out;
    const char *prefix;
    GPtrArray *members; /* by column */
    GPtrArray *choices; /* their constants */
    uint32_t *sizes;    /* by node, of its subtree */
} writer;

/* Adds `text` as an identifier that differs from the others, and releases it. */
static void add_identifier(GPtrArray *names, char *text)
{
    g_strcanon(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    char *name = g_strdup(text);
    for (int copy = 2; g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL); copy++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", text, copy);
    }
    g_ptr_array_add(names, name);
    g_free(text);
}

static void name_parts(writer *in)
{
    const lw_fsc *tree = in->tree;
    for (uint32_t i = 0; i < tree->variable_count; i++)
        add_identifier(in->members, g_strconcat("v_", tree->variables[i], NULL));
    add_identifier(in->members, g_strdup(tree->counter.what ? lw_fsc_counter_name(tree) : ""));
    add_identifier(in->members, g_strdup("stage"));
    for (uint32_t i = 0; i < tree->choice_count; i++) {
        const char *action = tree->choices[i].action;
        g_autofree char *commands = lw_tree_own_commands(tree, i);
        add_identifier(in->choices, g_strconcat(in->prefix, "_do_", action,
                                                *action && *commands ? "_" : "", commands, NULL));
    }
}

/* One line for a comment. A space parts the pairs that would end it, nest it or begin a trigraph.
 */
static void append_comment_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_isprint(character) ? character : ' ');
        if (g_str_has_prefix(at, "*/") || g_str_has_prefix(at, "/*") || g_str_has_prefix(at, "??"))
            g_string_append_c(out, ' ');
    }
}

static void write_heading(const writer *in, const char *summary)
{
    g_auto(GStrv) lines = g_strsplit(summary, "\n", 0);
    g_string_append(in->out, "/* Made by leeway.\n *\n");
    for (char **line = lines; *line && **line; line++) {
        append_comment_text(g_string_append(in->out, " * "), *line);
        g_string_append_c(in->out, '\n');
    }
    g_string_append_printf(
        in->out,
        " *\n"
        " * Before each step of the model, fill a %s_input and call %s_choose.\n"
        " * Another file gets the declarations by defining %s_declarations_only and including this "
        "one. */\n\n",
        in->prefix, in->prefix, in->prefix);
}

static gint compare_choices(gconstpointer a, gconstpointer b, gpointer user)
{
    const lw_fsc_choice *choices = user, *first = &choices[*(const uint32_t *)a],
                        *second = &choices[*(const uint32_t *)b];
    int order = strcmp(first->action, second->action);
    return order ? order : strverscmp(first->commands, second->commands);
}

static void write_choices(const writer *in)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < in->tree->choice_count; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_choices, in->tree->choices);
    g_string_append_printf(in->out, "enum %s_choice {\n    %s_no_choice = -1,\n", in->prefix,
                           in->prefix);
    for (guint place = 0; place < order->len; place++) {
        uint32_t i = g_array_index(order, uint32_t, place);
        g_autofree char *updates = lw_tree_own_updates(in->tree, i);
        g_autofree char *text = g_strdup_printf("[%s] %s", in->tree->choices[i].action, updates);
        g_string_append_printf(in->out, "    %s, /* ", (char *)in->choices->pdata[i]);
        append_comment_text(in->out, g_strchomp(text));
        g_string_append(in->out, " */\n");
    }
    g_string_append_printf(in->out, "    %s_choice_count\n};\n\n", in->prefix);
}

static void write_counter(const writer *in)
{
    const lw_fsc_counter *counter = &in->tree->counter;
    GString *out = in->out;
    g_string_append_printf(out,
                           "    /* Set it to %" PRId32
                           " when a run starts. After each step of the model, even one\n     * "
                           "without an alternative, %s ",
                           counter->start, counter->end < 0 ? "subtract" : "add");
    if (counter->what == LW_COUNT_REWARD) {
        append_comment_text(g_string_append(out, "its reward \""), counter->reward);
        g_string_append_c(out, '"');
    } else {
        g_string_append(out, counter->what == LW_COUNT_STEPS ? "1" : "the time that it took");
    }
    if (mpq_cmp_ui(counter->unit, 1, 1) != 0) {
        g_autofree char *unit = g_malloc((size_t)gmp_snprintf(NULL, 0, "%Qd", counter->unit) + 1);
        g_string_append_printf(out, " in units of %s", mpq_get_str(unit, 10, counter->unit));
    }
    g_string_append_printf(out, ". It stops at %" PRId32 ". */\n    long %s;\n", counter->end,
                           lw_fsc_counter_name(in->tree));
}

static void write_input(const writer *in)
{
    const lw_fsc *tree = in->tree;
    GString *out = in->out;
    g_string_append_printf(out, "struct %s_input {\n    /* The model's variables. */\n",
                           in->prefix);
    for (uint32_t i = 0; i < tree->variable_count; i++)
        g_string_append_printf(out, "    long %s;%s\n", (char *)in->members->pdata[i],
                               tree->is_boolean[i] ? " /* 0 or 1 */" : "");
    if (tree->counter.what)
        write_counter(in);
    if (tree->has_stages)
        g_string_append(out, "    /* The controller's memory. Set it to 0 when a run starts, and "
                             "then leave it to the\n"
                             "     * function, which must see every step, even one without an "
                             "alternative. */\n    long stage;\n");
    if (tree->is_random)
        g_string_append(out, "    /* A new random number for each call, uniform from 0 to below 1. "
                             "*/\n    double coin;\n");
    g_string_append_printf(
        out,
        "    /* For each choice, whether the guards of its commands hold now. */\n"
        "    unsigned char offered[%s_choice_count%s];\n};\n\n",
        in->prefix, tree->choice_count ? "" : " + 1");
}

static void write_line(const writer *in, int depth, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void write_line(const writer *in, int depth, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(in->out, "%*s", 4 * depth, "");
    g_string_append_vprintf(in->out, format, arguments);
    g_string_append_c(in->out, '\n');
    va_end(arguments);
}

static void write_decision(const writer *in, const lw_fsc_decision *decision, int depth)
{
    const char *choice = in->choices->pdata[decision->choice];
    bool moves_on = in->tree->has_stages && decision->next_stage != LW_FSC_SAME_STAGE;
    write_line(in, depth, "if (in->offered[%s])%s", choice, moves_on ? " {" : "");
    if (moves_on)
        write_line(in, depth + 1, "in->stage = %" PRIu32 ";", decision->next_stage);
    write_line(in, depth + 1, "return %s;", choice);
    if (moves_on)
        write_line(in, depth, "}");
}

static void write_leaf(const writer *in, const lw_fsc_node *leaf, int depth)
{
    const lw_fsc_decision *decisions = in->tree->decisions;
    double below = 0;
    for (uint32_t at = leaf->decision; at != LW_NONE; at = decisions[at].alternative) {
        uint32_t probability = decisions[at].probability, next = decisions[at].alternative;
        if (probability == LW_WEIGHT_ZERO || probability == LW_WEIGHT_ONE) {
            write_decision(in, &decisions[at], depth);
            continue;
        }
        bool first = at == leaf->decision;
        bool last = next == LW_NONE || decisions[next].probability == LW_WEIGHT_ZERO;
        below += lw_weights_values(in->tree->probabilities)[probability];
        if (last)
            write_line(in, depth, "} else {");
        else
            write_line(in, depth, "%sif (in->coin < %s) {", first ? "" : "} else ",
                       lw_format(below).text);
        write_decision(in, &decisions[at], depth + 1);
        if (last)
            write_line(in, depth, "}");
    }
}

/* Only the smaller branch is nested, so the depth is at most the logarithm of the size. */
static void write_subtree(const writer *in, uint32_t index, char *const *operands, int depth)
{
    const lw_fsc_node *node = &in->tree->nodes[index];
    bool first = true;
    for (; node->term_count; first = false) {
        bool at_most = in->sizes[node->at_most] <= in->sizes[node->above];
        g_autofree char *sum = lw_tree_sum(in->tree, node, operands);
        write_line(in, depth, "%sif (%s%s %s %" PRId64 ") {", first ? "" : "} else ",
                   node->term_count > 1 ? "(long long)" : "", sum, at_most ? "<=" : ">",
                   node->bound);
        write_subtree(in, at_most ? node->at_most : node->above, operands, depth + 1);
        node = &in->tree->nodes[at_most ? node->above : node->at_most];
    }
    if (!first)
        write_line(in, depth, "} else {");
    write_leaf(in, node, depth + !first);
    if (!first)
        write_line(in, depth, "}");
}

static void write_function(const writer *in)
{
    const char *prefix = in->prefix;
    g_autofree char *signature =
        g_strdup_printf("enum %s_choice %s_choose(%sstruct %s_input *in)", prefix, prefix,
                        in->tree->has_stages ? "" : "const ", prefix);
    g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < in->members->len; i++)
        g_ptr_array_add(operands, g_strconcat("in->", in->members->pdata[i], NULL));
    write_line(in, 0, "/* Returns a choice that is on offer, or %s_no_choice if there is none. */",
               prefix);
    write_line(in, 0, "%s;\n\n#ifndef %s_declarations_only\n%s\n{", signature, prefix, signature);
    write_subtree(in, in->tree->node_count - 1, (char **)operands->pdata, 1);
    write_line(in, 1, "/* The tree has no preference here. */");
    write_line(in, 1, "for (int choice = 0; choice < %s_choice_count; choice++)", prefix);
    write_line(in, 2, "if (in->offered[choice])");
    write_line(in, 3, "return (enum %s_choice)choice;", prefix);
    write_line(in, 1, "return %s_no_choice;\n}\n#endif", prefix);
}

char *lw_tree_c_code(const lw_fsc *tree, const char *name, const char *summary)
{
    assert(tree->node_count);
    g_autofree char *prefix = g_strconcat(g_ascii_isalpha(*name) ? "" : "controller", name, NULL);
    g_strcanon(prefix, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
    g_autofree uint32_t *sizes = g_new(uint32_t, tree->node_count);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const lw_fsc_node *node = &tree->nodes[i];
        sizes[i] = 1 + (node->term_count ? sizes[node->at_most] + sizes[node->above] : 0);
    }
    writer in = {tree, g_string_new(NULL), prefix, members, choices, sizes};
    name_parts(&in);
    write_heading(&in, summary);
    write_choices(&in);
    write_input(&in);
    write_function(&in);
    return g_string_free(in.out, FALSE);
}
