from dataclasses import dataclass
from pathlib import Path

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Bonus, Human, HumanModel, RobotType, Transparency, load_game
from tests.games.small_games import Counter


def ranked(**actions):
    game = Counter(
        robot_types=tuple(
            RobotType(name, 1 / len(actions), tuple(letters)) for name, letters in actions.items()
        )
    )
    return [game.types[index] for index in game.ranking]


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


@pytest.mark.parametrize(
    ("ranking", "message"), [(("slow",), "list each"), (("slow", "fast"), "unknown type")]
)
def test_a_stated_ranking_overrules_the_actions_and_must_name_every_type(ranking, message):
    assert Counter(ranked_types=("quick", "slow")).ranking == (1, 0)
    with pytest.raises(InputError, match=message):
        Counter(ranked_types=ranking)


def test_replace_takes_a_human_by_name_and_keeps_the_games_rate_and_limits():
    tower = load_game("tower")
    assert tower.replace(human="Bayesian").human.model is HumanModel.BAYESIAN
    assert tower.replace(human="bounded-memory").human == Human("bounded-memory", 0.5, (0.1, 0.9))
    assert tower.replace(rate=0.2).human == Human("incremental", 0.2, (0.1, 0.9))


def test_replace_takes_a_human_model_from_a_file():
    sceptic = Path(__file__).parents[2] / "examples" / "sceptic.py"
    assert load_game("tower").replace(human=f"{sceptic}:Sceptic").human.name == "Sceptic"


def test_replace_takes_the_baseline_and_the_prior_as_the_command_line_does():
    tower = load_game("tower")
    changed = tower.replace(weight=2, bonus="telling", prior=0.7)
    assert (changed.transparency, changed.prior) == (Transparency(2, Bonus.TELLING), (0.3, 0.7))
    assert tower.replace(prior=(0.9, 0.1)).prior == (0.9, 0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"human": "bayes"}, "did you mean 'bayesian'"),
        ({"human": "incremental"}, "needs a rate"),
        ({"bonus": "legible"}, "did you mean 'legibility'"),
        ({"step": 3}, "did you mean 'steps'"),
    ],
)
def test_replace_refuses_a_mistake_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        load_game("passing").replace(**changes)


def test_a_games_own_field_wins_over_an_option_of_the_same_name():
    @dataclass(frozen=True, kw_only=True)
    class Lifting(Counter):
        weight: float

    counter = Counter()
    game = Lifting(
        steps=1, start=0, human_actions=("go",), robot_types=counter.robot_types, weight=5
    )
    heavier = game.replace(weight=9)
    assert (heavier.weight, heavier.transparency.weight) == (9, 1)


def test_a_game_prints_its_length_its_human_and_each_players_actions():
    assert repr(load_game("tower")).splitlines() == [
        "TowerGame: 3 steps, incremental human at rate 0.5",
        "  human: red, green, blue, yellow",
        "  confused robot (prior 0.5): red, green",
        "  capable robot (prior 0.5): red, green, blue, yellow",
    ]
    assert repr(Counter()).startswith("Counter: 3 steps from 0, Bayesian human")
