/* Making and writing a controller's table. */
#pragma once

#include "controllers/table.h"
#include "leeway/simulate.h"
#include "oracles/explain/property_set.h"

/* Fills an empty table for the property that `to` picks. */
bool lw_make_table(lw_fsc_table *table, lw_property_set *properties, const lw_export *to,
                   size_t *index, lw_error *err);

bool lw_export_table(const lw_fsc *fsc, const lw_export *to, lw_error *err);
