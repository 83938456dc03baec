/* The successors of a PRISM model's states, as a generator. */
#ifndef LW_SPACE_SUCCESSORS_H
#define LW_SPACE_SUCCESSORS_H

#include "space/distribution.h"
#include "space/explore.h"

/* Compiles the layout's model. The arguments must outlive the generator. Weights that mention a
 * constant that `varying` flags are recorded in `parameters`; both may be NULL. */
lw_generator lw_successors_new(lw_context *context, const lw_layout *layout,
                               const lw_constants *constants, const bool *varying,
                               lw_parameters *parameters);
void lw_successors_free(lw_generator *generator);

#endif
