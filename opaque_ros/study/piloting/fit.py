"""Fits models of people to a pilot's data in one call. `opaque fit` is built on this."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from opaque_ros.games import Game, load_game
from opaque_ros.people.fitting.model_selection import compare_models
from opaque_ros.people.fitting.result import FitResult
from opaque_ros.people.model import People
from opaque_ros.people.population import load_model
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.piloting.pilot_reader import read_pilot


def fit_people(
    data: str | Path,
    game: Game | str | Path,
    *,
    models: Iterable[type[People] | str] = (),
    task: str = "",
    ignore_rewards: bool = False,
    seed: int = 0,
    progress: bool = False,
    **read_options: Any,
) -> FitResult:
    """Fit models of people to a pilot's moves, and rank them by held-out log loss in nats per move.

    Args:
        data: A study's store, the folder of its export, or a CSV or .xlsx table.
        game: The game that was played, or anything that `load_game` takes.
        models: Your own models, to compare with the built-in ones. Each is a subclass of `People`,
            or "file.py:Class", which runs that file. Only the second form can be saved.
        task: In a study with several tasks, the one to fit. By default, all that follow the
            game's rules.
        ignore_rewards: Fit the moves even if the data's rewards are not the game's.
        seed: Seeds the bootstrap. Its sign is ignored.
        progress: Show progress bars, if standard error is a terminal.
        **read_options: How to read a table: `encoding`, `sheet`, `decimal` ("point" or "comma"),
            `missing` (cells that mean no value) and `values` (cells to take at face value).

    Raises:
        InputError: If the data cannot be read, break the game's rules or have fewer than two
            participants, or if one of your models cannot be fitted.
    """
    user_models, sources = [], {}
    for model in models:
        if isinstance(model, str):
            user_models.append(load_model(model))
            file, _, class_name = model.rpartition(":")
            sources[user_models[-1]] = f"{Path(file).resolve()}:{class_name}"
        else:
            user_models.append(model)
    if not isinstance(game, Game):
        game = load_game(game)
    pilot = read_pilot(
        Path(data), game, ReadOptions(**read_options), task=task, ignore_rewards=ignore_rewards
    )
    result = compare_models(pilot, user_models, abs(seed), progress)
    code = sources.get(type(result.people), "")
    return dataclasses.replace(result, population=dataclasses.replace(result.population, code=code))
