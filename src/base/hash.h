/* Hashing for the tables in hot loops. */
#ifndef LW_BASE_HASH_H
#define LW_BASE_HASH_H

#include <stdint.h>

/* Folds `word` into `hash`. Every bit of the word reaches both ends of the result. */
static inline uint64_t lw_hash_mix(uint64_t hash, uint64_t word)
{
    hash ^= word;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

#endif
