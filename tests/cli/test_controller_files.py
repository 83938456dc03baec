"""Controllers for all of LTL, for a `forall` and for several objectives, on random mdps. Each is
evaluated in fractions from its JSON file alone, with several picks where it has no row."""

import json
import os
import random
from collections import defaultdict
from fractions import Fraction

from harness import CliTest
from test_controller_random import SPLITS, among, reaching, solve

CASES = int(os.environ.get("LEEWAY_RANDOM_CASES", "40"))
STATES = range(6)
FALLBACKS = range(3)
FORK = """mdp module m s : [0..3];
    [a] s=0 -> (s'=1);
    [b] s=0 -> (s'=2);
    [c] s=0 -> 0.45 : (s'=1) + 0.45 : (s'=2) + 0.1 : (s'=3);
    [] s>0 -> true; endmodule"""


class Model:
    """`commands` has the action and the branches of each command, by state."""

    def __init__(self, rng, sinks=0):
        self.commands = {
            s: [
                (action, [(Fraction(p), rng.choice(STATES)) for p in rng.choice(SPLITS)])
                for action in "abc"[: rng.choice([1, 2, 2, 3])]
            ]
            for s in STATES
        }
        for s in STATES[len(STATES) - sinks :]:
            self.commands[s] = [(action, [(Fraction(1), s)]) for action in "ab"]
        self.sets = {name: set(rng.sample(STATES[1:], rng.randint(1, 2))) for name in "pqr"}

    def text(self):
        lines = [
            f"[{action}] s={s} -> " + " + ".join(f"{p}:(s'={t})" for p, t in branches) + ";"
            for s, commands in self.commands.items()
            for action, branches in commands
        ]
        labels = [f"formula {name} = {among(states)};" for name, states in self.sets.items()]
        rewards = 'rewards "cost" [a] s<4 : 1; [b] s<4 : 2; endrewards'
        return "\n".join(
            [f"mdp module m s : [0..{STATES[-1]}];", *lines, "endmodule", *labels, rewards]
        )


class Chain:
    """The runs of a model under a saved controller. A node is a state, a count and a stage."""

    def __init__(self, model, saved, fallback, start=0):
        table = defaultdict(list)
        counter = saved.get("counter")
        up = counter and counter["name"] == "steps_taken"
        for cells in saved["rows"]:
            row = dict(zip(saved["columns"], cells, strict=True))
            table[row["s"], row[counter["name"]] if counter else 0, row.get("stage", 0)].append(row)
        self.start = start, counter["units"] if counter and not up else 0, 0
        self.rows, self.costs, todo = {}, {}, [self.start]
        while todo:
            state, count, stage = node = todo.pop()
            if node in self.rows:
                continue
            offered = dict(model.commands[state])
            rows = [row for row in table[node] if row["action"] in offered]
            rows = rows or [{"action": list(offered)[fallback % len(offered)]}]
            if counter:
                count = min(count + 1, counter["units"]) if up else max(count - 1, -1)
            self.rows[node], self.costs[node] = defaultdict(Fraction), 0
            for row in rows:
                share = Fraction(row.get("probability", 1))
                self.costs[node] += share * {"a": 1, "b": 2}.get(row["action"], 0) * (state < 4)
                for p, target in offered[row["action"]]:
                    self.rows[node][target, count, row.get("next_stage", stage)] += share * p
            assert sum(self.rows[node].values()) == 1
            todo += self.rows[node]

    def chance(self, targets):
        if self.start in targets:
            return 1
        values = solve(
            self.rows,
            reaching(self.rows, targets) - targets,
            lambda n: sum(p for m, p in self.rows[n].items() if m in targets),
        )
        return values.get(self.start, 0)

    def eventually(self, states):
        return self.chance({n for n in self.rows if n[0] in states})

    def within(self, steps, states):
        values = {n: int(n[0] in states) for n in self.rows}
        for _ in range(steps):
            values = {
                n: 1 if n[0] in states else sum(p * values[m] for m, p in row.items())
                for n, row in self.rows.items()
            }
        return values[self.start]

    def ends_in(self, accepts):
        """The chance of a bottom component whose set of states is accepted."""
        before = {n: reaching(self.rows, [n]) for n in self.rows}
        after = {n: {m for m in self.rows if n in before[m]} for n in self.rows}
        return self.chance(
            {n for n in self.rows if after[n] <= before[n] and accepts({m[0] for m in after[n]})}
        )

    def total_cost(self):
        earning = reaching(self.rows, [n for n in self.rows if self.costs[n]])
        if earning - reaching(self.rows, self.rows.keys() - earning):
            return float("inf")
        return solve(self.rows, earning, self.costs.get).get(self.start, 0)


LIMITS = {
    "G F p": lambda seen, p, q, r: seen & p,
    "F G !p": lambda seen, p, q, r: not seen & p,
    "(G F p) & (G F q)": lambda seen, p, q, r: seen & p and seen & q,
    "(G F p) & (G F q) & (F G !r)": lambda seen, p, q, r: seen & p and seen & q and not seen & r,
    "(G F p) => (G F q)": lambda seen, p, q, r: not seen & p or seen & q,
    "(F G !p) | (G F q) & (G F r)": lambda seen, p, q, r: not seen & p or (seen & q and seen & r),
}


class ControllerFiles(CliTest):
    def export(self, *args):
        return json.loads(self.leeway("controller", *args, "--json").stdout)

    def test_formulas_that_no_finite_run_settles(self):
        for seed in range(2 * CASES):
            rng = random.Random(seed)
            model = Model(rng, sinks=rng.choice([0, 0, 1, 2]))
            formula, accepts = list(LIMITS.items())[seed % len(LIMITS)]
            text = f"P{rng.choice(['min', 'max', 'max'])}=? [ {formula} ]"
            with self.subTest(seed=seed, text=text):
                path = self.write("m.prism", model.text())
                reported = self.check(path, text)["value"]
                saved = self.export(path, "-p", text)
                for fallback in FALLBACKS:
                    value = Chain(model, saved, fallback).ends_in(
                        lambda seen, accepts=accepts, sets=model.sets: accepts(seen, **sets)
                    )
                    self.assertAlmostEqual(value, reported, delta=1e-6)

    def test_rows_that_decide_nothing_are_left_out(self):
        model = """mdp module m s : [0..5];
            [] s=0 -> (s'=1);
            [risk] s=1 -> 0.5 : (s'=2) + 0.5 : (s'=3); [quit] s=1 -> (s'=2);
            [spin] s=2 -> true; [smoke] s=2 -> (s'=5);
            [left] s=3 -> (s'=4); [right] s=3 -> (s'=4);
            [] s>3 -> true; endmodule"""
        rows = self.export(self.write("m.prism", model), "-p", "Pmax=? [ F s=4 ]")["rows"]
        self.assertEqual([row[:2] for row in rows], [[1, "risk"]])
        study = 'model "m.prism"; attribute k in {5} keep s!=k; require Pmax>=0.5 [ F s=4 ];'
        rows = self.export(self.write("s.lattice", study))["rows"]
        self.assertEqual([row[:2] for row in rows], [[1, "risk"], [2, "spin"]])

    def test_each_value_of_a_forall_has_its_rows(self):
        model = """mdp const int w; module m s : [0..4];
            [] s=0 -> (s'=w);
            [a] s=1 | s=2 -> (s'=2+s); [b] s=1 | s=2 -> (s'=5-s); [] s>2 -> true; endmodule"""
        self.write("m.prism", model)
        for path in "F s=3", "F<=1+w s=3":
            text = f'model "m.prism"; forall w in {{1, 2}}; require Pmax>=1 [ {path} ];'
            saved = self.export(self.write("s.lattice", text))
            found = {(row[0], row[-4]) for row in saved["rows"]}
            self.assertEqual(found, {(1, "a"), (2, "b")})
        self.assertEqual([row[1] for row in saved["rows"]], [saved["counter"]["units"] - 1] * 2)

    def test_a_table_cannot_go_by_what_is_enabled(self):
        model = """mdp const int w; module m s : [0..2];
            [a] s=0 -> 0.5 : (s'=1) + 0.5 : (s'=2); [b] s=0 -> (s'=2); [c] s=0 & w=2 -> (s'=1);
            [] s>0 -> true; endmodule"""
        self.write("m.prism", model)
        text = 'model "m.prism"; forall w in {1, 2}; require Pmax>=0.5 [ F s=1 ];'
        study = self.write("s.lattice", text)
        self.assertIn("which commands are enabled", self.leeway("controller", study, exit=3).stderr)
        self.assertEqual(self.export(study, "--at", "w=2")["rows"][0][1], "c")


def objectives(rng, model):
    """Some objectives, each as its operator, its path, and its value on a chain."""
    p, q, r = model.sets.values()
    known = [
        ("P", "F p", lambda chain: chain.eventually(p)),
        ("P", "F q", lambda chain: chain.eventually(q)),
        ("P", "G !r", lambda chain: 1 - chain.eventually(r)),
        ("P", "F<=2 q", lambda chain: chain.within(2, q)),
        ("P", "F<=4 r", lambda chain: chain.within(4, r)),
        ("P", "G F p", lambda chain: chain.ends_in(lambda seen: seen & p)),
        ("P", "F G !q", lambda chain: chain.ends_in(lambda seen: not seen & q)),
        ("R", "C", Chain.total_cost),
    ]
    return rng.sample(known, rng.choice([2, 2, 3]))


class Mixtures(CliTest):
    """Thresholds are what a random mixture of two memoryless controllers attains, so some
    controller meets them, often only just."""

    def draw(self, seed):
        rng = random.Random(seed)
        model = Model(rng, sinks=2)
        chosen = objectives(rng, model)
        chains = [Chain(model, {"rows": []}, pick) for pick in rng.sample(range(6), 2)]
        thresholds = [
            (value(chains[0]) + 2 * value(chains[1])) / Fraction(3) for *_, value in chosen
        ]
        self.write("m.prism", model.text())
        return model, [(*each, t) for each, t in zip(chosen, thresholds, strict=True) if t < 1e9]

    def attained(self, model, saved, chosen):
        """The value of each objective, which must not depend on the picks."""
        found = [
            [value(Chain(model, saved, fallback)) for _, _, value, _ in chosen]
            for fallback in FALLBACKS
        ]
        self.assertEqual(found, found[:1] * len(found))
        return found[0]

    def assert_met(self, chosen, values):
        for (operator, _, _, threshold), value in zip(chosen, values, strict=True):
            self.assertTrue(value >= threshold if operator == "P" else value <= threshold, values)

    def test_multi(self):
        random_ones = 0
        for seed in range(2 * CASES):
            model, chosen = self.draw(seed)
            texts = [f"{o}{'>=' if o == 'P' else '<='}{t} [ {path} ]" for o, path, _, t in chosen]
            optimise = seed % 2
            if optimise:
                texts[0] = f"{'Pmax' if chosen[0][0] == 'P' else 'Rmin'}=? [ {chosen[0][1]} ]"
            text = f"multi({', '.join(texts)})"
            with self.subTest(seed=seed, text=text):
                saved = json.loads(
                    self.leeway("controller", "m.prism", "-p", text, "--json").stdout
                )
                values = self.attained(model, saved, chosen)
                self.assert_met(chosen[optimise:], values[optimise:])
                if optimise:
                    reported = self.check("m.prism", text)["value"]
                    self.assertAlmostEqual(values[0], reported, delta=2e-6 * max(reported, 1))
                random_ones += "probability" in saved["columns"]
        self.assertGreater(random_ones, CASES // 10)

    def test_a_coin_only_where_it_is_needed(self):
        model = self.write("m.prism", FORK)
        text = "multi(P>=1/3 [ F s=1 ], P>=2/3 [ F s=2 ])"
        saved = json.loads(self.leeway("controller", model, "-p", text, "--json").stdout)
        rows = [dict(zip(saved["columns"], row, strict=True)) for row in saved["rows"]]
        self.assertEqual({r["action"]: r["probability"] for r in rows}, {"a": "1/3", "b": "2/3"})
        for text, cause in [
            ("multi(P>=0.6 [ F s=1 ], P>=0.6 [ F s=2 ])", "no controller meets"),
            ("multi(Pmax=? [ F s=1 ], Pmax=? [ F s=2 ])", "Pareto set"),
        ]:
            self.assertIn(cause, self.leeway("controller", model, "-p", text, exit=2).stderr)

    def test_a_deterministic_controller_where_one_will_do(self):
        self.write("m.prism", FORK)
        text = 'model "m.prism"; require Pmax>=0.5 [ F s=1 | s=3 ]; require Pmax>=0.3 [ F s>1 ];'
        study = self.write("s.lattice", text)
        done = self.leeway("controller", study)
        self.assertEqual(done.stdout, "s,action,choice,commands,value\n0,c,2,m:4,\n")
        self.assertIn("--max-margin", done.stderr)
        self.assertIn("probability", self.leeway("controller", study, "--max-margin").stdout)

    def test_joint_requirements(self):
        for seed in range(CASES):
            model, chosen = self.draw(seed)
            lines = [
                f"require r{i}: {'Pmax>=' if o == 'P' else 'Rmin<='}{t} [ {path} ];"
                for i, (o, path, _, t) in enumerate(chosen)
            ]
            with self.subTest(seed=seed, study=lines):
                study = self.write("s.lattice", "\n".join(['model "m.prism";', *lines]))
                self.leeway("sweep", study, "--no-plots", "-o", "out")
                (node,) = self.table("out/nodes.csv")
                self.assertEqual(node["verdict"], "holds")
                for options in [], ["--max-margin"]:
                    saved = json.loads(self.leeway("controller", study, "--json", *options).stdout)
                    values = self.attained(model, saved, chosen)
                    self.assert_met(chosen, values)
                for i, value in enumerate(values):
                    prefix = f"r{i}." * (len(values) > 1)
                    lower, upper = (float(node[prefix + end]) for end in ("lower", "upper"))
                    self.assertTrue(lower - 1e-9 <= value <= upper + 1e-9, (lower, value, upper))

    def test_other_commands_follow_the_one_controller(self):
        model = self.write("m.prism", FORK)
        text = 'model "m.prism"; require Pmax>=0.2 [ F s=1 ]; require Pmax>=0.6 [ F s=2 ];'
        multi = "multi(Pmax=? [ F s=1 ], P>=0.75 [ F s=2 ])"
        for subject in [self.write("s.lattice", text)], [model, "-p", multi]:
            found = json.loads(self.leeway("simulate", *subject, "--json").stdout)["results"]
            for result, value in zip(found, [0.25, 0.75], strict=True):
                self.assertAlmostEqual(result["value"], value, delta=0.01)
                self.assertAlmostEqual(result["computed"], value, delta=1e-4)
            told = self.leeway("explain", *subject).stdout
            self.assertIn("failing run under the controller, with probability 0.25", told)
            self.assertEqual(self.leeway("draw", *subject).stdout.count("under the controller"), 2)

    def test_it_holds_when_loaded_with_the_worst_choices(self):
        paths = ['F{"cost"}<=3 p', 'F{"cost"}<=4 q', "F<=3 q", "F (p & (X r))", "!r U q", "G !p"]
        held = 0
        for seed in range(2 * CASES):
            rng = random.Random(seed)
            self.write("m.prism", Model(rng, sinks=rng.randint(0, 2)).text())
            limit = rng.choice(["", "keep s!=k", "enforce s!=k"])
            text = f'model "m.prism"; attribute k in {{3}} {limit or "keep k>0"}; start s<2;'
            for path in rng.sample(paths, rng.randint(1, 3)):
                text += f"require Pmax>={rng.choice([0.1, 0.25, 0.5])} [ {path} ];"
            with self.subTest(seed=seed, study=text):
                study = self.write("s.lattice", text)
                self.leeway("sweep", study, "--no-plots", "-o", "out")
                if self.table("out/nodes.csv")[0]["verdict"] != "holds":
                    continue
                held += 1
                self.leeway("controller", study, "-o", "c.json")
                self.leeway("sweep", study, "--controller", "c.json", "--no-plots", "-o", "out")
                self.assertEqual(self.table("out/nodes.csv")[0]["verdict"], "holds")
        self.assertGreater(held, CASES // 4)
