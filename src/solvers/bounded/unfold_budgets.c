/* An until under several reward bounds, on the product with a counter for each. */
#include <glib.h>

#include "solvers/bounded/pass.h"
#include "solvers/bounded/window.h"
#include "solvers/rows.h"

/* So that the counters fit in one memory, as the digits of a number. */
#define MOST_COMBINATIONS 0x1p62

typedef struct {
    const lw_rewards *clock;
    lw_bound_units ruler;
    uint64_t from, most; /* in units; without an end, it stops counting at `from` */
    bool endless;
} meter;

typedef struct {
    const lw_bounded_query *query;
    meter *meters;
    size_t count;
} tally;

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    (void)err;
    const tally *in = user;
    uint64_t digits = *memory, place = 1;
    bool open = true;
    *memory = 0;
    for (const meter *m = in->meters; m < in->meters + in->count; m++) {
        uint64_t spent = digits / place % (m->most + 1);
        if (move.choice != LW_NONE)
            spent += lw_move_cost(m->clock, m->ruler.costs, move);
        if (spent > m->most && !m->endless) {
            *memory = LW_PAST_BOUND;
            return true;
        }
        open &= spent >= m->from;
        *memory += MIN(spent, m->most) * place;
        place *= m->most + 1;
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

static bool add_meter(tally *in, const lw_budget *budget, lw_error *err)
{
    lw_bounded_query alone = *in->query;
    alone.clock = budget->clock;
    alone.windows = &budget->window;
    meter *m = &in->meters[in->count++];
    lw_window_range span;
    if (!lw_bound_units_init(&m->ruler, &alone, err) ||
        !lw_window_range_of(&alone, &m->ruler, 0, &span, err))
        return false;
    m->clock = budget->clock;
    m->endless = isinf(span.length);
    m->from = span.kind == LW_WINDOW_EMPTY ? 1 : (uint64_t)span.from;
    m->most = (uint64_t)(span.from + (m->endless ? 0 : span.length));
    return true;
}

bool lw_bounded_unfold_budgets(const lw_bounded_query *query, const lw_budget *budgets,
                               size_t count, lw_product *product, lw_error *err)
{
    *product = (lw_product){0};
    g_autofree meter *meters = g_new(meter, count);
    tally in = {query, meters, 0};
    bool ok = true;
    double combinations = 1;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_meter(&in, &budgets[i], err);
        combinations *= ok ? (double)meters[i].most + 1 : 1;
    }
    product->too_large = combinations > MOST_COMBINATIONS;
    if (ok && !product->too_large)
        ok = lw_product_build(query->graph, query->wanted, query->variants->allowed, observe, &in,
                              LW_NONE, product, err);
    for (size_t i = 0; i < in.count; i++)
        lw_bound_units_clear(&meters[i].ruler);
    return ok && (!product->too_large ||
                  lw_unsupported(err, LW_NOWHERE,
                                 "these reward bounds allow too many combinations of amounts"));
}
