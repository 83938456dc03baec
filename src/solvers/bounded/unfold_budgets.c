/* Unfolding for an until under several reward bounds: the product with a counter for each. */
#include "solvers/bounded/counter.h"
#include "solvers/bounded/pass.h"
#include "solvers/rows.h"

/* So that the counters fit in one memory, as the digits of a number. */
#define MOST_COMBINATIONS 0x1p62

typedef struct {
    const lw_bounded_query *query;
    const lw_counter *counters;
    size_t count;
} observer;

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err G_GNUC_UNUSED)
{
    const observer *in = user;
    uint64_t digits = *memory, place = 1;
    bool open = true;
    *memory = 0;
    for (const lw_counter *c = in->counters; c < in->counters + in->count; c++) {
        uint64_t spent = digits / place % (c->most + 1);
        if (!lw_counter_advance(c, move, &spent)) {
            *memory = LW_PAST_BOUND;
            return true;
        }
        open &= spent >= c->from;
        *memory += spent * place;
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

bool lw_unfold_counters(const lw_bounded_query *query, const lw_counter *counters, size_t count,
                        lw_product *product, lw_error *err)
{
    double combinations = 1;
    for (size_t i = 0; i < count; i++)
        combinations *= (double)counters[i].most + 1;
    *product = (lw_product){.too_large = combinations > MOST_COMBINATIONS};
    bool ok = product->too_large ||
              lw_product_build(query->graph, query->wanted, query->variants->allowed, observe,
                               &(observer){query, counters, count}, LW_NONE, product, err);
    return ok && (!product->too_large ||
                  lw_unsupported(err, LW_NOWHERE,
                                 "these reward bounds allow too many combinations of amounts"));
}
