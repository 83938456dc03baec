/* The sets of states and choices of a question, and the keys under which they are remembered. */
#include "checker/question.h"
#include "checker/timed.h"
#include "solvers/rows.h"

void lw_question_key_path(const lw_question *question, lw_key *key)
{
    const lw_expr *path = question->path;
    lw_key_add(key, (uintptr_t)question->expr);
    lw_key_add(key, question->side);
    if (question->kind == LW_QUESTION_PRODUCT || path->type != LW_TYPE_PATH)
        lw_expr_key(&question->eval, key, path);
    else
        for (uint32_t i = 0; i < path->count; i++)
            lw_expr_key(&question->eval, key, path->args[i]);
}

void lw_question_key_rewards(const lw_question *question, lw_key *key)
{
    const lw_eval_context *eval = &question->eval;
    if (question->rewards)
        lw_key_add_rewards(key, eval->space->model, eval->constants, question->structure);
    if (question->clock)
        lw_key_add_rewards(key, eval->space->model, eval->constants,
                           lw_question_clock_structure(question));
}

static void key_conditions(const lw_eval_context *eval, const lw_expr *const *conditions,
                           uint32_t count, lw_key *key)
{
    lw_key_add(key, count);
    for (uint32_t i = 0; i < count; i++)
        lw_expr_key(eval, key, conditions[i]);
}

void lw_question_key_limits(const lw_question *question, lw_key *key)
{
    const lw_limits *limits = &question->limits;
    key_conditions(&question->eval, limits->keeps, limits->keep_count, key);
    key_conditions(&question->eval, limits->enforces, limits->enforce_count, key);
    lw_key_add(key, lw_question_has_lower_bound(question));
}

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
    const lw_eval_context *eval = &question->eval;
    const derived_sets *known = lw_lookup_result(eval, key);
    if (known)
        return known;
    derived_sets *sets = g_new0(derived_sets, 1);
    if (!make(question, sets, err)) {
        free_derived(sets);
        return NULL;
    }
    size_t bits = 2 * eval->size + (sets->allowed ? eval->space->mdp.choice_count : 0);
    return lw_store_result(eval, key, sets, free_derived, lw_set_bytes(bits));
}

void lw_question_atoms(const lw_question *question, const lw_expr **first, const lw_expr **last)
{
    const lw_expr *path = question->path;
    bool temporal = path->type == LW_TYPE_PATH;
    *first = temporal && path->count == 2 ? path->args[0] : NULL;
    *last = !temporal ? path : path->count ? path->args[path->count - 1] : NULL;
}

/* G a is !(F !a); a R b is !(!a U !b); a W b is !(a & !b U !a & !b); and a alone is false U a. */
void lw_question_read_atoms(const lw_question *question, uint64_t *stay, uint64_t *goal)
{
    const lw_expr *path = question->path;
    if (path->type != LW_TYPE_PATH) {
        *stay = 0;
        return;
    }
    if (path->op == LW_OP_NEXT ? question->negated
                               : path->op != LW_OP_EVENTUALLY && path->op != LW_OP_UNTIL)
        *goal = ~*goal;
    if (path->op == LW_OP_RELEASE)
        *stay = ~*stay;
    if (path->op == LW_OP_WEAK_UNTIL) {
        *stay &= *goal;
        *goal &= ~*stay;
    }
}

static lw_set *copy_atom(const lw_question *question, const lw_expr *atom, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    const lw_set *states = atom ? lw_question_atom(question, atom, err) : NULL;
    return states || !atom ? lw_set_copy_or_all(eval->context, states, eval->size, err) : NULL;
}

static bool make_until(const lw_question *question, derived_sets *sets, lw_error *err)
{
    size_t size = question->eval.size;
    const lw_expr *first, *last;
    lw_question_atoms(question, &first, &last);
    sets->goal = copy_atom(question, last, err);
    sets->stay = sets->goal ? copy_atom(question, first, err) : NULL;
    if (!sets->stay)
        return false;
    for (size_t i = 0; i < lw_set_words(size); i++) {
        lw_question_read_atoms(question, &sets->stay[i], &sets->goal[i]);
        uint64_t members = i < size / 64 ? UINT64_MAX : ((uint64_t)1 << size % 64) - 1;
        sets->stay[i] &= members;
        sets->goal[i] &= members;
    }
    if (!first && question->path->type == LW_TYPE_PATH)
        g_clear_pointer(&sets->stay, lw_free);
    return true;
}

static bool resolve_path(lw_question *question, lw_error *err)
{
    const lw_expr *path = question->path;
    if ((question->kind == LW_QUESTION_PRODUCT && !question->counts_rewards) ||
        (path->type == LW_TYPE_PATH && !path->count))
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
static bool resolve_conditions(const lw_eval_context *eval, const lw_expr *const *conditions,
                               uint32_t count, const lw_set **states, lw_error *err)
{
    if (count <= 1)
        return count == 0 || (*states = lw_states_where(eval, conditions[0], err)) != NULL;
    g_auto(lw_key) key = lw_key_new('c');
    key_conditions(eval, conditions, count, &key);
    *states = lw_lookup_result(eval, &key);
    if (*states)
        return true;
    LW_AUTO lw_set *all = lw_set_copy_or_all(eval->context, NULL, eval->size, err);
    for (uint32_t i = 0; all && i < count; i++) {
        const lw_set *one = lw_states_where(eval, conditions[i], err);
        if (!one)
            return false;
        lw_set_intersect(all, one, eval->size);
    }
    if (all)
        *states = lw_store_result(eval, &key, lw_set_take(&all), lw_free, lw_set_bytes(eval->size));
    return *states != NULL;
}

lw_set *lw_question_terminal_states(const lw_question *question, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    lw_set *settling = lw_set_copy_or_all(eval->context, question->sets.stay, eval->size, err);
    if (!settling)
        return NULL;
    lw_set_invert(settling, eval->size);
    if (question->sets.goal && question->path->op != LW_OP_NEXT &&
        question->expr->op != LW_OP_STEADY && !lw_question_has_lower_bound(question))
        lw_set_unite(settling, question->sets.goal, eval->size);
    return settling;
}

static bool make_enforcement(const lw_question *question, derived_sets *sets, lw_error *err)
{
    const lw_eval_context *eval = &question->eval;
    LW_AUTO lw_set *settling = lw_question_terminal_states(question, err);
    if (settling)
        sets->viable = lw_graph_surely_safe(eval->checker->graph, question->enforced, settling,
                                            question->sets.allowed, &sets->allowed, err);
    if (sets->viable && question->sets.ticks) {
        lw_set_intersect(settling, sets->viable, eval->size);
        lw_free(sets->viable);
        sets->viable = lw_divergent_states(eval->checker->graph, question->sets.ticks, settling,
                                           &sets->allowed, err);
    }
    if (sets->viable)
        sets->keep = lw_set_copy(eval->context, sets->viable, eval->size, err);
    if (sets->keep && question->kept)
        lw_set_intersect(sets->keep, question->kept, eval->size);
    return sets->keep != NULL;
}

static bool resolve_limits(lw_question *question, lw_error *err)
{
    const lw_limits *limits = &question->limits;
    const lw_eval_context *eval = &question->eval;
    if (!resolve_conditions(eval, limits->keeps, limits->keep_count, &question->kept, err) ||
        !resolve_conditions(eval, limits->enforces, limits->enforce_count, &question->enforced,
                            err))
        return false;
    question->sets.keep = question->kept;
    if (!question->enforced || question->kind == LW_QUESTION_PRODUCT)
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

bool lw_question_find_sets(lw_question *question, lw_error *err)
{
    return resolve_path(question, err) && lw_require_divergence(question, err) &&
           resolve_limits(question, err);
}
