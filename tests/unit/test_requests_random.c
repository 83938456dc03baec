/* Random studies on random small mdps, against a plain recursion over the steps that follows the
 * manual's words for each operator, `keep` and `enforce`. */
#include <glib.h>
#include <math.h>

#include "suite.h"
#include "written_study.h"

enum { STATES = 5, CHOICES = 2, FOR_EVER = 20000, ROUNDS = 1200 };

/* No two values of these models that differ are this close. */
#define TIE 1e-9

typedef struct {
    int first, second, sixths; /* the targets, and the chance of the first */
} branch;

typedef enum { UNTIL, WEAK, RELEASE, FINALLY, GLOBALLY, NEXT, REACH, CUMULATE, PATHS } path_kind;

/* Sets of states have a bit per state. */
typedef struct {
    branch choices[STATES][CHOICES];
    int rewards[STATES];
    unsigned a, b, keeps[2], enforced, starts[2];
    path_kind path;
    bool quantified, negated, bounded, wrapped, maximize, ceiling, strict, mean;
    int threshold; /* in sixths, or whole for a reward */
} trial;

static bool has(unsigned set, int state)
{
    return set >> state & 1;
}

static bool is_reward(const trial *t)
{
    return t->path >= REACH;
}

static unsigned random_set(GRand *random, double share)
{
    unsigned set = 0;
    for (int s = 0; s < STATES; s++)
        set |= (unsigned)(g_rand_double(random) < share) << s;
    return set;
}

static trial random_trial(GRand *random)
{
    trial t = {0};
    for (int s = 0; s < STATES; s++) {
        t.rewards[s] = g_rand_int_range(random, 1, 3);
        for (int c = 0; c < CHOICES; c++) {
            t.choices[s][c].first = g_rand_int_range(random, 0, STATES);
            t.choices[s][c].second = g_rand_int_range(random, 0, STATES);
            t.choices[s][c].sixths = g_rand_int_range(random, 2, 5);
        }
    }
    t.a = random_set(random, 0.75);
    t.b = random_set(random, 0.3);
    t.enforced = random_set(random, 0.85);
    for (int i = 0; i < 2; i++) {
        t.keeps[i] = random_set(random, 0.85);
        t.starts[i] = random_set(random, 0.25) | 1U << i;
    }
    t.path = g_rand_int_range(random, 0, PATHS);
    t.quantified = !is_reward(&t) && g_rand_double(random) < 0.25;
    t.negated = !is_reward(&t) && g_rand_double(random) < 0.25;
    t.bounded = t.path == CUMULATE || (t.path < NEXT && g_rand_boolean(random));
    t.wrapped = t.path != NEXT && !t.bounded && g_rand_boolean(random);
    t.maximize = g_rand_boolean(random);
    t.ceiling = !t.quantified && g_rand_boolean(random);
    t.strict = !t.quantified && g_rand_boolean(random);
    t.mean = !t.quantified && g_rand_boolean(random);
    t.threshold = g_rand_int_range(random, 0, 7);
    return t;
}

static void write_set(GString *text, const char *name, unsigned set)
{
    g_string_append_printf(text, "formula %s = false", name);
    for (int s = 0; s < STATES; s++)
        if (has(set, s))
            g_string_append_printf(text, " | s=%d", s);
    g_string_append(text, ";\n");
}

static char *model_text(const trial *t)
{
    GString *text = g_string_new("mdp init true endinit module m s:[0..4];\n");
    for (int s = 0; s < STATES; s++)
        for (const branch *c = t->choices[s]; c < t->choices[s] + CHOICES; c++)
            g_string_append_printf(text, "[] s=%d -> %d/6:(s'=%d) + %d/6:(s'=%d);\n", s, c->sixths,
                                   c->first, 6 - c->sixths, c->second);
    g_string_append(text, "endmodule rewards\n");
    for (int s = 0; s < STATES; s++)
        g_string_append_printf(text, "s=%d : %d;\n", s, t->rewards[s]);
    g_string_append(text, "endrewards\n");
    const char *names[] = {"a", "b", "keep0", "keep1", "fence", "start0", "start1"};
    unsigned sets[] = {t->a,        t->b,         t->keeps[0], t->keeps[1],
                       t->enforced, t->starts[0], t->starts[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        write_set(text, names[i], sets[i]);
    return g_string_free(text, false);
}

/* Its axes are the keep, whether to enforce, the start and, if there is one, the bound. */
static char *study_text(const trial *t)
{
    static const char *const heads[] = {"a U", "a W", "a R", "F", "G", "X", "F", "C"};
    static const char *const tails[] = {"b", "b", "b", "b", "a", "b", "b", ""};
    g_autofree char *plain =
        g_strdup_printf("%s%s %s", heads[t->path], t->bounded ? "<=k" : "", tails[t->path]);
    g_autofree char *path = t->negated ? g_strdup_printf("!(%s)", plain) : g_strdup(plain);
    /* This sends the same formula through the automaton. */
    g_autofree char *whole = t->wrapped ? g_strdup_printf("(%s) | false", path) : g_strdup(path);
    g_autofree char *question =
        t->quantified
            ? g_strdup(t->maximize ? "E" : "A")
            : g_strdup_printf("%s%s%s%s%d%s", is_reward(t) ? "R" : "P", t->maximize ? "max" : "min",
                              t->ceiling ? "<" : ">", t->strict ? "" : "=", t->threshold,
                              is_reward(t) ? "" : "/6");
    return g_strdup_printf("attribute i in 0..1 keep i=0 ? keep0 : keep1;\n"
                           "attribute j in 0..1 enforce j=0 | fence;\n"
                           "scenario from in {0, 1}; %s\n"
                           "start %s from=0 ? start0 : start1; require %s [ %s ];",
                           t->bounded ? "attribute k in 0..3;" : "", t->mean ? "mean" : "",
                           question, whole);
}

/* What the state says of the path without its negation: 1, 0, or -1 for nothing yet. */
static int settlement(const trial *t, int s)
{
    bool a = has(t->a, s), b = has(t->b, s);
    switch (t->path) {
    case UNTIL:
    case WEAK:
        return b ? 1 : a ? -1 : 0;
    case RELEASE:
        return !b ? 0 : a ? 1 : -1;
    case FINALLY:
    case REACH:
        return b ? 1 : -1;
    case GLOBALLY:
        return a ? -1 : 0;
    default:
        return -1;
    }
}

static bool stays_in(branch choice, unsigned set)
{
    return has(set, choice.first) && has(set, choice.second);
}

static unsigned viable_states(const trial *t, unsigned viable)
{
    for (int round = 0; round < STATES; round++)
        for (int s = 0; s < STATES; s++)
            if (settlement(t, s) < 0 && !stays_in(t->choices[s][0], viable) &&
                !stays_in(t->choices[s][1], viable))
                viable &= ~(1U << s);
    return viable;
}

static double best_step(const trial *t, int s, unsigned viable, const double *later)
{
    double (*pick)(double, double) = t->maximize ? fmax : fmin;
    double best = NAN;
    for (const branch *c = t->choices[s]; c < t->choices[s] + CHOICES; c++) {
        double x = later[c->first], y = later[c->second];
        if (stays_in(*c, viable))
            best =
                pick(best, t->quantified ? pick(x, y) : (c->sixths * x + (6 - c->sixths) * y) / 6);
    }
    return best + (is_reward(t) ? t->rewards[s] : 0);
}

/* `later` is NULL when no step is left. */
static double value_of_state(const trial *t, int s, unsigned kept, unsigned viable,
                             const double *later)
{
    if (!has(kept & viable, s))
        return !t->ceiling ? 0 : is_reward(t) ? INFINITY : 1;
    int truth = settlement(t, s);
    if (truth < 0 && later)
        return best_step(t, s, viable, later);
    if (truth < 0)
        truth = t->path == NEXT ? has(t->b, s)
                                : t->path == WEAK || t->path == RELEASE || t->path == GLOBALLY;
    return is_reward(t) ? 0 : truth != t->negated;
}

static void naive_values(const trial *t, unsigned kept, unsigned viable, int steps, double *values)
{
    double later[STATES];
    for (int step = 0; step <= steps; step++) {
        bool moved = step == 0;
        for (int s = 0; s < STATES; s++) {
            values[s] = value_of_state(t, s, kept, viable, step ? later : NULL);
            moved = moved || values[s] != later[s];
        }
        for (int s = 0; step == FOR_EVER && s < STATES; s++)
            values[s] = values[s] > later[s] + 1e-6 ? INFINITY : values[s];
        if (!moved)
            break;
        memcpy(later, values, sizeof later);
    }
}

/* Returns whether the node is a tie. */
static bool check_node(const trial *t, const uint32_t *point, const lw_outcome *outcome,
                       const char *context)
{
    unsigned all = (1U << STATES) - 1, starts = t->starts[point[2]];
    unsigned viable = point[1] ? viable_states(t, t->enforced) : all;
    int steps = t->bounded ? (int)point[3] : t->path == NEXT ? 1 : FOR_EVER;
    double values[STATES], worst = NAN, mean = 0;
    naive_values(t, t->keeps[point[0]], viable, steps, values);
    for (int s = 0; s < STATES; s++) {
        if (has(starts, s)) {
            worst = t->ceiling ? fmax(worst, values[s]) : fmin(worst, values[s]);
            mean += values[s] / __builtin_popcount(starts);
        }
    }
    double value = t->mean ? mean : worst;
    double threshold = t->quantified ? 1 : t->threshold / (is_reward(t) ? 1.0 : 6.0);
    bool tie = fabs(value - threshold) < TIE;
    bool holds =
        (t->mean || !(starts & ~viable)) && (tie ? !t->strict : (value < threshold) == t->ceiling);
    bool agrees =
        outcome->verdict == (holds ? LW_HOLDS : LW_FAILS) && outcome->numeric != t->quantified;
    if (agrees && outcome->numeric)
        agrees = outcome->precise && outcome->lower <= value + TIE &&
                 value - TIE <= outcome->upper &&
                 (outcome->mean == mean || fabs(outcome->mean - mean) <= 1e-6 * mean + TIE) &&
                 (outcome->worst == worst || fabs(outcome->worst - worst) <= 1e-6 * worst + TIE);
    if (!agrees)
        ck_abort_msg("%s\nat i=%u j=%u from=%u steps=%d: expected %g (%d), got [%g, %g] (%d)",
                     context, point[0], point[1], point[2], steps, value, holds, outcome->lower,
                     outcome->upper, outcome->verdict == LW_HOLDS);
    return tie && outcome->numeric && value > TIE && fabs(value - 1) > TIE;
}

START_TEST(studies_agree_with_the_plain_meaning_of_their_requirements)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    size_t ties = 0;
    for (int round = 0; round < ROUNDS; round++) {
        trial t = random_trial(random);
        g_autofree char *model = model_text(&t), *text = study_text(&t);
        g_autofree char *context = g_strconcat(model, text, NULL);
        lw_open_study *study = open_study(model, text);
        lw_error err;
        size_t count;
        g_autofree uint32_t *points = list_points(study->lattice, &count);
        g_autofree lw_outcome *outcomes = evaluate_all(study, &err);
        assert_ok(outcomes, &err);
        for (size_t i = 0; i < count; i++)
            ties += check_node(&t, &points[i * study->lattice->axis_count], &outcomes[i], context);
        lw_study_file_close(study);
    }
    ck_assert_uint_gt(ties, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, studies_agree_with_the_plain_meaning_of_their_requirements);
}
