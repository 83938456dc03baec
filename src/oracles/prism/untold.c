/* The best single controller for several mdps is NP-hard to find, so this bounds its value. The
 * worst of the optima bounds it from one side. The other bound is a witness: a controller that is
 * optimal for one value, is completed for the situations that only other values lead to, and is
 * evaluated at each. */
#include "oracles/prism/untold.h"

#include <math.h>

#include "controllers/policy_evaluation.h"
#include "oracles/prism/batch/visit.h"
#include "oracles/prism/reachable.h"

/* The first is optimal for the worst value, and each next for the one that the last served worst.
 */
#define MOST_WITNESSES 3
/* Of the product with a counter. */
#define MOST_UNFOLDED 4000000

/* Which axes matter */

static bool reads_start_or_reach(const lw_expr *expr)
{
    bool found = expr && (expr->op == LW_OP_INITIAL || expr->op == LW_OP_FILTER);
    for (uint32_t i = 0; expr && !found && i < expr->count; i++)
        found = reads_start_or_reach(expr->args[i]);
    return found;
}

/* The axes that change the truth of an expression in a state that does not show them. */
static uint32_t axes_of(const lw_prism_study *prism, const lw_expr *expr)
{
    return lw_binding_axes_of(prism->binding, expr) |
           (reads_start_or_reach(expr) ? prism->graph_axes : 0);
}

static uint32_t axes_of_all(const lw_prism_study *prism, const lw_expr *const *list, uint32_t count)
{
    uint32_t axes = 0;
    for (uint32_t i = 0; i < count; i++)
        axes |= axes_of(prism, list[i]);
    return axes;
}

static bool reads_rewards(const lw_expr *expr)
{
    bool found = expr->op == LW_OP_REWARD || (expr->details && expr->details->reward_bound_count);
    for (uint32_t i = 0; !found && expr->reads & LW_READS_OPERATOR && i < expr->count; i++)
        found = reads_rewards(expr->args[i]);
    return found;
}

/* Those that may change which choices `enforce` leaves. */
static uint32_t enforcing_axes(const lw_prism_study *prism)
{
    if (!prism->enforce_count)
        return 0;
    uint32_t axes = axes_of_all(prism, prism->enforces, prism->enforce_count) |
                    (lw_reach_axes(prism) & (prism->step_axes | prism->weight_axes));
    for (uint32_t i = 0; i < prism->enforce_count; i++)
        if (prism->enforces[i]->reads & LW_READS_OPERATOR)
            axes |= prism->weight_axes | prism->reward_axes;
    return axes;
}

/* Those that may change which controller is best. An optimal one is so from every start, and for
 * every threshold. */
static uint32_t contested_axes(const lw_prism_study *prism, const lw_existential *atom)
{
    if (atom->objective != prism->atoms.items->objective)
        return axes_of(prism, prism->requirements[atom->requirement]) |
               axes_of(prism, prism->requirements[prism->atoms.items->requirement]) |
               prism->step_axes | prism->weight_axes | prism->reward_axes |
               axes_of_all(prism, prism->keeps, prism->keep_count);
    if (atom->objective == LW_OBJECTIVE_POSSIBLE)
        return 0;
    return axes_of(prism, atom->query->args[0]) |
           axes_of(prism, atom->query->details->reward_number) | prism->step_axes |
           prism->weight_axes | (reads_rewards(atom->query) ? prism->reward_axes : 0) |
           axes_of_all(prism, prism->keeps, prism->keep_count);
}

/* The controller of an ability is not told the value either. One for an E may pick at random. */
static uint32_t ability_axes(const lw_prism_study *prism, uint32_t requirement)
{
    const lw_expr *ability = prism->atoms.abilities[requirement];
    if (!ability || !lw_is_quantitative(ability))
        return 0;
    const lw_expr *whole = prism->requirements[requirement];
    uint32_t axes = axes_of(prism, lw_is_quantitative(whole) ? whole->args[0] : whole) |
                    prism->step_axes | prism->weight_axes |
                    (reads_rewards(whole) ? prism->reward_axes : 0);
    return axes & prism->untold_axes & ~prism->dominated_axes;
}

void lw_untold_plan(lw_prism_study *prism)
{
    lw_open_study *study = prism->study;
    if (!lw_has_choices(prism->model))
        return;
    for (uint32_t i = 0; i < study->lattice->axis_count; i++)
        if (lw_axis_is_untold(study, i))
            prism->untold_axes |= 1U << i;
    uint32_t contested = prism->untold_axes ? enforcing_axes(prism) : 0;
    for (uint32_t i = 0; prism->untold_axes && i < prism->atoms.count; i++)
        contested |= contested_axes(prism, &prism->atoms.items[i]);
    for (uint32_t i = 0; i < study->lattice->requirement_count; i++)
        contested |= ability_axes(prism, i);
    prism->needs_witness = contested & prism->untold_axes & ~prism->dominated_axes;
    if (!prism->needs_witness)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(study->apart_axes); i++)
        study->apart_axes[i] &= ~prism->untold_axes;
    for (uint32_t i = 0; i < study->lattice->axis_count; i++)
        if ((contested & prism->untold_axes) >> i & 1)
            g_ptr_array_add(study->notes,
                            g_strdup_printf("one controller must serve every value of %s, as that "
                                            "is not marked 'known'",
                                            study->lattice->axes[i].name));
}

/* Where all requirements are about every controller, there must still be one that obeys `enforce`.
 */
bool lw_needs_witness(const lw_prism_study *prism, uint32_t requirement)
{
    if (!prism->needs_witness)
        return false;
    bool found = ability_axes(prism, requirement) || (!prism->atoms.count && prism->enforce_count);
    for (uint32_t i = 0; i < prism->atoms.count; i++)
        found |= prism->atoms.items[i].requirement == requirement;
    return found;
}

/* Whether a controller that meets the atom is a witness, and one can be sought. The states of a
 * swarm or a pta are abstractions, which differ between values. */
static bool can_witness(const lw_prism_study *prism, const lw_existential *atom)
{
    const lw_existentials *atoms = &prism->atoms;
    uint32_t path_axes = axes_of(prism, atom->query->args[0]);
    return atom->claim && !ability_axes(prism, atom->requirement) &&
           (atoms->count == 1 || atom->sufficient) &&
           atoms->items[0].requirement == atoms->items[atoms->count - 1].requirement &&
           !prism->source.build && prism->model->kind == LW_MODEL_MDP &&
           !((enforcing_axes(prism) | (prism->enforce_count ? path_axes : 0)) & prism->untold_axes);
}

/* Witnesses */

/* The points of one node, with the optimal outcomes of one requirement. */
typedef struct {
    const lw_prism_study *prism;
    uint32_t requirement;
    size_t count;
    const uint32_t *points;
    lw_outcome *outcomes; /* `stride` apart */
    size_t stride;
} node;

typedef struct {
    const lw_prism_study *prism;
    const lw_existential *atom;
    lw_decisions decisions;
    lw_outcome *attained; /* at each point */
    size_t at, worst;
    bool found;
} witness;

static void witness_clear(witness *own)
{
    lw_decisions_clear(&own->decisions);
    lw_free(own->attained);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(witness, witness_clear)

static double margin_of(const lw_outcome *outcome, double value)
{
    if (value == outcome->threshold) /* both may be infinite */
        return 0;
    return outcome->at_most ? outcome->threshold - value : value - outcome->threshold;
}

static bool is_worse(const lw_outcome *a, const lw_outcome *b)
{
    if ((a->verdict == LW_HOLDS) != (b->verdict == LW_HOLDS))
        return b->verdict == LW_HOLDS;
    return a->numeric && margin_of(a, a->value) < margin_of(b, b->value);
}

static size_t find_worst(const lw_outcome *outcomes, size_t count, size_t stride)
{
    size_t worst = 0;
    for (size_t i = 1; i < count; i++)
        if (is_worse(&outcomes[i * stride], &outcomes[worst * stride]))
            worst = i;
    return worst;
}

/* An automaton must read the same at every value. */
static bool has_one_automaton(const lw_prism_study *prism, const lw_question *question)
{
    uint32_t axes =
        axes_of(prism, question->path) | axes_of_all(prism, prism->keeps, prism->keep_count);
    bool weighted = lw_reads_weights(question->path);
    for (uint32_t i = 0; i < prism->keep_count; i++)
        weighted |= lw_reads_weights(prism->keeps[i]);
    return question->kind != LW_QUESTION_PRODUCT || (!weighted && !(axes & prism->untold_axes));
}

static bool follow_witness(witness *own, lw_task *task, lw_error *err)
{
    if (!has_one_automaton(own->prism, &task->question))
        return lw_unsupported(err, LW_NOWHERE, "the controller's memory depends on the value");
    g_auto(lw_synthesis) control = {0};
    task->question.decisions = &own->decisions;
    return lw_synthesis_init(&control, &task->question, task->starts, MOST_UNFOLDED, err) &&
           lw_policy_outcome(&control, task, &own->attained[own->at], err) &&
           lw_decisions_extend(&own->decisions, &control, err);
}

/* The optimum has been computed, so a refusal here is of the witness and not of the study. */
static bool visit_point(void *user, const lw_visited_model *instance, lw_error *err)
{
    witness *own = user;
    lw_constants *constants = lw_binding_constants(own->prism->binding, instance->points[0], err);
    if (!constants)
        return false;
    lw_request request = lw_prism_request(own->prism, constants, own->atom->requirement);
    request.mean &= lw_is_quantitative(request.requirement);
    request.requirement = own->atom->claim;
    lw_task task;
    lw_checker_trim(instance->checker);
    own->found =
        lw_task_init(&task, instance->checker, &request, err) && follow_witness(own, &task, err);
    lw_task_clear(&task);
    lw_constants_free(constants);
    return own->found || err->status == LW_UNSUPPORTED || err->status == LW_BAD_INPUT;
}

/* `own->at` is the point for which it is optimal. */
static bool build_witness(const node *in, witness *own, lw_error *err)
{
    const lw_open_study *study = in->prism->study;
    own->attained = LW_NEW(study->context, lw_outcome, in->count, err);
    if (!own->attained)
        return false;
    own->found = true;
    for (size_t i = 0; own->found && i < in->count; i++, own->at = (own->at + 1) % in->count)
        if (!lw_prism_visit(in->prism, in->points + own->at * study->lattice->axis_count, 1,
                            visit_point, own, err))
            return false;
    own->worst = find_worst(own->attained, in->count, 1);
    return true;
}

/* Widens the bounds of what is attained to the margin that no controller passes. */
static lw_outcome up_to_optimum(lw_outcome attained, const lw_outcome *optimum)
{
    double shift =
        attained.threshold == optimum->threshold ? 0 : attained.threshold - optimum->threshold;
    if (attained.at_most)
        attained.lower = fmin(attained.lower, optimum->lower + shift);
    else
        attained.upper = fmax(attained.upper, optimum->upper + shift);
    attained.precise &= lw_bounds_precise((lw_bounds){attained.lower, attained.upper});
    return attained;
}

static bool is_unbeatable(const witness *own, const lw_outcome *optimum)
{
    if (!own->found)
        return false;
    const lw_outcome *worst = &own->attained[own->worst];
    if (!optimum->numeric)
        return worst->verdict == LW_HOLDS;
    return worst->verdict == optimum->verdict && up_to_optimum(*worst, optimum).precise;
}

static bool find_witness(const node *in, witness *best, lw_error *err)
{
    const lw_existentials *atoms = &in->prism->atoms;
    size_t hardest = find_worst(in->outcomes, in->count, in->stride);
    const lw_outcome *optimum = &in->outcomes[hardest * in->stride];
    for (const lw_existential *atom = atoms->items; atom < atoms->items + atoms->count; atom++) {
        size_t first[MOST_WITNESSES + 1] = {hardest};
        bool fresh = atom->requirement == in->requirement && can_witness(in->prism, atom);
        for (int i = 0; fresh && i < MOST_WITNESSES && !is_unbeatable(best, optimum); i++) {
            g_auto(witness) next = {in->prism, atom, .at = first[i]};
            if (!build_witness(in, &next, err))
                return false;
            fresh = next.found;
            first[i + 1] = next.worst;
            for (int j = 0; j <= i; j++)
                fresh &= first[j] != next.worst;
            if (next.found && (!best->found || is_worse(&best->attained[best->worst],
                                                        &next.attained[next.worst]))) {
                witness_clear(best);
                *best = next;
                next = (witness){0};
            }
        }
    }
    return true;
}

/* Outcomes */

/* Without a witness, only the side of the optimum is known. */
static void forget_attained(const node *in, lw_outcome *outcome)
{
    if (!outcome->numeric || (!in->prism->atoms.count && !ability_axes(in->prism, in->requirement)))
        return;
    lw_enclosure range = {0, 1};
    if (in->prism->requirements[in->requirement]->op == LW_OP_REWARD)
        range = (lw_enclosure){-INFINITY, INFINITY};
    if (outcome->at_most)
        outcome->upper = range.high;
    else
        outcome->lower = range.low;
    outcome->precise &= lw_bounds_precise((lw_bounds){outcome->lower, outcome->upper});
}

static bool judge_node(const node *in, bool verdict_only, lw_error *err)
{
    lw_outcome optimum = in->outcomes[find_worst(in->outcomes, in->count, in->stride) * in->stride];
    lw_verdict unmet = LW_UNDECIDED;
    for (size_t i = 0; i < in->count; i++)
        if (in->outcomes[i * in->stride].verdict == LW_FAILS)
            unmet = LW_FAILS;
    g_auto(witness) best = {0};
    if ((unmet != LW_FAILS || (optimum.numeric && !verdict_only)) && !find_witness(in, &best, err))
        return false;
    const lw_existentials *atoms = &in->prism->atoms;
    bool randomises =
        atoms->count == 1 && atoms->items->possibility && !ability_axes(in->prism, in->requirement);
    for (size_t i = 0; i < in->count; i++) {
        lw_outcome *outcome = &in->outcomes[i * in->stride];
        lw_verdict verdict = outcome->verdict;
        double work = outcome->work * (best.found ? 2 : 1); /* the witness is evaluated too */
        if (verdict != LW_FAILS && !randomises &&
            !(best.found && best.attained[i].verdict == LW_HOLDS))
            verdict = best.found ? unmet : LW_UNDECIDED;
        if (!best.found)
            forget_attained(in, outcome);
        else if (outcome->numeric)
            *outcome = up_to_optimum(best.attained[i], &optimum);
        outcome->verdict = verdict;
        outcome->work = work;
    }
    return true;
}

/* Some nodes, each with all its points and their optimal outcomes. */
typedef struct {
    size_t count, cases;
    uint32_t *points;
    lw_outcome *outcomes;
    size_t *row_of; /* for each point that was given */
} completion;

static void completion_clear(completion *all)
{
    lw_free(all->points);
    lw_free(all->outcomes);
    lw_free(all->row_of);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(completion, completion_clear)

static int compare_nodes(const void *a, const void *b, void *axes)
{
    return lw_compare_along(*(const uint32_t *)axes, *(const uint32_t *const *)a,
                            *(const uint32_t *const *)b);
}

static bool add_node(completion *all, const lw_prism_study *prism, const uint32_t *point,
                     lw_error *err)
{
    const lw_lattice *lattice = prism->study->lattice;
    size_t width = lattice->axis_count;
    if (!LW_RESERVE(prism->study->context, all->points, (all->count + 1) * all->cases * width, err))
        return false;
    uint32_t *row = all->points + all->count++ * all->cases * width;
    for (size_t index = 0; index < all->cases; index++, row += width) {
        size_t rest = index;
        for (size_t i = width; i-- > 0;) {
            size_t size = prism->untold_axes >> i & 1 ? lattice->axes[i].size : 0;
            row[i] = size ? rest % size : point[i];
            rest /= MAX(size, 1);
        }
    }
    return true;
}

/* A batch may have only some points of a node, but its outcomes must be about one controller. The
 * optima are computed in full, so that the same witness is found whatever was asked. */
static bool complete(completion *all, const lw_prism_study *prism, lw_oracle optimal,
                     const uint32_t *points, size_t count, lw_error *err)
{
    lw_context *context = prism->study->context;
    const lw_lattice *lattice = prism->study->lattice;
    uint32_t seen = lw_lattice_all_axes(lattice) & ~prism->untold_axes;
    all->cases = lw_lattice_points_along(lattice, prism->untold_axes);
    LW_AUTO const uint32_t **sorted = LW_NEW(context, const uint32_t *, count, err);
    if (!sorted || !(all->row_of = LW_NEW(context, size_t, count, err)))
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = points + i * lattice->axis_count;
    qsort_r(sorted, count, sizeof *sorted, compare_nodes, &seen);
    for (size_t i = 0; i < count; i++) {
        if ((i == 0 || lw_compare_along(seen, sorted[i - 1], sorted[i]) != 0) &&
            !add_node(all, prism, sorted[i], err))
            return false;
        size_t row = all->count - 1;
        for (uint32_t axis = 0; axis < lattice->axis_count; axis++)
            if (prism->untold_axes >> axis & 1)
                row = row * lattice->axes[axis].size + sorted[i][axis];
        all->row_of[(size_t)(sorted[i] - points) / lattice->axis_count] = row;
    }
    size_t rows = all->count * all->cases;
    all->outcomes = LW_NEW(context, lw_outcome, rows * lattice->requirement_count, err);
    return all->outcomes &&
           optimal.evaluate(optimal.self, &(lw_batch){rows, all->points, false, all->outcomes},
                            err);
}

static node node_at(const completion *all, const lw_prism_study *prism, size_t index,
                    uint32_t requirement)
{
    const lw_lattice *lattice = prism->study->lattice;
    size_t row = index * all->cases, stride = lattice->requirement_count;
    return (node){prism,
                  requirement,
                  all->cases,
                  all->points + row * lattice->axis_count,
                  all->outcomes + row * stride + requirement,
                  stride};
}

bool lw_untold_evaluate(const lw_prism_study *prism, lw_oracle optimal, const lw_batch *batch,
                        lw_error *err)
{
    if (!prism->needs_witness)
        return optimal.evaluate(optimal.self, batch, err);
    g_auto(completion) all = {0};
    if (!complete(&all, prism, optimal, batch->points, batch->count, err))
        return false;
    uint32_t width = prism->study->lattice->requirement_count;
    for (uint32_t requirement = 0; requirement < width; requirement++) {
        for (size_t i = 0; lw_needs_witness(prism, requirement) && i < all.count; i++) {
            node each = node_at(&all, prism, i, requirement);
            if (!judge_node(&each, batch->verdict_only, err))
                return false;
        }
    }
    for (size_t i = 0; i < batch->count; i++)
        memcpy(batch->outcomes + i * width, all.outcomes + all.row_of[i] * width,
               width * sizeof *all.outcomes);
    return true;
}

bool lw_untold_controller(const lw_prism_study *prism, uint32_t requirement, const uint32_t *point,
                          lw_decisions *controller, bool *found, lw_error *err)
{
    *found = false;
    if (!lw_needs_witness(prism, requirement) || prism->source.build ||
        !lw_is_quantitative(prism->requirements[requirement]))
        return true;
    g_auto(completion) all = {0};
    g_auto(witness) best = {0};
    if (!complete(&all, prism, (lw_oracle){(void *)prism, lw_prism_optimise, NULL}, point, 1, err))
        return false;
    node only = node_at(&all, prism, 0, requirement);
    if (!find_witness(&only, &best, err))
        return false;
    *found = best.found;
    *controller = best.decisions;
    best.decisions = (lw_decisions){0};
    return true;
}
