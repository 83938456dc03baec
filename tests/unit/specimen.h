/* Small mdps that tests of the bounded solvers write row by row, or draw at random. */
#pragma once

#include <glib.h>

#include "base/methods.h"
#include "sketch.h"
#include "solvers/bounded.h"

typedef struct {
    sketch rows;
    lw_graph *graph; /* once it is finished */
    GPtrArray *sets;
    GRand *random;
} specimen;

specimen specimen_new(unsigned seed, bool rates);
void specimen_clear(specimen *s);

/* Makes the graph of the rows that were written. */
void specimen_finish(specimen *s);

/* From 0 to `count` - 1. */
uint32_t specimen_draw(specimen *s, uint32_t count);

/* Draws and finishes the rows. State i leads to states near it that are i + 1 modulo `period`, and
 * may have the same choices as an earlier one. `period` divides `states`. */
void specimen_draw_rows(specimen *s, uint32_t states, uint32_t most_choices, uint32_t period);

/* Most rewards are zero; the others are halves from `least` / 2 to 3 / 2. */
void specimen_draw_rewards(specimen *s, int least);

/* The specimen owns these sets. */
lw_set *specimen_draw_set(specimen *s, uint32_t size, uint32_t percent);
lw_set *specimen_singleton(specimen *s, uint32_t state);

/* A variant with random sets, some of them NULL. */
lw_variant specimen_draw_variant(specimen *s);

/* The bounds of all variants, windows and wanted states, in that order. Release with g_free.
 * Returns NULL if the solver fails, and fails the test unless each is reported once. */
lw_bounds *specimen_solve(const lw_bounded_query *query, lw_error *err);

/* Rules a method out for the rest of the test, and starts counting the runs of all. */
void forbid_method(lw_method method);
uint64_t method_runs(lw_method method);

/* Fails the test unless the bounds are precise, and hold a value that is known to `tolerance`. */
void assert_encloses(lw_bounds bounds, long double value, long double tolerance, unsigned seed);

/* The same for rewards of both signs, whose precision is absolute. */
void assert_encloses_signed(lw_bounds bounds, long double value, unsigned seed);
