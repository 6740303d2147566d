"""How likely a pilot's moves and probes are under some people.

Games that began alike share the work.
"""

import functools
import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.people.built_in import LastRound
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import (
    Memory,
    NumericalFailure,
    People,
    checked_memory,
    move_probabilities,
)
from opaque_ros.solver.core.arrays import Floats, Indices

_LEAST_CHANCE = 1e-9
"""Keeps the loss finite for a lab's model that calls an observed move impossible."""
_PRIOR_PROBE_ERROR = 0.25
"""One imagined probe is this far off, so that a perfect fit cannot outweigh all the moves."""
_RECALLS_KEPT = 512

FAILED_ARITHMETIC = (NumericalFailure, ArithmeticError, ValueError)
"""What a lab's model raises at parameters that it cannot compute with.

`math.log(0)` is a `ValueError`.
"""


class Recall(NamedTuple):
    """What people of one `memory_key` have in mind through a pilot.

    Attributes:
        contexts: the distinct pairs of a memory and a choice.
        cells: each distinct decision's place in the contexts' chances, laid end to end.
        probe_errors: each probe's mean squared distance from the belief, or None if the model has
        no belief.
    """

    contexts: list[tuple[Memory, Choice]]
    cells: Indices
    probe_errors: Floats | None


class Tally(NamedTuple):
    """How much each distinct decision, and each probe, counts in one fit."""

    decisions: Floats
    probes: Floats


class Evidence:
    """A pilot as arrays.

    A history is a game's moves so far, and a decision is a history with the action taken.

    Attributes:
        decisions: each distinct one's history, choice and action.
        move_decision, move_game, probe_game: for each observed move or probe, a place in
        `decisions` or in the games.
        game_participant: each game's place in the participants.
    """

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self._histories: list[tuple[int, ObservedMove] | Game] = []
        self._numbers: dict[Hashable, int] = {}
        decisions: dict[tuple[int, Choice, str], int] = {}
        move_decision, probed = [], []
        for played in pilot.games:
            trail = [self._number(id(played.game), played.game)]
            for choice, move in zip(played.choices, played.moves, strict=True):
                move_decision.append(
                    decisions.setdefault((trail[-1], choice, move.human), len(decisions))
                )
                trail.append(self._number((trail[-1], move), (trail[-1], move)))
            probed += [trail[probe.moves_before] for probe in played.probes]
        places = {name: place for place, name in enumerate(pilot.participants)}
        self.decisions = list(decisions)
        self.move_decision = np.array(move_decision)
        self.move_game = np.repeat(
            np.arange(len(pilot.games)), [len(each.moves) for each in pilot.games]
        )
        self.probe_game = np.repeat(
            np.arange(len(pilot.games)), [len(each.probes) for each in pilot.games]
        )
        self.game_participant = np.array([places[each.participant] for each in pilot.games])
        self._probed = probed
        self._shares = np.array([probe.shares for each in pilot.games for probe in each.probes])

    @functools.cached_property
    def last_rounds(self) -> list[LastRound | None]:
        """What came just before each distinct decision; None for an opening."""
        histories = (self._histories[number] for number, _, _ in self.decisions)
        return [
            None if isinstance(history, Game) else LastRound.of(history[1]) for history in histories
        ]

    def tally(self, game_weights: Floats) -> Tally:
        decisions = np.bincount(
            self.move_decision, game_weights[self.move_game], len(self.decisions)
        )
        return Tally(decisions.astype(np.float64), game_weights[self.probe_game])

    def recall(self, people: People) -> Recall:
        memories: list[Memory] = []
        remember = functools.cache(people.remember)
        for history in self._histories:
            if isinstance(history, Game):
                memory = people.first_memory(history)
            else:
                memory = remember(memories[history[0]], history[1])
            memories.append(checked_memory(people, memory))
        offsets: dict[tuple[Memory, Choice], int] = {}
        cells, size = [], 0
        for history_number, choice, action in self.decisions:
            if (context := (memories[history_number], choice)) not in offsets:
                offsets[context], size = size, size + len(choice.actions)
            cells.append(offsets[context] + choice.actions.index(action))
        return Recall(list(offsets), np.array(cells), self._probe_errors(people, memories))

    def _number(self, key: Hashable, history: tuple[int, ObservedMove] | Game) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._histories)
            self._histories.append(history)
        return self._numbers[key]

    def _probe_errors(self, people: People, memories: list[Memory]) -> Floats | None:
        believe = functools.cache(people.belief)
        beliefs = [believe(memories[history]) for history in self._probed]
        if not beliefs or any(belief is None for belief in beliefs):
            return None
        if any(np.size(np.asarray(belief)) != self._shares.shape[1] for belief in beliefs):
            raise InputError(
                f"the {people.name} model's belief must have a share for each type, found "
                f"{beliefs[0]!r}"
            )
        return np.asarray(np.square(self._shares - np.array(beliefs)).mean(axis=1))


class Likelihood:
    """For one model. A probe is the belief plus normal noise, whose size is fitted too."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._recalls: dict[Hashable, Recall] = {}

    def recall(self, people: People) -> Recall:
        if (key := people.memory_key) not in self._recalls:
            if len(self._recalls) >= _RECALLS_KEPT:
                self._recalls.clear()
            self._recalls[key] = self.evidence.recall(people)
        return self._recalls[key]

    def log_chances(self, people: People) -> Floats:
        """That of each distinct decision."""
        recall = self.recall(people)
        return np.asarray(
            np.log(np.maximum(_end_to_end(people, recall)[recall.cells], _LEAST_CHANCE))
        )

    def predictions(self, people: People) -> Floats:
        """The chances by [distinct decision, human action]."""
        recall, columns = self.recall(people), self.evidence.pilot.game.human_actions
        chances, table = _end_to_end(people, recall), np.zeros((len(recall.cells), len(columns)))
        for row, (_, choice, action) in enumerate(self.evidence.decisions):
            first = recall.cells[row] - choice.actions.index(action)
            table[row, list(map(columns.index, choice.actions))] = chances[
                first : first + len(choice.actions)
            ]
        return table

    def of(self, people: People, tally: Tally) -> float:
        """The log-likelihood, up to a constant."""
        return self.given(self.log_chances(people), self.recall(people).probe_errors, tally)

    def or_impossible(self, people: People, tally: Tally) -> float:
        """The same, or -inf where the model's arithmetic fails."""
        try:
            return self.of(people, tally)
        except FAILED_ARITHMETIC:
            return -math.inf

    def given(self, log_chances: Floats, probe_errors: Floats | None, tally: Tally) -> float:
        of_moves = float(tally.decisions @ log_chances)
        if probe_errors is None:
            return of_moves
        count = float(tally.probes.sum())
        variance = (tally.probes @ probe_errors + _PRIOR_PROBE_ERROR**2) / (count + 1)
        return of_moves - count * (len(self.evidence.pilot.game.types) - 1) / 2 * math.log(variance)


def _end_to_end(people: People, recall: Recall) -> Floats:
    with np.errstate(all="ignore"):  # The chances are checked.
        return np.array(
            [
                chance
                for context in recall.contexts
                for chance in move_probabilities(people, *context)
            ]
        )
