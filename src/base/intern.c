#include "base/intern.h"

void lw_intern_clear(lw_intern_table *table)
{
    lw_free(table->slots);
    *table = (lw_intern_table){0};
}

bool lw_intern_reserve(lw_context *context, lw_intern_table *table, size_t count, lw_error *err)
{
    if (count <= table->slot_count / 2)
        return true;
    lw_intern_table grown = {.slot_count = 64};
    while (grown.slot_count / 2 < count)
        grown.slot_count *= 2;
    grown.slots = LW_NEW(context, lw_intern_slot, grown.slot_count, err);
    if (!grown.slots)
        return false;
    for (size_t at = 0; at < table->slot_count; at++)
        if (table->slots[at].number_plus_one)
            lw_intern_add(&grown, table->slots[at].hash, table->slots[at].number_plus_one - 1);
    lw_free(table->slots);
    *table = grown;
    return true;
}

/* A freed slot would cut the probe sequences through it short, so every item is added again. The
 * pass starts at a free slot, which no sequence crosses: items then only move back. */
void lw_intern_truncate(lw_intern_table *table, uint32_t first)
{
    size_t start = 0;
    while (table->count && table->slots[start].number_plus_one)
        start++;
    for (size_t i = 0; i < table->slot_count; i++) {
        lw_intern_slot *place = &table->slots[(start + i) & (table->slot_count - 1)];
        lw_intern_slot slot = *place;
        if (!slot.number_plus_one)
            continue;
        *place = (lw_intern_slot){0};
        table->count--;
        if (slot.number_plus_one <= first)
            lw_intern_add(table, slot.hash, slot.number_plus_one - 1);
    }
}
