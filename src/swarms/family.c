#include "swarms/family.h"

#include "swarms/questions.h"
#include "swarms/study.h"
#include "swarms/swarm.h"

const lw_family lw_swarm_family = {
    .name = "swarm",
    .recognise = lw_swarm_recognise,
    .has_agents = true,
    .open = lw_swarm_open_study,
    .check = lw_swarm_check,
    .info = lw_swarm_inspect,
};
