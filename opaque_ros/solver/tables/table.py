"""A solved policy as a look-up table, which is what a robot or a study plays from."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, Outcome
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.tabulated import Transition, Turn
from opaque_ros.io.files import read_text
from opaque_ros.solver import limits
from opaque_ros.solver.situations import AugmentedDynamics, Decision, Situation
from opaque_ros.solver.tables import file_format
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts

Decide: TypeAlias = Callable[[Sequence[Situation], Sequence[Belief]], Sequence[Decision]]
"""Gives the decisions for the situations of one step."""
_Layer: TypeAlias = dict[tuple[int, tuple[float, ...], int | None], Belief]
"""One step's situations, as a state's place, the belief's chances and the memory, each with the
exact belief.
"""


class _Row(NamedTuple):
    decision: Decision
    place: int
    belief: Belief


class PolicyTable:
    """Both players' actions in every situation that legal moves, however they turn out, can reach.

    Get one from `Solution.table`, `plan_for` or `load_table`. Iterating gives the situations with a
    move, step by step. Asking about a move where the game is over, or in a situation that it never
    reaches, raises `InputError`.

    Attributes:
        game: the game that was solved.
        transparent: whether this is the transparent baseline.
        timing: the point of the `hidden_for` or `shown_by` curve that this is, if any.
        verdicts: those of the start.
        start: the situation before the first move.
    """

    def __init__(
        self,
        game: Game,
        transparent: bool,
        verdicts: Verdicts,
        decide: Decide,
        partner: MemoryModel | None = None,
        timing: Timing | None = None,
    ) -> None:
        self.game = game
        self.transparent = transparent
        self.timing = timing
        self.verdicts = verdicts
        self._partner = partner
        self._rows: dict[Situation, _Row] = {}
        self._learning = AugmentedDynamics(game)
        place, belief = game.turns.index[game.start], self._learning.first_belief
        self.start = Situation(0, game.turns.states[place], belief.chances, 0 if partner else None)
        layer = (
            {} if self.is_over(self.start) else {(place, belief.chances, self.start.memory): belief}
        )
        for step in range(game.steps):
            limits.ROWS.check(len(self._rows) + len(layer))
            layer = layer and self._fill(step, layer, decide)

    def __iter__(self) -> Iterator[Situation]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def algorithm(self) -> str:
        """How the table was solved, which need not say what it reveals.

        It is `opaque` for the Eq. 4 policy, `transparent` for the baseline, `planned` for the best
        for some people, or a timing such as `hidden-for-2`.
        """
        if self.timing:
            return str(self.timing)
        if self._partner:
            return "planned"
        return "transparent" if self.transparent else "opaque"

    def is_over(self, situation: Situation) -> bool:
        """Whether the steps have run out or the game has ended early.

        The team then earns its `final_reward`.
        """
        place = self.game.turns.index.get(situation.state)
        return situation.step >= self.game.steps or (
            place is not None and not self.game.turns.goes_on[place]
        )

    def human_action(self, situation: Situation) -> str:
        """What the rational human does or, in a planned table, what its people most often do."""
        return self._row(situation).decision.human

    def human_chances(self, situation: Situation) -> dict[str, float]:
        """Each action that the table expects of the human, with its chance."""
        decision = self._row(situation).decision
        if not decision.chances:
            return {decision.human: 1.0}
        pairs = zip(self.game.human_actions, decision.chances, strict=True)
        return {action: chance for action, chance in pairs if chance}

    def memory_in_words(self, situation: Situation) -> str:
        """What a planned table's people remember, as a sentence; otherwise nothing."""
        return self._partner.memories[situation.memory or 0] if self._partner else ""

    def robot_action(self, situation: Situation, robot_type: str) -> str:
        """What a robot of this type does."""
        return self._row(situation).decision.robot[self._place_of(robot_type)]

    def human_can(self, situation: Situation) -> tuple[str, ...]:
        """The human's legal actions."""
        return self._turn(self._row(situation).place).human

    def robot_can(self, situation: Situation, robot_type: str) -> tuple[str, ...]:
        """A type's legal actions."""
        return self._turn(self._row(situation).place).robot[self._place_of(robot_type)]

    def outcomes(
        self, situation: Situation, human_action: str, robot_action: str, robot_type: str
    ) -> list[Outcome]:
        """Each way that a move can turn out with a robot of this type.

        Raises:
            InputError: for an action that is not legal.
        """
        action = choose(robot_action, self.robot_can(situation, robot_type), "robot action")
        place, states = self._place_of(robot_type), self.game.turns.states
        possible = (
            each for each in self._move(situation, human_action, action)[2] if each.chances[place]
        )
        return [
            Outcome(each.chances[place], states[each.arrival], each.reward) for each in possible
        ]

    def draw(
        self,
        situation: Situation,
        human_action: str,
        robot_action: str,
        robot_type: str,
        dice: random.Random,
    ) -> Outcome:
        """One of the `outcomes`, by its chance. It takes one number from `dice`."""
        outcomes = self.outcomes(situation, human_action, robot_action, robot_type)
        return dice.choices(outcomes, [outcome.chance for outcome in outcomes])[0]

    def after(
        self,
        situation: Situation,
        human_action: str,
        robot_action: str,
        outcome: Outcome | None = None,
    ) -> Situation:
        """Eq. 3, whether or not either player followed the table.

        After the last move it gives the final belief.

        Raises:
            InputError: for an action that is not legal for the human or for any type, for an
            outcome that the move
                cannot have, and for none where it can have several.
        """
        row, states = self._row(situation), self.game.turns.states
        human, action, branches = self._move(situation, human_action, robot_action)
        if outcome is not None:
            seen = outcome.state, outcome.reward
            branches = [each for each in branches if (states[each.arrival], each.reward) == seen]
        if len(branches) != 1:
            cause = (
                "has several outcomes; say which came about"
                if branches
                else f"cannot turn out as {outcome}"
            )
            raise InputError(
                f"at {situation}, the move {human_action!r} with {robot_action!r} {cause}"
            )
        belief = self._learning.after(
            row.place, row.belief, row.decision.robot, action, branches[0]
        )
        memory = self._memory_after(situation, human, action, branches[0])
        return Situation(situation.step + 1, states[branches[0].arrival], belief.chances, memory)

    def to_json(self) -> str:
        """The table as the text of its file."""
        decisions = {situation: row.decision for situation, row in self._rows.items()}
        contents = file_format.Contents(
            self.game, self.transparent, self.verdicts, decisions, self._partner, self.timing
        )
        return file_format.write(contents, self._learning.human_without_code())

    @classmethod
    def from_json(cls, text: str, source: object) -> "PolicyTable":
        """Read what `to_json` wrote. Nothing in it is executed.

        Raises:
            InputError: naming `source` and the cause, if it is cut short, incomplete, illegal or of
            another version.
        """
        contents = file_format.read(text, source)

        def look_up(situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
            for missing in (
                situation for situation in situations if situation not in contents.decisions
            ):
                raise InputError(f"the table is incomplete: it has no row for {missing}")
            return [contents.decisions[situation] for situation in situations]

        try:
            table = cls(
                contents.game,
                contents.transparent,
                contents.verdicts,
                look_up,
                contents.partner,
                contents.timing,
            )
            for stray in (
                situation for situation in contents.decisions if situation not in table._rows
            ):
                raise InputError(f"the table does not fit its game, which never reaches {stray}")
        except InputError as error:
            raise InputError(f"{source}: {error}; solve the game again") from None
        return table

    def _row(self, situation: Situation) -> _Row:
        if row := self._rows.get(situation):
            return row
        if self.is_over(situation):
            raise InputError(f"the game is over after {min(situation.step, self.game.steps)} steps")
        raise InputError(f"the game never reaches {situation}")

    def _turn(self, place: int) -> Turn:
        turn = self.game.turns.at(place)
        assert turn is not None
        return turn

    def _place_of(self, robot_type: str) -> int:
        return self.game.types.index(choose(robot_type, self.game.types, "robot type"))

    def _move(
        self, situation: Situation, human_action: str, robot_action: str
    ) -> tuple[str, str, Sequence[Transition]]:
        """Both actions as the game spells them, and the move's branches."""
        turn = self._turn(self._row(situation).place)
        human = choose(human_action, self.game.human_actions, "human action")
        robot = choose(robot_action, self.game.robot_actions, "robot action")
        if human not in turn.human:
            raise InputError(f"the human cannot take {human!r} now, only {', '.join(turn.human)}")
        if (human, robot) not in turn.branches:
            raise InputError(f"no type of robot can take {robot!r} at {situation}")
        return human, robot, turn.branches[human, robot]

    def _memory_after(
        self, situation: Situation, human: str, robot: str, branch: Transition
    ) -> int | None:
        if self._partner is None or situation.memory is None:
            return None
        arrival = self.game.turns.states[branch.arrival]
        return self._partner.after(
            (situation.state, situation.memory, human, robot, arrival, branch.reward)
        )

    def _fill(self, step: int, layer: _Layer, decide: Decide) -> _Layer:
        """Add one step's rows, and return the next step's situations."""
        keys = sorted(layer)
        situations = [
            Situation(step, self.game.turns.states[place], chances, memory)
            for place, chances, memory in keys
        ]
        decisions = decide(situations, [layer[key] for key in keys])
        following: _Layer = {}
        is_plain = self.game.is_plain
        for key, situation, decision in zip(keys, situations, decisions, strict=True):
            place, belief = key[0], layer[key]
            self._rows[situation] = _Row(decision, place, belief)
            if not is_plain:
                self._check_legal(situation, decision, self._turn(place))
            if self._partner:
                following.update(self._onward_by_move(situation))
                continue
            for learnt, chances, arrivals in self._learning.onward(place, belief, decision.robot):
                for arrival in arrivals:
                    following[arrival, chances, None] = learnt
        return following

    def _onward_by_move(self, situation: Situation) -> _Layer:
        """A memory can depend on all of a move, so moves that teach the same cannot be taken
        together.
        """
        (decision, place, belief), following = self._rows[situation], {}
        for (human, robot), branches in self._turn(place).branches.items():
            for branch in branches:
                memory = self._memory_after(situation, human, robot, branch)
                if self.game.turns.goes_on[branch.arrival]:
                    learnt = self._learning.after(place, belief, decision.robot, robot, branch)
                    following[branch.arrival, learnt.chances, memory] = learnt
        return following

    def _check_legal(self, situation: Situation, decision: Decision, turn: Turn) -> None:
        humans = [
            (action, turn.human) for action in (decision.human, *self.human_chances(situation))
        ]
        for action, legal in (*humans, *zip(decision.robot, turn.robot, strict=True)):
            if action not in legal:
                raise InputError(
                    f"at {situation}, the table gives {action!r} to one who has only "
                    f"{', '.join(legal)}"
                )


def load_table(path: Path) -> PolicyTable:
    """Read a policy table's file. Nothing in it is executed.

    Raises:
        InputError: naming the file and the cause.
    """
    return PolicyTable.from_json(read_text(Path(path), file_format.MAX_BYTES), path)
