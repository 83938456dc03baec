/* What the report page shows, as JSON for its script. */
#pragma once

#include "workflows/regress/comparison.h"

/* Its size has a bound, whatever the lattice's. Release with json_decref. */
json_t *lw_page_data(const lw_comparison *comparison);
