"""Short games in a plane, solved once."""

import functools

from opaque_ros.games import load_game
from opaque_ros.solver import solve


@functools.cache
def short_table(game="plane", transparent=False, steps=3):
    return solve(load_game(game).replace(steps=steps), transparent=transparent).table
