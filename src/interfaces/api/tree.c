/* Controllers as decision trees. */
#include "oracles/explain/tree.h"

#include "base/file.h"
#include "base/floats.h"
#include "controllers/controller_json.h"
#include "controllers/tree/c_code.h"
#include "interfaces/api/instance.h"
#include "leeway/explain.h"
#include "oracles/families.h"
#include "reports/terminal/exhibit.h"

typedef struct {
    const char *requirement;
    lw_checked_tree *tree;
} tree_call;

static bool learn(const lw_family *family, lw_subject *subject, void *arguments, lw_error *err)
{
    const tree_call *call = arguments;
    if (family != &lw_prism_family)
        return lw_unsupported(err, LW_NOWHERE, "a decision tree for a %s is not supported",
                              family->name);
    return lw_prism_tree(subject, call->requirement, call->tree, err);
}

lw_tree *lw_instance_tree(lw_instance *instance, const char *property, const char *requirement,
                          lw_error *err)
{
    tree_call call = {requirement, g_new0(lw_checked_tree, 1)};
    if (lw_instance_run(instance, property, learn, &call, err))
        return &call.tree->view;
    lw_tree_free(&call.tree->view);
    return NULL;
}

void lw_tree_free(lw_tree *tree)
{
    if (tree)
        lw_checked_tree_clear((lw_checked_tree *)tree);
    g_free(tree);
}

static const lw_checked_tree *whole(const lw_tree *tree)
{
    return (const lw_checked_tree *)tree;
}

char *lw_tree_text(const lw_tree *tree)
{
    LW_DEFAULT_FLOATS(whole(tree)->fsc->context);
    return lw_tree_summary(whole(tree));
}

char *lw_tree_json(const lw_tree *tree)
{
    LW_DEFAULT_FLOATS(whole(tree)->fsc->context);
    GString *out = g_string_new(NULL);
    lw_fsc_append_json(whole(tree)->fsc, out);
    return g_string_free(out, FALSE);
}

char *lw_tree_c(const lw_tree *tree, const char *name)
{
    g_autofree char *summary = lw_tree_text(tree);
    return lw_tree_c_code(whole(tree)->fsc, name, summary);
}

char *lw_tree_draw(const lw_tree *tree, lw_error *err)
{
    LW_DEFAULT_FLOATS(whole(tree)->fsc->context);
    g_auto(lw_diagram) diagram;
    lw_diagram_init(&diagram);
    if (lw_tree_diagram(whole(tree), &diagram, err))
        return lw_diagram_dot(&diagram);
    lw_error_append(err, "; the tree has %zu, so save it as .c or .json", tree->node_count);
    return NULL;
}

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, ending) == 0;
}

bool lw_tree_check_path(const char *path, lw_error *err)
{
    return has_ending(path, ".c") || has_ending(path, ".json") ||
           lw_drawing_check_path(path, err) ||
           lw_fail(err, LW_NOWHERE,
                   "'%s' must end in .json, .c, .svg, .png or .dot to hold a decision tree", path);
}

bool lw_tree_save(const lw_tree *tree, const char *path, lw_error *err)
{
    if (!lw_tree_check_path(path, err))
        return false;
    if (!has_ending(path, ".c") && !has_ending(path, ".json")) {
        g_autofree char *source = lw_tree_draw(tree, err);
        return source && lw_drawing_save(whole(tree)->fsc->context, source, path, err);
    }
    g_autofree char *name = g_path_get_basename(path);
    *strrchr(name, '.') = '\0';
    g_autofree char *text = has_ending(path, ".c") ? lw_tree_c(tree, name) : lw_tree_json(tree);
    return lw_file_write(path, text, strlen(text), err);
}
