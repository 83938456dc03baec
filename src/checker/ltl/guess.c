#include "checker/ltl/guess.h"

bool lw_ltl_guess_is_minimal(const lw_ltl_formula *formula, lw_ltl_operators operators)
{
    lw_ltl_operators useful = formula->untils;
    for (uint32_t i = 0; i < formula->unbounded_count; i++)
        if ((operators & formula->untils) >> i & 1)
            useful |= lw_ltl_subformula_at(formula, formula->first_limit + i)->inside;
    return (operators & ~useful) == 0;
}

bool lw_ltl_guess_init(lw_ltl_guess *guess, const lw_automaton *outer, lw_ltl_operators operators,
                       lw_error *err)
{
    lw_ltl_translation *translation = outer->translation;
    lw_ltl_operators untils = translation->formula.untils, releases = operators & ~untils;
    *guess = (lw_ltl_guess){.outer = outer,
                            .releases = releases,
                            .safety = lw_automaton_new(translation, untils & ~operators),
                            .rounds = lw_automaton_new(translation, releases)};
    return lw_automaton_enter(
        &guess->rounds,
        lw_remainder_with(&translation->formula, NULL, operators & untils, &translation->effort),
        &guess->fresh, err);
}

void lw_ltl_guess_clear(lw_ltl_guess *guess)
{
    lw_free(guess->entered);
    lw_automaton_clear(&guess->rounds);
    lw_automaton_clear(&guess->safety);
}

bool lw_ltl_guess_enter(lw_ltl_guess *guess, uint64_t outer, uint64_t *safety, lw_error *err)
{
    lw_ltl_translation *translation = guess->outer->translation;
    if (!LW_RESERVE(translation->context, guess->entered, outer + 1, err))
        return false;
    *safety = guess->entered[outer] - 3;
    if (!guess->entered[outer] &&
        !lw_automaton_enter(&guess->safety,
                            lw_remainder_with(&translation->formula,
                                              guess->outer->remainders->pdata[outer],
                                              guess->releases, &translation->effort),
                            safety, err))
        return false;
    guess->entered[outer] = *safety + 3;
    return true;
}
