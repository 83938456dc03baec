"""Usage, bad input, and faults of the system."""

import contextlib
import fcntl
import json
import os
import pty
import signal
import subprocess

from harness import ROOT, CliTest, full_disk

RETRY = ROOT / "lattices" / "retry.lattice"
COIN = """dtmc
module coin
    x : [0..2];
    [] x=0 -> 0.25 : (x'=1) + 0.75 : (x'=2);
    [] x>0 -> true;
endmodule
"""


class Usage(CliTest):
    def test_help_and_version(self):
        self.assertRegex(self.leeway("--version").stdout, r"^leeway \d+\.\d+\.\d+\n$")
        overview = self.leeway("--help").stdout
        for command in ("sweep", "frontier", "check", "info"):
            self.assertIn(f"\n  {command} ", overview)
            self.assertIn("--threads N", self.leeway(command, "--help").stdout)
        self.assertIn("--budget", self.leeway("help", "frontier").stdout)

    def test_wrong_usage_names_its_cause(self):
        for args, cause in [
            ([], "no command"),
            (["swep"], "'swep' is not a command"),
            (["sweep"], "too few"),
            (["sweep", RETRY, RETRY], "too many"),
            (["sweep", RETRY, "--budget", "3"], "--budget"),
            (["frontier", RETRY, "--budget", "0"], "whole number"),
            (["sweep", RETRY, "--memory", "lots"], "512M"),
            (["sweep", RETRY, "-o", "a", "-o", "b"], "twice"),
            (["sweep", "absent.lattice"], "absent.lattice"),
            (["check", ROOT / "models" / "robot.prism"], "-p"),
            (["info", ROOT / "models" / "retry.prism", "--agents", "2"], "for swarms"),
        ]:
            with self.subTest(args):
                done = self.leeway(*args, exit=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_check_and_info(self):
        model = self.write("coin.prism", COIN)
        properties = self.write("coin.props", '"heads": P=? [ F x=1 ];\nP>0.5 [ F x=1 ];\n')
        heads, likely = json.loads(self.leeway("check", model, properties, "--json").stdout)[
            "results"
        ]
        self.assertEqual(heads["name"], "heads")
        self.assertTrue(heads["lower"] <= 0.25 <= heads["upper"])
        self.assertIs(likely["value"], False)
        self.assertIn("P>0.5 [ F x=1 ]\n  false\n", self.leeway("check", model, properties).stdout)
        info = json.loads(self.leeway("info", model, "--json").stdout)
        self.assertEqual((info["states"], info["choices"], info["transitions"]), (3, 3, 4))
        self.assertRegex(self.leeway("info", model).stdout, r"states +3\n")


class BadInput(CliTest):
    def refused(self, old, new):
        self.write("coin.prism", COIN.replace(old, new))
        return self.leeway("check", "coin.prism", "-p", "P=? [ F x=1 ]", exit=2).stderr

    def test_a_typo_is_shown_with_a_caret(self):
        first, line, caret = self.refused("x>0", "y>0").splitlines()
        self.assertRegex(first, r"^coin\.prism:5:8: error: .*\by\b")
        self.assertEqual(line, "    5 |     [] y>0 -> true;")
        self.assertEqual(caret, "      |        ^")

    def test_a_type_error(self):
        self.assertRegex(self.refused("x>0", "x+1"), r"^coin\.prism:5:\d+: error: .*[Bb]ool")

    def test_probabilities_that_do_not_sum_to_one(self):
        self.assertRegex(self.refused("0.75", "0.5"), r"^coin\.prism:4:\d+: error: .*0\.75.*x=0")

    def test_an_update_out_of_range(self):
        self.assertRegex(self.refused("x'=2", "x'=x+3"), r"^coin\.prism:4:\d+: error: .*3.*x=0")

    def test_an_empty_start_leaves_the_old_files_whole(self):
        self.write("coin.prism", COIN)
        study = 'model "coin.prism";\nattribute k in 1..2;\nstart {};\nrequire P>0 [ F<=k x=1 ];\n'
        command = ["sweep", "coin.lattice", "-o", "out", "--no-plots"]
        self.write("coin.lattice", study.format("x=0"))
        self.leeway(*command)
        before = self.files("out")
        self.write("coin.lattice", study.format("x>2"))
        self.assertRegex(self.leeway(*command, exit=2).stderr, r"coin\.lattice:3:\d+: error: ")
        self.assertEqual(self.files("out"), before)


class Faults(CliTest):
    def test_a_closed_pipe(self):
        model = self.write("coin.prism", COIN)
        reader, writer = os.pipe()
        os.close(reader)
        args = ["check", model, "-p", "P=? [ F x=1 ]", "-p", "P=? [ F x=2 ]"]
        child = self.start(*args, stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertIn(b"cannot write to standard output", child.communicate()[1])
        self.assertEqual(child.returncode, 4)

    def test_a_full_disk_leaves_the_old_files_whole(self):
        self.leeway("sweep", RETRY, "-o", "out", "--no-plots", "--only", "tries=1")
        before = self.files("out")
        done = self.leeway("sweep", RETRY, "-o", "out", exit=4, **full_disk(4000))
        self.assertIn("cannot write out/nodes.csv", done.stderr)
        self.assertEqual(self.files("out"), before)

    def test_a_folder_that_cannot_be_made_is_refused_before_the_work(self):
        self.write("file", "")
        done = self.leeway("sweep", RETRY, "-o", "file/out", exit=4)
        self.assertIn("cannot write to the folder file/out", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_missing_programs_cost_only_the_pictures(self):
        done = self.leeway("sweep", RETRY, "-o", "out", exit=4, env=os.environ | {"PATH": "none"})
        self.assertRegex(done.stderr, "install .*--no-plots")
        self.assertIn("Frontier", done.stdout)
        self.assertEqual(set(self.files("out")), {"nodes.csv", "frontier.csv", "result.json"})

    def test_two_runs_into_one_folder_leave_the_files_of_one(self):
        runs = [["sweep", RETRY, "--no-plots", "--only", f"tries={n}"] for n in (1, 2)]
        for index, run in enumerate(runs):
            self.leeway(*run, "-o", index)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        children = [self.start(*run, "-o", "out", **quiet) for run in runs * 2]
        self.assertEqual([child.wait() for child in children], [0] * 4)
        self.assertIn(self.files("out"), [self.files("0"), self.files("1")])

    def test_a_waiting_run_shows_progress_and_can_be_interrupted(self):
        (self.dir / "out").mkdir()
        folder = os.open(self.dir / "out", os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        child = self.start(
            *["sweep", RETRY, "-o", "out"],
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            env=os.environ | {"TERM": "xterm"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(terminal)
        shown = b""
        while b"waiting for another run" not in shown:
            shown += os.read(screen, 4096)
        child.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        self.assertEqual(child.wait(), 130)
        self.assertIn(b"\r\033[Kleeway: error: interrupted", shown)
        self.assertEqual(self.files("out"), {})
