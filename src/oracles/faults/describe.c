#include "oracles/faults/describe.h"

static void append_local(GString *out, const lw_locals *locals, uint32_t local)
{
    g_autofree char *text = lw_locals_describe(locals, local);
    g_string_append_printf(out, "%s%s%s", text,
                           lw_local_flag(locals, local, LW_FLAG_FAULTY) ? " faulty" : "",
                           lw_local_flag(locals, local, LW_FLAG_INJECTED) ? " injected" : "");
}

static void append_individual(GString *out, const lw_system *system, uint32_t individual,
                              uint32_t local)
{
    if (individual)
        g_string_append_printf(out, "%s: ", system->plan.formula->tracked[individual - 1].name);
    append_local(out, system->packing.locals, local);
}

char *lw_counter_state_text(const lw_system *system, const lw_counter_state *unpacked)
{
    GString *out = g_string_new(NULL);
    for (uint32_t i = 0; i < system->packing.capacity.individuals; i++) {
        g_string_append(out, i ? "; " : "");
        append_individual(out, system, i, unpacked->individuals[i]);
    }
    for (uint32_t g = 0; g < unpacked->group_count; g++) {
        g_string_append_printf(out, "; %u x ", unpacked->groups[g].count);
        append_local(out, system->packing.locals, unpacked->groups[g].local);
    }
    return g_string_free(out, FALSE);
}

typedef struct {
    const lw_system *system;
    lw_edges *edges;           /* of the state before */
    lw_counter_state unpacked; /* of the state after */
    GString *out;
} writer;

static uint32_t count_in(const lw_counter_state *unpacked, uint32_t local)
{
    for (uint32_t g = 0; g < unpacked->group_count; g++)
        if (unpacked->groups[g].local == local)
            return unpacked->groups[g].count;
    return 0;
}

static void write_crowd_move(const writer *self, uint32_t from)
{
    uint32_t to = from;
    for (uint32_t g = 0; g < self->unpacked.group_count; g++)
        if (self->unpacked.groups[g].count >
            count_in(&self->edges->unpacked, self->unpacked.groups[g].local))
            to = self->unpacked.groups[g].local;
    append_local(self->out, self->system->packing.locals, from);
    g_string_append(self->out, " -> ");
    append_local(self->out, self->system->packing.locals, to);
}

static void write_state(const writer *self, const char *action)
{
    g_autofree char *text = lw_counter_state_text(self->system, &self->unpacked);
    g_string_append_printf(self->out, "[%s] %s", action, text);
}

/* A global step shows the whole state, and any other only those who move. */
static void write_step(const writer *self, uint32_t edge)
{
    if (self->edges->count == 0) {
        g_string_append(self->out, "[deadlock] nobody can move");
        return;
    }
    const lw_swarm_step *step = lw_edge_step(self->edges, edge);
    const char *action = self->system->packing.locals->swarm->actions[step->action];
    if (step->mover == LW_MOVER_EVERYONE) {
        write_state(self, action);
        return;
    }
    g_string_append_printf(self->out, "[%s] ", action);
    if (step->mover == LW_MOVER_CROWD)
        write_crowd_move(self, self->edges->unpacked.groups[step->index].local);
    else
        append_individual(self->out, self->system, step->index,
                          self->unpacked.individuals[step->index]);
    if (step->partner) {
        g_string_append(self->out, "; ");
        append_individual(self->out, self->system, 0, self->unpacked.individuals[0]);
    }
}

static void write_falsehood(const writer *self, const lw_expr *syntax)
{
    bool negated = syntax->op == LW_OP_NOT;
    g_autofree char *text = lw_expr_text(negated ? syntax->args[0] : syntax);
    g_string_append_printf(self->out, "Here %s is %s.", text, negated ? "true" : "false");
}

static void write_remark(const writer *self, const lw_event *event, const uint32_t *numbers)
{
    const lw_actlk *formula = self->system->plan.formula;
    if (event->kind == LW_EVENT_REPEAT)
        g_string_append_printf(self->out,
                               "This is state %u again. The cycle is fair, and can go on for ever.",
                               numbers[event->detail]);
    else if (event->kind == LW_EVENT_RESUME)
        g_string_append_printf(self->out, "Back in state %u:", numbers[event->detail]);
    else if (event->kind == LW_EVENT_INDISTINGUISHABLE)
        g_string_append_printf(self->out, "%s cannot tell this state from the end of this path:",
                               formula->tracked[event->detail - 1].name);
    else
        write_falsehood(self, formula->nodes[event->detail].syntax);
}

bool lw_counterexample_write(const lw_system *system, const lw_counterexample *counterexample,
                             GString *out, lw_error *err)
{
    g_autoptr(lw_edges) edges = lw_edges_new(&system->packing, LW_EXACT_COUNTS, err);
    LW_AUTO uint32_t *numbers = LW_NEW(system->context, uint32_t, counterexample->count, err);
    writer self = {system, edges, lw_counter_state_new(&system->packing), out};
    bool ok = edges && numbers;
    uint32_t shown = 0;
    for (size_t e = 0; ok && e < counterexample->count; e++) {
        const lw_event *event = &counterexample->events[e];
        if (event->kind != LW_EVENT_START && event->kind != LW_EVENT_STEP) {
            write_remark(&self, event, numbers);
        } else if (shown < LW_MAX_SHOWN_STEPS) {
            g_string_append_printf(out, "%4u  ", shown);
            lw_counter_state_unpack(&system->packing, lw_system_state(system, event->state),
                                    &self.unpacked);
            if (event->kind == LW_EVENT_START)
                write_state(&self, "start");
            else if ((ok = lw_system_edges(system, event[-1].state, edges, err)))
                write_step(&self, event->detail);
        } else if (shown == LW_MAX_SHOWN_STEPS) {
            g_string_append(out, "The later steps are left out.");
        }
        if (event->kind == LW_EVENT_START || event->kind == LW_EVENT_STEP)
            numbers[e] = shown++;
        if (out->str[out->len - 1] != '\n')
            g_string_append_c(out, '\n');
    }
    lw_counter_state_clear(&self.unpacked);
    return ok;
}
