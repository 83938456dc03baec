"""Iteration on components that are large, or slow to mix."""

from harness import CliTest

# From one end to the other takes 21/20 (N / 0.8 - 0.1 / 0.64) steps at best, less a trace.
TUBE = """mdp
const int N = 1200;
module walker
    x : [0..N];
    y : [0..47];
    [] true -> 18/21 : (x'=min(x+1,N)) + 2/21 : (x'=max(x-1,0)) + 1/21 : (y'=mod(y+1,48));
    [] true -> 2/21 : (x'=min(x+1,N)) + 18/21 : (x'=max(x-1,0)) + 1/21 : (y'=mod(y+47,48));
endmodule
rewards true : 1; endrewards
"""

# `x` goes round slowly, whatever `y` does.
RING = """ctmc
const int H;
module walker
    x : [0..30] init 5;
    y : [0..H] init min(16,H);
    [] mod(x,2)=0 -> 0.001 : (x'=mod(x+1,31)) + 1e-9 : (x'=max(x-1,0))
                   + 100 : (y'=mod(y+1,H+1)) + 1e-6 : (y'=max(y-1,0));
    [] mod(x,2)=1 -> 1 : (x'=x+1) + 0.001 : (x'=x-1)
                   + 1e-6 : (y'=mod(y+1,H+1)) + 5 : (y'=max(y-1,0));
endmodule
"""


class LongRun(CliTest):
    def test_a_lower_bound_that_grows_from_nothing_does_not_hold_up_elimination(self):
        model = self.write("ring.prism", RING)
        thin, wide = (self.check(model, "S=? [ x=0 ]", "--const", f"H={h}") for h in (0, 30))
        self.assertLessEqual(wide["lower"], thin["upper"])
        self.assertGreaterEqual(wide["upper"], thin["lower"])
        self.assertLess(wide["upper"] - wide["lower"], 1e-9)


class Waves(CliTest):
    def test_values_spread_from_either_end_whatever_the_threads(self):
        model = self.write("tube.prism", TUBE)
        for goal, start in (("x=N", "x=0"), ("x=0", "x=N")):
            prop = f"filter(max, Rmin=? [ F {goal} ], {start})"
            alone, shared = (self.check(model, prop, "--threads", count) for count in ("1", "3"))
            self.assertEqual(alone, shared)
            self.assertLessEqual(alone["lower"], 1574.8359375)
            self.assertGreaterEqual(alone["upper"], 1574.8359375)
            self.assertLess(alone["upper"] - alone["lower"], 2e-3)
