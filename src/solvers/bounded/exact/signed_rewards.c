/* Every step of such an unfolding leads to a later state or a settled one, so one backward sweep
 * solves it. */
#include "solvers/bounded/exact/signed_rewards.h"

#include <glib.h>

#include "solvers/bounded/pass.h"
#include "solvers/bounded/window.h"
#include "solvers/rows.h"

/* In words of all the values together, and of any one. */
enum { MOST_LIMBS = 1 << 25, MOST_LIMBS_EACH = 1 << 11 };

typedef struct {
    mpq_t finite;
    bool infinite;
} worth;

typedef struct {
    const lw_bounded_query *query;
    const lw_unfolding *unfolding;
    worth *values;
    worth sum;
    mpq_t term;
    bool irrational;
} sweep;

static mpq_srcptr exactly(sweep *in, const lw_weights *table, uint32_t index)
{
    const lw_number *number = lw_weights_exact(table, index);
    in->irrational |= number->irrational;
    return number->value;
}

static mpq_srcptr reward_of(sweep *in, const uint32_t *array, uint32_t item)
{
    return exactly(in, in->unfolding->rewards.values, lw_reward_index(array, item));
}

static void sum_choice(sweep *in, uint32_t state, uint32_t choice)
{
    const lw_mdp *rows = &in->unfolding->product.mdp;
    const lw_rewards *rewards = &in->unfolding->rewards;
    in->sum.infinite = false;
    mpq_add(in->sum.finite, reward_of(in, rewards->state, state),
            reward_of(in, rewards->choice, choice));
    LW_FOREACH_ENTRY (entry, rows, choice) {
        const worth *next = &in->values[rows->target[entry]];
        in->sum.infinite |= next->infinite;
        mpq_add(in->term, next->finite, reward_of(in, rewards->entry, entry));
        mpq_mul(in->term, in->term, exactly(in, in->query->weights, lw_entry_weight(rows, entry)));
        mpq_add(in->sum.finite, in->sum.finite, in->term);
    }
}

static bool exceeds(const worth *a, const worth *b)
{
    return !b->infinite && (a->infinite || mpq_cmp(a->finite, b->finite) > 0);
}

/* Returns the words that its value takes. */
static size_t solve_state(sweep *in, uint32_t state)
{
    const lw_mdp *rows = &in->unfolding->product.mdp;
    worth *best = &in->values[state];
    LW_FOREACH_CHOICE (choice, rows, state) {
        sum_choice(in, state, choice);
        if (choice == rows->first_choice[state] ||
            (in->query->direction == LW_MAXIMIZE ? exceeds(&in->sum, best)
                                                 : exceeds(best, &in->sum))) {
            mpq_set(best->finite, in->sum.finite);
            best->infinite = in->sum.infinite;
        }
    }
    return mpz_size(mpq_numref(best->finite)) + mpz_size(mpq_denref(best->finite));
}

static bool solve_all(sweep *in, lw_exact_status *status, lw_error *err)
{
    lw_context *context = lw_graph_context(in->query->graph);
    size_t allowance = MIN(MOST_LIMBS, lw_memory_left(context) / sizeof(mp_limb_t) / 2), spent = 0;
    in->values[LW_PRODUCT_REJECTED].infinite = true;
    *status = LW_EXACT_TOO_HARD;
    for (uint32_t s = in->unfolding->product.mdp.state_count - 1; s > LW_PRODUCT_REJECTED; s--) {
        if (!lw_keep_going(context, err))
            return false;
        size_t limbs = solve_state(in, s);
        spent += limbs;
        if (limbs > MOST_LIMBS_EACH || spent > allowance)
            return true;
    }
    *status = in->irrational ? LW_EXACT_IRRATIONAL : LW_EXACT_SOLVED;
    return true;
}

bool lw_signed_solve_exactly(const lw_bounded_query *query, const lw_unfolding *unfolding,
                             size_t window, lw_exact_report *report, void *user,
                             lw_exact_status *status, lw_error *err)
{
    const lw_product *product = &unfolding->product;
    uint32_t count = product->mdp.state_count;
    LW_AUTO worth *values = LW_NEW(lw_graph_context(query->graph), worth, count, err);
    LW_AUTO mpq_srcptr *wanted =
        LW_NEW(lw_graph_context(query->graph), mpq_srcptr, product->start_count, err);
    if (!values || !wanted)
        return false;
    sweep in = {query, unfolding, .values = values};
    mpq_inits(in.sum.finite, in.term, NULL);
    for (uint32_t s = 0; s < count; s++)
        mpq_init(values[s].finite);
    bool ok = solve_all(&in, status, err);
    if (ok && *status != LW_EXACT_TOO_HARD) {
        for (uint32_t i = 0; i < product->start_count; i++) {
            const worth *value = &values[product->start[i]];
            wanted[i] = value->infinite ? NULL : value->finite;
        }
        ok = report(user, window, wanted, in.irrational, err);
    }
    for (uint32_t s = 0; s < count; s++)
        mpq_clear(values[s].finite);
    mpq_clears(in.sum.finite, in.term, NULL);
    return ok;
}
