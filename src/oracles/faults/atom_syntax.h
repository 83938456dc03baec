/* From the syntax of an atom to its checked tree, for formula.c. */
#pragma once

#include "oracles/faults/formula.h"

typedef struct {
    lw_vocabulary *vocabulary;
    lw_actlk *formula;      /* it gains counts and numbered agents */
    const lw_atom **counts; /* the formula's, with room for LW_MAX_COUNTS */
    lw_error *err;
} lw_atom_reader;

/* `syntax` has no A or K. */
bool lw_atom_check(const lw_atom_reader *reader, const lw_expr *syntax, lw_atom *atom);

/* The individual that an index stands for, or 0 if `name` is no index. */
uint32_t lw_actlk_find_index(const lw_actlk *formula, const char *name);

/* Adds a tracked agent, or fails at the limit. */
bool lw_actlk_track(lw_actlk *formula, lw_tracked agent, lw_where where, lw_error *err);
