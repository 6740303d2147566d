import asyncio
import re
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import PayRule
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.progress import study_progress
from opaque_ros.study.store import events
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import StoredEvent
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import Roster, read_roster
from tests.support.online_participants import AGREE, let_pass, read_rows, study_codes, take, visitor


def consenting(study, names):
    return [study.receive(visitor(study, name), "", AGREE, "") for name in names]


async def together(requests):
    return await asyncio.gather(*requests, return_exceptions=True)


def test_a_crowd_shares_one_commit_and_gets_a_seat_each_up_to_the_capacity(log, edited_plan):
    study, statements = (
        OnlineStudy(log, edited_plan("driving", "capacity: 1000", "capacity: 30")),
        [],
    )
    log._connection.set_trace_callback(statements.append)
    names = [f"p{number}" for number in range(40)]
    pages = asyncio.run(together(consenting(study, [*names, "p0", "P1"])))
    announcements = sum(statement.startswith("UPDATE extent") for statement in statements)
    assert statements.count("COMMIT") - announcements == 1
    assert [page.title for page in pages].count("Instructions") == 31
    assert sum("all the participants it needs" in page.text for page in pages) == 10
    assert sorted(
        each.enrolment.seat for each in read_roster(log.path).participants.values()
    ) == list(range(30))


def test_a_repeated_move_counts_once_even_when_its_first_sender_has_gone(log, plans):
    take(study := OnlineStudy(log, plans["driving"]), "a", 3)
    ticket = study.page(visitor(study, "a")).ticket

    async def repeat():
        first = asyncio.create_task(study.receive(visitor(study, "a"), ticket, {}, "left"))
        await asyncio.sleep(0)
        first.cancel()
        return await study.receive(visitor(study, "a"), ticket, {}, "right")

    assert [move.human for move in asyncio.run(repeat()).drive.moves] == ["left"]
    assert read_roster(log.path).participants == study.roster.participants


def test_a_group_that_cannot_be_stored_has_not_happened_for_anyone(log, plans):
    study, names = OnlineStudy(log, plans["driving"]), [f"p{number}" for number in range(20)]
    log._connection.execute("PRAGMA max_page_count = 1")
    assert {type(answer) for answer in asyncio.run(together(consenting(study, names)))} == {
        StoreError
    }
    assert not study.roster.participants
    log._connection.execute("PRAGMA max_page_count = 100000")
    asyncio.run(together(consenting(study, names)))
    assert read_roster(log.path).participants == study.roster.participants
    assert len(study.roster.participants) == 20


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["enrol", "speak", "leave"]), st.integers(0, 9), st.integers(0, 1500)
        )
    )
)
def test_the_free_seat_is_the_first_that_nobody_holds(plans, happenings):
    roster, now = Roster([StoredEvent(0, "", plans["driving"].as_event())]), 0
    for what, whom, seconds in happenings:
        now += seconds
        everyone = list(roster.participants.values())
        held = {
            each.enrolment.seat
            for each in everyone
            if each.status is Status.ACTIVE and now - each.last_seen <= 1800
        }
        assert roster.free_seat(now) == min(set(range(len(held) + 1)) - held)
        if what == "enrol" or not everyone:
            roster.apply(
                StoredEvent(
                    now, f"p{len(everyone)}", events.Enrolled(roster.free_seat(now), key="key")
                )
            )
        else:
            event = events.NoteAdded("heard") if what == "speak" else events.DroppedOut("left")
            roster.apply(StoredEvent(now, everyone[whom % len(everyone)].id, event))


@pytest.mark.parametrize(("rule", "earned"), [("prorated", 1.46), ("full", 5.25), ("nothing", 0)])
def test_the_export_has_true_statuses_and_pay_by_the_rule(
    log, edited_plan, tmp_path, monkeypatch, rule, earned
):
    plan = edited_plan(
        "driving", "unfinished: prorated", f"unfinished: {rule}, bonus: 0.25, bonus_over: -1000"
    )
    study = OnlineStudy(log, plan)
    take(study, "done")
    take(study, "wrong", confused="Only turn")
    take(study, "left", 11)
    let_pass(monkeypatch, 3600)
    take(study, "here", 11)
    export_study(study.roster, tmp_path)

    paid = read_rows(tmp_path / "payments.csv")
    assert [row["status"] for row in paid] == ["finished", "screened out", "dropped out", "active"]
    assert [float(row["total"]) for row in paid[:3]] == pytest.approx([8, 0, earned])
    assert paid[2]["rule"].startswith("unfinished: ")
    tried = [row for row in read_rows(tmp_path / "answers.csv") if row["question"] == "confused"][1]
    assert (tried["answer"], tried["earlier_tries"]) == ("Only turn", "Only turn")


def test_finished_on_the_operators_page_counts_people_as_the_export_does(log, plans, tmp_path):
    study = OnlineStudy(log, plans["horizons"])
    take(study, "done")
    take(study, "midway", 40)
    export_study(study.roster, tmp_path)
    shown = study_progress(study.roster, time.time())
    assert [row["status"] for row in read_rows(tmp_path / "participants.csv")] == [
        "finished",
        "active",
    ]
    assert (shown.statuses, {tally.finished for tally in shown.conditions}) == (
        {"finished": 1, "active": 1},
        {1},
    )


def test_swapping_the_ends_of_the_scale_midway_is_refused_and_a_rewording_is_recorded(
    log, plans, edited_plan, tmp_path
):
    take(OnlineStudy(log, plans["driving"]), "early")
    with pytest.raises(InputError, match=r"asking\.preference_scale changed"):
        OnlineStudy(
            log,
            edited_plan(
                "driving", "Strongly disagree, Strongly agree", "Strongly agree, Strongly disagree"
            ),
        )
    with pytest.raises(InputError, match="pay changed"):
        OnlineStudy(log, edited_plan("driving", "base: 5", "base: 1"))
    take(OnlineStudy(log, edited_plan("driving", "I preferred sharing", "I liked sharing")), "late")
    export_study(read_roster(log.path), tmp_path)
    asked = {
        (row["participant"], row["wording"][:7])
        for row in read_rows(tmp_path / "answers.csv")
        if row["form"] == "preference"
    }
    assert asked == {
        (study_codes(log.path)["early"], "I prefe"),
        (study_codes(log.path)["late"], "I liked"),
    }


@pytest.mark.parametrize("name", ["driving", "horizons", "trust"])
def test_every_shipped_online_study_pays_and_begins_with_a_practice_drive(log, plans, name):
    take(study := OnlineStudy(log, plans[name]), "a", 1)
    first = next(step for step in study.roster.participants["a"].agenda if isinstance(step, Play))
    assert (first.number, first.script, plans[name].protocol.pay.base > 0) == (
        0,
        ("forward",) * 3,
        True,
    )


def test_a_briefing_may_be_redrawn_during_a_study_but_not_show_another_action(log, plans):
    plan, (better, worse) = plans["trust"], plans["trust"].briefings
    take(OnlineStudy(log, plan), "a", 1)

    def changed(**change):
        critical = (replace(worse.critical[0], **change), *worse.critical[1:])
        return replace(plan, briefings=(better, replace(worse, critical=critical)))

    redrawn = changed(acted=worse.critical[0].picture)
    assert OnlineStudy(log, redrawn).roster.plan.briefings == redrawn.briefings
    with pytest.raises(InputError, match="the briefings' contents changed"):
        OnlineStudy(log, changed(action="fly"))


def test_a_check_of_understanding_may_be_added_during_a_study_but_not_taken_away(log, plans):
    unchecked = replace(
        plans["driving"], protocol=replace(plans["driving"].protocol, comprehension=())
    )
    take(OnlineStudy(log, unchecked), "a", 1)
    assert OnlineStudy(log, plans["driving"]).roster.plan.protocol.comprehension
    with pytest.raises(InputError, match="comprehension changed"):
        OnlineStudy(log, unchecked)


def test_the_operators_page_does_not_count_the_excluded_as_finished(log, edited_plan, monkeypatch):
    study = OnlineStudy(
        log, edited_plan("driving", "margins:", "exclude: {under_minutes: 5}\nmargins:")
    )
    take(study, "hasty")
    take(study, "careful", 5)
    let_pass(monkeypatch, 600)
    take(study, "careful")
    shown = study_progress(study.roster, time.time())
    assert (shown.statuses, {tally.finished for tally in shown.conditions}) == (
        {"excluded": 1, "finished": 1},
        {1},
    )


def test_a_clock_that_is_set_back_excludes_nobody_and_hides_no_haste_that_the_browser_saw(
    log, edited_plan, monkeypatch
):
    plan = edited_plan("driving", "margins:", "exclude: {under_minutes: 5}\nmargins:")
    study = OnlineStudy(log, plan)
    for name in ("untimed", "slow", "hasty"):
        take(study, name, 1)
    let_pass(monkeypatch, -3000)
    for name, seconds in (("untimed", ()), ("slow", (400,)), ("hasty", (6,))):
        study.receive(
            visitor(study, name), study.page(visitor(study, name)).ticket, {}, "", seconds
        )
    for participant in study.roster.participants.values():
        take(study, participant.id)
    everyone = study.roster.participants.values()
    assert [bool(each.exclusion(plan.protocol.exclude)) for each in everyone] == [
        False,
        False,
        True,
    ]
    assert min(each.minutes for each in everyone) >= 0


@pytest.mark.parametrize("simulated", [False, True])
def test_a_study_that_returns_people_to_a_platform_needs_their_id_outside_a_dry_run(
    log, edited_plan, simulated
):
    study = OnlineStudy(
        log, edited_plan("driving", "finished: {}", "finished: {code: C1}"), simulated
    )
    for name in ("", "named"):
        take(study, name, 1)
    assert len(study.roster.participants) == 1 + simulated


def test_everyone_keeps_the_pay_and_names_that_they_met_and_agrees_only_to_the_text_that_they_saw(
    log, plans
):
    plan = plans["driving"]
    take(study := OnlineStudy(log, plan), "early", 11)
    earned, stale = study.roster.find("early").payment(), study.page(visitor(study, "late"))
    changed = replace(
        plan.protocol,
        pay=replace(plan.protocol.pay, unfinished=PayRule.NOTHING),
        texts=replace(plan.protocol.texts, consent="New terms."),
        names={"left": "links"},
    )
    study = OnlineStudy(log, replace(plan, protocol=changed))
    assert study.receive(visitor(study, "late"), stale.ticket, AGREE, "").text == "New terms."
    assert study.roster.find("late") is None
    take(study, "late", 11)

    roster = read_roster(log.path)
    assert earned[0] > 0
    assert [each.payment() for each in roster.participants.values()] == [earned, (0, 0)]
    assert ["links" in repr(study.page(visitor(study, name))) for name in ("early", "late")] == [
        False,
        True,
    ]
    pay, consent, names = roster.history()
    assert re.fullmatch(
        r"The pay changed on [\d-]+, after 1 enrolment: .* from prorated to nothing\.", pay
    )
    assert ("consent text" in consent, "names" in names) == (True, True)


def test_a_wrong_answer_outside_the_comprehension_questions_leaves_nobody_unpaid(log, plans):
    def asked(name):
        return (Question(name, "Well?", ("Yes", "No"), correct="Yes"),)

    protocol = replace(
        plans["driving"].protocol, demographics=asked("adult"), closing=asked("honest")
    )
    study = OnlineStudy(log, replace(plans["driving"], protocol=protocol))
    take(study, "screened", adult="No")
    take(study, "worked", adult="Yes", honest="No")
    screened, worked = study.roster.participants.values()
    assert screened.status is Status.SCREENED_OUT
    assert 0 < screened.payment()[0] < 5
    assert (worked.status, worked.payment()) == (Status.FINISHED, (5, 0))
    assert worked.exclusion(protocol.exclude) == "answered honest wrongly"
