/* Facts that only the reachable states can tell, checked at every point where they could differ. */
#pragma once

#include "oracles/prism/study.h"

/* The most points that one call looks at. */
#define LW_MAX_INSPECTED_POINTS 100000

/* Sets `(*implies)[a * size + b]` if the states in which `condition` is true at position a of the
 * axis are among those at position b, at all values of the other axes. The axis must not change
 * the model. `*implies` is NULL past LW_MAX_INSPECTED_POINTS or LW_MAX_NAMED_VALUES. Release with
 * g_free.
 */
bool lw_reachable_inclusion(const lw_prism_study *prism, const lw_expr *condition, uint32_t axis,
                            bool **implies, lw_error *err);

/* Sets `*negative` unless a reward structure is shown never to give a negative reward. */
bool lw_reachable_negative_reward(const lw_prism_study *prism, const lw_reward_structure *structure,
                                  bool *negative, lw_error *err);

/* The axes that may change which states are reachable. A weight can do so only by being zero. */
uint32_t lw_reach_axes(const lw_prism_study *prism);
