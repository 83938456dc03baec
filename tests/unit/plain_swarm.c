#include "plain_swarm.h"

#include <string.h>

#include "chance.h"

enum { INJECTED = 3, FAULTY = 6 };
enum { RANDOM, STUCK, STUCK_AT, UP, DOWN, UPDATE, REPLACE, MODE_COUNT };

typedef struct {
    int mode, role, action; /* -1 for any action */
    int v, w;
} rule;

static bool may_give(rule fault, int old, int fresh, int value)
{
    bool gives[] = {true,
                    value == old,
                    value == fault.v && old == fault.v,
                    value == fresh + 1,
                    value == fresh - 1,
                    value == fault.v,
                    value == fault.w && fresh == fault.v};
    return value != fresh && gives[fault.mode];
}

static rule add_rule(plain_swarm *swarm, GRand *random)
{
    static const char *const names[] = {"random", "stuck",  "stuck_at", "up",
                                        "down",   "update", "replace"};
    rule fault = {.mode = below(random, MODE_COUNT)};
    fault.role = below(random, 5) ? below(random, swarm->role_count) : PLAIN_ENVIRONMENT;
    fault.action = below(random, 2) ? -1 : below(random, PLAIN_ACTIONS);
    fault.v = below(random, PLAIN_VALUES);
    fault.w = below(random, PLAIN_VALUES + 1);
    static const char *const variables[] = {"M0.x", "M1.x", "x_E"};
    g_string_append_printf(swarm->faults, "%s(%s", names[fault.mode], variables[fault.role]);
    if (fault.mode == STUCK_AT || fault.mode >= UPDATE)
        g_string_append_printf(swarm->faults, ", %d", fault.v);
    if (fault.mode == REPLACE)
        g_string_append_printf(swarm->faults, ", %d", fault.w);
    g_string_append_c(swarm->faults, ')');
    if (fault.action >= 0)
        g_string_append_printf(swarm->faults, " on a%d", fault.action);
    g_string_append(swarm->faults, ";\n");
    swarm->fallible[fault.role] = true;
    return fault;
}

static void add_command(plain_swarm *swarm, int role, int action, int old, int fresh,
                        const rule rules[2])
{
    g_string_append_printf(swarm->model, "[a%d] x=%d -> (x'=%d);\n", action, old, fresh);
    for (int local = old; local < PLAIN_LOCALS; local += PLAIN_VALUES) {
        int faulty = local / FAULTY * FAULTY;
        unsigned *targets = &swarm->moves[role][local][action];
        *targets |= 1U << (faulty + fresh);
        for (int k = 0; k < 2 * PLAIN_VALUES && (faulty || role == PLAIN_ENVIRONMENT); k++) {
            rule fault = rules[k % 2];
            if (fault.role == role && (fault.action < 0 || fault.action == action) &&
                may_give(fault, old, fresh, k / 2))
                *targets |= 1U << (faulty + INJECTED + k / 2);
        }
    }
}

/* Half the modules mostly move upwards, so that agents drain out of local states. */
static void add_module(plain_swarm *swarm, GRand *random, int role, const rule rules[2])
{
    g_string_append_printf(swarm->model, "%s module M%d\nx : [0..2] init 0;\n",
                           role == PLAIN_ENVIRONMENT ? "environment" : "agent", role);
    bool upwards = below(random, 2);
    for (int k = 0; k < PLAIN_ACTIONS * PLAIN_VALUES * 2; k++) {
        int action = k / 2 / PLAIN_VALUES, old = k / 2 % PLAIN_VALUES;
        int fresh = below(random, PLAIN_VALUES);
        int rarity = role == PLAIN_ENVIRONMENT && action < 2 ? 16 : 4;
        if (below(random, rarity) == 0 && (!upwards || fresh > old || action >= 4))
            add_command(swarm, role, action, old, fresh, rules);
    }
    g_string_append(swarm->model, "endmodule\n");
}

plain_swarm *plain_swarm_new(GRand *random)
{
    plain_swarm *swarm = g_new0(plain_swarm, 1);
    swarm->role_count = below(random, 3) ? 1 : 2;
    swarm->model = g_string_new(
        "asynchronous = {a0, a1} agentEnvironment = {a2, a3} globalSynchronous = {a4, a5}\n");
    swarm->faults = g_string_new("FaultInjection\n");
    rule rules[2];
    for (int r = 0; r < 2; r++)
        rules[r] = add_rule(swarm, random);
    g_string_append(swarm->faults, "end FaultInjection\n");
    for (int role = 0; role < swarm->role_count; role++)
        add_module(swarm, random, role, rules);
    add_module(swarm, random, PLAIN_ENVIRONMENT, rules);
    return swarm;
}

void plain_swarm_free(plain_swarm *swarm)
{
    g_string_free(swarm->model, TRUE);
    g_string_free(swarm->faults, TRUE);
    g_free(swarm);
}

typedef struct {
    const plain_swarm *swarm;
    plain_product *product;
    GHashTable *numbers;
} explorer;

static guint number_of(const explorer *self, unsigned state)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, GUINT_TO_POINTER(state)));
    if (!found) {
        found = g_array_append_val(self->product->states, state)->len;
        g_hash_table_insert(self->numbers, GUINT_TO_POINTER(state), GUINT_TO_POINTER(found));
    }
    return found - 1;
}

/* Moves the processes in `waiting` in every way. */
static void move(const explorer *self, unsigned state, unsigned waiting, plain_edge edge,
                 GArray *edges)
{
    if (!waiting) {
        edge.target = number_of(self, state);
        g_array_append_val(edges, edge);
        return;
    }
    int process = __builtin_ctz(waiting), local = plain_local(state, process);
    for (int to = 0; to < PLAIN_LOCALS; to++)
        if (self->swarm->moves[self->product->roles[process]][local][edge.action] >> to & 1)
            move(self, state ^ (unsigned)(local ^ to) << 4 * process, waiting & (waiting - 1), edge,
                 edges);
}

static GArray *edges_of(const explorer *self, guint number)
{
    GArray *edges = g_array_new(false, false, sizeof(plain_edge));
    int count = self->product->process_count;
    for (int action = 0; action < PLAIN_ACTIONS; action++) {
        for (int process = action / 2 == 1; process < (action / 2 == 2 ? 1 : count); process++) {
            unsigned movers[] = {1U << process, 1U << process | 1, (1U << count) - 1};
            move(self, g_array_index(self->product->states, unsigned, number), movers[action / 2],
                 (plain_edge){0, action, movers[action / 2]}, edges);
        }
    }
    if (edges->len == 0)
        g_array_append_vals(edges, &((plain_edge){number, -1, 0}), 1);
    return edges;
}

plain_product *plain_product_new(const plain_swarm *swarm, const unsigned *sizes, unsigned faulty)
{
    plain_product *product = g_new(plain_product, 1);
    *product = (plain_product){1,
                               {PLAIN_ENVIRONMENT},
                               0,
                               g_array_new(false, false, sizeof(unsigned)),
                               g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (int role = 0; role < swarm->role_count; role++)
        for (unsigned k = 0; k < sizes[role]; k++)
            product->roles[product->process_count++] = role;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    explorer self = {swarm, product, numbers};
    for (unsigned set = 0; set < 1U << product->process_count; set += 2) {
        unsigned state = 0, count = 0;
        for (int process = 1; process < product->process_count; process++) {
            bool chosen = set >> process & 1 && swarm->fallible[product->roles[process]];
            state |= (chosen ? (unsigned)FAULTY : 0) << 4 * process;
            count += chosen;
        }
        if (count <= faulty)
            number_of(&self, state);
    }
    product->initial_count = product->states->len;
    for (guint number = 0; number < product->states->len; number++)
        g_ptr_array_add(product->edges, edges_of(&self, number));
    return product;
}

void plain_product_free(plain_product *product)
{
    g_array_unref(product->states);
    g_ptr_array_unref(product->edges);
    g_free(product);
}

/* The last two need the index. Each is followed by its value. */
static const char *const atoms[] = {
    "x_E!=",
    "count(x=2)<=",
    "0!=count(x=0)-",
    "count(M0, x>0 & !faulty)>=",
    "2*count(injected)<count(true)+",
    "count(x=1)/2-count(faulty)<=0.5*",
    "!injected_E | count(x=1)=",
    "x_i!=",
    "faulty_i | injected_i | x_i=",
};

static bool atom_holds(const plain_product *product, unsigned state, int kind, int value)
{
    int with[PLAIN_VALUES] = {0}, moved = 0, injected = 0, faulty = 0;
    for (int process = 1; process < product->process_count; process++) {
        int local = plain_local(state, process);
        with[local % PLAIN_VALUES]++;
        moved += product->roles[process] == 0 && local % PLAIN_VALUES > 0 && local < FAULTY;
        injected += local % FAULTY >= INJECTED;
        faulty += local >= FAULTY;
    }
    int environment = plain_local(state, 0), own = plain_local(state, 1);
    bool holds[] = {environment % PLAIN_VALUES != value,
                    with[2] <= value,
                    with[0] != value,
                    moved >= value,
                    2 * injected < product->process_count - 1 + value,
                    with[1] - 2 * faulty <= value,
                    environment < INJECTED || with[1] == value,
                    own % PLAIN_VALUES != value,
                    own >= INJECTED || own == value};
    return holds[kind];
}

/* An atom of a negative kind is the literal `value`. */
static plain_formula *new_atom(int kind, int value)
{
    return g_memdup2(&(plain_formula){PLAIN_ATOM, kind, value, NULL, NULL}, sizeof(plain_formula));
}

plain_formula *plain_formula_new(GRand *random, int depth, bool indexed, GString *text)
{
    if (depth == 0) {
        int kind = below(random, G_N_ELEMENTS(atoms) - (indexed ? 0 : 2));
        int value = below(random, PLAIN_VALUES);
        g_string_append_printf(text, "(%s%d)", atoms[kind], value);
        return new_atom(kind, value);
    }
    static const struct {
        plain_op op;
        const char *before, *between, *after;
    } forms[] = {{PLAIN_AND, "(", " & ", ")"},          {PLAIN_OR, "(", " | ", ")"},
                 {PLAIN_UNTIL, "A [ ", " U ", " ]"},    {PLAIN_RELEASE, "A [ ", " R ", " ]"},
                 {PLAIN_UNTIL, "A [ F ", NULL, " ]"},   {PLAIN_UNTIL, "A [ F ", NULL, " ]"},
                 {PLAIN_RELEASE, "A [ G ", NULL, " ]"}, {PLAIN_RELEASE, "A [ G ", NULL, " ]"},
                 {PLAIN_KNOWS, "K(i, ", NULL, ")"},     {PLAIN_KNOWS, "K(i, ", NULL, ")"}};
    int form = below(random, G_N_ELEMENTS(forms) - (indexed ? 0 : 2));
    plain_formula *formula = g_new0(plain_formula, 1);
    formula->op = forms[form].op;
    g_string_append(text, forms[form].before);
    formula->left = forms[form].between
                        ? plain_formula_new(random, below(random, depth), indexed, text)
                        : new_atom(-1, formula->op == PLAIN_UNTIL);
    g_string_append(text, forms[form].between ? forms[form].between : "");
    formula->right = plain_formula_new(random, depth - 1, indexed, text);
    g_string_append(text, forms[form].after);
    return formula;
}

void plain_formula_free(plain_formula *formula)
{
    if (!formula)
        return;
    plain_formula_free(formula->left);
    plain_formula_free(formula->right);
    g_free(formula);
}

/* Adds to `set` the states of `through` that can reach it inside `through`. */
static void spread_back(const plain_product *product, const bool *through, bool *set)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (guint s = product->states->len; s-- > 0;) {
            const GArray *edges = product->edges->pdata[s];
            for (guint e = 0; through[s] && !set[s] && e < edges->len; e++)
                grown |= set[s] = set[g_array_index(edges, plain_edge, e).target];
        }
    }
}

/* Emerson and Lei: keeps the states that can, for each process, go on to an edge on which it moves
 * or is not enabled. */
static void keep_fair(const plain_product *product, bool *set)
{
    guint count = product->states->len;
    g_autofree bool *good = g_new(bool, count);
    for (int process = 0, calm = 0; calm < product->process_count; process++) {
        unsigned bit = 1U << process % product->process_count;
        for (guint s = 0; s < count; s++) {
            const GArray *edges = product->edges->pdata[s];
            unsigned enabled = 0, moving = 0;
            bool stays = false;
            for (guint e = 0; e < edges->len; e++) {
                plain_edge edge = g_array_index(edges, plain_edge, e);
                enabled |= edge.movers;
                moving |= set[edge.target] ? edge.movers : 0;
                stays |= set[edge.target];
            }
            good[s] = set[s] && stays && (moving | ~enabled) & bit;
        }
        spread_back(product, set, good);
        calm = memcmp(set, good, count) == 0 ? calm + 1 : 0;
        memcpy(set, good, count);
    }
}

static bool *failures(const plain_product *product, const plain_formula *formula)
{
    guint count = product->states->len;
    const unsigned *states = &g_array_index(product->states, unsigned, 0);
    bool *fails = g_new0(bool, count);
    if (formula->op == PLAIN_ATOM) {
        for (guint s = 0; s < count; s++)
            fails[s] = formula->kind < 0
                           ? !formula->value
                           : !atom_holds(product, states[s], formula->kind, formula->value);
        return fails;
    }
    g_autofree bool *left = failures(product, formula->left);
    g_autofree bool *right = failures(product, formula->right);
    bool doubts[PLAIN_LOCALS] = {0};
    for (guint s = 0; s < count; s++)
        doubts[plain_local(states[s], 1)] |= fails[s] = right[s];
    if (formula->op == PLAIN_UNTIL)
        keep_fair(product, fails);
    for (guint s = 0; s < count; s++) {
        bool by_op[] = {[PLAIN_AND] = left[s] || right[s],
                        [PLAIN_OR] = left[s] && right[s],
                        [PLAIN_KNOWS] = doubts[plain_local(states[s], 1)],
                        [PLAIN_UNTIL] = fails[s] || (left[s] && right[s]),
                        [PLAIN_RELEASE] = right[s]};
        fails[s] = by_op[formula->op];
    }
    if (formula->op >= PLAIN_UNTIL)
        spread_back(product, formula->op == PLAIN_UNTIL ? right : left, fails);
    return fails;
}

bool plain_holds(const plain_product *product, const plain_formula *formula)
{
    g_autofree bool *fails = failures(product, formula);
    return !memchr(fails, true, product->initial_count);
}
