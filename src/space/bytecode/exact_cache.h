/* A cache of exact values. Exact arithmetic is slow, but a probability or a reward takes few
 * distinct values. It depends on the state only through its int and Boolean parts, so lanes compute
 * those, and the exact value is cached under them. */
#pragma once

#include "space/bytecode/interpreter.h"
#include "space/explore/store.h"

/* Int results that together decide the values of some expressions. */
typedef struct {
    uint32_t count;
    const lw_register *registers; /* the program's */
} lw_exact_cache_key;

/* The key also decides the values for other settings of the constants that `varying` flags. */
lw_exact_cache_key lw_exact_cache_key_of(lw_program *program, const lw_expr *const *exprs,
                                         uint32_t count, const bool *varying);

/* One thread's answers, each of `width` weights. Start it as `{.width = ...}`. */
typedef struct {
    uint32_t width;
    uint32_t *answers; /* each after a word that says whether it is known */
    struct lw_exact_cache_table {
        uint32_t places[LW_LANES];
        lw_store store;
    } * table; /* NULL for an empty key */
} lw_exact_cache;

void lw_exact_cache_clear(lw_exact_cache *cache);

typedef struct {
    lw_context *context;
    void *user;
    bool (*compute)(void *user, const lw_valuation *at, uint32_t *answer, lw_error *err);
} lw_exact_cache_source;

/* Finds the answers of some lanes, at least one, of an interpreter that has computed the key. A
 * failure names the state. */
bool lw_exact_cache_look_up(lw_exact_cache *cache, lw_exact_cache_key key,
                            const lw_interpreter *interpreter, uint64_t lanes,
                            const lw_exact_cache_source *source, lw_error *err);

/* Valid until the next look-up. */
static inline const uint32_t *lw_exact_cache_answer(const lw_exact_cache *cache, uint32_t lane)
{
    return cache->answers + 1 + (cache->table ? cache->table->places[lane] : 0);
}
