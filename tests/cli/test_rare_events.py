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

# Runs linger at both ends, so no one state is near to all. Each end has two ways to leave it.
WELLS = """mdp
const int N;
const double stop;
module walker
    x : [-N..N] init 0;
    over : bool;
    [] !over & x=0 -> stop : (over'=true) + (1-stop)/2 : (x'=1) + (1-stop)/2 : (x'=-1);
    [] x>0 & x<N -> 3/4 : (x'=x+1) + 1/4 : (x'=x-1);
    [] x<0 & x>-N -> 3/4 : (x'=x-1) + 1/4 : (x'=x+1);
    [] x=N | x=-N -> 1/4 : (x'=x>0 ? x-1 : x+1) + 3/4 : true;
    [] x=N | x=-N -> 1/5 : (x'=x>0 ? x-1 : x+1) + 4/5 : true;
    [] over -> true;
endmodule
rewards true : 1; endrewards
"""

N = 24
DEPTH = 60


def share_of_time_down(odds: int) -> Fraction:
    return Fraction(1, sum(odds**i for i in range(N + 1)))


def steps_to_failure(odds: int) -> Fraction:
    return Fraction(sum(64 * odds**i for level in range(N) for i in range(level + 1)))


def steps_in_well(stay: int) -> int:
    steps = stay
    for _ in range(DEPTH - 1):
        steps = 4 + 3 * steps
    return steps


class RareEvents(CliTest):
    def assert_encloses(self, model: str, prop: str, constants: str, exact: Fraction) -> None:
        with self.subTest(prop=prop, constants=constants):
            found = self.check(self.write("model.prism", model), prop, "--const", constants)
            self.assertLessEqual(Fraction(found["lower"]), exact)
            self.assertGreaterEqual(Fraction(found["upper"]), exact)
            self.assertLess(found["upper"] - found["lower"], 1e-6 * found["lower"])

    def assert_solved(self, prop: str, exact: Fraction) -> None:
        for width in (3, 80):
            self.assert_encloses(REPAIR, prop, f"N={N},WIDTH={width}", exact)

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

    def test_choices_far_from_any_hub_count(self):
        short, long = steps_in_well(4), steps_in_well(5)
        for way, right, left in (("min", short, long), ("max", long, short)):
            share, steps = Fraction(right, 2 + right + left), Fraction(2 + right)
            self.assert_encloses(WELLS, f"S{way}=? [ x>0 ]", f"N={DEPTH},stop=0", share)
            self.assert_encloses(WELLS, f"R{way}=? [ F over ]", f"N={DEPTH},stop=0.5", steps)
