/* Making a controller's table from policy graphs. A situation gets a row if a run can come to it,
 * and there is a choice to make or the stage changes. */
#pragma once

#include "checker/question.h"
#include "controllers/controller.h"
#include "solvers/graph/policy_graph.h"
#include "space/explore/store.h"

/* Where a row comes from, in the terms of its space. */
typedef struct {
    uint32_t state, action;
} lw_row_origin;

/* All zero is a table that nothing has been added to. */
typedef struct {
    lw_fsc *fsc;
    lw_row_origin *origins;
    lw_store stages;
} lw_fsc_table;

/* Makes `fsc` for the model of `eval`, unless that is done. */
void lw_fsc_table_begin(lw_fsc_table *table, const lw_eval_context *eval);
void lw_fsc_table_clear(lw_fsc_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_fsc_table, lw_fsc_table_clear)

/* How a node's memory follows from that of the node before. */
typedef enum {
    LW_STAGES_NONE,     /* it need not: the state and the count tell the node */
    LW_STAGES_BY_STATE, /* by the new state, as an automaton's does */
    LW_STAGES_BY_STEP,  /* by the last choice too, as a reward that is spent does */
} lw_stages;

/* A start has one of these, or several if the controller draws lots there. */
typedef struct {
    uint32_t node;        /* or LW_NONE */
    uint32_t probability; /* an index into the controller's `probabilities` */
} lw_fsc_table_start;

/* Adds the rows that runs from `starts` need. Graphs of several models may share a table, if equal
 * memories mean the same in them. It is LW_UNSUPPORTED if they disagree on a row. */
bool lw_fsc_table_add(lw_fsc_table *table, const lw_eval_context *eval,
                      const lw_policy_graph *graph, lw_stages stages,
                      const lw_fsc_table_start *starts, size_t count, lw_error *err);

/* Adds to `states` those from which some run breaks a `keep` or an `enforce` of the question, or on
 * a pta may stop time. Choices matter there even if the value no longer depends on them. */
bool lw_add_states_at_risk(const lw_question *question, lw_set *states, lw_error *err);
