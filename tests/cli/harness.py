"""Runs the program under test in a scratch folder."""

import csv
import json
import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
LEEWAY = os.environ.get("LEEWAY", str(ROOT / "build" / "leeway"))


def full_disk(size):
    """Options for a process whose files cannot grow past `size` bytes."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        # ThreadSanitizer crashes on a temporary file that is cut short, but can do without one.
        "env": {**os.environ, "TMPDIR": os.devnull},
    }


class CliTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        cache = mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.dir / ".cache"))
        cache.start()
        self.addCleanup(cache.stop)

    def write(self, name, text):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def leeway(self, *args, exit=0, **options):
        """Runs leeway and requires the given exit code."""
        command = [LEEWAY, *map(str, args)]
        done = subprocess.run(
            command, cwd=self.dir, capture_output=True, text=True, timeout=300, **options
        )
        self.assertEqual(done.returncode, exit, f"{command}\n{done.stdout}\n{done.stderr}")
        return done

    def start(self, *args, **options):
        """Starts leeway, and kills it when the test ends."""
        child = subprocess.Popen([LEEWAY, *map(str, args)], cwd=self.dir, **options)
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)
        return child

    def check(self, model, prop, *args):
        """The JSON result of one property."""
        done = self.leeway("check", model, "-p", prop, "--json", *args)
        return json.loads(done.stdout)["results"][0]

    def table(self, name):
        with (self.dir / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def files(self, folder):
        """The content of each file in a folder, by name."""
        return {path.name: path.read_bytes() for path in (self.dir / folder).iterdir()}
