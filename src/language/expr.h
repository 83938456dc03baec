/* The one expression language of models, properties and studies. */
#pragma once

#include "base/error.h"
#include "base/number.h"

typedef enum { LW_TYPE_BOOL, LW_TYPE_INT, LW_TYPE_DOUBLE, LW_TYPE_PATH } lw_type;

typedef enum {
    /* Leaves. Checking replaces names, formulas and labels by what they stand for. */
    LW_OP_LITERAL,
    LW_OP_NAME,
    LW_OP_LABEL,
    LW_OP_CONSTANT,
    LW_OP_VARIABLE,
    LW_OP_INITIAL,  /* the label "init" */
    LW_OP_DEADLOCK, /* the label "deadlock" */
    /* One operand */
    LW_OP_NOT,
    LW_OP_NEGATE,
    LW_OP_FLOOR,
    LW_OP_CEIL,
    LW_OP_ROUND,
    /* Two or more operands, taken from the left, so that a long chain is not a deep tree */
    LW_OP_AND,
    LW_OP_OR,
    LW_OP_ADD,
    LW_OP_MULTIPLY,
    LW_OP_MIN, /* these two may have just one */
    LW_OP_MAX,
    /* Two operands */
    LW_OP_IMPLIES,
    LW_OP_IFF,
    LW_OP_EQUAL,
    LW_OP_UNEQUAL,
    LW_OP_LESS,
    LW_OP_AT_MOST,
    LW_OP_GREATER,
    LW_OP_AT_LEAST,
    LW_OP_SUBTRACT,
    LW_OP_DIVIDE,
    LW_OP_POWER,
    LW_OP_MOD,
    LW_OP_LOG,
    /* Condition, then, else */
    LW_OP_IF,
    /* Properties only, with `details` (language/property.h) */
    LW_OP_PROBABILITY,
    LW_OP_REWARD,
    LW_OP_STEADY,
    LW_OP_EXISTS,
    LW_OP_FORALL,
    LW_OP_FILTER,
    LW_OP_MULTI,
    LW_OP_QUANTILE,
    LW_OP_NEXT,
    LW_OP_EVENTUALLY,
    LW_OP_ALWAYS,
    LW_OP_UNTIL,
    LW_OP_WEAK_UNTIL,
    LW_OP_RELEASE,
    LW_OP_CONDITIONAL,
    LW_OP_CUMULATIVE,
    LW_OP_INSTANT,
    LW_OP_LONG_RUN,
} lw_op;

/* What an expression has anywhere in it. */
enum {
    LW_READS_CONSTANT = 1,
    LW_READS_STATE = 2,    /* a variable, "init" or "deadlock" */
    LW_READS_OPERATOR = 4, /* anything from LW_OP_PROBABILITY on */
    LW_READS_CLOCK = 8,    /* comes with LW_READS_STATE */
    LW_READS_COUNT = 16,   /* likewise: a variable that stands for a number of agents */
};

/* No tree is deeper than this, or has more nodes with its formulas written out, so a plain
 * recursive walk is safe. */
#define LW_MAX_DEPTH 5000
#define LW_MAX_EXPANDED 10000000

/* The bits of an exact number, numerator and denominator together. */
#define LW_MAX_EXACT_BITS (1 << 20)

/* Immutable once checked. A formula is shared by its uses, so this is a DAG. */
typedef struct lw_expr {
    lw_op op;
    lw_type type;   /* once checked */
    unsigned reads; /* once checked */
    lw_where where;
    uint32_t count;
    const struct lw_expr **args;
    const char *text; /* a name, or a literal as written */
    double value;     /* of a literal */
    uint32_t index;   /* of a constant or a variable, in its model */
    const struct lw_details *details;
    const lw_number *exact; /* of a literal; NULL if `value` is exact */
    uint32_t depth, size;   /* as a tree */
    bool checked;
    bool named; /* a definition with a property operator, which may have many uses */
} lw_expr;

/* Values for the constants of a model (language/constants.h). */
typedef struct lw_constants lw_constants;

/* Where an expression is evaluated. */
typedef struct {
    const lw_constants *constants;
    const int32_t *variables; /* NULL outside any state */
    bool initial, deadlock;
} lw_valuation;

/* Evaluates a checked expression that has no property operator, as PRISM does: with doubles and
 * 32-bit ints, skipping what `&`, `|`, `=>` and `? :` do not need. A Boolean is 0 or 1. Fails on
 * overflow, a bad `mod` or power, or an undefined constant. Safe from any thread. */
bool lw_eval(const lw_expr *expr, const lw_valuation *at, double *value, lw_error *err);

/* The same with the exact rationals of the literals, for probabilities, rates, rewards and
 * thresholds. Conditions and ints inside still follow lw_eval. Also fails on a division by zero,
 * unless its infinity is absorbed, as in min(1, 1/0).
 *
 * A literal of 16 or 17 significant digits was printed from a double. A sum or difference that
 * rests on one is 0 if its terms cancel in doubles, so 1 - 0.8 - 0.19999999999999996 is. */
bool lw_eval_exact(const lw_expr *expr, const lw_valuation *at, lw_number *value, lw_error *err);

/* Sets the flag of each variable, and of each constant, that a checked expression mentions. Either
 * array may be NULL. */
void lw_expr_mentions(const lw_expr *expr, bool *variables, bool *constants);

/* For walks that must see everything: the args, then the threshold, the number of the reward
 * structure and the ends of the intervals in `details`. A part that is absent is NULL. A point
 * counts as both ends. */
uint32_t lw_expr_part_count(const lw_expr *expr);
const lw_expr *lw_expr_part(const lw_expr *expr, uint32_t part);

/* Syntax or a checked tree as text that reads back the same. Release with g_free. */
char *lw_expr_text(const lw_expr *expr);

/* "bool", "int", "double" or "path formula". */
const char *lw_type_name(lw_type type);

/* A value of a type as a model would write it: `true` or `false`, or else as lw_format does. */
lw_formatted lw_format_typed(lw_type type, double value);
