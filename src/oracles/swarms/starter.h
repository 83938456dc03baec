/* A first study of a swarm. */
#pragma once

#include "oracles/swarms/swarm.h"
#include "study/family.h"

/* The `starter` of a family. */
bool lw_swarm_starter(const lw_subject *subject, GString *study, lw_error *err);

/* What both logics begin with: the fault rules, and a comment that lists the labels. */
void lw_swarm_start_study(const lw_subject *subject, const lw_swarm *swarm, GString *study);

/* The first label, or else `true`. Release with g_free. */
char *lw_swarm_guess_goal(const lw_swarm *swarm);
