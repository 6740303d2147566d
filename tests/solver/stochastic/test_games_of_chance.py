import itertools
import json
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import (
    Human,
    HumanModel,
    Learner,
    Outcome,
    RobotType,
    load_game,
)
from opaque_ros.solver import PolicyTable, classify, crossover, limits, solve
from tests.games.small_games import Scripted
from tests.solver.brute_force import BruteForce
from tests.support.random_games import random_game, random_ruled_game

seeds = st.integers(0, 2**32)
any_game = st.builds(
    random_ruled_game, seeds, st.sampled_from(HumanModel), st.integers(2, 3), st.booleans()
)


def handover(parts=4, steps=8, human="bayesian"):
    return load_game("handover").replace(start=parts, steps=steps, human=Human(human))


@pytest.mark.parametrize(
    ("setting", "value", "reward", "bits"),
    [
        ((2, 6, "bayesian"), -1.9, -1.9, 0.397313),
        ((4, 8, "bayesian"), -3.55555495, -3.55555495, 1),
        ((6, 10, "bayesian"), -5.1111107, -5.1111107, 1),
        ((4, 8, "likelihood"), -3.582168195, -4.02, 0.773534),
    ],
)
def test_the_handover_has_its_known_answers(setting, value, reward, bits):
    solution = solve(handover(*setting))
    assert (solution.verdicts.value, solution.verdicts.expected_reward) == pytest.approx(
        (value, reward), abs=1e-9
    )
    assert solution.bits_revealed == pytest.approx(bits, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("model", [model.value for model in HumanModel])
@settings(max_examples=30)
@given(
    seed=seeds,
    types=st.integers(2, 3),
    chance=st.sampled_from([True, True, False]),
    transparent=st.booleans(),
)
def test_verdicts_and_bits_are_those_of_trying_every_policy(
    model, seed, types, chance, transparent
):
    game = random_ruled_game(seed, model, types, chance)
    solution, slow = solve(game, transparent=transparent), BruteForce(game, transparent)
    assert vars(solution.verdicts) == pytest.approx(slow.verdicts(), abs=1e-10)
    assert solution.bits_revealed == pytest.approx(slow.bits_revealed(), abs=1e-9)


@pytest.mark.slow
@settings(max_examples=25)
@given(game=any_game, transparent=st.booleans())
def test_a_stored_table_takes_the_first_optimal_joint_action_however_play_turns_out(
    game, transparent
):
    table = PolicyTable.from_json(solve(game, transparent=transparent).table.to_json(), "table")
    slow, seen = BruteForce(game, transparent), set()
    layer = {slow.start: table.start}
    for step in range(game.steps):
        following = {}
        for node, situation in layer.items():
            assert table.is_over(situation) == slow.is_over(step, node[0])
            if table.is_over(situation):
                continue
            seen.add(situation)
            human, assigned = slow.best(step, node)[1][0]
            assert (
                table.human_action(situation),
                *(table.robot_action(situation, t) for t in game.types),
            ) == (
                human,
                *assigned,
            )
            for name, human in itertools.product(game.types, table.human_can(situation)):
                for robot in table.robot_can(situation, name):
                    for outcome in table.outcomes(situation, human, robot, name):
                        state, belief = slow.after(node, human, assigned, robot, outcome[1:])
                        after = following[state, belief] = table.after(
                            situation, human, robot, outcome
                        )
                        assert (after.state, after.belief) == (state, tuple(map(float, belief)))
        layer = following
    assert set(table) == seen


@pytest.mark.slow
@settings(max_examples=25)
@given(
    seed=seeds,
    model=st.sampled_from(HumanModel),
    types=st.integers(2, 4),
    transparent=st.booleans(),
)
def test_with_every_outcome_certain_the_rules_are_the_papers(seed, model, types, transparent):
    plain = random_game(seed, model, types)
    ruled = type("NeverOver", (type(plain),), {"over": lambda self, state: False})(
        **{key: getattr(plain, key) for key in plain.__dataclass_fields__}
    )
    one, other = solve(plain, transparent=transparent), solve(ruled, transparent=transparent)
    assert vars(other.verdicts) == pytest.approx(vars(one.verdicts), abs=1e-10)
    assert other.bits_revealed == pytest.approx(one.bits_revealed, abs=1e-9)
    assert one.bits_revealed == pytest.approx(
        BruteForce(plain, transparent).bits_revealed(), abs=1e-9
    )


def test_every_length_and_every_start_is_as_solved_alone():
    game = handover(human="likelihood")
    for length in crossover(game, 4).lengths:
        assert length.verdicts == solve(game.replace(steps=length.steps)).verdicts
    for start in classify(game, [0.3]):
        alone = solve(game.replace(start=start.state).with_prior(0.3))
        assert (start.verdicts, start.bits_revealed) == (alone.verdicts, alone.bits_revealed)


@pytest.mark.parametrize(("flip", "fully"), [(False, True), (True, False)])
def test_types_that_part_are_fully_opaque_if_every_human_ends_with_one_distribution(flip, fully):
    """The first move shows the type in the state alone.

    The second shifts the belief up or down by chance.
    """

    def script(state, human, robot_type):
        if state == 0:
            return [(1, robot_type, 0)]
        telling = 0.25 if flip and (state, human) == ("other", "right") else 0.5
        return (
            [(telling, "tell", 0), (1 - telling, "keep", 0)]
            if state in ("one", "other")
            else [(1, "end", 0)]
        )

    class Telling(Scripted):
        def robot_can(self, state, robot_type):
            return ["go"] if state != "tell" else ["wave"]

    class Impressed(Learner):
        def update(self, belief, seen):
            return (1, 3) if seen.action == "wave" else belief

    types = tuple(RobotType(name, 0.5, ("go", "wave")) for name in ("one", "other"))
    verdicts = solve(
        Telling(script=script, steps=3, robot_types=types, human=Human(Impressed()))
    ).verdicts
    assert (verdicts.rationally_opaque, verdicts.fully_opaque) == (True, fully)


def test_a_verdict_past_its_limit_is_none_and_the_rest_stand(monkeypatch):
    for name in ("SEARCH_PER_START", "HISTORIES"):
        monkeypatch.setattr(limits, name, limits.Limit(1, "trials", ""))
    solution = solve(handover(human="likelihood"))
    assert (solution.verdicts.expected_reward, solution.verdicts.optimal_policies) == (-4.02, None)
    assert solution.bits_revealed is None
    assert PolicyTable.from_json(solution.table.to_json(), "table").verdicts == solution.verdicts


def test_a_game_whose_beliefs_multiply_is_refused(monkeypatch):
    monkeypatch.setattr(
        limits, "UPDATES", limits.Limit(500, "updates of a belief", "reduce the steps")
    )
    with pytest.raises(TooLarge, match="updates of a belief"):
        solve(handover(20, 40))


def test_a_table_draws_by_the_types_own_chances_and_ends_early():
    table, rng = solve(handover(2, 6)).table, random.Random(0)
    drawn = Counter(
        table.draw(table.start, "receive", "hand", "clumsy", rng).state for _ in range(2000)
    )
    assert drawn[0] / 2000 == pytest.approx(0.2, abs=0.03)
    done = table.after(table.start, "receive", "hand", Outcome(0.2, 0, -1))
    assert table.is_over(done)
    assert done.belief == (2 / 11, 9 / 11)
    with pytest.raises(InputError, match="over after 1 steps"):
        table.human_action(done)
    with pytest.raises(InputError, match="several outcomes"):
        table.after(table.start, "receive", "hand")
    with pytest.raises(InputError, match="no type of robot can take 'hand'"):
        table.after(table.after(table.start, "fetch", "wait"), "receive", "hand")


def test_a_stored_table_with_an_illegal_move_is_refused():
    table = json.loads(solve(handover(2, 6)).table.to_json())
    assert table["version"] == 2
    next(row for row in table["rows"] if row["state"] == 1)["robot"]["deft"] = "hand"
    with pytest.raises(InputError, match="gives 'hand' to a player who has only wait"):
        PolicyTable.from_json(json.dumps(table), "table.json")


def test_a_game_that_is_over_at_its_start_earns_its_final_reward():
    class Finished(Scripted):
        def over(self, state):
            return True

        def final_reward(self, state):
            return 3

    solution = solve(Finished(script=None), transparent=True)
    assert (solution.verdicts.value, solution.verdicts.fully_opaque, solution.bits_revealed) == (
        3,
        True,
        0,
    )
    assert (len(solution.table), solution.rollout("one").reward, solution.trade_off().ceiling) == (
        0,
        3,
        3,
    )
