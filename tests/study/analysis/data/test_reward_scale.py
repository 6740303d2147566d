from opaque_ros.games import load_game
from opaque_ros.study.analysis.data.games import reward_scale


def test_the_scale_spans_all_the_scores_that_the_rules_allow():
    lowest, span = reward_scale(load_game("tower"))
    assert (lowest, lowest + span) == (-15, 21)
