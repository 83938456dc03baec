"""leeway monitor, as a process that events are piped into."""

import hashlib
import json
import random
import signal
import subprocess

from harness import ROOT, CliTest

PARKING = ROOT / "lattices" / "parking-monitor.lattice"
MODEL = """
dtmc
const double q = 0.2;
const double risk = 1;
module retry
    done : bool init false;
    [] !done -> 1-risk*q : (done'=true) + risk*q : true;
    [] done -> true;
endmodule
"""
STUDY = """
model "retry.prism";
attribute tries in 1..8;
require P>=0.95 [ F<=tries done ];
"""


def count(attempts, faults, estimate="q", **more):
    return json.dumps({"estimate": estimate, "attempts": attempts, "faults": faults, **more})


class MonitorTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("retry.prism", MODEL)
        self.study("estimate q weight 100 harmful;")
        self.state = self.dir / "results" / "s" / "monitor.state"

    def study(self, statements):
        self.write("s.lattice", STUDY + statements)

    def monitor(self, lines, *args, study="s.lattice"):
        text = "\n".join(lines)
        done = self.leeway("monitor", study, *args, input=text, errors="surrogateescape")
        self.said = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def refusal(self, *args, exit=2):
        return self.leeway("monitor", "s.lattice", *args, input="", exit=exit).stderr

    def running(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return self.start("monitor", "s.lattice", text=True, **pipes)

    def ask(self, process, line):
        print(line, file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    def parked_by(self, node, rates):
        values = {"shift": 0, **node, **rates}
        constants = ",".join(f"{name}={value}" for name, value in values.items())
        model = ROOT / "models" / "parking.prism"
        return self.check(model, 'Pmin=? [ F<=deadline "parked" ]', "--const", constants)["value"]

    def test_worn_parts_withdraw_mode_1_at_70_seconds(self):
        shipped, worn = {"deadline": 70, "mode": 1}, {"lift_q3": 0.4, "agv_q3": 0.4}
        events = [count(50, 20, name, at={"mode": 1}) for _ in range(60) for name in worn]
        decisions = self.monitor(events, study=PARKING)
        self.assertEqual(decisions[0]["in_force"], shipped)
        self.assertEqual(decisions[0]["checked"]["verdict"], "holds")
        switch = next(each for each in decisions if each["action"] == "switch")
        self.assertEqual(switch["checked"]["node"], shipped)
        self.assertEqual(switch["checked"]["verdict"], "fails")
        for key, margin in (("value", "margin"), ("high", "cautious_margin")):
            rates = {name: each[key] for name, each in switch["estimates"].items()}
            for standing in (switch["checked"], switch["strongest"]):
                value = self.parked_by(standing["node"], rates)
                self.assertAlmostEqual(standing[margin], value - 0.95, places=9)
        last = decisions[-1]
        self.assertEqual({name: last["estimates"][name]["value"] for name in worn}, worn)
        self.assertLess(self.parked_by(shipped, worn), 0.95)
        self.assertGreaterEqual(self.parked_by(last["in_force"], worn), 0.95)

    def test_its_statements_change_no_other_command(self):
        for name in ("parking", "parking-monitor"):
            self.leeway("sweep", ROOT / "lattices" / f"{name}.lattice", "-o", name, "--no-plots")
        self.assertEqual(self.table("parking/nodes.csv"), self.table("parking-monitor/nodes.csv"))

    def test_it_stops_while_nothing_holds_and_then_recovers(self):
        self.study("estimate q weight 100 harmful; fade 100;")
        decisions = self.monitor([count(1000, 900), count(1, 1), count(1000, 10)])
        self.assertEqual(
            [each["action"] for each in decisions], ["switch", "stop", "stop", "switch"]
        )
        self.assertEqual([each["in_force"] for each in decisions[1:]], [None, None, {"tries": 1}])

    def test_noise_at_the_threshold_does_not_flap(self):
        self.study("estimate q weight 100 harmful; fade 200;")
        chance = random.Random(1)
        edge = 0.05**0.5
        decisions = self.monitor(count(1, int(chance.random() < edge)) for _ in range(3000))
        above = [each["estimates"]["q"]["value"] > edge for each in decisions]
        crossings = sum(a != b for a, b in zip(above, above[1:], strict=False))
        self.assertGreater(crossings, 50)
        self.assertLessEqual(sum(each["action"] == "switch" for each in decisions[1:]), 2)

    def stream(self, attempts, rates, seed=1):
        chance = random.Random(seed)
        return [count(attempts, sum(chance.random() < q for _ in range(attempts))) for q in rates]

    def test_a_change_of_rate_is_followed_without_a_setting(self):
        for attempts, before, after, events, tries in (
            (10, 0.1, 0.42, 1, 4),
            (1, 0.1, 0.42, 1, 4),
            (10, 0.1, 0.42, 500, 4),
            (100, 0.42, 0.1, 200, 2),
            (200, 0.002, 0.1, 1, 2),
        ):
            self.study(f"estimate q = {before} weight 100 harmful;")
            rates = [before + (after - before) * min(i / events, 1) for i in range(events + 600)]
            rates = [before] * 1000 + rates
            decisions = self.monitor(self.stream(attempts, rates), "--no-state")[1:]
            wrong = sum(
                each["checked"]["assured"] and q ** each["checked"]["node"]["tries"] > 0.05
                for q, each in zip(rates, decisions, strict=True)
                if each["checked"]
            )
            self.assertLessEqual(wrong, 30)
            self.assertEqual({each["action"] for each in decisions[300:1000]}, {"keep"})
            self.assertEqual(decisions[-1]["in_force"], {"tries": tries})

    def test_a_restart_changes_no_reply_while_a_change_is_being_found(self):
        events = self.stream(10, [0.2] * 200 + [0.2 + i / 500 for i in range(200)])
        parts = [self.monitor(events[i : i + 40])[1:] for i in range(0, len(events), 40)]
        whole = self.monitor(events, "--no-state")[1:]
        self.assertEqual(
            [each["estimates"] for part in parts for each in part],
            [each["estimates"] for each in whole],
        )

    def test_a_state_of_release_0_1_opens_and_can_be_outgrown(self):
        self.write("old.state", (ROOT / "tests" / "format-1" / "monitor.state").read_bytes())
        first, *_, last = self.monitor(self.stream(10, [0.42] * 200), "--state", "old.state")
        self.assertEqual((first["estimates"]["q"]["value"], first["action"]), (0.1, "keep"))
        self.assertEqual((first["in_force"], last["in_force"]), ({"tries": 2}, {"tries": 4}))

    def test_an_event_may_have_keys_of_the_users_own(self):
        self.study("scenario risk in {1, 2}; estimate q weight 100 scale risk harmful;")
        own = {"time": "2027-01-02T03:04:05Z", "lat": 52.1, "fault": "jam", "tries": 3, "site": {}}
        plain = count(100, 30, at={"risk": 1})
        self.assertEqual(
            self.monitor([count(100, 30, at={"risk": 1}, **own)], "--no-state"),
            self.monitor([plain], "--no-state"),
        )
        self.assertIn('give it in "at"', self.monitor([count(100, 30, risk=2)])[1]["error"])

    def test_an_event_may_have_integers_of_any_size(self):
        self.study("estimate q weight 100 harmful;")
        text = f'"{2**64}'
        long, plain = count(100, 30, id=text, trace=2**64, span=-(2**90)), count(100, 30, id=text)
        self.assertEqual(self.monitor([long], "--no-state"), self.monitor([plain], "--no-state"))
        self.assertEqual(self.monitor([count(1, 0, id=2**64)], "--no-state")[1]["id"], str(2**64))

    def test_malformed_events_are_reported_and_skipped(self):
        bad = {
            "{": "not JSON",
            "7": "an event is an object",
            '{"estimate": "q\udcff"}': "not JSON",
            "{\0}\0": "UTF-16",
            "[" * 5000: "not JSON",
            " " * 200_000 + count(1, 1): "longer than 65536",
            count(1, 2): "2 faults in only 1",
            count(-1, 0): "whole number",
            count(1.5, 0): "whole number",
            count(1, 0, "qq"): "does not estimate 'qq'",
            count(1, 0).replace("faults", "fault"): "did you mean 'faults'",
            count(1, 0).replace("estimate", "Estimate"): "did you mean 'estimate'",
            count(1, 0, At={"tries": 1}): "did you mean 'at'",
            count(1, 0, symptoms={"hot": True}): "can't have",
            count(1, 0, at={"tries": 9}): "9",
            '{"estimate": "q", "attempts": 1}': 'lacks "faults"',
            '{"network": "n", "symptoms": {"hot": true}}': "no symptom of the network 'n'",
            f"[{count(100, 100)}, {count(1, 2)}]": "event 2",
        }
        _, *errors, last = self.monitor([*bad, " \r", "\ufeff" + count(100, 10, id="x") + "\r"])
        for number, (error, cause) in enumerate(zip(errors, bad.values(), strict=True), 1):
            self.assertEqual(error["line"], number)
            self.assertIn(cause, error["error"])
            self.assertIn(f"standard input:{number}: skipped", self.said)
        self.assertEqual((last["line"], last["id"]), (len(bad) + 2, "x"))
        self.assertEqual(last["estimates"]["q"]["value"], 0.15)

    def test_each_reply_comes_at_once_and_survives_a_kill(self):
        with self.running() as process:
            process.stdout.readline()
            before = self.ask(process, count(100, 50))
            self.assertIn("another monitor", self.refusal())
            process.kill()
        (after,) = self.monitor([])
        self.assertEqual(after["action"], "keep")
        for key in ("estimates", "in_force"):
            self.assertEqual(after[key], before[key])
        self.assertEqual(self.monitor([], "--no-state")[0]["estimates"]["q"]["value"], 0.2)

    def test_it_ends_on_an_interrupt_or_when_nobody_reads(self):
        with self.running() as process:
            process.stdout.readline()
            process.stdout.close()
            print(count(1, 0), file=process.stdin, flush=True)
            self.assertEqual(process.wait(60), 4)
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        with self.running() as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 130)

    def test_a_torn_state_gives_its_last_sound_record_and_is_kept(self):
        self.monitor([count(100, 40), count(100, 90)])
        torn = self.state.read_bytes()[:-9] + b"\0\0"
        self.state.write_bytes(torn)
        (first,) = self.monitor([])
        self.assertEqual(first["estimates"]["q"]["value"], 0.3)
        self.assertIn("damaged", first["warnings"][0])
        self.assertEqual([path.read_bytes() for path in self.dir.glob("**/*.damaged-*")], [torn])

    def test_a_state_may_be_saved_again_with_a_mark_and_crlf(self):
        self.monitor([count(100, 40)])
        record = self.state.read_text().splitlines()[-1]
        self.state.write_bytes(f"{record}\r\n".encode("utf-8-sig"))
        (first,) = self.monitor([])
        self.assertEqual(first["estimates"]["q"]["value"], 0.3)

    def test_an_unreadable_state_is_left_alone(self):
        self.monitor([count(100, 40)])
        record = self.state.read_text().splitlines()[-1]
        newer = '{"format": 2}'
        signed = f'{newer[:-1]}, "checksum": "{hashlib.md5(newer.encode()).hexdigest()}"}}'
        for text, code in ((record.replace("60.0", "10.0"), 2), ("notes\n", 2), (signed, 3)):
            self.state.write_text(text)
            self.assertIn("monitor.state", self.refusal(exit=code))
            self.assertEqual(self.state.read_text(), text)
        self.assertIn("plain file", self.refusal("--state", "."))

    def test_a_state_outlasts_changes_of_the_study(self):
        self.monitor([count(100, 40)])
        self.study("estimate risk = 0.9 weight 10 harmful;")
        self.assertIn("no longer", self.monitor([], "--only", "tries=5..8")[0]["warnings"][0])
        self.study("estimate q weight 100 harmful;")
        (first,) = self.monitor([], "--at", "tries=1")
        self.assertEqual(first["estimates"]["q"]["value"], 0.3)
        self.assertEqual((first["checked"]["node"], first["action"]), ({"tries": 1}, "switch"))

    def test_a_mode_that_the_estimates_make_invalid_only_fails(self):
        self.study("scenario risk in {2, 0.5}; estimate q weight 1 scale risk harmful;")
        last = self.monitor([count(1000, 300, at={"risk": 0.5})])[-1]
        self.assertAlmostEqual(last["estimates"]["q"]["value"], 0.6, places=2)
        self.assertEqual(last["in_force"], {"tries": 3, "risk": 0.5})
        self.assertIn("model invalid", self.said)

    def test_faulty_statements_are_refused(self):
        for statements, cause, code in (
            ("", "estimates nothing", 2),
            ("estimate rusk weight 1;", "did you mean 'risk'", 2),
            ("estimate q;", "weight", 2),
            ("estimate q weight 0;", "a weight must be", 2),
            ("estimate q weight tries;", "can't change with an axis", 2),
            ("estimate q = 1 weight 1;", "strictly between", 2),
            ("estimate tries weight 1;", "only a double", 2),
            ("estimate q weight 1; estimate q weight 2;", "already given", 2),
            ("estimate q weight 1; confidence 1;", "the confidence must be", 2),
            ("estimate q weight 1; symptom s of n given risk: 1 else 0;", "not estimate 'risk'", 2),
            ("estimate q weight 1; symptom s of n given q: 2 else 0;", "a probability must", 2),
            ("estimate q weight 1; require P>=q [ F done ];", "used elsewhere", 3),
        ):
            self.study(statements)
            self.assertIn(cause, self.refusal(exit=code))
