#include "oracles/games/catalog.h"

#include <glib.h>
#include <string.h>

typedef struct {
    uint32_t number, length;
} item_header;

static item_header *header_at(const lw_catalog *catalog, size_t offset)
{
    return (item_header *)catalog->bytes + offset - 1;
}

void lw_catalog_clear(lw_catalog *catalog)
{
    lw_free(catalog->bytes);
    lw_free(catalog->offsets);
    lw_intern_clear(&catalog->index);
    *catalog = (lw_catalog){0};
}

/* The names in a large game mostly end in a counter, and are used nearly in its order. The last
 * byte is only added, so that neighbours get slots side by side. */
static uint32_t hash_bytes(const char *bytes, size_t length)
{
    unsigned char last = length ? (unsigned char)bytes[--length] : 0;
    return (uint32_t)lw_hash_bytes(0, bytes, length) + last;
}

typedef struct {
    const lw_catalog *catalog;
    const void *bytes;
    size_t length;
} item_key;

static bool is_item(const void *key, uint32_t offset)
{
    const item_key *wanted = key;
    const item_header *known = header_at(wanted->catalog, offset);
    return known->length == wanted->length && memcmp(known + 1, wanted->bytes, known->length) == 0;
}

static uint32_t find(const lw_catalog *catalog, const void *item, size_t length, uint32_t hash)
{
    uint32_t offset =
        lw_intern_find(&catalog->index, hash, is_item, &(item_key){catalog, item, length});
    return offset == LW_NOT_INTERNED ? LW_NONE : header_at(catalog, offset)->number;
}

uint32_t lw_catalog_find(const lw_catalog *catalog, const void *item, size_t length)
{
    return find(catalog, item, length, hash_bytes(item, length));
}

static bool append(lw_context *context, lw_catalog *catalog, const void *item, size_t length,
                   uint32_t hash, lw_error *err)
{
    size_t offset = (catalog->used + 7) / 8 + 1, count = (size_t)catalog->count + 1;
    if (offset >= LW_NONE || length >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the game's names or costs take more than 32 GiB");
    if (!LW_RESERVE(context, catalog->bytes, offset * 8 + length + 1, err) ||
        !LW_RESERVE(context, catalog->offsets, count, err) ||
        !lw_intern_reserve(context, &catalog->index, count, err))
        return false;
    *header_at(catalog, offset) = (item_header){catalog->count, (uint32_t)length};
    memcpy(catalog->bytes + offset * 8, item, length);
    catalog->used = offset * 8 + length + 1;
    catalog->offsets[catalog->count++] = (uint32_t)offset;
    lw_intern_add(&catalog->index, hash, (uint32_t)offset);
    return true;
}

uint32_t lw_catalog_add(lw_context *context, lw_catalog *catalog, const void *item, size_t length,
                        lw_error *err)
{
    uint32_t hash = hash_bytes(item, length), known = find(catalog, item, length, hash);
    if (known != LW_NONE)
        return known;
    return append(context, catalog, item, length, hash, err) ? catalog->count - 1 : LW_NONE;
}
