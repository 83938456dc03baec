"""The tables, result.json and the summary."""

import json
import shutil

from harness import ROOT, CliTest

LATTICES = ROOT / "lattices"
NUMBERS = ["value", "lower", "upper", "verdict", "margin", "worst", "mean"]

# The goal is reached in the third step or never. It is also a deadlock, which gives a warning.
LEAP = """dtmc
const double p = 0.5;
module leap
    x : [0..4];
    [] x<2 -> (x'=x+1);
    [] x=2 -> p : (x'=3) + 1-p : (x'=4);
    [] x=4 -> true;
endmodule
"""


class Output(CliTest):
    def run_study(self, command, study, *args):
        summary = self.leeway(command, study, "-o", "out", "--no-plots", *args).stdout
        return summary, json.loads((self.dir / "out" / "result.json").read_text())

    def leap(self, statements):
        self.write("a/leap.prism", LEAP)
        return self.write("a/leap.lattice", f'model "leap.prism";\n{statements}')

    def test_a_sweep_has_every_node_and_goes_to_the_default_folder(self):
        self.leeway("sweep", LATTICES / "retry.lattice", "--no-plots")
        nodes = self.table("results/retry/nodes.csv")
        self.assertEqual(list(nodes[0]), ["p", "tries", "rho", *NUMBERS])
        self.assertEqual(len(nodes), 216)
        for row in nodes:
            chance = 1 - (1 - float(row["p"])) ** int(row["tries"])
            self.assertAlmostEqual(float(row["value"]), chance)
            self.assertAlmostEqual(float(row["margin"]), chance - float(row["rho"]))
        frontier = self.table("results/retry/frontier.csv")
        self.assertEqual(list(frontier[0]), ["p", "tries", "rho", *NUMBERS, "basis"])
        self.assertEqual([path.name for path in self.dir.glob("[rp]*")], ["results"])

    def test_the_files_are_the_same_at_one_and_two_threads(self):
        for command in ("sweep", "frontier"):
            for study in ("cruise", "tradeoff", "zones"):
                for threads in ("1", "2"):
                    path = LATTICES / f"{study}.lattice"
                    self.leeway(command, path, "-o", threads, "--no-plots", "--threads", threads)
                self.assertEqual(self.files("1"), self.files("2"), (command, study))

    def test_the_files_are_the_same_wherever_the_study_is(self):
        study = self.leap("attribute k in 1..5;\nrequire P>=0.4 [ F<=k x=3 ];")
        _, record = self.run_study("sweep", study)
        self.assertRegex(record["warnings"][0], "deadlock")
        before = self.files("out")
        shutil.move(self.dir / "a", self.dir / "b c")
        self.run_study("sweep", "b c/leap.lattice")
        self.assertEqual(self.files("out"), before)

    def test_the_record_and_the_summary_agree_on_a_known_study(self):
        study = self.leap(
            'const p = 0.8;\nattribute k "Steps" in 6..1;\nscenario rho in {0, 0.5, 0.9};\n'
            'design "shipped" at k=4;\nrequire P>=rho [ F<=k x=3 ];'
        )
        summary, record = self.run_study("sweep", study)
        self.assertEqual(
            [record[key] for key in ("format", "command", "nodes", "computed")],
            [1, "sweep", 18, 18],
        )
        steps = record["axes"][0]
        self.assertEqual((steps["strongest"], steps["ground"]), ("1", "proved"))
        self.assertEqual([each["hold"] for each in record["scenarios"]], ["all", "some", "none"])
        self.assertEqual(record["scenarios"][1]["recommended"], {"k": "3"})
        self.assertEqual({(c["from"]["k"], c["to"]["k"]) for c in record["cliffs"]}, {("2", "3")})
        self.assertEqual([plateau["from"] for plateau in record["plateaus"]], ["3"] * 3)
        for expected in [
            r"p = 0\.8 replaces",
            r"k +Steps +1 \(most demanding\) to 6 +proved",
            r"\. \. @ \+ \+ \+",
            r"from k=2, rho=0 +to k=3: +the value goes from 0 to 0\.8",
            r"beyond k=3\n",
            r"shipped +k=4, rho=0\.9 +fails +0\.8 +-0\.1\n",
            r"0\.5 +3 +0\.8 +\+0\.3 +proved +recommended\n",
            r"0\.9 +none holds",
        ]:
            self.assertRegex(summary, expected)

    def test_several_requirements_and_forall_have_columns_of_their_own(self):
        self.run_study("sweep", LATTICES / "tradeoff.lattice")
        rows = self.table("out/nodes.csv")
        self.assertEqual({row["binding"] for row in rows}, {"success", "effort"})
        for row in rows:
            self.assertEqual(row["margin"], row[row["binding"] + ".margin"])
            self.assertIn(row["worst.wear"], ("1", "0.9"))

    def test_a_boolean_requirement_leaves_the_numbers_empty(self):
        self.run_study("sweep", self.leap("attribute k in 1..4;\nrequire E [ F<=k x=3 ];"))
        (row,) = self.table("out/frontier.csv")
        filled = {column: text for column, text in row.items() if text}
        self.assertEqual(filled, {"k": "3", "verdict": "holds", "basis": "proved"})

    def test_an_unmarked_axis_is_told_what_a_mark_would_do(self):
        summary, _ = self.run_study("frontier", LATTICES / "cruise.lattice")
        self.assertIn("speed is not monotone", summary)
        study = self.leap("attribute p in 0.1..0.9 step 0.1;\nrequire P>=0.5 [ F x=3 ];")
        self.assertRegex(self.run_study("frontier", study)[0], r"marking it .* from 9 to 2\.")

    def test_a_budget_says_what_is_proved_predicted_and_open(self):
        summary, record = self.run_study("frontier", LATTICES / "crossing.lattice", "--budget", 20)
        self.assertLessEqual(record["computed"], 20)
        self.assertTrue(0 < record["open_share"] < 1)
        self.assertRegex(
            summary, r"\d+ proved, .*\d+ predicted\.\n.*% of the lattice is still open"
        )
        self.assertIn("predicted", {row["basis"] for row in self.table("out/frontier.csv")})
        self.assertEqual(len(self.table("out/posterior.csv")), 6400)
        self.run_study("sweep", LATTICES / "retry.lattice")
        self.assertNotIn("posterior.csv", self.files("out"))
        self.write("out/posterior.csv", "mine")
        self.run_study("sweep", LATTICES / "retry.lattice")
        self.assertEqual(self.files("out")["posterior.csv"], b"mine")
