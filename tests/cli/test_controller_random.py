"""Exported controllers, run on random MDPs by a naive evaluator, attain the reported values."""

import csv
import itertools
import json
import math
import os
import random
import re
from fractions import Fraction
from typing import NamedTuple

from harness import CliTest

SIZE = 5
STATES = range(SIZE)
CASES = int(os.environ.get("LEEWAY_RANDOM_CASES", "65"))
SPLITS = [["1"], ["1"], ["1/2", "1/2"], ["1/4", "3/4"], ["1/4", "1/4", "1/2"]]
PATHS = {
    "until": "P{} [ {stay} U {goal} ]",
    "steps": "P{} [ {stay} U<=3 {goal} ]",
    "window": "P{} [ {stay} U[2,3] {goal} ]",
    "always": "P{} [ G !{goal} ]",
    "next": "P{} [ X {goal} ]",
    "budget": 'P{} [ F^{{rew{{"r"}}<=3}} {goal} ]',
    "budgets": 'P{} [ F^{{rew{{"r"}}<=3,rew{{"r"}}>=2}} {goal} ]',
    "tour": "P{} [ F (!{stay} & (F {goal})) ]",
    "cost": "R{} [ F {goal} ]",
    "sum": "R{} [ C<=3 ]",
    "total": "R{} [ C ]",
    "instant": "R{} [ I=2 ]",
    "share": "R{} [ S ]",
}
COSTS = {"a": 0, "b": 1, "c": 2}


class Command(NamedTuple):
    state: int
    action: str
    branches: list


def among(states):
    return "(" + (" | ".join(f"s={s}" for s in sorted(states)) or "false") + ")"


def solve(rows, unknown, constant):
    """The x with x = rows * x + constant over `unknown`, by elimination."""
    equations = {
        n: ({m: p for m, p in rows[n].items() if m in unknown}, constant(n)) for n in unknown
    }
    for pivot in unknown:
        row, value = equations[pivot]
        scale = Fraction(1) - row.pop(pivot, 0)
        row, value = {m: p / scale for m, p in row.items()}, value / scale
        equations[pivot] = row, value
        for name, (other, rest) in equations.items():
            if share := other.pop(pivot, 0):
                for m, p in row.items():
                    other[m] = other.get(m, 0) + share * p
                equations[name] = other, rest + share * value
    return {n: equations[n][1] for n in unknown}


def reaching(rows, targets):
    found = set(targets)
    while more := {n for n in rows if n not in found and found & rows[n].keys()}:
        found |= more
    return found


def chance_of(rows, end):
    return solve(rows, reaching(rows, [end]) - {end}, lambda n: rows[n].get(end, 0)) | {end: 1}


class Case:
    """A random study. Runs end in "hit", "miss" or "breach"."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.kind = list(PATHS)[seed % len(PATHS)]
        self.commands = [
            Command(s, rng.choice("aabc"), [(p, rng.choice(STATES)) for p in rng.choice(SPLITS)])
            for s in STATES
            for _ in range(rng.randint(1, 3))
        ]
        self.goal, self.stay = {rng.choice(STATES)}, set(rng.sample(STATES, SIZE - 1))
        self.paying = rng.choice(STATES)
        self.limit = (
            "" if self.kind in ("instant", "share") else rng.choice(["", "keep", "keep", "enforce"])
        )
        if (self.kind, self.limit) == ("budgets", "enforce"):
            self.limit = "keep"
        self.kept = set(rng.sample(STATES, SIZE - 1) if self.limit else STATES)
        self.extremum, self.ceiling = rng.choice(["min", "max"]), rng.random() < 0.5

    def model(self):
        lines = [
            f"[{c.action}] s={c.state} -> "
            + " + ".join(f"{p}:(s'={t})" for p, t in c.branches)
            + ";"
            for c in self.commands
        ]
        items = " ".join(
            f"[{a}] true : {COSTS[a]};" for a in sorted({c.action for c in self.commands})
        )
        rewards = f'rewards "r" s={self.paying} : 1; {items} endrewards'
        return "\n".join(
            [f"mdp module m s : [0..{SIZE - 1}];", *lines, "endmodule init true endinit", rewards]
        )

    def study(self):
        operator = self.extremum + ("<=0.5" if self.ceiling else ">=0.5")
        text = PATHS[self.kind].format(operator, stay=among(self.stay), goal=among(self.goal))
        limit = f"attribute k in {{1}} {self.limit} k=1 & {among(self.kept)};" if self.limit else ""
        return f'model "m.prism"; {limit} start mean true; require {text};'

    def arrive(self, state, count):
        """The end of a run that comes to `state`, or else its new count."""
        goal, kind = state in self.goal, self.kind
        if kind.startswith("budget") and count > 3:
            return "miss"
        if state not in self.kept:
            return "breach"
        if kind == "tour":
            count = int(count or state not in self.stay)
        hit = {
            "window": goal and count >= 2,
            "budgets": goal and count >= 2,
            "next": goal and count == 1,
            "tour": goal and count == 1,
            "sum": count == 3,
            "instant": count == 3,
            "total": False,
            "share": False,
        }.get(kind, goal)
        stuck = kind in ("until", "steps", "window") and state not in self.stay
        late = count == {"steps": 3, "window": 3, "next": 1}.get(kind)
        return "hit" if hit else "miss" if stuck or late else count

    def chain(self, decide):
        """The runs under a controller: the starts, and each node's successors and reward."""
        rows, rewards = {"hit": {}, "miss": {}, "breach": {}}, {}

        def visit(state, count, stage):
            count = self.arrive(state, count)
            node = count if isinstance(count, str) else (state, count, stage)
            if node in rows:
                return node
            command, stage = decide(state, count, stage)
            if command is None:
                return "breach"
            rows[node] = {}
            cost = (state == self.paying) + COSTS[command.action]
            rewards[node] = (
                (state == self.paying) * (count == 2) if self.kind == "instant" else cost
            )
            count += (
                cost
                if self.kind.startswith("budget")
                else self.kind in ("steps", "window", "next", "sum", "instant")
            )
            for p, target in command.branches:
                after = visit(target, count, stage)
                rows[node][after] = rows[node].get(after, 0) + Fraction(p)
            return node

        return [visit(s, 0, 0) for s in STATES], rows, rewards

    def expected_rewards(self, rows, rewards):
        ends = ["hit"] if self.ceiling else ["hit", "breach"]
        if self.kind == "share":
            leak = Fraction(1, 10**12)
            leaky = {n: {m: p * (1 - leak) for m, p in row.items()} for n, row in rows.items()}
            return solve(leaky, set(rewards), lambda n: leak * rewards[n])
        earning = reaching(rows, [n for n in rewards if rewards[n]])
        done = reaching(rows, ends if self.kind == "cost" else rows.keys() - earning)
        endless = reaching(rows, (rows.keys() - done) | ({"breach"} - set(ends)))
        return solve(rows, earning - endless, rewards.get) | dict.fromkeys(endless, math.inf)

    def viable(self):
        """Where `enforce` leaves a choice. It does not count on a deadline to end the run."""
        left = set(STATES) - self.stay
        ends = {"until": self.goal | left, "steps": self.goal | left, "window": left}
        ends |= {"tour": set(STATES), "next": set(), "sum": set(), "total": set()}
        viable = set(self.kept)
        for _ in STATES:
            safe = {c.state for c in self.commands if {t for _, t in c.branches} <= viable}
            viable &= safe | ends.get(self.kind, self.goal)
        return viable

    def evaluate(self, decide):
        """The mean value of the starts, and their mean chance of a breach."""
        starts, rows, rewards = self.chain(decide)
        if self.limit == "enforce":
            stranded = reaching(rows, ["breach"])
            viable = self.viable()
            starts = [
                start if start not in stranded and state in viable else "breach"
                for state, start in enumerate(starts)
            ]
        hit, breach = (
            sum(c.get(s, 0) for s in starts) / Fraction(SIZE)
            for c in (chance_of(rows, "hit"), chance_of(rows, "breach"))
        )
        if PATHS[self.kind][0] == "R":
            values = self.expected_rewards(rows, rewards)
            return sum(values.get(s, 0) for s in starts) / SIZE, breach
        met = 1 - hit - breach if self.kind == "always" else hit
        return met + breach * self.ceiling, breach


class RandomControllers(CliTest):
    def reader(self, case, text, fallback):
        """The decisions of an exported table. Without a row it takes choice number `fallback`."""
        table = {}
        for row in csv.DictReader(text.splitlines()):
            horizon = {"next": 1, "instant": 2}.get(case.kind, 3)
            left = row.get("steps_left", row.get("budget_left"))
            key = int(row["s"]), horizon - int(left) if left else 0, int(row.get("stage", 0))
            command = case.commands[int(row["commands"].removeprefix("m:")) - 2]
            self.assertEqual((command.state, command.action), (key[0], row["action"]))
            self.assertNotIn(key, table)
            table[key] = command, int(row.get("next_stage", 0))

        def decide(state, count, stage):
            key = state, 0 if case.kind in ("tour", "budgets") else count, stage
            offered = [c for c in case.commands if c.state == state]
            command, stage = table.get(key, (offered[fallback % len(offered)], stage))
            if case.limit == "enforce" and not {t for _, t in command.branches} <= case.kept:
                self.assertNotIn(key, table)
                return None, 0
            self.assertTrue(key not in table or len(offered) > 1 or stage != key[2])
            return command, stage

        return decide

    def check_ties(self, case, value, risk):
        options = [[c for c in case.commands if c.state == s] for s in STATES]
        for picks in itertools.product(*options):
            other = case.evaluate(lambda state, *_, picks=picks: (picks[state], 0))
            if other[0] == value:
                self.assertLessEqual(risk, other[1])

    def test_controllers_attain_the_reported_value(self):
        for seed in range(CASES):
            case = Case(seed)
            with self.subTest(seed=seed, study=case.study()):
                self.write("m.prism", case.model())
                self.write("s.lattice", case.study())
                self.leeway("sweep", "s.lattice", "--no-plots", "-o", "out")
                reported = float(self.table("out/nodes.csv")[0]["value"])
                text = self.leeway("controller", "s.lattice").stdout
                for fallback in range(3):
                    value, risk = case.evaluate(self.reader(case, text, fallback))
                    self.assertTrue(
                        math.isclose(value, reported, rel_tol=3e-6, abs_tol=1e-9), (value, reported)
                    )
                told = self.leeway("explain", "s.lattice").stdout
                if case.limit == "keep":
                    mean = float(re.search(r"over all starts it is (\S+)", told)[1])
                    self.assertAlmostEqual(mean, risk, delta=1e-4)
                if case.limit == "keep" and case.kind in (
                    "until",
                    "always",
                    "steps",
                    "budget",
                    "tour",
                ):
                    self.check_ties(case, value, risk)
                if case.kind != "share":
                    done = self.leeway(
                        "simulate",
                        "s.lattice",
                        "--json",
                        "--runs=2000",
                        "--steps=300",
                        "--confidence=0.99999",
                    )
                    found = json.loads(done.stdout)["results"][0]
                    self.assertLessEqual(float(found["lower"]), reported * (1 + 1e-6))
                    self.assertGreaterEqual(float(found["upper"]), reported * (1 - 1e-6))
