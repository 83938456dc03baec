/* Where a model or a study comes from, and the values of its constants. */
#ifndef LEEWAY_SOURCE_H
#define LEEWAY_SOURCE_H

#include "leeway/context.h"

typedef enum { LW_SCALAR_INT, LW_SCALAR_DOUBLE, LW_SCALAR_BOOL } lw_scalar_type;

/* A double stands for the shortest decimal that reads back as it, so 0.1 is exactly 1/10. */
typedef struct {
    const char *name;
    lw_scalar_type type;
    double value; /* 0 or 1 for a Boolean */
} lw_constant_value;

/* It needs `path` or `text`, and the rest may be zero. Loading copies all of it. */
typedef struct {
    /* The file to read. With `text`, it only names that in messages and results, and its folder is
     * where a study finds its model. */
    const char *path;
    const char *text;

    const lw_constant_value *values;
    size_t value_count;
    const char *constants; /* more of them, as text: "a=1,b=1/3" */

    /* Only for a model. */
    const char *property_file;     /* a path; its constants, labels and names serve every call */
    const char *const *properties; /* ends with NULL; if given, the file only lends its names */
    const char *agents, *faults, *faulty; /* of a swarm, as the options of those names */

    /* The path of a saved controller, as JSON. Checks, explanations, simulations, drawings and the
     * nodes of a study are then about the model under that controller. */
    const char *controller;
} lw_source;

#endif
