import csv

from opaque_ros.io.resources import shipped_path
from tests.support import command_line

opaque = command_line.opaque


def test_the_csv_is_the_references(opaque, shared):
    header, *rows = (shared / "reference" / "opacity_starts.csv").read_text().splitlines()
    expected = [row for row in rows if row.startswith("plane,bayesian,")]
    assert opaque.text("classify", "plane", "--steps", 4, "--human", "bayesian").splitlines() == [
        header,
        *expected,
    ]
    assert opaque.files() == {}


def test_json_and_a_file_hold_the_same_starts(opaque):
    starts = opaque.json("classify", "tower", "--priors", 0.2, 0.9, "--output", "starts.csv")[
        "starts"
    ]
    rows = csv.DictReader(opaque.files()["starts.csv"].decode().splitlines())
    assert [(s["prior"], s["value"]) for s in starts] == [
        (float(r["prior"]), float(r["value"])) for r in rows
    ]
    assert [start["optimal_policies"] for start in starts] == ["opaque", "transparent"]


def test_with_more_types_the_others_share_the_rest_of_the_prior(opaque):
    tower = shipped_path("config", "games", "tower.yaml").read_text()
    three = tower.replace(
        "confused: {prior: 0.5", "other: {prior: 0.4, blocks: [red]}\n  confused: {prior: 0.1"
    )
    (opaque.folder / "three.yaml").write_text(three)
    (start,) = opaque.json("classify", "three.yaml", "--priors", 0.9)["starts"]
    assert start["value"] == opaque.json("solve", "three.yaml", "--prior", 0.08, 0.02, 0.9)["value"]


def test_a_name_is_no_formula_and_a_negative_state_is_still_a_number(opaque):
    (opaque.folder / "=1+1.yaml").write_text(
        shipped_path("config", "games", "turning.yaml").read_text()
    )
    assert (
        opaque.text("classify", "=1+1.yaml")
        .splitlines()[1]
        .startswith("'=1+1,bayesian,,3,-3.0 0.0,0.1,")
    )


def test_a_certain_prior_is_refused(opaque):
    assert "above 0 and below 1" in opaque.refusal("classify", "line", "--priors", 1)
