#include "checker/question.h"

#include "space/timed/timed.h"

bool lw_is_quantitative(const lw_expr *expr)
{
    return expr->op >= LW_OP_PROBABILITY && expr->op <= LW_OP_STEADY;
}

bool lw_is_ceiling(const lw_expr *expr)
{
    lw_comparator comparison = expr->details->comparison;
    return comparison == LW_COMPARE_LESS || comparison == LW_COMPARE_AT_MOST;
}

static bool is_quantifier(const lw_expr *expr)
{
    return expr->op == LW_OP_EXISTS || expr->op == LW_OP_FORALL;
}

bool lw_limits_check(const lw_limits *limits, const lw_expr *requirement, lw_error *err)
{
    if (!limits->keep_count && !limits->enforce_count)
        return true;
    const char *outermost = NULL;
    if (requirement->op == LW_OP_FILTER)
        outermost = "a filter";
    else if (!lw_is_quantitative(requirement) && !is_quantifier(requirement))
        outermost = "a Boolean expression";
    else if (requirement->op == LW_OP_STEADY || requirement->args[0]->op == LW_OP_LONG_RUN)
        outermost = "a long-run value (S)";
    else if (requirement->args[0]->op == LW_OP_INSTANT)
        outermost = "an instantaneous reward (I)";
    return !outermost ||
           lw_unsupported(err, requirement->where,
                          "'%s' binds the runs of an outermost P, R, E or A until the property is "
                          "settled, so it is not supported with %s",
                          limits->keep_count ? "keep" : "enforce", outermost);
}

/* The method */

static lw_direction direction_of(const lw_expr *expr)
{
    if (is_quantifier(expr))
        return expr->op == LW_OP_EXISTS ? LW_MAXIMIZE : LW_MINIMIZE;
    if (expr->details->extremum)
        return expr->details->extremum == LW_EXTREMUM_MAX ? LW_MAXIMIZE : LW_MINIMIZE;
    return lw_is_ceiling(expr) ? LW_MAXIMIZE : LW_MINIMIZE;
}

static bool has_bound(const lw_expr *path)
{
    const lw_details *details = path->details;
    return path->type == LW_TYPE_PATH && details &&
           (details->interval.low || details->interval.high || details->reward_bound_count);
}

/* A state formula, or one temporal operator on state formulas. */
static bool is_simple(const lw_expr *path)
{
    bool simple = path->type != LW_TYPE_PATH || path->details;
    for (uint32_t i = 0; simple && i < path->count; i++)
        simple = path->type != LW_TYPE_PATH || path->args[i]->type != LW_TYPE_PATH;
    return simple;
}

static void choose_reward_method(lw_question *question)
{
    const lw_expr *path = question->path;
    bool reaches = path->op == LW_OP_EVENTUALLY && is_simple(path) && !has_bound(path);
    if (path->op == LW_OP_LONG_RUN) {
        question->measure = LW_MEASURE_LONG_RUN_REWARD;
    } else if (path->op == LW_OP_INSTANT) {
        question->kind = LW_QUESTION_BOUNDED;
        question->bounded = LW_BOUNDED_INSTANT;
    } else if (path->op == LW_OP_CUMULATIVE) {
        question->kind = has_bound(path) ? LW_QUESTION_BOUNDED : LW_QUESTION_UNBOUNDED;
        question->measure = LW_MEASURE_TOTAL_REWARD;
        question->bounded = LW_BOUNDED_CUMULATIVE;
    } else {
        question->kind = reaches ? LW_QUESTION_UNBOUNDED : LW_QUESTION_PRODUCT;
        question->measure = LW_MEASURE_REWARD_UNTIL;
    }
}

/* E and A go by the probabilities 0 and 1 where a deadline settles every run. */
static bool needs_counter(const lw_question *question, const lw_expr *path)
{
    const lw_space *space = question->eval.space;
    return has_bound(path) && !space->timed &&
           (space->mdp.rates || !path->details->interval.high || path->details->reward_bound_count);
}

static void choose_path_method(lw_question *question)
{
    const lw_expr *path = question->path;
    bool negated = false;
    for (; path->op == LW_OP_NOT && path->type == LW_TYPE_PATH; path = path->args[0])
        negated = !negated;
    bool counts = is_quantifier(question->expr) && needs_counter(question, path);
    uint32_t budgets = has_bound(path) ? path->details->reward_bound_count : 0;
    if (!is_simple(path) || (counts && !budgets)) {
        question->kind = LW_QUESTION_PRODUCT;
        return;
    }
    question->path = path;
    question->negated = negated;
    if (path->op == LW_OP_NEXT) {
        question->kind = LW_QUESTION_BOUNDED;
        question->bounded = LW_BOUNDED_NEXT;
        return;
    }
    bool dual =
        path->op == LW_OP_ALWAYS || path->op == LW_OP_WEAK_UNTIL || path->op == LW_OP_RELEASE;
    question->kind = has_bound(path) ? LW_QUESTION_BOUNDED : LW_QUESTION_UNBOUNDED;
    question->counts_rewards = budgets > 1 || counts;
    if (question->counts_rewards)
        question->kind = LW_QUESTION_PRODUCT;
    question->measure = dual == negated ? LW_MEASURE_UNTIL : LW_MEASURE_NOT_UNTIL;
    question->bounded = dual == negated ? LW_BOUNDED_UNTIL : LW_BOUNDED_NOT_UNTIL;
}

/* The window */

static const lw_interval *interval_of(const lw_question *question)
{
    const lw_details *details = question->path->details;
    return details->reward_bound_count ? &details->reward_bounds->interval : &details->interval;
}

bool lw_question_counts_steps(const lw_question *question)
{
    return !question->clock && !question->eval.space->mdp.rates;
}

bool lw_question_has_lower_bound(const lw_question *question)
{
    return question->from_strict || mpq_sgn(question->from.value) > 0;
}

uint32_t lw_question_clock_structure(const lw_question *question)
{
    const lw_details *details = question->path->details;
    const lw_timed *timed = question->eval.space->timed;
    if (details->reward_bound_count)
        return details->reward_bounds->reward;
    return timed ? timed->time_reward : LW_NONE;
}

static bool resolve_clock(lw_question *question, lw_error *err)
{
    if (lw_question_clock_structure(question) == LW_NONE)
        return true;
    question->clock =
        lw_reward_structure_values(&question->eval, lw_question_clock_structure(question), err);
    return question->clock != NULL;
}

static bool resolve_window(lw_question *question, lw_error *err)
{
    const lw_interval *interval = interval_of(question);
    if (!resolve_clock(question, err) ||
        !lw_interval_ends(interval, question->eval.constants, &question->from, &question->to, err))
        return false;
    question->no_deadline = !interval->high;
    if (lw_question_counts_steps(question)) {
        mpz_ptr from = mpq_numref(question->from.value), to = mpq_numref(question->to.value);
        mpz_add_ui(from, from, interval->low_strict);
        mpz_sub_ui(to, to, interval->high_strict);
    } else {
        question->from_strict = interval->low_strict;
        question->to_strict = interval->high_strict;
    }
    if (question->bounded == LW_BOUNDED_INSTANT)
        mpq_set_ui(question->from.value, 0, 1);
    return true;
}

lw_window lw_question_window(const lw_question *question)
{
    return (lw_window){lw_question_has_lower_bound(question) ? question->from.value : NULL,
                       question->no_deadline ? NULL : question->to.value, question->from_strict,
                       question->to_strict};
}

lw_bounded_query lw_question_query(const lw_question *question)
{
    return (lw_bounded_query){.graph = question->eval.checker->graph,
                              .weights = question->eval.space->mdp.weights,
                              .measure = question->bounded,
                              .direction = question->direction,
                              .breach = question->breach,
                              .rewards = question->rewards,
                              .clock = question->clock,
                              .variants = &question->sets,
                              .variant_count = 1};
}

/* The atoms */

static lw_polarity polarity_in(const lw_expr *formula, const lw_expr *atom, lw_polarity outer)
{
    if (formula->type != LW_TYPE_PATH)
        return formula == atom ? outer : LW_NEITHER_WAY;
    unsigned polarity = LW_NEITHER_WAY;
    for (uint32_t i = 0; i < formula->count; i++)
        polarity |= polarity_in(formula->args[i], atom, lw_operand_polarity(formula, i, outer));
    return polarity;
}

/* How the operator's value moves as the atom becomes true. */
static lw_polarity atom_polarity(const lw_question *question, const lw_expr *atom)
{
    const lw_expr *expr = question->expr;
    if (question->rewards && question->rewards->negative)
        return LW_BOTH_WAYS;
    return polarity_in(expr->args[0], atom,
                       expr->op == LW_OP_REWARD ? LW_OPPOSITE_WAY : LW_SAME_WAY);
}

const lw_set *lw_question_atom(const lw_question *question, const lw_expr *atom, lw_error *err)
{
    const lw_truth *truth = lw_truth_everywhere(&question->eval, atom, err);
    if (!truth || truth->sure == truth->possible)
        return truth ? truth->sure : NULL;
    bool raises = atom_polarity(question, atom) == LW_SAME_WAY;
    return raises == (question->side == LW_SIDE_UPPER) ? truth->possible : truth->sure;
}

static bool find_undecided_atoms(lw_question *question, const lw_expr *formula, lw_error *err)
{
    if (formula->type == LW_TYPE_PATH) {
        for (uint32_t i = 0; i < formula->count; i++)
            if (!find_undecided_atoms(question, formula->args[i], err))
                return false;
        return true;
    }
    if (!(formula->reads & LW_READS_OPERATOR))
        return true;
    const lw_truth *truth = lw_truth_everywhere(&question->eval, formula, err);
    if (truth && truth->sure != truth->possible) {
        question->undecided_atoms = true;
        /* What `enforce` removes depends on the goal, in no fixed direction. */
        question->unknowable |=
            question->limits.enforce_count || atom_polarity(question, formula) == LW_BOTH_WAYS;
    }
    return truth != NULL;
}

bool lw_question_init(lw_question *question, const lw_eval_context *eval, const lw_expr *expr,
                      const lw_limits *limits, lw_value_side side, lw_error *err)
{
    *question = (lw_question){.eval = *eval,
                              .expr = expr,
                              .path = expr->args[0],
                              .limits = limits ? *limits : (lw_limits){0},
                              .side = side,
                              .direction = direction_of(expr),
                              .breach = lw_is_ceiling(expr) ? LW_BREACH_MOST : LW_BREACH_LEAST};
    lw_number_init(&question->from);
    lw_number_init(&question->to);
    if (expr->op == LW_OP_REWARD) {
        choose_reward_method(question);
        if (lw_reward_eval(expr->details, eval->constants, &question->structure, err))
            question->rewards = lw_reward_structure_values(eval, question->structure, err);
        if (!question->rewards)
            return false;
        if (question->rewards->negative && question->limits.keep_count &&
            question->breach == LW_BREACH_LEAST && question->kind != LW_QUESTION_BOUNDED)
            return lw_unsupported(
                err, expr->where,
                "a run that breaks a 'keep' stops earning here, and would gain by "
                "that because some rewards are negative; use 'enforce', or change "
                "their signs and ask for a cost with R<=");
    } else if (expr->op == LW_OP_STEADY) {
        question->measure = LW_MEASURE_LONG_RUN_SHARE;
    } else {
        choose_path_method(question);
    }
    return (question->kind != LW_QUESTION_BOUNDED || resolve_window(question, err)) &&
           find_undecided_atoms(question, question->path, err) &&
           lw_question_find_sets(question, err);
}

void lw_question_clear(lw_question *question)
{
    if (!question->expr)
        return;
    lw_number_clear(&question->from);
    lw_number_clear(&question->to);
    question->expr = NULL;
}
