"""What one sight of the tower means: pure functions from a state to the events that follow."""

from dataclasses import replace

from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Event, Paused
from opaque_ros.trial.state import Phase, Tower, TrialState

BLIND = (View.DARK, View.FROZEN, View.RESIZED, View.NO_CAMERA)
HAND = Paused(Cause.HAND, "A hand came near the tower while the arm was moving.")

_PATIENCE = {
    View.FALLEN: (0.5, Cause.FALLEN),
    View.UNSURE: (4.0, Cause.UNREADABLE),
    View.BLOCKED: (30.0, Cause.UNREADABLE),
    View.MOVING: (30.0, Cause.UNREADABLE),
}
"""How many seconds each view may last, with nobody at the tower, before the trial pauses."""
_CONFIRMATION = 2.0
_BUMP = 1.0


def hazard(sight: Sight) -> Paused | None:
    """Why the arm must not move now, if it must not."""
    if sight.view in BLIND or sight.view is View.BUMPED:
        return Paused(Cause.CAMERA, sight.reason)
    return HAND if sight.person_near else None


def on_sight(state: TrialState, sight: Sight, lasted: float, max_lean: float) -> list[Event]:
    """The events that follow from `sight`, whose view has been the same for `lasted` seconds."""
    tower = state.tower
    assert tower is not None
    danger = hazard(sight)
    if danger:
        # With the arm still, a hand may stay, and a sleeve across the lens gets a moment to pass.
        return (
            [danger]
            if state.job or sight.view in BLIND or (danger is not HAND and lasted >= _BUMP)
            else []
        )
    sight = replace(sight, blocks=_as_known(tower, sight.blocks))
    if state.job:
        return _while_moving(tower, sight, lasted)
    if state.phase is Phase.INTERRUPTED:
        return [events.ArmSent(len(tower.rounds), park=True)]
    vouched = 2 * len(tower.rounds) in dict(tower.entered) and not tower.attempts
    if sight.view is View.UNSURE and state.phase is Phase.READY and vouched:
        return [events.ArmSent(len(tower.rounds), park=False)]
    if sight.view is not View.CLEAR:
        patience, cause = _PATIENCE[sight.view]
        tidying = state.phase is Phase.CLEARING
        return [Paused(cause, sight.reason)] if lasted >= patience and not tidying else []
    if state.phase is Phase.CLEARING:
        return [] if sight.blocks else [events.TableCleared()]
    if state.phase in (Phase.CHOOSING, Phase.ASKING):
        return []
    if state.phase is Phase.CONFIRMING and sight.blocks == tower.blocks:
        if tower.by_hand or lasted < _CONFIRMATION:
            return []
        return [
            Paused(
                Cause.GRASP,
                f"The robot's {tower.chosen} block is not on the tower. Put it back in its supply.",
            )
        ]
    following = _on_reading(state.phase, tower, sight.blocks)
    if sight.lean > max_lean and any(isinstance(event, events.ArmSent) for event in following):
        return [
            Paused(
                Cause.LEANING, "The tower leans too far for the arm to stack on it. Straighten it."
            )
        ]
    return following


def _while_moving(tower: Tower, sight: Sight, lasted: float) -> list[Event]:
    """The arm hides the tower at times, so only what is plainly wrong counts."""
    if sight.view is View.CLEAR and sight.blocks[: len(tower.blocks)] != tower.blocks:
        return [_mismatch(tower.blocks, sight.blocks)]
    if sight.view is View.FALLEN and tower.placed and lasted >= _PATIENCE[View.FALLEN][0]:
        return [Paused(Cause.FALLEN, sight.reason)]
    return []


def _on_reading(phase: Phase, tower: Tower, seen: tuple[str, ...]) -> list[Event]:
    known, number = tower.blocks, len(tower.rounds)
    if seen[: len(known)] != known:
        return [_mismatch(known, seen)]
    added = seen[len(known) :]
    if not added:
        return [events.ArmSent(number, park=False)] if phase is Phase.READY else []

    if phase is Phase.PERSON:
        if len(added) > 1:
            return [
                Paused(
                    Cause.TWO_BLOCKS,
                    f"{len(added)} blocks were added at once ({_list(added)}). Leave one.",
                )
            ]
        if added[0] not in (block.name for block in tower.game.blocks):
            return [
                Paused(
                    Cause.WRONG_TOWER, f"There is no {added[0]} block in this game. Take it off."
                )
            ]
        placed = events.PersonPlaced(number, added[0])
        return [placed] if tower.by_hand else [placed, events.ArmSent(number, park=False)]

    last = number + 1 == tower.game.steps
    # An eager person may have stacked again already. That block is read only after the robot's next
    # is recorded.
    if added[0] != tower.chosen or (last and len(added) > 1):
        return [_mismatch((*known, tower.chosen), seen)]
    return [events.RobotPlaced(number)]


def _as_known(tower: Tower, seen: tuple[str, ...]) -> tuple[str, ...]:
    """What the camera read, as the game spells it, with the operator's word at each height where
    they gave it.
    """
    spellings = {block.name.casefold(): block.name for block in tower.game.blocks}
    spelt = (spellings.get(block.casefold(), block) for block in seen)
    entered = {height: tower.blocks[height] for height, _ in tower.entered}
    return tuple(entered.get(height, block) for height, block in enumerate(spelt))


def _mismatch(expected: tuple[str, ...], seen: tuple[str, ...]) -> Paused:
    rebuild = f"From the bottom it should be {_list(expected)}; the camera sees {_list(seen)}."
    if len(seen) < len(expected):
        return Paused(Cause.FALLEN, f"The tower has fallen or lost a block. {rebuild}")
    return Paused(Cause.WRONG_TOWER, f"The tower has changed. {rebuild}")


def _list(blocks: tuple[str, ...]) -> str:
    return ", ".join(blocks) or "nothing"
