"""The trial: takes what the camera, the arm and the operator say, and records what follows before
acting on it.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from opaque_ros.errors import InputError, choose
from opaque_ros.perception.sight import Sight, View
from opaque_ros.rig.checks import tower_game
from opaque_ros.rig.rig_file import Limits
from opaque_ros.solver import PolicyTable
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Event, Paused
from opaque_ros.trial.remedies import OPERATOR_CAUSES
from opaque_ros.trial.rules import HAND, hazard, on_sight
from opaque_ros.trial.state import Phase, Tower, TrialState, apply_event

_GONE = 0.15
"""Seconds after which a hand has left.

One frame without it is too little, and the arm node may not have that yet.
"""
_RESTARTED = Paused(Cause.RESTARTED, "The trial was restarted. Check the tower, then resume.")


class Trial:
    """Plays towers one after another.

    Args:
        record: stores events, all or none, before they take effect. What it raises passes through.
        history: the events recorded earlier. A tower that they leave unfinished is paused.
        max_lean: block widths off the tower's position beyond which the arm is not sent.
        before: the state that `history` starts from, where earlier events have been folded already.
    """

    def __init__(
        self,
        record: Callable[[Sequence[Event]], None],
        history: Iterable[Event] = (),
        max_lean: float = Limits.lean,
        before: TrialState | None = None,
    ) -> None:
        self.state = functools.reduce(apply_event, history, before or TrialState())
        self._record, self._max_lean = record, max_lean
        self._view_began: Sight | None = None
        self._person_seen = float("-inf")
        self._unrecorded: Paused | None = None
        self.on_pause: Callable[[], None] = lambda: None
        """Called before a pause is recorded, so that stopping the arm does not wait for the
        disk.
        """
        # A log of version 1 lacks any Resume within the practice, so it can show the arm sent
        # during a pause.
        if self.state.arm_sent or (self.state.playing and self.state.pause is None):
            self._commit(self.state.pause or _RESTARTED)

    def start(self, table: PolicyTable, robot_type: str, **options: Any) -> None:
        """Begin a tower; `TowerStarted` lists the options.

        Raises `InputError` while one is being built.
        """
        if self.state.playing:
            raise InputError(
                "a tower is being built; finish or abandon it first (`opaque play --abandon`)"
            )
        robot_type = choose(robot_type, tower_game(table, "the table").types, "robot type")
        setup = events.TowerStarted(table.to_json(), robot_type, **options)
        self._commit(
            *((replace(setup, by_hand=True), events.TableCleared()) if setup.tapped else (setup,))
        )

    def see(self, sight: Sight) -> None:
        """Take in one frame's reading."""
        tower, pause = self.state.tower, self.state.pause
        if tower is None or tower.setup.tapped or not self.state.playing:
            return
        if sight.person_near:
            self._person_seen = sight.stamp
        elif 0 <= sight.stamp - self._person_seen < _GONE and not self.state.job:
            return
        began = self._view_began
        if (
            began is None
            or began.view is not sight.view
            or hazard(sight) is HAND
            or sight.stamp < began.stamp
        ):
            began = self._view_began = sight
        following = on_sight(self.state, sight, sight.stamp - began.stamp, self._max_lean)
        if pause is None:
            self._commit(*following)
        # With no arm to keep still, putting the tower right is enough to go on.
        elif (
            tower.setup.by_hand and pause.cause not in OPERATOR_CAUSES and sight.view is View.CLEAR
        ):
            if not sight.person_near and not any(isinstance(event, Paused) for event in following):
                self._commit(events.Resumed(), *following)
            elif following != [pause]:
                self._commit(*following)

    def enter(self, block: str, reason: str = "") -> None:
        """Take the next block, the person's or the robot's, on someone's word.

        Overruling a camera needs a `reason`.

        Raises:
            InputError: when no block is due, or it is not the robot's.
        """
        tower = self._tower_in(
            "a block can be entered", Phase.PERSON, Phase.READY, Phase.CONFIRMING
        )
        block, number = _named(tower, block), len(tower.rounds)
        reason = reason.strip() if tower.setup.tapped else require_reason(reason)
        if tower.placed and block != tower.chosen:
            raise InputError(f"the robot's block is {tower.chosen}, not {block}")
        self._commit(
            events.RobotPlaced(number, reason)
            if tower.placed
            else events.PersonPlaced(number, block, reason)
        )

    def correct(self, number: int, block: str, reason: str) -> None:
        """Change the person's block of round `number`, from 0.

        The robot's choices never depended on it.
        """
        tower = self._tower_in(
            "a block can be corrected", *set(Phase) - {Phase.ROBOT, Phase.PARKING}
        )
        if not 0 <= 2 * number < len(tower.blocks):
            raise InputError(f"the person has placed no block in round {number + 1}")
        self._commit(events.Corrected(number, _named(tower, block), require_reason(reason)))

    def take_back(self) -> None:
        """Undo the person's last block, where blocks are tapped in.

        The robot keeps every choice that it has made.
        """
        tower = self._tower_in(
            "a block can be taken back", Phase.PERSON, Phase.CONFIRMING, Phase.GUESSING
        )
        if not (tower.setup.tapped and tower.blocks):
            raise InputError("only a block that was tapped in can be taken back")
        self._commit(events.TakenBack((len(tower.blocks) - 1) // 2))

    def hand_over(self) -> None:
        """Let the operator place this round's robot block.

        An interrupted arm still goes home first.
        """
        tower = self._tower_in(
            "the robot's block can be placed by hand", Phase.READY, Phase.INTERRUPTED
        )
        if not tower.placed:
            raise InputError("the person's block comes first")
        self._commit(events.HandedOver(len(tower.rounds)))

    def decide(self, block: str) -> None:
        """The supervisor's choice at a flagged state: the policy's block, or another that the type
        can lift.
        """
        tower = self._tower_in("the robot's block can be chosen", Phase.CHOOSING)
        block = choose(block, tower.game.blocks_of(tower.setup.robot_type), "block for this robot")
        self._commit(events.RobotChose(len(tower.rounds), block, takeover=block != tower.proposed))

    def answer_probe(self, probed: events.Probed) -> None:
        """Go on with a tower that waited for this answer. Raises `InputError` unless one does."""
        self._tower_in("a probe can be answered", Phase.ASKING)
        self._commit(probed)

    def arm_finished(self, job: int) -> None:
        """The arm has done job number `job`.

        A report about an earlier or cancelled job is passed over.
        """
        if self.state.tower and self.state.job and job == self.state.jobs:
            self._commit(events.ArmFinished(len(self.state.tower.rounds)))

    def arm_hesitated(self, job: int, reason: Paused, seconds: float) -> None:
        """The arm stood for a while during job number `job`.

        A report about an earlier job is passed over.
        """
        if self.state.tower and self.state.playing and job == self.state.jobs:
            self._commit(
                events.ArmHesitated(
                    len(self.state.tower.rounds), reason.cause, reason.detail, seconds
                )
            )

    def pause(self, pause: Paused) -> None:
        """Hold everything until `resume`.

        The first cause stays, unless the new one is the operator's stop.
        """
        current = self.state.pause
        if current is None or (pause.cause is Cause.STOPPED and current.cause is not Cause.STOPPED):
            self._commit(pause)

    def pause_unrecorded(self, pause: Paused) -> None:
        """Pause when recording itself has failed.

        The pause goes into the log ahead of whatever is recorded next.
        """
        self.state, self._unrecorded = apply_event(self.state, pause), pause

    def resume(self) -> None:
        """Go on after a pause. An interrupted arm goes home first, and the tower is read again."""
        if self.state.pause:
            self._commit(events.Resumed())

    def guess(self, robot_type: str) -> None:
        """Record the person's guess. Raises `InputError` unless one is being asked for."""
        tower = self._tower_in("a guess can be made", Phase.GUESSING)
        self._commit(events.Guessed(choose(robot_type, tower.game.types, "robot type")))

    def abandon(self) -> None:
        """Give up the present tower. Its events stay in the log, and so does any pause."""
        if self.state.arm_sent:
            raise InputError("the arm is moving; stop it first")
        if self.state.tower:
            self._commit(events.TowerAbandoned())

    def _tower_in(self, what: str, *phases: Phase) -> Tower:
        if self.state.tower is None or self.state.phase not in phases:
            raise InputError(f"this is no moment at which {what}")
        return self.state.tower

    def _commit(self, *happened: Event) -> None:
        if not happened:
            return
        state = functools.reduce(apply_event, happened, self.state)
        if state.tower and state.phase is Phase.CHOOSING and not state.tower.flagged:
            choice = events.RobotChose(len(state.tower.rounds), state.tower.proposed)
            happened, state = (*happened, choice), apply_event(state, choice)
        if self.state.job and state.pause:
            self.on_pause()
        self._record((self._unrecorded, *happened) if self._unrecorded else happened)
        self.state, self._view_began, self._unrecorded = state, None, None


def require_reason(reason: str) -> str:
    if not reason.strip():
        raise InputError("give a reason; it is kept with the data")
    return reason.strip()


def _named(tower: Tower, block: str) -> str:
    return choose(block, (block.name for block in tower.game.blocks), "block")
