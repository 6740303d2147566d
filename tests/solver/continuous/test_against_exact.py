import numpy as np
import pytest

from opaque_ros.games import Game, load_game
from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.solver import Timing, solve
from opaque_ros.solver.continuous import planner, values
from tests.support.exact_reach import HUMANS, ExactReach, random_reach


@pytest.fixture(autouse=True)
def coarse_grid(monkeypatch):
    """A poor grid is faster, and leaves more for the search to put right."""
    monkeypatch.setitem(values._MAX_POINTS_PER_AXIS, 2, 31)


@pytest.fixture
def starved_search(monkeypatch):
    """Make a small game as hard for the search as a long one is."""
    monkeypatch.setattr(planner, "_SEARCH_MOVES", 0)
    monkeypatch.setattr(planner, "_MIN_WIDTH", 24)
    monkeypatch.setattr(planner, "_MAX_STEPS_CUT", 0)
    monkeypatch.setattr(values, "_MAX_REFINED_EFFORT", 0)


def check_equal(solution, exact):
    rewards, beliefs = zip(*map(exact.rollout, range(len(exact.game.types))), strict=True)
    assert solution.error == 0
    assert solution.verdicts.value == pytest.approx(exact.value, abs=1e-9)
    assert solution.verdicts.expected_reward == pytest.approx(np.dot(exact.game.prior, rewards))
    assert solution.verdicts.rationally_opaque == (len(set(beliefs)) == 1)


@pytest.mark.parametrize(
    ("steps", "value"), [(3, 0.963796), (4, 1.405106), (5, 1.478683), (6, 1.496715)]
)
def test_reach_has_its_known_values(steps, value):
    solution = solve(load_game("reach").replace(steps=steps))
    assert solution.verdicts.expected_reward == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("seed", range(16))
def test_a_short_game_is_solved_exactly_for_every_human(seed):
    shape = (
        {"steps": 3, "headings": 4, "type_count": 3} if seed > 11 else {"steps": 3, "headings": 6}
    )
    exact = ExactReach(random_reach(seed, **shape, human=HUMANS[seed % 4], own_goals=seed % 3 == 0))
    check_equal(solve(exact.game), exact)


@pytest.mark.parametrize("bonus", ["distance", "legibility"])
@pytest.mark.parametrize("seed", range(4))
def test_the_transparent_baseline_is_exact_too(seed, bonus):
    plain = random_reach(seed, steps=3, headings=4, human=HUMANS[seed])
    exact = ExactReach(plain | {"transparency": {"weight": 0.7, "bonus": bonus}}, bonus=bonus)
    check_equal(solve(exact.game, transparent=True), exact)


@pytest.mark.parametrize("seed", range(4))
def test_the_curves_are_the_constrained_optima_and_a_policy_earns_each_point(seed):
    plain = random_reach(seed, steps=3, headings=4, type_count=2 + seed % 2, own_goals=seed > 1)
    game = ExactReach(plain).game
    solution = solve(game)
    hidden = [ExactReach(plain, hidden_for=moves).value for moves in range(4)]
    shown = [None, *(ExactReach(plain, shown_by=moves).value for moves in (1, 2, 3))]
    assert list(solution.hidden_for) == pytest.approx(hidden)
    assert list(solution.shown_by) == pytest.approx(shown)
    for timing, value in (Timing(hidden_for=2), hidden[2]), (Timing(shown_by=2), shown[2]):
        assert solve(game, timing=timing).verdicts.expected_reward == pytest.approx(value)


@pytest.mark.parametrize("seed", range(12))
def test_verdicts_and_advice_are_those_of_the_same_game_with_its_states_listed(seed):
    continuous = ExactReach(random_reach(seed, steps=3, headings=4, human=HUMANS[seed % 4])).game

    class Listed(Game):
        def move(self, state, human, robot):
            return tuple(round(part, 9) for part in continuous.move(state, human, robot))

        def reward(self, state, human, robot):
            return 0

        def final_reward(self, state):
            return continuous.final_reward(state)

    fields = "steps", "start", "human_actions", "robot_types", "human"
    exact = solve(Listed(**{name: getattr(continuous, name) for name in fields}))
    solution = solve(continuous)
    assert solution.verdicts.rationally_opaque == exact.verdicts.rationally_opaque
    assert solution.verdicts.fully_opaque in (None, exact.verdicts.fully_opaque)
    assert solution.verdicts.optimal_policies in (None, exact.verdicts.optimal_policies)
    assert solution.advice.kind in (None, exact.advice.kind)


def test_the_error_of_a_poor_search_covers_its_gap_and_its_verdicts_stand(starved_search):
    gaps, verdicts = [], []
    games = [
        random_reach(seed, steps=5, headings=5, human=HUMANS[seed % 4 * (seed > 7)])
        for seed in range(12)
    ]
    costly_to_hide = random_reach(1, steps=5, headings=5, own_goals=True)
    for plain in *games, costly_to_hide:
        exact = ExactReach(plain)
        solution = solve(exact.game)
        gaps.append(exact.value - solution.verdicts.value)
        assert abs(gaps[-1]) <= solution.error + 1e-9
        earned = [exact.replay(solution.rollout(name)) for name in exact.game.types]
        assert solution.verdicts.expected_reward == pytest.approx(np.dot(exact.game.prior, earned))
        if plain["human"] == HUMANS[0]:
            assert gaps[-1] > -1e-9
            verdicts.append(solution.verdicts.optimal_policies)
            hiding_costs = exact.value - ExactReach(plain, hidden_for=5).value > 1e-9
            assert verdicts[-1] is None or (verdicts[-1] == "transparent") == hiding_costs
    assert max(gaps) > 1e-3
    assert {None, "transparent"} <= set(verdicts)


def test_the_error_covers_what_is_earned_where_that_is_not_the_value(starved_search, monkeypatch):
    monkeypatch.setattr(planner, "_MIN_WIDTH", 2)
    is_beyond_the_value = []
    for seed in range(16):
        plain = random_reach(seed, steps=4, headings=4, human=HUMANS[seed % 4])
        is_baseline = plain["human"] == HUMANS[0]
        exact = ExactReach(plain, bonus="distance" if is_baseline else None)
        solution = solve(exact.game, transparent=is_baseline)
        earned = np.dot(exact.game.prior, [exact.rollout(index)[0] for index in (0, 1)])
        reward_gap = earned - solution.verdicts.expected_reward
        value_gap = abs(exact.value - solution.verdicts.value)
        assert max(reward_gap, value_gap) <= solution.error + 1e-9
        is_beyond_the_value.append(reward_gap > 2 * value_gap + 0.01)
    assert any(is_beyond_the_value)


@pytest.mark.parametrize("seed", [3, 43])
def test_the_curve_error_covers_every_point_of_a_poor_search(starved_search, monkeypatch, seed):
    monkeypatch.setattr(planner, "_MIN_WIDTH", 2)
    plain = random_reach(seed, steps=6, headings=3)
    solution = solve(ExactReach(plain).game)
    for moves in range(1, 7):
        gaps = (
            ExactReach(plain, hidden_for=moves).value - solution.hidden_for[moves],
            ExactReach(plain, shown_by=moves).value - solution.shown_by[moves],
        )
        assert -1e-9 <= min(gaps) <= max(gaps) <= solution.curve_error + 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_a_long_game_ends_far_closer_to_any_goal_than_the_grid_can_tell(seed):
    at = np.random.default_rng(seed).uniform(-0.3, 0.3, 2).tolist()
    plain = random_reach(seed, steps=12, headings=16) | {
        "share": 0.6,
        "start": [0, 0],
        "bounds": {"x": [-0.5, 0.5], "y": [-0.5, 0.5]},
        "speed": 0.1,
        "goals": {"goal": {"at": at, "value": 0, "falloff": 1}},
        "types": {"only": {"prior": 1}},
    }
    cell = 1 / 30
    assert -solve(game_from_plain(plain, "a game")).verdicts.expected_reward < cell / 500


def test_verdicts_and_advice_are_withheld_where_hiding_costs_less_than_the_error(starved_search):
    solution = solve(load_game("reach").replace(steps=18))
    assert 0 <= solution.hidden_for[0] - solution.hidden_for[-1] < solution.curve_error
    verdicts = solution.verdicts
    assert {verdicts.rationally_opaque, verdicts.fully_opaque, verdicts.optimal_policies} == {None}
    assert solution.advice.kind is None
    assert "error could overturn" in solution.summary
    assert "earns about " in solution.summary


@pytest.mark.slow
def test_a_smaller_tolerance_refines_the_answer():
    game = load_game("reach").replace(steps=9)
    assert (
        solve(game.replace(tolerance=0.04)).error <= 0.04 < solve(game.replace(tolerance=1)).error
    )
