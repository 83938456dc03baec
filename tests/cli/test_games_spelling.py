"""A slip of spelling in a game or a swarm never changes an answer silently."""

import re

from harness import ROOT, CliTest

COURIER = (ROOT / "models" / "courier.game").read_text()
MATRIX = """\
Transition
0 go|x,go|y
0 *
Name_State
s0 s1
Initial_State
s0
Atomic_propositions
p
Labelling
0
1
Number_of_agents
2
"""
SPACES = "\u00a0\u2009\u202f\u3000\u2028"
INVISIBLE = "\u200b\u200d\u200e\u2060\u00ad\ufeff\U000e0041\x01\x1b\x7f"


class Spelling(CliTest):
    def refuse(self, text, *args):
        return self.leeway("check", self.write("g.txt", text), *args, exit=2).stderr

    def budgets(self, text):
        return self.check(self.write("g.txt", text), "<1><t,f>F delivered")["minimal"]

    def test_a_special_character_is_named_wherever_it_stands(self):
        for text in COURIER, MATRIX:
            start = text.index("\ngame") if text is COURIER else 1
            places = [edge.start() for edge in re.finditer(r"\b", text) if edge.start() > start]
            for i, at in enumerate(places):
                stray = (SPACES + INVISIBLE)[i % len(SPACES + INVISIBLE)]
                line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
                with self.subTest(line=line, column=column):
                    message = self.refuse(text[:at] + stray + text[at:], "-p", "true")
                    self.assertIn(f":{line}:{column}: ", message)
                    self.assertIn(f"U+{ord(stray):04X}", message)

    def test_comments_and_quoted_names_may_have_them(self):
        text = COURIER.replace("drive", '"dri\u200cve\u00a0#1"').replace("*", "* # a\u00a0b")
        self.assertEqual(self.budgets(f"# {INVISIBLE}\n{text}"), [[4, 5], [5, 2], [9, 0]])

    def test_an_action_that_looks_like_another_is_refused(self):
        for first, second, cause in [
            ("drive", "Drive", "letter case"),
            ("été", "ÉTÉ", "letter case"),
            ("café", "cafe\u0301", "U+00E9"),
            ("drive", "dr\u0456ve", "U+0456"),
            ("drive", "\uff44rive", "U+FF44"),
            ("fly", "\ufb02y", "U+FB02"),
            ("drive", "drive\ufe0f", "U+FE0F"),
            ("drive", "drive\u3164", "U+3164"),
            ("drive", "\u201cdrive\u201d", "U+201C"),
            ("u-turn", "u\u2011turn", "U+2011"),
            ("IDLE", "idle", "letter case"),
            ("I", "Idle", "letter case"),
        ]:
            with self.subTest(second):
                lines = COURIER.replace("drive, jam", f"{second}, jam").replace(
                    "drive, c", f"{first}, c"
                )
                matrix = MATRIX.replace("go|x,go|y", f"{first}|x,{second}|y")
                for text, place in (lines, "12:18"), (matrix, f"2:{len(first) + 6}"):
                    message = self.refuse(text, "-p", "true")
                    self.assertIn(f":{place}: ", message)
                    self.assertIn(cause, message)

    def test_quotes_do_not_hide_a_slip(self):
        for slip, cause in ('"drive "', "U+0020"), ('"dri\u200bve"', "U+200B"):
            self.assertIn(cause, self.refuse(COURIER.replace("drive, jam", f"{slip}, jam")))

    def test_a_star_that_is_none_is_refused(self):
        self.assertIn("U+FF0A", self.refuse(COURIER.replace("drive, jam", "drive, \uff0a")))

    def test_agents_may_spell_their_actions_differently(self):
        self.assertEqual(self.budgets(COURIER.replace("jam", "Drive")), [[4, 5], [5, 2], [9, 0]])

    def test_the_case_of_other_names_is_named(self):
        for old, new in [
            ("start depot", "start Depot"),
            ("courier pays 3", "Courier pays 3"),
            ("F delivered", "F Delivered"),
            ("start depot", "start depot\nlabel Delivered: bridge"),
        ]:
            self.assertIn("letter case", self.refuse(COURIER.replace(old, new)))

    def test_a_matrix_may_declare_both_cases_but_is_then_not_converted(self):
        text = MATRIX.replace("\np\nLabelling\n0\n1", "\np P\nLabelling\n0 0\n1 0")
        self.assertIs(self.check(self.write("g.txt", text), "<1>F p && !<1>F P")["value"], True)
        self.assertIn("letter case", self.leeway("new", "--game", "--from", "g.txt", exit=2).stderr)

    def test_swarms_and_their_faults_refuse_the_same_slips(self):
        for model, rules, action in [
            ("relay.asf", "relay.ff", "sample"),
            ("quorum.asf", "quorum.faults", "decide"),
        ]:
            texts = {name: (ROOT / "models" / name).read_text() for name in (model, rules)}
            for name, text in texts.items():
                for slip in action.title(), f"\u00a0{action}", f"{action}\u200b":
                    with self.subTest(name=name, slip=slip):
                        for other in texts:
                            self.write(other, texts[other])
                        self.write(name, slip.join(text.rsplit(action, 1)))
                        done = self.leeway("info", model, "--faults", rules, "--agents", 2, exit=2)
                        self.assertRegex(done.stderr, rf"{name}:\d+:\d+: .*(U\+|mean '{action}')")
