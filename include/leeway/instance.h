/* An instance is a model with values for its constants. Load it once, and ask it many questions.
 *
 * The states of a PRISM model are built by the first call that needs them, and then kept. What a
 * game or a swarm builds depends on the property, so each call reads and builds those anew.
 *
 * `property` is the text of one or more properties, or NULL for those of the source or the study.
 * A call that fails or is cancelled leaves the instance usable. Calls on one instance may not
 * overlap, and a callback may not use the instance that calls it. */
#ifndef LEEWAY_INSTANCE_H
#define LEEWAY_INSTANCE_H

#include "leeway/simulate.h"

typedef struct lw_instance lw_instance;

/* Reads a model of any family. Release with lw_instance_free, before the context. */
lw_instance *lw_instance_load(lw_context *context, const lw_source *source, lw_error *err);

/* A node of a loaded study, to explain, draw, simulate or get the controller of. `at` names it, as
 * in "v=2,t=6", and may be NULL if there is only one. A `forall` that it leaves out takes its worst
 * value. `at` may also be the name of a design. If that pins a controller, the node is explained,
 * drawn and simulated under it. Calls on the node count as calls on the study. Release it before
 * the study. */
lw_instance *lw_study_instance(lw_study *study, const char *at, lw_error *err);

/* Accepts NULL. */
void lw_instance_free(lw_instance *instance);

/* Answers the properties one by one. One that is unsupported gets an answer that says so, and the
 * call fails with the first such cause once the others are answered. Any other failure stops it at
 * once. */
bool lw_instance_check(lw_instance *instance, const char *property, lw_answer_fn *receive,
                       void *user, lw_error *err);

/* Builds the model and says what it has. Release with lw_model_info_clear, even on failure. */
bool lw_instance_inspect(lw_instance *instance, lw_model_info *info, lw_error *err);

/* The estimates depend on the seed, and never on the number of threads. */
bool lw_instance_simulate(lw_instance *instance, const char *property,
                          const lw_simulation *simulation, lw_simulated_fn *receive, void *user,
                          lw_error *err);

/* Graphviz source for the controllers behind the properties. It shows the model itself if there are
 * none, or if `model_only` is set. Release with lw_text_free. */
char *lw_instance_draw(lw_instance *instance, const char *property, bool model_only, lw_error *err);

/* A sentence, and the table under it, which may have no rows. */
typedef struct {
    char *text;
    size_t row_count;
    char ***rows; /* the first has the headings; the cells of each end with NULL */
} lw_explanation_part;

/* It owns all that it points to, so it may outlive the instance, and threads may share it. */
typedef struct {
    size_t part_count;
    lw_explanation_part *parts;
} lw_explanation;

/* Why the properties hold or fail. Release with lw_explanation_free, which accepts NULL. */
lw_explanation *lw_instance_explain(lw_instance *instance, const char *property, lw_error *err);
void lw_explanation_free(lw_explanation *explanation);

/* The same as lines for a reader. Release with lw_text_free. */
char *lw_explanation_text(const lw_explanation *explanation);

/* What a controller does in one state, with one content of its memory. */
typedef struct {
    uint32_t state;  /* numbered as in arrays.h, unless the property reads a clock or is a node's */
    uint32_t choice; /* among those of the state, from 0 */
    uint32_t action; /* an index into `actions` */
    uint32_t stage, next_stage; /* of the automaton for an LTL property, which starts at 0 */
    double counter;             /* if the controller has a `counter` */
    double value;               /* to be expected from here on; NaN for several objectives */
    double probability;         /* 1, unless one is drawn of several rows for the same situation */
} lw_controller_row;

/* It owns all that it points to, and threads may share it. Release it before the context. */
typedef struct {
    size_t row_count, variable_count;
    lw_controller_row *rows;     /* where there is a choice that matters, or the stage changes */
    int32_t *valuations;         /* of the rows' states: `row_count` rows of a value per variable */
    char **variables, **actions; /* their names; each list ends with NULL */
    const char *counter;         /* what it counts, such as "steps_left", or NULL; static */
} lw_controller;

/* The optimal controller of an mdp or a pta. `requirement` chooses among several properties, as in
 * lw_export. Release with lw_controller_free, which accepts NULL. */
lw_controller *lw_instance_controller(lw_instance *instance, const char *property,
                                      const char *requirement, lw_error *err);
void lw_controller_free(lw_controller *controller);

/* The same as CSV or JSON. */
bool lw_instance_export_controller(lw_instance *instance, const char *property, const lw_export *to,
                                   lw_error *err);

#endif
