/* The regret of a choice c in a state s is |V*(s) - Q*(s, c)|, where
 *
 *   Q*(s, c) = reward(s, c) + sum of P[c][t] * V*(t)
 *
 * That misses some faults, which get a small regret of their own: to break a `keep` when all is
 * lost, to delay a run, and to stay in an end component in another way than the optimal policy
 * does, where the way matters. */
#include "controllers/tree/action_values.h"

#include "controllers/optimal_table.h"
#include "controllers/policy_evaluation.h"
#include "controllers/tree/delay.h"
#include "controllers/tree/examples.h"
#include "controllers/tree/learn.h"
#include "solvers/rows.h"

#define SMALL_REGRET 1e-3 /* relative to the greatest value */

typedef struct {
    const lw_task *task;
    lw_synthesis synthesis;
    lw_learning_problem problem;
    uint32_t *example_of, *teacher;
    lw_set *terminal;
    lw_set *optimal, *looping; /* choices; and those of them that stay in an end component */
    lw_delay delay;
    double scale; /* the greatest finite value */
    bool has_margin;
    lw_column optima; /* of the starts */
} lesson;

static void lesson_clear(lesson *in)
{
    lw_synthesis_clear(&in->synthesis);
    lw_examples_clear(&in->problem.examples);
    lw_free(in->example_of);
    lw_free(in->teacher);
    lw_free(in->terminal);
    lw_free(in->optimal);
    lw_free(in->looping);
    lw_delay_clear(&in->delay);
    lw_column_clear(&in->optima);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lesson, lesson_clear)

static double middle(lw_bounds bounds)
{
    return bounds.lower / 2 + bounds.upper / 2;
}

/* How much better `value` is than `other`. Infinity counts as a few times the scale. */
static double advantage(const lesson *in, double value, double other)
{
    double difference = value == other ? 0 : value - other;
    if (!isfinite(difference))
        difference = copysign(2 * in->scale, difference);
    return in->synthesis.posed.objective.direction == LW_MAXIMIZE ? difference : -difference;
}

static double action_value(const lesson *in, uint32_t choice)
{
    const lw_synthesis *synthesis = &in->synthesis;
    const lw_rewards *rewards = synthesis->posed.rewards;
    bool earns = rewards && synthesis->payoff.kind != LW_PAYOFF_LONG_RUN;
    double sum = earns ? lw_reward_at(rewards, rewards->choice, choice) : 0;
    LW_FOREACH_ENTRY (entry, synthesis->rows, choice)
        sum += in->problem.weights[lw_entry_weight(synthesis->rows, entry)] *
               middle(synthesis->values[synthesis->rows->target[entry]]);
    return sum;
}

/* The state's own reward is the same for all its choices. What the bounds cannot tell is a tie. */
static double value_regret(const lesson *in, uint32_t state, uint32_t choice)
{
    lw_bounds own = in->synthesis.values[state];
    double regret = advantage(in, action_value(in, in->teacher[state]), action_value(in, choice));
    double noise = own.upper - own.lower + 1e-12 * fabs(own.lower);
    return regret > (isfinite(noise) ? noise : 0) ? regret : 0;
}

static bool may_breach(const lesson *in, uint32_t state, uint32_t choice)
{
    LW_FOREACH_ENTRY (entry, in->synthesis.rows, choice)
        if (lw_synthesis_breaches(&in->synthesis, state, entry))
            return true;
    return false;
}

static double plain_regret(const lesson *in, uint32_t state, uint32_t choice)
{
    bool careless = may_breach(in, state, choice) && !may_breach(in, state, in->teacher[state]);
    return value_regret(in, state, choice) / in->scale + (careless ? SMALL_REGRET : 0);
}

/* Where runs stay for good, the values do not show what earns in the long run, what earns without
 * end, or what lets time pass. */
static bool way_of_staying_matters(const lesson *in, uint32_t state)
{
    const lw_synthesis *synthesis = &in->synthesis;
    return synthesis->payoff.kind == LW_PAYOFF_LONG_RUN || isinf(synthesis->values[state].lower) ||
           synthesis->problem.divergence->ticks;
}

/* Relative to the scale. Some choice of each state has none. */
static double regret_of(const lesson *in, uint32_t state, uint32_t choice)
{
    if (choice == LW_NONE)
        return 2;
    double fault = lw_delay_counts(&in->delay, state)
                       ? fmin(lw_delay_of_choice(&in->delay, state, choice), 2)
                       : choice != in->teacher[state] && lw_set_has(in->looping, choice) &&
                             way_of_staying_matters(in, state);
    return plain_regret(in, state, choice) + fault * SMALL_REGRET;
}

static bool find_teacher(lesson *in, lw_error *err)
{
    const lw_synthesis *synthesis = &in->synthesis;
    lw_context *context = in->task->eval.context;
    uint32_t size = synthesis->rows->state_count;
    if (!LW_RESERVE(context, in->teacher, size, err) ||
        !LW_RESERVE(context, in->terminal, lw_set_words(size), err))
        return false;
    for (uint32_t state = 0; state < size; state++) {
        bool known = lw_set_admits(synthesis->reachable, state);
        in->teacher[state] =
            lw_synthesis_decides(synthesis, state) ? synthesis->policy[state] : LW_NONE;
        if (in->teacher[state] == LW_NONE)
            lw_set_add(in->terminal, state);
        if (known && isfinite(middle(synthesis->values[state])))
            in->scale = MAX(in->scale, fabs(middle(synthesis->values[state])));
    }
    in->scale = in->scale > 0 ? in->scale : 1;
    return true;
}

static bool find_optimal_choices(lesson *in, lw_error *err)
{
    const lw_synthesis *synthesis = &in->synthesis;
    const lw_mdp *rows = synthesis->rows;
    if (!(in->optimal = lw_set_new(in->task->eval.context, rows->choice_count, err)))
        return false;
    for (uint32_t state = 0; state < rows->state_count; state++) {
        if (in->teacher[state] == LW_NONE)
            continue;
        LW_FOREACH_CHOICE (choice, rows, state)
            if (lw_set_admits(synthesis->posed.objective.allowed, choice) &&
                plain_regret(in, state, choice) == 0)
                lw_set_add(in->optimal, choice);
    }
    lw_components components = {0};
    bool ok =
        lw_graph_mecs(synthesis->posed.graph, NULL, in->optimal, &components, &in->looping, err);
    lw_components_clear(&components);
    return ok && lw_delay_init(&in->delay, synthesis, in->optimal, err);
}

/* A product leaves out the choices that are not allowed, and keeps the order of the others. */
static bool add_offers(lesson *in, uint32_t state, uint32_t original, const uint32_t *indices,
                       lw_error *err)
{
    const lw_graph_objective *posed = &in->synthesis.posed;
    const uint32_t *first = in->synthesis.rows->first_choice;
    uint32_t next = first[state];
    LW_FOREACH_CHOICE (offered, &in->task->eval.space->mdp, original) {
        uint32_t choice = offered;
        if (posed->product)
            choice = next < first[state + 1] && posed->product->choice[next] == offered ? next++
                                                                                        : LW_NONE;
        if (choice != LW_NONE && !lw_set_admits(posed->objective.allowed, choice))
            choice = LW_NONE;
        lw_offer offer = {indices[offered], choice, (float)regret_of(in, state, choice)};
        if (!lw_examples_offer(&in->problem.examples, offer, err))
            return false;
    }
    return true;
}

static int32_t count_of(const lw_synthesis *synthesis, const lw_fsc *table, uint32_t state)
{
    if (!synthesis->problem.unfolding)
        return 0;
    double unit = synthesis->question->clock ? mpq_get_d(synthesis->problem.unfolding->unit) : 1;
    int32_t spent =
        lw_fsc_counter_count(table, (double)synthesis->posed.product->memory[state] * unit);
    return table->counter.end >= 0 ? spent : table->counter.start - spent;
}

static bool list_examples(lesson *in, lw_fsc *table, lw_error *err)
{
    const lw_eval_context *eval = &in->task->eval;
    const lw_product *product = in->synthesis.posed.product;
    lw_examples *examples = &in->problem.examples;
    uint32_t size = in->synthesis.rows->state_count;
    g_autofree int32_t *situation = g_new0(int32_t, examples->width);
    LW_AUTO uint32_t *indices = lw_index_choices(eval, table, err);
    if (!indices || !LW_RESERVE(eval->context, in->example_of, size, err))
        return false;
    for (uint32_t state = 0; state < size; state++) {
        uint32_t original = product ? product->state[state] : state;
        in->example_of[state] = LW_NONE;
        if (in->teacher[state] == LW_NONE ||
            lw_state_count_choices(&eval->space->mdp, original, NULL) == 1)
            continue;
        in->example_of[state] = examples->count;
        lw_space_valuation(eval->space, NULL, original, situation);
        situation[lw_fsc_counter_column(table)] = count_of(&in->synthesis, table, state);
        if (!add_offers(in, state, original, indices, err) ||
            !lw_examples_add(examples, situation, err))
            return false;
    }
    return true;
}

/* Whether a policy is prompt, and on a pta lets time diverge. */
static bool makes_progress(const lesson *in, const lw_synthesis *trial, bool *does, lw_error *err)
{
    const lw_graph_objective *posed = &trial->posed;
    const lw_set *ticks = trial->problem.divergence->ticks;
    LW_AUTO lw_set *taken = lw_synthesis_policy_choices(trial, err);
    if (!taken || !lw_delay_is_short(&in->delay, taken, does, err))
        return false;
    if (!ticks)
        return true;
    LW_AUTO lw_set *divergent = lw_divergent_states(posed->graph, ticks, in->terminal, &taken, err);
    for (size_t i = 0; divergent && i < posed->start_count; i++)
        *does &= lw_set_has(divergent, posed->starts[i]);
    return divergent != NULL;
}

/* Returns whether the estimates meet their targets. Only bounds can confirm a threshold. */
static bool find_margins(const lesson *in, const lw_column *values, double *margins)
{
    const lw_task *task = in->task;
    double least = INFINITY, mean = 0;
    for (size_t i = 0; i < values->count; i++) {
        double target = in->has_margin ? task->shown_threshold : middle(in->optima.items[i].bounds);
        double tolerance = isfinite(target) ? fabs(target) * LW_DEFAULT_PRECISION / 2 : 0;
        margins[i] = advantage(in, middle(values->items[i].bounds), target) + tolerance;
        least = MIN(least, margins[i]);
        mean += margins[i] / (double)values->count;
    }
    if (!in->has_margin || !task->request->mean)
        return least >= 0;
    for (size_t i = 0; i < values->count; i++)
        margins[i] = mean;
    return mean >= 0;
}

static bool check_policy(void *user, const lw_trial *tried, bool *meets, lw_error *err)
{
    const lesson *in = user;
    lw_synthesis trial = in->synthesis;
    trial.policy = (uint32_t *)tried->policy;
    LW_AUTO_COLUMN lw_column values = {0};
    if (!lw_policy_values(&trial, LW_EFFORT_NORMAL, &values, err))
        return false;
    *meets = find_margins(in, &values, tried->margins);
    if (*meets && !makes_progress(in, &trial, meets, err))
        return false;
    lw_outcome outcome = {.verdict = LW_HOLDS};
    if (*meets && in->has_margin && !lw_policy_outcome(&trial, in->task, &outcome, err))
        return false;
    *meets &= outcome.verdict == LW_HOLDS;
    return true;
}

static bool find_targets(lesson *in, lw_error *err)
{
    const lw_question *question = &in->task->question;
    lw_outcome outcome = {0};
    if (question->expr->details->comparison != LW_COMPARE_QUERY &&
        lw_is_ceiling(question->expr) == (question->direction == LW_MINIMIZE) &&
        !lw_policy_outcome(&in->synthesis, in->task, &outcome, err))
        return false;
    in->has_margin = outcome.verdict == LW_HOLDS;
    return in->has_margin || lw_policy_values(&in->synthesis, LW_EFFORT_NORMAL, &in->optima, err);
}

static bool solve(lesson *in, lw_error *err)
{
    in->problem.weights = lw_weights_values(in->task->eval.space->mdp.weights);
    return lw_synthesis_init(&in->synthesis, &in->task->question, in->task->starts, LW_NONE, err) &&
           lw_synthesis_solve(&in->synthesis, err) && find_teacher(in, err) &&
           find_optimal_choices(in, err);
}

bool lw_quickest_table(const lw_task *task, lw_fsc_table *table, lw_error *err)
{
    g_auto(lesson) in = {.task = task};
    if (!solve(&in, err))
        return false;
    for (uint32_t state = 0; state < in.synthesis.rows->state_count; state++)
        if (lw_delay_counts(&in.delay, state) && isfinite(in.delay.least[state].upper))
            in.synthesis.policy[state] = in.delay.policy[state];
    g_autoptr(lw_induced_chain) chain = lw_induced_chain_of(&in.synthesis, task->starts, err);
    lw_fsc_table_begin(table, &task->eval);
    return chain && lw_fsc_table_add_chain(table, &in.synthesis, chain, task->starts, err);
}

bool lw_tree_from_action_values(const lw_task *task, lw_fsc *table, lw_fsc **tree, lw_error *err)
{
    *tree = NULL;
    if (task->question.kind == LW_QUESTION_PRODUCT || !lw_is_quantitative(task->question.expr))
        return true;
    lw_context *context = task->eval.context;
    g_auto(lesson) in = {.task = task};
    const lw_synthesis *synthesis = &in.synthesis;
    if (!solve(&in, err))
        return false;
    in.problem = (lw_learning_problem){.examples = lw_examples_for(task->eval.space, table),
                                       .rows = synthesis->rows,
                                       .weights = in.problem.weights,
                                       .starts = synthesis->posed.starts,
                                       .start_count = synthesis->posed.start_count,
                                       .teacher = in.teacher,
                                       .check = check_policy,
                                       .user = &in};
    if (!find_targets(&in, err) || !list_examples(&in, table, err))
        return false;
    in.problem.example_of = in.example_of;
    g_auto(lw_tree_draft) draft = {0};
    LW_AUTO lw_set *reached = lw_set_new(context, in.problem.examples.count, err);
    return reached && lw_learn_tree(&in.problem, &draft, reached, err) &&
           (!draft.count ||
            (*tree = lw_tree_of_draft(&draft, &in.problem.examples, reached, table, NULL, err)));
}
