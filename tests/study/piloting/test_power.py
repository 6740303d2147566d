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
from opaque_ros.people.built_in import Copier, Uniform
from opaque_ros.people.population import Population
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.piloting.power import GameSampler, StudySimulator
from opaque_ros.study.session.players import PlayerKind
from opaque_ros.study.session.rehearsal import rehearse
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

    simulated = StudySimulator(plan, contrary, 30).power(range(100), 0.05).means["robot_type"]
    assert fmean(simulated.values()) == pytest.approx(planned, abs=0.2)

    rehearse(log, plan, 30, [PlayerKind.of(contrary)], seed=0)
    participants = Study(log).roster.participants.values()
    rewards = [played.reward for person in participants for _, _, played in person.plays()]
    assert fmean(rewards) == pytest.approx(planned, abs=2)


def paired_t_test_power(tables, participants):
    """Return the power for the towers' design, from the noncentral t distribution."""
    rng, mean_rewards = random.Random(0), {}
    for name, table in tables.items():
        starts = [GameInPlay.begin(table, robot_type) for robot_type in table.game.types * 2]
        samplers = [GameSampler(start, PUBLISHED_COPIER) for start in starts]
        rewards = [[sampler.draw_reward(rng) for sampler in samplers] for _ in range(50_000)]
        mean_rewards[name] = np.mean(rewards, axis=1)
    differences = mean_rewards["transparent"] - mean_rewards["opaque"]
    noncentrality = differences.mean() / differences.std() * np.sqrt(participants)
    df = participants - 1
    return stats.nct.sf(stats.t.isf(0.025, df), df, noncentrality)


@pytest.mark.slow
def test_simulated_studies_earn_the_known_rewards_and_have_the_t_tests_power(plans, tables):
    curve = StudySimulator(plans["towers"], PUBLISHED, 40).power(range(400), 0.05)
    known = {"opaque": 9.015695, "transparent": 10.557641}
    assert curve.means["policy"] == pytest.approx(known, abs=0.1)
    assert curve.power["policy"][-1] == pytest.approx(paired_t_test_power(tables, 40), abs=0.07)
    assert curve.participants_needed("policy", 0.3) in (20, 24, 28)
    assert curve.participants_needed("policy", 0.8) is None


@pytest.mark.slow
def test_with_no_true_effect_the_false_positive_rate_is_alpha(tmp_path):
    plan = plan_of(
        tmp_path,
        "tasks: {tower: {game: tower, text: '{told}'}}",
        "policies: {one: {kind: opaque}, same: {kind: opaque}, again: {kind: opaque}}",
        "factors: {told: {between: true, texts: {this: This, that: That}}}",
    )
    individuals = [dataclasses.replace(PUBLISHED_COPIER, after_miss=value) for value in (0.3, 0.9)]
    population = Population(PUBLISHED_COPIER, individuals=tuple(individuals))
    curve = StudySimulator(plan, population, 24).power(range(300), 0.1)
    assert fmean(power[-1] for power in curve.power.values()) == pytest.approx(0.1, abs=0.02)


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
        return StudySimulator(plan, population, 32).power(range(150), 0.05).power["policy"][-1]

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
    in_points = StudySimulator(plan, PUBLISHED, 8).power(range(50), 0.05)
    scaled = StudySimulator(plan, PUBLISHED, 8, scaled=True).power(range(50), 0.05)
    assert in_points.power["task"][-1] > 0.9
    assert scaled.power["task"][-1] < 0.2


@pytest.mark.parametrize(
    ("protocol", "participants", "message"),
    [("trust", 40, "cannot speak for ratings"), ("towers", 1, "fewer than 2 participants")],
)
def test_a_study_that_has_no_test_of_reward_is_refused(plans, protocol, participants, message):
    with pytest.raises(InputError, match=message):
        StudySimulator(plans[protocol], Population(Uniform()), participants)
