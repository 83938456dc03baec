/* The graph analysis of a problem with several objectives. */
#include "solvers/multi/model.h"

#include <glib.h>

#include "solvers/graph/attractor_policy.h"
#include "solvers/rows.h"

enum { LONGEST_PERIOD = 8 }; /* of the layers; a longer one is not noticed */

void lw_multi_model_clear(lw_multi_model *model)
{
    lw_components_clear(&model->mecs);
    lw_rational_vector_clear(&model->exact_rewards);
    LW_FREE_ALL(model->states, model->usable, model->inner, model->varied, model->stay_policy,
                model->class_of, model->rewards, model->layers, model->last_states);
    for (size_t i = 0; i < model->count; i++)
        lw_free(model->loops[i]);
}

static bool is_total(const lw_multi_model *model, size_t objective, lw_direction direction)
{
    const lw_multi_objective *of = &model->objectives[objective];
    return of->measure == LW_MULTI_TOTAL && of->direction == direction;
}

/* Takes from `choices` those that do, or do not, earn in an objective. */
static void remove_choices(const lw_multi_model *model, size_t objective, bool earning,
                           lw_set *choices)
{
    for (uint32_t state = 0; state < model->rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, model->rows, state)
            if (!lw_objective_reward_key(model, objective, state, choice) != earning)
                lw_set_remove(choices, choice);
}

static void remove_choices_of(const lw_mdp *rows, const lw_set *states, lw_set *choices)
{
    LW_SET_FOREACH (state, states, rows->state_count)
        LW_FOREACH_CHOICE (choice, rows, state)
            lw_set_remove(choices, choice);
}

/* The usable choices that add to no total that minimises. */
static lw_set *free_choices(const lw_multi_model *model, lw_error *err)
{
    lw_set *choices = lw_set_copy(model->context, model->usable, model->rows->choice_count, err);
    for (size_t i = 0; choices && i < model->count; i++)
        if (is_total(model, i, LW_MINIMIZE))
            remove_choices(model, i, true, choices);
    return choices;
}

/* The states of the MECs of `choices` in which an objective can earn. */
static lw_set *find_loops(const lw_multi_model *model, size_t objective, const lw_set *choices,
                          lw_error *err)
{
    const lw_mdp *rows = model->rows;
    lw_components mecs;
    LW_AUTO lw_set *inner = NULL;
    LW_AUTO lw_set *earning = lw_set_new(model->context, rows->state_count, err);
    if (!earning || !lw_graph_mecs(model->problem->graph, NULL, choices, &mecs, &inner, err))
        return NULL;
    for (uint32_t i = 0; i < mecs.first[mecs.count]; i++)
        LW_FOREACH_CHOICE (choice, rows, mecs.states[i])
            if (lw_set_has(inner, choice) &&
                lw_objective_reward_key(model, objective, mecs.states[i], choice))
                lw_set_add(earning, mecs.states[i]);
    lw_components_clear(&mecs);
    return lw_graph_reachable(model->problem->graph, earning, NULL, inner, err);
}

static void apply_roles(lw_multi_model *model)
{
    for (size_t i = 0; i < model->count; i++) {
        lw_multi_objective *objective = &model->objectives[i];
        if (model->roles[i] == LW_ROLE_IGNORED)
            *objective =
                (lw_multi_objective){LW_MULTI_CUMULATIVE, .direction = objective->direction};
        else if (model->roles[i] == LW_ROLE_UNFINISHED)
            *objective = (lw_multi_objective){LW_MULTI_LONG_RUN, LW_MAXIMIZE,
                                              .states = objective->unfinished};
        else if (model->roles[i] == LW_ROLE_SURE && objective->measure == LW_MULTI_TOTAL)
            remove_choices(model, i, true, model->usable);
        if (objective->measure == LW_MULTI_CUMULATIVE || objective->measure == LW_MULTI_INSTANT)
            model->horizon =
                MAX(model->horizon, objective->steps + (objective->measure == LW_MULTI_INSTANT));
    }
}

/* A finite total that maximises must keep out of the MECs that earn it for nothing. */
static bool mark_loops(lw_multi_model *model, lw_multi_role role, lw_error *err)
{
    for (size_t i = 0; i < model->count; i++) {
        if (!is_total(model, i, LW_MAXIMIZE) || model->roles[i] != role)
            continue;
        LW_AUTO lw_set *choices = free_choices(model, err);
        LW_AUTO lw_set *loops = choices ? find_loops(model, i, choices, err) : NULL;
        if (!loops)
            return false;
        if (role == LW_ROLE_FINITE) {
            remove_choices_of(model->rows, loops, model->usable);
            continue;
        }
        model->loops[i] = lw_set_take(&loops);
        model->objectives[i] = (lw_multi_objective){LW_MULTI_TOTAL, .direction = LW_MAXIMIZE};
    }
    return true;
}

/* The choices that a run may take again and again. */
static lw_set *final_choices(const lw_multi_model *model, lw_error *err)
{
    lw_set *choices = free_choices(model, err);
    for (size_t i = 0; choices && i < model->count; i++) {
        const lw_multi_objective *objective = &model->objectives[i];
        if (objective->unfinished)
            remove_choices_of(model->rows, objective->unfinished, choices);
        if (objective->measure == LW_MULTI_LONG_RUN && model->roles[i] == LW_ROLE_SURE)
            remove_choices(model, i, objective->direction == LW_MINIMIZE, choices);
    }
    return choices;
}

/* Finds the final MECs, with a policy that stays in each and makes progress, and the states that
 * can surely come to one. */
static bool find_final_mecs(lw_multi_model *model, lw_error *err)
{
    lw_graph *graph = model->problem->graph;
    const lw_mdp *rows = model->rows;
    LW_AUTO lw_set *choices = final_choices(model, err);
    LW_AUTO lw_set *final = choices ? lw_set_new(model->context, rows->state_count, err) : NULL;
    if (!final || !LW_RESERVE(model->context, model->stay_policy, rows->state_count, err) ||
        !lw_graph_mecs(graph, NULL, choices, &model->mecs, &model->inner, err))
        return false;
    for (uint32_t i = 0; i < model->mecs.first[model->mecs.count]; i++) {
        uint32_t state = model->mecs.states[i];
        LW_FOREACH_CHOICE (choice, rows, state) {
            if (lw_set_has(model->inner, choice) &&
                lw_set_admits(model->problem->progress, choice)) {
                model->stay_policy[state] = choice;
                lw_set_add(final, state);
            }
        }
    }
    if (model->problem->progress) {
        lw_components_clear(&model->mecs);
        g_clear_pointer(&choices, lw_free);
        choices = lw_set_take(&model->inner);
        if (!lw_attractor_policy(graph, choices, NULL, final, model->stay_policy, err) ||
            !lw_graph_mecs(graph, final, choices, &model->mecs, &model->inner, err))
            return false;
    }
    model->states = lw_prob1(graph, LW_MAXIMIZE, NULL, final, model->usable, err);
    return model->states != NULL;
}

/* Keeps the choices that stay in `states`, and the states that the starts reach by them. */
static bool restrict_to_reachable(lw_multi_model *model, lw_error *err)
{
    const lw_multi_problem *problem = model->problem;
    const lw_mdp *rows = model->rows;
    if (lw_set_count(model->states, rows->state_count) < rows->state_count)
        for (uint32_t state = 0; state < rows->state_count; state++)
            LW_FOREACH_CHOICE (choice, rows, state)
                if (!lw_set_has(model->states, state) ||
                    !lw_choice_stays_in(rows, choice, model->states))
                    lw_set_remove(model->usable, choice);
    if (!LW_RESERVE(model->context, model->layers, lw_set_words(rows->state_count), err))
        return false;
    for (uint32_t i = 0; i < problem->start_count; i++)
        if (lw_set_has(model->states, problem->starts[i]))
            lw_set_add(model->layers, problem->starts[i]);
    lw_free(model->states);
    model->states = lw_graph_reachable(problem->graph, model->layers, NULL, model->usable, err);
    return model->states != NULL;
}

static bool check_totals_are_bounded(const lw_multi_model *model, lw_error *err)
{
    for (size_t i = 0; i < model->count; i++) {
        if (!is_total(model, i, LW_MAXIMIZE))
            continue;
        LW_AUTO lw_set *loops = find_loops(model, i, model->usable, err);
        if (!loops)
            return false;
        lw_set_intersect(loops, model->states, model->rows->state_count);
        if (!lw_set_is_empty(loops, model->rows->state_count))
            return lw_unsupported(err, LW_NOWHERE,
                                  "objective %zu can grow without limit in a cycle that another "
                                  "total reward pays for; bound one of them, as in C<=100",
                                  i + 1);
    }
    return true;
}

/* The layers soon repeat, and only those up to the first repeat are kept. */
static bool find_layers(lw_multi_model *model, lw_error *err)
{
    const lw_mdp *rows = model->rows;
    size_t words = lw_set_words(rows->state_count);
    for (model->layer_count = 1; model->layer_count <= model->horizon && !model->period;) {
        uint64_t count = model->layer_count;
        if (!lw_keep_going(model->context, err) ||
            !LW_RESERVE(model->context, model->layers, (count + 1) * words, err))
            return false;
        lw_set *next = model->layers + count * words;
        LW_SET_FOREACH (state, next - words, rows->state_count)
            LW_FOREACH_CHOICE (choice, rows, state)
                if (lw_set_has(model->usable, choice))
                    LW_FOREACH_ENTRY (entry, rows, choice)
                        lw_set_add(next, rows->target[entry]);
        for (uint64_t back = MIN(count, LONGEST_PERIOD); back > 0; back--)
            if (lw_set_equal(next, next - back * words, rows->state_count))
                model->period = back;
        model->layer_count += !model->period;
    }
    model->last_states = lw_graph_reachable(
        model->problem->graph, lw_model_layer(model, model->horizon), NULL, model->usable, err);
    return model->last_states != NULL;
}

static bool differ_in_long_run(const lw_multi_model *model, uint32_t a, uint32_t b)
{
    const mpq_t *of_a = model->exact_rewards.at + model->class_of[a] * model->count;
    const mpq_t *of_b = model->exact_rewards.at + model->class_of[b] * model->count;
    for (size_t i = 0; of_a != of_b && i < model->count; i++)
        if (model->objectives[i].measure == LW_MULTI_LONG_RUN && !mpq_equal(of_a[i], of_b[i]))
            return true;
    return false;
}

static bool find_varied(lw_multi_model *model, lw_error *err)
{
    const lw_components *mecs = &model->mecs;
    model->varied = lw_set_new(model->context, model->rows->state_count, err);
    for (uint32_t mec = 0; model->varied && mec < mecs->count; mec++) {
        const uint32_t *states = mecs->states + mecs->first[mec];
        uint32_t size = mecs->first[mec + 1] - mecs->first[mec];
        bool varied = false;
        for (uint32_t i = 0; i < size && lw_set_has(model->last_states, states[0]); i++)
            LW_FOREACH_CHOICE (choice, model->rows, states[i])
                varied |= lw_set_has(model->inner, choice) &&
                          differ_in_long_run(model, choice, model->stay_policy[states[0]]);
        for (uint32_t i = 0; varied && i < size; i++)
            lw_set_add(model->varied, states[i]);
    }
    return model->varied != NULL;
}

static void find_earning(lw_multi_model *model)
{
    for (size_t i = 0; i < model->count; i++) {
        model->can_earn[i] = model->ceiling[i] > 0;
        if (model->objectives[i].measure != LW_MULTI_LONG_RUN)
            continue;
        model->can_earn[i] = false;
        LW_SET_FOREACH (choice, model->inner, model->rows->choice_count)
            model->can_earn[i] |= model->rewards[model->class_of[choice] * model->count + i] > 0;
    }
}

bool lw_multi_model_build(lw_multi_model *model, const lw_multi_problem *problem,
                          const lw_multi_role *roles, lw_error *err)
{
    *model = (lw_multi_model){.problem = problem,
                              .context = lw_graph_context(problem->graph),
                              .rows = lw_graph_rows(problem->graph),
                              .count = problem->objective_count};
    memcpy(model->roles, roles, model->count * sizeof *roles);
    memcpy(model->objectives, problem->objectives, sizeof model->objectives);
    model->usable =
        lw_set_copy_or_all(model->context, problem->allowed, model->rows->choice_count, err);
    if (!model->usable)
        return false;
    apply_roles(model);
    if (!mark_loops(model, LW_ROLE_FINITE, err) || !mark_loops(model, LW_ROLE_LOOPING, err) ||
        !find_final_mecs(model, err) || !restrict_to_reachable(model, err) ||
        !check_totals_are_bounded(model, err) || !lw_multi_model_find_classes(model, err))
        return false;
    find_earning(model);
    return find_layers(model, err) && find_varied(model, err);
}
