/* The deterministic automaton of a formula, built on the fly. Its states, called memories, are the
 * remainders that runs of the model meet; LW_ACCEPTED is true and LW_REJECTED false. */
#pragma once

#include "checker/ltl/progression.h"

/* What the automata of one query share. */
typedef struct {
    const lw_ltl_query *query;
    lw_context *context;
    lw_ltl_formula formula;
    uint32_t *letter; /* of each state; those with the same atoms have the same */
    int64_t effort;   /* that is left */
} lw_ltl_translation;

/* Clear the translation whatever happens. */
bool lw_ltl_translation_init(lw_ltl_translation *translation, const lw_ltl_query *query,
                             lw_error *err);
void lw_ltl_translation_clear(lw_ltl_translation *translation);

/* Fails if the product is too large. */
bool lw_ltl_product_fits(const lw_ltl_translation *translation, const lw_product *product,
                         lw_error *err);

typedef struct {
    lw_ltl_translation *translation;
    lw_ltl_operators waived; /* see lw_remainder_progress */
    GPtrArray *remainders;   /* by memory; there are fewer than 2^31 */
    GHashTable *memories;    /* by remainder */
    GHashTable *transitions;
    const struct lw_automaton_transition *latest; /* of those; it is often needed again */
    size_t charged;
} lw_automaton;

lw_automaton lw_automaton_new(lw_ltl_translation *translation, lw_ltl_operators waived);
void lw_automaton_clear(lw_automaton *automaton);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_automaton, lw_automaton_clear)

/* The memory of a remainder, which it consumes; the first is 0. NULL stands for one that took too
 * much effort, and fails. */
bool lw_automaton_enter(lw_automaton *automaton, GBytes *remainder, uint64_t *memory,
                        lw_error *err);

/* Moves `*memory` on by one state of the model. */
bool lw_automaton_read(lw_automaton *automaton, uint32_t state, uint64_t *memory, lw_error *err);
