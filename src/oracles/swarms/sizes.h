/* Which sizes of a swarm are asked about: `--agents`, or the `agents` of a study. */
#pragma once

#include "language/parser/study.h"
#include "oracles/swarms/swarm.h"

typedef enum { LW_SIZES_GIVEN, LW_SIZES_ABSTRACT, LW_SIZES_ALL } lw_sizes_kind;

typedef struct {
    lw_sizes_kind kind;
    lw_where where;
    const lw_expr **counts; /* if they are given: a checked constant expression per type */
} lw_sizes;

/* These check the counts in the scope of `model`, which owns them. If nothing is said, all sizes
 * are meant. */
bool lw_sizes_of_flag(const lw_swarm *swarm, lw_model *model, const char *text, lw_sizes *sizes,
                      lw_error *err);
bool lw_sizes_of_study(const lw_swarm *swarm, lw_model *model, lw_phrases agents, lw_sizes *sizes,
                       lw_error *err);

/* Fills a count per type. Fails if one is negative. */
bool lw_sizes_eval(const lw_swarm *swarm, const lw_sizes *sizes, const lw_constants *constants,
                   uint32_t *counts, lw_error *err);

uint32_t lw_sizes_total(const lw_swarm *swarm, const uint32_t *counts);

/* Steps through all counts in order of their totals, starting from zeros. */
void lw_sizes_next(const lw_swarm *swarm, uint32_t *counts);

/* Counts as "3,2". Release with g_free. */
char *lw_sizes_text(const lw_swarm *swarm, const uint32_t *counts);
