/* Whether a formula holds for a swarm of a given size, or of every size. Safe from any thread. */
#pragma once

#include "leeway/oracle.h"
#include "oracles/faults/formula.h"
#include "oracles/faults/rules.h"
#include "oracles/swarms/sizes.h"

/* The work that the search for a failing size may do, in units of lw_effort. Each of the two kinds
 * of abstraction has a share in proportion. */
#define LW_FULL_EFFORT (UINT64_C(1) << 26)

#define LW_MAX_SWARM 1000000000

typedef struct {
    const lw_actlk *formula;
    const lw_fault_rules *rules;
    const lw_constants *constants;
    lw_quota quota;
    const uint32_t *sizes; /* per role, from lw_fault_sizes_eval; NULL for every size */
    uint64_t effort;       /* for every size */
} lw_fault_question;

typedef struct {
    lw_verdict verdict;
    uint64_t states, transitions; /* of the graph that decided it, if one did */
    uint64_t effort;              /* granted to the search for a proof or a failing size */
} lw_fault_result;

/* Appends the evidence to `details` unless that is NULL: the proof, the failing instance and its
 * counterexample, or what was tried. */
bool lw_faults_decide(const lw_fault_question *question, lw_fault_result *result, GString *details,
                      lw_error *err);

/* Refuses `abstract`, which is for probabilistic swarms. */
bool lw_fault_sizes_admit(const lw_sizes *sizes, lw_error *err);

/* `*counts` becomes NULL for every size, or a count per role. Release with g_free. */
bool lw_fault_sizes_eval(const lw_swarm *swarm, const lw_sizes *sizes,
                         const lw_constants *constants, uint32_t **counts, lw_error *err);
