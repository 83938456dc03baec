"""Files as people save them, and the files that an output may not replace."""

import os

from harness import CliTest

MODEL = """// Café: a coin that costs 1 €
mdp
module coin
    x : [0..2];
    [] x=0 -> 0.25 : (x'=1) + 0.75 : (x'=2);
    [] x>0 -> true;
endmodule
label "café" = x=1;
label "cafè" = x=2;
"""
STUDY = """model "a coin.prism"; // déjà vu
attribute k "Durée – en €" in 1..2;
require Pmax>=0.5 [ F<=k "cafè" ];
"""
PROPERTY = 'Pmax=? [ F "café" ]'


class Inputs(CliTest):
    def sweep(self, save):
        self.write("my files/a coin.prism", save(MODEL))
        study = self.write("my files/a study.lattice", save(STUDY))
        summary = self.leeway("sweep", study, "--no-plots", "-o", "out").stdout
        return summary, self.files("out")["nodes.csv"]

    def test_encodings_and_line_ends_change_nothing(self):
        clean = self.sweep(str.encode)
        self.assertIn(b",0.75,", clean[1])
        for name, save in {
            "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
            "a comment in Windows-1252": lambda text: text.encode() + "// né\n".encode("cp1252"),
            "mark": lambda text: text.encode("utf-8-sig"),
            "tabs": lambda text: text.replace("    ", "\t").replace("\n", "\r").rstrip().encode(),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.sweep(save), clean)

    def test_a_long_file_or_pipe_is_checked_to_its_end(self):
        padding = ("//" + "x" * 97 + "\n") * 30_000
        model = self.write("coin.prism", (padding + MODEL).encode() + b"// \xe9")
        self.assertEqual(self.check(model, PROPERTY)["value"], 0.25)
        piped = self.leeway("check", "/dev/stdin", "-p", PROPERTY, input=padding + MODEL)
        self.assertIn("0.25", piped.stdout)
        for name, text in {"ASCII": padding, "UTF-8": MODEL + padding}.items():
            with self.subTest(name):
                broken = self.write("broken.prism", text + "\0")
                self.assertIn("NUL bytes", self.leeway("info", broken, exit=2).stderr)

    def test_a_name_that_is_not_utf_8_is_refused_where_it_stands(self):
        for text, place in (
            (MODEL, ":8:7"),
            ("game # né\nagents a\nstates café, cafè\n", ":3:11"),
            ("# né\nName_State\ncafé cafè\nTransition\n", ":3:4"),
        ):
            said = self.leeway("info", self.write("model", text.encode("cp1252")), exit=2).stderr
            self.assertRegex(said, f"model{place}: .*save the file as UTF-8")

    def test_the_text_of_a_file_counts_as_memory(self):
        model = self.write("coin.prism", MODEL + " " * 9_000_000)
        self.assertIn("coin.prism", self.leeway("info", model, "--memory", "8M", exit=3).stderr)

    def test_a_stray_character_that_hides_the_family_is_named(self):
        game = self.write("a.game", "\u200bgame\nagents a\n")
        self.assertIn("U+200B", self.leeway("check", game, exit=2).stderr)


class Outputs(CliTest):
    def setUp(self):
        super().setUp()
        self.model = self.write("a coin.prism", MODEL)
        self.study = self.write("coin.lattice", STUDY)
        self.leeway("regress", self.study, "--update")

    def writers(self):
        """Commands whose last argument is a file to write."""
        return [
            ["controller", self.model, "-p", PROPERTY, "-o", "out.csv"],
            ["draw", self.model, "-o", "out.dot"],
            ["draw", self.model, "-o", "out.svg"],
            ["report", self.study, "-o", "out.html"],
            ["regress", self.study, "--no-plots", "--junit", "out.xml"],
        ]

    def test_a_pipe_is_not_replaced(self):
        for args in self.writers():
            with self.subTest(args):
                os.mkfifo(self.dir / args[-1])
                self.assertIn("a device or a pipe", self.leeway(*args, exit=2).stderr)
                self.assertTrue((self.dir / args[-1]).is_fifo())

    def test_a_link_is_followed(self):
        for args in self.writers():
            with self.subTest(args):
                target = self.write("elsewhere/file", "")
                (self.dir / args[-1]).symlink_to(target)
                self.leeway(*args)
                self.assertTrue((self.dir / args[-1]).is_symlink())
                self.assertGreater(target.stat().st_size, 0)

    def test_an_unknown_ending_is_refused_before_the_model_is_read(self):
        for args in [
            ["controller", "absent.prism", "-p", PROPERTY, "-o", "c.xlsx"],
            ["controller", "absent.prism", "-p", PROPERTY, "--json", "-o", "c.csv"],
            ["draw", "absent.lattice", "-o", "d.pdf"],
            ["report", "absent.lattice", "-o", "r.pdf"],
        ]:
            self.assertIn("must end in", self.leeway(*args, exit=2).stderr)
            self.assertFalse((self.dir / args[-1]).exists())

    def test_an_ending_in_capitals_and_a_dot_in_a_folder_are_understood(self):
        self.leeway("controller", self.model, "-p", PROPERTY, "-o", "C.JSON")
        self.assertTrue((self.dir / "C.JSON").read_text().startswith("{"))
        for folder in "v1.2", "arm.left/":
            self.leeway("report", self.study, "-o", folder)
            self.assertTrue((self.dir / folder / "report.html").is_file())

    def test_an_input_is_not_replaced(self):
        other = self.write("other.lattice", STUDY)
        for args in [
            ["controller", self.model, "-p", PROPERTY, "-o", "./a coin.prism"],
            ["regress", "--junit", other, self.study],
            ["regress", "--junit", self.model, self.study],
            ["controller", self.study, "--at", "k=1", "-o", self.model],
            ["monitor", self.study, "--state", self.model],
        ]:
            self.assertIn("would replace", self.leeway(*args, exit=2).stderr)
        self.assertEqual((self.model.read_text(), other.read_text()), (MODEL, STUDY))
