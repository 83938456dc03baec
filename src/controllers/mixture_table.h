/* The table of a controller for several objectives. In its start it draws one of a few
 * deterministic policies, and its stages remember which. */
#pragma once

#include "checker/multi/mixtures.h"
#include "controllers/table.h"

typedef struct {
    /* From a start where one policy meets all thresholds, follow that instead of the mixture. */
    bool prefer_deterministic;
    /* It also serves models with other rewards, so a reward of 0 settles nothing. */
    bool rewards_vary;
} lw_mixture_options;

/* Fills an empty table. It is LW_UNSUPPORTED if a start has no controller with finite memory. */
bool lw_fsc_table_of_mixtures(lw_fsc_table *table, const lw_mixtures *mixtures,
                              lw_mixture_options options, lw_error *err);

/* The same for a multi(...), from the initial states. It fails as lw_visit_multi does. */
bool lw_fsc_table_of_multi(lw_fsc_table *table, lw_checker *checker, const lw_constants *constants,
                           const lw_expr *multi, lw_error *err);

/* Whether `prefer_deterministic` makes a difference. */
bool lw_mixtures_can_be_avoided(const lw_mixtures *mixtures);
