/* What can be said of the part of a lattice that is still open when the budget runs out. */
#ifndef LW_SEARCH_FORECAST_H
#define LW_SEARCH_FORECAST_H

#include "search/conclude.h"
#include "search/region.h"

/* If the region has open corners, sets the conclusion's `open` and `predicted`, and its findings'
 * `out_of_budget` and `open_share`. It needs the conclusion's guide, and spoils the region. */
bool lw_forecast(lw_conclusion *conclusion, lw_region *region, lw_error *err);

#endif
