import csv
import itertools

import pytest

from opaque_ros.games import Human, load_game
from opaque_ros.games.builtin.grid import Axis
from opaque_ros.solver import classify, solve, sweep


def settings(shared, file, *keys):
    with (shared / "reference" / file).open() as text:
        groups = itertools.groupby(
            csv.DictReader(text), lambda row: [row[k] for k in ("game", "human", "rate", *keys)]
        )
        return [
            (load_game(g), Human(h, float(r) if r else None), list(rows))
            for (g, h, r, *_), rows in groups
        ]


def test_every_exact_count_behind_figures_3_and_4(shared):
    checked = 0
    for game, human, rows in settings(shared, "opacity_counts.csv"):
        for row, count in zip(
            rows, sweep(game, [human], [int(row["steps"]) for row in rows]), strict=True
        ):
            keys = ("steps", "starts", "rationally_opaque", "fully_opaque")
            assert [getattr(count, key) for key in keys] == [int(row[key]) for key in keys], row
            checked += 1
    assert checked == 266


def test_every_exact_start(shared):
    checked = 0
    for game, human, rows in settings(shared, "opacity_starts.csv", "steps"):
        for row, start in zip(
            rows, classify(game.replace(human=human, steps=int(rows[0]["steps"]))), strict=True
        ):
            assert (*start.state, start.prior) == (
                *map(float, row["state"].split()),
                float(row["prior"]),
            )
            for key, found in vars(start.verdicts).items():
                if isinstance(found, float):
                    assert abs(found - float(row[key])) < 1e-9, row
                else:
                    assert str(found).lower() == row[key], row
            checked += 1
    assert checked == 4 * 189 + 3 * 1089


def test_the_example_is_fully_opaque_from_its_first_start():
    solution = solve(load_game("example"))
    assert solution.verdicts.fully_opaque
    assert [solution.rollout(name).final_belief for name in solution.game.types] == [(1, 0), (1, 0)]


def test_a_human_who_keeps_pushing_right_exposes_the_example_from_its_second_start():
    solution = solve(load_game("example").replace(start=(1.0,)))
    assert solution.verdicts.rationally_opaque
    assert [
        (play.robot_type, set(play.human_actions), play.final_belief[1])
        for play in solution.exposure
    ] == [
        ("confused", {"right"}, 0),
        ("capable", {"right"}, 0.4),
    ]


@pytest.mark.parametrize(
    ("name", "value", "fully", "baseline"),
    [
        ("passing", 12, False, 15),
        ("turning", 12, True, 16.5),
        ("parking", 1, True, 4.35),
        ("tower", 15, True, 38.2),
    ],
)
def test_the_study_games_are_opaque_and_their_baselines_are_not(name, value, fully, baseline):
    optimal, paid = (solve(load_game(name), transparent=flag).verdicts for flag in (False, True))
    assert (optimal.value, optimal.rationally_opaque, optimal.fully_opaque) == (value, True, fully)
    assert (paid.value, paid.rationally_opaque, paid.fully_opaque) == (baseline, False, False)


def test_a_longer_road_makes_passing_transparent():
    short = load_game("passing")
    long = short.replace(steps=6, axes={**short.axes, "x": Axis(0, 12)})
    assert (solve(long).verdicts.value, solve(long).verdicts.rationally_opaque) == (52, False)
    assert solve(long, transparent=True).verdicts.value == 58


def test_the_towers_price_of_transparency_is_the_same_from_either_policy():
    assert [
        solve(load_game("tower"), transparent=flag).price_of_transparency for flag in (False, True)
    ] == [1.5, 1.5]


def test_most_opacity_on_the_short_line_is_only_a_tie():
    (count,) = sweep(load_game("line"), [Human("incremental", 0.1)], [4])
    assert (count.rationally_opaque, count.must_be_opaque, count.either) == (121, 22, 99)
