"""Every kind of hypothesis, held to SciPy and statsmodels, and to the export's script in real R."""

import csv
import io
import json
import shutil
import subprocess
from contextlib import closing

import pandas as pd
import pytest
from scipy import stats

from opaque_ros.cli.main import main
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import count_groups
from opaque_ros.study.session.rehearsal import player_kinds, rehearse
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from tests.support.protocols import custom_plan, form

ODD = '=a"); stop("ü\\'
"""A level that a spreadsheet or R could take for code."""
POLICIES = {"policy": ["opaque", "transparent"]}
GROUPS = {"if": [ODD, "told"]}
RATING = {"scale": ["low", "high"]}


def stated(measure, expect, **keys):
    return {"measure": measure, "expect": expect, **keys}


HYPOTHESES = {
    "paired": stated("reward", "greater", compare=POLICIES),
    "at": stated("reward", "less", compare=POLICIES, at={"robot_type": "capable", "if": "told"}),
    "groups": stated("like1", "different", compare=GROUPS),
    "alike": stated("like1", "equivalent", compare=POLICIES, margin=1.5),
    "one_mean": stated("like1", "greater", against=2),
    "crossed": stated("reward", "different", interaction=["policy", "robot_type"]),
    "mixed": stated("reward", "greater", compare=GROUPS | POLICIES),
    "omnibus": stated("reward", "different", interaction=["policy", "if"]),
    "adjusted": stated(
        "trust", "less", compare=GROUPS, at={"when_asked": "end"}, covariates=["trust", "mood"]
    ),
    ODD: stated("move_seconds", "less", compare=POLICIES),
}
DESIGN = {
    "factors": {
        "if": {"between": True, "texts": {"told": "A", "untold": "B", ODD: "C"}},
        "measure": {"between": True, "texts": {"1": "D", "2": "E"}},
    },
    "texts": {"instructions": "{if} {measure}"},
    "scales": {"trust": {"ends": ["low", "high"], "items": [{"id": "rely", "text": "Rely?"}]}},
    "forms": [
        form("start", id="mood", **RATING) | {"scales": ["trust"]},
        form("after_game", id="like1", text="I <liked> it.", **RATING),
        {"when": "end", "scales": ["trust"]},
    ],
    "titles": {"trust": "Reliance on <i>it</i>"},
    "hypotheses": HYPOTHESES,
    "sample": {"size": 18, "reason": "All that we can pay."},
}
RUN_EACH_SCRIPT = """
for (folder in commandArgs(trailingOnly = TRUE)) {
  setwd(folder)
  source("analysis.R", local = study <- new.env(), encoding = "UTF-8")
  write.csv(study$hypotheses, "found.txt", row.names = FALSE)
  writeLines(vapply(study$models, function(model) class(model)[1], ""), "models.txt")
}
"""


def rehearsed(plan, count, folder):
    """Return the analysis of a rehearsal, whose export is then in `folder`."""
    folder.mkdir(exist_ok=True)
    with closing(EventLog(folder / "study.sqlite", durable=False)) as log:
        rehearse(log, plan, count, player_kinds("copier", plan)[0], seed=1)
    export_study(read_roster(log.path), folder)
    return analyze(log.path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hypotheses")


@pytest.fixture(scope="module")
def analysis(folder):
    return rehearsed(custom_plan(folder, **DESIGN), 14, folder)


@pytest.fixture(scope="module")
def results(analysis):
    return analysis.numbers["hypotheses"]


def means(table, value, by="policy"):
    return table.pivot_table(value, "participant", by)


def found(result):
    return pytest.approx((result["t"], result["df"], result["p"]))


def test_comparisons_are_scipys_t_tests_of_the_exported_data(results, folder):
    games, answers = pd.read_csv(folder / "games.csv"), pd.read_csv(folder / "answers.csv")
    likings = answers.query("question == 'like1'")
    reward, by_group = means(games, "reward"), means(likings, "value", "if")
    at = means(games[games["if"].eq("told") & games["robot_type"].eq("capable")], "reward")
    by_type = means(games, "reward", ["policy", "robot_type"])
    gain = by_type["opaque"] - by_type["transparent"]
    expected = {
        "paired": stats.ttest_rel(reward["opaque"], reward["transparent"], alternative="greater"),
        "at": stats.ttest_rel(at["opaque"], at["transparent"], alternative="less"),
        "groups": stats.ttest_ind(by_group[f"'{ODD}"].dropna(), by_group["told"].dropna()),
        "one_mean": stats.ttest_1samp(by_group.mean(axis=1), 2, alternative="greater"),
        "crossed": stats.ttest_rel(gain["confused"], gain["capable"]),
    }
    for name, test in expected.items():
        assert (test.statistic, test.df, test.pvalue) == found(results[name]), name

    liking = means(likings, "value")
    gap = liking["opaque"] - liking["transparent"]
    sides = [
        stats.ttest_1samp(gap, -1.5, alternative="greater"),
        stats.ttest_1samp(gap, 1.5, alternative="less"),
    ]
    weaker = max(sides, key=lambda test: test.pvalue)
    assert (weaker.statistic, weaker.df, weaker.pvalue) == found(results["alike"])


def test_a_pre_test_is_a_covariate_and_not_an_outcome(analysis, results, folder):
    formulas = pytest.importorskip("statsmodels.formula.api")
    wide = pd.read_csv(folder / "wide.csv").rename(columns={"if": "group"})
    wide = wide.query("group != 'untold'").assign(odd=lambda table: table["group"] != "told")
    fit = formulas.ols("trust_end ~ odd + trust_start + mood", wide).fit()
    adjusted = results["adjusted"]
    assert (adjusted["estimate"], adjusted["t"], adjusted["df"]) == pytest.approx(
        (fit.params["odd[T.True]"], fit.tvalues["odd[T.True]"], fit.df_resid)
    )
    assert "mood" not in analysis.numbers["anova"]
    assert list(analysis.numbers["anova"]["trust"]) == ["if", "measure", "if:measure"]


def test_an_interaction_of_more_levels_is_the_anovas(results, folder):
    table = analyze(folder / "games.csv", measure="reward", within="policy", between="if")
    effect, omnibus = table.numbers["anova"]["reward"]["policy:if"], results["omnibus"]
    assert (omnibus["F"], omnibus["p"]) == pytest.approx((effect["F"], effect["p_corrected"]))
    low, high = omnibus["interval"]
    noncentrality = high / (1 - high) * omnibus["df"][1]
    assert stats.ncf.cdf(omnibus["F"], *omnibus["df"], noncentrality) == pytest.approx(0.025, 1e-3)
    assert low <= omnibus["estimate"] <= high


def test_a_hypothesis_without_data_says_so_and_still_counts_in_holms_family(results):
    assert (results[ODD]["p"], results[ODD]["supported"]) == (None, False)
    assert "no values of move_seconds" in results[ODD]["sentence"]
    best = min((result for result in results.values() if result["p"]), key=lambda r: r["p"])
    assert best["p_holm"] == pytest.approx(best["p"] * len(HYPOTHESES))
    assert best["supported"]


def test_every_design_gets_a_test_of_equivalence_and_of_order(analysis):
    numbers = analysis.numbers
    assert numbers["overall"]["like1"]["margin"] == 0.5
    assert 0 < numbers["overall"]["reward_scaled"]["equivalence_p"] < 1
    assert list(numbers["order"]) == POLICIES["policy"]
    json.dumps(numbers, allow_nan=False)


@pytest.mark.slow
def test_the_report_opens_with_the_hypotheses_and_marks_the_rest_as_exploratory(analysis):
    headings = [part.split("</h2>")[0].split(">", 1)[1] for part in analysis.html.split("<h2")[1:]]
    assert headings[:5] == [
        "Hypotheses",
        "Methods",
        "Participants",
        "Conditions",
        "Exploratory analyses",
    ]
    assert all(heading.endswith(" (exploratory)") for heading in headings[5:])
    titles = {"“I &lt;liked&gt; it.”", "Reliance on &lt;i&gt;it&lt;/i&gt;", "Order effects"}
    assert titles <= {heading.removesuffix(" (exploratory)") for heading in headings}


def test_the_preregistration_states_what_the_report_will_test(results, folder, tmp_path):
    page = tmp_path / "plan.html"
    assert main(["study", "preregister", str(folder / "mine.yaml"), "--output", str(page)]) == 0
    prediction = "reward is higher with policy opaque than with policy transparent"
    assert prediction in results["paired"]["sentence"]
    for phrase in (prediction, "fully opaque", "covariate", "did not finish", "18 participants"):
        assert phrase in page.read_text()
    assert "<i>it" not in page.read_text()


def test_an_edited_script_survives_another_export(analysis, folder, tmp_path):
    command = ["study", "export", str(folder / "study.sqlite"), "--output", str(tmp_path)]
    assert main(command) == main(command) == 0
    (tmp_path / "analysis.R").write_text("mine")
    assert (main(command), (tmp_path / "analysis.R").read_text()) == (2, "mine")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with lme4 and ordinal")
def test_r_repeats_the_hypotheses_and_fits_the_models_of_every_protocol(analysis, folder, tmp_path):
    analyses = {folder: analysis}
    for path in shipped_path("config", "protocols").glob("*.yaml"):
        plan = load_plan(path.stem)
        count = max(4, 2 * count_groups(plan.design))
        analyses[tmp_path / path.stem] = rehearsed(plan, count, tmp_path / path.stem)
    (tmp_path / "all.R").write_text(RUN_EACH_SCRIPT)
    command = ["Rscript", tmp_path / "all.R", *analyses]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("has no result") == 1  # A rehearsal has no move_seconds.

    for place, numbers in ((place, done.numbers) for place, done in analyses.items()):
        rows = csv.DictReader(io.StringIO((place / "found.txt").read_text()))
        for row, ours in zip(rows, numbers["hypotheses"].values(), strict=True):
            expected = {key: ours[key] for key in ("estimate", "p", "p_holm") if ours["p"]}
            assert (row["p"] == "NA") == (ours["p"] is None)
            if ours["F"]:
                expected |= {"statistic": ours["F"], "df": ours["df"][1]}
            elif ours["t"]:
                low, high = ours["interval"]
                expected |= {"statistic": ours["t"], "df": ours["df"], "low": low, "high": high}
            in_r = {key: float(row[key]) for key in expected}
            assert in_r == pytest.approx(expected, rel=1e-6, abs=1e-9), (place.name, row["name"])
    fitted = {name for place in analyses for name in (place / "models.txt").read_text().split()}
    assert fitted >= {"lm", "lmerMod", "glmerMod", "clmm"}


def test_every_pair_of_three_policies_is_explored_for_equivalence(tmp_path):
    policies = {name: {"kind": "random"} for name in ("one", "two", "three")}
    plan = custom_plan(tmp_path, policies=policies, forms=[form("after_game", id="fun", **RATING)])
    analysis = rehearsed(plan, 6, tmp_path)
    fun = means(pd.read_csv(tmp_path / "answers.csv").query("question == 'fun'"), "value")
    pairs = analysis.numbers["equivalence"]["fun"]
    assert len(pairs) == 3
    for pair in pairs:
        gap = fun[pair["first"]] - fun[pair["second"]]
        sides = ((-0.5, "greater"), (0.5, "less"))
        weaker = max(stats.ttest_1samp(gap, bound, alternative=side)[1] for bound, side in sides)
        assert pair["equivalence_p"] == pytest.approx(weaker)
