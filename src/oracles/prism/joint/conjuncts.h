/* Requirements are JOINT if they ask for controllers that may differ, so that one must be found for
 * all. Each is then split at its outermost conjunctions, however those are spelt. */
#pragma once

#include "language/expr.h"

typedef struct {
    uint32_t requirement;
    const lw_expr *expr; /* checked, and after lw_normalise_threshold */
    bool joint; /* it is a P, R or S that the node's controller must meet. The others need none. */
} lw_conjunct;

/* It lives in the study's arena. Without joint requirements, each requirement is one conjunct. */
typedef struct {
    uint32_t count, joint_count;
    const lw_conjunct *items; /* in the order of the text */
} lw_conjuncts;

/* Sets the study's `conjuncts`, from its `requirements` and `atoms`. It is LW_UNSUPPORTED if an
 * operator must share its controller, and stands in anything but a conjunction. */
struct lw_prism_study;
bool lw_split_requirements(struct lw_prism_study *prism, lw_error *err);

/* Whether a requirement has a joint conjunct. */
bool lw_requirement_is_joint(const lw_conjuncts *conjuncts, uint32_t requirement);
