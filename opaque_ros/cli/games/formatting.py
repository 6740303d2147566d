"""The words and columns that the commands about games share."""

import sys
from collections.abc import Callable

from opaque_ros.errors import TooLarge
from opaque_ros.games import ContinuousGame, Game, Human
from opaque_ros.games.states import format_state
from opaque_ros.solver import PolicyTable
from opaque_ros.solver.advice.trade_off import TradeOff


def setting_columns(name: str, human: Human, steps: int) -> dict[str, object]:
    """The columns that begin every row."""
    return {
        "game": name,
        "human": human.name,
        "rate": human.rate if human.uses_rate else None,
        "steps": steps,
    }


def error_column(game: Game, error: float, key: str = "error") -> dict[str, object]:
    """The solver's error, which only a continuous game has."""
    return {key: error} if isinstance(game, ContinuousGame) else {}


def advice_columns(trade_off: TradeOff) -> dict[str, object]:
    """The advice, and the rewards that it rests on."""
    baseline, best = trade_off.baseline, trade_off.best_transparent
    return {
        "baseline_reward": baseline and baseline.expected_reward,
        "baseline_bits": baseline and baseline.bits_revealed,
        "best_transparent_reward": best and best.expected_reward,
        "best_transparent_weight": best and best.weight,
        "hidden_reward": trade_off.recommendation.hidden_reward,
        "ceiling": trade_off.ceiling,
        "advice": trade_off.advice,
    }


def game_title(name: str, transparent: bool) -> str:
    return f"{name} (transparent baseline)" if transparent else name


def game_headline(name: str, game: Game, transparent: bool) -> str:
    """The game, its human and its start in one line."""
    return f"{game_title(name, transparent)}: {game.human}, {format_start_and_prior(game)}"


def format_start_and_prior(game: Game) -> str:
    """Such as "start 0.6, prior 0.8 confused, 0.2 capable"."""
    start = "" if game.start is None else f"start {format_state(game.start)}, "
    pairs = zip(game.prior, game.types, strict=True)
    prior = ", ".join(f"{probability:.4g} {name}" for probability, name in pairs)
    return f"{start}prior {prior}"


def policy_table_json(table: Callable[[], PolicyTable], required: bool) -> str | None:
    """A table's file. If it is too large and not `required`, print a note and return None."""
    try:
        return table().to_json()
    except TooLarge as error:
        if required:
            raise
        print(f"opaque: note: no table is written, as {error}", file=sys.stderr)
        return None
