"""The mistakes of a first hour get a message that says what to type."""

from gripper import MODEL, STUDY
from harness import ROOT, CliTest

GAME = ROOT / "models" / "courier.game"
SWARM = ROOT / "models" / "relay.asf"
HELD = "P=? [ F held ]"


class Mistakes(CliTest):
    def test_each_gets_advice(self):
        self.write("grip.prism", MODEL)
        self.write("grip.lattice", 'model "grip.prism";\n' + STUDY)
        for line, advice in (
            (["grip.prism"], "as in 'leeway check grip.prism'"),
            (["grip.lattice"], "as in 'leeway frontier grip.lattice'"),
            (["chek"], "report, check, info"),
            (["check", "grip.prism", HELD], "a property needs -p before it"),
            (["check", "grip.prism", "-pf", HELD], "write -p"),
            (["check", "grip.prism", "-p", HELD, "-const", "p=1"], "write --const"),
            (["check", "--prism", "grip.prism"], "name the model right after the command"),
            (["check", "grip.lattice"], "grip.lattice is a study"),
            (["info", "grip.lattice"], "grip.lattice is a study"),
            (["new", "grip.lattice"], "grip.lattice is a study"),
            (["explain", "grip.lattice"], "as in --at p=0.5,tries=1"),
            (["check", SWARM, SWARM.with_suffix(".ff")], "and then --faults"),
            (["check", SWARM, "-p", "Pmax=? [ F phase=2 ]"], "x_T_J"),
            (["check", GAME, "-p", "<<1>>F delivered"], "single brackets"),
            (["check", GAME, "-p", "Pmax=? [ F delivered ]"], "a game has no probabilities"),
        ):
            with self.subTest(line):
                self.assertIn(advice, self.leeway(*line, exit=2).stderr)
