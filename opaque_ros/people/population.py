"""The people file: a model's parameters and, if they were fitted, what the pilot study showed."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, State
from opaque_ros.games.states import state_to_plain
from opaque_ros.games.user_code import load_definition, split_python_name
from opaque_ros.io.files import write_text
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES, read_versioned
from opaque_ros.people.built_in import MODELS
from opaque_ros.people.model import People, match_moves_to_game, parameters_of
from opaque_ros.people.parameters import parameter_types

VERSION = 1
MIN_PARTICIPANTS_FOR_INTERVALS = 10
"""With fewer, a 95% bootstrap interval misses the truth far more often than one time in twenty."""

_RESERVED_KEYS = ("version", "model", "pilot")
_SIGNIFICANT_DIGITS = 9
_SIGNIFICANT_DIGITS_IN_LISTS = 5
_MAX_SITUATIONS_NAMED = 4


@dataclass(frozen=True)
class Coverage:
    """The situations in which a pilot's participants were observed to choose.

    Attributes:
        steps: The length of the longest game observed.
        after: For each state, by its `key`, the robot actions that led to a choice there.
    """

    steps: int
    after: Mapping[str, tuple[str, ...]]

    @staticmethod
    def key(state: State) -> str:
        return json.dumps(state_to_plain(state), ensure_ascii=False)

    def includes(self, state: State, robot_action: str) -> bool:
        return robot_action in self.after.get(self.key(state), ())


def describe_situations(situations: Sequence[tuple[State, str]]) -> str:
    """Word pairs of a state and the robot's last action, as in "after the robot's red or blue"."""
    names = [
        action if state is None else f"{action} into state {state}"
        for state, action in situations[:_MAX_SITUATIONS_NAMED]
    ]
    text = f"after the robot's {' or '.join(names)}"
    if len(situations) > len(names):
        text += f", or in {len(situations) - len(names):,} more situations"
    return text


@dataclass(frozen=True)
class Population:
    """The contents of a people file.

    Attributes:
        people: The model, fitted to all participants together.
        resamples: The model fitted to each bootstrap resample of the participants.
        individuals: The model for each participant.
        observed: The situations that the pilot covered.
        participants: The number of participants, or 0 for a file that does not say.
        simulated: Whether the participants were simulated.
        code: The `file.py:Class` of a user's model, or "" for a built-in one.
    """

    people: People
    resamples: tuple[People, ...] = dataclasses.field(default=(), repr=False)
    individuals: tuple[People, ...] = dataclasses.field(default=(), repr=False)
    observed: Coverage | None = dataclasses.field(default=None, repr=False)
    participants: int = 0
    simulated: bool = False
    code: str = ""

    @property
    def too_few_for_intervals(self) -> bool:
        return 0 < self.participants < MIN_PARTICIPANTS_FOR_INTERVALS

    def for_game(self, game: Game, source: object) -> "Population":
        """Return the population with its moves spelt as the game spells them.

        Raises:
            InputError: Naming `source`, if the model names a move that the game does not have.
        """
        try:
            return dataclasses.replace(
                self,
                people=match_moves_to_game(self.people, game),
                resamples=tuple(match_moves_to_game(fit, game) for fit in self.resamples),
                individuals=tuple(match_moves_to_game(fit, game) for fit in self.individuals),
            )
        except InputError as error:
            raise InputError(
                f"{source}: these people's moves are not the game's: {error}"
            ) from None


@dataclass(frozen=True)
class _PilotSection:
    """The file's `pilot` key, before its lists are read as models."""

    participants: int = 0
    simulated: bool = False
    observed: Coverage | None = None
    individuals: tuple[Any, ...] = ()
    resamples: tuple[Any, ...] = ()


def load_model(name: str) -> type[People]:
    """Return a built-in model by name, or run `file.py:Class` and return that class.

    Raises:
        InputError: If there is no such model, or the class is not a complete model of people.
    """
    python_name = split_python_name(name)
    if not python_name:
        return MODELS[choose(name, MODELS, "model of people")]
    path, class_name = python_name
    if not class_name:
        raise InputError(f"{name}: name the model's class too, as in {path}:MyPeople")
    model = load_definition(path, class_name, "class")
    if not (isinstance(model, type) and issubclass(model, People)):
        raise InputError(f"{path}: {class_name} must be a subclass of opaque_ros.people.People")
    if "chances" in model.__abstractmethods__:
        raise InputError(f"{path}: {class_name} needs the method `chances`")
    for parameter in parameter_types(model):
        if parameter.lower() in _RESERVED_KEYS:
            raise InputError(f"{path}: {class_name} cannot have a parameter called {parameter!r}")
    return model


def load_people(path: str | Path) -> Population:
    """Read a people file. The result's `people` is the model, which `plan_for` takes.

    A file that names a user's model runs that model's Python file.

    Raises:
        InputError: Naming the file, the key and the bad value.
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
    pilot = from_plain(_PilotSection, fields.pop("pilot", None) or {}, f"{path}: pilot")
    population = Population(
        people=from_plain(model, fields, path),
        resamples=_read_fits(model, pilot.resamples, f"{path}: pilot.resamples"),
        individuals=_read_fits(model, pilot.individuals, f"{path}: pilot.individuals"),
        observed=pilot.observed,
        participants=pilot.participants,
        simulated=pilot.simulated,
        code=code,
    )
    if population.too_few_for_intervals:
        return dataclasses.replace(population, resamples=())
    return population


def save_people(population: Population, path: Path) -> None:
    """Write a people file, halving its lists of fits until it is small enough to read back.

    Raises:
        InputError: If the file cannot be written or is too large even so, or if the model is a
            user's class whose file is not known.
    """
    model = _model_reference(population, path.parent)
    lists = {"individuals": population.individuals, "resamples": population.resamples}
    while True:
        text = _file_text(population, model, lists)
        if len(text.encode()) <= MAX_YAML_BYTES:
            write_text(path, text, private=True)
            return
        if not any(lists.values()):
            raise InputError(
                f"the pilot met too many states for a people file of {MAX_YAML_BYTES:,} bytes"
            )
        lists = {key: fits[: len(fits) // 2] for key, fits in lists.items()}


def _read_fits(model: type[People], entries: Sequence[Any], source: str) -> tuple[People, ...]:
    return tuple(
        from_plain(model, entry, f"{source}[{index}]") for index, entry in enumerate(entries)
    )


def _model_reference(population: Population, folder: Path) -> str:
    """Return the `model` key of a file in `folder`. A user's file is named relative to it."""
    name = population.people.name
    if population.code:
        file, _, class_name = population.code.rpartition(":")
        relative = Path(os.path.relpath(Path(file).resolve(), folder.resolve()))
        return f"{relative.as_posix()}:{class_name}"
    if MODELS.get(name) is not type(population.people):
        raise InputError(
            f"a people file must say where the {name} model is defined; "
            f"put the class in a file, and fit it as 'FILE.py:{type(population.people).__name__}'"
        )
    return name


def _file_text(population: Population, model: str, lists: Mapping[str, Sequence[People]]) -> str:
    parameters = _rounded(parameters_of(population.people), _SIGNIFICANT_DIGITS)
    head = {"version": VERSION, "model": model, **parameters}
    pilot = {
        "participants": population.participants,
        "simulated": population.simulated,
        "observed": to_plain(population.observed),
    }
    lines = [f"{key}: {_inline_yaml(value)}" for key, value in head.items()]
    lines.append(
        "# The rest is optional. It gives intervals, warnings, and the differences between people."
    )
    lines.append("pilot:")
    lines += [f"  {key}: {_inline_yaml(value)}" for key, value in pilot.items()]
    for key, fits in lists.items():
        if fits:
            lines.append(f"  {key}:")
        for fit in fits:
            parameters = _rounded(parameters_of(fit), _SIGNIFICANT_DIGITS_IN_LISTS)
            lines.append(f"    - {_inline_yaml(parameters)}")
    return "\n".join(lines) + "\n"


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item, digits) for key, item in value.items()}
    return float(f"{value:.{digits}g}")


def _inline_yaml(value: object) -> str:
    # A bare scalar would be followed by an end-of-document marker, so dump a list and unwrap it.
    text: str = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return text.removeprefix("[").removesuffix("]\n")
