"""Quantiles and conditional queries, in `check` and in studies."""

from harness import ROOT, CliTest

# `slow` takes 4 steps and is sure. `fast` takes one, and may have to be tried again, or may crash.
ROUTES = """mdp
const double crash = 0.1;
module m s:[0..6];
[slow] s=0 -> (s'=1);
[slow] s>=1 & s<=3 -> (s'=s=3 ? 5 : s+1);
[fast] s=0 -> 0.5:(s'=5) + crash:(s'=6) + 0.5-crash:true;
[] s>=4 -> true;
endmodule
label "goal" = s=5;
rewards "fuel" [fast] true : 2.5; [slow] true : 2; endrewards
"""

QUEUE = """KIND
const int N;
module m q:[0..N] init 1; marked:bool;
[] q>0 & q<N -> 0.25:(q'=q+1) + 0.75:(q'=q-1);
MORE
[] q=0 -> true;
[] q=N & !marked -> 0.3:(marked'=true) + 0.7:(q'=0);
[] q=N & marked -> true;
endmodule
rewards q=N : 1; endrewards
"""

TIMER = """pta
module m s:[0..1]; x:clock;
invariant s=0 => x<=5 endinvariant
[try] s=0 & x>=2 -> 0.5:(s'=1) + 0.5:(x'=0);
[] s=1 -> true;
endmodule
"""


def arrival(p, extremum="max"):
    return f'quantile(A, P{extremum}>={p} [ F<=A "goal" ])'


class Check(CliTest):
    def setUp(self):
        super().setUp()
        self.write("m.prism", ROUTES)

    def values(self, *properties, model="m.prism"):
        return [float(self.check(model, text)["value"]) for text in properties]

    def test_forms_of_quantiles(self):
        inf = float("inf")
        expected = {
            arrival(0): 0,
            arrival(0.7): 2,
            arrival(1): 4,
            arrival(0.9, "min"): inf,
            'quantile(min T, Pmax>0.7 [ F<=T "goal" ])': 3,
            'quantile(max T, Pmax>0.7 [ F<=T "goal" ])': inf,
            'quantile(max k, Pmax<=0.7 [ F<=k "goal" ])': 2,
            'quantile(min k, Pmax<=0.7 [ F<=k "goal" ])': 0,
            'quantile(k, Pmax>0 [ G<=k "goal" ])': -inf,
            'quantile(A, Pmax>=0.5 [ F{"fuel"}<=A "goal" ])': 3,
            f"filter(min, {arrival(1)}, s=2 | s=3) + 10": 11,
        }
        self.assertEqual(dict(zip(expected, self.values(*expected), strict=True)), expected)

    def test_time_of_a_pta(self):
        self.write("t.prism", TIMER)
        queries = [f"quantile(A, P{q} [ F<=A s=1 ])" for q in ("max>=0.75", "min>0.75", "min>=1")]
        self.assertEqual(self.values(*queries, model="t.prism"), [4, 15, float("inf")])

    def test_quantile_beyond_the_first_passes(self):
        self.write(
            "c.prism", "dtmc module m b:bool; [] true -> 1e-6:(b'=true) + 1-1e-6:true; endmodule"
        )
        self.assertEqual(self.values("quantile(A, P>=0.5 [ F<=A b ])", model="c.prism"), [693147])

    def test_swarm(self):
        swarm, agents = ROOT / "models" / "relay.asf", ("--agents", 3)
        steps = int(self.check(swarm, 'quantile(A, Pmax>=0.3 [ F<=A "full" ])', *agents)["value"])
        for bound in steps - 1, steps:
            result = self.check(swarm, f'Pmax>=0.3 [ F<={bound} "full" ]', *agents)
            self.assertIs(result["value"], bound == steps)

    def test_words_are_contextual(self):
        self.write("w.prism", "dtmc module m quantile:[0..1]; [] true -> (quantile'=1); endmodule")
        text = "quantile(A, P>=1 [ F<=A quantile=1 ])"
        self.assertEqual(self.values(text, model="w.prism"), [1])

    def test_rare_condition(self):
        other = "[] q>0 & q<N -> 0.1:(q'=q+1) + 0.9:(q'=q-1);"
        for kind, more, head in ("dtmc", "", "P"), ("mdp", other, "Pmax"), ("mdp", other, "Pmin"):
            self.write("q.prism", QUEUE.replace("KIND", kind).replace("MORE", more))
            result = self.check("q.prism", f"{head}=? [ F marked || F q=N ]", "--const", "N=400")
            self.assertAlmostEqual(result["lower"], 0.3, delta=3e-7)
            self.assertAlmostEqual(result["upper"], 0.3, delta=3e-7)

    def test_conditions_on_a_ctmc_and_with_ltl(self):
        self.write("q.prism", QUEUE.replace("KIND", "ctmc").replace("MORE", ""))
        for text in (
            "P=? [ F marked || F q=N ] = 0.3",
            "P=? [ F G q=0 || X X q=N ] = 0.7",
            "R=? [ F marked | q=0 || F marked ] = 1",
        ):
            self.assertIs(self.check("q.prism", text, "--const", "N=3")["value"], True, text)

    def test_errors(self):
        for text, exit, message in [
            ('quantile(A, Pmax=? [ F<=A "goal" ])', 2, "one P with a threshold"),
            ('quantile(A, Pmax>0 [ F "goal" ])', 2, "as its bound"),
            ('quantile(Pmax>0 [ F<=A "goal" ])', 2, "a variable and a comma"),
            ('quantile(A, B, Pmax>0 [ F<=A "goal" ])', 3, "several variables"),
            ('quantile(A, Pmax>0 [ F>=A "goal" ])', 3, "whole upper bound"),
            ('quantile(A, Pmax>0 [ F<=2*A "goal" ])', 3, "whole upper bound"),
            ('quantile(A, Pmax>0 [ F<=A X "goal" ])', 3, "a single F"),
            ('quantile(A, Pmax>0 [ F{"fuel"}<=A,{"fuel"}<=3 "goal" ])', 3, "its one bound"),
            ("Pmax=? [ F s=1 || s=2 ]", 2, "single '|'"),
            ("Pmax=? [ F (s=1 || s=2) ]", 2, "single '|'"),
            ("E [ F s=1 || F s=2 ]", 2, "only P and R"),
            ("Pmax=? [ F s=1 || F s=4 ]", 2, "probability 0 under every controller"),
            ("Pmax=? [ F<=3 s=1 || F s=5 ]", 3, "without a bound"),
            ("Rmax=? [ F s=1 || F s=5 ]", 3, "with choices"),
        ]:
            self.assertIn(message, self.leeway("check", "m.prism", "-p", text, exit=exit).stderr)


class Studies(CliTest):
    def sweep(self, text, exit=0, model=ROUTES):
        self.write("m.prism", model)
        self.write("s.lattice", f'model "m.prism";\n{text}')
        return self.leeway("sweep", "s.lattice", "-o", "out", "--no-plots", exit=exit)

    def holding(self, text, model=ROUTES):
        """The values of the axis T at which the study holds."""
        self.sweep(text, model=model)
        rows = self.table("out/nodes.csv")
        self.assertNotIn("undecided", [row["verdict"] for row in rows])
        return sorted(float(row["T"]) for row in rows if row["verdict"] == "holds")

    def test_comparisons_agree_with_the_value(self):
        falling = 'quantile(A, Pmax<=0.7 [ F<=A "goal" ])'
        for quantile in arrival(0.7), falling:
            for values in [-1, 0, 1, 2, 3], [1.5, 2.0, 2.5]:
                axis = f"attribute T in {{{', '.join(map(str, values))}}};"
                for relation in "<", "<=", ">", ">=":
                    self.assertEqual(
                        self.holding(f"{axis} require {quantile} {relation} T;"),
                        [t for t in values if eval(f"2 {relation} {t}")],
                        (quantile, relation),
                    )

    def test_limits_apply_to_a_quantile(self):
        study = f"attribute T in 0..5; require T >= {arrival(0.7)};"
        self.assertEqual(self.holding(study + "attribute v in {6} enforce s!=v;"), [4, 5])
        self.assertEqual(self.holding(study + "attribute v in {5} keep s!=v;"), [])

    def test_two_deadlines_need_one_controller(self):
        # Each can be met alone, but the first takes `fast` and the second `slow`.
        self.assertEqual(self.holding(f"attribute T in 3..4; require {arrival(1)} <= T;"), [4])
        study = f"attribute T in 3..4; require {arrival(1)} <= T; require {arrival(0.5)} <= 1;"
        self.assertEqual(self.holding(study), [])
        study = f"attribute T in 4..5; require {arrival(1)} + {arrival(0.5)} <= T;"
        self.assertIn("whole number", self.sweep(study, exit=3).stderr)

    def test_arithmetic_on_a_chain(self):
        chain = ROUTES.replace("mdp", "dtmc").replace("[slow] s=0 -> (s'=1);", "")
        spread = f"{arrival(0.8, '')} - {arrival(0.5, '')}"
        self.assertEqual(
            self.holding(f"attribute T in 2..4; require {spread} <= T;", chain), [3, 4]
        )

    def test_a_condition_is_not_monotone_in_its_bound(self):
        # Half of the runs fail at each step. Only those that fail at the second have seen s=1 last.
        chain = (
            "dtmc module m s:[0..9]; [] s<9 -> 0.5:(s'=s+1) + 0.5:(s'=9); [] s=9 -> true; endmodule"
        )
        study = "attribute T in 1..8; require P>=0.3 [ F s=1 & (X s=9) || F<=T s=9 ];"
        self.assertEqual(self.holding(study, chain), [2])
        self.leeway("frontier", "s.lattice", "-o", "out", "--no-plots")
        self.assertEqual([row["T"] for row in self.table("out/frontier.csv")], ["2"])

    def test_values_follow_the_probabilities_of_each_node(self):
        model = ROUTES.replace("crash = 0.1", "T").replace("crash", "T")
        chain = model.replace("mdp", "dtmc").replace("[slow] s=0 -> (s'=1);", "")
        axis = "attribute T in {0.1, 0.125, 0.2, 0.3, 0.4};"
        for kind, requirement, holds in [
            (model, "P<=0.2 [ F s=6 || F s>=5 ]", [0.1, 0.125]),
            (chain, "P<0.2 [ F s=6 || F s>=5 ]", [0.1]),
            (chain, "R<=3.125 [ F s>=5 || F s=6 ]", [0.3, 0.4]),
            (chain, f"{arrival(0.6, '')} = 2", [0.1, 0.125, 0.2, 0.3]),
        ]:
            self.assertEqual(self.holding(f"{axis} require {requirement};", kind), holds)

    def test_a_deadlock_may_not_help(self):
        stuck = ROUTES.replace("s>=4 -> true", "s=5 -> true")
        for requirement in "Pmax>=0.5 [ F s=1 || F s=5 ]", f"{arrival(0.9, 'min')} > 100":
            done = self.sweep(f"attribute T in 0..1; require T>=0 & {requirement};", 2, stuck)
            self.assertIn("deadlock", done.stderr)

    def test_an_untold_forall_gets_no_controller_for_each_value(self):
        model = ROUTES.replace(" = 0.1", "")
        axes = "attribute T in {0.1, 0.9}; forall crash in {0.1, 0.2}"
        require = "; require Pmax>=T [ F s=6 || F s>=5 ];"
        self.assertEqual(self.holding(f"{axes} known{require}", model), [0.1])
        self.sweep(axes + require, model=model)
        verdicts = {row["T"]: row["verdict"] for row in self.table("out/nodes.csv")}
        self.assertEqual(verdicts, {"0.1": "undecided", "0.9": "fails"})

    def test_conditional_requirements(self):
        require = "require Pmax>=T [ F s=6 || F s>=5 ];"
        self.assertEqual(self.holding(f"attribute T in {{0.1, 0.2}}; {require}"), [0.1])
        for more in "attribute v in {6} keep s!=v;", 'require Pmax>=1 [ F "goal" ];':
            self.sweep(f"attribute T in {{0.1, 0.2}}; {require} {more}", exit=3)
