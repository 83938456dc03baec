#include "base/priority_queue.h"

/* The children of an entry stand together, so a wide heap has few cache misses. */
enum { CHILDREN = 4 };

void lw_priority_queue_clear(lw_priority_queue *queue)
{
    lw_free(queue->heap);
}

static uint64_t *entry_at(const lw_priority_queue *queue, size_t index)
{
    return queue->heap + index * (queue->width + 1);
}

static bool precedes(const uint64_t *a, const uint64_t *b, uint32_t width)
{
    for (uint32_t i = 0; i < width; i++)
        if (a[i] != b[i])
            return a[i] < b[i];
    return a[width] < b[width];
}

static void copy_entry(uint64_t *to, const uint64_t *from, uint32_t width)
{
    for (uint32_t i = 0; i <= width; i++)
        to[i] = from[i];
}

bool lw_priority_queue_push(lw_priority_queue *queue, const uint64_t *key, uint32_t item,
                            lw_error *err)
{
    uint32_t width = queue->width;
    if (queue->count + 2 > queue->capacity) {
        size_t capacity = queue->capacity + queue->capacity / 4 + 64;
        if (!LW_RESERVE(queue->context, queue->heap, capacity * (width + 1), err))
            return false;
        queue->capacity = capacity;
    }
    size_t hole = queue->count++;
    uint64_t *fresh = entry_at(queue, queue->count);
    for (uint32_t i = 0; i < width; i++)
        fresh[i] = key[i];
    fresh[width] = (uint64_t)queue->arrivals++ << 32 | item;
    while (hole && precedes(fresh, entry_at(queue, (hole - 1) / CHILDREN), width)) {
        copy_entry(entry_at(queue, hole), entry_at(queue, (hole - 1) / CHILDREN), width);
        hole = (hole - 1) / CHILDREN;
    }
    copy_entry(entry_at(queue, hole), fresh, width);
    return true;
}

uint32_t lw_priority_queue_pop(lw_priority_queue *queue)
{
    uint32_t width = queue->width;
    uint32_t item = (uint32_t)queue->heap[width];
    size_t count = --queue->count;
    const uint64_t *last = entry_at(queue, count);
    size_t hole = 0;
    for (size_t first; (first = hole * CHILDREN + 1) < count;) {
        size_t least = first;
        for (size_t child = first + 1; child < first + CHILDREN && child < count; child++)
            if (precedes(entry_at(queue, child), entry_at(queue, least), width))
                least = child;
        if (!precedes(entry_at(queue, least), last, width))
            break;
        copy_entry(entry_at(queue, hole), entry_at(queue, least), width);
        hole = least;
    }
    copy_entry(entry_at(queue, hole), last, width);
    return item;
}
