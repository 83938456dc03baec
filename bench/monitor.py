"""The monitor's latency per event, against a cold search, and its memory over a long stream.

Usage: monitor.py [EVENTS]. It exits 1 if the median is over a fifth of the search, or memory grows.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import LEEWAY, print_header, print_row, typical
from parking import NOMINAL, STUDY, Car, monitored

MOST_SHARE = 0.2
MOST_GROWTH_MIB = 1


def resident_mib(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1024


def follow(events: int, state: Path) -> tuple[list[float], list[float]]:
    """The time from sending each event to having its reply, and the memory after each car."""
    chance = random.Random(1)
    latencies: list[float] = []
    memory = []
    with monitored("--state", state) as monitor:
        while len(latencies) < events:
            worn = {"lift_q3": 0.4, "agv_q3": 0.4} if len(latencies) // 5000 % 2 else {}
            for event in Car(
                monitor.decision()["in_force"]["mode"], NOMINAL | worn, chance
            ).events():
                start = time.perf_counter()
                monitor.tell(event)
                latencies.append(time.perf_counter() - start)
            memory.append(resident_mib(monitor.pid))
    return latencies, memory


def main() -> int:
    events = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    with tempfile.TemporaryDirectory() as scratch:
        cold = typical([LEEWAY, "frontier", STUDY, "--no-plots", "-o", scratch]).seconds
        latencies, memory = follow(events, Path(scratch) / "state")
    median = statistics.median(latencies)
    tail = statistics.quantiles(latencies, n=100)[-1]
    early, late = memory[len(memory) // 10], memory[-1]
    print_header("events", "median ms", "99% ms", "worst ms", "cold frontier ms", "median / cold")
    times = (1000 * seconds for seconds in (median, tail, max(latencies), cold))
    print_row([len(latencies), *times, median / cold])
    print_header("MiB after a tenth of the events", "MiB at the end")
    print_row([early, late])
    return int(median > MOST_SHARE * cold or late > early + MOST_GROWTH_MIB)


if __name__ == "__main__":
    sys.exit(main())
