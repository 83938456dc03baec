/* The chance that a run of a course breaks a `keep`. */
#include "controllers/induced_chain.h"

typedef struct {
    lw_bounds *values;
    size_t count;
} copier;

static void copy_bounds(void *user, size_t variant G_GNUC_UNUSED, size_t window G_GNUC_UNUSED,
                        const lw_bounds *values)
{
    const copier *to = user;
    memcpy(to->values, values, to->count * sizeof *values);
}

static bool solve_in_time(const lw_induced_chain *course, lw_bounded_query query, copier to,
                          lw_error *err)
{
    lw_window window = lw_question_window(course->question);
    query.windows = &window;
    query.window_count = 1;
    return lw_bounded_solve(&query, copy_bounds, &to, err);
}

/* In a window that opens late, whether the goal settles a run depends on the time. The risk is then
 * the difference that it makes whether a breach counts as a success. */
static bool find_late_risks(const lw_induced_chain *course, const lw_set *starts, lw_bounds *risks,
                            lw_error *err)
{
    size_t count = course->start_count;
    LW_AUTO lw_bounds *without = LW_NEW(course->question->eval.context, lw_bounds, count, err);
    lw_bounded_query most = lw_question_query(course->question);
    most.wanted = starts;
    lw_bounded_query least = most;
    most.breach = LW_BREACH_MOST;
    least.breach = LW_BREACH_LEAST;
    if (!without || !solve_in_time(course, most, (copier){risks, count}, err) ||
        !solve_in_time(course, least, (copier){without, count}, err))
        return false;
    for (size_t i = 0; i < count; i++)
        risks[i] = (lw_bounds){fmax(0, risks[i].lower - without[i].upper),
                               risks[i].upper - without[i].lower};
    return true;
}

/* The starts are the first places of a course, in their order. */
static bool reach(const lw_induced_chain *course, const lw_set *breaches, const lw_set *wanted,
                  lw_bounds *risks, lw_error *err)
{
    const lw_eval_context *eval = &course->question->eval;
    const lw_weights *weights = eval->space->mdp.weights;
    if (lw_payoff_is_bounded(&course->rule)) {
        lw_bounded_query query = {.graph = course->graph,
                                  .weights = weights,
                                  .variants = &(lw_variant){.goal = breaches},
                                  .variant_count = 1,
                                  .wanted = wanted};
        return solve_in_time(course, query, (copier){risks, course->start_count}, err);
    }
    LW_AUTO lw_bounds *values = LW_NEW(eval->context, lw_bounds, course->rows.state_count, err);
    lw_objective objective = {.measure = LW_MEASURE_UNTIL, .goal = breaches, .wanted = wanted};
    lw_plan *plan = values ? lw_plan_new(course->graph, &objective, NULL, err) : NULL;
    if (!plan)
        return false;
    bool ok = lw_plan_solve(plan, weights, NULL, &(lw_solve_options){0}, values, err);
    lw_plan_free(plan);
    memcpy(risks, values, course->start_count * sizeof *risks);
    return ok;
}

static bool find_risks(const lw_induced_chain *course, lw_bounds *risks, lw_error *err)
{
    lw_context *context = course->question->eval.context;
    uint32_t size = course->rows.state_count;
    LW_AUTO lw_set *breaches = lw_set_new(context, size, err);
    LW_AUTO lw_set *wanted = breaches ? lw_set_new(context, size, err) : NULL;
    if (!wanted)
        return false;
    lw_set_fill(wanted, course->start_count);
    for (uint32_t place = 0; place < size; place++)
        if (course->places[place].breach)
            lw_set_add(breaches, place);
    return reach(course, breaches, wanted, risks, err);
}

lw_bounds *lw_chain_breach_probabilities(const lw_induced_chain *course, const lw_set *starts,
                                         lw_error *err)
{
    LW_AUTO lw_bounds *risks =
        LW_NEW(course->question->eval.context, lw_bounds, course->start_count, err);
    bool ok = risks && (lw_payoff_has_lower_bound(&course->rule)
                            ? find_late_risks(course, starts, risks, err)
                            : find_risks(course, risks, err));
    return ok ? g_steal_pointer(&risks) : NULL;
}
