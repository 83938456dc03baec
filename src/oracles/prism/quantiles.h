/* A quantile that a requirement compares with a number is a P with that number as its bound:
 *
 *   quantile(A, Pmax>=p [ F<=A a ]) <= T   is   Pmax>=p [ F<=T a ]
 *
 * A study reads it so. It then has a controller, joins other requirements, takes `keep` and
 * `enforce`, and shares passes, as any P does. */
#pragma once

#include "study/binding.h"

/* Rewrites each such comparison outside a path, in a checked requirement. The result is checked. On
 * a model with choices, any other quantile outside a path is LW_UNSUPPORTED, as it names no one
 * controller. Returns NULL and fills `err` on failure. */
const lw_expr *lw_expand_quantiles(const lw_binding *binding, const lw_expr *requirement,
                                   lw_error *err);
