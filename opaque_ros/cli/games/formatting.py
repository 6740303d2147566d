"""The words and columns that the commands about games share."""

import sys
from collections.abc import Callable

from opaque_ros.games import Game, Human, State
from opaque_ros.solver import PolicyTable, TooLarge, TradeOff


def setting_columns(name: str, human: Human, steps: int) -> dict[str, object]:
    """The columns that begin every row."""
    return {
        "game": name,
        "human": human.name,
        "rate": human.rate if human.uses_rate else None,
        "steps": steps,
    }


def advice_columns(trade_off: TradeOff) -> dict[str, object]:
    """The advice, and the rewards that it rests on."""
    baseline, best = trade_off.baseline, trade_off.best_transparent
    return {
        "baseline_reward": baseline and baseline.expected_reward,
        "baseline_bits": baseline and baseline.bits_revealed,
        "best_transparent_reward": best and best.expected_reward,
        "best_transparent_weight": best and best.weight,
        "hidden_reward": trade_off.recommendation.hidden,
        "ceiling": trade_off.ceiling,
        "advice": trade_off.advice,
    }


def game_headline(name: str, game: Game, transparent: bool) -> str:
    """The game, its human and its start in a line."""
    return f"{game_title(name, transparent)}: {game.human}, {format_start_and_prior(game)}"


def format_start_and_prior(game: Game) -> str:
    """The start and the prior."""
    start = "" if game.start is None else f"start {format_state(game.start)}, "
    prior = ", ".join(
        f"{chance:.4g} {robot_type}"
        for robot_type, chance in zip(game.types, game.prior, strict=True)
    )
    return f"{start}prior {prior}"


def policy_table_json(table: Callable[[], PolicyTable], required: bool) -> str | None:
    """A table's file. One that is too large and not `required` gives a note in its place."""
    try:
        return table().to_json()
    except TooLarge as error:
        if required:
            raise
        print(f"opaque: note: no table is written, as {error}", file=sys.stderr)
        return None


def format_state(state: State) -> str:
    """A state as people write it: 0.6, or (2, -1)."""
    if isinstance(state, tuple):
        return (
            format_state(state[0])
            if len(state) == 1
            else f"({', '.join(map(format_state, state))})"
        )
    return f"{state:.12g}" if isinstance(state, float) else str(state)


def game_title(name: str, transparent: bool) -> str:
    return f"{name} (transparent baseline)" if transparent else name
