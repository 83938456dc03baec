"""On a pta, only controllers under which time diverges count."""

import itertools
import json
import math
import random
from fractions import Fraction

from harness import CliTest

POLLER = """pta
module motor
    s : [0..3];
    x : clock;
    invariant (s=0 => x<=3) & (s=3 => x<=3) endinvariant
    [poll]  s=0 -> true;
    [start] s=0 & x>=1 -> 0.9 : (s'=1) + 0.1 : (s'=2);
endmodule
rewards "time" s=0 : 1; endrewards
rewards "polls" [poll] true : 1; endrewards
rewards "starts" [start] true : 1; endrewards
"""
STUCK = POLLER.replace("endmodule", "[jam] s=0 -> (s'=3); [spin] s=3 -> true; endmodule")

SEEDS = 120
PLACES, GOAL = 3, 3
START = (0, 0)


def draw_automaton(rng):
    """The invariant of each place, and commands: place, least clock, reward, two outcomes."""
    limits = [rng.choice([None, 0, 1, 1]) for _ in range(PLACES)] + [None, None]
    commands = []
    for place in 2 * list(range(PLACES)):
        targets = [rng.randrange(5), rng.randrange(4)]
        if rng.random() < 0.6:
            targets = 2 * [rng.randrange(PLACES)]
        outcomes = [
            (t, rng.random() < 0.3 or limits[t] not in (None, limits[place])) for t in targets
        ]
        least = 0 if limits[place] == 0 else rng.choice([0, 0, 1])
        commands.append((place, least, rng.choice([0, 0, 0, 1]), outcomes))
    return limits, commands


def write_automaton(limits, commands):
    bounds = [f"(s={s} => x<={most})" for s, most in enumerate(limits) if most is not None]
    invariant = " & ".join(["true", *bounds])
    text = f"pta module m s : [0..4]; x : clock; invariant {invariant} endinvariant\n"
    for i, (place, least, _, outcomes) in enumerate(commands):
        updates = [f"0.5 : (s'={t})" + reset * " & (x'=0)" for t, reset in outcomes]
        text += f"[c{i}] s={place} & x>={least} -> {' + '.join(updates)};\n"
    items = "".join(f"[c{i}] true : {command[2]}; " for i, command in enumerate(commands))
    return text + f'endmodule rewards "r" s=0 : 1; {items} endrewards\n'


def list_choices(limits, commands):
    """For each state: whether a choice takes time, its reward, and two equally likely targets."""
    choices = {}
    for place, x in itertools.product(range(PLACES), range(2)):
        own = [
            (False, reward, [(t, 0 if reset else x) for t, reset in outcomes])
            for source, least, reward, outcomes in commands
            if source == place and x >= least
        ]
        if limits[place] is None or x < limits[place]:
            own.append((True, int(place == 0), 2 * [(place, 1)]))
        if limits[place] is None or x <= limits[place]:
            choices[place, x] = own
    return choices


def reach(policy, start):
    seen, todo = {start}, [start]
    while todo:
        state = todo.pop()
        for target in policy[state][2] if state in policy else ():
            if target not in seen:
                seen.add(target)
                todo.append(target)
    return seen


def solve(policy, states, constant, follows):
    """Solves v[s] = constant(s) + the mean of v over the successors, by Gaussian elimination."""
    rows = {s: {None: constant(s)} for s in states}
    for s in states:
        for t in policy[s][2] if follows(s) else ():
            if t in rows:
                rows[s][t] = rows[s].get(t, 0) + 0.5
    for s, row in rows.items():
        leaving = 1 - row.pop(s, 0)
        row.update({t: weight / leaving for t, weight in row.items()})
        for other in rows.values():
            share = other.pop(s, 0)
            for t, weight in row.items() if share else ():
                other[t] = other.get(t, 0) + share * weight
    return {s: row[None] for s, row in rows.items()}


class Controller:
    """A memoryless controller, with the states from which time diverges under it."""

    def __init__(self, policy):
        self.policy = policy
        self.reach = {s: reach(policy, s) for s in policy}
        ticking = {s for s in policy if any(t not in policy or policy[t][0] for t in self.reach[s])}
        self.divergent = {s for s in policy if self.reach[s] & policy.keys() <= ticking}

    def hits(self, s, later=None):
        targets = self.policy[s][2]
        if later is not None and self.policy[s][0]:
            return later.get(targets[0], 0)
        return sum(t[0] == GOAL for t in targets) / 2

    def probability(self):
        hopeful = [s for s in self.policy if any(t[0] == GOAL for t in self.reach[s])]
        return solve(self.policy, hopeful, self.hits, lambda s: True).get(START, 0)

    def in_time(self, later):
        policy = self.policy
        return solve(
            policy, self.divergent, lambda s: self.hits(s, later), lambda s: not policy[s][0]
        )

    def earns_for_ever(self, s):
        recurrent = all(s in self.reach.get(t, ()) for t in self.reach[s])
        return recurrent and self.policy[s][1] > 0

    def total(self):
        states = self.reach[START] & self.policy.keys()
        if any(map(self.earns_for_ever, states)):
            return math.inf
        earning = [s for s in states if any(self.policy[t][1] for t in self.reach[s] & states)]
        return solve(self.policy, earning, lambda s: self.policy[s][1], lambda s: True).get(
            START, 0
        )

    def until_goal(self):
        return self.total() if self.probability() > 1 - 1e-9 else math.inf


def expected_values(choices):
    """By trying every memoryless controller. None if time diverges under none."""
    everyone = [
        Controller(dict(zip(choices, picks, strict=True)))
        for picks in itertools.product(*choices.values())
    ]
    counted = [c for c in everyone if START in c.divergent]
    if not counted:
        return None
    live = set().union(*(c.divergent for c in everyone))
    widest = [c for c in counted if c.divergent == live]
    # A cycle that earns may be taken any number of times before time passes.
    visited = set().union(*(c.reach[START] for c in counted)) & live
    unbounded = any(c.earns_for_ever(s) and c.reach[s] <= live for c in everyone for s in visited)
    values = {}
    for name, best in ("min", min), ("max", max):
        values[f"P{name}=? [ F s=3 ]"] = chance = best(c.probability() for c in counted)
        values[f"P{name}=? [ (F s=3) | (F s=3 & s=4) ]"] = chance
        values[f"P{'max' if best is min else 'min'}=? [ G s!=3 ]"] = 1 - chance
        layer = {}
        for deadline in range(3):
            options = [c.in_time(layer) for c in widest]
            layer = {s: best(option[s] for option in options) for s in live}
            values[f"P{name}=? [ F<={deadline} s=3 ]"] = layer[START]
        for path, worth in ("F s=3", Controller.until_goal), ("C", Controller.total):
            value = math.inf if unbounded and best is max else best(map(worth, counted))
            values[f'R{{"r"}}{name}=? [ {path} ]'] = value
    return values


class DivergenceTest(CliTest):
    def expect(self, model, values):
        self.write("p.props", ";\n".join(values) + ";\n")
        results = self.check_all(self.write("m.prism", model))
        for (prop, value), found in zip(values.items(), results, strict=True):
            self.assertTrue(
                math.isclose(float(found["value"]), value, rel_tol=2e-6, abs_tol=1e-12),
                f"{prop} is {found['value']}, not {value}, in\n{model}",
            )

    def check_all(self, model):
        return json.loads(self.leeway("check", model, "p.props", "--json").stdout)["results"]

    def test_random_automata_agree_with_trying_every_controller(self):
        for seed in range(SEEDS):
            automaton = draw_automaton(random.Random(seed))
            values = expected_values(list_choices(*automaton))
            model = write_automaton(*automaton)
            if values:
                self.expect(model, values)
                self.expect_exact_ties(model, values)
            else:
                path = self.write("m.prism", model)
                done = self.leeway("check", path, "-p", "Pmin=? [ F s=3 ]", exit=2)
                self.assertIn("timelock", done.stderr)

    def expect_exact_ties(self, model, values):
        ties = {}
        for prop, value in values.items():
            if "F<=" in prop:
                exact = Fraction(value).limit_denominator(100000)
                ties[f"({prop}) = {exact}"] = True
        self.expect(model, ties)

    def test_every_operator(self):
        for model in POLLER, STUCK:
            self.expect(
                model,
                {
                    "Pmin=? [ F<=5 s=1 ]": 0.9,
                    "Pmin=? [ F<=2 s=1 ]": 0,
                    "Pmin=? [ s!=2 U s=1 ]": 0.9,
                    "Pmax=? [ G<=3 s!=1 ]": 0.1,
                    "Pmax=? [ s!=1 W s=2 ]": 0.1,
                    "Pmax=? [ s=2 R s!=1 ]": 0.1,
                    "Pmin=? [ (F s=1) | (F s=2) ]": 1,
                    'Pmin=? [ F^{rew{"starts"}<=1} s=1 ]': 0.9,
                    'Pmin=? [ F^{rew{"starts"}>=1} s=1 ]': 0.9,
                    'Pmin=? [ F^{rew{"polls"}<=9} s=1 ]': 0,
                    "P>=0.9 [ F<=3 s=1 ]": True,
                    "P>0.9 [ F<=300 s=1 ]": False,
                    "P>=1 [ F s=1 | s=2 ]": True,
                    "A [ F s=1 | s=2 ]": True,
                    "A [ F<=3 s=1 | s=2 ]": True,
                    "E [ G s=0 | s=3 ]": False,
                    "E [ G s!=1 ]": True,
                    'R{"time"}max=? [ F s=1 | s=2 ]': 3,
                    'R{"time"}min=? [ C ]': 1,
                    'R{"polls"}max=? [ F s=1 | s=2 ]': math.inf,
                },
            )

    def test_a_run_that_retries_for_ever_in_no_time_does_not_count(self):
        model = POLLER.replace("s=0 -> true", "s=0 -> 0.5 : true + 0.5 : (s'=1)")
        self.expect(model, {"A [ F s>0 ]": True})

    def test_timelocks(self):
        model = self.write("m.prism", STUCK)
        self.assertIn(
            "timelock: from state (s=3",
            self.leeway("check", model, "-p", "Pmin=? [ F s=1 ]").stderr,
        )
        self.assertEqual(self.leeway("check", model, "-p", "Pmax=? [ F s=3 ]").stderr, "")
        self.write("m.prism", STUCK.replace("(s'=2)", "(s'=3)"))
        for prop in "Pmax=? [ F<=9 s=1 ]", "A [ G s!=2 ]", "Pmin=? [ (F s=1) | (F s=2) ]":
            self.assertIn("from state (s=3", self.leeway("check", model, "-p", prop, exit=2).stderr)

    def test_keep_and_enforce(self):
        self.write("m.prism", POLLER)
        for prop, limit, verdict in [
            ("Pmin>=0.9 [ F<=t s>0 ]", "keep s!=2", "holds"),
            ("Pmax>=0.2 [ G s!=1 ]", "keep s!=2", "fails"),
            ("Pmax>=0.5 [ G<=t s!=3 ]", "enforce s!=2", "fails"),
            ("Pmax>=0.5 [ (G s!=3) & (G s!=2) ]", "enforce s!=2", "fails"),
            ("Pmax>=0.5 [ G s!=3 ]", "enforce s!=3", "holds"),
        ]:
            statements = f"attribute t in 3..4 {limit} | t=0; require {prop};"
            self.write("s.lattice", f'model "m.prism"; {statements}')
            self.leeway("sweep", "s.lattice", "-o", "out", "--no-plots")
            self.assertEqual(
                {row["verdict"] for row in self.table("out/nodes.csv")}, {verdict}, statements
            )

    def test_exported_controllers_let_time_diverge(self):
        for seed in range(SEEDS // 2):
            automaton = draw_automaton(random.Random(seed))
            choices = list_choices(*automaton)
            model = self.write("m.prism", write_automaton(*automaton))
            values = expected_values(choices)
            for prop, worth in [
                ("Pmin=? [ F s=3 ]", Controller.probability),
                ("Pmax=? [ F s=3 ]", Controller.probability),
                ('R{"r"}min=? [ C ]', Controller.total),
            ] * bool(values):
                self.leeway("controller", model, "-p", prop, "-o", "c.csv")
                rows = {(int(row["s"]), int(row["x"])): row for row in self.table("c.csv")}
                policy = {}
                for s, x in choices:
                    # A clock that nothing reads stays at 0.
                    row = rows.get((s, x)) or rows.get((s, 0)) or {"choice": 0}
                    policy[s, x] = choices[s, x][int(row["choice"])]
                controller = Controller(policy)
                self.assertIn(START, controller.divergent, (seed, prop))
                self.assertTrue(math.isclose(worth(controller), values[prop]), (seed, prop))

    def test_simulation_and_explanation(self):
        model = self.write("m.prism", STUCK)
        for prop in "Pmin=? [ F s=1 ]", "Pmin=? [ F<=5 s=1 ]":
            done = self.leeway("simulate", model, "-p", prop, "--json")
            self.assertAlmostEqual(json.loads(done.stdout)["results"][0]["value"], 0.9, delta=0.01)
            self.assertNotIn("[poll]", self.leeway("explain", model, "-p", prop).stdout)
        self.leeway("controller", model, "-p", 'R{"polls"}max=? [ F s=1 | s=2 ]', exit=3)
