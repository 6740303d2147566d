"""The state that a trial's events fold to."""

import enum
import functools
from dataclasses import dataclass, replace

from opaque_ros.arm.job import Job
from opaque_ros.games import TowerGame
from opaque_ros.rig.fit import tower_game
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.trial import events
from opaque_ros.trial.score import Round


class Phase(enum.Enum):
    """What a trial is waiting for."""

    IDLE = "idle"
    CLEARING = "clearing"
    PERSON = "person"
    READY = "ready"
    """For a clear view of the tower, to send the arm."""
    ROBOT = "robot"
    INTERRUPTED = "interrupted"
    """For a clear bench, to send the arm home from wherever it stopped."""
    PARKING = "parking"
    CONFIRMING = "confirming"
    GUESSING = "guessing"
    FINISHED = "finished"


@dataclass(frozen=True)
class Tower:
    """One tower so far. `chosen` and `placed` are the robot's and the person's block of the open round."""

    setup: events.TowerStarted
    table: PolicyTable
    game: TowerGame
    situation: Situation
    rounds: tuple[Round, ...] = ()
    chosen: str = ""
    placed: str = ""
    attempts: int = 0
    guess: str = ""

    @property
    def blocks(self) -> tuple[str, ...]:
        """The blocks known to stand, bottom up."""
        played = tuple(block for played in self.rounds for block in (played.person, played.robot))
        return (*played, self.placed) if self.placed else played


@dataclass(frozen=True)
class State:
    """`towers` and `jobs` count those ever begun, so each also numbers the latest."""

    phase: Phase = Phase.IDLE
    tower: Tower | None = None
    pause: events.Paused | None = None
    towers: int = 0
    jobs: int = 0

    @property
    def playing(self) -> bool:
        return self.phase not in (Phase.IDLE, Phase.GUESSING, Phase.FINISHED)

    @property
    def job(self) -> Job | None:
        """What the arm should be doing now. None means that it must be still."""
        if self.tower is None or self.phase not in (Phase.ROBOT, Phase.PARKING):
            return None
        taken = tuple(played.robot for played in self.tower.rounds)
        return Job(self.tower.chosen, self.tower.blocks, taken, self.phase is Phase.PARKING, self.tower.attempts > 1)


def after(state: State, event: events.Event) -> State:
    """The state once `event` has happened."""
    match event:
        case events.TowerStarted():
            table = _parse(event.table)
            tower = Tower(event, table, tower_game(table, "the event log"), table.start)
            return replace(state, phase=Phase.CLEARING, tower=tower, towers=state.towers + 1)
        case events.TowerAbandoned():
            return replace(state, phase=Phase.IDLE, tower=None)
        case events.Paused():
            return replace(state, pause=event, phase=Phase.INTERRUPTED if state.job else state.phase)
        case events.Resumed():
            return replace(state, pause=None)
    assert state.tower is not None
    phase, tower = _after_move(state.phase, state.tower, event)
    return replace(state, phase=phase, tower=tower, jobs=state.jobs + isinstance(event, events.ArmSent))


def _after_move(phase: Phase, tower: Tower, event: events.Event) -> tuple[Phase, Tower]:
    match event:
        case events.RobotChose(block=block):
            return Phase.PERSON, replace(tower, chosen=block)
        case events.PersonPlaced(block=block):
            return Phase.CONFIRMING if tower.setup.by_hand else Phase.READY, replace(tower, placed=block)
        case events.ArmSent(park=park):
            return Phase.PARKING if park else Phase.ROBOT, replace(tower, attempts=tower.attempts + 1)
        case events.ArmFinished():
            return Phase.READY if phase is Phase.PARKING else Phase.CONFIRMING, tower
        case events.RobotPlaced():
            situation = tower.table.after(tower.situation, tower.placed, tower.chosen)
            rounds = (*tower.rounds, Round(tower.placed, tower.chosen))
            ending = Phase.GUESSING if tower.setup.ask_guess else Phase.FINISHED
            tower = Tower(tower.setup, tower.table, tower.game, situation, rounds)
            return ending if len(rounds) == tower.game.steps else Phase.PERSON, tower
        case events.Guessed(robot_type=guess):
            return Phase.FINISHED, replace(tower, guess=guess)
    raise AssertionError(event)


@functools.lru_cache(maxsize=16)
def _parse(table: str) -> PolicyTable:
    return PolicyTable.from_json(table, "the event log")
