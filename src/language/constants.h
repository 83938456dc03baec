/* The values of a model's constants. They are read-only once made, and any number of threads may
 * make and use them at once. */
#pragma once

#include "language/arena.h"
#include "language/model.h"

/* A value for a constant. An int may set a double. */
typedef struct {
    const char *name; /* NULL to go by `index` */
    uint32_t index;
    lw_where where;
    lw_type type;
    double value;           /* 0 or 1 for a Boolean */
    const lw_number *exact; /* borrowed; NULL if `value` is exact */
} lw_setting;

/* Reads "a=1,b=0.5,c=true", where a value may be any expression without names, such as 1/3.
 * `*settings` lives in `arena`. */
bool lw_settings_parse(lw_arena *arena, const char *text, const lw_setting **settings,
                       size_t *count, lw_error *err);

/* Evaluates the constants of `model`, which must outlive the result. A setting may replace a
 * default. Returns NULL and fills `err` if one names no constant, repeats another, has the wrong
 * type, or replaces a constant that is derived from others. A constant that is undefined, or whose
 * definition fails, is an error only where it is used. */
lw_constants *lw_constants_new(const lw_model *model, const lw_setting *settings, size_t count,
                               lw_error *err);
/* Accepts NULL. */
void lw_constants_free(lw_constants *constants);

/* Whether a constant has a value. */
bool lw_constants_has(const lw_constants *constants, uint32_t index);

/* A constant as PRISM would compute it, and exactly. `use` is the place to blame. */
bool lw_constants_value(const lw_constants *constants, uint32_t index, lw_where use, double *value,
                        lw_error *err);
bool lw_constants_exact(const lw_constants *constants, uint32_t index, lw_where use,
                        lw_number *value, lw_error *err);

/* Fails, naming all that are missing, unless every constant has a value that the variables,
 * commands, invariants and `init` block mention. Call it before building states. */
bool lw_constants_check_defined(const lw_constants *constants, lw_error *err);

/* Whether `expr` mentions a constant that `flags`, which may be NULL, marks. */
bool lw_mentions_flagged(const lw_expr *expr, const bool *flags);

/* These extend `flags`, which has one per constant: by the constants that the flagged ones are
 * defined from, or by those that are defined from flagged ones, however indirectly. */
void lw_constants_add_sources(const lw_model *model, bool *flags);
void lw_constants_add_derived(const lw_model *model, bool *flags);

/* Sets the flag of each constant that lw_constants_check_defined asks for. */
void lw_model_mentions(const lw_model *model, bool *flags);
