/* Random games against brute force over pairs of a state and the budget left. */
#include "chance.h"
#include "language/scope.h"
#include "oracles/games/formats/formats.h"
#include "oracles/games/query.h"
#include "oracles/games/solve/checker.h"
#include "oracles/games/solve/minimal.h"
#include "oracles/games/solve/witness.h"
#include "suite.h"

enum { MOST_STATES = 8, MOST_AGENTS = 3, MOST_RESOURCES = 3, MOST_EDGES = 128, MOST_BUDGETS = 144 };

typedef struct {
    int source, target;
    unsigned joint; /* a bit per agent: action A or B */
    int cost[MOST_AGENTS][MOST_RESOURCES];
} edge;

typedef unsigned states; /* a bit each */

typedef struct {
    GRand *random;
    int state_count, agents, resources, edge_count;
    int radix, budget_count; /* a budget is a number with a digit per resource */
    bool split;
    edge edges[MOST_EDGES];
    states p, q;
} sample;

static int payers(const sample *game)
{
    return game->split ? game->agents : 1;
}

static void add_edges(sample *game, int source, int free_share)
{
    unsigned certain = (unsigned)below(game->random, 1 << game->agents);
    for (unsigned joint = 0; joint < 1U << game->agents; joint++) {
        if (joint != certain && below(game->random, 4) == 0)
            continue;
        edge move = {source, below(game->random, game->state_count), .joint = joint};
        if (below(game->random, 100) >= free_share)
            for (int payer = 0; payer < payers(game); payer++)
                for (int r = 0; r < game->resources; r++)
                    move.cost[payer][r] = below(game->random, 2) * below(game->random, 4);
        game->edges[game->edge_count++] = move;
        move.target = below(game->random, game->state_count);
        if (below(game->random, 8) == 0)
            game->edges[game->edge_count++] = move;
    }
}

static sample make_game(GRand *random)
{
    sample game = {.random = random, .budget_count = 1};
    game.state_count = 1 + below(game.random, MOST_STATES);
    game.agents = 1 + below(game.random, MOST_AGENTS);
    game.resources = 1 + below(game.random, MOST_RESOURCES);
    game.radix = game.resources < 3 ? 12 : 5;
    for (int r = 0; r < game.resources; r++)
        game.budget_count *= game.radix;
    game.split = below(game.random, 2);
    int free_share = below(game.random, 70);
    for (int state = 0; state < game.state_count; state++) {
        add_edges(&game, state, free_share);
        game.p |= (states)(below(game.random, 8) > 0) << state;
        game.q |= (states)(below(game.random, 4) == 0) << state;
    }
    return game;
}

static void write_joint(GString *out, const sample *game, const edge *move, const char *separator)
{
    for (int agent = 0; agent < game->agents; agent++)
        g_string_append_printf(out, "%s%c", agent ? separator : "", "AB"[move->joint >> agent & 1]);
}

static char *as_matrix(const sample *game)
{
    GString *out = g_string_new("Transition\n");
    for (int cell = 0; cell < game->state_count * game->state_count; cell++) {
        size_t start = out->len;
        for (const edge *move = game->edges; move < game->edges + game->edge_count; move++) {
            if (move->source * game->state_count + move->target != cell)
                continue;
            g_string_append(out, out->len > start ? "," : "");
            write_joint(out, game, move, cell % 2 ? "|" : "");
        }
        g_string_append(out, out->len > start ? "" : "0");
        g_string_append_c(out, (cell + 1) % game->state_count ? ' ' : '\n');
    }
    g_string_append_printf(out, "Costs_for_actions%s\n", game->split ? "_split" : "");
    for (const edge *move = game->edges; move < game->edges + game->edge_count; move++) {
        write_joint(out, game, move, "");
        g_string_append_printf(out, " s%d", move->source);
        for (int r = 0; r < game->resources; r++)
            for (int payer = 0; payer < payers(game); payer++)
                g_string_append_printf(out, "%c%d", payer ? ',' : "$:"[r > 0],
                                       move -> cost[payer][r]);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "Name_State\n");
    for (int state = 0; state < game->state_count; state++)
        g_string_append_printf(out, "s%d ", state);
    g_string_append(out, "\nInitial_State\ns0\nAtomic_propositions\np q\nLabelling\n");
    for (int state = 0; state < game->state_count; state++)
        g_string_append_printf(out, "%u %u\n", game->p >> state & 1, game->q >> state & 1);
    g_string_append_printf(out, "Number_of_agents\n%d\n", game->agents);
    return g_string_free(out, FALSE);
}

/* Half of the games go through the line format as well. */
static char *as_text(const sample *game)
{
    g_autofree char *matrix = as_matrix(game);
    if (below(game->random, 2))
        return g_steal_pointer(&matrix);
    lw_error err;
    g_autoptr(lw_game) read = lw_game_read(test_context, "random", matrix, &err);
    assert_ok(read, &err);
    return lw_game_write_lines(read, &err);
}

/* --- Brute force --- */

typedef struct {
    unsigned coalition;
    char op; /* X, G or U */
    states left, right;
    bool priced;
    states wins[MOST_BUDGETS];
} contest;

static int digit(const sample *game, int budget, int resource)
{
    while (resource--)
        budget /= game->radix;
    return budget % game->radix;
}

/* The budget after a move, or -1. */
static int pay(const sample *game, const contest *c, const edge *move, int budget)
{
    int left = 0;
    for (int r = game->resources; c->priced && r-- > 0;) {
        int amount = digit(game, budget, r);
        for (int payer = 0; payer < payers(game); payer++)
            if (!game->split || c->coalition >> payer & 1)
                amount -= move->cost[payer][r];
        if (amount < 0)
            return -1;
        left = left * game->radix + amount;
    }
    return left;
}

static states step(const sample *game, const contest *c, int budget)
{
    unsigned offered[MOST_STATES] = {0};
    unsigned refuted[MOST_STATES] = {0};
    for (const edge *move = game->edges; move < game->edges + game->edge_count; move++) {
        int left = pay(game, c, move, budget);
        offered[move->source] |= 1U << (move->joint & c->coalition);
        if (left < 0 || !((c->op == 'X' ? c->right : c->wins[left]) >> move->target & 1))
            refuted[move->source] |= 1U << (move->joint & c->coalition);
    }
    states result = 0;
    for (int state = 0; state < game->state_count; state++)
        result |= (states)(offered[state] != refuted[state]) << state;
    return result;
}

/* Paying only leads to budgets with lower numbers, which are done by then. */
static void brute_force(const sample *game, contest *c, int last_budget)
{
    for (int budget = 0; budget <= last_budget; budget++) {
        states *wins = &c->wins[budget];
        *wins = c->right;
        for (states before = ~*wins; before != *wins;) {
            before = *wins;
            states next = step(game, c, budget);
            *wins = c->op == 'X' ? next : c->op == 'G' ? *wins & next : *wins | (c->left & next);
        }
    }
}

static contest write_team(GString *out, const sample *game)
{
    contest c = {1U + (unsigned)below(game->random, (1 << game->agents) - 1),
                 "XGGUU"[below(game->random, 5)], .priced = true};
    char separator = '<';
    for (int agent = 0; agent < game->agents; agent++) {
        if (c.coalition >> agent & 1) {
            g_string_append_printf(out, "%c%d", separator, agent + 1);
            separator = ',';
        }
    }
    g_string_append_c(out, '>');
    return c;
}

static void write_budget(GString *out, const sample *game, int budget)
{
    for (int r = 0; r < game->resources; r++)
        g_string_append_printf(out, "%c%d", r ? ',' : '<', digit(game, budget, r));
    g_string_append_c(out, '>');
}

static void write_plain_goal(GString *out, const sample *game, contest *c)
{
    g_string_append(out, c->op == 'U' ? " p U q" : c->op == 'G' ? "G p" : "X p");
    c->left = game->p;
    c->right = c->op == 'U' ? game->q : game->p;
}

/* Writes a random formula, and returns where it holds. */
static states write_formula(GString *out, const sample *game, int depth)
{
    states all = (1U << game->state_count) - 1;
    int kind = depth ? 2 + below(game->random, 8) : below(game->random, 2);
    if (kind < 2) {
        g_string_append(out, kind ? "p" : "q");
        return kind ? game->p : game->q;
    }
    states result;
    g_string_append_c(out, '(');
    if (kind == 2) {
        g_string_append_c(out, '!');
        result = ~write_formula(out, game, depth - 1);
    } else if (kind < 6) {
        states left = write_formula(out, game, depth - 1);
        g_string_append(out, kind == 3 ? " && " : kind == 4 ? " || " : " -> ");
        states right = write_formula(out, game, below(game->random, depth));
        result = kind == 3 ? left & right : kind == 4 ? left | right : ~left | right;
    } else {
        contest c = write_team(out, game);
        c.priced = below(game->random, 4);
        int budget = c.priced ? below(game->random, game->budget_count) : 0;
        if (c.priced)
            write_budget(out, game, budget);
        c.left = c.op == 'U' ? write_formula(out, game, below(game->random, depth)) : 0;
        g_string_append_printf(out, " %c ", c.op);
        c.right = write_formula(out, game, depth - 1);
        brute_force(game, &c, budget);
        result = c.wins[budget];
    }
    g_string_append_c(out, ')');
    return result & all;
}

static lw_game_query *read_question(const char *text, const char *formula)
{
    lw_error err;
    lw_query query = {"random", .properties = (const char *[]){formula, NULL}};
    lw_game_query *asked = lw_game_query_open(test_context, &query, text, &err);
    ck_assert_msg(asked, "%s: %s", formula, err.message);
    return asked;
}

static const lw_atl *formula_of(const lw_game_query *asked)
{
    return asked->formulas->pdata[0];
}

static lw_atl_checker *check_first(lw_game_query *asked, uint32_t focus)
{
    lw_error err;
    lw_atl_checker *checker = lw_atl_checker_new(&asked->coalitions, formula_of(asked), focus);
    assert_ok(lw_atl_checker_evaluate(checker, formula_of(asked)->amounts, &err), &err);
    return checker;
}

static states root_states(const lw_game_query *asked, const lw_atl_checker *checker)
{
    return (states)*lw_atl_checker_states(checker, formula_of(asked)->node_count - 1);
}

START_TEST(nested_formulas_hold_where_brute_force_says)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1500; round++) {
        sample game = make_game(random);
        g_autofree char *text = as_text(&game);
        g_autoptr(GString) formula = g_string_new(NULL);
        states expected = write_formula(formula, &game, 1 + round % 3);
        g_autoptr(lw_game_query) asked = read_question(text, formula->str);
        g_autoptr(lw_atl_checker) everywhere = check_first(asked, LW_NONE);
        g_autoptr(lw_atl_checker) focused = check_first(asked, 0);
        ck_assert_msg(root_states(asked, everywhere) == expected &&
                          (root_states(asked, focused) & 1) == (expected & 1),
                      "round %d: %s", round, formula->str);
    }
}
END_TEST

static contest write_open_contest(GString *out, const sample *game)
{
    contest c = write_team(out, game);
    for (int r = 0; r < game->resources; r++)
        g_string_append_printf(out, "%cb%d", r ? ',' : '<', r);
    g_string_append_c(out, '>');
    write_plain_goal(out, game, &c);
    brute_force(game, &c, game->budget_count - 1);
    return c;
}

static bool is_covered(const sample *game, const uint64_t *rows, size_t count, int budget)
{
    uint64_t amounts[MOST_RESOURCES];
    for (int r = 0; r < game->resources; r++)
        amounts[r] = (uint64_t)digit(game, budget, r);
    for (size_t i = 0; i < count; i++)
        if (lw_budget_at_most(&rows[i * game->resources], amounts, game->resources))
            return true;
    return false;
}

START_TEST(the_least_budgets_cover_just_those_that_win)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int rich_fronts = 0;
    for (int round = 0; round < 1500; round++) {
        sample game = make_game(random);
        g_autofree char *text = as_text(&game);
        g_autoptr(GString) formula = g_string_new(NULL);
        contest first = write_open_contest(formula, &game);
        contest second = first;
        if (round % 4 < 2) {
            g_string_append(formula, round % 2 ? " && " : " || ");
            second = write_open_contest(formula, &game);
        }
        g_autoptr(lw_game_query) asked = read_question(text, formula->str);
        lw_error err;
        size_t count;
        LW_AUTO uint64_t *rows =
            lw_atl_minimal(&asked->coalitions, formula_of(asked), &count, &err);
        assert_ok(rows, &err);
        bool right = true;
        for (int b = 0; b < game.budget_count; b++) {
            states wins =
                round % 2 ? first.wins[b] & second.wins[b] : first.wins[b] | second.wins[b];
            right &= is_covered(&game, rows, count, b) == (wins & 1);
        }
        for (size_t i = 0; i < count * count; i++)
            right &= i / count == i % count ||
                     !lw_budget_at_most(&rows[i / count * game.resources],
                                        &rows[i % count * game.resources], game.resources);
        ck_assert_msg(right, "round %d: %s", round, formula->str);
        rich_fronts += count > 1;
    }
    ck_assert_int_gt(rich_fronts, 50);
}
END_TEST

START_TEST(a_judge_that_is_asked_again_forgets_what_has_changed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 200; round++) {
        sample game = make_game(random);
        g_autofree char *text = as_text(&game);
        g_autoptr(GString) inner_text = g_string_new(NULL);
        contest inner = write_open_contest(inner_text, &game);
        g_autoptr(GString) formula = g_string_new(NULL);
        contest outer = write_open_contest(formula, &game);
        g_string_truncate(formula, formula->len - 1);
        g_string_append(formula, inner_text->str);
        lw_error err;
        g_autoptr(lw_game_query) asked = read_question(text, "true");
        const lw_atl *parsed = lw_atl_parse_one(lw_model_arena(asked->scope), asked->game,
                                                formula->str, LW_NOWHERE, &err);
        g_autoptr(lw_atl_checker) checker = lw_atl_checker_new(&asked->coalitions, parsed, LW_NONE);
        int budgets[2] = {0, 0};
        for (int again = 0; again < 10; again++) {
            budgets[below(game.random, 2)] = below(game.random, game.budget_count);
            uint64_t amounts[2 * MOST_RESOURCES];
            for (int i = 0; i < 2 * game.resources; i++)
                amounts[i] =
                    (uint64_t)digit(&game, budgets[i / game.resources], i % game.resources);
            outer.right = inner.wins[budgets[1]];
            brute_force(&game, &outer, budgets[0]);
            assert_ok(lw_atl_checker_evaluate(checker, amounts, &err), &err);
            ck_assert_uint_eq(*lw_atl_checker_states(checker, parsed->node_count - 1),
                              outer.wins[budgets[0]]);
        }
    }
}
END_TEST

/* --- Plays are checked against the sample's own edges. --- */

static unsigned joint_of(const lw_game *game, const lw_edge *move)
{
    const uint32_t *actions = lw_catalog_item(&game->joints, move->joint);
    unsigned joint = 0;
    for (uint32_t agent = 0; agent < game->agent_count; agent++)
        joint |= (unsigned)(*lw_catalog_name(&game->actions, actions[agent]) == 'B') << agent;
    return joint;
}

static int budget_at(const sample *game, const lw_game_witness *witness, uint32_t position)
{
    int budget = 0;
    for (uint32_t r = witness->coalition->resource_count; r-- > 0;)
        budget = budget * game->radix + (int)lw_game_witness_position(witness, position)->left[r];
    return budget;
}

static bool takes(const sample *game, const contest *c, const lw_game_witness *witness,
                  uint32_t from, const edge *move)
{
    for (guint i = 0; i < witness->steps->len; i++) {
        lw_game_witness_step taken = g_array_index(witness->steps, lw_game_witness_step, i);
        const lw_edge *real =
            &witness->coalition->game->edges[witness->coalition->edge[taken.outcome]];
        if (taken.from != from || (int)real->target != move->target ||
            joint_of(witness->coalition->game, real) != move->joint)
            continue;
        int left = pay(game, c, move, budget_at(game, witness, from));
        return taken.to == LW_NONE
                   ? left < 0 && !witness->won
                   : budget_at(game, witness, taken.to) == left &&
                         lw_game_witness_position(witness, taken.to)->state == real->target;
    }
    return false;
}

/* A winner has a move all of whose outcomes are there; a loser has a reply to every move. */
static bool is_sound_at(const sample *game, const contest *c, const lw_game_witness *witness,
                        uint32_t from)
{
    const lw_position *position = lw_game_witness_position(witness, from);
    bool in_right = c->right >> position->state & 1;
    bool in_left = c->left >> position->state & 1;
    if (position->over)
        return in_right == witness->won && (c->op != 'U' || in_right || !in_left);
    unsigned taken = 0;
    unsigned left_out = 0;
    for (const edge *move = game->edges; move < game->edges + game->edge_count; move++)
        if (move->source == (int)position->state)
            *(takes(game, c, witness, from, move) ? &taken : &left_out) |=
                1U << (move->joint & c->coalition);
    return (c->op != 'G' || in_right) && (c->op != 'U' || (in_left && !in_right)) &&
           (witness->won ? taken & ~left_out : !(left_out & ~taken));
}

static bool circles(const lw_game_witness *witness)
{
    g_autofree uint32_t *depth = g_new0(uint32_t, witness->positions.count);
    for (bool deeper = true; deeper;) {
        deeper = false;
        for (guint i = 0; i < witness->steps->len; i++) {
            lw_game_witness_step taken = g_array_index(witness->steps, lw_game_witness_step, i);
            if (taken.to == LW_NONE || depth[taken.to] > depth[taken.from])
                continue;
            depth[taken.to] = depth[taken.from] + 1;
            deeper = true;
            if (depth[taken.to] > witness->positions.count)
                return true;
        }
    }
    return false;
}

START_TEST(strategies_win_and_replies_defeat)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 3000; round++) {
        sample game = make_game(random);
        g_autofree char *text = as_text(&game);
        g_autoptr(GString) formula = g_string_new(NULL);
        contest c = write_team(formula, &game);
        write_budget(formula, &game, below(game.random, game.budget_count));
        write_plain_goal(formula, &game, &c);
        g_autoptr(lw_game_query) asked = read_question(text, formula->str);
        g_autoptr(lw_atl_checker) checker = check_first(asked, LW_NONE);
        lw_atl_objective objective =
            lw_atl_checker_objective(checker, formula_of(asked)->node_count - 1);
        bool won = root_states(asked, checker) & 1;
        lw_error err;
        g_autoptr(lw_game_witness) witness =
            lw_game_witness_new(asked->game, c.coalition, objective, formula_of(asked)->amounts,
                                &(lw_set){1}, won, &err);
        assert_ok(witness, &err);
        c.priced = witness->coalition->resource_count;
        bool may_circle = c.op == (won ? 'G' : 'U');
        bool sound = may_circle || !circles(witness);
        for (uint32_t i = 0; !witness->cut && i < witness->positions.count; i++)
            sound &= is_sound_at(&game, &c, witness, i);
        ck_assert_msg(sound, "round %d: %s", round, formula->str);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, nested_formulas_hold_where_brute_force_says);
    tcase_add_test(tests, the_least_budgets_cover_just_those_that_win);
    tcase_add_test(tests, a_judge_that_is_asked_again_forgets_what_has_changed);
    tcase_add_test(tests, strategies_win_and_replies_defeat);
}
