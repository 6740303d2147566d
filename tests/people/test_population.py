import pytest

from opaque_ros.people import load_people
from opaque_ros.people.built_in import Copier
from opaque_ros.people.population import Coverage, Population, save_people


@pytest.mark.parametrize(("participants", "resamples"), [(9, 0), (10, 1)])
def test_resamples_are_ignored_in_the_file_of_a_small_pilot(tmp_path, participants, resamples):
    parameters = "opening: {red: 1}, after_match: 0.9, after_miss: 0.8"
    pilot = f"participants: {participants}, resamples: [{{{parameters}}}]"
    path = tmp_path / "people.yaml"
    path.write_text(f"{{version: 1, model: copier, {parameters}, pilot: {{{pilot}}}}}")
    assert len(load_people(path).resamples) == resamples


def test_a_population_is_read_back_as_it_was_saved(tmp_path):
    fits = tuple(Copier({"red": 0.25, "blue": 0.75}, 0.9, value) for value in (0.5, 0.6, 0.7))
    coverage = Coverage(3, {"null": ("red",)})
    population = Population(fits[0], fits[1:], fits[:2], coverage, participants=12, simulated=True)
    save_people(population, tmp_path / "people.yaml")
    assert load_people(tmp_path / "people.yaml") == population
