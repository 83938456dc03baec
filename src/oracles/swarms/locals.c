/* A key of the store is a word with the role, and then the values. */
#include "oracles/swarms/locals.h"

#include "space/distribution.h"

/* The ways in which a command and the fault rules that apply to it can turn out together. */
#define MAX_COMBINATIONS (1 << 20)

/* An lw_error without its unused room, since many moves may have one. */
typedef struct {
    char *file, *message;
    int line, column;
} move_error;

/* A command or rule whose guard holds. */
typedef struct {
    const lw_command *command;
    uint32_t *weights; /* of its branches */
    uint32_t branch;   /* the one in the present combination */
} enabled_command;

/* The local state whose moves are being worked out. */
typedef struct {
    lw_locals *locals;
    uint32_t local, role_index;
    const lw_role *role;
    size_t size; /* of the values */
    lw_valuation at;
    int32_t *to;
    GArray *enabled;
    lw_error *err;
} expansion;

static void clear_move_error(void *item)
{
    g_free(((move_error *)item)->file);
    g_free(((move_error *)item)->message);
}

static void clear_enabled(void *item)
{
    g_free(((enabled_command *)item)->weights);
}

lw_locals *lw_locals_new(const lw_swarm *swarm, lw_locals_options options)
{
    uint32_t most = 0;
    for (uint32_t r = 0; r <= swarm->type_count; r++)
        most = MAX(most, swarm->roles[r].model->variable_count);
    uint32_t words = 1 + (most + options.flag_count + 1) / 2;
    lw_locals *locals = g_new(lw_locals, 1);
    *locals = (lw_locals){.swarm = swarm,
                          .options = options,
                          .weights = lw_weights_new(swarm->context),
                          .store = {.context = swarm->context, .words = words},
                          .key = g_new(uint64_t, words),
                          .errors = g_array_new(false, false, sizeof(move_error))};
    g_array_set_clear_func(locals->errors, clear_move_error);
    return locals;
}

void lw_locals_free(lw_locals *locals)
{
    if (!locals)
        return;
    LW_FREE_ALL(locals->items, locals->moves, locals->results, locals->agent_locals,
                locals->latest_result);
    lw_weights_free(locals->weights);
    lw_store_clear(&locals->store);
    g_free(locals->key);
    g_array_unref(locals->errors);
    g_free(locals);
}

bool lw_role_in_range(const lw_role *role, const int32_t *values, uint32_t *variable)
{
    for (*variable = 0; *variable < role->model->variable_count; ++*variable) {
        const lw_field *range = &role->ranges->fields[*variable];
        if (values[*variable] < range->low || values[*variable] > range->high)
            return false;
    }
    return true;
}

/* `where` is the place to report, or nowhere for the declaration. */
static bool enforce_ranges(const lw_role *role, const int32_t *values, lw_where where,
                           lw_error *err)
{
    uint32_t v;
    if (lw_role_in_range(role, values, &v))
        return true;
    const lw_variable *variable = &role->model->variables[v];
    return lw_fail(err, where.line ? where : variable->where, "%s would be %d, outside [%d..%d]",
                   variable->name, values[v], role->ranges->fields[v].low,
                   role->ranges->fields[v].high);
}

static size_t size_of_values(const lw_locals *locals, uint32_t role)
{
    return (locals->swarm->roles[role].model->variable_count + locals->options.flag_count) *
           sizeof(int32_t);
}

bool lw_locals_add(lw_locals *locals, uint32_t role, const int32_t *values, uint32_t *local,
                   lw_error *err)
{
    const lw_swarm *swarm = locals->swarm;
    if (locals->options.nondeterministic &&
        !enforce_ranges(&swarm->roles[role], values, LW_NOWHERE, err))
        return false;
    memset(locals->key, 0, locals->store.words * sizeof *locals->key);
    locals->key[0] = role;
    memcpy(locals->key + 1, values, size_of_values(locals, role));
    size_t room = (size_t)locals->count + 1;
    if (!lw_store_reserve(&locals->store, 1, err) ||
        !LW_RESERVE(swarm->context, locals->items, room, err) ||
        !LW_RESERVE(swarm->context, locals->latest_result, room, err) ||
        !LW_RESERVE(swarm->context, locals->agent_locals, (size_t)locals->agent_count + 1, err))
        return false;
    lw_store_number(&locals->store, locals->key, 1, local);
    if (*local < locals->count)
        return true;
    uint32_t place = locals->count - locals->agent_count;
    if (role < swarm->type_count) {
        place = locals->agent_count++;
        locals->agent_locals[place] = *local;
    }
    locals->items[locals->count++] = (lw_local){.role = role, .place = place};
    return true;
}

bool lw_locals_add_result(lw_locals *locals, uint32_t role, const int32_t *values, uint32_t weight,
                          lw_error *err)
{
    uint32_t target;
    if (!lw_locals_add(locals, role, values, &target, err))
        return false;
    lw_local_move *move = &locals->moves[locals->move_count];
    uint32_t latest = locals->latest_result[target];
    if (latest - move->first_result < move->result_count &&
        locals->results[latest].target == target) {
        lw_result *result = &locals->results[latest];
        if (!locals->options.nondeterministic)
            result->weight =
                lw_weights_combine(locals->weights, LW_WEIGHT_SUM, result->weight, weight);
        return true;
    }
    if (locals->result_count == INT32_MAX)
        return lw_unsupported(err, LW_NOWHERE, "the modules are past the limit of %d moves",
                              INT32_MAX);
    if (!LW_RESERVE(locals->swarm->context, locals->results, (size_t)locals->result_count + 1, err))
        return false;
    locals->latest_result[target] = locals->result_count;
    locals->results[locals->result_count++] = (lw_result){target, weight};
    move->result_count++;
    return true;
}

/* Adds a command or rule to `enabled` if its guard holds. */
static bool add_if_enabled(expansion *self, const lw_command *command)
{
    double holds;
    if (!lw_eval(command->guard, &self->at, &holds, self->err))
        return false;
    if (holds == 0)
        return true;
    lw_locals *locals = self->locals;
    enabled_command added = {command, g_new(uint32_t, command->branch_count), 0};
    g_array_append_val(self->enabled, added);
    /* Read as rates, the weights need not sum to 1. */
    lw_model_kind kind = locals->options.nondeterministic ? LW_MODEL_CTMC : LW_MODEL_MDP;
    return lw_distribution_add(locals->swarm->context, kind, command, &self->at, locals->weights,
                               NULL, added.weights, self->err);
}

static bool assign(expansion *self, const lw_branch *branch)
{
    for (uint32_t a = 0; a < branch->assignment_count; a++) {
        double value;
        if (!lw_eval(branch->assignments[a].value, &self->at, &value, self->err))
            return false;
        self->to[branch->assignments[a].variable] = (int32_t)value;
    }
    return true;
}

/* Adds the result of taking one branch of each command. Later ones override earlier ones. */
static bool add_combination(expansion *self, uint32_t action, const enabled_command *enabled,
                            uint32_t count)
{
    lw_locals *locals = self->locals;
    uint32_t weight = LW_WEIGHT_ONE;
    for (uint32_t d = 0; d < count; d++) {
        uint32_t own = enabled[d].weights[enabled[d].branch];
        if (own == LW_WEIGHT_ZERO)
            return true;
        weight = d ? lw_weights_combine(locals->weights, LW_WEIGHT_PRODUCT, weight, own) : own;
    }
    memcpy(self->to, self->at.variables, self->size);
    for (uint32_t d = 0; d < count; d++)
        if (!assign(self, &enabled[d].command->branches[enabled[d].branch]))
            return false;
    const lw_locals_options *options = &locals->options;
    if (options->nondeterministic &&
        !enforce_ranges(self->role, self->to, enabled->command->branches[enabled->branch].where,
                        self->err))
        return false;
    if (options->vary)
        return options->vary(options->user, locals, self->role_index, action, self->at.variables,
                             self->to, self->err);
    return lw_locals_add_result(locals, self->role_index, self->to, weight, self->err);
}

static bool add_combinations(expansion *self, uint32_t action, enabled_command *enabled,
                             uint32_t count)
{
    uint64_t combinations = enabled->command->branch_count;
    for (uint32_t d = 1; d < count; d++) {
        combinations *= enabled[d].command->branch_count;
        if (combinations > MAX_COMBINATIONS)
            return lw_unsupported(self->err, enabled[d].command->where,
                                  "a command and its faults have more than the limit of %d "
                                  "combinations of branches",
                                  MAX_COMBINATIONS);
    }
    while (combinations--) {
        if (!add_combination(self, action, enabled, count))
            return false;
        for (uint32_t d = count; d-- && ++enabled[d].branch == enabled[d].command->branch_count;)
            enabled[d].branch = 0;
    }
    return true;
}

static bool add_distribution(expansion *self, uint32_t action)
{
    if (self->enabled->len > 1)
        return lw_fail(self->err, g_array_index(self->enabled, enabled_command, 1).command->where,
                       "this command and the one at line %d are both enabled for the action '%s'",
                       g_array_index(self->enabled, enabled_command, 0).command->where.line,
                       self->locals->swarm->actions[action]);
    const lw_model *rules = self->role->rules;
    for (uint32_t r = 0; rules && r < rules->command_count; r++) {
        uint32_t rule_action = self->role->rule_actions[rules->commands[r].action];
        if ((rule_action == action || rule_action == LW_NO_ACTION) &&
            !add_if_enabled(self, &rules->commands[r]))
            return false;
    }
    return add_combinations(self, action, &g_array_index(self->enabled, enabled_command, 0),
                            self->enabled->len);
}

static bool add_results(expansion *self, uint32_t action, const lw_party *commands)
{
    g_array_set_size(self->enabled, 0);
    for (uint32_t c = 0; c < commands->count; c++)
        if (!add_if_enabled(self, &self->role->model->commands[commands->commands[c]]))
            return false;
    if (!self->locals->options.nondeterministic)
        return self->enabled->len == 0 || add_distribution(self, action);
    for (guint d = 0; d < self->enabled->len; d++)
        if (!add_combinations(self, action, &g_array_index(self->enabled, enabled_command, d), 1))
            return false;
    return true;
}

static bool add_move(expansion *self, uint32_t action, const lw_party *commands)
{
    lw_locals *locals = self->locals;
    lw_error *err = self->err;
    if (!LW_RESERVE(locals->swarm->context, locals->moves, (size_t)locals->move_count + 1, err))
        return false;
    lw_local_move *move = &locals->moves[locals->move_count];
    *move = (lw_local_move){.action = action, .first_result = locals->result_count};
    if (!add_results(self, action, commands)) {
        if (err->status != LW_BAD_INPUT)
            return false;
        g_autofree char *state = lw_locals_describe(locals, self->local);
        lw_error_append(err, ", in the local state %s", state);
        move_error found = {g_strdup(err->file), g_strdup(err->message), err->line, err->column};
        move->error_number = g_array_append_val(locals->errors, found)->len;
    }
    locals->move_count += move->result_count > 0 || move->error_number;
    return true;
}

bool lw_locals_expand(lw_locals *locals, uint32_t local, lw_error *err)
{
    if (locals->items[local].expanded)
        return true;
    uint32_t role = locals->items[local].role;
    size_t size = size_of_values(locals, role);
    g_autofree int32_t *values = g_malloc(2 * size + 1);
    memcpy(values, lw_locals_values(locals, local), size);
    g_autoptr(GArray) enabled = g_array_new(false, false, sizeof(enabled_command));
    g_array_set_clear_func(enabled, clear_enabled);
    expansion self = {
        .locals = locals,
        .local = local,
        .role_index = role,
        .role = &locals->swarm->roles[role],
        .size = size,
        .at = {.constants = locals->swarm->roles[role].constants, .variables = values},
        .to = values + size / sizeof *values,
        .enabled = enabled,
        .err = err};
    uint32_t first = locals->move_count;
    /* A lone module has one way to step for each of its actions. */
    const lw_model *model = self.role->model;
    for (const lw_sync *sync = model->syncs; sync < model->syncs + model->sync_count; sync++)
        if (!add_move(&self, self.role->actions[sync->action], sync->parties))
            return false;
    lw_local *item = &locals->items[local];
    item->expanded = true;
    item->first_move = first;
    item->move_count = locals->move_count - first;
    locals->expanded_count++;
    return lw_weights_intact(locals->weights, err) && lw_keep_going(locals->swarm->context, err);
}

bool lw_locals_start(lw_locals *locals, uint32_t limit, lw_error *err)
{
    const lw_swarm *swarm = locals->swarm;
    uint32_t local, outside;
    for (uint32_t role = 0; locals->count <= swarm->type_count; role++)
        if (!lw_locals_add(locals, role, swarm->roles[role].initial, &local, err))
            return false;
    for (local = 0; local < locals->count && locals->count < limit; local++)
        if (lw_role_in_range(lw_locals_role(locals, local), lw_locals_values(locals, local),
                             &outside) &&
            !lw_locals_expand(locals, local, err))
            return false;
    return true;
}

bool lw_locals_report_error(const lw_locals *locals, const lw_local_move *move, lw_error *err)
{
    const move_error *found = &g_array_index(locals->errors, move_error, move->error_number - 1);
    lw_where where = {*found->file ? found->file : NULL, found->line, found->column};
    return lw_fail(err, where, "%s", found->message);
}

char *lw_locals_describe(const lw_locals *locals, uint32_t local)
{
    const lw_role *role = lw_locals_role(locals, local);
    g_autofree char *values = lw_layout_describe(role->ranges, lw_locals_values(locals, local));
    return g_strconcat(role->syntax->name.text, values, NULL);
}
