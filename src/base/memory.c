#include "base/memory.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Stands before each array, and takes one cache line. */
typedef struct {
    _Alignas(64) lw_context *context;
    size_t bytes; /* with this header */
    void *start;  /* of the block from the heap */
} header;

/* Large arrays are mapped: they then grow without a copy, and get huge pages, without which page
 * faults and TLB misses take much of a build. Sanitizers only see into the heap. */
#ifdef LW_SANITIZED
#define MAPPED_FROM SIZE_MAX
#else
#define MAPPED_FROM ((size_t)1 << 20)
#endif
#define MEBIBYTE ((size_t)1 << 20)
#define HUGE_PAGE (2 * MEBIBYTE)

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static size_t block_size(size_t payload)
{
    size_t bytes = round_up(payload + sizeof(header), sizeof(header));
    return bytes < MAPPED_FROM ? bytes : round_up(bytes, HUGE_PAGE);
}

static header *obtain(size_t bytes)
{
    if (bytes < MAPPED_FROM) {
        /* aligned_alloc would miss glibc's caches of small blocks. */
        char *start = malloc(bytes + sizeof(header) - 1);
        if (!start)
            return NULL;
        header *block = memset(start + -(uintptr_t)start % sizeof(header), 0, bytes);
        block->start = start;
        return block;
    }
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

static header *enlarge(header *old, size_t bytes)
{
    if (old && old->bytes >= MAPPED_FROM) {
        void *block = mremap(old, old->bytes, bytes, MREMAP_MAYMOVE);
        return block == MAP_FAILED ? NULL : block;
    }
    header *block = obtain(bytes);
    if (block && old) {
        memcpy(block + 1, old + 1, old->bytes - sizeof(header));
        free(old->start);
    }
    return block;
}

/* Pages that are never touched cost nothing, but they count against the budget. */
static size_t mapped_growth(const lw_context *context, size_t bytes)
{
    size_t left = lw_memory_left(context);
    return MIN(CLAMP(left / 64, bytes / 8, 3 * bytes), left / 16);
}

bool lw_reserve(lw_context *context, void *array, size_t count, size_t size, lw_error *err)
{
    header *items;
    memcpy(&items, array, sizeof items);
    header *old = items ? items - 1 : NULL;
    size_t had = old ? old->bytes : 0;
    size_t payload;
    if (__builtin_mul_overflow(count, size, &payload) || payload > SIZE_MAX / 4)
        payload = SIZE_MAX / 4;
    if (payload + sizeof(header) <= had)
        return true;

    size_t ahead = had + (had < MAPPED_FROM ? had : mapped_growth(context, had));
    size_t bytes = block_size(payload > ahead ? payload : ahead);
    if (!lw_memory_charge(context, bytes - had, err))
        return false;
    header *block = enlarge(old, bytes);
    if (!block) {
        lw_memory_refund(context, bytes - had);
        return lw_unsupported(err, LW_NOWHERE, "the system has no memory for %zu MiB more",
                              round_up(bytes - had, MEBIBYTE) / MEBIBYTE);
    }
    block->context = context;
    block->bytes = bytes;
    items = block + 1;
    memcpy(array, &items, sizeof items);
    return true;
}

void *lw_alloc(lw_context *context, size_t count, size_t size, lw_error *err)
{
    void *array = NULL;
    lw_reserve(context, &array, count, size, err);
    return array;
}

size_t lw_array_capacity(const void *array, size_t size)
{
    return array ? (((const header *)array - 1)->bytes - sizeof(header)) / size : 0;
}

void lw_trim(void *array, size_t count, size_t size)
{
    header *block = array ? (header *)array - 1 : NULL;
    size_t bytes = round_up(count * size + sizeof(header), HUGE_PAGE);
    if (!block || block->bytes < MAPPED_FROM || bytes >= block->bytes ||
        munmap((char *)block + bytes, block->bytes - bytes) != 0)
        return;
    lw_memory_refund(block->context, block->bytes - bytes);
    block->bytes = bytes;
}

bool lw_has_page_start(size_t from, size_t to)
{
    return round_up(from, HUGE_PAGE) < to;
}

void lw_prefault(void *array, size_t from, size_t to)
{
    header *block = array ? (header *)array - 1 : NULL;
    if (!block || block->bytes < MAPPED_FROM)
        return;
    size_t first = round_up(from, HUGE_PAGE);
    size_t end = MIN(round_up(to, HUGE_PAGE), block->bytes);
    if (first < end)
        madvise((char *)block + first, end - first, MADV_POPULATE_WRITE);
}

void lw_free(void *array)
{
    if (!array)
        return;
    header *block = (header *)array - 1;
    lw_memory_refund(block->context, block->bytes);
    if (block->bytes < MAPPED_FROM)
        free(block->start);
    else
        munmap(block, block->bytes);
}

void lw_free_all(void *const *arrays, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lw_free(arrays[i]);
}

void lw_free_indirect(void *array)
{
    void *items;
    memcpy(&items, array, sizeof items);
    lw_free(items);
}
