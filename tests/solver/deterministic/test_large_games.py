import pytest

from opaque_ros.errors import TooLarge
from opaque_ros.games import Human, RobotType, TowerGame, load_game
from opaque_ros.games.builtin.grid import Axis
from opaque_ros.games.builtin.tower import Block, Size, TowerReward
from opaque_ros.solver import classify, solve


def tower(types, steps, human=None, rewards=(5, -5, 1)):
    """Each type can stack one block more than the last."""
    names = tuple(f"block{number}" for number in range(types))
    return TowerGame(
        steps=steps,
        blocks=tuple(
            Block(name, Size.LARGE if number else Size.SMALL) for number, name in enumerate(names)
        ),
        rewards=TowerReward(*rewards),
        robot_types=tuple(RobotType(f"type{n}", 1 / types, names[: n + 1]) for n in range(types)),
        human=human or Human(),
    )


def plane(side, steps):
    return load_game("plane").replace(steps=steps, axes=dict.fromkeys("xy", Axis(0, side, 0.1)))


def test_eight_types_split_at_once_before_a_bayesian_human():
    # Seven types earn 7 a round. The eighth loses 4 in the first, then earns 5.
    verdicts = solve(tower(8, 10)).verdicts
    assert verdicts.value == verdicts.expected_reward == (7 * 70 + (-4 + 9 * 5)) / 8
    assert verdicts.optimal_policies == "transparent"


def test_one_type_has_nothing_to_hide():
    verdicts = solve(tower(1, 2)).verdicts
    assert (verdicts.value, verdicts.fully_opaque, verdicts.optimal_policies) == (
        10,
        True,
        "opaque",
    )


def test_an_incremental_human_holds_finitely_many_beliefs_about_many_types():
    short, long = (
        solve(tower(3, steps, Human("incremental", 0.2, (0.1, 0.9)))).table for steps in (20, 30)
    )
    assert {situation.belief for situation in short} == {situation.belief for situation in long}


@pytest.mark.parametrize("human", [Human("bayesian"), Human("incremental", 0.3)], ids=str)
@pytest.mark.parametrize("scale", [1e-20, 0.1, 1e20])
def test_the_unit_of_reward_changes_no_action(human, scale):
    plain, scaled = (solve(tower(3, 5, human, (3 * k, -3 * k, k))).table for k in (1, scale))
    assert [[plain.human_action(s), plain.robot_action(s, "type2")] for s in plain] == [
        [scaled.human_action(s), scaled.robot_action(s, "type2")] for s in scaled
    ]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (tower(13, 3), "12 types for a Bayesian human; reduce the types"),
        (tower(12, 1000), "comparisons for a Bayesian human; reduce the types, the steps"),
        (plane(15, 1000), "decisions.*reduce the steps"),
    ],
    ids=["types", "partitions", "steps"],
)
def test_a_game_past_a_limit_is_refused_naming_what_to_reduce(game, message):
    with pytest.raises(TooLarge, match=message):
        solve(game)


def test_a_game_too_large_for_a_table_still_has_verdicts():
    solution = solve(plane(6, 50))
    assert solution.verdicts.expected_reward > 1
    with pytest.raises(TooLarge, match="rows in its policy table"):
        _ = solution.table


@pytest.mark.parametrize("transparent", [False, True])
def test_a_graph_that_is_backed_up_in_several_blocks_gives_each_starts_own_verdicts(transparent):
    # From all its starts this game has over 10,000 nodes. From one it has few, in a single block.
    game = plane(3, 4)
    starts = classify(game, transparent=transparent)
    for start in [*starts[:60:7], *starts[::600], *starts[-60::7]]:
        alone = game.replace(start=start.state, prior=start.prior)
        assert solve(alone, transparent=transparent).verdicts == start.verdicts
