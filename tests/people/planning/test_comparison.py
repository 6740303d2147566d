import pytest

from opaque_ros.games import RobotType, load_game
from opaque_ros.people.built_in import IncrementalBeliever
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import compare_robots, extrapolation_probabilities
from opaque_ros.people.population import Coverage
from tests.support.people import PUBLISHED_COPIER

TOWER = load_game("tower")


@pytest.mark.parametrize(
    ("steps", "rewards", "best_policies"),
    [
        (1, [0.25, 0.028846, 0.25], "opaque"),
        (2, [4.309012, 4.893068, 4.893068], "transparent"),
        (3, [9.015695, 10.557641, 10.557641], "transparent"),
    ],
)
def test_the_published_frequencies_give_the_known_rewards(steps, rewards, best_policies):
    comparison = compare_robots(BestPolicy(TOWER, PUBLISHED_COPIER), (), [1, 2, 3])[steps - 1]
    assert [round(reward.value, 6) for reward in comparison.rewards.values()] == rewards
    assert comparison.verdicts.optimal_policies == best_policies


def test_the_robot_is_not_planned_again_for_a_resample_with_another_memory():
    types = TOWER.robot_types[0], RobotType("capable", 0.5, ("red", "yellow"))
    game = TOWER.replace(steps=6, robot_types=types)
    fast_learners, slow_learners = IncrementalBeliever(2.0, 0.5), IncrementalBeliever(2.0, 0.01)
    (resampled,) = compare_robots(BestPolicy(game, fast_learners), [slow_learners], [6])
    (replanned,) = compare_robots(BestPolicy(game, slow_learners), (), [6])
    opaque = replanned.rewards["opaque"].value
    assert resampled.rewards["opaque"].interval[0] == pytest.approx(opaque)
    assert resampled.rewards["best"].interval[0] < replanned.rewards["best"].value - 1


@pytest.mark.parametrize(
    ("observed", "steps", "expected"),
    [(("red",), 3, {(None, "yellow"): 0.5}), (("red", "yellow"), 3, {}), ((), 1, {})],
)
def test_the_probability_of_extrapolating_counts_each_game_once(observed, steps, expected):
    policy, coverage = BestPolicy(TOWER, PUBLISHED_COPIER), Coverage(3, {"null": observed})
    assert extrapolation_probabilities(policy, coverage, steps) == pytest.approx(expected)
