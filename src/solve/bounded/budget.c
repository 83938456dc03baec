/* The pass for reward bounds. */
#include "solve/bounded/phase.h"

bool lw_pass_budget(const lw_phase *phase, lw_error *err)
{
    return lw_pass_unfolded(phase, 0, err);
}
