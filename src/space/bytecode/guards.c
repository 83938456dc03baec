#include "space/bytecode/guards.h"

#include <stdlib.h>

#include "base/compare.h"
#include "space/bytecode/compile.h"

/* How many guards of one module it takes to file them under one variable that they test, and under
 * all the variables that they test alike. */
enum { FILED_FROM = 48, FULLY_FILED_FROM = 256 };

typedef struct {
    const lw_expr *source;
    uint32_t index;
    lw_compiled test;
    lw_word_test label; /* what it is filed under; the mask is 0 if it is not */
} guard;

/* Guards that are tested together. */
typedef struct {
    const guard *guards;
    uint32_t count;
    uint64_t bits;
    lw_routine routine;
} folder;

/* The folders of one word and mask, by their bits. */
typedef struct {
    uint32_t first, count;
} drawer;

struct lw_guards {
    guard *all;
    uint32_t count;
    folder unfiled;
    lw_register trouble; /* only unfiled guards can have any */
    folder *folders;
    drawer *drawers;
    uint32_t folder_count, drawer_count;
};

/* A conjunct that leaves a variable just one value. */
typedef struct {
    lw_register node;
    uint32_t variable;
    lw_word_test pattern;
} demand;

static void note_demand(const lw_program *program, lw_register node, GArray *demands)
{
    const lw_instruction *test = lw_program_at(program, node);
    bool negated = test->opcode == LW_DO_NOT;
    if (negated)
        test = lw_program_at(program, test->args[0]);
    for (int side = 0; test->opcode == LW_DO_INT_EQUAL && side < 2; side++) {
        const lw_instruction *variable = lw_program_at(program, test->args[side]);
        const lw_instruction *other = lw_program_at(program, test->args[!side]);
        if (variable->opcode != LW_DO_UNPACK || other->opcode != LW_DO_CONSTANT ||
            (negated && variable->range.high > variable->range.low + 1))
            continue;
        const lw_field *field = &program->layout->fields[variable->index];
        uint64_t bits = lw_field_pack(field, (int32_t)other->range.low);
        lw_word_test pattern = {field->word, field->mask, negated ? bits ^ field->mask : bits};
        g_array_append_val(demands, ((demand){node, variable->index, pattern}));
    }
}

/* A long conjunction is deep only on its left. */
static void note_demands(const lw_program *program, lw_register node, GArray *demands)
{
    for (const lw_instruction *step; (step = lw_program_at(program, node))->opcode == LW_DO_AND;
         node = step->args[0])
        note_demands(program, step->args[1], demands);
    note_demand(program, node, demands);
}

/* Leaves them in `demands`. A guard that can fail must be tested everywhere, so it has none. */
static const demand *demands_of(const lw_program *program, const guard *each, GArray *demands)
{
    g_array_set_size(demands, 0);
    if (each->test.trouble == LW_FALSE)
        note_demands(program, each->test.value, demands);
    return (const demand *)demands->data;
}

static bool same_drawer(const guard *a, const guard *b)
{
    return a->label.word == b->label.word && a->label.mask == b->label.mask;
}

static int compare_guards(const void *a, const void *b)
{
    const guard *left = a;
    const guard *right = b;
    if (left->label.word != right->label.word)
        return LW_COMPARE(left->label.word, right->label.word);
    if (left->label.mask != right->label.mask)
        return LW_COMPARE(left->label.mask, right->label.mask);
    return left->label.bits != right->label.bits ? LW_COMPARE(left->label.bits, right->label.bits)
                                                 : LW_COMPARE(left->index, right->index);
}

/* Labels guards with all that they demand of one word, where many demand the same variables. */
static void label_fully(const lw_program *program, guard *guards, uint32_t count, GArray *demands)
{
    for (guard *each = guards; each < guards + count; each++) {
        const demand *list = demands_of(program, each, demands);
        for (guint i = demands->len; i-- > 0;)
            if (!each->label.mask || list[i].pattern.word == each->label.word)
                each->label =
                    (lw_word_test){list[i].pattern.word, each->label.mask | list[i].pattern.mask,
                                   each->label.bits | list[i].pattern.bits};
    }
    qsort(guards, count, sizeof *guards, compare_guards);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_drawer(&guards[first], &guards[end]))
            end++;
        bool one_folder = guards[first].label.bits == guards[end - 1].label.bits;
        for (uint32_t i = first; (one_folder || end - first < FULLY_FILED_FROM) && i < end; i++)
            guards[i].label = (lw_word_test){0};
    }
}

/* Labels the other guards with the much-tested variable of theirs that has most values tested. */
static void label_rest(const lw_program *program, guard *guards, uint32_t count, GArray *demands)
{
    g_autofree struct {
        uint32_t uses, values;
    } *census = g_malloc0_n(program->layout->model->variable_count, sizeof *census);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const guard *each = guards; each < guards + count; each++) {
        const demand *list = each->label.mask ? NULL : demands_of(program, each, demands);
        for (guint i = 0; list && i < demands->len; i++) {
            census[list[i].variable].uses++;
            census[list[i].variable].values +=
                g_hash_table_add(seen, GUINT_TO_POINTER(list[i].node));
        }
    }
    for (guard *each = guards; each < guards + count; each++) {
        const demand *list = each->label.mask ? NULL : demands_of(program, each, demands);
        uint32_t most_values = 2; /* a block mostly has both */
        for (guint i = 0; list && i < demands->len; i++) {
            if (census[list[i].variable].uses >= FILED_FROM &&
                census[list[i].variable].values > most_values) {
                most_values = census[list[i].variable].values;
                each->label = list[i].pattern;
            }
        }
    }
}

/* Labels the guards from `first` on. */
static void label_guards(const lw_program *program, lw_guards *guards, uint32_t first)
{
    if (guards->count - first < FILED_FROM)
        return;
    g_autoptr(GArray) demands = g_array_new(FALSE, FALSE, sizeof(demand));
    label_fully(program, guards->all + first, guards->count - first, demands);
    label_rest(program, guards->all + first, guards->count - first, demands);
}

static lw_guards *open_guards(uint32_t most)
{
    lw_guards *guards = g_new0(lw_guards, 1);
    guards->all = g_new(guard, most + 1);
    return guards;
}

/* Keeps it if it can be true or can fail. */
static void add_guard(lw_program *program, lw_guards *guards, const lw_expr *source, uint32_t index)
{
    lw_compiled test = lw_compile(program, source);
    if (test.value != LW_FALSE || test.trouble != LW_FALSE)
        guards->all[guards->count++] = (guard){.source = source, .index = index, .test = test};
}

static void file_guards(lw_guards *guards)
{
    qsort(guards->all, guards->count, sizeof *guards->all, compare_guards);
    guards->unfiled.guards = guards->all;
    while (guards->unfiled.count < guards->count && !guards->all[guards->unfiled.count].label.mask)
        guards->unfiled.count++;
    guards->folders = g_new(folder, guards->count - guards->unfiled.count);
    guards->drawers = g_new(drawer, guards->count - guards->unfiled.count);
    for (uint32_t i = guards->unfiled.count; i < guards->count; i++) {
        const guard *next = &guards->all[i];
        bool new_drawer = i == 0 || !same_drawer(next - 1, next);
        if (new_drawer)
            guards->drawers[guards->drawer_count++] = (drawer){guards->folder_count, 0};
        if (new_drawer || next[-1].label.bits != next->label.bits) {
            guards->folders[guards->folder_count++] = (folder){next, .bits = next->label.bits};
            guards->drawers[guards->drawer_count - 1].count++;
        }
        guards->folders[guards->folder_count - 1].count++;
    }
}

/* Takes `results` as more to compute, and empties it. */
static void make_routine(lw_program *program, folder *tests, GArray *results, bool first)
{
    for (uint32_t i = 0; i < tests->count; i++)
        g_array_append_val(results, tests->guards[i].test.value);
    tests->routine = lw_program_routine(program, (lw_register *)results->data, results->len, first);
    g_array_set_size(results, 0);
}

static lw_guards *close_guards(lw_program *program, lw_guards *guards, bool first)
{
    file_guards(guards);
    for (uint32_t i = 0; i < guards->unfiled.count; i++)
        guards->trouble = lw_emit(program, LW_DO_OR, guards->trouble, guards->all[i].test.trouble);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(lw_register));
    g_array_append_val(results, guards->trouble);
    /* Unpacking every variable here spares the later routines. */
    for (uint32_t v = 0; first && v < program->layout->model->variable_count; v++) {
        lw_register variable = lw_emit_variable(program, v);
        g_array_append_val(results, variable);
    }
    make_routine(program, &guards->unfiled, results, first);
    for (uint32_t i = 0; i < guards->folder_count; i++)
        make_routine(program, &guards->folders[i], results, false);
    return guards;
}

lw_guards *lw_guards_new(lw_program *program)
{
    const lw_model *model = program->layout->model;
    lw_guards *guards = open_guards(model->command_count);
    for (uint32_t c = 0; c < model->command_count;) {
        uint32_t first = guards->count;
        for (uint32_t module = model->commands[c].module;
             c < model->command_count && model->commands[c].module == module; c++)
            add_guard(program, guards, model->commands[c].guard, c);
        label_guards(program, guards, first);
    }
    return close_guards(program, guards, true);
}

lw_guards *lw_guards_of(lw_program *program, const lw_expr *const *conditions, uint32_t count)
{
    lw_guards *guards = open_guards(count);
    for (uint32_t i = 0; i < count; i++)
        add_guard(program, guards, conditions[i], i);
    label_guards(program, guards, 0);
    return close_guards(program, guards, false);
}

void lw_guards_free(lw_guards *guards)
{
    g_free(guards->all);
    g_free(guards->folders);
    g_free(guards->drawers);
    g_free(guards);
}

bool lw_guards_may_fail(const lw_guards *guards)
{
    return guards->trouble != LW_FALSE;
}

static lw_enabled *test_folder(const folder *tests, lw_interpreter *machine, lw_enabled *next)
{
    lw_interpreter_run(machine, tests->routine);
    for (const guard *each = tests->guards; each < tests->guards + tests->count; each++) {
        *next = (lw_enabled){each->index, lw_interpreter_mask(machine, each->test.value)};
        next += next->lanes != 0;
    }
    return next;
}

static int compare_folders(const void *bits, const void *candidate)
{
    return LW_COMPARE(*(const uint64_t *)bits, ((const folder *)candidate)->bits);
}

static lw_enabled *test_drawer(const folder *folders, uint32_t count, lw_interpreter *machine,
                               lw_enabled *next)
{
    lw_word_test label = folders->guards->label;
    const lw_lane_word *words = lw_interpreter_lanes(machine, machine->program->words[label.word]);
    for (uint64_t rest = machine->lanes; rest;) {
        label.bits = words[__builtin_ctzll(rest)] & label.mask;
        rest &= ~lw_interpreter_lanes_with(machine, label);
        const folder *tests = bsearch(&label.bits, folders, count, sizeof *tests, compare_folders);
        if (tests)
            next = test_folder(tests, machine, next);
    }
    return next;
}

static int compare_enabled(const void *a, const void *b)
{
    return LW_COMPARE(((const lw_enabled *)a)->index, ((const lw_enabled *)b)->index);
}

static bool diagnose(const lw_guards *guards, const lw_interpreter *machine, lw_error *err)
{
    const guard *culprit = guards->all;
    while (!lw_interpreter_mask(machine, culprit->test.trouble))
        culprit++;
    uint64_t lanes = lw_interpreter_mask(machine, culprit->test.trouble);
    return lw_interpreter_diagnose(machine, lw_take_lane(&lanes), culprit->source, err);
}

bool lw_guards_test(const lw_guards *guards, lw_interpreter *machine, lw_enabled *enabled,
                    uint32_t *count, lw_error *err)
{
    lw_enabled *end = test_folder(&guards->unfiled, machine, enabled);
    if (lw_interpreter_mask(machine, guards->trouble))
        return diagnose(guards, machine, err);
    for (uint32_t i = 0; i < guards->drawer_count; i++)
        end = test_drawer(&guards->folders[guards->drawers[i].first], guards->drawers[i].count,
                          machine, end);
    *count = (uint32_t)(end - enabled);
    if (guards->drawer_count > 0)
        qsort(enabled, *count, sizeof *enabled, compare_enabled);
    return true;
}
