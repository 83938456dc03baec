/* The requirements of a node, or the properties of a model, each with the states that it is about.
 */
#ifndef LW_ORACLES_EXPLAIN_PROPERTY_SET_H
#define LW_ORACLES_EXPLAIN_PROPERTY_SET_H

#include "checker/task.h"
#include "oracles/explain/worst_case.h"
#include "oracles/swarms/query.h"

typedef struct {
    const lw_subject *subject;
    const lw_prism_study *prism; /* NULL for a model */
    lw_loaded in;                /* of a model */
    lw_swarm_query *swarm;       /* if the model is one; it then owns what `in` has */
    lw_checker *checker;         /* of a model, once it is built */
    lw_worst_case *cases;        /* of a study, once it is weighed */
    const lw_model *model;
    size_t count;
    lw_property *topics;
} lw_property_set;

/* Builds nothing. Clear the inquiry whatever happens. */
bool lw_property_set_open(lw_property_set *inquiry, const lw_subject *subject, lw_error *err);
void lw_property_set_clear(lw_property_set *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_property_set, lw_property_set_clear)

/* Fails if there are no topics. */
bool lw_property_set_require_any(const lw_property_set *inquiry, lw_error *err);

/* The index of the topic with a name. */
bool lw_property_set_find(const lw_property_set *inquiry, const char *name, size_t *index,
                          lw_error *err);

/* Builds the model, or computes the node, unless that is done. */
bool lw_property_set_prepare(lw_property_set *inquiry, lw_error *err);

/* What a topic asks, given the constants of its point. */
lw_request lw_property_set_request(const lw_property_set *inquiry, size_t index,
                                   const lw_constants *constants);

/* Where a topic fares worst, as "v=2, load=3"; NULL if there are no axes. Release with g_free. */
char *lw_property_set_worst_point(const lw_property_set *inquiry, size_t index);

typedef bool lw_task_fn(void *user, const lw_task *task, lw_error *err);

/* Calls `use` once, on a topic at the `forall` values where it fares worst. */
bool lw_property_set_visit(lw_property_set *inquiry, size_t index, lw_task_fn *use, void *user,
                           lw_error *err);

/* Whether the outermost operator is a P, R, S, E or A, which speak of runs. */
static inline bool lw_has_runs(const lw_expr *expr)
{
    return expr->op >= LW_OP_PROBABILITY && expr->op <= LW_OP_FORALL;
}

#endif
