"""What the benchmarks share: running a program, and printing a table."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MODELS = ROOT / "bench" / "models"
LEEWAY = Path(os.environ.get("LEEWAY", ROOT / "build" / "leeway"))


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str

    def first_result(self) -> Any:
        """What `leeway check --json` says of its first property."""
        return json.loads(self.output)["results"][0]

    def last_record(self) -> Any:
        """The JSON on the last line, below whatever a library has printed."""
        return json.loads(self.output.splitlines()[-1])


class TimedOut(Exception):
    pass


def run(command: Sequence[object], timeout: float = 3600, cwd: Path | None = None) -> Run:
    """Runs a program, which must succeed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen([*map(str, command)], stdout=output, stderr=errors, cwd=cwd)
        alarm = threading.Timer(timeout, child.kill)
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        alarm.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if seconds >= timeout:
            raise TimedOut
        if child.returncode:
            raise subprocess.SubprocessError(f"{command}: {output.read()}{errors.read()}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def typical(command: Sequence[object], cwd: Path | None = None, output: Path | None = None) -> Run:
    """The median of up to five runs: as many as begin within three seconds.

    The folder `output` is removed before each, since replacing results waits for the disk.
    """
    runs: list[Run] = []
    while len(runs) < 5 and sum(each.seconds for each in runs) < 3:
        if output:
            shutil.rmtree(output, ignore_errors=True)
        runs.append(run(command, cwd=cwd))
    return sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]


def study_path(name: str) -> Path:
    """One of the benchmarks' own studies, or else a shipped one."""
    own = MODELS / f"{name}.lattice"
    return own if own.exists() else ROOT / "lattices" / own.name


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def print_row(cells: Iterable[object]) -> None:
    """A row of a Markdown table, with floats to about three digits."""

    def show(cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print("|", " | ".join(map(show, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print("|" + "---|" * len(names))
