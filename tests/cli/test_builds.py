"""How the program is linked, and the jobs that the manual offers for copying."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

from harness import LEEWAY, ROOT, CliTest


class Builds(CliTest):
    def spin_count(self, **settings):
        plain = {name: text for name, text in os.environ.items() if "OMP_" not in name}
        done = self.leeway("--version", env={**plain, "OMP_DISPLAY_ENV": "verbose", **settings})
        return re.search(r"GOMP_SPINCOUNT = '(\d+)'", done.stderr)[1]

    def test_idle_threads_spin_briefly_unless_the_user_says_otherwise(self):
        if b"libgomp.so" not in Path(LEEWAY).read_bytes():
            self.skipTest("this is not GCC's OpenMP library")
        self.assertEqual(self.spin_count(), "10000")
        self.assertEqual(self.spin_count(GOMP_SPINCOUNT="77"), "77")
        self.assertEqual(self.spin_count(OMP_WAIT_POLICY="passive"), "0")

    def test_the_nightly_job_reports_on_past_a_broken_study_and_then_fails(self):
        manual = (ROOT / "docs" / "guide" / "nightly.md").read_text()
        script = textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", manual)[1])
        self.write("lattices/broken.lattice", "no study")
        self.write("lattices/retry.fine.lattice", (ROOT / "lattices" / "retry.lattice").read_text())
        shutil.copytree(ROOT / "models", self.dir / "models")
        path = f"{Path(LEEWAY).parent}{os.pathsep}{os.environ['PATH']}"
        # GitHub Actions runs a step with bash -e.
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.dir,
            env={**os.environ, "PATH": path},
            capture_output=True,
        )
        self.assertEqual(done.returncode, 2)
        self.assertTrue((self.dir / "nightly" / "retry.fine" / "report.html").is_file())
