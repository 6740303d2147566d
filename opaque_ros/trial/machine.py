"""The trial: turns input from the camera, the arm and the operator into recorded events."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from opaque_ros.errors import InputError, choose
from opaque_ros.perception.sight import Sight, View
from opaque_ros.rig.checks import bench_game
from opaque_ros.rig.rig_file import Limits
from opaque_ros.solver import PolicyTable
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Event, Paused
from opaque_ros.trial.remedies import OPERATOR_CAUSES
from opaque_ros.trial.rules import HAND, hazard, on_sight
from opaque_ros.trial.state import Episode, Phase, TrialState, apply_event, person_level

_HAND_GONE = 0.15
"""Seconds after which a hand has left.

One frame without it is too little evidence, and the arm node may not have received that frame yet.
"""
_RESTARTED = Paused(Cause.RESTARTED, "The trial was restarted. Check the table, then resume.")
_PHASE_DESCRIPTIONS = {
    Phase.IDLE: "no game is under way",
    Phase.CLEARING: "the table is being cleared",
    Phase.CHOOSING: "the robot's block has not been chosen",
    Phase.PERSON: "it is the person's turn",
    Phase.READY: "it is the robot's turn",
    Phase.ROBOT: "the arm is moving",
    Phase.INTERRUPTED: "the arm has to go home first",
    Phase.PARKING: "the arm is moving",
    Phase.CONFIRMING: "the robot's block has not been confirmed",
    Phase.ASKING: "the person is answering a question",
    Phase.GUESSING: "the person is guessing the robot's type",
    Phase.FINISHED: "the game is finished",
}


class Trial:
    """Plays games one after another. Every event is recorded before it takes effect.

    A method raises `InputError` when its request does not fit the current phase.

    Args:
        record: stores events, all or none. If it raises, they do not happen.
        history: the events recorded earlier. A game that they leave unfinished is paused.
        max_lean: block widths off the tower's position beyond which the arm is not sent.
        before: the state from which `history` starts, if earlier events were folded already.

    Attributes:
        state: what the events so far add up to.
        on_pause: called when a pause cancels a job. That is before the pause is recorded, so that
            stopping the arm does not wait for the disk.
    """

    def __init__(
        self,
        record: Callable[[Sequence[Event]], None],
        history: Iterable[Event] = (),
        max_lean: float = Limits.lean,
        before: TrialState | None = None,
    ) -> None:
        self.state = functools.reduce(apply_event, history, before or TrialState())
        self.on_pause: Callable[[], None] = lambda: None
        self._record, self._max_lean = record, max_lean
        self._view_start: Sight | None = None
        """The first sight of the present view, since the last event."""
        self._hand_seen_at = -math.inf
        self._safe_to_move = False
        """Whether the latest frame showed that, with any hand gone for long enough."""
        self._unrecorded_pause: Paused | None = None
        # A version 1 log has no Resumed events during practice, so it can show the arm sent during
        # a pause. Recording that pause again interrupts the job.
        if self.state.arm_sent or (self.state.playing and self.state.pause is None):
            self._commit(self.state.pause or _RESTARTED)

    # Starting, pausing and ending

    def start(self, table: PolicyTable, robot_type: str, **options: Any) -> None:
        """Begin a tower, or a game in a plane. `GameStarted` lists the options."""
        if self.state.playing:
            raise InputError(
                "a game is under way; finish or abandon it first (`opaque play --abandon`)"
            )
        robot_type = choose(robot_type, bench_game(table, "the table").types, "robot type")
        setup = events.GameStarted(table.to_json(), robot_type, **options)
        if setup.tapped:
            self._commit(replace(setup, by_hand=True), events.TableCleared())
        else:
            self._commit(setup)

    def pause(self, pause: Paused) -> None:
        """Hold everything until `resume`. The first cause stays, unless the operator stops."""
        current = self.state.pause
        if current is None or (pause.cause is Cause.STOPPED and current.cause is not Cause.STOPPED):
            self._commit(pause)

    def pause_unrecorded(self, pause: Paused) -> None:
        """Pause without recording, as when the store fails. It is logged before the next event."""
        self.state = apply_event(self.state, pause)
        self._unrecorded_pause = pause

    def resume(self) -> None:
        """Go on after a pause. An interrupted arm goes home first, and the tower is read again."""
        if self.state.pause:
            self._commit(events.Resumed())

    def abandon(self) -> None:
        """Give up the current game. Its events stay in the log, and any pause goes on."""
        if self.state.arm_sent:
            raise InputError("the arm is moving; stop it first")
        if self.state.episode:
            self._commit(events.GameAbandoned())

    # From the camera and the arm

    def see(self, sight: Sight) -> None:
        """Act on what the camera makes of one frame."""
        episode, pause = self.state.episode, self.state.pause
        self._safe_to_move = False
        if episode is None or episode.setup.tapped or not self.state.playing:
            return
        if sight.person_near:
            self._hand_seen_at = sight.stamp
        elif 0 <= sight.stamp - self._hand_seen_at < _HAND_GONE and not self.state.job:
            return
        self._safe_to_move = hazard(sight) is None
        following = on_sight(self.state, sight, self._view_duration(sight), self._max_lean)
        if pause is None:
            self._commit(*following)
            return
        # With no arm to keep still, putting the tower right is enough to end a pause.
        if (
            episode.setup.by_hand
            and pause.cause not in OPERATOR_CAUSES
            and sight.view is View.CLEAR
        ):
            still_wrong = any(isinstance(event, Paused) for event in following)
            if not sight.person_near and not still_wrong:
                self._commit(events.Resumed(), *following)
            elif following != [pause]:
                self._commit(*following)

    def arm_finished(self, job: int) -> None:
        """The arm has done job number `job`. An earlier or cancelled job is ignored."""
        episode = self.state.episode
        if not (episode and self.state.job and job == self.state.jobs):
            return
        finished: list[Event] = [events.ArmFinished(episode.current_round)]
        if episode.plane and episode.person_move:  # There is no block for the camera to confirm.
            finished.append(events.RobotMoved(episode.current_round))
        self._commit(*finished)

    def arm_hesitated(self, job: int, reason: Paused, seconds: float) -> None:
        """The arm waited for a while during job number `job`. An earlier job is ignored."""
        episode = self.state.episode
        if episode and self.state.playing and job == self.state.jobs:
            self._commit(
                events.ArmHesitated(episode.current_round, reason.cause, reason.detail, seconds)
            )

    # From the operator and the participant

    def steer(self, move: str) -> None:
        """Take the person's move in a plane. The arm is sent at once, if that is safe."""
        episode = self._require_phase("move", Phase.PERSON)
        if self.state.pause or not episode.plane:
            raise InputError("cannot move now: no game in a plane is running")
        move = choose(move, episode.in_play.human_actions, "move")
        moved: list[Event] = [events.PersonMoved(episode.current_round, move)]
        if self._safe_to_move:
            moved.append(events.ArmSent(episode.current_round, park=False))
        self._commit(*moved)

    def enter(self, block: str, reason: str = "") -> None:
        """Enter the next block by hand, the person's or the robot's.

        A `reason` is required, unless the tower is played with no camera.
        """
        episode = self._require_tower("enter a block", Phase.PERSON, Phase.READY, Phase.CONFIRMING)
        block = _block_name(episode, block)
        reason = reason.strip() if episode.setup.tapped else require_reason(reason)
        if not episode.person_move:
            self._commit(events.PersonMoved(episode.current_round, block, reason))
        elif block == episode.chosen:
            self._commit(events.RobotMoved(episode.current_round, reason))
        else:
            raise InputError(f"the robot's block is {episode.chosen}, not {block}")

    def correct(self, round_index: int, block: str, reason: str) -> None:
        """Change the person's block of a round, counted from 0. The robot's blocks stay."""
        arm_still = set(Phase) - {Phase.ROBOT, Phase.PARKING}
        episode = self._require_tower("correct a block", *arm_still)
        if not 0 <= person_level(round_index) < len(episode.moves):
            raise InputError(f"the person has placed no block in round {round_index + 1}")
        block = _block_name(episode, block)
        self._commit(events.Corrected(round_index, block, require_reason(reason)))

    def take_back(self) -> None:
        """Undo the person's last tapped block. The robot keeps every choice that it has made."""
        episode = self._require_phase(
            "take back a block", Phase.PERSON, Phase.CONFIRMING, Phase.GUESSING
        )
        if not (episode.setup.tapped and episode.moves):
            raise InputError("only a block that was tapped in can be taken back")
        round_index = episode.current_round if episode.person_move else episode.current_round - 1
        self._commit(events.TakenBack(round_index))

    def hand_over(self) -> None:
        """Let the operator place this round's robot block. An interrupted arm goes home first."""
        episode = self._require_tower(
            "place the robot's block by hand", Phase.READY, Phase.INTERRUPTED
        )
        if not episode.person_move:
            raise InputError("the person's block comes first")
        self._commit(events.HandedOver(episode.current_round))

    def decide(self, block: str) -> None:
        """Take the supervisor's choice at a flagged state: any block that the robot can lift."""
        episode = self._require_phase("choose the robot's block", Phase.CHOOSING)
        block = choose(
            block, episode.game.actions_of(episode.setup.robot_type), "block for this robot"
        )
        takeover = block != episode.proposed
        self._commit(events.RobotChose(episode.current_round, block, takeover))

    def answer_probe(self, answer: events.Probed) -> None:
        """Go on with a game that was waiting for this answer."""
        self._require_phase("answer a probe", Phase.ASKING)
        self._commit(answer)

    def guess(self, robot_type: str) -> None:
        """Record the person's guess at the robot's type."""
        episode = self._require_phase("take a guess", Phase.GUESSING)
        self._commit(events.Guessed(choose(robot_type, episode.game.types, "robot type")))

    def _require_phase(self, action: str, *phases: Phase) -> Episode:
        if self.state.episode is None or self.state.phase not in phases:
            raise InputError(f"cannot {action} now: {_PHASE_DESCRIPTIONS[self.state.phase]}")
        return self.state.episode

    def _require_tower(self, action: str, *phases: Phase) -> Episode:
        if self.state.episode and self.state.episode.plane:
            raise InputError(f"cannot {action}: this game has no blocks")
        return self._require_phase(action, *phases)

    def _view_duration(self, sight: Sight) -> float:
        """Seconds for which the view has been the same as in `sight`, with no hand in it."""
        start = self._view_start
        if (
            start is None
            or start.view is not sight.view
            or hazard(sight) is HAND
            or sight.stamp < start.stamp  # The camera's clock has been reset.
        ):
            start = self._view_start = sight
        return sight.stamp - start.stamp

    def _commit(self, *new_events: Event) -> None:
        """Record the events, with the robot's next choice if that is due, and then apply them."""
        if not new_events:
            return
        state = functools.reduce(apply_event, new_events, self.state)
        if state.episode and state.phase is Phase.CHOOSING and not state.episode.flagged:
            choice = events.RobotChose(state.episode.current_round, state.episode.proposed)
            new_events += (choice,)
            state = apply_event(state, choice)
        if self.state.job and state.pause:
            self.on_pause()
        if self._unrecorded_pause:
            new_events = (self._unrecorded_pause, *new_events)
        self._record(new_events)
        self.state = state
        self._view_start = self._unrecorded_pause = None


def require_reason(reason: str) -> str:
    """The operator's reason, stripped. Raises `InputError` if it is blank."""
    if not reason.strip():
        raise InputError("give a reason; it is kept with the data")
    return reason.strip()


def _block_name(episode: Episode, typed: str) -> str:
    return choose(typed, episode.game.human_actions, "block")
