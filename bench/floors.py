"""Times slippery floors, on which a controller can linger, and prints a Markdown table."""

import argparse
import json
from itertools import product

from measure import LEEWAY, MODELS, print_header, print_row, run

QUESTIONS = ["Pmax=? [ F goal ]", "Pmin=? [ F hole ]", "Smax=? [ goal ]"]
QUESTIONS += ['R{"steps"}min=? [ F !live ]']


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[31, 100, 300])
    parser.add_argument("--winds", nargs="+", default=["0", "0.05"])
    options = parser.parse_args()
    print_header("cells", "property", "floors", "median s", "worst s", "worst floor")
    for side, question in product(options.sides, QUESTIONS):
        times = []
        for holes, slip, wind in product([2, 5, 10, 20], [0.1, 0.333], options.winds):
            floor = f"holes={holes},slip={slip},wind={wind}"
            command = [LEEWAY, "check", MODELS / "floor.prism", "--json", "-p", question]
            done = run([*command, "--const", f"N={side - 1},{floor}"])
            result = json.loads(done.output)["results"][0]
            assert result["upper"] - result["lower"] <= 1e-6 * result["lower"] + 1e-280, result
            times.append((done.seconds, floor))
        times.sort()
        print_row([side**2, f"`{question}`", len(times), times[len(times) // 2][0], *times[-1]])


if __name__ == "__main__":
    main()
