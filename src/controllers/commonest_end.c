/* It only picks an example, so the probabilities are estimates: a limited number of Gauss-Seidel
 * sweeps push the start's mass towards the BSCCs. */
#include "controllers/commonest_end.h"

#include "base/compare.h"
#include "base/hash.h"
#include "solvers/rows.h"

enum { MOST_SWEEPS = 200 };

typedef struct {
    uint64_t kind;
    uint32_t chain_state;
} run_end;

static void push_mass(const lw_induced_chain *chain, const uint32_t *bscc_of, double *mass)
{
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (uint32_t state = 0; state < chain->rows.state_count; state++) {
            if (bscc_of[state] != LW_NONE || mass[state] < 1e-15)
                continue;
            double share = mass[state] / lw_chain_exit_rate(chain, state);
            mass[state] = 0;
            LW_FOREACH_ENTRY (entry, &chain->rows, state)
                mass[chain->rows.target[entry]] +=
                    share * chain->weights[chain->rows.weight[entry]];
            moved = true;
        }
    }
}

static uint64_t kind_of(const lw_space *space, const lw_chain_state *end, int32_t *variables)
{
    lw_space_valuation(space, NULL, end->state, variables);
    uint64_t kind = end->breach;
    for (uint32_t i = 0; i < space->model->variable_count; i++)
        kind = lw_hash_mix(kind, 1 + (variables[i] != 0));
    return kind;
}

static int compare_ends(const void *left, const void *right)
{
    const run_end *a = left, *b = right;
    return a->kind != b->kind ? LW_COMPARE(a->kind, b->kind)
                              : LW_COMPARE(a->chain_state, b->chain_state);
}

/* Where the mass has reached none, all ends stay in. */
static void add_heaviest(run_end *ends, size_t count, const double *mass, lw_set *states)
{
    qsort(ends, count, sizeof *ends, compare_ends);
    double most = 0, sum = 0;
    uint64_t heaviest = 0;
    for (size_t i = 0; i < count; i++) {
        sum = mass[ends[i].chain_state] + (i && ends[i].kind == ends[i - 1].kind ? sum : 0);
        if (sum > most) {
            most = sum;
            heaviest = ends[i].kind;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (most == 0 || ends[i].kind == heaviest)
            lw_set_add(states, ends[i].chain_state);
}

lw_set *lw_chain_commonest_end(const lw_induced_chain *chain, uint32_t start, lw_run_filter filter,
                               lw_error *err)
{
    const lw_eval_context *eval = &chain->question->eval;
    uint32_t size = chain->rows.state_count;
    LW_AUTO double *mass = LW_NEW(eval->context, double, size, err);
    LW_AUTO run_end *ends = mass ? LW_NEW(eval->context, run_end, size, err) : NULL;
    LW_AUTO lw_set *states = ends ? lw_set_new(eval->context, size, err) : NULL;
    lw_components bsccs = {0};
    bool ok = states && lw_graph_mecs(chain->graph, NULL, NULL, &bsccs, NULL, err);
    if (ok) {
        g_autofree int32_t *variables = g_new0(int32_t, eval->space->model->variable_count + 1);
        size_t count = 0;
        mass[start] = 1;
        push_mass(chain, bsccs.of_state, mass);
        for (uint32_t i = 0; i < size; i++)
            if (bsccs.of_state[i] != LW_NONE &&
                lw_run_filter_passes(&filter, chain->states[i].value))
                ends[count++] = (run_end){kind_of(eval->space, &chain->states[i], variables), i};
        add_heaviest(ends, count, mass, states);
    }
    lw_components_clear(&bsccs);
    return ok ? lw_set_take(&states) : NULL;
}
