#include "controllers/payoff.h"

lw_payoff lw_payoff_of_objective(const lw_question *question, lw_measure measure)
{
    static const lw_payoff_kind kinds[] = {[LW_MEASURE_UNTIL] = LW_PAYOFF_UNTIL,
                                           [LW_MEASURE_NOT_UNTIL] = LW_PAYOFF_UNTIL,
                                           [LW_MEASURE_REWARD_UNTIL] = LW_PAYOFF_REWARD_UNTIL,
                                           [LW_MEASURE_TOTAL_REWARD] = LW_PAYOFF_TOTAL,
                                           [LW_MEASURE_LONG_RUN_SHARE] = LW_PAYOFF_LONG_RUN,
                                           [LW_MEASURE_LONG_RUN_REWARD] = LW_PAYOFF_LONG_RUN};
    return (lw_payoff){.kind = kinds[measure],
                       .negated = measure == LW_MEASURE_NOT_UNTIL,
                       .continuous = question->eval.space->mdp.rates,
                       .breach = question->breach,
                       .to = INFINITY};
}

lw_payoff lw_payoff_of_question(const lw_question *question)
{
    lw_payoff rule = lw_payoff_of_objective(question, question->measure);
    if (question->kind != LW_QUESTION_BOUNDED)
        return rule;
    if (question->bounded == LW_BOUNDED_NEXT) {
        rule.kind = LW_PAYOFF_NEXT;
        return rule;
    }
    if (question->bounded == LW_BOUNDED_INSTANT)
        rule.kind = LW_PAYOFF_INSTANT;
    rule.from = lw_rational_nearest(question->from.value);
    rule.to = question->no_deadline ? INFINITY : lw_rational_nearest(question->to.value);
    rule.from_strict = question->from_strict;
    rule.empty = rule.to < rule.from ||
                 (rule.to == rule.from && (question->from_strict || question->to_strict));
    return rule;
}

static bool settle(double *value, double worth)
{
    *value = worth;
    return true;
}

static bool judge_until(const lw_payoff *rule, const lw_state_facts *sight, double time,
                        double leaving, double *value)
{
    bool open = rule->from_strict ? time > rule->from : time >= rule->from;
    if (!rule->empty && sight->goal && (open || (sight->stay && leaving > rule->from)))
        return settle(value, !rule->negated);
    return (rule->empty || !sight->stay || sight->still || leaving > rule->to) &&
           settle(value, rule->negated);
}

static bool judge_reward(const lw_payoff *rule, const lw_state_facts *sight, double leaving,
                         lw_run_prefix *run, double *value)
{
    if (sight->goal)
        return settle(value, run->earned);
    if (!sight->stay || (sight->still && rule->kind == LW_PAYOFF_REWARD_UNTIL))
        return settle(value, INFINITY);
    if (sight->reward != 0)
        run->earned += sight->reward * (fmin(leaving, rule->to) - run->time);
    return (sight->still || leaving > rule->to) && settle(value, run->earned);
}

bool lw_payoff_step(const lw_payoff *rule, const lw_state_facts *sight, double dwell,
                    lw_run_prefix *run, double *value)
{
    if (!sight->keep && lw_payoff_is_reward(rule))
        return settle(value, rule->breach == LW_BREACH_MOST ? INFINITY : run->earned);
    if (!sight->keep)
        return settle(value, rule->breach == LW_BREACH_MOST);
    double leaving = sight->still ? INFINITY : run->time + dwell;
    bool settled;
    if (rule->kind == LW_PAYOFF_UNTIL)
        settled = judge_until(rule, sight, run->time, leaving, value);
    else if (rule->kind == LW_PAYOFF_NEXT)
        settled = run->steps > 0 && settle(value, sight->goal);
    else if (rule->kind == LW_PAYOFF_INSTANT)
        settled = leaving > rule->to && settle(value, sight->reward);
    else
        settled = judge_reward(rule, sight, leaving, run, value);
    run->time = leaving;
    run->steps++;
    return settled;
}
