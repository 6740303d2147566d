"""What each policy earns with its best partner, and the reason that a visitor is given."""

import itertools
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.cli.bench.playing import say_earnings
from opaque_ros.games import Human, Transparency, load_game
from opaque_ros.games.builtin.tower import TowerReward
from opaque_ros.people import plan_for
from opaque_ros.people.built_in import Copier
from opaque_ros.trial.earnings import compare_earnings, earnings_of, explain_earnings
from opaque_ros.trial.explanation import Aim
from opaque_ros.trial.game_in_play import GameInPlay
from tests.support.visited import both_tables, ending

JARGON = re.compile("opaque|transparent|policy|algorithm|belief|bonus|type", re.IGNORECASE)


BLOCKS = ("red", "yellow", "yellow")


@pytest.fixture(scope="module")
def pair():
    return both_tables()


def best_average(table):
    """What the best partner earns, by trying every block after every history."""
    game = table.game

    def best(plays):
        """`plays` has a prior and a game so far, for each type that is still possible."""
        if not plays or plays[0][1].over:
            return 0.0
        values = []
        for block in game.human_actions:
            moved = [(prior, play.after(block, play.proposed)) for prior, play in plays]
            value = sum(prior * play.moves[-1].gain for prior, play in moved)
            for robot in game.robot_actions:
                alike = [(prior, play) for prior, play in moved if play.moves[-1].robot == robot]
                value += best(alike)
            values.append(value)
        return max(values)

    starts = [GameInPlay.begin(table, name) for name in game.types]
    return best(list(zip(game.prior, starts, strict=True)))


def test_the_earnings_cover_both_types_and_do_not_depend_on_the_visitors_blocks(pair):
    told = ending(*pair, "capable", BLOCKS, "confused")
    assert told.played.gains == (5, -4, -4)
    hiding, showing = told.earnings
    assert (hiding.aim, hiding.average) == (Aim.HIDES, 15)
    assert [sum(tower.gains) for tower in hiding.playthroughs] == [15, 15]
    assert (showing.aim, showing.average) == (Aim.SHOWS, 13.5)
    assert [sum(tower.gains) for tower in showing.playthroughs] == [6, 21]
    assert ending(*pair[::-1], "confused", ["green"] * 3, "confused").earnings == told.earnings


def test_the_best_partner_is_not_the_tables_slow_learner():
    _, showing = both_tables(
        steps=8, human=Human("incremental", 0.01), transparency=Transparency(20)
    )
    assert earnings_of(showing).average == 43.5 > showing.verdicts.expected_reward


@settings(max_examples=25)
@given(
    rewards=st.builds(TowerReward, *[st.integers(-6, 9)] * 3),
    prior=st.sampled_from([0.2, 0.5, 0.9]),
    human=st.sampled_from([Human(), Human("incremental", 0.2)]),
    weight=st.sampled_from([0.1, 3]),
)
def test_no_partner_earns_more_and_the_words_follow_from_the_towers(rewards, prior, human, weight):
    game = load_game("tower")
    types = tuple(
        replace(robot_type, prior=probability)
        for robot_type, probability in zip(game.robot_types, (1 - prior, prior), strict=True)
    )
    tables = both_tables(
        rewards=rewards, robot_types=types, human=human, transparency=Transparency(weight)
    )
    for table in tables:
        earned = earnings_of(table)
        assert earned.average == pytest.approx(best_average(table))
        stacks = {tuple(played.robot for played in tower.rounds) for tower in earned.playthroughs}
        assert (earned.aim is Aim.HIDES) == (len(stacks) == 1)
    earnings = compare_earnings(tables)
    lead = round(earnings[-1].average - earnings[0].average, 6)
    moral = explain_earnings(earnings)
    hiding_wins = lead < 0 and earnings[0].aim is Aim.HIDES
    assert ("here hiding earns more" in moral) == hiding_wins
    assert moral.endswith("earns more.") == (lead != 0)


@pytest.mark.parametrize(
    ("changes", "moral"),
    [
        (
            {},
            (
                "3.5 points behind hiding. It wins back only 2 points afterwards, so here hiding "
                "earns more."
            ),
        ),
        ({"steps": 6}, "It wins back 5 points afterwards, so here showing earns more."),
        ({"steps": 1}, "No round is left, so here hiding earns more."),
        (
            {"steps": 3, "rewards": TowerReward(3.5, -3.5, 1), "transparency": Transparency(9)},
            "so here both earn the same.",
        ),
        (
            {"rewards": TowerReward(20, -20, 1), "transparency": Transparency(1)},
            "none of them shows what it can do.",
        ),
        ({"steps": 6, "human": Human()}, "but these do not."),
    ],
)
def test_the_moral_is_true_free_of_jargon_and_the_same_whichever_robot_was_met(changes, moral):
    tables = both_tables(**changes)
    blocks = ["blue"] * tables[0].game.steps
    endings = [
        ending(*order, robot_type, blocks, "capable")
        for order, robot_type in itertools.product((tables, tables[::-1]), ("confused", "capable"))
    ]
    assert len({told.moral for told in endings}) == 1
    assert endings[0].moral.endswith(moral)
    for told in endings:
        assert not JARGON.search(" ".join([told.moral, told.answer.summary, *told.answer.reasons]))


def test_a_planned_robot_that_reveals_itself_only_to_some_visitors_is_not_said_to_hide(pair):
    planned = plan_for(pair[0].game, Copier({"red": 1}, after_match=1, after_miss=0))
    told = ending(planned, pair[1], "capable", ["red"] * 3, "capable")
    assert (told.answer.algorithm, told.played.aim) == ("planned", Aim.SHOWS_LATER)
    assert told.answer.summary.endswith("so you could not tell.")
    assert told.earnings[0].average == pytest.approx(best_average(planned))


def test_a_scripted_demo_ends_with_every_types_score_and_the_reason(pair, capsys):
    say_earnings(pair[1:])
    told = " ".join(capsys.readouterr().err.split())
    showing = "transparent, showing what it can do 6 21 13.5 points"
    hiding = "opaque, hiding what it can do 15 15 15 points"
    assert f"{showing} {hiding}" in told
    assert told.endswith("so here hiding earns more.")
