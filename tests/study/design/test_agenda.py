import itertools
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import (
    balance_of,
    blocks_of,
    group_of,
    is_randomised,
    seats_to_balance,
)
from opaque_ros.study.design.steps import Form, Play, Purpose
from opaque_ros.study.pages.page import current_page, page_ticket
from opaque_ros.study.protocol.factors import Factor, Order
from opaque_ros.study.protocol.words import english, placeholders_in, shipped_language
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.state import Phase
from tests.support.bench_session import step, until
from tests.support.protocols import custom_plan, form, write_protocol

DOCS = Path(__file__).parents[2] / "docs"
HINT = {"hint": {"between": True, "texts": {"told": "Watch it.", "untold": "Have fun."}}}
HINTED = {"factors": HINT, "texts": {"instructions": "{hint}"}}
ENDS = ["low", "high"]
ROLES = st.sampled_from([{"between": True}, {"order": Order.BLOCKED}, {"order": Order.MIXED}])


def design_with(factors, seed=0):
    crossed = {
        f"f{at}": Factor(tuple("abcdefg"[:count]), **role)
        for at, (count, role) in enumerate(factors)
    }
    return Design(seed, 1, {}, crossed, {})


def conditions(design, seat):
    return [
        tuple(sorted(each.items()))
        for block in blocks_of(design, seat)
        for run in block
        for each in run
    ]


def finish(study, name, **answers):
    participant = study.enrol(name)
    while due := participant.step:
        if isinstance(due, Play):
            study.move(participant, page_ticket(participant), "red")
        else:
            study.answer(participant, page_ticket(participant), {"consent": "I agree", **answers})
    return participant


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(2, 3), ROLES), min_size=1, max_size=3), st.integers(0, 99))
def test_the_stated_number_of_seats_balances_any_design(factors, seed):
    design = design_with(factors, seed)
    seats = seats_to_balance(design)
    assume(seats <= 72)
    cells = len(list(itertools.product(*(design.factors[name].levels for name in design.within))))
    places = Counter()
    for seat in range(seats):
        met = conditions(design, seat)
        assert len(met) == len(set(met)) == cells
        assert all(group_of(design, seat).items() <= set(each) for each in met)
        places.update(
            (each, place % (cells // len(blocks_of(design, seat))))
            for place, each in enumerate(met)
        )
    assert len(set(places.values())) == 1
    balance = balance_of(design, seats)
    for counted in ([balance.groups], balance.blocks.values(), balance.games.values()):
        assert len({count for counts in counted for count in counts.values()}) == 1


def test_too_many_conditions_are_drawn_by_seed_and_each_still_met_once():
    design = design_with([(6, {}), (6, {})])
    assert is_randomised(design)
    assert conditions(design, 0) == conditions(design, 0) != conditions(design, 1)
    assert sorted(conditions(design, 0)) == sorted(set(conditions(design, 1)))


def test_each_kind_of_policy_makes_its_own_moves(tmp_path, tables):
    (tmp_path / "own.json").write_text(tables["transparent"].to_json())
    policies = {
        "hiding": {"kind": "opaque"},
        "faint": {"kind": "transparent", "weight": 0, "require": "any"},
        "loud": {"kind": "transparent", "weight": 50},
        "own": {"kind": "table", "tables": ["own.json"]},
        "fixed": {
            "kind": "script",
            "script": ["green"] * 3,
            "scripts": {"Capable": ["Blue", "red", "yellow"]},
        },
        "aimless": {"kind": "random"},
    }
    plan, moves = custom_plan(tmp_path, policies=policies), {}
    for play in (
        each for seat in range(6) for each in agenda(plan, seat) if isinstance(each, Play)
    ):
        made = tuple(move.robot for move in plan.begin(play).rolled_out().moves)
        moves.setdefault((play.algorithm, play.robot_type), set()).add(made)
    assert moves["hiding", "capable"] == moves["hiding", "confused"]
    assert moves["loud", "capable"] != moves["loud", "confused"]
    assert moves["faint", "capable"] == moves["hiding", "capable"]
    assert moves["own", "capable"] != moves["own", "confused"]
    assert (moves["fixed", "capable"], moves["fixed", "confused"]) == (
        {("blue", "red", "yellow")},
        {("green",) * 3},
    )
    assert len(moves["aimless", "capable"]) > 1
    assert {block for made in moves["aimless", "confused"] for block in made} == {"red", "green"}


def test_forms_come_at_every_point_and_only_at_their_levels(tmp_path):
    whens = [
        "start",
        "before_block",
        "before_game",
        "between_moves",
        "after_game",
        "after_block",
        "end",
    ]
    forms = [form(when) for when in whens]
    forms[3] |= {"after_moves": [2]}
    forms[5] |= {"only": {"policy": ["opaque"]}, "title": "The {policy} robots"}
    plan = custom_plan(tmp_path, factors={"policy": {"order": "blocked"}}, forms=forms)
    steps = agenda(plan, 0)[2:]
    game = ["before_game", "play", "after_game"]
    named = [each.purpose.value if isinstance(each, Form) else "play" for each in steps]
    assert [name for name in named if name != "after_block"] == [
        "start",
        *["before_block", *game * 2] * 2,
        "end",
    ]
    (after,) = (
        each for each in steps if isinstance(each, Form) and each.purpose is Purpose.AFTER_BLOCK
    )
    plays = [each for each in steps if isinstance(each, Play)]
    assert after.title == "The opaque robots"
    assert after.about == tuple(play.number for play in plays if play.algorithm == "opaque")
    assert all([probe.after_move for probe in play.probes] == [2] for play in plays)


def test_an_excluded_participants_seat_and_group_go_to_the_next_person(tmp_path, log):
    check = form("end", choices=["Never", "Seldom"], expect="Seldom")
    plan = custom_plan(
        tmp_path, **HINTED, forms=[check], exclude={"failed_checks": 1, "replace": True}
    )
    study = Study(log, plan)
    careless = finish(study, "a", end="Never")
    second, third = (finish(study, name, end="Seldom") for name in "bc")
    assert careless.exclusion(plan.protocol.exclude) == "failed 1 attention check"
    assert [each.enrolment.seat for each in (careless, second, third)] == [0, 0, 1]
    assert careless.levels == second.levels != third.levels
    assert {each.agenda[1].text for each in (second, third)} == {"Watch it.", "Have fun."}


def test_a_page_does_not_tell_how_its_questions_are_marked(tmp_path, log):
    study = Study(
        log, custom_plan(tmp_path, forms=[form("start", scale=ENDS, expect="2", reversed=True)])
    )
    participant = study.enrol("a")
    for _ in range(2):
        study.answer(participant, page_ticket(participant), {"consent": "I agree"})
    (question,) = current_page(study.roster.plan, participant).questions
    assert (question.id, question.expect, question.reversed) == ("start", "", False)


def test_at_a_bench_a_probe_keeps_the_arm_still_even_through_a_restart(tmp_path, log):
    plan = custom_plan(tmp_path, forms=[form("between_moves", probe="shares")])
    session = BenchSession(log, plan)
    session.enrol("a")
    until(session, lambda: session.trial.state.phase is Phase.ASKING)
    session = BenchSession(log, plan)
    while session.trial.state.pause:
        session.trial.resume()
    while session.trial.state.job:
        session.trial.arm_finished(session.trial.state.jobs)
    assert session.page().probing
    assert (session.trial.state.phase, len(session.trial.state.tower.rounds)) == (Phase.ASKING, 1)
    with pytest.raises(InputError, match="Please answer"):
        session.answer(session.page().ticket, {"between_moves": "20 30 50"})
    for answer in ("25 75", "0 100"):
        until(session, lambda: session.trial.state.phase is Phase.ASKING)
        session.answer(session.page().ticket, {"between_moves": answer})
    while not list(session.participant.plays()):
        step(session)
    probes = [
        each for each in read_roster(log.path).participants["a"].forms() if each.form.after_move
    ]
    shares = [
        each.form.questions[0].shares(each.answers["between_moves"])["capable"] for each in probes
    ]
    assert (shares, [each.moves_before for each in probes]) == ([0.75, 1], [1, 2])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"policies": {"a": {"kind": "sly"}}},
            r"policies\.a\.kind.*opaque, transparent, table, script, random",
        ),
        (
            {"policies": {"a": {"kind": "script", "script": ["blue"] * 3}}},
            r"policies\.a.*confused.*only red, green",
        ),
        (
            {"factors": {"robot_type": {"levels": ["clever"]}}},
            r"factors\.robot_type.*confused, capable",
        ),
        (
            {"factors": {"lenght": {"levels": [2, 3]}}},
            r"factors\.lenght.*policy, robot_type, task, length",
        ),
        (
            {"factors": {"length": [2, 3]}},
            r"factors\.length: .*the keys are levels, between, order, texts",
        ),
        (
            {**HINTED, "forms": [form("end", id="Hint")]},
            r"factors\.hint: forms\[0\]\.questions\[0\] is a question",
        ),
        ({"forms": [form("end", id="")]}, r"forms\[0\]\.questions\[0\]: id"),
        ({"factors": HINT}, r"factors\.hint: it changes nothing"),
        (
            {"factors": HINT, "texts": {"instructions": "{hint}", "debrief": "{hnit}{hints}"}},
            r"texts\.debrief.*hint",
        ),
        (
            {"texts": {"instructions": "It is {policy}."}},
            r"texts\.instructions: \{policy\} has no one level",
        ),
        ({"forms": [form("later")]}, r"forms\[0\]\.when.*after_game"),
        (
            {"forms": [form("between_moves") | {"after_moves": [3]}]},
            r"forms\[0\]: after_moves: move 3",
        ),
        ({"forms": [{"when": "end", "scales": ["trust"]}]}, r"forms\[0\].*trust"),
        (
            {"forms": [form("end", picture="gone.png")]},
            r"forms\[0\]\.questions\[0\]\.picture.*gone\.png",
        ),
        (
            {"texts": {"debrief": "![Arm](https://example.org/arm.png)"}},
            r"texts\.debrief.*beside the protocol",
        ),
        ({"exclude": {"failed_checks": 1}}, r"exclude\.failed_checks: there is no attention check"),
        ({"words": {"contineu": "On"}}, r"contineu.*continue"),
        ({"words": {"move_of": "{n}"}}, r"words\.move_of.*\{number\}, \{count\}"),
        ({"names": {"purple": "Lila"}}, r"purple.*red"),
    ],
)
def test_a_mistake_names_its_key_and_the_choices(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        custom_plan(tmp_path, **keys)


def test_the_german_words_cover_the_english_ones_and_fill_no_other_blank():
    german = shipped_language("de").words
    assert german.keys() == english().keys()
    assert all(
        set(placeholders_in(text)) <= set(placeholders_in(english()[key]))
        for key, text in german.items()
    )


def test_a_copy_takes_its_game_and_pictures_along_and_overwrites_nothing(tmp_path, capsys):
    copy = tmp_path / "study" / "mine.yaml"
    assert main(["study", "new", "many-types", "--output", str(copy)]) == 0
    assert load_plan(str(copy)).pictures == load_plan("many-types").pictures != {}
    (copy.parent / "pictures" / "three-types.svg").write_text("mine")
    assert main(["study", "new", "many-types", "--output", str(copy.with_name("next.yaml"))]) == 2
    assert "three-types.svg exists already" in capsys.readouterr().err
    assert not copy.with_name("next.yaml").exists()


def test_the_schedule_says_how_many_participants_balance_it(tmp_path, capsys):
    assert main(["study", "schedule", write_protocol(tmp_path, **HINTED), "--seats", "10"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "hint seats told 5 untold 5" in printed
    assert (
        "Every 8 complete participants balance the schedule. These 10 seats do not; try --seats 16."
        in printed
    )


def test_a_sample_size_by_formula_is_rounded_up_to_balance_the_protocol_that_is_named(capsys):
    for protocol, balanced in (("towers", 36), ("lengths", 40)):
        assert main(["study", "power", protocol, "--effect", "0.5"]) == 0
        printed = capsys.readouterr().out
        assert printed.startswith("34 complete participants")
        assert f"{balanced} balance the schedule of {protocol}." in printed


def test_the_guides_protocol_is_the_design_that_it_describes(tmp_path):
    (protocol,) = re.findall(r"```yaml\n(.*?)```", (DOCS / "own-study.md").read_text(), re.DOTALL)
    (tmp_path / "framing.yaml").write_text(protocol)
    design = load_plan(str(tmp_path / "framing.yaml")).design
    assert (design.within, design.between, seats_to_balance(design)) == (
        ("policy", "robot_type"),
        ("framing",),
        12,
    )
