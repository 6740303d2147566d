"""A solved policy as a look-up table, which is what a robot or a study plays from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from opaque_ros._files import read_text
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, HumanModel, State
from opaque_ros.solver import _limits, _table_file
from opaque_ros.solver._beliefs import Mind, Observer, weighed
from opaque_ros.solver._situation import Decision, Situation
from opaque_ros.solver._verdicts import Verdicts

Decide: TypeAlias = Callable[[Sequence[Situation], Sequence[Mind]], Sequence[Decision]]
"""Gives the decisions for the situations of one step."""


@dataclass(frozen=True)
class _Row:
    decision: Decision
    beliefs: tuple[tuple[float, ...], ...]
    """The belief after each of the game's robot actions."""


class PolicyTable:
    """Both players' actions in every situation that any human move and any legal robot move can reach.

    Get one from `Solution.table` or `load_table`. Iterating gives its situations, step by step.

    Attributes:
        game: the game that was solved.
        transparent: whether this is the transparent baseline.
        verdicts: those of the start.
        start: the situation before the first move.
    """

    def __init__(self, game: Game, transparent: bool, verdicts: Verdicts, decide: Decide) -> None:
        self.game = game
        self.transparent = transparent
        self.verdicts = verdicts
        self._rows: dict[Situation, _Row] = {}
        observer = Observer(game)
        mind = observer.mind(robot_type.prior for robot_type in game.robot_types)
        self.start = Situation(0, game.rules.states[game.rules.index[game.start]], mind.belief)
        layer = {(game.rules.index[game.start], mind.belief): mind}
        for step in range(game.steps):
            _limits.ROWS.check(len(self._rows) + len(layer))
            layer = self._fill(step, layer, observer, decide)

    def __iter__(self) -> Iterator[Situation]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def human_action(self, situation: Situation) -> str:
        """What the rational human does."""
        return self._row(situation).decision.human

    def robot_action(self, situation: Situation, robot_type: str) -> str:
        """What a robot of this type does."""
        place = self.game.types.index(choose(robot_type, self.game.types, "robot type"))
        return self._row(situation).decision.robot[place]

    def after(self, situation: Situation, human_action: str, robot_action: str) -> Situation:
        """Eq. 3, whether or not either player followed the table. After the last step it gives the final belief.

        Raises:
            InputError: for an action that the human, or every type of robot, lacks, and once the game is over.
        """
        game, rules, beliefs = self.game, self.game.rules, self._row(situation).beliefs
        human = game.human_actions.index(choose(human_action, game.human_actions, "human action"))
        robot = game.robot_actions.index(choose(robot_action, game.robot_actions, "robot action"))
        state: State = rules.states[rules.arrival[robot, human, rules.index[situation.state]]]
        return Situation(situation.step + 1, state, beliefs[robot])

    def to_json(self) -> str:
        """The table as the text of its file."""
        decisions = {situation: row.decision for situation, row in self._rows.items()}
        return _table_file.write(_table_file.Contents(self.game, self.transparent, self.verdicts, decisions))

    @classmethod
    def from_json(cls, text: str, source: object) -> "PolicyTable":
        """Read what `to_json` wrote. Nothing in it is executed.

        Raises:
            InputError: naming `source` and the cause, if it is cut short, incomplete, illegal or of another version.
        """
        contents = _table_file.read(text, source)

        def look_up(situations: Sequence[Situation], minds: Sequence[Mind]) -> list[Decision]:
            for missing in (situation for situation in situations if situation not in contents.decisions):
                raise InputError(f"the table is incomplete: it has no row for {missing}")
            return [contents.decisions[situation] for situation in situations]

        try:
            table = cls(contents.game, contents.transparent, contents.verdicts, look_up)
            for stray in (situation for situation in contents.decisions if situation not in table._rows):
                raise InputError(f"the table does not fit its game, which never reaches {stray}")
        except InputError as error:
            raise InputError(f"{source}: {error}; solve the game again") from None
        return table

    def _row(self, situation: Situation) -> _Row:
        if row := self._rows.get(situation):
            return row
        if situation.step >= self.game.steps:
            raise InputError(f"the game is over after {self.game.steps} steps")
        raise InputError(f"the game never reaches {situation}")

    def _fill(
        self, step: int, layer: Mapping[tuple[int, tuple[float, ...]], Mind], observer: Observer, decide: Decide
    ) -> dict[tuple[int, tuple[float, ...]], Mind]:
        """Add one step's rows, and return the next step's states and beliefs."""
        game, rules = self.game, self.game.rules
        keys = sorted(layer)
        situations = [Situation(step, rules.states[state], belief) for state, belief in keys]
        decisions = decide(situations, [layer[key] for key in keys])
        bayesian = game.human.model is HumanModel.BAYESIAN
        updates: dict[object, tuple[list[Mind], tuple[tuple[float, ...], ...]]] = {}
        following: dict[tuple[int, tuple[float, ...]], Mind] = {}
        for key, situation, decision in zip(keys, situations, decisions, strict=True):
            mind, context = layer[key], int(observer.contexts[key[0]])
            case = mind, decision.robot if bayesian else context
            if case not in updates:
                if bayesian:
                    minds = [weighed(mind, [own == seen for own in decision.robot]) for seen in game.robot_actions]
                else:
                    minds = observer.after(mind, context)
                updates[case] = minds, tuple(mind.belief for mind in minds)
            minds, beliefs = updates[case]
            self._rows[situation] = _Row(decision, beliefs)
            if step + 1 < game.steps:
                for arrivals, mind, belief in zip(rules.arrival[..., key[0]].tolist(), minds, beliefs, strict=True):
                    for arrival in arrivals:
                        following[arrival, belief] = mind
        return following


def load_table(path: Path) -> PolicyTable:
    """Read a policy table's file. Nothing in it is executed.

    Raises:
        InputError: naming the file and the cause.
    """
    return PolicyTable.from_json(read_text(Path(path), _table_file.MAX_BYTES), path)
