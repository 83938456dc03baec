"""The sizes and values of decision trees, beside the rows of their tables.

python3 bench/trees.py
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NODES = [
    ("robot", "v=2,t=6,charge=25"),
    ("robot", "v=3,t=5,charge=25"),
    ("robot", "v=2,t=5,charge=25"),
    ("zones", "zone=anywhere,moves=30"),
]


def controller(*arguments: str) -> str:
    command = [str(ROOT / "build" / "leeway"), "controller", "--threads", "1", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def main() -> None:
    print("| study | node | rows of the table | its value | nodes of the tree | its value | CPU |")
    print("|---|---|---|---|---|---|---|")
    for study, at in NODES:
        node = [str(ROOT / "lattices" / f"{study}.lattice"), "--at", at]
        rows = controller(*node).count("\n") - 1
        with tempfile.TemporaryDirectory() as folder:
            began = os.times().children_user
            said = controller(*node, "-o", f"{folder}/tree.c")
            seconds = os.times().children_user - began
        size = re.findall(r"with (\S+) node", said)[0]
        own, optimum = re.findall(r"(\S+) \(the full table has (\S+)\)", said)[0]
        print(f"| `{study}` | {at} | {rows:,} | {optimum} | {size} | {own} | {seconds:.1f} s |")


if __name__ == "__main__":
    main()
