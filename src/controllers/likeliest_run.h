/* The likeliest run of a chain that ends in a certain way. */
#pragma once

#include "controllers/induced_chain.h"

/* The runs that are sought: any, or those whose value is beyond a threshold, or at it if that is
 * `inclusive`. */
typedef struct {
    bool any, above, inclusive;
    double threshold;
    const lw_set *ends; /* NULL, or the only chain states in which they may end */
} lw_run_filter;

bool lw_run_filter_passes(const lw_run_filter *filter, double value);

typedef struct {
    uint32_t chain_state;
    double probability;  /* of the step that led here */
    double time, earned; /* on arrival; a ctmc stays in each state for its mean time */
} lw_chain_step;

typedef enum {
    LW_RUN_END_TERMINAL,
    LW_RUN_END_BSCC,       /* it has come to a BSCC */
    LW_RUN_END_TIME_BOUND, /* the bound of the payoff has passed */
} lw_run_end;

typedef struct {
    size_t count;         /* 0 if there is no such run */
    bool gave_up;         /* or if the search for one passed its limit */
    lw_chain_step *steps; /* release with lw_free */
    double probability, value;
    lw_run_end ending;
} lw_likeliest_run;

/* Not for a payoff with a lower bound. */
bool lw_chain_likeliest_run(const lw_induced_chain *chain, uint32_t start, lw_run_filter filter,
                            lw_likeliest_run *run, lw_error *err);
