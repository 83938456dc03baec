"""Times the foraging swarm: its table against Storm, and its whole abstract model.

Storm gets the plain expansion, with one module per robot, builds it once and solves the table's
five step bounds. Only its parsing, building and solving are timed. leeway's time is that of the
whole `sweep` of the 30 cells. Robots are added until Storm passes --timeout or fails.
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import LEEWAY, ROOT, TimedOut, print_header, print_row, read_table, run, typical

MODEL = ROOT / "models" / "foraging.asf"
STUDY = ROOT / "lattices" / "foraging.lattice"
STORM_SIDE = ROOT / "bench" / "storm_side.py"
STEPS = (6, 8, 10, 12, 14)


def expansion(robots: int) -> str:
    """Each robot gets its own variables and actions, and the nest a `deposit` for each."""
    text = re.sub(r"//.*", "", MODEL.read_text())
    robot, nest = re.findall(r"module \w+(.*?)endmodule", text, re.DOTALL)
    food, deposit = nest.split(";", 1)

    def own(part: str, number: int) -> str:
        return re.sub(r"\b(mode|tries)\b|(?<=\[)[a-zA-Z]+(?=\])", rf"\g<0>{number}", part)

    lines = ["mdp", *(f"module Robot{i} {own(robot, i)} endmodule" for i in range(robots))]
    lines += ["module Nest", food + ";", *(own(deposit, i) for i in range(robots)), "endmodule"]
    return "\n".join([*lines, 'label "deposited2" = food=2;', ""])


def compare(robots: int, python: str, timeout: float, scratch: Path) -> bool:
    """Returns whether Storm finished."""
    plain, study = scratch / "plain.prism", scratch / "sized.lattice"
    plain.write_text(expansion(robots))
    queries = [f'Pmax=? [ F<{k} "deposited2" ]' for k in STEPS]
    try:
        done = run([python, STORM_SIDE, "check", plain, "", *queries], timeout)
    except (TimedOut, subprocess.SubprocessError) as cause:
        print(f"\nStorm did not finish {robots} robots: {str(cause) or 'it ran out of time'}")
        return False
    storm = done.last_record()
    text = STUDY.read_text().replace("../models", str(MODEL.parent))
    study.write_text(text.replace("agents abstract", f"agents {robots}"))
    ours = typical([LEEWAY, "sweep", study, "--no-plots", "-o", scratch / "out"])
    expected = dict(zip(STEPS, storm["values"], strict=True))
    for row in read_table(scratch / "out" / "nodes.csv"):
        if not math.isclose(float(row["value"]), expected[int(row["k"])], rel_tol=2e-6):
            sys.exit(f"the values for {robots} robots differ at k={row['k']}")
    seconds = storm["build"] + storm["solve"]
    times = seconds, ours.seconds, seconds / ours.seconds
    print_row([robots, storm["states"], *times, storm["peak_mib"], ours.peak_mib])
    return True


def time_abstract_model() -> None:
    print_header("abstract model", "seconds", "CPU seconds", "MiB")
    flags = [MODEL, "--agents", "abstract", "--threads", "1"]
    for name, command in [
        ("all 196,605 states, built", ["info", *flags]),
        ("built, and `Pmin=? [ F ]`", ["check", *flags, "-p", 'Pmin=? [ F "deposited2" ]']),
        ("the table's five bounds", ["check", *flags, MODEL.with_suffix(".prop")]),
    ]:
        done = typical([LEEWAY, *command])
        print_row([name, done.seconds, done.cpu_seconds, done.peak_mib])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="one that has stormpy")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for a run of Storm")
    parser.add_argument("--largest", type=int, default=8, help="the most robots")
    options = parser.parse_args()
    time_abstract_model()
    print_header("robots", "states", "Storm, s", "leeway, s", "ratio", "Storm, MiB", "leeway, MiB")
    with tempfile.TemporaryDirectory() as scratch:
        for robots in range(2, options.largest + 1):
            if not compare(robots, options.python, options.timeout, Path(scratch)):
                break


if __name__ == "__main__":
    main()
