from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.people import load_people
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.session.rehearsal import player_kinds, rehearse
from opaque_ros.study.store.event_log import EventLog
from tests.support import command_line
from tests.support.people import SMALL_PILOT_CSV, STUBBORN_MODEL_SOURCE, STUBBORN_PILOT_CSV

opaque = command_line.opaque

FIT = ("fit", "towers.csv", "--game", "tower")
TO_FILES = ("--output", "people.yaml", "--report", "fit.html")
WITH_PEOPLE = ("--people", "people.yaml")


def by_model(result, key):
    return {model["model"]: model[key] for model in result["models"]}


@pytest.mark.slow
def test_the_published_towers_give_the_known_answers_and_do_not_settle_the_order(opaque, shared):
    data = str(shared / "reference" / "in_person_towers.csv")
    result = opaque.json("fit", data, "--game", "tower", *TO_FILES)
    losses, unidentified = by_model(result, "held_out_log_loss"), by_model(result, "not_identified")
    assert (result["best"], round(losses["learning-copier"], 3)) == ("learning-copier", 0.601)
    assert (round(losses["copier"], 3), round(losses["rational"], 2)) == (0.618, 1.04)
    assert list(unidentified["incremental-believer"]) == ["rate"]
    assert list(unidentified["bounded-memory-believer"]) == ["rate"]
    assert [situation["robot"] for situation in result["unmet"]] == ["green", "blue"]
    assert "Predicted against observed play" in Path("fit.html").read_text()

    lead = opaque.json("solve", "tower", *WITH_PEOPLE)["leads"]["transparent_less_opaque"]
    assert lead["interval"] == pytest.approx([-0.77, 3.68], abs=0.1)
    assert lead["settled"] is False
    longer = opaque.json("crossover", "tower", *WITH_PEOPLE, "--max-steps", "4")
    assert longer["steps"] == 2
    assert "more than 3 steps" in longer["warnings"][0]
    one_study = "--studies", "1", "--participants", "4"
    power = opaque.json("study", "power", "lengths", *WITH_PEOPLE, *one_study)
    assert power["warnings"] == longer["warnings"]
    towers = opaque.json("study", "power", *WITH_PEOPLE, "--studies", "60", "--participants", "60")
    low, high = towers["effects"]["policy"]["interval"]
    assert low < 0 < high
    assert towers["needed"]["policy"] is towers["hypotheses"]["H1"]["needed"] is None


@pytest.mark.slow
def test_the_plain_copiers_lead_has_its_known_interval(opaque, shared):
    """With each tower as a task of its own, there is nothing to learn from."""
    text = (shared / "reference" / "in_person_towers.csv").read_text()
    Path("towers.csv").write_text(text.replace("tower,", "task,", 1))
    assert opaque.json(*FIT, "--output", "people.yaml")["best"] == "copier"
    lead = opaque.json("solve", "tower", *WITH_PEOPLE)["leads"]["transparent_less_opaque"]
    assert lead["interval"] == pytest.approx([-0.3, 3.7], abs=0.4)


@pytest.mark.slow
def test_a_stores_probes_are_fitted_and_its_export_gives_the_same(opaque):
    plan = load_plan("many-types")
    believers, _ = player_kinds("believer", plan)
    with closing(EventLog(Path("pilot.sqlite"), durable=False)) as log:
        rehearse(log, plan, 2, believers, seed=0)
    opaque.text("study", "export", "pilot.sqlite", "--output", "export")
    game = str(shipped_path("config", "protocols", "games", "three-types.yaml"))
    stored = opaque.json("fit", "pilot.sqlite", "--game", game)
    exported = opaque.json("fit", "export", "--game", game)

    for result in (stored, exported):
        assert (result["moves"], result["probes"], result["simulated"]) == (36, 36, True)
    errors = by_model(stored, "held_out_probe_error")
    assert errors["likelihood-believer"] == min(filter(None, errors.values()))
    losses = by_model(stored, "held_out_log_loss")
    assert by_model(exported, "held_out_log_loss") == pytest.approx(losses, abs=1e-3)


def test_a_users_model_is_fitted_written_and_planned_for(opaque):
    Path("lab.py").write_text(STUBBORN_MODEL_SOURCE)
    Path("towers.csv").write_text(STUBBORN_PILOT_CSV)
    Path("fits").mkdir()
    result = opaque.json(*FIT, "--model", "lab.py:Stubborn", "--output", "fits/people.yaml")
    assert result["best"] == "Stubborn"
    assert load_people("fits/people.yaml").people.stays == pytest.approx(0.97, abs=0.02)
    planned = opaque.json("solve", "tower", "--people", "fits/people.yaml")
    assert planned["leads"]["best_less_opaque"]["value"] > 5
    assert "nobody was observed" in planned["warnings"][0]


def test_a_model_that_always_overflows_is_refused_with_its_line(opaque):
    source = STUBBORN_MODEL_SOURCE.replace("other = (1", "other = 10.0**400 * (1")
    Path("lab.py").write_text(source)
    Path("towers.csv").write_text(SMALL_PILOT_CSV)
    assert "lab.py: line 12: OverflowError" in opaque.refusal(*FIT, "--model", "lab.py:Stubborn")


def test_bad_data_are_refused_and_nothing_is_written(opaque):
    Path("towers.csv").write_text(SMALL_PILOT_CSV.replace("blue red red", "pink red red"))
    assert "line 4: these moves are not the game's" in opaque.refusal(*FIT, *TO_FILES)
    assert not Path("people.yaml").exists()


def test_the_options_choose_a_task_and_ignore_its_rewards(opaque):
    Path("towers.csv").write_text(
        "participant,task,human_blocks,robot_blocks,reward\n"
        "a,short,red red red,red red red,1\n"
        "b,short,red red red,red red red,1\n"
        "b,long,red red red,red red red,1\n"
    )
    assert opaque.json(*FIT, "--task", "short", "--ignore-rewards")["games"] == 2


@pytest.mark.slow
def test_a_pilot_of_under_ten_gets_no_interval_anywhere(opaque):
    Path("towers.csv").write_text(SMALL_PILOT_CSV)
    result = opaque.json(*FIT, *TO_FILES)
    assert not any(by_model(result, "interval").values())
    assert not any(behind.get("interval") for behind in by_model(result, "behind_best").values())
    assert not any(result["parameter_intervals"].values())
    assert "do not settle its lead" in result["summary"]
    assert "95%" not in Path("fit.html").read_text()
    assert "resamples" not in Path("people.yaml").read_text()


@pytest.mark.slow
def test_people_with_no_parameters_get_no_intervals(opaque):
    blocks = ("red", "green", "blue", "yellow")
    rows = [f"{first}-{second},{first} {second},red red\n" for first in blocks for second in blocks]
    Path("towers.csv").write_text("participant,human_blocks,robot_blocks\n" + "".join(rows))
    assert opaque.json(*FIT, "--output", "people.yaml")["best"] == "uniform"
    assert opaque.json("solve", "tower", *WITH_PEOPLE)["robots"]["best"]["interval"] is None


def test_the_data_are_never_overwritten(opaque):
    Path("towers.csv").write_text(SMALL_PILOT_CSV)
    assert "write to another" in opaque.refusal(*FIT, "--output", "towers.csv", "--force")
    assert Path("towers.csv").read_text() == SMALL_PILOT_CSV
