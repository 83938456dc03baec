"""Times swarms with faults: counting against the plain product, and finding the least ratio.

The plain product goes through the same code. A property with an index for every agent tells them
all apart, so that nothing is left to count. Times are CPU seconds for the whole process.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from measure import LEEWAY, ROOT, print_header, print_row, read_table, typical

MODELS = ROOT / "models"
QUORUM = [MODELS / "quorum.asf", "--faults", MODELS / "quorum.faults", "--faulty", "1/4"]
TRAINS = [MODELS / "train-gate.asf", "--faults", MODELS / "train-gate-stall.faults"]
PLAIN_LIMIT = 5_000_000


def check(model: list[object], agents: dict[str, int], prop: str) -> tuple[int, float]:
    """The states and the time."""
    sizes = ",".join(map(str, agents.values()))
    run = typical([LEEWAY, "check", *model, "--agents", sizes, "-p", prop])
    found = re.search(r"It holds for .*: (\d+) counted states", run.output)
    assert found, run.output
    return int(found[1]), run.cpu_seconds


def plain_states(model: list[object], agents: dict[str, int]) -> int | None:
    sizes = ",".join(map(str, agents.values()))
    info = json.loads(typical([LEEWAY, "info", *model, "--agents", sizes, "--json"]).output)
    return int(info["states"]) if "states" in info else None


def compare(name: str, model: list[object], agents: dict[str, int], prop: str) -> None:
    states, seconds = check(model, agents, prop)
    plain = plain_states(model, agents)
    cells: list[object] = [name, sum(agents.values()), states, seconds, plain or "over 2^63"]
    if plain is None or plain > PLAIN_LIMIT:
        print_row([*cells, "not run", ""])
        return
    indices = [f"{role.lower()}{k}:{role}" for role, count in agents.items() for k in range(count)]
    built, plain_seconds = check(model, agents, f"forall {', '.join(indices)} . {prop}")
    assert built == plain
    print_row([*cells, plain_seconds, plain_seconds / seconds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=128, help="the most agents")
    largest = parser.parse_args().largest

    print_header("model", "agents", "counted states", "s", "plain states", "s", "ratio")
    for n in (n for n in (4, 6, 8, 9, 16, 32, 64, 128) if n <= largest):
        compare("quorum", [*QUORUM], {"Voter": n}, 'A [ F "accepted" ]')
    for n in (n for n in (2, 3, 4, 8, 16) if 2 * n <= largest):
        compare("train-gate", [*TRAINS], {"Priority": n, "Normal": n}, "A [ G count(pos=2)<=1 ]")

    print_header("study, for every size", "nodes computed", "frontier", "s", "MiB")
    for study in ("quorum", "train-gate"):
        with tempfile.TemporaryDirectory() as folder:
            lattice = ROOT / "lattices" / f"{study}.lattice"
            run = typical([LEEWAY, "frontier", lattice, "-o", folder, "--no-plots"])
            nodes = read_table(Path(folder) / "nodes.csv")
            frontier = ", ".join(
                f"{row.get('modes', '')} 1/{row['lambda']}".strip()
                for row in read_table(Path(folder) / "frontier.csv")
            )
            print_row([study, len(nodes), frontier, run.cpu_seconds, run.peak_mib])


if __name__ == "__main__":
    main()
