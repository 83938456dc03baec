#include "solve/graph.h"

#include <glib.h>

#include "solve/rows.h"

struct lw_graph {
    lw_context *context;
    lw_mdp rows;
    GMutex lock; /* guards the making of the transpose */
    lw_transpose transpose;
};

lw_graph *lw_graph_new(lw_context *context, const lw_mdp *mdp)
{
    lw_graph *graph = g_new0(lw_graph, 1);
    graph->context = context;
    graph->rows = *mdp;
    graph->rows.weights = NULL;
    g_mutex_init(&graph->lock);
    return graph;
}

static void clear_transpose(lw_transpose *transpose)
{
    lw_free(transpose->first);
    lw_free(transpose->choice);
    lw_free(transpose->owner);
    *transpose = (lw_transpose){0};
}

void lw_graph_free(lw_graph *graph)
{
    if (!graph)
        return;
    clear_transpose(&graph->transpose);
    g_mutex_clear(&graph->lock);
    g_free(graph);
}

lw_context *lw_graph_context(const lw_graph *graph)
{
    return graph->context;
}

const lw_mdp *lw_graph_rows(const lw_graph *graph)
{
    return &graph->rows;
}

static bool make_transpose(lw_graph *graph, lw_error *err)
{
    const lw_mdp *rows = &graph->rows;
    lw_transpose *back = &graph->transpose;
    if (!LW_RESERVE(graph->context, back->first, (size_t)rows->state_count + 2, err) ||
        !LW_RESERVE(graph->context, back->choice, rows->entry_count, err) ||
        !LW_RESERVE(graph->context, back->owner, rows->choice_count, err)) {
        clear_transpose(back);
        return false;
    }
    /* Each start is kept one place late; filling the row moves it on to the next row's start. */
    uint32_t *next = back->first + 1;
    for (uint32_t entry = 0; entry < rows->entry_count; entry++)
        next[rows->target[entry] + 1]++;
    for (uint32_t state = 0; state < rows->state_count; state++)
        next[state + 1] += next[state];
    for (uint32_t state = 0; state < rows->state_count; state++) {
        LW_FOREACH_CHOICE (choice, rows, state) {
            back->owner[choice] = state;
            LW_FOREACH_ENTRY (entry, rows, choice)
                back->choice[next[rows->target[entry]]++] = choice;
        }
    }
    return true;
}

const lw_transpose *lw_graph_transpose(lw_graph *graph, lw_error *err)
{
    g_mutex_lock(&graph->lock);
    bool made = graph->transpose.first || make_transpose(graph, err);
    g_mutex_unlock(&graph->lock);
    return made ? &graph->transpose : NULL;
}

/* One scan goes up through the states, which reads the rows in order. Only states that are found
 * behind it need a stack. */
lw_set *lw_graph_reachable(lw_graph *graph, const lw_set *from, const lw_set *through,
                           const lw_set *allowed, lw_error *err)
{
    const lw_mdp *rows = &graph->rows;
    LW_AUTO uint32_t *behind = LW_NEW(graph->context, uint32_t, rows->state_count, err);
    lw_set *reached = behind ? lw_set_copy(graph->context, from, rows->state_count, err) : NULL;
    if (!reached)
        return NULL;
    LW_SET_FOREACH (scan, reached, rows->state_count) {
        size_t height = 0;
        behind[height++] = scan;
        while (height) {
            uint32_t state = behind[--height];
            if (!lw_set_admits(through, state))
                continue;
            LW_FOREACH_CHOICE (choice, rows, state) {
                if (!lw_set_admits(allowed, choice))
                    continue;
                LW_FOREACH_ENTRY (entry, rows, choice) {
                    uint32_t target = rows->target[entry];
                    if (target < scan && !lw_set_has(reached, target))
                        behind[height++] = target;
                    lw_set_add(reached, target);
                }
            }
        }
    }
    return reached;
}

static bool next_is_in(const lw_mdp *rows, uint32_t state, lw_runs runs, const lw_set *goal,
                       const lw_set *allowed)
{
    bool moves = false;
    LW_FOREACH_CHOICE (choice, rows, state) {
        if (!lw_set_admits(allowed, choice))
            continue;
        moves = true;
        if (runs == LW_SOME_RUN && lw_choice_may_enter(rows, choice, goal))
            return true;
        if (runs == LW_EVERY_RUN && !lw_choice_stays_in(rows, choice, goal))
            return false;
    }
    return moves ? runs == LW_EVERY_RUN : lw_set_has(goal, state);
}

lw_set *lw_graph_next(lw_graph *graph, lw_runs runs, const lw_set *goal, const lw_set *allowed,
                      lw_error *err)
{
    lw_set *result = lw_set_new(graph->context, graph->rows.state_count, err);
    for (uint32_t state = 0; result && state < graph->rows.state_count; state++)
        if (next_is_in(&graph->rows, state, runs, goal, allowed))
            lw_set_add(result, state);
    return result;
}
