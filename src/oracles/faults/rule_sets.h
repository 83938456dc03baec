/* The rules of a study: none, those of one file, or a set of files for each value of an axis.
 *
 *   attribute modes in {"sound": none, "stall": "a.faults", "both": "a.faults" & "b.faults"};
 *   faults modes; */
#pragma once

#include "oracles/faults/rules.h"
#include "oracles/faults/vocabulary.h"
#include "study/study.h"

/* It lives in the vocabulary's scope. */
typedef struct {
    uint32_t axis; /* LW_NONE if there is just one set */
    uint32_t count;
    lw_fault_rules *sets; /* as listed, whatever `--only` leaves */
} lw_rule_sets;

/* Reads the files. It comes before the study's binding, whose axes may set their constants. */
bool lw_rule_sets_read(lw_open_study *study, lw_vocabulary *vocabulary, lw_rule_sets *sets,
                       lw_error *err);

const lw_fault_rules *lw_rule_sets_at(const lw_rule_sets *sets, const lw_lattice *lattice,
                                      const uint32_t *point);

/* Orders their axis by inclusion: to tolerate more rules is more demanding. */
void lw_rule_sets_order(const lw_rule_sets *sets, lw_open_study *study);
