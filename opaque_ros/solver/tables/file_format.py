"""The policy table's file format: JSON, with one row on each line."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opaque_ros.errors import InputError, TooLarge, choose
from opaque_ros.games.checks import check_distribution
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.files.schema import game_from_plain, game_to_plain
from opaque_ros.games.game import Bonus, Game
from opaque_ros.games.human_models import Human
from opaque_ros.games.states import state_from_plain, state_to_plain
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.solver import limits
from opaque_ros.solver.continuous.look_ahead import StoredValues
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts

FORMAT = "opaque-policy-table"
VERSIONS = (1, 2, 3, 4)
MAX_BYTES = 100_000_000

_ROW_KEYS = {"step", "state", "belief", "human", "robot"}
_PLANNED_ROW_KEYS = _ROW_KEYS | {"memory", "chances"}

# No real table has more JSON values than these allow. Parsing one takes up to 80 bytes of memory.
_MAX_VALUES_PER_RECORD = 200
_MAX_OTHER_VALUES = 3_000_000
_ROW_KEYS_OUTSIDE_ROWS = 100

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=float).encode


@dataclass(frozen=True)
class TableContents:
    """What a table's file holds."""

    game: Game
    transparent: bool
    verdicts: Verdicts
    decisions: Mapping[Situation, Decision]
    memory_model: MemoryModel | None = None
    timing: Timing | None = None
    values: StoredValues | None = None


@dataclass(frozen=True)
class _TableSchema:
    format: str
    version: int
    transparent: bool
    verdicts: Verdicts
    game: Any
    rows: Any
    people: Any = None
    timing: Timing | None = None
    values: StoredValues | None = None


def write_table(contents: TableContents, human: Human) -> str:
    """The file's text. `human` replaces the game's own, which may be code.

    Raises:
        TooLarge: if the file could not be read back.
    """
    game = game_to_plain(contents.game, human)
    plain: dict[str, object] = {
        "format": FORMAT,
        "version": _version_needed(game, contents.memory_model, contents.timing),
        "transparent": contents.transparent,
    }
    if timing := contents.timing:
        plain["timing"] = {"hidden_for" if timing.hides else "shown_by": timing.moves}
    plain["verdicts"] = to_plain(contents.verdicts)
    plain["game"] = game
    if contents.memory_model:
        plain["people"] = contents.memory_model.to_plain()
    plain["rows"] = [_write_row(*row, contents.game) for row in contents.decisions.items()]
    if contents.values:
        plain["values"] = to_plain(contents.values)

    text = _format_json(plain) + "\n"
    if len(text.encode()) > MAX_BYTES:
        raise TooLarge(
            f"the policy table is larger than {MAX_BYTES:,} bytes; reduce the steps or the states"
        )
    _check_size(text, "the policy table")
    return text


def read_table(text: str, source: object) -> TableContents:
    """Parse a file's text. Raises `InputError`, naming `source` and the cause."""
    parsed = from_plain(_TableSchema, _parse_json(text, source), source)
    game = game_from_plain(parsed.game, f"{source}: game")
    memory_model = None
    if parsed.people is not None:
        memory_model = MemoryModel.from_plain(parsed.people, f"{source}: people")
    needed = _version_needed(parsed.game, memory_model, parsed.timing)
    if parsed.version != needed:
        raise InputError(
            f"{source}: the table says version {parsed.version}, "
            f"but holds what version {needed} does"
        )
    if isinstance(game, ContinuousGame) != (parsed.values is not None):
        raise InputError(f"{source}: a table has `values` if, and only if, its game is continuous")
    if not isinstance(parsed.rows, list):
        raise InputError(f"{source}: rows: expected a list")

    read_row = _read_planned_row if memory_model else _read_row
    decisions: dict[Situation, Decision] = {}
    for index, row in enumerate(parsed.rows):
        try:
            situation, decision = read_row(row, game)
            if situation in decisions:
                raise InputError(f"a second row for {situation}")
        except InputError as error:
            raise InputError(f"{source}: rows[{index}]: {error}") from None
        decisions[situation] = decision
    return TableContents(
        game,
        parsed.transparent,
        parsed.verdicts,
        decisions,
        memory_model,
        parsed.timing,
        parsed.values,
    )


def _parse_json(text: str, source: object) -> dict[str, Any]:
    _check_size(text, source)
    try:
        plain = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}: this is not a whole policy table; it is cut short or damaged "
            f"(line {error.lineno}: {error.msg})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}: this is not a policy table ({error})") from error
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise InputError(f'{source}: this is not a policy table, which has "format": "{FORMAT}"')
    if plain.get("version") not in VERSIONS:
        raise InputError(
            f"{source}: the table has version {plain.get('version')!r}, "
            f"and only {VERSIONS[0]} to {VERSIONS[-1]} can be read; solve again"
        )
    return plain


def _version_needed(
    game: Mapping[str, Any], memory_model: MemoryModel | None, timing: Timing | None
) -> int:
    """The oldest version that can hold a table. Using it keeps a study's tables unchanged."""
    if "drawings" in game or "bounds" in game:
        return 4
    if timing or game.get("transparency", {}).get("bonus") == Bonus.TELLING.value:
        return 3
    needs_version_2 = (
        memory_model is not None
        or game.get("game") in ("handover", "listed-chance")
        or "ranking" in game
        or "own_human" in game
        or any("fails" in robot_type for robot_type in game.get("types", {}).values())
        or any("colour" in block for block in game.get("blocks", ()))
    )
    return 2 if needs_version_2 else 1


def _check_size(text: str, source: object) -> None:
    """Count punctuation and keys, to refuse at once a text that would take gigabytes to parse."""
    rows = min(text.count(f'"{key}"') for key in _ROW_KEYS)
    max_rows = limits.ROWS.maximum
    if rows > max_rows + _ROW_KEYS_OUTSIDE_ROWS:
        raise TooLarge(f"{source}: the table has more than {max_rows:,} rows, which is the limit")
    records = rows + sum(text.count(f'"{key}"') for key in ("next", "final_reward", "seen"))
    values = sum(map(text.count, ",[{"))
    if values > _MAX_OTHER_VALUES + _MAX_VALUES_PER_RECORD * records:
        raise TooLarge(
            f"{source}: this is not a policy table; it has {values:,} values, "
            f"and only {rows:,} whole rows"
        )


def _write_row(situation: Situation, decision: Decision, game: Game) -> dict[str, object]:
    row = {
        "step": situation.step,
        "state": state_to_plain(situation.state),
        "belief": situation.belief,
        "human": decision.human,
        "robot": dict(zip(game.types, decision.robot, strict=True)),
    }
    if situation.memory is not None:
        row |= {"memory": situation.memory, "chances": decision.chances}
    return row


def _read_row(row: object, game: Game) -> tuple[Situation, Decision]:
    """Checked by hand, because `from_plain` would take ten times as long over a large table."""
    if not isinstance(row, dict) or row.keys() != _ROW_KEYS:
        raise InputError(
            f"expected the keys step, state, belief, human and robot, found {str(row)[:200]}"
        )
    step, belief, robot = row["step"], row["belief"], row["robot"]
    if type(step) is not int:
        raise InputError(f"step: expected a whole number, found {step!r}")
    if not isinstance(belief, list) or not all(type(number) in (int, float) for number in belief):
        raise InputError(f"belief: expected a list of numbers, found {belief!r}")
    if not isinstance(robot, dict) or robot.keys() != set(game.types):
        raise InputError(
            f"robot: expected an action for each of {', '.join(game.types)}, found {robot!r}"
        )
    for robot_type in game.robot_types:
        action = robot[robot_type.name]
        if action not in robot_type.actions:
            raise InputError(
                f"the type {robot_type.name!r} cannot take the action {action!r}, "
                f"only {', '.join(robot_type.actions)}"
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


def _format_json(plain: object, depth: int = 0) -> str:
    """JSON with one entry on each line in the top two levels, and in any list of records."""
    if isinstance(plain, dict) and depth < 2:
        opening, closing = "{", "}"
        entries = [
            f"{_encode(key)}: {_format_json(item, depth + 1)}" for key, item in plain.items()
        ]
    elif isinstance(plain, list) and plain and isinstance(plain[0], dict):
        opening, closing = "[", "]"
        entries = list(map(_encode, plain))
    else:
        return _encode(plain)
    newline = "\n" + "  " * depth
    body = f",{newline}  ".join(entries)
    return f"{opening}{newline}  {body}{newline}{closing}"
