"""The part of a trial's state that a participant may see."""

from dataclasses import dataclass, field

from opaque_ros.games.builtin.tower import Block, TowerReward
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.explanation import Explanation, explain
from opaque_ros.trial.score import Round
from opaque_ros.trial.state import Phase, TrialState

_STORE_FAILED = Paused(Cause.STORE, "Nothing can be recorded just now. The operator can see why.")
"""The real message names the store's file, which only the operator may see."""


@dataclass(frozen=True)
class PublicState:
    """What the trial node publishes. It hides the robot's type and algorithm until after a guess.

    Attributes:
        tower: the number of the current tower.
        steps: how many rounds it has.
        blocks: the kinds of block in its game.
        rounds: those that are complete.
        placed: the person's block in the current round.
        asked: the robot's block, when a person must place it and their own has been read.
        types: the blocks that each type can lift, while a guess is asked for.
        explanation: the answer, once the person has guessed.
        colours: each block's `#rrggbb` in the camera's calibration, by its name there.
        hesitation: why the arm is waiting in the middle of a job, for as long as it does.
    """

    tower: int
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


def public_state(state: TrialState) -> PublicState:
    """Everything but `colours` and `hesitation`, which the trial node adds."""
    episode = state.episode
    pause = _STORE_FAILED if state.pause and state.pause.cause is Cause.STORE else state.pause
    if episode is None:
        return PublicState(state.episodes, state.phase, pause)
    game = episode.game
    types = None
    if state.phase is Phase.GUESSING:
        types = {name: game.blocks_of(name) for name in game.types}
    return PublicState(
        tower=state.episodes,
        phase=state.phase,
        pause=pause,
        steps=game.steps,
        blocks=game.blocks,
        rewards=game.rewards,
        rounds=episode.rounds,
        placed=episode.placed,
        asked=episode.chosen if episode.by_hand and state.phase is Phase.CONFIRMING else "",
        types=types,
        explanation=explain(episode) if episode.guess else None,
    )
