"""Baselines as a stored format: old, resaved, damaged and interrupted ones."""

import csv
import io
import itertools
import os
import shutil
import subprocess

from gripper import BASELINE, GripperTest, sections
from harness import LEEWAY, ROOT

# These files were written by release 0.1.0. Never write them anew.
FORMAT_1 = ROOT / "tests" / "format-1"


def through_a_spreadsheet(data):
    def cell(text):
        try:
            return f"{float(text):.15G}"
        except ValueError:
            return text.upper() if text in ("true", "false") else text

    header, *rows = csv.reader(io.StringIO(data.decode()))
    out = io.StringIO()
    lines = [header, *(map(cell, row) for row in reversed(rows)), [""] * len(header)]
    csv.writer(out).writerows(lines)
    return out.getvalue().encode("utf-8-sig")


class Stored(GripperTest):
    def test_format_1_opens_as_written_and_as_resaved(self):
        shutil.copytree(FORMAT_1, self.dir / "old")
        for resave in (
            lambda path: path.read_bytes(),
            lambda path: b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip(),
            lambda path: (through_a_spreadsheet if path.suffix == ".csv" else bytes)(
                path.read_bytes()
            ),
        ):
            for path in FORMAT_1.glob("*/*/*"):
                self.write(f"old/{path.relative_to(FORMAT_1)}", resave(path))
            for kind in ("sweep", "frontier"):
                run = ("regress", "old/every.lattice", "--baseline", f"old/{kind}", "--no-plots")
                text = self.leeway(*run, "--tolerance", "0").stdout
                self.assertEqual(text, "every: passed: no verdict or margin has changed\n")
                found = sections(self.leeway(*run, "--const", "slip=0.2", exit=1).stdout)
                self.assertIn("Nodes that no longer hold", found)
                self.assertIn("Margins that shrank by more than 5%", found)

    def test_the_output_of_a_run_serves_as_a_baseline_but_only_its_own_study_replaces_it(self):
        self.leeway("frontier", "grip.lattice", "-o", "out", "--no-plots")
        before = self.files("out")
        self.regress("--baseline", "out")
        self.regress("--baseline", "out", "--const", "wear=0.9", exit=1)
        shutil.copy(self.dir / "grip.lattice", self.dir / "other.lattice")
        self.leeway("regress", "other.lattice", "--baseline", "out", "--update")
        shutil.rmtree(self.dir / "out" / "other")
        self.assertEqual(self.files("out"), before)

    def test_a_guessed_frontier_is_no_baseline(self):
        self.leeway("frontier", "grip.lattice", "-o", BASELINE, "--no-plots", "--budget", 2)
        self.assertIn("budget", self.leeway("regress", "grip.lattice", exit=2).stderr)

    def test_a_later_format_is_refused_and_never_replaced(self):
        self.regress("--update")
        self.edit(f"{BASELINE}/result.json", '"format": 1', '"format": 2')
        before = self.files(BASELINE)
        for flags in ((), ("--update",)):
            done = self.leeway("regress", "grip.lattice", *flags, exit=3)
            self.assertIn("has format 2, and this leeway reads only format 1", done.stderr)
        self.assertEqual(self.files(BASELINE), before)

    def test_damage_is_named_and_an_update_keeps_the_damaged_files(self):
        self.regress("--update")
        sound = self.files(BASELINE)
        last_row = sound["nodes.csv"].splitlines(keepends=True)[-1]
        damages = [
            ("result.json", sound["result.json"][:200], "not JSON"),
            ("result.json", b"[]", '"format" is missing or wrong'),
            ("result.json", (b'"axes"', b'"axis"'), '"axes" is missing or wrong'),
            ("result.json", (b'"0.5",', b"0.5,"), '"axes" is missing or wrong'),
            ("result.json", None, "cannot open"),
            ("nodes.csv", None, "cannot open"),
            ("nodes.csv", b"", "no column verdict"),
            ("nodes.csv", (last_row, b""), "has 15 rows, and result.json says 16"),
            ("nodes.csv", (last_row, last_row[:12]), "nodes.csv:17: error: the header has 9"),
            ("nodes.csv", (b"0.5,2,", b"0.5,1,"), "p=0.5, tries=1 has two rows"),
            ("nodes.csv", (b"0.5,2,", b"0.55,2,"), "'0.55' is not a value of p"),
            ("nodes.csv", (b"0.5,2,", b"<<<<<<< HEAD\n0.5,2,"), "nodes.csv:3: error"),
            ("nodes.csv", (b"holds", b"held"), "'held' is not a verdict"),
            ("nodes.csv", (b"0.5,2,0.75", b"0.5,2,3/4"), "'3/4' in the column value"),
            ("nodes.csv", sound["nodes.csv"].replace(b",", b";"), "semicolons"),
            ("nodes.csv", sound["nodes.csv"].decode().encode("utf-16"), "UTF-16"),
            ("nodes.csv", (b"0.5,2,0.75", b"0.5,2,0.65"), "value lies outside its bounds"),
            ("nodes.csv", (b"fails", b"holds"), "the verdict contradicts the margin"),
            ("nodes.csv", (b"fails,-0.4", b"fails,-0.3"), "margin is not the value's distance"),
            ("frontier.csv", (b"0.5,4,0.9375", b"0.5,4,0.95"), "value lies outside its bounds"),
            ("frontier.csv", (b"0.7,2,", b"0.6,2,"), "this node did not hold"),
        ]
        for number, (name, damage, said) in enumerate(damages, 1):
            damaged = sound[name].replace(*damage, 1) if isinstance(damage, tuple) else damage
            (self.dir / BASELINE / name).unlink()
            if damaged is not None:
                self.write(f"{BASELINE}/{name}", damaged)
            complaint = self.leeway("regress", "grip.lattice", exit=2).stderr
            self.assertRegex(complaint, f"{name}.*the baseline is damaged")
            self.assertIn(said, complaint)
            self.assertIn(f"damaged-{number}", self.regress("--update"))
            self.assertEqual(self.files(f"{BASELINE}/damaged-{number}").get(name), damaged)
            self.regress()

    def test_a_row_that_contradicts_itself_is_damaged(self):
        shutil.copytree(FORMAT_1, self.dir / "old")
        header, *rows = csv.reader(io.StringIO(self.files("old/sweep/every")["nodes.csv"].decode()))
        bounds_only = {"success.value": "", "success.margin": ""}
        for cells, said in (
            ({"value": "1.9"}, "the column value differs from that of the binding effort"),
            ({"success.lower": "0.99"}, "the lower bound is above the upper one, for success"),
            ({"success.upper": ""}, "a bound is missing"),
            ({"possible.verdict": "fails"}, "the node holds, but possible does not"),
            ({"binding": "other"}, "'other' is not a requirement"),
            (
                bounds_only | {"success.lower": "0.1", "success.upper": "0.7"},
                "the verdict contradicts the bounds and the threshold",
            ),
        ):
            edited = [*rows]
            edited[3] = list((dict(zip(header, rows[3], strict=True)) | cells).values())
            out = io.StringIO()
            csv.writer(out).writerows([header, *edited])
            self.write("old/sweep/every/nodes.csv", out.getvalue())
            done = self.leeway("regress", "old/every.lattice", "--baseline", "old/sweep", exit=2)
            self.assertIn(f"nodes.csv:5: error: {said}", done.stderr)

    def test_a_kill_at_any_step_of_an_update_leaves_one_whole_baseline(self):
        self.regress("--update", "--const", "wear=0.9")
        new = self.files(BASELINE)
        self.regress("--update")
        old = self.files(BASELINE)
        outcomes = set()
        for call in ("write", "mkdirat", "unlinkat", "/^renameat"):
            for number in itertools.count(1):
                if not self.update_is_killed(call, number):
                    break
                visible = {(p.name, p.read_bytes()) for p in (self.dir / BASELINE).glob("[!.]*")}
                self.assertTrue(visible <= old.items() or visible <= new.items())
                kept = "wear was" not in self.regress("--const", "wear=1", "--tolerance", "0")
                self.regress("--const", f"wear={1 if kept else 0.9}", "--tolerance", "0")
                outcomes.add(kept)
                self.regress("--update")
                self.assertEqual(self.files(BASELINE), old)
            self.regress("--update")
        self.assertEqual(outcomes, {False, True})

    def update_is_killed(self, call, number):
        strace = ["strace", "-o", os.devnull, f"--inject={call}:signal=KILL:when={number}"]
        update = ["regress", "grip.lattice", "--update", "--no-plots", "--const", "wear=0.9"]
        # LeakSanitizer cannot run under a tracer.
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(
            [*strace, LEEWAY, *update], cwd=self.dir, env=env, capture_output=True, timeout=300
        )
        if b"ptrace" in done.stderr.lower():
            self.skipTest("this system allows no tracing")
        self.assertIn(done.returncode, (0, -9, 137), done.stderr)
        return done.returncode != 0
