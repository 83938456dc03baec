"""Slippery floors, on which a controller can linger for very many steps."""

import json
import random
import re
from decimal import Decimal, localcontext

from harness import ROOT, CliTest

FLOOR = ROOT / "bench" / "models" / "floor.prism"
MOVES = [(1, 0), (-1, 0), (0, 1), (0, -1)]

# A property, whether the robot starts again, its direction, and what a step in a cell earns.
QUESTIONS = [
    ("Pmax=? [ F goal ]", False, max, "goal"),
    ("Pmin=? [ F hole ]", False, min, "hole"),
    ("Smax=? [ goal ]", False, max, "goal"),
    ("Smax=? [ goal ]", True, max, "goal"),
    ("Smin=? [ hole ]", True, min, "hole"),
    ('R{"steps"}min=? [ F !live ]', False, min, "live"),
    ('R{"steps"}max=? [ F !live ]', False, max, "live"),
]

# A robot that must turn before it moves. Turning leads to states of exactly equal value.
HEADING = """mdp
const int N = 49;
formula pit = mod(x*x*7 + y*y*3 + x*y + 5*y, 101) < 15 & x+y > 2 & x+y < 2*N-2;
formula live = !pit & !(x=N & y=N);
formula dx = h=0 ? 1 : h=2 ? -1 : 0;
formula dy = h=1 ? 1 : h=3 ? -1 : 0;
module robot
    x : [0..N];
    y : [0..N];
    h : [0..3];
    [] live -> 0.8 : (x'=max(0,min(N,x+dx))) & (y'=max(0,min(N,y+dy)))
             + 0.1 : (x'=max(0,min(N,x+dy))) & (y'=max(0,min(N,y+dx)))
             + 0.1 : (x'=max(0,min(N,x-dy))) & (y'=max(0,min(N,y-dx)));
    [] live -> 0.9 : (h'=mod(h+1,4)) + 0.099 : true
             + 0.001 : (x'=max(0,min(N,x+dx))) & (y'=max(0,min(N,y+dy)));
    [] live -> 0.9 : (h'=mod(h+3,4)) + 0.099 : true
             + 0.001 : (x'=max(0,min(N,x+dx))) & (y'=max(0,min(N,y+dy)));
    [] !live -> true;
endmodule
"""


def draw_floor(draw, size):
    return {
        "N": size,
        "holes": draw.choice([2, 5, 10, 15, 20]),
        "slip": draw.choice(["0.001", "0.02", "0.1", "0.333"]),
        "wind": draw.choice(["0", "0", "0.01", "0.3"]),
        "waits": draw.choice(["false", "true"]),
        "seed": draw.randrange(1000),
    }


def kind_of(floor, x, y):
    n = floor["N"]
    scatter = (x * x * 31 + y * y * 17 + x * y * 13 + x * 7 + floor["seed"]) % 1009
    if scatter * ((x + 3 * y + 5) % 97) % 100 < floor["holes"] and 1 < x + y < 2 * n - 1:
        return "hole"
    return "goal" if x == y == n else "live"


def choices_of(floor, restarts, x, y):
    """Each is a list of probabilities and cells."""
    if kind_of(floor, x, y) != "live":
        return [[(1, (0, 0) if restarts else (x, y))]]

    def cell(dx, dy):
        return min(max(x + dx, 0), floor["N"]), min(max(y + dy, 0), floor["N"])

    slip, wind = Decimal(floor["slip"]), Decimal(floor["wind"])
    ahead, aside, gust = (1 - wind) * (1 - 2 * slip), (1 - wind) * slip, (wind, cell(-1, 0))
    moves = [
        [(ahead, cell(dx, dy)), (aside, cell(dy, dx)), (aside, cell(-dy, -dx)), gust]
        for dx, dy in MOVES
    ]
    return moves + [[(1 - wind, (x, y)), gust]] * (floor["waits"] == "true")


def evaluate(policy, rewards, discount):
    """Gaussian elimination."""
    rows = {cell: {} for cell in policy}
    for cell, choice in policy.items():
        for p, target in choice:
            rows[cell][target] = rows[cell].get(target, 0) + discount * p
    sums, order = dict(rewards), sorted(policy, reverse=True)
    for place, pivot in enumerate(order):
        rest = 1 - rows[pivot].pop(pivot, 0)
        rows[pivot] = {target: p / rest for target, p in rows[pivot].items()}
        sums[pivot] /= rest
        for cell in order[place + 1 :]:
            if share := rows[cell].pop(pivot, 0):
                sums[cell] += share * sums[pivot]
                for target, p in rows[pivot].items():
                    rows[cell][target] = rows[cell].get(target, 0) + share * p
    for pivot in reversed(order):
        sums[pivot] += sum(p * sums[target] for target, p in rows[pivot].items())
    return sums


def naive_value(floor, restarts, best, earning):
    """Policy iteration with a discount of 1e-150, in 400 digits. It shares nothing with leeway."""
    with localcontext(prec=400):
        cells = [(x, y) for x in range(floor["N"] + 1) for y in range(floor["N"] + 1)]
        loss = Decimal("1e-150")
        unit = Decimal(1) if earning == "live" else loss
        rewards = {cell: unit * (kind_of(floor, *cell) == earning) for cell in cells}
        choices = {cell: choices_of(floor, restarts, *cell) for cell in cells}
        policy = {cell: choices[cell][0] for cell in cells}
        while True:
            values, changed = evaluate(policy, rewards, 1 - loss), False

            def worth(choice, values=values):
                return sum(p * values[target] for p, target in choice)

            for cell in cells:
                choice = best(choices[cell], key=worth)
                if abs(worth(choice) - worth(policy[cell])) > values[cell] / 10**240 + loss**2:
                    policy[cell], changed = choice, True
            if not changed:
                return float(values[0, 0])


class Floors(CliTest):
    def check(self, model, prop, *options):
        """The result, and each method's effort."""
        done = self.leeway("check", model, "-p", prop, *options, "--json", "--stats")
        rows = re.findall(r"^(\S.*?) +\d+ +(\d+) +[\d.]+$", done.stderr, re.M)
        return json.loads(done.stdout)["results"][0], {name: int(effort) for name, effort in rows}

    def solve(self, floor, prop, restarts):
        constants = {**floor, "restarts": str(restarts).lower()}
        listed = ",".join(f"{name}={value}" for name, value in constants.items())
        return self.check(FLOOR, prop, "--const", listed)

    def test_bounds_hold_the_value_of_a_naive_solver(self):
        for seed in range(35):
            floor = draw_floor(random.Random(seed), 7 + seed % 3)
            prop, restarts, best, earning = QUESTIONS[seed % len(QUESTIONS)]
            with self.subTest(floor=floor, prop=prop, restarts=restarts):
                result, _ = self.solve(floor, prop, restarts)
                value = naive_value(floor, restarts, best, earning)
                if result["value"] == "inf":
                    self.assertGreater(value, 1e100)
                    continue
                self.assertLessEqual(result["lower"], value * (1 + 1e-15))
                self.assertLessEqual(value, result["upper"] * (1 + 1e-15) + 1e-100)
                self.assertLessEqual(result["upper"], result["lower"] * (1 + 1e-6))

    def test_a_hazard_that_fades_below_the_doubles(self):
        text = FLOOR.read_text().replace(
            "const double wind = 0;", "formula wind = pow(0.5, 9+x*x);"
        )
        model = self.write("fading.prism", text)
        values = []
        for prop in ("Pmax=? [ F goal ]", "Pmin=? [ G !goal ]"):
            options = ["--const", "N=50,holes=15,slip=0.1", "--json", "--stats"]
            done = self.leeway("check", model, "-p", prop, *options)
            self.assertNotIn("rationals", done.stderr)
            values.append(json.loads(done.stdout)["results"][0]["value"])
        self.assertAlmostEqual(sum(values), 1, delta=1e-6)

    def test_a_battery_does_not_make_elimination_dense(self):
        moves = [
            f"[] b>0 & !goal -> 0.9 : ({u}'=max(0,min(N,{u}{step}))) & (b'=b-1)"
            f" + 0.05 : ({v}'=max(0,{v}-1)) & (b'=b-1) + 0.05 : ({v}'=min(N,{v}+1)) & (b'=b-1);"
            for u, v in ("xy", "yx")
            for step in ("+1", "-1")
        ]
        model = self.write(
            "battery.prism",
            "mdp const N = 19; formula goal = x=N & y=N;"
            f"module robot x : [0..N]; y : [0..N]; b : [0..24] init 24; {' '.join(moves)}"
            "[] mod(x,6)=0 & mod(y,6)=0 -> 0.9 : (b'=min(24,b+3)) + 0.1 : true; endmodule",
        )
        result, efforts = self.check(model, "Pmax=? [ F goal ]")
        self.assertAlmostEqual(result["value"], 1, delta=1e-6)
        self.assertLess(efforts["policy iteration"], 200_000_000)

    def test_the_worst_return_with_a_prize_at_the_goal(self):
        score = 'rewards "score" live : -1; [north] x=N & y=N-1 : 100; endrewards'
        text = FLOOR.read_text() + score
        model, options = (
            self.write("score.prism", text),
            ["--const", "N=30,holes=5,slip=0.1,wind=0.01"],
        )
        result, efforts = self.check(model, 'R{"score"}min=? [ F !live ]', *options)
        steps, plain = self.check(model, 'R{"steps"}max=? [ F !live ]', *options)
        self.assertAlmostEqual(result["value"] / steps["value"], -1, delta=2e-6)
        self.assertLess(sum(efforts.values()), 3 * sum(plain.values()))

    def test_the_graph_shows_a_loss_without_limit(self):
        score = 'rewards "score" live : -1; [east] x=5 & y=5 : 1.5; endrewards'
        model = self.write("score.prism", FLOOR.read_text() + score)
        options = ["--const", "N=30,holes=5,slip=0.1"]
        result, efforts = self.check(model, 'R{"score"}min=? [ F !live ]', *options)
        self.assertEqual(result["value"], "-inf")
        self.assertLess(sum(efforts.values()), 3_000_000)

    def test_equal_values_do_not_keep_refinement_going(self):
        model = self.write("heading.prism", HEADING)
        done = self.leeway("check", model, "-p", "Pmin=? [ F pit ]", "--stats")
        self.assertLess(int(re.findall(r"iterative refinement +(\d+)", done.stderr)[0]), 40)

    def test_policies_do_not_cycle_where_runs_outlast_the_doubles(self):
        floor = {"N": 99, "holes": 2, "slip": "0.1"}
        for prop in ("Pmin=? [ F hole ]", "Smax=? [ goal ]"):
            result, efforts = self.solve(floor, prop, False)
            self.assertAlmostEqual(result["upper"] / result["lower"], 1, delta=1e-6)
            self.assertLess(efforts["policy iteration"], 1_500_000_000)

    def test_effort_is_bounded_however_long_runs_linger(self):
        for seed in range(42):
            floor = draw_floor(random.Random(seed), 30 + seed % 11)
            prop, restarts, _, _ = QUESTIONS[seed % len(QUESTIONS)]
            with self.subTest(floor=floor, prop=prop, restarts=restarts):
                _, efforts = self.solve(floor, prop, restarts)
                self.assertIn("state-space exploration", efforts)
                self.assertIn("graph analysis", efforts)
                self.assertNotIn("policy iteration in rationals", efforts)
                self.assertLess(sum(efforts.values()), 150_000 * floor["N"] ** 2)
