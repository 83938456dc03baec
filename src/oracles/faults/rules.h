/* The rules of `.faults` files. They live in a scope's arena, and are read-only. */
#pragma once

#include "oracles/swarms/swarm.h"

typedef enum {
    LW_FAULT_INVERT,
    LW_FAULT_RANDOM,
    LW_FAULT_STUCK,
    LW_FAULT_STUCK_AT,
    LW_FAULT_UP,
    LW_FAULT_DOWN,
    LW_FAULT_UPDATE,
    LW_FAULT_REPLACE,
} lw_fault_mode;

/* A rule as written gives one of these for each role and action that it names. */
typedef struct {
    lw_fault_mode mode;
    uint32_t role, variable;
    uint32_t action;          /* LW_NO_ACTION for any */
    const lw_expr *values[2]; /* constant; NULL where the mode has none */
} lw_fault_rule;

/* `{0}` is no faults. */
typedef struct {
    uint32_t count;
    const lw_fault_rule *items;
    uint32_t ratio; /* 0 if none is given */
} lw_fault_rules;

/* Adds the rules of a file to `rules`, and its constants to `scope`. The first ratio stays. */
bool lw_fault_rules_parse(const lw_swarm *swarm, lw_model *scope, const char *file,
                          const char *text, lw_fault_rules *rules, lw_error *err);

/* Whether `whole` has each rule of `part`. Values are compared as written. */
bool lw_fault_rules_include(const lw_fault_rules *whole, const lw_fault_rules *part);

/* A part of what `rule` allows, as an array of lw_fault_rule: if it names no action, it is limited
 * to those that assign its variable. */
GArray *lw_fault_rule_narrow(const lw_swarm *swarm, lw_fault_rule rule);

/* How many agents may be faulty: at most `amount`, or with `ratio` at most one in `amount`. */
typedef struct {
    bool ratio;
    uint32_t amount;
} lw_quota;

static inline uint32_t lw_quota_among(lw_quota quota, uint32_t agents)
{
    return quota.ratio ? agents / quota.amount : MIN(quota.amount, agents);
}

/* A quota as `K` or `1/L` gives it. Without an `amount`, the rules' own ratio applies. */
typedef struct {
    bool ratio;
    const lw_expr *amount;
} lw_quota_form;

bool lw_quota_check(lw_model *scope, const lw_expr *syntax, lw_quota_form *form, lw_error *err);
bool lw_quota_eval(lw_quota_form form, const lw_fault_rules *rules, const lw_constants *constants,
                   lw_quota *quota, lw_error *err);
