/* Z3 is asked only about a state that neither an earlier solution nor an earlier refutation
 * covers. */
#include "faults/equation.h"

#include "faults/smt.h"
#include "solve/solve.h"

/* Z3 allocates for itself, so the memory budget is charged an estimate. */
enum { SOLVER_BYTES = 24 << 20, BYTES_PER_UNKNOWN = 8 << 10, BYTES_PER_CHECK = 1 << 10 };
/* The effort of a check, and of one that Z3 gives up. */
enum { CHECK_EFFORT = 512, EFFORT_PER_UNKNOWN = 8, VAIN_EFFORT = 1 << 20 };

/* The processes in a local state are at least `amount`, or at most. */
typedef struct {
    uint32_t local, amount;
    bool at_most;
} limit;

/* What a state says of a local state. */
typedef struct {
    uint32_t least, most;
} span;

struct lw_equation {
    const lw_locals *locals;
    const lw_claim *claim;
    lw_effort *effort;
    size_t charged;
    lw_smt *smt;
    lw_term *amounts;      /* by local state */
    GHashTable *limits;    /* by switch */
    lw_term *empty;        /* the switch for an empty local state */
    GPtrArray *refuted;    /* arrays of limits that no solution meets */
    GHashTable *solutions; /* by their occupied local states: the amounts there, end to end */
    /* The state in hand. */
    span *spans;
    GArray *occupied;
    GPtrArray *switches;
};

static uint64_t size_of(const lw_locals *locals)
{
    return (uint64_t)locals->count + locals->result_count;
}

bool lw_equation_fits(lw_templates *templates, bool *fits, lw_error *err)
{
    const lw_locals *locals = templates->locals;
    while (locals->expanded_count < locals->count && size_of(locals) <= LW_MAX_EQUATION)
        if (!lw_templates_expand(templates, locals->expanded_count + 1, err))
            return false;
    *fits = size_of(locals) <= LW_MAX_EQUATION;
    return true;
}

static bool is_agent(const lw_locals *locals, uint32_t local)
{
    return locals->items[local].role < locals->swarm->type_count;
}

/* A list of terms for each of some keys. */
static GPtrArray *new_lists(uint32_t count)
{
    GPtrArray *lists = g_ptr_array_new_full(count, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = 0; i < count; i++)
        g_ptr_array_add(lists, g_ptr_array_new());
    return lists;
}

static void add_to(GPtrArray *lists, uint32_t key, lw_term term)
{
    g_ptr_array_add(lists->pdata[key], (void *)term);
}

/* Agents make an agent-environment action as often as the environment does. */
static void count_moves(const lw_equation *self, GPtrArray *gains, GPtrArray *losses)
{
    const lw_locals *locals = self->locals;
    const lw_swarm *swarm = locals->swarm;
    g_autoptr(GPtrArray) sides = new_lists(2 * swarm->action_count);
    for (uint32_t local = 0; local < locals->count; local++) {
        const lw_move *first = &locals->moves[locals->items[local].first_move];
        for (const lw_move *move = first; move < first + locals->items[local].move_count; move++) {
            for (uint32_t r = 0; r < move->result_count; r++) {
                lw_term times = lw_smt_natural(self->smt);
                add_to(losses, local, times);
                add_to(gains, locals->results[move->first_result + r].target, times);
                add_to(sides, 2 * move->action + is_agent(locals, local), times);
            }
        }
    }
    for (size_t action = 1; action < swarm->action_count; action++)
        if (swarm->kinds[action] == LW_AGENT_ENVIRONMENT)
            lw_smt_assert(self->smt,
                          lw_smt_equal(self->smt, lw_smt_sum(self->smt, sides->pdata[2 * action]),
                                       lw_smt_sum(self->smt, sides->pdata[2 * action + 1])));
}

/* No move changes a role or `faulty`, so the sizes and the quota are about the initial numbers. */
static void count_starts(const lw_equation *self, const lw_templates *templates, lw_quota quota,
                         GPtrArray *gains)
{
    lw_smt *smt = self->smt;
    uint32_t type_count = self->locals->swarm->type_count;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GPtrArray) faulty = g_ptr_array_new();
    for (uint32_t role = 0; role < type_count; role++) {
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (int flag = 0; flag < 2 && templates->starts[role][flag] != LW_NONE; flag++) {
            lw_term number = lw_smt_natural(smt);
            add_to(gains, templates->starts[role][flag], number);
            g_ptr_array_add(own, (void *)number);
            if (flag)
                g_ptr_array_add(faulty, (void *)number);
        }
        lw_smt_assert(smt, lw_smt_at_most(smt, lw_smt_small(smt, self->claim->least[role]),
                                          lw_smt_sum(smt, own)));
        g_ptr_array_extend(all, own, NULL, NULL);
    }
    add_to(gains, templates->starts[type_count][false], lw_smt_small(smt, 1));
    lw_term amount = lw_smt_small(smt, quota.amount), total = lw_smt_sum(smt, faulty);
    lw_smt_assert(smt, quota.ratio ? lw_smt_at_most(smt, lw_smt_product(smt, amount, total),
                                                    lw_smt_sum(smt, all))
                                   : lw_smt_at_most(smt, total, amount));
}

static lw_term switch_for(const lw_equation *self, limit bound)
{
    lw_term amount = self->amounts[bound.local], number = lw_smt_small(self->smt, bound.amount);
    lw_term found =
        lw_smt_switch(self->smt, bound.at_most ? lw_smt_at_most(self->smt, amount, number)
                                               : lw_smt_at_most(self->smt, number, amount));
    if (!g_hash_table_contains(self->limits, found))
        g_hash_table_insert(self->limits, (void *)found, g_memdup2(&bound, sizeof bound));
    return found;
}

static void state_equation(lw_equation *self, const lw_templates *templates, lw_quota quota)
{
    lw_smt *smt = self->smt;
    g_autoptr(GPtrArray) gains = new_lists(self->locals->count);
    g_autoptr(GPtrArray) losses = new_lists(self->locals->count);
    count_starts(self, templates, quota, gains);
    count_moves(self, gains, losses);
    for (uint32_t local = 0; local < self->locals->count; local++) {
        self->amounts[local] = lw_smt_natural(smt);
        lw_term balance = lw_smt_difference(smt, lw_smt_sum(smt, gains->pdata[local]),
                                            lw_smt_sum(smt, losses->pdata[local]));
        lw_smt_assert(smt, lw_smt_equal(smt, self->amounts[local], balance));
        self->empty[local] = switch_for(self, (limit){local, 0, true});
    }
}

static bool charge(lw_equation *self, size_t bytes, lw_error *err)
{
    if (!lw_memory_charge(self->locals->swarm->context, bytes, err))
        return false;
    self->charged += bytes;
    return true;
}

lw_equation *lw_equation_new(const lw_templates *templates, const lw_claim *claim, lw_quota quota,
                             lw_effort *effort, lw_error *err)
{
    const lw_locals *locals = templates->locals;
    lw_equation *self = g_new(lw_equation, 1);
    *self = (lw_equation){
        .locals = locals,
        .claim = claim,
        .effort = effort,
        .amounts = g_new(lw_term, locals->count),
        .limits = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .empty = g_new(lw_term, locals->count),
        .refuted = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .solutions =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                  (GDestroyNotify)g_array_unref),
        .spans = g_new(span, locals->count),
        .occupied = g_array_new(false, false, sizeof(uint32_t)),
        .switches = g_ptr_array_new(),
    };
    if (!charge(self, SOLVER_BYTES + size_of(locals) * BYTES_PER_UNKNOWN, err) ||
        !(self->smt = lw_smt_new(err))) {
        lw_equation_free(self);
        return NULL;
    }
    state_equation(self, templates, quota);
    return self;
}

void lw_equation_free(lw_equation *equation)
{
    if (!equation)
        return;
    lw_memory_refund(equation->locals->swarm->context, equation->charged);
    lw_smt_free(equation->smt);
    g_free(equation->amounts);
    g_hash_table_unref(equation->limits);
    g_free(equation->empty);
    g_ptr_array_unref(equation->refuted);
    g_hash_table_unref(equation->solutions);
    g_free(equation->spans);
    g_array_unref(equation->occupied);
    g_ptr_array_unref(equation->switches);
    g_free(equation);
}

static void take_state(lw_equation *self, const lw_census *census, uint32_t many)
{
    memset(self->spans, 0, self->locals->count * sizeof *self->spans);
    for (uint32_t i = 0; i <= self->claim->tracked_count; i++)
        self->spans[census->individuals[i]].most = ++self->spans[census->individuals[i]].least;
    for (uint32_t g = 0; g < census->group_count; g++) {
        span *at = &self->spans[census->groups[g].local];
        at->least += census->groups[g].count;
        at->most = census->groups[g].count == many ? UINT32_MAX : at->least;
    }
    g_array_set_size(self->occupied, 0);
    for (uint32_t local = 0; local < self->locals->count; local++)
        if (self->spans[local].least)
            g_array_append_val(self->occupied, local);
}

static bool is_refuted(const lw_equation *self)
{
    for (guint r = 0; r < self->refuted->len; r++) {
        const GArray *core = self->refuted->pdata[r];
        guint met = 0;
        for (; met < core->len; met++) {
            limit bound = g_array_index(core, limit, met);
            span at = self->spans[bound.local];
            if (bound.at_most ? at.most > bound.amount : at.least < bound.amount)
                break;
        }
        if (met == core->len)
            return true;
    }
    return false;
}

static GArray *solutions_here(const lw_equation *self)
{
    g_autoptr(GBytes) key =
        g_bytes_new(self->occupied->data, self->occupied->len * sizeof(uint32_t));
    GArray *found = g_hash_table_lookup(self->solutions, key);
    if (!found) {
        found = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(self->solutions, g_steal_pointer(&key), found);
    }
    return found;
}

static bool is_solved(const lw_equation *self, const GArray *solutions)
{
    guint width = self->occupied->len;
    for (guint first = 0; first < solutions->len; first += width) {
        guint met = 0;
        for (; met < width; met++) {
            span at = self->spans[g_array_index(self->occupied, uint32_t, met)];
            uint32_t amount = g_array_index(solutions, uint32_t, first + met);
            if (amount < at.least || amount > at.most)
                break;
        }
        if (met == width)
            return true;
    }
    return false;
}

/* Asks whether the state in hand has a solution, in which `extra` is on unless it is NULL. */
static bool ask(lw_equation *self, lw_term extra, lw_verdict *satisfiable, lw_error *err)
{
    g_ptr_array_set_size(self->switches, 0);
    for (uint32_t local = 0; local < self->locals->count; local++) {
        span at = self->spans[local];
        if (at.least)
            g_ptr_array_add(self->switches, (void *)switch_for(self, (limit){local, at.least, 0}));
        if (at.most != UINT32_MAX && is_agent(self->locals, local))
            g_ptr_array_add(self->switches,
                            (void *)(at.most ? switch_for(self, (limit){local, at.most, true})
                                             : self->empty[local]));
    }
    if (extra)
        g_ptr_array_add(self->switches, (void *)extra);
    return lw_effort_spend(self->effort, CHECK_EFFORT + size_of(self->locals) * EFFORT_PER_UNKNOWN,
                           err) &&
           charge(self, BYTES_PER_CHECK, err) && lw_keep_going(self->locals->swarm->context, err) &&
           lw_smt_check(self->smt, self->switches, satisfiable, err) &&
           (*satisfiable != LW_UNDECIDED || lw_effort_spend(self->effort, VAIN_EFFORT, err));
}

static bool remember_refutation(const lw_equation *self, lw_error *err)
{
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    if (!lw_smt_core(self->smt, switches, err))
        return false;
    GArray *core = g_array_new(false, false, sizeof(limit));
    for (guint i = 0; i < switches->len; i++)
        g_array_append_vals(core, g_hash_table_lookup(self->limits, switches->pdata[i]), 1);
    g_ptr_array_add(self->refuted, core);
    return true;
}

bool lw_equation_admits(lw_equation *equation, const lw_census *census, uint32_t many,
                        bool *possible, lw_error *err)
{
    take_state(equation, census, many);
    *possible = !is_refuted(equation);
    if (!lw_effort_spend(equation->effort, (equation->locals->count + equation->refuted->len) / 16,
                         err))
        return false;
    GArray *solutions = *possible ? solutions_here(equation) : NULL;
    if (!solutions || is_solved(equation, solutions))
        return true;
    lw_verdict satisfiable;
    if (!ask(equation, NULL, &satisfiable, err))
        return false;
    for (guint i = 0; satisfiable == LW_HOLDS && i < equation->occupied->len; i++) {
        uint32_t amount = lw_smt_value(
            equation->smt, equation->amounts[g_array_index(equation->occupied, uint32_t, i)]);
        g_array_append_val(solutions, amount);
    }
    *possible = satisfiable != LW_FAILS;
    return *possible || remember_refutation(equation, err);
}

typedef struct {
    const lw_equation *equation;
    lw_atoms *atoms;
    lw_error *err;
} translator;

static const void *negate(void *self, const void *term)
{
    return lw_smt_not(((translator *)self)->equation->smt, term);
}

static const void *conjoin(void *self, const void *left, const void *right)
{
    return lw_smt_and(((translator *)self)->equation->smt, left, right);
}

static const void *inequality(void *self, const lw_atom *atom, const lw_number *factors)
{
    const translator *in = self;
    const lw_locals *locals = in->equation->locals;
    lw_smt *smt = in->equation->smt;
    g_autoptr(GPtrArray) terms = g_ptr_array_new();
    for (uint32_t c = 0; c <= atom->count_count; c++) {
        lw_term term = lw_smt_number(smt, mpq_numref(factors[c].value));
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        for (uint32_t place = 0; c < atom->count_count && place < locals->agent_count; place++) {
            uint32_t local = locals->agent_locals[place];
            bool counted = false;
            if (!lw_atoms_counts(in->atoms, atom->first_count + c, local, &counted, in->err))
                return NULL;
            if (counted)
                g_ptr_array_add(members, (void *)in->equation->amounts[local]);
        }
        if (c < atom->count_count)
            term = lw_smt_product(smt, term, lw_smt_sum(smt, members));
        g_ptr_array_add(terms, (void *)term);
    }
    return lw_smt_at_most(smt, lw_smt_small(smt, 0), lw_smt_sum(smt, terms));
}

bool lw_equation_entails(lw_equation *equation, const lw_census *census, uint32_t many,
                         lw_atoms *atoms, const lw_atom *atom, bool *certain, lw_error *err)
{
    lw_smt *smt = equation->smt;
    lw_algebra terms = {&(translator){equation, atoms, err},
                        lw_smt_truth(smt, true),
                        lw_smt_truth(smt, false),
                        negate,
                        conjoin,
                        inequality};
    lw_term condition = lw_atom_interpret(atoms, atom, census->individuals, &terms, err);
    if (!condition && lw_smt_intact(smt, err))
        return false;
    take_state(equation, census, many);
    lw_verdict refutable;
    if (!ask(equation, lw_smt_switch(smt, lw_smt_not(smt, condition)), &refutable, err))
        return false;
    *certain = refutable == LW_FAILS;
    return true;
}
