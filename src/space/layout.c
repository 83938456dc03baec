#include "space/layout.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

static bool evaluate_range(const lw_variable *variable, const lw_constants *constants,
                           lw_field *field, lw_error *err)
{
    double low = 0;
    double high = 1;
    lw_valuation at = {.constants = constants};
    if (variable->low) {
        if (!lw_eval(variable->low, &at, &low, err) || !lw_eval(variable->high, &at, &high, err))
            return false;
    } else if (variable->type == LW_TYPE_INT) {
        low = INT32_MIN;
        high = INT32_MAX;
    }
    field->low = (int32_t)low;
    field->high = (int32_t)high;
    return low <= high || lw_fail(err, variable->where, "the range [%d..%d] of %s is empty",
                                  field->low, field->high, variable->name);
}

static uint32_t bits_needed(const lw_field *field)
{
    uint32_t width = (uint32_t)field->high - (uint32_t)field->low;
    return width ? 32 - (uint32_t)__builtin_clz(width) : 0;
}

lw_layout *lw_layout_of_ranges(const lw_model *model, const lw_field *ranges)
{
    lw_layout *layout = g_malloc0(sizeof *layout + model->variable_count * sizeof(lw_field));
    layout->model = model;
    layout->words = 1;
    uint32_t used = 0;
    for (uint32_t v = 0; v < model->variable_count; v++) {
        lw_field *field = &layout->fields[v];
        *field = (lw_field){.low = ranges[v].low, .high = ranges[v].high};
        uint32_t bits = bits_needed(field);
        if (bits == 0)
            continue;
        if (used + bits > 64) {
            layout->words++;
            used = 0;
        }
        field->word = layout->words - 1;
        field->shift = used;
        field->mask = (((uint64_t)1 << bits) - 1) << used;
        used += bits;
        layout->bits += bits;
    }
    return layout;
}

lw_layout *lw_layout_new(const lw_model *model, const lw_constants *constants, lw_error *err)
{
    g_autofree lw_field *ranges = g_new0(lw_field, model->variable_count + 1);
    for (uint32_t v = 0; v < model->variable_count; v++)
        if (!evaluate_range(&model->variables[v], constants, &ranges[v], err))
            return NULL;
    return lw_layout_of_ranges(model, ranges);
}

double lw_layout_valuations(const lw_layout *layout)
{
    double count = 1;
    for (uint32_t v = 0; v < layout->model->variable_count; v++)
        count *= (double)layout->fields[v].high - layout->fields[v].low + 1;
    return count;
}

void lw_layout_pack(const lw_layout *layout, const int32_t *variables, uint64_t *state)
{
    memset(state, 0, layout->words * sizeof *state);
    for (uint32_t v = 0; v < layout->model->variable_count; v++) {
        const lw_field *field = &layout->fields[v];
        assert(field->low <= variables[v] && variables[v] <= field->high);
        state[field->word] |= lw_field_pack(field, variables[v]);
    }
}

void lw_layout_unpack(const lw_layout *layout, const uint64_t *state, int32_t *variables)
{
    for (uint32_t v = 0; v < layout->model->variable_count; v++) {
        const lw_field *field = &layout->fields[v];
        variables[v] = lw_field_unpack(field, state[field->word]);
    }
}

char *lw_layout_describe(const lw_layout *layout, const int32_t *variables)
{
    GString *text = g_string_new("(");
    for (uint32_t v = 0; v < layout->model->variable_count; v++) {
        const lw_variable *variable = &layout->model->variables[v];
        if (!lw_layout_knows(layout, v))
            continue;
        g_string_append_printf(text, "%s%s=", text->len > 1 ? ", " : "", variable->name);
        if (variable->type == LW_TYPE_BOOL)
            g_string_append(text, variables[v] ? "true" : "false");
        else
            g_string_append_printf(text, "%d", variables[v]);
    }
    g_string_append_c(text, ')');
    return g_string_free(text, FALSE);
}

bool lw_layout_append_state(const lw_layout *layout, const int32_t *variables, lw_error *err)
{
    g_autofree char *state = lw_layout_describe(layout, variables);
    return lw_error_append(err, ", in state %s", state);
}
