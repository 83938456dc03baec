/* A swarm with faults as the oracle of a study. */
#ifndef LW_ORACLES_FAULTS_ORACLE_H
#define LW_ORACLES_FAULTS_ORACLE_H

#include "leeway/answer.h"
#include "study/presentation.h"
#include "study/study.h"

/* The `open` of a family. */
bool lw_faults_open_study(lw_open_study *study, lw_error *err);

/* Answers each requirement of such a study at a point, with its grounds. */
bool lw_faults_answer_node(const lw_open_study *study, const uint32_t *point, lw_answer_fn *receive,
                           void *user, lw_error *err);

/* Draws the modules with the rules of a point. */
bool lw_faults_draw_node(const lw_open_study *study, const uint32_t *point, lw_diagram *diagram,
                         lw_error *err);

#endif
