/* Only the controllers under which time diverges with probability 1 (Kwiatkowska, Norman, Sproston
 * and Wang, 2007; Sproston, 2009). `ticks` are the choices that let time pass.
 *
 * Such a controller takes only choices after which time can still diverge, and may stay for ever
 * only in a MEC that has a tick. So an objective that gains by staying is restated as
 * one that must reach such a MEC, and which the ordinary solvers answer. */
#pragma once

#include <glib.h>

#include "solvers/graph/product.h"
#include "solvers/unbounded.h"

/* The states from which a controller can almost surely let time diverge or reach `goal` (which may
 * be NULL). Replaces `*allowed`, which is NULL for all, by those of its choices that keep this so,
 * and all those of goals. Returns NULL and fills `err` on failure. Release both with lw_free. */
lw_set *lw_divergent_states(lw_graph *graph, const lw_set *ticks, const lw_set *goal,
                            lw_set **allowed, lw_error *err);

/* The ticks of a product; its added loops count as such. Release with lw_free. */
lw_set *lw_product_ticks(const lw_product *product, const lw_set *ticks, lw_error *err);

/* The sets that a restated objective borrows. All are NULL if it needed no change. */
typedef struct {
    lw_set *stay, *goal;
    lw_set *recurrent; /* the states in which it is best to stay for ever while time passes */
    lw_set *inner;     /* the choices that do that */
} lw_restatement;

/* Changes `objective` so that its values are those over divergent controllers. Time must be able to
 * diverge after each of its allowed choices. With `for_runs` it is for E and A, over the runs on
 * which time diverges. Clear the restatement whatever happens. */
bool lw_restate_for_divergence(lw_graph *graph, const lw_set *ticks, const lw_rewards *rewards,
                               bool for_runs, lw_objective *objective, lw_restatement *restatement,
                               lw_error *err);
void lw_restatement_clear(lw_restatement *restatement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_restatement, lw_restatement_clear)

/* An objective's restatement, with the ticks of the graph or product that it is about. */
typedef struct {
    lw_objective original; /* before it was restated */
    const lw_set *ticks;   /* of its graph; NULL if all controllers count */
    lw_set *lifted;
    lw_restatement restatement;
} lw_divergence;

/* Lifts `ticks` to the product, unless that is NULL, and restates the objective. Without `ticks` it
 * only sets `original`. Clear `divergence` whatever happens. */
bool lw_divergence_init(lw_divergence *divergence, lw_graph *graph, const lw_product *product,
                        const lw_set *ticks, const lw_rewards *rewards, bool for_runs,
                        lw_objective *objective, lw_error *err);
void lw_divergence_clear(lw_divergence *divergence);

/* Turns an optimal policy for the restated objective, with its `values`, into one for the original
 * `objective` under which time diverges. It is LW_UNSUPPORTED if none attains the value. */
bool lw_make_divergent(lw_graph *graph, const lw_set *ticks, const lw_objective *objective,
                       const lw_restatement *restatement, const lw_bounds *values, uint32_t *policy,
                       lw_error *err);
