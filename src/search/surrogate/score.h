/* The scale on which a requirement's values are modelled. A SCORE is a value's distance from the
 * threshold on that scale, positive where the requirement holds. */
#pragma once

#include "leeway/oracle.h"

/* Each suits more outcomes than the one before. */
typedef enum {
    LW_SCALE_LOGIT, /* for probabilities */
    LW_SCALE_LOG,   /* for costs */
    LW_SCALE_PLAIN,
    LW_SCALE_VERDICT, /* 1 or -1, where numbers are missing or say no more than that */
} lw_value_scale;

/* The first scale that suits an outcome. */
lw_value_scale lw_value_scale_for(const lw_outcome *outcome);

/* The score of an outcome's estimate, and half the width of its bounds. Both are finite. */
double lw_score(lw_value_scale scale, const lw_outcome *outcome);
double lw_score_error(lw_value_scale scale, const lw_outcome *outcome);

/* The value that has a score. NaN on LW_SCALE_VERDICT. */
double lw_score_value(lw_value_scale scale, double score, double threshold, bool at_most);

/* Whether a score stands for a value at the very end of its scale, such as a probability of 0. */
bool lw_score_is_extreme(lw_value_scale scale, double score);
