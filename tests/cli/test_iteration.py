"""Iteration on a component that is large enough to be split among threads."""

from harness import CliTest

# From one end to the other takes 5/4 (2 N - 1) steps at best, less a trace.
TUBE = """mdp
const int N = 400;
module walker
    x : [0..N];
    y : [0..127];
    [] true -> 3/5 : (x'=min(x+1,N)) + 1/5 : (x'=max(x-1,0)) + 1/5 : (y'=mod(y+1,128));
    [] true -> 1/5 : (x'=min(x+1,N)) + 3/5 : (x'=max(x-1,0)) + 1/5 : (y'=mod(y+127,128));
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
            self.assertLessEqual(alone["lower"], 998.75)
            self.assertGreaterEqual(alone["upper"], 998.75)
            self.assertLess(alone["upper"] - alone["lower"], 1e-3)
