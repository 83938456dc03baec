/* Among the optimal controllers, one with the least chance of breaking a `keep`.
 *
 * A REFUGE is a state from which tying choices surely avoid a breach without giving up any value.
 * The choices that make reaching one likeliest are handed to the solver as its preferred ones. */
#include "controllers/synthesis.h"
#include "solvers/rows.h"

/* Allows for the rounding of a row's sum. */
#define SLACK 1e-13

typedef struct {
    lw_synthesis *control;
    lw_context *context;
    lw_graph *graph; /* the control's, but with breaches apart from the other ends of runs */
    lw_set *tying, *unbroken, *ended;
} contest;

static lw_bounds weigh(const lw_synthesis *control, uint32_t choice)
{
    const double *weights = lw_weights_values(control->question->eval.space->mdp.weights);
    const lw_rewards *rewards = control->rewards;
    double reward = rewards ? lw_reward_at(rewards, rewards->choice, choice) : 0;
    lw_bounds sum = {reward, reward};
    double losses = fmax(-reward, 0);
    LW_FOREACH_ENTRY (entry, control->rows, choice) {
        lw_bounds next = control->values[control->rows->target[entry]];
        sum.lower += weights[lw_entry_weight(control->rows, entry)] * next.lower;
        sum.upper += weights[lw_entry_weight(control->rows, entry)] * next.upper;
        losses += weights[lw_entry_weight(control->rows, entry)] * fmax(-next.lower, 0);
    }
    double room = 4 * SLACK * losses;
    return (lw_bounds){sum.lower * (1 - SLACK) - room, sum.upper * (1 + SLACK) + room};
}

static void add_ties(const contest *in, uint32_t state)
{
    const lw_synthesis *control = in->control;
    if (control->strategy[state] == LW_NONE)
        return;
    lw_bounds best = weigh(control, control->strategy[state]);
    LW_FOREACH_CHOICE (choice, control->rows, state) {
        lw_bounds worth = weigh(control, choice);
        if (lw_set_admits(control->objective.allowed, choice) &&
            (control->objective.direction == LW_MAXIMIZE ? worth.upper >= best.lower
                                                         : worth.lower <= best.upper))
            lw_set_add(in->tying, choice);
    }
}

static bool classify(contest *in, lw_error *err)
{
    const lw_synthesis *control = in->control;
    const lw_mdp *rows = control->rows;
    if (!LW_RESERVE(in->context, in->tying, lw_set_words(rows->choice_count), err) ||
        !LW_RESERVE(in->context, in->unbroken, lw_set_words(rows->state_count), err) ||
        !LW_RESERVE(in->context, in->ended, lw_set_words(rows->state_count), err))
        return false;
    for (uint32_t state = 0; state < rows->state_count; state++) {
        if (control->product ? state != LW_PRODUCT_REJECTED
                             : lw_set_has(control->question->kept, state))
            lw_set_add(in->unbroken, state);
        if (lw_synthesis_is_terminal(control, state))
            lw_set_add(in->ended, state);
        else if (lw_set_admits(control->objective.wanted, state))
            add_ties(in, state);
    }
    return true;
}

/* The targets of a product in which only a breach is rejected. */
static uint32_t *redirect(const contest *in, lw_error *err)
{
    const lw_synthesis *control = in->control;
    const lw_mdp *rows = control->rows;
    uint32_t *targets = LW_NEW(in->context, uint32_t, rows->entry_count, err);
    if (!targets)
        return NULL;
    memcpy(targets, rows->target, rows->entry_count * sizeof *targets);
    for (uint32_t state = LW_PRODUCT_REJECTED + 1; state < rows->state_count; state++)
        LW_FOREACH_CHOICE (choice, rows, state)
            LW_FOREACH_ENTRY (entry, rows, choice)
                if (targets[entry] <= LW_PRODUCT_REJECTED)
                    targets[entry] = lw_synthesis_breaches(control, state, entry)
                                         ? LW_PRODUCT_REJECTED
                                         : LW_PRODUCT_ACCEPTED;
    return targets;
}

/* Whether a run that stays around a state for ever gives up nothing. */
static bool may_idle(const lw_synthesis *control, uint32_t state)
{
    lw_bounds value = control->values[state];
    bool maximize = control->objective.direction == LW_MAXIMIZE;
    switch (control->objective.measure) {
    case LW_MEASURE_NOT_UNTIL:
        return maximize || value.lower == 1;
    case LW_MEASURE_REWARD_UNTIL:
        return maximize || isinf(value.lower);
    default:
        return !maximize || value.upper == 0;
    }
}

static lw_set *find_refuges(const contest *in, lw_set **choices, lw_error *err)
{
    uint32_t size = in->control->rows->state_count;
    LW_AUTO lw_set *safe = lw_set_copy(in->context, in->unbroken, size, err);
    for (uint32_t state = 0; safe && state < size; state++)
        if (!lw_set_has(in->ended, state) && !may_idle(in->control, state))
            lw_set_remove(safe, state);
    return safe ? lw_graph_surely_safe(in->graph, safe, in->ended, in->tying, choices, err) : NULL;
}

static bool head_for_refuges(const contest *in, const lw_set *refuges, lw_set *preferred,
                             lw_error *err)
{
    const lw_synthesis *control = in->control;
    uint32_t size = control->rows->state_count;
    LW_AUTO lw_bounds *values = LW_NEW(in->context, lw_bounds, size, err);
    LW_AUTO uint32_t *strategy = values ? LW_NEW(in->context, uint32_t, size, err) : NULL;
    lw_objective objective = {LW_MEASURE_UNTIL, LW_MAXIMIZE, in->unbroken,
                              refuges,          in->tying,   control->objective.wanted};
    lw_plan *plan = strategy ? lw_plan_new(in->graph, &objective, NULL, err) : NULL;
    if (!plan)
        return false;
    bool ok = lw_plan_solve(plan, control->question->eval.space->mdp.weights, NULL,
                            &(lw_solve_options){.policy = strategy}, values, err);
    lw_plan_free(plan);
    for (uint32_t state = 0; ok && state < size; state++) {
        uint32_t choice = values[state].upper > 0 ? strategy[state] : control->strategy[state];
        if (!lw_set_has(refuges, state) && choice != LW_NONE)
            lw_set_add(preferred, choice);
    }
    return ok;
}

static bool hold_contest(contest *in, lw_error *err)
{
    LW_AUTO lw_set *preferred = NULL;
    LW_AUTO lw_set *refuges = classify(in, err) ? find_refuges(in, &preferred, err) : NULL;
    return refuges && head_for_refuges(in, refuges, preferred, err) &&
           lw_synthesis_solve(in->control, preferred, err);
}

bool lw_synthesis_break_ties(lw_synthesis *control, lw_error *err)
{
    contest in = {control, control->question->eval.context, .graph = control->graph};
    LW_AUTO uint32_t *targets = control->product ? redirect(&in, err) : NULL;
    if (control->product && !targets)
        return false;
    lw_mdp rows = *control->rows;
    rows.target = targets;
    if (targets)
        in.graph = lw_graph_new(in.context, &rows);
    bool ok = hold_contest(&in, err);
    if (targets)
        lw_graph_free(in.graph);
    lw_free(in.tying);
    lw_free(in.unbroken);
    lw_free(in.ended);
    return ok;
}
