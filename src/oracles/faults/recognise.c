/* Telling the logic of faults from PCTL, before anything is parsed. */
#include "oracles/faults/commands.h"

#include "base/file.h"
#include "language/parser/lexer.h"

/* Whether it has `forall i`, K, count, or an A that is inside no other operator and is no
 * variable of a quantile. */
static bool uses_fault_logic(const char *text)
{
    lw_lexer lexer = {text, {NULL, 1, 1}};
    int64_t depth = 0;
    for (lw_token token = lw_lexer_next(&lexer), next;
         token.kind != LW_TOKEN_END && token.kind != LW_TOKEN_INVALID; token = next) {
        next = lw_lexer_next(&lexer);
        if ((lw_token_is(token, "A") && depth == 0 && !lw_token_is(next, ",")) ||
            (lw_token_is(token, "forall") && next.kind == LW_TOKEN_NAME) ||
            ((lw_token_is(token, "K") || lw_token_is(token, "count")) && lw_token_is(next, "(") &&
             depth == 0))
            return true;
        depth += lw_token_is(token, "[") - lw_token_is(token, "]");
    }
    return false;
}

static bool is_rule_file(const char *path)
{
    return path && g_str_has_suffix(path, ".faults");
}

bool lw_faults_take_query(lw_context *context, const lw_query *query)
{
    if (query->faulty || is_rule_file(query->faults))
        return true;
    for (const char *const *property = query->properties; property && *property; property++)
        if (uses_fault_logic(*property))
            return true;
    /* A pipe can be read only once. A failure is reported when the file is read in earnest. */
    if ((query->properties && *query->properties) || !query->property_file ||
        !g_file_test(query->property_file, G_FILE_TEST_IS_REGULAR))
        return false;
    lw_error ignored;
    LW_AUTO char *text = lw_file_read(context, query->property_file, &ignored);
    return text && uses_fault_logic(text);
}

bool lw_faults_take_study(const lw_study_syntax *study)
{
    for (uint32_t i = 0; i < study->requirement_count; i++)
        if (uses_fault_logic(study->requirements[i].source))
            return true;
    return study->faulty.text || study->faults.expr || is_rule_file(study->faults.text);
}
