/* The verdicts and numbers in a row of a baseline's table, checked against each other. */
#pragma once

#include "workflows/regress/baseline.h"
#include "workflows/regress/csv_reader.h"

typedef struct lw_outcome_reader lw_outcome_reader;

/* Finds the columns of each requirement of the baseline. It borrows `csv`. */
lw_outcome_reader *lw_outcome_reader_new(const lw_baseline *baseline, const lw_csv_reader *csv,
                                         lw_error *err);
void lw_outcome_reader_free(lw_outcome_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_outcome_reader, lw_outcome_reader_free)

/* Reads the row that `csv` has just read. One that contradicts itself or its threshold is
 * LW_BAD_INPUT. */
bool lw_outcome_reader_read(lw_outcome_reader *reader, lw_verdict *verdict, lw_error *err);

/* Of the row last read, by the index of a present requirement. */
lw_old_outcome lw_outcome_reader_get(const lw_outcome_reader *reader, uint32_t requirement);
