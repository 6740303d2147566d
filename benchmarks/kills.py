"""Runs the tower study on the simulated bench while killing nodes with SIGKILL at seeded moments.

A scripted operator restarts the node, puts the tower back if it was the simulator that died, and
resumes.

    python benchmarks/kills.py --kills 100
"""

import argparse
import json
import random
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path

from sensor_msgs.msg import JointState

from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.common import messages
from opaque_ros.study.store.event_log import read_events
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.events import GameStarted, RobotMoved
from opaque_ros.web.tokens import operator_token

SECONDS_BETWEEN_KILLS = (0.0, 5.0)


class ScriptedSession:
    """Plays the operator and the participant, through the two screens' own routes."""

    def __init__(self, client, processes, store, rng):
        self.client, self.processes, self.rng = client, processes, rng
        self.token = operator_token(store)
        self.console, self.speed, self.towers, self.problems = "", 0.0, 0, []
        client.check = lambda: None
        client.node.subscribe(
            messages.CONSOLE_ADDRESS, lambda address: setattr(self, "console", address.url)
        )
        client.node.create_subscription(JointState, "joint_states", self._on_joint_state, 1)
        self.wait_until_ready()

    def _on_joint_state(self, state):
        self.speed = max(map(abs, state.velocity[:7]))

    def fetch(self, url, body=None):
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(url, data, {"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request, timeout=30) as reply:
            return json.loads(reply.read() or "null")

    def command(self, action, **fields):
        self.fetch(self.console + "command", {"action": action, **fields})

    def session(self):
        return self.fetch(self.console + "state")["session"]

    def wait_until_ready(self):
        def ready():
            self.client.spin_for(0.2)
            try:
                state = self.fetch(self.console + "state")
                return (
                    state["simulated"]
                    and not any(state["nodes"].values())
                    and self.fetch(self.client.display_url + "state")
                )
            except (OSError, ValueError):
                return False

        self.client.wait("every node", ready, 120)

    def act(self):
        """Do the next thing that is due, if any."""
        session, truth = self.session(), self.client.truth
        trial = session["trial"]
        if trial["pause"]:
            if trial["pause"]["cause"] not in ("node", "restarted", "camera", "controller"):
                self.problems.append(f"paused: {trial['pause']['detail']}")
            self.wait_until_ready()
            self.command("resume")
        elif not session["active"]:
            self.command("enrol", text=f"simulated-{len(session['participants']) + 1}")
        elif session["can_start"]:
            if trial["phase"] == "finished":
                self.towers += 1
                if list(truth.standing) != stacked(trial):
                    self.problems.append(f"recorded {stacked(trial)}, but {truth.standing} stands")
            self.command("open_gripper")
            self.client.spin_for(0.3)
            self.client.request(messages.ClearTable, self.rng.randrange(1000))
            self.command("start")
        elif (
            trial["phase"] == "person"
            and not truth.person_busy
            and list(truth.standing) == stacked(trial)
        ):
            self.client.request(messages.PersonStacks, (self.rng.choice(["green", "blue"]),))
            self.client.wait("the hand", lambda: self.client.truth.person_busy)
        else:
            self.answer_any_form()
        self.client.spin_for(0.15)

    def answer_any_form(self):
        page = self.fetch(self.client.display_url + "state")["page"]
        if not page or page["playing"] or page["ended"]:
            return
        answers = {question["id"]: any_answer(question) for question in page["questions"]}
        submission = {"ticket": page["ticket"], "answers": answers}
        self.fetch(self.client.display_url + "sheet", submission)

    def kill(self, role):
        """Kill and restart a node, check that nothing was lost, and return the phase it was in."""
        before = self.session()
        self.processes.running[role].kill()
        self.processes.running[role].wait(30)
        if role != "trial":
            self.client.wait(
                "the death to be noticed",
                lambda: any(self.fetch(self.console + "state")["nodes"].values()),
            )
        self.client.spin_for(0.3)
        self.processes.start(role)
        self.wait_until_ready()
        self.speed = None
        self.client.wait("joint states", lambda: self.speed is not None)
        after = self.session()
        trial = after["trial"]
        gained = len(trial["rounds"]) - len(before["trial"]["rounds"])
        # What was confirmed or answered in the instant before the pause may have landed, but
        # nothing is lost.
        lost = after["progress"] < before["progress"] or gained not in (0, 1)
        if lost or after["participants"][-1]["id"] != before["participants"][-1]["id"]:
            self.problems.append(f"{role}: {before} became {after}")
        if self.speed > 0.02 or not (trial["pause"] or trial["phase"] in ("idle", "finished")):
            self.problems.append(f"{role}: not held for the operator in phase {trial['phase']}")
        if role == "simulator" and stacked(trial):
            self.rebuild(stacked(trial))
        phase = before["trial"]["phase"]
        return "between towers" if phase in ("idle", "finished") else phase

    def rebuild(self, blocks):
        self.client.request(messages.PersonStacks, tuple(blocks))
        self.client.wait(
            "the tower",
            lambda: (
                list(self.client.truth.standing) == blocks and not self.client.truth.person_busy
            ),
        )
        self.client.spin_for(0.5)


def any_answer(question):
    if question["choices"]:
        return question["choices"][0]
    return "" if question["optional"] else "4"


def stacked(trial):
    blocks = [played[who] for played in trial["rounds"] for who in ("person", "robot")]
    return [*blocks, trial["placed"]] if trial["placed"] else blocks


def rounds_scored_twice(store):
    towers = []
    for record in read_events(store):
        if isinstance(record.event, GameStarted):
            towers.append([])
        elif isinstance(record.event, RobotMoved):
            towers[-1].append(record.event.round)
    return sum(len(rounds) - len(set(rounds)) for rounds in towers)


def main(kills, seed, speed):
    rng, roles, phases = random.Random(seed), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "study.sqlite"
        nodes = simulated_nodes("simulation", store, {"speed": speed}, {}, {"port": 0})
        nodes["trial"] = {**nodes["trial"], "protocol": "towers", "console_port": 0}
        plan = [
            (rng.choice(sorted(nodes)), rng.uniform(*SECONDS_BETWEEN_KILLS)) for _ in range(kills)
        ]
        with local_rig(nodes, Path(folder)) as (client, processes):
            scripted = ScriptedSession(client, processes, store, rng)
            for role, seconds in plan:
                scripted.act()
                until = time.monotonic() + seconds
                while time.monotonic() < until:
                    scripted.act()
                roles[role] += 1
                phase = scripted.kill(role)
                phases[phase] += 1
                progress = f"{scripted.towers} towers; {scripted.problems}"
                print(f"kill {roles.total()}: {role} in {phase}; {progress}", flush=True)
            while scripted.session()["trial"]["phase"] != "finished":
                scripted.act()
        participants = read_roster(store).participants.values()
        recorded = sum(len(list(participant.plays())) for participant in participants)
        print(f"Nodes killed: {dict(roles)}\nPhases: {dict(phases)}")
        print(
            f"Towers recorded: {recorded}; rounds scored twice: {rounds_scored_twice(store)}; "
            f"problems: {scripted.problems}"
        )
        return bool(scripted.problems or rounds_scored_twice(store))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--speed", type=float, default=6.0)
    raise SystemExit(main(**vars(parser.parse_args())))
