/* The quickest run to a set of states, as text. */
#include "space/timed/timed.h"

#define UNSEEN UINT32_MAX

typedef struct {
    uint32_t parent; /* the state itself, for an initial one */
    uint16_t action;
} arrival;

typedef struct {
    const lw_space *space;
    const lw_set *allowed;
    arrival *arrivals;
    uint32_t *queue; /* in order of the time of arrival */
    uint32_t queued;
} search;

static void expand(search *in, uint32_t state, bool ticks)
{
    const lw_mdp *mdp = &in->space->mdp;
    for (uint32_t c = mdp->first_choice[state]; c < mdp->first_choice[state + 1]; c++) {
        if ((in->space->action[c] == in->space->timed->tick) != ticks ||
            (in->allowed && !lw_set_has(in->allowed, c)))
            continue;
        for (uint32_t e = mdp->first_entry[c]; e < mdp->first_entry[c + 1]; e++) {
            if (in->arrivals[mdp->target[e]].parent != UNSEEN)
                continue;
            in->arrivals[mdp->target[e]] = (arrival){state, in->space->action[c]};
            in->queue[in->queued++] = mdp->target[e];
        }
    }
}

/* Visits all the states of one instant before it lets time pass. */
static uint32_t find_earliest(search *in, const lw_set *goal)
{
    for (uint32_t s = 0; s < in->space->mdp.state_count; s++)
        in->arrivals[s].parent = s < in->space->initial_count ? s : UNSEEN;
    for (; in->queued < in->space->initial_count; in->queued++)
        in->queue[in->queued] = in->queued;
    for (uint32_t begin = 0, end = 0; begin < in->queued;) {
        for (; end < in->queued; end++) {
            if (lw_set_has(goal, in->queue[end]))
                return in->queue[end];
            expand(in, in->queue[end], false);
        }
        for (; begin < end; begin++)
            expand(in, in->queue[begin], true);
    }
    return UNSEEN;
}

/* The variables that differ from `before`, or all if that is NULL. Clocks are left out, because
 * they stop at their ceilings. */
static void write_changes(GString *out, const lw_model *model, const int32_t *before,
                          const int32_t *after)
{
    const char *gap = " ";
    for (uint32_t v = 0; v < model->variable_count; v++) {
        const lw_variable *variable = &model->variables[v];
        if (variable->clock || (before && before[v] == after[v]))
            continue;
        g_string_append_printf(out, "%s%s=%s", gap, variable->name,
                               lw_format_typed(variable->type, after[v]).text);
        gap = ", ";
    }
    g_string_append_c(out, '\n');
}

static void write_run(GString *out, search *in, uint32_t last)
{
    const lw_space *space = in->space;
    const lw_model *model = space->model;
    uint32_t *run = in->queue, length = 0;
    for (; last >= space->initial_count; last = in->arrivals[last].parent)
        run[length++] = last;
    g_autofree int32_t *before = g_new(int32_t, model->variable_count);
    g_autofree int32_t *after = g_new(int32_t, model->variable_count);
    lw_space_valuation(space, NULL, last, before);
    g_string_append(out, "time 0: start");
    write_changes(out, model, NULL, before);
    for (uint64_t time = 0; length-- > 0;) {
        arrival step = in->arrivals[run[length]];
        if (step.action == space->timed->tick) {
            time += (uint64_t)space->timed->unit;
            if (length == 0)
                g_string_append_printf(out, "time %" G_GUINT64_FORMAT ": still there\n", time);
            continue;
        }
        lw_space_valuation(space, NULL, step.parent, before);
        lw_space_valuation(space, NULL, run[length], after);
        g_string_append_printf(out, "time %" G_GUINT64_FORMAT ": [%s]", time,
                               model->actions[step.action]);
        write_changes(out, model, before, after);
    }
}

char *lw_timed_trace(const lw_space *space, const lw_set *goal, const lw_set *allowed,
                     lw_error *err)
{
    LW_AUTO arrival *arrivals = LW_NEW(space->context, arrival, space->mdp.state_count, err);
    LW_AUTO uint32_t *queue = LW_NEW(space->context, uint32_t, space->mdp.state_count, err);
    if (!arrivals || !queue)
        return NULL;
    search in = {space, allowed, arrivals, queue, 0};
    uint32_t last = find_earliest(&in, goal);
    GString *out = g_string_new(NULL);
    if (last != UNSEEN)
        write_run(out, &in, last);
    return g_string_free(out, false);
}
