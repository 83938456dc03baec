/* Studies of a probabilistic swarm. */
#ifndef LW_SWARMS_STUDY_H
#define LW_SWARMS_STUDY_H

#include "oracle/study.h"

/* The `open` of a family. */
bool lw_swarm_open_study(lw_open_study *study, lw_error *err);

#endif
