"""Decision trees. Their C is compiled, compared with the saved tree, and replayed on models that
are written again here."""

import functools
import itertools
import json
import random
import re
import shutil
import unittest
from collections import defaultdict
from fractions import Fraction
from xml.etree import ElementTree

from harness import ROOT, CliTest
from shipped_c import Compiled, Saved

GRID = """mdp
const double slip;
formula hole = (x=2 & y>=1 & y<=2) | (x=4 & y=4);
module walker
    x : [0..5];
    y : [0..5];
    [rest] true -> true;
    [east] !hole & x<5 -> 1-2*slip : (x'=x+1) + slip : (y'=max(y-1,0)) + slip : (y'=min(y+1,5));
    [west] !hole & x>0 -> 1-2*slip : (x'=x-1) + slip : (y'=max(y-1,0)) + slip : (y'=min(y+1,5));
    [north] !hole & y<5 -> 1-2*slip : (y'=y+1) + slip : (x'=max(x-1,0)) + slip : (x'=min(x+1,5));
    [south] !hole & y>0 -> 1-2*slip : (y'=y-1) + slip : (x'=max(x-1,0)) + slip : (x'=min(x+1,5));
endmodule
label "goal" = x=5 & y=5;
label "key" = x=5 & y=0;
rewards "fuel"
    [east] true : 1.5;
    [west] true : 1.5;
    [north] true : 1;
    [south] true : 1;
endrewards
"""
HOLES = {(2, 1), (2, 2), (4, 4)}
GOAL, KEY = (5, 5), (5, 0)
MOVES = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}
FUEL = {"rest": 0, "east": 1.5, "west": 1.5, "north": 1, "south": 1}


def grid_choices(cell, slip):
    def moved(dx, dy):
        return min(max(cell[0] + dx, 0), 5), min(max(cell[1] + dy, 0), 5)

    choices = {"rest": [(1, cell)]}
    for name, (dx, dy) in MOVES.items():
        if cell not in HOLES and moved(dx, dy) != cell:
            choices[name] = [
                (1 - 2 * slip, moved(dx, dy)),
                (slip, moved(dy, dx)),
                (slip, moved(-dy, -dx)),
            ]
    return choices


class Trees(CliTest):
    def learn(self, *args, name_of=lambda choice: choice["action"]):
        """Returns the values that it reports."""
        said = self.leeway("controller", *args, "-o", "pilot.c").stdout
        self.assertEqual(
            self.leeway("controller", *args, "--tree", "-o", "pilot.json").stdout, said
        )
        self.builds = getattr(self, "builds", 0) + 1  # a library is loaded once for each name
        self.code = Compiled(self.write(f"{self.builds}.c", (self.dir / "pilot.c").read_bytes()))
        self.tree = Saved(self.dir / "pilot.json", name_of)
        self.assertIn(f"tree with {len(self.tree.nodes):,} node", said)
        self.said = said
        return [float(value) for value in re.findall(r"(\S+) \(the full table", said)]

    def choose(self, variables, offered, **memory):
        choice, stage = self.code.choose(variables, offered, **memory)
        preferred, its_stage = self.tree.choose(variables, offered, **memory)
        self.assertIn(choice, offered)
        self.assertEqual((choice, stage), (preferred or choice, its_stage), (variables, memory))
        return choice, stage


class Grid(Trees):
    def setUp(self):
        super().setUp()
        self.write("grid.prism", GRID)

    def learn_property(self, prop, slip=0.1):
        (value,) = self.learn("grid.prism", "--const", f"slip={slip}", "-p", prop)
        return value

    def learn_study(self, statements):
        return self.learn(self.write("grid.lattice", f'model "grid.prism"; {statements}'))

    def replay(self, ends, slip=0.1, steps=1500, counter=None, start=(0, 0)):
        """The probability of each way to end, and the fuel that is used. `ends(cell, notes)` says
        how a run ends, or returns None and the notes for the next step. `counter` is a name, a
        first value and the cost of each choice."""
        name, count, costs = counter or ("unused", 0, defaultdict(int))

        @functools.cache
        def successors(cell, notes, stage, count):
            end, notes = ends(cell, notes)
            if end or count < 0:
                return "late" if count < 0 else end, 0, []
            choices = grid_choices(cell, slip)
            memory = {"stage": stage, name: count}
            coins = [0.0]
            for decision in self.tree.leaf({"x": cell[0], "y": cell[1], **memory}):
                if share := float(Fraction(decision.get("probability", 1))):
                    coins.append(coins[-1] + share)
            after, fuel = [], 0
            for low, high in itertools.pairwise(coins if len(coins) > 1 else [0, 1]):
                variables = {"x": cell[0], "y": cell[1]}
                choice, later = self.choose(variables, choices, coin=(low + high) / 2, **memory)
                fuel += (high - low) * FUEL[choice]
                for probability, target in choices[choice]:
                    after.append(
                        ((high - low) * probability, (target, notes, later, count - costs[choice]))
                    )
            return None, fuel, after

        now, total = {(start, None, 0, count): 1.0}, defaultdict(float)
        for _ in range(steps + 1):
            now, before = defaultdict(float), now
            for position, mass in before.items():
                end, fuel, after = successors(*position)
                total[end or "fuel"] += mass if end else mass * fuel
                for probability, target in after:
                    if probability:
                        now[target] += mass * probability
        return total

    def reach(self, forbidden=(), **options):
        def ends(cell, _):
            return (
                "breach"
                if cell in forbidden
                else "goal"
                if cell == GOAL
                else "hole"
                if cell in HOLES
                else None,
                None,
            )

        return self.replay(ends, **options)

    def test_a_lower_threshold_buys_a_smaller_tree(self):
        sizes = []
        for threshold in 0.5, 0.88:
            value = self.learn_property(f'Pmax>={threshold} [ F "goal" ]')
            self.assertGreaterEqual(value, threshold)
            self.assertAlmostEqual(self.reach()["goal"], value, delta=2e-6)
            sizes.append(len(self.tree.nodes))
        self.assertLess(sizes[0], sizes[1])
        self.assertLessEqual(sizes[1], 15)

    def test_a_query_keeps_its_value_and_does_not_rest_for_ever(self):
        for slip in 0, 0.1:
            best = self.check("grid.prism", 'Pmax=? [ F "goal" ]', "--const", f"slip={slip}")[
                "value"
            ]
            self.learn_property('Pmax=? [ F "goal" ]', slip)
            self.assertAlmostEqual(self.reach(slip=slip)["goal"], best, delta=3e-6)

    def test_a_threshold_out_of_reach_fails_with_the_best_value(self):
        prop = 'Pmax{} [ F<=14 "goal" ]'
        best = self.check("grid.prism", prop.format("=?"), "--const", "slip=0.1")["value"]
        self.learn_property(prop.format(">=0.99"))
        self.assertIn("fails with", self.said)
        counter = ("steps_left", 14, defaultdict(lambda: 1))
        self.assertAlmostEqual(self.reach(counter=counter)["goal"], best, delta=2e-6)

    def test_a_threshold_that_is_met_exactly(self):
        self.assertEqual(self.learn_property('R{"fuel"}min<=12.5 [ F "goal" ]', slip=0), 12.5)
        self.assertIn("holds", self.said)
        self.assertEqual(self.reach(slip=0), {"goal": 1, "fuel": 12.5})

    def test_expected_reward(self):
        value = self.learn_property('R{"fuel"}min<=16 [ F "goal" | hole ]')
        replayed = self.reach()
        self.assertAlmostEqual(replayed["goal"] + replayed["hole"], 1)
        self.assertAlmostEqual(replayed["fuel"], value, delta=1e-4)
        self.assertLessEqual(value, 16)

    def test_a_budget_is_counted_in_the_units_that_the_code_names(self):
        value = self.learn_property('Pmax>=0.6 [ F{"fuel"}<=18 "goal" ]')
        self.assertRegex(
            (self.dir / "pilot.c").read_text(), r'(?s)Set it to 36 .*"fuel" in units of 1/2'
        )
        self.assertLessEqual(len(self.tree.nodes), 25)
        counter = ("budget_left", 36, {choice: int(2 * cost) for choice, cost in FUEL.items()})
        self.assertAlmostEqual(self.reach(counter=counter)["goal"], value, delta=2e-6)
        self.assertGreaterEqual(value, 0.6)

    def test_memory(self):
        value = self.learn_property('Pmax>=0.6 [ F ("key" & (F (x=0 & y=5))) ]')
        self.assertIn("stage", self.code.members)

        def ends(cell, has_key):
            return "done" if has_key and cell == (0, 5) else None, has_key or cell == KEY

        self.assertGreaterEqual(value, 0.6)
        self.assertGreaterEqual(self.replay(ends)["done"], value - 2e-6)

    def test_a_patrol_goes_on_for_ever(self):
        self.learn_property('Pmax>=1 [ (G F "key") & (G F (x=0 & y=5)) ]', slip=0)

        def ends(cell, laps):
            laps = (laps or 0) + (cell == [KEY, (0, 5)][(laps or 0) % 2])
            return "done" if laps == 40 else None, laps

        self.assertEqual(self.replay(ends, slip=0)["done"], 1)

    def test_keep_and_enforce(self):
        forbidden = {(x, 0) for x in (3, 4, 5)}
        for word in "keep", "enforce":
            (value,) = self.learn_study(
                f"const slip = 0.1; attribute a in {{3}} {word} !(x>=a & y=0);"
                'require Pmax>=0.7 [ F "goal" ];'
            )
            replayed = self.reach(forbidden)
            self.assertGreaterEqual(value, 0.7)
            self.assertAlmostEqual(replayed["goal"], value, delta=2e-6)
        self.assertEqual(replayed["breach"], 0)

    def test_one_tree_serves_every_value_of_a_forall(self):
        (value,) = self.learn_study(
            'forall slip in {0, 0.05, 0.1}; require Pmax>=0.8 [ F "goal" ];'
        )
        worst = min(self.reach(slip=slip)["goal"] for slip in (0, 0.05, 0.1))
        self.assertGreaterEqual(value, 0.8)
        self.assertGreaterEqual(worst, value - 2e-6)

    def test_joint_requirements(self):
        for risk, fuel in (0.3, 20), (0.25, 14):
            values = self.learn_study(
                f'const slip = 0.1; require Pmax>={1 - risk} [ F "goal" ];'
                f'require R{{"fuel"}}min<={fuel} [ F "goal" | hole ];'
            )
            replayed = self.reach()
            self.assertGreaterEqual(replayed["goal"], max(values[0] - 2e-6, 1 - risk))
            self.assertLessEqual(replayed["fuel"], min(values[1] + 1e-4, fuel))

    def test_a_mixture_tosses_a_coin(self):
        prop = 'multi(P>=0.4 [ !hole U "goal" ], P>=0.6 [ !"goal" U hole ])'
        self.assertEqual(self.learn("grid.prism", "--const", "slip=0", "-p", prop), [0.4, 0.6])
        self.assertIn("coin", self.code.members)
        replayed = self.reach(slip=0)
        self.assertAlmostEqual(replayed["goal"], 0.4)
        self.assertAlmostEqual(replayed["hole"], 0.6)

    def test_a_stage_that_no_test_reads_is_left_out(self):
        self.write(
            "fork.prism",
            "mdp module m s : [0..2]; [a] s=0 -> (s'=1); [b] s=0 -> (s'=2); [end] s>0 -> true;"
            " endmodule",
        )
        values = self.learn("fork.prism", "-p", "multi(P>=0.25 [ F s=1 ], P>=0.75 [ F s=2 ])")
        self.assertEqual(values, [0.25, 0.75])
        self.assertIn("coin", self.code.members)
        self.assertNotIn("stage", self.code.members)
        checked = self.leeway(
            "check", "fork.prism", "-p", "P=? [ F s=1 ]", "--controller", "pilot.json"
        )
        self.assertIn("0.25", checked.stdout)

    def test_a_coin_between_choices_that_differ_in_reward(self):
        prop = 'multi(Pmax=? [ F "goal" ], R{"fuel"}<=10 [ C ])'
        goal, fuel = self.learn("grid.prism", "--const", "slip=0.1", "-p", prop)
        replayed = self.reach()
        self.assertLessEqual(fuel, 10)
        self.assertAlmostEqual(replayed["fuel"], fuel, delta=1e-4)
        self.assertAlmostEqual(replayed["goal"], goal, delta=2e-6)

    def test_a_saved_tree_is_checked_like_any_controller(self):
        value = self.learn_property('Pmax>=0.8 [ F "goal" ]')
        again = self.check(
            "grid.prism", 'P=? [ F "goal" ]', "--const", "slip=0.1", "--controller", "pilot.json"
        )
        self.assertAlmostEqual(again["value"], value, delta=2e-6)

    def test_it_is_repeatable_and_prints_json(self):
        args = [
            "controller",
            "grid.prism",
            "--const",
            "slip=0.1",
            "-p",
            'Pmax=? [ F<=20 "goal" ]',
            "--tree",
        ]
        one, two = (self.leeway(*args, "--threads", threads).stdout for threads in (1, 2))
        self.assertEqual(one, two)
        self.assertIn("tree", json.loads(one))

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_pictures(self):
        args = [
            "controller",
            "grid.prism",
            "--const",
            "slip=0.1",
            "-p",
            'Pmax>=0.85 [ F "goal" ]',
            "-o",
        ]
        said = [self.leeway(*args, f"tree.{ending}").stdout for ending in ("dot", "svg", "png")]
        nodes = int(re.search(r"(\d+) nodes", said[0])[1])
        self.assertEqual((self.dir / "tree.dot").read_text().count(" -> "), nodes - 1)
        self.assertTrue((self.dir / "tree.png").read_bytes().startswith(b"\x89PNG"))
        words = "".join(ElementTree.parse(self.dir / "tree.svg").getroot().itertext())
        self.assertRegex(words, r"[xy] <= -?\d")
        self.assertIn("[north]", words)

    def test_refusals(self):
        args = ["grid.prism", "--const", "slip=0.1", "-p", 'Pmax=? [ F "goal" ]']
        self.assertIn(
            ".c", self.leeway("controller", *args, "--tree", "-o", "a.csv", exit=2).stderr
        )
        self.assertIn(
            ".json", self.leeway("controller", *args, "--json", "-o", "a.c", exit=2).stderr
        )
        done = self.leeway("controller", *args[:-1], 'P>=0.1 [ F "goal" ]', "-o", "a.c", exit=3)
        self.assertIn("every controller", done.stderr)
        chain = self.write("chain.prism", "dtmc module m x : bool; [] true -> true; endmodule")
        done = self.leeway("controller", chain, "-p", "P=? [ F x ]", "-o", "a.c", exit=2)
        self.assertIn("no choices", done.stderr)
        self.assertFalse(list(self.dir.glob("a.*")))


class Names(Trees):
    def test_any_names_give_valid_code(self):
        self.write(
            "odd.prism",
            """mdp
            module long
                char : [-2147483647..2147483647] init -2147483647;
                NULL : bool;
                offered : [0..1];
                steps_left : [0..1];
                [choose] !NULL -> (NULL'=true);
                [return] !NULL -> (NULL'=true) & (char'=2147483647);
                [return] !NULL -> (NULL'=true) & (offered'=1);
                [return_long_8] NULL -> (steps_left'=1);
                [] NULL -> true;
            endmodule
            rewards "*/ ??/" true : 1; endrewards
            label "/* */ é" = char>0 & steps_left=1;
            """,
        )
        for stem in "9 lives*", "int", "é", "_":
            prop = 'Pmax>=1 [ F{"*/ ??/"}<=2 "/* */ é" ]'
            self.leeway("controller", "odd.prism", "-p", prop, "-o", f"{stem}.c")
            code = Compiled(self.dir / f"{stem}.c")
            self.assertEqual(len(set(code.choices)), 5)
            first = [choice for choice in code.choices if choice in ("choose", "return_long_9")] + [
                "return_long_8"
            ]
            self.assertEqual(
                code.choose({"char": -2147483647, "NULL": 0}, first, budget_left=2)[0],
                "return_long_8",
            )
            self.assertIsNone(code.choose({}, [])[0])


class Timed(Trees):
    def test_a_tree_lets_time_pass(self):
        """To dither for ever would keep it safe."""
        self.write(
            "m.prism",
            """pta
            module m
                s : [0..2];
                c : clock;
                invariant s=0 => c<=4 endinvariant
                [dither] s=0 -> true;
                [go] s=0 & c<=1 -> 0.5 : (s'=1) + 0.5 : (s'=2);
                [late] s=0 & c>=3 -> 0.9 : (s'=1) + 0.1 : (s'=2);
            endmodule
            """,
        )
        self.assertEqual(self.learn("m.prism", "-p", "Pmax>=0.8 [ G s!=2 ]"), [0.9])
        (wait,) = set(self.code.choices) - {"dither", "go", "late"}
        offers = [[wait, "go"], [wait, "go"], [wait], [wait, "late"], ["late"]]
        taken = [
            self.code.choose({"s": 0, "c": c}, [*offered, "dither"])[0]
            for c, offered in enumerate(offers)
        ]
        self.assertIn(taken[:4], ([wait] * 3 + ["late"], [wait] * 4))
        self.assertIn("late", taken)


class RandomModels(Trees):
    """Choices share their actions, and each start has to meet the threshold."""

    def test_each_start_meets_the_threshold(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                self.try_model(random.Random(seed))

    def try_model(self, draw):
        cells = list(itertools.product(range(4), repeat=2))
        lines = ["mdp", "module m x : [0..3]; y : [0..3];"]
        rows = defaultdict(dict)
        for (x, y), following in zip(cells, cells[1:] + cells[:1], strict=True):
            for number in range(draw.randint(1, 3)):
                action = draw.choice("ab")
                targets = [draw.choice(cells), draw.choice(cells) if number else following]
                updates = " + ".join(f"0.5 : (x'={a}) & (y'={b})" for a, b in targets)
                lines.append(f"[{action}] x={x} & y={y} -> {updates};")
                rows[x, y][f"{action}_m_{len(lines)}"] = targets
        self.write("m.prism", "\n".join([*lines, "endmodule init x<=1 & y<=1 endinit"]))
        bound = draw.choice([4, 7, None])
        path = f"[ !(x=2 & y=2) U{f'<={bound}' if bound else ''} x=3 & y=3 ]"
        best = self.check("m.prism", f'filter(min, Pmax=? {path}, "init")')["value"]
        threshold = round(best * draw.choice([0.5, 0.9, 0.99]), 6)
        (value,) = self.learn(
            "m.prism",
            "-p",
            f"Pmax>={threshold} {path}",
            name_of=lambda choice: f"{choice['action']}_{choice['commands'].replace(':', '_')}",
        )

        @functools.cache
        def targets_of(cell, left):
            return rows[cell][
                self.choose({"x": cell[0], "y": cell[1]}, rows[cell], steps_left=left)[0]
            ]

        values = {cell: float(cell == (3, 3)) for cell in cells}
        for left in range(1, (bound or 2000) + 1):
            values = {
                cell: values[cell]
                if cell in ((2, 2), (3, 3))
                else sum(values[target] for target in targets_of(cell, left if bound else 0)) / 2
                for cell in cells
            }
        worst = min(values[x, y] for x in (0, 1) for y in (0, 1))
        self.assertAlmostEqual(worst, value, delta=2e-6)
        self.assertGreaterEqual(worst, threshold - 1e-9)


class Robot(Trees):
    DIRECTIONS = [(1, 0), (0, 1), (-1, 0), (0, -1)]

    def test_the_robot_gets_a_small_tree_that_meets_its_threshold(self):
        def name_of(choice):
            line = re.search(r"robot:(\d+)", choice["commands"])
            return f"move_robot_{line[1]}" if choice["action"] == "move" else choice["action"]

        (value,) = self.learn(
            ROOT / "lattices/robot.lattice", "--at", "v=2,t=6,charge=25", name_of=name_of
        )
        self.assertLessEqual(len(self.tree.nodes), 50)
        moves = [choice for choice in self.code.choices if choice.startswith("move")]
        floor = set(itertools.product(range(7), repeat=2))

        def step(cell, direction, length=1):
            return cell[0] + direction[0] * length, cell[1] + direction[1] * length

        @functools.cache
        def success(robot, human, energy, cycles):
            if not cycles:
                return 0
            offered = {"wait": (robot, 0)}
            for number, direction in enumerate(self.DIRECTIONS):
                for speed in range(1, 7):
                    target = step(robot, direction, speed)
                    if target not in floor or target == human:
                        break
                    offered[moves[6 * number + speed - 1]] = (target, speed)
            variables = {"tick": 0, "velocity": 0, "serviceHuman": 1, "energy": energy}
            variables.update(
                zip(["robotX", "robotY", "humanX", "humanY"], robot + human, strict=True)
            )
            target, speed = offered[self.choose(variables, offered, steps_left=3 * cycles)[0]]
            self.assertLessEqual(speed, 2)
            energy = energy - 1 if speed else 25 if robot == (0, 0) else energy
            total = 0
            for direction in self.DIRECTIONS:
                cell = step(human, direction)
                cell = cell if cell in floor and cell != target else human
                beside = abs(cell[0] - target[0]) + abs(cell[1] - target[1]) == 1
                total += 1 if beside else success(target, cell, energy, cycles - 1)
            return total / 4

        worst = min(
            success(robot, human, 25, 6) for robot, human in itertools.permutations(floor, 2)
        )
        self.assertGreaterEqual(worst, 0.75)
        self.assertAlmostEqual(worst, value, delta=1e-6)
