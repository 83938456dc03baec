/* Questions about one model, passed to its family. */
#include "interfaces/api/model.h"

#include "base/file.h"
#include "base/floats.h"
#include "language/parser/lexer.h"
#include "oracles/families.h"

const lw_family *lw_model_read(lw_context *context, const lw_query *query, char **text,
                               lw_error *err)
{
    *text = lw_file_read(context, query->model, err);
    if (!*text)
        return NULL;
    const lw_family *family = lw_family_of(*text);
    lw_token first = lw_lexer_next(&(lw_lexer){*text, {query->model, 1, 1}});
    /* A stray character at the start hides the family, and is then the cause to report. */
    if (!family->recognise && first.kind == LW_TOKEN_INVALID) {
        lw_token_reject(first, err);
        return NULL;
    }
    if (family->has_agents || !(query->agents || query->faults || query->faulty))
        return family;
    lw_fail(err, (lw_where){.file = query->model},
            "--agents, --faults and --faulty are for swarms, and this is a %s", family->name);
    return NULL;
}

bool lw_model_check(lw_context *context, const lw_query *query, lw_answer_fn *receive, void *user,
                    lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    LW_AUTO char *text = NULL;
    const lw_family *family = lw_model_read(context, query, &text, err);
    if (family && !family->has_goals && !query->property_file && !query->properties)
        return lw_fail(err, LW_NOWHERE, "nothing to check: give -p PROPERTY, or a file of them");
    return family && family->check(context, query, text, receive, user, err);
}

bool lw_model_inspect(lw_context *context, const lw_query *query, lw_model_info *info,
                      lw_error *err)
{
    LW_DEFAULT_FLOATS(context);
    *info = (lw_model_info){0};
    LW_AUTO char *text = NULL;
    const lw_family *family = lw_model_read(context, query, &text, err);
    return family && family->info(context, query, text, info, err);
}

void lw_model_info_clear(lw_model_info *info)
{
    for (size_t i = 0; i < info->count_count; i++)
        g_free(info->counts[i].name);
    for (size_t i = 0; i < info->item_count; i++) {
        g_free(info->items[i].group);
        g_free(info->items[i].name);
        g_free(info->items[i].detail);
    }
    g_free(info->counts);
    g_free(info->items);
    *info = (lw_model_info){0};
}
