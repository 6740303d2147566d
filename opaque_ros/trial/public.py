"""The part of a trial's state that a participant may see."""

from dataclasses import dataclass, field

from opaque_ros.games import Block, TowerReward
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.explanation import Explanation, explain
from opaque_ros.trial.score import Round
from opaque_ros.trial.state import Phase, TrialState

_UNRECORDED = Paused(Cause.STORE, "Nothing can be recorded just now. The operator can see why.")
"""The true reason names the store's file, which is for the operator alone."""


@dataclass(frozen=True)
class PublicState:
    """Holds neither the robot's type nor its algorithm, until `explanation` follows a guess.

    `placed` is the person's block of the open round. `asked` is the robot's, and only when a person
    must place it, after their own was read. `types` are the answers on offer while a guess is asked
    for. `colours` are the `#rrggbb` that the camera learnt, by the calibration's names.
    `hesitation` says why the arm is standing in the middle of a job, for as long as it does.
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
    tower = state.tower
    pause = _UNRECORDED if state.pause and state.pause.cause is Cause.STORE else state.pause
    if tower is None:
        return PublicState(state.towers, state.phase, pause)
    game = tower.game
    return PublicState(
        tower=state.towers,
        phase=state.phase,
        pause=pause,
        steps=game.steps,
        blocks=game.blocks,
        rewards=game.rewards,
        rounds=tower.rounds,
        placed=tower.placed,
        asked=tower.chosen if tower.by_hand and state.phase is Phase.CONFIRMING else "",
        types={name: game.blocks_of(name) for name in game.types}
        if state.phase is Phase.GUESSING
        else None,
        explanation=explain(tower) if tower.guess else None,
    )
