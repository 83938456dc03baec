/* Results that are looked up by what they were computed from. */
#pragma once

#include <glib.h>

#include "language/model.h"

/* Equal keys mean equal results. All zero is an empty key. */
typedef struct {
    size_t length;
    bool weighted;    /* the result depends on the space's weights, not only on its graph */
    GString *spilled; /* NULL while the bytes fit below, which saves a cheap node a third */
    char bytes[104];
} lw_key;

/* `kind` tells apart the kinds of result. Declare a key with g_auto. */
lw_key lw_key_new(char kind);
lw_key lw_key_extend(const lw_key *key, char kind);
void lw_key_clear(lw_key *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_key, lw_key_clear)

/* Release with lw_key_free. */
lw_key *lw_key_clone(const lw_key *key);
void lw_key_free(void *key);

/* A total order. */
int lw_key_compare(const void *left, const void *right);

/* A table whose keys are lw_key. Either function may be NULL. */
GHashTable *lw_key_table_new(GDestroyNotify free_key, GDestroyNotify free_value);

/* Its SHA-256, as text. Release with g_free. */
char *lw_key_digest(const lw_key *key);

void lw_key_add_bytes(lw_key *key, const void *bytes, size_t count);
void lw_key_add(lw_key *key, uint64_t word);
void lw_key_add_key(lw_key *key, const lw_key *other);
void lw_key_add_rational(lw_key *key, mpq_srcptr number);

/* Whether it has a P, R or S. Temporal operators, E, A and filters read the graph alone. */
bool lw_reads_weights(const lw_expr *expr);

/* Adds which expression (it may be NULL) or reward structure this is, and the values of all the
 * constants that it reads. */
void lw_key_add_expr(lw_key *key, const lw_model *model, const lw_constants *constants,
                     const lw_expr *expr);
void lw_key_add_rewards(lw_key *key, const lw_model *model, const lw_constants *constants,
                        uint32_t structure);

/* As lw_key_add_expr for a P, R or S, but without the constants that only its threshold reads. */
void lw_key_add_measure(lw_key *key, const lw_model *model, const lw_constants *constants,
                        const lw_expr *expr);

/* Finding and adding are safe from any thread. What is added stays until lw_cache_trim. */
typedef struct lw_cache lw_cache;

lw_cache *lw_cache_new(size_t budget);
void lw_cache_free(lw_cache *cache);

/* NULL if there is none. */
const void *lw_cache_find(lw_cache *cache, const lw_key *key);

/* Takes `result`, which occupies about `bytes`, and returns it. If another thread was first, it
 * releases `result` and returns that thread's. */
const void *lw_cache_add(lw_cache *cache, const lw_key *key, void *result, GDestroyNotify release,
                         size_t bytes);

/* Whether `bytes` more would stay within the budget. Adding does not check. */
bool lw_cache_has_room(lw_cache *cache, size_t bytes);

/* Forgets everything if the budget is exceeded. No result may be in use. */
void lw_cache_trim(lw_cache *cache);
