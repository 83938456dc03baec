#include "check/question.h"

#include "check/timed.h"
#include "solve/rows.h"
#include "space/timed.h"

bool lw_is_measured(const lw_expr *expr)
{
    return expr->op >= LW_OP_PROBABILITY && expr->op <= LW_OP_STEADY;
}

bool lw_is_ceiling(const lw_expr *expr)
{
    lw_comparison comparison = expr->details->comparison;
    return comparison == LW_COMPARE_LESS || comparison == LW_COMPARE_AT_MOST;
}

static bool is_quantifier(const lw_expr *expr)
{
    return expr->op == LW_OP_EXISTS || expr->op == LW_OP_FORALL;
}

bool lw_limits_fit(const lw_limits *limits, const lw_expr *requirement, lw_error *err)
{
    if (!limits->keep_count && !limits->enforce_count)
        return true;
    const char *outermost = NULL;
    if (requirement->op == LW_OP_FILTER)
        outermost = "a filter";
    else if (!lw_is_measured(requirement) && !is_quantifier(requirement))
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
    return path->type == LW_TYPE_PATH &&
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
        question->method = LW_METHOD_BOUNDED;
        question->bounded = LW_BOUNDED_INSTANT;
    } else if (path->op == LW_OP_CUMULATIVE) {
        question->method = has_bound(path) ? LW_METHOD_BOUNDED : LW_METHOD_UNBOUNDED;
        question->measure = LW_MEASURE_TOTAL_REWARD;
        question->bounded = LW_BOUNDED_CUMULATIVE;
    } else {
        question->method = reaches ? LW_METHOD_UNBOUNDED : LW_METHOD_PRODUCT;
        question->measure = LW_MEASURE_REWARD_UNTIL;
    }
}

static void choose_path_method(lw_question *question)
{
    const lw_expr *path = question->path;
    bool negated = false;
    for (; path->op == LW_OP_NOT && path->type == LW_TYPE_PATH; path = path->args[0])
        negated = !negated;
    bool counted =
        is_quantifier(question->expr) && has_bound(path) && !question->scene.space->timed;
    if (!is_simple(path) || counted) {
        question->method = LW_METHOD_PRODUCT;
        return;
    }
    question->path = path;
    question->negated = negated;
    if (path->op == LW_OP_NEXT) {
        question->method = LW_METHOD_BOUNDED;
        question->bounded = LW_BOUNDED_NEXT;
        return;
    }
    bool dual =
        path->op == LW_OP_ALWAYS || path->op == LW_OP_WEAK_UNTIL || path->op == LW_OP_RELEASE;
    question->method = has_bound(path) ? LW_METHOD_BOUNDED : LW_METHOD_UNBOUNDED;
    question->measure = dual == negated ? LW_MEASURE_UNTIL : LW_MEASURE_NOT_UNTIL;
    question->bounded = dual == negated ? LW_BOUNDED_UNTIL : LW_BOUNDED_NOT_UNTIL;
}

/* The window */

const lw_interval *lw_question_interval(const lw_question *question)
{
    const lw_details *details = question->path->details;
    return details->reward_bound_count ? &details->reward_bounds->interval : &details->interval;
}

bool lw_question_counts_steps(const lw_question *question)
{
    return !question->clock && !question->scene.space->mdp.rates;
}

bool lw_question_is_late(const lw_question *question)
{
    return question->from_strict || mpq_sgn(question->from.value) > 0;
}

/* The reward structure that the question's bound measures, or LW_NONE. */
static uint32_t clock_structure(const lw_question *question)
{
    const lw_details *details = question->path->details;
    const lw_timed *timed = question->scene.space->timed;
    if (details->reward_bound_count)
        return details->reward_bounds->reward;
    return timed ? timed->time_reward : LW_NONE;
}

static bool resolve_clock(lw_question *question, lw_error *err)
{
    const lw_details *details = question->path->details;
    if (clock_structure(question) == LW_NONE)
        return true;
    if (details->reward_bound_count + (details->interval.low || details->interval.high) > 1)
        return lw_unsupported(err, question->path->where,
                              "several bounds on one operator are not supported; use one reward "
                              "bound, or one step bound");
    question->clock = lw_scene_rewards(&question->scene, clock_structure(question), err);
    return question->clock != NULL;
}

static bool resolve_window(lw_question *question, lw_error *err)
{
    const lw_interval *interval = lw_question_interval(question);
    if (!resolve_clock(question, err) ||
        !lw_interval_ends(interval, question->scene.constants, &question->from, &question->to, err))
        return false;
    question->endless = !interval->high;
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
    return (lw_window){lw_question_is_late(question) ? question->from.value : NULL,
                       question->endless ? NULL : question->to.value, question->from_strict,
                       question->to_strict};
}

lw_bounded_query lw_question_query(const lw_question *question)
{
    return (lw_bounded_query){.graph = question->scene.checker->graph,
                              .weights = question->scene.space->mdp.weights,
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
    return polarity_in(expr->args[0], atom,
                       expr->op == LW_OP_REWARD ? LW_OPPOSITE_WAY : LW_SAME_WAY);
}

const lw_set *lw_question_atom(const lw_question *question, const lw_expr *atom, lw_error *err)
{
    const lw_truth *truth = lw_truth_everywhere(&question->scene, atom, err);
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
    const lw_truth *truth = lw_truth_everywhere(&question->scene, formula, err);
    if (truth && truth->sure != truth->possible) {
        question->vague = true;
        /* What `enforce` removes depends on the goal, in no fixed direction. */
        question->blind |=
            question->limits.enforce_count || atom_polarity(question, formula) == LW_BOTH_WAYS;
    }
    return truth != NULL;
}

/* The keys */

void lw_question_key_path(const lw_question *question, lw_key *key)
{
    const lw_expr *path = question->path;
    lw_key_add(key, (uintptr_t)question->expr);
    lw_key_add(key, question->side);
    if (question->method == LW_METHOD_PRODUCT || path->type != LW_TYPE_PATH)
        lw_scene_key(&question->scene, key, path);
    else
        for (uint32_t i = 0; i < path->count; i++)
            lw_scene_key(&question->scene, key, path->args[i]);
}

void lw_question_key_rewards(const lw_question *question, lw_key *key)
{
    const lw_scene *scene = &question->scene;
    if (question->rewards)
        lw_key_add_rewards(key, scene->space->model, scene->constants,
                           question->expr->details->reward);
    if (question->clock)
        lw_key_add_rewards(key, scene->space->model, scene->constants, clock_structure(question));
}

static void key_conditions(const lw_scene *scene, const lw_expr *const *conditions, uint32_t count,
                           lw_key *key)
{
    lw_key_add(key, count);
    for (uint32_t i = 0; i < count; i++)
        lw_scene_key(scene, key, conditions[i]);
}

void lw_question_key_limits(const lw_question *question, lw_key *key)
{
    const lw_limits *limits = &question->limits;
    key_conditions(&question->scene, limits->keeps, limits->keep_count, key);
    key_conditions(&question->scene, limits->enforces, limits->enforce_count, key);
    lw_key_add(key, lw_question_is_late(question));
}

/* The sets */

/* What a question needs beyond the sets of its atoms. Each may be NULL. */
typedef struct {
    lw_set *stay, *goal, *keep, *allowed, *viable;
} derived_sets;

static void free_derived(void *pointer)
{
    derived_sets *sets = pointer;
    lw_free(sets->stay);
    lw_free(sets->goal);
    lw_free(sets->keep);
    lw_free(sets->allowed);
    lw_free(sets->viable);
    g_free(sets);
}

typedef bool derivation(const lw_question *question, derived_sets *sets, lw_error *err);

static const derived_sets *derive(const lw_question *question, const lw_key *key, derivation *make,
                                  lw_error *err)
{
    const lw_scene *scene = &question->scene;
    const derived_sets *known = lw_recall(scene, key);
    if (known)
        return known;
    derived_sets *sets = g_new0(derived_sets, 1);
    if (!make(question, sets, err)) {
        free_derived(sets);
        return NULL;
    }
    size_t bits = 2 * scene->size + (sets->allowed ? scene->space->mdp.choice_count : 0);
    return lw_remember(scene, key, sets, free_derived, lw_set_bytes(bits));
}

static lw_set *copy_atom(const lw_question *question, const lw_expr *atom, bool inverted,
                         lw_error *err)
{
    const lw_scene *scene = &question->scene;
    const lw_set *states = lw_question_atom(question, atom, err);
    lw_set *copy = states ? lw_set_copy(scene->context, states, scene->size, err) : NULL;
    if (copy && inverted)
        lw_set_invert(copy, scene->size);
    return copy;
}

/* G a is !(F !a); a R b is !(!a U !b); a W b is !(a & !b U !a & !b); and a alone is false U a. */
static bool make_until(const lw_question *question, derived_sets *sets, lw_error *err)
{
    const lw_expr *path = question->path;
    const lw_scene *scene = &question->scene;
    if (path->type != LW_TYPE_PATH) {
        sets->goal = copy_atom(question, path, false, err);
        sets->stay = sets->goal ? lw_set_new(scene->context, scene->size, err) : NULL;
        return sets->stay != NULL;
    }
    bool inverted = path->op == LW_OP_NEXT
                        ? question->negated
                        : path->op != LW_OP_EVENTUALLY && path->op != LW_OP_UNTIL;
    sets->goal = copy_atom(question, path->args[path->count - 1], inverted, err);
    if (!sets->goal || path->count == 1)
        return sets->goal != NULL;
    sets->stay = copy_atom(question, path->args[0], path->op == LW_OP_RELEASE, err);
    if (sets->stay && path->op == LW_OP_WEAK_UNTIL) {
        lw_set_intersect(sets->stay, sets->goal, scene->size);
        lw_set_subtract(sets->goal, sets->stay, scene->size);
    }
    return sets->stay != NULL;
}

static bool resolve_path(lw_question *question, lw_error *err)
{
    const lw_expr *path = question->path;
    if (question->method == LW_METHOD_PRODUCT || (path->type == LW_TYPE_PATH && !path->count))
        return true;
    g_auto(lw_key) key = lw_key_new('u');
    lw_question_key_path(question, &key);
    const derived_sets *until = derive(question, &key, make_until, err);
    if (!until)
        return false;
    question->sets.stay = question->expr->op == LW_OP_STEADY ? NULL : until->stay;
    question->sets.goal = until->goal;
    return true;
}

/* `*states` stays NULL if there are no conditions. */
static bool resolve_conditions(const lw_scene *scene, const lw_expr *const *conditions,
                               uint32_t count, const lw_set **states, lw_error *err)
{
    if (count <= 1)
        return count == 0 || (*states = lw_states_where(scene, conditions[0], err)) != NULL;
    g_auto(lw_key) key = lw_key_new('c');
    key_conditions(scene, conditions, count, &key);
    *states = lw_recall(scene, &key);
    if (*states)
        return true;
    LW_AUTO lw_set *all = lw_set_copy_or_all(scene->context, NULL, scene->size, err);
    for (uint32_t i = 0; all && i < count; i++) {
        const lw_set *one = lw_states_where(scene, conditions[i], err);
        if (!one)
            return false;
        lw_set_intersect(all, one, scene->size);
    }
    if (all)
        *states = lw_remember(scene, &key, lw_set_take(&all), lw_free, lw_set_bytes(scene->size));
    return *states != NULL;
}

lw_set *lw_question_settling(const lw_question *question, lw_error *err)
{
    const lw_scene *scene = &question->scene;
    lw_set *settling = lw_set_copy_or_all(scene->context, question->sets.stay, scene->size, err);
    if (!settling)
        return NULL;
    lw_set_invert(settling, scene->size);
    if (question->sets.goal && question->path->op != LW_OP_NEXT &&
        question->expr->op != LW_OP_STEADY && !lw_question_is_late(question))
        lw_set_unite(settling, question->sets.goal, scene->size);
    return settling;
}

static bool make_enforcement(const lw_question *question, derived_sets *sets, lw_error *err)
{
    const lw_scene *scene = &question->scene;
    LW_AUTO lw_set *settling = lw_question_settling(question, err);
    if (settling)
        sets->viable = lw_graph_surely_safe(scene->checker->graph, question->enforced, settling,
                                            NULL, &sets->allowed, err);
    if (sets->viable)
        sets->keep = lw_set_copy(scene->context, sets->viable, scene->size, err);
    if (sets->keep && question->kept)
        lw_set_intersect(sets->keep, question->kept, scene->size);
    return sets->keep != NULL;
}

static bool resolve_limits(lw_question *question, lw_error *err)
{
    const lw_limits *limits = &question->limits;
    const lw_scene *scene = &question->scene;
    if (!resolve_conditions(scene, limits->keeps, limits->keep_count, &question->kept, err) ||
        !resolve_conditions(scene, limits->enforces, limits->enforce_count, &question->enforced,
                            err))
        return false;
    question->sets.keep = question->kept;
    if (!question->enforced || question->method == LW_METHOD_PRODUCT)
        return true;
    g_auto(lw_key) key = lw_key_new('e');
    lw_question_key_path(question, &key);
    lw_question_key_limits(question, &key);
    const derived_sets *enforcement = derive(question, &key, make_enforcement, err);
    if (!enforcement)
        return false;
    question->sets.keep = enforcement->keep;
    question->sets.allowed = enforcement->allowed;
    question->viable = enforcement->viable;
    return true;
}

bool lw_question_init(lw_question *question, const lw_scene *scene, const lw_expr *expr,
                      const lw_limits *limits, lw_side side, lw_error *err)
{
    *question = (lw_question){.scene = *scene,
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
        question->rewards = lw_scene_rewards(scene, expr->details->reward, err);
        if (!question->rewards)
            return false;
    } else if (expr->op == LW_OP_STEADY) {
        question->measure = LW_MEASURE_LONG_RUN_SHARE;
    } else {
        choose_path_method(question);
    }
    return (question->method != LW_METHOD_BOUNDED || resolve_window(question, err)) &&
           find_undecided_atoms(question, question->path, err) && resolve_path(question, err) &&
           resolve_limits(question, err) && lw_warn_of_stalling(question, err);
}

void lw_question_clear(lw_question *question)
{
    if (!question->expr)
        return;
    lw_number_clear(&question->from);
    lw_number_clear(&question->to);
    question->expr = NULL;
}
