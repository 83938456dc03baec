#include "checker/ltl/progression.h"

#include "solvers/rows.h"

/* The subformula in the high bits, and its age in the others. */
typedef uint64_t obligation;

enum {
    AGE_BITS = 64 - LW_LTL_INDEX_BITS,
    ALLOCATION_EFFORT = 16, /* in comparisons of obligations */
};
#define END_OF_CLAUSE UINT64_MAX

/* Clauses, one after another. Each is sorted, and ends in END_OF_CLAUSE. */
typedef GArray clauses;

typedef struct {
    const lw_ltl_formula *formula;
    lw_ltl_operators waived;
    uint32_t state;
    int64_t effort; /* once it has run out, results mean nothing */
} reader;

static uint32_t subformula_of(obligation owed)
{
    return (uint32_t)(owed >> AGE_BITS);
}

static uint64_t age_of(obligation owed)
{
    return owed & (((uint64_t)1 << AGE_BITS) - 1);
}

static obligation *begin_of(const clauses *set)
{
    return (obligation *)set->data;
}

static size_t length_of(const obligation *clause)
{
    size_t length = 1;
    while (clause[length - 1] != END_OF_CLAUSE)
        length++;
    return length;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is declared here
#define FOREACH_CLAUSE(at, set)                                                                    \
    for (size_t at = 0; at < (set)->len; at += length_of(begin_of(set) + at))
// NOLINTEND(bugprone-macro-parentheses)

static clauses *constant(bool truth)
{
    clauses *set = g_array_new(false, false, sizeof(obligation));
    return truth ? g_array_append_vals(set, &(obligation){END_OF_CLAUSE}, 1) : set;
}

static clauses *single(uint32_t subformula, uint64_t age)
{
    obligation clause[] = {(obligation)subformula << AGE_BITS | age, END_OF_CLAUSE};
    return g_array_append_vals(constant(false), clause, 2);
}

/* Inside its window, an until gets harder with age, and a release easier. */
static bool implies(const reader *r, obligation a, obligation b)
{
    if (a == b || subformula_of(a) != subformula_of(b))
        return a == b;
    const lw_ltl_subformula *subformula = lw_ltl_subformula_at(r->formula, subformula_of(a));
    return age_of(a < b ? a : b) >= subformula->range.from &&
           (subformula->op == LW_LTL_UNTIL) == (a > b);
}

static bool clause_meets(reader *r, const obligation *clause, obligation owed)
{
    for (; *clause != END_OF_CLAUSE && subformula_of(*clause) <= subformula_of(owed);
         clause++, r->effort--)
        if (implies(r, *clause, owed))
            return true;
    return false;
}

static bool clause_implies(reader *r, const obligation *a, const obligation *b)
{
    for (r->effort--; *b != END_OF_CLAUSE; b++) {
        for (; *a != END_OF_CLAUSE && subformula_of(*a) < subformula_of(*b); a++)
            r->effort--;
        if (!clause_meets(r, a, *b))
            return false;
    }
    return true;
}

static bool clause_precedes(const obligation *a, const obligation *b)
{
    for (; *a == *b && *a != END_OF_CLAUSE; a++)
        b++;
    return *a < *b;
}

static void include_clause(reader *r, clauses *set, const obligation *clause)
{
    FOREACH_CLAUSE (at, set)
        if (clause_implies(r, clause, begin_of(set) + at))
            return;
    size_t place = 0;
    for (size_t at = 0; at < set->len;) {
        const obligation *other = begin_of(set) + at;
        if (clause_implies(r, other, clause)) {
            r->effort -= set->len / ALLOCATION_EFFORT;
            g_array_remove_range(set, at, length_of(other));
            continue;
        }
        at += length_of(other);
        place = clause_precedes(other, clause) ? at : place;
    }
    r->effort -= set->len;
    g_array_insert_vals(set, place, clause, length_of(clause));
}

/* These two consume their operands. */
static clauses *disjoin(reader *r, clauses *a, clauses *b)
{
    FOREACH_CLAUSE (at, b)
        if (r->effort > 0)
            include_clause(r, a, begin_of(b) + at);
    g_array_unref(b);
    return a;
}

static void merge(reader *r, const obligation *a, const obligation *b, clauses *merged)
{
    g_array_set_size(merged, 0);
    for (obligation owed = 0; owed != END_OF_CLAUSE; r->effort--) {
        owed = *a < *b ? *a++ : *b++;
        /* Of one subformula, the obligations inside its window come last, and only one is kept. */
        obligation *last = merged->len ? begin_of(merged) + merged->len - 1 : NULL;
        if (last && owed != END_OF_CLAUSE && implies(r, owed, *last))
            *last = owed;
        else if (!last || owed == END_OF_CLAUSE || !implies(r, *last, owed))
            g_array_append_val(merged, owed);
    }
}

static clauses *conjoin(reader *r, clauses *a, clauses *b)
{
    clauses *set = constant(false), *merged = constant(false);
    r->effort -= ALLOCATION_EFFORT;
    FOREACH_CLAUSE (i, a)
        FOREACH_CLAUSE (j, b) {
            if (r->effort <= 0)
                break;
            merge(r, begin_of(a) + i, begin_of(b) + j, merged);
            include_clause(r, set, begin_of(merged));
        }
    g_array_unref(merged);
    g_array_unref(a);
    g_array_unref(b);
    return set;
}

static clauses *progress(reader *r, uint32_t index, uint64_t age);

/* a U b is b | (a & X (a U b)), where b counts only inside the window; R is its dual. */
static clauses *progress_temporal(reader *r, uint32_t index, uint64_t age)
{
    const lw_ltl_subformula *subformula = lw_ltl_subformula_at(r->formula, index);
    bool until = subformula->op == LW_LTL_UNTIL, open = age >= subformula->range.from;
    if (subformula->range.from > subformula->range.to || subformula->self & r->waived)
        return constant(!until);
    clauses *now = open ? progress(r, subformula->right, 0) : constant(!until);
    if (age == subformula->range.to)
        return now;
    clauses *later =
        single(index, open && subformula->range.to == LW_NO_STEP_BOUND ? age : age + 1);
    clauses *left = progress(r, subformula->left, 0);
    return until ? disjoin(r, now, conjoin(r, left, later))
                 : conjoin(r, now, disjoin(r, left, later));
}

static clauses *progress(reader *r, uint32_t index, uint64_t age)
{
    const lw_ltl_subformula *subformula = lw_ltl_subformula_at(r->formula, index);
    r->effort -= ALLOCATION_EFFORT;
    if (r->effort <= 0)
        return constant(false);
    if (subformula->op == LW_LTL_ATOM)
        return constant(lw_set_admits(subformula->states, r->state) != subformula->negated);
    if (subformula->op == LW_LTL_NEXT)
        return single(subformula->right, 0);
    if (subformula->op == LW_LTL_UNTIL || subformula->op == LW_LTL_RELEASE)
        return progress_temporal(r, index, age);
    clauses *left = progress(r, subformula->left, 0), *right = progress(r, subformula->right, 0);
    return subformula->op == LW_LTL_AND ? conjoin(r, left, right) : disjoin(r, left, right);
}

static GBytes *to_bytes(clauses *set)
{
    GBytes *bytes = g_bytes_new(set->data, set->len * sizeof(obligation));
    g_array_unref(set);
    return bytes;
}

GBytes *lw_remainder_new(const lw_ltl_formula *formula)
{
    return to_bytes(single(formula->root, 0));
}

static GBytes *conclude(const reader *r, clauses *set, int64_t *effort)
{
    *effort = r->effort;
    if (r->effort > 0)
        return to_bytes(set);
    g_array_unref(set);
    return NULL;
}

GBytes *lw_remainder_with(const lw_ltl_formula *formula, GBytes *before, lw_ltl_operators operators,
                          int64_t *effort)
{
    reader r = {.formula = formula, .effort = *effort};
    clauses *set = constant(!before);
    if (before)
        g_array_append_vals(set, g_bytes_get_data(before, NULL),
                            g_bytes_get_size(before) / sizeof(obligation));
    for (uint32_t i = 0; i < formula->unbounded_count; i++)
        if (operators >> i & 1)
            set = conjoin(&r, set, single(formula->first_limit + i, 0));
    return conclude(&r, set, effort);
}

GBytes *lw_remainder_progress(const lw_ltl_formula *formula, lw_ltl_operators waived,
                              GBytes *before, uint32_t state, int64_t *effort)
{
    reader r = {formula, waived, state, *effort};
    size_t bytes;
    const obligation *obligations = g_bytes_get_data(before, &bytes);
    clauses *after = constant(false);
    for (size_t i = 0; i < bytes / sizeof *obligations; i++) {
        clauses *clause = constant(true);
        for (; obligations[i] != END_OF_CLAUSE; i++)
            clause = conjoin(&r, clause,
                             progress(&r, subformula_of(obligations[i]), age_of(obligations[i])));
        after = disjoin(&r, after, clause);
    }
    return conclude(&r, after, effort);
}

bool lw_remainder_is_true(GBytes *remainder)
{
    return g_bytes_get_size(remainder) == sizeof(obligation);
}

bool lw_remainder_is_false(GBytes *remainder)
{
    return g_bytes_get_size(remainder) == 0;
}
