"""Reads a protocol for a store, so that a study which is already running there goes on as it
began.
"""

from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.design.plan import Plan, load_plan
from opaque_ros.study.storage.roster import read_roster


def load_plan_for(protocol: str, store: Path) -> Plan:
    """`load_plan` for a command that creates or continues `store`."""
    return load_plan(protocol, _running_plan(store))


def _running_plan(store: Path) -> Plan | None:
    try:
        roster = read_roster(store)
    except (
        InputError
    ):  # There is no study yet. Any other fault is reported when the store is opened for writing.
        return None
    return roster.plan if roster.participants else None
