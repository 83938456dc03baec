"""multi(...) in `check`: its answers, its pictures and what it refuses."""

import json
import random
import subprocess
import unittest

from harness import LEEWAY, CliTest
from test_divergence import POLLER, draw_automaton, write_automaton
from test_multi_random import Model

FORK = """mdp
module fork
    s : [0..3];
    [dash]  s=0 -> 0.9 : (s'=1) + 0.1 : (s'=2);
    [creep] s=0 -> 0.6 : (s'=1) + 0.02 : (s'=2) + 0.38 : (s'=3);
    [park]  s=0 -> (s'=3);
    [end]   s>0 -> true;
endmodule
label "goal" = s=1;
label "crash" = s=2;
rewards "fuel" [dash] true : 5; [creep] true : 2; endrewards
rewards "debt" [dash] true : -1; endrewards
"""
CURVE = 'multi(Pmax=? [ F "goal" ], Pmin=? [ F "crash" ])'
ROOMS = """mdp
module m
    s : [0..2];
    [stay] true -> true;
    [move] s<2 -> (s'=1-s);
    [quit] s=0 -> (s'=2);
endmodule
rewards "moves" [move] true : 1; endrewards
"""
# `order` is overwritten before it is read, so states that differ only in it are duplicates.
QUEUE = """mdp
module m
    turn : bool; order : [0..2]; jobs : [0..4];
    [] !turn -> (order'=0) & (turn'=true);
    [] !turn -> (order'=1) & (turn'=true);
    [] !turn -> (order'=2) & (turn'=true);
    [] turn -> 0.4 : (jobs'=min(jobs+1, 4)) & (turn'=false)
             + 0.6 : (jobs'=max(jobs-order, 0)) & (turn'=false);
endmodule
rewards "power" turn : order*order; endrewards
rewards "waiting" turn : jobs; endrewards
"""


class MultiTest(CliTest):
    def value(self, model, query):
        return self.check(self.write("m.prism", model), query)["value"]

    def refusal(self, model, query, exit):
        done = self.leeway("check", self.write("m.prism", model), "-p", query, exit=exit)
        return done.stdout + done.stderr


class Answers(MultiTest):
    def test_a_threshold_asks_for_some_controller(self):
        for spelling in ("P", "Pmin", "Pmax"):
            query = f'multi({spelling}>=0.75 [ F "goal" ], {spelling}<=0.06 [ F "crash" ])'
            self.assertIs(self.value(FORK, query), True)

    def test_a_pareto_set_has_only_the_queries_in_their_order(self):
        query = 'multi(Pmin=? [ F "crash" ], R{"fuel"}<=2 [ C ], Pmax=? [ F "goal" ])'
        found = self.check(self.write("m.prism", FORK), query)
        self.assertIsNone(found["value"])
        rounded = [[round(x, 6) for x in point] for point in found["pareto"]]
        self.assertEqual(rounded, [[0, 0], [0.02, 0.6]])
        self.assertIs(self.value(FORK, CURVE[:-1] + ', P>=0.95 [ F "goal" ])'), False)

    def test_an_optimum_of_zero_is_exact(self):
        query = "multi(Pmax=? [ F<=1 s=1 ], P<=0 [ F s=1 ])"
        for model in (FORK, ROOMS):
            found = self.check(self.write("m.prism", model), query)
            self.assertEqual((found["value"], found["lower"], found["upper"]), (0, 0, 0))

    def test_a_probability_of_one_is_exact(self):
        query = "multi(Pmax=? [ F jobs=4 ], P>=0.5 [ F jobs=2 ])"
        found = self.check(self.write("m.prism", QUEUE), query)
        self.assertEqual((found["value"], found["lower"], found["upper"]), (1, 1, 1))

    def test_each_start_has_its_own_controller(self):
        model = self.write("m.prism", FORK + "init s<=1 endinit")
        found = self.check(model, 'multi(Pmax=? [ F "goal" ], P<=0.06 [ F "crash" ])')
        self.assertEqual([round(x, 6) for x in found["range"]], [0.75, 1])
        self.assertIs(self.check(model, 'multi(P>=0.95 [ F "goal" ])')["value"], False)
        self.assertIn("one initial state", self.refusal(model.read_text(), CURVE, 3))

    def test_a_chain_earns_by_its_transitions(self):
        chain = FORK.replace("mdp", "dtmc")
        query = 'multi(R{"fuel"}=? [ F s>0 ], P>=0.5 [ F "goal" ])'
        self.assertAlmostEqual(self.value(chain, query), 7 / 3, delta=1e-5)
        self.assertIs(self.value(chain, query.replace(">=0.5", ">0.5")), False)

    def test_a_run_may_stray_ever_more_rarely(self):
        self.assertEqual(self.value(ROOMS, "multi(Smax=? [ s=0 ], P>=1 [ G F s=1 ])"), 1)
        found = self.value(ROOMS, "multi(Smax=? [ s=2 ], P>=0.25 [ G F s=1 ])")
        self.assertAlmostEqual(found, 0.75, delta=1e-6)
        patrol = "P>=0.5 [ (G F s=0) & (G F s=1) ]"
        self.assertEqual(self.value(ROOMS, f"multi(Rmin=? [ C ], {patrol})"), "inf")
        query = f"multi(Rmin=? [ C ], {patrol}, S>=0.5 [ s=0 ])"
        self.assertIn("long-run average", self.refusal(ROOMS, query, 3))

    def test_time_must_pass(self):
        found = self.value(POLLER, "multi(Pmin=? [ F s=2 ], P<=0.45 [ F<=2 s=1 ])")
        self.assertAlmostEqual(found, 0.1, delta=1e-6)
        found = self.value(POLLER, 'multi(R{"time"}max=? [ F s>0 ], P>=0.45 [ F<=1 s=1 ])')
        self.assertAlmostEqual(found, 2, delta=1e-5)
        found = self.value(POLLER, "multi(Pmax=? [ G F s=0 ], P>=0.5 [ F G s=1 ])")
        self.assertEqual(found, 0)

    def test_duplicate_rows_change_no_value(self):
        query = 'multi(R{"power"}min=? [ C<=70 ], R{"waiting"}<=40 [ C<=71 ])'
        unlike = QUEUE + 'rewards "tag" true : order; endrewards'
        expected = self.value(unlike, query[:-1] + ', R{"tag"}>=0 [ C<=1 ])')
        self.assertAlmostEqual(self.value(QUEUE, query) / expected, 1, delta=2e-6)


def random_formula(rng, depth):
    if depth == 0:
        return f"s{rng.choice(['=', '!=', '>'])}{rng.randrange(3)}"
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [f"(F {a})", f"(G {a})", f"(X {a})", f"(G F {a})", f"(F G {a})", f"(F<=2 {a})"]
        + [f"({a} {operator} {b})" for operator in "U&|W"]
    )


class OneObjective(MultiTest):
    """It has the value that it has alone, which other solvers find."""

    def compare(self, model, queries):
        asked = "; ".join(f"{query}; multi({query})" for query in queries)
        command = [LEEWAY, "check", self.write("m.prism", model), "-p", asked, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if done.returncode == 2 and "timelock" in done.stderr:
            return 0
        self.assertEqual(done.returncode, 0, (model, done.stdout, done.stderr))
        results = json.loads(done.stdout)["results"]
        for alone, joint in zip(results[::2], results[1::2], strict=True):
            self.assertLessEqual(float(alone["lower"]), float(joint["upper"]), (model, joint))
            self.assertLessEqual(float(joint["lower"]), float(alone["upper"]), (model, joint))
            self.assertIsNotNone(joint["value"], (model, joint))
        return 1

    def test_on_mdps(self):
        for rng in map(random.Random, range(25)):
            paths = [random_formula(rng, rng.randint(1, 3)) for _ in range(4)]
            paths += ["s=0", "!(X s=1)", "s<2 W<=3 s=2", "s=1 R s!=2", "F>=2 s=1", "F<1 s=0"]
            paths += ["F^{rew>=2,rew<=5} s=1", "G^{rew<3} s!=1"]
            rewards = ["C", "F s=1", "F (s=1 & (X s=2))", "C<=0", "I=0", "S"]
            queries = [f"P{way}=? [ {path} ]" for path in paths for way in ("min", "max")]
            queries += [f"R{way}=? [ {path} ]" for path in rewards for way in ("min", "max")]
            self.assertEqual(self.compare(Model(rng).text(), queries), 1)

    def test_on_ptas(self):
        paths = ["F s=3", "F<=1 s=3", "G<=2 s!=3", "G s<3", "F (s=1 & (F s=3))"]
        queries = [f"P{way}=? [ {path} ]" for path in paths for way in ("min", "max")]
        queries += [f"R{way}=? [ {path} ]" for path in ("F s>=3", "C") for way in ("min", "max")]
        models = [write_automaton(*draw_automaton(random.Random(seed))) for seed in range(40)]
        self.assertGreater(sum(self.compare(model, queries) for model in models), 20)


class Pictures(MultiTest):
    def test_each_pareto_set_is_drawn_under_its_number(self):
        more = ', R{"fuel"}min=? [ C ]'
        queries = [CURVE, "Pmax=? [ F s=1 ]", CURVE[:-1] + more + ")", CURVE[:-1] + 2 * more + ")"]
        model = self.write("m.prism", FORK)
        text = self.leeway("check", model, "-p", "; ".join(queries), "-o", "out").stdout
        self.assertIn("3 points:\n  (0, 0)\n  (0.6, 0.02)\n  (0.9, 0.1)\n", text)
        endings = ("gp", "dat", "png", "svg")
        files = self.files("out")
        self.assertEqual(set(files), {f"pareto-{n}.{end}" for n in (1, 3, 4) for end in endings})
        self.assertIn(b'Pmin=? [ F "crash" ]', files["pareto-1.svg"])
        self.assertIn(b"with vectors", files["pareto-3.gp"])

    def test_an_outdated_picture_goes(self):
        model = self.write("m.prism", FORK)
        self.leeway("check", model, "-p", CURVE, "-o", "out")
        done = self.leeway("check", model, "-p", CURVE[:-1] + ", P>=1 [ F s=1 ])", "-o", "out")
        self.assertIn("nothing was drawn", done.stderr)
        self.assertEqual(self.files("out"), {})

    def test_a_folder_that_cannot_be_made(self):
        done = self.leeway("check", self.write("m", FORK), "-p", CURVE, "-o", "m/out", exit=4)
        self.assertIn("(0.6, 0.02)", done.stdout)


class Refusals(MultiTest):
    def test_mistakes(self):
        for query, words in [
            ("multi()", "expected an expression"),
            ("multi(s=1, P>=1 [ F s=1 ])", "one P, R or S"),
            ("multi(P=? [ F s=1 ])", "Pmin=? or Pmax=?"),
            ("multi(P<=1.5 [ F s=1 ])", "1.5"),
        ]:
            self.assertIn(words, self.refusal(FORK, query, 2))

    def test_limits(self):
        for query, words in [
            (f"!{CURVE}", "part of another expression"),
            (f"multi({', '.join(13 * ['P>=0 [ F s=1 ]'])})", "at most 12"),
            ('multi(R{"debt"}min=? [ C ])', "negative"),
            ("multi(P>=pow(0.5, 0.5) [ F s=1 ])", "rational"),
        ]:
            self.assertIn(words, self.refusal(FORK, query, 3))
        self.assertIn("ctmc", self.refusal(FORK.replace("mdp", "ctmc"), CURVE, 3))

    def test_a_study_states_its_requirements_apart(self):
        self.write("m.prism", FORK)
        study = 'model "m.prism"; attribute n in 1..2; require multi(P>=0.5 [ F<=n s=1 ]);'
        done = self.leeway("sweep", self.write("s.lattice", study), exit=3)
        self.assertIn("require each objective apart", done.stderr)


if __name__ == "__main__":
    unittest.main()
