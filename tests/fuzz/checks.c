/* Checks and explains any text as a model, with the properties after a line of `%%`. A value must
 * lie within its bounds. */
#include "leeway/leeway.h"
#include "patience.h"
#include "scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_answer(void *user G_GNUC_UNUSED, const lw_answer *answer)
{
    g_assert(answer->kind != LW_ANSWER_NUMBER ||
             (answer->lower <= answer->value && answer->value <= answer->upper));
    lw_text_free(lw_answer_json(answer));
}

static void check(lw_context *context, const char *const *parts)
{
    put_file("model", parts[0], -1);
    put_file("properties", parts[1], -1);
    lw_error err;
    lw_query query = {.model = "model", .property_file = "properties"};
    if (lw_model_check(context, &query, check_answer, NULL, &err))
        lw_text_free(lw_model_explain(context, &query, &err));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enter_scratch();
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "\n%%\n", 2);
    if (g_strv_length(parts) == 2)
        run_briefly(check, (const char *const *)parts);
    return 0;
}
