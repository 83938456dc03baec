#include "check/timed.h"

#include "space/timed.h"

/* Whether the controller is after never reaching the goal. */
static bool avoids_goal(const lw_question *question)
{
    if (question->method == LW_METHOD_PRODUCT || !question->sets.goal)
        return false;
    return (question->measure == LW_MEASURE_UNTIL) == (question->direction == LW_MINIMIZE);
}

/* The end components that take no time, in the states where the goal is still open. */
static bool find_stalls(const lw_question *question, lw_components *stalls, lw_error *err)
{
    const lw_scene *scene = &question->scene;
    const lw_space *space = scene->space;
    lw_graph *graph = scene->checker->graph;
    LW_AUTO lw_set *open =
        lw_graph_until(graph, LW_SOME_RUN, question->sets.stay, question->sets.goal, NULL, err);
    LW_AUTO lw_set *instant =
        open ? lw_set_new(scene->context, space->mdp.choice_count, err) : NULL;
    if (!instant)
        return false;
    lw_set_subtract(open, question->sets.goal, scene->size);
    for (uint32_t choice = 0; choice < space->mdp.choice_count; choice++)
        if (space->action[choice] != space->timed->tick)
            lw_set_add(instant, choice);
    return lw_graph_end_components(graph, open, instant, stalls, NULL, err);
}

bool lw_warn_of_stalling(const lw_question *question, lw_error *err)
{
    const lw_scene *scene = &question->scene;
    if (!scene->space->timed || !avoids_goal(question))
        return true;
    g_auto(lw_key) key = lw_key_new('z');
    lw_question_key_path(question, &key);
    if (lw_recall(scene, &key))
        return true;
    lw_components stalls = {0};
    bool ok = find_stalls(question, &stalls, err);
    if (ok && stalls.count > 0) {
        g_autofree char *example = lw_space_describe(scene->space, stalls.states[0]);
        lw_warn(scene->context, question->expr->where,
                "commands can repeat for ever while no time passes, as in state %s; such a run "
                "counts here as one that never reaches the goal",
                example);
    }
    lw_components_clear(&stalls);
    if (ok)
        lw_remember(scene, &key, g_new0(bool, 1), g_free, sizeof(bool));
    return ok;
}

static bool print_trace(const lw_scene *scene, const lw_expr *expr, GString *out, lw_error *err)
{
    bool witness = expr->op == LW_OP_EXISTS;
    const lw_expr *path = expr->args[0];
    if (path->op != (witness ? LW_OP_EVENTUALLY : LW_OP_ALWAYS) ||
        path->args[0]->type == LW_TYPE_PATH || path->details->reward_bound_count > 0)
        return true;
    const lw_set *initial = lw_scene_initial(scene, err);
    LW_AUTO_TRUTH lw_truth truth = {0};
    if (!initial || !lw_truth_of(scene, expr, initial, &truth, err))
        return false;
    if (lw_truth_in_all(&truth, initial, scene->size) != (witness ? LW_HOLDS : LW_FAILS))
        return true;
    LW_AUTO lw_set *goal =
        lw_space_select(scene->space, scene->constants, path->args[0], NULL, err);
    if (goal && !witness)
        lw_set_invert(goal, scene->size);
    g_autofree char *trace = goal ? lw_timed_trace(scene->space, goal, err) : NULL;
    if (trace)
        g_string_append_printf(out, "the quickest %s:\n%s", witness ? "witness" : "counterexample",
                               trace);
    return trace;
}

bool lw_print_traces(const lw_scene *scene, const lw_expr *property, GString *out, lw_error *err)
{
    if (!scene->space->timed || !(property->reads & LW_READS_OPERATOR))
        return true;
    if (property->op == LW_OP_EXISTS || property->op == LW_OP_FORALL)
        return print_trace(scene, property, out, err);
    for (uint32_t i = 0; !property->details && i < property->count; i++)
        if (!lw_print_traces(scene, property->args[i], out, err))
            return false;
    return true;
}
