"""The trial: takes what the camera, the arm and the operator say, and records what follows before acting on it."""

import functools
from collections.abc import Callable, Iterable, Sequence

from opaque_ros.errors import InputError, choose
from opaque_ros.perception.sight import Sight, View
from opaque_ros.rig import Limits
from opaque_ros.rig.fit import tower_game
from opaque_ros.solver import PolicyTable
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Event, Paused
from opaque_ros.trial.rules import on_sight
from opaque_ros.trial.state import Phase, State, after

_OPERATOR_CAUSES = (Cause.STOPPED, Cause.NODE, Cause.STORE, Cause.RESTARTED)


class Trial:
    """Plays towers one after another.

    Args:
        record: stores events, all or none, before they take effect. What it raises passes through.
        history: the events recorded earlier. A tower that they leave unfinished is paused.
        max_lean: block widths off the tower's position beyond which the arm is not sent.
    """

    def __init__(
        self, record: Callable[[Sequence[Event]], None], history: Iterable[Event] = (), max_lean: float = Limits.lean
    ) -> None:
        self.state = functools.reduce(after, history, State())
        self._record, self._max_lean = record, max_lean
        self._view_began: Sight | None = None
        if self.state.playing:
            self.pause(Paused(Cause.RESTARTED, "The trial was restarted. Check the tower, then resume."))

    def start(
        self,
        table: PolicyTable,
        robot_type: str,
        *,
        by_hand: bool = False,
        tapped: bool = False,
        ask_guess: bool = False,
    ) -> None:
        """Begin a tower; `TowerStarted` explains the options. Raises `InputError` while one is being built."""
        if self.state.playing:
            raise InputError("a tower is being built; finish or abandon it first")
        robot_type = choose(robot_type, tower_game(table, "the table").types, "robot type")
        self._commit(events.TowerStarted(table.to_json(), robot_type, by_hand or tapped, tapped, ask_guess))
        if tapped:
            self._commit(*on_sight(self.state, Sight(View.CLEAR), 0.0, self._max_lean))

    def see(self, sight: Sight) -> None:
        """Take in one frame's reading."""
        tower, pause = self.state.tower, self.state.pause
        if tower is None or tower.setup.tapped or not self.state.playing:
            return
        began = self._view_began
        if began is None or began.view is not sight.view or sight.person_near or sight.stamp < began.stamp:
            began = self._view_began = sight
        following = on_sight(self.state, sight, sight.stamp - began.stamp, self._max_lean)
        if pause is None:
            self._commit(*following)
        # With no arm to keep still, putting the tower right is enough to go on.
        elif tower.setup.by_hand and pause.cause not in _OPERATOR_CAUSES and sight.view is View.CLEAR:
            if not sight.person_near and not any(isinstance(event, Paused) for event in following):
                self._commit(events.Resumed(), *following)
            elif following != [pause]:
                self._commit(*following)

    def tap(self, block: str) -> None:
        """Enter the next block of a tower that has no camera. Raises `InputError` when it is not the one due."""
        tower = self.state.tower
        if tower is None or not tower.setup.tapped or not self.state.playing or self.state.pause:
            raise InputError("no block can be entered now")
        block = choose(block, (block.name for block in tower.game.blocks), "block")
        if tower.placed and block != tower.chosen:
            raise InputError(f"the robot's block is {tower.chosen}, not {block}")
        self._commit(*on_sight(self.state, Sight(View.CLEAR, (*tower.blocks, block)), 0.0, self._max_lean))

    def arm_finished(self, job: int) -> None:
        """The arm has done job number `job`. A report about an earlier or cancelled job is passed over."""
        if self.state.tower and self.state.job and job == self.state.jobs:
            self._commit(events.ArmFinished(len(self.state.tower.rounds)))

    def pause(self, pause: Paused) -> None:
        """Hold everything until `resume`. The first cause stays, unless the new one is the operator's stop."""
        current = self.state.pause
        if current is None or (pause.cause is Cause.STOPPED and current.cause is not Cause.STOPPED):
            self._commit(pause)

    def hold_unrecorded(self, pause: Paused) -> None:
        """Pause when recording itself has failed. A restart pauses too, so the log needs no trace of it."""
        self.state = after(self.state, pause)

    def resume(self) -> None:
        """Go on after a pause. An interrupted arm goes home first, and the tower is read again."""
        if self.state.pause:
            unrecorded = [self.state.pause] if self.state.pause.cause is Cause.STORE else []
            self._commit(*unrecorded, events.Resumed())

    def guess(self, robot_type: str) -> None:
        """Record the person's guess. Raises `InputError` unless one is being asked for."""
        if self.state.tower is None or self.state.phase is not Phase.GUESSING:
            raise InputError("no guess is being asked for")
        self._commit(events.Guessed(choose(robot_type, self.state.tower.game.types, "robot type")))

    def abandon(self) -> None:
        """Give up the present tower. Its events stay in the log, and so does any pause."""
        if self.state.phase in (Phase.ROBOT, Phase.PARKING):
            raise InputError("the arm is moving; stop it first")
        if self.state.tower:
            self._commit(events.TowerAbandoned())

    def _commit(self, *happened: Event) -> None:
        if happened:
            self._record(happened)
            self.state = functools.reduce(after, happened, self.state)
            self._view_began = None
