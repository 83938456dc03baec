"""Quantiles and conditional queries on random models, against enumeration in fractions."""

import itertools
import json
import math
import operator
import random
from fractions import Fraction

from harness import CliTest

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
STATES = 5
LAST_BOUND = 25


def totals(rows, gain):
    """The least solution of x = gain + rows x, for a chain in which it is finite."""
    live = {s for s in rows if gain[s]}
    while more := {s for s in rows if s not in live and any(t in live for _, t in rows[s])}:
        live |= more
    order = list(live)
    matrix = [
        [(s == u) - sum(p for p, t in rows[s] if t == u) for u in order] + [gain[s]] for s in order
    ]
    for i, pivot in enumerate(matrix):
        pivot[:] = [Fraction(x) / pivot[i] for x in pivot]
        for row in matrix:
            if row is not pivot and row[i]:
                row[:] = [x - row[i] * y for x, y in zip(row, pivot, strict=True)]
    return dict.fromkeys(rows, 0) | {s: row[-1] for s, row in zip(order, matrix, strict=True)}


def reach(rows, is_goal):
    return totals({s: [] if is_goal(s) else rows[s] for s in rows}, {s: is_goal(s) for s in rows})


def condition(states):
    return "(" + ("|".join(f"s={s}" for s in sorted(states)) or "false") + ")"


class Path:
    """`stay` U `goal`, or G of the states outside `goal`."""

    def __init__(self, rng):
        self.kind = rng.choice("FFUG")
        self.goal = set(rng.sample(range(rng.random() < 0.9, STATES), rng.randint(1, 2)))
        self.stay = set(range(STATES)) - ({rng.randrange(1, STATES)} if self.kind == "U" else set())

    def text(self, bound=""):
        if self.kind == "G":
            return f"G{bound} !{condition(self.goal)}"
        left = condition(self.stay) + " " if self.kind == "U" else ""
        return f"{left}{self.kind}{bound} {condition(self.goal)}"

    def advance(self, status, state):
        return status or ("met" if state in self.goal else "" if state in self.stay else "lost")


class Model:
    def __init__(self, rng, kind):
        self.kind = kind
        branching = rng.sample(range(STATES - 1), 2) if kind == "mdp" else []
        self.choices = [
            [self.random_choice(rng, s) for _ in range(1 + (s in branching))] for s in range(STATES)
        ]

    @staticmethod
    def random_choice(rng, state):
        """A cost and a distribution. Targets lie ahead more often, so that limits are attained."""
        first = min(state + 1, STATES - 1) if rng.random() < 0.5 else 0
        weights = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
        row = [(Fraction(w, sum(weights)), rng.randrange(first, STATES)) for w in weights]
        return rng.choice([0, 1, 1, 2]), row

    def text(self):
        commands, costs = "", ""
        for s, choices in enumerate(self.choices):
            for i, (cost, row) in enumerate(choices):
                branches = " + ".join(f"{p}:(s'={t})" for p, t in row)
                commands += f"[c{s}_{i}] s={s} -> {branches};\n"
                costs += f"[c{s}_{i}] true : {cost};\n"
        module = f"module m s:[0..{STATES - 1}];\n{commands}endmodule"
        return f'{self.kind}\n{module}\nrewards "r"\n{costs}endrewards\n'

    def budget_values(self, path, best, cost_of):
        """The probability of the until within each budget from 0 on."""
        earlier = []
        for budget in range(LAST_BOUND + 1):
            solutions = []
            for policy in itertools.product(*self.choices):
                rows, gain = {s: [] for s in range(STATES)}, dict.fromkeys(range(STATES), 0)
                for s, (cost, row) in enumerate(policy):
                    if s in path.goal or s not in path.stay:
                        gain[s] = int(s in path.goal)
                    elif cost_of(cost) == 0:
                        rows[s] = row
                    elif cost_of(cost) <= budget:
                        gain[s] = sum(p * earlier[-cost_of(cost)][t] for p, t in row)
                solutions.append(totals(rows, gain))
            earlier.append([best(x[s] for x in solutions) for s in range(STATES)])
        return [Fraction(values[0]) for values in earlier]

    def products(self, a, b):
        """The chain of each policy that knows how far both paths have come, and its start."""

        def step(x, t):
            return t, a.advance(x[1], t), b.advance(x[2], t)

        start = step((0, "", ""), 0)
        options, todo = {}, [start]
        for x in todo:
            if x not in options:
                rows = [[(p, step(x, t)) for p, t in row] for _, row in self.choices[x[0]]]
                options[x] = rows[:1] if x[1] and x[2] else rows
                todo += [y for row in options[x] for _, y in row]
        for policy in itertools.product(*options.values()):
            yield dict(zip(options, policy, strict=True)), start


def conditional_probabilities(model, a, b):
    for rows, start in model.products(a, b):
        first = reach(rows, lambda x: x[1] == "met")[start]
        given = reach(rows, lambda x: x[2] == "met")[start]
        both = reach(rows, lambda x: x[1] == x[2] == "met")[start]
        if b.kind == "G":
            both, given = first - both, 1 - given
        if given:
            yield Fraction(given - both if a.kind == "G" else both) / given


def conditional_reward(model, a, b):
    ((rows, start),) = model.products(a, b)
    h = reach(rows, lambda x: x[2] == "met")
    h = {x: 1 - p if b.kind == "G" else p for x, p in h.items()}
    if not h[start]:
        return None
    arrives = reach(rows, lambda x: x[1] == "met")
    if reach(rows, lambda x: not arrives[x] and h[x] > 0)[start]:
        return math.inf
    gain = {x: 0 if x[1] else model.choices[x[0]][0][0] * h[x] for x in rows}
    return Fraction(totals(rows, gain)[start]) / h[start]


class Random(CliTest):
    def results(self, model, properties):
        self.write("m.prism", model.text())
        self.write("m.props", "\n".join(properties))
        return json.loads(self.leeway("check", "m.prism", "m.props", "--json").stdout)["results"]

    def quantile_cases(self, rng, model):
        """Each property, and the range of values that enumeration leaves for it."""
        path, by_reward, maximum = Path(rng), rng.random() < 0.5, rng.random() < 0.5
        best = max if maximum != (path.kind == "G") else min
        values = model.budget_values(path, best, lambda cost: cost if by_reward else 1)
        limit = best(reach(r, lambda x: x[1] == "met")[s] for r, s in model.products(path, path))
        if path.kind == "G":
            values, limit = [1 - v for v in values], 1 - limit
        strict = rng.random() < 0.25
        values = [int(path.kind == "G"), *values] if strict else values
        bound = "<A" if strict else "<=A"
        text = path.text(f'^{{rew{{"r"}}{bound}}}' if by_reward else bound)
        thresholds = [0, 1, limit, *rng.sample(values[:8], 2), Fraction(rng.randint(1, 9), 10)]
        for p, (relation, compare) in itertools.product(thresholds, RELATIONS.items()):
            eases = (">" in relation) != (path.kind == "G")
            crossed = [k for k, v in enumerate(values) if compare(v, p) == eases]
            later = limit != p and compare(limit, p) == eases
            low, high = (len(values), 1e9) if later else (math.inf, math.inf)
            low, high = (crossed[0], crossed[0]) if crossed else (low, high)
            if not eases:
                low, high = (low - 1, high - 1) if low else (-math.inf, -math.inf)
            extremum = "max" if maximum else "min"
            yield f"quantile(A, P{extremum}{relation}({p}) [ {text} ])", low, high

    def test_quantiles(self):
        for seed in range(60):
            rng = random.Random(seed)
            model = Model(rng, rng.choice(["mdp", "mdp", "dtmc"]))
            cases = list(self.quantile_cases(rng, model))
            results = self.results(model, [text for text, _, _ in cases])
            for (text, low, high), result in zip(cases, results, strict=True):
                self.assertEqual(result["lower"], result["upper"], (seed, text))
                self.assertTrue(low <= float(result["value"]) <= high, (seed, result, low, high))

    def assert_conditional(self, model, head, body, expected):
        if expected is None:
            self.write("m.prism", model.text())
            done = self.leeway("check", "m.prism", "-p", f"{head}=? [ {body} ]", exit=2)
            self.assertIn("has probability 0", done.stderr)
            return
        ties = [] if expected == math.inf else [f"{r}({expected})" for r in RELATIONS]
        value, *verdicts = self.results(model, [f"{head}{q} [ {body} ]" for q in ["=?", *ties]])
        context = (model.text(), value, expected)
        self.assertTrue(float(value["lower"]) <= expected <= float(value["upper"]), context)
        self.assertLessEqual(float(value["upper"]), float(value["lower"]) * (1 + 1e-6), context)
        self.assertEqual([v["value"] for v in verdicts], [False, True, False, True][: len(ties)])

    def test_conditional_probabilities(self):
        for seed in range(100):
            rng = random.Random(seed)
            model, a, b = Model(rng, rng.choice(["mdp", "mdp", "dtmc"])), Path(rng), Path(rng)
            values = list(conditional_probabilities(model, a, b))
            for best in (min, max):
                body, expected = f"{a.text()} || {b.text()}", best(values, default=None)
                self.assert_conditional(model, "P" + best.__name__, body, expected)

    def test_conditional_rewards(self):
        for seed in range(150):
            rng = random.Random(seed)
            model, a, b = Model(rng, "dtmc"), Path(rng), Path(rng)
            if a.kind == "F":
                body = f"{a.text()} || {b.text()}"
                self.assert_conditional(model, "R", body, conditional_reward(model, a, b))
