import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.people import load_people, plan_for
from opaque_ros.people.population import load_model
from opaque_ros.study.piloting import fit_people
from tests.support.people import SMALL_PILOT_CSV, STUBBORN_MODEL_SOURCE, STUBBORN_PILOT_CSV


@pytest.fixture
def stubborn_lab(tmp_path, monkeypatch):
    """A working folder with a user's model, and a pilot that it predicts best."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab.py").write_text(STUBBORN_MODEL_SOURCE)
    (tmp_path / "pilot.csv").write_text(STUBBORN_PILOT_CSV)
    return tmp_path


def test_one_call_gives_a_result_that_prints_saves_and_can_be_planned_for(tmp_path, capsys):
    (tmp_path / "pilot.csv").write_text(SMALL_PILOT_CSV, encoding="utf-16")
    result = fit_people(str(tmp_path / "pilot.csv"), "tower", encoding="utf-16")
    assert capsys.readouterr() == ("", "")
    assert repr(result).startswith("2 participants, held out one at a time; 4 games, 12 moves\n")
    assert all(model.label in repr(result) for model in result.models)

    result.save(tmp_path / "people.yaml")
    assert load_people(tmp_path / "people.yaml").people.name == result.people.name
    assert plan_for(load_game("tower"), result.people).algorithm == "planned"


def test_a_model_given_by_its_file_can_be_saved_from_another_folder(stubborn_lab, monkeypatch):
    result = fit_people("pilot.csv", load_game("tower"), models=["lab.py:Stubborn"])
    (stubborn_lab / "fits").mkdir()
    monkeypatch.chdir(stubborn_lab / "fits")
    result.save("people.yaml")
    assert load_people("people.yaml").people.stays == pytest.approx(result.people.stays)


def test_a_model_given_as_a_class_is_fitted_but_needs_a_file_to_be_saved(stubborn_lab):
    result = fit_people("pilot.csv", "tower", models=[load_model("lab.py:Stubborn")])
    assert result.people.name == "Stubborn"
    with pytest.raises(InputError, match=r"FILE\.py:Stubborn"):
        result.save("people.yaml")


def test_two_models_with_one_name_are_refused(stubborn_lab):
    with pytest.raises(InputError, match="a model called copier is compared already"):
        fit_people("pilot.csv", "tower", models=["copier"])
