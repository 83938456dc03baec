/* A run as a table. */
#pragma once

#include "controllers/likeliest_run.h"
#include "study/presentation.h"

/* Adds the steps of a run to the latest passage, and then tells how it ends. */
bool lw_explain_run_steps(const lw_induced_chain *chain, const lw_likeliest_run *run,
                          lw_story *story, lw_error *err);
