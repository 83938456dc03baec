"""Runs multi(...) in leeway and Storm side by side, and prints a Markdown table.

It needs stormpy. A ratio is Storm's figure over leeway's, so more is better for leeway. Times are
CPU seconds on one thread. Storm's precision is 1e-6 absolute, and leeway's is 1e-6 relative.
"""

import argparse
import csv
import math
import sys
from pathlib import Path
from statistics import geometric_mean

from measure import LEEWAY, print_header, print_row, typical
from storm import MEMORY_COLUMNS, storm


def time_case(case: dict[str, str], folder: Path, timeout: float) -> float:
    """Returns the ratio of the times."""
    model, constants, query = folder / case["model"], case["constants"], case["property"]
    theirs = storm(timeout, "check", model, constants, query)
    given = ["--const", constants] if constants else []
    ours = typical([LEEWAY, "check", model, *given, "-p", query, "--json", "--threads", 1])
    value, expected = float(ours.first_result()["value"]), theirs["values"][0]
    if not math.isclose(value, expected, rel_tol=2.1e-6, abs_tol=2.1e-6):
        sys.exit(f"{case['id']}: leeway gives {value}, and Storm {expected}")
    ratio: float = theirs["cpu"] / ours.cpu_seconds
    memory = [theirs["peak_mib"], ours.peak_mib, theirs["peak_mib"] / ours.peak_mib]
    print_row([case["id"], theirs["states"], theirs["cpu"], ours.cpu_seconds, ratio, *memory])
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        metavar="TSV[:ID]",
        help="checks with at most one =?, in the columns id, model, constants and property; "
        "ID picks those whose id contains it",
    )
    parser.add_argument("--timeout", type=float, default=900, help="for Storm, in seconds")
    options = parser.parse_args()
    name, _, wanted = options.cases.partition(":")
    table = Path(name)
    with table.open(newline="", encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    print_header("case", "Storm's states", "Storm s", "leeway s", "ratio", *MEMORY_COLUMNS)
    ratios = [
        time_case(each, table.parent, options.timeout) for each in cases if wanted in each["id"]
    ]
    print(f"\ngeometric mean {geometric_mean(ratios):.3g}, least {min(ratios):.3g}")


if __name__ == "__main__":
    main()
