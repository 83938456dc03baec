/* The compiled engine against a plain evaluation, state by state, of random models. */
#include "language/constants.h"
#include "random_model.h"
#include "space/layout.h"
#include "space/space.h"
#include "suite.h"

enum { MOST_VARIABLES = 8 };

typedef struct {
    int32_t variables[MOST_VARIABLES];
    lw_number weight;
} successor;

/* A row maps targets to weights. A chain has just one. */
typedef struct {
    const lw_model *model;
    const lw_layout *layout;
    lw_valuation at;
    GHashTable *rows[64];
    uint32_t actions[64];
    uint32_t choice_count;
    GArray *pending; /* states, with repeats */
} plain;

static void free_weight(void *weight)
{
    mpq_clear(weight);
    g_free(weight);
}

static GHashTable *new_row(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_weight);
}

static void add_entry(GHashTable *row, char *target, mpq_srcptr weight)
{
    mpq_ptr sum = g_hash_table_lookup(row, target);
    if (sum) {
        g_free(target);
    } else {
        sum = g_malloc(sizeof(mpq_t));
        mpq_init(sum);
        g_hash_table_insert(row, target, sum);
    }
    mpq_add(sum, sum, weight);
}

static int compare_texts(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static char *join_sorted(GPtrArray *texts, const char *separator)
{
    g_ptr_array_sort(texts, compare_texts);
    g_ptr_array_add(texts, NULL);
    char *text = g_strjoinv(separator, (char **)texts->pdata);
    g_ptr_array_unref(texts);
    return text;
}

/* Releases the row. */
static char *row_text(GHashTable *row, unsigned long divisor, uint32_t action)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(entries, g_strdup_printf("[%u]", action));
    GHashTableIter each;
    void *target, *weight;
    for (g_hash_table_iter_init(&each, row); g_hash_table_iter_next(&each, &target, &weight);) {
        mpz_mul_ui(mpq_denref((mpq_ptr)weight), mpq_denref((mpq_ptr)weight), divisor);
        mpq_canonicalize(weight);
        char text[400];
        gmp_snprintf(text, sizeof text, "%s:%Qd", (char *)target, weight);
        g_ptr_array_add(entries, g_strdup(text));
    }
    g_hash_table_unref(row);
    return join_sorted(entries, " ");
}

static bool holds(const plain *in, const lw_expr *guard, bool *ok)
{
    lw_error err;
    double value = 0;
    *ok &= lw_eval(guard, &in->at, &value, &err);
    return value != 0;
}

static bool assign(const plain *in, const lw_branch *branch, int32_t *variables)
{
    for (uint32_t i = 0; i < branch->assignment_count; i++) {
        const lw_field *field = &in->layout->fields[branch->assignments[i].variable];
        lw_error err;
        double value;
        if (!lw_eval(branch->assignments[i].value, &in->at, &value, &err) || value < field->low ||
            value > field->high)
            return false;
        variables[branch->assignments[i].variable] = (int32_t)value;
    }
    return true;
}

static bool take_branches(plain *in, const lw_command *const *commands, const successor *from,
                          GHashTable *row)
{
    if (!*commands) {
        add_entry(row, lw_layout_describe(in->layout, from->variables), from->weight.value);
        g_array_append_vals(in->pending, from->variables, 1);
        return true;
    }
    bool ok = true;
    for (uint32_t b = 0; ok && b < (*commands)->branch_count; b++) {
        const lw_branch *branch = &(*commands)->branches[b];
        successor next = *from;
        lw_error err;
        lw_number_init(&next.weight);
        assert_ok(lw_eval_exact(branch->weight, &in->at, &next.weight, &err), &err);
        mpq_mul(next.weight.value, next.weight.value, from->weight.value);
        if (mpq_sgn(next.weight.value) != 0)
            ok = assign(in, branch, next.variables) && take_branches(in, commands + 1, &next, row);
        lw_number_clear(&next.weight);
    }
    return ok;
}

static bool add_choice(plain *in, const lw_command *first, const lw_command *second)
{
    uint32_t row = in->model->kind == LW_MODEL_MDP ? in->choice_count : 0;
    if (row == in->choice_count++)
        in->rows[row] = new_row();
    in->actions[row] = in->model->kind == LW_MODEL_MDP ? first->action : 0;
    successor start;
    memcpy(start.variables, in->at.variables, sizeof start.variables);
    lw_number_init(&start.weight);
    mpq_set_ui(start.weight.value, 1, 1);
    bool ok = take_branches(in, (const lw_command *[]){first, second, NULL}, &start, in->rows[row]);
    lw_number_clear(&start.weight);
    return ok;
}

/* The models have two modules. */
static bool add_choices(plain *in)
{
    const lw_command *end = in->model->commands + in->model->command_count;
    bool ok = true;
    for (const lw_command *own = in->model->commands; own < end; own++) {
        if (!holds(in, own->guard, &ok))
            continue;
        bool alone = true;
        for (const lw_command *other = in->model->commands; other < end; other++) {
            if (!own->action || other->action != own->action || other->module == own->module)
                continue;
            alone = false;
            if (own < other && holds(in, other->guard, &ok))
                ok &= add_choice(in, own, other);
        }
        if (alone)
            ok &= add_choice(in, own, NULL);
    }
    return ok;
}

/* Returns the choices of the state as text, and clears `*ok` if the model is wrong there. */
static char *plain_choices(plain *in, bool *ok)
{
    in->choice_count = 0;
    *ok &= add_choices(in);
    if (in->choice_count == 0)
        return g_strdup("deadlock");
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    uint32_t row_count = in->model->kind == LW_MODEL_MDP ? in->choice_count : 1;
    uint32_t divisor = in->model->kind == LW_MODEL_DTMC ? in->choice_count : 1;
    for (uint32_t r = 0; r < row_count; r++)
        g_ptr_array_add(texts, row_text(in->rows[r], divisor, in->actions[r]));
    return join_sorted(texts, "\n");
}

/* Maps each reachable state to its choices. Returns NULL if the model is wrong. */
static GHashTable *explore_plainly(const lw_model *model, const lw_constants *constants)
{
    lw_error err;
    g_autofree lw_layout *layout = lw_layout_new(model, constants, &err);
    int32_t state[MOST_VARIABLES] = {0};
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof state);
    g_array_append_vals(pending, state, 1);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    plain in = {model, layout, {.constants = constants, .variables = state}, .pending = pending};
    bool ok = true;
    for (guint i = 0; ok && i < pending->len; i++) {
        memcpy(state, pending->data + i * sizeof state, sizeof state);
        g_autofree char *name = lw_layout_describe(layout, state);
        if (!g_hash_table_contains(known, name))
            g_hash_table_insert(known, g_steal_pointer(&name), plain_choices(&in, &ok));
    }
    return ok ? g_steal_pointer(&known) : NULL;
}

static char *built_choices(const lw_space *space, uint32_t state)
{
    if (lw_set_has(space->deadlocks, state))
        return g_strdup("deadlock");
    const lw_mdp *mdp = &space->mdp;
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t c = mdp->first_choice[state]; c < mdp->first_choice[state + 1]; c++) {
        GHashTable *row = new_row();
        for (uint32_t e = mdp->first_entry[c]; e < mdp->first_entry[c + 1]; e++)
            add_entry(row, lw_space_describe(space, mdp->target[e]),
                      lw_weights_exact(mdp->weights, lw_entry_weight(mdp, e))->value);
        g_ptr_array_add(
            texts, row_text(row, 1, space->model->kind == LW_MODEL_MDP ? space->action[c] : 0));
    }
    return join_sorted(texts, "\n");
}

static void compare(const lw_space *space, GHashTable *expected, const char *text)
{
    ck_assert_msg(space->mdp.state_count == g_hash_table_size(expected), "%.3000s", text);
    for (uint32_t state = 0; state < space->mdp.state_count; state++) {
        g_autofree char *name = lw_space_describe(space, state);
        g_autofree char *choices = built_choices(space, state);
        const char *wanted = g_hash_table_lookup(expected, name);
        if (g_strcmp0(choices, wanted) != 0)
            ck_abort_msg("%.2000s\n%s\n%.500s\nbut\n%.500s", text, name, choices, wanted);
    }
}

static void compare_reward(const lw_space *space, const lw_valuation *at, int action,
                           const lw_rewards *rewards, const uint32_t *indices, uint32_t index)
{
    const lw_reward_structure *structure = space->model->rewards;
    lw_number sum, term;
    lw_number_init(&sum);
    lw_number_init(&term);
    for (const lw_reward_item *item = structure->items;
         item < structure->items + structure->item_count; item++) {
        lw_error err;
        double applies;
        if (lw_eval(item->guard, at, &applies, &err) && applies != 0 &&
            action == (item->on_transition ? (int)item->action : -1) &&
            lw_eval_exact(item->value, at, &term, &err))
            mpq_add(sum.value, sum.value, term.value);
    }
    if (!mpq_equal(sum.value,
                   lw_weights_exact(rewards->values, indices ? indices[index] : 0)->value) ||
        (mpq_sgn(sum.value) < 0 && !rewards->negative))
        ck_abort_msg("the reward of action %d is wrong", action);
    lw_number_clear(&sum);
    lw_number_clear(&term);
}

static void compare_rewards(const lw_space *space, const lw_constants *constants)
{
    lw_error err;
    lw_rewards rewards;
    assert_ok(lw_space_rewards(space, constants, space->model->rewards, &rewards, &err), &err);
    bool chain = space->model->kind != LW_MODEL_MDP;
    const uint32_t *first = chain ? space->mdp.first_entry : space->mdp.first_choice;
    for (uint32_t state = 0; state < space->mdp.state_count; state++) {
        int32_t variables[MOST_VARIABLES];
        lw_valuation at = lw_space_valuation(space, constants, state, variables);
        compare_reward(space, &at, -1, &rewards, rewards.state, state);
        for (uint32_t step = first[state]; step < first[state + 1]; step++)
            compare_reward(space, &at, space->action[step], &rewards,
                           chain ? rewards.entry : rewards.choice, step);
    }
    lw_rewards_clear(&rewards);
}

static lw_constants *with_p(const lw_model *model, double p)
{
    lw_error err;
    lw_setting setting = {.name = "p", .type = LW_TYPE_DOUBLE, .value = p};
    lw_constants *constants = lw_constants_new(model, &setting, 1, &err);
    assert_ok(constants, &err);
    return constants;
}

static void compare_reweighed(const lw_space *space, const char *text)
{
    lw_error err;
    lw_space *reweighed;
    lw_constants *constants = with_p(space->model, 0.875);
    assert_ok(lw_space_reweight(space, constants, &reweighed, &err), &err);
    ck_assert_ptr_nonnull(reweighed);
    g_autoptr(GHashTable) expected = explore_plainly(space->model, constants);
    compare(reweighed, expected, text);
    lw_space_free(reweighed);
    lw_constants_free(constants);
}

START_TEST(compiled_models_agree_with_plain_evaluation)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    uint32_t states = 0;
    for (int round = 0; round < 250; round++) {
        lw_error err;
        g_autofree char *text = random_model(random);
        lw_model *model = lw_model_parse(test_context, "random", text, &err);
        assert_ok(model, &err);
        lw_constants *constants = with_p(model, 0.125);
        g_autoptr(GHashTable) expected = explore_plainly(model, constants);
        const bool *varying = round % 2 ? (const bool[]){true} : NULL;
        lw_space *space = lw_space_build(test_context, model, constants, varying, &err);
        ck_assert_msg(!space == !expected, "%.3000s", text);
        if (space) {
            compare(space, expected, text);
            compare_rewards(space, constants);
            states += space->mdp.state_count;
        }
        if (space && varying)
            compare_reweighed(space, text);
        wrong += !space;
        lw_space_free(space);
        lw_constants_free(constants);
        lw_model_free(model);
    }
    ck_assert_int_gt(wrong, 10);
    ck_assert_uint_gt(states, 5000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, compiled_models_agree_with_plain_evaluation);
}
