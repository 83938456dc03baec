/* Time divergence on the space of a pta: which controllers count, and timelocks. The method is in
 * solvers/divergence.h. On any other space these do nothing. */
#pragma once

#include "checker/question.h"

/* Only controllers count under which time almost surely diverges, unless the question is settled
 * first. This sets its `ticks`, and its `allowed` unless it takes a product. It warns if runs can
 * come to a timelock. */
bool lw_require_divergence(lw_question *question, lw_error *err);

/* Not for a product: fails unless each of `starts` has such a controller. */
bool lw_check_divergence_from(const lw_question *question, const lw_set *starts, lw_error *err);

/* Both for the question's product. `*allowed` is NULL, and may get a set. */
bool lw_require_divergence_on(const lw_question *question, const lw_product *product,
                              lw_set **allowed, lw_error *err);
