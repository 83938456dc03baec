/* Which axes are proved, in which direction, and that every proved order holds on the values. */
#include "search/outcome.h"
#include "suite.h"
#include "written_study.h"

static const char MODEL[] =
    "mdp const double p = 0.5; const N = 4;\n"
    "module m x : [0..N]; y : [0..1];\n"
    "[] true -> p : (x'=min(x+1,N)) + 1-p : true; [] true -> (x'=0);\n"
    "endmodule\n"
    "rewards \"up\" true : 1; endrewards rewards \"down\" true : x-1; endrewards\n"
    "rewards \"guarded\" x>0 : x-1; endrewards\n";

#define A "attribute a in {2, 1, 3}"
#define GOAL "; require Pmax>=0.5 [ F x=4 ];"

/* `order` has the first axis's values from the strongest, after a `?` if there is no proof. */
static const struct {
    const char *study, *order;
} cases[] = {
    {A " keep x<=a" GOAL, "1 2 3"},
    {A " keep x>=a" GOAL, "3 2 1"},
    {A " keep !(x*a > 4)" GOAL, "3 2 1"},
    {A " keep x!=a" GOAL, "? 2 1 3"},
    {A " keep x<=mod(a,3)" GOAL, "? 2 1 3"},
    {A " keep x<=(y=0 ? a : -a)" GOAL, "1 2 3"},
    {A " keep x<=a; start x=a" GOAL, "? 2 1 3"},
    {A " keep x<=a; require Pmax>=0.5 [ F<=a x=4 ];", "? 2 1 3"},
    {A " keep x<=a; const p = 1/a" GOAL, "? 2 1 3"},
    {A " keep x<=a*s; scenario s in {-1, 1}; const N = 4; start true" GOAL, "1 2 3"},
    {A " keep x-2<=a*s/2; forall s in {-1, 1}" GOAL, "? 2 1 3"},
    {A " keep x<=a; require R{\"down\"}max>=1 [ C<=3 ];", "? 2 1 3"},
    {A " enforce x<=a" GOAL, "1 2 3"},
    {A " enforce x<=a; require Pmin>=0.5 [ F x=4 ];", "? 2 1 3"},
    {A "; attribute b in 3..4 enforce x<=b; require Pmin>=0.5 [ F>=a x=4 ];", "? 2 1 3"},
    {A "; attribute b in 3..4 enforce x<=b; require Pmax>=0.5 [ F<=a (x=1 & (F x=2)) ];",
     "? 2 1 3"},
    {A "; attribute e in 1..2 enforce x<=e; require Pmax>=0.5 [ F<=a x=2 ];", "1 2 3"},
    {A "; attribute e in 1..2 enforce x<=e; require Pmax>=0.5 [ F<=a (X x=2) ];", "? 2 1 3"},
    {A " keep x<=a; attribute e in 1..2 enforce x<=e" GOAL, "1 2 3"},
    {A " keep x<=a; attribute e in 1..2 enforce x<=e; require E [ F (X x=2) ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ Pmax>a/4 [ X x=2 ] W>=2 x=4 ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ F<=a x=4 ];", "1 2 3"},
    {A "; require Pmax<=0.5 [ F<=a x=4 ];", "3 2 1"},
    {A "; require Pmax>=0.5 [ F>=a x=4 ];", "3 2 1"},
    {A "; require Pmax>=0.5 [ G<=(9-a) x<4 ];", "1 2 3"},
    {A "; require Pmax>=0.5 [ x<4 W<=a y=1 ];", "3 2 1"},
    {A "; require Pmax>=0.5 [ F<=(a*(9-a)) x=4 ];", "1 2 3"},
    {A "; require Pmax>=0.5 [ F<=(a*(4-a)) x=4 ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ F=a x=1 ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ F[a,a+2] x=1 ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ F x=a ];", "? 2 1 3"},
    {A "; require Pmax>=0.5 [ F^{rew{\"up\"}<=a} x=4 ];", "1 2 3"},
    {A "; require R{\"up\"}max<=1 [ I=a ];", "? 2 1 3"},
    {A "; require R{\"up\"}max<=1 [ C<=a ];", "3 2 1"},
    {A "; require R{\"down\"}max<=1 [ C<=a ];", "? 2 1 3"},
    {A "; require R{\"guarded\"}max<=1 [ C<=a ];", "3 2 1"},
    {A "; require R{\"down\"}max<=a [ C<=3 ];", "1 2 3"},
    {A "; require R{\"up\"}min<=5 [ F Pmax>=0.5 [ F<=a x=4 ] ];", "1 2 3"},
    {A "; require Pmax>=1/a [ F x=4 ];", "1 2 3"},
    {A "; require A [ G (Pmax>0.5 [ F<=a x=4 ] => x>2) ];", "3 2 1"},
    {A "; require Pmax>0.5 [ F<=a x=4 ] <=> x=0;", "? 2 1 3"},
    {A "; require filter(min, Pmax=? [ F x=4 ], x>0) >= a/4;", "3 2 1"},
    {A "; require Pmax>=0.5 [ F<=a x=4 ]; require Pmin>=0.1 [ F<=a x=1 ];", "1 2 3"},
    {A "; require Pmax>=0.5 [ F<=a x=4 ]; require Pmax<=0.1 [ F<=a x=1 ];", "? 2 1 3"},
    {"attribute z in {\"all\": true, \"low\": x<2, \"same\": x<2 | y=1} keep z" GOAL,
     "same low all"},
    {"attribute z in {\"low\": x<2, \"same\": x<=1, \"all\": true} keep z" GOAL, "low same all"},
    {"attribute z in {\"low\": x<2, \"more\": x<3} keep !z" GOAL, "more low"},
    {"attribute z in {\"more\": x<3, \"low\": x<2}; start z" GOAL, "? low more"},
};

START_TEST(orders_follow_the_rules)
{
    lw_open_study *study = open_study(MODEL, cases[_i].study);
    const lw_axis *axis = &study->lattice->axes[0];
    g_autoptr(GString) order = g_string_new(axis->ground == LW_GROUND_PROVED ? "" : "?");
    lw_formatted buffer;
    for (uint32_t rank = 0; rank < axis->size; rank++)
        g_string_append_printf(order, "%s%s", order->len ? " " : "",
                               lw_axis_text(axis, lw_axis_position(axis, rank), &buffer));
    ck_assert_msg(g_str_equal(order->str, cases[_i].order), "%s gives %s: %s", cases[_i].study,
                  order->str, axis->reason);
    lw_study_file_close(study);
}
END_TEST

/* With N=2 "low" and "odd" are nested, but not with N=4. */
START_TEST(inclusion_must_hold_in_every_model)
{
    lw_open_study *study = open_study(
        MODEL, "attribute z in {\"all\": true, \"low\": x<2, \"odd\": mod(x,2)=1, \"one\": x=1} "
               "keep z; scenario N in {2, 4}; attribute p in 0.000001..0.9 step 0.000001" GOAL);
    const lw_axis *axis = &study->lattice->axes[0];
    uint32_t found[4];
    ck_assert(axis->partial && !lw_axis_implies(axis, 2, 1) && !lw_axis_implies(axis, 1, 2));
    ck_assert_uint_eq(lw_axis_next_weaker(axis, 3, found), 2);
    ck_assert_uint_eq(lw_axis_next_stronger(axis, 1, found), 1);
    ck_assert_uint_eq(found[0], 3);
    lw_study_file_close(study);
}
END_TEST

START_TEST(a_long_chain_of_constants_is_followed)
{
    g_autoptr(GString) text = g_string_new("attribute c0 in 3..1;");
    for (int i = 1; i <= 6000; i++)
        g_string_append_printf(text, "const c%d = c%d + 1;", i, i - 1);
    g_string_append(text, "require Pmax>=0.5 [ F<=c6000 x=4 ];");
    lw_open_study *study = open_study(MODEL, text->str);
    ck_assert_int_eq(study->lattice->axes[0].ground, LW_GROUND_PROVED);
    ck_assert_uint_eq(lw_axis_position(&study->lattice->axes[0], 0), 2);
    lw_study_file_close(study);
}
END_TEST

#define PICK(random, ...)                                                                          \
    (const char *[]){                                                                              \
        __VA_ARGS__}[g_rand_int_range(random, 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

static char *draw_model(GRand *random)
{
    const char *kind = PICK(random, "mdp", "mdp", "dtmc", "ctmc");
    GString *text = g_string_new(kind);
    g_string_append(text, " module m x : [0..5];\n");
    for (int i = 0; i < 11; i++)
        g_string_append_printf(text, "[] x=%d -> 0.3 : (x'=%d) + 0.7 : (x'=%d);\n", i % 6,
                               i < 6 ? (i + 1) % 6 : g_rand_int_range(random, 0, 6),
                               g_rand_int_range(random, 0, 6));
    g_string_append_printf(text, "endmodule rewards \"r\" true : %s; endrewards",
                           PICK(random, "1", "x", "x", "mod(x,2)", "x-2"));
    return g_string_free(text, false);
}

/* The productions of a capital letter after `$`. Any other text stands for itself. */
static const char *produce(GRand *random, char symbol)
{
    switch (symbol) {
    case 'E': /* a bound */
        return PICK(random, "b", "b", "b", "(5-b)", "(2*b)", "(b*b-3*b+3)", "(max(b,2))", "(b*s+4)",
                    "(floor(4/b))", "2", "(mod(b,3))");
    case 'I':
        return PICK(random, "<=$E", "<=$E", "<=$E", ">=$E", "[$E,20]", "[1,$E+1]", "=$E", "");
    case 'C':
        return PICK(random, "x=3", "x>2", "x<4", "x!=2", "x=5", "x=1 | x=4", "$P", "!$P");
    case 'F':
        return PICK(random, "F$I ($C)", "F$I ($C)", "G$I ($C)", "(x!=1) U$I ($C)", "($C) W$I x=5",
                    "x=2 R$I ($C)", "X ($C)", "F^{rew{\"r\"}<=$E} x=4", "!(F$I x=3)",
                    "F$I (x=2 & X x>2)");
    case 'M':
        return PICK(random, "max", "min");
    case 'O':
        return PICK(random, ">=", "<=");
    case 'T':
        return PICK(random, "0.4", "0.4", "0.7", "c/4", "1-c/4", "1/(c+1)", "c*(3-c)/4");
    case 'P':
        return "P$M$O$T [ $F ]";
    case 'K':
        return PICK(random, "x<=a+1", "x>=a-2", "x*a<=9", "x!=a", "x<=a*s+4", "x<a+2 | x=5",
                    "x>a+1 => x=4", "x/a<3", "x<=(a>2 ? 5 : 3)", "-a<2-x");
    case 'L':
        return PICK(random, "keep", "keep", "enforce");
    default:
        return PICK(random, "$P", "$P", "$P", "R$M$O c [ C<=$E ]", "R$M$O 2*c [ F $C ]",
                    "R$M$O c [ I=$E ]", "A [ $F ]", "E [ $F ]", "S$O$T [ $C ]", "$P & $P",
                    "filter(avg, P$M=? [ $F ]) $O $T");
    }
}

static void expand(GRand *random, const char *pattern, GString *text)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '$')
            expand(random, produce(random, *++at), text);
        else
            g_string_append_c(text, *at);
    }
}

/* Axes that nothing uses would be an error, so each is declared only if it occurs. */
static char *draw_study(GRand *random)
{
    GString *text = g_string_new(NULL);
    expand(random, PICK(random, "require $R;", "require $R;", "require $R; require $R;"), text);
    expand(random,
           PICK(random, "", "attribute a in 1..4 $L $K;", "attribute a in {3, 1, 4, 2} $L $K;",
                "attribute a in 1..4 $L $K; attribute d in 3..5 $L x<=d;",
                "attribute z in {\"p\": x!=2, \"q\": true, \"r\": x<5, \"t\": x<2 | x=3} $L z;"),
           text);
    expand(random, PICK(random, "", "start x<2;", "start mean x<3;"), text);
    const char *declarations[][2] = {{"\\bb\\b", "attribute b in 1..4;"},
                                     {"\\bc\\b", "attribute c in 3..1;"},
                                     {"\\bs\\b", "scenario s in {-1, 1};"}};
    for (size_t i = 0; i < G_N_ELEMENTS(declarations); i++)
        if (g_regex_match_simple(declarations[i][0], text->str, 0, 0))
            g_string_append(text, declarations[i][1]);
    return g_string_free(text, false);
}

/* Whether `stronger` surely fares better than `weaker`. */
static bool refutes_alone(const lw_outcome *stronger, const lw_outcome *weaker)
{
    if (stronger->verdict == LW_HOLDS && weaker->verdict == LW_FAILS)
        return true;
    if (!stronger->numeric)
        return false;
    return stronger->at_most
               ? stronger->upper < weaker->lower || stronger->threshold > weaker->threshold
               : stronger->lower > weaker->upper || stronger->threshold < weaker->threshold;
}

/* The one controller may give up one joint requirement for another, so those are ordered only
 * together: by their common verdict and their least margin. */
static bool refutes(const lw_outcome *stronger, const lw_outcome *weaker, size_t count, size_t i)
{
    return stronger[i].joint ? lw_fares_better(stronger, weaker, count, i)
                             : refutes_alone(&stronger[i], &weaker[i]);
}

static bool order_holds(const lw_lattice *lattice, uint32_t index, const lw_outcome *outcomes)
{
    const lw_axis *axis = &lattice->axes[index];
    size_t stride =
        lw_lattice_points_along(lattice, UINT32_MAX << index << 1) * lattice->requirement_count;
    size_t count = lw_lattice_points_along(lattice, UINT32_MAX) * lattice->requirement_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t here = i / stride % axis->size;
        size_t requirement = i % lattice->requirement_count;
        const lw_outcome *point = &outcomes[i - requirement];
        for (uint32_t there = 0; there < axis->size; there++)
            if (lw_axis_implies(axis, here, there) &&
                refutes(point, point - here * stride + there * stride, lattice->requirement_count,
                        requirement))
                return false;
    }
    return true;
}

START_TEST(proved_orders_hold_on_random_studies)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    lw_context_set_threads(test_context, 1);
    int proved = 0, refuted = 0;
    for (int round = 0; round < 250; round++) {
        g_autofree char *model = draw_model(random), *text = draw_study(random);
        lw_error err;
        lw_open_study *study = try_study((written_study){.model = model, .study = text}, &err);
        g_autofree lw_outcome *outcomes = study ? evaluate_all(study, &err) : NULL;
        for (uint32_t i = 0; outcomes && i < study->lattice->axis_count; i++) {
            const lw_axis *axis = &study->lattice->axes[i];
            bool holds = order_holds(study->lattice, i, outcomes);
            ck_assert_msg(holds || axis->ground != LW_GROUND_PROVED, "%s in\n%s\n%s", axis->name,
                          text, model);
            proved += axis->ground == LW_GROUND_PROVED;
            refuted += !holds;
        }
        lw_study_file_close(study);
    }
    ck_assert_int_ge(proved, 50);
    ck_assert_int_ge(refuted, 5);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, orders_follow_the_rules, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, inclusion_must_hold_in_every_model);
    tcase_add_test(tests, a_long_chain_of_constants_is_followed);
    tcase_add_loop_test(tests, proved_orders_hold_on_random_studies, 0, 3);
}
