"""What each policy earns on average over the robot's types, and why one earns more than another.

Each policy is paired with its best partner: one who knows the policy and the prior, but not the
type. The table's own human model would be unfair, since it may learn far more slowly than a
visitor. So would replaying a visitor's blocks, which were a response to a different robot.

A game in a plane is too large for that search, so there the table's own person is the partner.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.io.records import stored_as
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.text import points
from opaque_ros.trial.explanation import Aim, aim_of, first_revealing_round
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round

_AIM_NOUNS = {Aim.HIDES: "hiding", Aim.SHOWS_LATER: "showing later", Aim.SHOWS: "showing"}
_DECIMALS = 2
"""Scores are compared as the pages show them."""


@dataclass(frozen=True)
class Playthrough:
    """One robot's game, real or hypothetical, with the points of each round."""

    robot_type: str
    aim: Aim
    rounds: tuple[Round, ...]
    gains: tuple[float, ...]


@dataclass(frozen=True)
class Earnings:
    """What one policy earns with its best partner.

    Attributes:
        playthroughs: one for each type.
        average: of their scores, weighted by the prior.
        by_round: the same, for each round.
        revealing_round: the first round, from 1, in which the types can act differently.
    """

    aim: Aim
    playthroughs: tuple[Playthrough, ...] = field(metadata=stored_as("towers"))
    average: float
    by_round: tuple[float, ...]
    revealing_round: int | None = field(metadata=stored_as("parting"))


def compare_earnings(tables: Iterable[PolicyTable]) -> tuple[Earnings, ...]:
    """The earnings of the first table with each aim, from the most hidden to the least."""
    by_aim: dict[Aim, PolicyTable] = {}
    for table in tables:
        by_aim.setdefault(aim_of(table), table)
    return tuple(earnings_of(by_aim[aim]) for aim in Aim if aim in by_aim)


def earnings_of(table: PolicyTable) -> Earnings:
    game, aim = table.game, aim_of(table)
    play_with = (
        functools.partial(_rolled_out, table) if game.plane else _BestPartner(table).play_with
    )
    playthroughs = tuple(Playthrough(name, aim, *play_with(name)) for name in game.types)
    by_type = [played.gains for played in playthroughs]
    by_round = tuple(
        math.fsum(prior * gain for prior, gain in zip(game.prior, gains, strict=True))
        for gains in itertools.zip_longest(*by_type, fillvalue=0.0)
    )
    return Earnings(aim, playthroughs, math.fsum(by_round), by_round, first_revealing_round(table))


def _rolled_out(table: PolicyTable, robot_type: str) -> tuple[tuple[Round, ...], tuple[float, ...]]:
    game = GameInPlay.begin(table, robot_type).rolled_out()
    return game.rounds, game.gains


def explain_earnings(earnings: Sequence[Earnings]) -> str:
    """Tell a visitor why the first of these policies earns more or less than the last."""
    hiding, showing = earnings[0], earnings[-1]
    revealed_in = showing.revealing_round
    if revealed_in is None:
        return (
            "These robots all stack the same blocks, so nobody has to guess which one to match. "
            "Nobody can find out either: none of them shows what it can do."
        )
    opening = f"Showing what it can do leaves even the best partner guessing in round {revealed_in}"
    if hiding is showing:
        return (
            f"{opening}. Robots that all pick alike would spare their partner that guess, but "
            "these do not."
        )

    # A lead is what showing earns over hiding.
    leads = [
        shown - hidden for shown, hidden in zip(showing.by_round, hiding.by_round, strict=True)
    ]
    early_lead = round(math.fsum(leads[:revealed_in]), _DECIMALS)
    late_lead = round(math.fsum(leads[revealed_in:]), _DECIMALS)
    total_lead = round(showing.average, _DECIMALS) - round(hiding.average, _DECIMALS)

    guess = showing.playthroughs[0].rounds[revealed_in - 1].person
    hider, shower = _AIM_NOUNS[hiding.aim], _AIM_NOUNS[showing.aim]
    if revealed_in == len(leads):
        afterwards = "No round is left"
    else:
        afterwards = _describe_late_lead(early_lead, late_lead, total_lead)
    winner = shower if total_lead > 0 else hider
    verdict = f"{winner} earns more" if total_lead else "both earn the same"
    return (
        f"{opening}: they try {guess}. On average, {shower} is then {_describe_lead(early_lead)} "
        f"{hider}. {afterwards}, so here {verdict}."
    )


def _describe_lead(lead: float) -> str:
    if lead > 0:
        return f"{points(lead)} ahead of"
    return f"{points(-lead)} behind" if lead else "level with"


def _describe_late_lead(early: float, late: float, total: float) -> str:
    if late < 0:
        change = f"loses {points(-late)}"
    elif late == 0:
        change = "gains nothing"
    elif early >= 0:
        change = f"gains {points(late)}"
    elif total < 0:
        change = f"wins back only {points(late)}"
    else:
        change = f"wins back {points(late)}"
    return f"It {change} afterwards"


class _Knowledge(NamedTuple):
    """What the partner knows: the situation, and the types that fit every robot block so far."""

    situation: Situation
    types: tuple[str, ...]


class _Response(NamedTuple):
    """A block that the robot may stack, the round's points, and what the partner then knows."""

    robot: str
    gain: float
    knowledge: _Knowledge


class _BestPartner:
    """The best response to a policy, by backward induction over what the partner can know."""

    def __init__(self, table: PolicyTable) -> None:
        game = table.game
        self._table = table
        self._start = _Knowledge(table.start, game.types)
        self._prior = dict(zip(game.types, game.prior, strict=True))
        self._best_blocks: dict[_Knowledge, str] = {}
        self._values: dict[_Knowledge, float] = defaultdict(float)  # After the last round, 0.
        for layer in reversed(self._reachable_by_round()):
            for knowledge in layer:
                values = {block: self._value(knowledge, block) for block in game.human_actions}
                self._best_blocks[knowledge] = max(values, key=values.__getitem__)
                self._values[knowledge] = max(values.values())

    def play_with(self, robot_type: str) -> tuple[tuple[Round, ...], tuple[float, ...]]:
        """The rounds of a tower with this type, and the points of each."""
        knowledge, rounds, gains = self._start, [], []
        for _ in range(self._table.game.steps):
            block = self._best_blocks[knowledge]
            robot, gain, knowledge = next(
                response
                for response in self._responses(knowledge, block)
                if robot_type in response.knowledge.types
            )
            rounds.append(Round(block, robot))
            gains.append(gain)
        return tuple(rounds), tuple(gains)

    def _reachable_by_round(self) -> list[set[_Knowledge]]:
        game = self._table.game
        layers = [{self._start}]
        for _ in range(game.steps - 1):
            following: set[_Knowledge] = set()
            for knowledge in layers[-1]:
                for block in game.human_actions:
                    responses = self._responses(knowledge, block)
                    following.update(response.knowledge for response in responses)
            layers.append(following)
        return layers

    def _value(self, knowledge: _Knowledge, block: str) -> float:
        """The points from stacking `block` on, summed over the possible types by their prior."""
        terms = []
        for response in self._responses(knowledge, block):
            probability = math.fsum(self._prior[name] for name in response.knowledge.types)
            terms.append(response.gain * probability + self._values[response.knowledge])
        return math.fsum(terms)

    def _responses(self, knowledge: _Knowledge, block: str) -> list[_Response]:
        table, situation = self._table, knowledge.situation
        types_by_block = defaultdict(list)
        for name in knowledge.types:
            types_by_block[table.robot_action(situation, name)].append(name)
        responses = []
        for robot, types in types_by_block.items():
            gain = float(table.game.reward(situation.state, block, robot))
            following = _Knowledge(table.after(situation, block, robot), tuple(types))
            responses.append(_Response(robot, gain, following))
        return responses
