/* From syntax to checked trees, for this layer only. */
#pragma once

#include "language/property.h"
#include "language/scope.h"

/* The renaming of one module. */
typedef struct {
    GHashTable *names; /* from old to new */
    GHashTable *trees; /* from the nodes of formulas to their copies, which keeps them shared */
} lw_renaming;

typedef struct {
    lw_model *model;
    lw_error *err;
    const lw_renaming *renaming; /* or NULL */
    unsigned rules;
    const char *what;
    bool saw_label;
} lw_type_checker;

/* The new name, or else `name`. Accepts a NULL renaming. */
const char *lw_renamed(const lw_renaming *renaming, const char *name);

/* The rule for what may be stored as `type`. */
unsigned lw_want_type(lw_type type);

/* As lw_scope_check. `syntax` may be NULL, and then so is `*result`, which may be its address. */
bool lw_check_optional(lw_type_checker *checker, const lw_expr *syntax, unsigned rules,
                       const char *what, const lw_expr **result);

/* Checks the range and the initial value of `variable` in place. */
bool lw_check_variable(lw_type_checker *checker, lw_variable *variable);

/* Fails unless `checked`, which came from `syntax`, has one of the types in `wanted`. */
bool lw_check_type(const lw_type_checker *checker, const lw_expr *syntax, const lw_expr *checked,
                   unsigned wanted, const char *what);
#define LW_WANT_PATH 64

/* typing_property.c: checks the details of a property operator whose checked operands are `args`,
 * and gives its type. */
bool lw_check_operator(lw_type_checker *checker, const lw_expr *syntax, const lw_expr *const *args,
                       lw_details *details, lw_type *type);
