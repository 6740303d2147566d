"""Every console action, the bench's events, a crash and a restart, in any order."""

import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from opaque_ros.errors import InputError
from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import (
    ConsoleAction,
    ConsoleCommand,
    check_not_stale,
    console_view,
    run_command,
)
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.privacy import withdraw
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.state import Phase
from tests.support.bench_session import step

pytestmark = pytest.mark.slow

BLOCKS = st.sampled_from(["red", "green", "blue", "yellow"])
HAND = Sight(View.BLOCKED, person_near=True, stamp=-60.0)
"""It is stamped long before any other sight, so that none has to wait for the hand to be gone."""
PAUSES = {
    ConsoleAction.STOP: Paused(Cause.STOPPED, "Stopped."),
    ConsoleAction.PAUSE: Paused(Cause.BREAK, "Paused."),
}
HARDWARE_ONLY = (
    ConsoleAction.OPEN_GRIPPER,
    ConsoleAction.SIMULATE_STACK,
    ConsoleAction.SIMULATE_CLEAR,
)


class Crash(Exception):
    pass


class FragileLog(EventLog):
    """Dies just before or just after its write number `fuse`."""

    fuse, after_writing = 0, False

    def append(self, pending):
        self.fuse -= 1
        if self.fuse == 0 and not self.after_writing:
            raise Crash
        stored = super().append(pending)
        if self.fuse == 0:
            raise Crash
        return stored


class DayAtTheBench(RuleBasedStateMachine):
    def __init__(self, plan):
        super().__init__()
        self.plan, self.folder, self.names = plan, tempfile.TemporaryDirectory(), 0
        self.log = FragileLog(Path(self.folder.name) / "day.sqlite", durable=False)

    @initialize(supervised=st.booleans(), steps=st.sampled_from([0, 12, 25, 120]))
    def begin(self, supervised, steps):
        self.plan = replace(
            self.plan, protocol=replace(self.plan.protocol, supervised=supervised, blinded=False)
        )
        self.session = BenchSession(self.log, self.plan, home_first=True)
        self.session.enrol("first")
        self.go_on(steps, "red")

    def teardown(self):
        self.log.close()
        self.folder.cleanup()

    def attempt(self, act):
        try:
            with suppress(InputError):
                act()
        except Crash:
            self.reopen()

    def reopen(self):
        self.log.close()
        self.log = FragileLog(self.log.path, durable=False)
        self.session = BenchSession(self.log, self.plan, home_first=True)
        assert self.session.trial.state.job is None

    @rule(
        action=st.sampled_from([action for action in ConsoleAction if action not in HARDWARE_ONLY]),
        block=BLOCKS,
        number=st.integers(0, 2),
    )
    def press(self, action, block, number):
        self.names += 1
        name = (
            ("opaque", "transparent")[number % 2]
            if action in (ConsoleAction.APPROVE, ConsoleAction.DECLINE)
            else block
        )
        meant_for = console_view(self.session).moments.get(action.value, "")
        command = ConsoleCommand(action, f"text {self.names}", name, number, meant_for=meant_for)
        self.attempt(lambda: self.twice(command))

    def twice(self, command):
        self.run(command)
        state, participants = self.session.trial.state, Roster(self.log.read()).participants
        with suppress(InputError):
            self.run(command)
        if command.action is not ConsoleAction.CORRECT:
            assert (self.session.trial.state, self.session.study.roster.participants) == (
                state,
                participants,
            )

    def run(self, command):
        """As the trial node does."""
        check_not_stale(self.session, command)
        if command.action in PAUSES:
            self.session.trial.pause(PAUSES[command.action])
        elif command.action is ConsoleAction.RESUME:
            self.session.trial.resume()
        else:
            run_command(self.session, command)

    @rule(steps=st.integers(1, 8), block=BLOCKS)
    def go_on(self, steps, block):
        for _ in range(steps):
            trial, participant = self.session.trial, self.session.participant
            if trial.state.phase is Phase.CHOOSING:
                self.attempt(lambda trial=trial: trial.decide(trial.state.episode.proposed))
            elif participant and participant.step:
                self.attempt(lambda: step(self.session, block))

    @rule(sight=st.sampled_from([HAND, Sight(View.DARK), Sight(View.CLEAR)]))
    def see(self, sight):
        self.attempt(lambda: self.session.trial.see(sight))

    @rule(fuse=st.integers(1, 3), after_writing=st.booleans())
    def crash_soon(self, fuse, after_writing):
        self.log.fuse, self.log.after_writing = fuse, after_writing

    @rule()
    def restart(self):
        state, page = self.session.trial.state, self.session.page()
        self.reopen()
        again = self.session.trial.state
        assert (again.episode, self.session.page()) == (state.episode, page)
        assert again.pause == state.pause or (
            state.playing and again.pause.cause is Cause.RESTARTED
        )

    @rule(index=st.integers(0, 3))
    def withdraw(self, index):
        participants, paused = (
            dict(self.session.study.roster.participants),
            self.session.trial.state.pause,
        )
        if index < len(participants):
            withdraw(self.log, participants.pop(list(participants)[index]).id)
            after = Roster(self.log.read())
            assert (after.participants, bool(after.trial.pause)) == (participants, bool(paused))
            self.reopen()

    @invariant()
    def the_store_reopens_to_the_live_state(self):
        with closing(EventLog(self.log.path, create=False)) as log:
            stored, live = Roster(log.read()), self.session.study.roster
        assert stored.trial == self.session.trial.state
        for name in ("participants", "seated", "notes", "reviews"):
            assert getattr(stored, name) == getattr(live, name)

    @invariant()
    def a_paused_trial_has_no_job(self):
        state = self.session.trial.state
        assert not (state.pause and (state.job or state.arm_sent))


def test_in_any_order_the_store_holds_the_live_state_and_a_paused_trial_has_no_job(plans):
    run_state_machine_as_test(
        lambda: DayAtTheBench(plans["towers"]),
        settings=settings(max_examples=15, stateful_step_count=25),
    )
