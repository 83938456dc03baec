/* The graphs that a study has built, kept for later batches while memory allows. A graph is used
 * by one thread at a time, which takes it off the shelf. Every call is safe from any thread. */
#ifndef LW_ORACLES_PRISM_SHELF_H
#define LW_ORACLES_PRISM_SHELF_H

#include "oracles/prism/study.h"

typedef struct {
    uint32_t point[LW_MAX_AXES]; /* at which it was built */
    bool expired;                /* its weights are those of earlier settings */
    bool vetted;                 /* by lw_prism_check_weights */
    lw_space *space;
    lw_checker *checker;
    GQueue reweighed; /* of lw_built that borrow its graph, the latest first */
} lw_built;

typedef struct lw_shelf lw_shelf;

lw_shelf *lw_shelf_new(const lw_prism_study *prism);
/* Accepts NULL. */
void lw_shelf_free(lw_shelf *shelf);

/* Makes room, and builds the model at `point`, so that the weight axes can reweigh it. Records the
 * size of the largest in the study. Returns NULL and fills `err` on failure. */
lw_built *lw_shelf_build(lw_shelf *shelf, const uint32_t *point, lw_error *err);
/* Accepts NULL. */
void lw_built_free(lw_built *built);

/* One that agrees with `point` on the graph axes, or NULL. The caller owns it until it is put back
 * or freed. */
lw_built *lw_shelf_take(lw_shelf *shelf, const uint32_t *point);
void lw_shelf_put(lw_shelf *shelf, lw_built *built);

/* The model at `point`, from the graph of `base`. Succeeds with `*result` NULL if the graph would
 * differ. The caller owns it as above. */
bool lw_built_reweigh(const lw_prism_study *prism, lw_built *base, const uint32_t *point,
                      lw_built **result, lw_error *err);

/* Such a model that was returned earlier. If there is none, it makes room for one. */
lw_built *lw_shelf_borrow(lw_shelf *shelf, lw_built *base, const uint32_t *point);
void lw_shelf_return(lw_shelf *shelf, lw_built *base, lw_built *reweighed);

/* For settings of the binding that change between batches, and only ever change weights. The first
 * call names their constants, those derived from them included, and the second follows each
 * change. Neither may overlap with a batch. */
void lw_shelf_let_vary(lw_shelf *shelf, const bool *constants);
void lw_shelf_expire(lw_shelf *shelf);

/* Frees all that is on it. Returns whether there was anything. */
bool lw_shelf_clear(lw_shelf *shelf);

/* The transitions of the largest model built so far, or 0. */
uint64_t lw_shelf_largest(lw_shelf *shelf);

#endif
