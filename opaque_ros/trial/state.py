"""The state that a trial's events fold to."""

import enum
import functools
from dataclasses import dataclass, replace

from opaque_ros.arm.job import Job
from opaque_ros.games import TowerGame
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.trial import events
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round

_BESIDE_THE_MOVES = (
    events.TowerStarted,
    events.TowerAbandoned,
    events.Probed,
    events.Paused,
    events.Resumed,
)
_TOWERS_REMEMBERED = 8192
"""A long log passes through the same few thousand states of a tower again and again."""


class Phase(enum.Enum):
    """What a trial is waiting for."""

    IDLE = "idle"
    CLEARING = "clearing"
    CHOOSING = "choosing"
    """For a supervisor's word on the robot's block."""
    PERSON = "person"
    READY = "ready"
    """For a clear view of the tower, to send the arm."""
    ROBOT = "robot"
    INTERRUPTED = "interrupted"
    """For a clear bench, to send the arm home from wherever it stopped."""
    PARKING = "parking"
    CONFIRMING = "confirming"
    ASKING = "asking"
    """For the person's answer to a probe between two rounds."""
    GUESSING = "guessing"
    FINISHED = "finished"


@dataclass(frozen=True)
class Tower:
    """One tower so far.

    `chosen` and `placed` are the robot's and the person's block of the open round.

    `by_hand` is about the open round too. `entered` holds the operator's reason for each height,
    from 0, at which their word outranks the camera's. `takeovers` holds the rounds in which a
    supervisor overruled the policy. `ahead` holds the robot's choices for the rounds after the open
    one, which were made before a block was taken back.
    """

    setup: events.TowerStarted
    table: PolicyTable
    game: TowerGame
    situation: Situation
    rounds: tuple[Round, ...] = ()
    chosen: str = ""
    placed: str = ""
    attempts: int = 0
    by_hand: bool = False
    guess: str = ""
    entered: tuple[tuple[int, str], ...] = ()
    takeovers: tuple[int, ...] = ()
    ahead: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash((self.setup.table, self.setup.robot_type, self.blocks, self.chosen))

    @functools.cached_property
    def in_play(self) -> GameInPlay:
        """The game, as far as the rounds that are complete."""
        game = GameInPlay.begin(self.table, self.setup.robot_type, self.setup.script)
        for played in self.rounds:
            game = game.after(played.person, played.robot)
        return game

    @property
    def proposed(self) -> str:
        """The block that the policy gives the robot in the open round."""
        return self.in_play.proposed

    @property
    def flagged(self) -> bool:
        return (self.situation.step, self.situation.belief) in self.setup.flagged

    @functools.cached_property
    def blocks(self) -> tuple[str, ...]:
        """The blocks known to stand, bottom up."""
        played = tuple(block for played in self.rounds for block in (played.person, played.robot))
        return (*played, self.placed) if self.placed else played


@dataclass(frozen=True)
class TrialState:
    """`towers` and `jobs` count those ever begun, so each also numbers the latest.

    `resumes` tells pauses apart.
    """

    phase: Phase = Phase.IDLE
    tower: Tower | None = None
    pause: events.Paused | None = None
    towers: int = 0
    jobs: int = 0
    resumes: int = 0

    @property
    def playing(self) -> bool:
        return self.phase not in (Phase.IDLE, Phase.GUESSING, Phase.FINISHED)

    @property
    def arm_sent(self) -> bool:
        """Whether the log leaves the arm on its way."""
        return self.phase in (Phase.ROBOT, Phase.PARKING)

    @property
    def job(self) -> Job | None:
        """What the arm should be doing now. None means that it must be still, as in every pause."""
        if self.tower is None or self.pause or not self.arm_sent:
            return None
        taken = tuple(played.robot for played in self.tower.rounds)
        block = self.tower.chosen or self.tower.game.robot_actions[0]
        return Job(
            block, self.tower.blocks, taken, self.phase is Phase.PARKING, self.tower.attempts > 1
        )


def possible_jobs(state: TrialState) -> tuple[Job, ...]:
    """While the person stacks: the job that each of their blocks would lead to."""
    tower = state.tower
    if tower is None or state.phase is not Phase.PERSON or tower.by_hand:
        return ()
    taken = tuple(played.robot for played in tower.rounds)
    return tuple(
        Job(tower.chosen, (*tower.blocks, block.name), taken) for block in tower.game.blocks
    )


def apply_event(state: TrialState, event: events.Event) -> TrialState:
    """The state once `event` has happened."""
    if isinstance(event, events.ArmHesitated):
        return state
    if isinstance(event, _BESIDE_THE_MOVES):
        return _after_other(state, event)
    assert state.tower is not None
    phase, tower = _after_move(state.phase, state.tower, event)
    jobs = state.jobs + isinstance(event, events.ArmSent)
    return TrialState(phase, tower, state.pause, state.towers, jobs, state.resumes)


def _after_other(state: TrialState, event: events.Event) -> TrialState:
    match event:
        case events.TowerStarted():
            phase = Phase.INTERRUPTED if event.home_first else Phase.CLEARING
            return replace(state, phase=phase, tower=_begun(event), towers=state.towers + 1)
        case events.TowerAbandoned():
            return replace(state, phase=Phase.IDLE, tower=None)
        case events.Probed():
            return replace(state, phase=Phase.CHOOSING)
        case events.Paused(cause=events.Cause.GRASP) if state.phase is Phase.CONFIRMING:
            return replace(state, pause=event, phase=Phase.READY)
        case events.Paused():
            return replace(
                state, pause=event, phase=Phase.INTERRUPTED if state.arm_sent else state.phase
            )
        case events.Resumed():
            halted = state.pause is not None and state.arm_sent
            phase = Phase.INTERRUPTED if halted else state.phase
            return replace(state, pause=None, phase=phase, resumes=state.resumes + 1)
    raise AssertionError(event)


@functools.lru_cache(maxsize=_TOWERS_REMEMBERED)
def _begun(setup: events.TowerStarted) -> Tower:
    table = _parse(setup.table)
    return Tower(
        setup, table, tower_game(table, "the event log"), table.start, by_hand=setup.by_hand
    )


@functools.lru_cache(maxsize=_TOWERS_REMEMBERED)
def _after_move(phase: Phase, tower: Tower, event: events.Event) -> tuple[Phase, Tower]:
    match event:
        case events.TableCleared():
            return Phase.CHOOSING, tower
        case events.RobotChose():
            takeovers = (*tower.takeovers, event.round) if event.takeover else tower.takeovers
            return Phase.PERSON, replace(tower, chosen=event.block, takeovers=takeovers)
        case events.PersonPlaced():
            tower = replace(
                tower, placed=event.block, entered=_entering(tower, 2 * event.round, event.reason)
            )
            return Phase.CONFIRMING if tower.by_hand else Phase.READY, tower
        case events.Corrected():
            rounds = tuple(
                replace(played, person=event.block) if number == event.round else played
                for number, played in enumerate(tower.rounds)
            )
            placed = event.block if event.round == len(rounds) else tower.placed
            entered = _entering(tower, 2 * event.round, event.reason)
            return phase, replace(tower, rounds=rounds, placed=placed, entered=entered)
        case events.TakenBack():
            return Phase.PERSON, _reopened(tower, event.round)
        case events.HandedOver():
            return Phase.CONFIRMING if phase is Phase.READY else phase, replace(tower, by_hand=True)
        case events.ArmSent(park=park):
            return Phase.PARKING if park else Phase.ROBOT, replace(
                tower, attempts=tower.attempts + 1
            )
        case events.ArmFinished() if not tower.placed:
            return Phase.CLEARING, replace(tower, attempts=0)
        case events.ArmFinished():
            return (
                Phase.READY if phase is Phase.PARKING and not tower.by_hand else Phase.CONFIRMING,
                tower,
            )
        case events.RobotPlaced():
            game = tower.in_play.after(tower.placed, tower.chosen)
            tower = replace(
                tower,
                situation=game.situation,
                rounds=(*tower.rounds, Round(tower.placed, tower.chosen)),
                entered=_entering(tower, 2 * event.round + 1, event.reason),
                chosen="",
                placed="",
                attempts=0,
                by_hand=tower.setup.by_hand,
            )
            if tower.ahead:
                return Phase.PERSON, replace(tower, chosen=tower.ahead[0], ahead=tower.ahead[1:])
            if len(tower.rounds) in tower.setup.probes:
                return Phase.ASKING, tower
            ending = Phase.GUESSING if tower.setup.ask_guess else Phase.FINISHED
            return ending if game.over else Phase.CHOOSING, tower
        case events.Guessed(robot_type=guess):
            return Phase.FINISHED, replace(tower, guess=guess)
    raise AssertionError(event)


def _reopened(tower: Tower, number: int) -> Tower:
    """The tower before the person's block of round `number`, with every choice that the robot has
    made since.
    """
    choices = (*(played.robot for played in tower.rounds), tower.chosen, *tower.ahead)
    chosen, *ahead = filter(None, choices[number:])
    return replace(
        tower,
        situation=tower.in_play.trail[number],
        rounds=tower.rounds[:number],
        entered=tuple(entry for entry in tower.entered if entry[0] < 2 * number),
        chosen=chosen,
        placed="",
        ahead=tuple(ahead),
    )


def _entering(tower: Tower, height: int, reason: str) -> tuple[tuple[int, str], ...]:
    return (*tower.entered, (height, reason)) if reason else tower.entered


@functools.lru_cache(maxsize=16)
def _parse(table: str) -> PolicyTable:
    return PolicyTable.from_json(table, "the event log")
