/* Unfolding for an until under several reward bounds: the product with a counter for each. */
#include "solvers/bounded/pass.h"
#include "solvers/rows.h"

/* So that the counters fit in one memory, as the digits of a number. */
#define MOST_COMBINATIONS 0x1p62

typedef struct {
    const lw_rewards *clock;
    lw_bound_units units;
    uint64_t from, most; /* in units; without an end, it stops counting at `from` */
    bool unbounded;
} counter;

typedef struct {
    const lw_bounded_query *query;
    counter *counters;
    size_t count;
} observer;

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err G_GNUC_UNUSED)
{
    const observer *in = user;
    uint64_t digits = *memory, place = 1;
    bool open = true;
    *memory = 0;
    for (const counter *c = in->counters; c < in->counters + in->count; c++) {
        uint64_t spent = digits / place % (c->most + 1);
        if (move.choice != LW_NONE)
            spent += lw_move_cost(c->clock, c->units.costs, move);
        if (spent > c->most && !c->unbounded) {
            *memory = LW_PAST_BOUND;
            return true;
        }
        open &= spent >= c->from;
        *memory += MIN(spent, c->most) * place;
        place *= c->most + 1;
    }
    const lw_variant *variant = in->query->variants;
    if (!lw_set_admits(variant->keep, move.to))
        *memory = lw_query_breach_hits(in->query) ? LW_ACCEPTED : LW_REJECTED;
    else if (open && lw_set_has(variant->goal, move.to))
        *memory = LW_ACCEPTED;
    else if (!lw_set_admits(variant->stay, move.to))
        *memory = LW_REJECTED;
    return true;
}

static bool add_counter(observer *in, const lw_budget *budget, lw_error *err)
{
    lw_bounded_query alone = *in->query;
    alone.clock = budget->clock;
    alone.windows = &budget->window;
    counter *c = &in->counters[in->count++];
    lw_window_range range;
    if (!lw_bound_units_init(&c->units, &alone, err) ||
        !lw_window_range_of(&alone, &c->units, 0, &range, err))
        return false;
    c->clock = budget->clock;
    c->unbounded = isinf(range.length);
    c->from = range.kind == LW_WINDOW_EMPTY ? 1 : (uint64_t)range.from;
    c->most = (uint64_t)(range.from + (c->unbounded ? 0 : range.length));
    return true;
}

bool lw_bounded_unfold_budgets(const lw_bounded_query *query, const lw_budget *budgets,
                               size_t count, lw_product *product, lw_error *err)
{
    *product = (lw_product){0};
    g_autofree counter *counters = g_new(counter, count);
    observer in = {query, counters, 0};
    bool ok = true;
    double combinations = 1;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_counter(&in, &budgets[i], err);
        combinations *= ok ? (double)counters[i].most + 1 : 1;
    }
    product->too_large = combinations > MOST_COMBINATIONS;
    if (ok && !product->too_large)
        ok = lw_product_build(query->graph, query->wanted, query->variants->allowed, observe, &in,
                              LW_NONE, product, err);
    for (size_t i = 0; i < in.count; i++)
        lw_bound_units_clear(&counters[i].units);
    return ok && (!product->too_large ||
                  lw_unsupported(err, LW_NOWHERE,
                                 "these reward bounds allow too many combinations of amounts"));
}
