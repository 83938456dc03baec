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
} compiled_expr;

typedef struct {
    const lw_task *task;
    lw_payoff payoff;
    lw_generator generator;
    uint16_t *actions; /* each keeps its own */
    const lw_reward_structure *rewards;
    lw_program *program;
    lw_routine routine;
    GArray *exprs;
} shared_state;

/* A table of weights cannot be read while another thread adds to it, so each has its own. */
typedef struct {
    const shared_state *all;
    lw_weights *weights;
    lw_rows *rows;
    void *expander;
    lw_interpreter machine;
    lw_successor_sample draws[LW_LANES];
    bool warned;
} worker_state;

static void close_worker(void *self)
{
    worker_state *worker = self;
    if (worker->expander)
        worker->all->generator.close(worker->expander);
    if (worker->rows)
        lw_rows_free(worker->rows);
    lw_interpreter_close(&worker->machine);
    lw_weights_free(worker->weights);
    g_free(worker);
}

static void *open_worker(void *self, lw_error *err)
{
    const shared_state *all = self;
    const lw_space *stub = all->task->eval.space;
    worker_state *worker = g_new0(worker_state, 1);
    worker->all = all;
    worker->weights = lw_weights_new(stub->context);
    worker->rows = lw_rows_new(stub->context, stub->model->kind, stub->layout->words,
                               worker->weights, all->actions, err);
    if (worker->rows)
        worker->expander = all->generator.open(all->generator.self, worker->weights, err);
    if (worker->expander && lw_interpreter_open(&worker->machine, stub->context, all->program, err))
        return worker;
    close_worker(worker);
    return NULL;
}

static const compiled_expr *expr_at(const worker_state *worker, size_t index)
{
    return &g_array_index(worker->all->exprs, compiled_expr, index);
}

/* Fails if an expression has no value in one of `lanes`. */
static bool check(const worker_state *worker, const compiled_expr *read, uint64_t lanes,
                  lw_error *err)
{
    uint64_t failing = lanes & lw_interpreter_mask(&worker->machine, read->code.fails);
    return !failing ||
           lw_interpreter_diagnose(&worker->machine, lw_take_lane(&failing), read->source, err);
}

static bool test(const worker_state *worker, size_t index, uint64_t *lanes, lw_error *err)
{
    const compiled_expr *read = expr_at(worker, index);
    if (!check(worker, read, *lanes, err))
        return false;
    *lanes &= lw_interpreter_mask(&worker->machine, read->code.value);
    return true;
}

static bool read_sets(const worker_state *worker, uint32_t count, lw_step_facts *seen,
                      lw_error *err)
{
    const lw_task *task = worker->all->task;
    uint64_t stay = UINT64_MAX, goal = UINT64_MAX, keep = UINT64_MAX;
    if (!test(worker, FIRST_ATOM, &stay, err) || !test(worker, LAST_ATOM, &goal, err))
        return false;
    if (expr_at(worker, LAST_ATOM)->source)
        lw_question_read_atoms(&task->question, &stay, &goal);
    else
        goal = 0;
    for (uint32_t i = 0; i < task->limits.keep_count; i++)
        if (!test(worker, FIRST_KEEP + i, &keep, err))
            return false;
    for (uint32_t lane = 0; lane < count; lane++)
        seen[lane].facts = (lw_state_facts){
            .goal = goal >> lane & 1, .stay = stay >> lane & 1, .keep = keep >> lane & 1};
    return true;
}

static uint32_t first_entry(const lw_rows *rows, uint32_t lane)
{
    return lane ? rows->choice_end[lane - 1] : 0;
}

/* The weight of a lane's entries, or of those with an item's action. */
static double row_weight(const worker_state *worker, uint32_t lane, const lw_reward_item *item)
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
static double frequency(const worker_state *worker, const lw_reward_item *item, uint32_t lane)
{
    if (!item->on_transition || worker->all->payoff.kind == LW_PAYOFF_INSTANT)
        return !item->on_transition;
    return worker->draws[lane].total * row_weight(worker, lane, item) /
           row_weight(worker, lane, NULL);
}

static bool add_reward(const worker_state *worker, const compiled_expr *value, uint32_t lane,
                       double times, lw_state_facts *facts, lw_error *err)
{
    const lw_interpreter *machine = &worker->machine;
    const void *lanes = lw_interpreter_lanes(machine, value->code.value);
    double amount = lw_program_at(machine->program, value->code.value)->type == LW_LANE_int
                        ? ((const lw_lane_int *)lanes)[lane]
                        : ((const lw_lane_real *)lanes)[lane];
    facts->reward += times * amount;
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

static bool read_rewards(const worker_state *worker, uint32_t count, lw_step_facts *seen,
                         lw_error *err)
{
    const shared_state *all = worker->all;
    for (size_t i = 0; all->rewards && i < all->rewards->item_count; i++) {
        size_t guard = FIRST_KEEP + all->task->limits.keep_count + 2 * i;
        double times[LW_LANES];
        uint64_t lanes = 0;
        for (uint32_t lane = 0; lane < count; lane++) {
            times[lane] = frequency(worker, &all->rewards->items[i], lane);
            lanes |= (uint64_t)(times[lane] > 0) << lane;
        }
        const compiled_expr *value = expr_at(worker, guard + 1);
        if (!test(worker, guard, &lanes, err) || !check(worker, value, lanes, err))
            return false;
        for (uint32_t lane = 0; lane < count; lane++)
            if (lanes >> lane & 1 &&
                !add_reward(worker, value, lane, times[lane], &seen[lane].facts, err))
                return false;
    }
    return true;
}

static void pick_successor(const worker_state *worker, uint32_t lane, uint64_t *state,
                           gsl_rng *random)
{
    const lw_rows *rows = worker->rows;
    size_t taken =
        lw_pick_entry(lw_weights_values(worker->weights), rows->weight, first_entry(rows, lane),
                      rows->choice_end[lane], row_weight(worker, lane, NULL), random);
    lw_key_copy(state, rows->keys + taken * rows->words, rows->words);
}

static bool step(void *self, uint64_t *states, uint32_t count, gsl_rng *random, lw_step_facts *seen,
                 lw_error *err)
{
    worker_state *worker = self;
    const shared_state *all = worker->all;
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
        seen[lane].facts.final = worker->draws[lane].absorbing;
        seen[lane].deadlock = deadlocks >> lane & 1;
        pick_successor(worker, lane, states + (size_t)lane * rows->words, random);
    }
    return true;
}

static bool note_deadlock(void *self, const uint64_t *state, double value, lw_error *err)
{
    worker_state *worker = self;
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

static void add_expr(shared_state *all, const lw_expr *source)
{
    compiled_expr read = {source, source ? lw_compile(all->program, source)
                                         : (lw_compiled){LW_TRUE, LW_FALSE}};
    g_array_append_val(all->exprs, read);
}

static void compile_exprs(shared_state *all)
{
    const lw_task *task = all->task;
    const lw_expr *first, *last;
    lw_question_atoms(&task->question, &first, &last);
    add_expr(all, first);
    add_expr(all, last);
    for (uint32_t i = 0; i < task->limits.keep_count; i++)
        add_expr(all, task->limits.keeps[i]);
    for (uint32_t i = 0; all->rewards && i < all->rewards->item_count; i++) {
        add_expr(all, all->rewards->items[i].guard);
        add_expr(all, all->rewards->items[i].value);
    }
    size_t count = all->exprs->len;
    g_autofree lw_register *results = g_new(lw_register, 2 * count);
    for (size_t i = 0; i < count; i++) {
        results[2 * i] = g_array_index(all->exprs, compiled_expr, i).code.value;
        results[2 * i + 1] = g_array_index(all->exprs, compiled_expr, i).code.fails;
    }
    all->routine = lw_program_routine(all->program, results, 2 * count, true);
}

bool lw_simulate_on_the_fly(const lw_task *task, const lw_monte_carlo_options *options,
                            lw_monte_carlo_result *result, lw_error *err)
{
    const lw_eval_context *eval = &task->eval;
    const lw_layout *layout = eval->space->layout;
    const lw_model *model = layout->model;
    bool earns = task->question.rewards != NULL;
    g_autofree uint16_t *actions = earns ? g_new(uint16_t, model->action_count) : NULL;
    for (uint32_t i = 0; actions && i < model->action_count; i++)
        actions[i] = (uint16_t)i;
    g_autoptr(lw_program) program = lw_program_new(eval->space->context, layout, eval->constants);
    g_autoptr(GArray) exprs = g_array_new(false, false, sizeof(compiled_expr));
    shared_state all = {.task = task,
                        .payoff = lw_payoff_of_question(&task->question),
                        .generator =
                            lw_successors_new(eval->context, layout, eval->constants, NULL, NULL),
                        .actions = actions,
                        .rewards = earns ? &model->rewards[task->question.structure] : NULL,
                        .program = program,
                        .exprs = exprs};
    compile_exprs(&all);
    lw_simulator simulator = {&all,        layout->words, eval->size,    eval->space->states,
                              open_worker, step,          note_deadlock, close_worker};
    bool ok = lw_monte_carlo(eval->context, &simulator, &all.payoff, false, options, result, err);
    lw_successors_free(&all.generator);
    return ok;
}
