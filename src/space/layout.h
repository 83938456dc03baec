/* How a state's variables are packed into 64-bit words. A field holds value - low, and never
 * straddles two words. */
#pragma once

#include "language/model.h"

typedef struct {
    int32_t low, high;
    uint32_t word;
    uint32_t shift;
    uint64_t mask; /* in place, so already shifted */
} lw_field;

static inline uint64_t lw_field_pack(const lw_field *field, int32_t value)
{
    return (uint64_t)((uint32_t)value - (uint32_t)field->low) << field->shift;
}

static inline int32_t lw_field_unpack(const lw_field *field, uint64_t word)
{
    return (int32_t)((uint32_t)((word & field->mask) >> field->shift) + (uint32_t)field->low);
}

/* The states whose word `word` has `bits` under `mask`. */
typedef struct {
    uint32_t word;
    uint64_t mask, bits;
} lw_word_test;

typedef struct lw_layout {
    const lw_model *model;
    uint32_t words;    /* a generator may add words of its own after the variables' */
    uint32_t bits;     /* in use; a generator that adds words adds their 64 bits here */
    const bool *known; /* NULL, or per variable whether states have it; the others are not shown */
    lw_field fields[];
} lw_layout;

static inline bool lw_layout_knows(const lw_layout *layout, uint32_t variable)
{
    return !layout->known || layout->known[variable];
}

/* Evaluates the ranges of the model's variables. Release with g_free. */
lw_layout *lw_layout_new(const lw_model *model, const lw_constants *constants, lw_error *err);

/* The same for other ranges: the `low` and `high` of a field per variable. */
lw_layout *lw_layout_of_ranges(const lw_model *model, const lw_field *ranges);

/* The product of the sizes of the ranges. */
double lw_layout_valuations(const lw_layout *layout);

/* Every value must be in its range. Packing clears any words that a generator added. */
void lw_layout_pack(const lw_layout *layout, const int32_t *variables, uint64_t *state);
void lw_layout_unpack(const lw_layout *layout, const uint64_t *state, int32_t *variables);

/* A state as "(x=1, done=false)". Release with g_free. */
char *lw_layout_describe(const lw_layout *layout, const int32_t *variables);

/* Adds ", in state (...)" to the message of `err`. Returns false. */
bool lw_layout_append_state(const lw_layout *layout, const int32_t *variables, lw_error *err);
