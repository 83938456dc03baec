"""Runs leeway and Storm side by side, checks that they agree, and prints Markdown tables.

It needs stormpy. A ratio is Storm's figure over leeway's, so more is better for leeway.
"""

import argparse
import csv
import math
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from measure import (
    LEEWAY,
    ROOT,
    Run,
    TimedOut,
    print_header,
    print_row,
    read_table,
    run,
    study_path,
    typical,
)

STUDIES = ["robot", "robot-reserve", "robot-wait", "crossing", "cruise"]
STUDIES += ["tandem", "outbreak", "pumps", "relay", "sorter", "cart", "ward"]
COLUMNS = ["Storm build s", "Storm solve s", "leeway s", "ratio", "1 thread s", "ratio"]
MEMORY_COLUMNS = ["Storm MiB", "leeway MiB", "ratio"]
TOO_QUICK = 0.05  # seconds of Storm, below which a case times little but start-up


def storm(timeout: float, *arguments: object) -> Any:
    side = run([sys.executable, ROOT / "bench" / "storm_side.py", *arguments], timeout)
    return side.last_record()


def require_agreement(what: object, ours: object, theirs: float) -> None:
    """Each side is within 1e-6 of the truth."""
    if not math.isclose(
        float(str(ours).replace("True", "1").replace("False", "0")),
        theirs,
        rel_tol=2.1e-6,
        abs_tol=1e-300,
    ):
        sys.exit(f"{what}: leeway gives {ours}, and Storm {theirs}")


def leeway(*arguments: object, output: Path | None = None) -> tuple[Run, Run]:
    """On all threads, and on one."""
    command = [LEEWAY, *arguments]
    return typical(command, output=output), typical([*command, "--threads", 1], output=output)


def compare(theirs: Any, ours: Run, alone: Run) -> list[float]:
    """The cells of COLUMNS and MEMORY_COLUMNS."""
    total = theirs["build"] + theirs["solve"]
    times = [ours.seconds, total / ours.seconds, alone.seconds, total / alone.seconds]
    memory = [theirs["peak_mib"], ours.peak_mib, theirs["peak_mib"] / ours.peak_mib]
    return [theirs["build"], theirs["solve"], *times, *memory]


def time_study(name: str, timeout: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = leeway("sweep", study_path(name), "--no-plots", "-o", folder, output=Path(folder))
        theirs = storm(timeout, "study", name)
        rows = read_table(Path(folder) / "nodes.csv")
    expected = {tuple(map(float, node)): value for node, value in theirs["nodes"]}
    if len(rows) != len(expected):
        sys.exit(f"{name}: leeway has {len(rows)} nodes, and Storm {len(expected)}")
    axes = list(rows[0])[: list(rows[0]).index("value")]
    for row in rows:
        node = tuple(float(row[axis]) for axis in axes)
        # Storm gives joint requirements only a verdict.
        ours = row["verdict"] == "holds" if name == "ward" else row["value"]
        require_agreement((name, node), ours, expected[node])
    print_row([name, len(rows), *compare(theirs, *runs)])


def time_case(case: dict[str, str], folder: Path, timeout: float) -> list[float] | None:
    """Returns the ratios of building and of the whole, if Storm answers, and not at once."""
    model, constants = folder / case["model"], case["constants"]
    try:
        theirs = storm(timeout, "check", model, constants, case["property"])
    except (TimedOut, subprocess.SubprocessError) as failure:
        print_row([case["id"], "Storm " + ("timed out" if type(failure) is TimedOut else "failed")])
        return None
    if theirs["build"] + theirs["solve"] < TOO_QUICK:
        return None
    given: list[object] = [model, *(["--const", constants] if constants else [])]
    built = typical([LEEWAY, "info", *given]).seconds
    ours, alone = leeway("check", *given, "-p", case["property"], "--json")
    cells = compare(theirs, ours, alone)
    require_agreement(case["id"], ours.first_result()["value"], theirs["values"][0])
    print_row([case["id"], theirs["states"], *cells, built, theirs["build"] / built])
    return [theirs["build"] / built, cells[COLUMNS.index("ratio")]]


def time_cases(table: Path, wanted: str, timeout: float) -> None:
    with table.open(newline="", encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    print_header("case", "Storm's states", *COLUMNS, *MEMORY_COLUMNS, "leeway build s", "ratio")
    timed = [time_case(case, table.parent, timeout) for case in cases if wanted in case["id"]]
    for stage, ratios in zip(
        ["building", "checking"], zip(*filter(None, timed), strict=True), strict=False
    ):
        print(f"\n{stage}: geometric mean {geometric_mean(ratios):.3g}, least {min(ratios):.3g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="*", default=STUDIES, help="also: robot-large")
    parser.add_argument(
        "--cases",
        nargs="*",
        default=[],
        metavar="TSV[:ID]",
        help="single checks, with the columns id, model, constants and property; "
        "ID picks those whose id contains it",
    )
    parser.add_argument("--timeout", type=float, default=900, help="for Storm, in seconds")
    options = parser.parse_args()
    if options.studies:
        print_header("study", "nodes", *COLUMNS, *MEMORY_COLUMNS)
    for name in options.studies:
        # A program's peak memory counts that of its parent, which grows as it reads the nodes.
        with ProcessPoolExecutor(1) as fresh:
            fresh.submit(time_study, name, options.timeout).result()
    for cases in options.cases:
        table, _, wanted = cases.partition(":")
        time_cases(Path(table), wanted, options.timeout)


if __name__ == "__main__":
    main()
