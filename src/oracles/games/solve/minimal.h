/* The least values of a formula's unknowns that make it true at the start of the game. */
#pragma once

#include "oracles/games/solve/coalition.h"

/* Returns `*count` rows of a value per unknown, in lexicographic order, or NULL and `err`.
 * Release with lw_free. */
uint64_t *lw_atl_minimal(lw_coalition_cache *coalitions, const lw_atl *formula, size_t *count,
                         lw_error *err);
