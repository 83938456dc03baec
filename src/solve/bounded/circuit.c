#include "solve/bounded/circuit.h"

#include "solve/rows.h"

typedef struct {
    const lw_subproblem *part;
    uint64_t reach;
    lw_circuit *circuit;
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
    const lw_mdp *rows = &part->rows;
    w->free_rows = *rows;
    w->free_rows.target = LW_NEW(part->context, uint32_t, rows->entry_count, err);
    LW_AUTO lw_set *within = lw_set_copy_or_all(part->context, NULL, rows->state_count, err);
    if (!w->free_rows.target || !within)
        return false;
    for (uint32_t e = 0; e < rows->entry_count; e++)
        w->free_rows.target[e] = part->cost[e] ? LW_ROW_ZERO : rows->target[e];
    lw_set_remove(within, LW_ROW_ZERO);
    lw_set_remove(within, LW_ROW_FULL);

    lw_graph *graph = lw_graph_new(part->context, &w->free_rows);
    bool ok = lw_graph_components(graph, NULL, within, NULL, &w->cycles, err);
    if (ok && w->cycles.count + LW_FIRST_ROW < rows->state_count) {
        for (uint32_t k = 0; k < w->cycles.count; k++)
            if (members(&w->cycles, k) == 1)
                lw_set_remove(within, w->cycles.states[w->cycles.first[k]]);
        ok = lw_graph_end_components(graph, within, NULL, &w->ends, NULL, err);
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

/* By rank, and otherwise by row, which keeps neighbours together. */
static bool number_nodes(wiring *w, const uint32_t *rank, lw_error *err)
{
    lw_circuit *circuit = w->circuit;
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
    for (uint32_t row = LW_FIRST_ROW; row < circuit->node_count; row++) {
        if (circuit->node_of_row[row])
            continue;
        uint32_t k = w->cycles.of_state[row];
        for (uint32_t i = w->cycles.first[k]; i < w->cycles.first[k + 1]; i++) {
            w->row_of_node[next[rank[k]]] = w->cycles.states[i];
            circuit->node_of_row[w->cycles.states[i]] = next[rank[k]]++;
        }
    }
    return true;
}

static bool list_stages(wiring *w, const uint32_t *rank, lw_error *err)
{
    lw_circuit *circuit = w->circuit;
    for (uint32_t node = LW_FIRST_ROW, last = LW_NONE; node < circuit->node_count;) {
        uint32_t k = w->cycles.of_state[w->row_of_node[node]];
        bool cyclic = rank[k] % 2;
        if (cyclic || rank[k] != last) {
            if (!LW_RESERVE(w->part->context, circuit->stages, circuit->stage_count + 1, err))
                return false;
            circuit->stages[circuit->stage_count++] =
                (lw_circuit_stage){node, node, rank[k] / 2, cyclic};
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
    lw_circuit *circuit = w->circuit;
    int64_t layers = (int64_t)(cost < w->reach ? cost : w->reach);
    circuit->wires[w->wire_count++] =
        (lw_wire){layers * circuit->node_count - circuit->node_of_row[row], weight};
}

static void close_choice(wiring *w)
{
    w->circuit->first_wire[++w->choice_count] = w->wire_count;
}

static void wire_choice(wiring *w, uint32_t leader, uint32_t choice)
{
    const lw_subproblem *part = w->part;
    const lw_bounded_query *query = part->phase->query;
    const double *weights = lw_weights_values(query->weights);
    uint32_t first = w->wire_count;
    double leaving = 0;
    LW_FOREACH_ENTRY (e, &part->rows, choice) {
        uint32_t target = part->cost[e] ? part->rows.target[e] : leader_of(w, part->rows.target[e]);
        if (target == leader && !part->cost[e])
            continue;
        add_wire(w, target, part->cost[e], weights[part->rows.weight[e]]);
        leaving += weights[part->rows.weight[e]];
    }
    for (uint32_t i = first; i < w->wire_count; i++)
        w->circuit->wires[i].weight /= leaving;
    if (w->wire_count == first)
        add_wire(w, query->measure == LW_BOUNDED_NOT_UNTIL ? LW_ROW_FULL : LW_ROW_ZERO, 0, 1);
    close_choice(w);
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
    for (uint32_t i = 0; i < (k == LW_NONE ? 1 : members(&w->ends, k)); i++)
        LW_FOREACH_CHOICE (c, &w->part->rows, sources[i])
            wire_choice(w, leader, c);
}

static bool lay_out(wiring *w, lw_error *err)
{
    lw_context *context = w->part->context;
    const lw_mdp *rows = &w->part->rows;
    lw_circuit *circuit = w->circuit;
    size_t nodes = circuit->node_count, copies = w->ends.count ? w->ends.first[w->ends.count] : 0;
    if (rows->entry_count + copies >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    LW_AUTO uint32_t *rank = LW_NEW(context, uint32_t, w->cycles.count, err);
    if (!rank || !LW_RESERVE(context, w->row_of_node, nodes, err) ||
        !LW_RESERVE(context, circuit->node_of_row, nodes, err) ||
        !LW_RESERVE(context, circuit->first_choice, nodes + 1, err) ||
        !LW_RESERVE(context, circuit->first_wire, rows->choice_count + copies + 1, err) ||
        !LW_RESERVE(context, circuit->wires, rows->entry_count + copies, err))
        return false;
    rank_components(w, rank);
    if (!number_nodes(w, rank, err) || !list_stages(w, rank, err))
        return false;
    for (uint32_t node = LW_FIRST_ROW; node < nodes; node++) {
        wire_node(w, w->row_of_node[node]);
        circuit->first_choice[node + 1] = w->choice_count;
    }
    return true;
}

bool lw_circuit_build(const lw_subproblem *part, uint64_t reach, lw_circuit *circuit, lw_error *err)
{
    *circuit = (lw_circuit){.node_count = part->rows.state_count};
    wiring w = {.part = part, .reach = reach, .circuit = circuit};
    bool ok = find_components(&w, err) && lay_out(&w, err);
    lw_free(w.free_rows.target);
    lw_components_clear(&w.cycles);
    lw_components_clear(&w.ends);
    lw_free(w.row_of_node);
    return ok;
}

void lw_circuit_clear(lw_circuit *circuit)
{
    lw_free(circuit->node_of_row);
    lw_free(circuit->first_choice);
    lw_free(circuit->first_wire);
    lw_free(circuit->wires);
    lw_free(circuit->stages);
}
