/* The two ways in which a verdict is spelled. */
#pragma once

#include "leeway/oracle.h"

/* Of a requirement or a node, as in the output files. */
static inline const char *lw_verdict_word(lw_verdict verdict)
{
    return verdict == LW_HOLDS ? "holds" : verdict == LW_FAILS ? "fails" : "undecided";
}

/* Of a property. */
static inline const char *lw_truth_word(lw_verdict verdict)
{
    return verdict == LW_HOLDS ? "true" : verdict == LW_FAILS ? "false" : "unknown";
}
