/* As for one requirement (untold.c), the worst of the instances' optima bounds the least margin
 * from above. A witness bounds it from below: the controller of one instance, evaluated at each. */
#include "oracles/prism/joint/witness.h"

#include <math.h>

#include "oracles/prism/joint/batch.h"
#include "oracles/prism/joint/evaluation.h"
#include "oracles/prism/joint/outcomes.h"

/* The first is best for the worst instance, and each next for the one that the last served worst.
 */
#define MAX_WITNESSES 3

/* Instances that one controller must serve. Other groups have other starts, which it can see. */
typedef struct {
    const lw_joint_node *node;
    size_t width; /* of a row of outcomes */
    size_t count;
    size_t *instances;
} group;

static const uint32_t *point_of(const lw_joint_node *node, size_t instance)
{
    return node->points + instance % node->point_count * node->prism->study->lattice->axis_count;
}

static lw_outcome *own_row(const group *in, size_t member)
{
    return in->node->outcomes + in->instances[member] * in->width;
}

static bool is_worse(const lw_outcome *a, const lw_outcome *b, size_t width)
{
    bool holds = lw_joint_verdict(a, width) == LW_HOLDS;
    if (holds != (lw_joint_verdict(b, width) == LW_HOLDS))
        return !holds;
    return lw_least_margin_bounds(a, width).least < lw_least_margin_bounds(b, width).least;
}

/* No controller has a greater least margin, if `optimum` is that of any instance's best. */
static double margin_limit(const lw_outcome *optimum, size_t width)
{
    return lw_least_margin_bounds(optimum, width).most - LW_JOINT_SLACK;
}

/* --- Witnesses --- */

typedef struct {
    const group *in;
    size_t origin, at, worst; /* members of the group */
    lw_joint_policies *policies;
    lw_outcome *rows; /* what it attains for each member */
    bool found;
} witness;

static void witness_clear(witness *own)
{
    g_clear_pointer(&own->policies, lw_joint_policies_free);
    lw_free(own->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(witness, witness_clear)

static bool attain(witness *own, lw_joint_problem *problem, lw_outcome *conjuncts, lw_error *err)
{
    g_auto(lw_joint_solution) solution = {0};
    if (own->at != own->origin)
        return lw_joint_read_thresholds(problem, problem->constants, &solution, err) &&
               lw_joint_policies_evaluate(own->policies, problem, solution.results, err) &&
               lw_joint_attained(problem, &solution, conjuncts, err);
    g_clear_pointer(&own->policies, lw_joint_policies_free);
    return lw_joint_solve(problem, problem->constants, &solution, err) &&
           lw_joint_outcomes(problem, &solution, conjuncts, err) &&
           lw_joint_policies_of(problem, &solution, &own->policies, err) &&
           (own->policies || lw_unsupported(err, LW_NOWHERE, "there is no controller"));
}

/* The optimum has been computed, so a refusal here is of the witness and not of the study. */
static bool visit_member(void *user, const lw_visited_model *model, lw_error *err)
{
    witness *own = user;
    const lw_prism_study *prism = own->in->node->prism;
    g_autofree lw_outcome *conjuncts = g_new0(lw_outcome, prism->conjuncts.count);
    g_auto(lw_joint_problem) problem = {0};
    own->found = lw_check_other_conjuncts(prism, model, false, conjuncts, err) &&
                 lw_joint_problem_init(&problem, prism, model->checker, model->points[0], err) &&
                 attain(own, &problem, conjuncts, err);
    for (uint32_t r = 0; own->found && r < own->in->width; r++)
        own->rows[own->at * own->in->width + r] =
            lw_requirement_outcome(&prism->conjuncts, conjuncts, r);
    return own->found || err->status == LW_UNSUPPORTED;
}

static bool build_witness(witness *own, lw_error *err)
{
    const group *in = own->in;
    const lw_joint_node *node = in->node;
    own->rows = LW_NEW(node->prism->study->context, lw_outcome, in->count * in->width, err);
    if (!own->rows)
        return false;
    own->found = true;
    own->worst = own->origin;
    for (size_t i = 0; own->found && i < in->count; i++) {
        own->at = (own->origin + i) % in->count;
        size_t instance = in->instances[own->at];
        lw_untold_select(node->cases, instance / node->point_count);
        if (!lw_prism_visit(node->prism, point_of(node, instance), 1, visit_member, own, err))
            return false;
        if (is_worse(own->rows + own->at * in->width, own->rows + own->worst * in->width,
                     in->width))
            own->worst = own->at;
    }
    return true;
}

static const lw_outcome *worst_row(const witness *own)
{
    return own->rows + own->worst * own->in->width;
}

/* Among cases, which are many, any witness that holds will do. */
static bool is_good_enough(const witness *own, const lw_outcome *optimum)
{
    if (!own->found)
        return false;
    size_t width = own->in->width;
    const lw_outcome *worst = worst_row(own);
    if (own->in->node->cases->count > 1)
        return lw_joint_verdict(worst, width) == LW_HOLDS;
    return lw_joint_verdict(worst, width) == lw_joint_verdict(optimum, width) &&
           lw_least_margin_bounds(worst, width).most >= margin_limit(optimum, width);
}

static bool find_witness(const group *in, size_t hardest, witness *best, lw_error *err)
{
    size_t origins[MAX_WITNESSES + 1] = {hardest};
    bool fresh = lw_can_witness_jointly(in->node->prism, in->node->cases->count > 1);
    for (int i = 0; fresh && i < MAX_WITNESSES && !is_good_enough(best, own_row(in, hardest));
         i++) {
        g_auto(witness) next = {in, .origin = origins[i]};
        if (!build_witness(&next, err))
            return false;
        fresh = next.found;
        origins[i + 1] = next.worst;
        for (int j = 0; j <= i; j++)
            fresh &= origins[j] != next.worst;
        if (next.found &&
            (!best->found || is_worse(worst_row(best), worst_row(&next), in->width))) {
            witness_clear(best);
            *best = next;
            next = (witness){0};
        }
    }
    return true;
}

/* --- Outcomes --- */

/* Without a witness, only the side of the optimum is known. */
static void forget_attained(lw_outcome *row, size_t width)
{
    for (lw_outcome *outcome = row; outcome < row + width; outcome++) {
        if (!outcome->joint)
            continue;
        if (outcome->at_most)
            outcome->upper = INFINITY;
        else
            outcome->lower = outcome->threshold > 0 ? 0 : -INFINITY;
        outcome->precise = false;
        if (outcome->verdict == LW_HOLDS)
            outcome->verdict = LW_UNDECIDED;
    }
}

/* `optimum` bounds the least margin of any one controller. */
static void take_attained(lw_outcome *row, const lw_outcome *attained, size_t width, bool refuted,
                          double optimum)
{
    lw_verdict own = lw_joint_verdict(row, width), shown = lw_joint_verdict(attained, width);
    for (size_t r = 0; r < width; r++) {
        double work = 2 * row[r].work; /* the witness is evaluated too */
        if (row[r].joint) {
            row[r] = attained[r];
            row[r].work = work;
        }
    }
    if (own == LW_FAILS || (shown == LW_FAILS && !refuted))
        lw_joint_impose_verdict(row, width, own == LW_FAILS ? LW_FAILS : LW_UNDECIDED);
    lw_joint_widen(row, width, optimum);
}

static bool serve_group(const group *in, bool verdict_only, size_t *origin, lw_error *err)
{
    *origin = in->instances[0];
    if (in->count == 1)
        return true;
    size_t hardest = 0;
    bool refuted = false;
    for (size_t i = 0; i < in->count; i++) {
        refuted |= lw_joint_verdict(own_row(in, i), in->width) == LW_FAILS;
        if (is_worse(own_row(in, i), own_row(in, hardest), in->width))
            hardest = i;
    }
    if (refuted && in->node->cases->count > 1)
        return true;
    g_auto(witness) best = {0};
    if (!(refuted && verdict_only) && !find_witness(in, hardest, &best, err))
        return false;
    double optimum = margin_limit(own_row(in, hardest), in->width);
    *origin = best.found ? in->instances[best.origin] : SIZE_MAX;
    for (size_t i = 0; i < in->count; i++) {
        if (best.found)
            take_attained(own_row(in, i), best.rows + i * in->width, in->width, refuted, optimum);
        else
            forget_attained(own_row(in, i), in->width);
    }
    return true;
}

/* --- Instances --- */

/* The instance that has the hardest value of each dominated axis, and is otherwise the same. */
static size_t hardest_instance(const lw_joint_node *node, size_t instance)
{
    const lw_prism_study *prism = node->prism;
    const lw_lattice *lattice = prism->study->lattice;
    const uint32_t *point = point_of(node, instance);
    size_t index = instance / node->point_count;
    for (uint32_t axis = 0; axis < lattice->axis_count; axis++)
        if (prism->untold_axes >> axis & 1)
            index = index * lattice->axes[axis].size +
                    (prism->dominated_axes >> axis & 1 ? prism->hardest[axis] : point[axis]);
    return index;
}

/* The controller for the hardest values attains at least as much at the others. */
static void inherit(lw_outcome *row, const lw_outcome *hardest, size_t width)
{
    for (size_t r = 0; r < width; r++)
        if (row[r].joint &&
            (row[r].verdict != LW_HOLDS || !row[r].precise || row[r].joint != hardest[r].joint ||
             lw_relative_margin_bounds(&row[r]).least < lw_relative_margin(&hardest[r])))
            row[r] = hardest[r];
}

bool lw_joint_serve_all(const lw_joint_node *node, bool verdict_only, size_t *origins,
                        lw_error *err)
{
    const lw_prism_study *prism = node->prism;
    size_t count = node->point_count * node->cases->count;
    LW_AUTO size_t *instances = LW_NEW(prism->study->context, size_t, count, err);
    LW_AUTO bool *served = LW_NEW(prism->study->context, bool, count, err);
    if (!instances || !served)
        return false;
    group in = {node, prism->study->lattice->requirement_count, 0, instances};
    uint32_t seen = prism->untold_axes & ~prism->contested_axes;
    for (size_t first = 0, origin; first < node->point_count; first++) {
        if (served[first] || hardest_instance(node, first) != first)
            continue;
        in.count = 0;
        for (size_t i = first; i < count; i++)
            if (lw_compare_along(seen, point_of(node, first), point_of(node, i)) == 0)
                served[instances[in.count++] = i] = true;
        if (!serve_group(&in, verdict_only, &origin, err))
            return false;
        for (size_t i = 0; origins && i < in.count; i++)
            origins[instances[i]] = origin;
    }
    for (size_t i = 0; i < count; i++) {
        size_t hardest = hardest_instance(node, i);
        if (hardest == i)
            continue;
        inherit(node->outcomes + i * in.width, node->outcomes + hardest * in.width, in.width);
        if (origins)
            origins[i] = origins[hardest];
    }
    return true;
}
