"""No class name, word list, JSON layout or schedule in today's code decides what a store means."""

import json
import typing
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design import agenda, schedule
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.protocol import reading
from opaque_ros.study.protocol.words import english, shipped_language
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import (
    ConsoleAction,
    ConsoleCommand,
    console_view,
    run_command,
)
from opaque_ros.study.session.rehearsal import NOISY, rehearse
from opaque_ros.study.session.study import Study, load_plan_for
from opaque_ros.study.store.event_log import EventLog, read_events
from opaque_ros.study.store.events import Event
from opaque_ros.study.store.roster import read_roster
from tests.support.bench_session import finish, rewards
from tests.support.released_files import unpack_store

pytestmark = pytest.mark.slow


def change_the_layout_of_tables(monkeypatch):
    to_json = PolicyTable.to_json

    def laid_out_otherwise(table):
        document = json.loads(to_json(table))
        document["rows"].reverse()
        return json.dumps(dict(reversed(document.items())), indent=3)

    monkeypatch.setattr(PolicyTable, "to_json", laid_out_otherwise)


def change_the_schedule(monkeypatch):
    monkeypatch.setattr(reading, "ALGORITHMS", reading.ALGORITHMS[::-1])
    factors = reading.shipped_preset("trust").factors
    for name, factor in factors.items():
        monkeypatch.setitem(factors, name, replace(factor, levels=factor.levels[::-1]))
    monkeypatch.setitem(english(), "yes", "Indeed")
    monkeypatch.setattr(agenda, "queries", lambda plan: {})
    monkeypatch.setattr(schedule, "balanced_order", lambda conditions, *_: list(conditions))


def test_a_german_study_opens_and_resumes_after_a_key_of_the_word_lists_is_renamed(
    tmp_path, monkeypatch
):
    store = unpack_store("version_2/killed-towers-de", tmp_path)
    before = read_roster(store).participants
    for words in (english(), shipped_language("de").words):
        monkeypatch.setitem(words, "button_next", words["continue"])
        monkeypatch.delitem(words, "continue")

    assert read_roster(store).participants == before
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, load_plan_for("towers-de", store))
        assert session.page().page_text.words["button_next"] == "Weiter"


def test_a_study_resumes_with_its_reviews_after_the_layout_of_tables_changes(tmp_path, monkeypatch):
    store = unpack_store("version_1/towers", tmp_path)
    change_the_layout_of_tables(monkeypatch)
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, load_plan_for("towers", store))
        assert console_view(session).reviews["opaque"] == "approved"
        finish(session)
    assert sorted(rewards(session)) == [-12] * 2 + [15] * 6


def test_a_declined_policy_stays_declined_after_the_layout_of_tables_changes(log, monkeypatch):
    session = BenchSession(log, load_plan("towers"))
    run_command(session, ConsoleCommand(ConsoleAction.DECLINE, name="transparent"))
    change_the_layout_of_tables(monkeypatch)
    session = BenchSession(log, load_plan("towers"))
    with pytest.raises(InputError, match="declined in review"):
        session.enrol("007")
    run_command(session, ConsoleCommand(ConsoleAction.APPROVE, name="transparent"))
    BenchSession(log, load_plan("towers")).enrol("007")


def test_a_table_with_one_other_move_is_still_refused_midway(log, plans):
    plan = plans["towers"]
    Study(log, plan).enrol("007")
    tables = plan.tables["tower"]
    text = tables["opaque"].to_json().replace('"capable": "red"', '"capable": "green"', 1)
    edited = {"tower": tables | {"opaque": PolicyTable.from_json(text, "the test")}}
    with pytest.raises(InputError, match="the tables changed"):
        Study(log, replace(plan, tables=edited))


@contextmanager
def event_classes_renamed():
    names = {cls: cls.__name__ for cls in typing.get_args(Event)}
    for index, cls in enumerate(names):
        cls.__name__ = f"Renamed{index}"
    try:
        yield
    finally:
        for cls, name in names.items():
            cls.__name__ = name


def test_renaming_every_event_class_changes_neither_reading_nor_writing(tmp_path):
    store = unpack_store("version_2/killed-towers-de", tmp_path)
    with event_classes_renamed(), closing(EventLog(store, durable=False)) as log:
        finish(BenchSession(log, load_plan_for("towers-de", store)))
        written = log.read()
    assert read_events(store) == written
    assert b"Renamed" not in store.read_bytes()


@pytest.mark.parametrize("protocol", ["towers", "driving", "trust"])
def test_a_change_of_the_schedule_relabels_no_new_store(log, plans, monkeypatch, protocol):
    rehearse(log, plans[protocol], 2, [NOISY], seed=3)
    before = read_roster(log.path).participants
    change_the_schedule(monkeypatch)
    assert read_roster(log.path).participants == before


@pytest.mark.parametrize("protocol", ["towers", "driving", "horizons", "trust"])
def test_a_change_of_the_schedule_relabels_no_store_of_version_1(tmp_path, monkeypatch, protocol):
    store = unpack_store(f"version_1/{protocol}", tmp_path)
    before = read_roster(store).participants
    change_the_schedule(monkeypatch)
    assert read_roster(store).participants == before
