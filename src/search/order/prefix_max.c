#include "search/order/prefix_max.h"

/* On the weaker side the walk goes backwards, and `at` counts from the other end of each axis. */
typedef struct {
    const lw_order *order;
    lw_side side;
    const double *scores;
    size_t strides[LW_MAX_AXES];
    uint32_t at[LW_MAX_AXES];
} walk;

static void challenge(const walk *on, uint32_t *best, uint32_t number)
{
    if (number != LW_NO_ITEM && (*best == LW_NO_ITEM || on->scores[number] > on->scores[*best]))
        *best = number;
}

/* Whether the value so many steps back along a partial order is on the side. */
static bool is_behind(const walk *on, uint32_t axis, uint32_t steps)
{
    uint32_t here = on->at[axis], last = on->order->size[axis] - 1;
    return on->side == LW_STRONGER
               ? lw_order_rank_implies(on->order, axis, here - steps, here)
               : lw_order_rank_implies(on->order, axis, last - here, last - here + steps);
}

static void find_rival(const walk *on, lw_prefix_max *node)
{
    node->rival = LW_NO_ITEM;
    for (lw_axes rest = on->order->linked; rest; rest &= rest - 1) {
        uint32_t axis = __builtin_ctz(rest);
        bool chain = !lw_axes_have(on->order->partial, axis);
        for (uint32_t steps = 1; steps <= on->at[axis] && (steps == 1 || !chain); steps++) {
            if (!chain && !is_behind(on, axis, steps))
                continue;
            const lw_prefix_max *behind = node - steps * on->strides[axis];
            challenge(on, &node->rival, behind->number);
            challenge(on, &node->rival, behind->rival);
        }
    }
}

lw_prefix_max *lw_prefix_maxima(lw_context *context, const lw_node_table *ledger,
                                const lw_order *order, lw_side side, const double *scores,
                                lw_error *err)
{
    lw_prefix_max *nodes =
        lw_keep_going(context, err) ? LW_NEW(context, lw_prefix_max, ledger->count, err) : NULL;
    if (!nodes)
        return NULL;
    for (uint32_t i = 0; i < ledger->count; i++) {
        size_t index = lw_node_table_index(ledger, i);
        nodes[side == LW_STRONGER ? index : ledger->count - 1 - index].number = i;
    }
    walk on = {.order = order, .side = side, .scores = scores};
    for (size_t axis = order->width, stride = 1; axis-- > 0; stride *= order->size[axis])
        on.strides[axis] = stride;
    for (uint32_t i = 0; i < ledger->count; i++) {
        find_rival(&on, &nodes[i]);
        lw_order_advance(order, LW_ALL_AXES, on.at);
    }
    return nodes;
}
