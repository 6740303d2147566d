import asyncio
import csv
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.export import export
from opaque_ros.study.conduct.online import OnlineStudy
from opaque_ros.study.conduct.progress import progress
from opaque_ros.study.design.steps import Play
from opaque_ros.study.storage import events
from opaque_ros.study.storage.participant import Status
from opaque_ros.study.storage.roster import Roster, read_roster
from opaque_ros.study.storage.store import Record, StoreError

AGREE = {"consent": "I agree"}
ANSWERS = {**AGREE, "control": "Both choices added together", "confused": "Only go forward", "preference": "4"}


def visitor(study, name):
    return study.visitor(f"key of {name}", {"PROLIFIC_PID": name})


def take(study, name, pages=1000, **answers):
    page = study.page(visitor(study, name))
    for _ in range(pages):
        if not page.ended:
            page = study.receive(visitor(study, name), page.ticket, ANSWERS | answers, "left" if page.playing else "")


def consenting(study, names):
    return [study.receive_in_group(visitor(study, name), "", AGREE, "") for name in names]


async def together(requests):
    return await asyncio.gather(*requests, return_exceptions=True)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_crowd_shares_one_commit_and_gets_a_seat_each_up_to_the_capacity(log, edited_plan):
    study, statements = OnlineStudy(log, edited_plan("driving", "capacity: 1000", "capacity: 30")), []
    log._database.set_trace_callback(statements.append)
    names = [f"p{number}" for number in range(40)]
    pages = asyncio.run(together(consenting(study, [*names, "p0", "P1"])))
    assert statements.count("COMMIT") == 1
    assert [page.title for page in pages].count("Instructions") == 31
    assert sum("all the participants it needs" in page.text for page in pages) == 10
    assert sorted(each.enrolment.seat for each in read_roster(log.path).participants.values()) == list(range(30))


def test_a_repeated_move_counts_once_even_when_its_first_sender_has_gone(log, plans):
    take(study := OnlineStudy(log, plans["driving"]), "a", 3)
    ticket = study.page(visitor(study, "a")).ticket

    async def repeat():
        first = asyncio.create_task(study.receive_in_group(visitor(study, "a"), ticket, {}, "left"))
        await asyncio.sleep(0)
        first.cancel()
        return await study.receive_in_group(visitor(study, "a"), ticket, {}, "right")

    assert [move.human for move in asyncio.run(repeat()).drive.moves] == ["left"]
    assert read_roster(log.path).participants == study.roster.participants


def test_a_group_that_cannot_be_stored_has_not_happened_for_anyone(log, plans):
    study, names = OnlineStudy(log, plans["driving"]), [f"p{number}" for number in range(20)]
    log._database.execute("PRAGMA max_page_count = 1")
    assert {type(answer) for answer in asyncio.run(together(consenting(study, names)))} == {StoreError}
    assert not study.roster.participants
    log._database.execute("PRAGMA max_page_count = 100000")
    asyncio.run(together(consenting(study, names)))
    assert read_roster(log.path).participants == study.roster.participants
    assert len(study.roster.participants) == 20


@given(st.lists(st.tuples(st.sampled_from(["enrol", "speak", "leave"]), st.integers(0, 9), st.integers(0, 1500))))
def test_the_free_seat_is_the_first_that_nobody_holds(plans, happenings):
    roster, now = Roster([Record(0, "", plans["driving"].as_event())]), 0
    for what, whom, seconds in happenings:
        now += seconds
        everyone = list(roster.participants.values())
        held = {
            each.enrolment.seat for each in everyone if each.status is Status.ACTIVE and now - each.last_seen <= 1800
        }
        assert roster.free_seat(now) == min(set(range(len(held) + 1)) - held)
        if what == "enrol" or not everyone:
            roster.apply(Record(now, f"p{len(everyone)}", events.Enrolled(roster.free_seat(now), key="key")))
        else:
            event = events.Noted("heard") if what == "speak" else events.DroppedOut("left")
            roster.apply(Record(now, everyone[whom % len(everyone)].id, event))


@pytest.mark.parametrize(("rule", "base", "bonus"), [("prorated", 1.21, 0.25), ("full", 5, 0.25), ("nothing", 0, 0)])
def test_the_export_has_true_statuses_pay_by_the_rule_and_prolifics_lists(
    log, edited_plan, tmp_path, monkeypatch, rule, base, bonus
):
    plan = edited_plan("driving", "unfinished: prorated", f"unfinished: {rule}, bonus: 0.25, bonus_over: -1000")
    study = OnlineStudy(log, plan)
    for name in ("done", "thief,100", ""):
        take(study, name)
    take(study, "wrong", confused="Only turn")
    take(study, "left", 11)
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 3600)  # noqa: B008
    take(study, "here", 11)
    export(study.roster, tmp_path)

    paid = {row["participant"]: row for row in table(tmp_path / "payments.csv")}
    assert [paid[name]["status"] for name in ("done", "wrong", "left", "here")] == [
        "finished",
        "screened out",
        "dropped out",
        "active",
    ]
    assert [float(paid[name]["total"]) for name in ("done", "wrong", "left")] == pytest.approx([8, 0, base + bonus])
    assert paid["left"]["rule"].startswith("unfinished: ")
    assert (tmp_path / "prolific-approve.txt").read_text() == "done\n"
    assert (tmp_path / "prolific-bonus.txt").read_text() == "done,3.00\n" + f"left,{base + bonus:.2f}\n" * bool(base)
    tried = [
        row for row in table(tmp_path / "answers.csv") if (row["participant"], row["question"]) == ("wrong", "confused")
    ]
    assert [(row["answer"], row["earlier_tries"]) for row in tried] == [("Only turn", "Only turn")]


def test_finished_on_the_operators_page_counts_people_as_the_export_does(log, plans, tmp_path):
    study = OnlineStudy(log, plans["horizons"])
    take(study, "done")
    take(study, "midway", 40)
    export(study.roster, tmp_path)
    shown = progress(study.roster, time.time())
    assert [row["status"] for row in table(tmp_path / "participants.csv")] == ["finished", "active"]
    assert (shown.statuses, {tally.finished for tally in shown.conditions}) == ({"finished": 1, "active": 1}, {1})


def test_swapping_the_ends_of_the_scale_midway_is_refused_and_a_rewording_is_recorded(
    log, plans, edited_plan, tmp_path
):
    take(OnlineStudy(log, plans["driving"]), "early")
    with pytest.raises(InputError, match=r"asking\.preference_scale changed"):
        OnlineStudy(
            log, edited_plan("driving", "Strongly disagree, Strongly agree", "Strongly agree, Strongly disagree")
        )
    with pytest.raises(InputError, match="pay changed"):
        OnlineStudy(log, edited_plan("driving", "base: 5", "base: 1"))
    take(OnlineStudy(log, edited_plan("driving", "I preferred sharing", "I liked sharing")), "late")
    export(read_roster(log.path), tmp_path)
    asked = {
        (row["participant"], row["wording"][:7])
        for row in table(tmp_path / "answers.csv")
        if row["form"] == "preference"
    }
    assert asked == {("early", "I prefe"), ("late", "I liked")}


@pytest.mark.parametrize("name", ["driving", "horizons", "trust"])
def test_every_shipped_online_study_pays_and_begins_with_a_practice_drive(log, plans, name):
    take(study := OnlineStudy(log, plans[name]), "a", 1)
    first = next(step for step in study.roster.participants["a"].agenda if isinstance(step, Play))
    assert (first.number, first.script, plans[name].protocol.pay.base > 0) == (0, ("forward",) * 3, True)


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
    unchecked = replace(plans["driving"], protocol=replace(plans["driving"].protocol, comprehension=()))
    take(OnlineStudy(log, unchecked), "a", 1)
    assert OnlineStudy(log, plans["driving"]).roster.plan.protocol.comprehension
    with pytest.raises(InputError, match="comprehension changed"):
        OnlineStudy(log, unchecked)
