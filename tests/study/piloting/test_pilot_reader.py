import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.piloting.pilot_reader import read_pilot
from tests.support.people import SMALL_PILOT_CSV

WITH_REWARDS = """\
participant,task,human_blocks,robot_blocks,reward
a,short,red red red,red red red,15
b,short,red yellow yellow,yellow yellow yellow,10
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "towers.csv").write_text(text)
        return read_pilot(tmp_path / "towers.csv", load_game("tower"), ReadOptions(), **options)

    return read_text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("blue red red", "pink red red", "line 4: these moves are not the game's: in round 1, unk"),
        ("2,capable,red", "2,confused,red", "a confused robot cannot make the move 'yellow'"),
        ("blue red red", "blue red", "human_blocks has 2 moves, and robot_blocks 3"),
        ("b,1,confused,blue red red,red red red\nb,2", "a,3", r"only one participant \(a\)"),
        (
            ",red red red\nb,2,capable,yellow yellow blue",
            ",\nb,2,capable,",
            "line 4: a game of b is left out",
        ),
        ("b,2", "Mean,2", "looks like a summary"),
        ("b,2", "b,1", "b has a game with this number already, on line 4"),
    ],
)
def test_bad_data_are_refused_with_their_cause(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(SMALL_PILOT_CSV.replace(old, new))


def test_rewards_that_break_the_rules_are_refused_unless_ignored(read):
    text = WITH_REWARDS.replace(",10", ",1")
    message = "line 3: the reward is 1, and the game's rules give 10.*--ignore-rewards"
    with pytest.raises(InputError, match=message):
        read(text)
    pilot = read(text, ignore_rewards=True)
    assert (len(pilot.games), pilot.warnings) == (2, ())


def test_a_task_is_left_out_if_none_of_its_games_follows_the_rules(read):
    other_game = "a,rich,red red red,red red red,30\nb,rich,blue red red,red red red,12\n"
    assert len(read(WITH_REWARDS + other_game).games) == 2


def test_a_task_that_partly_follows_the_rules_is_refused_unless_another_is_named(read):
    text = WITH_REWARDS + "a,rich,red red red,red red red,30\nb,rich,blue red red,red red red,6\n"
    with pytest.raises(InputError, match="--task short or rich"):
        read(text)
    assert len(read(text, task="Short").games) == 2


def test_an_id_is_one_participant_however_a_spreadsheet_wrote_it(read):
    text = SMALL_PILOT_CSV.replace("a,1", "1,1").replace("a,2", "1.0,2").replace("b,", "2,")
    assert len(read(text).participants) == 2


def test_each_row_without_a_number_is_a_separate_game(read):
    text = SMALL_PILOT_CSV.replace("a,1", "a,").replace("b,1", "b,").replace("b,2", "b,")
    assert len(read(text).games) == 4
