"""The policy table's file format: JSON, a row to a line."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Bonus, Game, Human, game_from_plain, state_from_plain, state_to_plain
from opaque_ros.games.checks import check_distribution
from opaque_ros.games.files.schema import with_human_to_plain
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.solver.limits import ROWS, TooLarge
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts

FORMAT = "opaque-policy-table"
VERSIONS = (1, 2, 3)
MAX_BYTES = 100_000_000

_ROW_KEYS = {"step", "state", "belief", "human", "robot"}
_PLANNED_ROW_KEYS = _ROW_KEYS | {"memory", "chances"}
# No table has more JSON values than these allow, and parsing one costs up to 80 bytes of memory.
_MOST_VALUES_IN_A_RECORD = 200
_MOST_OTHER_VALUES = 3_000_000
_KEYS_OUTSIDE_ROWS = 100
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=float).encode


@dataclass(frozen=True)
class Contents:
    game: Game
    transparent: bool
    verdicts: Verdicts
    decisions: Mapping[Situation, Decision]
    partner: MemoryModel | None = None
    timing: Timing | None = None


@dataclass(frozen=True)
class _File:
    format: str
    version: int
    transparent: bool
    verdicts: Verdicts
    game: Any
    rows: Any
    people: Any = None
    timing: Timing | None = None


def write(contents: Contents, human: Human) -> str:
    """The file's text. `human` stands for the game's own, which may be code."""
    rows = [
        {
            "step": situation.step,
            "state": state_to_plain(situation.state),
            "belief": situation.belief,
            "human": decision.human,
            "robot": dict(zip(contents.game.types, decision.robot, strict=True)),
        }
        for situation, decision in contents.decisions.items()
    ]
    game = with_human_to_plain(contents.game, human)
    version = _version_needed(game, contents.partner, contents.timing)
    plain = {"format": FORMAT, "version": version, "transparent": contents.transparent}
    if contents.timing:
        plain["timing"] = {
            key: moves for key, moves in vars(contents.timing).items() if moves is not None
        }
    plain |= {"verdicts": to_plain(contents.verdicts), "game": game}
    if contents.partner:
        plain["people"] = contents.partner.to_plain()
        for row, (situation, decision) in zip(rows, contents.decisions.items(), strict=True):
            row |= {"memory": situation.memory, "chances": decision.chances}
    text = _laid_out({**plain, "rows": rows}) + "\n"
    if len(text.encode()) > MAX_BYTES:
        raise TooLarge(
            f"the policy table is larger than {MAX_BYTES:,} bytes; reduce the steps or the states"
        )
    _check_size(text, "the policy table")
    return text


def read(text: str, source: object) -> Contents:
    _check_size(text, source)
    try:
        plain = json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}: {error.msg}"
        raise InputError(
            f"{source}: this is not a whole policy table; it is cut short or damaged ({cause})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}: this is not a policy table ({error})") from error
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise InputError(f'{source}: this is not a policy table, which has "format": "{FORMAT}"')
    if (version := plain.get("version")) not in VERSIONS:
        raise InputError(
            f"{source}: the table has version {version!r}, and only 1 to 3 can be read; solve again"
        )
    file = from_plain(_File, plain, source)
    game = game_from_plain(file.game, f"{source}: game")
    partner = (
        None if file.people is None else MemoryModel.from_plain(file.people, f"{source}: people")
    )
    if version != (needed := _version_needed(file.game, partner, file.timing)):
        raise InputError(
            f"{source}: the table says version {version}, but holds what version {needed} does"
        )
    if not isinstance(file.rows, list):
        raise InputError(f"{source}: rows: expected a list")
    decisions: dict[Situation, Decision] = {}
    for place, row in enumerate(file.rows):
        try:
            situation, decision = _read_planned_row(row, game) if partner else _read_row(row, game)
            if situation in decisions:
                raise InputError(f"a second row for {situation}")
        except InputError as error:
            raise InputError(f"{source}: rows[{place}]: {error}") from None
        decisions[situation] = decision
    return Contents(game, file.transparent, file.verdicts, decisions, partner, file.timing)


def _version_needed(
    game: Mapping[str, Any], partner: MemoryModel | None, timing: Timing | None
) -> int:
    """A table keeps to the oldest version that it can, because stores know a table by its text."""
    if timing or game.get("transparency", {}).get("bonus") == Bonus.TELLING.value:
        return 3
    can_fail = any("fails" in robot_type for robot_type in game.get("types", {}).values())
    is_new = (
        can_fail
        or game.get("game") in ("handover", "listed-chance")
        or "ranking" in game
        or "own_human" in game
    )
    is_painted = any("colour" in block for block in game.get("blocks", ()))
    return 2 if is_new or is_painted or partner else 1


def _check_size(text: str, source: object) -> None:
    """Count marks in the text, to refuse at once what would take gigabytes to parse."""
    rows = min(text.count(f'"{key}"') for key in _ROW_KEYS)
    if rows > ROWS.most + _KEYS_OUTSIDE_ROWS:
        raise TooLarge(f"{source}: the table has more than {ROWS.most:,} rows, which is the limit")
    records = rows + sum(text.count(f'"{key}"') for key in ("next", "final_reward", "seen"))
    if (
        values := sum(map(text.count, ",[{"))
    ) > _MOST_OTHER_VALUES + _MOST_VALUES_IN_A_RECORD * records:
        raise TooLarge(
            f"{source}: this is not a policy table; it has {values:,} values, and only {rows:,} "
            "whole rows"
        )


def _read_row(row: object, game: Game) -> tuple[Situation, Decision]:
    """By hand, because `from_plain` would take ten times as long over a large table."""
    if not isinstance(row, dict) or row.keys() != _ROW_KEYS:
        raise InputError(
            f"expected the keys step, state, belief, human and robot, found {str(row)[:200]}"
        )
    step, belief, robot = row["step"], row["belief"], row["robot"]
    if type(step) is not int:
        raise InputError(f"step: expected a whole number, found {step!r}")
    if not isinstance(belief, list) or not all(type(chance) in (int, float) for chance in belief):
        raise InputError(f"belief: expected a list of numbers, found {belief!r}")
    if not isinstance(robot, dict) or robot.keys() != set(game.types):
        raise InputError(
            f"robot: expected an action for each of {', '.join(game.types)}, found {robot!r}"
        )
    for robot_type in game.robot_types:
        if (action := robot[robot_type.name]) not in robot_type.actions:
            allowed = ", ".join(robot_type.actions)
            raise InputError(
                f"the type {robot_type.name!r} cannot take the action {action!r}, only {allowed}"
            )
    human = choose(str(row["human"]), game.human_actions, "human action")
    situation = Situation(step, state_from_plain(row["state"]), tuple(belief))
    return situation, Decision(human, tuple(robot[name] for name in game.types))


def _read_planned_row(row: object, game: Game) -> tuple[Situation, Decision]:
    if not isinstance(row, dict) or row.keys() != _PLANNED_ROW_KEYS:
        raise InputError(
            f"expected the keys {', '.join(sorted(_PLANNED_ROW_KEYS))}, found {str(row)[:200]}"
        )
    memory, chances = row["memory"], row["chances"]
    if type(memory) is not int:
        raise InputError(f"memory: expected a whole number, found {memory!r}")
    if not isinstance(chances, list) or len(chances) != len(game.human_actions):
        raise InputError(
            f"chances: expected one for each of {', '.join(game.human_actions)}, found {chances!r}"
        )
    check_distribution(chances, "the chances")
    situation, decision = _read_row({key: row[key] for key in _ROW_KEYS}, game)
    if not chances[game.human_actions.index(decision.human)]:
        raise InputError(f"human: the likeliest action, {decision.human!r}, has a chance of 0")
    return replace(situation, memory=memory), replace(decision, chances=tuple(chances))


def _laid_out(plain: object, depth: int = 0) -> str:
    """JSON with the top two levels, and any list of records, one entry to a line."""
    if isinstance(plain, dict) and depth < 2:
        brackets, entries = (
            "{}",
            [f"{_encode(key)}: {_laid_out(item, depth + 1)}" for key, item in plain.items()],
        )
    elif isinstance(plain, list) and plain and isinstance(plain[0], dict):
        brackets, entries = "[]", list(map(_encode, plain))
    else:
        return _encode(plain)
    indent = "\n" + "  " * depth
    return f"{brackets[0]}{indent}  " + f",{indent}  ".join(entries) + indent + brackets[1]
