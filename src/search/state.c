#include "search/state.h"

#include "search/order/antichain.h"

static void list_contradictions(lw_search_state *conclusion)
{
    lw_findings *findings = &conclusion->findings;
    findings->contradictions = conclusion->contradictions;
    for (uint32_t axis = 0; axis < findings->lattice->axis_count; axis++) {
        if (!lw_axes_have(conclusion->marks.dropped, axis))
            continue;
        lw_refutation pair = conclusion->marks.refutations[axis];
        conclusion->contradictions[findings->contradiction_count++] = (lw_contradiction){
            axis,
            pair.requirement,
            lw_findings_node(findings,
                             lw_node_table_node(&conclusion->ledger, pair.stronger).point),
            lw_findings_node(findings, lw_node_table_node(&conclusion->ledger, pair.weaker).point),
        };
    }
    lw_marks_warn(&conclusion->marks, &conclusion->ledger);
}

bool lw_search_list_nodes(lw_search_state *conclusion, lw_error *err)
{
    const lw_node_table *ledger = &conclusion->ledger;
    LW_AUTO lw_keyed *sorted = LW_NEW(ledger->context, lw_keyed, ledger->count, err);
    conclusion->nodes = LW_NEW(ledger->context, lw_node, ledger->count, err);
    if (!sorted || !conclusion->nodes)
        return false;
    bool complete = lw_node_table_is_complete(ledger);
    for (uint32_t i = 0; i < ledger->count; i++) {
        uint64_t key = lw_listed_index(ledger->lattice, lw_node_table_node(ledger, i).point);
        sorted[complete ? key : i] = (lw_keyed){key, i};
    }
    lw_keyed_sort(sorted, ledger->count);
    for (uint32_t i = 0; i < ledger->count; i++)
        conclusion->nodes[i] = lw_node_table_node(ledger, sorted[i].number);
    conclusion->findings.nodes = conclusion->nodes;
    conclusion->findings.node_count = ledger->count;
    list_contradictions(conclusion);
    return true;
}

static bool find_antichains(lw_search_state *conclusion, lw_error *err)
{
    const lw_findings *findings = &conclusion->findings;
    const lw_node_table *ledger = &conclusion->ledger;
    bool needed = !lw_node_table_is_complete(ledger);
    for (size_t i = 0; i < findings->node_count; i++)
        needed |= findings->nodes[i].verdict == LW_UNDECIDED;
    /* A sweep rests on no mark. */
    lw_axes marks = lw_node_table_is_complete(ledger) ? 0 : conclusion->marks.standing;
    lw_order order = lw_order_inferring(ledger->lattice, marks);
    conclusion->holding = conclusion->failing = lw_kdtree_empty(ledger->context, &order);
    return !needed ||
           (lw_antichain_of_table(&conclusion->holding, ledger, LW_HOLDS, LW_STRONGER, err) &&
            lw_antichain_of_table(&conclusion->failing, ledger, LW_FAILS, LW_WEAKER, err));
}

/* Sets of nodes, in the order of all the attributes. */
typedef struct {
    lw_kdtree frontier;
    lw_kdtree undecided; /* computed, and with no verdict that follows from others */
} outline;

/* The strongest of the nodes that hold or are predicted to. */
static bool find_frontier(const lw_search_state *conclusion, lw_kdtree *frontier, lw_error *err)
{
    const lw_node_table *ledger = &conclusion->ledger;
    size_t count = conclusion->predicted.count;
    if (!count)
        return lw_antichain_of_table(frontier, ledger, LW_HOLDS, LW_STRONGER, err);
    LW_AUTO lw_ranks *nodes = LW_NEW(ledger->context, lw_ranks, count + ledger->count, err);
    if (!nodes)
        return false;
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = lw_kdtree_item(&conclusion->predicted, i);
    for (uint32_t i = 0; i < ledger->count; i++)
        if (lw_node_table_node(ledger, i).verdict == LW_HOLDS)
            nodes[count++] = lw_node_table_ranks(ledger, i);
    return lw_antichain_add_strongest(frontier, nodes, count, err);
}

static bool find_outline(const lw_search_state *conclusion, outline *shape, lw_error *err)
{
    const lw_findings *findings = &conclusion->findings;
    for (size_t i = 0; i < findings->node_count; i++) {
        const lw_node *node = &findings->nodes[i];
        if (node->verdict != LW_UNDECIDED ||
            lw_findings_verdict(findings, node->point) != LW_UNDECIDED)
            continue;
        lw_ranks ranks = lw_ranks_of(findings->lattice, node->point);
        if (!lw_kdtree_add(&shape->undecided, &ranks, err))
            return false;
    }
    return find_frontier(conclusion, &shape->frontier, err);
}

static bool has_stronger_node(const lw_lattice *lattice, const uint32_t *point)
{
    uint32_t stronger[LW_MAX_NAMED_VALUES];
    for (uint32_t i = 0; i < lattice->axis_count; i++)
        if (lattice->axes[i].role == LW_AXIS_ATTRIBUTE &&
            lw_axis_next_stronger(&lattice->axes[i], point[i], stronger))
            return true;
    return false;
}

static lw_frontier_node describe_frontier_node(const lw_search_state *conclusion,
                                               const outline *shape, uint32_t item,
                                               const uint32_t *point)
{
    const lw_findings *findings = &conclusion->findings;
    lw_ranks ranks = lw_kdtree_item(&shape->frontier, item);
    const lw_node *node = lw_findings_node(findings, point);
    lw_frontier_node described = {node ? node->point : point, node, LW_BASIS_PROVED, 1};
    if (!node)
        described.probability = lw_findings_belief(findings, point).probability;
    if (lw_kdtree_has(&conclusion->open, &ranks, LW_STRONGER))
        described.basis = LW_BASIS_PREDICTED;
    else if (lw_kdtree_has(&shape->undecided, &ranks, LW_STRONGER))
        described.basis = LW_BASIS_OPEN;
    else if (conclusion->rests_on_marks && has_stronger_node(findings->lattice, point))
        described.basis = LW_BASIS_ASSUMED;
    return described;
}

static bool list_frontier(lw_search_state *conclusion, const outline *shape, uint32_t *points,
                          lw_error *err)
{
    const lw_lattice *lattice = conclusion->findings.lattice;
    size_t count = shape->frontier.count, width = lattice->axis_count;
    LW_AUTO lw_keyed *sorted = LW_NEW(conclusion->ledger.context, lw_keyed, count, err);
    conclusion->frontier = LW_NEW(conclusion->ledger.context, lw_frontier_node, count, err);
    if (!sorted || !conclusion->frontier)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        lw_ranks ranks = lw_kdtree_item(&shape->frontier, i);
        lw_point_of(lattice, &ranks, points + i * width);
        sorted[i] = (lw_keyed){lw_listed_index(lattice, points + i * width), i};
    }
    lw_keyed_sort(sorted, count);
    for (size_t i = 0; i < count; i++)
        conclusion->frontier[i] = describe_frontier_node(conclusion, shape, sorted[i].number,
                                                         points + sorted[i].number * width);
    return true;
}

/* A node that is known to hold goes before one that is only predicted to. */
static bool is_preferred(const lw_lattice *lattice, const lw_frontier_node *a,
                         const lw_frontier_node *b)
{
    if ((a->probability < 1) != (b->probability < 1))
        return b->probability < 1;
    return lw_compare_by_priority(lattice, a->point, b->point) < 0;
}

static lw_extent extent_of(const lw_findings *findings, const lw_scenario *scenario)
{
    bool seen[LW_HOLDS + 1] = {false};
    for (size_t i = 0; i < scenario->node_count; i++) {
        const lw_node *node = &scenario->nodes[i];
        seen[node->verdict == LW_UNDECIDED ? lw_findings_verdict(findings, node->point)
                                           : node->verdict] = true;
    }
    if (seen[LW_HOLDS])
        return seen[LW_FAILS] || seen[LW_UNDECIDED] ? LW_SOME_HOLD : LW_ALL_HOLD;
    return seen[LW_UNDECIDED] ? LW_EXTENT_UNKNOWN : LW_NONE_HOLD;
}

static void list_scenarios(lw_search_state *conclusion, const outline *shape)
{
    lw_findings *findings = &conclusion->findings;
    const lw_lattice *lattice = findings->lattice;
    const lw_order *order = &shape->frontier.order;
    uint64_t each = lw_lattice_combinations(lattice, LW_AXIS_ATTRIBUTE);
    const lw_node *node = findings->nodes, *nodes_end = node + findings->node_count;
    const lw_frontier_node *best = conclusion->frontier, *best_end = best + shape->frontier.count;
    for (size_t i = 0; i < findings->scenario_count; i++) {
        uint32_t *point = conclusion->points + i * order->width;
        lw_order_combination(order, ~order->linked, i, point);
        lw_scenario *scenario = &conclusion->scenarios[i];
        *scenario = (lw_scenario){.point = point, .nodes = node, .frontier = best};
        for (; node < nodes_end && lw_listed_index(lattice, node->point) / each == i; node++)
            scenario->node_count++;
        for (; best < best_end && lw_listed_index(lattice, best->point) / each == i; best++)
            if (!scenario->frontier_count++ || is_preferred(lattice, best, scenario->recommended))
                scenario->recommended = best;
        scenario->extent = extent_of(findings, scenario);
    }
}

/* A scenario with open nodes is not known to be all of one kind. */
static void allow_for_open_nodes(const lw_search_state *conclusion)
{
    const lw_lattice *lattice = conclusion->findings.lattice;
    uint64_t each = lw_lattice_combinations(lattice, LW_AXIS_ATTRIBUTE);
    for (uint32_t i = 0; i < conclusion->open.count; i++) {
        uint32_t point[LW_MAX_AXES];
        lw_ranks corner = lw_kdtree_item(&conclusion->open, i);
        lw_point_of(lattice, &corner, point);
        lw_extent *extent = &conclusion->scenarios[lw_listed_index(lattice, point) / each].extent;
        *extent =
            *extent == LW_ALL_HOLD || *extent == LW_SOME_HOLD ? LW_SOME_HOLD : LW_EXTENT_UNKNOWN;
    }
}

static bool list_outline(lw_search_state *conclusion, const outline *shape, lw_error *err)
{
    lw_context *context = conclusion->ledger.context;
    lw_findings *findings = &conclusion->findings;
    size_t width = findings->lattice->axis_count;
    size_t scenarios = lw_lattice_combinations(findings->lattice, LW_AXIS_SCENARIO);
    conclusion->scenarios = LW_NEW(context, lw_scenario, scenarios, err);
    conclusion->points =
        LW_NEW(context, uint32_t, (scenarios + shape->frontier.count) * width, err);
    if (!conclusion->scenarios || !conclusion->points ||
        !list_frontier(conclusion, shape, conclusion->points + scenarios * width, err))
        return false;
    findings->scenarios = conclusion->scenarios;
    findings->scenario_count = scenarios;
    list_scenarios(conclusion, shape);
    allow_for_open_nodes(conclusion);
    return true;
}

bool lw_search_list_frontier(lw_search_state *conclusion, lw_error *err)
{
    lw_kdtree empty = lw_kdtree_empty(conclusion->ledger.context, &conclusion->open.order);
    outline shape = {empty, empty};
    bool ok = find_antichains(conclusion, err) && find_outline(conclusion, &shape, err) &&
              list_outline(conclusion, &shape, err);
    lw_kdtree_clear(&shape.frontier);
    lw_kdtree_clear(&shape.undecided);
    return ok;
}
