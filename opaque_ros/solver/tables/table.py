"""A solved policy as a look-up table, which is what a robot or a study plays from."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.sampled import SampledGame
from opaque_ros.games.files.schema import is_python_game
from opaque_ros.games.game import Game
from opaque_ros.games.rules import Outcome
from opaque_ros.games.tabulated import Transition, Turn
from opaque_ros.io.files import read_text
from opaque_ros.solver import limits
from opaque_ros.solver.continuous.look_ahead import LookAhead
from opaque_ros.solver.situations import AugmentedDynamics, Decision, Situation
from opaque_ros.solver.tables.file_format import MAX_BYTES, TableContents, read_table, write_table
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts

Decide: TypeAlias = Callable[[Sequence[Situation], Sequence[Belief]], Sequence[Decision]]
"""Gives the decisions for the situations of one step, which have these exact beliefs."""

_Layer: TypeAlias = dict[tuple[int, tuple[float, ...], int | None], Belief]
"""One step's situations, as (state index, probabilities, memory), each with its exact belief."""

_MAX_CACHED_ROWS = 20_000


class Successor(NamedTuple):
    """One way that a move can turn out, and the situation that it leads to."""

    probability: float
    reward: float
    situation: Situation


class _Row(NamedTuple):
    """A situation that is not listed has no `decision` here, since replaying a move needs none."""

    decision: Decision | None
    state_index: int
    belief: Belief


class PolicyTable:
    """Both players' actions in every situation that legal moves can reach, however they turn out.

    Get one from `Solution.table`, `plan_for` or `load_table`. Iterating over it gives the
    situations that have a move, step by step. Asking about a move where the game is over, or in a
    situation that the game never reaches, raises `InputError`.

    A continuous game has too many situations to list. Its table has rows only along each type's
    play with the rational human, and decides anywhere else by looking one move ahead.

    Attributes:
        game: the game that was solved.
        transparent: whether this is the transparent baseline.
        timing: the point of the `hidden_for` or `shown_by` curve that this is, if any.
        verdicts: those of the start.
        start: the situation before the first move.
        is_complete: whether iterating gives every situation. In a continuous game it does not.
        error: how far the value or the expected reward may be below the exact solution's.
    """

    def __init__(
        self,
        game: Game,
        transparent: bool,
        verdicts: Verdicts,
        decide: Decide,
        memory_model: MemoryModel | None = None,
        timing: Timing | None = None,
        look_ahead: LookAhead | None = None,
    ) -> None:
        self.game = game
        self.transparent = transparent
        self.timing = timing
        self.verdicts = verdicts
        self.is_complete = look_ahead is None
        self.error = look_ahead.stored.error if look_ahead else 0.0
        self._memory_model = memory_model
        self._look_ahead = look_ahead
        self._unlisted_row = functools.lru_cache(_MAX_CACHED_ROWS)(self._find_unlisted_row)
        self._decide_unlisted = functools.lru_cache(_MAX_CACHED_ROWS)(self._decide_by_looking_ahead)
        self._tabulated = game.tabulated
        self._dynamics = AugmentedDynamics(game)
        self._rows: dict[Situation, _Row] = {}

        start = self._tabulated.index[game.start]
        belief = self._dynamics.initial_belief
        memory = 0 if memory_model else None
        self.start = Situation(0, self._tabulated.states[start], belief.probabilities, memory)
        if look_ahead:
            self._add_rational_play(decide)
            return
        layer: _Layer = (
            {} if self.is_over(self.start) else {(start, self.start.belief, memory): belief}
        )
        for step in range(game.steps):
            if not layer:
                break
            layer = self._add_rows(step, layer, decide)

    def __iter__(self) -> Iterator[Situation]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return (
            f"PolicyTable ({self.algorithm}, {len(self):,} rows, "
            f"expected reward {self.verdicts.expected_reward:.7g}) of {self.game}"
        )

    @property
    def algorithm(self) -> str:
        """How the table was solved, which need not say what it reveals.

        It is `opaque` for the Eq. 4 policy, `transparent` for the baseline, `planned` for the best
        policy for some people, or a timing such as `hidden-for-2`.
        """
        if self.timing:
            return str(self.timing)
        if self._memory_model:
            return "planned"
        return "transparent" if self.transparent else "opaque"

    # What each player does.

    def robot_action(self, situation: Situation, robot_type: str) -> str:
        """What a robot of this type does."""
        return self._decision(situation).robot[self.game.type_index(robot_type)]

    def human_action(self, situation: Situation) -> str:
        """What the rational human does or, in a planned table, what its people most often do."""
        return self._decision(situation).human

    def human_chances(self, situation: Situation) -> dict[str, float]:
        """Each action that the table expects of the human, with its probability."""
        decision = self._decision(situation)
        if not decision.chances:
            return {decision.human: 1.0}
        pairs = zip(self.game.human_actions, decision.chances, strict=True)
        return {action: probability for action, probability in pairs if probability}

    def memory_in_words(self, situation: Situation) -> str:
        """What a planned table's people remember, as a sentence. Empty in any other table."""
        return self._memory_model.memories[situation.memory or 0] if self._memory_model else ""

    def human_can(self, situation: Situation) -> tuple[str, ...]:
        """The human's legal actions."""
        return self._turn(situation).human_actions

    def robot_can(self, situation: Situation, robot_type: str) -> tuple[str, ...]:
        """A type's legal actions."""
        return self._turn(situation).robot_actions[self.game.type_index(robot_type)]

    # Stepping through the game.

    def is_over(self, situation: Situation) -> bool:
        """Whether the steps have run out, or the game has ended. It then pays `final_reward`."""
        if situation.step >= self.game.steps:
            return True
        state_index = self._tabulated.index.get(situation.state)
        return state_index is not None and not self._tabulated.has_moves[state_index]

    def outcomes(
        self, situation: Situation, human_action: str, robot_action: str, robot_type: str
    ) -> list[Outcome]:
        """Each way that a move can turn out with this type. An illegal one raises `InputError`."""
        robot_action = choose(robot_action, self.robot_can(situation, robot_type), "robot action")
        move = self._tabulated.legal_move(
            self._row(situation).state_index, human_action, robot_action
        )
        if self.game.has_own_goals:
            outcomes = self.game.move_outcomes(situation.state, *move, robot_type)
            return [Outcome(*outcome) for outcome in outcomes]
        type_index = self.game.type_index(robot_type)
        return [
            Outcome(probabilities[type_index], self._tabulated.states[next_index], reward)
            for next_index, reward, probabilities in self._turn(situation).transitions[move]
            if probabilities[type_index]
        ]

    def draw(
        self,
        situation: Situation,
        human_action: str,
        robot_action: str,
        robot_type: str,
        rng: random.Random,
    ) -> Outcome:
        """One of the `outcomes`, drawn at random. It takes exactly one number from `rng`."""
        outcomes = self.outcomes(situation, human_action, robot_action, robot_type)
        return rng.choices(outcomes, [outcome.chance for outcome in outcomes])[0]

    def after(
        self,
        situation: Situation,
        human_action: str,
        robot_action: str,
        outcome: Outcome | None = None,
    ) -> Situation:
        """The next situation (Eq. 3), whether or not either player followed the table.

        Args:
            outcome: how the move turned out. It is needed where the move has several.

        Raises:
            InputError: for an action that is not legal for the human or for any type, and for an
                outcome that is impossible or missing.
        """
        state_index, human, robot = self._row(situation).state_index, human_action, robot_action
        seen = (outcome.state, outcome.reward) if outcome and not self.game.has_own_goals else None
        # Each look-up plays the move in a continuous game, so the usual case takes only one.
        transitions = self._tabulated.turn(state_index).transitions.get((human, robot), ())
        if seen is None and len(transitions) == 1:
            (transition,) = transitions
        else:
            human, robot = self._tabulated.legal_move(state_index, human, robot)
            transition = self._tabulated.find_transition(state_index, human, robot, seen)
        belief, memory = self._belief_and_memory_after(situation, human, robot, transition)
        next_state = self._tabulated.states[transition.next_index]
        return Situation(situation.step + 1, next_state, belief.probabilities, memory)

    def successors(
        self, situation: Situation, human_action: str, robot_action: str, robot_type: str
    ) -> list[Successor]:
        """Each of a move's `outcomes`, with the situation `after` it."""
        move = situation, human_action, robot_action
        return [
            Successor(outcome.chance, outcome.reward, self.after(*move, outcome))
            for outcome in self.outcomes(*move, robot_type)
        ]

    # Files.

    def to_json(self) -> str:
        """The text of the table's file. Raises `TooLarge` if it could not be read back."""
        decisions = {situation: self._decision(situation) for situation in self._rows}
        game = self.game
        if isinstance(game, ContinuousGame) and is_python_game(game):
            moves = [
                (situation.state, decision.human, robot)
                for situation, decision in decisions.items()
                for robot in decision.robot
            ]
            game = SampledGame.of(game, moves)
        values = self._look_ahead.stored if self._look_ahead else None
        contents = TableContents(
            game,
            self.transparent,
            self.verdicts,
            decisions,
            self._memory_model,
            self.timing,
            values,
        )
        return write_table(contents, self._dynamics.human_without_code())

    @classmethod
    def from_json(cls, text: str, source: object) -> "PolicyTable":
        """Read what `to_json` wrote, and replay every move to check it. No code is run.

        Raises:
            InputError: naming `source`, if the table is damaged, incomplete or of another version.
        """
        stored = read_table(text, source)

        def look_up(situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
            for situation in situations:
                if situation not in stored.decisions:
                    raise InputError(f"the table is incomplete: it has no row for {situation}")
            return [stored.decisions[situation] for situation in situations]

        try:
            look_ahead = None
            if isinstance(stored.game, ContinuousGame) and stored.values:
                policy = stored.game, stored.transparent, stored.timing
                look_ahead = LookAhead.of_table(*policy, stored.values)
            table = cls(
                stored.game,
                stored.transparent,
                stored.verdicts,
                look_up,
                stored.memory_model,
                stored.timing,
                look_ahead,
            )
            for situation in stored.decisions:
                if situation not in table._rows:
                    raise InputError(
                        f"the table does not fit its game, which never reaches {situation}"
                    )
        except InputError as error:
            raise InputError(f"{source}: {error}; solve the game again") from None
        return table

    # Rows.

    def _row(self, situation: Situation) -> _Row:
        if row := self._rows.get(situation):
            return row
        if self.is_over(situation):
            raise InputError(f"the game is over after {min(situation.step, self.game.steps)} steps")
        return self._unlisted_row(situation)

    def _find_unlisted_row(self, situation: Situation) -> _Row:
        belief = self._look_ahead.belief(situation) if self._look_ahead else None
        if self._look_ahead is None or belief is None:
            raise InputError(f"the game never reaches {situation}")
        return _Row(None, self._tabulated.index[situation.state], belief)

    def _decision(self, situation: Situation) -> Decision:
        return self._row(situation).decision or self._decide_unlisted(situation)

    def _decide_by_looking_ahead(self, situation: Situation) -> Decision:
        assert self._look_ahead
        return self._look_ahead.decide(situation)

    def _turn(self, situation: Situation) -> Turn:
        return self._tabulated.turn(self._row(situation).state_index)

    def _belief_and_memory_after(
        self, situation: Situation, human: str, robot: str, transition: Transition
    ) -> tuple[Belief, int | None]:
        decision, state_index, belief = self._row(situation)
        if decision is None and self._look_ahead and self.game.human.learner.knows_policy:
            # Looking ahead is slow, and this human learns nothing while the types act alike.
            if not self._look_ahead.types_may_differ(situation):
                return belief, None
            decision = self._decision(situation)
        assigned = decision.robot if decision else ()
        belief = self._dynamics.next_belief(state_index, belief, assigned, robot, transition)
        if self._memory_model is None or situation.memory is None:
            return belief, None
        next_state = self._tabulated.states[transition.next_index]
        move = situation.state, situation.memory, human, robot, next_state, transition.reward
        return belief, self._memory_model.after(move)

    def _add_rational_play(self, decide: Decide) -> None:
        """Add the rows that each type comes to with the rational human."""
        situations = [self.start] * len(self.game.types)
        beliefs = [self._dynamics.initial_belief] * len(situations)
        for _step in range(self.game.steps):
            for index, decision in enumerate(decide(situations, beliefs)):
                situation = situations[index]
                state_index = self._tabulated.index[situation.state]
                self._rows[situation] = _Row(decision, state_index, beliefs[index])
                move = decision.human, decision.robot[index]
                (transition,) = self._turn(situation).transitions[move]
                beliefs[index], _ = self._belief_and_memory_after(situation, *move, transition)
                situations[index] = self.after(situation, *move)

    def _add_rows(self, step: int, layer: _Layer, decide: Decide) -> _Layer:
        """Add one step's rows, and return the next step's situations."""
        limits.ROWS.check(len(self._rows) + len(layer))
        keys = sorted(layer)
        situations = [
            Situation(step, self._tabulated.states[state_index], probabilities, memory)
            for state_index, probabilities, memory in keys
        ]
        decisions = decide(situations, [layer[key] for key in keys])

        is_plain = self.game.is_plain
        next_layer: _Layer = {}
        for key, situation, decision in zip(keys, situations, decisions, strict=True):
            row = self._rows[situation] = _Row(decision, key[0], layer[key])
            if not is_plain:
                self._check_legal(situation, decision, self._tabulated.turn(row.state_index))
            self._add_reachable(situation, row, next_layer)
        return next_layer

    def _add_reachable(self, situation: Situation, row: _Row, layer: _Layer) -> None:
        """Add to `layer` the situations in which play can continue after any legal move."""
        _, state_index, belief = row
        if self._memory_model is None:
            assigned = self._decision(situation).robot
            for next_belief, states in self._dynamics.reachable(state_index, belief, assigned):
                probabilities = next_belief.probabilities
                for state in states:
                    layer[state, probabilities, None] = next_belief
            return
        # A memory can depend on all of a move, so moves that look alike cannot be taken together.
        for (human, robot), transitions in self._turn(situation).transitions.items():
            for transition in transitions:
                belief, memory = self._belief_and_memory_after(situation, human, robot, transition)
                if self._tabulated.has_moves[transition.next_index]:
                    layer[transition.next_index, belief.probabilities, memory] = belief

    def _check_legal(self, situation: Situation, decision: Decision, turn: Turn) -> None:
        checks = [(decision.human, turn.human_actions)]
        if decision.chances:
            checks += [(action, turn.human_actions) for action in self.human_chances(situation)]
        checks += zip(decision.robot, turn.robot_actions, strict=True)
        for action, legal in checks:
            if action not in legal:
                raise InputError(
                    f"at {situation}, the table gives {action!r} to a player who has only "
                    f"{', '.join(legal)}"
                )


def load_table(path: str | Path) -> PolicyTable:
    """Read a policy table's file. Nothing in it is executed.

    Raises:
        InputError: naming the file and the cause, if it is missing, damaged or incomplete.
    """
    return PolicyTable.from_json(read_text(Path(path), MAX_BYTES), path)
