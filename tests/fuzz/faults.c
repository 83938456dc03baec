/* Reads any text as a swarm, a `.faults` file and a property, with lines of `%%` between them. What
 * is proved for every size must hold for two agents of each role. Seed it with faults.seeds. */
#include "oracles/faults/decide.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { SWARM, RULES, PROPERTY, PART_COUNT };

static void decide(lw_fault_question question)
{
    lw_error err;
    lw_fault_result all, one;
    g_autoptr(GString) details = g_string_new(NULL);
    if (!lw_faults_decide(&question, &all, details, &err) || all.verdict != LW_HOLDS)
        return;
    uint32_t type_count = question.formula->vocabulary->swarm->type_count;
    g_autofree uint32_t *sizes = g_new(uint32_t, type_count);
    for (uint32_t role = 0; role < type_count; role++)
        sizes[role] = MAX(question.formula->least[role], 2);
    question.sizes = sizes;
    g_assert(lw_faults_decide(&question, &one, details, &err) ? one.verdict == LW_HOLDS
                                                              : err.status == LW_UNSUPPORTED);
}

static void read_parts(lw_vocabulary *vocabulary, char *const *parts)
{
    lw_error err;
    lw_fault_rules rules = {0};
    if (!lw_fault_rules_parse(vocabulary->swarm, vocabulary->scope, "fuzz.faults", parts[RULES],
                              &rules, &err))
        return;
    const lw_actlk *formula = lw_actlk_read(vocabulary, parts[PROPERTY], LW_NOWHERE, &err);
    lw_constants *constants = formula ? lw_constants_new(vocabulary->scope, NULL, 0, &err) : NULL;
    if (constants)
        decide((lw_fault_question){
            formula, &rules, constants, {true, MAX(rules.ratio, 1)}, .effort = 1 << 14});
    lw_constants_free(constants);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) parts = g_strsplit(text, "\n%%\n", PART_COUNT);
    if (g_strv_length(parts) < PART_COUNT)
        return 0;
    lw_context *context = lw_context_new();
    lw_context_set_memory(context, (size_t)64 << 20);
    lw_error err;
    lw_vocabulary *vocabulary = lw_vocabulary_new(context, "fuzz.asf", parts[SWARM], &err);
    if (vocabulary)
        read_parts(vocabulary, parts);
    lw_vocabulary_free(vocabulary);
    lw_context_free(context);
    return 0;
}
