"""simulate: agreement with the solvers, repeatability, and runs that are cut off."""

import json
import math

from harness import ROOT, CliTest

PAIR = """{kind}
module a x : [0..3];
  [] x<3 -> {up} : (x'=x+1) + {down} : (x'=max(x-1, 0));
  [] x=1 -> true;
  [both] x>0 & x<3 -> (x'=0);
endmodule
module b y : bool;
  [both] true -> {up} : (y'=!y) + {down} : true;
  [idle] x=3 & y -> {up} : true + {down} : true;
  [] x=3 & y -> true;
endmodule
rewards "r" x<3 : x/2; [both] true : 2; [] y & x<3 : 1; endrewards
rewards "idle" [idle] true : 1; x=2 : 3; endrewards
"""
MODELS = {
    "dtmc": PAIR.format(kind="dtmc", up=0.7, down=0.3),
    "ctmc": PAIR.format(kind="ctmc", up=2, down=0.5),
}
PROPERTIES = [
    "P=? [ !y U x=3 ]",
    "P=? [ F<=4 x=3 ]",
    "P=? [ !y U[2,4] x=1 ]",
    "P=? [ F>=3 x=0 ]",
    "P=? [ G<=5 x<2 ]",
    "P=? [ x<3 W y ]",
    "P=? [ y R x<3 ]",
    "P=? [ X x=1 ]",
    'P=? [ F "deadlock" ]',
    "R=? [ F x=3 ]",
    "R=? [ F y ]",
    "R=? [ C ]",
    "R=? [ I=3 ]",
    'R{"idle"}=? [ C<=9 ]',
    'R{"idle"}=? [ C ]',
]
SLOW = """dtmc module m s : [0..2];
[] s=0 -> 0.01 : (s'=1) + 0.03 : (s'=2) + 0.96 : true; [] s>0 -> true; endmodule
rewards s=0 : 1; endrewards
"""
HUGE = (
    "dtmc module m0 x0 : [0..1]; [go] true -> 0.5 : (x0'=0) + 0.5 : (x0'=1); endmodule\n"
    + "".join(
        f"module m{i} x{i} : [0..99]; [] true -> (x{i}'=mod(x{i}+1, 100)); endmodule\n"
        for i in range(1, 10)
    )
)


class Simulate(CliTest):
    def simulate(self, *args):
        return json.loads(self.leeway("simulate", "--json", *args).stdout)["results"]

    def contains(self, found, value):
        self.assertTrue(
            float(found["lower"]) <= float(value) <= float(found["upper"]), (found, value)
        )

    def test_the_robot(self):
        study = ROOT / "lattices/robot.lattice"
        (found,) = self.simulate(study, "--at", "v=2,t=6,charge=25")
        self.contains(found, 0.802734375)
        self.assertLess(found["upper"] - found["lower"], 0.007)
        self.assertEqual(found["verdict"], "holds")

    def test_chains_built_and_not(self):
        for kind, text in MODELS.items():
            inputs = self.write("m.prism", text), self.write("m.props", ";\n".join(PROPERTIES))
            exact = json.loads(self.leeway("check", "--json", *inputs).stdout)["results"]
            for build in ("always", "never"):
                results = self.simulate(
                    *inputs, "--build", build, "--runs=10000", "--confidence=99.99%"
                )
                for found, known in zip(results, exact, strict=True):
                    with self.subTest(kind=kind, build=build, property=known["property"]):
                        self.contains(found, known["value"])
                        self.assertEqual(found["cut_off"], 0)

    def test_a_formula_that_no_finite_run_settles(self):
        (found,) = self.simulate(
            self.write("m.prism", SLOW), "-p", "P=? [ G F s=1 ]", "--runs=5000"
        )
        self.contains(found, 0.25)

    def test_a_stranded_start_fails_any_threshold(self):
        self.write("m.prism", SLOW)
        text = 'model "m.prism"; attribute k in {2} enforce s!=k; require P>=0 [ F s=1 ];'
        self.assertEqual(self.simulate(self.write("s.lattice", text))[0]["verdict"], "fails")

    def test_runs_too_rare_to_occur_are_pointed_out(self):
        model = self.write("m.prism", SLOW.replace("0.01", "1e-12").replace("0.03", "0.04-1e-12"))
        done = self.leeway("simulate", model, "-p", "R=? [ F s=2 ]", "--runs=100")
        self.assertIn("inf, which is sound; the runs have missed it", done.stdout)

    def test_a_keep_without_building(self):
        self.write("m.prism", MODELS["ctmc"])
        study = self.write(
            "s.lattice",
            'model "m.prism"; attribute k in {true} keep y!=k; allow deadlocks;'
            "require P>=0.5 [ F<=3 x=3 ]; require P<=0.5 [ F<=1 x=3 ]; require R>=1 [ C<=4 ];",
        )
        for built, unbuilt in zip(
            self.simulate(study), self.simulate(study, "--build=never"), strict=True
        ):
            self.contains(unbuilt, built["computed"])

    def test_threads_change_nothing_and_the_seed_does(self):
        model = self.write("m.prism", MODELS["ctmc"])
        for build in ("always", "never"):
            args = model, "-p", "R=? [ C<=2 ]", "--runs=5001", "--build", build
            first = self.simulate(*args, "--threads=1")
            self.assertEqual(first, self.simulate(*args, "--threads=3", "--seed=0"))
            self.assertNotEqual(first[0]["value"], self.simulate(*args, "--seed=1")[0]["value"])

    def test_runs_that_are_cut_off_widen_the_interval(self):
        model = self.write("m.prism", SLOW)
        args = model, "-p", "P>=0.2 [ F s=1 ]", "-p", "R=? [ F s>0 ]", "--steps=10", "--runs=2000"
        chance, reward = self.simulate(*args)
        self.assertEqual((chance["value"], chance["verdict"]), (None, "undecided"))
        self.contains(chance, 0.25)
        self.assertEqual((reward["value"], reward["upper"]), (None, "inf"))
        self.assertIn("cut off", self.leeway("simulate", *args).stdout)

    def test_the_interval_is_clopper_and_pearsons(self):
        (found,) = self.simulate(self.write("m.prism", SLOW), "-p", "P=? [ s=1 ]", "--runs=50")
        self.assertEqual(found["lower"], 0)
        self.assertTrue(math.isclose(found["upper"], 1 - 0.005 ** (1 / 50), rel_tol=1e-9))

    def test_a_model_too_large_to_build(self):
        model = self.write("m.prism", HUGE)
        (found,) = self.simulate(model, "-p", "P=? [ F<=10 x0=1 ]", "--runs=20000", "--memory=32M")
        self.assertIsNone(found["computed"])
        self.contains(found, 1 - 0.95**10)

    def test_a_deadlock_that_helps_is_an_error_without_building(self):
        self.write("m.prism", MODELS["dtmc"])
        study = self.write("s.lattice", 'model "m.prism"; require P<=0.9 [ F y ];')
        self.assertIn(
            "(x=3, y=false)", self.leeway("simulate", study, "--build=never", exit=2).stderr
        )

    def test_refusals(self):
        model = self.write("m.prism", SLOW)
        self.leeway("simulate", model, "-p", "S=? [ s=1 ]", exit=3)
        for text in ("P=? [ F P>0 [ X s=1 ] ]", "P=? [ X X s=1 ]"):
            self.leeway("simulate", model, "-p", text, "--build=never", exit=3)
        for option in (
            "--runs=0",
            "--confidence=1",
            "--confidence=x",
            "--build=maybe",
            "--seed=-1",
        ):
            self.leeway("simulate", model, "-p", "P=? [ F s=1 ]", option, exit=2)
        done = self.leeway("simulate", model, "-p", "s=0", "-p", "P=? [ F s=1 ]", "--runs=10")
        self.assertIn("left out", done.stderr)
