/* A priority queue of numbers, keyed by vectors in lexicographic order. Equal keys leave in the
 * order in which they came. */
#pragma once

#include "base/memory.h"

/* Set `context` and `width`, and leave the rest zero. */
typedef struct {
    lw_context *context;
    uint32_t width;
    uint32_t arrivals;
    size_t count, capacity;
    uint64_t *heap; /* each entry: the key, then its arrival number and the item in one word */
} lw_priority_queue;

void lw_priority_queue_clear(lw_priority_queue *queue);
bool lw_priority_queue_push(lw_priority_queue *queue, const uint64_t *key, uint32_t item,
                            lw_error *err);

/* The least key, of a queue that is not empty. */
static inline const uint64_t *lw_priority_queue_least(const lw_priority_queue *queue)
{
    return queue->heap;
}

/* Removes and returns the item with the least key. */
uint32_t lw_priority_queue_pop(lw_priority_queue *queue);
