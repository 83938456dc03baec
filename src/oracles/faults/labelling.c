#include "oracles/faults/labelling.h"

#include "oracles/faults/describe.h"
#include "oracles/faults/fairness.h"

/* The effort of working out an atom, for each of its terms. */
enum { TERM_EFFORT = 4 };

/* An atom is worked out once for each key: the local states that it reads, and its tallies. */
typedef struct {
    const lw_system *system;
    const lw_atom *atom;
    lw_atoms *atoms;
    lw_counter_state unpacked;
    uint64_t read; /* individuals, as one bit each */
    uint64_t *key;
    lw_store keys;
    lw_verdict *verdicts; /* by key */
} atom_cache;

static void clear_cache(atom_cache *cache)
{
    lw_counter_state_clear(&cache->unpacked);
    lw_free(cache->key);
    lw_store_clear(&cache->keys);
    lw_free(cache->verdicts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(atom_cache, clear_cache)

static bool evaluate_cached(atom_cache *cache, lw_verdict *verdict, lw_error *err)
{
    const lw_system *system = cache->system;
    uint32_t tallies[LW_MAX_COUNTS + 1];
    if (!lw_atom_tally(cache->atoms, cache->atom, &cache->unpacked, system->plan.many, tallies,
                       err))
        return false;
    size_t length = 0;
    for (uint64_t rest = cache->read; rest; rest &= rest - 1)
        lw_bits_set(cache->key, 32 * length++, 32,
                    cache->unpacked.individuals[__builtin_ctzll(rest)]);
    for (uint32_t c = 0; c < lw_atom_tally_count(cache->atom); c++)
        lw_bits_set(cache->key, 32 * length++, 32, tallies[c]);
    uint32_t known = cache->keys.count, key;
    lw_store_number(&cache->keys, cache->key, 1, &key);
    if (key == known &&
        !(lw_effort_spend(system->plan.effort, (uint64_t)cache->atom->expr->size * TERM_EFFORT,
                          err) &&
          lw_keep_going(system->context, err) && lw_store_reserve(&cache->keys, 1, err) &&
          LW_RESERVE(system->context, cache->verdicts, (size_t)known + 1, err) &&
          lw_atom_decide(cache->atoms, cache->atom, cache->unpacked.individuals, tallies,
                         &cache->verdicts[key], err)))
        return false;
    *verdict = cache->verdicts[key];
    return true;
}

static bool evaluate_in_state(atom_cache *cache, size_t state, bool *holds, lw_error *err)
{
    const lw_system *system = cache->system;
    const uint64_t *packed = lw_system_state(system, state);
    if (cache->atom->count_count)
        lw_counter_state_unpack(&system->packing, packed, &cache->unpacked);
    for (uint64_t rest = cache->read; rest; rest &= rest - 1) {
        uint32_t individual = (uint32_t)__builtin_ctzll(rest);
        cache->unpacked.individuals[individual] =
            lw_packed_local(&system->packing, packed, individual);
    }
    lw_verdict verdict;
    if (!evaluate_cached(cache, &verdict, err)) {
        lw_counter_state_unpack(&system->packing, packed, &cache->unpacked);
        g_autofree char *text = lw_counter_state_text(system, &cache->unpacked);
        return err->status == LW_BAD_INPUT && lw_error_append(err, ", in the state %s", text);
    }
    *holds = verdict == LW_HOLDS;
    return verdict != LW_UNDECIDED || !system->plan.equation ||
           lw_state_equation_entails(system->plan.equation, &cache->unpacked, system->plan.many,
                                     cache->atoms, cache->atom, holds, err);
}

static lw_set *atom_fails(const lw_system *system, lw_atoms *atoms, const lw_atom *atom,
                          lw_error *err)
{
    g_auto(atom_cache)
        cache = {system, atom, atoms, .unpacked = lw_counter_state_new(&system->packing)};
    for (uint32_t r = 0; r < atom->reading_count; r++)
        cache.read |= UINT64_C(1) << atom->readings[r].individual;
    uint32_t length = (uint32_t)__builtin_popcountll(cache.read) + lw_atom_tally_count(atom);
    cache.keys = (lw_store){.context = system->context, .words = MAX((length + 1) / 2, 1)};
    LW_AUTO lw_set *fails = lw_set_new(system->context, system->size, err);
    if (!fails || !LW_RESERVE(system->context, cache.key, cache.keys.words, err) ||
        !lw_store_reserve(&cache.keys, 1, err))
        return NULL;
    LW_SET_FOREACH (state, system->kept, system->size) {
        bool holds = false;
        if (!evaluate_in_state(&cache, state, &holds, err))
            return NULL;
        if (length == 0)
            return holds ? g_steal_pointer(&fails)
                         : lw_set_copy(system->context, system->kept, system->size, err);
        if (!holds)
            lw_set_add(fails, state);
    }
    return g_steal_pointer(&fails);
}

static lw_set *knowledge_fails(const lw_system *system, uint32_t knower, const lw_set *refuting,
                               lw_error *err)
{
    const lw_packing *packing = &system->packing;
    LW_AUTO lw_set *refuted_locals = lw_set_new(system->context, packing->locals->count, err);
    lw_set *fails = refuted_locals ? lw_set_new(system->context, system->size, err) : NULL;
    if (!fails)
        return NULL;
    LW_SET_FOREACH (state, refuting, system->size)
        lw_set_add(refuted_locals,
                   lw_packed_local(packing, lw_system_state(system, state), knower));
    LW_SET_FOREACH (state, system->kept, system->size)
        if (lw_set_has(refuted_locals,
                       lw_packed_local(packing, lw_system_state(system, state), knower)))
            lw_set_add(fails, state);
    return fails;
}

static lw_set *until_fails(const lw_labelling *self, uint32_t index, lw_error *err)
{
    const lw_system *system = self->system;
    const lw_actlk_node *node = &system->plan.formula->nodes[index];
    const lw_set *unmet = self->fails[node->right];
    LW_AUTO lw_set *lost = lw_set_copy(system->context, unmet, system->size, err);
    if (!lost || !(self->fair_sccs[index] = lw_fair_sccs(system, unmet, err)))
        return NULL;
    lw_set_intersect(lost, self->fails[node->left], system->size);
    lw_set_unite(lost, self->fair_sccs[index], system->size);
    return lw_graph_until(system->graph, LW_SOME_RUN, unmet, lost, NULL, err);
}

static lw_set *node_fails(const lw_labelling *self, lw_atoms *atoms, uint32_t index, lw_error *err)
{
    const lw_system *system = self->system;
    const lw_actlk_node *node = &system->plan.formula->nodes[index];
    switch (node->op) {
    case LW_ACTLK_ATOM:
        return atom_fails(system, atoms, &node->atom, err);
    case LW_ACTLK_KNOWS:
        return knowledge_fails(system, node->left, self->fails[node->right], err);
    case LW_ACTLK_UNTIL:
        return until_fails(self, index, err);
    case LW_ACTLK_RELEASE:
        return lw_graph_until(system->graph, LW_SOME_RUN, self->fails[node->left],
                              self->fails[node->right], NULL, err);
    case LW_ACTLK_AND:
    case LW_ACTLK_OR:
        break;
    }
    lw_set *fails = lw_set_copy(system->context, self->fails[node->left], system->size, err);
    if (fails)
        (node->op == LW_ACTLK_AND ? lw_set_unite : lw_set_intersect)(
            fails, self->fails[node->right], system->size);
    return fails;
}

lw_labelling *lw_labelling_new(const lw_system *system, const lw_constants *constants,
                               lw_error *err)
{
    const lw_actlk *formula = system->plan.formula;
    g_autoptr(lw_labelling) self = g_new(lw_labelling, 1);
    *self = (lw_labelling){system, g_new0(lw_set *, formula->node_count),
                           g_new0(lw_set *, formula->node_count)};
    lw_atoms atoms;
    bool ok = lw_atoms_init(&atoms, formula, system->packing.locals, constants, err);
    for (uint32_t index = 0; ok && index < formula->node_count; index++)
        ok = lw_effort_spend(system->plan.effort, system->size / 4, err) &&
             lw_keep_going(system->context, err) &&
             (self->fails[index] = node_fails(self, &atoms, index, err));
    lw_atoms_clear(&atoms);
    return ok ? g_steal_pointer(&self) : NULL;
}

void lw_labelling_free(lw_labelling *labelling)
{
    if (!labelling)
        return;
    for (uint32_t index = 0; index < labelling->system->plan.formula->node_count; index++) {
        lw_free(labelling->fails[index]);
        lw_free(labelling->fair_sccs[index]);
    }
    g_free(labelling->fails);
    g_free(labelling->fair_sccs);
    g_free(labelling);
}

uint32_t lw_labelling_failing_start(const lw_labelling *labelling)
{
    const lw_system *system = labelling->system;
    size_t state =
        lw_set_next(labelling->fails[system->plan.formula->node_count - 1], system->size, 0);
    return state < system->space->initial_count ? (uint32_t)state : LW_NONE;
}
