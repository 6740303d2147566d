"""A trial's state, and how each event changes it.

A round normally passes through these phases, by these events:

    CHOOSING ─RobotChose─▶ PERSON ─PersonMoved──▶ READY ─ArmSent─▶ ROBOT
        ▲                                                            │
        └──────────RobotMoved─────────── CONFIRMING ◀──ArmFinished───┘

A pause during ROBOT leads through INTERRUPTED and PARKING back to READY.

In a game in a plane, the arm goes to the start (READY, ROBOT) before the first round. Its arrival
confirms a round, and after a pause it goes straight on to its point.
"""

import enum
import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from opaque_ros.arm.job import Job
from opaque_ros.games import Game, Plane
from opaque_ros.rig.checks import bench_game
from opaque_ros.rig.tool_plane import point_of
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.trial import events
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round

_CACHED_EPISODES = 32_768
"""A long log passes through the same episodes again and again."""
_CACHED_TABLES = 16
_ROUND_EVENTS = {
    events.RobotChose,
    events.PersonMoved,
    events.ArmSent,
    events.ArmFinished,
    events.RobotMoved,
}


class Phase(enum.Enum):
    """What a trial is waiting for."""

    IDLE = "idle"  # A game to be started.
    CLEARING = "clearing"  # An empty table.
    CHOOSING = "choosing"  # The robot's choice, which takes time only if a supervisor makes it.
    PERSON = "person"  # The person's move.
    READY = "ready"  # A clear view of the tower, to send the arm.
    ROBOT = "robot"  # The arm to stack its block, or to reach its point.
    INTERRUPTED = "interrupted"  # A clear bench, to send the arm home from where it stopped.
    PARKING = "parking"  # The arm to get home.
    CONFIRMING = "confirming"  # The robot's block to be seen on the tower.
    ASKING = "asking"  # The person's answer to a probe between two rounds.
    GUESSING = "guessing"  # The person's guess at the robot's type.
    FINISHED = "finished"  # The next game.


@dataclass(frozen=True)
class Episode:
    """One game at the bench, so far.

    Attributes:
        in_play: the game after the complete rounds.
        chosen: the robot's move for the current round, or "".
        person_move: the person's in the current round, or "".
        attempts: how many jobs the arm has been given in the current round.
        by_hand: whether a person places the robot's block in the current round.
        guess: the person's guess at the robot's type, or "".
        entered: each level, from 0, at which the operator overruled the camera, and their reason.
        takeovers: the rounds in which a supervisor overruled the policy.
        later_choices: the robot's blocks for later rounds, chosen before a block was taken back.
    """

    setup: events.GameStarted
    in_play: GameInPlay
    chosen: str = ""
    person_move: str = ""
    attempts: int = 0
    by_hand: bool = False
    guess: str = ""
    entered: tuple[tuple[int, str], ...] = ()
    takeovers: tuple[int, ...] = ()
    later_choices: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @functools.cached_property
    def _hash(self) -> int:
        played = self.in_play.moves_hash, self.person_move, self.chosen
        return hash((self.setup.table, self.setup.robot_type, played))

    @property
    def table(self) -> PolicyTable:
        return self.in_play.table

    @property
    def game(self) -> Game:
        return self.table.game

    @property
    def situation(self) -> Situation:
        return self.in_play.situation

    @functools.cached_property
    def plane(self) -> Plane | None:
        """The plane in which the arm is steered, or None for a tower."""
        return self.game.plane

    @functools.cached_property
    def rounds(self) -> tuple[Round, ...]:
        """Those that are complete."""
        return self.in_play.rounds

    @property
    def current_round(self) -> int:
        """Counted from 0."""
        return len(self.rounds)

    @functools.cached_property
    def moves(self) -> tuple[str, ...]:
        """The person's and the robot's in turn. For a tower, its blocks from the bottom up."""
        moves = tuple(move for played in self.rounds for move in (played.person, played.robot))
        return (*moves, self.person_move) if self.person_move else moves

    @property
    def robot_moves(self) -> tuple[str, ...]:
        """The robot's move in each complete round."""
        return tuple(played.robot for played in self.rounds)

    @functools.cached_property
    def after_round(self) -> GameInPlay:
        """The game after the current round if the person has moved, and otherwise before it."""
        return (
            self.in_play.after(self.person_move, self.chosen) if self.person_move else self.in_play
        )

    @property
    def proposed(self) -> str:
        """The move that the policy gives the robot in the current round."""
        return self.in_play.proposed

    @property
    def flagged(self) -> bool:
        """Whether a supervisor decides the robot's move in the current round."""
        return (self.situation.step, self.situation.belief) in self.setup.flagged


@dataclass(frozen=True)
class TrialState:
    """What the events so far add up to.

    Attributes:
        episodes: how many were ever started, which also numbers the latest.
        jobs: the same for the arm's jobs.
        resumes: how many pauses have ended, which tells one pause from the next.
    """

    phase: Phase = Phase.IDLE
    episode: Episode | None = None
    pause: events.Paused | None = None
    episodes: int = 0
    jobs: int = 0
    resumes: int = 0

    @property
    def playing(self) -> bool:
        return self.phase not in (Phase.IDLE, Phase.GUESSING, Phase.FINISHED)

    @property
    def arm_sent(self) -> bool:
        """Whether the log says that the arm is on a job."""
        return self.phase in (Phase.ROBOT, Phase.PARKING)

    @property
    def job(self) -> Job | None:
        """What the arm should be doing now. None means that it must be still, as in every pause."""
        episode = self.episode
        if episode is None or self.pause or not self.arm_sent:
            return None
        park = self.phase is Phase.PARKING
        if episode.plane:
            return Job(
                park=park, point=point_of(episode.plane, episode.after_round.situation.state)
            )
        return Job(
            # Parking before the first round is about no block in particular.
            block=episode.chosen or episode.game.robot_actions[0],
            tower=episode.moves,
            taken=episode.robot_moves,
            park=park,
            resumed=episode.attempts > 1,
        )


def possible_jobs(state: TrialState) -> tuple[Job, ...]:
    """While the person stacks: the job that would follow each of their blocks, to plan ahead."""
    episode = state.episode
    if episode is None or state.phase is not Phase.PERSON or episode.by_hand or episode.plane:
        return ()
    return tuple(
        Job(episode.chosen, (*episode.moves, block), episode.robot_moves)
        for block in episode.game.human_actions
    )


def person_level(round_index: int) -> int:
    """The level in the tower, from 0, of the person's block of a round. The robot's is next."""
    return 2 * round_index


def apply_event(state: TrialState, event: events.Event) -> TrialState:
    """The state once `event` has happened."""
    if type(event) in _ROUND_EVENTS:  # Nearly all of a long log, so they skip the cases below.
        return _advance_episode(state, event)
    match event:
        case events.GameStarted():
            phase = Phase.INTERRUPTED if event.home_first else Phase.CLEARING
            return replace(
                state, phase=phase, episode=_new_episode(event), episodes=state.episodes + 1
            )
        case events.GameAbandoned():
            return replace(state, phase=Phase.IDLE, episode=None)
        case events.Probed():
            return replace(state, phase=Phase.CHOOSING)
        case events.ArmHesitated():
            return state
        case events.Paused(cause=events.Cause.GRASP) if state.phase is Phase.CONFIRMING:
            # The arm is home, but its block never arrived. So it will be sent again.
            return replace(state, pause=event, phase=Phase.READY)
        case events.Paused():
            phase = Phase.INTERRUPTED if state.arm_sent else state.phase
            return replace(state, pause=event, phase=phase)
        case events.Resumed():
            phase = Phase.INTERRUPTED if state.pause and state.arm_sent else state.phase
            return replace(state, pause=None, phase=phase, resumes=state.resumes + 1)
    return _advance_episode(state, event)


def _advance_episode(state: TrialState, event: events.Event) -> TrialState:
    assert state.episode is not None
    phase, episode = _apply_to_episode(state.phase, state.episode, event)
    jobs = state.jobs + 1 if isinstance(event, events.ArmSent) else state.jobs
    return TrialState(phase, episode, state.pause, state.episodes, jobs, state.resumes)


@functools.lru_cache(maxsize=_CACHED_EPISODES)
def _apply_to_episode(phase: Phase, episode: Episode, event: events.Event) -> tuple[Phase, Episode]:
    match event:
        case events.TableCleared():
            return (Phase.READY if episode.plane else Phase.CHOOSING), episode
        case events.RobotChose():
            takeovers = (*episode.takeovers, event.round) if event.takeover else episode.takeovers
            return Phase.PERSON, replace(episode, chosen=event.move, takeovers=takeovers)
        case events.PersonMoved():
            episode = _note_entry(episode, person_level(event.round), event.reason)
            phase = Phase.CONFIRMING if episode.by_hand else Phase.READY
            return phase, replace(episode, person_move=event.move)
        case events.Corrected():
            return phase, _correct(episode, event)
        case events.TakenBack():
            return Phase.PERSON, _reopen_round(episode, event.round)
        case events.HandedOver():
            phase = Phase.CONFIRMING if phase is Phase.READY else phase
            return phase, replace(episode, by_hand=True)
        case events.ArmSent():
            phase = Phase.PARKING if event.park else Phase.ROBOT
            return phase, replace(episode, attempts=episode.attempts + 1)
        case events.ArmFinished() if not episode.person_move:  # Before the first round.
            at_start = episode.plane and phase is Phase.ROBOT
            return (Phase.CHOOSING if at_start else Phase.CLEARING), replace(episode, attempts=0)
        case events.ArmFinished():
            send_again = phase is Phase.PARKING and not episode.by_hand
            return (Phase.READY if send_again else Phase.CONFIRMING), episode
        case events.RobotMoved():
            return _complete_round(episode, event)
        case events.Guessed():
            return Phase.FINISHED, replace(episode, guess=event.robot_type)
    raise AssertionError(event)


def _complete_round(episode: Episode, event: events.RobotMoved) -> tuple[Phase, Episode]:
    game = episode.after_round
    episode = replace(
        _note_entry(episode, person_level(event.round) + 1, event.reason),
        in_play=game,
        chosen="",
        person_move="",
        attempts=0,
        by_hand=episode.setup.by_hand,
    )
    if episode.later_choices:
        chosen, *later = episode.later_choices
        return Phase.PERSON, replace(episode, chosen=chosen, later_choices=tuple(later))
    if not game.over:
        is_probed = len(episode.rounds) in episode.setup.probes
        return (Phase.ASKING if is_probed else Phase.CHOOSING), episode
    return (Phase.GUESSING if episode.setup.ask_guess else Phase.FINISHED), episode


def _correct(episode: Episode, event: events.Corrected) -> Episode:
    episode = _note_entry(episode, person_level(event.round), event.reason)
    if event.round == episode.current_round:
        return replace(episode, person_move=event.move)
    rounds = list(episode.rounds)
    rounds[event.round] = replace(rounds[event.round], person=event.move)
    return replace(episode, in_play=_played(episode.setup, rounds))


def _reopen_round(episode: Episode, round_index: int) -> Episode:
    """The tower before the person's block of that round, with the robot's choices since kept."""
    choices = (*episode.robot_moves, episode.chosen, *episode.later_choices)
    chosen, *later = [block for block in choices[round_index:] if block]
    lowest_removed = person_level(round_index)
    return replace(
        episode,
        in_play=_played(episode.setup, episode.rounds[:round_index]),
        entered=tuple(
            (level, reason) for level, reason in episode.entered if level < lowest_removed
        ),
        chosen=chosen,
        person_move="",
        later_choices=tuple(later),
    )


def _note_entry(episode: Episode, level: int, reason: str) -> Episode:
    """Note that the operator entered the block at `level`, if they gave a reason."""
    return replace(episode, entered=(*episode.entered, (level, reason))) if reason else episode


@functools.lru_cache(maxsize=_CACHED_EPISODES)
def _new_episode(setup: events.GameStarted) -> Episode:
    return Episode(setup, _played(setup, rounds=()), by_hand=setup.by_hand)


def _played(setup: events.GameStarted, rounds: Iterable[Round]) -> GameInPlay:
    game = GameInPlay.begin(_parse_table(setup.table), setup.robot_type, setup.script)
    return game.after_rounds(rounds)


@functools.lru_cache(maxsize=_CACHED_TABLES)
def _parse_table(text: str) -> PolicyTable:
    table = PolicyTable.from_json(text, "the event log")
    bench_game(table, "the event log")
    return table
