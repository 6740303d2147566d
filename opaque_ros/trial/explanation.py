"""Tells a visitor, after their guess, what the robot was and why it chose each block."""

from dataclasses import dataclass

from opaque_ros._words import points
from opaque_ros.solver import Situation
from opaque_ros.trial._game_in_play import GameInPlay
from opaque_ros.trial.state import Tower


@dataclass(frozen=True)
class Explanation:
    """`reasons` holds a few sentences for each round."""

    robot_type: str
    guess: str
    algorithm: str
    summary: str
    reasons: tuple[str, ...]


def explain(tower: Tower) -> Explanation:
    """The answer for a finished tower, worked out from its policy table."""
    table, robot_type = tower.table, tower.setup.robot_type
    reasons = []
    for situation, played in zip(tower.in_play.trail, tower.rounds, strict=False):
        reasons.append(f"{_what_it_showed(tower, situation, played.robot)} {_worth(tower, situation, played.robot)}")
    if table.transparent:
        aim = "It was transparent: it was paid a bonus for showing its type, even at the team's expense."
    elif table.verdicts.rationally_opaque:
        aim = "It was opaque: it played only for the team's score, and here showing its type does not pay."
    else:
        aim = "It played only for the team's score, and here that means showing its type."
    summary = f"{aim} With an ideal partner this policy earns {points(table.verdicts.expected_reward)} on average."
    return Explanation(robot_type, tower.guess, "transparent" if table.transparent else "opaque", summary, (*reasons,))


def _what_it_showed(tower: Tower, situation: Situation, block: str) -> str:
    others = [name for name in tower.game.types if name != tower.setup.robot_type]
    choices = {name: tower.table.robot_action(situation, name) for name in others}
    differing = [f"a {name} robot would have stacked {choice}" for name, choice in choices.items() if choice != block]
    if differing:
        return f"Stacking {block} was a clue: {', and '.join(differing)}."
    return f"Every type of robot stacks {block} here, so it gave nothing away."


def _worth(tower: Tower, situation: Situation, block: str) -> str:
    returns = {other: _return(tower, situation, other) for other in tower.game.blocks_of(tower.setup.robot_type)}
    chosen = returns.pop(block)
    expected = tower.table.human_action(situation)
    text = f"It expected you to pick {expected}, which makes {block} worth {points(chosen)} from here on"
    if not returns:
        return f"{text}; it could lift no other block."
    best = max(returns, key=returns.__getitem__)
    if returns[best] > chosen:
        return f"{text}. It gave up {returns[best] - chosen:g}: {best} was worth {returns[best]:g}."
    return f"{text}, against {returns[best]:g} for {best}, its next best."


def _return(tower: Tower, situation: Situation, first: str) -> float:
    """The team's points if the robot stacks `first` now, and both follow the policy otherwise."""
    table = tower.table
    game = GameInPlay(table, tower.setup.robot_type, (), (situation,)).after(table.human_action(situation), first)
    return sum(move.gain for move in game.rolled_out().moves)
