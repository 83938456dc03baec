"""`controller` on games: the table wins against every reply."""

import csv
import json
import random

from harness import ROOT, CliTest

COURIER = ROOT / "models" / "courier.game"
STATES = [f"s{i}" for i in range(5)]


class Game:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.moves = {
            state: {
                move: [
                    (reply, rng.choice(STATES), (rng.choice([0, 0, 1]), rng.choice([0, 0, 2])))
                    for reply in "xy"[: rng.randint(1, 2)]
                ]
                for move in "abc"[: rng.randint(1, 3)]
            }
            for state in STATES
        }
        self.operator = "FGFGX"[seed % 5]
        self.good = rng.sample(STATES[1:], 1 if self.operator == "F" else 3)
        self.good += ["s0"] * (self.operator == "G")
        self.budget = (rng.randint(0, 3), rng.randint(0, 4)) if seed % 3 else ()

    def text(self):
        lines = ["game", "agents us, them", "resources p, q", "states " + ", ".join(STATES)]
        lines += ["start s0", "label good: " + ", ".join(self.good)]
        for state, moves in self.moves.items():
            for move, outcomes in moves.items():
                for reply, target, (p, q) in outcomes:
                    lines.append(f"{state} -> {target}: {move}, {reply}; us pays {p}, {q}")
        bound = "<{},{}>".format(*self.budget) if self.budget else ""
        return "\n".join([*lines, f"goal <us>{bound}{self.operator} good"])

    def move(self, rows, state, left):
        for row in rows:
            if row["state"] == state and all(
                int(row["needs." + name]) <= amount
                for name, amount in zip("pq", left, strict=False)
            ):
                return row["action.us"]
        (only,) = self.moves[state]
        return only

    def wins(self, rows, state, left, before=()):
        good = state in self.good
        if min(left, default=0) < 0 or (self.operator == "G" and not good):
            return False
        if (self.operator == "F" and good) or (self.operator == "X" and before):
            return good
        if (state, left) in before:
            return self.operator == "G"
        return all(
            self.wins(
                rows,
                target,
                tuple(a - b for a, b in zip(left, cost, strict=False)),
                (*before, (state, left)),
            )
            for _, target, cost in self.moves[state][self.move(rows, state, left)]
        )


class Strategies(CliTest):
    def test_random_strategies_win(self):
        won = 0
        for seed in range(100):
            game = Game(seed)
            with self.subTest(seed=seed):
                path = self.write("g.game", game.text())
                checked = json.loads(self.leeway("check", path, "--json").stdout)
                holds = checked["results"][0]["value"]
                done = self.leeway("controller", path, exit=0 if holds else 2)
                rows = list(csv.DictReader(done.stdout.splitlines()))
                self.assertTrue(not holds or game.wins(rows, "s0", game.budget))
                won += holds
        self.assertGreater(won, 30)

    def test_a_huge_budget_needs_no_more_rows(self):
        self.leeway("controller", COURIER, "--const", f"time={10**15},fuel=5", "-o", "s.json")
        found = json.loads((self.dir / "s.json").read_text())
        self.assertEqual(found["budget"], {"time": 10**15, "fuel": 5})
        self.assertEqual(found["columns"], ["state", "needs.time", "needs.fuel", "action.courier"])
        self.assertEqual(found["rows"][0], ["depot", 4, 5, "drive"])
        self.assertEqual(len(found["rows"]), 5)

    def test_a_node_of_a_study(self):
        study = ROOT / "lattices" / "rover.lattice"
        done = self.leeway("controller", study, "--at", "time=2,energy=4")
        self.assertIn("state,needs.b1,needs.b2,action.rover,action.mechanic\n", done.stdout)
        done = self.leeway("controller", study, "--at", "time=1,energy=1", exit=2)
        self.assertIn("no strategy wins", done.stderr)

    def test_refusals(self):
        self.assertIn("--const", self.leeway("controller", COURIER, exit=2).stderr)
        self.leeway("controller", COURIER, "-p", "delivered", exit=3)
        two = "go: <courier>F delivered; stay: <courier>G true"
        self.assertIn("go, stay", self.leeway("controller", COURIER, "-p", two, exit=2).stderr)
        self.leeway("controller", COURIER, "-p", two, "--require", "go")
