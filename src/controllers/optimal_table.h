/* The table of the optimal controller for one question. */
#pragma once

#include "controllers/induced_chain.h"
#include "controllers/table.h"

/* Adds the rows that runs from `starts` need, until no choice can change the value any more.
 * `decisions` is NULL, or those of the models that share the table; it gains the new ones. */
bool lw_fsc_table_add_optimal(lw_fsc_table *table, const lw_question *question,
                              const lw_set *starts, lw_decisions *decisions, lw_error *err);

/* The same for the chain of any policy that attains the synthesis's values. The table is begun. */
bool lw_fsc_table_add_chain(lw_fsc_table *table, const lw_synthesis *synthesis,
                            const lw_induced_chain *chain, const lw_set *starts, lw_error *err);
