/* Epoch k holds the values with k steps, or k units of budget, left:
 *
 *   v[k][s] = best over choices c of (reward[c] + sum of P[c][t] * v[k - cost(s, c, t)][t])
 *
 * Within an epoch, the SCCs of zero-cost entries are solved in topological order. The common
 * denominator grows only when a sum is not divisible. A probability is that of the until, and is
 * negated when it is reported. */
#include "solvers/bounded/exact/integers.h"

#include "base/methods.h"
#include "solvers/bellman.h"
#include "solvers/bounded/pass.h"

/* Effort is counted in operations on words. This much takes some seconds. */
#define MOST_EFFORT 4e9
enum { CALL_EFFORT = 16, MOST_SWEEPS = 64, CHEAP_REDUCTIONS = 4 };

typedef struct {
    mpz_t numerator;
    bool infinite;
} integer_value;

/* The latest `depth` epochs, in a ring. */
typedef struct {
    integer_value *values;
    mpz_t denominator;
    uint64_t count;       /* of the epochs so far */
    uint64_t last_change; /* the count when an epoch last differed from the one before */
    bool window_open;
} epoch_ring;

/* The value of a choice is sum / (divisor * the common denominator). */
typedef struct {
    mpz_t sum, divisor;
    bool infinite;
} choice_value;

typedef struct {
    const lw_bounded_query *query;
    const lw_variant *variant;
    const lw_mdp *rows;
    lw_context *context;
    const uint64_t *costs;
    bool reward, maximize, irrational;
    uint64_t depth;
    lw_components sccs;
    mpz_t scale;              /* makes integers of all weights, rewards and their products */
    mpz_t *weights, *rewards; /* the tables, times `scale` */
    const epoch_ring *ring;   /* that the Bellman operator reads */
    choice_value candidate, best;
    mpz_t left, right;
    mpq_t *results;
    double effort;
    bool gave_up;
    lw_exact_report *report;
    void *user;
} iteration;

static size_t ring_size(const iteration *it)
{
    return it->depth * it->rows->state_count;
}

static integer_value *value_at(const iteration *it, const epoch_ring *ring, uint64_t epoch,
                               uint32_t state)
{
    return &ring->values[epoch % it->depth * it->rows->state_count + state];
}

static uint64_t cost_of(const iteration *it, uint32_t state, uint32_t choice, uint32_t entry)
{
    return it->costs ? lw_move_cost(it->query->clock, it->costs,
                                    (lw_run_step){state, choice, entry, LW_NONE})
                     : 1;
}

static void count_effort(iteration *it, mpz_srcptr a, mpz_srcptr b)
{
    it->effort += CALL_EFFORT + (double)mpz_size(a) * (double)mpz_size(b);
}

/* Sets a value that does not depend on others, or returns false. */
static bool set_if_fixed(const iteration *it, const epoch_ring *ring, uint32_t state,
                         integer_value *value)
{
    const lw_variant *variant = it->variant;
    bool full = false;
    if (!lw_set_admits(variant->keep, state))
        full = it->reward ? it->query->breach == LW_BREACH_MOST : lw_query_breach_hits(it->query);
    else if (!it->reward && ring->window_open && variant->goal && lw_set_has(variant->goal, state))
        full = true;
    else if (it->reward || lw_set_admits(variant->stay, state))
        return false;
    value->infinite = full && it->reward;
    if (full && !it->reward)
        mpz_set(value->numerator, ring->denominator);
    else
        mpz_set_ui(value->numerator, 0);
    return true;
}

static mpz_srcptr reward_at(const iteration *it, const uint32_t *array, uint32_t item)
{
    return it->rewards[lw_reward_index(array, item)];
}

static void add_reward(iteration *it, const epoch_ring *ring, uint32_t state, uint32_t choice)
{
    const lw_rewards *rewards = it->query->rewards;
    mpz_set_ui(it->left, 0);
    if (rewards->entry) {
        LW_FOREACH_ENTRY (entry, it->rows, choice)
            mpz_addmul(it->left, it->weights[lw_entry_weight(it->rows, entry)],
                       reward_at(it, rewards->entry, entry));
        mpz_divexact(it->left, it->left, it->scale);
    }
    mpz_add(it->left, it->left, reward_at(it, rewards->state, state));
    mpz_add(it->left, it->left, reward_at(it, rewards->choice, choice));
    mpz_addmul(it->candidate.sum, it->left, ring->denominator);
    count_effort(it, it->left, ring->denominator);
}

/* A self-loop that costs nothing is solved for: v = rest / (1 - p). */
static bool evaluate_choice(void *user, uint32_t state, uint32_t choice)
{
    iteration *it = user;
    const epoch_ring *ring = it->ring;
    choice_value *candidate = &it->candidate;
    candidate->infinite = false;
    mpz_set_ui(candidate->sum, 0);
    mpz_set(candidate->divisor, it->scale);
    LW_FOREACH_ENTRY (entry, it->rows, choice) {
        uint64_t cost = cost_of(it, state, choice, entry);
        uint32_t target = it->rows->target[entry];
        mpz_srcptr weight = it->weights[lw_entry_weight(it->rows, entry)];
        if (cost == 0 && target == state) {
            mpz_sub(candidate->divisor, candidate->divisor, weight);
        } else if (cost <= ring->count) {
            const integer_value *value = value_at(it, ring, ring->count - cost, target);
            candidate->infinite |= value->infinite;
            mpz_addmul(candidate->sum, weight, value->numerator);
            count_effort(it, weight, value->numerator);
        }
    }
    if (it->query->measure == LW_BOUNDED_CUMULATIVE)
        add_reward(it, ring, state, choice);
    if (mpz_sgn(candidate->divisor) <= 0) {
        mpz_set(candidate->sum, value_at(it, ring, ring->count, state)->numerator);
        mpz_set_ui(candidate->divisor, 1);
    }
    return true;
}

static int compare_with_best(void *user)
{
    iteration *it = user;
    const choice_value *a = &it->candidate, *b = &it->best;
    if (a->infinite || b->infinite)
        return a->infinite - b->infinite;
    if (mpz_cmp(a->divisor, b->divisor) == 0)
        return mpz_cmp(a->sum, b->sum);
    mpz_mul(it->left, a->sum, b->divisor);
    mpz_mul(it->right, b->sum, a->divisor);
    return mpz_cmp(it->left, it->right);
}

static void keep_candidate(void *user)
{
    iteration *it = user;
    mpz_swap(it->best.sum, it->candidate.sum);
    mpz_swap(it->best.divisor, it->candidate.divisor);
    it->best.infinite = it->candidate.infinite;
}

static void rescale(iteration *it, epoch_ring *ring, mpz_srcptr factor)
{
    for (size_t i = 0; i < ring_size(it); i++) {
        mpz_mul(ring->values[i].numerator, ring->values[i].numerator, factor);
        count_effort(it, ring->values[i].numerator, factor);
    }
    mpz_mul(ring->denominator, ring->denominator, factor);
}

/* Stores the best choice's value, and returns whether that changed it. */
static bool store_best(iteration *it, epoch_ring *ring, integer_value *value)
{
    choice_value *best = &it->best;
    if (best->infinite)
        mpz_set_ui(best->sum, 0);
    mpz_gcd(it->left, best->sum, best->divisor);
    mpz_divexact(best->sum, best->sum, it->left);
    count_effort(it, best->sum, best->divisor);
    mpz_divexact(it->left, best->divisor, it->left);
    if (mpz_cmp_ui(it->left, 1) != 0)
        rescale(it, ring, it->left);
    value->infinite = best->infinite;
    mpz_swap(value->numerator, best->sum);
    return mpz_cmp(value->numerator, best->sum) != 0;
}

static bool update_state(iteration *it, epoch_ring *ring, uint32_t state)
{
    integer_value *value = value_at(it, ring, ring->count, state);
    it->effort += CALL_EFFORT;
    if (set_if_fixed(it, ring, state, value))
        return false;
    choice_value *best = &it->best;
    best->infinite = false;
    mpz_set_ui(best->sum, 0);
    mpz_set_ui(best->divisor, 1);
    if (!it->costs && ring->count == 0) {
        if (it->query->measure == LW_BOUNDED_INSTANT) {
            mpz_mul(best->sum, reward_at(it, it->query->rewards->state, state), ring->denominator);
            mpz_set(best->divisor, it->scale);
        }
        return store_best(it, ring, value);
    }
    it->ring = ring;
    lw_bellman bellman = {it->rows->first_choice, it->maximize, .allowed = it->variant->allowed};
    lw_bellman_numbers integers = {evaluate_choice, compare_with_best, keep_candidate};
    if (lw_bellman_choose(bellman, state, LW_NONE, integers, it) == LW_NONE && !it->costs)
        mpz_set(best->sum, value_at(it, ring, ring->count - 1, state)->numerator);
    return store_best(it, ring, value);
}

/* Gauss-Seidel iteration from 0 gives the least fixed point, if it converges. Where time must
 * diverge, a run has to leave each SCC, and a minimum is the greatest fixed point. */
static void solve_scc(iteration *it, epoch_ring *ring, uint32_t scc)
{
    const uint32_t *begin = &it->sccs.states[it->sccs.first[scc]],
                   *end = &it->sccs.states[it->sccs.first[scc + 1]];
    for (const uint32_t *state = begin; state < end; state++)
        mpz_mul_ui(value_at(it, ring, ring->count, *state)->numerator, ring->denominator,
                   it->variant->ticks && !it->maximize);
    for (int sweep = 0; sweep < MOST_SWEEPS && it->effort <= MOST_EFFORT; sweep++) {
        bool changed = false;
        for (const uint32_t *state = begin; state < end; state++)
            changed |= update_state(it, ring, *state);
        if (end - begin == 1 || (sweep > 0 && !changed))
            return;
    }
    it->gave_up = true;
}

static bool differs_from_last(const iteration *it, const epoch_ring *ring)
{
    for (uint32_t state = 0; ring->count > 0 && state < it->rows->state_count; state++) {
        const integer_value *now = value_at(it, ring, ring->count, state),
                            *last = value_at(it, ring, ring->count - 1, state);
        if (now->infinite != last->infinite || mpz_cmp(now->numerator, last->numerator) != 0)
            return true;
    }
    return ring->count == 0;
}

/* Adds epochs until there are `count`, all later ones would be the same, or it gives up. */
static bool advance(iteration *it, epoch_ring *ring, uint64_t count, lw_error *err)
{
    double most_words = (double)lw_memory_left(it->context) / sizeof(mp_limb_t) / 4;
    while (!it->gave_up && ring->count < count && ring->count - ring->last_change < it->depth) {
        if (!lw_keep_going(it->context, err))
            return false;
        for (uint32_t i = 0; !it->gave_up && i < it->sccs.count; i++)
            solve_scc(it, ring, i);
        if (differs_from_last(it, ring))
            ring->last_change = ring->count;
        ring->count++;
        it->gave_up |= (double)mpz_size(ring->denominator) * (double)ring_size(it) > most_words;
    }
    return true;
}

/* Without zero-cost self-loops every prime of the denominator divides `scale`, and there are
 * seldom many to cancel. */
static void reduce(iteration *it, mpq_t number)
{
    for (int i = 0; !it->costs && i < CHEAP_REDUCTIONS; i++) {
        mpz_gcd(it->left, mpq_numref(number), it->scale);
        mpz_gcd(it->left, mpq_denref(number), it->left);
        if (mpz_cmp_ui(it->left, 1) == 0)
            return;
        mpz_divexact(mpq_numref(number), mpq_numref(number), it->left);
        mpz_divexact(mpq_denref(number), mpq_denref(number), it->left);
    }
    mpq_canonicalize(number);
}

static bool report_window(iteration *it, const epoch_ring *ring, size_t window, bool *done,
                          lw_error *err)
{
    if (it->gave_up)
        return true;
    size_t count = lw_query_wanted_count(it->query);
    LW_AUTO mpq_srcptr *values = LW_NEW(it->context, mpq_srcptr, count, err);
    if (!values)
        return false;
    size_t i = 0;
    LW_FOREACH_WANTED (state, it->query) {
        const integer_value *value = value_at(it, ring, ring->count - 1, state);
        mpq_ptr result = it->results[i];
        mpq_set_num(result, value->numerator);
        mpq_set_den(result, ring->denominator);
        if (it->query->measure == LW_BOUNDED_NOT_UNTIL)
            mpz_sub(mpq_numref(result), ring->denominator, value->numerator);
        reduce(it, result);
        values[i++] = value->infinite ? NULL : result;
    }
    done[window] = true;
    return it->report(it->user, window, values, false, err);
}

/* `from` is NULL, or epochs to go on from. Clear the ring whatever happens. */
static bool ring_init(const iteration *it, epoch_ring *ring, const epoch_ring *from, lw_error *err)
{
    *ring = (epoch_ring){.values = LW_NEW(it->context, integer_value, ring_size(it), err),
                         .count = from ? from->count : 0,
                         .last_change = from ? from->count : 0,
                         .window_open = !from};
    mpz_init_set_ui(ring->denominator, 1);
    if (from)
        mpz_set(ring->denominator, from->denominator);
    for (size_t i = 0; ring->values && i < ring_size(it); i++) {
        mpz_init(ring->values[i].numerator);
        if (from)
            mpz_set(ring->values[i].numerator, from->values[i].numerator);
    }
    return ring->values != NULL;
}

static void ring_clear(const iteration *it, epoch_ring *ring)
{
    for (size_t i = 0; ring->values && i < ring_size(it); i++)
        mpz_clear(ring->values[i].numerator);
    lw_free(ring->values);
    mpz_clear(ring->denominator);
}

/* Windows of one length. Delayed ones go on from the values inside them, without the goal. */
static bool solve_length(iteration *it, epoch_ring *inside, const lw_window_range *range,
                         const lw_window_range *end, bool *done, lw_error *err)
{
    bool ok = advance(it, inside, (uint64_t)range->length + 1, err);
    for (; ok && range < end && range->kind != LW_WINDOW_DELAYED; range++)
        ok = range->kind != LW_WINDOW_FROM_ZERO ||
             report_window(it, inside, range->window, done, err);
    if (!ok || range == end || it->costs || it->gave_up)
        return ok;
    epoch_ring before;
    ok = ring_init(it, &before, inside, err);
    for (; ok && range < end; range++)
        ok = advance(it, &before, inside->count + (uint64_t)range->from, err) &&
             report_window(it, &before, range->window, done, err);
    ring_clear(it, &before);
    return ok;
}

/* Sets `depth` and `order`. An entry that costs something is no edge within an epoch. */
static bool order_states(iteration *it, double longest, lw_error *err)
{
    lw_mdp rows = *it->rows;
    LW_AUTO uint32_t *targets = rows.target = LW_NEW(it->context, uint32_t, rows.entry_count, err);
    if (!targets)
        return false;
    for (uint32_t state = 0; state < rows.state_count; state++)
        LW_FOREACH_CHOICE (choice, &rows, state)
            LW_FOREACH_ENTRY (entry, &rows, choice) {
                uint64_t cost = cost_of(it, state, choice, entry);
                targets[entry] = cost ? state : it->rows->target[entry];
                if ((double)cost <= longest)
                    it->depth = MAX(it->depth, cost + 1);
            }
    lw_graph *graph = lw_graph_new(it->context, &rows);
    bool ok = lw_graph_sccs(graph, NULL, NULL, it->variant->allowed, &it->sccs, err);
    lw_graph_free(graph);
    return ok;
}

/* Multiplies `scale` by the least common denominator of a table. */
static void include_denominators(iteration *it, const lw_weights *table)
{
    mpz_set_ui(it->left, 1);
    for (uint32_t i = 0; i < lw_weights_count(table) && it->effort <= MOST_EFFORT; i++) {
        const lw_number *number = lw_weights_exact(table, i);
        it->irrational |= number->irrational;
        mpz_lcm(it->left, it->left, mpq_denref(number->value));
        count_effort(it, it->left, it->left);
    }
    mpz_mul(it->scale, it->scale, it->left);
}

static mpz_t *scale_table(const iteration *it, const lw_weights *table, lw_error *err)
{
    mpz_t *integers = LW_NEW(it->context, mpz_t, lw_weights_count(table), err);
    for (uint32_t i = 0; integers && i < lw_weights_count(table); i++) {
        mpq_srcptr number = lw_weights_exact(table, i)->value;
        mpz_init(integers[i]);
        mpz_divexact(integers[i], it->scale, mpq_denref(number));
        mpz_mul(integers[i], integers[i], mpq_numref(number));
    }
    return integers;
}

static void free_table(mpz_t *integers, const lw_weights *table)
{
    for (uint32_t i = 0; integers && i < lw_weights_count(table); i++)
        mpz_clear(integers[i]);
    lw_free(integers);
}

static bool solve_windows(iteration *it, const lw_window_range *ranges, bool *done, lw_error *err)
{
    const lw_bounded_query *query = it->query;
    const lw_window_range *end = ranges + query->window_count;
    while (ranges < end && ranges->length < 0)
        ranges++;
    while (ranges < end && isinf(end[-1].length))
        end--;
    include_denominators(it, query->weights);
    if (it->reward)
        include_denominators(it, query->rewards->values);
    if (ranges == end || it->irrational || it->effort > MOST_EFFORT)
        return true;
    if (!order_states(it, end[-1].length, err) ||
        !(it->weights = scale_table(it, query->weights, err)) ||
        (it->reward && !(it->rewards = scale_table(it, query->rewards->values, err))))
        return false;
    if ((double)it->depth * it->rows->state_count * sizeof(integer_value) >
        (double)lw_memory_left(it->context) / 8)
        return true;
    epoch_ring ring;
    bool ok = ring_init(it, &ring, NULL, err);
    for (const lw_window_range *next = ranges; ok && ranges < end; ranges = next) {
        while (next < end && next->length == ranges->length)
            next++;
        ok = solve_length(it, &ring, ranges, next, done, err);
    }
    ring_clear(it, &ring);
    return ok;
}

bool lw_iterate_in_integers(const lw_bounded_query *query, size_t variant,
                            const lw_bound_units *units, const lw_window_range *ranges, bool *done,
                            lw_exact_report *report, void *user, lw_error *err)
{
    size_t count = lw_query_wanted_count(query);
    iteration it = {.query = query,
                    .variant = &query->variants[variant],
                    .rows = lw_graph_rows(query->graph),
                    .context = lw_graph_context(query->graph),
                    .costs = units->costs,
                    .reward = lw_measure_is_reward(query->measure),
                    .maximize = !lw_query_minimizes_until(query),
                    .depth = 2,
                    .report = report,
                    .user = user};
    it.results = LW_NEW(it.context, mpq_t, count, err);
    if (!it.results)
        return false;
    for (size_t i = 0; i < count; i++)
        mpq_init(it.results[i]);
    mpz_init_set_ui(it.scale, 1);
    mpz_inits(it.candidate.sum, it.candidate.divisor, it.best.sum, it.best.divisor, it.left,
              it.right, NULL);
    lw_method_run run = lw_method_begin(it.context, LW_METHOD_INTEGER_ITERATION);
    bool ok = solve_windows(&it, ranges, done, err);
    lw_method_end(run, (uint64_t)it.effort);
    mpz_clears(it.scale, it.candidate.sum, it.candidate.divisor, it.best.sum, it.best.divisor,
               it.left, it.right, NULL);
    for (size_t i = 0; i < count; i++)
        mpq_clear(it.results[i]);
    lw_free(it.results);
    free_table(it.weights, query->weights);
    free_table(it.rewards, it.reward ? query->rewards->values : NULL);
    lw_components_clear(&it.sccs);
    return ok;
}
