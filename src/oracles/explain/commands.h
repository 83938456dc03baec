/* The optional members of the family of PRISM models (study/family.h). A swarm of a given
 * size is explained and simulated by them too. */
#pragma once

#include "study/family.h"

bool lw_prism_explain(const lw_subject *subject, lw_story *story, lw_error *err);
bool lw_prism_draw(const lw_subject *subject, lw_diagram *diagram, lw_error *err);
bool lw_prism_starter(const lw_subject *subject, GString *study, lw_error *err);
bool lw_prism_export(const lw_subject *subject, const lw_export *to, lw_controller *data,
                     lw_error *err);
bool lw_prism_simulate(const lw_subject *subject, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err);
