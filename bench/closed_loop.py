"""A simulated day of the parking system, with and without the monitor, while two parts wear out.

It prints a table, and rewrites results/parking-monitor and plots/parking-monitor. Each seed gives
the n-th car the same random numbers in both runs, so the differences are paired.
"""

import csv
import math
import random
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterable

from measure import LEEWAY, ROOT, print_header, print_row, run
from parking import NOMINAL, Car, Monitor, monitored

SEEDS = 20
STUDENT = 2.093  # the 97.5% quantile of Student's t with SEEDS - 1 degrees of freedom
HOURS = 24
WEARING, WORN, SERVICED = 4, 8, 16  # hours
WORN_RATE = 0.4
SHIPPED = {"deadline": 70, "mode": 1}
RESULTS = ROOT / "results" / "parking-monitor"
PLOTS = ROOT / "plots" / "parking-monitor"

# Each is a sum over cars, divided by another and scaled.
MEASURES = {
    "uptime": ("uptime, % of the time", "up", "seconds", 100),
    "cars": ("cars parked per hour", "cars", "seconds", 3600),
    "broken": ("broken deadlines, % of cars", "broken", "cars", 100),
    "late": ("cars later than 70 s, %", "late", "cars", 100),
    "promise": ("deadline promised, s", "promise", "cars", 1),
    "careful": ("cars in mode 0, %", "careful", "cars", 100),
    "switches": ("switches per hour", "switches", "seconds", 3600),
    "rate": ("true lift_q3", "rate", "cars", 1),
    "estimate": ("estimated lift_q3", "estimate", "cars", 1),
}

Day = list[dict[str, float]]


def rates_at(hour: float) -> dict[str, float]:
    wear = min(max((hour - WEARING) / (WORN - WEARING), 0), 1) if hour < SERVICED else 0
    return NOMINAL | {
        name: NOMINAL[name] + wear * (WORN_RATE - NOMINAL[name]) for name in ("lift_q3", "agv_q3")
    }


def simulate(seed: int, monitor: Monitor | None) -> Day:
    """The sums of each hour."""
    chance = random.Random(seed)
    day: Day = [defaultdict(float) for _ in range(HOURS)]
    seconds, node, estimate = 0.0, SHIPPED, NOMINAL["lift_q3"]
    while seconds < HOURS * 3600:
        sums = day[int(seconds / 3600)]
        car = Car(node["mode"], rates_at(seconds / 3600), chance)
        for key, amount in {
            "cars": 1,
            "seconds": car.duration,
            "up": car.uptime(),
            "broken": car.parked > node["deadline"],
            "late": car.parked > SHIPPED["deadline"],
            "promise": node["deadline"],
            "careful": node["mode"] == 0,
            "rate": car.rates["lift_q3"],
            "estimate": estimate,
        }.items():
            sums[key] += amount
        seconds += car.duration
        if monitor:
            monitor.tell(car.events())
            decision = monitor.decision()
            node, estimate = decision["in_force"], decision["estimates"]["lift_q3"]["value"]
            sums["switches"] += decision["action"] == "switch"
    return day


def measured(days: list[Day], name: str, hours: range) -> list[float]:
    _, above, below, scale = MEASURES[name]
    return [
        scale * sum(day[hour][above] for hour in hours) / sum(day[hour][below] for hour in hours)
        for day in days
    ]


def interval(values: Iterable[float]) -> tuple[float, float]:
    """The mean over the seeds, and the half-width of its 95% confidence interval."""
    listed = list(values)
    return statistics.mean(listed), STUDENT * statistics.stdev(listed) / math.sqrt(SEEDS)


def check_simulator() -> None:
    """With the slowest journeys, it must agree with the model checker."""
    chance, cars = random.Random(0), 20_000
    share = sum(Car(1, NOMINAL, chance, slowest=True).parked <= 50 for _ in range(cars)) / cars
    question = ["-p", 'Pmin=? [ F<=50 "parked" ]', "--const", "mode=1,shift=0", "--json"]
    answer = run([LEEWAY, "check", ROOT / "models" / "parking.prism", *question])
    exact = answer.first_result()["value"]
    assert abs(share - exact) < 4 * math.sqrt(exact * (1 - exact) / cars), (share, exact)


def print_table(fixed: list[Day], adapted: list[Day], title: str, hours: range) -> None:
    print_header(title, "without", "with the monitor", "difference")
    for name in list(MEASURES)[:-2]:
        before, after = measured(fixed, name, hours), measured(adapted, name, hours)
        gains = (b - a for a, b in zip(before, after, strict=True))
        cells = ("{:.2f} ± {:.2f}".format(*interval(each)) for each in (before, after, gains))
        print_row([MEASURES[name][0], *cells])


def write_hours(runs: dict[str, list[Day]]) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    columns = [(arm, name) for arm in runs for name in MEASURES]
    with (RESULTS / "closed-loop.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            ["hour", *(f"{arm}.{name}{part}" for arm, name in columns for part in ("", ".ci"))]
        )
        for hour in range(HOURS):
            cells = (
                interval(measured(runs[arm], name, range(hour, hour + 1))) for arm, name in columns
            )
            table.writerow([hour + 0.5, *(f"{number:.4g}" for cell in cells for number in cell)])


def main() -> None:
    check_simulator()
    fixed = [simulate(seed, None) for seed in range(SEEDS)]
    adapted = []
    for seed in range(SEEDS):
        with monitored("--no-state", "--threads", 1) as monitor:
            adapted.append(simulate(seed, monitor))
    print_table(fixed, adapted, "the whole day", range(HOURS))
    print_table(fixed, adapted, f"worn, hours {WORN} to {SERVICED}", range(WORN, SERVICED))
    write_hours({"without": fixed, "with": adapted})
    subprocess.run(["gnuplot", "closed-loop.gp"], cwd=PLOTS, check=True)


if __name__ == "__main__":
    main()
