from datetime import timedelta

from opaque_ros.trial.ending import GuessResult, TallyRow, tally_of
from opaque_ros.trial.explanation import Aim
from tests.support.visited import TODAY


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
