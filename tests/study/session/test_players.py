import random

import pytest

from opaque_ros.study.session.rehearsal import player_kinds, rehearse
from opaque_ros.study.session.study import Study
from opaque_ros.trial.game_in_play import GameInPlay


@pytest.mark.parametrize("name", ["copier", "believer", "uniform"])
def test_blind_players_respond_alike_whichever_table_lies_behind_the_same_moves(
    plans, tables, name
):
    (kind,), _ = player_kinds(name, plans["towers"])

    def responses(table, seed):
        player, game = kind.player(random.Random(seed)), GameInPlay.begin(table, "capable")
        for robot in ("red", "yellow", "red"):
            game = game.after(player.move(game), robot)
        return game.moves, player.belief(game), player.expects(table, [3.0, 5.0])

    for seed in range(20):
        assert responses(tables["opaque"], seed) == responses(tables["transparent"], seed)


def test_players_who_know_the_policy_are_named_so_and_open_by_it(log, plans):
    kinds, _ = player_kinds("Rational", plans["towers"])
    rehearse(log, plans["towers"], 1, kinds, seed=0)
    (participant,) = Study(log).roster.participants.values()
    openings = {(play.algorithm, played.moves[0].human) for _, play, played in participant.plays()}
    assert participant.id == "simulated-rational-knows-policy-1"
    assert len(openings) == 2
    assert len({move for _, move in openings}) == 2
