#include "oracles/explain/run_table.h"

#include "controllers/choices.h"
#include "oracles/explain/phrases.h"
#include "oracles/prism/study.h"
#include "solvers/rows.h"
#include "space/timed/timed.h"

/* A long run shows so many rows at each end. */
enum { END_ROWS = 20 };

typedef struct {
    const lw_induced_chain *chain;
    const lw_space *space;
    const lw_likeliest_run *run;
    lw_choices *choices; /* NULL in a chain */
    lw_story *story;
} run_table;

static const lw_chain_state *state_at(const run_table *in, size_t step)
{
    return &in->chain->states[in->run->steps[step].chain_state];
}

static bool waits(const run_table *in, size_t step)
{
    uint32_t choice = state_at(in, step - 1)->choice;
    return in->space->timed && choice != LW_NONE &&
           in->space->action[choice] == in->space->timed->tick;
}

/* Whether a step does just what the one before it did, so that they share a row. */
static bool repeats(const run_table *in, size_t step)
{
    if (step < 2)
        return false;
    const lw_chain_state *first = state_at(in, step - 2), *second = state_at(in, step - 1);
    return (waits(in, step) && waits(in, step - 1)) ||
           (first->choice == second->choice && second->state == state_at(in, step)->state);
}

static void add_row(const run_table *in, const char *const *cells)
{
    lw_payoff_kind kind = in->chain->payoff.kind;
    const bool shown[] = {true,
                          in->space->timed || in->space->mdp.rates,
                          in->choices != NULL,
                          true,
                          kind == LW_PAYOFF_TOTAL || kind == LW_PAYOFF_REWARD_UNTIL,
                          true};
    lw_story_add_cells(in->story, cells, shown, G_N_ELEMENTS(shown));
}

static bool add_steps_row(const run_table *in, size_t first, size_t last, double time,
                          lw_error *err)
{
    const lw_chain_state *from = first ? state_at(in, first - 1) : NULL;
    g_autofree char *action = from && in->choices && from->choice != LW_NONE
                                  ? lw_choices_label(in->choices, from->state, from->choice, err)
                                  : g_strdup("");
    if (!action)
        return false;
    g_autofree char *numbers =
        first == last ? g_strdup_printf("%zu", first) : g_strdup_printf("%zu-%zu", first, last);
    g_autofree char *changes = lw_describe_changes(in->space, from ? from->state : LW_NONE,
                                                   state_at(in, last)->state, ", ");
    const lw_chain_step *step = &in->run->steps[last];
    add_row(in, (const char *[]){numbers, lw_format_rounded(time, 6).text, action,
                                 from ? lw_format_rounded(step->probability, 4).text : "",
                                 lw_format_rounded(step->earned, 6).text, changes});
    return true;
}

static bool tell_table(const run_table *in, lw_error *err)
{
    size_t count = in->run->count, rows = 0;
    for (size_t step = 0; step < count; step++)
        rows += !repeats(in, step);
    add_row(in, (const char *[]){"step", in->space->timed ? "time" : "mean time", "action",
                                 "chance", "reward", "what changes"});
    double waited = 0;
    for (size_t step = 0, first = 0, row = 0; step < count; step++) {
        if (step > 0 && waits(in, step))
            waited += in->space->timed->unit;
        if (step + 1 < count && repeats(in, step + 1))
            continue;
        bool shown = row < END_ROWS || row + END_ROWS >= rows;
        if (shown && !add_steps_row(in, first, step,
                                    in->space->timed ? waited : in->run->steps[step].time, err))
            return false;
        if (!shown && row == END_ROWS)
            add_row(in, (const char *[]){"...", "", "", "", "", ""});
        first = step + 1;
        row++;
    }
    return true;
}

static const char *why_settled(const lw_induced_chain *chain, const lw_chain_state *chain_state,
                               double value)
{
    const lw_question *question = chain->question;
    if (question->kind == LW_QUESTION_PRODUCT || question->path->op == LW_OP_NEXT)
        return question->rewards
                   ? (isinf(value) ? "the task can no longer be done" : "the task is done")
                   : (value != 0 ? "the path formula is true" : "the path formula is false");
    if (question->rewards)
        return question->sets.goal ? "the goal is reached" : "the bound is reached";
    bool eventually = question->path->op == LW_OP_EVENTUALLY || question->path->op == LW_OP_UNTIL;
    if (chain_state->goal)
        return eventually ? "the goal is reached" : "the path's condition is decided";
    if (!lw_set_admits(question->sets.stay, chain_state->state))
        return question->path->op == LW_OP_UNTIL ? "the left side of U is false"
                                                 : "the path's condition is decided";
    return question->clock && !question->eval.space->timed ? "the budget is spent"
                                                           : "the deadline has come";
}

static const char *why_ended(const run_table *in)
{
    const lw_chain_state *last = state_at(in, in->run->count - 1);
    if (last->breach)
        return "a keep is broken";
    if (last->settled_in_limit)
        return lw_is_quantitative(in->chain->question->expr)
                   ? "the outcome is almost sure from then on"
                   : "the run can go on in a loop that decides";
    if (last->stranded)
        return in->space->controlled ? "the controller is not sure to respect what is enforced"
                                     : "no choice is sure to respect what is enforced";
    if (in->run->ending == LW_RUN_END_TIME_BOUND)
        return in->space->mdp.rates ? "the deadline comes, at these mean times"
                                    : "the deadline has come";
    if (last->settled)
        return why_settled(in->chain, last, in->run->value);
    return lw_set_has(in->space->deadlocks, last->state)
               ? "the model is in a deadlock"
               : "the run has come among states that it never leaves";
}

bool lw_explain_run_steps(const lw_induced_chain *chain, const lw_likeliest_run *run,
                          lw_story *story, lw_error *err)
{
    const lw_eval_context *eval = &chain->question->eval;
    bool chooses = lw_has_choices(eval->space->model);
    g_autoptr(lw_choices) choices =
        chooses ? lw_choices_new(eval->space, eval->constants, err) : NULL;
    run_table in = {chain, eval->space, run, choices, story};
    if ((chooses && !choices) || !tell_table(&in, err))
        return false;
    if (lw_payoff_is_reward(&chain->payoff))
        lw_story_say(story, "There %s, and the run is worth %s.", why_ended(&in),
                     lw_format_rounded(run->value, 6).text);
    else
        lw_story_say(story, "There %s, so the run %s the path formula.", why_ended(&in),
                     run->value != 0 ? "counts as meeting" : "does not meet");
    return true;
}
