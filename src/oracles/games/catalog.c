#include "oracles/games/catalog.h"

#include <glib.h>
#include <string.h>

#include "base/hash.h"
#include "language/suggest.h"

/* Open addressing. With the offset at hand, a hit costs one more cache miss, not two. */
struct lw_catalog_slot {
    uint32_t hash;
    uint32_t offset; /* 0 in a free slot */
    uint32_t number;
};

void lw_catalog_clear(lw_catalog *catalog)
{
    lw_free(catalog->bytes);
    lw_free(catalog->offsets);
    lw_free(catalog->slots);
    *catalog = (lw_catalog){0};
}

/* The names in a large game mostly end in a counter, and are used nearly in its order. The last
 * byte is only added, so that neighbours get slots side by side. */
static uint32_t hash_bytes(const char *bytes, size_t length)
{
    unsigned char last = length ? (unsigned char)bytes[--length] : 0;
    return (uint32_t)lw_hash_bytes(0, bytes, length) + last;
}

static struct lw_catalog_slot *find_slot(const lw_catalog *catalog, const void *item, size_t length,
                                         uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct lw_catalog_slot *slot = &catalog->slots[at & (catalog->slot_count - 1)];
        if (!slot->offset)
            return slot;
        if (slot->hash != hash)
            continue;
        const char *known = catalog->bytes + (size_t)slot->offset * 8;
        uint32_t known_length;
        memcpy(&known_length, known - 4, 4);
        if (known_length == length && memcmp(known, item, length) == 0)
            return slot;
    }
}

uint32_t lw_catalog_find(const lw_catalog *catalog, const void *item, size_t length)
{
    if (!catalog->count)
        return LW_NONE;
    const struct lw_catalog_slot *slot = find_slot(catalog, item, length, hash_bytes(item, length));
    return slot->offset ? slot->number : LW_NONE;
}

static bool grow_slots(lw_context *context, lw_catalog *catalog, lw_error *err)
{
    size_t slot_count = catalog->slot_count ? 2 * catalog->slot_count : 16;
    struct lw_catalog_slot *slots = LW_NEW(context, struct lw_catalog_slot, slot_count, err);
    if (!slots)
        return false;
    for (size_t i = 0; i < catalog->slot_count; i++) {
        if (!catalog->slots[i].offset)
            continue;
        size_t at = catalog->slots[i].hash & (slot_count - 1);
        while (slots[at].offset)
            at = (at + 1) & (slot_count - 1);
        slots[at] = catalog->slots[i];
    }
    lw_free(catalog->slots);
    catalog->slots = slots;
    catalog->slot_count = slot_count;
    return true;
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
    if (catalog->count >= catalog->slot_count / 2 && !grow_slots(context, catalog, err))
        return LW_NONE;
    uint32_t hash = hash_bytes(item, length);
    struct lw_catalog_slot *slot = find_slot(catalog, item, length, hash);
    if (!slot->offset) {
        if (!append(context, catalog, item, length, err))
            return LW_NONE;
        *slot = (struct lw_catalog_slot){hash, catalog->offsets[catalog->count - 1],
                                         catalog->count - 1};
    }
    return slot->number;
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
