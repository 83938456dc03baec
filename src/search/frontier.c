#include "search/search.h"

lw_findings *lw_search_frontier(lw_context *context, const lw_lattice *lattice,
                                const lw_oracle *oracle, const lw_search_options *options,
                                lw_error *err)
{
    (void)options;
    return lw_search_sweep(context, lattice, oracle, err);
}
