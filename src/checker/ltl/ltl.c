#include "checker/ltl/ltl.h"

#include "checker/ltl/acceptance.h"
#include "solvers/rows.h"

/* For a reward, acceptance ends the earning; a negated formula accepts its violations. */
static bool breach_accepts(const lw_ltl_translation *translation)
{
    const lw_ltl_query *query = translation->query;
    return (query->breach == LW_BREACH_MOST) != (query->for_reward || translation->formula.negated);
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    lw_automaton *automaton = user;
    if (lw_set_admits(automaton->translation->query->keep, move.to))
        return lw_automaton_read(automaton, move.to, memory, err);
    *memory = breach_accepts(automaton->translation) ? LW_ACCEPTED : LW_REJECTED;
    return true;
}

static bool build(lw_ltl_translation *translation, lw_product *product, lw_error *err)
{
    const lw_ltl_query *query = translation->query;
    g_auto(lw_automaton) automaton = lw_automaton_new(translation, 0);
    uint64_t first;
    return lw_automaton_enter(&automaton, lw_remainder_new(&translation->formula), &first, err) &&
           lw_product_build(query->graph, query->wanted, query->allowed, observe, &automaton,
                            LW_NONE, product, err) &&
           lw_ltl_product_fits(translation, product, err) &&
           (!translation->formula.unbounded_count ||
            lw_ltl_add_accepting_components(&automaton, product, err));
}

bool lw_ltl_product(const lw_ltl_query *query, lw_product *product, lw_measure *measure,
                    lw_error *err)
{
    *product = (lw_product){0};
    lw_ltl_translation translation;
    bool ok =
        lw_ltl_translation_init(&translation, query, err) && build(&translation, product, err);
    *measure = translation.formula.negated ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL;
    if (query->for_reward)
        *measure = LW_MEASURE_REWARD_UNTIL;
    lw_ltl_translation_clear(&translation);
    return ok;
}
