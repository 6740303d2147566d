from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from opaque_ros.critical import load_briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import from_plain
from opaque_ros.io.resources import find_config
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.study.design.checks import check_design, spelt_names
from opaque_ros.study.design.conditions import check_as_named, check_required
from opaque_ros.study.design.factorial import lengths_of
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.scripts import spelt_scripts
from opaque_ros.study.design.tables import Tables, tables_of
from opaque_ros.study.protocol.factors import Verdict
from opaque_ros.study.protocol.pictures import load_pictures
from opaque_ros.study.protocol.schema import (
    ALGORITHMS,
    Protocol,
    RequiredVerdicts,
    StudyKind,
    Texts,
    at_key,
)
from opaque_ros.study.protocol.words import shipped_language


def load_plan(name: str, running: Plan | None = None) -> Plan:
    """Read a shipped protocol by name or a protocol file by path, solve its games, and check all
    that it says.

    `running` is the stored plan of a study that has participants, whose conditions are not checked
    again.

    Raises:
        InputError: naming the file, the key and the cause.
    """
    path = find_config(name, "protocol")
    protocol = _read_protocol(path)
    with at_key(str(path)):
        protocol, folder = _in_its_language(protocol), path.parent
        if running:
            protocol = _as_begun(protocol, running.protocol)
        tables = (
            _tables_to_go_on(protocol, folder, running) if running else tables_of(protocol, folder)
        )
        briefings = tuple(
            load_briefing(find_config(file, "briefing", folder, ".json"))
            for file in protocol.briefings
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
    document = {"kind": StudyKind.CUSTOM.value, **read_versioned(path)}
    word = (
        document.pop("require")
        if isinstance(document.get("require"), str)
        else Verdict.AS_NAMED.value
    )
    with at_key(f"{path}: require"):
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
    protocol: Protocol, require: RequiredVerdicts | None, verdicts: Mapping[str, Verdict]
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
