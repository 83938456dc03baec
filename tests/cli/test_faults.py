"""Swarms with faults: properties, rules, every size and studies."""

import json
import os

from harness import ROOT, CliTest

MODELS = ROOT / "models"
TRAINS = MODELS / "train-gate.asf"
QUORUM = MODELS / "quorum.asf"
VOTING = ("--faults", MODELS / "quorum.faults")
EXCLUSION = "A [ G count(pos=2)<=1 ]"
ACCEPTED = 'A [ F "accepted" ]'
LISTS = "asynchronous = {go} agentEnvironment = {tell} globalSynchronous = {}\n"


def swarm(agent, environment=""):
    return (
        f"{LISTS}agent module M {agent} endmodule\nenvironment module V {environment} endmodule\n"
    )


class FaultTest(CliTest):
    def value(self, model, prop, *args):
        return self.check(model, prop, *args)["value"]

    def text(self, model, prop, *args):
        return self.leeway("check", model, "-p", prop, *args).stdout

    def rules(self, text):
        return "--faults", self.write("m.faults", f"FaultInjection\n{text}\nend FaultInjection")


class GivenSizes(FaultTest):
    def test_the_quota_decides(self):
        for agents, faulty, holds in ((7, 2, True), (6, 2, False), (4, "1/4", True)):
            args = (*VOTING, "--agents", agents, "--faulty", faulty)
            self.assertIs(self.value(QUORUM, ACCEPTED, *args), holds)

    def test_info_gives_the_size_of_the_plain_product(self):
        done = self.leeway("info", QUORUM, *VOTING, "--agents", 7, "--faulty", 2, "--json")
        info = json.loads(done.stdout)
        self.assertEqual((info["states"], info["counted_states"]), (71283, 226))

    def test_a_counterexample_is_nested_as_the_property_is(self):
        prop = "forall i:Voter, j:Voter . A [ G (injected_i => A [ F K(j, faulty_i) ]) ]"
        self.assertIs(self.value(QUORUM, prop, *VOTING, "--agents", 2, "--faulty", 1), True)
        text = self.text(QUORUM, prop, *VOTING, "--agents", 3, "--faulty", 1)
        self.assertRegex(
            text, r"(?s)injected_i is true.*cycle is fair.*j cannot tell.*faulty_i is false"
        )

    def test_indices_are_distinct(self):
        prop = "forall i:Priority, j:Priority . A [ G false ]"
        self.assertIn("vacuously", self.text(TRAINS, prop, "--agents", "1,2"))
        self.assertIs(self.value(TRAINS, prop, "--agents", "2,1"), False)

    def test_counts_are_exact(self):
        self.assertIs(self.value(QUORUM, "0.1*count(true)=3", "--agents", 30), True)
        prop = "(count(true)>2 <=> count(yes)!=2) & (count(yes)=0 ? false : -count(yes)<0)"
        self.assertIs(self.value(QUORUM, prop, "--agents", 2), True)

    def test_booleans_and_constants_in_rules(self):
        model = self.write("m.asf", swarm("b : bool; x : [0..3]; [go] x=0 -> (x'=1);"))
        self.assertIs(self.value(model, "A [ G count(b)=0 ]", *self.rules("invert(b);")), False)
        self.assertIs(self.value(model, "A [ G count(b)=0 ]", *self.rules("stuck(b);")), True)
        rules = self.write(
            "c.faults", "const int v=2; FaultInjection update(x,v); end FaultInjection"
        )
        args = (model, "A [ G count(x=3)=0 ]", "--faults", rules)
        self.assertIs(self.value(*args), True)
        self.assertIs(self.value(*args, "--const", "v=3"), False)

    def test_modules_with_many_local_states(self):
        model = self.write("m.asf", swarm("x : [0..9999]; [go] x<5000 -> (x'=x+1);"))
        self.assertIs(self.value(model, "A [ F count(x=5000)=1 ]", "--agents", 1), True)

    def test_a_file_of_properties(self):
        text = 'const int most = 1;\r\n"safe": A [ G count(pos=2)<=most ];\r\nA [ G "green" ]'
        done = self.leeway("check", TRAINS, self.write("p.props", "\ufeff" + text), "--json")
        self.assertEqual([r["value"] for r in json.loads(done.stdout)["results"]], [True, False])

    def test_memory_is_honoured(self):
        args = (*VOTING, "--agents", 300, "--faulty", 300, "--memory", "8M")
        self.assertIn("memory", self.leeway("check", QUORUM, "-p", ACCEPTED, *args, exit=3).stderr)


class EverySize(FaultTest):
    def test_true_has_a_proof_and_false_an_instance(self):
        self.assertIn("by counting up to 1:", self.text(TRAINS, EXCLUSION))
        self.assertIn("state equation: 302", self.text(QUORUM, ACCEPTED, *VOTING))
        text = self.text(QUORUM, "A [ G count(stage=2 & !yes)<3 ]", *VOTING, "--faulty", 3)
        self.assertIn("It fails for 8 agents, at most 3 faulty", text)

    def test_a_failure_near_the_start_of_a_huge_instance(self):
        args = (MODELS / "alpha.asf", "A [ G count(injected)=0 ]", "--faults")
        text = self.text(*args, MODELS / "alpha.faults")
        self.assertIn("It fails for 3 agents, at most 1 faulty: at least", text)

    def test_flags_that_are_not_read_do_not_stand_in_the_way_of_a_proof(self):
        prop = "forall i:Priority, j:Normal . A [ G (pos_i=2 => K(i, pos_j!=2)) ]"
        rules = self.rules("up(Priority.pos) on p_approach; replace(Normal.pos, 0, 1) on n_exit;")
        self.assertIs(self.value(TRAINS, prop, *rules, "--faulty", "1/3"), True)

    def test_flags_that_are_read_are_kept(self):
        """Each fails only in a swarm that is too large to be checked before a proof is tried."""
        model = self.write("m.asf", swarm("x : [0..2]; [go] x=0 -> (x'=1);"))
        args = (*self.rules("up(x);"), "--faulty", "1/20")
        for prop in (
            "A [ G count(injected)=0 ]",
            "A [ G (count(faulty)=0 | count(!faulty)=0) ]",
            "forall i:M . A [ G !injected_i ]",
            "forall i:M . A [ G !faulty_i ]",
        ):
            with self.subTest(prop):
                self.assertIs(self.value(model, prop, *args), False)

    def test_counts_that_grow_together_are_compared_without_the_equation(self):
        text = self.text(QUORUM, 'A [ G ("accepted" => count(heard=1)=count(true)) ]')
        self.assertIn("by counting up to 0:", text)
        model = self.write("m.asf", swarm("b : bool; [go] !b -> (b'=true);"))
        for others in 0, 4, 5:
            prop = f"A [ G {'count(false) + ' * others} 2*count(b) <= count(true) + 20 ]"
            self.assertIn("It fails for 21 agents", self.text(model, prop))

    def test_the_equation_settles_a_premise_on_counts(self):
        prop = 'A [ G (4*count(faulty)<=count(true) => !"rejected") ]'
        self.assertIs(self.value(QUORUM, prop, *VOTING, "--faulty", "1/1"), True)

    def test_the_proof_of_one_condition_does_not_serve_another(self):
        model = self.write("m.asf", swarm("x : [0..2]; [go] x=0 -> (x'=1);"))
        prop = "A [ G 4*count(faulty)<=count(true) ] & A [ G count(faulty)<=8 ]"
        text = self.text(model, prop, *self.rules("up(x);"), "--faulty", "1/4")
        self.assertIn("It fails for 36 agents", text)

    def test_leaving_a_range_is_an_error_at_the_size_that_does(self):
        model = self.write(
            "m.asf",
            swarm("b : bool; [tell] !b -> (b'=true);", "n : [0..2]; [tell] true -> (n'=n+1);"),
        )
        self.assertIs(self.value(model, "A [ G true ]", "--agents", 2), True)
        done = self.leeway("check", model, "-p", "A [ G true ]", exit=2)
        self.assertRegex(done.stderr, r"m.asf:3:.*n would be 3.*with 3 agents")

    def test_z3_is_loaded_only_for_the_equation(self):
        self.write("lib/" + os.environ.get("Z3_SONAME", "libz3.so.4"), "not a library")
        env = {**os.environ, "LD_LIBRARY_PATH": str(self.dir / "lib")}
        self.leeway("check", TRAINS, "-p", EXCLUSION, env=env)
        self.leeway("check", QUORUM, "-p", ACCEPTED, *VOTING, "--agents", 9, env=env)
        done = self.leeway("check", QUORUM, "-p", ACCEPTED, *VOTING, env=env, exit=4)
        self.assertIn("needs the Z3 library", done.stderr)


class Mistakes(FaultTest):
    def test_properties(self):
        for prop, cause in (
            ('!A [ G "green" ]', "can't be negated"),
            ('A [ F "green" ] => "green"', "can't be negated"),
            ('A [ X "green" ]', "one of G a"),
            ('A [ G F "green" ]', "an A of its own"),
            ('A [ F<=3 "green" ]', "no bounds"),
            ('A [ G E [ F "green" ] ]', "no E"),
            ("A [ G pos=0 ]", "inside count"),
            ("A [ G pos_i=0 ]", "'i' is no index"),
            ("forall i:Normal . K(j, true)", "'j' is no index"),
            ("forall i:Normal, i:Normal . true", "already an index"),
            ("forall i:Norml . true", "did you mean 'Normal'"),
            ("forall i:Normal . poz_i=0", "did you mean 'pos'"),
            ('forall i:Normal . "firstsCollide"', "by its number"),
            ("count(pos=1)*count(pos=2)=0", "not linear"),
            ("count(count(true)=0)=0", "contain another"),
            ("count(green_E)=0", "only read the agent"),
            ("count(pos)=0", "but pos is an int"),
            ("count(true)/0=0", "divides by zero"),
        ):
            with self.subTest(prop):
                self.assertIn(cause, self.leeway("check", TRAINS, "-p", prop, exit=2).stderr)

    def test_rules(self):
        for rule, cause in (
            ("invert(pos);", "needs a Boolean"),
            ("up(locked);", "needs an integer"),
            ("stuk(pos);", "did you mean 'stuck'"),
            ("stuck(green);", "write green_E"),
            ("stuck(Normal.speed);", "no variable 'speed'"),
            ("stuck(pos) on leave;", "the action 'leave'"),
            ("update(locked, 1);", "must be"),
            ("replace(pos, 1);", "a value"),
            ("ratio=0;", "from 1"),
        ):
            with self.subTest(rule):
                done = self.leeway("check", TRAINS, "-p", EXCLUSION, *self.rules(rule), exit=2)
                self.assertRegex(done.stderr, rf"m.faults:2:\d+.*{cause}")

    def test_flags(self):
        for flag, value, cause in (
            ("--agents", "0,1", "at least one agent of Priority"),
            ("--agents", "abstract", "with probabilities"),
            ("--faulty", "1/0", "at least 1"),
            ("--faulty", "0.25", "1/L"),
        ):
            with self.subTest(value):
                done = self.leeway("check", TRAINS, "-p", EXCLUSION, flag, value, exit=2)
                self.assertIn(cause, done.stderr)


class Studies(FaultTest):
    def frontier(self, statements, *columns, model=QUORUM):
        study = self.write("s.lattice", f'model "{model}";\n{statements}')
        self.summary = self.leeway("frontier", study, "-o", "out", "--no-plots").stdout
        return [tuple(row[c] for c in columns) for row in self.table("out/frontier.csv")]

    def test_the_least_ratio(self):
        study = ROOT / "lattices" / "quorum.lattice"
        self.leeway("frontier", study, "-o", "out", "--no-plots")
        (row,) = self.table("out/frontier.csv")
        self.assertEqual((row["lambda"], row["basis"]), ("4", "proved"))
        self.assertIn(
            "fails for 3 agents", self.leeway("explain", study, "--at", "lambda=3").stdout
        )

    def test_more_faulty_agents_are_stronger_and_sizes_have_no_order(self):
        found = self.frontier(
            f'faults "{VOTING[1]}"; scenario n in {{4, 7}}; agents n;'
            f"attribute k in 0..4; faulty k; require {ACCEPTED};",
            "n",
            "k",
        )
        self.assertEqual(found, [("4", "1"), ("7", "2")])
        self.frontier(f"attribute n in 1..2; agents n; require {ACCEPTED};", "n")
        self.assertIn("better or worse", self.summary)

    def test_sets_of_rules_are_ordered_by_inclusion(self):
        wrong, slow = VOTING[1], MODELS / "quorum-dither.faults"
        found = self.frontier(
            f'attribute modes in {{"sound": none, "both": "{wrong}" & "{slow}", "slow": "{slow}",'
            f'"wrong": "{wrong}"}}; faults modes; agents 6;'
            'attribute lambda in 1..7; faulty 1/lambda; require A [ G !"rejected" ];',
            "modes",
            "lambda",
        )
        self.assertEqual(sorted(found), [("both", "4"), ("slow", "1")])
        self.assertIn("ordered by inclusion", self.summary)

    def test_more_rules_with_fewer_faulty_agents_have_no_order(self):
        self.write("a.faults", "FaultInjection ratio=4; invert(yes); up(stage); end FaultInjection")
        self.write("b.faults", "FaultInjection ratio=1; invert(yes); end FaultInjection")
        found = self.frontier(
            'attribute modes in {"rare": "a.faults", "common": "b.faults"}; faults modes;'
            "agents 4; require A [ G count(faulty)<=1 ];",
            "modes",
        )
        self.assertEqual(found, [("rare",)])
        self.assertEqual(
            {row["verdict"] for row in self.table("out/nodes.csv")}, {"holds", "fails"}
        )

    def test_an_axis_in_a_condition(self):
        found = self.frontier(
            f'faults "{VOTING[1]}"; agents 6; faulty 1/1; attribute L in 6..1;'
            'require A [ G (L*count(faulty)<=count(true) => !"rejected") ];',
            "L",
            "basis",
        )
        self.assertEqual(found, [("4", "proved")])
        self.assertIn("loosen in one direction", self.summary)


class TooLarge(FaultTest):
    """With both rules a faulty agent's first step has 10^8 results, and with either one 10^4."""

    def setUp(self):
        super().setUp()
        module = "x : [0..9999]; done : bool; [all] !done -> (done'=true) & (x'=0); endmodule"
        self.model = self.write(
            "m.asf",
            "asynchronous = {} agentEnvironment = {} globalSynchronous = {all}\n"
            f"agent module M {module}\nenvironment module V {module}",
        )
        self.faults = self.rules("random(x_E); random(x);")

    def test_one_rule_refutes_all(self):
        for size in ("all",), (1, "--memory", "64M"):
            text = self.text(self.model, "A [ G x_1_1=0 ]", *self.faults, "--agents", *size)
            self.assertRegex(text, r"(?s)false.*fails for 1 agent,.*just one of the rules")

    def test_single_rules_prove_nothing(self):
        args = (self.model, "-p", "A [ G (x_1_1=0 | x_E=0) ]", *self.faults)
        self.assertIn("unknown", self.leeway("check", *args).stdout)
        done = self.leeway("check", *args, "--agents", 1, "--memory", "64M", exit=3)
        self.assertIn("memory", done.stderr)

    def test_an_undecided_node_settles_no_other(self):
        study = self.write(
            "s.lattice",
            'model "m.asf"; faults "m.faults"; agents all; attribute k in 0..1; faulty k;'
            "require A [ G (x_1_1=0 | x_E=0) ];",
        )
        self.leeway("frontier", study, "-o", "out", "--no-plots")
        verdicts = [row["verdict"] for row in self.table("out/nodes.csv")]
        self.assertEqual(verdicts, ["holds", "undecided"])
        (row,) = self.table("out/frontier.csv")
        self.assertEqual((row["k"], row["basis"]), ("0", "open"))
        self.assertIn("unknown", self.leeway("explain", study, "--at", "k=1").stdout)
