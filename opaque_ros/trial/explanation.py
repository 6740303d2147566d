"""Tells a visitor, after their guess, what the robot was and what each of its moves revealed.

Whether a policy hides or shows the robot's type is judged by what the robot does. The table's
algorithm does not tell: a transparent policy may reveal nothing, and an opaque one everything.
"""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.text import listed
from opaque_ros.trial.state import Episode


class Aim(enum.Enum):
    """From the most hidden to the least. Each value is shown to visitors after "the robot"."""

    HIDES = "hiding what it can do"
    SHOWS_LATER = "hiding at first, then showing what it can do"
    SHOWS = "showing what it can do"


def aim_of(table: PolicyTable) -> Aim:
    revealing_round = first_revealing_round(table)
    if revealing_round is None:
        return Aim.HIDES
    return Aim.SHOWS if revealing_round == 1 else Aim.SHOWS_LATER


def aim_in_words(table: PolicyTable) -> str:
    """To follow "the robot". In a plane a type may be a goal, and not an ability."""
    aim = aim_of(table).value
    return aim.replace("what it can do", "its type") if table.game.plane else aim


def policy_name(table: PolicyTable) -> str:
    """The table's algorithm, unless "opaque" or "transparent" would belie what its robot does."""
    hides = aim_of(table) is Aim.HIDES
    if table.algorithm == "opaque" and not hides:
        return "Eq. 4"
    if table.algorithm == "transparent" and hides:
        return "baseline"
    return table.algorithm


def first_revealing_round(table: PolicyTable) -> int | None:
    """The first round, from 1, in which two types can act differently, given some play.

    In a plane there are too many ways to play, so only the table's own person is tried.
    """
    game = table.game
    situations = {table.start}
    for number in range(1, game.steps + 1):
        following: set[Situation] = set()
        for situation in situations:
            moves = {table.robot_action(situation, name) for name in game.types}
            if len(moves) > 1:
                return number
            (robot,) = moves
            people = [table.human_action(situation)] if game.plane else game.human_actions
            following.update(table.after(situation, person, robot) for person in people)
        situations = {situation for situation in following if not table.is_over(situation)}
    return None


@dataclass(frozen=True)
class Explanation:
    """The answer to a guess. Everything but `algorithm` is worded for a visitor.

    Attributes:
        summary: what the robot's moves revealed, taken together.
        reasons: a sentence about each round of a tower.
    """

    robot_type: str
    guess: str
    algorithm: str
    summary: str
    reasons: tuple[str, ...]


def explain(episode: Episode) -> Explanation:
    """Explain a finished game, as someone who knows its policy table would see it."""
    return Explanation(
        robot_type=episode.setup.robot_type,
        guess=episode.guess,
        algorithm=episode.table.algorithm,
        summary=_path_summary(episode) if episode.plane else _tower_summary(episode),
        reasons=() if episode.plane else tuple(_clues(episode)),
    )


def _choices_by_round(episode: Episode) -> Iterator[tuple[str, dict[str, str]]]:
    """For each round: the robot's move, and the one that each type would have made."""
    for situation, move in zip(episode.in_play.trail, episode.robot_moves, strict=False):
        yield (
            move,
            {name: episode.table.robot_action(situation, name) for name in episode.game.types},
        )


def _consistent_types(episode: Episode) -> list[list[str]]:
    """At the start and after each round: the types that would have made every move so far."""
    by_round = [list(episode.game.types)]
    for move, choices in _choices_by_round(episode):
        by_round.append([name for name in by_round[-1] if choices[name] == move])
    return by_round


def _tower_summary(episode: Episode) -> str:
    consistent = _consistent_types(episode)[-1]
    if len(consistent) == len(episode.game.types):
        return "Playing this way, every robot stacks these same blocks, so you could not tell."
    robots = _robots(consistent or [episode.setup.robot_type])
    return f"Playing this way, only {robots} would stack these blocks."


def _path_summary(episode: Episode) -> str:
    for number, consistent in enumerate(_consistent_types(episode)):
        if number and len(consistent) == 1:
            return f"Move {number} gave it away: no other robot would have moved like that."
    if len(consistent) == len(episode.game.types):
        return "Playing this way, every robot makes these same moves, so you could not tell."
    return f"Playing this way, {_robots(consistent)} all make these moves."


def _clues(episode: Episode) -> Iterator[str]:
    """A block rules out a type that cannot lift it, but only hints against one that would not."""
    game = episode.game
    possible = list(game.types)  # They can lift every block so far.
    likely = list(game.types)  # They would also have chosen every block so far.
    for block, choices in _choices_by_round(episode):
        able = [name for name in possible if block in game.actions_of(name)]
        unable = [name for name in possible if name not in able]
        unwilling = [name for name in likely if name in able and choices[name] != block]
        if unable:
            kind = "giveaway" if len(able) == 1 else "clue"
            yield f"A {kind}: {_robots(unable)} cannot lift {block}."
        elif unwilling:
            alternatives = list(dict.fromkeys(choices[name] for name in unwilling))
            yield f"A hint: {_robots(unwilling)} would have stacked {listed(alternatives, 'or')}."
        elif len(possible) == 1:
            yield "You could already tell."
        elif len({choices[name] for name in possible}) > 1:
            yield "The same hint again."
        elif len(possible) < len(game.types):
            yield f"No new clue: {_robots(possible)} would stack {block}."
        else:
            everyone = "both" if len(possible) == 2 else "all"
            yield f"No clue: {everyone} robots would stack {block}."
        likely = [name for name in likely if name in possible and choices[name] == block]
        possible = able


def _robots(names: Sequence[str]) -> str:
    noun = "robots" if len(names) > 1 else "robot"
    return f"the {listed(names)} {noun}"
