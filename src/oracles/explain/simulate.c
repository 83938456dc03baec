/* Statistical checking of a node or of properties. */
#include "controllers/simulation/on_the_fly.h"
#include "oracles/explain/commands.h"
#include "oracles/explain/property_set.h"
#include "oracles/explain/starts.h"
#include "oracles/prism/untold.h"

enum { DEFAULT_RUNS = 100000, DEFAULT_STEPS = 10000 };
#define DEFAULT_CONFIDENCE 0.99

typedef struct {
    lw_property_set *properties;
    size_t index;
    const lw_simulation *options;
    lw_simulated_fn *receive;
    void *user;
    bool probed, large;
} simulator;

static lw_monte_carlo_options monte_carlo_options(const lw_simulation *options,
                                                  const lw_question *question)
{
    lw_monte_carlo_options sampling = {
        options->runs ? options->runs : DEFAULT_RUNS, options->steps, options->seed,
        options->confidence != 0 ? options->confidence : DEFAULT_CONFIDENCE};
    double bound = question->kind == LW_QUESTION_BOUNDED && lw_question_counts_steps(question)
                       ? mpq_get_d(question->to.value)
                       : 0;
    if (!sampling.steps)
        sampling.steps = (uint64_t)fmax(DEFAULT_STEPS, bound);
    return sampling;
}

/* Where one controller must serve all values of a `forall` and the node is undecided, the runs are
 * those of a controller that may not be the best, or of one that is told the value. They decide
 * nothing. */
static bool lacks_witness(const lw_property_set *properties, size_t index)
{
    return properties->cases && lw_needs_witness(properties->prism, (uint32_t)index) &&
           properties->cases[index].outcome.verdict == LW_UNDECIDED;
}

/* `start` is LW_NONE if runs start anywhere. One that is `stranded` fails whatever its value. */
static void report(const simulator *in, const lw_task *task, const lw_monte_carlo_options *sampling,
                   const lw_monte_carlo_result *result, uint32_t start, double computed,
                   bool stranded)
{
    const lw_property *property = &in->properties->items[in->index];
    const lw_details *details = property->expr->details;
    g_autofree char *point = lw_property_set_worst_point(in->properties, in->index);
    g_autofree char *state = start == LW_NONE ? NULL : lw_space_describe(task->eval.space, start);
    lw_simulated estimate = {.name = property->name,
                             .property = property->text,
                             .at = point,
                             .start = state,
                             .runs = sampling->runs,
                             .steps = sampling->steps,
                             .seed = sampling->seed,
                             .cut_off = result->cut_off,
                             .value = result->estimate,
                             .lower = result->lower,
                             .upper = result->upper,
                             .confidence = sampling->confidence,
                             .computed = computed,
                             .has_threshold = details->threshold != NULL};
    if (details->threshold)
        estimate.verdict = lw_order_verdict(
            lw_value_order(&(lw_value){.bounds = {result->lower, result->upper}}, &task->threshold),
            lw_comparator_orders(details->comparison));
    if (stranded)
        estimate.verdict = LW_FAILS;
    estimate.controlled = in->properties->subject->controller != NULL;
    estimate.unanswered = in->properties->unanswered;
    estimate.lacks_controller = lacks_witness(in->properties, in->index);
    if (estimate.lacks_controller)
        estimate.verdict = LW_UNDECIDED;
    in->receive(in->user, &estimate);
}

static bool simulate_built(void *user, const lw_task *task, const lw_decisions *controller,
                           lw_error *err)
{
    const simulator *in = user;
    g_auto(lw_starts) starts = {0};
    if (!lw_starts_evaluate(&starts, task, controller, err))
        return false;
    g_autoptr(lw_induced_chain) chain =
        lw_optimal_chain(&task->question, task->starts, controller, LW_NONE, err);
    lw_monte_carlo_options sampling = monte_carlo_options(in->options, &task->question);
    lw_start from = starts.items[0];
    if (task->request->mean && starts.count > 1)
        from = (lw_start){.state = LW_NONE, .index = LW_NONE, .value = starts.mean};
    lw_monte_carlo_result result;
    if (!chain || !lw_simulate_chain(chain, from.index, &sampling, &result, err))
        return false;
    report(in, task, &sampling, &result, from.state, from.value,
           !task->request->mean && chain->states[from.index].stranded);
    return true;
}

static bool simulate_if_large(simulator *in, const lw_task *task, bool *done, lw_error *err)
{
    const lw_eval_context *eval = &task->eval;
    if (!in->probed &&
        !lw_model_is_large(eval->context, eval->space->model, eval->constants, &in->large, err))
        return false;
    in->probed = true;
    if (!in->large)
        return true;
    lw_monte_carlo_options sampling = monte_carlo_options(in->options, &task->question);
    lw_monte_carlo_result result;
    *done = lw_simulate_on_the_fly(task, &sampling, &result, err);
    if (*done)
        report(in, task, &sampling, &result, eval->size > 1 ? LW_NONE : 0, NAN, false);
    return *done;
}

static bool fall_back_to_building(const simulator *in, const char *needs_states, lw_error *err)
{
    return in->options->building != LW_BUILD_NEVER ||
           lw_unsupported(err, in->properties->items[in->index].where,
                          "%s needs the model's states to be built", needs_states);
}

static bool try_request(simulator *in, const lw_request *request, bool *done, lw_error *err)
{
    const lw_model *model = in->properties->model;
    const char *needs_states = lw_request_needs_states(model, request);
    if (needs_states)
        return fall_back_to_building(in, needs_states, err);
    lw_space *stub =
        lw_initial_states_space(in->properties->subject->context, model, request->constants, err);
    lw_checker *checker = stub ? lw_checker_new(stub, err) : NULL;
    lw_task task = {0};
    bool ok = checker && lw_task_init(&task, checker, request, err);
    needs_states = ok ? lw_task_needs_states(&task) : NULL;
    ok = ok && (needs_states ? fall_back_to_building(in, needs_states, err)
                             : simulate_if_large(in, &task, done, err));
    lw_task_clear(&task);
    lw_checker_free(checker);
    lw_space_free(stub);
    return ok;
}

/* Sets `*done` unless the states are to be built. */
static bool try_on_the_fly(simulator *in, bool *done, lw_error *err)
{
    const lw_property_set *properties = in->properties;
    const lw_subject *subject = properties->subject;
    if (in->options->building == LW_BUILD_ALWAYS || properties->cases || properties->checker)
        return true;
    for (uint32_t i = 0; subject->study && i < subject->study->lattice->axis_count; i++)
        if (subject->point[i] == LW_ANY_POSITION)
            return fall_back_to_building(in, "the worst of a 'forall' that --at leaves open", err);
    lw_constants *own = properties->prism
                            ? lw_binding_constants(properties->prism->binding, subject->point, err)
                            : NULL;
    if (properties->prism && !own)
        return false;
    lw_request request =
        lw_property_set_request(properties, in->index, own ? own : properties->in.constants);
    bool ok = try_request(in, &request, done, err);
    lw_constants_free(own);
    return ok;
}

static bool simulate_property(simulator *in, lw_error *err)
{
    bool done = false;
    return try_on_the_fly(in, &done, err) &&
           (done || lw_property_set_visit(in->properties, in->index, simulate_built, in, err));
}

static bool can_simulate(const lw_expr *expr)
{
    return expr->op == LW_OP_PROBABILITY ||
           (expr->op == LW_OP_REWARD && expr->args[0]->op != LW_OP_LONG_RUN);
}

#define ONLY_SOME                                                                                  \
    "only a probability, or a reward other than a long-run one, can be estimated from finite runs"

bool lw_prism_simulate(const lw_subject *subject, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err)
{
    g_auto(lw_property_set) properties;
    if (!lw_property_set_open(&properties, subject, err) ||
        !lw_property_set_require_any(&properties, err))
        return false;
    lw_property_set_split_multi(&properties);
    bool never = simulation->building == LW_BUILD_NEVER;
    simulator in = {&properties, 0, simulation, receive, user, never, never};
    if (simulation->requirement &&
        !lw_property_set_find(&properties, simulation->requirement, &in.index, err))
        return false;
    size_t end = simulation->requirement ? in.index + 1 : properties.count;
    while (end < properties.count &&
           g_strcmp0(properties.items[end].name, simulation->requirement) == 0)
        end++;
    bool any = false;
    for (size_t i = in.index; i < end; i++)
        any |= can_simulate(properties.items[i].expr);
    if (!any)
        return lw_unsupported(err, properties.items[in.index].where, ONLY_SOME);
    for (; in.index < end; in.index++) {
        if (!can_simulate(properties.items[in.index].expr))
            lw_warn(subject->context, properties.items[in.index].where,
                    "this is left out: " ONLY_SOME);
        else if (!simulate_property(&in, err))
            return false;
    }
    return true;
}
