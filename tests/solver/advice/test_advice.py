import functools
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.games import ChanceGame, Human, HumanModel, RobotType, load_game
from opaque_ros.solver import Timing, crossover, solve
from opaque_ros.solver.advice.crossover import Crossover
from opaque_ros.solver.advice.recommendation import AdviceReason
from opaque_ros.solver.advice.wording import describe_opacity
from tests.solver.brute_force import BruteForce, fraction
from tests.support.random_games import any_games, disguised

NOT_BAYESIAN = [model for model in HumanModel if model is not HumanModel.BAYESIAN]
STEP = {"wait": 0, "west": -1, "east": 1}


@dataclass(frozen=True, kw_only=True)
class Shelves(ChanceGame):
    """The robot's type is its shelf, `far` steps away.

    The person earns `help` by getting `walk` steps towards it.
    """

    far: int = 1
    walk: int = 2
    help: float = 4.0
    rounds: int = 4

    def outcomes(self, state, human, robot, robot_type):
        done, arm, person = state[0] + 1, state[1] + STEP[robot], state[2] + STEP[human]
        side = STEP[robot_type]
        prize = 3 * (arm == self.far * side) + self.help * (person == self.walk * side)
        return [(1, (done, arm, person), prize if done == self.rounds else 0)]

    def over(self, state):
        return state[0] == self.rounds


def shelves(steps=4, actions=tuple(STEP), **numbers):
    types = tuple(RobotType(name, 0.5, actions) for name in ("west", "east"))
    return Shelves(
        steps=steps, start=(0, 0, 0), human_actions=tuple(STEP), robot_types=types, **numbers
    )


def summary(game):
    return solve(game).summary


def slow_range(game):
    """The least and the most that the team earns, trying every optimal joint action after every
    history.
    """
    slow = BruteForce(game)

    @functools.cache
    def earned(extreme, step, node, weights):
        if slow.is_over(step, node[0]):
            return sum(weights) * fraction(game.final_reward(node[0]))
        totals = []
        for human, assigned in slow.best(step, node)[1]:
            seen = defaultdict(lambda: [0] * len(weights))
            for i in (i for i, weight in enumerate(weights) if weight):
                for chance, (_, reward), next_node in slow.transitions(node, human, assigned, i):
                    seen[assigned[i], reward, next_node][i] += weights[i] * chance
            totals.append(
                sum(
                    sum(joint) * fraction(reward)
                    + earned(extreme, step + 1, next_node, tuple(joint))
                    for (_, reward, next_node), joint in seen.items()
                )
            )
        return extreme(totals)

    return [float(earned(extreme, 0, slow.start, slow.prior)) for extreme in (min, max)]


@pytest.mark.slow
@settings(max_examples=60)
@given(game=any_games(st.sampled_from(HumanModel)), seed=st.integers(0, 2**32))
def test_the_advice_and_its_words_depend_on_no_order_and_no_name(game, seed):
    one, other = solve(game), solve(disguised(game, seed))
    words = one.summary
    assert other.advice.kind == one.advice.kind
    assert other.summary == words
    assert 2 <= len(re.findall(r"\.(?: [A-Z]|$)", words)) <= 3


@pytest.mark.parametrize(("name", "rate"), [("example", 0.1), ("line", 0.5)])
def test_the_papers_games_get_one_advice_at_each_length_in_any_order(name, rate):
    game = load_game(name).replace(human=Human("incremental", rate))
    assert (
        len(
            {
                crossover(variant, 7).summary()
                for variant in (game, disguised(game, 1), disguised(game, 2))
            }
        )
        == 1
    )


def test_the_order_of_a_towers_blocks_changes_its_baseline_and_not_the_advice():
    tower = load_game("tower").replace(steps=6)
    assert (
        len(
            {
                summary(tower.replace(blocks=blocks))
                for blocks in itertools.permutations(tower.blocks)
            }
        )
        == 1
    )


@pytest.mark.slow
@given(game=any_games(st.sampled_from(NOT_BAYESIAN)))
def test_the_range_over_eq_4s_ties_is_that_of_trying_them_all(game):
    assert list(solve(game).advice.eq4_rewards) == pytest.approx(slow_range(game), abs=1e-9)


def test_a_tie_that_changes_what_the_team_earns_is_reported():
    game = load_game("example").replace(steps=5)
    backwards = game.replace(
        human_moves=dict(reversed(game.human_moves.items())),
        robot_types=tuple(
            replace(robot, actions=robot.actions[::-1]) for robot in game.robot_types
        ),
    )
    assert [solve(variant).verdicts.expected_reward for variant in (game, backwards)] == [1, 0.8]
    assert summary(backwards) == summary(game)
    assert "tie in Eq. 4 earn from 0.8 to 1 " in summary(game)
    assert "tie" not in summary(load_game("tower")).split()


@pytest.mark.parametrize("steps", [5, 9])
@pytest.mark.parametrize("rate", [0.01, 0.2, 0.5])
def test_the_policy_that_is_advised_earns_what_is_claimed_and_beats_the_other(steps, rate):
    game = load_game("tower").replace(steps=steps, human=Human("incremental", rate, (0.1, 0.9)))
    advice = solve(game).advice
    hidden = solve(game, timing=Timing(hidden_for=steps)).verdicts.expected_reward
    baseline = advice.best_candidate.baseline
    advised = game.replace(**baseline._asdict()) if baseline else game
    tried = solve(advised, transparent=bool(baseline)).verdicts.expected_reward
    assert tried >= advice.best_candidate.rewards.low
    assert advice.kind == (
        "transparent" if advice.best_candidate.rewards.low > hidden else "opaque"
    )
    assert (advice.kind == "opaque") == (rate == 0.01)


@pytest.mark.parametrize(
    ("model", "rate", "prior", "steps"),
    [("incremental", 0.1, 0.5, 6), ("bounded-memory", 0.05, 0.7, 2)],
)
def test_a_slow_learner_is_not_advised_an_opaque_robot_that_the_towers_own_baseline_beats(
    model, rate, prior, steps
):
    solution = solve(
        load_game("tower").replace(steps=steps, human=Human(model, rate)).with_prior(prior)
    )
    assert solution.advice.kind == "transparent"
    assert (
        solution.advice.best_candidate.rewards.low
        >= solution.trade_off().best.expected_reward
        > solution.advice.hidden_reward
    )


@pytest.mark.parametrize(("walk", "move"), [(1, 3), (2, 2), (3, 1)])
def test_the_robot_shows_its_type_in_time_for_the_person_to_act(walk, move):
    game = shelves(walk=walk)
    assert (solve(game).advice.kind, solve(game).advice.deadline.move) == ("transparent", move)
    assert f"show its type by move {move}. The team then earns 7" in summary(game)
    assert "waiting one move longer costs 2." in summary(game)


@pytest.mark.parametrize(
    "game",
    [
        shelves(help=0),
        shelves(help=0, steps=9),
        shelves(help=0, far=3),
        shelves(walk=0),
        shelves(steps=1, rounds=1),
    ],
    ids=["last move", "early end", "nothing to earn", "nothing to do", "one move"],
)
def test_acting_apart_when_no_partner_can_use_it_is_no_reason_to_be_transparent(game):
    solution = solve(game)
    assert solution.verdicts.optimal_policies == "transparent"
    assert (solution.advice.kind, solution.advice.reason) == ("either", AdviceReason.NO_USE)


def test_what_a_robot_cannot_help_revealing_is_not_its_choice():
    handover, tower = load_game("handover"), load_game("tower").replace(human=Human())
    assert summary(shelves(actions=("east",))).startswith("There is nothing to choose")
    assert solve(handover.replace(start=2)).advice.kind == "opaque"
    assert "opaque" not in summary(handover.replace(start=2))
    apart = RobotType("small", 0.5, ("red", "green")), RobotType("large", 0.5, ("blue", "yellow"))
    assert solve(tower.replace(robot_types=apart)).advice.reason is AdviceReason.CANNOT_HIDE
    assert solve(handover.replace(start=1)).advice.reason is AdviceReason.NO_CHOICE


def test_advice_that_flips_back_is_spelt_out():
    *_, hiding, showing = crossover(load_game("tower").replace(human=Human()), 5).lengths
    pattern = hiding, hiding, showing, hiding, showing, showing
    flipping = Crossover(
        tuple(replace(length, steps=steps) for steps, length in enumerate(pattern, 1))
    )
    assert (
        flipping.summary(planned_steps=4)
        == "Transparency is first needed at 3 steps, but not in every longer game. For 1–2 or 4"
        " steps, keep the robot opaque. For 3 or 5–6 steps, make the robot transparent. This "
        "game has 4 steps: keep the robot opaque."
    )


def test_a_policy_whose_partner_overlooks_a_clue_is_not_said_to_hide_its_type():
    solution = solve(load_game("tower"))
    assert "nothing that the partner does" in describe_opacity(solution.verdicts, 0.0, "it")
    assert "overlooks 0.4 bits" in describe_opacity(solution.verdicts, 0.4, "it")
