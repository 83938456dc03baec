"""What the checker remembers changes no result."""

import json

from harness import CliTest

WALK = """mdp
const int N = 3000;
module walk
  x : [0..N];
  [step] x<N -> 0.9:(x'=x+1) + 0.1:(x'=0);
  [jump] x<N -> 0.5:(x'=min(x+2,N)) + 0.5:true;
  [] x=N -> true;
endmodule
rewards "steps" [step] true : 1; [jump] true : 1; endrewards
rewards "jumps" [jump] true : 1; endrewards
"""


class Reuse(CliTest):
    def setUp(self):
        super().setUp()
        self.write("walk.prism", WALK)

    def test_a_named_property_is_solved_once(self):
        """Solving every use would take 2 x 2^17 solves."""
        lines = ['"n0": Pmax=? [ F<=300 x=300 ];', '"b0": Pmax>0.1 [ F<=300 x=300 ];']
        for i in range(17):
            lines += [f'"n{i + 1}": ("n{i}" + "n{i}") / 2;', f'"b{i + 1}": "b{i}" & "b{i}";']
        done = self.leeway("check", "walk.prism", self.write("p.props", "\n".join(lines)), "--json")
        values = [result["value"] for result in json.loads(done.stdout)["results"]]
        self.assertAlmostEqual(values[-2], values[0])
        self.assertIs(values[-1], True)

    def test_little_memory_gives_the_same_nodes(self):
        """The sets of these nodes take more room than the checker's share of 2M."""
        self.write(
            "s.lattice",
            'model "walk.prism"; attribute g in 1..150; attribute k in {0, 1} enforce x!=g-1 | k=1;'
            "require Pmax>=0.5 [ F<=6 x=g | Pmin>0.95 [ X x=g+1 ] ];",
        )
        self.leeway("sweep", "s.lattice", "-o", "roomy", "--no-plots")
        self.leeway("sweep", "s.lattice", "-o", "tight", "--no-plots", "--memory", "2M")
        self.assertEqual(self.table("tight/nodes.csv"), self.table("roomy/nodes.csv"))

    def test_an_axis_may_choose_the_reward_structure(self):
        self.write(
            "s.lattice",
            'model "walk.prism"; attribute k in 1..2; require R{k}min<=3 [ C<=5 ];',
        )
        self.leeway("sweep", "s.lattice", "-o", "out", "--no-plots")
        values = [round(float(row["value"])) for row in self.table("out/nodes.csv")]
        self.assertEqual(values, [5, 0])
        self.assertIn(b"chooses a reward structure", self.files("out")["result.json"])
