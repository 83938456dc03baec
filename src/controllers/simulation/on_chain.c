/* Random runs on a course. */
#include "controllers/simulation/monte_carlo.h"
#include "solvers/rows.h"

typedef struct {
    const lw_induced_chain *course;
    const lw_set *lively; /* the places from which something may still change a run's value */
} walk;

static double expected_reward(const lw_induced_chain *course, uint32_t place)
{
    double reward = course->places[place].reward;
    if (course->bonus && course->rule.kind != LW_PAYOFF_INSTANT)
        LW_FOREACH_ENTRY (entry, &course->rows, place)
            reward += course->weights[course->rows.weight[entry]] * course->bonus[entry];
    return reward;
}

static lw_set *find_lively(const lw_induced_chain *course, lw_error *err)
{
    lw_payoff_kind kind = course->rule.kind;
    bool sums = kind == LW_PAYOFF_TOTAL || kind == LW_PAYOFF_INSTANT;
    LW_AUTO lw_set *telling =
        lw_set_new(course->question->eval.context, course->rows.state_count, err);
    for (uint32_t i = 0; telling && i < course->rows.state_count; i++) {
        const lw_chain_state *place = &course->places[i];
        if (place->goal || place->breach ||
            (sums && (!place->stay || expected_reward(course, i) != 0)))
            lw_set_add(telling, i);
    }
    return telling ? lw_graph_until(course->graph, LW_SOME_RUN, NULL, telling, NULL, err) : NULL;
}

static void *open_walk(void *self, lw_error *err G_GNUC_UNUSED)
{
    return self;
}

static void close_walk(void *self G_GNUC_UNUSED)
{
}

static bool step(void *self, uint64_t *states, uint32_t count, gsl_rng *random, lw_step_facts *seen,
                 lw_error *err G_GNUC_UNUSED)
{
    const walk *on = self;
    const lw_induced_chain *course = on->course;
    const lw_mdp *rows = &course->rows;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t at = (uint32_t)states[lane], first = rows->first_entry[at],
                 end = rows->first_entry[at + 1];
        const lw_chain_state *place = &course->places[at];
        bool absorbing = true;
        for (uint32_t entry = first; absorbing && entry < end; entry++)
            absorbing = rows->target[entry] == at;
        seen[lane] = (lw_step_facts){
            .sight = {place->goal, place->stay, !place->breach && !place->stranded,
                      absorbing || !lw_set_has(on->lively, at), expected_reward(course, at)},
            .rate = lw_chain_exit_rate(course, at)};
        states[lane] = rows->target[lw_pick_entry(course->weights, rows->weight, first, end,
                                                  seen[lane].rate, random)];
    }
    return true;
}

bool lw_simulate_chain(const lw_induced_chain *course, uint32_t start,
                       const lw_monte_carlo_options *trials, lw_monte_carlo_result *sample,
                       lw_error *err)
{
    const lw_question *question = course->question;
    size_t count = start == LW_NONE ? course->start_count : 1;
    LW_AUTO lw_set *lively = find_lively(course, err);
    LW_AUTO uint64_t *starts = lively ? LW_NEW(question->eval.context, uint64_t, count, err) : NULL;
    if (!starts)
        return false;
    for (size_t i = 0; i < count; i++)
        starts[i] = start == LW_NONE ? i : start;
    lw_simulator world = {
        &(walk){course, lively}, 1, count, starts, open_walk, step, NULL, close_walk};
    return lw_monte_carlo(question->eval.context, &world, &course->rule,
                          question->rewards && question->rewards->negative, trials, sample, err);
}
