"""Turn a protocol file into a plan: solve its games, and check all that it says."""

from dataclasses import replace
from pathlib import Path

from opaque_ros.critical import load_briefing
from opaque_ros.errors import InputError
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.study.design.checks import check_design, with_checked_names
from opaque_ros.study.design.conditions import check_condition
from opaque_ros.study.design.factorial import lengths_of
from opaque_ros.study.design.hypothesis_checks import with_checked_hypotheses
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.scripts import with_checked_scripts
from opaque_ros.study.design.tables import Tables, games_of, tables_of
from opaque_ros.study.protocol.markup import load_pictures
from opaque_ros.study.protocol.reading import read_protocol, with_required_verdicts
from opaque_ros.study.protocol.schema import Protocol, at_key

_EARLIER_BRIEFINGS = ("better", "worse")
"""The shipped `trust` protocol once showed these. A study that began so keeps its stored plan."""


def load_plan(name: str, running: Plan | None = None) -> Plan:
    """Load a shipped protocol by its name, or a protocol file by its path.

    Args:
        name: Such as `towers` or `my-study.yaml`.
        running: The stored plan of a study that has participants. That study goes on as it began,
            so its conditions are not checked again.

    Raises:
        InputError: Naming the file, the key and the cause.
    """
    path = find_config(name, "protocol")
    protocol, folder = read_protocol(path), path.parent
    with at_key(str(path)):
        if running:
            protocol = _with_requirements_of(running.protocol, protocol)
            if folder == shipped_path("config", "protocols"):
                if protocol.briefings and running.protocol.briefings == _EARLIER_BRIEFINGS:
                    return running
                protocol = _without_later_additions(running.protocol, protocol)
        tables = _solved_or_stored_tables(protocol, folder, running)
        briefings = tuple(
            load_briefing(find_config(file, "briefing", folder, ".json"))
            for file in protocol.briefings
        )
        design, games = Plan(protocol, tables).design, games_of(tables)
        protocol = with_checked_scripts(protocol, design, tables)
        protocol = with_checked_names(protocol, games, briefings)
        check_design(protocol, design, games)
        plan = Plan(protocol, tables, briefings, load_pictures(protocol, folder))
        plan = replace(plan, protocol=with_checked_hypotheses(plan))
        if not running:
            for condition in plan.conditions:
                check_condition(condition, design.policies[condition.policy])
        return plan


def _with_requirements_of(running: Protocol, protocol: Protocol) -> Protocol:
    """Keep the `require` keys with which a study began, as they are checked only at its start."""
    if set(protocol.policies) != set(running.policies):
        return protocol
    verdicts = {name: policy.require for name, policy in running.policies.items()}
    return with_required_verdicts(replace(protocol, require=running.require), verdicts)


def _without_later_additions(running: Protocol, shipped: Protocol) -> Protocol:
    """A study that began with no hypotheses gains none when an upgrade gives its protocol some."""
    hypotheses = shipped.hypotheses if running.hypotheses else {}
    return replace(shipped, hypotheses=hypotheses, sample=running.sample and shipped.sample)


def _solved_or_stored_tables(protocol: Protocol, folder: Path, running: Plan | None) -> Tables:
    """Solve afresh, so that an edited game is noticed.

    If a running study's game can no longer be solved, it keeps its stored tables.
    """
    try:
        return tables_of(protocol, folder)
    except InputError:
        if running is None or _table_sources(protocol) != _table_sources(running.protocol):
            raise
        return running.tables


def _table_sources(protocol: Protocol) -> object:
    """The keys of a protocol that decide its tables."""
    tasks = {name: replace(task, text="") for name, task in protocol.tasks.items()}
    policies = {
        name: (policy.kind, policy.weight, policy.tables)
        for name, policy in protocol.policies.items()
    }
    return tasks, policies, lengths_of(protocol)
