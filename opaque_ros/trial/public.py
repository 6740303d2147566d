"""The part of a trial's state that a participant may see."""

from dataclasses import dataclass, field, replace

from opaque_ros.games import Game, Plane, TowerGame
from opaque_ros.games.builtin.tower import Block, TowerReward
from opaque_ros.games.drawing.sketch import ENGLISH, Wording
from opaque_ros.io.records import stored_as
from opaque_ros.rig.tool_plane import marked_goals
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.explanation import Explanation, explain
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round
from opaque_ros.trial.state import Phase, TrialState

_STORE_FAILED = Paused(Cause.STORE, "Nothing can be recorded just now. The operator can see why.")
"""The real message names the store's file, which only the operator may see."""


@dataclass(frozen=True)
class PlaneState:
    """A game in a plane, after its complete rounds.

    Attributes:
        layout: its box, the goals that are marked, and the directions of the moves.
        path: the team's place at the start and after each round, in the game's own units.
        picture: of the goals and that path, as a `data:` URI.
        actions: what the person may do next.
        gains: each round's points.
    """

    layout: Plane
    path: tuple[tuple[float, float], ...]
    picture: str
    actions: tuple[str, ...]
    gains: tuple[float, ...]

    @classmethod
    def of(cls, layout: Plane, in_play: GameInPlay, wording: Wording = ENGLISH) -> "PlaneState":
        states = (situation.state for situation in in_play.trail)
        path = tuple((float(state[0]), float(state[1])) for state in states)
        layout = replace(layout, goals=marked_goals(layout))
        return cls(layout, path, in_play.picture(wording), in_play.human_actions, in_play.gains)


@dataclass(frozen=True)
class PublicState:
    """What the trial node publishes. It hides the robot's type and algorithm until after a guess.

    Attributes:
        game_number: counts the games that were ever started.
        steps: how many rounds it has.
        blocks: the kinds of block in its game.
        rounds: those that are complete.
        placed: the person's move in the current round.
        asked: the robot's block, when a person must place it and their own has been read.
        types: the blocks or moves of each type, while a guess is asked for.
        explanation: the answer, once the person has guessed.
        colours: each block's `#rrggbb` in the camera's calibration, by its name there.
        hesitation: why the arm is waiting in the middle of a job, for as long as it does.
        plane: in a game in a plane, which has no `blocks` or `rewards`.
    """

    game_number: int = field(metadata=stored_as("tower"))
    phase: Phase
    pause: Paused | None = None
    steps: int = 0
    blocks: tuple[Block, ...] = ()
    rewards: TowerReward | None = None
    rounds: tuple[Round, ...] = ()
    placed: str = ""
    asked: str = ""
    types: dict[str, tuple[str, ...]] | None = None
    explanation: Explanation | None = None
    colours: dict[str, str] = field(default_factory=dict)
    hesitation: str = ""
    plane: PlaneState | None = None


def public_state(state: TrialState, wording: Wording = ENGLISH) -> PublicState:
    """Everything but `colours` and `hesitation`, which the trial node adds."""
    episode = state.episode
    pause = _STORE_FAILED if state.pause and state.pause.cause is Cause.STORE else state.pause
    if episode is None:
        return PublicState(state.episodes, state.phase, pause)
    game = episode.game
    tower = game if isinstance(game, TowerGame) else None
    return PublicState(
        game_number=state.episodes,
        phase=state.phase,
        pause=pause,
        steps=game.steps,
        blocks=tower.blocks if tower else (),
        rewards=tower.rewards if tower else None,
        rounds=episode.rounds,
        placed=episode.person_move,
        asked=episode.chosen if episode.by_hand and state.phase is Phase.CONFIRMING else "",
        types=abilities(game) if state.phase is Phase.GUESSING else None,
        explanation=explain(episode) if episode.guess else None,
        plane=PlaneState.of(episode.plane, episode.in_play, wording) if episode.plane else None,
    )


def abilities(game: Game) -> dict[str, tuple[str, ...]]:
    """The blocks or moves of each type."""
    return {name: game.actions_of(name) for name in game.types}
