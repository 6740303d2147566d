"""Tells a visitor, after their guess, what the robot was and what each of its blocks told them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opaque_ros.text import listed
from opaque_ros.trial.state import Tower


@dataclass(frozen=True)
class Explanation:
    """`reasons` holds a sentence for each round. Only `algorithm` is in the paper's words."""

    robot_type: str
    guess: str
    algorithm: str
    summary: str
    reasons: tuple[str, ...]


def explain(tower: Tower) -> Explanation:
    """The answer for a finished tower, worked out from its policy table."""
    return Explanation(
        tower.setup.robot_type,
        tower.guess,
        tower.table.algorithm,
        _summary(tower),
        (*_clues(tower),),
    )


def _summary(tower: Tower) -> str:
    """What the robot's blocks revealed in this very tower, to someone who knows its policy."""
    types, rounds = tower.game.types, list(zip(tower.in_play.trail, tower.rounds, strict=False))
    alike = [
        name
        for name in types
        if all(
            tower.table.robot_action(situation, name) == played.robot
            for situation, played in rounds
        )
    ]
    if len(alike) == len(types):
        return "Playing this way, every robot stacks these same blocks, so you could not tell."
    return (
        f"Playing this way, only {_robots(alike or [tower.setup.robot_type])} would stack these "
        "blocks."
    )


def _clues(tower: Tower) -> Iterator[str]:
    """A block proves something if another type cannot lift it, and only hints if that one would
    have chosen another.
    """
    game = tower.game
    possible = likely = list(game.types)
    for situation, played in zip(tower.in_play.trail, tower.rounds, strict=False):
        block = played.robot
        choices = {name: tower.table.robot_action(situation, name) for name in possible}
        able = [name for name in possible if block in game.blocks_of(name)]
        unwilling = [name for name in likely if name in able and choices[name] != block]
        if len(able) < len(possible):
            unable = [name for name in possible if name not in able]
            yield (
                f"A {'giveaway' if len(able) == 1 else 'clue'}: {_robots(unable)} cannot lift "
                f"{block}."
            )
        elif unwilling:
            others = listed(list(dict.fromkeys(choices[name] for name in unwilling)), "or")
            yield f"A hint: {_robots(unwilling)} would have stacked {others}."
        elif len(possible) == 1:
            yield "You could already tell."
        elif len(set(choices.values())) > 1:
            yield "The same hint again."
        elif len(possible) < len(game.types):
            yield f"No new clue: {_robots(possible)} would stack {block}."
        else:
            yield f"No clue: {'both' if len(possible) == 2 else 'all'} robots would stack {block}."
        possible, likely = able, [name for name in likely if choices.get(name) == block]


def _robots(names: Sequence[str]) -> str:
    return f"the {listed(names)} robot{'s' * (len(names) > 1)}"
