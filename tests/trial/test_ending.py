import itertools
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.cli.bench.playing import say_earnings
from opaque_ros.games import Human, RobotType, TowerReward, Transparency, load_game
from opaque_ros.io.records import to_json
from opaque_ros.people import plan_for
from opaque_ros.people.built_in import Copier
from opaque_ros.trial.aims import Aim
from opaque_ros.trial.earnings import compare_earnings, earnings_of, explain_earnings
from opaque_ros.trial.ending import GuessResult, TallyRow, tally_of
from opaque_ros.trial.events import Cause
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.remedies import Setting, remedy
from tests.support.visited import TODAY, both_tables, ending

JARGON = re.compile("opaque|transparent|policy|algorithm|belief|bonus|type", re.IGNORECASE)
BLOCKS = ("red", "yellow", "yellow")


@pytest.fixture(scope="module")
def pair():
    return both_tables()


@pytest.mark.parametrize(
    ("transparent", "robot_type", "clues"),
    [
        (False, "capable", ["No clue: both robots would stack red."] * 3),
        (
            True,
            "capable",
            [
                "A giveaway: the confused robot cannot lift yellow.",
                *["You could already tell."] * 2,
            ],
        ),
        (
            True,
            "confused",
            ["A hint: the capable robot would have stacked yellow.", *["The same hint again."] * 2],
        ),
    ],
)
def test_each_robot_block_is_explained(pair, transparent, robot_type, clues):
    told = ending(pair[transparent], pair[not transparent], robot_type, BLOCKS, "capable")
    assert list(told.answer.reasons) == clues


def best_average(table):
    """By trying every block after every history."""
    game = table.game

    def best(plays):
        if not plays or plays[0][1].over:
            return 0.0
        values = []
        for block in game.human_actions:
            moved = [(prior, play.after(block, play.proposed)) for prior, play in plays]
            seen = [
                [pair for pair in moved if pair[1].moves[-1].robot == robot]
                for robot in game.robot_actions
            ]
            values.append(
                sum(prior * play.moves[-1].gain for prior, play in moved) + sum(map(best, seen))
            )
        return max(values)

    return best(
        [
            (prior, GameInPlay.begin(table, name))
            for name, prior in zip(game.types, game.prior, strict=True)
        ]
    )


def test_the_earnings_are_over_both_types_and_owe_nothing_to_the_visitors_blocks(pair):
    told = ending(*pair, "capable", BLOCKS, "confused")
    assert told.played.gains == (5, -4, -4)
    scores = [
        (each.aim, [sum(tower.gains) for tower in each.towers], each.average)
        for each in told.earnings
    ]
    assert scores == [(Aim.HIDES, [15, 15], 15), (Aim.SHOWS, [6, 21], 13.5)]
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
        replace(own, prior=share)
        for own, share in zip(game.robot_types, (1 - prior, prior), strict=True)
    )
    tables = both_tables(
        rewards=rewards, robot_types=types, human=human, transparency=Transparency(weight)
    )
    for table in tables:
        earned = earnings_of(table)
        assert earned.average == pytest.approx(best_average(table))
        stacks = {tuple(played.robot for played in tower.rounds) for tower in earned.towers}
        assert (earned.aim is Aim.HIDES) == (len(stacks) == 1)
    earnings = compare_earnings(tables)
    lead = round(earnings[-1].average - earnings[0].average, 6)
    assert bool(re.search("here hiding earns more", explain_earnings(earnings))) == (
        lead < 0 and earnings[0].aim is Aim.HIDES
    )
    assert explain_earnings(earnings).endswith("earns more.") == (lead != 0)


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
def test_the_moral_is_plain_true_of_this_game_and_the_same_whichever_robot_was_met(changes, moral):
    tables = both_tables(**changes)
    blocks = ["blue"] * tables[0].game.steps
    endings = [
        ending(*order, robot_type, blocks, "capable")
        for order, robot_type in itertools.product((tables, tables[::-1]), ("confused", "capable"))
    ]
    assert len({each.moral for each in endings}) == 1
    assert endings[0].moral.endswith(moral)
    assert not JARGON.search(
        to_json([(each.moral, each.answer.summary, each.answer.reasons) for each in endings])
    )


def test_a_transparent_robot_that_reveals_nothing_is_not_said_to_show():
    tables = both_tables(rewards=TowerReward(20, -20, 1), transparency=Transparency(1))
    told = ending(*tables[::-1], "capable", BLOCKS, "capable")
    assert (told.answer.algorithm, told.played.aim, len(told.earnings)) == (
        "transparent",
        Aim.HIDES,
        1,
    )
    assert told.answer.summary.endswith("so you could not tell.")


def test_a_planned_robot_that_parts_only_with_some_visitors_is_not_said_to_hide(pair):
    planned = plan_for(pair[0].game, Copier({"red": 1}, after_match=1, after_miss=0))
    told = ending(planned, pair[1], "capable", ["red"] * 3, "capable")
    assert (told.answer.algorithm, told.played.aim) == ("planned", Aim.SHOWS_LATER)
    assert told.answer.summary.endswith("so you could not tell.")
    assert told.earnings[0].average == pytest.approx(best_average(planned))


def test_a_scripted_demo_ends_with_every_types_score_and_the_reason(pair, capsys):
    say_earnings(pair[1:])
    told = " ".join(capsys.readouterr().err.split())
    assert (
        "transparent, showing what it can do 6 21 13.5 points opaque, hiding what it can do 15 15 "
        "15 points" in told
    )
    assert told.endswith("so here hiding earns more.")


def test_among_three_types_a_block_rules_out_only_those_that_cannot_lift_it(pair):
    lifting = {"weak": ("red",), "middling": ("red", "blue"), "strong": ("red", "blue", "yellow")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human())
    told = ending(*both_tables(game)[::-1], "middling", BLOCKS, "weak")
    assert told.played.rounds[0].robot == "blue"
    assert told.answer.reasons[0] == "A clue: the weak robot cannot lift blue."
    assert (
        told.answer.summary
        == "Playing this way, only the middling and strong robots would stack these blocks."
    )


def test_once_a_type_is_ruled_out_the_robots_that_pick_alike_are_named(pair):
    lifting = {"weak": ("red",), "left": ("red", "blue"), "right": ("red", "blue")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human(), rewards=TowerReward(5, -5, 20))
    told = ending(*both_tables(game), "left", BLOCKS, "weak")
    assert told.answer.reasons[1] == "No new clue: the left and right robots would stack blue."


def test_the_tally_counts_today_alone_by_aim():
    results = [
        GuessResult(TODAY - timedelta(1), Aim.HIDES, True, 100),
        GuessResult(TODAY, Aim.SHOWS, True, 10),
        GuessResult(TODAY, Aim.HIDES, False, 15),
        GuessResult(TODAY, Aim.SHOWS, False, -3),
    ]
    assert tally_of(results, TODAY) == (
        TallyRow(Aim.HIDES, 1, 0, 15),
        TallyRow(Aim.SHOWS, 2, 1, 3.5),
    )


@pytest.mark.parametrize("cause", Cause)
def test_every_pause_has_a_remedy_and_none_offers_to_resume_a_real_arm(cause):
    for setting in Setting:
        told = remedy(cause, setting)
        assert told.resumable == ("ress Resume" in told.words)
        assert re.search("Resume|Start over|by itself|the operator", told.words)
    assert not remedy(cause, Setting.ARM).resumable
