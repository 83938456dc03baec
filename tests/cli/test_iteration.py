"""Iteration on a component that is large enough to be split among threads."""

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
