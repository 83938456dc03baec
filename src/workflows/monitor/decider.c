#include "workflows/monitor/decider.h"

#include "base/memory.h"
#include "search/outcome.h"
#include "search/search.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_findings, lw_findings_free)

/* `forall` axes get the position `filler`. */
static void copy_node(const lw_lattice *lattice, uint32_t *to, const uint32_t *from,
                      uint32_t filler)
{
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        to[i] = lattice->axes[i].role == LW_AXIS_FORALL ? filler : from[i];
}

static bool is_same_node(const lw_lattice *lattice, const uint32_t *a, const uint32_t *b)
{
    return lw_compare_along(lw_lattice_node_axes(lattice), a, b) == 0;
}

static bool add_hint(lw_decider *judge, const uint32_t *point, lw_error *err)
{
    size_t width = judge->lattice.axis_count;
    if (!LW_RESERVE(judge->context, judge->hints, (judge->hint_count + 1) * width + 1, err))
        return false;
    copy_node(&judge->lattice, judge->hints + judge->hint_count++ * width, point, 0);
    return true;
}

/* Whether no neighbour's verdict implies that of the node. */
static bool is_in_certificate(const lw_findings *findings, const lw_node *node)
{
    const lw_lattice *lattice = findings->lattice;
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        const lw_axis *axis = &lattice->axes[i];
        if (axis->ground == LW_GROUND_NONE)
            continue;
        uint32_t point[LW_MAX_AXES], next[LW_MAX_NAMED_VALUES];
        copy_node(lattice, point, node->point, 0);
        uint32_t count = node->verdict == LW_HOLDS ? lw_axis_next_stronger(axis, point[i], next)
                                                   : lw_axis_next_weaker(axis, point[i], next);
        for (uint32_t j = 0; j < count; j++) {
            point[i] = next[j];
            if (lw_findings_verdict(findings, point) == node->verdict)
                return false;
        }
    }
    return true;
}

/* While the frontier stays, its certificate is all that is computed, and in one batch. */
static lw_findings *search(lw_decider *judge, lw_trial trial, lw_error *err)
{
    if (judge->in_force && !add_hint(judge, judge->node, err))
        return NULL;
    lw_oracle oracle = lw_trial_oracle(&trial);
    lw_search_options options = {
        .bisect_only = true, .hints = judge->hints, .hint_count = judge->hint_count};
    g_autoptr(lw_findings) found =
        lw_search_frontier(judge->context, &judge->lattice, &oracle, &options, err);
    judge->hint_count = 0;
    for (size_t i = 0; found && i < found->node_count; i++)
        if (is_in_certificate(found, &found->nodes[i]) &&
            !add_hint(judge, found->nodes[i].point, err))
            return NULL;
    return g_steal_pointer(&found);
}

/* Computes up to two nodes, with one row of values. Either may be NULL. */
static lw_findings *compute(lw_decider *judge, const double *values, const uint32_t *first,
                            const uint32_t *second, lw_error *err)
{
    uint32_t points[2 * LW_MAX_AXES];
    size_t count = 0;
    if (first)
        copy_node(&judge->lattice, points + count++ * judge->lattice.axis_count, first, 0);
    if (second)
        copy_node(&judge->lattice, points + count++ * judge->lattice.axis_count, second, 0);
    lw_trial trial = {&judge->bench, values, 1};
    lw_oracle oracle = lw_trial_oracle(&trial);
    return lw_search_nodes(judge->context, &judge->lattice, &oracle, points, count, err);
}

static lw_outcome outcome_at(const lw_findings *findings, const uint32_t *point)
{
    const lw_node *node = lw_findings_node(findings, point);
    return node->outcomes[node->binding];
}

/* Whether some requirement is certain to fare better at the point in `a` than in `b`. */
static bool fares_better(const lw_findings *a, const lw_findings *b, const uint32_t *point)
{
    for (uint32_t i = 0; point && i < a->lattice->requirement_count; i++)
        if (lw_outcome_has_greater_margin(&lw_findings_node(a, point)->outcomes[i],
                                          &lw_findings_node(b, point)->outcomes[i]))
            return true;
    return false;
}

static bool has_more_room(const lw_node *a, const lw_node *b)
{
    lw_outcome both[] = {a->outcomes[a->binding], b->outcomes[b->binding]};
    return lw_outcome_binding(both, 2) == 1;
}

/* Among scenarios that tie, the one in force goes first, and then the one with most room. */
static bool is_preferred(const lw_decider *judge, const lw_node *a, const lw_node *b)
{
    int order = lw_compare_by_priority(&judge->lattice, a->point, b->point);
    if (order)
        return order < 0;
    if (judge->in_force && is_same_node(&judge->lattice, b->point, judge->node))
        return false;
    return (judge->in_force && is_same_node(&judge->lattice, a->point, judge->node)) ||
           has_more_room(a, b);
}

static const uint32_t *find_strongest(lw_decider *judge, const lw_findings *assured)
{
    const lw_node *best = NULL;
    for (size_t i = 0; i < assured->scenario_count; i++) {
        const lw_frontier_node *offer = assured->scenarios[i].recommended;
        if (offer && (!best || is_preferred(judge, offer->node, best)))
            best = offer->node;
        judge->decision.assumed |= offer && offer->basis == LW_BASIS_ASSUMED;
    }
    if (!best)
        return NULL;
    copy_node(&judge->lattice, judge->strongest, best->point, 0);
    return judge->strongest;
}

static lw_decision_kind choose_action(const lw_decider *judge)
{
    const lw_standing *checked = &judge->decision.checked, *strongest = &judge->decision.strongest;
    bool stands = checked->point && checked->expected.verdict == LW_HOLDS;
    if (!strongest->point)
        return stands ? LW_DECISION_KEEP : LW_DECISION_STOP;
    return stands && lw_compare_by_priority(&judge->lattice, strongest->point, checked->point) >= 0
               ? LW_DECISION_KEEP
               : LW_DECISION_SWITCH;
}

static void drop_mark(lw_decider *judge, size_t estimate, const uint32_t *point, const char *cause)
{
    uint32_t shown[LW_MAX_AXES];
    copy_node(&judge->lattice, shown, point, LW_ANY_POSITION);
    g_autofree char *node = lw_lattice_describe(&judge->lattice, shown);
    lw_phrase name = judge->bench.watch->estimates[estimate].name;
    lw_warn(judge->context, name.where,
            "the mark of '%s' is dropped: the node (%s) fares better %s", name.text, node, cause);
    lw_cases_unmark(&judge->outlook, estimate);
}

/* Moves each marked estimate in turn from its worse bound to the other. */
static bool probe_marks(lw_decider *judge, const uint32_t *point, lw_error *err)
{
    const lw_cases *outlook = &judge->outlook;
    size_t width = outlook->watch->estimate_count;
    g_autofree double *values = g_memdup2(outlook->cautious, width * sizeof *values);
    g_autoptr(lw_findings) at_worst = compute(judge, values, point, NULL, err);
    for (size_t i = 0; at_worst && i < width; i++) {
        if (outlook->effects[i] == LW_EFFECT_UNKNOWN)
            continue;
        double worst = values[i];
        values[i] = outlook->effects[i] == LW_EFFECT_HARMFUL ? outlook->estimates[i].low
                                                             : outlook->estimates[i].high;
        g_autoptr(lw_findings) moved = compute(judge, values, point, NULL, err);
        values[i] = worst;
        if (!moved)
            return false;
        if (fares_better(at_worst, moved, point))
            drop_mark(judge, i, point, "at the bound that should be the worse one");
    }
    return at_worst != NULL;
}

/* The marks are probed at a node that comes into force, or at which caution turns out to pay. If
 * that finds no culprit, none of them can be trusted. */
static bool test_marks(lw_decider *judge, const lw_findings *assured, const lw_findings *expected,
                       const uint32_t *point, bool is_new, lw_error *err)
{
    size_t marks = lw_cases_mark_count(&judge->outlook);
    bool refuted = fares_better(assured, expected, point);
    if (!point || !marks || !(refuted || is_new))
        return true;
    if (!probe_marks(judge, point, err))
        return false;
    if (refuted && marks == lw_cases_mark_count(&judge->outlook))
        for (size_t i = 0; i < judge->decision.estimate_count; i++)
            if (judge->outlook.effects[i] != LW_EFFECT_UNKNOWN)
                drop_mark(judge, i, point, "with all marked estimates at their worse bounds");
    return true;
}

static lw_standing standing_of(const lw_findings *assured, const lw_findings *expected,
                               const uint32_t *point)
{
    if (!point)
        return (lw_standing){0};
    return (lw_standing){point, outcome_at(expected, point), outcome_at(assured, point)};
}

static bool deliberate(lw_decider *judge, bool first, lw_error *err)
{
    const lw_cases *outlook = &judge->outlook;
    lw_decision *decision = &judge->decision;
    lw_trial cautious = {&judge->bench, outlook->cautious, lw_cases_cautious_count(outlook)};
    g_autoptr(lw_findings) assured = search(judge, cautious, err);
    if (!assured)
        return false;
    decision->assumed = lw_cases_mark_count(outlook) > 0;
    copy_node(&judge->lattice, judge->checked, judge->node, 0);
    const uint32_t *checked = judge->in_force ? judge->checked : NULL;
    const uint32_t *strongest = find_strongest(judge, assured);
    g_autoptr(lw_findings) expected = compute(judge, outlook->expected, checked, strongest, err);
    if (!expected)
        return false;
    decision->checked = standing_of(assured, expected, checked);
    decision->strongest = standing_of(assured, expected, strongest);
    decision->action = choose_action(judge);
    return test_marks(judge, assured, expected, checked, first, err) &&
           test_marks(judge, assured, expected, strongest, decision->action == LW_DECISION_SWITCH,
                      err);
}

bool lw_decider_decide(lw_decider *judge, const lw_tracker *trackers, lw_error *err)
{
    lw_decision *decision = &judge->decision;
    bool first = !decision->estimates, changed = lw_cases_update(&judge->outlook, trackers);
    if (!first && !changed && decision->action == LW_DECISION_KEEP)
        return true;
    decision->estimates = judge->outlook.estimates;
    size_t marks;
    do {
        marks = lw_cases_mark_count(&judge->outlook);
        if (!deliberate(judge, first, err))
            return false;
    } while (marks != lw_cases_mark_count(&judge->outlook));
    judge->in_force = decision->action != LW_DECISION_STOP;
    if (decision->action == LW_DECISION_SWITCH) {
        copy_node(&judge->lattice, judge->node, judge->strongest, LW_ANY_POSITION);
        decision->in_force = judge->strongest;
    } else {
        decision->in_force = judge->in_force ? judge->checked : NULL;
    }
    return true;
}

bool lw_decider_set_node(lw_decider *judge, const uint32_t *point, lw_error *err)
{
    const lw_lattice *lattice = &judge->lattice;
    uint32_t tried[LW_MAX_AXES], open = 0;
    copy_node(lattice, tried, point, 0);
    for (uint32_t i = 0; i < lattice->axis_count; i++) {
        open |= (uint32_t)(tried[i] == LW_ANY_POSITION) << i;
        tried[i] = open >> i & 1 ? 0 : tried[i];
    }
    g_autoptr(lw_findings) best = NULL;
    do {
        lw_findings *found = compute(judge, judge->outlook.expected, tried, NULL, err);
        if (!found)
            return false;
        bool better = !best || has_more_room(found->nodes, best->nodes);
        lw_findings_free(better ? best : found);
        best = better ? found : best;
    } while (lw_lattice_advance(lattice, open, tried));
    copy_node(lattice, judge->node, best->nodes->point, LW_ANY_POSITION);
    judge->in_force = true;
    return true;
}

bool lw_decider_init(lw_decider *judge, const lw_monitor_config *watch, lw_error *err)
{
    const lw_open_study *study = watch->prism->study;
    *judge = (lw_decider){.context = study->context,
                          .lattice = *study->lattice,
                          .decision.estimate_count = watch->estimate_count};
    judge->lattice.design_count = 0;
    for (uint32_t i = 0; i < LW_MAX_AXES; i++)
        judge->node[i] = LW_ANY_POSITION;
    lw_bench_init(&judge->bench, watch);
    if (!lw_cases_init(&judge->outlook, watch, err))
        return false;
    g_autoptr(lw_findings) found =
        search(judge, (lw_trial){&judge->bench, judge->outlook.expected, 1}, err);
    judge->bench.lenient = true;
    return found != NULL;
}

void lw_decider_clear(lw_decider *judge)
{
    lw_free(judge->hints);
    lw_cases_clear(&judge->outlook);
    lw_bench_clear(&judge->bench);
}
