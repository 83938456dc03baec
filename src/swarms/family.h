/* The family of swarms. */
#ifndef LW_SWARMS_FAMILY_H
#define LW_SWARMS_FAMILY_H

#include "oracle/family.h"

extern const lw_family lw_swarm_family;

#endif
