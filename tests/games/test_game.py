import math
import random

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Bonus, Game, RobotType, Transparency, load_game
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.yaml_reader import read_yaml

DICE = np.random.default_rng(0)


class Counter(Game):
    def __init__(self, arrive=lambda state: state + 1, pay=0, **fields):
        types = (RobotType("slow", 0.5, ("a",)), RobotType("quick", 0.5, ("a", "b")))
        super().__init__(
            **{"steps": 3, "start": 0, "human_actions": ("go",), "robot_types": types, **fields}
        )
        self.arrive, self.pay = arrive, pay

    def move(self, state, human, robot):
        return self.arrive(state)

    def reward(self, state, human, robot):
        return self.pay


def ranked(**actions):
    game = Counter(
        robot_types=tuple(
            RobotType(name, 1 / len(actions), tuple(own)) for name, own in actions.items()
        )
    )
    return [game.types[place] for place in game.ranking]


def test_an_endless_game_is_explored_only_as_far_as_it_lasts():
    game = Counter()
    assert game.rules.states == [0, 1, 2, 3]
    assert game.replace(steps=1).rules.states == [0, 1]


@pytest.mark.parametrize("pay", [math.nan, math.inf, None, "1"])
def test_a_reward_that_is_no_number_is_refused_naming_the_move(pay):
    with pytest.raises(InputError, match="reward in state 0 for human 'go' and robot 'a'"):
        _ = Counter(pay=pay).rules


@pytest.mark.parametrize("state", [[1], frozenset(), (1, math.nan)])
def test_a_state_that_no_table_could_store_is_refused(state):
    with pytest.raises(InputError, match="a state must be"):
        _ = Counter(lambda _: state).rules


def test_a_game_whose_states_multiply_is_refused():
    class Histories(Counter):
        def move(self, state, human, robot):
            return f"{state}{human}{robot}"

    with pytest.raises(InputError, match="reduce the steps"):
        _ = Histories(steps=20, human_actions=tuple(map(str, range(100)))).rules


def test_types_are_ranked_by_what_they_can_do_then_as_listed():
    assert ranked(expert="abc", novice="a", middling="ab") == ["novice", "middling", "expert"]
    assert ranked(left="ab", right="bc") == ["left", "right"]
    assert ranked(capable="a", confused="ab") == ["confused", "capable"]


def test_a_single_prior_is_the_belief_in_the_more_capable_type():
    tower = load_game("tower")
    assert tower.with_prior(0.7).prior == (0.3, 0.7)
    assert tower.replace(robot_types=tower.robot_types[::-1]).with_prior(0.7).prior == (0.7, 0.3)


def test_the_distance_bonus_needs_two_types():
    alone = Counter(robot_types=(RobotType("only", 1, ("a",)),))
    assert alone.bonus is Bonus.LEGIBILITY
    with pytest.raises(InputError, match="needs two types"):
        alone.replace(transparency=Transparency(1, Bonus.DISTANCE))


def test_grid_moves_add_up_before_they_are_clipped():
    line = load_game("line")
    assert line.move((0.0,), "left", "right") == (0.0,)
    assert line.move((0.1,), "right", "right") == (0.3,)
    assert line.move((1.9,), "right", "right") == (2.0,)


def test_a_grid_pays_the_first_rule_that_applies_on_arrival():
    passing = load_game("passing")
    assert [passing.reward((1, y), "forward", "forward") for y in (-2, -1, 0, 4, 5)] == [
        -20,
        3,
        -100,
        13,
        -20,
    ]


def test_an_axis_without_a_step_fits_any_start():
    parking = load_game("parking").replace(start=(0, 0.1))
    assert parking.move(parking.start, "left", "forward") == (1.0, 0.3)


def test_a_grid_refuses_code_that_it_would_ignore():
    with pytest.raises(InputError, match="subclass Game"):
        type("Mine", (GridGame,), {"reward": lambda *_: 1})


@pytest.mark.parametrize(
    "draw",
    [
        lambda: random.random() < 1e-9,
        lambda: np.random.random() < 1e-9,  # noqa: NPY002
        lambda: DICE.random() < 1e-9,
        lambda: random.SystemRandom().random(),
    ],
    ids=["shared", "numpy's shared", "the file's own", "unseen"],
)
def test_a_move_that_draws_random_numbers_is_pointed_to_games_of_chance(draw):
    with pytest.raises(InputError, match="subclass ChanceGame"):
        _ = Counter(lambda state: state + draw()).rules


def test_numbers_that_are_seeded_by_the_state_are_no_draw():
    assert len(Counter(lambda state: random.Random(state).randrange(100)).rules.states) > 1


@pytest.mark.parametrize(
    ("ranking", "message"), [(("slow",), "list each"), (("slow", "fast"), "unknown type")]
)
def test_a_stated_ranking_overrules_the_actions_and_must_name_every_type(ranking, message):
    assert Counter(ranked_types=("quick", "slow")).ranking == (1, 0)
    with pytest.raises(InputError, match=message):
        Counter(ranked_types=ranking)


def test_a_failed_grasp_stacks_nothing_and_is_seen():
    plain = read_yaml(shipped_path("config", "games", "tower.yaml"))
    plain["types"]["capable"]["fails"] = {"Blue": "0.25"}
    tower = game_from_plain(plain, "tower")
    assert tower.outcomes(None, "blue", "blue", "capable") == [
        (0.75, None, 7),
        (0.25, "dropped", -4),
    ]
    for fails, message in (
        ({"blue": "1.5"}, "fails.blue must be from 0 to 1"),
        ({"pink": "0"}, "unknown block"),
    ):
        plain["types"]["capable"]["fails"] = fails
        with pytest.raises(InputError, match=message):
            game_from_plain(plain, "tower")
