"""Games: the readers, formulas, least budgets and studies."""

import json
import random
from itertools import product
from operator import add, le

from harness import ROOT, CliTest

ROVER = ROOT / "models" / "rover.txt"
COURIER = ROOT / "models" / "courier.game"
MISSION = "F ((oc && rm) && <1>F ((pl || pr) && <1>F (oc && rm)))"

MATRIX = """\
Transition
II AI,AB
0 *
Name_State
s0 s1
Initial_State
s0
Costs_for_actions
II s0$0:0
AI s0$1:5
AB s0$2:3
* s1$0:0
Atomic_propositions
p q
Labelling
1 0
0 1
Number_of_agents
2
"""

LINES = """\
game
agents a, b
resources time
states here, there
start here
label p: here
label q: there
here -> there: go, wait; a pays 3
here -> here: stay, wait; a pays 1
there -> there: *
"""


def ladder(width, length):
    """A game without cycles, and the least budgets of its start."""
    dice = random.Random(width)
    lines = ["game", "agents a, b", "resources " + ", ".join(f"r{i}" for i in range(width))]
    lines += ["states s0", "label q: s0", "s0 -> s0: *"]
    fronts = [[[0] * width]]
    for state in range(1, length + 1):
        lines += [f"states s{state}"]
        budgets = []
        for lavish in range(width):
            needs = []
            for reply in "uv":
                target = max(state - dice.randint(1, 2), 0)
                cost = [dice.randrange(10) for _ in range(width)]
                cost[lavish] += 30
                lines += [f"s{state} -> s{target}: m{lavish}, {reply}; costs {str(cost)[1:-1]}"]
                needs += [[list(map(add, cost, rest)) for rest in fronts[target]]]
            budgets += [list(map(max, *pair)) for pair in product(*needs)]
        front = []
        for budget in sorted(budgets):
            if not any(all(map(le, less, budget)) for less in front):
                front.append(budget)
        fronts.append(front)
    return "\n".join([*lines, f"start s{length}"]), fronts[-1]


class Checking(CliTest):
    def minimal(self, model, formula, *args):
        return self.check(model, formula, *args)["minimal"]

    def test_the_rover_needs_one_of_two_budgets(self):
        self.assertEqual(self.minimal(ROVER, f"<1,2><t,e>{MISSION}"), [[2, 4], [5, 3]])
        self.assertIs(self.check(ROVER, f"<1,2><5,1>{MISSION}")["value"], False)
        self.assertIs(self.check(ROVER, f"<rover,mechanic><5,3>{MISSION}")["value"], True)
        self.assertEqual(self.minimal(ROVER, f"<1><t,e>{MISSION}"), [])

    def test_a_flat_cost_is_that_of_the_worst_reply(self):
        self.assertEqual(self.minimal(self.write("g.txt", MATRIX), "<1><x,y>F q"), [[2, 5]])

    def test_names_mix_with_numbers_and_constants(self):
        self.assertEqual(self.minimal(COURIER, "<1><t,2>F delivered"), [[5]])
        self.assertEqual(self.minimal(COURIER, "<1><n,n>F delivered"), [[5]])
        self.assertEqual(self.minimal(COURIER, "<1><2*t,f>F delivered", "--const", "t=2"), [[5]])
        negated = "!(<1><t,f>F delivered -> delivered)"
        self.assertEqual(self.minimal(COURIER, negated), [[4, 5], [5, 2], [9, 0]])

    def test_a_move_with_many_replies_needs_the_worst_in_each_resource(self):
        lines = ["game", "agents a, b", "resources t, e", "states s, end", "start s"]
        lines += ["label q: end", "end -> end: *"]
        for i in range(200):
            lines += [f"states m{i}", f"s -> m{i}: go, r{i}"]
            lines += [f"m{i} -> end: x, y; a pays {i * 7 % 200}, {i * 13 % 200}"]
            lines += [f"m{i} -> end: z, y; a pays 0, {300 + i * 3 % 200}"]
        model = self.write("g.game", "\n".join(lines))
        costs = [(i * 7 % 200, i * 13 % 200, 300 + i * 3 % 200) for i in range(200)]
        need = [max(e if t <= time else other for t, e, other in costs) for time in range(200)]
        least = [[t, e] for t, e in enumerate(need) if t == 0 or e < need[t - 1]]
        self.assertEqual(self.minimal(model, "<a><t,e>F q"), least)

    def test_wide_fronts_are_those_of_a_plain_recursion(self):
        for width, length in (2, 16), (3, 6), (4, 3):
            with self.subTest(width=width):
                text, front = ladder(width, length)
                names = ",".join(f"r{i}" for i in range(width))
                self.assertGreater(len(front), 15)
                self.assertEqual(
                    self.minimal(self.write("g.game", text), f"<a><{names}>F q"), front
                )

    def test_budgets_that_the_start_cannot_use_are_not_sought(self):
        """The first state of the chain has 2^40 least budgets."""
        lines = ["game", "agents a", "resources t, e", "states s, c0", "start s", "label q: c0"]
        lines += ["c0 -> c0: *"]
        for i in range(1, 41):
            lines += [f"states c{i}", f"c{i} -> c{i - 1}: x; costs {2**i}, 0"]
            lines += [f"c{i} -> c{i - 1}: y; costs 0, {2**i}"]
        for cost, detour in (2**50, ""), (0, "s -> c40: stray"):
            moves = [f"s -> c0: go; costs {cost}, {cost}", detour]
            model = self.write("g.game", "\n".join(lines + moves))
            self.assertEqual(self.minimal(model, "<a><t,e>F q", "--memory", "64M"), [[cost, cost]])

    def test_huge_costs_and_bounds_are_exact(self):
        model = self.write("g.game", LINES.replace("pays 3", f"pays {2**62 + 1}"))
        self.assertEqual(self.minimal(model, "<a><t>F q"), [[2**62 + 1]])
        self.assertIs(self.check(model, f"<a><{2**62}>F q")["value"], False)
        self.assertIs(self.check(model, f"<a><{2**63 - 1}>G p")["value"], False)

    def test_a_star_is_each_action_of_one_agent(self):
        refusal = MATRIX.replace("II AI,AB", "*N AI,BI").replace("II s0$0:0", "*N s0$0:1")
        model = self.write("g.txt", refusal.replace("AB s0", "BI s0"))
        self.assertIs(self.check(model, "<1>X q")["value"], False)
        self.assertIs(self.check(model, "<1>X p")["value"], False)
        self.assertEqual(self.minimal(model, "<2><x,y>X p"), [[0, 1]])
        self.assertEqual(self.minimal(model, "<1,2><x,y>X q"), [[1, 5], [2, 3]])
        self.leeway("new", "--game", "copy.game", "--from", model)
        self.assertIs(self.check("copy.game", "<1>X q")["value"], False)

    def test_a_star_is_the_only_action_of_an_agent_without_a_named_one(self):
        model = self.write("g.game", LINES.replace(", wait", ", *"))
        self.assertEqual(self.minimal(model, "<a><t>F q"), [[3]])
        self.assertIs(self.check(model, "<b>F q")["value"], False)

    def test_stars_that_stand_for_too_many_moves_are_refused(self):
        lines = ["game", "agents " + ", ".join(f"a{i}" for i in range(40)), "states s", "start s"]
        lines += ["s -> s: x" + f", {action}" * 39 for action in "xy*"]
        self.leeway("check", self.write("g.game", "\n".join(lines)), "-p", "true", exit=3)

    def test_precedence(self):
        model = self.write("g.game", LINES)
        for formula, truth in {
            "<1>F q && p": True,
            "<1>F (q && p)": False,
            "<1> p U q && p": True,
            "<1>(p U q && p)": False,
            "<1> q || p U q": True,
            "<1>(q || p) U q": True,
            "false -> false -> false": True,
            "!p || p && q": False,
            "not q and <1>eventually q implies <1>always p": True,
            "<1> <1>X q until q": True,
        }.items():
            with self.subTest(formula):
                self.assertIs(self.check(model, formula)["value"], truth)

    def test_formula_files_and_goals(self):
        formulas = self.write("f.txt", "# two\nFirst: <1>F // soon\n  delivered;\n<2>G delivered;")
        results = json.loads(self.leeway("check", COURIER, formulas, "--json").stdout)["results"]
        self.assertEqual([r["property"] for r in results], ["<1>F delivered", "<2>G delivered"])
        self.assertEqual([r["value"] for r in results], [True, False])
        self.assertIn("(4,5), (5,2), (9,0)", self.leeway("check", COURIER).stdout)
        self.assertIn("no goal", self.leeway("check", ROVER, exit=2).stderr)

    def test_files_as_editors_save_them(self):
        for text, formula in (MATRIX, "<1><x,y>F q"), (LINES, "<1><x>F q"):
            expected = self.minimal(self.write("clean", text), formula)
            for saved in (
                "\ufeff" + text.replace("\n", "\r\n"),
                text.replace("\n", "\r"),
                "// été\n" + text.replace(" ", "\t").replace("s1", "é").rstrip(),
            ):
                self.assertEqual(self.minimal(self.write("saved", saved), formula), expected)

    def test_long_rows_and_stray_commas(self):
        size = 600
        rows = [
            " ".join("A," if t == s * 2 % size + 1 else "0" for t in range(size))
            for s in range(size)
        ]
        lines = ["Transition", *rows, "Name_State", *(f"s{s}" for s in range(size))]
        lines += ["Initial_State", "s0", "Atomic_propositions", "p", "Labelling"]
        lines += ["1" if s == 511 else "0" for s in range(size)] + ["Number_of_agents", "1"]
        for end in "\n", "\r":
            model = self.write("g.txt", end.join(lines))
            self.assertIs(self.check(model, "<1>X " * 9 + "p")["value"], True)

    def test_info_counts_what_is_reachable(self):
        model = self.write("g.game", LINES + "states lost\nlost -> here: *\n")
        info = json.loads(self.leeway("info", model, "--json").stdout)
        self.assertEqual((info["states"], info["choices"], info["transitions"]), (2, 3, 3))


class Refusing(CliTest):
    def refuse(self, text, formula, *words, exit=2):
        self.write("g", text)
        message = self.leeway("check", "g", "-p", formula, exit=exit).stderr
        for word in words:
            self.assertIn(word, message)

    def test_faulty_matrices(self):
        for old, new, *words in [
            ("0 *", "0 0", "g:3:1", "state s1 has no move"),
            ("0 *", "0 * 0", "g:3:1", "s1", "3 cells"),
            ("0 *", "II *", "g:3:1", "no cost in state s1"),
            ("AI,AB", "AI,ABC", "g:2:7", "2 agents", "s0"),
            ("s0$2:3", "s0$2", "g:11:7", "1 resources", "s0"),
            ("s0$2:3", "s0$2:-3", "g:11:9", "whole number"),
            ("s0$2:3", "s7$2:3", "g:11:4", "unknown state 's7'"),
            ("s0 s1", "s0 s0", "g:5:4", "twice"),
            ("0 1\n", "0 2\n", "g:17:3", "s1"),
            ("Initial_State\ns0\n", "", "Initial_State is missing"),
        ]:
            with self.subTest(new):
                self.refuse(MATRIX.replace(old, new), "p", *words)

    def test_faulty_lines(self):
        for old, new, *words in [
            ("-> there: go", "-> ther: go", "g:8:9", "did you mean 'there'"),
            ("go, wait", "go", "g:8:16", "2 agents", "from here"),
            ("pays 3", "pays 3, 4", "g:8:33", "1 resources"),
            ("a pays 1", "costs 1", "g:9:27", "not both"),
            ("there -> there: *\n", "", "g:4:14", "there has no move"),
            ("start here\n", "", "start STATE"),
        ]:
            with self.subTest(new):
                self.refuse(LINES.replace(old, new), "p", *words)

    def test_faulty_formulas(self):
        for formula, words in {
            "<3>F q": "no agent 3",
            "<>F q": "an agent",
            "<1><1>F q": "each of 2 resources",
            "<1><-1,2>F q": "negative",
            "<1><2*n,2>F q": "'n'",
            "<1>Fq": "needs a blank",
            "F q": "needs a coalition",
            "<1>F r": "unknown proposition 'r'",
            "(p": "')'",
        }.items():
            with self.subTest(formula):
                self.refuse(MATRIX, formula, words)
        self.leeway("check", COURIER, "--const", "tiem=3", exit=2)

    def test_what_is_not_supported(self):
        self.refuse(MATRIX + "Clocks\nx\n", "p", "g:20:1", "Clocks", exit=3)
        self.refuse(MATRIX, "!<1><x,y>F q", "negation", exit=3)
        self.refuse(MATRIX, "<1>X <1><x,y>F q", "study", exit=3)
        self.refuse(MATRIX, "!" * 5000 + "p", "limit", exit=3)
        self.refuse(MATRIX, f"<1><{2**63},1>F q", "limit", exit=3)
        dear = LINES.replace("pays 3", f"pays {2**62}; b pays {2**62}")
        self.refuse(dear, "<1,2><t>F q", "limit", exit=3)


class Studies(CliTest):
    def study(self, body, command="frontier", exit=0):
        self.write("courier.game", COURIER.read_text())
        self.write("s.lattice", f'model "courier.game";\n{body}')
        return self.leeway(command, "s.lattice", "-o", "out", "--no-plots", exit=exit)

    def frontier(self, *axes):
        return sorted(tuple(int(row[a]) for a in axes) for row in self.table("out/frontier.csv"))

    def test_the_rover(self):
        for command in "sweep", "frontier":
            self.leeway(command, ROOT / "lattices" / "rover.lattice", "-o", "out", "--no-plots")
            self.assertEqual(self.frontier("time", "energy"), [(2, 4), (5, 3)])
        self.assertEqual({row["basis"] for row in self.table("out/frontier.csv")}, {"proved"})
        self.assertLess(len(self.table("out/nodes.csv")), 40)

    def test_the_direction_is_proved_whatever_the_listing(self):
        self.study(
            "attribute t in 1000000..0; attribute saved in 0..6; const f = 6 - saved;\n"
            "require <courier><t,f>F delivered;"
        )
        self.assertEqual(self.frontier("t", "saved"), [(4, 1), (5, 4), (9, 6)])

    def test_a_negation_reverses_it(self):
        self.study("attribute t in 0..20; require !<1><t,0>F delivered;")
        self.assertEqual(self.frontier("t"), [(8,)])

    def test_an_axis_that_pulls_both_ways_is_not_inferred_along(self):
        self.study("attribute t in 0..7; require <1><t,7-t>F delivered;")
        holding = [row["t"] for row in self.table("out/nodes.csv") if row["verdict"] == "holds"]
        self.assertEqual(holding, ["5"])

    def test_bounds_of_inner_operators(self):
        self.study(
            "attribute a in 0..9; attribute b in 0..9;\nrequire <1><a,9>X <1><b,0>F delivered;"
        )
        self.assertEqual(self.frontier("a", "b"), [(3, 5)])

    def test_starts(self):
        self.study("attribute t in 0..9; start delivered; require <1><t,0>F delivered;")
        self.assertEqual(self.frontier("t"), [(0,)])
        self.study("attribute t in 0..9; start true; require <1><t,0>F delivered;")
        self.assertEqual(self.frontier("t"), [(9,)])

    def test_a_node_holds_by_one_strategy(self):
        two = "attribute t in 0..9; require <1><t,9>F delivered && <1><9,t>F delivered;"
        self.assertIn("several strategies", self.study(two, exit=3).stderr)
        untold = "attribute n in 7..9; forall t in 0..7; require <1><t,n-t>F delivered;"
        self.assertIn("is the hardest", self.study(untold, exit=3).stderr)

    def test_faulty_studies(self):
        for body, words, code in [
            ("attribute t in 0..9; require <1><1,1>F delivered;", "'t'", 2),
            ("attribute t in 0..9; require <1><t,f>F delivered;", "s.lattice:2:36", 2),
            ("attribute t in 0..9; start false; require <1><t,1>F delivered;", "start", 2),
            ("attribute t in 0..9 keep t>1; require <1><t,1>F delivered;", "keep", 3),
        ]:
            with self.subTest(body):
                self.assertIn(words, self.study(body, exit=code).stderr)
