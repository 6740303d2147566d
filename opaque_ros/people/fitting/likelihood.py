"""The log-likelihood of a pilot's moves and belief probes under a model of people.

Many games begin alike, so the data are reduced to distinct histories and distinct decisions, and a
model is evaluated once on each. Cross-validation and the bootstrap only change their weights.
"""

import functools
import math
from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.people.built_in import LastRound
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.game_view import Choice, ObservedMove
from opaque_ros.people.model import (
    Experience,
    Memory,
    NumericalFailure,
    People,
    checked_memory,
    move_probabilities,
    opening_memory,
)
from opaque_ros.solver.core.arrays import Floats, Indices

NUMERICAL_ERRORS = (NumericalFailure, ArithmeticError, ValueError)
"""What a user's model raises at parameters that it cannot handle. `log(0)` is a `ValueError`."""

_MIN_PROBABILITY = 1e-9
"""Keeps the loss finite when a model calls an observed move impossible."""
_PRIOR_PROBE_ERROR = 0.25
"""One pseudo-observation has this error, so a perfect fit to probes cannot outweigh all moves."""
_MAX_CACHED_TRACES = 512


class _Continuation(NamedTuple):
    """A history that extends an earlier one by a move."""

    parent: int
    move: ObservedMove


class _GameStart(NamedTuple):
    """The start of a game, for someone whose `_PastGames` have the index `past`."""

    game: Game
    past: int


class _PastGames(NamedTuple):
    """The games that someone has played: those of the `parent`, and then one with these moves."""

    parent: int
    moves: tuple[ObservedMove, ...]


_NEWCOMER = 0
"""The index that stands for no past games."""

_History: TypeAlias = _GameStart | _Continuation
"""A game's moves so far."""


class HumanDecision(NamedTuple):
    """An action taken in a choice, after the history with this index."""

    history: int
    choice: Choice
    action: str


class DataWeights(NamedTuple):
    """How much each distinct decision, and each probe, counts in one fit."""

    decisions: Floats
    probes: Floats


class MemoryTrace(NamedTuple):
    """What a model remembers throughout a pilot. It depends only on the model's `memory_key`.

    Attributes:
        contexts: The distinct pairs of a memory and a choice.
        positions: Each decision's index in the concatenation of the contexts' probabilities.
        probe_errors: Each probe's mean squared distance from the model's belief, or None if there
            are no probes or the model has no belief.
    """

    contexts: list[tuple[Memory, Choice]]
    positions: Indices
    probe_errors: Floats | None


class PilotArrays:
    """A pilot, indexed for fitting. A forced move is no decision, and is not counted as a move.

    Args:
        across_games: Whether histories include a participant's earlier games of the same task.
            That leaves few of them alike, so it is only for models that learn between games.

    Attributes:
        decisions: The distinct decisions.
        move_decision: For each observed move, its index in `decisions`.
        move_game: For each observed move, the index of its game.
        probe_game: For each probe, the index of its game.
        game_participant: For each game, the index of its participant.
    """

    def __init__(self, pilot: Pilot, across_games: bool = False) -> None:
        self.pilot = pilot
        self._histories: list[_History] = []
        self._history_indices: dict[Hashable, int] = {}
        self._probe_histories = []
        decisions: dict[HumanDecision, int] = {}
        past_games: dict[_PastGames, int] = {}
        latest_by_player: dict[tuple[str, str], int] = {}
        move_decision, move_game = [], []
        for index, played in enumerate(pilot.games):
            past = latest_by_player.get((played.participant, played.task), _NEWCOMER)
            histories = [self._index_history(_GameStart(played.game, past))]
            for choice, move in zip(played.choices, played.moves, strict=True):
                if len(choice.actions) > 1:
                    decision = HumanDecision(histories[-1], choice, move.human)
                    move_decision.append(decisions.setdefault(decision, len(decisions)))
                    move_game.append(index)
                histories.append(self._index_history(_Continuation(histories[-1], move)))
            self._probe_histories += [histories[probe.moves_before] for probe in played.probes]
            if across_games:
                past = past_games.setdefault(_PastGames(past, played.moves), len(past_games) + 1)
                latest_by_player[played.participant, played.task] = past
        self._past_games = list(past_games)
        self.decisions = list(decisions)
        self.move_decision = np.array(move_decision)
        self.move_game = np.array(move_game)

        games = pilot.games
        participants = {name: index for index, name in enumerate(pilot.participants)}
        self.probe_game = np.repeat(np.arange(len(games)), [len(played.probes) for played in games])
        self.game_participant = np.array([participants[played.participant] for played in games])
        self._probe_shares = np.array([probe.shares for played in games for probe in played.probes])

    @functools.cached_property
    def last_rounds(self) -> list[LastRound | None]:
        """The round before each distinct decision, or None for an opening move."""
        histories = (self._histories[decision.history] for decision in self.decisions)
        return [
            None if isinstance(history, _GameStart) else LastRound.of(history.move)
            for history in histories
        ]

    def weights(self, game_weights: Floats | None = None) -> DataWeights:
        """Return the weights that follow from a weight for each game, which is 1 by default."""
        if game_weights is None:
            game_weights = np.ones(len(self.pilot.games))
        move_weights = game_weights[self.move_game]
        decisions = np.bincount(self.move_decision, move_weights, len(self.decisions))
        return DataWeights(decisions.astype(np.float64), game_weights[self.probe_game])

    @functools.cached_property
    def legal_cells(self) -> tuple[Indices, Indices, Indices]:
        """For every legal action of every decision, three indices.

        They are the decision's, the action's among the game's, and its offset from the one taken.
        """
        actions = self.pilot.game.human_actions
        cells = [
            (row, actions.index(legal), index - choice.actions.index(taken))
            for row, (_, choice, taken) in enumerate(self.decisions)
            for index, legal in enumerate(choice.actions)
        ]
        rows, columns, offsets = np.array(cells).T
        return rows, columns, offsets

    def memories(self, people: People) -> list[Memory]:
        """Return what a model remembers after each history."""
        experiences: list[Experience] = [None]
        for parent, moves in self._past_games:
            experiences.append(people.learn(experiences[parent], moves))
        memories: list[Memory] = []
        remember = functools.cache(people.remember)
        for history in self._histories:
            if isinstance(history, _GameStart):
                memory = opening_memory(people, history.game, experiences[history.past])
            else:
                memory = remember(memories[history.parent], history.move)
            memories.append(checked_memory(people, memory))
        return memories

    def trace(self, people: People) -> MemoryTrace:
        """Run a model's memory through every history."""
        memories = self.memories(people)
        offsets: dict[tuple[Memory, Choice], int] = {}
        positions, length = [], 0
        for history_index, choice, action in self.decisions:
            context = memories[history_index], choice
            if context not in offsets:
                offsets[context] = length
                length += len(choice.actions)
            positions.append(offsets[context] + choice.actions.index(action))
        return MemoryTrace(list(offsets), np.array(positions), self._probe_errors(people, memories))

    def _index_history(self, history: _History) -> int:
        # A game may be unhashable.
        key = (id(history.game), history.past) if isinstance(history, _GameStart) else history
        if key not in self._history_indices:
            self._history_indices[key] = len(self._histories)
            self._histories.append(history)
        return self._history_indices[key]

    def _probe_errors(self, people: People, memories: list[Memory]) -> Floats | None:
        belief_of = functools.cache(people.belief)
        beliefs = [belief_of(memories[history]) for history in self._probe_histories]
        if not beliefs or any(belief is None for belief in beliefs):
            return None
        if any(np.size(np.asarray(belief)) != self._probe_shares.shape[1] for belief in beliefs):
            raise InputError(
                f"the {people.name} model's belief must have a share for each type, "
                f"found {beliefs[0]!r}"
            )
        return np.asarray(np.square(self._probe_shares - np.array(beliefs)).mean(axis=1))


class LogLikelihood:
    """The log-likelihood function of one model, as its parameters vary.

    A probe is modelled as the belief plus Gaussian noise, whose variance is fitted too.
    """

    def __init__(self, data: PilotArrays) -> None:
        self._data = data
        self._traces: dict[Hashable, MemoryTrace] = {}

    def __call__(self, people: People, weights: DataWeights) -> float:
        """Return the log-likelihood, up to a constant."""
        return self.total(self.log_probabilities(people), self.probe_errors(people), weights)

    def total(
        self, log_probabilities: Floats, probe_errors: Floats | None, weights: DataWeights
    ) -> float:
        """Return the log-likelihood from its terms, which do not depend on the weights."""
        of_moves = float(weights.decisions @ log_probabilities)
        if probe_errors is None:
            return of_moves
        probe_count = float(weights.probes.sum())
        variance = (weights.probes @ probe_errors + _PRIOR_PROBE_ERROR**2) / (probe_count + 1)
        free_shares = len(self._data.pilot.game.types) - 1
        return of_moves - probe_count * free_shares / 2 * math.log(variance)

    def log_probabilities(self, people: People) -> Floats:
        """Return the log probability of each distinct decision."""
        trace = self._trace(people)
        probabilities = _concatenated_probabilities(people, trace)[trace.positions]
        return np.asarray(np.log(np.maximum(probabilities, _MIN_PROBABILITY)))

    def probe_errors(self, people: People) -> Floats | None:
        """Return each probe's mean squared error, or None if there is nothing to compare."""
        return self._trace(people).probe_errors

    def predictions(self, people: People) -> Floats:
        """Return the probability of every action, as [distinct decision, human action]."""
        trace, actions = self._trace(people), self._data.pilot.game.human_actions
        probabilities = _concatenated_probabilities(people, trace)
        table = np.zeros((len(trace.positions), len(actions)))
        rows, columns, offsets = self._data.legal_cells
        table[rows, columns] = probabilities[trace.positions[rows] + offsets]
        return table

    def _trace(self, people: People) -> MemoryTrace:
        key = people.memory_key
        if key not in self._traces:
            if len(self._traces) >= _MAX_CACHED_TRACES:
                self._traces.clear()
            self._traces[key] = self._data.trace(people)
        return self._traces[key]


def _concatenated_probabilities(people: People, trace: MemoryTrace) -> Floats:
    probabilities = []
    with np.errstate(all="ignore"):  # `move_probabilities` raises for any overflow that matters.
        for memory, choice in trace.contexts:
            probabilities += move_probabilities(people, memory, choice)
    return np.array(probabilities)
