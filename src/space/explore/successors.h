/* The successors of a PRISM model's states, as a generator. */
#pragma once

#include "space/distribution.h"
#include "space/explore/explore.h"

/* Compiles the layout's model. The arguments must outlive the generator. Weights that mention a
 * constant that `varying` flags are recorded in `parameters`; both may be NULL. */
lw_generator lw_successors_new(lw_context *context, const lw_layout *layout,
                               const lw_constants *constants, const bool *varying,
                               lw_parameters *parameters);
void lw_successors_free(lw_generator *generator);

/* The caller sets `uniform`, from 0 to below 1, and leaves the rest zero. */
typedef struct {
    double uniform;
    double total;   /* the sum of the state's whole row */
    bool absorbing; /* all of it loops */
} lw_successor_sample;

/* Like the generator's `expand` on a dtmc or a ctmc, but a row gets only the entries of one random
 * combination of commands, or all of them if the state is absorbing. No other thread may add to
 * the worker's weights. */
bool lw_successors_sample(void *self, const uint64_t *states, uint32_t count,
                          lw_successor_sample *samples, lw_rows *rows, lw_error *err);
