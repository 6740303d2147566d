import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from opaque_ros.cli.main import main
from opaque_ros.io.csv_writer import csv_text
from opaque_ros.study.analysis.data.reward_scale import reward_range
from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.data.tables.published_layouts import read_results
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.analysis.stats.power import participants_needed
from opaque_ros.study.analysis.stats.t_tests import difference, mixed_anova, repeated_anova
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.players import KNOWING_KINDS, RATIONAL
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.store.roster import read_roster


def test_the_published_towers_give_the_published_statistics_in_points(shared, capsys):
    assert main(["analyze", str(shared / "reference" / "in_person_towers.csv"), "--json"]) == 0
    reward = json.loads(capsys.readouterr().out)["reward"]
    found = [reward[key] for key in ("opaque", "transparent", "t", "df", "p")]
    assert found == pytest.approx([9.2115, 9.6346, -0.331, 12, 0.746], abs=5e-4)


def test_the_published_drives_give_the_papers_anova(shared):
    anova = analyze_dataset(read_results(shared / "reference" / "online_study.csv")).numbers[
        "anova"
    ]
    found = [
        anova["reward"]["algorithm"]["F"],
        anova["reward"]["task"]["F"],
        anova["preference"]["algorithm"]["F"],
    ]
    assert found == pytest.approx([4.444, 33.436, 0.872], abs=5e-4)


@settings(max_examples=8)
@given(seed=st.integers(0, 999), shape=st.tuples(st.integers(3, 7), *[st.integers(2, 3)] * 3))
def test_the_repeated_anova_is_statsmodels(seed, shape):
    cells = np.random.default_rng(seed).normal(size=shape)
    frame = pd.DataFrame(
        [(*index, value) for index, value in np.ndenumerate(cells)], columns=list("sabcy")
    )
    theirs = AnovaRM(frame, "y", "s", list("abc")).fit().anova_table
    ours = repeated_anova(cells, "abc")
    assert sorted(ours) == sorted(theirs.index)
    for name, effect in ours.items():
        assert [effect.F, *effect.df, effect.p] == pytest.approx(theirs.loc[name].tolist())


def test_the_mixed_anova_is_a_type_three_regression_on_unequal_groups():
    draw = np.random.default_rng(0)
    groups = [draw.normal([0, shift], size=(count, 2)) for shift, count in ((0, 5), (1, 8), (2, 6))]
    frame = pd.DataFrame(
        [(name, b - a) for name, group in enumerate(groups) for a, b in group], columns=["g", "gap"]
    )
    theirs = anova_lm(ols("gap ~ C(g, Sum)", frame).fit(), typ=3)["F"]
    ours = mixed_anova(groups, "g", "w")
    assert pytest.approx(theirs.tolist()[:2]) == [ours["w"].F, ours["g:w"].F]
    assert (
        pytest.approx(stats.f_oneway(*(group.mean(axis=1) for group in groups)).statistic)
        == ours["g"].F
    )


def test_a_difference_has_its_intervals_and_an_equivalence_test():
    values = [0.2, -0.1, 0.3, 0.0, 0.1, -0.2]
    test = difference(values, margin=0.5)
    assert test.interval == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert test.equivalence_p == pytest.approx(
        stats.ttest_1samp(values, 0.5, alternative="less").pvalue
    )
    assert stats.nct.cdf(test.t, 5, test.d_interval[0] * 6**0.5) == pytest.approx(0.975)
    assert difference([1.0, 1.0]).p is None


@pytest.mark.parametrize(("effect", "count"), [(0.2, 199), (0.5, 34), (0.8, 15)])
def test_power_gives_the_textbook_sample_sizes(effect, count):
    assert participants_needed(effect) == count


def test_one_scale_spans_all_that_the_rules_allow(plans):
    assert reward_range(plans["towers"].game("tower")) == (-15, 21)


@pytest.mark.parametrize("name", ["towers", "driving", "horizons", "trust"])
def test_a_rehearsal_reaches_the_report_and_is_marked_simulated_everywhere(
    log, plans, tmp_path, name
):
    rehearse(log, plans[name], 12, KNOWING_KINDS, seed=1)
    roster = read_roster(log.path)
    findings = analyze_dataset(dataset_from_roster(roster))
    assert (findings.numbers["participants"], findings.numbers["simulated"]) == (12, True)
    assert "SIMULATED" in findings.html
    json.dumps(findings.numbers, allow_nan=False)

    *tables, codebook = export_study(roster, tmp_path / "export")
    explained = {
        (row["file"], row["column"]) for row in csv.DictReader(codebook.read_text().splitlines())
    }
    for path in tables:
        rows = list(csv.DictReader(path.read_text().splitlines()))
        assert {row["simulated"] for row in rows} == {"true"}
        assert {(path.name, column) for column in rows[0]} <= explained
    if name != "trust":
        again = analyze_dataset(read_results(tables[1]))
        assert (again.summary[:3], again.numbers["simulated"]) == (findings.summary[:3], True)


def test_rational_people_earn_what_the_solver_expects(log, plans):
    rehearse(log, plans["towers"], 4, [RATIONAL], seed=0)
    numbers = analyze_dataset(dataset_from_roster(read_roster(log.path))).numbers
    assert (numbers["reward"]["opaque"], numbers["reward"]["transparent"]) == (15, 13.5)
    assert (numbers["correct_guesses"]["opaque"], numbers["correct_guesses"]["transparent"]) == (
        0.5,
        1,
    )


def test_a_cell_is_not_mistaken_for_an_equal_one_of_another_type():
    assert csv_text("abc", [(1, True, 1.0), (False, 0, "0")]).split() == [
        "a,b,c",
        "1,true,1",
        "false,0,0",
    ]


def test_exported_text_is_never_a_formula(log, plans, tmp_path):
    session = BenchSession(log, plans["towers"])
    session.enrol("=1+1")
    session.note("@SUM(A1)")
    export_study(session.study.roster, tmp_path)
    (row,) = csv.DictReader((tmp_path / "participants.csv").read_text().splitlines())
    assert (row["participant"], row["notes"]) == ("'=1+1", "'@SUM(A1)")
