"""Probabilistic timed automata, from the command line."""

from harness import ROOT, CliTest

PARKING = ROOT / "models" / "parking.prism"
UNSAFE = ROOT / "models" / "parking_unsafe.prism"
NORMAL = ("--const", "mode=1,shift=0")

# Each attempt takes 20 to 30, and succeeds with probability p.
RETRY = """pta
const double p = 0.5;
const int most = 30;
module sender
    sent : bool;
    x : clock;
    invariant !sent => x<=most endinvariant
    [send] !sent & x>=20 -> p : (sent'=true) + 1-p : (x'=0);
endmodule
rewards "time" true : 1; endrewards
rewards "attempts" [send] true : 1; endrewards
"""


class TimedTest(CliTest):
    def test_values_in_real_time(self):
        model = self.write("retry.prism", RETRY)
        for prop, value in [
            ("Pmin=? [ F<=60 sent ]", 0.75),
            ("Pmin=? [ F<60 sent ]", 0.5),
            ("Pmin=? [ F<=59 sent ]", 0.5),
            ("Pmax=? [ F<=60 sent ]", 0.875),
            ("Pmax=? [ G<=60 !sent ]", 0.25),
            ('Pmin=? [ F^{rew{"attempts"}<=3} sent ]', 0.875),
            ("Pmax=? [ F<=45 !sent & x>=25 ]", 1),
            ('R{"time"}min=? [ F sent ]', 40),
            ('R{"time"}max=? [ F sent ]', 60),
            ('R{"attempts"}max=? [ F sent ]', 2),
            ("Pmin>=0.75 [ F<=60 sent ]", True),
            ("Pmin>0.75 [ F<=60 sent ]", False),
            ("E [ F<=20 sent ]", True),
            ("E [ F<20 sent ]", False),
            ("A [ G<=19 !sent ]", True),
            ("A [ F<=1000 sent ]", False),
            ("A [ G !sent => x<=30 ]", True),
            ("A [ G !sent => x<=29 ]", False),
        ]:
            with self.subTest(prop):
                self.assertAlmostEqual(self.check(model, prop)["value"], value, delta=1e-6 * value)

    def test_parking(self):
        for prop, value in [
            ('Pmin=? [ F<=70 "parked" ]', 0.9715308884),
            ('R{"time"}max=? [ F "parked" ]', 46.17184938),
            ('A [ G "c1" & "c2" & "c3" & "c4" & "c5" ]', True),
        ]:
            found = self.check(PARKING, prop, *NORMAL)["value"]
            self.assertAlmostEqual(found, value, delta=1e-6 * value)

    def test_a_broken_constraint_has_a_timed_trace(self):
        result = self.check(UNSAFE, 'A [ G "c2" ]', *NORMAL)
        self.assertIs(result["value"], False)
        self.assertEqual(result["details"].splitlines()[-1], "time 16: [] l=4")

    def test_refusals(self):
        for old, new, prop, code, cause in [
            ("x>=20", "x>20", "Pmax=? [ F sent ]", 3, "m.prism:8:20: error: x>20 is a strict"),
            ("x>=20", "x>=40", "Pmax=? [ F sent ]", 2, "timelock"),
            ("", "", "Pmax=? [ F>=5 sent ]", 3, "lower time bound"),
        ]:
            self.write("m.prism", RETRY.replace(old, new))
            self.assertIn(cause, self.leeway("check", "m.prism", "-p", prop, exit=code).stderr)

    def test_time_stands_still_where_an_invariant_is_broken(self):
        model = self.write(
            "late.prism",
            "pta module m s : [0..2]; x : clock; invariant s=1 => x<=1 endinvariant "
            "[] s=0 & x=2 -> (s'=1); [] s=1 -> (s'=2); endmodule",
        )
        done = self.leeway("check", model, "-p", "Pmax=? [ F<=2 s=2 ]", "--json")
        self.assertIn('"value": 1', done.stdout)
        self.assertIn("false in the reachable state (s=1, x=2)", done.stderr)

    def sweep(self, statements):
        self.write("retry.prism", RETRY)
        self.write("s.lattice", f'model "retry.prism"; {statements}')
        self.leeway("sweep", "s.lattice", "-o", "out", "--no-plots")
        return self.table("out/nodes.csv")

    def test_axes_in_probabilities_invariants_and_deadlines(self):
        rows = self.sweep(
            "attribute p in {0.5, 0.25, 1}; attribute most in {20, 25}; attribute t in 19..76;"
            "require Pmin>=0.7 [ F<=t sent ];"
        )
        self.assertEqual(len(rows), 3 * 2 * 58)
        for row in rows:
            attempts = int(row["t"]) // int(row["most"])
            self.assertAlmostEqual(float(row["value"]), 1 - (1 - float(row["p"])) ** attempts)

    def test_an_axis_that_a_clock_is_compared_with(self):
        rows = self.sweep("attribute t in {10, 29, 30, 45}; require A [ G !sent => x<=t ];")
        verdicts = {row["t"]: row["verdict"] for row in rows}
        self.assertEqual(verdicts, {"10": "fails", "29": "fails", "30": "holds", "45": "holds"})
