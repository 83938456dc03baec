#include "checker/ltl/acceptance.h"

#include "checker/ltl/accepting_policy.h"
#include "checker/ltl/guess.h"
#include "solvers/rows.h"

/* The parts of a graph that a run can stay in: its MECs or, for E and A, its SCCs. */
typedef struct {
    lw_components parts;
    lw_set *choices; /* that it may take there; NULL for all */
} components;

static void components_clear(components *found)
{
    lw_components_clear(&found->parts);
    lw_free(found->choices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(components, components_clear)

static bool find_components(const lw_ltl_translation *translation, lw_graph *graph,
                            components *found, lw_error *err)
{
    return translation->query->for_runs
               ? lw_graph_sccs(graph, NULL, NULL, NULL, &found->parts, err)
               : lw_graph_mecs(graph, NULL, NULL, &found->parts, &found->choices, err);
}

/* Whether an open state of a product is on a cycle inside a component. */
static bool recurs(const lw_product *product, const components *found, uint32_t state)
{
    const uint32_t *part = found->parts.of_state;
    if (part[state] == LW_NONE || product->state[state] == LW_NONE)
        return false;
    LW_FOREACH_CHOICE (choice, &product->mdp, state)
        LW_FOREACH_ENTRY (entry, &product->mdp, choice)
            if (part[product->mdp.target[entry]] == part[state])
                return true;
    return false;
}

typedef struct {
    const lw_automaton *automaton;
    lw_product *product;
    components components;
    lw_set *open; /* the states in components that no guess has won yet */
} search;

/* The observer of one guess, on the product. */
typedef struct {
    const search *search;
    lw_ltl_guess guess;
} guess_observer;

/* A guess's memory has those of `safety` and `rounds`, each plus 1, so that LW_ACCEPTED is 0. */
static uint64_t pack(uint64_t safety, uint64_t round)
{
    return safety == LW_REJECTED ? LW_REJECTED : (safety + 1) << 32 | (round + 1);
}

static bool ends_round(uint64_t memory)
{
    return (uint32_t)memory == 0;
}

static bool begin(guess_observer *t, uint32_t state, uint64_t *memory, lw_error *err)
{
    uint64_t safety;
    if (!lw_ltl_guess_enter(&t->guess, t->search->product->memory[state], &safety, err))
        return false;
    *memory = pack(safety, LW_ACCEPTED);
    return true;
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    guess_observer *t = user;
    if (move.from == LW_NONE)
        return begin(t, move.to, memory, err);
    const uint32_t *part = t->search->components.parts.of_state;
    if (part[move.to] != part[move.from]) {
        *memory = LW_REJECTED;
        return true;
    }
    uint32_t state = t->search->product->state[move.to];
    uint64_t safety = (*memory >> 32) - 1;
    uint64_t round = ends_round(*memory) ? t->guess.fresh : (uint32_t)*memory - 1;
    if (!lw_automaton_read(&t->guess.safety, state, &safety, err) ||
        !lw_automaton_read(&t->guess.rounds, state, &round, err))
        return false;
    *memory = pack(safety, round);
    return true;
}

static void accept_component(search *s, uint32_t state)
{
    const lw_components *parts = &s->components.parts;
    uint32_t part = parts->of_state[state];
    for (uint32_t at = parts->first[part]; at < parts->first[part + 1]; at++) {
        lw_set_add(s->product->accepted, parts->states[at]);
        lw_set_remove(s->open, parts->states[at]);
    }
}

static bool accept_where_guess_holds(search *s, lw_ltl_operators guess, const lw_product *guessed,
                                     lw_error *err)
{
    const lw_ltl_translation *translation = s->automaton->translation;
    g_auto(components) found = {0};
    LW_AUTO lw_set *round_ends = lw_set_new(translation->context, guessed->mdp.state_count, err);
    if (!round_ends || !find_components(translation, guessed->graph, &found, err))
        return false;
    for (uint32_t state = 0; state < guessed->mdp.state_count; state++) {
        if (!ends_round(guessed->memory[state]) || !recurs(guessed, &found, state))
            continue;
        lw_set_add(round_ends, state);
        if (lw_set_has(s->open, guessed->state[state]))
            accept_component(s, guessed->state[state]);
    }
    lw_accepting_policy *policy = translation->query->policy;
    return !policy || lw_accepting_policy_add_guess(policy, s->product, guess, guessed,
                                                    found.choices, round_ends, err);
}

static bool try_guess(search *s, lw_ltl_operators guess, lw_error *err)
{
    lw_ltl_translation *translation = s->automaton->translation;
    guess_observer t = {.search = s};
    lw_product guessed = {0};
    bool ok = lw_ltl_guess_init(&t.guess, s->automaton, guess, err) &&
              lw_product_build(s->product->graph, s->open, s->components.choices, observe, &t,
                               LW_NONE, &guessed, err) &&
              lw_ltl_product_fits(translation, &guessed, err) &&
              accept_where_guess_holds(s, guess, &guessed, err);
    lw_product_clear(&guessed);
    lw_ltl_guess_clear(&t.guess);
    return ok;
}

bool lw_ltl_add_accepting_components(const lw_automaton *automaton, lw_product *product,
                                     lw_error *err)
{
    const lw_ltl_translation *translation = automaton->translation;
    uint32_t count = product->mdp.state_count;
    search s = {automaton, product, .open = lw_set_new(translation->context, count, err)};
    lw_accepting_policy *policy = translation->query->policy;
    bool ok = s.open && find_components(translation, product->graph, &s.components, err) &&
              (!policy || lw_accepting_policy_begin(policy, product, err));
    for (uint32_t state = 0; ok && state < count; state++)
        if (recurs(product, &s.components, state))
            lw_set_add(s.open, state);
    for (lw_ltl_operators guess = 0; ok && guess >> translation->formula.unbounded_count == 0 &&
                                     !lw_set_is_empty(s.open, count);
         guess++)
        ok = !lw_ltl_guess_is_minimal(&translation->formula, guess) || try_guess(&s, guess, err);
    ok = ok && (!policy || lw_accepting_policy_finish(policy, product, s.components.choices, err));
    components_clear(&s.components);
    lw_free(s.open);
    return ok;
}
