/* The rows of a subproblem with costs, in the order in which one layer of budget is computed.
 *
 * A node comes after all that it reaches for free, unless they lie on a free cycle. No controller
 * can stay on one forever: the first node of each free end component has the choices of all its
 * members, which only copy it, and a choice that cannot leave becomes a miss. Free loops of a node
 * to itself are divided out. The two constant rows keep their numbers. */
#ifndef LW_SOLVE_BOUNDED_CIRCUIT_H
#define LW_SOLVE_BOUNDED_CIRCUIT_H

#include "solve/bounded/subproblem.h"

/* With the layers one after another, it reads the value this far before its own layer's first. */
typedef struct {
    int64_t back;
    double weight;
} lw_wire;

/* Nodes that do not read each other for free, or else one strongly connected set of them. */
typedef struct {
    uint32_t first, end;
    uint32_t level; /* it reads only lower ones, and itself */
    bool cyclic;
} lw_circuit_stage;

typedef struct {
    uint32_t node_count;
    uint32_t *node_of_row;
    uint32_t *first_choice, *first_wire;
    lw_wire *wires;
    lw_circuit_stage *stages;
    uint32_t stage_count;
} lw_circuit;

/* A cost above `reach` counts as `reach`, which times the rows must be below 2^63. Clear the
 * circuit whatever happens. */
bool lw_circuit_build(const lw_subproblem *part, uint64_t reach, lw_circuit *circuit,
                      lw_error *err);
void lw_circuit_clear(lw_circuit *circuit);

#endif
