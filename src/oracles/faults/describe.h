/* States and counterexamples as text. Release with g_free. */
#pragma once

#include "oracles/faults/counterexample.h"

/* "Gate(green=true); i: Train(pos=1) faulty; 2 x Train(pos=0)" */
char *lw_counter_state_text(const lw_system *system, const lw_counter_state *unpacked);

#define LW_MAX_SHOWN_STEPS 10000

/* Appends a line for each event. */
bool lw_counterexample_write(const lw_system *system, const lw_counterexample *counterexample,
                             GString *out, lw_error *err);
