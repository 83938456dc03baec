"""Times games: against VITAMIN on 1,000 states, and alone up to a million.

VITAMIN's licence is non-commercial, so it is only ever installed here, in a virtual environment of
its own. Its time is that of one call, without Python's start-up and imports. leeway's is given for
the whole process, and likewise without its start-up, which is the time of `leeway --version`. All
are CPU time, and include reading the file.
"""

import argparse
import random
import statistics
import sys
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measure import LEEWAY, ROOT, Run, print_header, print_row, run, typical

PEER = "vitamin-model-checker==1.6.5"
PEER_STATES = 1000
PEER_SCRIPT = """
import importlib, json, sys, time
logic, formula, model = sys.argv[1:]
checker = importlib.import_module(f"model_checker.algorithms.explicit.{logic}.{logic}")
start = time.process_time()
result = checker.model_checking(formula, model)
print(json.dumps([time.process_time() - start, str(result["initial_state"])]))
"""
# VITAMIN compares each step with the bound, and leeway their sum. These bounds are so large that
# both give the verdict of plain ATL.
PEER_CASES = [
    ("ATL", "<1>F goal"),
    ("ATL", "<1>G safe"),
    ("ATL", "<1,2>F (goal && <1>X safe)"),
    ("RBATL", "<1><9999,9999>F goal"),
    ("RBATL", "<1><9999,9999> safe U goal"),
]
# An outermost operator solves only the states that matter to the start, and an inner one all.
GROWTH_FORMULAS = [
    "<1>F goal",
    "<1><time,energy>F goal",
    "<1>G <1><60,60>F goal",
    "<1>F <1><60,60>G safe",
]
STAGE = 50


class Move(NamedTuple):
    source: int
    target: int
    actions: str
    cost: tuple[int, int]


def is_goal(state: int, size: int) -> bool:
    return state % STAGE == STAGE - 1 or state == size - 1


def is_safe(state: int) -> bool:
    return state % 17 != 16


def moves(size: int) -> Iterator[Move]:
    """A chain with a goal every STAGE states, so that the work for a state does not grow with size.

    Moves advance by a few states. In a goal, agent 1 stays for free or jumps anywhere.
    """
    dice = random.Random(size)
    for state in range(size):
        next_goal = min(state - state % STAGE + STAGE - 1, size - 1)
        for actions in ("AA", "AB", "BA", "BB"):
            target = min(state + dice.randint(1, 6), next_goal)
            cost = (dice.randint(0, 4), dice.randint(0, 4))
            if is_goal(state, size) and actions[0] == "A":
                target, cost = state, (0, 0)
            elif is_goal(state, size):
                target = dice.randrange(size)
            yield Move(state, target, actions, cost)


def write_lines(path: Path, size: int) -> None:
    with path.open("w") as file:
        file.write("game\nagents one, two\nresources time, energy\n")
        for state in range(size):
            file.write(f"states s{state}\n")
            if is_goal(state, size):
                file.write(f"label goal: s{state}\n")
            if is_safe(state):
                file.write(f"label safe: s{state}\n")
        file.write("start s0\n")
        for source, target, actions, (time, energy) in moves(size):
            file.write(f"s{source} -> s{target}: {', '.join(actions)}; costs {time}, {energy}\n")


def write_matrix(path: Path, size: int, costs: bool) -> None:
    cells: dict[tuple[int, int], list[str]] = {}
    prices: dict[str, list[str]] = {}
    for source, target, actions, (time, energy) in moves(size):
        cells.setdefault((source, target), []).append(actions)
        prices.setdefault(actions, []).append(f"s{source}${time}:{energy}")
    states = range(size)
    lines = ["Transition"]
    lines += [" ".join(",".join(cells.get((s, t), ["0"])) for t in states) for s in states]
    lines += ["Name_State", " ".join(f"s{s}" for s in states), "Initial_State", "s0"]
    if costs:
        lines += ["Costs_for_actions", *(f"{a} {';'.join(p)}" for a, p in prices.items())]
    lines += ["Atomic_propositions", "goal safe", "Labelling"]
    lines += [f"{is_goal(s, size):d} {is_safe(s):d}" for s in states]
    path.write_text("\n".join([*lines, "Number_of_agents", "2", ""]))


def check(model: Path, formula: str) -> list[object]:
    return [LEEWAY, "check", model, "-p", formula, "--json"]


def answer_of(done: Run) -> object:
    result = done.first_result()
    return f"{len(result['minimal'])} least budgets" if "minimal" in result else result["value"]


def milliseconds(command: list[object]) -> float:
    return 1e3 * statistics.median(run(command).cpu_seconds for _ in range(25))


def time_peer(python: Path, logic: str, model: Path, formula: str) -> tuple[float, bool]:
    seconds, verdict = run([python, "-c", PEER_SCRIPT, logic, formula, model]).last_record()
    return 1e3 * seconds, verdict.endswith("True")


def install_peer(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    run([python, "-m", "pip", "install", "--quiet", PEER])
    return python


def compare(python: Path, scratch: Path) -> None:
    print_header("formula", "VITAMIN, ms", "leeway, ms", "ratio", "without start-up, ms", "ratio")
    model = scratch / "matrix.txt"
    for logic, formula in PEER_CASES:
        write_matrix(model, PEER_STATES, costs=logic != "ATL")
        theirs, verdict = time_peer(python, logic, model, formula)
        if verdict != answer_of(run(check(model, formula))):
            sys.exit(f"the verdicts on {formula} differ")
        whole = milliseconds(check(model, formula))
        net = whole - milliseconds([LEEWAY, "--version"])
        print_row([f"`{formula}`", theirs, whole, theirs / whole, net, theirs / net])


def grow(largest: int, scratch: Path) -> None:
    print_header("states", "formula", "answer", "seconds", "µs per state", "MiB")
    model = scratch / "lines.game"
    size = 10_000
    while size <= largest:
        write_lines(model, size)
        for formula in GROWTH_FORMULAS:
            done = typical(check(model, formula))
            times = done.cpu_seconds, done.cpu_seconds / size * 1e6
            print_row([size, f"`{formula}`", str(answer_of(done)), *times, done.peak_mib])
        size *= 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, default=ROOT / "build" / "vitamin")
    parser.add_argument("--no-peer", action="store_true", help="leave VITAMIN out")
    parser.add_argument("--largest", type=int, default=1_000_000, help="the most states")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not options.no_peer:
            compare(install_peer(options.venv), Path(scratch))
        grow(options.largest, Path(scratch))


if __name__ == "__main__":
    main()
