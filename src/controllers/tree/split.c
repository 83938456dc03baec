#include "controllers/tree/split.h"

/* Sums and differences are tried among this many inputs, as their number is quadratic. */
enum { MOST_PAIRED = 16 };

/* A test of two inputs is harder to read, so it must gain this share more. */
#define PAIR_SURCHARGE 0.01

void lw_split_partition(const lw_split *split, lw_training_set set, lw_training_set *yes,
                        lw_training_set *no)
{
    size_t passed = 0;
    for (size_t i = 0; i < set.count; i++) {
        lw_weighted_example item = set.items[i];
        if (lw_split_value(split, set.examples, item.example) <= split->bound) {
            set.items[i] = set.items[passed];
            set.items[passed++] = item;
        }
    }
    *yes = (lw_training_set){set.examples, set.items, passed};
    *no = (lw_training_set){set.examples, set.items + passed, set.count - passed};
}

typedef struct {
    lw_training_set set;
    lw_gains_fn *find_gains;
    void *user;
    lw_sorted_item *order, *spare;
    double *gains;
    lw_split best;
    double gain, merit; /* of `best`, before and after the surcharge */
    size_t smaller_side;
} search;

/* A radix sort, since most values span less than a byte. Returns the span. */
static uint64_t sort_items(search *in, const lw_split *split)
{
    size_t count = in->set.count;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value = lw_split_value(split, in->set.examples, in->set.items[i].example);
        in->order[i] = (lw_sorted_item){value, i};
        least = MIN(least, value);
        most = MAX(most, value);
    }
    uint64_t span = (uint64_t)(most - least);
    for (unsigned shift = 0; span >> shift; shift += 8) {
        size_t next[UINT8_MAX + 2] = {0};
        lw_sorted_item *from = in->order;
        for (size_t i = 0; i < count; i++)
            next[(uint8_t)((from[i].value - least) >> shift) + 1]++;
        for (size_t digit = 0; digit < MIN(span >> shift, UINT8_MAX); digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++)
            in->spare[next[(uint8_t)((from[i].value - least) >> shift)]++] = from[i];
        in->order = in->spare;
        in->spare = from;
    }
    return span;
}

/* Tries every bound, and returns the span of the values. Among equal tests the most even wins, so
 * that a tree stays shallow where no single test gains. */
static uint64_t try_bounds(search *in, lw_split split)
{
    uint64_t span = sort_items(in, &split);
    if (span)
        in->find_gains(in->user, in->set, in->order, in->gains);
    for (size_t i = 0; span && i + 1 < in->set.count; i++) {
        if (in->order[i].value == in->order[i + 1].value)
            continue;
        double merit = in->gains[i] - (split.sign ? PAIR_SURCHARGE * fabs(in->gains[i]) : 0);
        size_t smaller_side = MIN(i + 1, in->set.count - i - 1);
        if (merit < in->merit || (merit == in->merit && smaller_side <= in->smaller_side))
            continue;
        in->best = split;
        in->best.bound = in->order[i].value + (in->order[i + 1].value - in->order[i].value - 1) / 2;
        in->gain = in->gains[i];
        in->merit = merit;
        in->smaller_side = smaller_side;
    }
    return span;
}

bool lw_best_split(lw_training_set set, lw_gains_fn *find_gains, void *user, lw_split *split,
                   double *gain, lw_error *err)
{
    lw_context *context = set.examples->context;
    LW_AUTO lw_sorted_item *room = LW_NEW(context, lw_sorted_item, 2 * set.count, err);
    LW_AUTO double *gains = room ? LW_NEW(context, double, set.count, err) : NULL;
    if (!gains)
        return false;
    search in = {set,
                 find_gains,
                 user,
                 room,
                 room + set.count,
                 gains,
                 .gain = -INFINITY,
                 .merit = -INFINITY};
    uint32_t paired[MOST_PAIRED], pair_count = 0;
    for (uint32_t x = 0; set.count && x < set.examples->width; x++)
        if (try_bounds(&in, (lw_split){.x = x}) > 1 && !set.examples->unpaired[x] &&
            pair_count < MOST_PAIRED)
            paired[pair_count++] = x;
    for (int sign = -1; sign <= 1; sign += 2)
        for (uint32_t x = 0; x < pair_count; x++)
            for (uint32_t y = x + 1; y < pair_count; y++)
                try_bounds(&in, (lw_split){paired[x], paired[y], .sign = sign});
    *split = in.best;
    *gain = in.gain;
    return lw_keep_going(context, err);
}
