"""multi(...) on random small mdps, against an exact linear program over occupation measures.

The program is that of Kallenberg (1983) and Etessami et al. (2007), on a product that counts
steps. Nothing here weighs objectives or iterates values, as leeway does.
"""

import json
import math
import os
import random
import unittest
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from harness import CliTest

SEEDS = int(os.environ.get("LEEWAY_SEEDS", "60"))
MET, FAILED = "met", "failed"
AVERAGES, RECURRENCE = ["S", "R S"], ["G F", "F G", "F G or G F"]
COMMON = ["F", "U", "G", "F<=", "G<=", "F[]", "F^", "X", "F F", "C<=", "I=", "C", "R F"]


def maximize(rows, goal):
    """The simplex method with Bland's rule, on equations ({variable: factor}, right side)."""
    table = [
        {key: Fraction(value if side >= 0 else -value) for key, value in row.items() if value}
        | {"side": Fraction(abs(side))}
        for row, side in rows
    ]
    basis = [-1 - i for i in range(len(table))]  # artificial, and never to enter again
    lack = defaultdict(Fraction)
    for row in table:
        for key, value in row.items():
            lack[key] += value
    gain = {key: Fraction(value) for key, value in goal.items()}

    def pivot(i, entering):
        chosen = table[i] = {key: value / table[i][entering] for key, value in table[i].items()}
        basis[i] = entering
        for row in [*table, lack, gain]:
            if row is not chosen and (factor := row.get(entering)):
                for key, value in chosen.items():
                    row[key] = row.get(key, 0) - factor * value
                    if not row[key]:
                        del row[key]

    def improve(costs):
        while rising := [key for key, value in costs.items() if key != "side" and value > 0]:
            entering = min(rising)
            ratios = [
                (row.get("side", 0) / row[entering], basis[i], i)
                for i, row in enumerate(table)
                if row.get(entering, 0) > 0
            ]
            pivot(min(ratios)[2], entering)

    improve(lack)
    if lack.get("side"):
        return None
    for i in range(len(table)):
        if basis[i] < 0 and (keys := [key for key in table[i] if key != "side"]):
            pivot(i, keys[0])
    improve(gain)
    return -gain.get("side", Fraction(0))


class Model:
    def __init__(self, rng):
        self.size = rng.randint(3, 5)
        self.choices = [
            [self.spread(rng, state) for _ in range(rng.randint(1, 3))]
            for state in range(self.size)
        ]
        if rng.random() < 0.7:
            self.choices[-1] = [{self.size - 1: 1}]
        self.rent = [rng.choice([0, 0, 0, 1]) for _ in self.choices]
        self.fare = [[rng.choice([0, 0, 1, 2]) for _ in each] for each in self.choices]

    def spread(self, rng, state):
        if rng.random() < 0.15:
            return {state: 1}
        share = Fraction(rng.choice([1, 3, 5, 10]), 10)
        first, second = rng.sample(range(self.size), 2)
        return {first: share, second: 1 - share} if share < 1 else {first: 1}

    def reward(self, state, choice):
        return self.rent[state] + self.fare[state][choice]

    def text(self):
        commands, rewards = [], []
        for state, choices in enumerate(self.choices):
            rewards.append(f"s={state} : {self.rent[state]};")
            for choice, targets in enumerate(choices):
                updates = " + ".join(f"{p} : (s'={t})" for t, p in targets.items())
                commands.append(f"[a{choice}] s={state} -> {updates};")
                rewards.append(f"[a{choice}] s={state} : {self.fare[state][choice]};")
        head = f"mdp module m s : [0..{self.size - 1}];"
        return "\n".join([head, *commands, 'endmodule rewards "r"', *rewards, "endrewards"])


@dataclass
class Objective:
    kind: str
    sign: int
    a: set
    b: set
    k: int

    @property
    def is_reward(self):
        return self.kind in ("C<=", "I=", "C", "R F", "R S")

    @property
    def horizon(self):
        return self.k + 1 if self.kind in ("F<=", "G<=", "F[]", "X", "C<=", "I=") else 0

    def text(self, bound=None, strict=False):
        a, b = ("(" + "|".join(f"s={s}" for s in each) + ")" for each in (self.a, self.b))
        path = {
            "U": f"!{b} U {a}",
            "G": f"G !{a}",
            "F<=": f"F<={self.k} {a}",
            "G<=": f"G<={self.k} !{a}",
            "F[]": f"F[1,{self.k}] {a}",
            "F^": f'F^{{rew{{"r"}}<={self.k}}} {a}',
            "F F": f"F ({b} & (F {a}))",
            "C<=": f"C<={self.k}",
            "I=": f"I={self.k}",
            "C": "C",
            "R F": f"F {a}",
            "S": a,
            "R S": "S",
            "F G or G F": f"(F G {a}) | (G F {b})",
        }.get(self.kind, f"{self.kind} {a}")
        letter = "R" if self.is_reward else "S" if self.kind == "S" else "P"
        if bound is None:
            return f"{letter}{'max' if self.sign > 0 else 'min'}=? [ {path} ]"
        relation = (">" if self.sign > 0 else "<") + ("" if strict else "=")
        return f"{letter}{relation}({bound.numerator}.0/{bound.denominator}.0) [ {path} ]"

    def see(self, memory, state, steps, cost):
        """The memory on coming to `state`. It begins as 0."""
        if memory in (MET, FAILED) or self.kind in ["C<=", "I=", "C", *AVERAGES, *RECURRENCE]:
            return memory
        if self.kind == "F^" and (memory := memory + cost) > self.k:
            return FAILED
        if self.kind == "F F" and not (memory := int(memory or state in self.b)):
            return 0
        first = self.kind in ("F[]", "X")
        last = 1 if self.kind == "X" else self.k if self.horizon else math.inf
        if state in self.a and first <= steps <= last:
            return MET
        return FAILED if self.kind == "U" and state in self.b else memory

    def earns(self, model, memory, state, steps, choice):
        """What one step adds."""
        if self.kind == "I=":
            return model.rent[state] if steps == self.k else 0
        counts = {"C<=": steps < self.k, "C": True, "R F": memory != MET}.get(self.kind)
        return model.reward(state, choice) if counts else 0

    def finally_worth(self, memory, states):
        """What it adds to visit just these states for ever."""
        if self.kind in RECURRENCE:
            either = states <= self.a or bool(states & self.b)
            return {"G F": bool(states & self.a), "F G": states <= self.a}.get(self.kind, either)
        if self.kind == "S":
            return states <= self.a
        return not self.is_reward and (memory == MET) != (self.kind in ("G", "G<="))


class Program:
    """The flows of runs through the product, and into the ways of staying in it for ever."""

    def __init__(self, model, objectives):
        self.model, self.objectives = model, objectives
        self.horizon = max(each.horizon for each in objectives)
        self.rows = defaultdict(lambda: defaultdict(Fraction))
        self.values = []  # per variable and objective
        self.start = self.enter((0,) * len(objectives), 0, 0, 0)
        self.moves, waiting = {}, [self.start]
        while waiting:
            if (node := waiting.pop()) not in self.moves:
                self.moves[node] = [*self.successors(node)]
                waiting += [target for targets in self.moves[node] for target in targets]
        for node, moves in self.moves.items():
            for choice, targets in enumerate(moves):
                self.add(self.earnings(node, choice), self.flow("passing", node, targets))
        recurrence = any(each.kind in RECURRENCE for each in objectives)
        (self.add_end_components if recurrence else self.add_frequencies)()

    def enter(self, memories, state, steps, cost):
        pairs = zip(self.objectives, memories, strict=True)
        after = tuple(each.see(memory, state, steps, cost) for each, memory in pairs)
        return after, state, min(steps, self.horizon)

    def successors(self, node):
        memories, state, steps = node
        for choice, targets in enumerate(self.model.choices[state]):
            cost = self.model.reward(state, choice)
            yield {self.enter(memories, t, steps + 1, cost): p for t, p in targets.items()}

    def earnings(self, node, choice):
        pairs = zip(self.objectives, node[0], strict=True)
        return [each.earns(self.model, memory, *node[1:], choice) for each, memory in pairs]

    def flow(self, kind, node, targets):
        return [((kind, node), 1), *(((kind, target), -p) for target, p in targets.items())]

    def add(self, values, terms):
        for row, factor in terms:
            self.rows[row][len(self.values)] += factor
        self.values.append(values)

    def may_recur(self, node, choice):
        """Whether all totals stay finite."""
        pairs = zip(self.objectives, node[0], strict=True)
        finished = all(each.kind != "R F" or memory == MET for each, memory in pairs)
        return finished and node[2] == self.horizon and not any(self.earnings(node, choice))

    def add_frequencies(self):
        for node, moves in self.moves.items():
            for choice, targets in enumerate(moves):
                values = [
                    self.model.reward(node[1], choice)
                    if each.kind == "R S"
                    else each.finally_worth(memory, {node[1]})
                    for each, memory in zip(self.objectives, node[0], strict=True)
                ]
                if self.may_recur(node, choice):
                    self.add(values, [(("passing", node), 1), *self.flow("staying", node, targets)])

    def is_end_component(self, nodes):
        reach = {
            node: {
                target
                for choice, targets in enumerate(self.moves[node])
                if self.may_recur(node, choice) and targets.keys() <= nodes
                for target in targets
            }
            for node in nodes
        }
        for middle in nodes:
            for node in nodes:
                reach[node] |= reach[middle] if middle in reach[node] else set()
        return all(reach[node] == nodes for node in nodes)

    def add_end_components(self):
        groups = defaultdict(list)
        for node in self.moves:
            groups[node[0], node[2]].append(node)
        for (memories, _), group in groups.items():
            for nodes in (c for n in range(len(group)) for c in combinations(group, n + 1)):
                if self.is_end_component(set(nodes)):
                    pairs = zip(self.objectives, memories, strict=True)
                    values = [each.finally_worth(m, {n[1] for n in nodes}) for each, m in pairs]
                    self.add(values, [(("passing", nodes[0]), 1)])

    def weighted(self, weights):
        signed = [w * each.sign for w, each in zip(weights, self.objectives, strict=True)]
        return {
            variable: sum(w * value for w, value in zip(signed, values, strict=True))
            for variable, values in enumerate(self.values)
        }

    def best(self, weights, bounds):
        """The greatest weighted sum with all totals finite, or None if the bounds can't be met."""
        rows = [(row, int(name == ("passing", self.start))) for name, row in self.rows.items()]
        for i, bound in enumerate(bounds):
            if bound is not None:
                row = self.weighted([i == j for j in range(len(bounds))])
                rows.append((row | {len(self.values) + i: -1}, bound * self.objectives[i].sign))
        return maximize(rows, self.weighted(weights))


def random_objectives(rng, model):
    kinds = COMMON + 2 * rng.choice([AVERAGES, RECURRENCE])
    for kind in rng.choices(kinds, k=rng.choice([2, 2, 3])):
        sign = -1 if kind in ("C", "R F") else rng.choice([1, 1, -1])
        a, b = (set(rng.sample(range(1, model.size), rng.randint(1, 2))) for _ in range(2))
        yield Objective(kind, sign, a, b, rng.randint(1, 3))


def random_bounds(rng, model, objectives):
    """Between each one's own optimum and a poor value, but none on the first."""
    yield None
    for each in objectives[1:]:
        best = abs(Program(model, [each]).best([1], [None]) or Fraction(0))
        poor = 0 if each.sign > 0 else 2 * best + 1 if each.is_reward else 1
        yield best + (poor - best) * Fraction(rng.choice([0, 1, 2, 5]), 10)


class RandomModels(CliTest):
    def answers(self, model, *queries):
        self.write("m.prism", model.text())
        asked = "; ".join(f"multi({', '.join(query)})" for query in queries)
        return json.loads(self.leeway("check", "m.prism", "-p", asked, "--json").stdout)["results"]

    def compare_optimum(self, model, objectives, bounds):
        """Returns the kind of case that this was."""
        first, *rest = objectives
        others = [each.text(bound) for each, bound in zip(rest, bounds[1:], strict=True)]
        best = Program(model, objectives).best([1] + [0] * len(rest), bounds)
        if best is None:
            feasible = Program(model, rest).best([0] * len(rest), bounds[1:]) is not None
            (found,) = self.answers(model, [first.text(), *others])
            self.assertEqual(found["value"], "inf" if feasible else False, found)
            return "infinite" if feasible else "infeasible"
        value = first.sign * best
        found, on_curve, beyond = self.answers(
            model,
            [first.text(), *others],
            [first.text(value), *others],
            [first.text(value, strict=True), *others],
        )
        self.assertTrue(found["lower"] <= value <= found["upper"], (found, value))
        self.assertTrue(math.isclose(found["value"], value, rel_tol=1e-6), (found, value))
        self.assertEqual((on_curve["value"], beyond["value"]), (True, False), on_curve)
        return "finite"

    def compare_pareto(self, rng, model, objectives):
        program, free = Program(model, objectives), [None] * len(objectives)
        (found,) = self.answers(model, [each.text() for each in objectives])
        weights = [rng.randint(0, 5) for _ in objectives]
        signed = [w * each.sign for w, each in zip(weights, objectives, strict=True)]
        sums = [sum(map(lambda w, x: w * x, signed, point)) for point in found["pareto"]]
        scale = 5 * sum(map(max, zip(*found["pareto"], strict=True)))
        gap = program.best(weights, free) - Fraction(max(sums))
        self.assertTrue(-1e-6 * scale <= gap <= 1e-4 * scale, (found, weights, float(gap)))

    def test_optima_ties_and_pareto_sets(self):
        seen = set()
        for seed in range(SEEDS):
            rng = random.Random(seed)
            model = Model(rng)
            objectives = [*random_objectives(rng, model)]
            with self.subTest(seed=seed):
                bounds = [*random_bounds(rng, model, objectives)]
                seen.add(kind := self.compare_optimum(model, objectives, bounds))
                if kind == "finite":
                    self.compare_pareto(rng, model, objectives)
        self.assertEqual(seen, {"finite", "infinite", "infeasible"})


if __name__ == "__main__":
    unittest.main()
