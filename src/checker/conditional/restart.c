/* The best conditional probability of an mdp, by restarting (Baier, Klein, Klüppelholz and Märcker,
 * 2014).
 *
 * A run ends in one of three outcomes: it meets both paths (MET), only the condition (MISSED), or
 * not the condition. Send those last runs back to the start. A controller then reaches MET with
 * probability P(MET) / (P(MET) + P(MISSED)), which is its conditional probability. One that never
 * meets the condition reaches neither. So the maximum is the greatest probability of MET, and the
 * minimum is the least of avoiding MISSED.
 *
 * The mdp is the product with the progress of both paths. A run that stays in an end component of
 * it has an outcome too, so each such component gets a choice that leads there at once. */
#include "checker/conditional/restart.h"

#include "checker/conditional/parts.h"
#include "solvers/rows.h"

/* Each wanted state takes a solve of its own. This is the most transitions in all. */
#define MOST_TRANSITIONS 1e9

typedef enum { PENDING, REACHED, LOST } progress;
enum { PROGRESS_BITS = 2, PROGRESS_MASK = 3 };

/* The outcomes, as memories of a product. */
#define MET LW_ACCEPTED
#define MISSED LW_REJECTED
#define RESTART LW_PAST_BOUND

typedef struct {
    lw_until path, condition;
} path_pair;

static progress advance(const lw_until *until, progress before, uint32_t state)
{
    if (before != PENDING)
        return before;
    if (lw_set_has(until->goal, state))
        return REACHED;
    return lw_set_has(until->stay, state) ? PENDING : LOST;
}

/* If the progress stays as it is. */
static bool holds(const lw_until *until, progress at)
{
    return (at == REACHED) != until->negated;
}

static uint64_t outcome_of(const path_pair *paths, uint64_t memory)
{
    if (!holds(&paths->condition, memory >> PROGRESS_BITS))
        return RESTART;
    return holds(&paths->path, memory & PROGRESS_MASK) ? MET : MISSED;
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err G_GNUC_UNUSED)
{
    const path_pair *paths = user;
    progress path = advance(&paths->path, *memory & PROGRESS_MASK, move.to);
    progress condition = advance(&paths->condition, *memory >> PROGRESS_BITS, move.to);
    *memory = path | condition << PROGRESS_BITS;
    if (condition != PENDING && (path != PENDING || !holds(&paths->condition, condition)))
        *memory = outcome_of(paths, *memory);
    return true;
}

static uint32_t state_of_outcome(uint64_t outcome, uint32_t start)
{
    if (outcome == RESTART)
        return start;
    return outcome == MET ? LW_PRODUCT_ACCEPTED : LW_PRODUCT_REJECTED;
}

static void add_entry(lw_mdp *mdp, uint32_t target, uint32_t weight)
{
    mdp->target[mdp->entry_count] = target;
    mdp->weight[mdp->entry_count++] = weight;
}

static bool add_restarts(const path_pair *paths, const lw_product *product,
                         const lw_components *mecs, lw_mdp *mdp, lw_error *err)
{
    const lw_mdp *rows = &product->mdp;
    lw_context *context = lw_graph_context(product->graph);
    size_t entries = (size_t)rows->entry_count + mecs->count;
    if (entries >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the property needs too many transitions");
    if (!LW_RESERVE(context, mdp->first_choice, (size_t)rows->state_count + 1, err) ||
        !LW_RESERVE(context, mdp->first_entry, (size_t)rows->choice_count + mecs->count + 1, err) ||
        !LW_RESERVE(context, mdp->target, entries, err) ||
        !LW_RESERVE(context, mdp->weight, entries, err))
        return false;
    uint32_t start = product->start[0];
    for (uint32_t state = 0; state < rows->state_count; state++) {
        LW_FOREACH_CHOICE (choice, rows, state) {
            LW_FOREACH_ENTRY (entry, rows, choice)
                add_entry(mdp, lw_set_has(product->overspent, entry) ? start : rows->target[entry],
                          rows->weight[entry]);
            mdp->first_entry[++mdp->choice_count] = mdp->entry_count;
        }
        uint32_t mec = mecs->of_state[state];
        if (product->state[state] != LW_NONE && mec != LW_NONE &&
            mecs->states[mecs->first[mec]] == state) {
            add_entry(mdp, state_of_outcome(outcome_of(paths, product->memory[state]), start),
                      LW_WEIGHT_ONE);
            mdp->first_entry[++mdp->choice_count] = mdp->entry_count;
        }
        mdp->first_choice[++mdp->state_count] = mdp->choice_count;
    }
    return true;
}

static bool solve_restarting(const lw_question *question, const lw_product *product,
                             lw_graph *graph, size_t state, lw_effort_level effort, lw_value *value,
                             lw_error *err)
{
    LW_AUTO lw_set *reachable = lw_graph_reachable(graph, product->starts, NULL, NULL, err);
    if (!reachable)
        return false;
    if (!lw_set_has(reachable, LW_PRODUCT_ACCEPTED) && !lw_set_has(reachable, LW_PRODUCT_REJECTED))
        return lw_refuse_impossible_condition(question, state, err);
    bool maximum = question->direction == LW_MAXIMIZE;
    lw_graph_objective posed = {
        .graph = graph,
        .objective = {.measure = maximum ? LW_MEASURE_UNTIL : LW_MEASURE_NOT_UNTIL,
                      .direction = question->direction,
                      .goal = maximum ? product->accepted : product->rejected,
                      .wanted = product->starts},
        .starts = product->start,
        .start_count = 1};
    lw_start_options options = {.accuracy.precision = lw_effort_precision(effort),
                                .exactly = effort == LW_EFFORT_EXACT};
    return lw_objective_solve_starts(&posed, question->eval.space, &options, &(lw_column){1, value},
                                     err);
}

static bool solve_from(const lw_question *question, path_pair *paths, uint32_t state,
                       lw_effort_level effort, lw_value *value, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    uint64_t memory = 0;
    observe(paths, (lw_run_step){.to = state}, &memory, err);
    if (memory == RESTART)
        return lw_refuse_impossible_condition(question, state, err);
    LW_AUTO lw_set *start = lw_set_new(eval->context, eval->size, err);
    if (!start)
        return false;
    lw_set_add(start, state);
    lw_product product = {0};
    lw_components mecs = {0};
    lw_mdp restarting = {0};
    bool ok = lw_product_build(eval->checker->graph, start, NULL, observe, paths, LW_NONE, &product,
                               err) &&
              (!product.too_large ||
               lw_unsupported(err, LW_NOWHERE, "the property needs too many states")) &&
              lw_graph_mecs(product.graph, NULL, NULL, &mecs, NULL, err) &&
              add_restarts(paths, &product, &mecs, &restarting, err);
    lw_components_clear(&mecs);
    g_clear_pointer(&product.graph, lw_graph_free);
    lw_mdp_clear(&product.mdp);
    lw_graph *graph = ok ? lw_graph_new(eval->context, &restarting) : NULL;
    ok = ok && solve_restarting(question, &product, graph, state, effort, value, err);
    lw_graph_free(graph);
    lw_mdp_clear(&restarting);
    lw_product_clear(&product);
    return ok;
}

bool lw_conditional_by_restarts(const lw_question *question, const lw_set *wanted,
                                lw_effort_level effort, lw_column *column, lw_error *err)
{
    static const char where[] = "on a model with choices";
    const lw_expr *const *sides = question->path->args;
    g_auto(lw_until) path = {0}, condition = {0};
    if (!lw_until_init(&path, question, sides[0], where, err) ||
        !lw_until_init(&condition, question, sides[1], where, err))
        return false;
    if ((double)(column->count - 1) * question->eval.space->mdp.entry_count > MOST_TRANSITIONS)
        return lw_unsupported(err, question->path->where,
                              "%s, a condition takes a solve for each state that is asked for, "
                              "and %zu are too many; ask for fewer",
                              where, column->count);
    lw_value *value = column->items;
    LW_SET_FOREACH (state, wanted, question->eval.size)
        if (!solve_from(question, &(path_pair){path, condition}, state, effort, value++, err))
            return false;
    return true;
}
