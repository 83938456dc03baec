/* Testing `monotone` marks against the computed nodes. A mark claims that no margin falls as its
 * axis gets weaker. A mark is STANDING until two nodes refute that, and then DROPPED. */
#pragma once

#include "search/node_table.h"

/* Two nodes of a table, of which the stronger has the greater margin for a requirement. */
typedef struct {
    uint32_t stronger, weaker;
    uint32_t requirement;
} lw_refutation;

typedef struct {
    lw_axes standing, dropped;
    lw_refutation refutations[LW_MAX_AXES]; /* of the dropped axes */
} lw_marks;

/* Looks for two comparable nodes that differ on one of the `suspects` and refute `order`. If there
 * are none, `found->stronger` is LW_NO_ITEM. */
bool lw_find_refutation(lw_context *context, const lw_node_table *table, const lw_order *order,
                        lw_axes suspects, lw_refutation *found, lw_error *err);

/* Computes two nodes per standing mark whose verdicts the mark implies, as long as the table has
 * at most `most_nodes`. */
bool lw_marks_probe(const lw_marks *marks, lw_node_table *table, uint64_t most_nodes,
                    lw_error *err);

/* Drops each mark that some pair of computed nodes contradicts. To tell which of
 * several marks is to blame it may compute nodes, as long as the table has at most `most_nodes`.
 */
bool lw_marks_test(lw_marks *marks, lw_node_table *table, uint64_t most_nodes, lw_error *err);

/* Records the dropped marks as a warning. */
void lw_marks_warn(const lw_marks *marks, const lw_node_table *table);
