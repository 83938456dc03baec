"""Models and properties as other tools and scripts write them."""

import json
import math
import random
import unittest
from fractions import Fraction

from harness import CliTest

SHOT = """dtmc
const double hit; const double miss; const double same = miss;
formula rest = 1 - hit - same;
module shot
  s : [0..3];
  [] s=0 -> hit:(s'=1) + miss:(s'=2) + rest:(s'=3);
endmodule
"""
WALK = """dtmc
module walk
  x : [0..4] init 1;
  [] x>0 & x<4 -> 0.5:(x'=x-1) + 0.5:(x'=x+1);
  [] x=0 | x=4 -> true;
endmodule
rewards "top" x=4 : 8; endrewards
"""
LOUNGE = """mdp
const int T = 2; const int LRA = 1;
module lounge
  l : [0..3];
  [sit] l=0 & T>1 -> (l'=1);
  [rise] l=1 & LRA<T -> (l'=0);
  [play] l=1 -> 0.5:(l'=0) + 0.5:(l'=2);
  [pay] l=2 -> (l'=3);
  [] l=3 -> true;
endmodule
"""
TIMED = """pta
module m
  s : [0..1]; c : clock;
  invariant s=0 => c<=6 endinvariant
  [] s=0 & c>=4 -> 0.5:(s'=1) + 0.5:(c'=0);
endmodule
"""
HOA = 'P=? [ HOA: { "a.hoa", "a" <- x=1 } ]'


class Answers(CliTest):
    def results(self, model, *args, exit=0):
        self.write("m.prism", model)
        done = self.leeway("check", "m.prism", *args, "--json", exit=exit)
        return json.loads(done.stdout)["results"]

    def assert_values(self, model, expected, *args):
        """All in one -p. Each number must lie within precise bounds."""
        results = self.results(model, "-p", "; ".join(expected), *args)
        self.assertEqual([r["property"] for r in results], list(expected))
        for result, value in zip(results, expected.values(), strict=True):
            if isinstance(value, bool):
                self.assertIs(result["value"], value, result)
                continue
            margin = 1e-14 * value if isinstance(value, float) else 0
            self.assertLessEqual(Fraction(result["lower"]), value + margin, result)
            self.assertGreaterEqual(Fraction(result["upper"]), value - margin, result)
            self.assertLessEqual(result["upper"] - result["lower"], 2e-6 * value + 1e-250, result)

    def verdicts(self, model, study, exit=0):
        self.write("m.prism", model)
        self.write("s.lattice", f'model "m.prism";\n{study}')
        done = self.leeway("sweep", "s.lattice", "--no-plots", "-o", "out", exit=exit)
        return done.stderr if exit else [row["verdict"] for row in self.table("out/nodes.csv")]


class PrintedDoubles(Answers):
    def test_the_rest_is_zero_where_it_is_in_doubles(self):
        for hit in (0.7, 0.8, 0.9, 1 / 3, 0.1 + 0.2):
            self.assert_values(SHOT, {"P>0 [ F s=3 ]": False}, f"--const=hit={hit},miss={1 - hit}")

    def test_a_rest_that_doubles_have_is_a_transition(self):
        for constants in ("hit=0,miss=0.9999999999999999", "hit=1-1e-30,miss=0"):
            self.assert_values(SHOT, {"P>0 [ F s=3 ]": True}, "--const", constants)

    def test_a_rest_that_is_negative_only_in_decimals_is_read(self):
        rng = random.Random(1)
        while True:
            hit = rng.random()
            miss = math.nextafter(1 - hit, 0)
            if 1 - hit - miss > 0 > 1 - Fraction(repr(hit)) - Fraction(repr(miss)):
                break
        self.assert_values(SHOT, {"P>0 [ F s=3 ]": True}, f"--const=hit={hit},miss={miss}")

    def test_in_expressions_that_read_the_state(self):
        model = """dtmc module m s : [0..3];
          [] s<2 -> 0.8:(s'=s+1) + (s=0 ? 0.19999999999999996 : 0.2):true
                    + 1-0.8-(s=0 ? 0.19999999999999996 : 0.2):(s'=3);
          endmodule"""
        self.assert_values(model, {"P>0 [ F s=3 ]": False})

    def test_in_studies(self):
        for values in ("{0.19999999999999996, 0.1}", "0.19999999999999996..0.09 step 0.1"):
            study = f"const hit = 0.8; scenario miss in {values}; attribute k in 1..1;"
            found = self.verdicts(SHOT, study + "require P<=0 [ F<=k s=3 ];")
            self.assertEqual(sorted(found), ["fails", "holds"])


class Copies(Answers):
    FIRST = """const double p = 0.5; const double q = 0.25; formula odds = p;
      module first a : bool; [go] true -> odds:(a'=true) + 1-odds:(a'=false); endmodule"""

    def test_renamings_compose_in_any_order(self):
        model = f"""dtmc
          module fourth = third [ c=d, go=other ] endmodule
          module third = second [ b=c, p=q, q=p ] endmodule
          module second = first [ a=b, p=q ] endmodule {self.FIRST}"""
        expected = {"P=? [ X a & b & c ]": Fraction(1, 32), "P=? [ X d ]": Fraction(1, 4)}
        self.assert_values(model, expected)

    def test_mistakes(self):
        for modules, message in {
            "module x = y [ a=b ] endmodule module y = x [ b=a ] endmodule": "copy of itself",
            "module x = x [ a=b ] endmodule": "'x' is a copy of itself: x = x",
            "module x = first [ a=b ] endmodule module y = x [ a=c ] endmodule": (
                "'y' must rename the variable 'b' of 'x'"
            ),
        }.items():
            self.write("m.prism", f"dtmc {self.FIRST} {modules}")
            self.assertIn(message, self.leeway("info", "m.prism", exit=2).stderr)


class Underflow(Answers):
    def test_a_fading_probability(self):
        model = """dtmc module m n : [0..1101];
          [] n<1100 -> pow(0.5,n+1):(n'=1101) + 1-pow(0.5,n+1):(n'=n+1); endmodule
          rewards "steps" n<1100 : 1; endrewards rewards "fading" n<1100 : pow(0.5,n); endrewards"""
        alive = [math.prod(1 - 0.5**k for k in range(1, n + 1)) for n in range(1101)]
        fading = math.fsum(0.5**n * alive[n] for n in range(1100))
        expected = {
            "P=? [ F n=1100 ]": alive[-1],
            "P=? [ F<=1200 n=1100 ]": alive[-1],
            'P=? [ F^{rew{"steps"}<=1100} n=1100 ]': alive[-1],
            'R{"fading"}=? [ C<=1200 ]': fading,
            'R{"fading"}=? [ F n>=1100 ]': fading,
            "filter(forall, P>0 [ X n=1101 ] & P<1 [ X n<1101 ], n=1099)": True,
        }
        self.assert_values(model, expected)

    def test_only_the_ratio_of_the_exits_counts(self):
        for power in (1030, 1073, 3000):
            for stay in ("true", "(s'=1-s)"):
                model = f"""dtmc const double e = pow(0.5, {power}); module m s : [0..3];
                  [] s<2 -> e/3:(s'=2) + e/7:(s'=3) + 1-e/3-e/7:{stay}; endmodule
                  rewards s<2 : e; endrewards"""
                expected = {
                    "P=? [ F s=2 ]": Fraction(7, 10),
                    "P=? [ F<=9 s=2 ]": Fraction(0),
                    "S=? [ s=3 ]": Fraction(3, 10),
                    "R=? [ F s>1 ]": Fraction(21, 10),
                }
                self.assert_values(model, expected)

    def test_a_cycle_with_an_exit_that_underflows(self):
        model = """mdp const double e = pow(0.1, 400); module m s : [0..3];
          [] s=0 -> 0.5:(s'=1) + 0.25:(s'=2) + 0.25:(s'=3);
          [] s=1 -> e:(s'=2) + 1-e:(s'=0); endmodule"""
        self.assert_values(model, {"Pmax=? [ F s=2 ]": 0.5, "Pmin>0.5 [ F s=2 ]": True})

    def test_long_cycles(self):
        practice = """module m n : [0..1100];
          [] n<1100 -> pow(0.5,n+1):(n'=0) + 1-pow(0.5,n+1):(n'=n+1); %s endmodule"""
        alive = [math.prod(1 - 0.5**k for k in range(1, n + 1)) for n in range(1101)]
        steps = math.fsum(alive[:-1]) / alive[-1]
        self.assert_values("dtmc " + practice % "", {"T=? [ F n=1100 ]": steps})
        choosy = "mdp " + practice % "[] n>0 & n<1100 -> (n'=n-1);"
        self.assert_values(choosy, {"Tmin=? [ F n=1100 ]": steps})
        streak = """dtmc module m n : [0..1100];
          [] true -> pow(0.5,n+1):(n'=min(n+1,1100)) + 1-pow(0.5,n+1):(n'=0); endmodule"""
        share = 1 / math.fsum(0.5 ** (n * (n + 1) // 2) for n in range(20))
        self.assert_values(streak, {"S=? [ n=0 ]": share})

    def test_choices_that_differ_only_below_the_doubles(self):
        model = """mdp const double e = pow(0.5, 1200); module m s : [0..3];
          [] s=0 -> e:(s'=2) + 1-e:(s'=1); [] s=0 -> 3*e:(s'=2) + 1-3*e:(s'=1);
          [] s=1 -> e:(s'=3) + 1-e:(s'=0); endmodule"""
        self.assert_values(model, {"Pmin=? [ F s=2 ]": 0.5, "Pmax=? [ F s=2 ]": 0.75})

    def test_with_negative_rewards(self):
        model = """mdp const double e = pow(0.5, 1200); module m s : [0..2];
          [earn] s=0 -> e:(s'=2) + 1-e:(s'=1); [] s=0 -> (s'=2);
          [pay] s=1 -> 0.5:(s'=2) + 0.5:(s'=0); endmodule
          rewards [earn] true : 3; [pay] true : -1; endrewards"""
        self.assert_values(model, {"Rmax=? [ F s=2 ]": 4.0})

    def test_a_rate(self):
        model = """ctmc module m s : [0..2]; [go] s=0 -> 1:(s'=1) + pow(0.1,400):(s'=2);
          [] s=2 -> pow(0.1,400):(s'=0); endmodule rewards [go] true : 1; endrewards"""
        expected = {
            "P=? [ F<=1 s=1 ]": 1 - math.exp(-1),
            "R=? [ C<=1 ]": 1 - math.exp(-1),
            "P>0 [ F<=1 s=2 ]": True,
            "T=? [ F s=1 ]": 2.0,
        }
        self.assert_values(model, expected)


class StormOperators(Answers):
    def test_chains(self):
        expected = {"T=? [ F x=0 | x=4 ]": 3, "LRA=? [ x=4 ]": Fraction(1, 4), "R=? [ LRA ]": 2}
        self.assert_values(WALK, expected)

    def test_t_is_time(self):
        ctmc = "ctmc module m k : [0..1]; [] k=0 -> 4:(k'=1); endmodule"
        self.assert_values(ctmc, {"T=? [ F k=1 ]": Fraction(1, 4)})
        self.assert_values(TIMED, {"Tmin=? [ F s=1 ]": 8, "Tmax=? [ F s=1 ]": 12})

    def test_thresholds_and_names_that_look_like_operators(self):
        expected = {
            "Tmin=? [ F l=3 ]": 5,
            "Tmin<=2*T+LRA [ F l=3 ]": True,
            "Tmin<(T+8)/2 [ F l=3 ]": False,
            "Smax>=1/2 [ l=3 ]": True,
            "LRAmin>=min(1, 1/T) [ l=3 ]": False,
            "LRAmax>=(T>1) ? 1/2 : 1 [ l=3 ]": True,
            "Pmax>=T<3 ? 0.5 : 1 [ F<=3 l=3 ]": True,
            "T<3 & LRAmax>0.5 [ l=3 ]": True,
            "T>2 | E [ T<3 U[1,2] l=1 ]": True,
        }
        self.assert_values(LOUNGE, expected)

    def test_in_a_study(self):
        study = "attribute T in 4..6; require Tmin<=T [ F l=3 ];"
        self.assertEqual(self.verdicts(LOUNGE, study), ["fails", "holds", "holds"])


class Unsupported(Answers):
    FILE = f"""
        "first": P=? [ F x=4 ]
        "odd": {HOA}
        <<robot>> Pmax=? [ F x=4 ]
        formula late = P>0 [ X<=2 x=1 ];
        label "later" = !late;
        "sum": "odd" + "first"; "later"
        multi(P=? [ F x=4 ],
              P=? [ X<=2 x=0 ])
        const int k = 1;
        "typed": P=? [ F^{{rew{{k}}<=2}} x=4 ]
        "last": P=? [ F x=0 ]"""

    def test_the_others_are_answered(self):
        self.write("p.props", self.FILE)
        results = self.results(WALK, "p.props", exit=3)
        lines = [r.get("unsupported", {}).get("line") for r in results]
        self.assertEqual(lines, [None, 3, 4, 3, 5, 9, 11, None])
        self.assertEqual([r["value"] for r in results], [0.25, *[None] * 6, 0.75])
        self.assertEqual((results[1]["name"], results[1]["property"]), ("odd", HOA))
        text = self.leeway("check", "m.prism", "p.props", exit=3).stdout
        self.assertIn(f'"odd": {HOA}\n  unsupported: p.props:3:22: automata', text)

    def test_only_what_is_picked_counts(self):
        self.write("p.props", self.FILE)
        self.assertEqual(self.results(WALK, "p.props", "-p", '"last"')[0]["value"], 0.75)
        self.results(WALK, "p.props", "-p", '"sum"', exit=3)
        study = 'properties "p.props"; attribute n in 1..1; require "%s" >= n/2;'
        self.assertEqual(self.verdicts(WALK, study % "last"), ["holds"])
        self.assertIn("HOA", self.verdicts(WALK, study % "sum", exit=3))

    def test_found_while_building_or_solving(self):
        asked = "Pmax=? [ X s=1 ]; Pmax=? [ F s=1 & c*c>=5 ]; Pmax=? [ F<=4 s=1 ]"
        results = self.results(TIMED, "-p", asked, exit=3)
        self.assertEqual(["unsupported" in r for r in results], [True, True, False])
        self.assertEqual(results[2]["value"], 0.5)

    def test_a_mistake_still_stops_everything(self):
        self.write("m.prism", WALK)
        done = self.leeway("check", "m.prism", "-p", f"{HOA}; P=? [ F y=1 ]", exit=2)
        self.assertEqual(done.stdout, "")
        self.leeway("check", "m.prism", "-p", " ; ", exit=2)


if __name__ == "__main__":
    unittest.main()
