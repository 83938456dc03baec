#include "oracles/swarms/sizes.h"

#include "language/scope.h"
#include "oracles/swarms/counters.h"

static bool is_word(lw_phrases agents, const char *word)
{
    const lw_expr *first = agents.items[0].expr;
    return agents.count == 1 && first->op == LW_OP_NAME && strcmp(first->text, word) == 0;
}

bool lw_sizes_of_study(const lw_swarm *swarm, lw_model *model, lw_phrases agents, lw_sizes *sizes,
                       lw_error *err)
{
    *sizes = (lw_sizes){.kind = LW_SIZES_ALL};
    if (agents.count == 0 || is_word(agents, "all"))
        return true;
    sizes->where = agents.items[0].where;
    sizes->kind = is_word(agents, "abstract") ? LW_SIZES_ABSTRACT : LW_SIZES_GIVEN;
    if (sizes->kind == LW_SIZES_ABSTRACT)
        return true;
    sizes->counts = LW_ARENA_NEW(lw_model_arena(model), const lw_expr *, agents.count);
    for (uint32_t i = 0; i < agents.count; i++) {
        sizes->counts[i] =
            lw_scope_check(model, agents.items[i].expr, LW_WANT_INT, "a number of agents", err);
        if (!sizes->counts[i])
            return lw_error_append(err, "; give a count per type, 'abstract' or 'all'");
    }
    return agents.count == swarm->type_count ||
           lw_fail(err, sizes->where, "the swarm has %u %s of agent, but %u %s given",
                   swarm->type_count, swarm->type_count == 1 ? "type" : "types", agents.count,
                   agents.count == 1 ? "count is" : "counts are");
}

bool lw_sizes_of_flag(const lw_swarm *swarm, lw_model *model, const char *text, lw_sizes *sizes,
                      lw_error *err)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(lw_phrase));
    lw_parser parser = lw_parser_start(lw_model_arena(model), text ? text : "all",
                                       (lw_where){"--agents", 1, 1}, err);
    do {
        lw_phrase item = {.where = parser.token.where};
        item.expr = lw_parse_expr(&parser);
        if (!item.expr)
            return false;
        g_array_append_val(items, item);
    } while (lw_parser_accept(&parser, ","));
    if (parser.token.kind != LW_TOKEN_END)
        return lw_parser_expected(&parser, "',' or the end");
    lw_phrases agents = {items->len, &g_array_index(items, lw_phrase, 0)};
    return lw_sizes_of_study(swarm, model, agents, sizes, err);
}

bool lw_sizes_eval(const lw_swarm *swarm, const lw_sizes *sizes, const lw_constants *constants,
                   uint32_t *counts, lw_error *err)
{
    for (uint32_t type = 0; type < swarm->type_count; type++) {
        double count;
        if (!lw_eval(sizes->counts[type], &(lw_valuation){.constants = constants}, &count, err))
            return false;
        if (count < 0)
            return lw_fail(err, sizes->counts[type]->where,
                           "a number of agents can't be negative, but this one is %d", (int)count);
        counts[type] = (uint32_t)count;
    }
    return true;
}

uint32_t lw_sizes_total(const lw_swarm *swarm, const uint32_t *counts)
{
    uint32_t total = 0;
    for (uint32_t type = 0; type < swarm->type_count; type++)
        total += counts[type];
    return total;
}

void lw_sizes_next(const lw_swarm *swarm, uint32_t *counts)
{
    uint32_t total = lw_sizes_total(swarm, counts);
    if (!lw_split_next(counts, swarm->type_count, total, LW_EXACT_COUNTS))
        lw_split_first(counts, swarm->type_count, total + 1);
}

char *lw_sizes_text(const lw_swarm *swarm, const uint32_t *counts)
{
    GString *text = g_string_new(NULL);
    for (uint32_t type = 0; type < swarm->type_count; type++)
        g_string_append_printf(text, "%s%u", type ? "," : "", counts[type]);
    return g_string_free(text, FALSE);
}
