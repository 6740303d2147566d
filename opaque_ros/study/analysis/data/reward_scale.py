import itertools
from collections import defaultdict

from opaque_ros.games import Game


def reward_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest total that any legal moves can earn, however they turn out."""
    tabulated = game.tabulated
    totals, ends = {tabulated.index[game.start]: (0.0, 0.0)}, []
    for step in range(game.steps + 1):
        arrivals: dict[int, list[float]] = defaultdict(list)
        for place, bounds in totals.items():
            if step == game.steps or not tabulated.has_moves[place]:
                ends += [bound + float(tabulated.final_reward[place]) for bound in bounds]
                continue
            for transition in itertools.chain.from_iterable(
                tabulated.turn(place).transitions.values()
            ):
                arrivals[transition.next_index] += [bound + transition.reward for bound in bounds]
        totals = {place: (min(sums), max(sums)) for place, sums in arrivals.items()}
    return min(ends), max(ends)


def reward_scale(game: Game) -> tuple[float, float]:
    """The lowest reward, and the span by which a game's points are put on the 0-1 scale."""
    low, high = reward_range(game)
    return low, (high - low) or 1.0
