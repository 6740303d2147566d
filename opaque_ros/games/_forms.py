"""Games to and from the plain data of a YAML file or a policy table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opaque_ros._records import from_plain, to_plain
from opaque_ros.errors import InputError, choose
from opaque_ros.games._game import Game, RobotType
from opaque_ros.games._grid import Axis, GridGame, RewardRule
from opaque_ros.games._listed import ListedGame, ListedState, list_states
from opaque_ros.games._rules import state_from_plain, state_to_plain
from opaque_ros.games._settings import Human, Transparency
from opaque_ros.games._tower import Block, TowerGame, TowerReward

FORM_VERSION = 1


@dataclass(frozen=True)
class _TowerType:
    prior: float
    blocks: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True)
class _MovingType:
    prior: float
    moves: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class _Form:
    game: str
    version: int = FORM_VERSION
    steps: int
    human: Human
    transparency: Transparency = field(default_factory=Transparency)

    def __post_init__(self) -> None:
        if self.version != FORM_VERSION:
            raise InputError(f"this is a game of version {self.version}; only version {FORM_VERSION} can be read")

    def build(self) -> Game:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class _TowerForm(_Form):
    blocks: tuple[Block, ...]
    types: Mapping[str, _TowerType]
    reward: TowerReward

    def build(self) -> Game:
        names = [block.name for block in self.blocks]
        if not names:
            raise InputError("blocks: the list is empty; give at least one")
        types = tuple(_robot_type(name, form, form.blocks, names, "block") for name, form in self.types.items())
        return TowerGame(**_settings(self), robot_types=types, blocks=self.blocks, rewards=self.reward)


@dataclass(frozen=True, kw_only=True)
class _GridForm(_Form):
    axes: Mapping[str, Axis]
    start: tuple[float, ...]
    human_moves: Mapping[str, tuple[float, ...]]
    robot_moves: Mapping[str, tuple[float, ...]]
    types: Mapping[str, _MovingType]
    reward: tuple[RewardRule, ...] = ()
    final_reward: tuple[RewardRule, ...] = ()

    def build(self) -> Game:
        return GridGame(
            **_settings(self),
            robot_types=tuple(_robot_type(n, t, t.moves, self.robot_moves, "move") for n, t in self.types.items()),
            axes=self.axes,
            start=self.start,
            human_moves=self.human_moves,
            robot_moves=self.robot_moves,
            rewards=self.reward,
            final_rewards=self.final_reward,
        )


@dataclass(frozen=True, kw_only=True)
class _ListedForm(_Form):
    start: Any = None
    human_moves: tuple[str, ...]
    types: Mapping[str, _MovingType]
    distances: tuple[tuple[float, ...], ...]
    states: tuple[ListedState, ...]

    def build(self) -> Game:
        return ListedGame(
            **_settings(self),
            robot_types=tuple(RobotType(name, t.prior, t.moves, t.likelihood) for name, t in self.types.items()),
            start=state_from_plain(self.start),
            human_actions=self.human_moves,
            listed_distances=self.distances,
            states=self.states,
        )


_FORMS: dict[str, type[_Form]] = {"tower": _TowerForm, "grid": _GridForm, "listed": _ListedForm}


def game_from_plain(plain: object, source: object) -> Game:
    """The game that a file's dictionaries and lists describe.

    Raises:
        InputError: naming `source`, the key and the bad value.
    """
    try:
        kinds = [kind for key, kind in plain.items() if key.strip().lower() == "game"] if type(plain) is dict else []
        if not kinds or not isinstance(kinds[0], str):
            raise InputError("this is not a game: it needs the line `game: tower` or `game: grid`")
        kind = _FORMS[choose(kinds[0], _FORMS, "kind of game")]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    form = from_plain(kind, plain, source)
    try:
        return form.build()
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def game_to_plain(game: Game) -> dict[str, Any]:
    """The inverse of `game_from_plain`. A game with code of its own is written out state by state."""
    moving = {t.name: _MovingType(t.prior, t.actions, t.likelihood) for t in game.robot_types}
    form: _Form
    if type(game) is TowerGame:
        stacking = {t.name: _TowerType(t.prior, t.actions, t.likelihood) for t in game.robot_types}
        form = _TowerForm(game="tower", **_settings(game), blocks=game.blocks, types=stacking, reward=game.rewards)
    elif type(game) is GridGame:
        form = _GridForm(
            game="grid",
            **_settings(game),
            axes=game.axes,
            start=game.start,
            human_moves=game.human_moves,
            robot_moves=game.robot_moves,
            types=moving,
            reward=game.rewards,
            final_reward=game.final_rewards,
        )
    else:
        form = _ListedForm(
            game="listed",
            **_settings(game),
            start=state_to_plain(game.start),
            human_moves=game.human_actions,
            types=moving,
            distances=game.distances,
            states=list_states(game),
        )
    plain: dict[str, Any] = _without_blanks(to_plain(form))
    return plain


def _settings(holder: Game | _Form) -> dict[str, Any]:
    return {"steps": holder.steps, "human": holder.human, "transparency": holder.transparency}


def _robot_type(
    name: str, form: _TowerType | _MovingType, actions: Iterable[str], known: Iterable[str], what: str
) -> RobotType:
    try:
        spelt = tuple(choose(action, known, what) for action in actions)
    except InputError as error:
        raise InputError(f"types.{name}.{what}s: {error}") from None
    return RobotType(name, form.prior, spelt, form.likelihood)


def _without_blanks(plain: Any) -> Any:
    """Leave out the optional keys that hold nothing. A state may be blank and still mean something."""
    if isinstance(plain, list):
        return [_without_blanks(item) for item in plain]
    if isinstance(plain, dict):
        kept = (key for key, item in plain.items() if key in ("state", "start") or item not in (None, [], {}))
        return {key: _without_blanks(plain[key]) for key in kept}
    return plain
