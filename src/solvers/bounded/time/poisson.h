/* The weight of each step in uniformisation, whose number of steps N is Poisson distributed (Fox
 * and Glynn, 1988). */
#pragma once

#include "base/memory.h"

/* The mass of N outside the table, with all that underflows inside it, is less than this. */
#define LW_POISSON_LOST 1e-300

/* Step j weighs P(N = j), or P(N > j) if `cumulative`. */
typedef struct {
    double mean;
    bool cumulative;
    double first, last;            /* the steps in the table */
    struct lw_poisson_term *table; /* release with lw_free */
} lw_poisson;

typedef struct lw_poisson_term {
    double weight;
    double rest; /* of all later steps together */
} lw_poisson_term;

lw_poisson lw_poisson_new(double mean, bool cumulative);

/* For a step up to `last`. The table is made when a step first needs it. */
bool lw_poisson_at(lw_context *context, lw_poisson *poisson, double step, lw_poisson_term *term,
                   lw_error *err);

/* The roundings in any term up to `step`, if `mean` had two. */
double lw_poisson_operations(const lw_poisson *poisson, double step);
