/* The constants that a study's question reads. A change in one of them changes what is asked, even
 * if it is the model that defines it. */
#include "lang/lexer.h"
#include "lang/scope.h"
#include "oracle/layout.h"

/* It goes by words, since each family has its own language of requirements. */
static void flag_words(const lw_model *model, const char *text, bool *flags)
{
    lw_lexer lexer = {text ? text : "", {NULL, 1, 1}};
    for (lw_token token = lw_lexer_next(&lexer);
         token.kind != LW_TOKEN_END && token.kind != LW_TOKEN_INVALID;
         token = lw_lexer_next(&lexer)) {
        g_autofree char *word = g_strndup(token.start, token.length);
        const lw_symbol *symbol = token.kind == LW_TOKEN_NAME ? lw_scope_find(model, word) : NULL;
        if (symbol && symbol->kind == LW_SYMBOL_CONSTANT)
            flags[symbol->index] = true;
    }
}

/* The model's own formulas and labels are part of the model, and so are not followed. */
static bool *find_asked(const lw_binding *binding)
{
    const lw_study_syntax *syntax = binding->study->syntax;
    const lw_model *model = binding->model;
    bool *asked = g_new0(bool, model->constant_count + 1);
    flag_words(model, syntax->start.text, asked);
    for (uint32_t i = 0; i < syntax->requirement_count; i++)
        flag_words(model, syntax->requirements[i].property.text, asked);
    for (uint32_t i = 0; i < syntax->axis_count; i++) {
        flag_words(model, syntax->axes[i].keep.text, asked);
        flag_words(model, syntax->axes[i].enforce.text, asked);
    }
    for (uint32_t i = 0; i < lw_scope_size(model); i++) {
        const lw_symbol *symbol = lw_scope_symbol(model, i);
        if (symbol->kind != LW_SYMBOL_CONSTANT &&
            g_strcmp0(symbol->where.file, binding->study->model_path) != 0)
            lw_expr_mentions(symbol->value, NULL, asked);
    }
    lw_constants_add_sources(model, asked);
    for (uint32_t i = 0; i < syntax->axis_count; i++)
        asked[binding->axis_constant[i]] = false;
    return asked;
}

/* The definition if axes change it, and otherwise the value. NULL if it has none. */
static char *describe(const lw_binding *binding, const lw_constants *constants, uint32_t index)
{
    const lw_constant *constant = &binding->model->constants[index];
    if (binding->constant_axes[index])
        return lw_expr_text(constant->definition);
    lw_error ignored;
    double value;
    if (!lw_constants_value(constants, index, LW_NOWHERE, &value, &ignored))
        return NULL;
    if (constant->type == LW_TYPE_BOOL)
        return g_strdup(value != 0 ? "true" : "false");
    return g_strdup(lw_format(value).text);
}

void lw_record_asked(const lw_binding *binding, const lw_constants *constants)
{
    g_autofree bool *asked = find_asked(binding);
    for (uint32_t i = 0; i < binding->model->constant_count; i++) {
        g_autofree char *text = asked[i] ? describe(binding, constants, i) : NULL;
        if (text)
            json_object_set_new(binding->study->asked, binding->model->constants[i].name,
                                json_string(text));
    }
}
