#include "checker/multi/observer.h"

#include <inttypes.h>

static lw_counter *counter_at(const lw_question_observer *observer, size_t index)
{
    return &g_array_index(observer->counters, lw_counter, index);
}

static lw_ltl_guess *guess_of(const lw_question_observer *observer, const lw_question_state *state)
{
    return &g_array_index(observer->guesses, lw_ltl_guess, state->guess - 1);
}

/* Setting up */

static bool add_guesses(lw_question_observer *observer, lw_error *err)
{
    const lw_ltl_formula *formula = &observer->translation.formula;
    GArray *guesses = observer->guesses = g_array_new(false, false, sizeof(lw_ltl_guess));
    g_array_set_clear_func(guesses, (GDestroyNotify)lw_ltl_guess_clear);
    for (lw_ltl_operators operators = 0; operators >> formula->unbounded_count == 0; operators++) {
        if (!lw_ltl_guess_is_minimal(formula, operators))
            continue;
        g_array_set_size(guesses, guesses->len + 1);
        if (!lw_ltl_guess_init(&g_array_index(guesses, lw_ltl_guess, guesses->len - 1),
                               &observer->automaton, operators, err))
            return false;
    }
    return true;
}

static bool add_automaton(lw_question_observer *observer, lw_error *err)
{
    observer->ltl = lw_question_ltl_query(observer->question, NULL);
    /* Guesses take time divergence into account. */
    if (!observer->question->enforced)
        observer->ltl.must_settle = NULL;
    const lw_ltl_formula *formula = &observer->translation.formula;
    bool ok = lw_ltl_translation_init(&observer->translation, &observer->ltl, err);
    observer->automaton = lw_automaton_new(&observer->translation, 0);
    observer->negated = formula->negated;
    observer->size += 2;
    uint64_t first;
    return ok && lw_automaton_enter(&observer->automaton, lw_remainder_new(formula), &first, err) &&
           (!formula->unbounded_count || add_guesses(observer, err));
}

/* The solver counts steps from 0 itself, but can't make a breach cost infinity within them. */
static bool solver_counts(const lw_question_observer *observer)
{
    const lw_question *question = observer->question;
    const lw_counter *counter = counter_at(observer, 0);
    return !counter->clock && !counter->unbounded && counter->from == 0 &&
           !(question->rewards && question->kept && question->breach == LW_BREACH_MOST);
}

static bool add_counters(lw_question_observer *observer, lw_error *err)
{
    const lw_question *question = observer->question;
    observer->counters = lw_question_counters(question, err);
    if (!observer->counters)
        return false;
    if (solver_counts(observer)) {
        observer->steps = counter_at(observer, 0)->most;
        observer->measure =
            question->bounded == LW_BOUNDED_CUMULATIVE ? LW_MULTI_CUMULATIVE : LW_MULTI_INSTANT;
        g_clear_pointer(&observer->counters, g_array_unref);
    } else {
        observer->settles = true;
        observer->size += observer->counters->len;
    }
    return true;
}

bool lw_question_observer_init(lw_question_observer *observer, const lw_question *question,
                               lw_error *err)
{
    bool long_run = question->measure == LW_MEASURE_LONG_RUN_SHARE ||
                    question->measure == LW_MEASURE_LONG_RUN_REWARD;
    bool product = question->kind == LW_QUESTION_PRODUCT;
    *observer = (lw_question_observer){
        .question = question,
        .measure = question->rewards && !long_run ? LW_MULTI_TOTAL : LW_MULTI_LONG_RUN,
        .settles = !long_run && (product || question->sets.goal || question->kept),
        .negated = question->measure == LW_MEASURE_NOT_UNTIL,
        .size = 1};
    if (product && !question->counts_rewards)
        return add_automaton(observer, err);
    /* As for one question, these limits outlast a deadline and a breach. */
    if ((question->enforced || question->sets.allowed) &&
        !(observer->frees = lw_question_terminal_states(question, err)))
        return false;
    return question->kind == LW_QUESTION_UNBOUNDED || add_counters(observer, err);
}

bool lw_question_observer_look_ahead(lw_question_observer *observer, lw_error *err)
{
    const lw_question *question = observer->question;
    const lw_eval_context *eval = &question->eval;
    if (!observer->settles || !question->sets.goal)
        return true;
    bool breach_reaches = question->kept && lw_status_of_breach(observer) == LW_GOAL_REACHED;
    LW_AUTO lw_set *goal =
        lw_set_copy_or_all(eval->context, breach_reaches ? question->kept : NULL, eval->size, err);
    if (!goal)
        return false;
    lw_set_invert(goal, eval->size);
    lw_set_unite(goal, question->sets.goal, eval->size);
    observer->hopeful =
        lw_graph_until(eval->checker->graph, LW_SOME_RUN, question->sets.stay, goal, NULL, err);
    return observer->hopeful != NULL;
}

void lw_question_observer_clear(lw_question_observer *observer)
{
    lw_free(observer->frees);
    lw_free(observer->hopeful);
    g_clear_pointer(&observer->counters, g_array_unref);
    g_clear_pointer(&observer->guesses, g_array_unref);
    if (observer->ltl.formula) {
        lw_automaton_clear(&observer->automaton);
        lw_ltl_translation_clear(&observer->translation);
    }
}

/* Steps */

static lw_goal_status count(const lw_question_observer *observer, lw_run_step move, uint64_t *spent)
{
    bool reward = observer->question->rewards, in_window = true, at_end = true;
    for (size_t i = 0; i < observer->counters->len; i++) {
        const lw_counter *counter = counter_at(observer, i);
        if (!lw_counter_advance(counter, move, &spent[i]))
            return LW_GOAL_MISSED;
        in_window &= spent[i] >= counter->from;
        at_end &= spent[i] == counter->most;
    }
    lw_goal_status status = lw_status_in(observer, move.to, in_window);
    return status == LW_GOAL_OPEN && reward && at_end ? LW_GOAL_REACHED : status;
}

static bool follow_guess(lw_question_observer *observer, uint32_t to, lw_question_state *state,
                         bool *refuted, lw_error *err)
{
    lw_ltl_guess *guess = guess_of(observer, state);
    if (!lw_automaton_read(&guess->safety, to, &state->words[0], err))
        return false;
    *refuted |= state->words[0] == LW_REJECTED || !lw_set_admits(observer->question->kept, to);
    return lw_automaton_read(&guess->rounds, to, &state->words[1], err);
}

static bool follow_automaton(lw_question_observer *observer, uint32_t to, lw_question_state *state,
                             lw_error *err)
{
    uint64_t *memory = state->words;
    if (!lw_automaton_read(&observer->automaton, to, memory, err))
        return false;
    if (state->status == LW_GOAL_OPEN && !lw_set_admits(observer->question->kept, to))
        state->status = lw_status_of_breach(observer);
    if (state->status == LW_GOAL_OPEN && *memory >= LW_REJECTED)
        state->status = *memory == LW_ACCEPTED ? LW_GOAL_REACHED : LW_GOAL_MISSED;
    state->bound = observer->question->enforced && *memory < LW_REJECTED;
    if (state->status != LW_GOAL_OPEN && !state->bound)
        *memory = 0;
    return true;
}

bool lw_question_observe(lw_question_observer *observer, lw_run_step move, lw_question_state *state,
                         bool *refuted, lw_error *err)
{
    if (state->status != LW_GOAL_OPEN && !state->bound)
        return true;
    if (observer->ltl.formula)
        return state->guess ? follow_guess(observer, move.to, state, refuted, err)
                            : follow_automaton(observer, move.to, state, err);
    if (observer->frees)
        state->bound =
            (state->bound || move.from == LW_NONE) && !lw_set_has(observer->frees, move.to);
    if (state->status != LW_GOAL_OPEN)
        return true;
    state->status = observer->counters ? count(observer, move, state->words)
                                       : lw_status_in(observer, move.to, true);
    if (state->status != LW_GOAL_OPEN)
        memset(state->words, 0, (observer->size - 1) * sizeof *state->words);
    return true;
}

bool lw_question_guess(lw_question_observer *observer, uint32_t index, uint32_t choice,
                       lw_question_state *state, bool *possible, lw_error *err)
{
    state->guess = index + 1;
    lw_ltl_guess *guess = guess_of(observer, state);
    state->words[1] = LW_ACCEPTED;
    if (!lw_ltl_guess_enter(guess, state->words[0], &state->words[0], err))
        return false;
    const lw_mdp *rows = lw_graph_rows(observer->ltl.graph);
    *possible = true;
    LW_FOREACH_ENTRY (entry, rows, choice) {
        uint64_t safety = state->words[0];
        if (!lw_automaton_read(&guess->safety, rows->target[entry], &safety, err))
            return false;
        *possible &= safety != LW_REJECTED;
    }
    return true;
}

void lw_round_restart(const lw_question_observer *observer, lw_question_state *state)
{
    if (state->guess)
        state->words[1] = guess_of(observer, state)->fresh;
}

/* Words */

static const char *status_word(const lw_question_observer *observer, lw_goal_status status)
{
    if (status == LW_GOAL_OPEN)
        return "open";
    if (observer->question->rewards)
        return status == LW_GOAL_REACHED ? "finished" : "infinite";
    return (status == LW_GOAL_REACHED) != observer->negated ? "met" : "failed";
}

static void describe_counter(const lw_question_observer *observer, size_t index, uint64_t spent,
                             GString *out)
{
    const lw_question *question = observer->question;
    const lw_details *details = question->path->details;
    const lw_counter *counter = counter_at(observer, index);
    const char *name = counter->clock ? "time" : "steps";
    if (details->reward_bound_count)
        name = question->eval.space->model->rewards[details->reward_bounds[index].reward].name;
    mpq_t amount;
    mpq_init(amount);
    mpq_set_d(amount, (double)spent);
    mpq_mul(amount, amount, counter->units.unit);
    g_string_append_printf(out, ", %s=%s", name ? name : "reward",
                           lw_format(lw_rational_nearest(amount)).text);
    mpq_clear(amount);
}

void lw_question_state_describe(const lw_question_observer *observer,
                                const lw_question_state *state, GString *out)
{
    bool open = state->status == LW_GOAL_OPEN;
    g_string_append(out, status_word(observer, state->status));
    if (open != state->bound && (state->bound || observer->frees))
        g_string_append(out, state->bound ? ", still limited" : ", no longer limited");
    for (size_t i = 0; open && observer->counters && i < observer->counters->len; i++)
        describe_counter(observer, i, state->words[i], out);
    /* LW_ACCEPTED is shown as 0. */
    if (observer->ltl.formula && (open || state->bound))
        g_string_append_printf(out, ", automaton=%" PRIu64, state->words[0] + 1);
    if (state->guess)
        g_string_append_printf(out, ", guess=%u, round=%" PRIu64, state->guess,
                               state->words[1] + 1);
}
