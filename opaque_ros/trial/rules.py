"""Decides which events follow from one sight of the tower. These are pure functions."""

from opaque_ros.games import Game
from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Event, Paused
from opaque_ros.trial.state import Episode, Phase, TrialState, person_level

BLIND = (View.DARK, View.FROZEN, View.RESIZED, View.NO_CAMERA)
"""The views in which the camera could not see a hand."""
HAND = Paused(Cause.HAND, "A hand came too near while the arm was moving.")
_LEANING = Paused(
    Cause.LEANING, "The tower leans too far for the arm to stack on it. Straighten it."
)
IN_THE_WAY = Paused(Cause.WRONG_TOWER, "There are blocks where the arm moves. Take them away.")

_VIEW_TIMEOUTS = {View.FALLEN: 0.5, View.UNSURE: 4.0, View.BLOCKED: 30.0, View.MOVING: 30.0}
"""Seconds for which each view may last, with nobody at the tower, before the trial pauses."""
_BUMP_TIMEOUT = 1.0
"""The same for a camera that seems bumped. It may only be a sleeve passing the lens."""
_CONFIRMATION_TIMEOUT = 2.0
"""Seconds of clear view within which the block that the arm stacked must be seen."""


def hazard(sight: Sight) -> Paused | None:
    """Why the arm must not move now, or None if it may."""
    if sight.view in BLIND or sight.view is View.BUMPED:
        return Paused(Cause.CAMERA, sight.reason)
    return HAND if sight.person_near else None


def on_sight(state: TrialState, sight: Sight, lasted: float, max_lean: float) -> list[Event]:
    """The events that follow from `sight`, whose view has been the same for `lasted` seconds."""
    episode = state.episode
    assert episode is not None
    if danger := hazard(sight):
        # While the arm is still, a hand may stay for as long as it likes.
        bumped = danger is not HAND and lasted >= _BUMP_TIMEOUT
        return [danger] if state.job or sight.view in BLIND or bumped else []
    if episode.plane:
        return _in_plane(state.phase, episode, sight)
    if state.job:
        return _while_arm_moves(episode, sight, lasted)
    if state.phase is Phase.INTERRUPTED:
        return [events.ArmSent(episode.current_round, park=True)]
    if sight.view is not View.CLEAR:
        return _on_unclear_view(state.phase, episode, sight, lasted)

    following = _on_clear_view(state.phase, episode, _blocks_seen(episode, sight), lasted)
    sends_arm = any(isinstance(event, events.ArmSent) for event in following)
    return [_LEANING] if sends_arm and sight.lean > max_lean else following


def _in_plane(phase: Phase, episode: Episode, sight: Sight) -> list[Event]:
    """The table must be seen empty before the arm comes down. After that, the arm may hide it."""
    is_clear = sight.view is View.CLEAR
    send_arm = events.ArmSent(episode.current_round, park=False)
    if phase is Phase.INTERRUPTED and not episode.person_move:
        return [events.ArmSent(episode.current_round, park=True)]
    if phase is Phase.CLEARING:
        return [events.TableCleared(), send_arm] if is_clear and not sight.blocks else []
    if is_clear and sight.blocks and phase is not Phase.PARKING:
        return [IN_THE_WAY]
    return [send_arm] if phase in (Phase.READY, Phase.INTERRUPTED) else []


def _while_arm_moves(episode: Episode, sight: Sight, lasted: float) -> list[Event]:
    """The arm hides the tower at times, so only what is clearly wrong counts."""
    if sight.view is View.CLEAR:
        seen = _blocks_seen(episode, sight)
        if seen[: len(episode.moves)] != episode.moves:
            return [_mismatch(episode.moves, seen)]
    if sight.view is View.FALLEN and episode.person_move and lasted >= _VIEW_TIMEOUTS[View.FALLEN]:
        return [Paused(Cause.FALLEN, sight.reason)]
    return []


def _on_unclear_view(phase: Phase, episode: Episode, sight: Sight, lasted: float) -> list[Event]:
    # An operator who has just entered the person's block vouches for the tower, for one attempt.
    entered = person_level(episode.current_round) in dict(episode.entered)
    if sight.view is View.UNSURE and phase is Phase.READY and entered and not episode.attempts:
        return [events.ArmSent(episode.current_round, park=False)]
    if phase is not Phase.CLEARING and lasted >= _VIEW_TIMEOUTS[sight.view]:
        cause = Cause.FALLEN if sight.view is View.FALLEN else Cause.UNREADABLE
        return [Paused(cause, sight.reason)]
    return []


def _on_clear_view(
    phase: Phase, episode: Episode, seen: tuple[str, ...], lasted: float
) -> list[Event]:
    if phase is Phase.CLEARING:
        return [] if seen else [events.TableCleared()]
    if phase in (Phase.CHOOSING, Phase.ASKING):
        return []
    known = episode.moves
    if seen[: len(known)] != known:
        return [_mismatch(known, seen)]
    added = seen[len(known) :]
    if not added:
        return _on_no_new_block(phase, episode, lasted)
    if phase is Phase.PERSON:
        return _on_person_block(episode, added)
    return _on_robot_block(episode, added)


def _on_no_new_block(phase: Phase, episode: Episode, lasted: float) -> list[Event]:
    if phase is Phase.READY:
        return [events.ArmSent(episode.current_round, park=False)]
    if phase is Phase.CONFIRMING and not episode.by_hand and lasted >= _CONFIRMATION_TIMEOUT:
        detail = (
            f"The robot's {episode.chosen} block is not on the tower. Put it back in its supply."
        )
        return [Paused(Cause.GRASP, detail)]
    return []


def _on_person_block(episode: Episode, added: tuple[str, ...]) -> list[Event]:
    if len(added) > 1:
        detail = f"{len(added)} blocks were added at once ({_describe(added)}). Leave one."
        return [Paused(Cause.TWO_BLOCKS, detail)]
    (name,) = added
    if name not in episode.game.human_actions:
        return [Paused(Cause.WRONG_TOWER, f"There is no {name} block in this game. Take it off.")]
    placed = events.PersonMoved(episode.current_round, name)
    if episode.by_hand:
        return [placed]
    return [placed, events.ArmSent(episode.current_round, park=False)]


def _on_robot_block(episode: Episode, added: tuple[str, ...]) -> list[Event]:
    # An eager person may have stacked their next block already. It is read from a later sight, once
    # the robot's next choice has been recorded.
    is_last_round = episode.current_round + 1 == episode.game.steps
    if added[0] != episode.chosen or (is_last_round and len(added) > 1):
        return [_mismatch((*episode.moves, episode.chosen), episode.moves + added)]
    return [events.RobotMoved(episode.current_round)]


def _blocks_seen(episode: Episode, sight: Sight) -> tuple[str, ...]:
    """The camera's blocks in the game's spelling, except where the operator entered a block."""
    entered = dict(episode.entered)
    return tuple(
        episode.moves[level] if level in entered else name
        for level, name in enumerate(spelt_as_in(episode.game, sight.blocks))
    )


def spelt_as_in(game: Game, blocks: tuple[str, ...]) -> tuple[str, ...]:
    """A calibration's block names in the game's own letter case."""
    spellings = {name.casefold(): name for name in game.human_actions}
    return tuple(spellings.get(name.casefold(), name) for name in blocks)


def _mismatch(expected: tuple[str, ...], seen: tuple[str, ...]) -> Paused:
    comparison = (
        f"From the bottom it should be {_describe(expected)}; the camera sees {_describe(seen)}."
    )
    if len(seen) < len(expected):
        return Paused(Cause.FALLEN, f"The tower has fallen or lost a block. {comparison}")
    return Paused(Cause.WRONG_TOWER, f"The tower has changed. {comparison}")


def _describe(blocks: tuple[str, ...]) -> str:
    return ", ".join(blocks) or "nothing"
