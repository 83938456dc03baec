"""A small study for the tests of `regress` and `report`. Its values have a closed form."""

import xml.etree.ElementTree as ET

from harness import CliTest

MODEL = """dtmc
const double p;
const int tries;
const double wear = 1;
const double rho = 0.9;
module gripper
    used : [0..tries] init 0;
    held : bool init false;
    [] !held & used<tries -> p*wear : (held'=true) + 1-p*wear : (used'=used+1);
    [] held | used=tries -> true;
endmodule
rewards "attempts"
    !held & used<tries : 1;
endrewards
"""
CHANCES = "attribute p in 0.5..0.8 step 0.1 monotone;\n"
TRIES = "attribute tries in 1..4 monotone;\n"
REQUIRE = "require P>=rho [ F held ];\n"
STUDY = CHANCES + TRIES + REQUIRE
# By 1 - (1-p)^tries >= 0.9, the frontier is (0.5,4), (0.6,3) and (0.7,2).
BASELINE = "results/baseline/grip"


def sections(text):
    """The rows under each heading of a summary, with single spaces."""
    found = {}
    for block in text.split("\n\n")[1:]:
        heading, *rows = block.splitlines()
        found[heading] = [" ".join(row.split()) for row in rows if " verdict" not in row]
    return found


class GripperTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("grip.prism", MODEL)
        self.study(STUDY)

    def study(self, statements, name="grip"):
        self.write(f"{name}.lattice", f'model "grip.prism";\n{statements}')

    def regress(self, *args, exit=0):
        return self.leeway("regress", "grip.lattice", "--no-plots", *args, exit=exit).stdout

    def edit(self, name, old, new):
        text = (self.dir / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new, 1))

    def failed_cases(self, *args, exit=1):
        self.regress("--junit", "ci/junit.xml", *args, exit=exit)
        cases = ET.parse(self.dir / "ci" / "junit.xml").findall(".//testcase[failure]")
        return [case.get("name") for case in cases]
