"""Times leeway alone: its growth with the model, its threads and ranks, each command and property.

scaling.py [growth | threads | ranks | commands | properties]...
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from measure import LEEWAY, MODELS, ROOT, Run, print_header, print_row, run, study_path, typical

LATTICES = ROOT / "lattices"
ROBOT = LATTICES / "robot.lattice"
PROPERTIES = {
    "depot": [
        'Pmax=? [ !"broken" U "delivered" ]',
        'Pmax=? [ F<=(5*N) "delivered" ]',
        'Pmax=? [ F^{rew{"time"}<=5*N} "delivered" ]',
        'Pmax=? [ (F (shelf & (F home))) & (G !"broken") ]',
        'Rmin=? [ F "delivered" ]',
        "Rmax=? [ C<=(5*N) ]",
        'A [ G E [ F "delivered" ] ]',
    ],
    "queues": [
        'P=? [ F<=100 "crowded" ]',
        'P=? [ up U "crowded" ]',
        'R=? [ F "crowded" ]',
        "R=? [ I=100 ]",
        "R=? [ S ]",
    ],
}
SIZES = (20, 200)
# Two ranks on this machine, which talk through shared memory.
MPIRUN = (
    "mpirun -n 2 --quiet --allow-run-as-root --bind-to core --host localhost:2 "
    "--mca plm isolated --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
).split()


def best(command: list[object], folder: Path) -> Run:
    """The quickest of three runs. On a virtual machine the first pays for waking its memory."""
    runs = []
    for _ in range(3):
        shutil.rmtree(folder / "results", ignore_errors=True)
        runs.append(run(command, cwd=folder))
    return min(runs, key=lambda each: each.seconds)


def growth(folder: Path) -> None:
    print_header("floor", "states", "transitions", "s", "MiB", "ns each", "bytes each")
    for side in (7, 13):
        sweep = best([LEEWAY, "sweep", ROBOT, "--no-plots", "--const", f"N={side}"], folder)
        model = ROOT / "models" / "robot.prism"
        size = json.loads(run([LEEWAY, "info", model, "--const", f"N={side}", "--json"]).output)
        count = size["transitions"]
        each = [sweep.seconds * 1e9 / count, sweep.peak_mib * 2**20 / count]
        print_row([f"{side} x {side}", size["states"], count, sweep.seconds, sweep.peak_mib, *each])


def threads(folder: Path) -> None:
    jobs: dict[str, list[object]] = {
        "build the robot, 11 x 11": ["info", ROOT / "models" / "robot.prism", "--const", "N=11"],
        "build `depot`, N=1000": ["info", MODELS / "depot.prism", "--const", "N=1000"],
    }
    for name in ("robot", "robot-reserve", "robot-wait", "crossing", "tandem", "sorter"):
        jobs[f"sweep `{name}`"] = ["sweep", study_path(name), "--no-plots"]
    print_header("work", "1 thread, s", "2 threads, s", "ratio")
    for name, job in jobs.items():
        one, two = (best([LEEWAY, *job, "--threads", count], folder) for count in (1, 2))
        print_row([name, one.seconds, two.seconds, one.seconds / two.seconds])


def ranks(folder: Path) -> None:
    """The first row is almost all the starting and stopping of MPI."""
    program = LEEWAY.with_name("leeway-mpi")
    if not program.exists():
        return
    print_header("work", "1 process, s", "2 ranks, s", "ratio")
    for command, name, *options in [
        ("sweep", "cruise"),
        ("sweep", "robot-wait"),
        ("sweep", "tandem"),
        ("sweep", "hall", "--only", "harm=0.008..0.0078"),
        ("frontier", "hall"),
    ]:
        job = [command, study_path(name), "--no-plots", "--threads", 1, *options]
        one, two = best([LEEWAY, *job], folder), best([*MPIRUN, program, *job], folder)
        print_row([f"{command} `{name}`", one.seconds, two.seconds, one.seconds / two.seconds])


def commands(folder: Path) -> None:
    nodes = {LATTICES / "fence.lattice": "width=2,moves=30", ROBOT: "v=2,t=6,charge=25"}
    print_header("command", "`fence`, s", "`robot`, s")
    for study in nodes:
        run([LEEWAY, "regress", study, "--update"], cwd=folder)
    for words in ["sweep --no-plots", "sweep", "frontier --no-plots", "regress", "report"]:
        runs = [typical([LEEWAY, *words.split(), study], folder) for study in nodes]
        print_row([f"`{words}`", *(each.seconds for each in runs)])
    for word in ["explain", "controller", "simulate"]:
        runs = [typical([LEEWAY, word, study, "--at", at], folder) for study, at in nodes.items()]
        print_row([f"`{word}`", *(each.seconds for each in runs)])


def properties(folder: Path) -> None:
    print_header("model", "property", *(f"N={size}, s" for size in SIZES))
    for name, queries in PROPERTIES.items():
        for query in queries:
            check = [LEEWAY, "check", MODELS / f"{name}.prism", "-p", query]
            times = [typical([*check, "--const", f"N={size}"], folder).seconds for size in SIZES]
            print_row([f"`{name}`", f"`{query}`", *times])


def main() -> None:
    tables = {each.__name__: each for each in (growth, threads, ranks, commands, properties)}
    for name in sys.argv[1:] or tables:
        with tempfile.TemporaryDirectory() as scratch:
            tables[name](Path(scratch))


if __name__ == "__main__":
    main()
