#include "oracles/faults/smt.h"

#include <dlfcn.h>
#include <z3.h>

/* A check gives up after a count of Z3's own steps. The rest make many small checks quicker. */
static const struct {
    const char *name;
    unsigned value;
} settings[] = {{"rlimit", 300000}, {"arith.solver", 2}, {"relevancy", 0}};

/* clang-format off */
#define FUNCTIONS(X) \
    X(mk_config) X(del_config) X(mk_context) X(del_context) X(set_error_handler) \
    X(get_error_code) X(mk_simple_solver) X(solver_inc_ref) X(solver_dec_ref) X(mk_params) \
    X(params_inc_ref) X(params_dec_ref) X(params_set_bool) X(params_set_uint) \
    X(solver_set_params) X(mk_string_symbol) X(mk_int_sort) X(mk_bool_sort) X(mk_true) X(mk_false) \
    X(mk_numeral) X(mk_unsigned_int) X(mk_fresh_const) X(mk_add) X(mk_mul) X(mk_sub) X(mk_le) \
    X(mk_eq) X(mk_not) X(mk_and) X(mk_implies) X(solver_assert) X(solver_check_assumptions) \
    X(solver_get_unsat_core) X(ast_vector_inc_ref) X(ast_vector_dec_ref) X(ast_vector_size) \
    X(ast_vector_get)
/* clang-format on */

struct lw_smt {
#define DECLARE(name) __typeof__(Z3_##name) *name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(DECLARE)
    void *library;
    Z3_context context;
    Z3_solver solver;
    Z3_sort integers, truths;
    GHashTable *assumptions; /* by condition, which Z3 keeps unique */
    bool failed;
};

static void *find_function(lw_smt *smt, const char *name)
{
    void *function = dlsym(smt->library, name);
    smt->failed |= !function;
    return function;
}

/* Unloading Z3 would only make the next solver wait again. */
static bool load(lw_smt *smt, lw_error *err)
{
    smt->library = dlopen(LW_Z3_SONAME, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!smt->library)
        return lw_system_failure(err,
                                 "this proof for every size needs the Z3 library (on Debian, the "
                                 "package libz3-4): %s",
                                 dlerror());
#define FIND(name) smt->name = find_function(smt, "Z3_" #name);
    FUNCTIONS(FIND)
    return !smt->failed || lw_system_failure(err, LW_Z3_SONAME " lacks functions of Z3 4.8");
}

/* Every call resets the error code, so it is read at once. */
static void *made(lw_smt *smt, void *result)
{
    smt->failed |= !result || smt->get_error_code(smt->context) != Z3_OK;
    return smt->failed ? NULL : result;
}

bool lw_smt_intact(const lw_smt *smt, lw_error *err)
{
    return !smt->failed || lw_system_failure(err, "Z3 has failed, most likely for lack of memory");
}

/* Left alone, Z3 would take over SIGINT during a check. */
static void configure(lw_smt *smt)
{
    Z3_context context = smt->context;
    Z3_params params = made(smt, smt->mk_params(context));
    if (!params)
        return;
    smt->params_inc_ref(context, params);
    smt->params_set_bool(context, params, smt->mk_string_symbol(context, "ctrl_c"), false);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        smt->params_set_uint(context, params, smt->mk_string_symbol(context, settings[i].name),
                             settings[i].value);
    smt->solver_set_params(context, smt->solver, params);
    made(smt, params);
    smt->params_dec_ref(context, params);
}

static void start(lw_smt *smt)
{
    Z3_config config = smt->mk_config();
    if (config) {
        smt->context = smt->mk_context(config);
        smt->del_config(config);
    }
    smt->failed = !smt->context;
    if (smt->failed)
        return;
    /* The default handler prints and exits. Without one, errors are only recorded. */
    smt->set_error_handler(smt->context, NULL);
    smt->integers = made(smt, smt->mk_int_sort(smt->context));
    smt->truths = made(smt, smt->mk_bool_sort(smt->context));
    smt->solver = made(smt, smt->mk_simple_solver(smt->context));
    if (!smt->solver)
        return;
    smt->solver_inc_ref(smt->context, smt->solver);
    configure(smt);
}

lw_smt *lw_smt_new(lw_error *err)
{
    lw_smt *smt = g_new0(lw_smt, 1);
    smt->assumptions = g_hash_table_new(NULL, NULL);
    if (load(smt, err)) {
        start(smt);
        if (lw_smt_intact(smt, err))
            return smt;
    }
    lw_smt_free(smt);
    return NULL;
}

void lw_smt_free(lw_smt *smt)
{
    if (!smt)
        return;
    if (smt->solver)
        smt->solver_dec_ref(smt->context, smt->solver);
    if (smt->context)
        smt->del_context(smt->context);
    if (smt->library)
        dlclose(smt->library);
    g_hash_table_unref(smt->assumptions);
    g_free(smt);
}

/* No call is made after a failure, so none sees a NULL term. */
#define MAKE(smt, name, ...)                                                                       \
    ((smt)->failed ? NULL : made(smt, (smt)->name((smt)->context, __VA_ARGS__)))
#define PAIR(left, right) 2, ((Z3_ast[]){(Z3_ast)(left), (Z3_ast)(right)})

lw_term lw_smt_truth(lw_smt *smt, bool truth)
{
    return made(smt, (truth ? smt->mk_true : smt->mk_false)(smt->context));
}

lw_term lw_smt_number(lw_smt *smt, mpz_srcptr value)
{
    g_autofree char *digits = g_malloc(mpz_sizeinbase(value, 10) + 2);
    return MAKE(smt, mk_numeral, mpz_get_str(digits, 10, value), smt->integers);
}

lw_term lw_smt_small(lw_smt *smt, uint32_t value)
{
    return MAKE(smt, mk_unsigned_int, value, smt->integers);
}

lw_term lw_smt_natural(lw_smt *smt)
{
    lw_term unknown = MAKE(smt, mk_fresh_const, "n", smt->integers);
    lw_smt_assert(smt, lw_smt_at_most(smt, lw_smt_small(smt, 0), unknown));
    return unknown;
}

lw_term lw_smt_sum(lw_smt *smt, const GPtrArray *terms)
{
    if (!terms || terms->len == 0)
        return lw_smt_small(smt, 0);
    return MAKE(smt, mk_add, terms->len, (const Z3_ast *)terms->pdata);
}

lw_term lw_smt_product(lw_smt *smt, lw_term number, lw_term term)
{
    return MAKE(smt, mk_mul, PAIR(number, term));
}

lw_term lw_smt_difference(lw_smt *smt, lw_term left, lw_term right)
{
    return MAKE(smt, mk_sub, PAIR(left, right));
}

lw_term lw_smt_at_most(lw_smt *smt, lw_term left, lw_term right)
{
    return MAKE(smt, mk_le, (Z3_ast)left, (Z3_ast)right);
}

lw_term lw_smt_equal(lw_smt *smt, lw_term left, lw_term right)
{
    return MAKE(smt, mk_eq, (Z3_ast)left, (Z3_ast)right);
}

lw_term lw_smt_not(lw_smt *smt, lw_term term)
{
    return MAKE(smt, mk_not, (Z3_ast)term);
}

lw_term lw_smt_and(lw_smt *smt, lw_term left, lw_term right)
{
    return MAKE(smt, mk_and, PAIR(left, right));
}

void lw_smt_assert(lw_smt *smt, lw_term condition)
{
    if (smt->failed)
        return;
    smt->solver_assert(smt->context, smt->solver, (Z3_ast)condition);
    made(smt, smt->solver);
}

lw_term lw_smt_assumption(lw_smt *smt, lw_term condition)
{
    Z3_ast found = g_hash_table_lookup(smt->assumptions, condition);
    if (found)
        return found;
    found = MAKE(smt, mk_fresh_const, "s", smt->truths);
    lw_smt_assert(smt, MAKE(smt, mk_implies, found, (Z3_ast)condition));
    g_hash_table_insert(smt->assumptions, (void *)condition, found);
    return found;
}

bool lw_smt_check(lw_smt *smt, const GPtrArray *assumptions, lw_verdict *satisfiable, lw_error *err)
{
    if (!lw_smt_intact(smt, err))
        return false;
    Z3_lbool answer = smt->solver_check_assumptions(smt->context, smt->solver, assumptions->len,
                                                    (const Z3_ast *)assumptions->pdata);
    *satisfiable = answer == Z3_L_TRUE ? LW_HOLDS : answer == Z3_L_FALSE ? LW_FAILS : LW_UNDECIDED;
    /* Reaching the limit may count as an error. */
    smt->failed = smt->get_error_code(smt->context) == Z3_MEMOUT_FAIL;
    return lw_smt_intact(smt, err);
}

bool lw_smt_core(lw_smt *smt, GPtrArray *core, lw_error *err)
{
    Z3_ast_vector found = MAKE(smt, solver_get_unsat_core, smt->solver);
    if (!found)
        return lw_smt_intact(smt, err);
    smt->ast_vector_inc_ref(smt->context, found);
    for (unsigned i = smt->ast_vector_size(smt->context, found); i-- > 0;)
        g_ptr_array_add(core, MAKE(smt, ast_vector_get, found, i));
    smt->ast_vector_dec_ref(smt->context, found);
    return lw_smt_intact(smt, err);
}
