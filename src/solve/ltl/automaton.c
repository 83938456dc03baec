/* The automaton of a co-safe formula. Its states are the remainders that runs of the model meet. */
#include <string.h>

#include "solve/ltl/progress.h"
#include "solve/rows.h"

#define MOST_EFFORT 300000000

/* What GLib holds for each remainder and each transition, roughly, for the memory budget. */
enum { REMAINDER_BYTES = 128, TRANSITION_BYTES = 64 };

typedef struct {
    const lw_ltl_query *query;
    lw_context *context;
    lw_ltl_formula formula;
    uint32_t *letter;        /* of each state; those with the same atoms have the same */
    GPtrArray *remainders;   /* by memory */
    GHashTable *memories;    /* by remainder */
    GHashTable *transitions; /* of `transition` */
    int64_t effort;
    size_t charged;
} automaton;

typedef struct {
    uint64_t key; /* the memory before, and the letter */
    uint64_t after;
} transition;

static unsigned hash_transition(const void *item)
{
    return (unsigned)(((const transition *)item)->key * 0x9E3779B97F4A7C15U >> 32);
}

/* Splits the letters by one atom after another. */
static bool assign_letters(automaton *a, lw_error *err)
{
    uint32_t states = lw_graph_rows(a->query->graph)->state_count, letters = 1;
    LW_AUTO uint32_t *renamed = NULL;
    if (!LW_RESERVE(a->context, a->letter, states, err))
        return false;
    GHashTableIter atoms;
    g_hash_table_iter_init(&atoms, a->formula.atoms);
    for (void *atom; g_hash_table_iter_next(&atoms, NULL, &atom);) {
        if (!LW_RESERVE(a->context, renamed, 2 * (size_t)letters, err))
            return false;
        memset(renamed, 0xFF, 2 * (size_t)letters * sizeof *renamed);
        letters = 0;
        for (uint32_t s = 0; s < states; s++) {
            uint32_t *name = &renamed[2 * (size_t)a->letter[s] + lw_set_has(atom, s)];
            if (*name == LW_NONE)
                *name = letters++;
            a->letter[s] = *name;
        }
    }
    return true;
}

/* Consumes the remainder. */
static uint64_t memory_of(automaton *a, GBytes *remainder)
{
    uint64_t memory = a->remainders->len;
    const uint64_t *known = g_hash_table_lookup(a->memories, remainder);
    if (known || lw_remainder_is_true(remainder) || lw_remainder_is_false(remainder)) {
        memory = known ? *known : lw_remainder_is_true(remainder) ? LW_ACCEPTED : LW_REJECTED;
        g_bytes_unref(remainder);
        return memory;
    }
    g_ptr_array_add(a->remainders, remainder);
    g_hash_table_insert(a->memories, remainder, g_memdup2(&memory, sizeof memory));
    return memory;
}

static bool add_transition(automaton *a, transition *step, uint64_t before, uint32_t state,
                           lw_error *err)
{
    GBytes *after =
        lw_remainder_after(&a->formula, a->remainders->pdata[before], state, &a->effort);
    if (!after)
        return lw_unsupported(err, a->query->formula->where,
                              "the automaton of this path formula is too large");
    size_t bytes = REMAINDER_BYTES + g_bytes_get_size(after), known = a->remainders->len;
    step->after = memory_of(a, after);
    g_hash_table_add(a->transitions, g_memdup2(step, sizeof *step));
    bytes = TRANSITION_BYTES + (a->remainders->len > known ? bytes : 0);
    if (!lw_memory_charge(a->context, bytes, err))
        return false;
    a->charged += bytes;
    return true;
}

/* For a reward, acceptance ends the earning; a safe formula accepts its violations. */
static bool breach_accepts(const automaton *a)
{
    return (a->query->breach == LW_BREACH_MOST) != (a->query->for_reward || a->formula.negated);
}

static bool observe(void *user, lw_move move, uint64_t *memory, lw_error *err)
{
    automaton *a = user;
    if (!lw_set_admits(a->query->keep, move.to)) {
        *memory = breach_accepts(a) ? LW_ACCEPTED : LW_REJECTED;
        return true;
    }
    transition step = {.key = *memory << 32 | a->letter[move.to]};
    const transition *known = g_hash_table_lookup(a->transitions, &step);
    if (!known && !add_transition(a, &step, *memory, move.to, err))
        return false;
    *memory = known ? known->after : step.after;
    return true;
}

static bool build(automaton *a, lw_product *product, lw_error *err)
{
    const lw_ltl_query *query = a->query;
    a->remainders = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    a->memories = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, g_free);
    a->transitions = g_hash_table_new_full(hash_transition, g_int64_equal, g_free, NULL);
    memory_of(a, lw_remainder_new(&a->formula));
    bool ok =
        assign_letters(a, err) && lw_product_build(query->graph, query->wanted, query->allowed,
                                                   observe, a, LW_NONE, product, err);
    g_hash_table_unref(a->transitions);
    g_hash_table_unref(a->memories);
    g_ptr_array_unref(a->remainders);
    lw_memory_refund(a->context, a->charged);
    lw_free(a->letter);
    return ok && (!product->too_large ||
                  lw_unsupported(err, query->formula->where,
                                 "the product with this path formula has too many states"));
}

bool lw_ltl_product(const lw_ltl_query *query, lw_product *product, lw_measure *measure,
                    lw_error *err)
{
    *product = (lw_product){0};
    automaton a = {
        .query = query, .context = lw_graph_context(query->graph), .effort = MOST_EFFORT};
    bool ok = lw_ltl_formula_init(&a.formula, query, err) && build(&a, product, err);
    *measure = a.formula.negated ? LW_MEASURE_NOT_UNTIL : LW_MEASURE_UNTIL;
    if (query->for_reward)
        *measure = LW_MEASURE_REWARD_UNTIL;
    lw_ltl_formula_clear(&a.formula);
    return ok;
}
