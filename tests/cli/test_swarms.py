"""Probabilistic swarms: the readers, given sizes, the abstract model, all sizes and studies."""

import json
from math import comb

from harness import ROOT, CliTest

FORAGING = ROOT / "models" / "foraging.asf"
RELAY = ROOT / "models" / "relay.asf"
PITFALLS = ROOT / "tests" / "cli" / "swarms"

BELL = """\
asynchronous = {rest}
agentEnvironment = {ring}
globalSynchronous = {}
agent module Caller
    called : bool;
    [ring] !called -> (called'=true);
endmodule
environment module Bell
    rung : [0..40];
    [ring] rung<40 -> 0.5:(rung'=rung+1) + 0.5:true;
endmodule
label "rung" = rung_E>0;
"""

# Alone, a walker has endless local states. The environment allows only so many steps.
WALKERS = """\
asynchronous = {} agentEnvironment = {walk} globalSynchronous = {}
agent module Walker
    at : [0..5];
    [walk] true -> 0.5:(at'=at+1) + 0.5:(at'=at+1000);
endmodule
environment module Road
    used : int;
    [walk] used<STEPS -> (used'=used+1);
endmodule
"""


class Values(CliTest):
    def value(self, model, prop, agents, *args):
        return self.check(model, prop, "--agents", agents, *args)["value"]

    def info(self, model, *args):
        return json.loads(self.leeway("info", model, "--json", *args).stdout)

    def test_a_property_file_gives_the_abstract_bounds(self):
        props = FORAGING.with_suffix(".prop")
        done = self.leeway("check", FORAGING, props, "--agents", "abstract", "--json")
        values = [round(each["value"], 6) for each in json.loads(done.stdout)["results"]]
        self.assertEqual(values, [0.33, 0.6267, 0.805833, 0.902046, 0.951299])

    def test_faults_change_the_distributions(self):
        faults = "--faults", RELAY.with_suffix(".ff")
        prop = 'Pmax=? [ F<=6 "full" ]'
        self.assertAlmostEqual(self.value(RELAY, prop, "2", *faults), 0.34921992672)
        self.assertAlmostEqual(self.value(RELAY, prop, "abstract", *faults), 0.8663258016)

    def test_later_rules_override_and_all_read_the_old_state(self):
        model = self.write("walk.asf", WALKERS.replace("STEPS", "1"))
        rules = "agent (walk, at=0) -> (at'=3); (_, at=0) -> 0.25:(at'=at+4) + 0.75:true;"
        faults = "--faults", self.write("walk.ff", rules)
        self.assertAlmostEqual(self.value(model, "Pmax=? [ F at_1_1=4 ]", "1", *faults), 0.25)
        self.assertAlmostEqual(self.value(model, "Pmax=? [ F at_1_1=3 ]", "1", *faults), 0.75)

    def test_the_abstraction_is_sound_on_the_pitfalls(self):
        for name, concrete, abstract in [
            ("collision", 1, 1),
            ("shrink", 0.5625, 0.75),
            ("second-label", 0.75, 1),
            ("global-fault", 0.19, 1),
        ]:
            model, rules = PITFALLS / f"{name}.asf", PITFALLS / f"{name}.ff"
            faults = ("--faults", rules) if rules.exists() else ()
            for agents, expected in (("2", concrete), ("abstract", abstract)):
                found = self.value(model, 'Pmax=? [ F "goal" ]', agents, *faults)
                self.assertAlmostEqual(found, expected, 5, name)

    def test_info_counts_the_plain_product_and_the_counted_states(self):
        info = self.info(RELAY, "--agents", "8")
        self.assertEqual((info["states"], info["counted_states"]), (39809604, 22230))
        tracked = self.info(RELAY, "--agents", "abstract", "-p", 'Pmin=? [ F "first" ]')
        self.assertEqual(tracked["states"], 6570)
        self.assertNotIn("states", self.info(self.write("bell.asf", BELL), "--agents", "100"))

    def test_local_states_are_found_as_the_system_reaches_them(self):
        model = self.write("walk.asf", WALKERS.replace("STEPS", "60"))
        done = self.leeway(
            "check", model, "-p", "Pmax=? [ F at_1_1=30030 & used_E=60 ]", "--agents=1"
        )
        self.assertAlmostEqual(float(done.stdout.split("\n")[1].split()[0]), comb(60, 30) / 2**60)
        self.assertIn("outside its range [0..5]", done.stderr)

    def test_a_crowd_may_spread_over_many_local_states(self):
        fan = " + ".join(f"1/12:(at'={at})" for at in range(1, 13))
        text = WALKERS.replace("STEPS", "99").replace("[0..5]", "int")
        text = text.replace("[walk] true", f"[walk] at=0 -> {fan};\n[far] true")
        model = self.write("fan.asf", text.replace("{walk}", "{walk, far}"))
        self.assertEqual(self.info(model, "--agents", "9")["states"], 13**9)

    def test_threads_change_nothing(self):
        model = self.write("walk.asf", WALKERS.replace("STEPS", "19"))
        args = "check", model, "--agents", "3", "-p", "Pmax=? [ F at_1_1=5005 ]"
        one, three = (self.leeway(*args, "--threads", count) for count in (1, 3))
        self.assertEqual((one.stdout, one.stderr), (three.stdout, three.stderr))

    def test_files_may_have_a_bom_and_crlf(self):
        model = self.write("bell.asf", "\ufeff// é\r\n" + BELL.replace("\n", "\r\n").rstrip())
        self.assertAlmostEqual(self.value(model, 'Pmax=? [ F "rung" ]', "2"), 0.75)


class AllSizes(CliTest):
    def test_the_abstraction_proves_a_claim_without_a_step_bound(self):
        result = self.check(self.write("bell.asf", BELL), 'P>=0.5 [ F "rung" ]')
        self.assertIs(result["value"], True)

    def test_the_cutoff_proves_what_the_abstraction_does_not(self):
        claim = 'Pmax<=0.65 [ F<14 "deposited2" ]'
        self.assertIs(self.check(FORAGING, claim, "--agents", "abstract")["value"], False)
        self.assertIs(self.check(FORAGING, claim, "--agents", "all")["value"], True)

    def test_false_names_the_least_size(self):
        result = self.check(self.write("bell.asf", BELL), "Pmax<=0 [ F rung_E=30 ]")
        self.assertIs(result["value"], False)
        self.assertIn("--agents 30", result["details"])

    def test_the_size_of_only_tracked_agents_is_checked(self):
        model, claim = PITFALLS / "alone.asf", 'Pmax<=0.5 [ F<=3 "goal" ]'
        self.assertIs(self.check(model, claim, "--agents", "abstract")["value"], True)
        self.assertIs(self.check(model, claim, "--agents", "all")["value"], False)

    def test_sizes_where_one_type_has_only_tracked_agents_are_checked(self):
        # The jump needs a lone jumper to be quick, and three callers to have rung.
        caller = BELL[BELL.index("agent module") : BELL.index("environment module")]
        text = (PITFALLS / "alone.asf").read_text()
        text = text.replace("agentEnvironment  = {}", "agentEnvironment = {ring}")
        text = text.replace("environment module", caller + "environment module")
        text = text.replace("[ring] !called", "[jump] true -> true; [ring] !called")
        text = text.replace("[jump] ready", "n : [0..3]; [ring] n<3 -> (n'=n+1); [jump] n=3")
        result = self.check(self.write("mixed.asf", text), 'Pmax<=0.4 [ F<=5 "goal" ]')
        self.assertIs(result["value"], False)
        self.assertIn("--agents 1,3", result["details"])

    def test_what_is_neither_proved_nor_refuted_is_unknown(self):
        # Every size rings with a chance below 1, but they have no bound below 1.
        model = self.write("bell.asf", BELL.replace("rung<40", "rung<1"))
        self.assertEqual(self.check(model, 'Pmax<1 [ F "rung" ]')["value"], "unknown")

    def test_bounds_that_do_not_meet_give_a_range(self):
        text = BELL.replace("0.5:(rung'=rung+1) + 0.5", "0.001:(rung'=1) + 0.999")
        result = self.check(self.write("bell.asf", text), 'Pmax=? [ F "rung" ]')
        self.assertIsNone(result["value"])
        self.assertTrue(0.1 < result["range"][0] < result["range"][1] == 1)

    def test_bounds_that_meet_give_a_value(self):
        result = self.check(RELAY, 'Pmax=? [ F<=6 "full" ]', "--agents", "all")
        self.assertAlmostEqual(result["value"], 0.5353707072)
        self.assertIn("the bounds meet", result["details"])

    def test_a_random_global_step_has_no_cutoff(self):
        model = PITFALLS / "global-fault.asf"
        faults = "--faults", model.with_suffix(".ff")
        result = self.check(model, 'Pmax<=0.5 [ F<=2 "goal" ]', *faults)
        self.assertIs(result["value"], False)
        self.assertIn("--agents 7", result["details"])


class Shortcuts(CliTest):
    """Horizons, sets that only grow, and reused states apply only where they are sound."""

    def values(self, agents, *props):
        flags = [word for prop in props for word in ("-p", prop)]
        done = self.leeway("check", self.write("b.asf", BELL), *flags, "--agents", agents, "--json")
        return [result["value"] for result in json.loads(done.stdout)["results"]]

    def verdicts(self, statements):
        self.write("b.asf", BELL)
        study = self.write("s.lattice", f'model "b.asf"; agents 5; {statements}')
        self.leeway("sweep", study, "-o", "out", "--no-plots")
        return {row["verdict"] for row in self.table("out/nodes.csv")}

    def test_a_deadlock_is_seen_at_the_horizon(self):
        self.assertEqual(self.values(1, 'Pmax=? [ F<=1 "deadlock" ]'), [1])
        self.assertEqual(self.values(2, 'Pmax=? [ F<=1 "deadlock" ]'), [0])

    def test_start_and_keep_may_look_past_the_horizon(self):
        start = "attribute n in 1..2; start rung_E=2; require Pmax>=0.4 [ F<=1 rung_E>=n ];"
        self.assertEqual(self.verdicts(start), {"holds"})
        keep = "attribute n in 2..3 keep Pmax>0 [ F<=3 rung_E>=n ];"
        self.assertEqual(self.verdicts(keep + 'require Pmax>=0.4 [ F<=1 "rung" ];'), {"holds"})

    def test_sets_shrink_where_fewer_agents_may_do_better(self):
        self.assertEqual(self.values("abstract", 'Pmax=? [ F "deadlock" ]'), [1])
        self.assertEqual(self.values("abstract", "Pmax=? [ F[3,3] rung_E=0 ]"), [0.5])

    def test_states_are_reused_only_if_they_suffice(self):
        both = 'Pmax=? [ F "rung" ]', 'Pmin=? [ F "rung" ]'
        self.assertEqual(self.values("abstract", *both), [1, 0.5])
        both = "Pmax=? [ F<=1 rung_E=2 ]", "Pmax=? [ F<=2 rung_E=2 ]"
        self.assertEqual(self.values(2, *both), [0, 0.25])

    def test_a_negation_turns_the_worst_controller_round(self):
        self.assertEqual(self.values("all", '!(Pmax>0.6 [ F "rung" ])'), [False])

    def test_a_probability_that_would_underflow_is_refused(self):
        model = PITFALLS / "global-fault.asf"
        flags = "--faults", model.with_suffix(".ff"), "--agents", 1100
        done = self.leeway("check", model, "-p", 'Pmax=? [ F "goal" ]', *flags, exit=3)
        self.assertIn("1e-308", done.stderr)


class Mistakes(CliTest):
    def refuse(self, text, cause, *args, exit=2, prop='Pmax=? [ F "rung" ]'):
        model = self.write("bad.asf", text)
        done = self.leeway("check", model, "-p", prop, *(args or ["--agents=2"]), exit=exit)
        self.assertIn(cause, done.stderr)

    def test_in_the_model(self):
        for old, new, cause in [
            ("globalSynchronous = {}", "", "expected 'globalSynchronous'"),
            ("{rest}", "{ring}", "already listed as asynchronous"),
            ("[ring] !", "[rign] !", "bad.asf:6:6: error: the action 'rign' is in none"),
            ("[ring] !", "[] !", "needs an action"),
            ("!called ->", "rung=0 ->", "unknown name 'rung'"),
            ("0.5:true", "0.4:true", "sum to 0.9, not 1, in the local state Bell(rung=0)"),
            ("[ring] rung<40", "[ring] true -> true;\n[ring] rung<40", "are both enabled"),
            ("rung_E>0", "rung>0", "as x_E"),
            ("rung_E>0", "called_1_3", "agent 3 of the type 'Caller', but there are only 2"),
        ]:
            self.refuse(BELL.replace(old, new), cause)

    def test_an_unused_label_may_name_an_absent_agent(self):
        model = self.write("bell.asf", BELL + 'label "ninth" = called_1_9;')
        self.assertEqual(self.check(model, 'Pmax=? [ F "rung" ]', "--agents=1")["value"], 0.5)

    def test_in_the_flags(self):
        self.refuse(BELL, "1 type of agent, but 2 counts", "--agents=1,2")
        self.refuse(BELL, "can't be negative", "--agents=-1")
        self.refuse(BELL, "'abstract' or 'all'", "--agents=many")

    def test_in_the_faults(self):
        for rules, cause in [
            ("", "'Caller' has none"),
            ("agent agent", "more blocks"),
            ("agent (ring, true) -> (rung'=1);", "unknown variable 'rung'"),
            ("agent (ring, true) -> 0.1:(called'=false);", "bad.ff:1:7: error: the prob"),
        ]:
            self.refuse(BELL, cause, "--faults", self.write("bad.ff", rules))

    def test_what_is_unsupported(self):
        self.refuse("agent\n x : [0..1];\n [a] x=0;\nendagent\n", ".ssf", exit=3)
        self.refuse(BELL, "agents are counted", exit=3, prop='filter(count, "rung")')
        self.refuse(BELL, "for all sizes", "--agents=all", exit=3, prop='1-Pmax=? [ F "rung" ]')


class Studies(CliTest):
    def run_study(self, command, study):
        self.leeway(command, study, "-o", "out", "--no-plots")
        return self.table("out/nodes.csv" if command == "sweep" else "out/frontier.csv")

    def test_the_published_table(self):
        rows = self.run_study("frontier", ROOT / "lattices" / "foraging.lattice")
        self.assertEqual(
            {row["k"]: row["p"] for row in rows},
            {"6": "0.5", "8": "0.75", "10": "0.9", "12": "0.95", "14": "0.99"},
        )

    def test_the_abstract_bound_beside_the_true_values(self):
        rows = self.run_study("sweep", ROOT / "lattices" / "foraging-gap.lattice")
        values = sorted(round(float(row["value"]), 4) for row in rows if row["k"] == "8")
        self.assertEqual(values, [0.0765, 0.6267])

    def test_size_is_an_axis(self):
        rows = self.run_study("frontier", ROOT / "lattices" / "relay.lattice")
        self.assertEqual({row["n"]: row["k"] for row in rows}, {"2": "9", "4": "8", "5": "7"})

    def test_all_sizes(self):
        text = (ROOT / "lattices" / "foraging.lattice").read_text()
        text = text.replace("../models", str(FORAGING.parent)).replace("abstract;", "all;")
        rows = self.run_study("frontier", self.write("all.lattice", text))
        self.assertEqual(
            {row["k"]: row["p"] for row in rows}, {"8": "0.25", "12": "0.5", "14": "0.75"}
        )

    def test_each_requirement_tracks_its_own_agents(self):
        study = f"""model "{PITFALLS / "alone.asf"}"; agents abstract; attribute k in 3..4;
            require named: Pmax<=1 [ F<=k "goal" ];
            require free: Pmax<=1 [ F<=k-1 "deadlock" ];"""
        first = self.run_study("sweep", self.write("two.lattice", study))[0]
        self.assertEqual((first["named.value"], first["free.value"]), ("0.25", "0.5"))
