#include "solvers/bounded/rewards/epoch_model.h"

#include <assert.h>

#include "base/compare.h"

typedef struct {
    const lw_subproblem *sub;
    const lw_submatrix *csr;
    lw_epoch_model *model;
    lw_mdp zero_cost; /* an entry that costs anything leads to row 0 */
    lw_components sccs, mecs;
    uint32_t *row_of_slot;
    uint32_t choice_count, entry_count;
} builder;

static uint32_t size_of(const lw_components *components, uint32_t k)
{
    return components->first[k + 1] - components->first[k];
}

static bool find_components(builder *b, lw_error *err)
{
    const lw_subproblem *sub = b->sub;
    const lw_mdp *rows = &b->csr->rows;
    b->zero_cost = *rows;
    b->zero_cost.target = LW_NEW(sub->context, uint32_t, rows->entry_count, err);
    LW_AUTO lw_set *within = lw_set_copy_or_all(sub->context, NULL, rows->state_count, err);
    if (!b->zero_cost.target || !within)
        return false;
    for (uint32_t e = 0; e < rows->entry_count; e++)
        b->zero_cost.target[e] = b->csr->cost[e] ? LW_ROW_ZERO : rows->target[e];
    lw_set_remove(within, LW_ROW_ZERO);
    lw_set_remove(within, LW_ROW_FULL);

    lw_graph *graph = lw_graph_new(sub->context, &b->zero_cost);
    bool ok = lw_graph_sccs(graph, NULL, within, NULL, &b->sccs, err);
    if (ok && b->sccs.count + LW_FIRST_ROW < rows->state_count) {
        for (uint32_t k = 0; k < b->sccs.count; k++)
            if (size_of(&b->sccs, k) == 1)
                lw_set_remove(within, b->sccs.states[b->sccs.first[k]]);
        ok = lw_graph_mecs(graph, within, NULL, &b->mecs, NULL, err);
    }
    lw_graph_free(graph);
    return ok;
}

/* An SCC's rank is twice its height in the graph of SCCs, plus 1 if it has several rows. */
static void rank_sccs(const builder *b, uint32_t *rank)
{
    const lw_mdp *rows = &b->zero_cost;
    for (uint32_t k = 0; k < b->sccs.count; k++) {
        uint32_t height = 0;
        for (uint32_t i = b->sccs.first[k]; i < b->sccs.first[k + 1]; i++)
            LW_FOREACH_CHOICE (c, rows, b->sccs.states[i])
                LW_FOREACH_ENTRY (e, rows, c) {
                    uint32_t other = b->sccs.of_state[rows->target[e]];
                    if (other < k && rank[other] / 2 >= height)
                        height = rank[other] / 2 + 1;
                }
        rank[k] = 2 * height + (size_of(&b->sccs, k) > 1);
    }
}

static int deepest_first(const void *a, const void *b)
{
    return LW_COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* By rank, and otherwise by row, which keeps neighbours together. In an SCC the deepest come first,
 * so that a row mostly reads fresh values but seldom waits for the one just before it. */
static bool assign_slots(builder *b, const uint32_t *rank, lw_error *err)
{
    lw_epoch_model *model = b->model;
    size_t ranks = 0;
    for (uint32_t k = 0; k < b->sccs.count; k++)
        ranks = rank[k] < ranks ? ranks : rank[k] + 1;
    LW_AUTO uint32_t *next = LW_NEW(b->sub->context, uint32_t, ranks + 1, err);
    if (!next)
        return false;
    next[0] = LW_FIRST_ROW;
    for (uint32_t k = 0; k < b->sccs.count; k++)
        next[rank[k] + 1] += size_of(&b->sccs, k);
    for (size_t r = 0; r < ranks; r++)
        next[r + 1] += next[r];
    model->slot_of_row[LW_ROW_FULL] = LW_ROW_FULL;
    for (uint32_t row = LW_FIRST_ROW; row < b->sub->row_count; row++) {
        if (model->slot_of_row[row])
            continue;
        uint32_t k = b->sccs.of_state[row];
        qsort(&b->sccs.states[b->sccs.first[k]], size_of(&b->sccs, k), sizeof row, deepest_first);
        for (uint32_t i = b->sccs.first[k]; i < b->sccs.first[k + 1]; i++) {
            b->row_of_slot[next[rank[k]]] = b->sccs.states[i];
            model->slot_of_row[b->sccs.states[i]] = next[rank[k]]++;
        }
    }
    return true;
}

static bool list_stages(builder *b, const uint32_t *rank, lw_error *err)
{
    lw_epoch_model *model = b->model;
    for (uint32_t slot = LW_FIRST_ROW, last = LW_NONE; slot < b->sub->row_count;) {
        uint32_t k = b->sccs.of_state[b->row_of_slot[slot]];
        bool cyclic = rank[k] % 2;
        if (cyclic || rank[k] != last) {
            if (!LW_RESERVE(b->sub->context, model->stages, model->stage_count + 1, err))
                return false;
            model->stages[model->stage_count++] = (lw_epoch_stage){slot, slot, rank[k] / 2, cyclic};
        }
        last = rank[k];
        slot += size_of(&b->sccs, k);
        model->stages[model->stage_count - 1].end = slot;
    }
    return true;
}

static uint32_t mec_of(const builder *b, uint32_t row)
{
    return b->mecs.count ? b->mecs.of_state[row] : LW_NONE;
}

static uint32_t representative_of(const builder *b, uint32_t row)
{
    uint32_t k = mec_of(b, row);
    return k == LW_NONE ? row : b->mecs.states[b->mecs.first[k]];
}

static void add_entry(builder *b, uint32_t row, uint64_t cost, double weight)
{
    lw_epoch_model *model = b->model;
    uint32_t epoch = model->reach - (uint32_t)MIN(cost, model->reach);
    model->csr.rows.target[b->entry_count] = epoch * model->stride + model->slot_of_row[row];
    model->csr.probability[b->entry_count++] = weight;
}

static void close_choice(builder *b)
{
    b->model->csr.rows.first_entry[++b->choice_count] = b->entry_count;
}

/* Returns false, and adds nothing, if the choice only stays where it is at no cost. */
static bool add_choice(builder *b, uint32_t representative, uint32_t choice)
{
    const double *weights = lw_weights_values(b->sub->pass->query->weights);
    uint32_t first = b->entry_count;
    double leaving = 0;
    LW_FOREACH_ENTRY (e, &b->csr->rows, choice) {
        uint32_t target =
            b->csr->cost[e] ? b->csr->rows.target[e] : representative_of(b, b->csr->rows.target[e]);
        if (target == representative && !b->csr->cost[e])
            continue;
        add_entry(b, target, b->csr->cost[e], weights[b->csr->rows.weight[e]]);
        leaving += weights[b->csr->rows.weight[e]];
    }
    for (uint32_t i = first; i < b->entry_count; i++)
        b->model->csr.probability[i] /= leaving;
    if (b->entry_count > first)
        close_choice(b);
    return b->entry_count > first;
}

static void add_row(builder *b, uint32_t row)
{
    uint32_t k = mec_of(b, row), representative = representative_of(b, row);
    if (representative != row) {
        add_entry(b, representative, 0, 1);
        close_choice(b);
        return;
    }
    const uint32_t *sources = k == LW_NONE ? &row : &b->mecs.states[b->mecs.first[k]];
    bool stays = false, leaves = false;
    for (uint32_t i = 0; i < (k == LW_NONE ? 1 : size_of(&b->mecs, k)); i++)
        LW_FOREACH_CHOICE (c, &b->csr->rows, sources[i]) {
            bool added = add_choice(b, representative, c);
            leaves |= added;
            stays |= !added;
        }
    /* Staying for ever misses the goal, and is no option where time must diverge. */
    const lw_bounded_pass *pass = b->sub->pass;
    bool must_leave =
        pass->query->variants[pass->first_variant].ticks && lw_query_minimizes_until(pass->query);
    if (stays && !(leaves && must_leave)) {
        add_entry(b, pass->query->measure == LW_BOUNDED_NOT_UNTIL ? LW_ROW_FULL : LW_ROW_ZERO, 0,
                  1);
        close_choice(b);
    }
}

static bool lay_out(builder *b, lw_error *err)
{
    lw_context *context = b->sub->context;
    const lw_mdp *rows = &b->csr->rows;
    lw_epoch_model *model = b->model;
    size_t slots = b->sub->row_count, copies = b->mecs.count ? b->mecs.first[b->mecs.count] : 0;
    if (rows->entry_count + copies >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    LW_AUTO uint32_t *rank = LW_NEW(context, uint32_t, b->sccs.count, err);
    if (!rank || !LW_RESERVE(context, b->row_of_slot, slots, err) ||
        !LW_RESERVE(context, model->slot_of_row, slots, err) ||
        !LW_RESERVE(context, model->csr.rows.first_choice, slots + 1, err) ||
        !LW_RESERVE(context, model->csr.rows.first_entry, rows->choice_count + copies + 1, err) ||
        !LW_RESERVE(context, model->csr.rows.target, rows->entry_count + copies, err) ||
        !LW_RESERVE(context, model->csr.probability, rows->entry_count + copies, err))
        return false;
    rank_sccs(b, rank);
    if (!assign_slots(b, rank, err) || !list_stages(b, rank, err))
        return false;
    b->row_of_slot[LW_ROW_FULL] = LW_ROW_FULL;
    for (uint32_t slot = 0; slot < slots; slot++) {
        add_row(b, b->row_of_slot[slot]);
        model->csr.rows.first_choice[slot + 1] = b->choice_count;
    }
    return true;
}

bool lw_epoch_model_build(const lw_subproblem *sub, const lw_submatrix *csr, uint32_t reach,
                          lw_epoch_model *model, lw_error *err)
{
    assert((reach + 1.0) * (double)lw_round_to_slices(sub->row_count) < UINT32_MAX);
    *model =
        (lw_epoch_model){.reach = reach, .stride = (uint32_t)lw_round_to_slices(sub->row_count)};
    builder b = {.sub = sub, .csr = csr, .model = model};
    bool ok = find_components(&b, err) && lay_out(&b, err);
    lw_free(b.zero_cost.target);
    lw_components_clear(&b.sccs);
    lw_components_clear(&b.mecs);
    lw_free(b.row_of_slot);
    return ok;
}

typedef struct {
    const lw_epoch_model *model;
    lw_set *seen;
    uint32_t *slots;
    size_t count;
} bfs;

static void enqueue(bfs *search, uint32_t slot)
{
    if (!lw_set_has(search->seen, slot)) {
        lw_set_add(search->seen, slot);
        search->slots[search->count++] = slot;
    }
}

static void follow(bfs *search, uint32_t slot, bool costly)
{
    const lw_epoch_model *model = search->model;
    for (uint32_t e = lw_submatrix_first_entry(&model->csr, slot),
                  end = lw_submatrix_first_entry(&model->csr, slot + 1);
         e < end; e++) {
        uint32_t target = model->csr.rows.target[e];
        if ((target < model->reach * model->stride) == costly)
            enqueue(search, target % model->stride);
    }
}

/* Breadth first, with every cost taken as 1. */
uint32_t *lw_epoch_model_distances(const lw_subproblem *sub, const lw_epoch_model *model,
                                   lw_error *err)
{
    LW_AUTO lw_set *seen = lw_set_new(sub->context, sub->row_count, err);
    LW_AUTO uint32_t *slots = LW_NEW(sub->context, uint32_t, sub->row_count, err);
    uint32_t *least =
        seen && slots ? LW_NEW(sub->context, uint32_t, lw_block_count(sub), err) : NULL;
    if (!least)
        return NULL;
    memset(least, 0xFF, lw_block_count(sub) * sizeof *least);
    bfs search = {model, seen, slots, 0};
    for (size_t i = 0; i < sub->wanted_count; i++)
        enqueue(&search, model->slot_of_row[sub->wanted_row[i]]);
    for (size_t distance = 0, done = 0; done < search.count; distance++) {
        for (size_t i = done; i < search.count; i++)
            follow(&search, slots[i], false);
        for (size_t end = search.count; done < end; done++) {
            uint32_t *block = &least[slots[done] / LW_BLOCK_ROWS];
            *block = (uint32_t)MIN(*block, distance);
            follow(&search, slots[done], true);
        }
    }
    return least;
}

void lw_epoch_model_clear(lw_epoch_model *model)
{
    lw_free(model->slot_of_row);
    lw_submatrix_clear(&model->csr);
    lw_free(model->stages);
}
