#include "oracles/explain/stages.h"

#include "solvers/rows.h"
#include "space/explore/store.h"

/* The number of a key, from 0 in the order in which they come. */
static bool number(lw_store *store, uint64_t key, uint32_t *found, lw_error *err)
{
    if (!lw_store_reserve(store, 1, err))
        return false;
    lw_store_number(store, &key, 1, found);
    return true;
}

typedef struct {
    const lw_induced_chain *chain;
    lw_store stages, seen;
    lw_staged_decision *rows;
} lister;

static bool enter(lister *in, uint32_t index, uint32_t before, lw_error *err)
{
    const lw_chain_state *chain_state = &in->chain->states[index];
    uint32_t row, stage, count = in->seen.count;
    if (chain_state->choice == LW_NONE)
        return true;
    if (!number(&in->seen, (uint64_t)before << 32 | index, &row, err))
        return false;
    if (row < count)
        return true;
    /* Counters go by what was done in the last state, so their stage must tell that too. */
    uint64_t memory = in->chain->question->counts_rewards ? index : chain_state->memory;
    if (!number(&in->stages, memory, &stage, err) ||
        !LW_RESERVE(in->seen.context, in->rows, count + 1, err))
        return false;
    in->rows[row] = (lw_staged_decision){index, before, stage + 1};
    return true;
}

static bool list_by_stage(lister *in, lw_error *err)
{
    const lw_induced_chain *chain = in->chain;
    bool ok = true;
    for (uint32_t start = 0; ok && start < chain->start_count; start++)
        ok = enter(in, start, 0, err);
    for (uint32_t row = 0; ok && row < in->seen.count; row++)
        LW_FOREACH_ENTRY (entry, &chain->rows, in->rows[row].chain_state)
            ok = ok && enter(in, chain->rows.target[entry], in->rows[row].after, err);
    return ok;
}

static bool check_complete(const lw_induced_chain *chain, lw_error *err)
{
    for (uint32_t chain_state = 0; chain_state < chain->rows.state_count; chain_state++)
        if (chain->states[chain_state].settled_in_limit)
            return lw_unsupported(err, chain->question->path->where,
                                  "no finite run settles this path formula, and exporting a "
                                  "controller that must meet it for ever is not supported");
    return true;
}

lw_staged_decision *lw_list_decisions(const lw_induced_chain *chain, size_t *count, lw_error *err)
{
    if (!check_complete(chain, err))
        return NULL;
    lw_store empty = {.context = chain->question->eval.context, .words = 1};
    lister in = {chain, empty, empty,
                 LW_NEW(empty.context, lw_staged_decision, chain->rows.state_count, err)};
    *count = 0;
    if (chain->memory != LW_MEMORY_AUTOMATON) {
        for (uint32_t chain_state = 0; in.rows && chain_state < chain->rows.state_count;
             chain_state++)
            if (chain->states[chain_state].choice != LW_NONE)
                in.rows[(*count)++].chain_state = chain_state;
        return in.rows;
    }
    if (in.rows && !list_by_stage(&in, err))
        g_clear_pointer(&in.rows, lw_free);
    *count = in.seen.count;
    lw_store_clear(&in.stages);
    lw_store_clear(&in.seen);
    return in.rows;
}
