import asyncio
import re
import time
from dataclasses import replace

import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import PayRule
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.progress import study_progress
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from tests.support.online_participants import AGREE, let_pass, reply, study_codes, take, visitor

EXCLUDING_THE_HASTY = ("margins:", "exclude: {under_minutes: 5}\nmargins:")


def consent_at_once(study, names):
    """Each visitor's next page, or the error that they got."""

    async def gather():
        requests = [study.receive(visitor(study, name), "", AGREE, "") for name in names]
        return await asyncio.gather(*requests, return_exceptions=True)

    return asyncio.run(gather())


def test_a_crowd_shares_one_commit_and_gets_a_seat_each_up_to_the_capacity(
    log, connections, edited_plan
):
    study = OnlineStudy(log, edited_plan("driving", "capacity: 1000", "capacity: 30"))
    statements = []
    connections[0].set_trace_callback(lambda statement: statements.append(statement[:20]))
    pages = consent_at_once(study, [*(f"p{number}" for number in range(40)), "p0", "P1"])
    announcements = sum(statement.startswith("UPDATE extent") for statement in statements)
    assert statements.count("COMMIT") - announcements == 1
    assert [page.title for page in pages].count("Instructions") == 31
    assert sum("all the participants it needs" in page.text for page in pages) == 10
    everyone = read_roster(log.path).participants.values()
    assert sorted(participant.enrolment.seat for participant in everyone) == list(range(30))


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


def test_a_batch_that_cannot_be_stored_has_not_happened_for_anyone(log, plans, full_disk):
    study, names = OnlineStudy(log, plans["driving"]), [f"p{number}" for number in range(20)]
    with full_disk():
        assert {type(answer) for answer in consent_at_once(study, names)} == {StoreError}
    assert not study.roster.participants
    consent_at_once(study, names)
    assert read_roster(log.path).participants == study.roster.participants
    assert len(study.roster.participants) == 20


@pytest.mark.parametrize(("rule", "earned"), [("prorated", 1.46), ("full", 5.25), ("nothing", 0)])
def test_the_export_has_true_statuses_and_pay_by_the_rule(
    log, edited_plan, exported, monkeypatch, rule, earned
):
    pay = f"unfinished: {rule}, bonus: 0.25, bonus_over: -1000"
    study = OnlineStudy(log, edited_plan("driving", "unfinished: prorated", pay))
    take(study, "done")
    take(study, "wrong", confused="Only turn")
    take(study, "left", 11)
    let_pass(monkeypatch, 3600)
    take(study, "here", 11)

    paid = exported("payments.csv")
    assert [row["status"] for row in paid] == ["finished", "screened out", "dropped out", "active"]
    assert [float(row["total"]) for row in paid[:3]] == pytest.approx([8, 0, earned])
    assert paid[2]["rule"].startswith("unfinished: ")
    tried = [row for row in exported("answers.csv") if row["question"] == "confused"][1]
    assert (tried["answer"], tried["earlier_tries"]) == ("Only turn", "Only turn")


def test_the_operators_page_counts_people_as_the_export_does(log, plans, exported):
    study = OnlineStudy(log, plans["horizons"])
    take(study, "done")
    take(study, "midway", 40)
    progress = study_progress(study.roster, time.time())
    assert [row["status"] for row in exported("participants.csv")] == ["finished", "active"]
    assert progress.statuses == {"finished": 1, "active": 1}
    assert {count.finished for count in progress.conditions} == {1}


def test_the_operators_page_does_not_count_the_excluded_as_finished(log, edited_plan, monkeypatch):
    study = OnlineStudy(log, edited_plan("driving", *EXCLUDING_THE_HASTY))
    take(study, "hasty")
    take(study, "careful", 5)
    let_pass(monkeypatch, 600)
    take(study, "careful")
    progress = study_progress(study.roster, time.time())
    assert progress.statuses == {"excluded": 1, "finished": 1}
    assert {count.finished for count in progress.conditions} == {1}


def test_swapping_the_ends_of_the_scale_midway_is_refused_and_a_rewording_is_recorded(
    log, plans, edited_plan, exported
):
    take(OnlineStudy(log, plans["driving"]), "early")
    swap = "Strongly disagree, Strongly agree", "Strongly agree, Strongly disagree"
    with pytest.raises(InputError, match=r"asking\.preference_scale changed"):
        OnlineStudy(log, edited_plan("driving", *swap))
    with pytest.raises(InputError, match="pay changed"):
        OnlineStudy(log, edited_plan("driving", "base: 5", "base: 1"))
    take(OnlineStudy(log, edited_plan("driving", "I preferred sharing", "I liked sharing")), "late")

    ratings = [row for row in exported("answers.csv") if row["form"] == "preference"]
    verbs = {(row["participant"], row["wording"].split()[1]) for row in ratings}
    codes = study_codes(log.path)
    assert verbs == {(codes["early"], "preferred"), (codes["late"], "liked")}


@pytest.mark.parametrize("name", ["driving", "horizons"])
def test_every_shipped_study_of_drives_pays_and_begins_with_a_practice_drive(log, plans, name):
    study = OnlineStudy(log, plans[name])
    take(study, "a", 1)
    first = next(step for step in study.roster.participants["a"].agenda if isinstance(step, Play))
    assert (first.is_practice, first.script) == (True, ("forward",) * 3)
    assert plans[name].protocol.pay.base > 0


def test_a_clock_that_is_set_back_excludes_nobody_and_hides_no_haste_that_the_browser_saw(
    log, edited_plan, monkeypatch
):
    plan = edited_plan("driving", *EXCLUDING_THE_HASTY)
    study = OnlineStudy(log, plan)
    browser_seconds = {"untimed": (), "slow": (400,), "hasty": (6,)}
    for name in browser_seconds:
        take(study, name, 1)
    let_pass(monkeypatch, -3000)
    for name, seconds in browser_seconds.items():
        reply(study, name, study.page(visitor(study, name)).ticket, seconds=seconds)
        take(study, name)
    everyone = study.roster.participants.values()
    excluded = [person.id for person in everyone if person.exclusion(plan.protocol.exclude)]
    assert excluded == ["hasty"]
    assert min(person.minutes for person in everyone) >= 0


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


def test_everyone_keeps_the_terms_that_they_met_and_agrees_only_to_the_text_that_they_saw(
    log, plans
):
    plan = plans["driving"]
    study = OnlineStudy(log, plan)
    take(study, "early", 11)
    earned, stale = study.roster.find("early").payment(), study.page(visitor(study, "late"))
    changed = replace(
        plan.protocol,
        pay=replace(plan.protocol.pay, unfinished=PayRule.NOTHING),
        texts=replace(plan.protocol.texts, consent="New terms."),
        names={"left": "links"},
    )
    study = OnlineStudy(log, replace(plan, protocol=changed))
    assert reply(study, "late", stale.ticket, AGREE).text == "New terms."
    assert study.roster.find("late") is None
    take(study, "late", 11)

    roster = read_roster(log.path)
    assert earned[0] > 0
    assert [person.payment() for person in roster.participants.values()] == [earned, (0, 0)]
    assert study.page(visitor(study, "early")).page_text.names == {}
    assert study.page(visitor(study, "late")).page_text.names == {"left": "links"}
    pay, consent, names = roster.history
    assert re.fullmatch(
        r"The pay changed on [\d-]+, after 1 enrolment: .*prorated to nothing\.", pay
    )
    assert "consent text" in consent
    assert "names" in names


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
