"""Choices that matter only to events so rare that rounding hides them in a single step."""

from fractions import Fraction

from harness import CliTest

# `x` counts faults, and `y` wanders beside it. Whatever `y` does, one choice repairs fastest.
REPAIR = """mdp
const int N;
const int WIDTH;
module plant
    x : [0..N];
    y : [0..WIDTH];
    [] true -> 1/64 : (x'=min(x+1,N)) + 31/64 : (x'=max(x-1,0))
             + 1/4 : (y'=min(y+1,WIDTH)) + 1/4 : (y'=max(y-1,0));
    [] true -> 1/64 : (x'=min(x+1,N)) + 31/64 : (x'=max(x-1,0))
             + 1/7 : (y'=min(y+1,WIDTH)) + 5/14 : (y'=max(y-1,0));
    [] true -> 1/64 : (x'=min(x+1,N)) + 30/64 : (x'=max(x-1,0))
             + 17/64 : (y'=min(y+1,WIDTH)) + 1/4 : (y'=max(y-1,0));
endmodule
rewards "steps" true : 1; endrewards
"""

TORUS = """mdp
const double unit;
module walker
    x : [0..16] init 11;
    y : [0..16] init 11;
    [] true -> 1/9 : (x'=mod(x+1,17)) + 3/9 : (x'=max(x-1,0))
             + 3/9 : (y'=mod(y+1,17)) + 2/9 : (y'=max(y-1,0));
    [] true -> 3/23 : (x'=mod(x+1,17)) + 2/23 : (x'=max(x-1,0))
             + 9/23 : (y'=mod(y+1,17)) + 9/23 : (y'=max(y-1,0));
endmodule
rewards true : unit; endrewards
"""

N = 24


def share_of_time_down(odds: int) -> Fraction:
    return Fraction(1, sum(odds**i for i in range(N + 1)))


def steps_to_failure(odds: int) -> Fraction:
    return Fraction(sum(64 * odds**i for level in range(N) for i in range(level + 1)))


class RareEvents(CliTest):
    def assert_solved(self, prop: str, exact: Fraction) -> None:
        model = self.write("repair.prism", REPAIR)
        for width in (3, 80):
            with self.subTest(prop=prop, width=width):
                found = self.check(model, prop, "--const", f"N={N},WIDTH={width}")
                self.assertLessEqual(Fraction(found["lower"]), exact)
                self.assertGreaterEqual(Fraction(found["upper"]), exact)
                self.assertLess(found["upper"] - found["lower"], 1e-6 * found["lower"])

    def test_a_tiny_long_run_value(self):
        self.assert_solved("Smin=? [ x=N ]", share_of_time_down(31))
        self.assert_solved("Smax=? [ x=N ]", share_of_time_down(30))

    def test_a_very_long_run(self):
        self.assert_solved('R{"steps"}max=? [ F x=N ]', steps_to_failure(31))
        self.assert_solved('R{"steps"}min=? [ F x=N ]', steps_to_failure(30))

    def test_rewards_that_dense_elimination_would_drop(self):
        model = self.write("torus.prism", TORUS)
        tiny, plain = (
            self.check(model, "Rmax=? [ F x=16 & y=0 ]", "--const", f"unit={unit}")["value"]
            for unit in ("1e-200", "1")
        )
        self.assertAlmostEqual(tiny / plain * 1e200, 1, delta=2e-6)
