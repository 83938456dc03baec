/* `init ... endinit` is solved by halving boxes of valuations. Interval analysis takes or drops
 * most boxes whole, so the time follows the initial states, not the valuations. */
#include "space/explore/initial.h"

#include "space/bytecode/compile.h"
#include "space/explore/store.h"

#define NO_VARIABLE UINT32_MAX

/* What is known of an instruction within the box. */
typedef struct {
    lw_range range;
    uint32_t culprit; /* a variable that keeps it from being one value */
} finding;

/* The box before it was halved. */
typedef struct {
    uint32_t variable;
    int32_t low, high;
} cut;

typedef struct {
    lw_context *context;
    const lw_layout *layout;
    const lw_program *program;
    lw_compiled condition;
    lw_routine routine;
    finding *findings;
    int32_t *low, *high;
    uint64_t *states;
    size_t count;
} solver;

static bool default_state(const lw_layout *layout, const lw_constants *constants, uint64_t *state,
                          lw_error *err)
{
    for (uint32_t v = 0; v < layout->model->variable_count; v++) {
        const lw_variable *variable = &layout->model->variables[v];
        const lw_field *field = &layout->fields[v];
        double value = variable->low ? field->low : 0;
        if (variable->initial &&
            !lw_eval(variable->initial, &(lw_valuation){.constants = constants}, &value, err))
            return false;
        if (value < field->low || value > field->high)
            return lw_fail(err, variable->initial ? variable->initial->where : variable->where,
                           "the initial value %d of %s is outside [%d..%d]", (int)value,
                           variable->name, field->low, field->high);
        state[field->word] |= lw_field_pack(field, (int32_t)value);
    }
    return true;
}

/* Returns a variable of the condition that the box leaves open, preferably one that matters. */
static uint32_t analyse_box(solver *box)
{
    uint32_t open = NO_VARIABLE;
    for (uint32_t i = 0; i < box->routine.count; i++) {
        const lw_instruction *step = lw_program_at(box->program, box->routine.nodes[i]);
        finding found = {.culprit = NO_VARIABLE};
        if (step->opcode == LW_DO_UNPACK) {
            found = (finding){{box->low[step->index], box->high[step->index]}, step->index};
            open = lw_range_is_point(found.range) ? open : step->index;
        } else {
            lw_range operands[3];
            for (int k = 2; k >= 0; k--) {
                const finding *operand = &box->findings[step->args[k]];
                operands[k] = operand->range;
                if (operand->culprit != NO_VARIABLE)
                    found.culprit = operand->culprit;
            }
            found.range = lw_range_of(step->opcode, operands);
        }
        if (lw_range_is_point(found.range))
            found.culprit = NO_VARIABLE;
        box->findings[box->routine.nodes[i]] = found;
    }
    uint32_t culprit = box->findings[box->condition.trouble].culprit;
    if (culprit == NO_VARIABLE)
        culprit = box->findings[box->condition.value].culprit;
    return culprit == NO_VARIABLE ? open : culprit;
}

static bool take_box(solver *box, lw_error *err)
{
    const lw_model *model = box->layout->model;
    double size = 1;
    for (uint32_t v = 0; v < model->variable_count; v++)
        size *= (double)box->high[v] - box->low[v] + 1;
    if (size + (double)box->count >= LW_MAX_STATES)
        return lw_unsupported(err, model->initial->where,
                              "the initial states alone are past the limit of %u states",
                              LW_MAX_STATES);
    size_t end = box->count + (size_t)size;
    if (!LW_RESERVE(box->context, box->states, end * box->layout->words, err))
        return lw_error_append(err, "; the model has at least %zu initial states", end);
    const lw_field *fields = box->layout->fields;
    uint32_t words = box->layout->words;
    uint64_t *state = box->states + box->count * words;
    lw_layout_pack(box->layout, box->low, state);
    while (++box->count < end) {
        lw_key_copy(state + words, state, words);
        state += words;
        uint32_t v = model->variable_count - 1;
        for (; lw_field_unpack(&fields[v], state[fields[v].word]) == box->high[v]; v--)
            state[fields[v].word] ^=
                lw_field_pack(&fields[v], box->high[v]) ^ lw_field_pack(&fields[v], box->low[v]);
        state[fields[v].word] += (uint64_t)1 << fields[v].shift;
    }
    return true;
}

/* Takes or drops the box if it can. Otherwise `*variable` is the one to halve. */
static bool settle_box(solver *box, uint32_t *variable, lw_error *err)
{
    uint32_t open = analyse_box(box);
    lw_range value = box->findings[box->condition.value].range;
    lw_range trouble = box->findings[box->condition.trouble].range;
    *variable = NO_VARIABLE;
    if (trouble.high == 0 && lw_range_is_point(value))
        return value.low == 0 || take_box(box, err);
    if (trouble.low == 0 && open != NO_VARIABLE) {
        *variable = open;
        return true;
    }
    lw_valuation at = {.constants = box->program->constants, .variables = box->low};
    double holds;
    if (!lw_eval(box->layout->model->initial, &at, &holds, err))
        return lw_layout_append_state(box->layout, box->low, err);
    return holds == 0 || take_box(box, err);
}

static bool search_boxes(solver *box, lw_error *err)
{
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(cut));
    uint32_t v;
    while (lw_keep_going(box->context, err) && settle_box(box, &v, err)) {
        if (v != NO_VARIABLE) {
            cut before = {v, box->low[v], box->high[v]};
            g_array_append_val(cuts, before);
            box->high[v] = (int32_t)(before.low + ((int64_t)before.high - before.low) / 2);
            continue;
        }
        for (;; g_array_set_size(cuts, cuts->len - 1)) {
            if (cuts->len == 0)
                return true;
            cut last = g_array_index(cuts, cut, cuts->len - 1);
            bool in_lower_half = box->high[last.variable] < last.high;
            box->low[last.variable] = in_lower_half ? box->high[last.variable] + 1 : last.low;
            box->high[last.variable] = last.high;
            if (in_lower_half)
                break;
        }
    }
    return false;
}

static bool solve_init_block(solver *box, const lw_constants *constants, lw_error *err)
{
    const lw_model *model = box->layout->model;
    g_autoptr(lw_program) program = lw_program_new(box->context, box->layout, constants);
    box->program = program;
    box->condition = lw_compile(program, model->initial);
    lw_register results[] = {box->condition.value, box->condition.trouble};
    box->routine = lw_program_routine(program, results, 2, true);
    g_autofree finding *findings = g_new(finding, program->instructions->len);
    for (lw_register node = 0; node < program->instructions->len; node++)
        findings[node] = (finding){lw_program_at(program, node)->range, NO_VARIABLE};
    box->findings = findings;
    g_autofree int32_t *corners = g_new(int32_t, 2 * (size_t)model->variable_count + 1);
    box->low = corners;
    box->high = box->low + model->variable_count;
    for (uint32_t v = 0; v < model->variable_count; v++) {
        box->low[v] = box->layout->fields[v].low;
        box->high[v] = box->layout->fields[v].high;
    }
    return search_boxes(box, err) &&
           (box->count > 0 ||
            lw_fail(err, model->initial->where, "no state satisfies 'init ... endinit'"));
}

uint64_t *lw_initial_states(lw_context *context, const lw_layout *layout,
                            const lw_constants *constants, size_t *count, lw_error *err)
{
    solver box = {.context = context, .layout = layout};
    bool ok;
    if (layout->model->initial) {
        ok = solve_init_block(&box, constants, err);
    } else {
        box.count = 1;
        ok = LW_RESERVE(context, box.states, layout->words, err) &&
             default_state(layout, constants, box.states, err);
    }
    *count = box.count;
    if (ok)
        return box.states;
    lw_free(box.states);
    return NULL;
}
