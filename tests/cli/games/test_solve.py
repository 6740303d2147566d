import subprocess
import sys
from pathlib import Path

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import load_table
from tests.support import command_line

opaque = command_line.opaque

ROOT = Path(__file__).parents[3]
CHAIR = ROOT / "examples" / "chair.py"
TOWER = shipped_path("config", "games", "tower.yaml").read_text()


def test_json_alone_gives_the_verdicts_and_writes_nothing(opaque):
    report = opaque.json("solve", "tower", "--transparent")
    keys = ("value", "expected_reward", "rationally_opaque", "fully_opaque", "optimal_policies")
    assert [report[key] for key in keys] == [38.2, 13.5, False, False, "transparent"]
    assert report["price_of_transparency"] == 1.5
    opaque.json("solve", "example")
    assert opaque.files() == {}


def test_the_table_gets_a_default_name_that_tells_the_options_apart(opaque):
    assert opaque.text("solve", "tower").startswith("Keep the robot opaque")
    assert "tower-opaque.json" in opaque.err
    opaque.text("solve", "tower", "--steps", 5, "--human", "bayesian")
    assert (
        opaque.files()["tower-opaque.json"]
        == shipped_path("policies", "tower-opaque.json").read_bytes()
    )
    assert load_table(opaque.folder / "tower-optimal-steps5-bayesian.json").verdicts.value == 25.5


@pytest.mark.slow
def test_the_example_shows_both_of_its_starts_and_draws_figure_2(opaque):
    text = " ".join(opaque.text("solve", "example").split())
    assert "start 0.6" in text
    assert (
        "belief in capable 0.2 0.1 0.2 0.3 0.4 human right right right right"
        in text.partition("start 1,")[2]
    )
    assert opaque.files()["example-opaque.png"].startswith(command_line.PNG)


def test_the_options_change_the_game(opaque):
    report = opaque.json(
        "solve",
        "passing",
        "--start",
        1,
        -1,
        "--prior",
        0.37,
        "--human",
        "incremental",
        "--rate",
        0.2,
    )
    assert [s["belief"][1] for s in report["rollouts"][0]["situations"]] == [0.37, 0.17, 0, 0]
    assert report["rollouts"][0]["situations"][0]["state"] == [1, -1]


def test_json_gives_the_moves_that_expose_a_robot(opaque):
    one, other = opaque.json("solve", "passing")["exposure"]
    assert one["human_actions"][0] == "left"
    assert one["situations"][-1]["belief"] != other["situations"][-1]["belief"]


def test_the_example_chair_game_runs_and_its_table_needs_no_code(opaque):
    report = opaque.json("solve", f"{CHAIR}:make_game", "--steps", 9, "--output", "chairs.json")
    assert (report["value"], report["optimal_policies"]) == (2.3, "transparent")
    table = load_table(opaque.folder / "chairs.json")
    assert table.after(table.start, "hold", "seat").state == (4, 0)


def test_what_a_python_game_prints_or_raises_stays_out_of_the_json(opaque):
    for name, line in {"chatty": "print(state)", "broken": "human.upper(state)"}.items():
        (opaque.folder / f"{name}.py").write_text(
            CHAIR.read_text().replace("return 1.0", f"{line}; return 1.0")
        )
    assert opaque.json("solve", "chatty.py")["value"] == 1
    line_number = CHAIR.read_text().partition("return 1.0")[0].count("\n") + 1
    assert f"broken.py: line {line_number}: TypeError" in opaque.refusal(
        "solve", "broken.py:make_game"
    )


def test_names_stay_text_in_a_figure(opaque):
    (opaque.folder / "mine.yaml").write_text(
        TOWER.replace("capable", "_$x^$").replace("red", "$5 or $6")
    )
    opaque.text("solve", "mine.yaml", "--figure", "plays.svg")
    assert all(name in opaque.files()["plays.svg"] for name in (b"_$x^$ robot", b">$5 or $6<"))


def test_names_in_any_script_are_drawn_with_no_missing_letter(opaque, recwarn):
    (opaque.folder / "mine.yaml").write_text(
        TOWER.replace("capable", "有能").replace("red", "빨강"), encoding="utf-8"
    )
    opaque.text("solve", "mine.yaml", "--figure", "plays.png")
    assert not [warning for warning in recwarn if "missing from" in str(warning.message)]


def test_the_games_own_file_is_never_overwritten(opaque):
    (opaque.folder / "mine.yaml").write_text(TOWER)
    assert "the game's own file" in opaque.refusal(
        "solve", "mine.yaml", "--output", "./mine.yaml", "--force"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.yaml", "missing.yaml: No such file"),
        ("tower --rate 1.5", "1.5"),
        ("tower --rate nan", "nan"),
        ("tower --prior -0.1", "-0.1"),
        ("tower --prior 0.5 0.6", "sum to 1"),
        ("tower --steps 0", "steps"),
        ("tower --steps 1000000000", "1,000"),
        ("tower --human bayes", "did you mean 'bayesian'"),
        ("tower --start 1", "grid game"),
        ("tower --figure plays.doc", "'.doc'"),
        ("tower --output .", "cannot be written"),
        ("plane --start 0.5", "a number for each axis"),
        ("line --start 0.55", "off the grid"),
        ("passing --human incremental", "add --rate"),
        ("passing --rate 0.2", "add --human incremental"),
        ("handover --human bounded-memory --rate 0.2", "--human bayesian"),
        ("tower --shown-by 0", "give at least 1"),
        ("tower --hidden-for 4", "give 0 to 3"),
        ("tower --hidden-for -1", "from 0"),
        ("tower --hidden-for 1 --shown-by 1", "not allowed with"),
        ("tower --hidden-for 1 --transparent", "leave out --transparent"),
        ("tower --shown-by 1 --human likelihood", "for a Bayesian human"),
    ],
)
def test_bad_input_gets_one_message(opaque, words, message):
    assert message in opaque.refusal("solve", *words.split())


def test_solving_does_not_load_the_plotting_library(tmp_path):
    code = (
        "import sys; from opaque_ros.cli.main import main; main(['solve', 'tower']); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    ).stdout.split()
    assert "numpy" in loaded
    assert "matplotlib" not in loaded


def test_advice_follows_the_expected_rewards_and_keeps_the_papers_verdict(opaque):
    report = opaque.json("solve", "tower", "--prior", 0.7)
    assert [report[key] for key in ("optimal_policies", "advice", "ceiling")] == [
        "opaque",
        "transparent",
        16.5,
    ]
    assert report["summary"].startswith("Make the robot transparent")
    assert "Eq. 4's verdict is `opaque`" in report["summary"]


def test_the_advised_policy_is_one_option_away(opaque):
    under_the_advice = opaque.text("solve", "tower", "--steps", 12).split("\n\n")[1]
    text = " ".join(under_the_advice.split())
    options = text.rpartition("advised policy, add ")[2].removesuffix(".").split()
    assert opaque.json("solve", "tower", "--steps", 12, *options)["expected_reward"] == 67.5


def test_the_answer_comes_first_and_the_weights_only_when_asked_for(opaque):
    text = opaque.text("solve", "tower")
    assert " ".join(text.partition("\n\n")[0].split()) == opaque.json("solve", "tower")["summary"]
    assert "from weight" not in text
    assert "from weight" in opaque.text("solve", "tower", "--list-weights")


def test_the_curves_are_given_and_drawn_and_say_by_which_move(opaque):
    report = opaque.json("solve", "tower", "--steps", 6, "--curves", "curves.svg")
    assert report["hidden_for"] == [31.5, 30.5, 30, 30, 30, 30, 30]
    assert report["shown_by"] == [None] + [31.5] * 6
    assert (report["show_by_move"], report["cost_of_waiting"]) == (1, 1)
    assert b"Hiding the type" in opaque.files()["curves.svg"]


def test_a_point_of_a_curve_is_written_as_a_table(opaque):
    opaque.text("solve", "tower", "--steps", 6, "--hidden-for", 1)
    table = load_table(opaque.folder / "tower-hidden-for-1-steps6.json")
    assert (table.algorithm, table.verdicts.expected_reward) == ("hidden-for-1", 30.5)
    assert {table.robot_action(table.start, name) for name in table.game.types} == {"red"}


def test_a_silent_baseline_is_refused_with_a_weight_that_works_and_names_stay_text(opaque):
    third = "'$\\x$': {prior: 0.2, blocks: [red]}\n  confused: {prior: 0.3"
    (opaque.folder / "three.yaml").write_text(
        TOWER.replace("confused: {prior: 0.5", third).replace("weight: 3", "weight: 1")
    )
    report = opaque.json("solve", "three.yaml", "--transparent", "--trade-off", "weights.svg")
    assert report["bits_revealed"] == 0
    remedy = f"--weight {report['least_weight']} tells all types apart"
    assert remedy in report["summary"]
    assert remedy in opaque.refusal("solve", "three.yaml", "--transparent")
    opaque.text("solve", "three.yaml", "--transparent", "--weight", 1)
    assert rb"0.2 $\x$" in opaque.files()["weights.svg"]
    telling = opaque.json(
        "solve", "three.yaml", "--transparent", "--weight", report["least_weight"]
    )
    assert (telling["bits_revealed"], telling["warnings"]) == (report["trade_off"]["most_bits"], [])


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--steps 3", ["opaque", "transparent"]),
        ("--steps 7 --human bayesian", ["eq_4", "transparent"]),
        ("--weight 0", ["opaque", "baseline"]),
    ],
)
def test_with_people_a_robot_is_called_opaque_or_transparent_only_if_it_is(opaque, options, names):
    people = (
        "version: 1\nmodel: copier\nopening: {red: 0.6, yellow: 0.4}\nafter_match: 0.9\nafter_miss:"
        " 0.8\n"
    )
    (opaque.folder / "people.yaml").write_text(people)
    words = "solve", "tower", "--people", "people.yaml", *options.split()
    assert {name for name, robot in opaque.json(*words)["robots"].items() if robot} == {
        *names,
        "best",
    }
    text = opaque.text(*words)
    assert [name in text for name in ("opaque", "transparent")] == [
        name in names for name in ("opaque", "transparent")
    ]


def test_the_handover_takes_its_parts_from_the_start(opaque):
    assert opaque.json("solve", "handover", "--start", 2, "--steps", 6)["value"] == -1.9


def test_the_example_human_model_runs_and_its_table_needs_no_code(opaque):
    sceptic = ROOT / "examples" / "sceptic.py"
    assert (
        opaque.json("solve", "tower", "--human", f"{sceptic}:Sceptic", "--output", "own.json")[
            "human"
        ]
        == "Sceptic"
    )
    table = load_table(opaque.folder / "own.json")
    assert [table.after(table.start, "red", block).belief[1] for block in ("red", "blue")] == [
        0.1,
        0.6,
    ]


def test_printed_figures_have_seven_digits_where_json_has_them_all(opaque):
    words = "solve", "tower", "--steps", "16"
    assert " 80.07349\n" in opaque.text(*words)
    assert opaque.json(*words)["value"] == 80.073489905574
