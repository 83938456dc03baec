#include "controllers/induced_chain.h"

#include "controllers/synthesis.h"
#include "solvers/rows.h"

/* A product merges its settled states. The course parts them again, by their state of the space and
 * by how the run ended: accepted, rejected, or as one of these. */
enum { END_BREACH = LW_PRODUCT_REJECTED + 1, END_STRANDED, END_KINDS };

typedef struct {
    const lw_synthesis *control;
    lw_context *context;
    lw_induced_chain *course;
    uint32_t *place_of; /* plus one: by state of the graph, then by end */
    uint32_t *source;   /* the state of the graph of each place */
    bool risky;         /* some step breaks a `keep` */
} tracer;

static lw_chain_state describe(const lw_synthesis *control, uint32_t source, uint32_t state,
                               uint32_t end)
{
    const lw_objective *objective = &control->objective;
    lw_chain_state place = {.state = state,
                            .choice = LW_NONE,
                            .memory = control->product ? control->product->memory[source] : 0,
                            .value = NAN,
                            .goal = objective->goal && lw_set_has(objective->goal, source),
                            .stay = lw_set_admits(objective->stay, source),
                            .settled = lw_synthesis_is_terminal(control, source),
                            .assured = control->product && source > LW_PRODUCT_REJECTED &&
                                       lw_synthesis_is_terminal(control, source),
                            .breach = end == END_BREACH,
                            .stranded = end == END_STRANDED};
    if (control->values)
        place.value = lw_value_estimate(&(lw_value){.bounds = control->values[source]});
    return place;
}

/* `end` is 0 unless a limit is broken. */
static bool find_place(tracer *in, uint32_t source, uint32_t state, uint32_t end, uint32_t *place,
                       lw_error *err)
{
    const lw_synthesis *control = in->control;
    size_t key = source;
    if (control->product && source <= LW_PRODUCT_REJECTED)
        key = control->rows->state_count + (size_t)state * END_KINDS + (end ? end : source);
    lw_induced_chain *course = in->course;
    if (!in->place_of[key]) {
        uint32_t count = course->rows.state_count;
        if (!LW_RESERVE(in->context, course->places, count + 1, err) ||
            !LW_RESERVE(in->context, in->source, count + 1, err))
            return false;
        course->places[count] = describe(control, source, state, end);
        in->source[count] = source;
        in->place_of[key] = ++course->rows.state_count;
    }
    *place = in->place_of[key] - 1;
    return true;
}

static bool add_entry(tracer *in, uint32_t target, uint32_t weight, double bonus, lw_error *err)
{
    lw_induced_chain *course = in->course;
    const lw_rewards *rewards = in->control->rewards;
    uint32_t at = course->rows.entry_count++;
    if (!LW_RESERVE(in->context, course->rows.target, at + 1, err) ||
        !LW_RESERVE(in->context, course->rows.weight, at + 1, err) ||
        (rewards && rewards->entry && !LW_RESERVE(in->context, course->bonus, at + 1, err)))
        return false;
    course->rows.target[at] = target;
    course->rows.weight[at] = weight;
    if (course->bonus)
        course->bonus[at] = bonus;
    return true;
}

static bool expand(tracer *in, uint32_t place, lw_error *err)
{
    const lw_synthesis *control = in->control;
    const lw_rewards *rewards = control->rewards ? control->rewards : &(lw_rewards){0};
    lw_chain_state *here = &in->course->places[place];
    uint32_t source = in->source[place];
    uint32_t choice = control->strategy ? control->strategy[source] : source;
    if (here->settled || choice == LW_NONE)
        return add_entry(in, place, LW_WEIGHT_ONE, 0, err);
    here->choice = control->product ? control->product->choice[choice] : choice;
    here->reward = lw_reward_at(rewards, rewards->state, source) +
                   lw_reward_at(rewards, rewards->choice, choice);
    LW_FOREACH_ENTRY (entry, control->rows, choice) {
        bool breach = lw_synthesis_breaches(control, source, entry);
        uint32_t target;
        in->risky |= breach;
        if (!find_place(in, control->rows->target[entry],
                        lw_synthesis_target(control, source, entry), breach ? END_BREACH : 0,
                        &target, err) ||
            !add_entry(in, target, lw_entry_weight(control->rows, entry),
                       lw_reward_at(rewards, rewards->entry, entry), err))
            return false;
    }
    return true;
}

static uint32_t end_of_start(const lw_synthesis *control, uint32_t state)
{
    const lw_set *stranded = control->problem.stranded;
    if (!lw_set_admits(control->question->kept, state))
        return END_BREACH;
    bool viable =
        stranded ? !lw_set_has(stranded, state) : lw_set_admits(control->question->viable, state);
    return viable ? 0 : END_STRANDED;
}

static bool trace(tracer *in, const lw_set *starts, lw_error *err)
{
    const lw_question *question = in->control->question;
    lw_induced_chain *course = in->course;
    lw_mdp *rows = &course->rows;
    const uint32_t *source = in->control->starts;
    uint32_t start;
    LW_SET_FOREACH (state, starts, question->eval.size)
        if (!find_place(in, *source++, state, end_of_start(in->control, state), &start, err))
            return false;
    for (uint32_t place = 0; place < rows->state_count; place++) {
        if (!LW_RESERVE(in->context, rows->first_choice, place + 2, err) ||
            !LW_RESERVE(in->context, rows->first_entry, place + 2, err) ||
            !expand(in, place, err) || !lw_keep_going(in->context, err))
            return false;
        rows->first_choice[place + 1] = rows->choice_count = place + 1;
        rows->first_entry[place + 1] = rows->entry_count;
    }
    course->graph = lw_graph_new(in->context, rows);
    return true;
}

static lw_induced_chain *follow(const lw_synthesis *control, const lw_set *starts, bool *risky,
                                lw_error *err)
{
    const lw_eval_context *eval = &control->question->eval;
    g_autoptr(lw_induced_chain) course = g_new(lw_induced_chain, 1);
    *course = (lw_induced_chain){.question = control->question,
                                 .rule = control->rule,
                                 .memory = control->unfolding ? LW_MEMORY_COUNTER
                                           : control->product ? LW_MEMORY_AUTOMATON
                                                              : LW_MEMORY_NONE,
                                 .rows.rates = eval->space->mdp.rates,
                                 .weights = lw_weights_values(eval->space->mdp.weights),
                                 .start_count = lw_set_count(starts, eval->size)};
    mpq_init(course->unit);
    if (control->unfolding)
        mpq_set(course->unit, control->unfolding->unit);
    size_t keys = control->rows->state_count + (control->product ? END_KINDS * eval->size : 0);
    tracer in = {.control = control, .context = eval->context, .course = course};
    bool ok = LW_RESERVE(eval->context, in.place_of, keys, err) && trace(&in, starts, err);
    lw_free(in.place_of);
    lw_free(in.source);
    *risky = in.risky;
    return ok ? g_steal_pointer(&course) : NULL;
}

lw_induced_chain *lw_induced_chain_new(const lw_question *question, const lw_set *starts,
                                       uint32_t limit, lw_error *err)
{
    g_auto(lw_synthesis) control = {0};
    if (!lw_synthesis_init(&control, question, starts, limit, err))
        return NULL;
    bool risky;
    lw_induced_chain *course = follow(&control, starts, &risky, err);
    if (!course || !risky || control.rows->choice_count == control.rows->state_count ||
        !control.strategy)
        return course;
    lw_induced_chain_free(course);
    return lw_synthesis_break_ties(&control, err) ? follow(&control, starts, &risky, err) : NULL;
}

void lw_induced_chain_free(lw_induced_chain *course)
{
    if (course->graph)
        lw_graph_free(course->graph);
    lw_mdp_clear(&course->rows);
    mpq_clear(course->unit);
    lw_free(course->places);
    lw_free(course->bonus);
    g_free(course);
}

double lw_chain_exit_rate(const lw_induced_chain *course, uint32_t place)
{
    if (!course->rows.rates)
        return 1;
    double rate = 0;
    LW_FOREACH_ENTRY (entry, &course->rows, place)
        rate += course->weights[course->rows.weight[entry]];
    return rate;
}
