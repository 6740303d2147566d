"""What a tower's robots earn over all their types, and why one policy earns more than another.

Every robot gets its best partner: one who knows the policy and the prior, but not the type. A
table's own model of the human would not do, as it may learn far more slowly than a visitor. Nor
would a visitor's blocks, which answered another robot.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.text import points
from opaque_ros.trial.aims import Aim, aim_of, first_parting
from opaque_ros.trial.score import Round

_NOUNS = {Aim.HIDES: "hiding", Aim.SHOWS_LATER: "showing later", Aim.SHOWS: "showing"}
_DECIMALS = 2
"""As the pages show a score."""


@dataclass(frozen=True)
class PlayedTower:
    """One robot's tower, real or imagined."""

    robot_type: str
    aim: Aim
    rounds: tuple[Round, ...]
    gains: tuple[float, ...]


@dataclass(frozen=True)
class Earnings:
    """One policy with its best partner.

    Attributes:
        towers: one for each type.
        average: of their scores, by the types' prior.
        by_round: the same, for each round.
        parting: the first round, from 1, in which the types can stack different blocks.
    """

    aim: Aim
    towers: tuple[PlayedTower, ...]
    average: float
    by_round: tuple[float, ...]
    parting: int | None


def compare_earnings(tables: Iterable[PolicyTable]) -> tuple[Earnings, ...]:
    """From the most hidden policy to the least.

    Of several with one aim, the first stands for all.
    """
    by_aim: dict[Aim, PolicyTable] = {}
    for table in tables:
        by_aim.setdefault(aim_of(table), table)
    return tuple(earnings_of(by_aim[aim]) for aim in Aim if aim in by_aim)


def earnings_of(table: PolicyTable) -> Earnings:
    game, aim, partner = table.game, aim_of(table), _BestPartner(table)
    towers = tuple(PlayedTower(name, aim, *partner.tower_with(name)) for name in game.types)
    by_round = tuple(
        math.fsum(
            prior * tower.gains[step] for prior, tower in zip(game.prior, towers, strict=True)
        )
        for step in range(game.steps)
    )
    return Earnings(aim, towers, math.fsum(by_round), by_round, first_parting(table))


def explain_earnings(earnings: Sequence[Earnings]) -> str:
    """Why the first of these earns more or less than the last, in a few sentences that follow from
    their towers.
    """
    hiding, showing = earnings[0], earnings[-1]
    if showing.parting is None:
        return (
            "These robots all stack the same blocks, so nobody has to guess which one to match. "
            "Nobody can find out either: none of them shows what it can do."
        )
    guess = (
        f"Showing what it can do leaves even the best partner guessing in round {showing.parting}"
    )
    if hiding is showing:
        return (
            f"{guess}. Robots that all pick alike would spare their partner that guess, but these "
            "do not."
        )

    bet = showing.towers[0].rounds[showing.parting - 1].person
    leads = [
        shown - hidden for shown, hidden in zip(showing.by_round, hiding.by_round, strict=True)
    ]
    early, late = (
        round(math.fsum(part), _DECIMALS)
        for part in (leads[: showing.parting], leads[showing.parting :])
    )
    lead = round(showing.average, _DECIMALS) - round(hiding.average, _DECIMALS)
    hider, shower = _NOUNS[hiding.aim], _NOUNS[showing.aim]
    standing = (
        f"{points(abs(early))} {'ahead of' if early > 0 else 'behind'}" if early else "level with"
    )
    if showing.parting == len(leads):
        afterwards = "No round is left"
    elif late > 0:
        verb = "gains" if early >= 0 else "wins back only" if lead < 0 else "wins back"
        afterwards = f"It {verb} {points(late)} afterwards"
    else:
        afterwards = (
            f"It loses {points(-late)} afterwards" if late else "It gains nothing afterwards"
        )
    verdict = f"{shower if lead > 0 else hider} earns more" if lead else "both earn the same"
    return (
        f"{guess}: they try {bet}. On average, {shower} is then {standing} {hider}. {afterwards}, "
        f"so here {verdict}."
    )


class _Knowledge(NamedTuple):
    """The situation, and the types that would have stacked every block so far."""

    situation: Situation
    types: tuple[str, ...]


class _Reply(NamedTuple):
    robot: str
    gain: float
    after: _Knowledge


class _BestPartner:
    """Found by backward induction over what the partner can know."""

    def __init__(self, table: PolicyTable) -> None:
        self._table, game = table, table.game
        self._start = _Knowledge(table.start, game.types)
        self._prior = dict(zip(game.types, game.prior, strict=True))
        self._blocks: dict[_Knowledge, str] = {}
        self._values: dict[_Knowledge, float] = defaultdict(float)
        layers = [{self._start}]
        for _ in range(game.steps - 1):
            moves = ((known, block) for known in layers[-1] for block in game.human_actions)
            layers.append({reply.after for move in moves for reply in self._replies(*move)})
        for known in (known for layer in reversed(layers) for known in layer):
            values = {block: self._value(known, block) for block in game.human_actions}
            self._blocks[known] = max(values, key=values.__getitem__)
            self._values[known] = max(values.values())

    def tower_with(self, robot_type: str) -> tuple[tuple[Round, ...], tuple[float, ...]]:
        known, rounds, gains = self._start, [], []
        for _ in range(self._table.game.steps):
            block = self._blocks[known]
            robot, gain, known = next(
                reply for reply in self._replies(known, block) if robot_type in reply.after.types
            )
            rounds.append(Round(block, robot))
            gains.append(gain)
        return tuple(rounds), tuple(gains)

    def _value(self, known: _Knowledge, block: str) -> float:
        """The points still to come, summed over the possible types by their prior."""
        return math.fsum(
            reply.gain * math.fsum(self._prior[name] for name in reply.after.types)
            + self._values[reply.after]
            for reply in self._replies(known, block)
        )

    def _replies(self, known: _Knowledge, block: str) -> list[_Reply]:
        table, situation = self._table, known.situation
        stacking = defaultdict(list)
        for name in known.types:
            stacking[table.robot_action(situation, name)].append(name)
        return [
            _Reply(
                robot,
                float(table.game.reward(situation.state, block, robot)),
                _Knowledge(table.after(situation, block, robot), tuple(names)),
            )
            for robot, names in stacking.items()
        ]
