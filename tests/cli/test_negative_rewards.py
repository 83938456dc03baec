"""Rewards of either sign up to a goal, in total and in the long run."""

import json

from harness import CliTest

# A try costs 1 and succeeds with the chance p. The sure way costs 5. Both win `prize`.
ERRAND = """mdp
const double p; const double prize;
module m
  s : [0..2];
  [try] s=0 -> p:(s'=1) + 1-p:true;
  [sure] s=0 -> (s'=1);
  [win] s=1 -> (s'=2);
  [] s=2 -> true;
endmodule
rewards [try] true : -1; [sure] true : -5; [win] true : prize; endrewards
"""

# A round of charging and driving costs `drive` - 1.
BATTERY = """mdp
const double drive;
module m
  s : [0..3];
  [charge] s=0 -> (s'=1);
  [drive] s=1 -> (s'=0);
  [leave] s=1 -> (s'=2);
  [] s=2 -> true;
endmodule
rewards [charge] true : -1; [drive] true : drive; [leave] true : 3; endrewards
"""

COIN = """mdp
module m
  s : [0..3];
  [bet] s=0 -> 0.5:(s'=1) + 0.5:(s'=2);
  [quit] s=0 -> (s'=3);
  [] s=1 | s=2 -> (s'=0);
  [] s=3 -> true;
endmodule
rewards s=1 : 1; s=2 : -1; endrewards
"""

GRID = """mdp
const int N;
formula done = x=N-1 & y=N-1;
formula r = min(x+1,N-1); formula l = max(x-1,0); formula u = min(y+1,N-1); formula d = max(y-1,0);
formula sunny = mod(7*x+3*y, 11)=0 & x<N-1;
module robot
  x : [0..N-1]; y : [0..N-1];
  [e] !done -> 0.8:(x'=r) + 0.1:(y'=u) + 0.1:(y'=d);
  [w] !done -> 0.8:(x'=l) + 0.1:(y'=u) + 0.1:(y'=d);
  [n] !done -> 0.8:(y'=u) + 0.1:(x'=r) + 0.1:(x'=l);
  [s] !done -> 0.8:(y'=d) + 0.1:(x'=r) + 0.1:(x'=l);
  [] done -> true;
endmodule
rewards "net" [e] true : 1; [w] true : 1; [n] true : 1; [s] true : 1; [e] sunny : -1.5; endrewards
// The same plus the expected change of x, so that none is negative and each run costs N-1 more.
rewards "shifted"
  [e] true : 1 + 0.8*(r-x); [e] sunny : -1.5; [w] true : 1 + 0.8*(l-x);
  [n] true : 1 + 0.1*(r+l-2*x); [s] true : 1 + 0.1*(r+l-2*x);
endrewards
"""

WALK = """ctmc
module m
  x : [-100..100] init 0;
  [] x>-100 & x<100 -> 3:(x'=x+1) + 3:(x'=x-1);
  [] x=-100 | x=100 -> 1:(x'=0);
endmodule
rewards "odd" true : x; endrewards
rewards "nearly" true : x + 3e-15; endrewards
"""

TIMED = """pta
module m
  s : [0..1]; c : clock;
  invariant s=0 => c<=3 endinvariant
  [go] s=0 & c>=2 -> 0.5:(s'=1) + 0.5:(c'=0);
  [] s=1 -> true;
endmodule
rewards s=0 : -1; [go] true : 1; endrewards
"""


class NegativeRewards(CliTest):
    def value(self, model, prop, constants=None):
        self.write("m.prism", model)
        result = self.check("m.prism", prop, *(["--const", constants] if constants else []))
        return result["value"]

    def near(self, found, expected):
        self.assertAlmostEqual(found, expected, delta=1e-6 * abs(expected))

    def study(self, text):
        self.write("m.prism", ERRAND)
        return self.write("s.lattice", 'model "m.prism";\n' + text)

    def test_a_step_cost_and_a_prize(self):
        for path in ["F s=2", "C", "F (s=1 & (X s=2))"]:
            self.near(self.value(ERRAND, f"Rmax=? [ {path} ]", "p=0.3,prize=10"), 10 - 1 / 0.3)
            self.near(self.value(ERRAND, f"Rmin=? [ {path} ]", "p=0.3,prize=1"), -4)

    def test_ties_and_zero_are_exact(self):
        self.assertEqual(self.value(ERRAND, "Rmax=? [ F s=2 ]", "p=0.3,prize=10/3"), 0)
        self.assertIs(self.value(ERRAND, "Rmax>=-7/3 [ F s=2 ]", "p=0.3,prize=1"), True)
        self.assertIs(self.value(ERRAND, "Rmax>-7/3 [ F s=2 ]", "p=0.3,prize=1"), False)

    def test_cancellation_keeps_the_precision(self):
        self.assertEqual(self.value(WALK, 'R{"odd"}=? [ F x*x=10000 ]'), 0)
        self.near(self.value(WALK, 'R{"nearly"}=? [ F x*x=10000 ]'), 3e-15 * 10000 / 6)
        self.assertEqual(self.value(WALK, 'R{"odd"}=? [ S ]'), 0)
        self.near(self.value(WALK, 'R{"nearly"}=? [ S ]'), 3e-15)

    def test_the_sign_of_a_cycle_decides(self):
        self.near(self.value(BATTERY, "Rmin=? [ F s=2 ]", "drive=2"), 2)
        self.near(self.value(BATTERY, "Rmin=? [ F s=2 ]", "drive=1"), 2)
        self.assertEqual(self.value(BATTERY, "Rmin=? [ F s=2 ]", "drive=1-1e-30"), "-inf")
        self.assertEqual(self.value(BATTERY, "Rmin=? [ F s=3 ]", "drive=0.5"), "inf")
        self.assertEqual(self.value(BATTERY, "Rmax=? [ F s=2 ]", "drive=0.5"), "inf")
        self.near(self.value(BATTERY, "Rmax=? [ C ]", "drive=0.5"), 2)

    def test_a_fair_bet_has_no_value(self):
        self.write("m.prism", COIN)
        done = self.leeway("check", "m.prism", "-p", "Rmin=? [ F s=3 ]", exit=2)
        self.assertRegex(done.stderr, r"no value.*state \(s=0\)")

    def test_a_large_slippery_grid(self):
        shifted = self.value(GRID, 'R{"shifted"}min=? [ F done ]', "N=100")
        net = self.value(GRID, 'R{"net"}min=? [ F done ]', "N=100")
        self.near(net + 99, shifted)
        self.assertEqual(self.value(GRID, 'R{"net"}min=? [ S ]', "N=100"), 0)

    def test_a_pta(self):
        self.near(self.value(TIMED, "Rmax=? [ F s=1 ]"), -2)
        self.near(self.value(TIMED, "Rmin=? [ F s=1 ]"), -4)

    def test_a_study_has_margins(self):
        axes = "attribute p in {0.25, 0.5};\nattribute prize in {0, 1};\n"
        study = self.study(axes + "require Rmax>=-2 [ F s=2 ];")
        self.leeway("sweep", study, "-o", "out")
        nodes = {(row["p"], row["prize"]): row for row in self.table("out/nodes.csv")}
        self.assertEqual(nodes["0.5", "0"]["verdict"], "holds")
        self.assertEqual(nodes["0.25", "1"]["verdict"], "fails")
        self.near(float(nodes["0.25", "1"]["margin"]), -1)

    def test_breaking_a_keep_never_pays(self):
        text = "const p = 0.5; const prize = 0;\nattribute k in 0..2 keep s<=k;\n"
        study = self.study(text + "require Rmax>=-1 [ F s=2 ];")
        self.assertIn("enforce", self.leeway("sweep", study, "-o", "out", exit=3).stderr)
        self.study(text.replace("keep", "enforce") + "start mean s=0;\nrequire Rmax>=-3 [ F s=2 ];")
        self.leeway("sweep", study, "-o", "out")
        verdicts = {row["k"]: row["verdict"] for row in self.table("out/nodes.csv")}
        self.assertEqual(verdicts, {"0": "fails", "1": "fails", "2": "holds"})

    def test_being_cut_short_never_pays_within_a_bound(self):
        text = "const p = 0.5; const prize = 0;\nattribute k in 0..2 keep s<=k;\n"
        study = self.study(text + "require Rmax>=-1.2 [ C<=9 ];")
        self.assertIn("enforce", self.leeway("sweep", study, "-o", "out", exit=3).stderr)
        self.study(text.replace("keep", "enforce") + "start mean s=0;\nrequire Rmax>=-3 [ C<=9 ];")
        self.leeway("sweep", study, "-o", "out")
        verdicts = {row["k"]: row["verdict"] for row in self.table("out/nodes.csv")}
        self.assertEqual(verdicts, {"0": "fails", "1": "fails", "2": "holds"})

    def test_the_controller_is_exported_explained_and_simulated(self):
        text = "const prize = 1;\nattribute p in {0.1, 0.5};\n"
        study = self.study(text + "require Rmax>=-2 [ F s=2 ];")
        for p, action, value in [(0.1, "sure", -4), (0.5, "try", -1)]:
            self.leeway("controller", study, "--at", f"p={p}", "-o", "c.csv")
            first = self.table("c.csv")[0]
            self.assertEqual(first["action"], action)
            self.near(float(first["value"]), value)
            done = self.leeway("simulate", study, "--at", f"p={p}", "--json")
            self.assertAlmostEqual(json.loads(done.stdout)["results"][0]["value"], value, 1)
        self.assertIn("sure", self.leeway("explain", study, "--at", "p=0.1").stdout)

    def test_no_controller_is_best_at_gaining_without_limit(self):
        self.write("b.prism", BATTERY)
        text = 'model "b.prism"; attribute drive in {0.5, 2}; require Rmin<=0 [ F s=2 ];'
        done = self.leeway("controller", self.write("s.lattice", text), "--at", "drive=0.5", exit=3)
        self.assertIn("no best controller", done.stderr)

    def test_one_controller_serves_a_forall(self):
        text = "const prize = 1; forall p in {0.5, 0.8}; attribute t in {-1, -0.9};\n"
        self.leeway("sweep", self.study(text + "require Rmax>=t [ F s=2 ];"), "-o", "out")
        verdicts = {float(row["t"]): row["verdict"] for row in self.table("out/nodes.csv")}
        self.assertEqual(verdicts, {-1: "holds", -0.9: "fails"})

    def test_a_mean_over_starts_can_be_minus_infinity(self):
        self.write("b.prism", BATTERY)
        text = 'model "b.prism"; attribute drive in {0.5}; start mean s<=2;\n'
        study = self.write("s.lattice", text + "require Rmin<=-9 [ F s=2 ];")
        self.leeway("sweep", study, "-o", "out")
        node = self.table("out/nodes.csv")[0]
        self.assertEqual((node["verdict"], node["upper"]), ("holds", "-inf"))
