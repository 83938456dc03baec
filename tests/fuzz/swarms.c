/* Reads any text as a swarm. After a line of `%%` comes a property, and after another the faults.
 * A concrete maximum must not exceed the abstract one. */
#include "checker/check_property.h"
#include "language/property.h"
#include "oracles/swarms/build.h"
#include "oracles/swarms/names.h"
#include "oracles/swarms/requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool solve(const lw_swarm_view *view, const lw_request *request, const uint32_t *counts,
                  lw_property_result *finding)
{
    lw_population population = {.counts = counts,
                                .grow_only = lw_monotone_in_agents(view->swarm, request),
                                .horizon = lw_horizon(request, lw_bound_at, request->constants),
                                .budget = 1 << 17};
    lw_error err;
    lw_swarm_build_stats notes;
    lw_space *space = lw_swarm_build(view, &population, &notes, &err);
    lw_checker *checker = space ? lw_checker_new(space, &err) : NULL;
    bool ok = checker &&
              lw_check_property(checker, request->constants, request->requirement, finding, &err);
    if (ok)
        g_free(finding->printed);
    lw_checker_free(checker);
    lw_space_free(space);
    return ok;
}

static void compare(const lw_swarm *swarm, const lw_model *names, const lw_request *request)
{
    lw_error err;
    g_autoptr(lw_swarm_view) view = lw_swarm_view_new(swarm, names);
    if (!lw_swarm_view_add_request(view, request, &err))
        return;
    g_autofree uint32_t *counts = g_new(uint32_t, swarm->type_count);
    for (uint32_t type = 0; type < swarm->type_count; type++)
        counts[type] = view->highest[type] + 2;
    const lw_expr *property = request->requirement;
    lw_property_result concrete, abstract;
    if (solve(view, request, counts, &concrete) && solve(view, request, NULL, &abstract) &&
        property->op == LW_OP_PROBABILITY && property->type != LW_TYPE_BOOL &&
        property->details->extremum == LW_EXTREMUM_MAX &&
        lw_worst_case_formula(swarm->arena, request))
        g_assert(concrete.lower <= abstract.upper);
}

static void check(const lw_swarm *swarm, const char *text)
{
    lw_error err;
    lw_model *names = lw_swarm_names(swarm, &err);
    const lw_property *property = names ? lw_property_parse(names, text, LW_NOWHERE, &err) : NULL;
    lw_constants *constants = property ? lw_constants_new(names, NULL, 0, &err) : NULL;
    if (constants)
        compare(swarm, names, &(lw_request){.constants = constants, .requirement = property->expr});
    lw_constants_free(constants);
    lw_model_free(names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) parts = g_strsplit(text, "\n%%\n", 3);
    if (!parts[0] || !lw_swarm_recognise(parts[0]))
        return 0;
    lw_context *context = lw_context_new();
    lw_context_set_memory(context, (size_t)64 << 20);
    lw_error err;
    lw_swarm *swarm = lw_swarm_parse(context, "fuzz.asf", parts[0], &err);
    if (swarm && (!parts[1] || !parts[2] || lw_swarm_parse_rules(swarm, "fuzz.ff", parts[2], &err)))
        check(swarm, parts[1] ? parts[1] : "Pmax=? [ F<=9 \"deadlock\" ]");
    lw_swarm_free(swarm);
    lw_context_free(context);
    return 0;
}
