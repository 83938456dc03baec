/* The pass for reward bounds: a layer of values for each unit of budget, from the layers before
 * (Hahn and Hartmanns 2016). Each value is a pair of bounds that is rounded outwards, because free
 * cycles are iterated from both sides. */
#include "solve/bounded/circuit.h"

enum {
    MOST_SWEEPS = 1000, /* of a free cycle in one layer; a slower one needs a better solver */
    MOST_DEPTH = 4096,  /* layers kept at once, unless they fit in SMALL_RING_BYTES */
    SMALL_RING_BYTES = 1 << 28,
    PARALLEL_NODES = 16384,
    NODES_PER_TASK = 1024,
    LAYERS_PER_PROGRESS = 64,
};

typedef struct {
    const lw_phase *phase;
    lw_subproblem part;
    lw_circuit circuit;
    bool maximize;
    double slack;      /* the relative error of one choice */
    lw_bounds *ring;   /* the latest layers; at first, all are those that precede the pass */
    uint64_t depth;    /* of the ring, in layers */
    int64_t size;      /* of the ring, in values */
    int64_t now, last; /* where the present layer and the one before it begin */
    uint64_t layers, all_layers;
    uint64_t quiet_layers; /* since anything changed */
    bool stalled;          /* a cycle did not converge */
} budgeter;

LW_INLINE lw_bounds read_wire(const budgeter *b, uint32_t wire)
{
    int64_t at = b->now - b->circuit.wires[wire].back;
    return b->ring[at < 0 ? at + b->size : at];
}

LW_INLINE lw_bounds least_of(lw_bounds a, lw_bounds b)
{
    return (lw_bounds){lw_lesser(a.lower, b.lower), lw_lesser(a.upper, b.upper)};
}

LW_INLINE lw_bounds greatest_of(lw_bounds a, lw_bounds b)
{
    return (lw_bounds){lw_greater(a.lower, b.lower), lw_greater(a.upper, b.upper)};
}

LW_INLINE lw_bounds weigh_choice(const budgeter *b, uint32_t choice)
{
    uint32_t first = b->circuit.first_wire[choice], end = b->circuit.first_wire[choice + 1];
    lw_bounds least = read_wire(b, first), most = least, sum = {0, 0};
    if (first + 1 == end)
        return least;
    for (uint32_t wire = first; wire < end; wire++) {
        lw_bounds value = read_wire(b, wire);
        least = least_of(least, value);
        most = greatest_of(most, value);
        sum.lower += b->circuit.wires[wire].weight * value.lower;
        sum.upper += b->circuit.wires[wire].weight * value.upper;
    }
    sum = (lw_bounds){lw_raised(sum.lower * (1 - b->slack)), lw_raised(sum.upper * (1 + b->slack))};
    most = least_of(most, (lw_bounds){b->part.below_full, b->part.below_full});
    return greatest_of(least, least_of(sum, most));
}

LW_INLINE lw_bounds weigh_node(const budgeter *b, uint32_t node)
{
    uint32_t choice = b->circuit.first_choice[node], end = b->circuit.first_choice[node + 1];
    lw_bounds best = weigh_choice(b, choice);
    while (++choice < end) {
        lw_bounds value = weigh_choice(b, choice);
        best = b->maximize ? greatest_of(best, value) : least_of(best, value);
    }
    return best;
}

LW_INLINE bool differ(lw_bounds a, lw_bounds b)
{
    return (a.lower != b.lower) | (a.upper != b.upper);
}

LW_SIMD static bool compute_nodes(const budgeter *shared, uint32_t first, uint32_t end)
{
    const budgeter b = *shared; /* which the stores below cannot alias */
    bool changed = false;
    for (uint32_t node = first; node < end; node++) {
        lw_bounds value = weigh_node(&b, node);
        changed |= differ(value, b.ring[b.last + node]);
        b.ring[b.now + node] = value;
    }
    return changed;
}

static bool compute_stage(const budgeter *b, lw_circuit_stage stage)
{
    if (stage.end - stage.first < PARALLEL_NODES)
        return compute_nodes(b, stage.first, stage.end);
    bool changed = false;
#pragma omp parallel for schedule(guided) reduction(|                                              \
                                                    : changed)                                     \
    num_threads(lw_threads(b->part.context))
    for (uint32_t node = stage.first; node < stage.end; node += NODES_PER_TASK)
        changed |= compute_nodes(
            b, node, stage.end - node < NODES_PER_TASK ? stage.end : node + NODES_PER_TASK);
    return changed;
}

typedef struct {
    bool moved, changed_class, too_wide;
} sweep_outcome;

static sweep_outcome sweep_cycle(const budgeter *b, lw_circuit_stage stage, double tolerance)
{
    sweep_outcome outcome = {0};
    for (uint32_t node = stage.first; node < stage.end; node++) {
        lw_bounds old = b->ring[b->now + node], value = weigh_node(b, node);
        value = (lw_bounds){lw_greater(value.lower, old.lower), lw_lesser(value.upper, old.upper)};
        b->ring[b->now + node] = value;
        outcome.moved |= differ(value, old);
        outcome.changed_class |= (value.lower == 0) != (old.lower == 0) ||
                                 (value.upper == b->part.full) != (old.upper == b->part.full);
        outcome.too_wide |= value.upper - value.lower > tolerance * value.lower;
    }
    return outcome;
}

/* The layer before bounds this one on one side. Without end components, a lower bound that stays 0
 * and an upper bound that stays full are exact. Cycles may use up half the precision, bit by bit.
 */
static bool solve_cycle(budgeter *b, lw_circuit_stage stage)
{
    lw_bounds *now = &b->ring[b->now];
    const lw_bounds *last = &b->ring[b->last];
    bool grows = (b->phase->query->measure == LW_BOUNDED_UNTIL) == !b->phase->terminal;
    for (uint32_t node = stage.first; node < stage.end; node++)
        now[node] =
            grows ? (lw_bounds){last[node].lower, b->part.full} : (lw_bounds){0, last[node].upper};
    double levels = b->circuit.stages[b->circuit.stage_count - 1].level + 1.0;
    double done = ((double)b->layers + (stage.level + 1) / levels) / (double)b->all_layers;
    double tolerance = done * lw_query_precision(b->phase->query) / 2;

    int sweeps = 0;
    while (++sweeps < MOST_SWEEPS && sweep_cycle(b, stage, tolerance).changed_class) {
    }
    for (uint32_t node = stage.first; node < stage.end; node++) {
        if (now[node].lower == 0)
            now[node].upper = 0;
        else if (now[node].upper == b->part.full)
            now[node].lower = b->part.full;
    }
    for (sweep_outcome outcome = {.moved = true, .too_wide = true};
         outcome.moved && outcome.too_wide && ++sweeps < MOST_SWEEPS;)
        outcome = sweep_cycle(b, stage, tolerance);
    b->stalled |= sweeps >= MOST_SWEEPS;

    bool changed = false;
    for (uint32_t node = stage.first; node < stage.end; node++)
        changed |= differ(now[node], last[node]);
    return changed;
}

static void add_layer(budgeter *b)
{
    b->last = b->now;
    b->now = (b->now + b->circuit.node_count) % b->size;
    b->ring[b->now + LW_ROW_ZERO] = (lw_bounds){0, 0};
    b->ring[b->now + LW_ROW_FULL] = (lw_bounds){b->part.full, b->part.full};
    bool changed = b->layers == 0;
    for (uint32_t i = 0; i < b->circuit.stage_count && !b->stalled; i++) {
        lw_circuit_stage stage = b->circuit.stages[i];
        changed |= stage.cyclic ? solve_cycle(b, stage) : compute_stage(b, stage);
    }
    b->layers++;
    b->quiet_layers = changed ? 0 : b->quiet_layers + 1;
}

/* A window from 0 needs a layer for a budget of 0, and a run that overspends has missed it. */
static uint64_t layers_to(const lw_phase *phase, size_t stop)
{
    return (uint64_t)phase->stops[stop].amount + !phase->terminal;
}

static void fill_ring(budgeter *b)
{
    double miss = b->phase->query->measure == LW_BOUNDED_NOT_UNTIL ? b->part.full : 0;
    uint32_t nodes = b->circuit.node_count;
    for (uint32_t row = 0; row < nodes; row++) {
        double value = b->phase->terminal ? lw_subproblem_terminal(&b->part, row) : miss;
        b->ring[b->circuit.node_of_row[row]] = (lw_bounds){value, value};
    }
    for (int64_t at = nodes; at < b->size; at++)
        b->ring[at] = b->ring[at - nodes];
}

static bool report_stop(const budgeter *b, size_t stop, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *part = &b->part;
    double raises = (double)b->all_layers * b->circuit.node_count * MOST_SWEEPS;
    lw_rounding rounding = lw_subproblem_rounding(part, 0, raises);
    for (size_t i = 0; i < part->wanted_count; i++) {
        lw_bounds value = b->ring[b->now + b->circuit.node_of_row[part->wanted_row[i]]];
        values[i] = (lw_bounds){lw_subproblem_bounds(part, value.lower, rounding).lower,
                                lw_subproblem_bounds(part, value.upper, rounding).upper};
    }
    return lw_phase_report(b->phase, 0, stop, values, part->wanted_count, err);
}

/* Stops early if a cycle stalls; `*stop` is the first that has not been reported. */
static bool iterate(budgeter *b, size_t *stop, lw_error *err)
{
    lw_context *context = b->part.context;
    LW_AUTO lw_bounds *values = LW_NEW(context, lw_bounds, b->part.wanted_count, err);
    b->size = (int64_t)(b->depth * b->circuit.node_count);
    if (!values || !lw_circuit_build(&b->part, b->depth - 1, &b->circuit, err) ||
        !LW_RESERVE(context, b->ring, b->size, err))
        return false;
    fill_ring(b);
    for (; *stop < b->phase->stop_count; ++*stop) {
        uint64_t target = layers_to(b->phase, *stop);
        while (b->layers < target && b->quiet_layers < b->depth) {
            if (lw_phase_hopeless(b->phase, (double)b->layers * b->part.rows.entry_count,
                                  (double)target * b->slack))
                return lw_phase_too_long(b->phase, err);
            if (!lw_keep_going(context, err))
                return false;
            if (b->layers % LAYERS_PER_PROGRESS == 0)
                lw_progress(context, "iterating", b->layers, b->all_layers);
            add_layer(b);
            if (b->stalled)
                return true;
        }
        if (!report_stop(b, *stop, values, err))
            return false;
    }
    return true;
}

/* Whether layers are the right tool. Where costs are large and have no common divisor, runs meet
 * few of the budgets, and a product holds only those. */
static bool plan_ring(budgeter *b)
{
    uint64_t reach = 1;
    for (uint32_t e = 0; e < b->part.rows.entry_count; e++)
        reach = b->part.cost[e] > reach ? b->part.cost[e] : reach;
    b->depth = (reach < b->all_layers ? reach : b->all_layers) + 1;
    b->circuit.node_count = b->part.rows.state_count;
    double bytes = (double)b->depth * b->circuit.node_count * sizeof(lw_bounds);
    return b->depth <= MOST_DEPTH || bytes <= SMALL_RING_BYTES;
}

bool lw_pass_budget(const lw_phase *phase, lw_error *err)
{
    budgeter b = {.phase = phase,
                  .maximize = phase->query->direction == LW_MAXIMIZE,
                  .all_layers = layers_to(phase, phase->stop_count - 1)};
    size_t stop = 0;
    bool ok = lw_subproblem_build(phase, INFINITY, &b.part, err);
    b.slack = (2.0 * b.part.widest + 8) * LW_ROUNDOFF;
    ok = ok && (!plan_ring(&b) || iterate(&b, &stop, err));
    lw_free(b.ring);
    lw_circuit_clear(&b.circuit);
    lw_subproblem_clear(&b.part);
    return ok && lw_pass_unfolded(phase, stop, err);
}
