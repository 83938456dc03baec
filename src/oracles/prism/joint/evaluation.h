/* Policy evaluation for joint requirements: what the controller of one point attains at another,
 * whose product differs only in its probabilities, rewards and deadlines. */
#pragma once

#include "oracles/prism/joint/problem.h"

/* A copy of a solution's mixtures, which outlives its problem. */
typedef struct lw_joint_policies lw_joint_policies;

/* Succeeds with `*policies` NULL if some start has no controller. */
bool lw_joint_policies_of(lw_joint_problem *problem, const lw_joint_solution *solution,
                          lw_joint_policies **policies, lw_error *err);
void lw_joint_policies_free(lw_joint_policies *policies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_joint_policies, lw_joint_policies_free)

/* Fills the `attained` of each of `results`, which are all zero. It is LW_UNSUPPORTED if the
 * policies do not fit the problem. */
bool lw_joint_policies_evaluate(const lw_joint_policies *policies, const lw_joint_problem *problem,
                                lw_multi_result *results, lw_error *err);
