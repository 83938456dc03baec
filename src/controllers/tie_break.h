/* Among the optimal controllers, one with the least probability of breaking a `keep`. */
#pragma once

#include "controllers/synthesis.h"

/* Replaces the policy of a solved synthesis, which looks only one step ahead for a breach. */
bool lw_synthesis_break_ties(lw_synthesis *synthesis, lw_error *err);
