#include "language/composition.h"

#include "language/scope.h"

lw_numbering lw_numbering_new(void)
{
    return (lw_numbering){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new()};
}

void lw_numbering_clear(lw_numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_ptr_array_unref(numbering->names);
}

static bool is_numbered(const lw_numbering *numbering, const char *name)
{
    return g_hash_table_contains(numbering->numbers, name);
}

uint32_t lw_numbering_add(lw_numbering *numbering, const char *name)
{
    if (!is_numbered(numbering, name)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to store a number
        g_hash_table_insert(numbering->numbers, (void *)name,
                            GUINT_TO_POINTER(numbering->names->len));
        g_ptr_array_add(numbering->names, (void *)name);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, name));
}

bool lw_numbering_find(const lw_numbering *numbering, const char *what, lw_name name,
                       uint32_t *number, lw_error *err)
{
    *number = GPOINTER_TO_UINT(g_hash_table_lookup(numbering->numbers, name.text));
    if (is_numbered(numbering, name.text))
        return true;
    lw_fail(err, name.where, "there is no %s '%s'", what, name.text);
    return lw_suggest(err, name.text, (const char *const *)numbering->names->pdata,
                      numbering->names->len);
}

bool lw_action_add(lw_numbering *actions, lw_name name, uint32_t *action, lw_error *err)
{
    *action = lw_numbering_add(actions, name.text);
    return *action < LW_MAX_ACTIONS ||
           lw_unsupported(err, name.where, "the model has more than %d actions, which is the limit",
                          LW_MAX_ACTIONS - 1);
}

/* A way for a part of the system to step. One with no parties can never be taken, but keeps its
 * action in the part's alphabet, where it blocks others. */
typedef struct {
    lw_sync sync;
    uint32_t operand; /* which operand of a parallel composition it comes from */
} step;

typedef struct {
    const lw_model *model;
    lw_arena *arena;
    const lw_numbering *modules;
    lw_numbering *actions;
    lw_error *err;
    uint32_t *first_command; /* of each module, and then the end */
    bool *used;              /* for each module */
    uint64_t party_total;
    int depth;
    GHashTable *systems; /* by name; NULL in place of one that has been used */
} composer;

static bool compose(composer *in, const lw_system_syntax *system, GArray *steps);

static int by_action(const void *a, const void *b)
{
    return (int)((const step *)a)->sync.action - (int)((const step *)b)->sync.action;
}

static int by_command_action(const void *a, const void *b, void *commands)
{
    const lw_command *all = commands;
    return (int)all[*(const uint32_t *)a].action - (int)all[*(const uint32_t *)b].action;
}

static bool compose_module(composer *in, lw_name name, GArray *steps)
{
    uint32_t module;
    if (!lw_numbering_find(in->modules, "module", name, &module, in->err))
        return false;
    if (in->used[module])
        return lw_fail(in->err, name.where, "the module '%s' is in the system twice", name.text);
    in->used[module] = true;
    const lw_command *all = in->model->commands;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = in->first_command[module]; i < in->first_command[module + 1]; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, by_command_action, (void *)all); /* stable */
    const uint32_t *commands = lw_arena_array(in->arena, order);
    for (uint32_t begin = 0, end = 0; begin < order->len; begin = end) {
        uint32_t action = all[commands[begin]].action;
        while (end < order->len && all[commands[end]].action == action)
            end++;
        lw_party *party = LW_ARENA_NEW(in->arena, lw_party, 1);
        *party = (lw_party){end - begin, commands + begin};
        g_array_append_vals(steps, &(step){.sync = {action, 1, party}}, 1);
    }
    return true;
}

/* Gives each action that an operator lists its new action; the others map to themselves. Those
 * that are hidden or synchronised on map to LW_NO_ACTION. */
static bool map_actions(composer *in, const lw_system_syntax *system, GHashTable *map)
{
    uint32_t *pairs = LW_ARENA_NEW(in->arena, uint32_t, 2 * (size_t)system->action_count);
    for (uint32_t i = 0; i < system->action_count; i++) {
        const lw_name_pair *names = &system->actions[i];
        uint32_t *from = &pairs[2 * i], *to = from + 1;
        if (!lw_numbering_find(in->actions, "action", names->from, from, in->err) ||
            (names->to.text && !lw_action_add(in->actions, names->to, to, in->err)))
            return false;
        if (!g_hash_table_insert(map, from, to) && names->to.text)
            return lw_fail(in->err, names->from.where, "'%s' is renamed twice", names->from.text);
    }
    return true;
}

static bool compose_relabelled(composer *in, const lw_system_syntax *system, GArray *steps)
{
    size_t first = steps->len;
    g_autoptr(GHashTable) map = g_hash_table_new(g_int_hash, g_int_equal);
    if (!compose(in, system->operands, steps) || !map_actions(in, system, map))
        return false;
    for (size_t i = first; i < steps->len; i++) {
        uint32_t *action = &g_array_index(steps, step, i).sync.action;
        const uint32_t *renamed = g_hash_table_lookup(map, action);
        if (renamed)
            *action = *renamed;
    }
    return true;
}

/* The steps of one operand on one action, and the one that is picked. */
typedef struct {
    const step *begin, *end, *pick;
} operand_steps;

static bool add_picked(composer *in, const GArray *operands, lw_where where, GArray *steps)
{
    g_autoptr(GArray) parties = g_array_new(false, false, sizeof(lw_party));
    bool blocked = false;
    for (size_t i = 0; i < operands->len; i++) {
        const lw_sync *sync = &g_array_index(operands, operand_steps, i).pick->sync;
        blocked |= sync->party_count == 0;
        g_array_append_vals(parties, sync->parties, sync->party_count);
    }
    in->party_total += MAX(parties->len, operands->len);
    if (in->party_total > LW_MAX_PARTIES)
        return lw_unsupported(in->err, where,
                              "the ways for modules to step together have more than %d members, "
                              "which is the limit",
                              LW_MAX_PARTIES);
    step joint = {.sync = {g_array_index(operands, operand_steps, 0).pick->sync.action,
                           blocked ? 0 : parties->len, lw_arena_array(in->arena, parties)}};
    g_array_append_val(steps, joint);
    return lw_arena_keep_going(in->arena, in->err);
}

/* Moves to the next combination of picks, if there is one. */
static bool next_combination(GArray *operands)
{
    for (size_t i = operands->len; i-- > 0;) {
        operand_steps *one = &g_array_index(operands, operand_steps, i);
        if (++one->pick < one->end)
            return true;
        one->pick = one->begin;
    }
    return false;
}

/* Joins the steps on one action, one from each operand that has any. */
static bool synchronise(composer *in, const lw_system_syntax *system, const step *group,
                        size_t count, GArray *steps)
{
    g_autoptr(GArray) operands = g_array_new(false, false, sizeof(operand_steps));
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && group[end].operand == group[begin].operand)
            end++;
        g_array_append_vals(operands, &(operand_steps){group + begin, group + end, group + begin},
                            1);
    }
    if (system->op == LW_SYSTEM_RESTRICTED && operands->len < system->operand_count) {
        g_array_append_vals(steps, &(step){.sync.action = group->sync.action}, 1);
    } else if (operands->len == 1) {
        g_array_append_vals(steps, group, count);
    } else {
        do {
            if (!add_picked(in, operands, system->name.where, steps))
                return false;
        } while (next_combination(operands));
    }
    return true;
}

static bool compose_parallel(composer *in, const lw_system_syntax *system, GArray *steps)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(step));
    for (uint32_t operand = 0; operand < system->operand_count; operand++) {
        size_t first = all->len;
        if (!compose(in, &system->operands[operand], all))
            return false;
        for (size_t i = first; i < all->len; i++)
            g_array_index(all, step, i).operand = operand;
    }
    g_autoptr(GHashTable) listed = g_hash_table_new(g_int_hash, g_int_equal);
    if (!map_actions(in, system, listed))
        return false;
    g_array_sort(all, by_action); /* stable */
    for (size_t begin = 0, end = 0; begin < all->len; begin = end) {
        const step *group = &g_array_index(all, step, begin);
        while (end < all->len && by_action(&g_array_index(all, step, end), group) == 0)
            end++;
        bool joint = system->op == LW_SYSTEM_FULL
                         ? group->sync.action != LW_NO_ACTION
                         : g_hash_table_contains(listed, &group->sync.action);
        if (!joint)
            g_array_append_vals(steps, group, end - begin);
        else if (!synchronise(in, system, group, end - begin, steps))
            return false;
    }
    return true;
}

static bool compose_reference(composer *in, lw_name name, GArray *steps)
{
    const lw_system_syntax *system = g_hash_table_lookup(in->systems, name.text);
    if (!system)
        return lw_fail(in->err, name.where,
                       g_hash_table_contains(in->systems, name.text)
                           ? "the system \"%s\" is used twice, or inside itself"
                           : "there is no system \"%s\"",
                       name.text);
    g_hash_table_insert(in->systems, (void *)name.text, NULL);
    return compose(in, system, steps);
}

/* Appends the steps of `system`. */
static bool compose(composer *in, const lw_system_syntax *system, GArray *steps)
{
    if (system->op == LW_SYSTEM_MODULE)
        return compose_module(in, system->name, steps);
    if (++in->depth > LW_MAX_NESTING)
        return lw_unsupported(in->err, system->name.where,
                              "the system is nested more than %d deep, which is the limit",
                              LW_MAX_NESTING);
    bool ok = system->op == LW_SYSTEM_REFERENCE ? compose_reference(in, system->name, steps)
              : system->op == LW_SYSTEM_HIDE || system->op == LW_SYSTEM_RENAME
                  ? compose_relabelled(in, system, steps)
                  : compose_parallel(in, system, steps);
    in->depth--;
    return ok;
}

static const lw_system_syntax *default_system(const lw_model *model, lw_arena *arena)
{
    lw_system_syntax *nodes = LW_ARENA_NEW(arena, lw_system_syntax, model->module_count + 1);
    nodes[0] = (lw_system_syntax){LW_SYSTEM_FULL, .operand_count = model->module_count,
                                  .operands = nodes + 1};
    for (uint32_t i = 0; i < model->module_count; i++)
        nodes[i + 1].name = (lw_name){model->modules[i].name, model->modules[i].where};
    return nodes;
}

/* Indexes the named systems, and returns the one that describes the model; NULL on failure. */
static const lw_system_syntax *find_main_system(composer *in, const lw_model_syntax *syntax)
{
    const lw_system_block *unnamed = NULL;
    for (uint32_t i = 0; i < syntax->system_count; i++) {
        const lw_system_block *block = &syntax->systems[i];
        const char *name = block->name.text;
        if (name ? !g_hash_table_insert(in->systems, (void *)name, (void *)&block->body)
                 : unnamed != NULL) {
            lw_fail(in->err, block->name.where, "each further system needs a name of its own");
            return NULL;
        }
        unnamed = name ? unnamed : block;
    }
    if (syntax->system_count == 0)
        return default_system(in->model, in->arena);
    return unnamed ? &unnamed->body : &syntax->systems->body;
}

bool lw_compose(lw_model *model, const lw_model_syntax *syntax, const lw_numbering *modules,
                lw_numbering *actions, lw_error *err)
{
    lw_arena *arena = lw_model_arena(model);
    g_autofree uint32_t *first_command = g_new0(uint32_t, model->module_count + 1);
    g_autofree bool *used = g_new0(bool, model->module_count);
    for (uint32_t i = 0; i < model->command_count; i++)
        first_command[model->commands[i].module + 1]++;
    for (uint32_t i = 0; i < model->module_count; i++)
        first_command[i + 1] += first_command[i];
    g_autoptr(GHashTable) systems = g_hash_table_new(g_str_hash, g_str_equal);
    composer in = {model, arena, modules, actions, err, first_command, used, 0, 0, systems};
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(step));
    const lw_system_syntax *system = find_main_system(&in, syntax);
    if (!system || !compose(&in, system, steps))
        return false;
    for (uint32_t i = 0; i < model->module_count; i++)
        if (!used[i])
            return lw_fail(err, system->name.where, "the system leaves out the module '%s'",
                           model->modules[i].name);
    lw_sync *syncs = LW_ARENA_NEW(arena, lw_sync, steps->len);
    model->syncs = syncs;
    for (size_t i = 0; i < steps->len; i++)
        if (g_array_index(steps, step, i).sync.party_count > 0)
            syncs[model->sync_count++] = g_array_index(steps, step, i).sync;
    return true;
}
