#include "oracles/faults/labelling.h"

#include "oracles/faults/describe.h"
#include "oracles/faults/fairness.h"

/* The effort of working out an atom, for each of its terms. */
enum { TERM_EFFORT = 4 };

/* An atom is worked out once for each view: the local states that it reads, and its tallies. */
typedef struct {
    const lw_system *system;
    const lw_atom *atom;
    lw_atoms *atoms;
    lw_counter_state census;
    uint64_t read; /* individuals, as one bit each */
    uint64_t *view;
    lw_store views;
    lw_verdict *verdicts; /* by view */
} atom_pass;

static void clear_pass(atom_pass *pass)
{
    lw_counter_state_clear(&pass->census);
    lw_free(pass->view);
    lw_store_clear(&pass->views);
    lw_free(pass->verdicts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(atom_pass, clear_pass)

static bool judge_view(atom_pass *pass, lw_verdict *verdict, lw_error *err)
{
    const lw_system *system = pass->system;
    uint32_t tallies[LW_MAX_COUNTS + 1];
    if (!lw_atom_tally(pass->atoms, pass->atom, &pass->census, system->plan.many, tallies, err))
        return false;
    size_t length = 0;
    for (uint64_t rest = pass->read; rest; rest &= rest - 1)
        lw_bits_set(pass->view, 32 * length++, 32, pass->census.individuals[__builtin_ctzll(rest)]);
    for (uint32_t c = 0; c < lw_atom_tally_count(pass->atom); c++)
        lw_bits_set(pass->view, 32 * length++, 32, tallies[c]);
    uint32_t known = pass->views.count, view;
    lw_store_number(&pass->views, pass->view, 1, &view);
    if (view == known &&
        !(lw_effort_spend(system->plan.effort, (uint64_t)pass->atom->expr->size * TERM_EFFORT,
                          err) &&
          lw_keep_going(system->context, err) && lw_store_reserve(&pass->views, 1, err) &&
          LW_RESERVE(system->context, pass->verdicts, (size_t)known + 1, err) &&
          lw_atom_decide(pass->atoms, pass->atom, pass->census.individuals, tallies,
                         &pass->verdicts[view], err)))
        return false;
    *verdict = pass->verdicts[view];
    return true;
}

static bool judge_state(atom_pass *pass, size_t state, bool *holds, lw_error *err)
{
    const lw_system *system = pass->system;
    const uint64_t *packed = lw_system_state(system, state);
    if (pass->atom->count_count)
        lw_counter_state_unpack(&system->packing, packed, &pass->census);
    for (uint64_t rest = pass->read; rest; rest &= rest - 1) {
        uint32_t individual = (uint32_t)__builtin_ctzll(rest);
        pass->census.individuals[individual] =
            lw_packed_local(&system->packing, packed, individual);
    }
    lw_verdict verdict;
    if (!judge_view(pass, &verdict, err)) {
        lw_counter_state_unpack(&system->packing, packed, &pass->census);
        g_autofree char *text = lw_counter_state_text(system, &pass->census);
        return err->status == LW_BAD_INPUT && lw_error_append(err, ", in the state %s", text);
    }
    *holds = verdict == LW_HOLDS;
    return verdict != LW_UNDECIDED || !system->plan.equation ||
           lw_state_equation_entails(system->plan.equation, &pass->census, system->plan.many,
                                     pass->atoms, pass->atom, holds, err);
}

static lw_set *atom_fails(const lw_system *system, lw_atoms *atoms, const lw_atom *atom,
                          lw_error *err)
{
    g_auto(atom_pass)
        pass = {system, atom, atoms, .census = lw_counter_state_new(&system->packing)};
    for (uint32_t r = 0; r < atom->reading_count; r++)
        pass.read |= UINT64_C(1) << atom->readings[r].individual;
    uint32_t length = (uint32_t)__builtin_popcountll(pass.read) + lw_atom_tally_count(atom);
    pass.views = (lw_store){.context = system->context, .words = MAX((length + 1) / 2, 1)};
    LW_AUTO lw_set *fails = lw_set_new(system->context, system->size, err);
    if (!fails || !LW_RESERVE(system->context, pass.view, pass.views.words, err) ||
        !lw_store_reserve(&pass.views, 1, err))
        return NULL;
    LW_SET_FOREACH (state, system->kept, system->size) {
        bool holds = false;
        if (!judge_state(&pass, state, &holds, err))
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
    LW_AUTO lw_set *doubting = lw_set_new(system->context, packing->locals->count, err);
    lw_set *fails = doubting ? lw_set_new(system->context, system->size, err) : NULL;
    if (!fails)
        return NULL;
    LW_SET_FOREACH (state, refuting, system->size)
        lw_set_add(doubting, lw_packed_local(packing, lw_system_state(system, state), knower));
    LW_SET_FOREACH (state, system->kept, system->size)
        if (lw_set_has(doubting, lw_packed_local(packing, lw_system_state(system, state), knower)))
            lw_set_add(fails, state);
    return fails;
}

/* Every finite path has a fair continuation, so this is plain reachability. */
static lw_set *leading_to(const lw_system *system, const lw_set *through, const lw_set *goal,
                          lw_error *err)
{
    if (lw_set_is_empty(goal, system->size) || lw_set_is_subset(through, goal, system->size))
        return lw_set_copy(system->context, goal, system->size, err);
    return lw_graph_until(system->graph, LW_SOME_RUN, through, goal, NULL, err);
}

static lw_set *until_fails(const lw_labelling *self, uint32_t index, lw_error *err)
{
    const lw_system *system = self->system;
    const lw_actlk_node *node = &system->plan.claim->nodes[index];
    const lw_set *unmet = self->fails[node->right];
    LW_AUTO lw_set *lost = lw_set_copy(system->context, unmet, system->size, err);
    if (!lost || !(self->traps[index] = lw_fair_sccs(system, unmet, err)))
        return NULL;
    lw_set_intersect(lost, self->fails[node->left], system->size);
    lw_set_unite(lost, self->traps[index], system->size);
    return leading_to(system, unmet, lost, err);
}

static lw_set *node_fails(const lw_labelling *self, lw_atoms *atoms, uint32_t index, lw_error *err)
{
    const lw_system *system = self->system;
    const lw_actlk_node *node = &system->plan.claim->nodes[index];
    switch (node->op) {
    case LW_ACTLK_ATOM:
        return atom_fails(system, atoms, &node->atom, err);
    case LW_ACTLK_KNOWS:
        return knowledge_fails(system, node->left, self->fails[node->right], err);
    case LW_ACTLK_UNTIL:
        return until_fails(self, index, err);
    case LW_ACTLK_RELEASE:
        return leading_to(system, self->fails[node->left], self->fails[node->right], err);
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
    const lw_actlk *claim = system->plan.claim;
    g_autoptr(lw_labelling) self = g_new(lw_labelling, 1);
    *self = (lw_labelling){system, g_new0(lw_set *, claim->node_count),
                           g_new0(lw_set *, claim->node_count)};
    lw_atoms atoms;
    bool ok = lw_atoms_init(&atoms, claim, system->packing.locals, constants, err);
    for (uint32_t index = 0; ok && index < claim->node_count; index++)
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
    for (uint32_t index = 0; index < labelling->system->plan.claim->node_count; index++) {
        lw_free(labelling->fails[index]);
        lw_free(labelling->traps[index]);
    }
    g_free(labelling->fails);
    g_free(labelling->traps);
    g_free(labelling);
}

uint32_t lw_labelling_failing_start(const lw_labelling *labelling)
{
    const lw_system *system = labelling->system;
    size_t state =
        lw_set_next(labelling->fails[system->plan.claim->node_count - 1], system->size, 0);
    return state < system->space->initial_count ? (uint32_t)state : LW_NONE;
}
