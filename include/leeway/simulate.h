/* Optimal controllers of PRISM models, and random runs under them: what `leeway controller` and
 * `leeway simulate` do. The calls that take a query or a study are shortcuts for those of
 * instance.h. */
#ifndef LEEWAY_SIMULATE_H
#define LEEWAY_SIMULATE_H

#include "leeway/answer.h"
#include "leeway/study.h"

/* Gets the next piece of a long text. It may cancel the context. */
typedef void lw_write_fn(void *user, const char *text);

typedef struct {
    /* The name of a requirement or property. NULL takes the one that asks for the best controller,
     * or else the first that has a controller. */
    const char *requirement;
    bool json;        /* and not CSV */
    const char *path; /* the file to replace; if it is NULL, `write` gets the text */
    lw_write_fn *write;
    void *user;
    /* For joint requirements: the controller whose values the node reports, even where it draws
     * lots and one that does not would meet them all. */
    bool max_margin;
} lw_export;

bool lw_model_export_controller(lw_context *context, const lw_query *query, const lw_export *to,
                                lw_error *err);
bool lw_study_export_controller(lw_study *study, const char *at, const lw_export *to,
                                lw_error *err);

/* Whether to build the states of a dtmc or a ctmc. By default they are built unless there are more
 * than a million and the property does not need them. */
typedef enum { LW_BUILD_AUTO, LW_BUILD_ALWAYS, LW_BUILD_NEVER } lw_building;

#define LW_MAX_RUNS 1000000000

/* All zero gives the defaults. */
typedef struct {
    const char *requirement; /* NULL for all that can be simulated */
    uint64_t runs;           /* 100,000 */
    uint64_t steps; /* after which a run is cut off: 10,000, or the step bound if that is greater */
    uint64_t seed;
    double confidence; /* from 0.5 to below 1; 0.99 */
    lw_building building;
} lw_simulation;

typedef struct {
    const char *name;     /* or NULL */
    const char *property; /* as written, on one line */
    const char *at;       /* the node with its `forall` values, or NULL */
    const char *start;    /* the state that runs start in; NULL if each start is as likely */
    uint64_t runs, steps, seed;
    uint64_t cut_off;    /* the runs that had not settled after `steps` */
    double value;        /* the mean of the runs; NaN if any was cut off and none was infinite */
    double lower, upper; /* the confidence interval, whatever became of those */
    double confidence;
    double computed; /* what the solver gives; NaN if the states were not built */
    bool has_threshold;
    lw_verdict
        verdict; /* undecided if the interval has the threshold, or with `lacks_controller` */
    /* The node is undecided, as no one controller was found that serves all values of a `forall`.
     */
    bool lacks_controller;
    bool controlled; /* by a saved controller; this and the next are as in lw_answer */
    double unanswered;
} lw_simulated;

/* Given each estimate as soon as it is known. It is valid only during the call. */
typedef void lw_simulated_fn(void *user, const lw_simulated *estimate);

/* The estimates depend on the seed, and never on the number of threads. */
bool lw_model_simulate(lw_context *context, const lw_query *query, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err);
bool lw_study_simulate(lw_study *study, const char *at, const lw_simulation *simulation,
                       lw_simulated_fn *receive, void *user, lw_error *err);

/* An estimate as lines for a reader, or as a JSON object on one line. Release with lw_text_free. */
char *lw_simulated_text(const lw_simulated *estimate);
char *lw_simulated_json(const lw_simulated *estimate);

#endif
