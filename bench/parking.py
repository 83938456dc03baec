"""The parking system as a simulator, and its monitor as a process to talk to."""

import json
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from measure import LEEWAY, ROOT

STUDY = ROOT / "lattices" / "parking-monitor.lattice"
STEPS = [f"{agent}_q{step}" for agent in ("lift", "agv") for step in range(5)]
NOMINAL = dict(
    zip(STEPS, (0.1, 0.142, 0.048, 0.158, 0.052, 0.1, 0.13, 0.095, 0.166, 0.105), strict=True)
)
RISK = (0.5, 1.0, 2.0)
BOOKING, REPAIR, REPAIR_SUCCESS = 1, 12, 0.9


@dataclass
class Car:
    """One car's way through models/parking.prism. Times are seconds from its request."""

    mode: int
    rates: dict[str, float]
    chance: random.Random
    slowest: bool = False
    faults: dict[str, bool] = field(default_factory=dict)
    repairs: list[tuple[float, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        handling = 4 - self.mode
        agv_booked = self.step("agv_q0", 0, BOOKING)
        agv_docked = self.step("agv_q1", agv_booked, self.journey())
        time = self.step("lift_q0", 0, BOOKING)
        time = self.step("lift_q1", time, self.journey())
        time = self.step("lift_q2", time, handling)
        time = self.step("lift_q3", max(time, agv_booked), self.journey())
        time = self.step("lift_q4", max(time, agv_docked), handling)
        time = self.step("agv_q2", time, handling)
        time = self.step("agv_q3", time, self.journey())
        self.parked = self.step("agv_q4", time, handling)
        self.duration = self.parked + BOOKING

    def journey(self) -> float:
        return 8 - 2 * self.mode + (1 if self.slowest else self.chance.random())

    def step(self, name: str, start: float, length: float) -> float:
        """The time at which the step ends. It draws the same numbers whether or not it fails."""
        self.faults[name] = self.chance.random() < RISK[self.mode] * self.rates[name]
        repair = REPAIR
        while self.chance.random() >= REPAIR_SUCCESS:
            repair += REPAIR
        if not self.faults[name]:
            return start + length
        self.repairs.append((start + length, start + length + repair))
        return start + length + repair

    def uptime(self) -> float:
        """The seconds in which neither agent is faulty."""
        down = covered = 0.0
        for start, end in sorted(self.repairs):
            down += max(end - max(start, covered), 0)
            covered = max(covered, end)
        return self.duration - down

    def events(self) -> list[dict[str, object]]:
        return [
            {"estimate": name, "attempts": 1, "faults": int(fault)}
            for name, fault in self.faults.items()
        ]


class Monitor:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.pid, self.input, self.output = process.pid, process.stdin, process.stdout
        self.reply = self.output.readline()

    def tell(self, events: object) -> None:
        print(json.dumps(events), file=self.input, flush=True)
        self.reply = self.output.readline()

    def decision(self) -> Any:
        decision = json.loads(self.reply)
        assert "error" not in decision, decision
        return decision


@contextmanager
def monitored(*flags: object) -> Iterator[Monitor]:
    command = [str(word) for word in (LEEWAY, "monitor", STUDY, *flags)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield Monitor(process)
