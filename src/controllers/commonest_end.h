/* The way in which most of the sought runs end. The likeliest single run may end in a rare way, as
 * a short one to a crash does beside very many long ones that run out of energy. */
#pragma once

#include "controllers/likeliest_run.h"

/* The chain states where runs end in that way. Ends are alike if they agree on breaking a `keep`,
 * on each Boolean variable, and on which other variables are 0. The payoff must be a probability
 * without a bound. Release with lw_free. */
lw_set *lw_chain_commonest_end(const lw_induced_chain *chain, uint32_t start, lw_run_filter filter,
                               lw_error *err);
