from collections import Counter, defaultdict

from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.factors import Purpose, When
from tests.support.protocols import custom_plan, form


def plays(plan, seat):
    return [step for step in agenda(plan, seat) if isinstance(step, Play) and not step.is_practice]


def forms(plan, seat, purpose):
    steps = agenda(plan, seat)
    return [step for step in steps if isinstance(step, Form) and step.purpose is purpose]


def outline(plan, seat):
    steps = agenda(plan, seat)
    return [step.purpose.value if isinstance(step, Form) else "game" for step in steps]


def test_the_tower_study_is_a_practice_and_four_balanced_pairs(plans):
    schedules = [plays(plans["towers"], seat) for seat in range(4)]
    for towers in schedules:
        pairs = list(zip(towers[::2], towers[1::2], strict=True))
        assert all(first.robot_type == second.robot_type for first, second in pairs)
        assert all(first.algorithm != second.algorithm for first, second in pairs)
        assert len({(first.robot_type, first.algorithm) for first, _ in pairs}) == len(pairs) == 4
    assert len({(towers[0].algorithm, towers[0].robot_type) for towers in schedules}) == 4
    start = " ".join(outline(plans["towers"], 0)[:9])
    assert start == "consent instructions demographics game game guess game guess preference"
    games = [step for step in agenda(plans["towers"], 0) if isinstance(step, Play)]
    assert [game.number for game in games] == list(range(9))


def test_half_of_the_seats_start_each_scene_with_the_opaque_driver(plans):
    first_in_scene = Counter()
    for seat in range(12):
        drives = plays(plans["driving"], seat)
        conditions = {(drive.task, drive.algorithm, drive.robot_type) for drive in drives}
        assert len(conditions) == len(drives) == 12
        first_in_scene.update((drive.task, drive.algorithm) for drive in drives[::4])
    assert set(first_in_scene.values()) == {6}
    assert len(plays(plans["horizons"], 0)) == 24


def test_the_trust_study_gives_each_seat_one_exposure_and_both_policies(plans):
    exposures = [forms(plans["trust"], seat, Purpose.EXPOSURE) for seat in range(6)]
    assert len({(first.exposure, first.policy) for first, _ in exposures}) == 6
    assert all(first.exposure == second.exposure for first, second in exposures)
    assert all(first.policy != second.policy for first, second in exposures)


def test_each_kind_of_policy_makes_the_moves_of_its_kind(tmp_path, tables):
    (tmp_path / "saved.json").write_text(tables["transparent"].to_json())
    scripts = {"Capable": ["Blue", "red", "yellow"]}
    policies = {
        "hiding": {"kind": "opaque"},
        "faint": {"kind": "transparent", "weight": 0, "require": "any"},
        "loud": {"kind": "transparent", "weight": 50},
        "saved": {"kind": "table", "tables": ["saved.json"]},
        "fixed": {"kind": "script", "script": ["green"] * 3, "scripts": scripts},
        "aimless": {"kind": "random"},
    }
    plan, moves = custom_plan(tmp_path, policies=policies), defaultdict(set)
    for seat in range(6):
        for play in plays(plan, seat):
            blocks = tuple(move.robot for move in plan.begin(play).rolled_out().moves)
            moves[play.algorithm, play.robot_type].add(blocks)
    assert moves["hiding", "capable"] == moves["hiding", "confused"]
    assert moves["loud", "capable"] != moves["loud", "confused"]
    assert moves["faint", "capable"] == moves["hiding", "capable"]
    assert moves["saved", "capable"] != moves["saved", "confused"]
    assert moves["fixed", "capable"] == {("blue", "red", "yellow")}
    assert moves["fixed", "confused"] == {("green",) * 3}
    assert len(moves["aimless", "capable"]) > 1
    assert set().union(*moves["aimless", "confused"]) == {"red", "green"}


def test_forms_come_at_every_point_and_only_at_their_levels(tmp_path):
    specs = [form(when) for when in ("start", "before_block", "before_game", "after_game", "end")]
    specs.append(form("between_moves") | {"after_moves": [2]})
    specs.append(form("after_block") | {"only": {"policy": ["opaque"]}, "title": "{policy} robots"})
    plan = custom_plan(tmp_path, factors={"policy": {"order": "blocked"}}, forms=specs)

    block = ["before_block", *["before_game", "game", "after_game"] * 2]
    steps = [name for name in outline(plan, 0) if name != "after_block"]
    assert steps == ["consent", "instructions", "start", *block, *block, "end"]
    (after_block,) = forms(plan, 0, When.AFTER_BLOCK)
    games = plays(plan, 0)
    assert after_block.title == "opaque robots"
    assert after_block.about == tuple(game.number for game in games if game.algorithm == "opaque")
    assert all([probe.after_move for probe in game.probes] == [2] for game in games)
