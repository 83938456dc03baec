/* Which questions about a swarm are in the logic of faults. The others have probabilities. */
#ifndef LW_ORACLES_FAULTS_RECOGNISE_H
#define LW_ORACLES_FAULTS_RECOGNISE_H

#include "language/parser/study.h"
#include "leeway/answer.h"

bool lw_faults_take_query(lw_context *context, const lw_query *query);
bool lw_faults_take_study(const lw_study_syntax *study);

#endif
