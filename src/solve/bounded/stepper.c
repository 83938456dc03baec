#include "solve/bounded/stepper.h"

enum {
    BLOCK_ROWS = 64,
    PARALLEL_WORK = 30000,
    EXACT_BITS = 53,
    DYADIC_TABLE_LIMIT = 4096, /* weights; more are not worth examining */
};

typedef struct lw_row_block {
    uint32_t low, high;  /* the blocks that it reads, besides the constant rows */
    uint64_t changed_at; /* the latest step that changed it */
} lw_row_block;

typedef struct lw_row_task {
    uint32_t first, end; /* rows of one block */
    bool changed;
} lw_row_task;

static uint64_t gcd(uint64_t a, uint64_t b)
{
    return b ? gcd(b, a % b) : a;
}

static uint32_t block_end(uint32_t row, uint32_t end)
{
    uint32_t room = BLOCK_ROWS - row % BLOCK_ROWS;
    return end - row < room ? end : row + room;
}

static void find_ranges(lw_stepper *stepper)
{
    const lw_mdp *rows = &stepper->part->rows;
    for (uint32_t row = LW_FIRST_ROW, end; row < rows->state_count; row = end) {
        end = block_end(row, rows->state_count);
        uint32_t low = UINT32_MAX, high = 0, constants = 0;
        for (uint32_t e = lw_first_entry_of(rows, row), last = lw_first_entry_of(rows, end);
             e < last; e++) {
            uint32_t target = rows->target[e];
            constants |= target < LW_FIRST_ROW ? target + 1 : 0;
            low = target >= LW_FIRST_ROW && target < low ? target : low;
            high = target > high ? target : high;
        }
        stepper->blocks[row / BLOCK_ROWS] = (lw_row_block){low / BLOCK_ROWS, high / BLOCK_ROWS, 0};
        stepper->reads_constant[LW_ROW_ZERO] |= constants & 1;
        stepper->reads_constant[LW_ROW_FULL] |= constants >> 1;
    }
}

/* The gcd of `period` and of the depth that each entry leads back, or 0 if there are no such. */
static bool find_period(const lw_subproblem *part, uint64_t *period, lw_error *err)
{
    const lw_mdp *rows = &part->rows;
    LW_AUTO uint32_t *depth = LW_NEW(part->context, uint32_t, rows->state_count, err);
    if (!depth)
        return false;
    for (uint32_t d = 0; d < part->layer_count && *period != 1; d++) {
        uint32_t first = part->first_of_layer[d], end = part->first_of_layer[d + 1];
        for (uint32_t row = first; row < end; row++)
            depth[row] = d;
        uint32_t known = LW_NONE;
        for (uint32_t e = lw_first_entry_of(rows, first), last = lw_first_entry_of(rows, end);
             e < last; e++) {
            uint32_t target = rows->target[e];
            if (target < LW_FIRST_ROW || target >= end || depth[target] == known)
                continue;
            known = depth[target];
            *period = gcd(*period, d + 1 - known);
        }
    }
    return true;
}

static bool choose_period(lw_stepper *stepper, lw_error *err)
{
    const lw_phase *phase = stepper->part->phase;
    uint64_t period = 0;
    for (size_t i = 0; i < phase->stop_count; i++)
        period = gcd(period, stepper->last_step - (uint64_t)phase->stops[i].amount);
    if (!find_period(stepper->part, &period, err))
        return false;
    stepper->period = period ? period : (uint64_t)stepper->part->layer_count + 1;
    return true;
}

/* The binary digits of a probability, or more than EXACT_BITS. */
static uint8_t fraction_bits(const lw_number *weight)
{
    mpz_srcptr denominator = mpq_denref(weight->value);
    size_t bits = mpz_sizeinbase(denominator, 2) - 1;
    bool dyadic = !weight->irrational && mpz_scan1(denominator, 0) == bits;
    return dyadic && bits <= EXACT_BITS ? (uint8_t)bits : EXACT_BITS + 1;
}

static bool count_class_bits(lw_stepper *stepper, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    const lw_bounded_query *query = part->phase->query;
    uint32_t count = lw_weights_count(query->weights);
    if (query->repeatable || lw_measure_is_reward(query->measure) || part->phase->terminal ||
        count > DYADIC_TABLE_LIMIT)
        return true;
    if (!LW_RESERVE(part->context, stepper->class_bits, stepper->period, err))
        return false;
    uint8_t bits[DYADIC_TABLE_LIMIT];
    for (uint32_t i = 0; i < count; i++)
        bits[i] = fraction_bits(lw_weights_exact(query->weights, i));
    for (uint32_t d = 0; d < part->layer_count; d++) {
        uint8_t most = stepper->class_bits[d % stepper->period];
        uint32_t end = lw_first_entry_of(&part->rows, part->first_of_layer[d + 1]);
        for (uint32_t e = lw_first_entry_of(&part->rows, part->first_of_layer[d]);
             e < end && most <= EXACT_BITS; e++)
            most = bits[part->rows.weight[e]] > most ? bits[part->rows.weight[e]] : most;
        stepper->class_bits[d % stepper->period] = most;
    }
    return true;
}

static bool start_values(lw_stepper *stepper, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    size_t width = part->fixed ? LW_BOUNDED_LANES : 1, count = width * part->rows.state_count;
    stepper->values = LW_NEW(part->context, double, count, err);
    if (!stepper->values)
        return false;
    stepper->previous =
        stepper->period > 1 ? stepper->values : LW_NEW(part->context, double, count, err);
    if (!stepper->previous)
        return false;
    for (uint32_t row = 0; row < part->rows.state_count; row++) {
        double value = lw_subproblem_terminal(part, row);
        for (size_t at = row * width; value != 0 && at < (row + 1) * width; at++)
            stepper->values[at] = stepper->previous[at] = value;
    }
    return true;
}

bool lw_stepper_init(lw_stepper *stepper, const lw_subproblem *part, const double *weights,
                     bool to_stops, lw_error *err)
{
    const lw_phase *phase = part->phase;
    *stepper = (lw_stepper){
        .part = part, .last_step = UINT64_MAX, .period = 1, .step_operations = part->widest + 2.0};
    if (to_stops) {
        stepper->last_step = (uint64_t)phase->stops[phase->stop_count - 1].amount;
        if (!choose_period(stepper, err) || !count_class_bits(stepper, err))
            return false;
    }
    size_t blocks = part->rows.state_count / BLOCK_ROWS + 1;
    if (!LW_RESERVE(part->context, stepper->blocks, blocks, err) ||
        !LW_RESERVE(part->context, stepper->changed, blocks + part->layer_count, err) ||
        !LW_RESERVE(part->context, stepper->tasks, blocks + part->layer_count, err) ||
        (part->fixed && !LW_RESERVE(part->context, stepper->clamps, 1, err)))
        return false;
    if (stepper->clamps)
        lw_lane_clamps_init(stepper->clamps, part->full);
    stepper->kernel = (lw_kernel){.part = part, .weights = weights, .clamps = stepper->clamps};
    find_ranges(stepper);
    return start_values(stepper, err) &&
           (to_stops || !lw_graph_rows(phase->query->graph)->rates ||
            lw_bands_init(&stepper->kernel.bands, part, weights, err));
}

void lw_stepper_clear(lw_stepper *stepper)
{
    if (stepper->previous != stepper->values)
        lw_free(stepper->previous);
    lw_free(stepper->values);
    lw_free(stepper->class_bits);
    lw_free(stepper->blocks);
    lw_free(stepper->tasks);
    lw_free(stepper->changed);
    lw_free(stepper->clamps);
    lw_free(stepper->limit);
    lw_bands_clear(&stepper->kernel.bands);
}

static bool changed_between(const lw_stepper *stepper, uint32_t low, uint32_t high)
{
    const uint32_t *at = stepper->changed;
    size_t count = stepper->changed_count;
    if (count == 0 || at[count - 1] < low || at[0] > high)
        return false;
    for (; count > 1; count -= count / 2)
        at += at[count / 2 - 1] < low ? count / 2 : 0;
    return *at <= high;
}

/* A block that changed is computed once more, which makes both arrays agree on it. */
static bool may_change(const lw_stepper *stepper, uint32_t block)
{
    const lw_row_block *own = &stepper->blocks[block];
    return stepper->steps <= stepper->period ||
           (stepper->period == 1 && own->changed_at + 1 == stepper->steps) ||
           changed_between(stepper, own->low, own->high);
}

static size_t add_tasks(lw_stepper *stepper, uint32_t first, uint32_t end, size_t count)
{
    for (uint32_t row = first; row < end; row = block_end(row, end))
        if (may_change(stepper, row / BLOCK_ROWS))
            stepper->tasks[count++] = (lw_row_task){row, block_end(row, end), false};
    return count;
}

static size_t list_tasks(lw_stepper *stepper)
{
    const lw_subproblem *part = stepper->part;
    uint64_t left = stepper->last_step - stepper->steps;
    uint64_t layers = left < part->layer_count ? left + 1 : part->layer_count;
    if (stepper->period == 1)
        return add_tasks(stepper, LW_FIRST_ROW, part->first_of_layer[layers], 0);
    size_t count = 0;
    for (uint64_t d = left % stepper->period; d < layers; d += stepper->period)
        count = add_tasks(stepper, part->first_of_layer[d], part->first_of_layer[d + 1], count);
    return count;
}

static void run_task(const lw_stepper *stepper, lw_row_task *task)
{
    task->changed = lw_kernel_run(&stepper->kernel, task->first, task->end);
}

bool lw_stepper_step(lw_stepper *stepper, lw_error *err)
{
    const lw_subproblem *part = stepper->part;
    stepper->steps++;
    stepper->kernel.before = stepper->values;
    stepper->kernel.after = stepper->values = stepper->previous;
    stepper->previous = (double *)stepper->kernel.before;

    size_t count = list_tasks(stepper);
    double work =
        fmin((double)count * BLOCK_ROWS / part->rows.state_count, 1) * part->rows.entry_count;
    if (work > PARALLEL_WORK && lw_threads(part->context) > 1) {
#pragma omp parallel for schedule(guided, 8) num_threads(lw_threads(part->context))
        for (size_t i = 0; i < count; i++)
            run_task(stepper, &stepper->tasks[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            run_task(stepper, &stepper->tasks[i]);
    }
    stepper->changed_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!stepper->tasks[i].changed)
            continue;
        uint32_t block = stepper->tasks[i].first / BLOCK_ROWS;
        stepper->changed[stepper->changed_count++] = block;
        stepper->blocks[block].changed_at = stepper->steps;
    }

    stepper->work += work + BLOCK_ROWS;
    stepper->quiet_steps = stepper->changed_count ? 0 : stepper->quiet_steps + 1;
    if (stepper->class_bits)
        stepper->fraction_bits +=
            stepper->class_bits[(stepper->last_step - stepper->steps) % stepper->period];
    return lw_keep_going(part->context, err);
}

lw_rounding lw_stepper_rounding(const lw_stepper *stepper, double steps)
{
    if (stepper->class_bits && stepper->fraction_bits <= EXACT_BITS)
        return (lw_rounding){0, 0};
    return lw_subproblem_rounding(stepper->part, steps * stepper->step_operations, steps);
}

void lw_stepper_read(const lw_stepper *stepper, int lane, double steps, lw_bounds *values)
{
    const lw_subproblem part = *stepper->part;
    lw_rounding rounding = lw_stepper_rounding(stepper, steps);
    size_t width = part.fixed ? LW_BOUNDED_LANES : 1;
    for (size_t i = 0; i < part.wanted_count; i++) {
        double value = stepper->values[part.wanted_row[i] * width + lane];
        value = part.wanted_fixed[i].zero >> lane & 1 ? 0 : value;
        value = part.wanted_fixed[i].full >> lane & 1 ? part.full : value;
        values[i] = lw_subproblem_bounds(&part, value, rounding);
    }
}
