/* What is behind the public lw_instance, and what its calls share. */
#pragma once

#include "leeway/arrays.h"
#include "oracles/prism/controlled.h"
#include "oracles/prism/loaded.h"
#include "study/family.h"

struct lw_instance {
    const lw_family *family;
    lw_subject subject; /* a model with the properties of its source, or a node */
    lw_query query;
    uint32_t point[LW_MAX_AXES]; /* of a node */
    GPtrArray *owned;            /* what `query` and `space` point to */
    char *text;
    lw_fsc *controller;      /* NULL, or that of the source of a model */
    const lw_design *design; /* NULL, or the one that names the node */
    lw_pinned *pinned;       /* if that pins a controller, once it is needed */

    /* Of a PRISM model. A property is read along with a fresh copy of the model, so that its names
     * and its mistakes leave no trace. That copy borrows the states of `base`. */
    lw_loaded base, latest;
    char *latest_property;
    lw_state_space space; /* all zero until lw_instance_build */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_instance, lw_instance_free)

/* Runs `work` as a guarded call (base/stack.h), on the instance with `property`, which may be NULL.
 */
typedef bool lw_subject_fn(const lw_family *family, lw_subject *subject, void *arguments,
                           lw_error *err);
bool lw_instance_run(lw_instance *instance, const char *property, lw_subject_fn *work,
                     void *arguments, lw_error *err);

/* The same under the saved controller of the source or the design, if there is one. The other
 * refuses that of a source. */
bool lw_instance_run_controlled(lw_instance *instance, const char *property, lw_subject_fn *work,
                                void *arguments, lw_error *err);

/* The family of the model in `text`. Returns NULL and fills `err` if the query does not suit it. */
const lw_family *lw_family_for(const lw_query *query, const char *text, lw_error *err);

/* Checks a source, and gives all its constants in the syntax of --const, or NULL if it has none.
 * Families, journals and clusters thus know one form. Release with g_free, even on failure. */
bool lw_source_constants(const lw_source *source, char **constants, lw_error *err);
