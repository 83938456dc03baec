#include "checker/truth.h"

#include <assert.h>

#include "solvers/rows.h"

bool lw_truth_init(lw_truth *truth, const lw_eval_context *eval, lw_error *err)
{
    truth->sure = lw_set_new(eval->context, eval->size, err);
    truth->possible = truth->sure ? lw_set_new(eval->context, eval->size, err) : NULL;
    return truth->possible != NULL;
}

bool lw_truth_copy(lw_truth *truth, const lw_eval_context *eval, const lw_truth *from,
                   lw_error *err)
{
    truth->sure = lw_set_copy(eval->context, from->sure, eval->size, err);
    truth->possible =
        truth->sure ? lw_set_copy(eval->context, from->possible, eval->size, err) : NULL;
    return truth->possible != NULL;
}

void lw_truth_clear(lw_truth *truth)
{
    if (truth->possible != truth->sure)
        lw_free(truth->possible);
    lw_free(truth->sure);
    *truth = (lw_truth){0};
}

void lw_truth_free(void *truth)
{
    lw_truth_clear(truth);
    g_free(truth);
}

void lw_define_atom(const lw_eval_context *eval, const lw_expr *atom, lw_truth *truth)
{
    g_auto(lw_key) key = lw_key_new('t');
    lw_expr_key(eval, &key, atom);
    if (lw_set_is_subset(truth->possible, truth->sure, eval->size)) {
        lw_free(truth->possible);
        truth->possible = truth->sure;
    }
    lw_cache_add(eval->checker->shared, &key, g_memdup2(truth, sizeof *truth), lw_truth_free,
                 lw_set_bytes(eval->size));
    *truth = (lw_truth){0};
}

void lw_truth_record(lw_truth *truth, size_t state, lw_verdict verdict)
{
    if (verdict == LW_HOLDS)
        lw_set_add(truth->sure, state);
    if (verdict == LW_FAILS)
        lw_set_remove(truth->possible, state);
    else
        lw_set_add(truth->possible, state);
}

lw_verdict lw_truth_at(const lw_truth *truth, size_t state)
{
    if (lw_set_has(truth->sure, state))
        return LW_HOLDS;
    return lw_set_has(truth->possible, state) ? LW_UNDECIDED : LW_FAILS;
}

lw_verdict lw_truth_in_all(const lw_truth *truth, const lw_set *states, size_t size)
{
    assert(lw_set_is_subset(truth->sure, truth->possible, size));
    if (lw_set_is_subset(states, truth->sure, size))
        return LW_HOLDS;
    return lw_set_is_subset(states, truth->possible, size) ? LW_UNDECIDED : LW_FAILS;
}

void lw_truth_negate(lw_truth *truth, const lw_set *among, size_t size)
{
    assert(truth->sure != truth->possible);
    for (size_t i = 0; i < lw_set_words(size); i++) {
        lw_set sure = truth->sure[i];
        truth->sure[i] = among[i] & ~truth->possible[i];
        truth->possible[i] = among[i] & ~sure;
    }
}

void lw_truth_equate(lw_truth *truth, const lw_truth *other, const lw_set *among, size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++) {
        lw_set open = (truth->sure[i] ^ truth->possible[i]) | (other->sure[i] ^ other->possible[i]);
        truth->sure[i] = among[i] & ~open & ~(truth->sure[i] ^ other->sure[i]);
        truth->possible[i] = truth->sure[i] | open;
    }
}

void lw_truth_select(lw_truth *truth, const lw_truth *negated_condition, const lw_truth *otherwise,
                     size_t size)
{
    for (size_t i = 0; i < lw_set_words(size); i++) {
        truth->sure[i] = (truth->sure[i] & (~negated_condition->possible[i] | otherwise->sure[i])) |
                         (otherwise->sure[i] & negated_condition->sure[i]);
        truth->possible[i] |= otherwise->possible[i];
    }
}

bool lw_truth_check_decided(const lw_truth *truth, const lw_eval_context *eval, lw_where where,
                            lw_error *err)
{
    if (truth->sure == truth->possible)
        return true;
    size_t state = 0;
    while (lw_truth_at(truth, state) != LW_UNDECIDED)
        state++;
    g_autofree char *example = lw_space_describe(eval->space, state);
    return lw_unsupported(
        err, where,
        "this condition can't be decided in the state %s: a value is too close to its "
        "threshold, and the tie can't be settled exactly",
        example);
}
