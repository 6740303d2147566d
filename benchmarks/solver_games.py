"""The large games that benchmarks/solver.py times, as the plain data of their YAML files."""

from typing import Any

import yaml

from opaque_ros.io.resources import shipped_path


def plane(side: int, steps: int) -> dict[str, Any]:
    """The built-in plane with `side` × `side` cells, starting in the middle."""
    game: dict[str, Any] = yaml.safe_load(
        shipped_path("config", "games", "plane.yaml").read_text(encoding="utf-8")
    )
    moves = {"left": [-1, 0], "down": [0, -1], "right": [1, 0], "up": [0, 1]}
    goals = [(0, 0, 1), (side - 1, 0, 2), (side - 1, side - 1, 3)]
    return game | {
        "steps": steps,
        "axes": {name: {"min": 0, "max": side - 1} for name in "xy"},
        "start": [side // 2, side // 2],
        "human_moves": moves,
        "robot_moves": moves,
        "final_reward": [{"at": {"x": x, "y": y}, "value": value} for x, y, value in goals],
    }


def tower(types: int, steps: int) -> dict[str, Any]:
    """As many blocks as types.

    Each type lacks one block, which leaves nearly every partition of them open.
    """
    names = [f"block{number}" for number in range(types)]
    return {
        "game": "tower",
        "steps": steps,
        "blocks": [
            {"name": name, "size": "large" if n % 2 else "small"} for n, name in enumerate(names)
        ],
        "types": {
            f"no-{lost}": {"prior": 1 / types, "blocks": [n for n in names if n != lost]}
            for lost in names
        },
        "reward": {"match": 5, "mismatch": -5, "large": 1},
        "human": {"model": "bayesian"},
    }
