/* A study of a PRISM model. */
#ifndef LW_ORACLES_PRISM_STUDY_H
#define LW_ORACLES_PRISM_STUDY_H

#include "checker/request.h"
#include "oracles/prism/existentials.h"
#include "study/family.h"

/* For a family whose model has only names: what builds its states in place of lw_space_build. */
typedef struct {
    lw_space *(*build)(const void *self, const lw_constants *constants, lw_error *err);
    const void *self;
    uint32_t input_count;
    const lw_expr *const *inputs; /* all that `build` evaluates */
} lw_state_source;

/* An open study of a PRISM model. Sets of axes have one bit per axis. */
typedef struct {
    lw_open_study *study;
    lw_model *model;
    lw_binding *binding;
    const lw_expr **requirements; /* after lw_normalise_threshold */
    lw_existentials atoms;        /* none in a chain */
    const lw_expr *start;         /* NULL for the initial states */
    uint32_t keep_count, enforce_count;
    const lw_expr *keeps[LW_MAX_AXES], *enforces[LW_MAX_AXES];
    uint32_t graph_axes;  /* they occur in ranges, initial values, guards, invariants or updates */
    uint32_t step_axes;   /* those of them that do more than set the initial states or the agents */
    uint32_t weight_axes; /* the others that occur in probabilities or rates */
    uint32_t reward_axes;
    /* Per constant: a probability or rate mentions it; another part of the model or study does. */
    bool *in_weights, *elsewhere;
    bool asks_alike; /* there are weight axes, and they occur in nothing but weights */
    /* Those in the requirements' outermost thresholds, and those of them that are nowhere else. */
    uint32_t threshold_axes, echo_axes;
    uint32_t pass_axes;                 /* `one_pass`, with the same starts */
    uint32_t varied_axes[LW_DIM_COUNT]; /* those along which nodes are `neighbours` */
    lw_neighbours neighbours;
    /* See oracles/prism/untold.h. Along a dominated axis, a controller that serves the hardest
     * value is proved to serve all. */
    uint32_t untold_axes, dominated_axes, hardest[LW_MAX_AXES];
    bool needs_witness;
    struct lw_model_cache *shelf;
    uint32_t first_asked, asked_count; /* the requirements that lw_prism_evaluate answers */
    bool allow_deadlocks;
    bool only_asked; /* a batch does not fail for a model that is wrong at other points */
    lw_state_source source;
} lw_prism_study;

/* Reads the study that has been opened so far, and sets its oracle, whose `self` is the
 * lw_prism_study. */
bool lw_prism_open(lw_open_study *study, lw_error *err);

/* The two halves of that, for a family that sets `study` and `model` first, and `source` between
 * them. lw_prism_clear releases what they made, and the model. */
bool lw_prism_read(lw_prism_study *prism, lw_error *err);
bool lw_prism_plan(lw_prism_study *prism, lw_error *err);
void lw_prism_clear(lw_prism_study *prism);

/* What one requirement asks at the point that has `constants`. */
lw_request lw_prism_request(const lw_prism_study *prism, const lw_constants *constants,
                            uint32_t requirement);

/* Answers a batch with the optimal controller of each point; and the oracle's `evaluate`, with one
 * controller for each node. */
bool lw_prism_optimise(void *self, const lw_batch *batch, lw_error *err);
bool lw_prism_evaluate(void *self, const lw_batch *batch, lw_error *err);

/* Orders every attribute and gives it its ground. Sets `dominated_axes` and `hardest`. */
bool lw_prism_prove(lw_prism_study *prism, lw_error *err);

/* Fails if the threshold or a bound of a requirement's outermost operator is out of range at an end
 * of its axes, which must be ordered. */
bool lw_prism_check_extremes(const lw_prism_study *prism, lw_error *err);

/* Fails if the model is wrong at a corner of the weight axes. `space` was built at `point`, which
 * gives the values of the other axes. */
bool lw_prism_check_weights(const lw_prism_study *prism, const lw_space *space,
                            const uint32_t *point, lw_error *err);

/* Sets `threshold_axes`, `echo_axes`, `pass_axes`, `varied_axes`, `neighbours` and each axis's
 * `one_pass`, `in_lanes` and `in_runs`. */
void lw_prism_find_passes(lw_prism_study *prism);

static inline bool lw_has_choices(const lw_model *model)
{
    return model->kind == LW_MODEL_MDP || model->kind == LW_MODEL_PTA;
}

/* Fails unless every constant has a value that the model needs or that `asked` flags. It extends
 * `asked` by their sources. */
bool lw_constants_cover(const lw_model *model, const lw_constants *constants, bool *asked,
                        lw_error *err);

/* "mdp" and so on. */
const char *lw_model_kind_name(lw_model_kind kind);

#endif
