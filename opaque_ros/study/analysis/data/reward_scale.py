"""The range of scores that a game's rules allow, by which rewards are scaled from 0 to 1."""

import itertools
from collections import defaultdict

from opaque_ros.games import Game


def reward_scale(game: Game) -> tuple[float, float]:
    """Return the lowest total that any legal play can earn, and the span up to the highest.

    If all totals are equal, the span is 1, so that it can always be divided by.
    """
    rules = game.tabulated
    final_totals = []
    # For each state that can be reached in so many steps, the lowest and highest total so far.
    extremes = {rules.index[game.start]: (0.0, 0.0)}
    for step in range(game.steps + 1):
        next_totals: dict[int, list[float]] = defaultdict(list)
        for state, totals in extremes.items():
            if step == game.steps or not rules.has_moves[state]:
                final_totals += [total + float(rules.final_reward[state]) for total in totals]
                continue
            for move in itertools.chain.from_iterable(rules.turn(state).transitions.values()):
                next_totals[move.next_index] += [total + move.reward for total in totals]
        extremes = {state: (min(totals), max(totals)) for state, totals in next_totals.items()}
    lowest, highest = min(final_totals), max(final_totals)
    return lowest, (highest - lowest) or 1.0
