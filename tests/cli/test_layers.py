"""The folders of src/ depend one way, as docs/architecture.md draws them."""

import re
import unittest
from collections import defaultdict

from harness import ROOT

# A folder may include the public headers, itself and the folders of earlier layers.
LAYERS = [
    {"base"},
    {"lang"},
    {"space", "lattice"},
    {"solve"},
    {"ltl"},
    {"check"},
    {"oracle", "control"},
    {"prism", "games", "search"},
    {"swarms", "report"},
    {"faults", "explain", "regress"},
    {"families", "page"},
    {"cluster", "monitor"},
    {"api"},
    {"cli"},
    {"mpi"},
]
LEVEL = {folder: level for level, layer in enumerate(LAYERS) for folder in layer}

# These know less than their place would allow.
ONLY = {
    "solve": {"base", "space"},
    "search": {"base", "lattice", "oracle"},
    "report": {"base", "lattice", "oracle", "search"},
    "cli": set(),
    "mpi": {"cli"},
}

LONGEST_FILE = 500
SOURCES = {
    path.relative_to(ROOT / "src"): path.read_text(encoding="utf-8")
    for path in sorted((ROOT / "src").rglob("*.[ch]"))
}


def may_include(folder, other):
    if other in (folder, "leeway"):
        return True
    return other in ONLY[folder] if folder in ONLY else LEVEL[other] < LEVEL[folder]


class Layers(unittest.TestCase):
    def test_every_folder_has_a_layer_and_a_description(self):
        page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
        self.assertEqual({path.parts[0] for path in SOURCES}, set(LEVEL))
        self.assertEqual(set(re.findall(r"^\| `(\w+)/` \|", page, re.M)), set(LEVEL))

    def test_includes_go_one_way(self):
        wrong = [
            f"{path} includes {other}/"
            for path, text in SOURCES.items()
            for other in re.findall(r'^#include "(?:\.\./)*(\w+)/', text, re.M)
            if not may_include(path.parts[0], other)
        ]
        self.assertEqual(wrong, [])

    def test_any_two_headers_can_be_included_together(self):
        homes = defaultdict(list)
        for path in [*(ROOT / "src").rglob("*.h"), *(ROOT / "include").rglob("*.h")]:
            text = path.read_text(encoding="utf-8")
            for name in re.findall(r"^(?:}|typedef (?!struct)[\w ]+) (lw_\w+);", text, re.M):
                homes[name].append(str(path))
            for name in re.findall(r"^#define (LW_\w+)", text, re.M):
                homes[name].append(str(path))
        self.assertEqual({name: at for name, at in homes.items() if len(set(at)) > 1}, {})

    def test_files_are_short(self):
        long = [path for path, text in SOURCES.items() if text.count("\n") > LONGEST_FILE]
        self.assertEqual(long, [])
