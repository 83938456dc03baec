/* The pass for reward bounds: a layer of values for each unit of budget, from the layers before
 * (Hahn and Hartmanns 2016).
 *
 * The error is bounded in advance, as if every run took the longest free path in every layer. Where
 * that would be too wide, or the stages are too small for bands, each value is instead a pair of
 * bounds that is rounded outwards. */
#include <glib.h>

#include "base/jobs.h"
#include "solvers/bounded/rewards/interval_iteration.h"

enum {
    MOST_DEPTH = 4096, /* layers kept at once, unless they fit in SMALL_RING_BYTES */
    SMALL_RING_BYTES = 1 << 28,
    LAYERS_PER_PROGRESS = 64,
    LEAST_STAGE = 4, /* the mean number of nodes that repays bands */
};

typedef struct {
    const lw_bounded_pass *phase;
    lw_subproblem part;
    lw_epoch_model circuit;
    lw_kernel kernel;
    lw_worklist worklist;
    lw_stage_solver cycles;
    uint32_t *distance;           /* of each block */
    double levels, cyclic_levels; /* that a value may pass through in one layer */

    /* The latest `depth` layers, and the same again, so that they always lie in order somewhere. At
     * first, all are those that precede the pass. Upper bounds, if any, follow in the same form. */
    double *ring;
    uint64_t depth; /* 0 if layers are the wrong tool */
    uint64_t layers, all_layers;
} budgeter;

static bool is_needed(const budgeter *b, uint32_t node)
{
    return b->layers + b->distance[node / LW_BLOCK_ROWS] <= b->all_layers;
}

static void run_stage(budgeter *b, lw_epoch_stage stage, uint64_t since)
{
    for (uint32_t node = stage.first; node < stage.end; node = lw_block_end(node, stage.end))
        if (is_needed(b, node))
            lw_worklist_add(&b->worklist, node, lw_block_end(node, stage.end), since);
    lw_worklist_run(&b->worklist, &b->kernel, b->layers);
}

/* For a cycle, or for any stage of pairs. */
static bool run_brackets(budgeter *b, lw_epoch_stage stage, uint64_t since)
{
    const lw_step_arrays *arrays = &b->kernel.arrays;
    size_t upper = b->cycles.upper;
    bool due = false;
    for (uint32_t node = stage.first; node < stage.end; node = lw_block_end(node, stage.end))
        due |= is_needed(b, node) && lw_worklist_is_due(&b->worklist, node, since);
    if (!due)
        return true;
    /* Cycles may use up half the precision. A pair inherits the width of those before it. */
    double share =
        upper ? 2 * ((double)b->layers - 1 + (stage.level + 1) / b->levels) : 1 / b->cyclic_levels;
    b->cycles.tolerance = share * lw_query_precision(b->phase->query) / 4 / (double)b->all_layers;
    if (!lw_solve_stage(&b->cycles, stage, arrays))
        return false;
    b->worklist.work += lw_submatrix_first_entry(&b->circuit.slab, stage.end) -
                        lw_submatrix_first_entry(&b->circuit.slab, stage.first);
    for (uint32_t node = stage.first; node < stage.end; node++)
        if (arrays->after[node] != arrays->last[node] ||
            arrays->after[node + upper] != arrays->last[node + upper])
            lw_worklist_mark_changed(&b->worklist, node, b->layers);
    return true;
}

/* Returns false if a cycle does not converge. */
static bool add_layer(budgeter *b)
{
    size_t stride = b->circuit.stride;
    double *mirror = &b->ring[b->layers++ % b->depth * stride], *after = mirror + b->depth * stride;
    b->kernel.arrays = (lw_step_arrays){mirror + stride, after - stride, after, mirror};
    size_t upper = b->cycles.upper;
    after[LW_ROW_ZERO] = mirror[LW_ROW_ZERO] = 0;
    after[LW_ROW_FULL] = mirror[LW_ROW_FULL] = b->part.full;
    after[LW_ROW_ZERO + upper] = mirror[LW_ROW_ZERO + upper] = 0;
    after[LW_ROW_FULL + upper] = mirror[LW_ROW_FULL + upper] = b->part.full;
    uint64_t since = b->layers <= b->depth ? 0 : b->layers - b->circuit.reach;
    for (uint32_t i = 0; i < b->circuit.stage_count; i++) {
        lw_epoch_stage stage = b->circuit.stages[i];
        if (!stage.cyclic && !upper)
            run_stage(b, stage, since);
        else if (!run_brackets(b, stage, since))
            return false;
    }
    return true;
}

static bool at_rest(const budgeter *b)
{
    return b->layers - lw_worklist_last_change(&b->worklist) >= b->depth;
}

/* A window from 0 needs a layer for a budget of 0, and a run that overspends has missed it. */
static uint64_t layers_to(const lw_bounded_pass *phase, size_t stop)
{
    return (uint64_t)phase->stops[stop].amount + !phase->terminal;
}

/* The error of values that went through so many operations in each layer. */
static lw_rounding rounding_after(const budgeter *b, uint64_t layers, double operations)
{
    return lw_subproblem_rounding(&b->part, (double)layers * operations,
                                  (double)layers * b->part.row_count * LW_MOST_STAGE_SWEEPS);
}

static bool report_stop(const budgeter *b, size_t stop, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *part = &b->part;
    double operations =
        b->levels * lw_epoch_roundings(part) + b->cyclic_levels * b->cycles.worst / LW_ROUNDOFF;
    lw_rounding rounding =
        rounding_after(b, layers_to(b->phase, stop), b->cycles.upper ? 0 : operations);
    for (size_t i = 0; i < part->wanted_count; i++) {
        const double *value = &b->kernel.arrays.after[b->circuit.node_of_row[part->wanted_row[i]]];
        values[i] = (lw_bounds){lw_subproblem_bounds(part, *value, rounding).lower,
                                lw_subproblem_bounds(part, value[b->cycles.upper], rounding).upper};
    }
    return lw_pass_report_horizon(b->phase, 0, stop, values, part->wanted_count, err);
}

/* Stops early if a cycle stalls; `*stop` is the first that has not been reported. */
static bool iterate(budgeter *b, size_t *stop, lw_error *err)
{
    lw_context *context = b->part.context;
    LW_AUTO lw_bounds *values = LW_NEW(context, lw_bounds, b->part.wanted_count, err);
    if (!values)
        return false;
    for (; *stop < b->phase->stop_count; ++*stop) {
        uint64_t target = layers_to(b->phase, *stop);
        while (b->layers < target && !at_rest(b)) {
            if (b->layers % LAYERS_PER_PROGRESS == 0) {
                lw_rounding least = rounding_after(b, target, lw_epoch_roundings(&b->part));
                if (lw_pass_should_give_up(b->phase, b->worklist.work, least.relative))
                    return lw_pass_refuse_bound(b->phase, err);
                lw_progress(context, "iterating", b->layers, b->all_layers);
            }
            if (!lw_keep_going(context, err))
                return false;
            if (!add_layer(b))
                return true;
        }
        if (!report_stop(b, *stop, values, err))
            return false;
    }
    return true;
}

/* Where costs are large and have no common divisor, runs meet few of the budgets, and a product
 * holds only those. The product is also for weights that underflow, as dividing out a loop would
 * magnify their error. */
static uint64_t choose_depth(const budgeter *b, const lw_submatrix *slab)
{
    if (lw_weights_underflow(b->phase->query->weights))
        return 0;
    uint64_t reach = 1;
    for (uint32_t e = 0; e < slab->rows.entry_count; e++)
        reach = MAX(reach, slab->cost[e]);
    uint64_t depth = MIN(reach, b->all_layers) + 1;
    double values = (double)depth * (double)lw_round_to_slices(b->part.row_count);
    bool fits = depth <= MOST_DEPTH ? values < UINT32_MAX
                                    : 2 * values * sizeof *b->ring <= SMALL_RING_BYTES;
    return fits ? depth : 0;
}

static bool build_circuit(budgeter *b, lw_error *err)
{
    lw_submatrix slab;
    bool ok = lw_submatrix_build(&b->part, 0, b->part.row_count, &slab, err);
    lw_subproblem_forget_states(&b->part);
    b->depth = ok ? choose_depth(b, &slab) : 0;
    if (b->depth)
        ok = lw_epoch_model_build(&b->part, &slab, (uint32_t)b->depth - 1, &b->circuit, err);
    lw_submatrix_clear(&slab);
    return ok;
}

static bool needs_pairs(const budgeter *b)
{
    lw_rounding rounding =
        rounding_after(b, b->all_layers, b->levels * lw_epoch_roundings(&b->part));
    return 4 * rounding.relative > fmax(b->phase->query->precision, LW_DEFAULT_PRECISION) ||
           b->circuit.stage_count > b->part.row_count / LEAST_STAGE;
}

/* Pairs are computed one by one, so a node may read an earlier one of its own stage. */
static void join_stages(lw_epoch_model *circuit)
{
    lw_epoch_stage *stages = circuit->stages;
    uint32_t count = 0;
    for (uint32_t i = 0; i < circuit->stage_count; i++)
        if (count > 0 && !stages[i].cyclic && !stages[count - 1].cyclic &&
            stages[count - 1].end - stages[count - 1].first < LW_BLOCK_ROWS)
            stages[count - 1].end = stages[i].end;
        else
            stages[count++] = stages[i];
    circuit->stage_count = count;
}

static bool plan_cycles(budgeter *b, lw_error *err)
{
    lw_epoch_model *circuit = &b->circuit;
    b->levels = circuit->stage_count ? circuit->stages[circuit->stage_count - 1].level + 1.0 : 0;
    b->cycles = (lw_stage_solver){.part = &b->part, .circuit = circuit};
    if (needs_pairs(b)) {
        b->cycles.upper = 2 * b->depth * circuit->stride;
        join_stages(circuit);
    }
    uint32_t largest = 0, last_level = LW_NONE;
    for (uint32_t i = 0; i < circuit->stage_count; i++) {
        lw_epoch_stage stage = circuit->stages[i];
        if (!stage.cyclic && !b->cycles.upper)
            continue;
        b->cyclic_levels += stage.level != last_level;
        last_level = stage.level;
        largest = MAX(largest, stage.end - stage.first);
    }
    size_t entries = largest ? lw_submatrix_first_entry(&circuit->slab, b->part.row_count) : 0;
    return LW_RESERVE(b->part.context, b->cycles.bracket, largest, err) &&
           LW_RESERVE(b->part.context, b->cycles.inputs, entries, err);
}

static bool lay_out_page(void *user, size_t page, lw_error *err)
{
    const budgeter *b = user;
    lw_worklist_note(&b->worklist, page, &b->circuit.slab);
    return lw_ellpack_write_page(&b->kernel.bands, page, &b->circuit.slab, err);
}

static bool lay_out(budgeter *b, lw_error *err)
{
    const lw_subproblem *part = &b->part;
    b->distance = lw_epoch_model_distances(part, &b->circuit, err);
    if (!b->distance || !plan_cycles(b, err) || !lw_worklist_init(&b->worklist, part, err) ||
        !lw_ellpack_init(&b->kernel.bands, part, err) ||
        !lw_run_jobs(part->context, lw_page_count(part), true, lay_out_page, b, err))
        return false;
    if (b->cyclic_levels == 0)
        lw_submatrix_clear(&b->circuit.slab);
    return true;
}

static bool fill_ring(budgeter *b, lw_error *err)
{
    size_t stride = b->circuit.stride;
    if (!LW_RESERVE(b->part.context, b->ring, 2 * b->depth * stride + b->cycles.upper, err))
        return false;
    double miss = b->phase->query->measure == LW_BOUNDED_NOT_UNTIL ? b->part.full : 0;
    for (uint32_t row = 0; row < b->part.row_count; row++)
        b->ring[b->circuit.node_of_row[row]] =
            b->phase->terminal ? lw_subproblem_terminal(&b->part, row) : miss;
    /* The rest is written before it is read. */
    for (size_t layer = 1; layer < b->depth; layer++)
        memcpy(&b->ring[layer * stride], b->ring, stride * sizeof *b->ring);
    if (b->cycles.upper)
        memcpy(&b->ring[b->cycles.upper], b->ring, b->depth * stride * sizeof *b->ring);
    return true;
}

bool lw_solve_reward_bounds(const lw_bounded_pass *phase, lw_error *err)
{
    budgeter b = {.phase = phase, .all_layers = layers_to(phase, phase->stop_count - 1)};
    size_t stop = 0;
    bool ok = lw_subproblem_build(phase, INFINITY, &b.part, err) && build_circuit(&b, err) &&
              (!b.depth || (lay_out(&b, err) && fill_ring(&b, err) && iterate(&b, &stop, err)));
    lw_free(b.ring);
    lw_free(b.distance);
    lw_free(b.cycles.bracket);
    lw_free(b.cycles.inputs);
    lw_worklist_clear(&b.worklist);
    lw_ellpack_clear(&b.kernel.bands);
    lw_epoch_model_clear(&b.circuit);
    lw_subproblem_clear(&b.part);
    return ok && lw_solve_by_unfolding(phase, stop, err);
}
