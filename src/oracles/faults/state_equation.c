/* Z3 is asked only about a state that is new, and that no earlier unsatisfiable core covers. */
#include "oracles/faults/state_equation.h"

#include "oracles/faults/smt.h"
#include "solvers/solve.h"

/* Z3 allocates for itself, so the memory budget is charged an estimate. */
enum { SOLVER_BYTES = 24 << 20, BYTES_PER_UNKNOWN = 8 << 10, BYTES_PER_CHECK = 1 << 10 };
/* The effort of a check, and of one that Z3 gives up. */
enum { CHECK_EFFORT = 512, EFFORT_PER_UNKNOWN = 8, GIVING_UP_EFFORT = 1 << 20 };

/* The processes in a local state are at least `amount`, or at most. */
typedef struct {
    uint32_t local, amount;
    bool at_most;
} limit;

/* No solution meets these limits while `extra` is on. */
typedef struct {
    lw_term extra; /* may be NULL */
    GArray *limits;
} unsat_core;

/* What a state says of a local state. */
typedef struct {
    uint32_t least, most;
} count_range;

struct lw_state_equation {
    const lw_locals *locals;
    const lw_actlk *formula;
    lw_effort *effort;
    size_t charged;
    lw_smt *smt;
    lw_term *amounts;   /* by local state */
    GHashTable *limits; /* by assumption */
    GArray *cores;
    GHashTable *solved; /* the keys of the states that have a solution */
    /* The state in hand. */
    count_range *ranges;
    GPtrArray *assumptions;
};

static uint64_t size_of(const lw_locals *locals)
{
    return (uint64_t)locals->count + locals->result_count;
}

bool lw_state_equation_fits(lw_templates *templates, bool *fits, lw_error *err)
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
static void count_moves(const lw_state_equation *self, GPtrArray *gains, GPtrArray *losses)
{
    const lw_locals *locals = self->locals;
    const lw_swarm *swarm = locals->swarm;
    g_autoptr(GPtrArray) sides = new_lists(2 * swarm->action_count);
    for (uint32_t local = 0; local < locals->count; local++) {
        for (uint32_t m = 0; m < locals->items[local].move_count; m++) {
            const lw_local_move *move = &locals->moves[locals->items[local].first_move + m];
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
static void count_starts(const lw_state_equation *self, const lw_templates *templates,
                         lw_quota quota, GPtrArray *gains)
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
        lw_smt_assert(smt, lw_smt_at_most(smt, lw_smt_small(smt, self->formula->least[role]),
                                          lw_smt_sum(smt, own)));
        g_ptr_array_extend(all, own, NULL, NULL);
    }
    add_to(gains, templates->starts[type_count][false], lw_smt_small(smt, 1));
    lw_term amount = lw_smt_small(smt, quota.amount), total = lw_smt_sum(smt, faulty);
    lw_smt_assert(smt, quota.ratio ? lw_smt_at_most(smt, lw_smt_product(smt, amount, total),
                                                    lw_smt_sum(smt, all))
                                   : lw_smt_at_most(smt, total, amount));
}

static lw_term assumption_for(const lw_state_equation *self, limit bound)
{
    lw_term amount = self->amounts[bound.local], number = lw_smt_small(self->smt, bound.amount);
    lw_term found =
        lw_smt_assumption(self->smt, bound.at_most ? lw_smt_at_most(self->smt, amount, number)
                                                   : lw_smt_at_most(self->smt, number, amount));
    if (!g_hash_table_contains(self->limits, found))
        g_hash_table_insert(self->limits, (void *)found, g_memdup2(&bound, sizeof bound));
    return found;
}

static void state_equation(lw_state_equation *self, const lw_templates *templates, lw_quota quota)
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
        /* Made here so that Z3 sees them in a fixed order. */
        assumption_for(self, (limit){local, 0, true});
    }
}

static bool charge(lw_state_equation *self, size_t bytes, lw_error *err)
{
    if (!lw_memory_charge(self->locals->swarm->context, bytes, err))
        return false;
    self->charged += bytes;
    return true;
}

lw_state_equation *lw_state_equation_new(const lw_templates *templates, const lw_actlk *formula,
                                         lw_quota quota, lw_effort *effort, lw_error *err)
{
    const lw_locals *locals = templates->locals;
    lw_state_equation *self = g_new(lw_state_equation, 1);
    *self = (lw_state_equation){
        .locals = locals,
        .formula = formula,
        .effort = effort,
        .amounts = g_new(lw_term, locals->count),
        .limits = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .cores = g_array_new(false, false, sizeof(unsat_core)),
        .solved =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .ranges = g_new(count_range, locals->count),
        .assumptions = g_ptr_array_new(),
    };
    if (!charge(self, SOLVER_BYTES + size_of(locals) * BYTES_PER_UNKNOWN, err) ||
        !(self->smt = lw_smt_new(err))) {
        lw_state_equation_free(self);
        return NULL;
    }
    state_equation(self, templates, quota);
    return self;
}

void lw_state_equation_free(lw_state_equation *equation)
{
    if (!equation)
        return;
    lw_memory_refund(equation->locals->swarm->context, equation->charged);
    lw_smt_free(equation->smt);
    g_free(equation->amounts);
    g_hash_table_unref(equation->limits);
    for (guint r = 0; r < equation->cores->len; r++)
        g_array_unref(g_array_index(equation->cores, unsat_core, r).limits);
    g_array_unref(equation->cores);
    g_hash_table_unref(equation->solved);
    g_free(equation->ranges);
    g_ptr_array_unref(equation->assumptions);
    g_free(equation);
}

static void set_ranges(lw_state_equation *self, const lw_counter_state *unpacked, uint32_t many)
{
    memset(self->ranges, 0, self->locals->count * sizeof *self->ranges);
    for (uint32_t i = 0; i < lw_counter_state_length(unpacked); i++) {
        lw_group group = lw_counter_state_at(unpacked, i);
        count_range *at = &self->ranges[group.local];
        at->least += group.count;
        at->most = i >= unpacked->individual_count && group.count == many ? UINT32_MAX : at->least;
    }
}

static bool is_refuted(const lw_state_equation *self, lw_term extra)
{
    for (guint r = 0; r < self->cores->len; r++) {
        unsat_core earlier = g_array_index(self->cores, unsat_core, r);
        if (earlier.extra && earlier.extra != extra)
            continue;
        const GArray *core = earlier.limits;
        guint met = 0;
        for (; met < core->len; met++) {
            limit bound = g_array_index(core, limit, met);
            count_range at = self->ranges[bound.local];
            if (bound.at_most ? at.most > bound.amount : at.least < bound.amount)
                break;
        }
        if (met == core->len)
            return true;
    }
    return false;
}

static GBytes *cache_key(const lw_state_equation *self, lw_term extra)
{
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (guint8 *)&extra, sizeof extra);
    for (uint32_t local = 0; local < self->locals->count; local++) {
        uint32_t item[] = {local, self->ranges[local].least, self->ranges[local].most};
        if (self->ranges[local].least)
            g_byte_array_append(bytes, (guint8 *)item, sizeof item);
    }
    return g_byte_array_free_to_bytes(bytes);
}

/* Asks whether the state in hand has a solution, in which `extra` is on unless it is NULL. */
static bool ask(lw_state_equation *self, lw_term extra, lw_verdict *satisfiable, lw_error *err)
{
    g_ptr_array_set_size(self->assumptions, 0);
    for (uint32_t local = 0; local < self->locals->count; local++) {
        count_range at = self->ranges[local];
        if (at.least)
            g_ptr_array_add(self->assumptions,
                            (void *)assumption_for(self, (limit){local, at.least, 0}));
        if (at.most != UINT32_MAX && is_agent(self->locals, local))
            g_ptr_array_add(self->assumptions,
                            (void *)assumption_for(self, (limit){local, at.most, true}));
    }
    if (extra)
        g_ptr_array_add(self->assumptions, (void *)extra);
    return lw_effort_spend(self->effort, CHECK_EFFORT + size_of(self->locals) * EFFORT_PER_UNKNOWN,
                           err) &&
           charge(self, BYTES_PER_CHECK, err) && lw_keep_going(self->locals->swarm->context, err) &&
           lw_smt_check(self->smt, self->assumptions, satisfiable, err) &&
           (*satisfiable != LW_UNDECIDED || lw_effort_spend(self->effort, GIVING_UP_EFFORT, err));
}

static bool remember_core(const lw_state_equation *self, lw_term extra, lw_error *err)
{
    g_autoptr(GPtrArray) core = g_ptr_array_new();
    if (!lw_smt_core(self->smt, core, err))
        return false;
    unsat_core found = {NULL, g_array_new(false, false, sizeof(limit))};
    for (guint i = 0; i < core->len; i++) {
        if (core->pdata[i] == extra)
            found.extra = extra;
        else
            g_array_append_vals(found.limits, g_hash_table_lookup(self->limits, core->pdata[i]), 1);
    }
    g_array_append_val(self->cores, found);
    return true;
}

/* `*possible` is false only if no solution matches the state while `extra` is on. */
static bool find_solution(lw_state_equation *self, const lw_counter_state *unpacked, uint32_t many,
                          lw_term extra, bool *possible, lw_error *err)
{
    if (!lw_effort_spend(self->effort, (self->locals->count + self->cores->len) / 8, err))
        return false;
    set_ranges(self, unpacked, many);
    *possible = !is_refuted(self, extra);
    g_autoptr(GBytes) key = *possible ? cache_key(self, extra) : NULL;
    if (!key || g_hash_table_contains(self->solved, key))
        return true;
    lw_verdict satisfiable;
    if (!ask(self, extra, &satisfiable, err))
        return false;
    *possible = satisfiable != LW_FAILS;
    if (*possible)
        g_hash_table_add(self->solved, g_steal_pointer(&key));
    return *possible || remember_core(self, extra, err);
}

bool lw_state_equation_admits(lw_state_equation *equation, const lw_counter_state *unpacked,
                              uint32_t many, bool *possible, lw_error *err)
{
    return find_solution(equation, unpacked, many, NULL, possible, err);
}

typedef struct {
    const lw_state_equation *equation;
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

bool lw_state_equation_entails(lw_state_equation *equation, const lw_counter_state *unpacked,
                               uint32_t many, lw_atoms *atoms, const lw_atom *atom, bool *certain,
                               lw_error *err)
{
    lw_smt *smt = equation->smt;
    lw_algebra terms = {&(translator){equation, atoms, err},
                        lw_smt_truth(smt, true),
                        lw_smt_truth(smt, false),
                        negate,
                        conjoin,
                        inequality};
    lw_term condition = lw_atom_interpret(atoms, atom, unpacked->individuals, &terms, err);
    bool refutable = true;
    if (!lw_smt_intact(smt, err) || !condition ||
        !lw_effort_spend(equation->effort, (uint64_t)atom->expr->size * equation->locals->count,
                         err) ||
        !find_solution(equation, unpacked, many, lw_smt_assumption(smt, lw_smt_not(smt, condition)),
                       &refutable, err))
        return false;
    *certain = !refutable;
    return true;
}
