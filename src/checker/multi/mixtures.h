/* A solved multi-objective problem, as those see it who want its controller. It owns nothing. */
#pragma once

#include "checker/multi/product.h"

typedef struct {
    const lw_question *questions[LW_MOST_OBJECTIVES]; /* of the product's objectives */
    const lw_multi_product *product;
    lw_multi *solver;               /* on which lw_multi_keep_shares was called */
    const lw_multi_result *results; /* of each start */
} lw_mixtures;

typedef bool lw_mixtures_fn(void *user, const lw_mixtures *mixtures, lw_error *err);
