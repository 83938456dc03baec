/* Opening a study from texts. */
#pragma once

#include "oracles/families.h"
#include "study/study.h"

typedef struct {
    const char *model;
    const char *study;      /* all but its `model` line; it starts at line 2 */
    const char *properties; /* NULL, or the content of "p.props" */
    lw_study_flags flags;
} written_study;

/* As lw_study_file_open, in the test's context. */
lw_open_study *try_study(written_study texts, lw_error *err);

/* The same, but fails the test on an error. */
lw_open_study *open_study(const char *model, const char *study);

/* All points in listed order, the last axis varying fastest. Release with g_free. */
uint32_t *list_points(const lw_lattice *lattice, size_t *count);

/* The outcomes at those points, or NULL. Release with g_free. */
lw_outcome *evaluate_all(const lw_open_study *study, lw_error *err);
