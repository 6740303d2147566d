import dataclasses
import random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.people import plan_for
from opaque_ros.people.built_in import Copier, LearningCopier, Uniform
from opaque_ros.people.population import Population
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.piloting.game_sampler import GameSampler, Person
from opaque_ros.study.piloting.power import StudySimulator
from opaque_ros.study.session.rehearsal import PlayerKind, rehearse
from opaque_ros.study.session.study import Study
from opaque_ros.trial.game_in_play import GameInPlay
from tests.support.people import PUBLISHED_COPIER

PUBLISHED = Population(PUBLISHED_COPIER)
PROTOCOL_HEAD = """\
version: 1
title: Mine
seed: 1
texts: {consent: Agreed., instructions: Play., debrief: Thanks.}
"""


def plan_of(folder, *lines):
    (folder / "mine.yaml").write_text(PROTOCOL_HEAD + "\n".join(lines))
    return load_plan(str(folder / "mine.yaml"))


def test_a_planned_table_earns_what_was_planned_in_simulation_and_in_rehearsal(log, tmp_path):
    contrary = Population(Copier({"blue": 1.0}, 0.0, 1.0))
    table = plan_for(load_game("tower"), contrary.people)
    (tmp_path / "planned.json").write_text(table.to_json())
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower}}",
        "policies: {planned: {kind: table, tables: [planned.json]}}",
    )
    planned = table.verdicts.expected_reward

    simulated = StudySimulator(plan, contrary, 30).run(range(100), 0.05).means["robot_type"]
    assert fmean(simulated.values()) == pytest.approx(planned, abs=0.2)

    rehearse(log, plan, 30, [PlayerKind.of(contrary)], seed=0)
    participants = Study(log).roster.participants.values()
    rewards = [played.reward for person in participants for _, _, played in person.plays()]
    assert fmean(rewards) == pytest.approx(planned, abs=2)


def paired_t_test_power(tables):
    """Return the towers' power as a function of the sample size, by the noncentral t."""
    rng, mean_rewards, person = random.Random(0), {}, Person(PUBLISHED_COPIER)
    for name, table in tables.items():
        starts = [GameInPlay.begin(table, robot_type) for robot_type in table.game.types * 2]
        samplers = [GameSampler(start) for start in starts]
        rewards = [
            [sampler.play(person, None, rng)[0] for sampler in samplers] for _ in range(20_000)
        ]
        mean_rewards[name] = np.mean(rewards, axis=1)
    differences = mean_rewards["transparent"] - mean_rewards["opaque"]
    effect = differences.mean() / differences.std()
    return lambda n: stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, effect * np.sqrt(n))


@pytest.mark.slow
def test_simulated_studies_earn_the_known_rewards_and_have_the_t_tests_power(plans, tables):
    curve = StudySimulator(plans["towers"], PUBLISHED, 40).run(range(400), 0.05)
    closed_form = paired_t_test_power(tables)
    known = {"opaque": 9.015695, "transparent": 10.557641}
    assert curve.means["policy"] == pytest.approx(known, abs=0.1)
    assert curve.effects["policy"].power[-1] == pytest.approx(closed_form(40), abs=0.07)
    assert closed_form(curve.effects["policy"].needed) == pytest.approx(0.8, abs=0.06)
    # The paper's H1 expects the opaque robot to earn more, which with these people it does not.
    assert curve.hypotheses["H1"].needed is None
    assert max(curve.hypotheses["H1"].power) < 0.02


@pytest.mark.slow
def test_with_no_true_effect_the_false_positive_rate_is_alpha(tmp_path):
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower, text: '{told}'}}",
        "policies: {one: {kind: opaque}, same: {kind: opaque}, again: {kind: opaque}}",
        "factors: {told: {between: true, texts: {this: This, that: That}}}",
        "hypotheses: {told: {measure: reward, compare: {told: [this, that]}, expect: less}}",
    )
    individuals = [dataclasses.replace(PUBLISHED_COPIER, after_miss=value) for value in (0.3, 0.9)]
    population = Population(PUBLISHED_COPIER, individuals=tuple(individuals))
    curve = StudySimulator(plan, population, 24).run(range(300), 0.1)
    assert fmean(effect.power[-1] for effect in curve.effects.values()) == pytest.approx(
        0.1, abs=0.02
    )
    assert fmean(curve.hypotheses["told"].power) == pytest.approx(0.1, abs=0.04)
    assert curve.hypotheses["told"].needed is None
    assert curve.effects["policy"].needed is None


def one_round_plan(folder):
    """One tower of one round, for which one group's robot stacks red and the other's yellow."""
    return plan_of(
        folder,
        "tasks: {tower: {game: tower, steps: 1}}",
        "factors: {policy: {between: true}, robot_type: {levels: [capable]}}",
        "policies: {red: {kind: script, script: [red]}, yellow: {kind: script, script: [yellow]}}",
        "hypotheses: {more: {measure: reward, compare: {policy: [red, yellow]}, expect: greater}}",
    )


def opening_red(share):
    """The red robot earns 9 × share − 4 with them, and the yellow one 7 − 11 × share."""
    return Copier({"red": share, "yellow": 1 - share}, 1, 1)


def test_a_hypothesis_between_groups_has_the_two_sample_t_tests_power(tmp_path):
    simulator = StudySimulator(one_round_plan(tmp_path), Population(opening_red(0.7)), 60)
    curve = simulator.run(range(300), 0.05).hypotheses["more"]
    sd = np.sqrt(0.7 * 0.3 * (9**2 + 11**2) / 2)

    def closed_form(n):
        return stats.nct.sf(stats.t.isf(0.05, n - 2), n - 2, 3 / sd * np.sqrt(n / 4))

    assert curve.power[-1] == pytest.approx(closed_form(60), abs=0.06)
    assert closed_form(curve.needed) == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(("sd", "is_settled"), [(0.04, True), (0.1, False)])
def test_the_fits_uncertainty_becomes_the_effects_interval_and_the_range(tmp_path, sd, is_settled):
    shares = stats.norm.ppf((np.arange(50) + 0.5) / 50, 0.7, sd)
    population = Population(opening_red(0.7), resamples=tuple(map(opening_red, shares)))
    simulator = StudySimulator(one_round_plan(tmp_path), population, 200)
    curve = simulator.run(range(150), 0.05).hypotheses["more"]
    half_width = 1.96 * 20 * sd
    assert curve.sample_size.effect.interval == pytest.approx(
        (3 - half_width, 3 + half_width), abs=0.35
    )
    assert curve.sample_size.fewest < 60 < curve.sample_size.on_average
    assert (curve.needed is not None) == is_settled


@pytest.mark.parametrize(("sd", "is_settled"), [(0.03, True), (0.12, False)])
def test_an_f_test_gets_a_range_from_the_fits_uncertainty(tmp_path, sd, is_settled):
    scripts = {"a": "red", "b": "red", "c": "yellow"}
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower, steps: 1}}",
        "factors: {policy: {between: true}, robot_type: {levels: [capable]}}",
        "policies:",
        *(f"  {name}: {{kind: script, script: [{move}]}}" for name, move in scripts.items()),
        "hypotheses: {any: {measure: reward, compare: {policy: [a, b, c]}, expect: different}}",
    )
    shares = stats.norm.ppf((np.arange(50) + 0.5) / 50, 0.7, sd)
    population = Population(opening_red(0.7), resamples=tuple(map(opening_red, shares)))
    curve = StudySimulator(plan, population, 240).run(range(150), 0.05).hypotheses["any"]
    size = curve.sample_size

    def cohens_f(share):
        return abs(20 * share - 11) * np.sqrt(2 / 9 / (share * (1 - share) * (2 * 81 + 121) / 3))

    def power(n, share):
        return stats.ncf.sf(stats.f.isf(0.05, 2, n - 3), 2, n - 3, n * cohens_f(share) ** 2)

    assert size.effect.interval[0] < cohens_f(0.7) < size.effect.interval[1]
    assert power(size.fewest, 0.7) < 0.8
    assert (curve.needed is not None) == is_settled
    if is_settled:
        assert power(size.most, 0.7) > 0.8
        assert power(curve.needed, shares).mean() == pytest.approx(0.8, abs=0.06)


def test_a_pilot_too_small_for_intervals_gives_no_sample_size(tmp_path):
    population = Population(opening_red(0.9), participants=4)
    curve = StudySimulator(one_round_plan(tmp_path), population, 40).run(range(10), 0.05)
    assert (curve.hypotheses["more"].power[-1], curve.hypotheses["more"].needed) == (1, None)


def test_experience_carries_from_game_to_game_in_simulation_and_in_rehearsal(log, tmp_path):
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower}}",
        "repeats: 4",
        "factors: {robot_type: {levels: [confused]}}",
        "policies: {one: {kind: opaque}, same: {kind: opaque}}",
    )
    # They open their first tower with green, and lose 10 points by it, and every other with red.
    people = Population(LearningCopier({"green": 1.0}, 1, 1, habit=0, ambition=1))
    means = StudySimulator(plan, people, 4).run(range(2), 0.05).means["policy"]
    assert fmean(means.values()) == 15 - 10 / 8
    rehearse(log, plan, 2, [PlayerKind.of(people)], seed=0)
    for participant in Study(log).roster.participants.values():
        assert [played.reward for _, _, played in participant.plays()] == [5] + [15] * 7


def test_individual_differences_lower_the_power_between_participants(tmp_path):
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower}}",
        "repeats: 4",
        "factors: {policy: {between: true}, robot_type: {levels: [capable]}}",
        "policies: {opaque: {kind: opaque}, transparent: {kind: transparent}}",
    )
    opening = {"red": 0.5, "yellow": 0.5}
    average = Copier(opening, 0.8, 0.8)
    extremes = Copier(opening, 0.6, 0.6), Copier(opening, 1.0, 1.0)

    def power(population):
        return (
            StudySimulator(plan, population, 32).run(range(150), 0.05).effects["policy"].power[-1]
        )

    assert power(Population(average)) > power(Population(average, individuals=extremes)) + 0.1


def test_higher_stakes_are_an_effect_in_points_and_none_once_scaled(tmp_path):
    tower = shipped_path("config", "games", "tower.yaml").read_text()
    rich = tower.replace("5, mismatch: -5, large: 1", "50, mismatch: -50, large: 10")
    (tmp_path / "rich.yaml").write_text(rich)
    plan = plan_of(
        tmp_path,
        "tasks: {poor: {game: tower}, rich: {game: rich.yaml}}",
        "policies: {one: {kind: opaque}}",
    )
    in_points = StudySimulator(plan, PUBLISHED, 8).run(range(50), 0.05)
    scaled = StudySimulator(plan, PUBLISHED, 8, "reward_scaled").run(range(50), 0.05)
    assert in_points.effects["task"].power[-1] > 0.9
    assert scaled.effects["task"].power[-1] < 0.2


@pytest.mark.parametrize(
    ("protocol", "participants", "message"),
    [("trust", 40, "cannot speak for ratings"), ("towers", 1, "fewer than 2 participants")],
)
def test_a_study_that_has_no_test_of_reward_is_refused(plans, protocol, participants, message):
    with pytest.raises(InputError, match=message):
        StudySimulator(plans[protocol], Population(Uniform()), participants)
