/* The exact weights of a command's branches in one state, and the record from which they are
 * evaluated again for other constants. */
#pragma once

#include "space/layout.h"
#include "space/weights.h"

typedef struct lw_parameters lw_parameters;

/* `layout` must outlive the result. */
lw_parameters *lw_parameters_new(const lw_layout *layout);
void lw_parameters_free(lw_parameters *parameters);

/* Checks the weights, normalises probabilities, and gives an index in `weights` for each branch.
 * Unless `parameters` is NULL, they are recorded there. Safe from any thread. */
bool lw_distribution_add(lw_context *context, lw_model_kind kind, const lw_command *command,
                         const lw_valuation *at, lw_weights *weights, lw_parameters *parameters,
                         uint32_t *indices, lw_error *err);

/* Makes the table that `weights` would be under other constants. Succeeds with `*result` NULL if
 * other branches are then zero, or if some weight is wrong: a fresh build will say where. */
bool lw_parameters_rebind(lw_context *context, const lw_parameters *parameters,
                          const lw_weights *weights, const lw_constants *constants,
                          lw_weights **result, lw_error *err);

/* Says whether every recorded distribution is still a valid one with these constants. */
bool lw_parameters_accept(lw_context *context, const lw_parameters *parameters,
                          const lw_constants *constants, bool *valid, lw_error *err);
