/* The inside of a plan. Each measure comes down to the same equations for the open states:
 *
 *   value(s) = best over the usable choices of  (reward + sum of weight * value(target))
 *                                               / sum of weight
 *
 * where both sums leave out the entries that return to s. That removes self-loops, and it is also
 * the embedded chain of a ctmc. An end component in which a controller could idle for nothing acts
 * as one state, a "vertex", so the equations have one solution. For the long run every end
 * component is a vertex, with one more choice: to settle there, for the component's own long-run
 * value. */
#ifndef LW_SOLVERS_UNBOUNDED_PLAN_H
#define LW_SOLVERS_UNBOUNDED_PLAN_H

#include "solvers/rows.h"
#include "solvers/unbounded.h"

/* The places in `order` of a component that must be solved as a whole. */
typedef struct {
    uint32_t begin, end;
} lw_segment;

/* The SCCs of a level depend only on earlier levels. Its single states come after them, and each
 * depends only on what is before it. */
typedef struct {
    uint32_t first_scc, scc_count;
    lw_segment singles;
} lw_topological_level;

struct lw_plan {
    lw_context *context;
    lw_graph *graph;
    const lw_mdp *rows;
    lw_measure measure;
    lw_direction direction;
    bool chain;     /* no state has two allowed choices */
    double ceiling; /* 1 or infinity */

    lw_set *wanted, *goal;
    lw_set *pending;    /* states that the wanted ones reach, in which the outcome is not settled */
    lw_set *zero, *top; /* states known to have the value 0, and `ceiling` */
    lw_set *open;       /* the other states that the wanted ones depend on */

    /* For the long run, the states and the choices of end components; else NULL. */
    lw_set *recurrent, *inner;

    lw_set *allowed; /* choices; NULL for all */
    lw_set *usable;  /* the allowed choices that may be optimal; NULL for all */
    lw_set *earning; /* the choices with a positive reward; NULL without rewards */

    /* How a controller gets an infinite reward, or a long-run value of 0 or 1: it comes to a trap
     * state, and takes trap choices from there. NULL for other objectives. */
    lw_set *trap_states, *trap_choices;

    uint32_t open_count;
    uint32_t *order;
    uint32_t *vertex; /* of a state in an SCC: `begin` plus its vertex's number; else LW_NONE */
    uint32_t *place;  /* for the long run, where a state of an SCC is in `order` */
    lw_segment *sccs;
    lw_topological_level *levels;
    uint32_t level_count; /* the first level has no SCCs, and each other has some */
};

static inline bool lw_plan_is_long_run(const lw_plan *plan)
{
    return plan->measure == LW_MEASURE_LONG_RUN_SHARE ||
           plan->measure == LW_MEASURE_LONG_RUN_REWARD;
}

/* In the long run, only what is earned inside an end component counts. */
static inline bool lw_plan_counts_rewards(const lw_plan *plan, bool settled)
{
    return settled || !plan->inner;
}

/* The places of the vertex whose first state is at `begin`, in an SCC that ends at `end`. */
static inline lw_segment lw_plan_vertex_at(const lw_plan *plan, uint32_t begin, uint32_t end)
{
    lw_segment vertex = {begin, begin + 1};
    while (vertex.end < end &&
           plan->vertex[plan->order[vertex.end]] == plan->vertex[plan->order[begin]])
        vertex.end++;
    return vertex;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `vertex` is declared here
#define LW_FOREACH_VERTEX(vertex, plan, scc)                                                       \
    for (lw_segment vertex = lw_plan_vertex_at(plan, (scc).begin, (scc).end);                      \
         vertex.begin < (scc).end; vertex = lw_plan_vertex_at(plan, vertex.end, (scc).end))
// NOLINTEND(bugprone-macro-parentheses)

static inline bool lw_plan_is_recurrent(const lw_plan *plan, lw_segment vertex)
{
    return plan->recurrent && lw_set_has(plan->recurrent, plan->order[vertex.begin]);
}

/* Fills the plan's sets from `pending` on. `*idle` gets the choices whose end components must
 * become vertices, or NULL if there is no need. */
bool lw_plan_precompute(lw_plan *plan, lw_set **idle, lw_error *err);

/* Fills the plan from `open_count` on. */
bool lw_plan_order(lw_plan *plan, const lw_set *idle, lw_error *err);

#endif
