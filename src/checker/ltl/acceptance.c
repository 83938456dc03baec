#include "checker/ltl/acceptance.h"

#include "solvers/rows.h"

/* The parts of a graph that a run can stay in. */
typedef struct {
    lw_components parts;
    lw_set *choices; /* that it may take there; NULL for all */
} havens;

static void havens_clear(havens *found)
{
    lw_components_clear(&found->parts);
    lw_free(found->choices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(havens, havens_clear)

static bool find_havens(const lw_ltl_translation *task, lw_graph *graph, havens *found,
                        lw_error *err)
{
    return task->query->for_runs
               ? lw_graph_sccs(graph, NULL, NULL, NULL, &found->parts, err)
               : lw_graph_mecs(graph, NULL, NULL, &found->parts, &found->choices, err);
}

/* Whether an open state of a product is on a cycle inside a haven. */
static bool recurs(const lw_product *product, const havens *found, uint32_t state)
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
    havens havens;
    lw_set *open; /* the states in havens that no guess has won yet */
} search;

/* The observer of one guess, on the product. */
typedef struct {
    const search *search;
    lw_ltl_operators releases;
    lw_automaton safety, rounds;
    uint64_t
        *entered;   /* the memory of `safety` for each of the product's automaton, plus 3; or 0 */
    uint64_t fresh; /* that of `rounds` when a round begins */
} trial;

/* A trial's memory has those of `safety` and `rounds`, each plus 1, so that LW_ACCEPTED is 0. */
static uint64_t pack(uint64_t safety, uint64_t round)
{
    return safety == LW_REJECTED ? LW_REJECTED : (safety + 1) << 32 | (round + 1);
}

static bool ends_round(uint64_t memory)
{
    return (uint32_t)memory == 0;
}

static bool begin(trial *t, uint32_t state, uint64_t *memory, lw_error *err)
{
    lw_ltl_translation *task = t->safety.task;
    uint64_t outer = t->search->product->memory[state], safety = t->entered[outer] - 3;
    if (!t->entered[outer] &&
        !lw_automaton_enter(&t->safety,
                            lw_remainder_with(&task->formula,
                                              t->search->automaton->remainders->pdata[outer],
                                              t->releases, &task->effort),
                            &safety, err))
        return false;
    t->entered[outer] = safety + 3;
    *memory = pack(safety, LW_ACCEPTED);
    return true;
}

static bool observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    trial *t = user;
    if (move.from == LW_NONE)
        return begin(t, move.to, memory, err);
    const uint32_t *part = t->search->havens.parts.of_state;
    if (part[move.to] != part[move.from]) {
        *memory = LW_REJECTED;
        return true;
    }
    uint32_t state = t->search->product->state[move.to];
    uint64_t safety = (*memory >> 32) - 1;
    uint64_t round = ends_round(*memory) ? t->fresh : (uint32_t)*memory - 1;
    if (!lw_automaton_read(&t->safety, state, &safety, err) ||
        !lw_automaton_read(&t->rounds, state, &round, err))
        return false;
    *memory = pack(safety, round);
    return true;
}

static void accept_haven(search *s, uint32_t state)
{
    const lw_components *parts = &s->havens.parts;
    uint32_t part = parts->of_state[state];
    for (uint32_t at = parts->first[part]; at < parts->first[part + 1]; at++) {
        lw_set_add(s->product->accepted, parts->states[at]);
        lw_set_remove(s->open, parts->states[at]);
    }
}

static bool accept_winners(search *s, const lw_product *tried, lw_error *err)
{
    g_auto(havens) found = {0};
    if (!find_havens(s->automaton->task, tried->graph, &found, err))
        return false;
    for (uint32_t state = 0; state < tried->mdp.state_count; state++)
        if (ends_round(tried->memory[state]) && recurs(tried, &found, state) &&
            lw_set_has(s->open, tried->state[state]))
            accept_haven(s, tried->state[state]);
    return true;
}

static bool try_guess(search *s, lw_ltl_operators guess, lw_error *err)
{
    lw_ltl_translation *task = s->automaton->task;
    lw_ltl_operators untils = task->formula.untils, releases = guess & ~untils;
    trial t = {.search = s,
               .releases = releases,
               .safety = lw_automaton_new(task, untils & ~guess),
               .rounds = lw_automaton_new(task, releases),
               .entered = LW_NEW(task->context, uint64_t, s->automaton->remainders->len, err)};
    lw_product tried = {0};
    bool ok = t.entered &&
              lw_automaton_enter(
                  &t.rounds, lw_remainder_with(&task->formula, NULL, guess & untils, &task->effort),
                  &t.fresh, err) &&
              lw_product_build(s->product->graph, s->open, s->havens.choices, observe, &t, LW_NONE,
                               &tried, err) &&
              lw_ltl_product_fits(task, &tried, err) && accept_winners(s, &tried, err);
    lw_product_clear(&tried);
    lw_free(t.entered);
    lw_automaton_clear(&t.rounds);
    lw_automaton_clear(&t.safety);
    return ok;
}

/* To guess a release helps only if a guessed until waits for it. */
static bool is_frugal(const lw_ltl_formula *formula, lw_ltl_operators guess)
{
    lw_ltl_operators useful = formula->untils;
    for (uint32_t i = 0; i < formula->endless_count; i++)
        if ((guess & formula->untils) >> i & 1)
            useful |= lw_ltl_subformula_at(formula, formula->first_limit + i)->inside;
    return (guess & ~useful) == 0;
}

bool lw_ltl_add_accepting_components(const lw_automaton *automaton, lw_product *product,
                                     lw_error *err)
{
    const lw_ltl_translation *task = automaton->task;
    uint32_t count = product->mdp.state_count;
    search s = {automaton, product, .open = lw_set_new(task->context, count, err)};
    bool ok = s.open && find_havens(task, product->graph, &s.havens, err);
    for (uint32_t state = 0; ok && state < count; state++)
        if (recurs(product, &s.havens, state))
            lw_set_add(s.open, state);
    for (lw_ltl_operators guess = 0;
         ok && guess >> task->formula.endless_count == 0 && !lw_set_is_empty(s.open, count);
         guess++)
        ok = !is_frugal(&task->formula, guess) || try_guess(&s, guess, err);
    havens_clear(&s.havens);
    lw_free(s.open);
    return ok;
}
