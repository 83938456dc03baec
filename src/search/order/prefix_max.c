#include "search/order/prefix_max.h"

#include <assert.h>

/* On the weaker side the scan goes backwards, and `at` counts from the other end of each axis. */
typedef struct {
    const lw_order *order;
    lw_side side;
    const double *scores;
    size_t strides[LW_MAX_AXES];
    uint32_t at[LW_MAX_AXES];
} scan;

static void keep_greater(const scan *self, uint32_t *best, uint32_t number)
{
    if (number != LW_NO_ITEM && (*best == LW_NO_ITEM || self->scores[number] > self->scores[*best]))
        *best = number;
}

/* Whether the value so many steps back along a partial order is on the side. */
static bool is_behind(const scan *self, uint32_t axis, uint32_t steps)
{
    uint32_t here = self->at[axis], last = self->order->size[axis] - 1;
    return self->side == LW_STRONGER
               ? lw_order_rank_implies(self->order, axis, here - steps, here)
               : lw_order_rank_implies(self->order, axis, last - here, last - here + steps);
}

static void find_best(const scan *self, lw_prefix_max *node)
{
    node->best = LW_NO_ITEM;
    for (lw_axes rest = self->order->linked; rest; rest &= rest - 1) {
        uint32_t axis = __builtin_ctz(rest);
        bool chain = !lw_axes_have(self->order->partial, axis);
        for (uint32_t steps = 1; steps <= self->at[axis] && (steps == 1 || !chain); steps++) {
            if (!chain && !is_behind(self, axis, steps))
                continue;
            const lw_prefix_max *behind = node - steps * self->strides[axis];
            keep_greater(self, &node->best, behind->number);
            keep_greater(self, &node->best, behind->best);
        }
    }
}

lw_prefix_max *lw_prefix_maxima(lw_context *context, const lw_node_table *table,
                                const lw_order *order, lw_side side, const double *scores,
                                lw_error *err)
{
    assert(lw_node_table_is_complete(table));
    lw_prefix_max *nodes =
        lw_keep_going(context, err) ? LW_NEW(context, lw_prefix_max, table->count, err) : NULL;
    if (!nodes)
        return NULL;
    for (uint32_t i = 0; i < table->count; i++) {
        size_t index = lw_node_table_index(table, i);
        nodes[side == LW_STRONGER ? index : table->count - 1 - index].number = i;
    }
    scan self = {.order = order, .side = side, .scores = scores};
    for (size_t axis = order->width, stride = 1; axis-- > 0; stride *= order->size[axis])
        self.strides[axis] = stride;
    for (uint32_t i = 0; i < table->count; i++) {
        find_best(&self, &nodes[i]);
        lw_order_advance(order, LW_ALL_AXES, self.at);
    }
    return nodes;
}
