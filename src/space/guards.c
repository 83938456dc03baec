#include "space/guards.h"

#include <stdlib.h>

#include "base/compare.h"
#include "space/compile.h"

enum { FILED_FROM = 48 }; /* commands of one module that test one variable */

typedef struct {
    uint32_t command;
    lw_compiled test;
    lw_op_node selector; /* the variable that it is filed under, or LW_FALSE */
    int32_t value;
} guard;

/* Guards that are tested together. */
typedef struct {
    int32_t value;
    const guard *guards;
    uint32_t count;
    lw_routine routine;
} folder;

/* The folders of one variable, by value. */
typedef struct {
    lw_op_node selector;
    uint32_t first, count;
} drawer;

struct lw_guards {
    guard *all;
    folder unfiled;
    lw_op_node trouble; /* only unfiled guards can have any */
    GArray *folders, *drawers;
};

/* Calls `found` for each conjunct `variable = value`. */
static void find_selectors(lw_program *program, const lw_expr *expr,
                           void (*found)(void *user, lw_op_node selector, int32_t value),
                           void *user)
{
    for (uint32_t i = 0; expr->op == LW_OP_AND && i < expr->count; i++)
        find_selectors(program, expr->args[i], found, user);
    if (expr->op != LW_OP_EQUAL)
        return;
    const lw_instruction *test = lw_program_at(program, lw_compile(program, expr).value);
    for (int side = 0; test->opcode == LW_DO_INT_EQUAL && side < 2; side++) {
        const lw_instruction *other = lw_program_at(program, test->args[!side]);
        const lw_instruction *variable = lw_program_at(program, test->args[side]);
        if (variable->opcode == LW_DO_UNPACK && other->opcode == LW_DO_CONSTANT)
            found(user, test->args[side], (int32_t)other->range.low);
    }
}

/* How often each variable is tested in one module, and with how many values. */
typedef struct {
    GHashTable *uses, *values, *pairs;
    guard *current;
} census;

static guint tally(GHashTable *table, lw_op_node selector, guint more)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(selector))) + more;
    g_hash_table_insert(table, GUINT_TO_POINTER(selector), GUINT_TO_POINTER(count));
    return count;
}

static void count_selector(void *user, lw_op_node selector, int32_t value)
{
    census *counts = user;
    uint64_t pair = (uint64_t)selector << 32 | (uint32_t)value;
    tally(counts->uses, selector, 1);
    tally(counts->values, selector, g_hash_table_add(counts->pairs, g_memdup2(&pair, sizeof pair)));
}

static void prefer_selector(void *user, lw_op_node selector, int32_t value)
{
    census *counts = user;
    if (tally(counts->uses, selector, 0) >= FILED_FROM &&
        tally(counts->values, selector, 0) > tally(counts->values, counts->current->selector, 0)) {
        counts->current->selector = selector;
        counts->current->value = value;
    }
}

static void choose_selectors(lw_program *program, guard *guards, uint32_t count)
{
    const lw_command *commands = program->layout->model->commands;
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    census counts = {uses, values, pairs, NULL};
    for (uint32_t i = 0; i < count; i++)
        find_selectors(program, commands[guards[i].command].guard, count_selector, &counts);
    for (uint32_t i = 0; i < count; i++) {
        counts.current = &guards[i];
        if (guards[i].test.trouble == LW_FALSE)
            find_selectors(program, commands[guards[i].command].guard, prefer_selector, &counts);
    }
}

static int compare_guards(const void *a, const void *b)
{
    const guard *left = a;
    const guard *right = b;
    if (left->selector != right->selector)
        return LW_COMPARE(left->selector, right->selector);
    return left->value != right->value ? LW_COMPARE(left->value, right->value)
                                       : LW_COMPARE(left->command, right->command);
}

/* Returns the number of guards that can be true or can fail. */
static uint32_t compile_guards(lw_program *program, guard *all)
{
    const lw_model *model = program->layout->model;
    uint32_t count = 0;
    uint32_t module_start = 0;
    for (uint32_t c = 0; c < model->command_count; c++) {
        all[count] = (guard){.command = c, .test = lw_compile(program, model->commands[c].guard)};
        count += all[count].test.value != LW_FALSE || all[count].test.trouble != LW_FALSE;
        if (c + 1 < model->command_count &&
            model->commands[c + 1].module == model->commands[c].module)
            continue;
        if (count - module_start >= FILED_FROM)
            choose_selectors(program, all + module_start, count - module_start);
        module_start = count;
    }
    qsort(all, count, sizeof *all, compare_guards);
    return count;
}

static void file_guards(lw_guards *guards, uint32_t count)
{
    guards->unfiled.guards = guards->all;
    for (const guard *next = guards->all; next < guards->all + count; next++) {
        if (next->selector == LW_FALSE) {
            guards->unfiled.count++;
            continue;
        }
        bool new_drawer = next == guards->all || next[-1].selector != next->selector;
        if (new_drawer)
            g_array_append_val(guards->drawers,
                               ((drawer){next->selector, guards->folders->len, 0}));
        if (new_drawer || next[-1].value != next->value) {
            g_array_append_val(guards->folders, ((folder){.value = next->value, .guards = next}));
            g_array_index(guards->drawers, drawer, guards->drawers->len - 1).count++;
        }
        g_array_index(guards->folders, folder, guards->folders->len - 1).count++;
    }
}

/* Takes `results` as more to compute, and empties it. */
static void make_routine(lw_program *program, folder *tests, GArray *results, bool first)
{
    for (uint32_t i = 0; i < tests->count; i++)
        g_array_append_val(results, tests->guards[i].test.value);
    tests->routine = lw_program_routine(program, (lw_op_node *)results->data, results->len, first);
    g_array_set_size(results, 0);
}

lw_guards *lw_guards_new(lw_program *program)
{
    const lw_model *model = program->layout->model;
    lw_guards *guards = g_new0(lw_guards, 1);
    guards->all = g_new(guard, model->command_count + 1);
    guards->folders = g_array_new(FALSE, FALSE, sizeof(folder));
    guards->drawers = g_array_new(FALSE, FALSE, sizeof(drawer));
    file_guards(guards, compile_guards(program, guards->all));

    for (uint32_t i = 0; i < guards->unfiled.count; i++)
        guards->trouble = lw_emit(program, LW_DO_OR, guards->trouble, guards->all[i].test.trouble);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(lw_op_node));
    g_array_append_val(results, guards->trouble);
    /* Unpacking every variable here spares the later routines, and gives the selectors. */
    for (uint32_t v = 0; v < model->variable_count; v++) {
        lw_op_node variable = lw_emit_variable(program, v);
        g_array_append_val(results, variable);
    }
    make_routine(program, &guards->unfiled, results, true);
    for (guint i = 0; i < guards->folders->len; i++)
        make_routine(program, &g_array_index(guards->folders, folder, i), results, false);
    return guards;
}

void lw_guards_free(lw_guards *guards)
{
    g_free(guards->all);
    g_array_unref(guards->folders);
    g_array_unref(guards->drawers);
    g_free(guards);
}

static lw_enabled *test_folder(const folder *tests, lw_machine *machine, lw_enabled *next)
{
    lw_machine_run(machine, tests->routine);
    for (const guard *each = tests->guards; each < tests->guards + tests->count; each++) {
        *next = (lw_enabled){each->command, lw_machine_mask(machine, each->test.value)};
        next += next->lanes != 0;
    }
    return next;
}

static int compare_folders(const void *value, const void *candidate)
{
    return LW_COMPARE(*(const int32_t *)value, ((const folder *)candidate)->value);
}

static lw_enabled *test_drawer(const lw_guards *guards, const drawer *filed, lw_machine *machine,
                               lw_enabled *next)
{
    const lw_lane_int *values = lw_machine_lanes(machine, filed->selector);
    for (uint64_t rest = machine->lanes; rest;) {
        int32_t value = values[__builtin_ctzll(rest)];
        rest &= ~lw_machine_lanes_with(machine, filed->selector, value);
        const folder *tests = bsearch(&value, &g_array_index(guards->folders, folder, filed->first),
                                      filed->count, sizeof(folder), compare_folders);
        if (tests)
            next = test_folder(tests, machine, next);
    }
    return next;
}

static int compare_enabled(const void *a, const void *b)
{
    return LW_COMPARE(((const lw_enabled *)a)->command, ((const lw_enabled *)b)->command);
}

static bool diagnose(const lw_guards *guards, const lw_machine *machine, lw_error *err)
{
    const guard *culprit = guards->all;
    while (!lw_machine_mask(machine, culprit->test.trouble))
        culprit++;
    uint64_t lanes = lw_machine_mask(machine, culprit->test.trouble);
    const lw_command *command = &machine->program->layout->model->commands[culprit->command];
    return lw_machine_diagnose(machine, lw_take_lane(&lanes), command->guard, err);
}

bool lw_guards_test(const lw_guards *guards, lw_machine *machine, lw_enabled *enabled,
                    uint32_t *count, lw_error *err)
{
    lw_enabled *end = test_folder(&guards->unfiled, machine, enabled);
    if (lw_machine_mask(machine, guards->trouble))
        return diagnose(guards, machine, err);
    for (guint i = 0; i < guards->drawers->len; i++)
        end = test_drawer(guards, &g_array_index(guards->drawers, drawer, i), machine, end);
    *count = (uint32_t)(end - enabled);
    if (guards->drawers->len > 0)
        qsort(enabled, *count, sizeof *enabled, compare_enabled);
    return true;
}
