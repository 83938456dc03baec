/* Random networks of two timed automata, against a naive solver that takes half steps, never
 * resets a clock of its own accord, and counts the time in its states. */
#include <math.h>

#include "chance.h"
#include "checker/check_property.h"
#include "language/constants.h"
#include "language/property.h"
#include "suite.h"

enum {
    AGENTS = 2,
    PLACES = 4, /* the last is the goal, and has no command */
    GOAL = PLACES - 1,
    COMMANDS = 2 * GOAL, /* of an agent; the first of each place is its way out */
    LARGEST = 6,         /* constants are even */
    CLOCK_VALUES = LARGEST + 2,
    AGENT_STATES = PLACES * CLOCK_VALUES,
    STATES = AGENT_STATES * AGENT_STATES,
    DEADLINE = 9,
};

typedef struct {
    int other_place; /* or PLACES for any */
    int clock, relation, bound;
    int target[2];
    bool reset[2];
} command;

typedef struct {
    int invariant[PLACES]; /* on its own clock, or negative for none */
    command commands[COMMANDS];
} agent;

static const char *const relations[] = {">=", "<=", "="};
static const double odds[] = {0.25, 0.75};

static int draw_constant(GRand *random)
{
    return 2 * g_rand_int_range(random, 0, LARGEST / 2 + 1);
}

/* Many guards ignore the clocks, so that some places only pass a clock on. */
static command draw_guard(GRand *random, int self)
{
    command step = {.other_place =
                        one_in(random, 4) ? g_rand_int_range(random, 0, PLACES) : PLACES};
    if (!one_in(random, 3)) {
        step.clock = one_in(random, 5) ? !self : self;
        step.relation = g_rand_int_range(random, 0, 3);
        step.bound = draw_constant(random);
    }
    return step;
}

/* It has no timelock, and never breaks an invariant. */
static void draw_agent(GRand *random, int self, agent *one)
{
    for (int place = 0; place < PLACES; place++)
        one->invariant[place] = place == GOAL || one_in(random, 2) ? -1 : draw_constant(random);
    for (int c = 0; c < COMMANDS; c++) {
        command *step = &one->commands[c];
        int limit = one->invariant[c % GOAL];
        *step = draw_guard(random, self);
        if (c < GOAL && limit >= 0)
            *step = (command){.other_place = PLACES,
                              .clock = self,
                              .bound = 2 * g_rand_int_range(random, 0, limit / 2 + 1)};
        for (int b = 0; b < 2; b++) {
            step->target[b] =
                b == 0 && one_in(random, 2) ? g_rand_int_range(random, 0, PLACES) : c % GOAL + 1;
            int next = one->invariant[step->target[b]];
            step->reset[b] = one_in(random, 4) || (next >= 0 && (limit < 0 || limit > next));
        }
    }
}

static void write_agent(GString *text, int self, const agent *one)
{
    g_string_append_printf(text, "module m%d s%d : [0..3]; x%d : clock; invariant true", self, self,
                           self);
    for (int place = 0; place < PLACES; place++)
        if (one->invariant[place] >= 0)
            g_string_append_printf(text, " & (s%d=%d => x%d<=%d)", self, place, self,
                                   one->invariant[place]);
    g_string_append(text, " endinvariant\n");
    for (int c = 0; c < COMMANDS; c++) {
        const command *step = &one->commands[c];
        g_string_append_printf(text, "[] s%d=%d & x%d%s%d", self, c % GOAL, step->clock,
                               relations[step->relation], step->bound);
        if (step->other_place < PLACES)
            g_string_append_printf(text, " & s%d=%d", !self, step->other_place);
        for (int b = 0; b < 2; b++) {
            g_string_append_printf(text, " %s %d/4 : (s%d'=%d)", b ? "+" : "->", (int)(4 * odds[b]),
                                   self, step->target[b]);
            if (step->reset[b])
                g_string_append_printf(text, " & (x%d'=0)", self);
        }
        g_string_append(text, ";\n");
    }
    g_string_append(text, "endmodule\n");
}

typedef struct {
    int place[AGENTS], clock[AGENTS];
} state;

static int number_of(state at)
{
    return (at.place[0] * CLOCK_VALUES + at.clock[0]) * AGENT_STATES + at.place[1] * CLOCK_VALUES +
           at.clock[1];
}

static state state_of(int number)
{
    int first = number / AGENT_STATES, second = number % AGENT_STATES;
    return (state){{first / CLOCK_VALUES, second / CLOCK_VALUES},
                   {first % CLOCK_VALUES, second % CLOCK_VALUES}};
}

static bool is_enabled(const command *step, int self, state at)
{
    int gap = at.clock[step->clock] - step->bound;
    bool in_time = step->relation == 0 ? gap >= 0 : step->relation == 1 ? gap <= 0 : gap == 0;
    return in_time && (step->other_place == PLACES || step->other_place == at.place[!self]);
}

static double value_of_command(const command *step, int self, state at, const double *now)
{
    double sum = 0;
    for (int b = 0; b < 2; b++) {
        state next = at;
        next.place[self] = step->target[b];
        next.clock[self] *= !step->reset[b];
        sum += odds[b] * now[number_of(next)];
    }
    return sum;
}

static double best_value(const agent *agents, bool most, state at, const double *now,
                         const double *later)
{
    if (at.place[0] == GOAL && at.place[1] == GOAL)
        return 1;
    double (*better)(double, double) = most ? fmax : fmin;
    double best = !most;
    bool may_wait = true;
    state waited = at;
    for (int self = 0; self < AGENTS; self++) {
        int limit = agents[self].invariant[at.place[self]];
        may_wait &= limit < 0 || at.clock[self] < limit;
        waited.clock[self] = MIN(at.clock[self] + 1, CLOCK_VALUES - 1);
        for (int c = at.place[self]; at.place[self] < GOAL && c < COMMANDS; c += GOAL)
            if (is_enabled(&agents[self].commands[c], self, at))
                best = better(best, value_of_command(&agents[self].commands[c], self, at, now));
    }
    return may_wait ? better(best, later[number_of(waited)]) : best;
}

/* Turns the values for one deadline into those for the next, which are no less. */
static void extend_deadline(const agent *agents, bool most, double *values)
{
    g_autofree double *later = g_memdup2(values, STATES * sizeof *values);
    for (double change = 1; change > 1e-13;) {
        change = 0;
        for (int s = 0; s < STATES; s++) {
            double value = best_value(agents, most, state_of(s), values, later);
            change = MAX(change, value - values[s]);
            values[s] = value;
        }
    }
}

static void compare(lw_model *model, lw_checker *checker, const lw_constants *constants,
                    const char *text, double expected)
{
    lw_error err;
    lw_property_result found;
    const lw_property *property = lw_property_parse(model, text, LW_NOWHERE, &err);
    assert_ok(property && lw_check_property(checker, constants, property->expr, &found, &err),
              &err);
    ck_assert_msg(fabs(found.value - expected) <= 1e-6 * expected + 1e-9, "%s is %g, not %g", text,
                  found.value, expected);
}

START_TEST(agrees_with_finer_time)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) text = g_string_new("pta label \"goal\" = s0=3 & s1=3;\n");
    agent agents[AGENTS];
    for (int self = 0; self < AGENTS; self++) {
        draw_agent(random, self, &agents[self]);
        write_agent(text, self, &agents[self]);
    }
    lw_error err;
    lw_model *model = lw_model_parse(test_context, "random.prism", text->str, &err);
    assert_ok(model, &err);
    lw_constants *constants = lw_constants_new(model, NULL, 0, &err);
    lw_space *space = lw_space_build(test_context, model, constants, NULL, &err);
    lw_checker *checker = space ? lw_checker_new(space, &err) : NULL;
    assert_ok(checker, &err);
    for (int most = 0; most < 2; most++) {
        double values[STATES] = {0};
        for (int deadline = 0; deadline <= DEADLINE; deadline++) {
            extend_deadline(agents, most, values);
            g_autofree char *property =
                g_strdup_printf("P%s=? [ F<=%d \"goal\" ]", most ? "max" : "min", deadline);
            compare(model, checker, constants, property, values[0]);
        }
    }
    lw_checker_free(checker);
    lw_space_free(space);
    lw_constants_free(constants);
    lw_model_free(model);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, agrees_with_finer_time, 0, 150);
}
