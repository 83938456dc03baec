#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Stands before each array, and takes one cache line. */
typedef struct {
    _Alignas(64) lw_context *context;
    size_t bytes; /* with this header */
} header;

/* Large arrays are mapped: they then grow without a copy, and get huge pages, without which page
 * faults and TLB misses take much of a build. Sanitizers only see into the heap. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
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
        header *block = aligned_alloc(sizeof(header), bytes);
        return block ? memset(block, 0, bytes) : NULL;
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
        memcpy(block, old, old->bytes);
        free(old);
    }
    return block;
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

    /* Remapping is cheap, so a mapped array keeps close to what it needs. */
    size_t ahead = had < MAPPED_FROM ? 2 * had : had + had / 8;
    size_t bytes = block_size(payload > ahead ? payload : ahead);
    if (!lw_memory_charge(context, bytes - had, err))
        return false;
    header *block = enlarge(old, bytes);
    if (!block) {
        lw_memory_refund(context, bytes - had);
        return lw_unsupported(err, LW_NOWHERE, "the system has no memory for %zu MiB more",
                              round_up(bytes - had, MEBIBYTE) / MEBIBYTE);
    }
    *block = (header){context, bytes};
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

size_t lw_room(const void *array, size_t size)
{
    return array ? (((const header *)array - 1)->bytes - sizeof(header)) / size : 0;
}

void lw_free(void *array)
{
    if (!array)
        return;
    header *block = (header *)array - 1;
    lw_memory_refund(block->context, block->bytes);
    if (block->bytes < MAPPED_FROM)
        free(block);
    else
        munmap(block, block->bytes);
}

void lw_free_indirect(void *array)
{
    void *items;
    memcpy(&items, array, sizeof items);
    lw_free(items);
}
