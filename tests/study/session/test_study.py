"""What any study does, at a bench or online: seats, pages, and changes of protocol midway."""

from dataclasses import replace

import pytest

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.page import current_page, page_ticket
from opaque_ros.study.session.study import Study, load_plan_for
from tests.support.protocols import HINTED, TOO_LONG_TO_HIDE, custom_plan, form, write_protocol

AGREE = {"consent": "I agree"}


def take_part(study, participant_id, **answers):
    participant = study.enrol(participant_id)
    while step := participant.step:
        if isinstance(step, Play):
            study.move(participant, page_ticket(participant), "red")
        else:
            study.answer(participant, page_ticket(participant), AGREE | answers)
    return participant


def with_keys(plan, **keys):
    return replace(plan, protocol=replace(plan.protocol, **keys))


def test_an_excluded_participants_seat_and_group_go_to_the_next_person(tmp_path, log):
    plan = custom_plan(
        tmp_path,
        **HINTED,
        forms=[form("end", choices=["Never", "Seldom"], expect="Seldom")],
        exclude={"failed_checks": 1, "replace": True},
    )
    study = Study(log, plan)
    careless = take_part(study, "a", end="Never")
    second, third = (take_part(study, name, end="Seldom") for name in "bc")
    assert careless.exclusion(plan.protocol.exclude) == "failed 1 attention check"
    assert [person.enrolment.seat for person in (careless, second, third)] == [0, 0, 1]
    assert careless.levels == second.levels != third.levels
    assert {person.agenda[1].text for person in (second, third)} == {"Watch it.", "Have fun."}


def test_a_page_does_not_tell_how_its_questions_are_marked(tmp_path, log):
    check = form("start", scale=["low", "high"], expect="2", reversed=True)
    study = Study(log, custom_plan(tmp_path, forms=[check]))
    participant = study.enrol("a")
    for _ in range(2):
        study.answer(participant, page_ticket(participant), AGREE)
    (question,) = current_page(study.roster.plan, participant).questions
    assert (question.id, question.expect, question.reversed) == ("start", "", False)


def test_a_study_that_began_unchecked_goes_on_and_a_new_one_does_not_start(tmp_path, log):
    unchecked = custom_plan(tmp_path, **TOO_LONG_TO_HIDE, require="any")
    protocol = write_protocol(tmp_path, **TOO_LONG_TO_HIDE)
    with pytest.raises(InputError, match="should hide"):
        load_plan_for(protocol, log.path)
    Study(log, with_keys(unchecked, require=None)).enrol("first")
    assert Study(log, load_plan_for(protocol, log.path)).enrol("second").enrolment.seat == 1


def test_a_study_that_began_with_a_rounded_seed_keeps_it(tmp_path, log):
    plan = custom_plan(tmp_path, seed=12345678901234567)
    assert plan.protocol.seed == 12345678901234567
    Study(log, with_keys(plan, seed=12345678901234568)).enrol("first")
    study = Study(log, load_plan_for(str(tmp_path / "mine.yaml"), log.path))
    assert study.roster.plan.protocol.seed == 12345678901234568


def test_a_running_study_keeps_its_tables_when_its_game_can_no_longer_be_solved(tmp_path, log):
    game = tmp_path / "game.yaml"
    game.write_text(shipped_path("config", "games", "tower.yaml").read_text())
    protocol = write_protocol(tmp_path, tasks={"tower": {"game": "game.yaml"}})
    Study(log, load_plan_for(protocol, log.path)).enrol("first")
    game.write_text(game.read_text() + "no_such_key: 1\n")
    assert Study(log, load_plan_for(protocol, log.path)).enrol("second")
    longer = write_protocol(tmp_path, tasks={"tower": {"game": "game.yaml", "steps": 4}})
    with pytest.raises(InputError, match="no_such_key"):
        load_plan_for(longer, log.path)


def test_a_briefing_may_be_redrawn_during_a_study_but_not_show_another_action(log, plans):
    plan = plans["trust"]
    better, worse = plan.briefings
    Study(log, plan).enrol("a")

    def with_first_state(**changes):
        critical = (replace(worse.critical[0], **changes), *worse.critical[1:])
        return replace(plan, briefings=(better, replace(worse, critical=critical)))

    redrawn = with_first_state(acted=worse.critical[0].picture)
    assert Study(log, redrawn).roster.plan.briefings == redrawn.briefings
    with pytest.raises(InputError, match="the briefings' contents changed"):
        Study(log, with_first_state(action="fly"))


def test_comprehension_questions_may_be_added_during_a_study_but_not_taken_away(log, plans):
    unchecked = with_keys(plans["driving"], comprehension=())
    Study(log, unchecked).enrol("a")
    assert Study(log, plans["driving"]).roster.plan.protocol.comprehension
    with pytest.raises(InputError, match="comprehension changed"):
        Study(log, unchecked)
