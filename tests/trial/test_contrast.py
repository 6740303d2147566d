from dataclasses import replace

import pytest

from opaque_ros.games import load_game
from opaque_ros.solver import solve
from opaque_ros.trial.contrast import contrasting_tables, rival_of
from opaque_ros.trial.explanation import first_revealing_round, policy_name
from opaque_ros.trial.game_in_play import GameInPlay

TOWER = load_game("tower")
NO_BONUS = TOWER.replace(weight=0)


@pytest.mark.parametrize(
    ("game", "names"),
    [
        (TOWER, ["opaque", "transparent"]),
        (NO_BONUS, ["opaque", "shown-by-1"]),
        (load_game("plane"), ["hidden-for-9", "transparent"]),
        (load_game("reach"), ["hidden-for-5", "transparent"]),
    ],
)
def test_one_robot_never_reveals_its_type_and_the_other_does_at_once(game, names):
    tables = contrasting_tables(game)
    assert [policy_name(table) for table in tables] == names
    assert [first_revealing_round(table) for table in tables] == [None, 1]


@pytest.mark.slow
def test_a_robot_with_a_goal_of_its_own_keeps_to_the_middle_and_still_gets_there():
    hiding, showing = (
        [situation.state for situation in GameInPlay.begin(table, "right").rolled_out().trail]
        for table in contrasting_tables(load_game("legibility"))
    )
    assert [x for x, _ in hiding[:8]] == pytest.approx([0] * 8, abs=1e-9)
    assert showing[4][0] > 0.2
    for path in hiding, showing:
        assert path[-1] == pytest.approx((0.25, 0.4), abs=0.02)


def test_types_that_can_never_be_told_apart_keep_the_two_algorithms():
    first, second = TOWER.robot_types
    only_red = tuple(replace(kind, actions=("red",)) for kind in (first, second))
    tables = contrasting_tables(replace(TOWER.replace(human="bayesian"), robot_types=only_red))
    assert [policy_name(table) for table in tables] == ["opaque", "baseline"]


def test_a_rival_is_the_other_algorithm_unless_that_behaves_alike():
    assert rival_of(solve(TOWER).table).algorithm == "transparent"
    assert rival_of(solve(NO_BONUS).table).algorithm == "shown-by-1"
