"""Compiles the C of a decision tree, and reads the same tree from JSON."""

import ctypes
import json
import os
import re
import subprocess
from fractions import Fraction

FLAGS = [
    "-std=c99",
    "-pedantic",
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Wmissing-prototypes",
    "-Werror",
]
TYPES = {"long": ctypes.c_long, "double": ctypes.c_double}


class Compiled:
    """It needs neither headers nor libraries. `choices` has the constants without their prefix."""

    def __init__(self, path):
        library = path.with_suffix(".so")
        command = [os.environ.get("CC", "cc"), *FLAGS, "-nostdinc", "-nostdlib", "-shared", "-fPIC"]
        subprocess.run([*command, "-Wl,--no-undefined", "-o", library, path], check=True)
        code = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        prefix = re.search(r"enum (\w+)_choice \{", code)[1]
        self.choices = re.findall(rf"^    {prefix}_do_(\w*),", code, re.MULTILINE)
        members = re.findall(r"^    (long|double) (\w+);", code, re.MULTILINE)
        fields = [(name, TYPES[kind]) for kind, name in members]
        fields.append(("offered", ctypes.c_ubyte * len(self.choices)))
        self.members = [name for _, name in members]
        self.input = type("Input", (ctypes.Structure,), {"_fields_": fields})
        self.function = ctypes.CDLL(str(library))[f"{prefix}_choose"]

    def choose(self, variables, offered, **memory):
        """The choice, and the next stage."""
        given = self.input()
        for name, value in variables.items():
            assert f"v_{name}" in self.members
            setattr(given, f"v_{name}", value)
        for name in memory.keys() & self.members:
            setattr(given, name, memory[name])
        for choice in offered:
            given.offered[self.choices.index(choice)] = 1
        answer = self.function(ctypes.byref(given))
        return self.choices[answer] if answer >= 0 else None, getattr(given, "stage", 0)


class Saved:
    """`name_of` turns an entry of the file's `choices` into the name that Compiled has for it."""

    def __init__(self, path, name_of=lambda choice: choice["action"]):
        data = json.loads(path.read_text(encoding="utf-8"))
        self.nodes = data["tree"]
        self.names = [name_of(choice) for choice in data["choices"]]

    def leaf(self, values):
        node = self.nodes[-1]
        while "sum" in node:
            total = sum(values[name] * factor for name, factor in node["sum"].items())
            node = self.nodes[node["then" if total <= node["at_most"] else "else"]]
        return node["decisions"]

    def choose(self, variables, offered, coin=0.0, **memory):
        """As for Compiled, but the choice is None if the tree has no preference."""
        stage, below, drawn = memory.get("stage", 0), 0, False
        for decision in self.leaf({**variables, **memory}):
            probability = Fraction(decision.get("probability", 1))
            below += probability
            if probability and (drawn or coin >= below):
                continue
            drawn = True
            if self.names[decision["choice"]] in offered:
                return self.names[decision["choice"]], decision.get("next_stage", stage)
        return None, stage
