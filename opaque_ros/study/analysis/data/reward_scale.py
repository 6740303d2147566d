import itertools
from collections import defaultdict

from opaque_ros.games import Game


def reward_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest total that any legal moves can earn, however they turn out."""
    turns = game.turns
    totals, ends = {turns.index[game.start]: (0.0, 0.0)}, []
    for step in range(game.steps + 1):
        arrivals: dict[int, list[float]] = defaultdict(list)
        for place, bounds in totals.items():
            turn = turns.at(place) if step < game.steps else None
            if turn is None:
                ends += [bound + float(turns.final_reward[place]) for bound in bounds]
                continue
            for branch in itertools.chain.from_iterable(turn.branches.values()):
                arrivals[branch.arrival] += [bound + branch.reward for bound in bounds]
        totals = {place: (min(sums), max(sums)) for place, sums in arrivals.items()}
    return min(ends), max(ends)


def reward_scale(game: Game) -> tuple[float, float]:
    """The lowest reward, and the span by which a game's points are put on the 0-1 scale."""
    low, high = reward_range(game)
    return low, (high - low) or 1.0
