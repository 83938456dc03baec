/* The instructions that expressions compile to. Each works on 64 states at once, one per lane, so
 * that interpreting it costs almost nothing per state and its loop is a few vector operations. */
#pragma once

#include "language/enclosure.h"

enum { LW_LANES = 64 };

typedef uint8_t lw_lane_bool;
typedef int32_t lw_lane_int;
typedef double lw_lane_real;
typedef uint64_t lw_lane_word;

/* Name, result, the types of the operands a, b and c, how many of them are used, and the meaning.
 * Every instruction is total, and the int ones are emitted only where they cannot overflow. */
#define LW_PURE_INSTRUCTIONS(X)                                                                    \
    X(NOT, bool, bool, bool, bool, 1, a ^ 1)                                                       \
    X(AND, bool, bool, bool, bool, 2, (a) & (b))                                                   \
    X(OR, bool, bool, bool, bool, 2, a | b)                                                        \
    X(XOR, bool, bool, bool, bool, 2, a ^ b)                                                       \
    X(INT_EQUAL, bool, int, int, int, 2, a == b)                                                   \
    X(INT_LESS, bool, int, int, int, 2, a < b)                                                     \
    X(INT_AT_MOST, bool, int, int, int, 2, a <= b)                                                 \
    X(INT_ADD, int, int, int, int, 2, a + b)                                                       \
    X(INT_SUBTRACT, int, int, int, int, 2, a - b)                                                  \
    X(INT_MULTIPLY, int, int, int, int, 2, (a) * (b))                                              \
    X(INT_MIN, int, int, int, int, 2, a < b ? a : b)                                               \
    X(INT_MAX, int, int, int, int, 2, a > b ? a : b)                                               \
    X(INT_MOD, int, int, int, int, 2, lw_lane_mod(a, b))                                           \
    X(INT_SELECT, int, bool, int, int, 3, a ? b : c)                                               \
    X(TO_INT, int, real, real, real, 1, lw_lane_floor(a))                                          \
    X(TO_REAL, real, int, int, int, 1, a)                                                          \
    X(REAL_EQUAL, bool, real, real, real, 2, a == b)                                               \
    X(REAL_LESS, bool, real, real, real, 2, a < b)                                                 \
    X(REAL_AT_MOST, bool, real, real, real, 2, a <= b)                                             \
    X(REAL_ADD, real, real, real, real, 2, a + b)                                                  \
    X(REAL_SUBTRACT, real, real, real, real, 2, a - b)                                             \
    X(REAL_MULTIPLY, real, real, real, real, 2, (a) * (b))                                         \
    X(REAL_DIVIDE, real, real, real, real, 2, a / b)                                               \
    X(REAL_SELECT, real, bool, real, real, 3, a ? b : c)                                           \
    X(REAL_POWER, real, real, real, real, 2, pow(a, b))                                            \
    X(REAL_LOG, real, real, real, real, 1, log(a))

/* The remainder in 0..b-1, for b >= 1. Doubles divide in vectors, and are exact enough. */
static inline int32_t lw_lane_mod(int32_t a, int32_t b)
{
    int32_t rest = a - (int32_t)((double)a / b) * b;
    return rest < 0 ? rest + b : rest;
}

/* The floor, or the nearest int if there is none. NaN gives INT32_MIN. */
static inline int32_t lw_lane_floor(double a)
{
    double above = a > INT32_MIN ? a : INT32_MIN;
    double within = above < INT32_MAX ? above : INT32_MAX;
    int32_t cut = (int32_t)within;
    return cut - (cut > within);
}

typedef enum {
#define LW_OPCODE(name, ...) LW_DO_##name,
    LW_PURE_INSTRUCTIONS(LW_OPCODE)
#undef LW_OPCODE
    /* The lanes of these three are filled from outside. */
    LW_DO_CONSTANT,
    LW_DO_WORD,  /* word `index` of the states */
    LW_DO_INPUT, /* a Boolean, such as "init" or "deadlock" */
    /* These two use the field of variable `index`. */
    LW_DO_UNPACK, /* the variable's value in word a */
    LW_DO_PACK,   /* word a, with int b added as the variable's value */
} lw_opcode;

enum { LW_FLAG_INITIAL, LW_FLAG_DEADLOCK, LW_FLAG_COUNT };

typedef enum { LW_LANE_bool, LW_LANE_int, LW_LANE_real, LW_LANE_word } lw_lane_type;

/* Each instruction writes one register, which has its number (static single assignment). */
typedef uint32_t lw_register;

typedef struct {
    lw_opcode opcode;
    lw_lane_type type;
    uint32_t arity;
    lw_register args[3]; /* earlier in the program */
    uint32_t index;
    uint64_t bits; /* of a constant: the word, or else the double */
    /* Of its values. A real that may be infinite or NaN has LW_UNENCLOSED, unless it is constant.
     */
    lw_enclosure range;
    size_t place; /* of its lanes in an interpreter's memory */
} lw_instruction;

/* The range of a pure instruction from those of its operands. It is exact if they are single
 * values, so it also folds constants. For int arithmetic it may exceed what an int holds. */
lw_enclosure lw_range_of(lw_opcode opcode, const lw_enclosure operands[3]);
