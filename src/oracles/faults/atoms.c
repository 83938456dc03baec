#include "oracles/faults/atoms.h"

bool lw_atoms_init(lw_atoms *atoms, const lw_actlk *formula, const lw_locals *locals,
                   const lw_constants *constants, lw_error *err)
{
    lw_context *context = locals->swarm->context;
    *atoms = (lw_atoms){formula, locals, .constants = constants};
    return LW_RESERVE(context, atoms->variables, formula->vocabulary->scope->variable_count, err) &&
           LW_RESERVE(context, atoms->counted, (size_t)locals->count * formula->count_count + 1,
                      err);
}

void lw_atoms_clear(lw_atoms *atoms)
{
    lw_free(atoms->variables);
    lw_free(atoms->counted);
}

static lw_valuation valuation(const lw_atoms *atoms)
{
    return (lw_valuation){.constants = atoms->constants, .variables = atoms->variables};
}

static void read_values(lw_atoms *atoms, const lw_atom *atom, const uint32_t *individuals)
{
    for (uint32_t r = 0; r < atom->reading_count; r++) {
        lw_variable_site at = atom->readings[r];
        atoms->variables[at.variable] =
            lw_locals_values(atoms->locals, individuals[at.individual])[at.slot];
    }
}

bool lw_atoms_counts(lw_atoms *atoms, uint32_t count, uint32_t local, bool *counted, lw_error *err)
{
    uint8_t *known = &atoms->counted[(size_t)local * atoms->formula->count_count + count];
    if (*known == LW_UNDECIDED) {
        const lw_atom *condition = &atoms->formula->counts[count][atoms->locals->items[local].role];
        lw_valuation at = valuation(atoms);
        double value = 0;
        read_values(atoms, condition, &local);
        if (condition->expr && !lw_eval(condition->expr, &at, &value, err)) {
            g_autofree char *state = lw_locals_describe(atoms->locals, local);
            return lw_error_append(err, ", in the local state %s", state);
        }
        *known = value != 0 ? LW_HOLDS : LW_FAILS;
    }
    *counted = *known == LW_HOLDS;
    return true;
}

typedef struct {
    const lw_atoms *atoms;
    const lw_atom *atom;
    const lw_algebra *algebra;
    lw_valuation at;
    lw_number *terms;
    lw_error *err;
} interpreter;

static bool add_terms(const interpreter *in, const lw_expr *expr, mpq_srcptr factor);

/* A negation, product or quotient has one operand with counts, and the others scale it. */
static bool add_scaled(const interpreter *in, const lw_expr *expr, mpq_ptr scale, lw_number *other)
{
    const lw_expr *counted = NULL;
    if (expr->op == LW_OP_NEGATE)
        mpq_neg(scale, scale);
    for (uint32_t i = 0; i < expr->count; i++) {
        if (expr->args[i]->reads & LW_READS_COUNT)
            counted = expr->args[i];
        else if (!lw_eval_exact(expr->args[i], &in->at, other, in->err))
            return false;
        else if (expr->op == LW_OP_MULTIPLY)
            mpq_mul(scale, scale, other->value);
        else if (mpq_sgn(other->value) == 0)
            return lw_fail(in->err, expr->where, "this divides by zero");
        else
            mpq_div(scale, scale, other->value);
    }
    return add_terms(in, counted, scale);
}

static bool add_terms_using(const interpreter *in, const lw_expr *expr, mpq_ptr factor,
                            lw_number *scratch)
{
    lw_number *term = &in->terms[in->atom->count_count];
    double condition;
    if (!(expr->reads & LW_READS_COUNT)) {
        if (!lw_eval_exact(expr, &in->at, scratch, in->err))
            return false;
        mpq_mul(factor, factor, scratch->value);
        mpq_add(term->value, term->value, factor);
        return true;
    }
    switch (expr->op) {
    case LW_OP_VARIABLE:
        term = &in->terms[lw_meaning_of(in->atoms->formula->vocabulary, expr->index).number -
                          in->atom->first_count];
        mpq_add(term->value, term->value, factor);
        return true;
    case LW_OP_IF:
        return lw_eval(expr->args[0], &in->at, &condition, in->err) &&
               add_terms(in, expr->args[condition != 0 ? 1 : 2], factor);
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
        for (uint32_t i = 0; i < expr->count; i++) {
            if (!add_terms(in, expr->args[i], factor))
                return false;
            if (expr->op == LW_OP_SUBTRACT)
                mpq_neg(factor, factor);
        }
        return true;
    default:
        return add_scaled(in, expr, factor, scratch);
    }
}

/* Adds `factor` times a numeric expression to the terms. */
static bool add_terms(const interpreter *in, const lw_expr *expr, mpq_srcptr factor)
{
    lw_number own, scratch;
    lw_number_init(&own);
    lw_number_init(&scratch);
    mpq_set(own.value, factor);
    bool ok = add_terms_using(in, expr, own.value, &scratch);
    lw_number_clear(&own);
    lw_number_clear(&scratch);
    return ok;
}

static const void *at_least(const interpreter *in, const lw_expr *left, const lw_expr *right)
{
    lw_number *end = in->terms + in->atom->count_count + 1;
    for (lw_number *term = in->terms; term < end; term++)
        mpq_set_ui(term->value, 0, 1);
    mpq_t factor;
    mpq_init(factor);
    mpq_set_si(factor, 1, 1);
    bool ok = add_terms(in, left, factor);
    mpq_neg(factor, factor);
    ok = ok && add_terms(in, right, factor);
    mpq_neg(factor, factor);
    for (lw_number *term = in->terms; term < end; term++)
        mpz_lcm(mpq_numref(factor), mpq_numref(factor), mpq_denref(term->value));
    for (lw_number *term = in->terms; term < end; term++)
        mpq_mul(term->value, term->value, factor);
    mpq_clear(factor);
    return ok ? in->algebra->inequality(in->algebra->self, in->atom, in->terms) : NULL;
}

static const void *negation(const lw_algebra *algebra, const void *value)
{
    if (value == algebra->truth || value == algebra->falsity)
        return value == algebra->truth ? algebra->falsity : algebra->truth;
    return value ? algebra->negate(algebra->self, value) : NULL;
}

static const void *conjunction(const lw_algebra *algebra, const void *left, const void *right)
{
    if (!left || !right)
        return NULL;
    if (left == algebra->falsity || right == algebra->truth)
        return left;
    if (right == algebra->falsity || left == algebra->truth)
        return right;
    return algebra->conjoin(algebra->self, left, right);
}

static const void *choice(const lw_algebra *algebra, const void *condition, const void *then,
                          const void *otherwise)
{
    const void *first = negation(algebra, conjunction(algebra, condition, then));
    const void *second =
        negation(algebra, conjunction(algebra, negation(algebra, condition), otherwise));
    return negation(algebra, conjunction(algebra, first, second));
}

static const void *interpret(const interpreter *in, const lw_expr *expr);

/* `&`, `|` or `=>`, as a conjunction. Like lw_eval, it skips what it does not need. */
static const void *interpret_chain(const interpreter *in, const lw_expr *expr)
{
    const lw_algebra *algebra = in->algebra;
    const void *all = algebra->truth;
    for (uint32_t i = 0; all && all != algebra->falsity && i < expr->count; i++) {
        const void *operand = interpret(in, expr->args[i]);
        bool negated = expr->op == LW_OP_OR || (expr->op == LW_OP_IMPLIES && i == 1);
        all = conjunction(algebra, all, negated ? negation(algebra, operand) : operand);
    }
    return expr->op == LW_OP_AND ? all : negation(algebra, all);
}

static const void *interpret_equality(const interpreter *in, const lw_expr *a, const lw_expr *b)
{
    bool numeric = a->type != LW_TYPE_BOOL;
    const void *first = numeric ? at_least(in, a, b) : interpret(in, a);
    if (!first)
        return NULL;
    if (numeric)
        return conjunction(in->algebra, first, at_least(in, b, a));
    const void *second = interpret(in, b);
    return choice(in->algebra, first, second, negation(in->algebra, second));
}

static const void *interpret_if(const interpreter *in, const lw_expr *const *args)
{
    const lw_algebra *algebra = in->algebra;
    const void *condition = interpret(in, args[0]);
    if (condition == algebra->truth || condition == algebra->falsity)
        return interpret(in, args[condition == algebra->truth ? 1 : 2]);
    const void *then = condition ? interpret(in, args[1]) : NULL;
    return then ? choice(algebra, condition, then, interpret(in, args[2])) : NULL;
}

static const void *interpret(const interpreter *in, const lw_expr *expr)
{
    const lw_algebra *algebra = in->algebra;
    const lw_expr *const *args = expr->args;
    double value;
    if (!(expr->reads & LW_READS_COUNT)) {
        if (!lw_eval(expr, &in->at, &value, in->err))
            return NULL;
        return value != 0 ? algebra->truth : algebra->falsity;
    }
    switch (expr->op) {
    case LW_OP_NOT:
        return negation(algebra, interpret(in, args[0]));
    case LW_OP_IF:
        return interpret_if(in, args);
    case LW_OP_IFF:
    case LW_OP_EQUAL:
        return interpret_equality(in, args[0], args[1]);
    case LW_OP_UNEQUAL:
        return negation(algebra, interpret_equality(in, args[0], args[1]));
    case LW_OP_AT_LEAST:
        return at_least(in, args[0], args[1]);
    case LW_OP_AT_MOST:
        return at_least(in, args[1], args[0]);
    case LW_OP_LESS:
        return negation(algebra, at_least(in, args[0], args[1]));
    case LW_OP_GREATER:
        return negation(algebra, at_least(in, args[1], args[0]));
    default:
        return interpret_chain(in, expr);
    }
}

const void *lw_atom_interpret(lw_atoms *atoms, const lw_atom *atom, const uint32_t *individuals,
                              const lw_algebra *algebra, lw_error *err)
{
    uint32_t term_count = lw_atom_tally_count(atom);
    g_autofree lw_number *terms = g_new(lw_number, term_count);
    for (uint32_t t = 0; t < term_count; t++)
        lw_number_init(&terms[t]);
    read_values(atoms, atom, individuals);
    const void *value =
        interpret(&(interpreter){atoms, atom, algebra, valuation(atoms), terms, err}, atom->expr);
    for (uint32_t t = 0; t < term_count; t++)
        lw_number_clear(&terms[t]);
    return value;
}

/* Saturated counts may stand for more agents, and one more agent raises several of an atom's counts
 * at once. For the first LINKED counts, the last tally has a bit for each subset of them that can
 * rise together. Any later count just has the bit OPEN if it can rise. */
enum { LINKED = 5 };
#define OPEN (UINT32_C(1) << 31)

bool lw_atom_tally(lw_atoms *atoms, const lw_atom *atom, const lw_counter_state *unpacked,
                   uint32_t many, uint32_t *tallies, lw_error *err)
{
    memset(tallies, 0, lw_atom_tally_count(atom) * sizeof *tallies);
    for (uint32_t i = 1; atom->count_count && i < lw_counter_state_length(unpacked); i++) {
        lw_group group = lw_counter_state_at(unpacked, i);
        bool open = i >= unpacked->individual_count && group.count == many;
        uint32_t subset = 0;
        for (uint32_t c = 0; c < atom->count_count; c++) {
            bool counted = false;
            if (!lw_atoms_counts(atoms, atom->first_count + c, group.local, &counted, err))
                return false;
            if (!counted)
                continue;
            tallies[c] += group.count;
            if (c < LINKED)
                subset |= 1U << c;
            else if (open)
                tallies[c] |= OPEN;
        }
        if (open)
            tallies[atom->count_count] |= UINT32_C(1) << subset;
    }
    return true;
}

/* Kleene's three-valued logic. The interpreter handles true and false, so only undecided is left.
 */
static const lw_verdict verdicts[] = {LW_UNDECIDED, LW_FAILS, LW_HOLDS};

static const void *negate_undecided(void *tallies, const void *undecided)
{
    (void)tallies;
    return undecided;
}

static const void *conjoin_undecided(void *tallies, const void *left, const void *right)
{
    (void)right;
    return negate_undecided(tallies, left);
}

/* Whether more agents may move the sum of the terms in the direction of `sign`. */
static bool may_move(const lw_atom *atom, const uint32_t *tallies, const lw_number *terms, int sign)
{
    bool moves = false;
    for (uint32_t c = LINKED; c < atom->count_count; c++)
        moves |= tallies[c] & OPEN && mpq_sgn(terms[c].value) == sign;
    mpz_t slope;
    mpz_init(slope);
    for (uint32_t subsets = tallies[atom->count_count]; subsets; subsets &= subsets - 1) {
        mpz_set_ui(slope, 0);
        for (unsigned rest = (unsigned)__builtin_ctz(subsets); rest; rest &= rest - 1)
            mpz_add(slope, slope, mpq_numref(terms[__builtin_ctz(rest)].value));
        moves |= mpz_sgn(slope) == sign;
    }
    mpz_clear(slope);
    return moves;
}

static const void *bound_sum(void *self, const lw_atom *atom, const lw_number *terms)
{
    const uint32_t *tallies = self;
    mpz_t sum;
    mpz_init_set(sum, mpq_numref(terms[atom->count_count].value));
    for (uint32_t c = 0; c < atom->count_count; c++)
        mpz_addmul_ui(sum, mpq_numref(terms[c].value), tallies[c] & ~OPEN);
    bool holds = mpz_sgn(sum) >= 0;
    mpz_clear(sum);
    if (may_move(atom, tallies, terms, holds ? -1 : 1))
        return &verdicts[LW_UNDECIDED];
    return &verdicts[holds ? LW_HOLDS : LW_FAILS];
}

bool lw_atom_decide(lw_atoms *atoms, const lw_atom *atom, const uint32_t *individuals,
                    const uint32_t *tallies, lw_verdict *verdict, lw_error *err)
{
    lw_algebra kleene = {(void *)tallies,  &verdicts[LW_HOLDS], &verdicts[LW_FAILS],
                         negate_undecided, conjoin_undecided,   bound_sum};
    const lw_verdict *found = lw_atom_interpret(atoms, atom, individuals, &kleene, err);
    if (found)
        *verdict = *found;
    return found;
}
