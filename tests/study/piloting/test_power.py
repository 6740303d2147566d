import dataclasses
import random
from collections import Counter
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
from opaque_ros.study.piloting.power import Studies
from opaque_ros.study.session.players import PlayerKind, player_kinds
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.session.study import Study
from opaque_ros.trial.game_in_play import GameInPlay

PUBLISHED = Copier(
    {"red": 50 / 104, "green": 8 / 104, "blue": 11 / 104, "yellow": 35 / 104}, 134 / 136, 59 / 72
)


def plays_of(log, plan, count, people):
    rehearse(log, plan, count, people, seed=0)
    participants = Study(log).roster.participants
    return list(participants), [
        (play, done) for each in participants.values() for _, play, done in each.plays()
    ]


def own_plan(tmp_path, text):
    head = (
        "version: 1\ntitle: Mine\nseed: 1\ntexts: {consent: Agreed., instructions: Play., debrief: "
        "Thanks.}\n"
    )
    (tmp_path / "mine.yaml").write_text(head + text)
    return load_plan(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("kind", ["copier", "believer", "uniform"])
def test_blind_people_move_alike_whichever_table_lies_behind_the_same_moves(plans, kind):
    (people,), _ = player_kinds(kind, plans["towers"])

    def played(table, seed):
        player, game = people.player(random.Random(seed)), GameInPlay.begin(table, "capable")
        for robot in ("red", "yellow", "red"):
            game = game.after(player.move(game), robot)
        return game.moves, player.belief(game), player.expects(table, [3.0, 5.0])

    opaque, transparent = plans["towers"].policy_tables.values()
    assert [played(opaque, seed) for seed in range(20)] == [
        played(transparent, seed) for seed in range(20)
    ]


def test_those_who_know_the_policy_are_named_so_and_open_by_it(log, plans):
    names, plays = plays_of(log, plans["towers"], 1, player_kinds("Rational", plans["towers"])[0])
    assert names == ["simulated-rational-knows-policy-1"]
    assert len({(play.algorithm, done.moves[0].human) for play, done in plays}) == 2
    assert len(Counter(done.moves[0].human for _, done in plays)) == 2


def test_a_planned_table_is_played_in_a_study_and_earns_what_was_planned(log, tmp_path):
    contrary = Copier({"blue": 1.0}, 0.0, 1.0)
    table = plan_for(load_game("tower"), contrary)
    (tmp_path / "planned.json").write_text(table.to_json())
    plan = own_plan(
        tmp_path,
        "tasks: {tower: {game: tower}}\npolicies: {planned: {kind: table, tables: [planned.json]}}",
    )
    _, plays = plays_of(log, plan, 30, [PlayerKind.of(Population(contrary))])
    simulated = Studies(plan, Population(contrary), 30).power(range(100), 0.05).means["robot_type"]
    assert fmean(simulated.values()) == pytest.approx(table.verdicts.expected_reward, abs=0.2)
    assert fmean(done.reward for _, done in plays) == pytest.approx(
        table.verdicts.expected_reward, abs=2
    )


def test_simulated_studies_earn_the_known_rewards_and_find_them_as_often_as_the_t_test_should(
    plans,
):
    studies = Studies(plans["towers"], Population(PUBLISHED), 40)
    curve = studies.power(range(400), 0.05)
    assert curve.means["policy"] == pytest.approx(
        {"opaque": 9.015695, "transparent": 10.557641}, abs=0.1
    )

    signs = np.array([{"opaque": -1, "transparent": 1}[play.algorithm] for play in studies._plays])
    gaps = (
        np.array([studies._rewards(random.Random(seed)) * signs / 4 for seed in range(100)])
        .reshape(-1, 8)
        .sum(axis=1)
    )
    expected = stats.nct.sf(stats.t.isf(0.025, 39), 39, gaps.mean() / gaps.std() * np.sqrt(40))
    assert curve.power["policy"][-1] == pytest.approx(expected, abs=0.07)
    assert curve.needed("policy", 0.3) in (20, 24, 28)
    assert curve.needed("policy", 0.8) is None


def test_with_no_true_effect_false_alarms_come_at_the_test_s_level(tmp_path):
    plan = own_plan(
        tmp_path,
        "tasks: {tower: {game: tower, text: '{told}'}}\n"
        "policies: {one: {kind: opaque}, same: {kind: opaque}, again: {kind: opaque}}\n"
        "factors: {told: {between: true, texts: {this: This, that: That}}}",
    )
    people = Population(
        PUBLISHED,
        individuals=tuple(dataclasses.replace(PUBLISHED, after_miss=p) for p in (0.3, 0.9)),
    )
    curve = Studies(plan, people, 24).power(range(300), 0.1)
    assert fmean(power[-1] for power in curve.power.values()) == pytest.approx(0.1, abs=0.02)


def test_people_who_differ_lower_the_power_between_participants(tmp_path):
    plan = own_plan(
        tmp_path,
        "tasks: {tower: {game: tower}}\nrepeats: 4\n"
        "factors: {policy: {between: true}, robot_type: {levels: [capable]}}\n"
        "policies: {opaque: {kind: opaque}, transparent: {kind: transparent}}",
    )
    alike = Population(Copier({"red": 0.5, "yellow": 0.5}, 0.8, 0.8))
    mixed = dataclasses.replace(
        alike, individuals=tuple(Copier(alike.people.opening, p, p) for p in (0.6, 1.0))
    )
    powers = [
        Studies(plan, each, 32).power(range(150), 0.05).power["policy"][-1]
        for each in (alike, mixed)
    ]
    assert powers[0] > powers[1] + 0.1


def test_higher_stakes_are_an_effect_in_points_and_none_once_scaled(tmp_path):
    tower = shipped_path("config", "games", "tower.yaml").read_text()
    (tmp_path / "rich.yaml").write_text(
        tower.replace("5, mismatch: -5, large: 1", "50, mismatch: -50, large: 10")
    )
    plan = own_plan(
        tmp_path,
        "tasks: {poor: {game: tower}, rich: {game: rich.yaml}}\npolicies: {one: {kind: opaque}}",
    )
    points, scaled = (
        Studies(plan, Population(PUBLISHED), 8, scaled=each) for each in (False, True)
    )
    assert points.power(range(50), 0.05).power["task"][-1] > 0.9
    assert scaled.power(range(50), 0.05).power["task"][-1] < 0.2


def test_what_has_no_test_is_refused(plans):
    with pytest.raises(InputError, match="cannot speak for ratings"):
        Studies(plans["trust"], Population(Uniform()), 40)
    with pytest.raises(InputError, match="fewer than 2 participants"):
        Studies(plans["towers"], Population(Uniform()), 1)
