/* Linear integer constraints, decided by Z3. The library is loaded when the first solver is made,
 * so nothing else waits for it. A solver is for one thread at a time.
 *
 * Terms last as long as their solver. If making one fails it is NULL, so is every term made from
 * it, and the next check fails. */
#pragma once

#include <glib.h>
#include <gmp.h>

#include "base/context.h"
#include "leeway/oracle.h"

typedef struct lw_smt lw_smt;
typedef const void *lw_term;

/* A missing library is LW_SYSTEM. Returns NULL and fills `err` on failure. */
lw_smt *lw_smt_new(lw_error *err);
/* Accepts NULL. */
void lw_smt_free(lw_smt *smt);

/* Fails if making some term has. */
bool lw_smt_intact(const lw_smt *smt, lw_error *err);

lw_term lw_smt_truth(lw_smt *smt, bool truth);
lw_term lw_smt_number(lw_smt *smt, mpz_srcptr value);
lw_term lw_smt_small(lw_smt *smt, uint32_t value);
/* A new unknown that is not negative. */
lw_term lw_smt_natural(lw_smt *smt);

/* `terms` may be NULL for none. */
lw_term lw_smt_sum(lw_smt *smt, const GPtrArray *terms);
lw_term lw_smt_product(lw_smt *smt, lw_term number, lw_term term);
lw_term lw_smt_difference(lw_smt *smt, lw_term left, lw_term right);
lw_term lw_smt_at_most(lw_smt *smt, lw_term left, lw_term right);
lw_term lw_smt_equal(lw_smt *smt, lw_term left, lw_term right);
lw_term lw_smt_not(lw_smt *smt, lw_term term);
lw_term lw_smt_and(lw_smt *smt, lw_term left, lw_term right);

void lw_smt_assert(lw_smt *smt, lw_term condition);

/* A literal that asserts `condition` in the checks that assume it. Equal conditions share one. */
lw_term lw_smt_assumption(lw_smt *smt, lw_term condition);

/* Whether the assertions can hold under these assumptions. It gives up after a fixed amount of
 * work, with LW_UNDECIDED. */
bool lw_smt_check(lw_smt *smt, const GPtrArray *assumptions, lw_verdict *satisfiable,
                  lw_error *err);

/* After LW_FAILS, adds an unsatisfiable core of the assumptions to `core`. */
bool lw_smt_core(lw_smt *smt, GPtrArray *core, lw_error *err);
