import pytest

from tests.support import command_line

opaque = command_line.opaque


@pytest.mark.slow
def test_the_default_sweep_is_figure_3(opaque, shared):
    opaque.text("sweep", "line", "--output", "out")
    files = opaque.files()
    reference = (shared / "reference" / "opacity_counts.csv").read_text().splitlines()
    wanted = [
        row.rsplit(",", 2)[0]
        for row in reference
        if not row.startswith(("plane", "line,bounded-memory,0.1"))
    ]
    assert files["out/counts.csv"].decode().splitlines() == wanted
    assert (
        files["out/optimal-policies.csv"].splitlines()[1] == b"line,incremental,0.1,4,189,22,99,68"
    )
    assert opaque.err.count("\n") == 1
    assert "\r" not in opaque.err


def test_the_ranges_are_options_and_json_alone_writes_nothing(opaque):
    words = "sweep line --steps 2-3 9 --humans bounded-memory likelihood --rates 0.1"
    counts = opaque.json(*words.split())["counts"]
    assert [(c["human"], c["rate"], c["steps"]) for c in counts] == [
        (*human, steps)
        for human in [("bounded-memory", 0.1), ("likelihood", None)]
        for steps in (2, 3, 9)
    ]
    assert (counts[2]["rationally_opaque"], counts[2]["fully_opaque"]) == (169, 74)
    assert opaque.files() == {}


def test_the_default_humans_are_those_that_mean_something_in_the_game(opaque):
    assert {
        count["human"] for count in opaque.json("sweep", "handover", "--steps", 3)["counts"]
    } == {"bayesian"}
    assert "would lose faith" in opaque.refusal("sweep", "handover", "--rates", 0.2)


@pytest.mark.slow
def test_a_single_setting_is_still_drawn(opaque):
    opaque.text("sweep", "tower", "--steps", 3, "--humans", "bayesian")
    for name in ("opacity", "optimal-policies"):
        assert opaque.files()[f"tower-sweep/{name}.png"].startswith(command_line.PNG)
        assert opaque.files()[f"tower-sweep/{name}.pdf"].startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--steps 9-4", "'9-4'"),
        ("--steps 0-3", "found 0"),
        ("--rates 0.5 2", "found 2"),
        ("--humans wise", "'wise'"),
    ],
)
def test_a_bad_range_gets_one_message(opaque, words, message):
    assert message in opaque.refusal("sweep", "line", *words.split())


def test_a_sweep_that_would_take_minutes_is_refused_before_anything_is_solved(opaque):
    assert "fewer or shorter lengths" in opaque.refusal("sweep", "plane", "--steps", "1-999")
