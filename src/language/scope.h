/* The names of a model, which property files, studies and other readers add to.
 *
 * Declare in any order, call lw_scope_resolve, then check expressions; this may be repeated. All
 * of it changes the model and may move its arrays, so it comes before the model is shared and
 * before any lw_constants are made. The syntax passed in must outlive the model, as it does in
 * lw_model_arena. After a failure to declare or resolve, the model can only be freed. */
#pragma once

#include "language/arena.h"
#include "language/model.h"
#include "language/suggest.h"

/* A model with no names and no commands, and only the action LW_NO_ACTION. */
lw_model *lw_model_new(lw_context *context, lw_model_kind kind, const char *file);

/* The memory that is released with the model. */
lw_arena *lw_model_arena(const lw_model *model);

typedef enum {
    LW_SYMBOL_CONSTANT,
    LW_SYMBOL_VARIABLE,
    LW_SYMBOL_FORMULA,
    LW_SYMBOL_LABEL,
    LW_SYMBOL_PROPERTY, /* a named one, which is referred to like a label */
} lw_symbol_kind;

typedef struct {
    lw_symbol_kind kind;
    const char *name;
    lw_where where;
    uint32_t index;       /* of a constant or a variable */
    const lw_expr *value; /* the checked tree that the name stands for, once resolved */
} lw_symbol;

/* A constant, variable or formula; and a label or named property. NULL if there is none. */
const lw_symbol *lw_scope_find(const lw_model *model, const char *name);
const lw_symbol *lw_scope_find_label(const lw_model *model, const char *name);

/* All symbols, in order of declaration. */
uint32_t lw_scope_size(const lw_model *model);
const lw_symbol *lw_scope_symbol(const lw_model *model, uint32_t index);

/* The expressions in these are syntax, and names are copied. They fail if the name is taken or
 * reserved. A constant or a variable gets the next index. */
bool lw_declare_constant(lw_model *model, lw_constant constant, lw_error *err);
bool lw_declare_variable(lw_model *model, lw_variable variable, lw_error *err);

/* A formula, a label, a named property, or a constant that has the type of its definition. */
bool lw_declare(lw_model *model, lw_symbol_kind kind, const char *name, lw_where where,
                const lw_expr *definition, lw_error *err);

/* Lets a scope have endless variables, without ranges. `supply` is asked about each name that is
 * used and not declared. If it gives a type, the name becomes the next variable. */
typedef bool lw_variable_supply(const void *user, const char *name, lw_type *type);
void lw_scope_supply_variables(lw_model *model, lw_variable_supply *supply, const void *user);

/* Fails, blaming `where`, if the constant is derived from others. */
bool lw_constant_replaceable(const lw_constant *constant, lw_where where, lw_error *err);

/* Gives a replaceable constant another definition, which must fit its type. */
bool lw_redefine_constant(lw_model *model, uint32_t index, lw_where where,
                          const lw_expr *definition, lw_error *err);

/* Checks all that was declared or redefined since the last call. */
bool lw_scope_resolve(lw_model *model, lw_error *err);

/* What an expression must be: one or more types, and what it may have besides constants. */
enum {
    LW_WANT_BOOL = 1,
    LW_WANT_INT = 2,
    LW_WANT_NUMBER = 4 | LW_WANT_INT,
    LW_WANT_ANY = LW_WANT_BOOL | LW_WANT_NUMBER,
    LW_ALLOW_VARIABLES = 8,
    LW_ALLOW_LABELS = 16,
    LW_ALLOW_OPERATORS = 32,
    LW_ALLOW_MULTI = 64,
    LW_STATE_PREDICATE = LW_WANT_BOOL | LW_ALLOW_VARIABLES | LW_ALLOW_LABELS,
    LW_ANY_PROPERTY = LW_WANT_ANY | LW_ALLOW_VARIABLES | LW_ALLOW_LABELS | LW_ALLOW_OPERATORS,
};

/* The checked tree of `syntax`, which the model owns, or NULL. `what` names its role in messages,
 * as in "a guard". Parts of `syntax` may be checked trees of this model. */
const lw_expr *lw_scope_check(lw_model *model, const lw_expr *syntax, unsigned rules,
                              const char *what, lw_error *err);

/* lw_suggest among the model's constants, variables and formulas. */
bool lw_scope_suggest(const lw_model *model, const char *name, lw_error *err);
