"""Values that tie with their thresholds all along an axis."""

from collections import Counter

from harness import CliTest

# From x it ends at 10 with probability x/10, after x(10-x) moves on average.
MOVE = "0.3 : (x'=x+1) + 0.3 : (x'=x-1) + 0.4 : true"
WALK = f"""dtmc
module walker
    x : [0..10] init 1;
    [] x>0 & x<10 -> {MOVE};
    [] x=0 | x=10 -> true;
endmodule
rewards "moving" x>0 & x<10 : 1; endrewards
rewards "tenth" true : 0.1; endrewards
"""
CHOOSER = WALK.replace("dtmc", "mdp").replace("endmodule", "[] x=1 -> (x'=0); endmodule")
JUMPER = CHOOSER.replace("-> (x'=0)", "-> 0.1 : (x'=10) + 0.9 : (x'=0)")
TIMED = """pta
module walker
    x : [0..10] init 1;
    c : clock;
    invariant x>0 & x<10 => c<=1 endinvariant
    [] x>0 & x<10 & c>=1 -> 0.5 : (x'=x+1) & (c'=0) + 0.5 : (x'=x-1) & (c'=0);
    [poll] x=1 -> true;
endmodule
"""
LONG = "attribute k in 1..3000;"


class TiesTest(CliTest):
    def verdicts(self, model, statements):
        self.write("m.prism", model)
        self.write("s.lattice", f'model "m.prism"; {statements}')
        self.leeway("sweep", "s.lattice", "-o", "out", "--no-plots")
        return Counter(row["verdict"] for row in self.table("out/nodes.csv"))

    def test_a_threshold_at_the_limit(self):
        for model, statements, holding in [
            (WALK, "require P>=0.1 [ F<=k x=10 ];", 0),
            (WALK, "require P>=0.1 [ F[k,k] x=10 ];", 0),
            (WALK, "require P<0.1 [ F<=k x=10 ];", 3000),
            (WALK, "require P>0.9 [ G<=k x<10 ];", 3000),
            (WALK, 'require R{"moving"}>=15 [ C<=k ];', 0),
            (WALK, 'require P>=0.1 [ F^{rew{"moving"}<=k} x=10 ];', 0),
            (WALK, "start x>=3; require P>=0.3 [ F<=k x=10 ];", 0),
            (WALK, "start x>=3 & x<=5; require P<0.5 [ F<=k x=10 ];", 3000),
            (WALK, "start x>=3; require P>=1 [ F<=k x=10 ];", 0),
            (WALK.replace("dtmc", "ctmc"), "require P>=0.1 [ F<=k x=10 ];", 0),
            (CHOOSER, "require Pmax>=0.1 [ F<=k x=10 ];", 0),
            (JUMPER, "require Pmax>=0.1 [ F<=k x=10 ];", 3000),
            (JUMPER, "require Pmin>=0.1 [ F<=k x=10 ];", 0),
            (TIMED, "require Pmin>=0.1 [ F<=k x=10 ];", 0),
        ]:
            expected = Counter(holds=holding, fails=3000 - holding)
            self.assertEqual(self.verdicts(model, LONG + statements), +expected, statements)

    def test_ties_that_no_limit_settles(self):
        for statements, holding in [
            ('require R{"tenth"}>=k/10 [ C<=k ];', 3000),
            ('require R{"tenth"}>k/10 [ C<=k ];', 0),
            ('require R{"tenth"}>=0.1 [ I=k ];', 3000),
        ]:
            expected = Counter(holds=holding, fails=3000 - holding)
            self.assertEqual(self.verdicts(WALK, LONG + statements), +expected, statements)

    def test_a_threshold_just_below_the_limit(self):
        masses, first = [0, 1] + 9 * [0], 0
        while 10**30 * (10**first - 10 * masses[10]) > 10 ** (first + 1):
            moving = [0, *masses[1:10], 0]
            masses = [
                (4 if moving[x] else 10) * masses[x]
                + 3 * sum(moving[max(x - 1, 0) : x] + moving[x + 1 : x + 2])
                for x in range(11)
            ]
            first += 1
        found = self.verdicts(WALK, LONG + "require P>=0.1-1e-30 [ F<=k x=10 ];")
        self.assertEqual(found, Counter(fails=first - 1, holds=3001 - first))

    def test_starts_and_thresholds_along_axes(self):
        axes = "attribute from in 1..9; attribute p in 1..9;"
        for path, holding in ("F x=10", 45), ("F<=2000 x=10", 36):
            statements = f"{axes} start x=from; require P>=p/10 [ {path} ];"
            self.assertEqual(
                self.verdicts(WALK, statements), Counter(holds=holding, fails=81 - holding)
            )
