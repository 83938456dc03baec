"""Runs that are killed go on from their journal."""

import fcntl
import os
import resource
import signal

from harness import CliTest

# Only the first nodes have the largest model and a deadlock, so the size and the warning in
# result.json have to come from the journal.
MODEL = """
dtmc
const int n;
const double p;
module walk
    x : [0..n] init 0;
    [] x<n -> p : (x'=x+1) + 1-p : (x'=max(x-1, 0));
    [] x=n & n<60 -> true;
endmodule
"""
STUDY = """
model "walk.prism";
scenario n in {60, 59, 58, 57, 56, 55, 54, 53};
attribute p in 0.6..0.9 step 0.01 monotone;
attribute t in 100..300 step 20;
require P>=0.5 [ F<=t x=n ];
"""


class ResumeTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("walk.prism", MODEL)
        self.write("walk.lattice", STUDY)
        self.env = {**os.environ, "XDG_CACHE_HOME": str(self.dir / "cache")}

    def journals(self):
        return list(self.dir.glob("cache/leeway/journals/*"))

    def arguments(self, command, out):
        return [command, "walk.lattice", "-o", out, "--no-plots"]

    def finish(self, command, out):
        """What a whole run says on standard error, and its files."""
        said = self.leeway(*self.arguments(command, out), env=self.env).stderr
        return said, {path.name: path.read_bytes() for path in (self.dir / out).iterdir()}

    def kill_midway(self, command):
        """Kills a run after some batches, and returns its journal.

        The system kills it when a file outgrows a limit, which needs no timing and tears the
        last record.
        """

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        limit = 40000 if command == "sweep" else 5000
        arguments = self.arguments(command, "out")
        self.leeway(*arguments, exit=-signal.SIGXFSZ, env=self.env, preexec_fn=limit_files)
        self.assertFalse((self.dir / "out" / "result.json").exists())
        (journal,) = self.journals()
        return journal

    def test_a_killed_run_resumes_to_identical_files(self):
        for command in ("sweep", "frontier"):
            said, expected = self.finish(command, "whole")
            self.assertNotIn("resumed", said)
            self.kill_midway(command)
            said, files = self.finish(command, command)
            self.assertIn("resumed", said)
            self.assertEqual(files, expected)
            self.assertEqual(self.journals(), [])

    def test_a_damaged_journal_is_used_up_to_the_damage(self):
        _, expected = self.finish("frontier", "whole")
        for offset in (0, 7, 30, 3000):
            journal = self.kill_midway("frontier")
            content = bytearray(journal.read_bytes())
            content[offset] ^= 0x40
            journal.write_bytes(content)
            said, files = self.finish("frontier", "again")
            self.assertEqual("resumed" in said, offset == 3000)
            self.assertEqual(files, expected)

    def test_a_changed_model_starts_afresh(self):
        self.kill_midway("sweep")
        self.write("walk.prism", MODEL.replace("x-1", "x-2"))
        self.assertNotIn("resumed", self.finish("sweep", "again")[0])

    def test_a_journal_in_use_is_left_alone(self):
        _, expected = self.finish("sweep", "whole")
        journal = self.kill_midway("sweep")
        content = journal.read_bytes()
        with journal.open("rb") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            said, files = self.finish("sweep", "again")
        self.assertIn("another run is using it", said)
        self.assertEqual((files, journal.read_bytes()), (expected, content))

    def test_a_run_needs_no_journal(self):
        self.write("cache", "a file, where a folder should be")
        said, files = self.finish("sweep", "out")
        self.assertIn("cannot be resumed", said)
        self.assertIn("result.json", files)
