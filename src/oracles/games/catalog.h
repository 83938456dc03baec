/* Numbers distinct byte strings (names, joint actions, cost vectors) in order of first appearance.
 */
#pragma once

#include "base/intern.h"
#include "solvers/solve.h"

/* All zero is an empty catalog. */
typedef struct {
    uint32_t count;
    char *bytes; /* each item: a header, itself at a multiple of 8, then a NUL */
    size_t used;
    uint32_t *offsets;     /* of each item, in units of 8 bytes */
    lw_intern_table index; /* to offsets, not numbers, which saves a look-up a cache miss */
} lw_catalog;

void lw_catalog_clear(lw_catalog *catalog);

/* The item's number, or LW_NONE if it is absent. */
uint32_t lw_catalog_find(const lw_catalog *catalog, const void *item, size_t length);

/* The item's number, which is the old `count` if it is new. LW_NONE and `err` on failure. */
uint32_t lw_catalog_add(lw_context *context, lw_catalog *catalog, const void *item, size_t length,
                        lw_error *err);

/* Aligned to 8 bytes and followed by a NUL. Adding to the catalog may move it. */
static inline const void *lw_catalog_item(const lw_catalog *catalog, uint32_t number)
{
    return catalog->bytes + (size_t)catalog->offsets[number] * 8;
}

static inline const char *lw_catalog_name(const lw_catalog *catalog, uint32_t number)
{
    return lw_catalog_item(catalog, number);
}
