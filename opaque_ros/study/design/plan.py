"""A protocol together with the policy tables, briefings and pictures that it runs with."""

import functools
import hashlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros._files import locate, read_versioned
from opaque_ros._records import from_plain, tag
from opaque_ros._version import version
from opaque_ros.critical import Briefing, load_briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design._checks import check_design, spelt_names
from opaque_ros.study.design._design import Design, design_of, lengths_of, under
from opaque_ros.study.design._factors import POLICY, Policy, PolicyKind, Verdict
from opaque_ros.study.design._pictures import load_pictures
from opaque_ros.study.design._scripts import practice_of, practice_road, spelt_scripts
from opaque_ros.study.design._tables import Tables, tables_of
from opaque_ros.study.design._words import shipped_language
from opaque_ros.study.design.conditions import (
    Condition,
    check_as_named,
    check_required,
    measure_condition,
)
from opaque_ros.study.design.protocol import ALGORITHMS, Kind, Protocol, Require, Task, Texts
from opaque_ros.study.design.steps import Play, variant_of
from opaque_ros.trial.game_in_play import GameInPlay, Move

_GAMES_REMEMBERED = 65_536
_Beliefs = tuple[dict[str, float], ...]


@tag("ProtocolAdopted")
@dataclass(frozen=True)
class ProtocolAdopted:
    """A plan as the store keeps it.

    `tables` holds each table's whole text. `version` is the package's.
    """

    protocol: Protocol
    tables: dict[str, dict[str, str]]
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)
    version: str = ""


@dataclass(frozen=True)
class Plan:
    """`tables` is keyed by `Play.variant`, then by policy.

    `pictures` has each picture file as a data: address.
    """

    protocol: Protocol
    tables: dict[str, dict[str, PolicyTable]]
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def design(self) -> Design:
        return design_of(self.protocol, {task: self.types_of(task) for task in self.protocol.tasks})

    @functools.cached_property
    def policy_tables(self) -> dict[str, PolicyTable]:
        """The tables that robots follow, each under its policy's name and, if there are several
        games, its game's.
        """
        return {
            name if len(self.tables) == 1 else f"{name} in {variant}": table
            for variant, tables in self.tables.items()
            for name, table in tables.items()
            if self.design.policies[name].follows_table
        }

    @functools.cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Each policy that participants meet, in each game that they play."""
        found = []
        for task in self.design.types:
            variants, played = self.variants_of(task), self.design.crossed[POLICY].levels
            names = [name for name in self.tables[variants[0]] if name in played]
            for variant, name in itertools.product(variants, names):
                policy = self.design.policies[name]
                # A file that must be fully opaque was solved again when the protocol was read, and
                # found unedited.
                is_as_solved = (
                    not self.files_of(task, policy) or policy.require is Verdict.FULLY_OPAQUE
                )
                table = self.tables[variant][name]
                found.append(
                    measure_condition(name, variant, policy, table, is_as_solved=is_as_solved)
                )
        return tuple(found)

    def variants_of(self, task: str) -> list[str]:
        """The keys in `tables` of a task's games: one for each length."""
        return [variant_of(task, steps) for steps in lengths_of(self.protocol) or (None,)]

    def files_of(self, task: str, policy: Policy) -> tuple[str, ...]:
        """The ready tables that the protocol names for a policy.

        There are none where the study solves it.
        """
        if policy.kind is PolicyKind.TABLE:
            return policy.tables
        ready = self.protocol.tasks[task].tables.get(policy.kind.value)
        return (ready,) if ready and policy.weight is None else ()

    @functools.cached_property
    def practice(self) -> Play | None:
        return practice_of(self.protocol, self.design, self.tables)

    def game(self, task: str) -> Game:
        """The game whose rules all of a variant's tables share."""
        return next(iter(self.tables[task].values())).game

    def types_of(self, task: str) -> tuple[str, ...]:
        return self.game(self.variants_of(task)[0]).types

    def table(self, play: Play) -> PolicyTable:
        return (
            self.tables[play.variant][play.algorithm]
            if play.task
            else practice_road(len(play.script))
        )

    def task(self, play: Play) -> Task:
        if play.task:
            return self.protocol.tasks[play.task]
        return Task("practice", scene="passing", text=self.protocol.texts.practice)

    def begin(self, play: Play) -> GameInPlay:
        return GameInPlay.begin(self.table(play), play.robot_type, play.script, play.luck)

    def beliefs(self, play: Play, moves: Sequence[Move]) -> _Beliefs:
        """What the game's human model believes of each type before each of `moves`, and after the
        last.
        """
        return self._beliefs(self.table(play), tuple(moves))

    def fills(self, condition: Mapping[str, str]) -> dict[str, str]:
        """What takes the place of each factor's {name} in a text that is met in this condition."""
        crossed, named = self.design.crossed, self.protocol.wording.named
        levels = {
            name: factor.levels[0] for name, factor in crossed.items() if len(factor.levels) == 1
        }
        levels.update(condition)
        return {
            name: crossed[name].texts.get(level, named(level)) for name, level in levels.items()
        }

    def as_event(self) -> ProtocolAdopted:
        texts = {
            task: {name: table.to_json() for name, table in own.items()}
            for task, own in self.tables.items()
        }
        return ProtocolAdopted(self.protocol, texts, self.briefings, self.pictures, version())

    @classmethod
    def from_event(cls, event: ProtocolAdopted) -> "Plan":
        tables = {
            task: {name: PolicyTable.from_json(text, "the store") for name, text in own.items()}
            for task, own in event.tables.items()
        }
        return cls(event.protocol, tables, event.briefings, event.pictures)

    @functools.cached_property
    def _beliefs(self) -> Callable[[PolicyTable, tuple[Move, ...]], _Beliefs]:
        return functools.lru_cache(_GAMES_REMEMBERED)(_beliefs)


def fingerprint(table: PolicyTable) -> str:
    """Identifies a policy, whatever its file is called and however that is laid out."""
    return hashlib.sha256(table.to_json().encode()).hexdigest()[:16]


def load_plan(name: str, running: Plan | None = None) -> Plan:
    """Read a shipped protocol by name or a protocol file by path, solve its games, and check all
    that it says.

    `running` is the stored plan of a study that has participants, whose conditions are not checked
    again.

    Raises:
        InputError: naming the file, the key and the cause.
    """
    path = locate(name, "protocol")
    protocol = _read_protocol(path)
    with under(str(path)):
        protocol, folder = _in_its_language(protocol), path.parent
        if running:
            protocol = _as_begun(protocol, running.protocol)
        tables = (
            _tables_to_go_on(protocol, folder, running) if running else tables_of(protocol, folder)
        )
        briefings = tuple(
            load_briefing(locate(file, "briefing", folder, ".json")) for file in protocol.briefings
        )
        design = Plan(protocol, tables).design
        protocol = spelt_names(spelt_scripts(protocol, design, tables), tables, briefings)
        check_design(protocol, design, tables)
        plan = Plan(protocol, tables, briefings, load_pictures(protocol, folder))
        for condition in () if running else plan.conditions:
            policy = design.policies[condition.policy]
            check_required(condition, policy.require)
            check_as_named(condition, policy)
        return plan


def _read_protocol(path: Path) -> Protocol:
    """With `require` spelt out. One word there is for every policy that requires nothing else."""
    document = {"kind": Kind.CUSTOM.value, **read_versioned(path)}
    word = (
        document.pop("require")
        if isinstance(document.get("require"), str)
        else Verdict.AS_NAMED.value
    )
    with under(f"{path}: require"):
        verdict = Verdict(choose(word, (verdict.value for verdict in Verdict), "value"))
    stated = document.get("require") or {}
    if isinstance(stated, dict) and not (document.get("policies") or document.get("briefings")):
        document["require"] = dict.fromkeys(ALGORITHMS, verdict.value) | {
            key.lower(): stated[key] for key in stated
        }
    protocol = from_plain(Protocol, document, path)
    unstated = {
        name: verdict
        for name, policy in protocol.policies.items()
        if policy.require is Verdict.AS_NAMED
    }
    return _requiring(protocol, protocol.require, unstated)


def _as_begun(protocol: Protocol, begun: Protocol) -> Protocol:
    """The protocol with what was settled when its study began: the requirements, and a long seed as
    it was stored.
    """
    required = {name: policy.require for name, policy in begun.policies.items()}
    if protocol.kind is begun.kind and set(protocol.policies) == set(required):
        protocol = _requiring(protocol, begun.require, required)
    is_rounded = begun.seed == int(
        float(protocol.seed)
    )  # Some stores hold only a seed's first 16 digits.
    return replace(protocol, seed=begun.seed) if is_rounded else protocol


def _requiring(
    protocol: Protocol, require: Require | None, verdicts: Mapping[str, Verdict]
) -> Protocol:
    changed = {
        name: replace(protocol.policies[name], require=verdict)
        for name, verdict in verdicts.items()
    }
    return replace(protocol, require=require, policies=protocol.policies | changed)


def _tables_to_go_on(protocol: Protocol, folder: Path, running: Plan) -> Tables:
    """Solved afresh, so that an edited game is noticed.

    A game that is now refused keeps its stored tables.
    """
    try:
        return tables_of(protocol, folder)
    except InputError:
        if _games_named(protocol) != _games_named(running.protocol):
            raise
        return running.tables


def _games_named(protocol: Protocol) -> object:
    tasks = {name: replace(task, text="") for name, task in protocol.tasks.items()}
    policies = {
        name: (policy.kind, policy.weight, policy.tables)
        for name, policy in protocol.policies.items()
    }
    return protocol.kind, tasks, policies, lengths_of(protocol)


def _in_its_language(protocol: Protocol) -> Protocol:
    """The protocol with the package's words in its language, wherever it has none of its own."""
    language = shipped_language(protocol.language)
    if language == shipped_language("en"):
        return protocol
    unsaid = {
        key: text
        for key, text in language.texts.items()
        if getattr(protocol.texts, key) == getattr(Texts, key)
    }
    return replace(
        protocol, words=language.words | protocol.words, texts=replace(protocol.texts, **unsaid)
    )


def _beliefs(table: PolicyTable, moves: tuple[Move, ...]) -> _Beliefs:
    types = table.game.types
    trail = GameInPlay.begin(table, types[0]).replaying(moves).trail
    return tuple(dict(zip(types, situation.belief, strict=True)) for situation in trail)
