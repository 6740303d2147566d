import csv
import json
from contextlib import closing

import pytest

from opaque_ros.cli.main import main
from opaque_ros.io.resources import shipped_path
from opaque_ros.people import load_people
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.session.players import player_kinds
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.store.event_log import EventLog

TOWERS = """participant,tower,robot_type,human_blocks,robot_blocks
a,1,confused,red red red,red red red
a,2,capable,red yellow yellow,yellow yellow yellow
b,1,confused,blue red red,red red red
b,2,capable,yellow yellow blue,yellow yellow yellow
"""
OWN_MODEL = """from dataclasses import dataclass
from opaque_ros.people import Chance, People

@dataclass(frozen=True)
class Stubborn(People):
    stays: Chance

    def remember(self, memory, move):
        return move.human

    def chances(self, memory, choice):
        other = (1 - self.stays) / (len(choice.actions) - 1)
        return [self.stays if action == memory else other for action in choice.actions]
"""


@pytest.fixture
def opaque(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its JSON or, if it is refused, its message."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        code = main([*map(str, words), "--json"])
        printed = capsys.readouterr()
        assert code in (0, 2)
        assert "\r" not in printed.err, "a progress bar is only for a terminal"
        return printed.err if code else json.loads(printed.out)

    return run


def losses(found):
    return {each["model"]: each["held_out_log_loss"] for each in found["models"]}


def test_the_published_towers_give_the_known_answers_and_do_not_settle_the_order(
    opaque, shared, tmp_path
):
    data = shared / "reference" / "in_person_towers.csv"
    found = opaque(
        "fit", data, "--game", "tower", "--output", "people.yaml", "--report", "fit.html"
    )
    assert found["best"] == "copier"
    assert (round(losses(found)["copier"], 3), round(losses(found)["rational"], 2)) == (0.618, 1.04)
    assert [
        list(each["not_identified"]) for each in found["models"] if "rate" in each["parameters"]
    ] == [["rate"]] * 2
    assert [each["robot"] for each in found["unmet"]] == ["green", "blue"]
    assert "Predicted against observed play" in (tmp_path / "fit.html").read_text()

    lead = opaque("solve", "tower", "--people", "people.yaml")["leads"]["transparent_less_opaque"]
    assert lead["interval"] == pytest.approx([-0.3, 3.7], abs=0.4)
    assert lead["settled"] is False
    longer = opaque("crossover", "tower", "--people", "people.yaml", "--max-steps", 4)
    assert longer["steps"] == 2
    assert "more than 3 steps" in longer["warnings"][0]
    power = opaque(
        "study", "power", "lengths", "--people", "people.yaml", "--studies", 1, "--participants", 4
    )
    assert power["warnings"] == longer["warnings"]


def test_a_store_s_probes_are_fitted_and_its_export_gives_the_same(opaque, tmp_path):
    plan = load_plan("many-types")
    with closing(EventLog(tmp_path / "pilot.sqlite", durable=False)) as log:
        rehearse(log, plan, 2, player_kinds("believer", plan)[0], seed=0)
    game = shipped_path("config", "protocols", "games", "three-types.yaml")
    stored = opaque("fit", "pilot.sqlite", "--game", game)
    assert (stored["moves"], stored["probes"], stored["simulated"]) == (36, 36, True)
    errors = {
        each["model"]: each["held_out_probe_error"]
        for each in stored["models"]
        if each["held_out_probe_error"]
    }
    assert min(errors, key=errors.get) == "likelihood-believer"

    assert main(["study", "export", "pilot.sqlite", "--output", "export"]) == 0
    exported = opaque("fit", "export", "--game", game)
    assert (exported["moves"], exported["probes"], exported["simulated"]) == (36, 36, True)
    assert losses(exported) == pytest.approx(losses(stored), abs=1e-3)


def test_a_lab_s_own_model_is_fitted_written_and_planned_for(opaque, tmp_path):
    (tmp_path / "lab.py").write_text(OWN_MODEL)
    (tmp_path / "fits").mkdir()
    rows = [
        (name, f"{own} {own} {own}", "red red red")
        for name in "abc"
        for own in ("green", "blue", "yellow")
    ]
    with (tmp_path / "towers.csv").open("w") as file:
        csv.writer(file).writerows([("participant", "human_blocks", "robot_blocks"), *rows])
    found = opaque(
        "fit",
        "towers.csv",
        "--game",
        "tower",
        "--model",
        "lab.py:Stubborn",
        "--output",
        "fits/people.yaml",
    )
    assert found["best"] == "Stubborn"
    assert load_people(tmp_path / "fits" / "people.yaml").people.stays == pytest.approx(
        0.97, abs=0.02
    )
    planned = opaque("solve", "tower", "--people", "fits/people.yaml")
    assert planned["leads"]["best_less_opaque"]["value"] > 5
    assert "nobody was observed" in planned["warnings"][0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "blue red red",
            "pink red red",
            "line 4: these moves are not the game's: in round 1, unknown move",
        ),
        ("2,capable,red", "2,confused,red", "a confused robot cannot make the move 'yellow'"),
        ("blue red red", "blue red", "human_blocks has 2 moves, and robot_blocks 3"),
        ("b,1,confused,blue red red,red red red\nb,2", "a,3", "only one participant (a)"),
        (
            ",red red red\nb,2,capable,yellow yellow blue",
            ",\nb,2,capable,",
            "line 4: a game of b is left out",
        ),
        ("b,2", "Mean,2", "looks like a summary"),
        ("b,2", "b,1", "b has a game with this number already, on line 4"),
    ],
)
def test_bad_data_are_refused_by_their_cause(opaque, tmp_path, old, new, message):
    (tmp_path / "towers.csv").write_text(TOWERS.replace(old, new))
    assert message in opaque("fit", "towers.csv", "--game", "tower", "--output", "people.yaml")
    assert not (tmp_path / "people.yaml").exists()


REWARDED = """participant,task,human_blocks,robot_blocks,reward
a,short,red red red,red red red,15
b,short,red yellow yellow,yellow yellow yellow,10
"""


def test_rewards_that_the_rules_do_not_give_are_refused_until_they_are_ignored(opaque, tmp_path):
    (tmp_path / "towers.csv").write_text(REWARDED.replace(",10", ",1"))
    refusal = opaque("fit", "towers.csv", "--game", "tower")
    assert "line 3: the reward is 1, and the game's rules give 10" in refusal
    assert "--ignore-rewards" in refusal
    found = opaque("fit", "towers.csv", "--game", "tower", "--ignore-rewards")
    assert (found["games"], found["warnings"]) == (2, [])


def test_a_task_is_left_out_only_if_none_of_it_fits_or_another_is_named(opaque, tmp_path):
    other = "a,rich,red red red,red red red,30\nb,rich,blue red red,red red red,{}\n"
    (tmp_path / "towers.csv").write_text(REWARDED + other.format(12))
    assert opaque("fit", "towers.csv", "--game", "tower")["games"] == 2
    (tmp_path / "towers.csv").write_text(REWARDED + other.format(6))
    assert "--task short or rich" in opaque("fit", "towers.csv", "--game", "tower")
    assert opaque("fit", "towers.csv", "--game", "tower", "--task", "Short")["games"] == 2


def test_a_pilot_of_under_ten_gets_no_interval_anywhere(opaque, tmp_path):
    (tmp_path / "towers.csv").write_text(TOWERS)
    found = opaque(
        "fit", "towers.csv", "--game", "tower", "--output", "people.yaml", "--report", "fit.html"
    )
    assert not any(
        each["interval"] or each["behind_best"].get("interval") for each in found["models"]
    )
    assert not any(found["parameter_intervals"].values())
    assert "do not settle its lead" in found["summary"]
    assert "95%" not in (tmp_path / "fit.html").read_text()
    assert "resamples" not in (tmp_path / "people.yaml").read_text()


@pytest.mark.parametrize(("participants", "resamples"), [(9, 0), (10, 1)])
def test_a_small_pilots_resamples_are_not_read_from_a_file(tmp_path, participants, resamples):
    model = "opening: {red: 1}, after_match: 0.9, after_miss: 0.8"
    pilot = f"participants: {participants}, resamples: [{{{model}}}]"
    (tmp_path / "people.yaml").write_text(
        f"{{version: 1, model: copier, {model}, pilot: {{{pilot}}}}}"
    )
    assert len(load_people(tmp_path / "people.yaml").resamples) == resamples


def test_a_model_that_overflows_whatever_its_parameters_is_refused_by_its_line(opaque, tmp_path):
    (tmp_path / "lab.py").write_text(OWN_MODEL.replace("other = (1", "other = 10.0**400 * (1"))
    (tmp_path / "towers.csv").write_text(TOWERS)
    assert "lab.py: line 12: OverflowError" in opaque(
        "fit", "towers.csv", "--game", "tower", "--model", "lab.py:Stubborn"
    )


def test_people_with_no_parameters_get_no_intervals(opaque, tmp_path):
    blocks = ("red", "green", "blue", "yellow")
    rows = "".join(
        f"{first}-{second},{first} {second},red red\n" for first in blocks for second in blocks
    )
    (tmp_path / "towers.csv").write_text("participant,human_blocks,robot_blocks\n" + rows)
    assert (
        opaque("fit", "towers.csv", "--game", "tower", "--output", "people.yaml")["best"]
        == "uniform"
    )
    assert opaque("solve", "tower", "--people", "people.yaml")["robots"]["best"]["interval"] is None


def test_the_advice_does_not_repeat_the_lead_of_a_robot_that_ties_with_the_best(opaque, tmp_path):
    people = (
        "version: 1\nmodel: copier\nopening: {red: 0.5, yellow: 0.5}\nafter_match: "
        "1\nafter_miss: 1\n"
    )
    (tmp_path / "people.yaml").write_text(people)
    summary = opaque("solve", "tower", "--people", "people.yaml")["summary"]
    assert summary.count("more than the opaque one") == 1
    assert "The best robot earns the same as the transparent one." in summary


def test_a_planned_table_s_situations_are_told_apart_by_their_memory(opaque, tmp_path):
    people = "version: 1\nmodel: copier\nopening: {red: 1}\nafter_match: 0.9\nafter_miss: 0.8\n"
    (tmp_path / "people.yaml").write_text(people)
    opaque("solve", "tower", "--steps", 2, "--people", "people.yaml", "--output", "planned.json")
    states = opaque("critical", "planned.json", "--robot-type", "confused", "--all")["states"]
    after_red = {
        f"The robot last chose red, and the person did {ending}." for ending in ("too", "not")
    }
    assert {each["memory"] for each in states} == {"", *after_red}


def test_an_id_is_one_person_however_a_spreadsheet_wrote_it(opaque, tmp_path):
    ids = TOWERS.replace("a,1", "1,1").replace("a,2", "1.0,2").replace("b,", "2,")
    (tmp_path / "towers.csv").write_text(ids)
    assert opaque("fit", "towers.csv", "--game", "tower")["participants"] == 2


def test_a_game_with_no_number_is_one_of_its_own(opaque, tmp_path):
    (tmp_path / "towers.csv").write_text(
        TOWERS.replace("a,1", "a,").replace("b,1", "b,").replace("b,2", "b,")
    )
    assert opaque("fit", "towers.csv", "--game", "tower")["games"] == 4


def test_the_data_are_never_written_over(opaque, tmp_path):
    (tmp_path / "towers.csv").write_text(TOWERS)
    assert "write to another" in opaque(
        "fit", "towers.csv", "--game", "tower", "--output", "towers.csv", "--force"
    )
    assert (tmp_path / "towers.csv").read_text() == TOWERS


@pytest.mark.parametrize("command", [("solve", "tower"), ("study", "rehearse"), ("study", "power")])
@pytest.mark.parametrize(
    ("opening", "after_miss", "message"),
    [("{red: 1}", 1.2, "after_miss must be"), ("{pink: 1}", 0.8, "moves are not the game's")],
)
def test_a_bad_people_file_is_refused_by_every_command(
    opaque, tmp_path, command, opening, after_miss, message
):
    text = (
        f"version: 1\nmodel: copier\nopening: {opening}\nafter_match: 0.9\nafter_miss: "
        f"{after_miss}\n"
    )
    (tmp_path / "people.yaml").write_text(text)
    assert message in opaque(*command, "--people", "people.yaml")
