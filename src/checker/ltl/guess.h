/* One guess of the master theorem (acceptance.h), as two automata. */
#pragma once

#include "checker/ltl/automaton.h"

typedef struct {
    const lw_automaton *outer; /* of the formula itself */
    lw_ltl_operators releases;
    lw_automaton safety; /* must never reject */
    lw_automaton rounds; /* must accept again and again, each time from `fresh` */
    uint64_t fresh;
    uint64_t *entered; /* the memory of `safety` for each of `outer`, plus 3; or 0 */
} lw_ltl_guess;

/* To guess a release helps only if a guessed until waits for it. */
bool lw_ltl_guess_is_minimal(const lw_ltl_formula *formula, lw_ltl_operators operators);

/* Clear the guess whatever happens. */
bool lw_ltl_guess_init(lw_ltl_guess *guess, const lw_automaton *outer, lw_ltl_operators operators,
                       lw_error *err);
void lw_ltl_guess_clear(lw_ltl_guess *guess);

/* The memory of `safety` if the guess is made where the formula's automaton has `outer`. */
bool lw_ltl_guess_enter(lw_ltl_guess *guess, uint64_t outer, uint64_t *safety, lw_error *err);
