"""Games to and from the plain data of a YAML file or a policy table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import Learner
from opaque_ros.games.builtin.grid import Axis, GridGame, RewardRule
from opaque_ros.games.builtin.handover import ROBOT_ACTIONS, Handover
from opaque_ros.games.builtin.tower import Block, FallibleTower, TowerGame, TowerReward
from opaque_ros.games.files.listed_games import ListedGame, ListedState, list_states
from opaque_ros.games.files.listed_learner import (
    ListedChanceGame,
    ListedLearner,
    ListedTurn,
    list_turns,
)
from opaque_ros.games.game import Game, RobotType
from opaque_ros.games.human_models import Human, HumanModel, Transparency
from opaque_ros.games.states import state_from_plain, state_to_plain
from opaque_ros.io.records import from_plain, to_plain

FORM_VERSION = 1
_BLANKS: dict[str, tuple[object, ...]] = {"state": (), "start": (), "colour": ("",)}
"""The values for which a key is left out, where they are not the usual ones."""


@dataclass(frozen=True)
class _TowerType:
    prior: float
    blocks: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None
    fails: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class _HandingType:
    prior: float
    success: float
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True)
class _MovingType:
    prior: float
    moves: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True)
class _HumanForm(Human):
    """A file can name only a built-in model, since reading one runs no code."""

    model: HumanModel = HumanModel.BAYESIAN


@dataclass(frozen=True, kw_only=True)
class _Form:
    game: str
    version: int = FORM_VERSION
    steps: int
    human: _HumanForm | None = None
    own_human: ListedLearner | None = None
    transparency: Transparency = field(default_factory=Transparency)
    ranking: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.version != FORM_VERSION:
            raise InputError(
                f"this is a game of version {self.version}; only version {FORM_VERSION} can be read"
            )
        if not (self.human or self.own_human):
            raise InputError("the key 'human' is missing")

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that every kind of game has."""
        human = Human(**vars(self.human)) if self.human else Human(cast(Learner, self.own_human))
        return {
            "steps": self.steps,
            "human": human,
            "transparency": self.transparency,
            "ranked_types": self.ranking,
        }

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
        types = tuple(
            _robot_type(name, form, form.blocks, names, "block")
            for name, form in self.types.items()
        )
        fields: dict[str, Any] = self.settings | {
            "robot_types": types,
            "blocks": self.blocks,
            "rewards": self.reward,
        }
        fallible = FallibleTower(
            **fields, fails={name: form.fails for name, form in self.types.items()}
        )
        return (
            fallible
            if any(any(form.fails.values()) for form in self.types.values())
            else TowerGame(**fields)
        )


@dataclass(frozen=True, kw_only=True)
class _HandoverForm(_Form):
    parts: int
    types: Mapping[str, _HandingType]

    def build(self) -> Game:
        return Handover(
            **self.settings,
            start=self.parts,
            robot_types=tuple(
                RobotType(name, t.prior, ROBOT_ACTIONS, t.likelihood)
                for name, t in self.types.items()
            ),
            success={name: form.success for name, form in self.types.items()},
        )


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
            **self.settings,
            robot_types=tuple(
                _robot_type(n, t, t.moves, self.robot_moves, "move") for n, t in self.types.items()
            ),
            axes=self.axes,
            start=self.start,
            human_moves=self.human_moves,
            robot_moves=self.robot_moves,
            rewards=self.reward,
            final_rewards=self.final_reward,
        )


@dataclass(frozen=True, kw_only=True)
class _WrittenOutForm(_Form):
    start: Any = None
    human_moves: tuple[str, ...]
    types: Mapping[str, _MovingType]
    distances: tuple[tuple[float, ...], ...]

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {
            "robot_types": tuple(
                RobotType(name, t.prior, t.moves, t.likelihood) for name, t in self.types.items()
            ),
            "start": state_from_plain(self.start),
            "human_actions": self.human_moves,
            "listed_distances": self.distances,
        }


@dataclass(frozen=True, kw_only=True)
class _ListedForm(_WrittenOutForm):
    states: tuple[ListedState, ...]

    def build(self) -> Game:
        return ListedGame(**self.settings, states=self.states)


@dataclass(frozen=True, kw_only=True)
class _ListedChanceForm(_WrittenOutForm):
    states: tuple[ListedTurn, ...]

    def build(self) -> Game:
        return ListedChanceGame(**self.settings, states=self.states, listed_steps=self.steps)


_FORMS: dict[str, type[_Form]] = {
    "tower": _TowerForm,
    "grid": _GridForm,
    "handover": _HandoverForm,
    "listed": _ListedForm,
    "listed-chance": _ListedChanceForm,
}


def game_from_plain(plain: object, source: object) -> Game:
    """The game that a file's dictionaries and lists describe.

    Raises:
        InputError: naming `source`, the key and the bad value.
    """
    try:
        kinds = (
            [kind for key, kind in plain.items() if key.strip().lower() == "game"]
            if type(plain) is dict
            else []
        )
        if not kinds or not isinstance(kinds[0], str):
            raise InputError(
                "this is not a game: it needs the line `game:` with tower, grid or handover"
            )
        kind = _FORMS[choose(kinds[0], _FORMS, "kind of game")]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    form = from_plain(kind, plain, source)
    try:
        return form.build()
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def game_to_plain(game: Game) -> dict[str, Any]:
    """The inverse of `game_from_plain`. A game with code of its own is written out state by state.

    Raises:
        InputError: for a human model that is code, which only a policy table can carry.
    """
    return with_human_to_plain(game, game.human)


def with_human_to_plain(game: Game, human: Human) -> dict[str, Any]:
    """As `game_to_plain`, with another human in place of the game's own."""
    settings: dict[str, Any] = {
        "steps": game.steps,
        "transparency": game.transparency,
        "ranking": game.ranked_types,
    }
    if isinstance(human.model, ListedLearner):
        settings["own_human"] = human.model
    elif isinstance(human.model, Learner):
        raise InputError(f"the {human} is code, and only a policy table can carry it")
    else:
        settings["human"] = human
    plain: dict[str, Any] = _without_blanks(to_plain(_form_of(game, settings)))
    return plain


def is_python_game(game: Game) -> bool:
    """Whether a file holds the game state by state, so that it comes back as no tower, grid or
    handover.
    """
    return type(game) not in (TowerGame, FallibleTower, GridGame, Handover)


def _form_of(game: Game, settings: Mapping[str, Any]) -> _Form:
    moving = {t.name: _MovingType(t.prior, t.actions, t.likelihood) for t in game.robot_types}
    if is_python_game(game):
        head = {
            **settings,
            "start": state_to_plain(game.start),
            "human_moves": game.human_actions,
            "types": moving,
        }
        if game.is_plain and not _has_own_words(game):
            return _ListedForm(
                game="listed", **head, distances=game.distances, states=list_states(game)
            )
        return _ListedChanceForm(
            game="listed-chance", **head, distances=game.distances, states=list_turns(game)
        )
    if isinstance(game, TowerGame):
        fails = game.fails if isinstance(game, FallibleTower) else {}
        stacking = {
            t.name: _TowerType(t.prior, t.actions, t.likelihood, fails.get(t.name, {}))
            for t in game.robot_types
        }
        return _TowerForm(
            game="tower", **settings, blocks=game.blocks, types=stacking, reward=game.rewards
        )
    if isinstance(game, Handover):
        handing = {
            t.name: _HandingType(t.prior, game.success[t.name], t.likelihood)
            for t in game.robot_types
        }
        return _HandoverForm(game="handover", **settings, parts=game.start, types=handing)
    assert isinstance(game, GridGame)
    return _GridForm(
        game="grid",
        **settings,
        axes=game.axes,
        start=game.start,
        human_moves=game.human_moves,
        robot_moves=game.robot_moves,
        types=moving,
        reward=game.rewards,
        final_reward=game.final_rewards,
    )


def _has_own_words(game: Game) -> bool:
    return type(game).state_in_words not in (Game.state_in_words, GridGame.state_in_words)


def _robot_type(
    name: str,
    form: _TowerType | _MovingType,
    actions: Iterable[str],
    known: Iterable[str],
    what: str,
) -> RobotType:
    try:
        spelt = tuple(choose(action, known, what) for action in actions)
    except InputError as error:
        raise InputError(f"types.{name}.{what}s: {error}") from None
    return RobotType(name, form.prior, spelt, form.likelihood)


def _without_blanks(plain: Any) -> Any:
    """Leave out the optional keys that hold nothing.

    A state may be blank and still mean something.
    """
    if isinstance(plain, list):
        return [_without_blanks(item) for item in plain]
    if isinstance(plain, dict):
        kept = (key for key, item in plain.items() if item not in _BLANKS.get(key, (None, [], {})))
        return {key: _without_blanks(plain[key]) for key in kept}
    return plain
