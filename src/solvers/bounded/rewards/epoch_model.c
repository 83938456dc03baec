#include "solvers/bounded/rewards/epoch_model.h"

#include <glib.h>

#include "base/compare.h"

typedef struct {
    const lw_subproblem *part;
    const lw_submatrix *slab;
    lw_epoch_model *circuit;
    lw_mdp free_rows; /* an entry that costs anything leads to row 0 */
    lw_components cycles, ends;
    uint32_t *row_of_node;
    uint32_t choice_count, wire_count;
} wiring;

static uint32_t members(const lw_components *components, uint32_t k)
{
    return components->first[k + 1] - components->first[k];
}

static bool find_components(wiring *w, lw_error *err)
{
    const lw_subproblem *part = w->part;
    const lw_mdp *rows = &w->slab->rows;
    w->free_rows = *rows;
    w->free_rows.target = LW_NEW(part->context, uint32_t, rows->entry_count, err);
    LW_AUTO lw_set *within = lw_set_copy_or_all(part->context, NULL, rows->state_count, err);
    if (!w->free_rows.target || !within)
        return false;
    for (uint32_t e = 0; e < rows->entry_count; e++)
        w->free_rows.target[e] = w->slab->cost[e] ? LW_ROW_ZERO : rows->target[e];
    lw_set_remove(within, LW_ROW_ZERO);
    lw_set_remove(within, LW_ROW_FULL);

    lw_graph *graph = lw_graph_new(part->context, &w->free_rows);
    bool ok = lw_graph_sccs(graph, NULL, within, NULL, &w->cycles, err);
    if (ok && w->cycles.count + LW_FIRST_ROW < rows->state_count) {
        for (uint32_t k = 0; k < w->cycles.count; k++)
            if (members(&w->cycles, k) == 1)
                lw_set_remove(within, w->cycles.states[w->cycles.first[k]]);
        ok = lw_graph_mecs(graph, within, NULL, &w->ends, NULL, err);
    }
    lw_graph_free(graph);
    return ok;
}

/* Twice the length of the longest free path of components from each, plus 1 if it is a cycle. */
static void rank_components(const wiring *w, uint32_t *rank)
{
    const lw_mdp *rows = &w->free_rows;
    for (uint32_t k = 0; k < w->cycles.count; k++) {
        uint32_t level = 0;
        for (uint32_t i = w->cycles.first[k]; i < w->cycles.first[k + 1]; i++)
            LW_FOREACH_CHOICE (c, rows, w->cycles.states[i])
                LW_FOREACH_ENTRY (e, rows, c) {
                    uint32_t other = w->cycles.of_state[rows->target[e]];
                    if (other < k && rank[other] / 2 >= level)
                        level = rank[other] / 2 + 1;
                }
        rank[k] = 2 * level + (members(&w->cycles, k) > 1);
    }
}

static int deepest_first(const void *a, const void *b)
{
    return LW_COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

/* By rank, and otherwise by row, which keeps neighbours together. In a cycle the deepest come
 * first, so that a node mostly reads fresh values but seldom waits for the one just before it. */
static bool number_nodes(wiring *w, const uint32_t *rank, lw_error *err)
{
    lw_epoch_model *circuit = w->circuit;
    size_t ranks = 0;
    for (uint32_t k = 0; k < w->cycles.count; k++)
        ranks = rank[k] < ranks ? ranks : rank[k] + 1;
    LW_AUTO uint32_t *next = LW_NEW(w->part->context, uint32_t, ranks + 1, err);
    if (!next)
        return false;
    next[0] = LW_FIRST_ROW;
    for (uint32_t k = 0; k < w->cycles.count; k++)
        next[rank[k] + 1] += members(&w->cycles, k);
    for (size_t r = 0; r < ranks; r++)
        next[r + 1] += next[r];
    circuit->node_of_row[LW_ROW_FULL] = LW_ROW_FULL;
    for (uint32_t row = LW_FIRST_ROW; row < w->part->row_count; row++) {
        if (circuit->node_of_row[row])
            continue;
        uint32_t k = w->cycles.of_state[row];
        qsort(&w->cycles.states[w->cycles.first[k]], members(&w->cycles, k), sizeof row,
              deepest_first);
        for (uint32_t i = w->cycles.first[k]; i < w->cycles.first[k + 1]; i++) {
            w->row_of_node[next[rank[k]]] = w->cycles.states[i];
            circuit->node_of_row[w->cycles.states[i]] = next[rank[k]]++;
        }
    }
    return true;
}

static bool list_stages(wiring *w, const uint32_t *rank, lw_error *err)
{
    lw_epoch_model *circuit = w->circuit;
    for (uint32_t node = LW_FIRST_ROW, last = LW_NONE; node < w->part->row_count;) {
        uint32_t k = w->cycles.of_state[w->row_of_node[node]];
        bool cyclic = rank[k] % 2;
        if (cyclic || rank[k] != last) {
            if (!LW_RESERVE(w->part->context, circuit->stages, circuit->stage_count + 1, err))
                return false;
            circuit->stages[circuit->stage_count++] =
                (lw_epoch_stage){node, node, rank[k] / 2, cyclic};
        }
        last = rank[k];
        node += members(&w->cycles, k);
        circuit->stages[circuit->stage_count - 1].end = node;
    }
    return true;
}

static uint32_t end_component_of(const wiring *w, uint32_t row)
{
    return w->ends.count ? w->ends.of_state[row] : LW_NONE;
}

static uint32_t leader_of(const wiring *w, uint32_t row)
{
    uint32_t k = end_component_of(w, row);
    return k == LW_NONE ? row : w->ends.states[w->ends.first[k]];
}

static void add_wire(wiring *w, uint32_t row, uint64_t cost, double weight)
{
    lw_epoch_model *circuit = w->circuit;
    uint32_t layer = circuit->reach - (uint32_t)MIN(cost, circuit->reach);
    circuit->slab.rows.target[w->wire_count] = layer * circuit->stride + circuit->node_of_row[row];
    circuit->slab.chance[w->wire_count++] = weight;
}

static void close_choice(wiring *w)
{
    w->circuit->slab.rows.first_entry[++w->choice_count] = w->wire_count;
}

/* Returns false, and adds nothing, if the choice only stays where it is at no cost. */
static bool wire_choice(wiring *w, uint32_t leader, uint32_t choice)
{
    const double *weights = lw_weights_values(w->part->phase->query->weights);
    uint32_t first = w->wire_count;
    double leaving = 0;
    LW_FOREACH_ENTRY (e, &w->slab->rows, choice) {
        uint32_t target =
            w->slab->cost[e] ? w->slab->rows.target[e] : leader_of(w, w->slab->rows.target[e]);
        if (target == leader && !w->slab->cost[e])
            continue;
        add_wire(w, target, w->slab->cost[e], weights[w->slab->rows.weight[e]]);
        leaving += weights[w->slab->rows.weight[e]];
    }
    for (uint32_t i = first; i < w->wire_count; i++)
        w->circuit->slab.chance[i] /= leaving;
    if (w->wire_count > first)
        close_choice(w);
    return w->wire_count > first;
}

static void wire_node(wiring *w, uint32_t row)
{
    uint32_t k = end_component_of(w, row), leader = leader_of(w, row);
    if (leader != row) {
        add_wire(w, leader, 0, 1);
        close_choice(w);
        return;
    }
    const uint32_t *sources = k == LW_NONE ? &row : &w->ends.states[w->ends.first[k]];
    bool stays = false, leaves = false;
    for (uint32_t i = 0; i < (k == LW_NONE ? 1 : members(&w->ends, k)); i++)
        LW_FOREACH_CHOICE (c, &w->slab->rows, sources[i]) {
            bool wired = wire_choice(w, leader, c);
            leaves |= wired;
            stays |= !wired;
        }
    /* Staying for ever misses the goal, and is no option where time must diverge. */
    const lw_bounded_pass *phase = w->part->phase;
    bool must_leave = phase->query->variants[phase->first_variant].ticks &&
                      lw_query_minimizes_until(phase->query);
    if (stays && !(leaves && must_leave)) {
        add_wire(w, phase->query->measure == LW_BOUNDED_NOT_UNTIL ? LW_ROW_FULL : LW_ROW_ZERO, 0,
                 1);
        close_choice(w);
    }
}

static bool lay_out(wiring *w, lw_error *err)
{
    lw_context *context = w->part->context;
    const lw_mdp *rows = &w->slab->rows;
    lw_epoch_model *circuit = w->circuit;
    size_t nodes = w->part->row_count, copies = w->ends.count ? w->ends.first[w->ends.count] : 0;
    if (rows->entry_count + copies >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    LW_AUTO uint32_t *rank = LW_NEW(context, uint32_t, w->cycles.count, err);
    if (!rank || !LW_RESERVE(context, w->row_of_node, nodes, err) ||
        !LW_RESERVE(context, circuit->node_of_row, nodes, err) ||
        !LW_RESERVE(context, circuit->slab.rows.first_choice, nodes + 1, err) ||
        !LW_RESERVE(context, circuit->slab.rows.first_entry, rows->choice_count + copies + 1,
                    err) ||
        !LW_RESERVE(context, circuit->slab.rows.target, rows->entry_count + copies, err) ||
        !LW_RESERVE(context, circuit->slab.chance, rows->entry_count + copies, err))
        return false;
    rank_components(w, rank);
    if (!number_nodes(w, rank, err) || !list_stages(w, rank, err))
        return false;
    w->row_of_node[LW_ROW_FULL] = LW_ROW_FULL;
    for (uint32_t node = 0; node < nodes; node++) {
        wire_node(w, w->row_of_node[node]);
        circuit->slab.rows.first_choice[node + 1] = w->choice_count;
    }
    return true;
}

bool lw_epoch_model_build(const lw_subproblem *part, const lw_submatrix *slab, uint32_t reach,
                          lw_epoch_model *circuit, lw_error *err)
{
    *circuit =
        (lw_epoch_model){.reach = reach, .stride = (uint32_t)lw_round_to_slices(part->row_count)};
    wiring w = {.part = part, .slab = slab, .circuit = circuit};
    bool ok = find_components(&w, err) && lay_out(&w, err);
    lw_free(w.free_rows.target);
    lw_components_clear(&w.cycles);
    lw_components_clear(&w.ends);
    lw_free(w.row_of_node);
    return ok;
}

typedef struct {
    const lw_epoch_model *circuit;
    lw_set *seen;
    uint32_t *nodes;
    size_t count;
} frontier;

static void meet(frontier *f, uint32_t node)
{
    if (!lw_set_has(f->seen, node)) {
        lw_set_add(f->seen, node);
        f->nodes[f->count++] = node;
    }
}

static void follow(frontier *f, uint32_t node, bool paid)
{
    const lw_epoch_model *circuit = f->circuit;
    for (uint32_t e = lw_submatrix_first_entry(&circuit->slab, node),
                  end = lw_submatrix_first_entry(&circuit->slab, node + 1);
         e < end; e++) {
        uint32_t target = circuit->slab.rows.target[e];
        if ((target < circuit->reach * circuit->stride) == paid)
            meet(f, target % circuit->stride);
    }
}

/* Breadth first, with every cost taken as 1. */
uint32_t *lw_epoch_model_distances(const lw_subproblem *part, const lw_epoch_model *circuit,
                                   lw_error *err)
{
    LW_AUTO lw_set *seen = lw_set_new(part->context, part->row_count, err);
    LW_AUTO uint32_t *nodes = LW_NEW(part->context, uint32_t, part->row_count, err);
    uint32_t *least =
        seen && nodes ? LW_NEW(part->context, uint32_t, lw_block_count(part), err) : NULL;
    if (!least)
        return NULL;
    memset(least, 0xFF, lw_block_count(part) * sizeof *least);
    frontier f = {circuit, seen, nodes, 0};
    for (size_t i = 0; i < part->wanted_count; i++)
        meet(&f, circuit->node_of_row[part->wanted_row[i]]);
    for (size_t distance = 0, done = 0; done < f.count; distance++) {
        for (size_t i = done; i < f.count; i++)
            follow(&f, nodes[i], false);
        for (size_t end = f.count; done < end; done++) {
            uint32_t *block = &least[nodes[done] / LW_BLOCK_ROWS];
            *block = (uint32_t)MIN(*block, distance);
            follow(&f, nodes[done], true);
        }
    }
    return least;
}

void lw_epoch_model_clear(lw_epoch_model *circuit)
{
    lw_free(circuit->node_of_row);
    lw_submatrix_clear(&circuit->slab);
    lw_free(circuit->stages);
}
