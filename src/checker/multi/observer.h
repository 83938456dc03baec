/* What a run remembers for one of several questions, and how a step changes that.
 *
 * A formula that is neither safe nor co-safe takes a limit-deterministic automaton: at some point
 * the controller makes a guess (ltl/acceptance.h), which the rest of the run must bear out. */
#pragma once

#include "checker/ltl/guess.h"
#include "checker/question_memory.h"
#include "solvers/multi.h"
#include "solvers/rows.h"

/* A goal is that of the question's until, or its automaton's acceptance; for `G a` it is `!a`. A
 * reward stops growing in its goal, and is infinite if that is missed. */
typedef enum { LW_GOAL_OPEN, LW_GOAL_REACHED, LW_GOAL_MISSED } lw_goal_status;

/* It has no padding, and what no longer matters is 0, so equal memories have equal bytes. */
typedef struct {
    uint16_t status;
    uint16_t bound; /* `enforce` or time divergence still binds, whatever the status */
    uint32_t guess; /* its index plus 1, or 0 */
    /* The counters. Or the automaton's memory; after a guess, those of `safety` and `rounds`. */
    uint64_t words[];
} lw_question_state;

/* It may not be moved. */
typedef struct {
    const lw_question *question;
    lw_multi_measure measure;
    uint64_t steps;
    bool settles;  /* its status can change */
    bool negated;  /* a probability of not reaching the goal */
    size_t size;   /* of its lw_question_state, in words */
    lw_set *frees; /* NULL, or the states that end `bound`, unless an automaton does */

    lw_set *hopeful; /* NULL, or the states from which the goal can still be reached */

    GArray *counters; /* of lw_counter; or NULL */
    lw_ltl_query ltl; /* all zero without an automaton */
    lw_ltl_translation translation;
    lw_automaton automaton;
    GArray *guesses; /* of lw_ltl_guess; or NULL */
} lw_question_observer;

/* Clear the observer whatever happens. */
bool lw_question_observer_init(lw_question_observer *observer, const lw_question *question,
                               lw_error *err);
void lw_question_observer_clear(lw_question_observer *observer);

/* Has the goal of an until count as missed wherever no run can reach it (Prob0), so that more of a
 * product is settled. */
bool lw_question_observer_look_ahead(lw_question_observer *observer, lw_error *err);

/* Whether a run's status is that of the first state that settles it. */
static inline bool lw_question_observer_is_plain(const lw_question_observer *observer)
{
    return observer->size == 1 && !observer->frees;
}

/* The status of a run that breaks a `keep`. */
static inline lw_goal_status lw_status_of_breach(const lw_question_observer *observer)
{
    const lw_question *question = observer->question;
    bool most_if_reached = !question->rewards && !observer->negated;
    return (question->breach == LW_BREACH_MOST) == most_if_reached ? LW_GOAL_REACHED
                                                                   : LW_GOAL_MISSED;
}

/* What a state makes of an open question without an automaton. */
static inline lw_goal_status lw_status_in(const lw_question_observer *observer, uint32_t state,
                                          bool in_window)
{
    const lw_question *question = observer->question;
    const lw_variant *sets = &question->sets;
    if (!observer->settles)
        return LW_GOAL_OPEN;
    if (question->kept && !lw_set_has(question->kept, state))
        return lw_status_of_breach(observer);
    if (in_window && sets->goal && lw_set_has(sets->goal, state))
        return LW_GOAL_REACHED;
    bool stays = lw_set_admits(sets->stay, state) && lw_set_admits(observer->hopeful, state);
    return stays ? LW_GOAL_OPEN : LW_GOAL_MISSED;
}

/* Moves `state` on, which is all zero before a run. Sets `*refuted` if its guess proves wrong. */
bool lw_question_observe(lw_question_observer *observer, lw_run_step move, lw_question_state *state,
                         bool *refuted, lw_error *err);

/* Makes guess `index` in an open state without one. `*possible` says whether `choice` of the space
 * may be taken with it. */
bool lw_question_guess(lw_question_observer *observer, uint32_t index, uint32_t choice,
                       lw_question_state *state, bool *possible, lw_error *err);

/* After a guess, a round that has ended waits until it is restarted. */
static inline bool lw_round_has_ended(const lw_question_state *state)
{
    return !state->guess || state->words[1] == LW_ACCEPTED;
}

void lw_round_restart(const lw_question_observer *observer, lw_question_state *state);

void lw_question_state_describe(const lw_question_observer *observer,
                                const lw_question_state *state, GString *out);
