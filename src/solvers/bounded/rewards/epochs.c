/* Reward bounds by sequential value iteration, one epoch per unit of budget (Hahn and Hartmanns,
 * 2016). With k units left:
 *
 *   v[k][s] = best over choices c of the sum of P[c][t] * v[k - cost(s, c, t)][t]
 *
 * The rounding error is bounded in advance, as if every run took the longest zero-cost path in
 * every epoch. If that is too wide, or stages are too small for SIMD, epochs keep intervals. */
#include "base/jobs.h"
#include "solvers/bounded/rewards/interval_iteration.h"

enum {
    MOST_DEPTH = 4096, /* epochs kept at once, unless they fit in SMALL_RING_BYTES */
    SMALL_RING_BYTES = 1 << 28,
    EPOCHS_PER_PROGRESS = 64,
    LEAST_STAGE = 4, /* the mean size of a stage from which ELLPACK pays off */
};

typedef struct {
    const lw_bounded_pass *pass;
    lw_subproblem sub;
    lw_epoch_model model;
    lw_kernel kernel;
    lw_worklist worklist;
    lw_stage_solver intervals;
    uint32_t *distance;             /* of each block */
    double heights, cyclic_heights; /* the stages that a value may pass through in one epoch */

    /* The latest `depth` epochs, twice over, so that they always lie in order somewhere. At first,
     * all hold the terminal values. Upper bounds, if any, follow in the same form. */
    double *ring;
    uint64_t depth; /* 0 to leave the pass to the unfolding */
    uint64_t epochs, epoch_count;
} iteration;

static bool is_needed(const iteration *it, uint32_t slot)
{
    return it->epochs + it->distance[slot / LW_BLOCK_ROWS] <= it->epoch_count;
}

static void run_stage(iteration *it, lw_epoch_stage stage, uint64_t since)
{
    for (uint32_t slot = stage.first; slot < stage.end; slot = lw_block_end(slot, stage.end))
        if (is_needed(it, slot))
            lw_worklist_add(&it->worklist, slot, lw_block_end(slot, stage.end), since);
    lw_worklist_run(&it->worklist, &it->kernel, it->epochs);
}

/* For an SCC, or for any stage if epochs keep intervals. */
static bool run_intervals(iteration *it, lw_epoch_stage stage, uint64_t since)
{
    const lw_step_arrays *arrays = &it->kernel.arrays;
    size_t upper = it->intervals.upper;
    bool due = false;
    for (uint32_t slot = stage.first; slot < stage.end; slot = lw_block_end(slot, stage.end))
        due |= is_needed(it, slot) && lw_worklist_is_due(&it->worklist, slot, since);
    if (!due)
        return true;
    /* SCCs may use up half the precision. An interval inherits the width of those before it. */
    double share = upper ? 2 * ((double)it->epochs - 1 + (stage.height + 1) / it->heights)
                         : 1 / it->cyclic_heights;
    it->intervals.tolerance =
        share * lw_query_precision(it->pass->query) / 4 / (double)it->epoch_count;
    if (!lw_solve_stage(&it->intervals, stage, arrays))
        return false;
    it->worklist.work += lw_submatrix_first_entry(&it->model.csr, stage.end) -
                         lw_submatrix_first_entry(&it->model.csr, stage.first);
    for (uint32_t slot = stage.first; slot < stage.end; slot++)
        if (arrays->after[slot] != arrays->last[slot] ||
            arrays->after[slot + upper] != arrays->last[slot + upper])
            lw_worklist_mark_changed(&it->worklist, slot, it->epochs);
    return true;
}

/* Returns false if an SCC does not converge. */
static bool add_epoch(iteration *it)
{
    size_t stride = it->model.stride;
    double *mirror = &it->ring[it->epochs++ % it->depth * stride],
           *after = mirror + it->depth * stride;
    it->kernel.arrays = (lw_step_arrays){mirror + stride, after - stride, after, mirror};
    size_t upper = it->intervals.upper;
    after[LW_ROW_ZERO] = mirror[LW_ROW_ZERO] = 0;
    after[LW_ROW_FULL] = mirror[LW_ROW_FULL] = it->sub.full;
    after[LW_ROW_ZERO + upper] = mirror[LW_ROW_ZERO + upper] = 0;
    after[LW_ROW_FULL + upper] = mirror[LW_ROW_FULL + upper] = it->sub.full;
    uint64_t since = it->epochs <= it->depth ? 0 : it->epochs - it->model.reach;
    for (uint32_t i = 0; i < it->model.stage_count; i++) {
        lw_epoch_stage stage = it->model.stages[i];
        if (!stage.cyclic && !upper)
            run_stage(it, stage, since);
        else if (!run_intervals(it, stage, since))
            return false;
    }
    return true;
}

static bool at_fixed_point(const iteration *it)
{
    return it->epochs - lw_worklist_last_change(&it->worklist) >= it->depth;
}

/* A window from 0 needs an epoch for a budget of 0 too. */
static uint64_t epochs_to(const lw_bounded_pass *pass, size_t horizon)
{
    return (uint64_t)pass->horizons[horizon].amount + !pass->terminal;
}

/* The error of values that went through so many operations in each epoch. */
static lw_rounding rounding_after(const iteration *it, uint64_t epochs, double operations)
{
    return lw_subproblem_rounding(&it->sub, (double)epochs * operations,
                                  (double)epochs * it->sub.row_count * LW_MOST_STAGE_SWEEPS);
}

static bool report_horizon(const iteration *it, size_t horizon, lw_bounds *values, lw_error *err)
{
    const lw_subproblem *sub = &it->sub;
    double operations = it->heights * lw_epoch_roundings(sub) +
                        it->cyclic_heights * it->intervals.widest / LW_ROUNDOFF;
    lw_rounding rounding =
        rounding_after(it, epochs_to(it->pass, horizon), it->intervals.upper ? 0 : operations);
    for (size_t i = 0; i < sub->wanted_count; i++) {
        const double *value = &it->kernel.arrays.after[it->model.slot_of_row[sub->wanted_row[i]]];
        values[i] =
            (lw_bounds){lw_subproblem_bounds(sub, *value, rounding).lower,
                        lw_subproblem_bounds(sub, value[it->intervals.upper], rounding).upper};
    }
    return lw_pass_report_horizon(it->pass, 0, horizon, values, sub->wanted_count, err);
}

/* Ends early if an SCC does not converge. `*horizon` is the first that has not been reported. */
static bool iterate(iteration *it, size_t *horizon, lw_error *err)
{
    lw_context *context = it->sub.context;
    LW_AUTO lw_bounds *values = LW_NEW(context, lw_bounds, it->sub.wanted_count, err);
    if (!values)
        return false;
    for (; *horizon < it->pass->horizon_count && !lw_query_has_enough(it->pass->query);
         ++*horizon) {
        uint64_t target = epochs_to(it->pass, *horizon);
        while (it->epochs < target && !at_fixed_point(it)) {
            if (it->epochs % EPOCHS_PER_PROGRESS == 0) {
                lw_rounding least = rounding_after(it, target, lw_epoch_roundings(&it->sub));
                if (lw_pass_should_give_up(it->pass, it->worklist.work, least.relative))
                    return lw_pass_refuse_bound(it->pass, err);
                lw_progress(context, "iterating", it->epochs, it->epoch_count);
            }
            if (!lw_keep_going(context, err))
                return false;
            if (!add_epoch(it))
                return true;
        }
        if (!report_horizon(it, *horizon, values, err))
            return false;
    }
    return true;
}

/* Where costs are large and have no common divisor, runs meet few of the budgets, and the unfolding
 * holds only those. It also takes weights that underflow, as dividing out a loop would magnify
 * their error. */
static uint64_t choose_depth(const iteration *it, const lw_submatrix *csr)
{
    if (lw_weights_underflow(it->pass->query->weights))
        return 0;
    uint64_t reach = 1;
    for (uint32_t e = 0; e < csr->rows.entry_count; e++)
        reach = MAX(reach, csr->cost[e]);
    uint64_t depth = MIN(reach, it->epoch_count) + 1;
    double values = (double)depth * (double)lw_round_to_slices(it->sub.row_count);
    bool fits = depth <= MOST_DEPTH ? values < UINT32_MAX
                                    : 2 * values * sizeof *it->ring <= SMALL_RING_BYTES;
    return fits ? depth : 0;
}

static bool build_epoch_model(iteration *it, lw_error *err)
{
    g_auto(lw_submatrix) csr;
    if (!lw_submatrix_build(&it->sub, 0, it->sub.row_count, &csr, err))
        return false;
    lw_subproblem_forget_states(&it->sub);
    it->depth = choose_depth(it, &csr);
    return !it->depth ||
           lw_epoch_model_build(&it->sub, &csr, (uint32_t)it->depth - 1, &it->model, err);
}

static bool needs_intervals(const iteration *it)
{
    lw_rounding rounding =
        rounding_after(it, it->epoch_count, it->heights * lw_epoch_roundings(&it->sub));
    return 4 * rounding.relative > fmax(it->pass->query->precision, LW_DEFAULT_PRECISION) ||
           it->model.stage_count > it->sub.row_count / LEAST_STAGE;
}

/* Intervals are computed one by one, so a row may read an earlier one of its own stage. */
static void join_stages(lw_epoch_model *model)
{
    lw_epoch_stage *stages = model->stages;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->stage_count; i++)
        if (count > 0 && !stages[i].cyclic && !stages[count - 1].cyclic &&
            stages[count - 1].end - stages[count - 1].first < LW_BLOCK_ROWS)
            stages[count - 1].end = stages[i].end;
        else
            stages[count++] = stages[i];
    model->stage_count = count;
}

static bool plan_intervals(iteration *it, lw_error *err)
{
    lw_epoch_model *model = &it->model;
    it->heights = model->stage_count ? model->stages[model->stage_count - 1].height + 1.0 : 0;
    it->intervals = (lw_stage_solver){.sub = &it->sub, .model = model};
    if (needs_intervals(it)) {
        it->intervals.upper = 2 * it->depth * model->stride;
        join_stages(model);
    }
    uint32_t largest = 0, last_height = LW_NONE;
    for (uint32_t i = 0; i < model->stage_count; i++) {
        lw_epoch_stage stage = model->stages[i];
        if (!stage.cyclic && !it->intervals.upper)
            continue;
        it->cyclic_heights += stage.height != last_height;
        last_height = stage.height;
        largest = MAX(largest, stage.end - stage.first);
    }
    size_t entries = largest ? lw_submatrix_first_entry(&model->csr, it->sub.row_count) : 0;
    return LW_RESERVE(it->sub.context, it->intervals.bounds, largest, err) &&
           LW_RESERVE(it->sub.context, it->intervals.inputs, entries, err);
}

static bool lay_out_page(void *user, size_t page, lw_error *err)
{
    const iteration *it = user;
    lw_worklist_note(&it->worklist, page, &it->model.csr);
    return lw_ellpack_write_page(&it->kernel.ellpack, page, &it->model.csr, err);
}

static bool lay_out(iteration *it, lw_error *err)
{
    const lw_subproblem *sub = &it->sub;
    it->distance = lw_epoch_model_distances(sub, &it->model, err);
    if (!it->distance || !plan_intervals(it, err) || !lw_worklist_init(&it->worklist, sub, err) ||
        !lw_ellpack_init(&it->kernel.ellpack, sub, err) ||
        !lw_run_jobs(sub->context, lw_page_count(sub), true, lay_out_page, it, err))
        return false;
    if (it->cyclic_heights == 0)
        lw_submatrix_clear(&it->model.csr);
    return true;
}

static bool fill_ring(iteration *it, lw_error *err)
{
    size_t stride = it->model.stride;
    if (!LW_RESERVE(it->sub.context, it->ring, 2 * it->depth * stride + it->intervals.upper, err))
        return false;
    double miss = it->pass->query->measure == LW_BOUNDED_NOT_UNTIL ? it->sub.full : 0;
    for (uint32_t row = 0; row < it->sub.row_count; row++)
        it->ring[it->model.slot_of_row[row]] =
            it->pass->terminal ? lw_subproblem_terminal(&it->sub, row) : miss;
    /* The rest is written before it is read. */
    for (size_t epoch = 1; epoch < it->depth; epoch++)
        memcpy(&it->ring[epoch * stride], it->ring, stride * sizeof *it->ring);
    if (it->intervals.upper)
        memcpy(&it->ring[it->intervals.upper], it->ring, it->depth * stride * sizeof *it->ring);
    return true;
}

bool lw_solve_reward_bounds(lw_bounded_pass *pass, lw_error *err)
{
    iteration it = {.pass = pass, .epoch_count = epochs_to(pass, pass->horizon_count - 1)};
    size_t horizon = 0;
    bool ok =
        lw_subproblem_build(pass, INFINITY, &it.sub, err) && build_epoch_model(&it, err) &&
        (!it.depth || (lay_out(&it, err) && fill_ring(&it, err) && iterate(&it, &horizon, err)));
    pass->unsolved = lw_query_has_enough(pass->query) ? 0 : pass->horizon_count - horizon;
    pass->effort = (uint64_t)it.worklist.work + it.intervals.effort;
    lw_free(it.ring);
    lw_free(it.distance);
    lw_free(it.intervals.bounds);
    lw_free(it.intervals.inputs);
    lw_worklist_clear(&it.worklist);
    lw_ellpack_clear(&it.kernel.ellpack);
    lw_epoch_model_clear(&it.model);
    lw_subproblem_clear(&it.sub);
    return ok;
}
