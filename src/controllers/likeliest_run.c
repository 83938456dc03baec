/* Dijkstra's search on the negated logarithms of probabilities. Where time or earnings decide how a
 * run ends, a place is visited again by each less likely run that is further along that way. */
#include "controllers/likeliest_run.h"

#include "base/priority_queue.h"
#include "solvers/rows.h"

/* Beyond one for each entry of the course. */
enum { SPARE_LABELS = 2000000 };

typedef struct {
    lw_chain_step leg;
    double surprise;
    uint32_t parent;
} label;

typedef struct {
    const lw_induced_chain *course;
    const lw_payoff *rule;
    lw_context *context;
    lw_run_filter sought;
    lw_components bottoms;
    double *furthest; /* by place; NaN before its first visit */
    label *labels;
    uint32_t count;
    lw_priority_queue queue;
} search;

static bool is_sought(const lw_run_filter *sought, double value)
{
    if (sought->any || value == sought->threshold)
        return sought->any || sought->inclusive;
    return sought->above == (value > sought->threshold);
}

/* Whether the runs that are sought are those that reach the goal of an until. */
static bool seeks_hit(const search *in)
{
    return in->rule->kind == LW_PAYOFF_UNTIL && !in->sought.any &&
           in->sought.above != in->rule->negated;
}

/* How far a run has come towards being sought, apart from its place. */
static double advance(const search *in, const lw_chain_step *leg)
{
    if (lw_payoff_is_bounded(in->rule))
        return !seeks_hit(in) ? leg->time : in->rule->continuous ? 0 : -leg->time;
    if (in->sought.any || isinf(in->sought.threshold) || in->rule->kind == LW_PAYOFF_LONG_RUN)
        return 0;
    const lw_rewards *rewards = in->course->question->rewards;
    bool may_fall = rewards && rewards->negative;
    if (in->sought.above)
        return !may_fall && is_sought(&in->sought, leg->earned) ? INFINITY : leg->earned;
    return -leg->earned;
}

static bool offer(search *in, label next, lw_error *err)
{
    if (advance(in, &next.leg) <= in->furthest[next.leg.place])
        return true;
    /* Doubles that are not negative are ordered as their bits are. */
    uint64_t key;
    memcpy(&key, &next.surprise, sizeof key);
    if (!LW_RESERVE(in->context, in->labels, in->count + 1, err))
        return false;
    in->labels[in->count] = next;
    return lw_priority_queue_push(&in->queue, &key, in->count++, err);
}

static bool expand(search *in, uint32_t index, lw_error *err)
{
    const lw_induced_chain *course = in->course;
    label from = in->labels[index];
    double rate = lw_chain_exit_rate(course, from.leg.place);
    bool earns = in->rule->kind != LW_PAYOFF_INSTANT;
    LW_FOREACH_ENTRY (entry, &course->rows, from.leg.place) {
        double chance = course->weights[course->rows.weight[entry]] / rate;
        double gain = course->places[from.leg.place].reward / rate +
                      (course->bonus ? course->bonus[entry] : 0);
        lw_chain_step leg = {course->rows.target[entry], chance, from.leg.time + 1 / rate,
                             from.leg.earned + (earns ? gain : 0)};
        if (!offer(in, (label){leg, from.surprise + fabs(log(chance)), index}, err))
            return false;
    }
    return true;
}

/* Whether a run ends with this leg. If so, it sets the run's ending and value. */
static bool ends(const search *in, const lw_chain_step *leg, lw_likeliest_run *run)
{
    const lw_payoff *rule = in->rule;
    const lw_chain_state *place = &in->course->places[leg->place];
    bool bottom = in->bottoms.of_state[leg->place] != LW_NONE;
    run->ending = place->settled ? LW_RUN_END_TERMINAL : LW_RUN_END_BSCC;
    if (!lw_payoff_is_bounded(rule)) {
        run->value = place->value + (rule->kind == LW_PAYOFF_LONG_RUN ? 0 : leg->earned);
        return bottom;
    }
    lw_state_facts sight = {place->goal, place->stay, !place->breach && !place->stranded,
                            bottom && rule->kind == LW_PAYOFF_UNTIL, place->reward};
    if (!place->settled && !sight.still)
        run->ending = LW_RUN_END_TIME_BOUND;
    /* A ctmc may take any of its runs within any time. */
    bool hurried = rule->continuous && seeks_hit(in);
    lw_run_prefix trip = {.time = hurried ? 0 : leg->time, .earned = leg->earned};
    return lw_payoff_step(rule, &sight,
                          hurried ? 0 : 1 / lw_chain_exit_rate(in->course, leg->place), &trip,
                          &run->value);
}

static bool retrace(const search *in, uint32_t last, lw_likeliest_run *run, lw_error *err)
{
    size_t count = 0;
    for (uint32_t at = last; at != LW_NONE; at = in->labels[at].parent)
        count++;
    if (!LW_RESERVE(in->context, run->legs, count, err))
        return false;
    run->count = count;
    run->chance = exp(-in->labels[last].surprise);
    for (uint32_t at = last; at != LW_NONE; at = in->labels[at].parent)
        run->legs[--count] = in->labels[at].leg;
    return true;
}

static bool explore(search *in, lw_likeliest_run *run, lw_error *err)
{
    while (in->queue.count && !run->gave_up) {
        uint32_t index = lw_priority_queue_pop(&in->queue);
        lw_chain_step leg = in->labels[index].leg;
        if (advance(in, &leg) <= in->furthest[leg.place])
            continue;
        in->furthest[leg.place] = advance(in, &leg);
        bool ended = ends(in, &leg, run);
        if (ended && is_sought(&in->sought, run->value))
            return retrace(in, index, run, err);
        if (!lw_keep_going(in->context, err) || (!ended && !expand(in, index, err)))
            return false;
        run->gave_up = in->count > (size_t)in->course->rows.entry_count + SPARE_LABELS;
    }
    return true;
}

bool lw_chain_likeliest_run(const lw_induced_chain *course, uint32_t start, lw_run_filter sought,
                            lw_likeliest_run *run, lw_error *err)
{
    lw_context *context = course->question->eval.context;
    search in = {course, &course->rule, context, sought, .queue = {.context = context, .width = 1}};
    *run = (lw_likeliest_run){0};
    bool ok = LW_RESERVE(context, in.furthest, course->rows.state_count, err);
    for (uint32_t place = 0; ok && place < course->rows.state_count; place++)
        in.furthest[place] = NAN;
    ok = ok && lw_graph_mecs(course->graph, NULL, NULL, &in.bottoms, NULL, err) &&
         offer(&in, (label){.leg = {.place = start, .chance = 1}, .parent = LW_NONE}, err) &&
         explore(&in, run, err);
    lw_components_clear(&in.bottoms);
    lw_priority_queue_clear(&in.queue);
    lw_free(in.furthest);
    lw_free(in.labels);
    return ok;
}
