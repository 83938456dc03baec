/* Answers a batch of a study with joint requirements. Points that differ only in thresholds share
 * one solver, and so one polytope. docs/internals/sharing.md has the rules. */
#pragma once

#include "oracles/prism/batch/visit.h"

/* As lw_prism_optimise. */
bool lw_joint_optimise(const lw_prism_study *prism, const lw_batch *batch, lw_error *err);

/* Fills the outcomes of the conjuncts that are not joint. `rows` has a row for each of the model's
 * points, with an outcome for each conjunct. It trims the checker. */
bool lw_check_other_conjuncts(const lw_prism_study *prism, const lw_visited_model *model,
                              bool verdict_only, lw_outcome *rows, lw_error *err);
