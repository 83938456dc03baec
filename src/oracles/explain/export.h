/* Writing a controller's table. */
#pragma once

#include "controllers/controller.h"
#include "leeway/simulate.h"

bool lw_export_table(const lw_fsc *fsc, const lw_export *to, lw_error *err);
