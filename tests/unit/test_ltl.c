/* LTL products, against the meaning of the formula on every run of a small chain. */
#include "checker/ltl/ltl.h"
#include "solvers/rows.h"
#include "specimen.h"
#include "suite.h"

/* Runs move forward, and then go round the last two states forever. */
enum { STATES = 7, LOOP = STATES - 2, ATOMS = 3, MOST_NODES = 64, HORIZON = 2 * STATES };

typedef struct {
    specimen model;
    lw_set *atoms[ATOMS];
    lw_expr nodes[MOST_NODES];
    const lw_expr *args[MOST_NODES][2];
    lw_step_range ranges[MOST_NODES];
    uint32_t node_count;
} trial;

static void draw_chain(trial *t, unsigned seed)
{
    *t = (trial){.model = specimen_new(seed, false)};
    specimen *s = &t->model;
    for (uint32_t state = 0; state < STATES; state++) {
        sketch_state(&s->rows, 0);
        sketch_choice(&s->rows, 0);
        if (state < LOOP)
            sketch_entry(&s->rows, state + 1 + specimen_draw(s, STATES - 1 - state), 1, 4);
        sketch_entry(&s->rows, state + 1 < STATES ? state + 1 : LOOP, state < LOOP ? 3 : 4, 4);
    }
    specimen_finish(s);
    for (int i = 0; i < ATOMS; i++)
        t->atoms[i] = specimen_draw_set(s, STATES, 50);
}

static const lw_expr *make(trial *t, lw_op op, const lw_expr *first, const lw_expr *second)
{
    uint32_t at = t->node_count++;
    t->args[at][0] = first;
    t->args[at][1] = second;
    t->ranges[at] = (lw_step_range){0, LW_NO_STEP_BOUND};
    t->nodes[at] = (lw_expr){.op = op,
                             .type = first ? LW_TYPE_PATH : LW_TYPE_BOOL,
                             .count = !!first + !!second,
                             .args = t->args[at],
                             .index = at};
    return &t->nodes[at];
}

static const lw_expr *draw_formula(trial *t, int depth)
{
    static const lw_op ops[] = {LW_OP_NOT,   LW_OP_NEXT,       LW_OP_EVENTUALLY, LW_OP_ALWAYS,
                                LW_OP_AND,   LW_OP_OR,         LW_OP_IMPLIES,    LW_OP_IFF,
                                LW_OP_UNTIL, LW_OP_WEAK_UNTIL, LW_OP_RELEASE};
    specimen *s = &t->model;
    if (depth == 0 || specimen_draw(s, 6) == 0)
        return make(t, LW_OP_VARIABLE, NULL, NULL);
    uint32_t kind = specimen_draw(s, G_N_ELEMENTS(ops));
    const lw_expr *first = draw_formula(t, depth - 1);
    const lw_expr *expr = make(t, ops[kind], first, kind < 4 ? NULL : draw_formula(t, depth - 1));
    t->ranges[expr->index].from = specimen_draw(s, 3) ? 0 : specimen_draw(s, 3);
    t->ranges[expr->index].to = specimen_draw(s, 3) ? specimen_draw(s, 5) : LW_NO_STEP_BOUND;
    return expr;
}

/* The successor of each state on one run. */
typedef struct {
    uint32_t next[STATES];
} run;

static bool holds(const trial *t, const run *r, const lw_expr *expr, uint32_t state);

/* G, W and R hold if this fails. */
static bool until_holds(const trial *t, const run *r, const lw_expr *expr, uint32_t state)
{
    lw_step_range range = t->ranges[expr->index];
    bool negated = expr->op != LW_OP_EVENTUALLY && expr->op != LW_OP_UNTIL;
    for (uint64_t step = 0; step <= MIN(range.to, HORIZON); step++, state = r->next[state]) {
        bool goal = holds(t, r, expr->args[expr->count - 1], state) != negated;
        bool stay = expr->count == 1 || holds(t, r, expr->args[0], state) != negated;
        if (expr->op == LW_OP_WEAK_UNTIL) {
            bool not_a = stay, not_b = goal;
            stay = !not_a && not_b;
            goal = not_a && not_b;
        }
        if (goal && step >= range.from)
            return true;
        if (!stay)
            return false;
    }
    return false;
}

static bool holds(const trial *t, const run *r, const lw_expr *expr, uint32_t state)
{
    switch (expr->op) {
    case LW_OP_VARIABLE:
        return lw_set_has(t->atoms[expr->index % ATOMS], state);
    case LW_OP_NOT:
        return !holds(t, r, expr->args[0], state);
    case LW_OP_NEXT:
        return holds(t, r, expr->args[0], r->next[state]);
    case LW_OP_AND:
        return holds(t, r, expr->args[0], state) && holds(t, r, expr->args[1], state);
    case LW_OP_OR:
        return holds(t, r, expr->args[0], state) || holds(t, r, expr->args[1], state);
    case LW_OP_IMPLIES:
        return !holds(t, r, expr->args[0], state) || holds(t, r, expr->args[1], state);
    case LW_OP_IFF:
        return holds(t, r, expr->args[0], state) == holds(t, r, expr->args[1], state);
    default:
        return until_holds(t, r, expr, state) ==
               (expr->op == LW_OP_EVENTUALLY || expr->op == LW_OP_UNTIL);
    }
}

static double sum_runs(const trial *t, run r, const lw_expr *formula, uint32_t state)
{
    if (state >= LOOP) {
        r.next[LOOP] = LOOP + 1;
        r.next[LOOP + 1] = LOOP;
        return holds(t, &r, formula, 0);
    }
    const lw_mdp *mdp = &t->model.rows.mdp;
    double sum = 0;
    LW_FOREACH_ENTRY (e, mdp, state) {
        r.next[state] = mdp->target[e];
        sum += lw_weights_values(mdp->weights)[lw_entry_weight(mdp, e)] *
               sum_runs(t, r, formula, mdp->target[e]);
    }
    return sum;
}

static lw_set *atom_states(void *user, const lw_expr *atom, lw_error *err)
{
    const trial *t = user;
    return lw_set_copy(test_context, t->atoms[atom->index % ATOMS], STATES, err);
}

static bool step_range(void *user, const lw_expr *temporal, lw_step_range *range, lw_error *err)
{
    (void)err;
    *range = ((const trial *)user)->ranges[temporal->index];
    return true;
}

/* From state 0. The bounds are NAN if there is no product. */
static lw_bounds solve(trial *t, lw_ltl_query query, lw_error *err)
{
    query.graph = t->model.graph;
    query.atom = atom_states;
    query.range = step_range;
    query.user = t;
    query.wanted = specimen_singleton(&t->model, 0);
    lw_product product;
    lw_objective objective = {0};
    lw_bounds result = {NAN, NAN};
    if (lw_ltl_product(&query, &product, &objective.measure, err)) {
        objective.goal = product.accepted;
        lw_rewards rewards;
        assert_ok(lw_product_rewards(&product, &t->model.rows.rewards, &rewards, err), err);
        const lw_rewards *earned = query.for_reward ? &rewards : NULL;
        lw_plan *plan = lw_plan_new(product.graph, &objective, earned, err);
        g_autofree lw_bounds *values = g_new(lw_bounds, product.mdp.state_count);
        assert_ok(plan && lw_plan_solve(plan, t->model.rows.mdp.weights, earned,
                                        &(lw_solve_options){0}, values, err),
                  err);
        result = values[product.start[0]];
        lw_plan_free(plan);
        lw_product_rewards_clear(&rewards);
    }
    lw_product_clear(&product);
    return result;
}

START_TEST(products_agree_with_the_meaning_on_runs)
{
    for (unsigned seed = 0; seed < 3000; seed++) {
        trial t;
        draw_chain(&t, seed);
        const lw_expr *formula = draw_formula(&t, 3);
        lw_error err;
        lw_ltl_query query = {.formula = formula, .direction = seed % 2, .for_runs = seed % 3 == 0};
        lw_bounds bounds = solve(&t, query, &err);
        ck_assert_msg(!isnan(bounds.lower), "seed %u: %s", seed, err.message);
        assert_encloses(bounds, sum_runs(&t, (run){{0}}, formula, 0), 0, seed);
        specimen_clear(&t.model);
    }
}

START_TEST(formulas_that_never_settle_have_limits)
{
    trial t;
    draw_chain(&t, 0);
    lw_ltl_query query = {.formula = make(&t, LW_OP_VARIABLE, NULL, NULL)};
    for (int i = 0; i < 13; i++)
        query.formula = make(&t, i % 2 ? LW_OP_ALWAYS : LW_OP_EVENTUALLY, query.formula, NULL);
    lw_error err;
    ck_assert(isnan(solve(&t, query, &err).lower));
    assert_error(&err, LW_UNSUPPORTED, "at most 12");
    query.must_settle = "here";
    ck_assert(isnan(solve(&t, query, &err).lower));
    assert_error(&err, LW_UNSUPPORTED, "neither safe nor co-safe is not supported here");
    specimen_clear(&t.model);
}

START_TEST(each_next_costs_a_step_and_a_breach_settles)
{
    trial t;
    draw_chain(&t, 0);
    lw_set_fill(t.atoms[0], STATES);
    for (uint32_t s = 0; s < STATES; s++)
        t.model.rows.rewards.state[s] = LW_WEIGHT_ONE;
    const lw_expr *truth = make(&t, LW_OP_VARIABLE, NULL, NULL);
    const lw_expr *twice = make(&t, LW_OP_NEXT, make(&t, LW_OP_NEXT, truth, NULL), NULL);
    lw_error err;
    lw_ltl_query query = {.formula = twice, .for_reward = true};
    assert_encloses(solve(&t, query, &err), 2, 0, 0);
    query.keep = specimen_singleton(&t.model, 0);
    assert_encloses(solve(&t, query, &err), 1, 0, 0);
    query.breach = LW_BREACH_MOST;
    assert_encloses(solve(&t, query, &err), INFINITY, 0, 0);

    query.formula = make(&t, LW_OP_ALWAYS, truth, NULL);
    ck_assert(isnan(solve(&t, query, &err).lower));
    ck_assert_int_eq(err.status, LW_BAD_INPUT);
    query.for_reward = false;
    assert_encloses(solve(&t, query, &err), 1, 0, 0);
    query.breach = LW_BREACH_LEAST;
    assert_encloses(solve(&t, query, &err), 0, 0, 0);
    specimen_clear(&t.model);
}

/* G F<=k a must remember only its oldest deadline. */
START_TEST(overlapping_deadlines_stay_small)
{
    trial t;
    draw_chain(&t, 0);
    t.atoms[0] = specimen_singleton(&t.model, 0);
    const lw_expr *soon = make(&t, LW_OP_EVENTUALLY, make(&t, LW_OP_VARIABLE, NULL, NULL), NULL);
    t.ranges[soon->index].to = 20000;
    lw_error err;
    assert_encloses(solve(&t, (lw_ltl_query){.formula = make(&t, LW_OP_ALWAYS, soon, NULL)}, &err),
                    0, 0, 0);
    specimen_clear(&t.model);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, products_agree_with_the_meaning_on_runs);
    tcase_add_test(tests, formulas_that_never_settle_have_limits);
    tcase_add_test(tests, each_next_costs_a_step_and_a_breach_settles);
    tcase_add_test(tests, overlapping_deadlines_stay_small);
}
