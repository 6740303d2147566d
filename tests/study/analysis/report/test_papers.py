"""The analyses of the published studies.

Where a test names an R call, it expects the output of R 4.5.3, afex 1.5.1 and emmeans 2.0.4.
"""

from contextlib import closing
from dataclasses import replace

import pytest

from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.data.dataset import dataset_from_roster
from opaque_ros.study.analysis.data.measure import Measurement, long_table, split_measures
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.session.rehearsal import RATIONAL, rehearse
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster

TAKE_CONTROL = {
    "critical": [(0.1, 0.7), (0.2, 0.6), (0.0, 0.8), (0.3, 0.5), (0.2, 0.9)],
    "random": [(0.4, 0.5), (0.3, 0.6), (0.5, 0.4), (0.2, 0.5), (0.6, 0.7), (0.3, 0.3)],
    "rollout": [(0.5, 0.4), (0.4, 0.6), (0.3, 0.2), (0.6, 0.7)],
}
"""For each exposure, every participant's share with the first and with the second policy."""


def analyze_towers(folder, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (folder / "towers.csv").write_text("\n".join(lines))
    return analyze(folder / "towers.csv")


@pytest.fixture(scope="module")
def trust(plans, tmp_path_factory):
    """The results of a rehearsal whose shares of taking control are replaced by those above."""
    with closing(EventLog(tmp_path_factory.mktemp("trust") / "trust.sqlite", durable=False)) as log:
        rehearse(log, plans["trust"], 1, [RATIONAL], seed=0)
    dataset = dataset_from_roster(read_roster(log.path))
    states = dataset.measures["take_control"].levels_of("query state")
    values = [
        Measurement(
            f"{exposure}{number}",
            "take_control",
            share,
            (("exposure", exposure), ("policy", policy), ("query state", state)),
        )
        for exposure, group in TAKE_CONTROL.items()
        for number, shares in enumerate(group)
        for policy, share in zip(("first", "second"), shares, strict=True)
        for state in states
    ]
    given = split_measures(long_table(values), dataset.specs.values(), between=["exposure"])
    return analyze_dataset(replace(dataset, measures=dataset.measures | given)).numbers


def test_the_published_towers_give_the_published_statistics_in_points(shared):
    reward = analyze(shared / "reference" / "in_person_towers.csv").numbers["reward"]
    found = [reward[key] for key in ("opaque", "transparent", "t", "df", "p")]
    assert found == pytest.approx([9.2115, 9.6346, -0.331, 12, 0.746], abs=5e-4)


def test_the_published_drives_give_the_papers_anova(shared):
    anova = analyze(shared / "reference" / "online_study.csv").numbers["anova"]
    reward, preference = anova["reward"], anova["preference"]
    found = [reward["algorithm"]["F"], reward["task"]["F"], preference["algorithm"]["F"]]
    assert found == pytest.approx([4.444, 33.436, 0.872], abs=5e-4)


def test_rational_people_earn_what_the_solver_expects(log, plans):
    rehearse(log, plans["towers"], 4, [RATIONAL], seed=0)
    numbers = analyze(log.path).numbers
    reward, guesses = numbers["reward"], numbers["correct_guesses"]
    assert (reward["opaque"], reward["transparent"]) == (15, 13.5)
    assert (guesses["opaque"], guesses["transparent"]) == (0.5, 1)


def test_the_order_effect_matches_r_and_leaves_out_a_middle_game(tmp_path):
    """t.test(later, earlier, paired = TRUE)"""
    scores = [
        (0.2, 0.3, 0.5, 0.6),
        (0.4, 0.1, 0.4, 0.5),
        (0.6, 0.7, 0.6, 0.9),
        (0.3, 0.5, 0.2, 0.4),
        (0.1, 0.2, 0.6, 0.3),
    ]
    rows = [
        (f"p{person}", tower, algorithm, score, score)
        for person, series in enumerate(scores)
        for algorithm, towers in (("opaque", (1, 2, 3, 7)), ("transparent", (4, 5, 6)))
        for tower, score in zip(towers, series, strict=False)
    ]
    header = "participant,tower,algorithm,reward,reward_scaled"
    order = analyze_towers(tmp_path, header, reversed(rows)).numbers["order"]
    opaque, transparent = order["opaque"], order["transparent"]
    assert [opaque["t"], opaque["p"]] == pytest.approx([2.138089935, 0.09930068321])
    assert opaque["interval"] == pytest.approx([-0.04777012674, 0.36777012674])
    assert [transparent["t"], transparent["p"]] == pytest.approx([1.247219129, 0.2803556434])


@pytest.mark.parametrize(
    ("ratings", "words"),
    [
        ((2, 7, 3, 6), "H2: not supported"),
        ((1, 2, 1, 2), "The estimate lies in the opposite direction"),
        ((7, 6, 7, 6), "H2: supported"),
    ],
)
def test_a_preference_is_said_to_be_supported_only_where_the_test_shows_it(
    tmp_path, ratings, words
):
    rows = [
        (f"p{person}", algorithm, person, rating)
        for person, rating in enumerate(ratings)
        for algorithm in ("opaque", "transparent")
    ]
    header = "participant,algorithm,reward,preference_for_opaque"
    assert words in analyze_towers(tmp_path, header, rows).numbers["hypotheses"]["H2"]["sentence"]


def test_tukeys_test_between_unequal_groups_matches_r(trust):
    """TukeyHSD(aov(second - first ~ exposure))"""
    tests = trust["tukey"]["between"]
    assert list(tests) == ["critical less random", "critical less rollout", "random less rollout"]
    differences = [test["difference"] for test in tests.values()]
    assert differences == pytest.approx([0.42333333, 0.515, 0.09166667])
    p_values = [test["p"] for test in tests.values()]
    assert p_values == pytest.approx([0.0078607454, 0.0041259631, 0.7381335719], rel=1e-5)


def test_tukeys_test_within_each_group_matches_r(trust):
    """pairs(emmeans(aov_ez(...), ~ policy * exposure, model = "univariate"), adjust = "tukey")"""
    p_values = [test["p"] for test in trust["tukey"]["within"].values()]
    assert p_values == pytest.approx([0.0004, 0.6631, 0.9998], abs=5e-5)


def test_the_trust_studys_anova_matches_r(trust):
    """anova(aov_ez(between = "exposure", within = "policy"))"""
    found = {name: effect["F"] for name, effect in trust["anova"]["take_control"].items()}
    assert found == pytest.approx(
        {"exposure": 0.08286891204, "policy": 21.13490350499, "exposure:policy": 10.17452278925}
    )
