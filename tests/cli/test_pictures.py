"""The pictures that each shape of study gets."""

import subprocess
from xml.etree import ElementTree

from harness import ROOT, CliTest

MODEL = f'model "{ROOT / "models" / "retry.prism"}";\n'
PLANE = (
    "attribute p in 0.2..0.8 step 0.2 monotone;\nattribute tries in 1..4 monotone;\n"
    "require P>=0.7 [ F held ];"
)
LINE = "const tries = 3;\nattribute p in 0.0001..0.5 times 4;\nrequire P>=0.001 [ F held ];"


class Pictures(CliTest):
    def draw(self, command, statements, *args):
        """The names of the pictures, each of which must be a PNG and a well-formed SVG."""
        study = self.write("s.lattice", MODEL + statements)
        self.leeway(command, study, "-o", "out", *args)
        files = self.files("out")
        names = {name.removesuffix(".png") for name in files if name.endswith(".png")}
        for name in names:
            self.assertTrue(files[f"{name}.png"].startswith(b"\x89PNG"))
            self.assertTrue(self.texts(name))
        return names

    def texts(self, name):
        drawing = ElementTree.parse(self.dir / "out" / f"{name}.svg")
        return {"".join(text.itertext()).strip() for text in drawing.iterfind(".//{*}text")}

    def test_a_script_draws_its_picture_again(self):
        self.assertEqual(self.draw("sweep", PLANE), {"heatmap", "surface", "hasse"})
        self.assertLessEqual({"threshold", "frontier", "Probability"}, self.texts("surface"))
        before = self.files("out")
        (self.dir / "out" / "heatmap.svg").unlink()
        subprocess.run(["gnuplot", "-d", "heatmap.gp"], cwd=self.dir / "out", check=True)
        self.assertEqual(self.files("out"), before)

    def test_pictures_of_an_earlier_run_go_and_the_users_files_stay(self):
        self.write("out/curve.gp", "plot x\n")
        self.assertIn("belief", self.draw("frontier", PLANE, "--budget", 3))
        self.assertIn("curve.gp", self.files("out"))
        self.assertEqual(self.draw("sweep", LINE), {"heatmap", "curve", "hasse"})
        self.assertNotIn("belief.dat", self.files("out"))
        self.assertIn(b"set logscale x", self.files("out")["curve.gp"])

    def test_boolean_verdicts_over_three_axes_are_drawn_in_slices(self):
        names = self.draw(
            "sweep",
            "attribute p in {0.5, 1};\nattribute tries in 1..3;\nattribute k in 1..3;\n"
            "require A [ F<=k held ];",
        )
        self.assertEqual(names, {"heatmap", "hasse"})
        self.assertLessEqual({"p = 0.5", "p = 1"}, self.texts("heatmap"))

    def test_infinite_values_are_marked(self):
        self.draw("sweep", PLANE.replace("P>=0.7", "R<=2"))
        self.assertIn("infinite", self.texts("heatmap") & self.texts("surface"))

    def test_labels_stay_text(self):
        label, name = "`touch hit` <b> a_b^c @x 5% é", "=1+1,<i>&%d"
        self.draw(
            "sweep",
            f'const p = 0.5;\nconst tries = 3;\nattribute k "{label}" in 1..3;\n'
            f'attribute z in {{"{name}": used<2, "all": true}} keep z;\n'
            "require P>=0.6 [ F<=k held ];",
        )
        self.assertLessEqual({label, name}, self.texts("heatmap"))
        self.assertIn(label, self.texts("surface"))
        self.assertIn(f"1,{name}", self.texts("hasse"))
        self.assertEqual({row["z"] for row in self.table("out/nodes.csv")}, {f"'{name}", "all"})
        self.assertNotIn("hit", self.files("out"))

    def test_no_text_breaks_the_svg(self):
        label = "a[i[0]]]>1 <!-- &#0; &amp; <![CDATA["
        self.draw(
            "sweep",
            f'const p = 0.5;\nconst tries = 3;\nattribute k "{label}" in 1..3;\n'
            'attribute z in {"]]>": used<2, "all": true} keep z;\n'
            'label "x]]>" = held;\nrequire P>=0.6 [ F<=k "x]]>" ];',
        )
        texts = {text.replace("\u2060", "") for text in self.texts("heatmap")}
        self.assertLessEqual({label, "]]>"}, texts)

    def test_text_without_a_font_leaves_the_png_readable(self):
        def draw(label, name):
            self.draw(
                "sweep",
                f'const p = 0.5;\nconst tries = 3;\nattribute k "{label}" in 1..3;\n'
                f'attribute z in {{"{name}": used<2, "all": true}} keep z;\n'
                "require P>=0.6 [ F<=k held ];",
            )
            return self.files("out")

        # No font has an unassigned character.
        lacking = draw("\U00050000 step", "é\U00050000")
        self.assertLessEqual({"\U00050000 step", "é\U00050000"}, self.texts("heatmap"))
        note = b"Some text has no font here"
        for name in "heatmap", "surface":
            self.assertIn(note, lacking[f"{name}.gp"])
            script = [line for line in lacking[f"{name}.gp"].split(b"\n") if note not in line]
            self.write(f"out/{name}.gp", b"\n".join(script))
            subprocess.run(["gnuplot", "-d", f"{name}.gp"], cwd=self.dir / "out", check=True)
        without_note = self.files("out")
        plain = draw("k", "é\u25a1")
        for name in "heatmap", "surface":
            self.assertEqual(without_note[f"{name}.png"], plain[f"{name}.png"])
