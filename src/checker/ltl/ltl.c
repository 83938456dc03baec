#include "checker/ltl/acceptance.h"
#include "solvers/rows.h"

/* For a reward, acceptance ends the earning; a negated formula accepts its violations. */
static bool breach_accepts(const lw_ltl_translation *task)
{
    const lw_ltl_query *query = task->query;
    return (query->breach == LW_BREACH_MOST) != (query->for_reward || task->formula.negated);
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    lw_automaton *automaton = user;
    if (lw_set_admits(automaton->task->query->keep, move.to))
        return lw_automaton_read(automaton, move.to, memory, err);
    *memory = breach_accepts(automaton->task) ? LW_ACCEPTED : LW_REJECTED;
    return true;
}

static bool build(lw_ltl_translation *task, lw_product *product, lw_error *err)
{
    const lw_ltl_query *query = task->query;
    g_auto(lw_automaton) automaton = lw_automaton_new(task, 0);
    uint64_t first;
    return lw_automaton_enter(&automaton, lw_remainder_new(&task->formula), &first, err) &&
           lw_product_build(query->graph, query->wanted, query->allowed, observe, &automaton,
                            LW_NONE, product, err) &&
           lw_ltl_product_fits(task, product, err) &&
           (!task->formula.endless_count ||
            lw_ltl_add_accepting_components(&automaton, product, err));
}

bool lw_ltl_product(const lw_ltl_query *query, lw_product *product, lw_measure *measure,
                    lw_error *err)
{
    *product = (lw_product){0};
    lw_ltl_translation task;
    bool ok = lw_ltl_translation_init(&task, query, err) && build(&task, product, err);
    *measure = task.formula.negated ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL;
    if (query->for_reward)
        *measure = LW_MEASURE_REWARD_UNTIL;
    lw_ltl_translation_clear(&task);
    return ok;
}
