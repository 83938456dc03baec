#include "oracles/games/catalog.h"

#include <glib.h>
#include <string.h>

#include "language/suggest.h"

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

static bool is_item(const void *key, uint32_t number)
{
    const item_key *wanted = key;
    const char *known = lw_catalog_item(wanted->catalog, number);
    uint32_t length;
    memcpy(&length, known - 4, 4);
    return length == wanted->length && memcmp(known, wanted->bytes, length) == 0;
}

uint32_t lw_catalog_find(const lw_catalog *catalog, const void *item, size_t length)
{
    uint32_t number = lw_intern_find(&catalog->index, hash_bytes(item, length), is_item,
                                     &(item_key){catalog, item, length});
    return number == LW_NOT_INTERNED ? LW_NONE : number;
}

static bool append(lw_context *context, lw_catalog *catalog, const void *item, size_t length,
                   lw_error *err)
{
    size_t offset = (catalog->used + 4 + 7) / 8;
    if (offset >= LW_NONE || length >= LW_NONE)
        return lw_unsupported(err, LW_NOWHERE, "the game's names or costs take more than 32 GiB");
    if (!LW_RESERVE(context, catalog->bytes, offset * 8 + length + 1, err) ||
        !LW_RESERVE(context, catalog->offsets, (size_t)catalog->count + 1, err))
        return false;
    uint32_t short_length = (uint32_t)length;
    memcpy(catalog->bytes + offset * 8 - 4, &short_length, 4);
    memcpy(catalog->bytes + offset * 8, item, length);
    catalog->used = offset * 8 + length + 1;
    catalog->offsets[catalog->count++] = (uint32_t)offset;
    return true;
}

uint32_t lw_catalog_add(lw_context *context, lw_catalog *catalog, const void *item, size_t length,
                        lw_error *err)
{
    uint32_t hash = hash_bytes(item, length);
    uint32_t known =
        lw_intern_find(&catalog->index, hash, is_item, &(item_key){catalog, item, length});
    if (known != LW_NOT_INTERNED)
        return known;
    if (!lw_intern_reserve(context, &catalog->index, (size_t)catalog->count + 1, err) ||
        !append(context, catalog, item, length, err))
        return LW_NONE;
    lw_intern_add(&catalog->index, hash, catalog->count - 1);
    return catalog->count - 1;
}

bool lw_catalog_suggest(const lw_catalog *catalog, const char *name, size_t length, lw_error *err)
{
    enum { MOST_COMPARED = 10000 };
    size_t count = MIN(catalog->count, MOST_COMPARED);
    g_autofree const char **names = g_new(const char *, count);
    for (uint32_t i = 0; i < count; i++)
        names[i] = lw_catalog_name(catalog, i);
    g_autofree char *wanted = g_strndup(name, length);
    return lw_suggest(err, wanted, names, count);
}
