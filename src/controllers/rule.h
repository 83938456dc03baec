/* What a single run is worth. */
#ifndef LW_CONTROLLERS_RULE_H
#define LW_CONTROLLERS_RULE_H

#include "checker/question.h"

typedef enum {
    LW_RULE_UNTIL,
    LW_RULE_NEXT,
    LW_RULE_REWARD_UNTIL,
    LW_RULE_TOTAL, /* up to `to` */
    LW_RULE_INSTANT,
    LW_RULE_LONG_RUN, /* no finite run tells */
} lw_rule_kind;

typedef struct {
    lw_rule_kind kind;
    bool negated;    /* of an until: a run that hits the goal is worth 0, and any other 1 */
    bool continuous; /* time passes at the rates of a ctmc, and not in steps */
    lw_breach breach;
    double from, to; /* 0 and infinity if there is no bound, or if the states count it themselves */
    bool from_strict, empty;
} lw_rule;

/* Of a question that takes no product and has no reward bound; and of an objective on a graph. */
lw_rule lw_rule_of_question(const lw_question *question);
lw_rule lw_rule_of_objective(const lw_question *question, lw_measure measure);

static inline bool lw_rule_is_reward(const lw_rule *rule)
{
    return rule->kind != LW_RULE_UNTIL && rule->kind != LW_RULE_NEXT;
}

static inline bool lw_rule_is_late(const lw_rule *rule)
{
    return rule->from > 0 || rule->from_strict;
}

static inline bool lw_rule_is_timed(const lw_rule *rule)
{
    return lw_rule_is_late(rule) || isfinite(rule->to);
}

/* The state that a run is in. */
typedef struct {
    bool goal, stay, keep;
    bool still;    /* all that follows looks the same */
    double reward; /* per step or unit of time; for I, that of the state alone */
} lw_sight;

/* Starts as all zero. */
typedef struct {
    uint64_t steps;
    double time, earned;
} lw_trip;

/* Lets a run spend `dwell` in a state. Returns true, and sets `*value`, if that settles it. */
bool lw_rule_judge(const lw_rule *rule, const lw_sight *sight, double dwell, lw_trip *run,
                   double *value);

#endif
