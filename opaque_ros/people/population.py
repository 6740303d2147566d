"""The people file: a model's parameters and, where they were fitted, how far the pilot bears them
out.
"""

import dataclasses
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, State, state_to_plain
from opaque_ros.games.files.loading import load_definition, split_python_name
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES, read_versioned
from opaque_ros.people.built_in import MODELS
from opaque_ros.people.model import People, match_moves_to_game, parameters_of
from opaque_ros.people.parameters import parameter_types

VERSION = 1
FEWEST_FOR_INTERVALS = 10
"""With fewer participants, a 95% interval from resampling them misses the truth far more than one
time in twenty.
"""
_OWN_KEYS = ("version", "model", "pilot")
_DIGITS, _DIGITS_OF_A_DRAW = 9, 5


@dataclass(frozen=True)
class Coverage:
    """Where people were seen to choose, in games of up to `steps`: the robot's last moves, by the
    state's JSON.
    """

    steps: int
    after: Mapping[str, tuple[str, ...]]

    @staticmethod
    def key(state: State) -> str:
        return json.dumps(state_to_plain(state), ensure_ascii=False)

    def has(self, state: State, robot: str) -> bool:
        return robot in self.after.get(self.key(state), ())


@dataclass(frozen=True)
class Population:
    """What a people file holds.

    Attributes:
        people: the model, with the parameters of everyone together.
        resamples: the same, fitted to each resample of the pilot's participants.
        individuals: the same, for each participant.
        observed: where the pilot's participants chose.
        participants: how many there were.
        simulated: whether they were simulated.
        code: the file and class of a lab's own model.
    """

    people: People
    resamples: tuple[People, ...] = ()
    individuals: tuple[People, ...] = ()
    observed: Coverage | None = None
    participants: int = 0
    simulated: bool = False
    code: str = ""

    @property
    def too_few_for_intervals(self) -> bool:
        """A typed file does not say how many there were."""
        return 0 < self.participants < FEWEST_FOR_INTERVALS

    def for_game(self, game: Game, source: object) -> "Population":
        """With moves spelt as the game spells them.

        Raises `InputError`, naming `source`, for one that it lacks.
        """
        try:
            return dataclasses.replace(
                self,
                people=match_moves_to_game(self.people, game),
                resamples=tuple(match_moves_to_game(each, game) for each in self.resamples),
                individuals=tuple(match_moves_to_game(each, game) for each in self.individuals),
            )
        except InputError as error:
            raise InputError(
                f"{source}: these people's moves are not the game's: {error}"
            ) from None


@dataclass(frozen=True)
class _PilotForm:
    participants: int = 0
    simulated: bool = False
    observed: Coverage | None = None
    individuals: tuple[Any, ...] = ()
    resamples: tuple[Any, ...] = ()


def load_model(name: str) -> type[People]:
    """A built-in model, or `file.py:Class`, which runs that file.

    Raises:
        InputError: naming the file and the cause.
    """
    if not (python := split_python_name(name)):
        return MODELS[choose(name, MODELS, "model of people")]
    path, class_name = python
    if not class_name:
        raise InputError(f"{name}: name the model's class too, as in {path}:MyPeople")
    model = load_definition(path, class_name, "class")
    if not (isinstance(model, type) and issubclass(model, People)):
        raise InputError(f"{path}: {class_name} must be a subclass of opaque_ros.people.People")
    if "chances" in model.__abstractmethods__:
        raise InputError(f"{path}: {class_name} needs the method `chances`")
    for taken in (key for key in parameter_types(model) if key.lower() in _OWN_KEYS):
        raise InputError(f"{path}: {class_name} cannot have a parameter called {taken!r}")
    return model


def load_people(path: Path) -> Population:
    """Read a people file. One that names a lab's own model runs that model's Python file.

    Raises:
        InputError: naming the file, the key and the bad value.
    """
    path = Path(path)
    fields = read_versioned(path, VERSION)
    name = fields.pop("model", None)
    if not isinstance(name, str):
        raise InputError(
            f"{path}: this is not a people file, which names its model, as in `model: copier`"
        )
    code = str(path.parent / name) if split_python_name(name) else ""
    try:
        model = load_model(code or name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    pilot = from_plain(_PilotForm, fields.pop("pilot", None) or {}, f"{path}: pilot")

    def draws(key: str) -> tuple[People, ...]:
        listed = enumerate(getattr(pilot, key))
        return tuple(
            from_plain(model, each, f"{path}: pilot.{key}[{place}]") for place, each in listed
        )

    people, resamples, individuals = (
        from_plain(model, fields, path),
        draws("resamples"),
        draws("individuals"),
    )
    population = Population(
        people, resamples, individuals, pilot.observed, pilot.participants, pilot.simulated, code
    )
    return (
        dataclasses.replace(population, resamples=())
        if population.too_few_for_intervals
        else population
    )


def people_text(population: Population, model: str) -> str:
    """The text of a file, which calls the model `model`.

    It keeps as many draws as a file has room for.
    """
    head = {
        "version": VERSION,
        "model": model,
        **_rounded(parameters_of(population.people), _DIGITS),
    }
    about = {"participants": population.participants, "simulated": population.simulated}
    lists = {
        key: [_rounded(parameters_of(each), _DIGITS_OF_A_DRAW) for each in getattr(population, key)]
        for key in ("individuals", "resamples")
    }
    observed = to_plain(population.observed)
    while True:
        lines = [f"{key}: {_inline(value)}" for key, value in head.items()]
        lines += [
            (
                "# The rest is optional. It gives intervals, warnings, and the differences between "
                "people."
            ),
            "pilot:",
        ]
        lines += [
            f"  {key}: {_inline(value)}" for key, value in (about | {"observed": observed}).items()
        ]
        for key, draws in lists.items():
            lines += [f"  {key}:", *(f"    - {_inline(draw)}" for draw in draws)] if draws else []
        text = "\n".join(lines) + "\n"
        if len(text.encode()) <= MAX_YAML_BYTES:
            return text
        if not any(lists.values()):
            raise InputError(
                f"the pilot met too many states for a people file of {MAX_YAML_BYTES:,} bytes"
            )
        lists = {key: draws[: len(draws) // 2] for key, draws in lists.items()}


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item, digits) for key, item in value.items()}
    return float(f"{value:.{digits}g}")


def _inline(value: object) -> str:
    """As YAML on one line.

    It is dumped inside a list, so that a scalar gets no mark for the end of the document.
    """
    return yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )[1:-2]
