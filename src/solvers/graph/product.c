#include "solvers/graph/product.h"

#include "solvers/rows.h"

enum { FIRST_OPEN_STATE = LW_PRODUCT_REJECTED + 1, FIRST_SLOT_BITS = 10, NEIGHBOURS = 8 };

typedef struct {
    lw_context *context;
    const lw_mdp *rows;
    const lw_set *allowed;
    lw_observer *observer;
    void *user;
    uint32_t limit;
    lw_product *product;
    uint32_t *slots; /* the open states by hash, with linear probing; 0 for none */
    int slot_bits;
} explorer;

static uint32_t *find_slot(const explorer *x, uint32_t state, uint64_t memory)
{
    size_t mask = ((size_t)1 << x->slot_bits) - 1;
    /* States with close numbers are looked for close in time, so they share a cache line. */
    uint64_t hash = (memory * 0xD6E8FEB86659FD93U + state / NEIGHBOURS) * 0x9E3779B97F4A7C15U;
    size_t at = (hash >> (64 - x->slot_bits)) ^ (state % NEIGHBOURS);
    for (;; at = (at + 1) & mask) {
        uint32_t id = x->slots[at];
        if (!id || (x->product->state[id] == state && x->product->memory[id] == memory))
            return &x->slots[at];
    }
}

static bool rehash(explorer *x, int bits, lw_error *err)
{
    const lw_product *product = x->product;
    lw_free(x->slots);
    x->slot_bits = bits;
    x->slots = LW_NEW(x->context, uint32_t, (size_t)1 << bits, err);
    for (uint32_t id = FIRST_OPEN_STATE; x->slots && id < product->mdp.state_count; id++)
        *find_slot(x, product->state[id], product->memory[id]) = id;
    return x->slots != NULL;
}

static bool add_state(explorer *x, uint32_t state, uint64_t memory, lw_error *err)
{
    lw_product *product = x->product;
    size_t id = product->mdp.state_count;
    if (!LW_RESERVE(x->context, product->state, id + 1, err) ||
        !LW_RESERVE(x->context, product->memory, id + 1, err) ||
        !LW_RESERVE(x->context, product->mdp.first_choice, id + 2, err))
        return false;
    product->state[id] = state;
    product->memory[id] = memory;
    product->mdp.state_count++;
    return true;
}

/* Sets `*id` to the state of the product after a move. */
static bool follow(explorer *x, lw_run_step move, uint64_t memory, uint32_t *id, lw_error *err)
{
    if (!x->observer(x->user, move, &memory, err))
        return false;
    *id = memory == LW_ACCEPTED ? LW_PRODUCT_ACCEPTED : LW_PRODUCT_REJECTED;
    if (memory == LW_PAST_BOUND && move.from != LW_NONE)
        lw_set_add(x->product->overspent, x->product->mdp.entry_count - 1);
    if (memory >= LW_PAST_BOUND)
        return true;
    uint32_t *slot = find_slot(x, move.to, memory), count = x->product->mdp.state_count;
    if (*slot) {
        *id = *slot;
        return true;
    }
    if (count >= x->limit) {
        x->product->too_large = true;
        return true;
    }
    *id = *slot = count;
    return add_state(x, move.to, memory, err) &&
           (count >> (x->slot_bits - 1) == 0 || rehash(x, x->slot_bits + 1, err));
}

/* Adds a choice with room for its entries, which the caller then writes. */
static bool open_choice(explorer *x, uint32_t choice, uint32_t entries, lw_error *err)
{
    lw_product *product = x->product;
    lw_mdp *mdp = &product->mdp;
    size_t id = mdp->choice_count, end = (size_t)mdp->entry_count + entries;
    if (end >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the property needs too many transitions");
    if (!LW_RESERVE(x->context, product->choice, id + 1, err) ||
        !LW_RESERVE(x->context, mdp->first_entry, id + 2, err) ||
        !LW_RESERVE(x->context, product->entry, end, err) ||
        !LW_RESERVE(x->context, product->overspent, lw_set_words(end), err) ||
        !LW_RESERVE(x->context, mdp->target, end, err) ||
        !LW_RESERVE(x->context, mdp->weight, end, err))
        return false;
    product->choice[id] = choice;
    mdp->first_entry[++mdp->choice_count] = (uint32_t)end;
    return true;
}

static bool add_entry(explorer *x, uint32_t from, lw_run_step move, lw_error *err)
{
    lw_product *product = x->product;
    uint32_t at = product->mdp.entry_count++;
    product->entry[at] = move.entry;
    product->mdp.weight[at] =
        move.entry == LW_NONE ? LW_WEIGHT_ONE : lw_entry_weight(x->rows, move.entry);
    product->mdp.target[at] = from;
    return from < FIRST_OPEN_STATE ||
           follow(x, move, product->memory[from], &product->mdp.target[at], err);
}

static bool expand(explorer *x, uint32_t id, lw_error *err)
{
    uint32_t state = x->product->state[id];
    if (id < FIRST_OPEN_STATE || lw_state_count_choices(x->rows, state, x->allowed) == 0)
        return open_choice(x, LW_NONE, 1, err) &&
               add_entry(x, id, (lw_run_step){state, LW_NONE, LW_NONE, state}, err);
    LW_FOREACH_CHOICE (c, x->rows, state) {
        if (!lw_set_admits(x->allowed, c))
            continue;
        if (!open_choice(x, c, x->rows->first_entry[c + 1] - x->rows->first_entry[c], err))
            return false;
        LW_FOREACH_ENTRY (e, x->rows, c)
            if (!add_entry(x, id, (lw_run_step){state, c, e, x->rows->target[e]}, err))
                return false;
    }
    return true;
}

static bool explore(explorer *x, const lw_set *wanted, lw_error *err)
{
    lw_product *product = x->product;
    uint32_t states = x->rows->state_count;
    if (!add_state(x, LW_NONE, LW_ACCEPTED, err) || !add_state(x, LW_NONE, LW_REJECTED, err) ||
        !rehash(x, FIRST_SLOT_BITS, err) ||
        !LW_RESERVE(x->context, product->start, wanted ? lw_set_count(wanted, states) : states,
                    err))
        return false;
    for (uint32_t s = 0; s < states; s++)
        if (lw_set_admits(wanted, s) && !follow(x, (lw_run_step){LW_NONE, LW_NONE, LW_NONE, s}, 0,
                                                &product->start[product->start_count++], err))
            return false;
    for (uint32_t id = 0; id < product->mdp.state_count && !product->too_large; id++) {
        if (!expand(x, id, err) || !lw_keep_going(x->context, err))
            return false;
        product->mdp.first_choice[id + 1] = product->mdp.choice_count;
    }
    return true;
}

static bool finish(lw_context *context, lw_product *product, lw_error *err)
{
    uint32_t states = product->mdp.state_count;
    product->starts = lw_set_new(context, states, err);
    product->accepted = lw_set_new(context, states, err);
    product->rejected = lw_set_new(context, states, err);
    if (!product->starts || !product->accepted || !product->rejected)
        return false;
    for (uint32_t i = 0; i < product->start_count; i++)
        lw_set_add(product->starts, product->start[i]);
    lw_set_add(product->accepted, LW_PRODUCT_ACCEPTED);
    lw_set_add(product->rejected, LW_PRODUCT_REJECTED);
    product->graph = lw_graph_new(context, &product->mdp);
    return true;
}

bool lw_product_build(const lw_graph *graph, const lw_set *wanted, const lw_set *allowed,
                      lw_observer *observer, void *user, uint32_t limit, lw_product *product,
                      lw_error *err)
{
    explorer x = {.context = lw_graph_context(graph),
                  .rows = lw_graph_rows(graph),
                  .allowed = allowed,
                  .observer = observer,
                  .user = user,
                  .limit = limit < LW_NONE ? limit : LW_NONE - 1,
                  .product = product};
    *product = (lw_product){.mdp.rates = x.rows->rates};
    bool ok = explore(&x, wanted, err);
    lw_free(x.slots);
    return ok && (product->too_large || finish(x.context, product, err));
}

void lw_product_clear(lw_product *product)
{
    lw_graph_free(product->graph);
    lw_mdp_clear(&product->mdp);
    lw_free(product->state);
    lw_free(product->choice);
    lw_free(product->entry);
    lw_free(product->memory);
    lw_free(product->start);
    lw_free(product->starts);
    lw_free(product->accepted);
    lw_free(product->rejected);
    lw_free(product->overspent);
    *product = (lw_product){0};
}

static bool lift(const lw_product *product, const uint32_t *original, const uint32_t *origin,
                 uint32_t count, uint32_t **lifted, lw_error *err)
{
    if (!original)
        return true;
    *lifted = LW_NEW(lw_graph_context(product->graph), uint32_t, count, err);
    for (uint32_t i = 0; *lifted && i < count; i++)
        (*lifted)[i] = origin[i] == LW_NONE ? LW_WEIGHT_ZERO : original[origin[i]];
    return *lifted != NULL;
}

bool lw_product_rewards(const lw_product *product, const lw_rewards *rewards, lw_rewards *lifted,
                        lw_error *err)
{
    const lw_mdp *mdp = &product->mdp;
    *lifted = (lw_rewards){.values = rewards->values, .negative = rewards->negative};
    if (!lift(product, rewards->state, product->state, mdp->state_count, &lifted->state, err) ||
        !lift(product, rewards->choice, product->choice, mdp->choice_count, &lifted->choice, err) ||
        !lift(product, rewards->entry, product->entry, mdp->entry_count, &lifted->entry, err))
        return false;
    for (uint32_t s = 0; lifted->state && s < mdp->state_count; s++)
        if (product->choice[mdp->first_choice[s]] == LW_NONE)
            lifted->state[s] = LW_WEIGHT_ZERO;
    return true;
}

void lw_product_rewards_clear(lw_rewards *lifted)
{
    lifted->values = NULL;
    lw_rewards_clear(lifted);
}
