/* What follows from the graph of an mdp alone, whatever its weights.
 *
 * Sets hold states, except `allowed`, which holds the choices that may be taken (NULL for all). A
 * run ends in a state that has no allowed choice, as if it stayed there forever. `stay` may be NULL
 * for all states. "`stay` until `goal`" means that a run reaches `goal`, and is in `stay` before.
 *
 * Every function is safe from any thread and does not recurse. One that returns a set returns NULL
 * and fills `err` on failure; release the set with lw_free. */
#pragma once

#include <glib.h>

#include "solvers/solve.h"

typedef struct lw_graph lw_graph;

/* Borrows the rows of `mdp` (not the struct, nor the table of weights), so one graph serves all
 * spaces that differ only in weights. It costs nothing until it is used. */
lw_graph *lw_graph_new(lw_context *context, const lw_mdp *mdp);
void lw_graph_free(lw_graph *graph);

lw_context *lw_graph_context(const lw_graph *graph);

/* The rows; their `weights` is NULL. */
const lw_mdp *lw_graph_rows(const lw_graph *graph);

/* The choices that lead to state s are choice[first[s] .. first[s + 1] - 1], once per entry. */
typedef struct {
    uint32_t *first;
    uint32_t *choice;
    uint32_t *owner; /* the state of each choice */
} lw_transpose;

/* Made on first use, and kept by the graph. Returns NULL and fills `err` on failure. Otherwise give
 * it back with lw_graph_return_transpose. */
const lw_transpose *lw_graph_borrow_transpose(lw_graph *graph, lw_error *err);
void lw_graph_return_transpose(lw_graph *graph);

/* Frees the transpose, which is half as large as the rows, unless it is borrowed. */
void lw_graph_drop_transpose(lw_graph *graph);

/* `from`, and the states that runs from it reach while they leave only states in `through` (NULL
 * for all). */
lw_set *lw_graph_reachable(lw_graph *graph, const lw_set *from, const lw_set *through,
                           const lw_set *allowed, lw_error *err);

/* The states of `stay` that are not in `goal` (NULL for none). */
lw_set *lw_graph_before_goal(lw_graph *graph, const lw_set *stay, const lw_set *goal,
                             lw_error *err);

typedef enum { LW_SOME_RUN, LW_EVERY_RUN } lw_runs;

/* CTL's E and A. */
lw_set *lw_graph_next(lw_graph *graph, lw_runs runs, const lw_set *goal, const lw_set *allowed,
                      lw_error *err);
lw_set *lw_graph_until(lw_graph *graph, lw_runs runs, const lw_set *stay, const lw_set *goal,
                       const lw_set *allowed, lw_error *err);

/* The states where the least or greatest probability of `stay` until `goal` is above 0 (the
 * complement of Prob0), and those where it is 1 (Prob1). */
lw_set *lw_prob_greater0(lw_graph *graph, lw_direction direction, const lw_set *stay,
                         const lw_set *goal, const lw_set *allowed, lw_error *err);
lw_set *lw_prob1(lw_graph *graph, lw_direction direction, const lw_set *stay, const lw_set *goal,
                 const lw_set *allowed, lw_error *err);

/* Prob1 for a caller who has `possible` from lw_prob_greater0. */
lw_set *lw_prob1_within(lw_graph *graph, lw_direction direction, const lw_set *possible,
                        const lw_set *goal, const lw_set *allowed, lw_error *err);

/* The states from which a controller can surely remain in `safe` until it reaches a state that is
 * in both `safe` and `goal` (which may be NULL), or else forever. Here a state without an allowed
 * choice is lost, unless it is such a goal. `*choices`, unless `choices` is NULL, gets the allowed
 * choices that keep that promise, and all allowed choices of those goals. */
lw_set *lw_graph_surely_safe(lw_graph *graph, const lw_set *safe, const lw_set *goal,
                             const lw_set *allowed, lw_set **choices, lw_error *err);

/* Disjoint sets of states: number k is states[first[k] .. first[k + 1] - 1]. */
typedef struct {
    uint32_t count;
    uint32_t *first;
    uint32_t *states;
    uint32_t *of_state; /* LW_NONE for a state that is in none */
} lw_components;

void lw_components_clear(lw_components *components);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_components, lw_components_clear)

/* The SCCs of the states in `within` that `from` reaches inside it (either
 * may be NULL for all). A component comes after all that it leads to. */
bool lw_graph_sccs(lw_graph *graph, const lw_set *from, const lw_set *within, const lw_set *allowed,
                   lw_components *components, lw_error *err);

/* The MECs (maximal end components) inside `within` (NULL for all); in a chain, the BSCCs. A
 * state without an allowed choice is in none. `*inner`, unless `inner` is NULL, gets the allowed
 * choices that remain inside their component. `components` may be NULL too. */
bool lw_graph_mecs(lw_graph *graph, const lw_set *within, const lw_set *allowed,
                   lw_components *components, lw_set **inner, lw_error *err);
