#include "checker/ltl/automaton.h"

#include <string.h>

#include "base/hash.h"

#define MOST_EFFORT 300000000

/* What GLib holds for each remainder and each transition, roughly, for the memory budget. */
enum { REMAINDER_BYTES = 128, TRANSITION_BYTES = 64 };

typedef struct lw_automaton_transition {
    uint64_t key; /* the memory before, and the letter */
    uint64_t after;
} transition;

static unsigned hash_transition(const void *item)
{
    return (unsigned)lw_hash_mix(0, ((const transition *)item)->key);
}

/* Splits the letters by one atom after another. */
static bool assign_letters(lw_ltl_translation *translation, lw_error *err)
{
    uint32_t states = lw_graph_rows(translation->query->graph)->state_count, letters = 1;
    LW_AUTO uint32_t *renamed = NULL;
    if (!LW_RESERVE(translation->context, translation->letter, states, err))
        return false;
    GHashTableIter atoms;
    g_hash_table_iter_init(&atoms, translation->formula.atoms);
    for (void *atom; g_hash_table_iter_next(&atoms, NULL, &atom);) {
        if (!LW_RESERVE(translation->context, renamed, 2 * (size_t)letters, err))
            return false;
        memset(renamed, 0xFF, 2 * (size_t)letters * sizeof *renamed);
        letters = 0;
        for (uint32_t s = 0; s < states; s++) {
            uint32_t *name = &renamed[2 * (size_t)translation->letter[s] + lw_set_has(atom, s)];
            if (*name == LW_NONE)
                *name = letters++;
            translation->letter[s] = *name;
        }
    }
    return true;
}

bool lw_ltl_translation_init(lw_ltl_translation *translation, const lw_ltl_query *query,
                             lw_error *err)
{
    *translation = (lw_ltl_translation){
        .query = query, .context = lw_graph_context(query->graph), .effort = MOST_EFFORT};
    return lw_ltl_formula_init(&translation->formula, query, err) &&
           assign_letters(translation, err);
}

void lw_ltl_translation_clear(lw_ltl_translation *translation)
{
    lw_ltl_formula_clear(&translation->formula);
    lw_free(translation->letter);
}

bool lw_ltl_product_fits(const lw_ltl_translation *translation, const lw_product *product,
                         lw_error *err)
{
    return !product->too_large ||
           lw_unsupported(err, translation->query->formula->where,
                          "the product with this path formula has too many states");
}

lw_automaton lw_automaton_new(lw_ltl_translation *translation, lw_ltl_operators waived)
{
    return (lw_automaton){
        .translation = translation,
        .waived = waived,
        .remainders = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .memories = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, g_free),
        .transitions = g_hash_table_new_full(hash_transition, g_int64_equal, g_free, NULL)};
}

void lw_automaton_clear(lw_automaton *automaton)
{
    g_hash_table_unref(automaton->transitions);
    g_hash_table_unref(automaton->memories);
    g_ptr_array_unref(automaton->remainders);
    lw_memory_refund(automaton->translation->context, automaton->charged);
}

static bool charge(lw_automaton *automaton, size_t bytes, lw_error *err)
{
    if (!lw_memory_charge(automaton->translation->context, bytes, err))
        return false;
    automaton->charged += bytes;
    return true;
}

bool lw_automaton_enter(lw_automaton *automaton, GBytes *remainder, uint64_t *memory, lw_error *err)
{
    if (!remainder)
        return lw_unsupported(err, automaton->translation->query->formula->where,
                              "the automaton of this path formula is too large");
    const uint64_t *known = g_hash_table_lookup(automaton->memories, remainder);
    if (known || lw_remainder_is_true(remainder) || lw_remainder_is_false(remainder)) {
        *memory = known ? *known : lw_remainder_is_true(remainder) ? LW_ACCEPTED : LW_REJECTED;
        g_bytes_unref(remainder);
        return true;
    }
    *memory = automaton->remainders->len;
    g_ptr_array_add(automaton->remainders, remainder);
    g_hash_table_insert(automaton->memories, remainder, g_memdup2(memory, sizeof *memory));
    return charge(automaton, REMAINDER_BYTES + g_bytes_get_size(remainder), err);
}

bool lw_automaton_read(lw_automaton *automaton, uint32_t state, uint64_t *memory, lw_error *err)
{
    if (*memory >= LW_REJECTED)
        return true;
    lw_ltl_translation *translation = automaton->translation;
    transition step = {.key = *memory << 32 | translation->letter[state]};
    const transition *known = automaton->latest;
    if (!known || known->key != step.key)
        known = automaton->latest = g_hash_table_lookup(automaton->transitions, &step);
    if (known) {
        *memory = known->after;
        return true;
    }
    GBytes *after =
        lw_remainder_progress(&translation->formula, automaton->waived,
                              automaton->remainders->pdata[*memory], state, &translation->effort);
    if (!lw_automaton_enter(automaton, after, memory, err))
        return false;
    step.after = *memory;
    g_hash_table_add(automaton->transitions, g_memdup2(&step, sizeof step));
    return charge(automaton, TRANSITION_BYTES, err);
}
