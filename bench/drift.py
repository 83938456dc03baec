"""How the monitor follows a fault rate that changes, with no `fade`.

Usage: drift.py [SEEDS]. A gripper tries up to six times, so a node fails if rate^tries > limit.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import LEEWAY, print_header, print_row

MODEL = """dtmc
const double f;
const int tries;
module gripper
    used : [0..tries] init 0;
    held : bool init false;
    [] !held & used<tries -> 1-f : (held'=true) + f : (used'=used+1);
    [] held | used=tries -> true;
endmodule
"""
STEADY_EVENTS = 5000
SETTLING_EVENTS = 100
FINAL_EVENTS = 1000


class Drift(NamedTuple):
    name: str
    attempts: int  # per event
    before: float
    after: float
    events: int  # that the change takes
    limit: float = 0.01

    def rates(self) -> list[float]:
        step = (self.after - self.before) / max(self.events, 1)
        change = [self.before + step * i for i in range(self.events)]
        return [self.before] * STEADY_EVENTS + change + [self.after] * FINAL_EVENTS


DRIFTS = [
    Drift("jump", 10, 0.05, 0.28, 0),
    Drift("jump", 1, 0.05, 0.28, 0),
    Drift("small jump", 10, 0.08, 0.12, 0),
    Drift("wear", 10, 0.05, 0.4, 1000),
    Drift("wear", 1, 0.05, 0.35, 3000),
    Drift("slow wear", 10, 0.05, 0.35, 5000),
    Drift("rare faults", 1000, 0.0005, 0.004, 1000, 1e-6),
    Drift("repair", 10, 0.35, 0.05, 0),
]


def faults_in(attempts: int, rate: float, chance: random.Random) -> int:
    return sum(chance.random() < rate for _ in range(attempts))


def follow(drift: Drift, study: Path, seed: int) -> tuple[int, int, int, bool]:
    """False assurances, switches before and after the change began, and whether it ends right."""
    chance, rates = random.Random(seed), drift.rates()
    counts = (faults_in(drift.attempts, rate, chance) for rate in rates)
    events = ({"estimate": "f", "attempts": drift.attempts, "faults": each} for each in counts)
    output = subprocess.check_output(
        [LEEWAY, "monitor", study, "--no-state"],
        input="\n".join(map(json.dumps, events)),
        text=True,
    )
    replies = [json.loads(line) for line in output.splitlines()[1:]]
    wrong = sum(
        checked["assured"] and rate ** checked["node"]["tries"] > drift.limit
        for rate, reply in zip(rates, replies, strict=True)
        if (checked := reply["checked"])
    )
    nodes = [reply["in_force"] for reply in replies]
    moves = [old != new for old, new in zip([None, *nodes], nodes, strict=False)]
    best = next(tries for tries in range(1, 7) if drift.after**tries <= drift.limit)
    before, after = moves[SETTLING_EVENTS:STEADY_EVENTS], moves[STEADY_EVENTS:]
    return wrong, sum(before), sum(after), nodes[-1] == {"tries": best}


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    print_header(
        "change",
        "attempts per event",
        "from",
        "to",
        "over events",
        "false assurances",
        "at worst",
        "switches before",
        "switches after",
        "runs that end on the best node",
    )
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "gripper.prism").write_text(MODEL)
        study = Path(scratch) / "gripper.lattice"
        for drift in DRIFTS:
            study.write_text(
                'model "gripper.prism"; attribute tries in 1..6;'
                f"require P>=1-{drift.limit} [ F held ];"
                f"estimate f = {drift.before} weight 100 harmful;"
            )
            runs = [follow(drift, study, seed) for seed in range(seeds)]
            wrong, before, after, right = zip(*runs, strict=True)
            means = [statistics.fmean(each) for each in (wrong, before, after)]
            print_row([*drift[:5], means[0], max(wrong), *means[1:], sum(right)])


if __name__ == "__main__":
    main()
