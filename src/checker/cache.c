#include "checker/cache.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/compare.h"
#include "base/hash.h"
#include "language/constants.h"
#include "language/property.h"

/* What the table, the key and the allocator spend on an entry, roughly. */
#define ENTRY_OVERHEAD 256

static const char *bytes_of(const lw_key *key)
{
    return key->spilled ? key->spilled->str : key->bytes;
}

int lw_key_compare(const void *left, const void *right)
{
    const lw_key *a = left, *b = right;
    return a->length == b->length ? memcmp(bytes_of(a), bytes_of(b), a->length)
                                  : LW_COMPARE(a->length, b->length);
}

static guint hash_key(const void *key)
{
    return (guint)lw_hash_bytes(0, bytes_of(key), ((const lw_key *)key)->length);
}

static gboolean keys_equal(const void *left, const void *right)
{
    return lw_key_compare(left, right) == 0;
}

GHashTable *lw_key_table_new(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_key, keys_equal, free_key, free_value);
}

char *lw_key_digest(const lw_key *key)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes_of(key),
                                       key->length);
}

lw_key lw_key_new(char kind)
{
    return (lw_key){.length = 1, .bytes = {kind}};
}

lw_key *lw_key_clone(const lw_key *key)
{
    lw_key *copy = g_new0(lw_key, 1);
    lw_key_add_bytes(copy, bytes_of(key), key->length);
    copy->weighted = key->weighted;
    return copy;
}

lw_key lw_key_extend(const lw_key *key, char kind)
{
    lw_key longer = lw_key_new(kind);
    lw_key_add_key(&longer, key);
    return longer;
}

void lw_key_clear(lw_key *key)
{
    if (key->spilled)
        g_string_free(g_steal_pointer(&key->spilled), true);
    key->length = 0;
}

void lw_key_free(void *key)
{
    lw_key_clear(key);
    g_free(key);
}

void lw_key_add_bytes(lw_key *key, const void *bytes, size_t count)
{
    if (!key->spilled && key->length + count > sizeof key->bytes)
        key->spilled = g_string_new_len(key->bytes, (gssize)key->length);
    if (key->spilled)
        g_string_append_len(key->spilled, bytes, (gssize)count);
    else
        memcpy(key->bytes + key->length, bytes, count);
    key->length += count;
}

void lw_key_add(lw_key *key, uint64_t word)
{
    lw_key_add_bytes(key, &word, sizeof word);
}

void lw_key_add_key(lw_key *key, const lw_key *other)
{
    lw_key_add(key, other->length);
    lw_key_add_bytes(key, bytes_of(other), other->length);
    key->weighted |= other->weighted;
}

static void add_integer(lw_key *key, mpz_srcptr number)
{
    lw_key_add(key, mpz_size(number) * 2 + (mpz_sgn(number) < 0));
    lw_key_add_bytes(key, mpz_limbs_read(number), mpz_size(number) * sizeof(mp_limb_t));
}

void lw_key_add_rational(lw_key *key, mpq_srcptr number)
{
    add_integer(key, mpq_numref(number));
    add_integer(key, mpq_denref(number));
}

/* A constant without a value is reported where it is used. */
static void add_constant(lw_key *key, const lw_model *model, const lw_constants *constants,
                         uint32_t index)
{
    lw_error ignored;
    double value;
    if (!lw_constants_value(constants, index, LW_NOWHERE, &value, &ignored))
        value = NAN;
    lw_key_add_bytes(key, &value, sizeof value);
    if (model->constants[index].type != LW_TYPE_DOUBLE)
        return;
    lw_number exact;
    lw_number_init(&exact);
    if (lw_constants_exact(constants, index, LW_NOWHERE, &exact, &ignored))
        lw_key_add_rational(key, exact.value);
    else
        lw_key_add(key, UINT64_MAX);
    lw_key_add(key, exact.printed);
    lw_number_clear(&exact);
}

static void add_constants(lw_key *key, const lw_model *model, const lw_constants *constants,
                          const bool *flags)
{
    for (uint32_t i = 0; i < model->constant_count; i++)
        if (flags[i])
            add_constant(key, model, constants, i);
}

static void flag_reward_constants(const lw_reward_structure *structure, bool *flags)
{
    for (uint32_t i = 0; i < structure->item_count; i++) {
        lw_expr_mentions(structure->items[i].guard, NULL, flags);
        lw_expr_mentions(structure->items[i].value, NULL, flags);
    }
}

static void flag_constants_of_rewards_in(const lw_model *model, const lw_expr *expr, bool *flags)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return;
    const lw_details *details = expr->details;
    if (expr->op == LW_OP_REWARD)
        for (uint32_t i = details->reward; i < details->reward_end; i++)
            flag_reward_constants(&model->rewards[i], flags);
    for (uint32_t i = 0; details && i < details->reward_bound_count; i++)
        flag_reward_constants(&model->rewards[details->reward_bounds[i].reward], flags);
    for (uint32_t i = 0; i < expr->count; i++)
        flag_constants_of_rewards_in(model, expr->args[i], flags);
}

bool lw_reads_weights(const lw_expr *expr)
{
    if (!(expr->reads & LW_READS_OPERATOR))
        return false;
    bool reads = expr->op >= LW_OP_PROBABILITY && expr->op <= LW_OP_STEADY;
    for (uint32_t i = 0; !reads && i < expr->count; i++)
        reads = lw_reads_weights(expr->args[i]);
    return reads;
}

void lw_key_add_expr(lw_key *key, const lw_model *model, const lw_constants *constants,
                     const lw_expr *expr)
{
    lw_key_add(key, (uintptr_t)expr);
    if (!expr || !(expr->reads & (LW_READS_CONSTANT | LW_READS_OPERATOR)))
        return;
    g_autofree bool *flags = g_new0(bool, model->constant_count + 1);
    lw_expr_mentions(expr, NULL, flags);
    flag_constants_of_rewards_in(model, expr, flags);
    add_constants(key, model, constants, flags);
    key->weighted |= lw_reads_weights(expr);
}

void lw_key_add_measure(lw_key *key, const lw_model *model, const lw_constants *constants,
                        const lw_expr *expr)
{
    lw_key_add(key, (uintptr_t)expr);
    g_autofree bool *flags = g_new0(bool, model->constant_count + 1);
    lw_expr_mentions(expr->args[0], NULL, flags);
    lw_expr_mentions(expr->details->reward_number, NULL, flags);
    flag_constants_of_rewards_in(model, expr, flags);
    add_constants(key, model, constants, flags);
    key->weighted = true;
}

void lw_key_add_rewards(lw_key *key, const lw_model *model, const lw_constants *constants,
                        uint32_t structure)
{
    g_autofree bool *flags = g_new0(bool, model->constant_count + 1);
    flag_reward_constants(&model->rewards[structure], flags);
    lw_key_add(key, structure);
    add_constants(key, model, constants, flags);
}

typedef struct {
    void *result;
    GDestroyNotify release;
} cache_entry;

struct lw_cache {
    pthread_mutex_t lock;
    GHashTable *entries; /* from lw_key to cache_entry; NULL for none, as most caches stay empty */
    size_t bytes, budget;
};

static void free_entry(void *pointer)
{
    cache_entry *entry = pointer;
    entry->release(entry->result);
    g_free(entry);
}

lw_cache *lw_cache_new(size_t budget)
{
    lw_cache *cache = g_new0(lw_cache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    cache->budget = budget;
    return cache;
}

void lw_cache_free(lw_cache *cache)
{
    g_clear_pointer(&cache->entries, g_hash_table_unref);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

const void *lw_cache_find(lw_cache *cache, const lw_key *key)
{
    pthread_mutex_lock(&cache->lock);
    const cache_entry *entry = cache->entries ? g_hash_table_lookup(cache->entries, key) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return entry ? entry->result : NULL;
}

const void *lw_cache_add(lw_cache *cache, const lw_key *key, void *result, GDestroyNotify release,
                         size_t bytes)
{
    pthread_mutex_lock(&cache->lock);
    if (!cache->entries)
        cache->entries = lw_key_table_new(lw_key_free, free_entry);
    cache_entry *entry = g_hash_table_lookup(cache->entries, key);
    if (entry) {
        release(result);
    } else {
        entry = g_new(cache_entry, 1);
        *entry = (cache_entry){result, release};
        g_hash_table_insert(cache->entries, lw_key_clone(key), entry);
        cache->bytes += bytes + key->length + ENTRY_OVERHEAD;
    }
    pthread_mutex_unlock(&cache->lock);
    return entry->result;
}

bool lw_cache_has_room(lw_cache *cache, size_t bytes)
{
    pthread_mutex_lock(&cache->lock);
    bool room = cache->bytes + bytes <= cache->budget;
    pthread_mutex_unlock(&cache->lock);
    return room;
}

void lw_cache_trim(lw_cache *cache)
{
    if (lw_cache_has_room(cache, 0))
        return;
    g_clear_pointer(&cache->entries, g_hash_table_unref);
    cache->bytes = 0;
}
