/* Hashing for the tables in hot loops. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Folds `word` into `hash`. Every bit of the word reaches both ends of the result. */
static inline uint64_t lw_hash_mix(uint64_t hash, uint64_t word)
{
    hash ^= word;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* Folds in `count` bytes, a word at a time. */
static inline uint64_t lw_hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    const unsigned char *at = bytes;
    uint64_t word;
    for (hash = lw_hash_mix(hash, count); count >= sizeof word; count -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = lw_hash_mix(hash, word);
        at += sizeof word;
    }
    for (word = 0; count; count--)
        word = word << 8 | *at++;
    return lw_hash_mix(hash, word);
}
