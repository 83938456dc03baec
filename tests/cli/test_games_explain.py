"""`explain`, `draw` and `new` on games."""

from xml.etree import ElementTree

from harness import ROOT, CliTest

ROVER = ROOT / "models" / "rover.txt"
ROVER_STUDY = ROOT / "lattices" / "rover.lattice"
COURIER = ROOT / "models" / "courier.game"

# The cat may wait for ever in the garden, but only wins by going in.
LINGER = """\
game
agents mouse, cat
resources cheese
states garden, hall, caught
start garden
label safe: garden, hall
garden -> garden: hide, wait
garden -> hall: hide, enter
hall -> hall: bribe, wait; mouse pays 1
hall -> caught: hide, wait
caught -> caught: *
"""


class Explaining(CliTest):
    def rows(self, *args):
        return [" ".join(line.split()) for line in self.leeway("explain", *args).stdout.split("\n")]

    def test_a_strategy_shows_the_budget_left(self):
        rows = self.rows(COURIER, "--const", "time=5,fuel=5")
        self.assertIn("A winning strategy for courier:", rows)
        self.assertIn("drive jam (3,3) bridge", rows)
        self.assertIn("bridge (2,2) drive clear (1,2) door: goal met", rows)

    def test_names_are_explained_at_a_least_budget(self):
        self.assertIn("What follows is for --const time=4,fuel=5.", self.rows(COURIER))

    def test_a_defeat_makes_progress(self):
        rows = self.rows(self.write("g.game", LINGER), "-p", "<mouse><1>G safe")
        self.assertIn("garden (1) hide enter (0) hall", rows)
        self.assertIn("hall (0) bribe wait (1) hall: over budget", rows)

    def test_a_long_defeat_is_cut_short(self):
        args = self.write("g.game", LINGER), "-p", f"<mouse><{10**15}>G safe"
        self.assertIn("only its first 1000 steps", self.leeway("explain", *args).stdout)
        self.leeway("draw", *args, exit=3)

    def test_a_node_with_its_inner_strategies(self):
        rows = self.rows(ROVER_STUDY, "--at", "time=2,energy=4")
        self.assertIn("sI (2,4) chk, cm (2,4) s2", rows)
        self.assertIn("s6 mp I s5: goal met", rows)
        rows = self.rows(ROVER_STUDY, "--at", "time=5,energy=1")
        self.assertIn("chk, ca (5,3) s1: over budget", rows)

    def test_wrong_calls(self):
        self.leeway("explain", ROVER_STUDY, exit=2)
        self.leeway("explain", ROVER_STUDY, "--at", "time=2,energy=4", "-p", "true", exit=2)
        self.leeway("explain", COURIER, "--at", "time=2", exit=2)
        self.leeway("explain", ROVER, exit=2)


class Drawing(CliTest):
    def words(self, *args):
        self.leeway("draw", *args, "-o", "out/picture.svg")
        self.assertEqual([path.name for path in (self.dir / "out").iterdir()], ["picture.svg"])
        picture = ElementTree.parse(self.dir / "out" / "picture.svg")
        return [text.text for text in picture.iterfind(".//{*}text")]

    def test_a_strategy_or_the_game(self):
        self.assertIn("(1,2) left", self.words(COURIER))
        self.assertIn("drive, jam (3,3) (0,0)", self.words(COURIER, "--model-only"))
        self.assertIn("over budget", self.words(ROVER_STUDY, "--at", "time=0,energy=0"))

    def test_names_stay_text(self):
        name = r"a\N <b> &amp; }"
        self.assertIn(name, self.words(self.write("g.game", LINGER.replace("hall", f'"{name}"'))))

    def test_the_source_goes_to_standard_output_or_a_file(self):
        self.leeway("draw", ROVER, "-o", "rover.dot")
        self.assertEqual(self.leeway("draw", ROVER).stdout, (self.dir / "rover.dot").read_text())
        self.leeway("draw", ROVER, "-o", "rover.bmp", exit=2)


class Starting(CliTest):
    ANSWERS = [
        *("me, the rain", "me, me", "me, rain"),
        "time",
        *("", "at home, work"),
        *("school", "at home"),
        *("walk", "walk, dry", "wrok", "work", "-1", "1, 2", "4", ""),
        *("walk, wet", "work", "6", "100"),
        "",
        "",
        *("you", "me"),
        *("arrive", ""),
        "work",
        "",
    ]

    def test_each_answer_is_checked(self):
        done = self.leeway("new", "--game", "walk.game", input="\r\n".join(self.ANSWERS) + "\n")
        self.assertEqual(done.stderr.count("Try again"), 10)
        self.assertIn("did you mean 'work'", done.stderr)
        self.assertIn("minimal (time) = (6)", self.leeway("check", "walk.game").stdout)

    def test_no_file_is_replaced_or_left_half_written(self):
        self.leeway("new", "--game", input="\n".join(self.ANSWERS[:12]), exit=2)
        self.assertEqual(list(self.dir.iterdir()), [])
        mine = self.write("new.game", "mine")
        self.leeway("new", "--game", input="\n".join(self.ANSWERS) + "\n", exit=2)
        self.leeway("new", COURIER, "-o", mine, exit=2)
        self.assertEqual(mine.read_text(), "mine")

    def test_a_matrix_becomes_lines(self):
        self.leeway("new", "--game", "--from", ROVER)
        self.assertEqual(self.check("rover.game", "<1,2><t,e>F rm")["minimal"], [[2, 4], [5, 3]])

    def test_a_starter_study_runs(self):
        self.write("games/rover.txt", ROVER.read_text())
        for model, count in (COURIER, 3), ("games/rover.txt", 2):
            study = f"studies/{count}.lattice"
            self.leeway("new", model, "-o", study)
            self.leeway("frontier", study, "-o", "out", "--no-plots")
            self.assertEqual(len(self.table("out/frontier.csv")), count)
