/* Random small swarms against their plain product: a PRISM model with one module per agent. */
#include <glib/gstdio.h>

#include "leeway/leeway.h"
#include "oracles/prism/study.h"
#include "suite.h"

enum { STATES = 3, MAX_TYPES = 2, ACTIONS = 5, MAX_BRANCHES = 2, ANY_ACTION = ACTIONS };
enum { FIRST_JOINT = 2, GLOBAL = 4 };
#define SLACK 2e-6

/* Every module has the one variable s. Chances are in tenths. */
typedef struct {
    int count; /* 0 if the command is not enabled */
    int tenths[MAX_BRANCHES], target[MAX_BRANCHES];
} command;

typedef struct {
    command commands[ACTIONS][STATES];
    int fault_action, fault_state, fault_tenths, fault_target;
} role;

typedef struct {
    int types;
    bool padded; /* with local states that no step reaches, which makes crowds sparse */
    role roles[MAX_TYPES + 1];
    char *text, *fault_file;
} swarm;

static int roll(GRand *dice, int sides)
{
    return g_rand_int_range(dice, 0, sides);
}

static void roll_role(GRand *dice, role *made, bool has_global, bool scatters)
{
    for (int a = 0; a < ACTIONS; a++) {
        for (int s = 0; s < STATES; s++) {
            int first = 1 + roll(dice, 9), count = roll(dice, a == GLOBAL ? 6 : 3);
            count = a == GLOBAL && !has_global ? 0 : MIN(count, a == GLOBAL && !scatters ? 1 : 2);
            made->commands[a][s] = (command){count,
                                             {count == 1 ? 10 : first, 10 - first},
                                             {roll(dice, STATES), roll(dice, STATES)}};
        }
    }
    made->fault_action = roll(dice, scatters ? ACTIONS + 1 : GLOBAL);
    made->fault_state = roll(dice, STATES);
    made->fault_tenths = roll(dice, 4);
    made->fault_target = roll(dice, STATES);
}

static void write_command(GString *out, const char *action, const char *variable, int state,
                          const command *written, const role *fault)
{
    int struck = fault ? fault->fault_tenths : 0;
    g_string_append_printf(out, "[%s] %s=%d -> %d/10:(%s'=%d)", action, variable, state, struck,
                           variable, fault ? fault->fault_target : 0);
    for (int b = 0; b < written->count; b++)
        g_string_append_printf(out, " + %d/100:(%s'=%d)", written->tenths[b] * (10 - struck),
                               variable, written->target[b]);
    g_string_append(out, ";\n");
}

static void write_action(GString *out, const role *from, int a, const char *action,
                         const char *variable, bool with_faults)
{
    g_string_append_printf(out, "[%s] false -> true;\n", action);
    for (int s = 0; s < STATES; s++) {
        bool struck = with_faults && s == from->fault_state &&
                      (a == from->fault_action || from->fault_action == ANY_ACTION);
        if (from->commands[a][s].count)
            write_command(out, action, variable, s, &from->commands[a][s], struck ? from : NULL);
    }
}

static void write_swarm(swarm *made)
{
    GString *out = g_string_new("asynchronous={a0,a1} agentEnvironment={a2,a3,never} "
                                "globalSynchronous={a4}\n");
    g_autoptr(GString) faults = g_string_new(NULL);
    for (int r = 0; r <= made->types; r++) {
        const role *each = &made->roles[r];
        g_string_append_printf(out, "%s module M%d s : [0..2];\n",
                               r < made->types ? "agent" : "environment", r);
        if (made->padded && r < made->types)
            g_string_append(out, "pad : int; [never] true -> (pad'=pad+1);\n");
        for (int a = 0; a < ACTIONS; a++)
            if (a < GLOBAL || each->commands[a][0].count + each->commands[a][1].count +
                                      each->commands[a][2].count >
                                  0)
                write_action(out, each, a, (char[]){'a', (char)('0' + a), 0}, "s", false);
        g_string_append(out, "endmodule\n");
        char action[] = {'a', (char)('0' + each->fault_action), 0};
        if (r < made->types)
            g_string_append_printf(faults, "agent (%s, s=%d) -> 0.%d:(s'=%d) + %d/10:true;\n",
                                   each->fault_action == ANY_ACTION ? "_" : action,
                                   each->fault_state, each->fault_tenths, each->fault_target,
                                   10 - each->fault_tenths);
    }
    made->text = g_string_free(out, FALSE);
    ck_assert(g_close(g_file_open_tmp("leeway-XXXXXX.ff", &made->fault_file, NULL), NULL));
    ck_assert(g_file_set_contents_full(made->fault_file, faults->str, -1, 0, 0600, NULL));
}

static swarm roll_swarm(int seed, bool may_scatter)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)seed);
    swarm made = {.types = 1 + seed % MAX_TYPES, .padded = seed % 5 == 0};
    bool has_global = roll(dice, 3) > 0;
    for (int r = 0; r <= made.types; r++)
        roll_role(dice, &made.roles[r], has_global, may_scatter || r == made.types);
    write_swarm(&made);
    return made;
}

static void swarm_clear(swarm *made)
{
    ck_assert_int_eq(g_unlink(made->fault_file), 0);
    g_free(made->fault_file);
    g_free(made->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(swarm, swarm_clear)

static char *write_product(const swarm *from, const int *counts)
{
    GString *out = g_string_new("mdp\n");
    g_autoptr(GString) environment = g_string_new("module Env s_E : [0..2];\n");
    const role *own = &from->roles[from->types];
    for (int type = 0; type < from->types; type++) {
        for (int agent = 1; agent <= counts[type]; agent++) {
            g_autofree char *variable = g_strdup_printf("s_%d_%d", type + 1, agent);
            g_string_append_printf(out, "module M%s %s : [0..2];\n", variable, variable);
            for (int a = 0; a < ACTIONS; a++) {
                g_autofree char *action = g_strdup_printf("a%d%s", a, a == GLOBAL ? "" : variable);
                write_action(out, &from->roles[type], a, action, variable, true);
                if (a >= FIRST_JOINT && a < GLOBAL)
                    write_action(environment, own, a, action, "s_E", false);
            }
            g_string_append(out, "endmodule\n");
        }
    }
    write_action(environment, own, 0, "a0", "s_E", false);
    write_action(environment, own, 1, "a1", "s_E", false);
    write_action(environment, own, GLOBAL, "a4", "s_E", false);
    g_string_append_printf(out, "%sendmodule\n", environment->str);
    return g_string_free(out, FALSE);
}

static void keep_answer(void *kept, const lw_answer *answer)
{
    *(lw_answer *)kept = *answer;
}

static lw_instance *load(const char *text, const char *agents, const char *faults)
{
    lw_error err;
    lw_instance *model = lw_instance_load(
        test_context, &(lw_source){.text = text, .agents = agents, .faults = faults}, &err);
    assert_ok(model, &err);
    return model;
}

/* Releases the model. */
static lw_answer ask(lw_instance *model, const char *head, const char *path)
{
    g_autofree char *property = g_strdup_printf("%s [ %s ]", head, path);
    lw_answer answer;
    lw_error err;
    assert_ok(lw_instance_check(model, property, keep_answer, &answer, &err), &err);
    lw_instance_free(model);
    return answer;
}

static double value_of(const swarm *asked, const char *agents, const char *head, const char *path)
{
    return ask(load(asked->text, agents, asked->fault_file), head, path).value;
}

static char *sizes_text(const swarm *from, const int *counts)
{
    return from->types == 1 ? g_strdup_printf("%d", counts[0])
                            : g_strdup_printf("%d,%d", counts[0], counts[1]);
}

static const char *const heads[] = {"Pmin=?", "Pmax=?"};
/* None names an agent past the second. The first BOUNDED_PATHS see at most 3 steps. */
static const char *const paths[] = {
    "F<=3 s_E=2", "s_E!=1 U<4 s_1_1=2", "G<=2 !(s_1_2=1 & s_E>0)", "F<=2 \"deadlock\"",
    "X X s_E=1",  "F s_E=2 & s_1_1=1",  "s_E<2 U s_1_2=2",         "F (s_E=1 & (F s_E=2))"};
enum { BOUNDED_PATHS = 5 };

static void compare_sizes(const swarm *made, const char *agents, const char *product)
{
    lw_model_info counted = {0}, plain = {0};
    lw_error err;
    lw_instance *models[] = {load(made->text, agents, made->fault_file), load(product, NULL, NULL)};
    assert_ok(lw_instance_inspect(models[0], &counted, &err), &err);
    assert_ok(lw_instance_inspect(models[1], &plain, &err), &err);
    lw_instance_free(models[0]);
    lw_instance_free(models[1]);
    for (int i = 0; i < 3; i++)
        ck_assert_uint_eq(counted.counts[i].count, plain.counts[i].count);
    lw_model_info_clear(&counted);
    lw_model_info_clear(&plain);
}

START_TEST(counting_equals_the_plain_product)
{
    g_auto(swarm) made = roll_swarm(_i, true);
    int counts[] = {2 + _i / 2 % (4 - made.types), 1 + _i / 4 % 2};
    g_autofree char *agents = sizes_text(&made, counts);
    g_autofree char *product = write_product(&made, counts);
    compare_sizes(&made, agents, product);
    for (size_t p = 0; p < G_N_ELEMENTS(paths); p++) {
        const char *head = heads[(p + (size_t)_i / 2) % 2];
        lw_answer plain = ask(load(product, NULL, NULL), head, paths[p]);
        ck_assert_double_eq_tol(value_of(&made, agents, head, paths[p]), plain.value, SLACK);
    }
}
END_TEST

START_TEST(sizes_above_the_tracked_agents_lie_in_the_abstract_bounds)
{
    g_auto(swarm) made = roll_swarm(_i, true);
    const char *path = paths[(size_t)_i / 2 % G_N_ELEMENTS(paths)];
    double low = value_of(&made, "abstract", heads[0], path);
    double high = value_of(&made, "abstract", heads[1], path);
    int tracked = strstr(path, "_1_2") ? 2 : strstr(path, "_1_1") != NULL;
    for (int more = 0; more < 4; more++) {
        g_autofree char *agents = sizes_text(&made, (int[]){tracked + 1 + more, 1 + more % 2});
        ck_assert_double_ge(value_of(&made, agents, heads[0], path), low - SLACK);
        ck_assert_double_le(value_of(&made, agents, heads[1], path), high + SLACK);
    }
}
END_TEST

/* Only the first form may leave out the choices that shrink a set. */
START_TEST(growing_alone_gives_the_abstract_maximum)
{
    g_auto(swarm) made = roll_swarm(_i, true);
    ck_assert_double_eq_tol(value_of(&made, "abstract", heads[1], "F<=4 s_E=2 & s_1_1>0"),
                            1 - value_of(&made, "abstract", heads[0], "G<=4 !(s_E=2 & s_1_1>0)"),
                            SLACK);
}
END_TEST

START_TEST(the_value_for_all_sizes_is_the_extreme_of_each)
{
    g_auto(swarm) made = roll_swarm(_i, false);
    const char *path = paths[_i / 4 % BOUNDED_PATHS];
    int greatest = _i / 2 % 2;
    double extreme = !greatest;
    for (int first = strstr(path, "_1_2") ? 2 : 1; first <= 6; first++) {
        for (int second = 1; second <= (made.types == 1 ? 1 : 4); second++) {
            g_autofree char *agents = sizes_text(&made, (int[]){first, second});
            double value = value_of(&made, agents, heads[greatest], path);
            extreme = greatest ? MAX(extreme, value) : MIN(extreme, value);
        }
    }
    lw_answer all = ask(load(made.text, "all", made.fault_file), heads[greatest], path);
    ck_assert_int_eq(all.kind, LW_ANSWER_NUMBER);
    ck_assert_double_eq_tol(all.value, extreme, SLACK);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counting_equals_the_plain_product, 0, 32);
    tcase_add_loop_test(tests, sizes_above_the_tracked_agents_lie_in_the_abstract_bounds, 0, 48);
    tcase_add_loop_test(tests, growing_alone_gives_the_abstract_maximum, 0, 24);
    tcase_add_loop_test(tests, the_value_for_all_sizes_is_the_extreme_of_each, 0, 40);
}
