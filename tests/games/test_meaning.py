"""Games whose answer would mean nothing, or would hang on the order of a list or on rounding."""

from dataclasses import dataclass

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, Learner, RobotType, load_game
from opaque_ros.games.builtin.grid import RewardRule
from opaque_ros.games.builtin.tower import FallibleTower
from opaque_ros.solver import PolicyTable, classify, solve, sweep

TOWER, LINE, HANDOVER = map(load_game, ("tower", "line", "handover"))
SIDEWAYS = RobotType("tall", 0.5, ("red", "blue")), RobotType("wide", 0.5, ("red", "yellow"))


@dataclass(frozen=True, kw_only=True)
class Slider(Game):
    stride: float
    digits: int = 99

    def move(self, state, human, robot):
        return "at", round(state[1] + self.stride * (robot == "push"), self.digits)

    def reward(self, state, human, robot):
        return 0

    def final_reward(self, state):
        return float(state[1] >= 0.9)


def slider(**numbers):
    types = (RobotType("only", 1, ("rest", "push")),)
    return Slider(
        steps=3, start=("at", 0.0), human_actions=("watch",), robot_types=types, **numbers
    )


def slippery(fails):
    types = tuple(RobotType(name, 1 / len(fails), ("red", "blue")) for name in fails)
    return FallibleTower(
        steps=2, blocks=TOWER.blocks, rewards=TOWER.rewards, robot_types=types, fails=fails
    )


def test_a_state_that_rounding_has_shifted_is_refused_until_the_game_rounds_it():
    with pytest.raises(InputError, match=r"0\.8999999999999999 differs from 0\.9 .* round\(x, 9\)"):
        solve(slider(stride=0.3))
    assert solve(slider(stride=0.3, digits=9)).verdicts.value == 1
    assert solve(slider(stride=2**-0.5)).verdicts.value == 1


def test_a_stored_table_opens_whatever_its_states_and_its_human():
    text = solve(slider(stride=0.3, digits=9)).table.to_json()
    assert (
        PolicyTable.from_json(text.replace("0.6", "0.6000000000000001"), "table").verdicts.value
        == 1
    )
    unpaid = solve(LINE).table.to_json().replace('"at": {"x": 2.0}', '"at": {"x": 1.95}')
    assert PolicyTable.from_json(unpaid, "table").game.final_rewards[1].at == {"x": 1.95}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (RewardRule(5, at={"x": 1.25}), r"x at 1\.25.* steps of 0\.1"),
        (RewardRule(5, at={"x": 3}), "from 0 to 2"),
        (RewardRule(5, min={"x": 1.21}, max={"x": 1.29}), "no state meets"),
        (RewardRule(5, above={"x": 2}), "no state meets"),
        (RewardRule(5, min={"x": 1.95}), "earlier ones apply"),
    ],
)
@pytest.mark.parametrize("key", ["rewards", "final_rewards"])
def test_a_reward_that_no_state_pays_is_refused(key, rule, message):
    with pytest.raises(InputError, match=rf"reward\[2\] is never paid.*{message}"):
        solve(LINE.replace(**{key: (*LINE.final_rewards, rule)}))


@pytest.mark.parametrize("model", ["incremental", "bounded-memory"])
@pytest.mark.parametrize(
    "game",
    [
        HANDOVER,
        HANDOVER.replace(ranked_types=("clumsy", "deft")),
        slippery({"shaky": {"blue": 0.5}, "steady": {}}),
        TOWER.replace(ranked_types=("capable", "confused")),
    ],
)
def test_a_human_who_could_only_lose_faith_in_a_type_is_refused(game, model):
    with pytest.raises(InputError, match="would lose faith in it whatever it did"):
        solve(game.replace(human=Human(model, 0.2)))


def test_a_human_who_goes_by_the_ranking_is_refused_until_there_is_one():
    class Hopeful(Learner):
        def update(self, belief, seen):
            return [index == seen.ranking[-1] for index in range(len(belief))]

    for human in (TOWER.human, Human(Hopeful())):
        game = TOWER.replace(robot_types=SIDEWAYS, human=human)
        with pytest.raises(InputError, match=r"ranking: \[tall, wide\]"):
            solve(game)
        assert solve(game.replace(ranked_types=("wide", "tall"))).verdicts.value > 0


def test_one_prior_goes_to_the_most_capable_type_wherever_it_is_listed():
    for game in (HANDOVER, slippery({"clumsy": {"blue": 0.5}, "deft": {"blue": 0.1}})):
        for types in (game.robot_types, game.robot_types[::-1]):
            given = game.replace(robot_types=types).with_prior(0.9)
            assert given.prior[given.types.index("deft")] == 0.9


def test_one_prior_is_refused_where_nothing_says_whose_it_is():
    crossed = slippery({"one": {"blue": 0.5}, "other": {"red": 0.5}})
    for game in (TOWER.replace(robot_types=SIDEWAYS, human=Human()), crossed):
        for ask in (
            lambda game: game.with_prior(0.9),
            classify,
            lambda game: list(sweep(game, priors=[0.9])),
        ):
            with pytest.raises(InputError, match="from the least capable to the most"):
                ask(game)
        assert game.with_prior(0.9, 0.1).prior == (0.9, 0.1)
        assert [count.human for count in sweep(game, lengths=[2])] == [Human()]
