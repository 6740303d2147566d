import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.games import HumanModel, load_game
from opaque_ros.solver import Timing, solve
from opaque_ros.study.design.conditions import measure_condition
from opaque_ros.study.protocol.factors import Policy, PolicyKind, Verdict
from tests.support.protocols import BAYESIAN_TOWER, TOO_LONG_TO_HIDE, custom_plan
from tests.support.random_games import random_game, random_ruled_game

TELLING = {
    "kind": "script",
    "scripts": {"confused": ["red"] * 3, "capable": ["red", "red", "blue"]},
}


UNTELLING = {"kind": "script", "scripts": {"confused": ["red"] * 3, "capable": ["green"] * 3}}


ALIKE = {"kind": "script", "script": ["red"] * 3}


@pytest.mark.slow
@settings(max_examples=40)
@given(
    make=st.sampled_from([random_game, random_ruled_game]),
    seed=st.integers(0, 10_000),
    model=st.sampled_from([HumanModel.BAYESIAN, HumanModel.LIKELIHOOD]),
    types=st.integers(2, 3),
)
def test_a_tables_rows_give_the_solvers_verdict_bits_and_reward(make, seed, model, types):
    solution = solve(make(seed, model, types))
    found = measure_condition(
        "mine", "game", Policy(PolicyKind.OPAQUE), solution.table, is_as_solved=False
    )
    assert found.bits == pytest.approx(solution.bits_revealed, abs=1e-8)
    assert found.expected_reward == pytest.approx(solution.verdicts.expected_reward)
    assert (found.verdict is not Verdict.NOT_OPAQUE) == solution.verdicts.rationally_opaque


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            TOO_LONG_TO_HIDE,
            "tasks.tower: the opaque policy should hide .* reveals 1 bit .*`require: any`",
        ),
        (TOO_LONG_TO_HIDE | {"kind": "towers"}, "the opaque policy should hide"),
        (TOO_LONG_TO_HIDE | {"require": {"transparent": "any"}}, "the opaque policy should hide"),
        (
            TOO_LONG_TO_HIDE | {"policies": {"quiet": {"kind": "opaque"}}},
            "the quiet policy should hide",
        ),
        (
            {
                "tasks": {"tower": {"game": BAYESIAN_TOWER}},
                "factors": {"length": {"levels": [3, 6]}},
            },
            "tower, 6 moves",
        ),
        (
            {"policies": {"open": {"kind": "transparent", "weight": 0.01}}},
            "the open policy should show .* 0 bits",
        ),
        ({"policies": {"Opaque": TELLING}}, "the Opaque policy should hide"),
        (
            {"policies": {"opaque": UNTELLING}},
            "is rationally opaque to the model human, yet reveals 1 bit",
        ),
        ({"policies": {"opaque": {"kind": "random"}}}, "the opaque policy should hide"),
        ({"policies": {"transparent": ALIKE}}, "the transparent policy should show"),
        (
            {"policies": {"mine": ALIKE | {"require": "not_opaque"}}},
            "must be not_opaque, but it is fully_opaque",
        ),
    ],
)
def test_a_condition_that_is_not_what_it_is_called_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        custom_plan(tmp_path, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"require": "any"},
        {"require": "any", "kind": "towers"},
        {"require": {"opaque": "any"}},
        {"require": "any", "policies": {"quiet": {"kind": "opaque"}}},
        {"policies": {"quiet": {"kind": "opaque", "require": "any"}}},
    ],
)
def test_require_any_lets_it_run_and_its_verdict_is_still_known(tmp_path, keys):
    condition = custom_plan(tmp_path, **TOO_LONG_TO_HIDE, **keys).conditions[0]
    assert (condition.verdict, condition.bits) == (Verdict.NOT_OPAQUE, 1)


def test_an_edited_table_is_judged_by_its_rows(tmp_path, tables):
    edited = tables["opaque"].to_json().replace('"capable": "red"', '"capable": "blue"', 1)
    (tmp_path / "edited.json").write_text(edited)
    with pytest.raises(InputError, match="is not opaque, and reveals 1 bit"):
        custom_plan(tmp_path, policies={"opaque": {"kind": "table", "tables": ["edited.json"]}})


def test_a_random_robot_reveals_what_its_types_moves_differ_by(tmp_path):
    # A large block shows the capable robot. Three small ones, with probability 9/16, leave odds of
    # 8 to 1.
    (condition,) = custom_plan(tmp_path, policies={"aimless": {"kind": "random"}}).conditions
    assert condition.bits == pytest.approx(1 - 9 / 16 * 0.503258335)


def test_a_point_of_the_curves_is_a_condition(tmp_path):
    game = load_game("tower").replace(steps=6)
    for name, timing in (("hiding", Timing(hidden_for=6)), ("showing", Timing(shown_by=1))):
        (tmp_path / f"{name}.json").write_text(solve(game, timing=timing).table.to_json())
    policies = {
        "opaque": {"kind": "table", "tables": ["hiding.json"], "require": "fully_opaque"},
        "transparent": {"kind": "table", "tables": ["showing.json"]},
    }
    plan = custom_plan(tmp_path, tasks={"tower": {"game": "tower", "steps": 6}}, policies=policies)
    assert [(condition.bits, condition.expected_reward) for condition in plan.conditions] == [
        (0, 30),
        (1, 31.5),
    ]
