#include "controllers/simulation/on_the_fly.h"

#include "space/bytecode/compile.h"
#include "space/bytecode/interpreter.h"
#include "space/explore/store.h"
#include "space/explore/successors.h"

/* The expressions that are read in each state: the path's two atoms, the keeps, and then the guard
 * and the value of each reward item. */
enum { FIRST_ATOM, LAST_ATOM, FIRST_KEEP };

typedef struct {
    const lw_expr *source; /* NULL for an atom that the path lacks */
    lw_compiled code;
} reading;

typedef struct {
    const lw_task *task;
    lw_payoff rule;
    lw_generator generator;
    uint16_t *actions; /* each keeps its own */
    const lw_reward_structure *rewards;
    lw_program *program;
    lw_routine routine;
    GArray *readings;
} terrain;

/* A table of weights cannot be read while another thread adds to it, so each has its own. */
typedef struct {
    const terrain *all;
    lw_weights *weights;
    lw_rows *rows;
    void *expander;
    lw_interpreter machine;
    lw_successor_sample draws[LW_LANES];
    bool warned;
} rover;

static void close_rover(void *self)
{
    rover *worker = self;
    if (worker->expander)
        worker->all->generator.close(worker->expander);
    if (worker->rows)
        lw_rows_free(worker->rows);
    lw_interpreter_close(&worker->machine);
    lw_weights_free(worker->weights);
    g_free(worker);
}

static void *open_rover(void *self, lw_error *err)
{
    const terrain *all = self;
    const lw_space *stub = all->task->eval.space;
    rover *worker = g_new0(rover, 1);
    worker->all = all;
    worker->weights = lw_weights_new(stub->context);
    worker->rows = lw_rows_new(stub->context, stub->model->kind, stub->layout->words,
                               worker->weights, all->actions, err);
    if (worker->rows)
        worker->expander = all->generator.open(all->generator.self, worker->weights, err);
    if (worker->expander && lw_interpreter_open(&worker->machine, stub->context, all->program, err))
        return worker;
    close_rover(worker);
    return NULL;
}

static const reading *reading_at(const rover *worker, size_t index)
{
    return &g_array_index(worker->all->readings, reading, index);
}

/* Fails if an expression has no value in one of `lanes`. */
static bool check(const rover *worker, const reading *read, uint64_t lanes, lw_error *err)
{
    uint64_t failing = lanes & lw_interpreter_mask(&worker->machine, read->code.fails);
    return !failing ||
           lw_interpreter_diagnose(&worker->machine, lw_take_lane(&failing), read->source, err);
}

static bool test(const rover *worker, size_t index, uint64_t *lanes, lw_error *err)
{
    const reading *read = reading_at(worker, index);
    if (!check(worker, read, *lanes, err))
        return false;
    *lanes &= lw_interpreter_mask(&worker->machine, read->code.value);
    return true;
}

static bool read_sets(const rover *worker, uint32_t count, lw_step_facts *seen, lw_error *err)
{
    const lw_task *task = worker->all->task;
    uint64_t stay = UINT64_MAX, goal = UINT64_MAX, keep = UINT64_MAX;
    if (!test(worker, FIRST_ATOM, &stay, err) || !test(worker, LAST_ATOM, &goal, err))
        return false;
    if (reading_at(worker, LAST_ATOM)->source)
        lw_question_read_atoms(&task->question, &stay, &goal);
    else
        goal = 0;
    for (uint32_t i = 0; i < task->limits.keep_count; i++)
        if (!test(worker, FIRST_KEEP + i, &keep, err))
            return false;
    for (uint32_t lane = 0; lane < count; lane++)
        seen[lane].sight = (lw_state_facts){
            .goal = goal >> lane & 1, .stay = stay >> lane & 1, .keep = keep >> lane & 1};
    return true;
}

static uint32_t first_entry(const lw_rows *rows, uint32_t lane)
{
    return lane ? rows->choice_end[lane - 1] : 0;
}

/* The weight of a lane's entries, or of those with an item's action. */
static double weigh_row(const rover *worker, uint32_t lane, const lw_reward_item *item)
{
    const lw_rows *rows = worker->rows;
    const double *values = lw_weights_values(worker->weights);
    double sum = 0;
    for (uint32_t entry = first_entry(rows, lane); entry < rows->choice_end[lane]; entry++)
        if (!item || rows->action[entry] == item->action)
            sum += values[rows->weight[entry]];
    return sum;
}

/* How often an item pays, per step or unit of time. The row is a random part of the whole, so this
 * is right on average. */
static double frequency(const rover *worker, const lw_reward_item *item, uint32_t lane)
{
    if (!item->on_transition || worker->all->rule.kind == LW_PAYOFF_INSTANT)
        return !item->on_transition;
    return worker->draws[lane].total * weigh_row(worker, lane, item) /
           weigh_row(worker, lane, NULL);
}

static bool pay(const rover *worker, const reading *value, uint32_t lane, double times,
                lw_state_facts *sight, lw_error *err)
{
    const lw_interpreter *machine = &worker->machine;
    const void *lanes = lw_interpreter_lanes(machine, value->code.value);
    double amount = lw_program_at(machine->program, value->code.value)->type == LW_LANE_int
                        ? ((const lw_lane_int *)lanes)[lane]
                        : ((const lw_lane_real *)lanes)[lane];
    sight->reward += times * amount;
    if (amount >= 0 && isfinite(amount))
        return true;
    if (amount < 0 && isfinite(amount))
        lw_unsupported(err, value->source->where,
                       "a negative reward needs the model's states to be built");
    else
        lw_fail(err, value->source->where, "the reward is not a finite number");
    return lw_layout_append_state(machine->program->layout,
                                  lw_interpreter_valuation(machine, lane).variables, err);
}

static bool read_rewards(const rover *worker, uint32_t count, lw_step_facts *seen, lw_error *err)
{
    const terrain *all = worker->all;
    for (size_t i = 0; all->rewards && i < all->rewards->item_count; i++) {
        size_t guard = FIRST_KEEP + all->task->limits.keep_count + 2 * i;
        double times[LW_LANES];
        uint64_t lanes = 0;
        for (uint32_t lane = 0; lane < count; lane++) {
            times[lane] = frequency(worker, &all->rewards->items[i], lane);
            lanes |= (uint64_t)(times[lane] > 0) << lane;
        }
        const reading *value = reading_at(worker, guard + 1);
        if (!test(worker, guard, &lanes, err) || !check(worker, value, lanes, err))
            return false;
        for (uint32_t lane = 0; lane < count; lane++)
            if (lanes >> lane & 1 && !pay(worker, value, lane, times[lane], &seen[lane].sight, err))
                return false;
    }
    return true;
}

static void move_on(const rover *worker, uint32_t lane, uint64_t *state, gsl_rng *random)
{
    const lw_rows *rows = worker->rows;
    size_t taken =
        lw_pick_entry(lw_weights_values(worker->weights), rows->weight, first_entry(rows, lane),
                      rows->choice_end[lane], weigh_row(worker, lane, NULL), random);
    lw_key_copy(state, rows->keys + taken * rows->words, rows->words);
}

static bool step(void *self, uint64_t *states, uint32_t count, gsl_rng *random, lw_step_facts *seen,
                 lw_error *err)
{
    rover *worker = self;
    const terrain *all = worker->all;
    lw_rows *rows = worker->rows;
    lw_rows_reset(rows);
    for (uint32_t lane = 0; lane < count; lane++)
        worker->draws[lane] = (lw_successor_sample){.uniform = gsl_rng_uniform(random)};
    if (!lw_successors_sample(worker->expander, states, count, worker->draws, rows, err) ||
        !lw_weights_intact(worker->weights, err))
        return false;
    uint64_t deadlocks = 0;
    for (uint32_t i = 0; i < rows->deadlock_count; i++)
        deadlocks |= (uint64_t)1 << rows->deadlocks[i];
    lw_interpreter_load(&worker->machine, states, count);
    lw_interpreter_set_flag(&worker->machine, LW_FLAG_DEADLOCK, deadlocks);
    lw_interpreter_run(&worker->machine, all->routine);
    if (!read_sets(worker, count, seen, err) || !read_rewards(worker, count, seen, err))
        return false;
    for (uint32_t lane = 0; lane < count; lane++) {
        seen[lane].rate = worker->draws[lane].total;
        seen[lane].sight.still = worker->draws[lane].absorbing;
        seen[lane].deadlock = deadlocks >> lane & 1;
        move_on(worker, lane, states + (size_t)lane * rows->words, random);
    }
    return true;
}

static bool note_deadlock(void *self, const uint64_t *state, double value, lw_error *err)
{
    rover *worker = self;
    const lw_task *task = worker->all->task;
    const lw_expr *expr = task->question.expr;
    bool ceiling = lw_is_ceiling(expr);
    bool helps =
        !task->request->allow_deadlocks &&
        (task->question.rewards ? ceiling == (bool)isfinite(value) : ceiling == (value == 0));
    if (!helps && worker->warned)
        return true;
    worker->warned = true;
    const lw_layout *layout = task->eval.space->layout;
    lw_layout_unpack(layout, state, worker->machine.variables);
    g_autofree char *text = lw_layout_describe(layout, worker->machine.variables);
    if (helps)
        return lw_fail(
            err, expr->where,
            "a run has come to the deadlock %s, which counts in this requirement's favour; "
            "if that is meant, add 'allow deadlocks;'",
            text);
    lw_warn(task->eval.context, (lw_where){.file = layout->model->file},
            "runs end in deadlocks, such as %s, and stay there", text);
    return true;
}

static void add_reading(terrain *all, const lw_expr *source)
{
    reading read = {source,
                    source ? lw_compile(all->program, source) : (lw_compiled){LW_TRUE, LW_FALSE}};
    g_array_append_val(all->readings, read);
}

static void compile_readings(terrain *all)
{
    const lw_task *task = all->task;
    const lw_expr *first, *last;
    lw_question_atoms(&task->question, &first, &last);
    add_reading(all, first);
    add_reading(all, last);
    for (uint32_t i = 0; i < task->limits.keep_count; i++)
        add_reading(all, task->limits.keeps[i]);
    for (uint32_t i = 0; all->rewards && i < all->rewards->item_count; i++) {
        add_reading(all, all->rewards->items[i].guard);
        add_reading(all, all->rewards->items[i].value);
    }
    size_t count = all->readings->len;
    g_autofree lw_register *results = g_new(lw_register, 2 * count);
    for (size_t i = 0; i < count; i++) {
        results[2 * i] = g_array_index(all->readings, reading, i).code.value;
        results[2 * i + 1] = g_array_index(all->readings, reading, i).code.fails;
    }
    all->routine = lw_program_routine(all->program, results, 2 * count, true);
}

bool lw_simulate_on_the_fly(const lw_task *task, const lw_monte_carlo_options *trials,
                            lw_monte_carlo_result *sample, lw_error *err)
{
    const lw_eval_context *eval = &task->eval;
    const lw_layout *layout = eval->space->layout;
    const lw_model *model = layout->model;
    bool earns = task->question.rewards != NULL;
    g_autofree uint16_t *actions = earns ? g_new(uint16_t, model->action_count) : NULL;
    for (uint32_t i = 0; actions && i < model->action_count; i++)
        actions[i] = (uint16_t)i;
    g_autoptr(lw_program) program = lw_program_new(eval->space->context, layout, eval->constants);
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(reading));
    terrain all = {.task = task,
                   .rule = lw_payoff_of_question(&task->question),
                   .generator =
                       lw_successors_new(eval->context, layout, eval->constants, NULL, NULL),
                   .actions = actions,
                   .rewards = earns ? &model->rewards[task->question.structure] : NULL,
                   .program = program,
                   .readings = readings};
    compile_readings(&all);
    lw_simulator world = {&all,       layout->words, eval->size,    eval->space->states,
                          open_rover, step,          note_deadlock, close_rover};
    bool ok = lw_monte_carlo(eval->context, &world, &all.rule, false, trials, sample, err);
    lw_successors_free(&all.generator);
    return ok;
}
