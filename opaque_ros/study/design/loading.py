"""Turn a protocol file into a plan: solve its games, and check all that it says."""

from dataclasses import replace

from opaque_ros.critical import load_briefing
from opaque_ros.errors import InputError
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.study.design.checks import check_design, with_checked_hypotheses, with_checked_names
from opaque_ros.study.design.conditions import check_condition
from opaque_ros.study.design.factorial import lengths_of
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.policies import tables_of, with_checked_scripts
from opaque_ros.study.protocol.markup import load_pictures
from opaque_ros.study.protocol.names import at_key
from opaque_ros.study.protocol.reading import read_protocol, with_required_verdicts
from opaque_ros.study.protocol.schema import Protocol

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
            is_shipped = folder == shipped_path("config", "protocols")
            if (
                is_shipped
                and protocol.briefings
                and running.protocol.briefings == _EARLIER_BRIEFINGS
            ):
                return running
            protocol = _as_it_began(protocol, running.protocol, is_shipped)
        try:
            tables = tables_of(protocol, folder)  # Solved afresh, so that an edit is noticed.
        except InputError:
            if running is None or _table_sources(protocol) != _table_sources(running.protocol):
                raise
            tables = running.tables  # Its game can no longer be solved.
        briefings = tuple(
            load_briefing(find_config(file, "briefing", folder, ".json"))
            for file in protocol.briefings
        )
        unchecked = Plan(protocol, tables)
        design, games = unchecked.design, unchecked.games
        protocol = with_checked_scripts(protocol, design, tables)
        protocol = with_checked_names(protocol, games, briefings)
        check_design(protocol, design, games)
        plan = Plan(protocol, tables, briefings, load_pictures(protocol, folder))
        plan = replace(plan, protocol=with_checked_hypotheses(plan))
        if not running:
            for condition in plan.conditions:
                check_condition(condition, design.policies[condition.policy])
        return plan


def _as_it_began(protocol: Protocol, running: Protocol, is_shipped: bool) -> Protocol:
    """Keep a study's `require` keys, which count only at its start.

    One that began with no hypotheses gains none when an upgrade gives its shipped protocol some.
    """
    if set(protocol.policies) == set(running.policies):
        verdicts = {name: policy.require for name, policy in running.policies.items()}
        protocol = with_required_verdicts(replace(protocol, require=running.require), verdicts)
    if not is_shipped:
        return protocol
    hypotheses = protocol.hypotheses if running.hypotheses else {}
    return replace(protocol, hypotheses=hypotheses, sample=running.sample and protocol.sample)


def _table_sources(protocol: Protocol) -> object:
    """The keys of a protocol that decide its tables."""
    tasks = {name: replace(task, text="") for name, task in protocol.tasks.items()}
    policies = {
        name: (policy.kind, policy.weight, policy.tables)
        for name, policy in protocol.policies.items()
    }
    return tasks, policies, lengths_of(protocol)
