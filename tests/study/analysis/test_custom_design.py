"""A design that no paper ran, with scripted participants and results worked out by hand or in R."""

import csv
import json
import re
from contextlib import closing

import pandas as pd
import pytest

from opaque_ros.cli.main import main
from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.steps import Form
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster

pytestmark = pytest.mark.slow

PROTOCOL = """
version: 1
title: <b>50% & more</b>
seed: 1
tasks: {tower: {game: tower}}
policies:
  reds: {kind: script, script: [red, red, red]}
  loud: {kind: transparent}
  unused: {kind: random}
factors:
  policy: {levels: [reds, loud]}
  robot_type: {levels: [capable]}
  gain: {between: true, texts: {none: Hello., "=warm": Hello!}}
forms:
  - when: between_moves
    after_moves: [1]
    text: "{gain}"
    questions: [{id: belief, text: "Which?", probe: slider}]
  - {when: after_game, questions: [{id: reward, text: "Fun?", choices: [Ja, Nein]}]}
  - {when: end, scales: [ease]}
scales:
  ease:
    ends: [Low, High]
    points: 5
    items:
      - {id: a, text: A}
      - {id: b, text: B}
      - {id: c, text: C, reversed: true}
      - {id: check, text: Two, expect: 2}
exclude: {failed_checks: 1}
demographics: [{id: age, text: Age, between: [18, 99]}]
texts: {consent: c, instructions: i, debrief: d}
"""
RATINGS = [(1, 2, 5), (2, 2, 3), (4, 5, 2), (5, 4, 1), (3, 3, 4), (5, 4, 1)]
"""Of the six who are analysed. Then one fails the check, and one stops after the first game."""


def take_part(study, number):
    """Person n stacks red n % 4 times and then green, and gives the true type 10 n percent."""
    study.enrol(f"p{number}")
    person, ratings = study.roster.participants[f"p{number}"], RATINGS[min(number, 5)]
    given = dict(zip("abc", ratings, strict=True)) | {
        "check": 2 + (number == 6),
        "age": 20 + number,
    }
    given |= {
        "belief": f"{100 - 10 * number} {10 * number}",
        "reward": "Ja" if number < 2 else "Nein",
    }
    while (step := person.step) and not (number == 7 and list(person.plays())):
        if isinstance(step, Form):
            answers = {
                question.id: question.correct or str(given[question.id])
                for question in step.questions
            }
            study.answer(person, page_ticket(person), answers)
        else:
            study.move(
                person, page_ticket(person), "red" if len(person.moves) < number % 4 else "green"
            )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("custom")
    (folder / "custom.yaml").write_text(PROTOCOL)
    with closing(EventLog(folder / "custom.sqlite", durable=False)) as log:
        study = Study(log, load_plan(str(folder / "custom.yaml")))
        for number in range(8):
            take_part(study, number)
    export_study(read_roster(folder / "custom.sqlite"), folder)
    return folder


@pytest.fixture(scope="module")
def analysis(folder):
    analysis = analyze(folder / "custom.sqlite")
    analysis.save(folder / "report.html")
    return analysis


def test_whoever_is_excluded_or_unfinished_is_counted_and_in_no_test(analysis, folder):
    numbers = analysis.numbers
    assert (numbers["excluded"], list(numbers["incomplete"])) == (
        {"p6": "failed 1 attention check"},
        ["p7"],
    )
    assert numbers["enrolments"] == {"analysed": 6, "excluded": 1, "active": 1}
    assert (numbers["demographics"]["age"]["n"], numbers["demographics"]["age"]["mean"]) == (
        6,
        22.5,
    )
    assert pd.read_csv(folder / "participants.csv")["analysed"].tolist() == [True] * 6 + [False] * 2
    assert pd.read_csv(folder / "wide.csv")["participant"].tolist() == [
        f"p{number}" for number in range(6)
    ]


def test_a_scale_is_scored_with_its_reversal_and_has_rs_alpha(analysis, folder):
    """psych::alpha(ratings, keys = c(1, 1, -1)), in psych 2.6.1"""
    assert analysis.numbers["reliability"]["ease"]["alpha"] == pytest.approx(0.9333333333)
    scores = pd.read_csv(folder / "scores.csv").query("analysed")["ease"]
    assert scores.tolist() == pytest.approx([(a + b + 6 - c) / 3 for a, b, c in RATINGS])

    items = pd.read_csv(folder / "report-files" / "ease-items.csv")
    assert items["α without"].tolist() == pytest.approx([0.8301886792, 0.9610389610, 0.8928571429])
    assert items["r"].tolist() == pytest.approx([0.9521574311, 0.8074695560, 0.8814810994])


def test_a_probe_is_set_beside_the_model_after_the_same_moves(analysis, folder):
    loud, reds = analysis.numbers["beliefs"]["slider"]["moves"]
    assert (loud["policy"], loud["robot_type"], loud["moves"]) == ("loud", "capable", 1)
    # The tower's human goes to its limit of 0.9 after a large block, and to that of 0.1 after a
    # small one.
    assert [loud["people"]["mean"], loud["model"], loud["distance"]] == pytest.approx(
        [0.25, 0.9, 0.65]
    )
    assert [reds["people"]["mean"], reds["model"], reds["distance"]] == pytest.approx(
        [0.25, 0.1, 1.1 / 6]
    )

    probes = pd.read_csv(folder / "probes.csv").query("type == 'capable'")
    rounds = pd.read_csv(folder / "rounds.csv").query("round == 1")
    assert probes["model_belief"].tolist() == rounds["belief_after_capable"].tolist()
    assert set(rounds["belief_before_capable"]) == {0.5}


def test_a_protocols_names_never_replace_a_built_in_column_or_result(analysis, folder):
    games = pd.read_csv(folder / "games.csv").query("analysed and policy == 'reds'")
    assert games["reward"].tolist() == [-15, -5, 5, 15, -15, -5]
    assert set(games["gain_2"]) == {"none", "'=warm"}
    assert set(pd.read_csv(folder / "rounds.csv").query("policy == 'reds'")["gain"]) == {-5, 5}
    assert analysis.numbers["choices"]["reward"]["all"] == {"Ja": 4, "Nein": 8}
    assert list(analysis.numbers["anova"]["reward_2"]) == ["policy", "gain", "policy:gain"]
    assert analysis.html.index("“Fun?” (exploratory)</h2>") < analysis.html.index(
        "How often each answer"
    )


def test_the_export_gives_the_stores_anova_and_its_codebook_has_every_column(
    analysis, folder, capsys
):
    design = "--measure", "reward", "--within", "policy", "--between", "gain_2"
    assert main(["analyze", str(folder / "games.csv"), *design, "--json"]) == 0
    again = json.loads(capsys.readouterr().out)["anova"]["reward"].values()
    assert [effect["F"] for effect in again] == pytest.approx(
        [effect["F"] for effect in analysis.numbers["anova"]["reward"].values()]
    )
    codebook = pd.read_csv(folder / "codebook.csv")
    for file, entries in codebook.groupby("file"):
        assert entries["column"].tolist() == list(pd.read_csv(folder / file))
    assert codebook["meaning"].notna().all()
    for file in ("rounds.csv", "answers.csv"):
        assert pd.read_csv(folder / file)["seconds"].ge(0).all()


def test_the_methods_tell_what_ran_and_users_text_stays_text(analysis, folder):
    paper = folder / "report-files"
    methods = (paper / "methods.txt").read_text()
    for phrase in (
        "We enrolled 8",
        "excluded 1 participant",
        "the robot was capable.",
        "script (red, red, red)",
    ):
        assert phrase in methods
    assert "unused" not in methods
    assert "<b>" not in analysis.html
    assert r"\title{$<$b$>$50\% \& more$<$/b$>$}" in (paper / "report.tex").read_text()
    listed = {
        row["file"] for row in csv.DictReader((paper / "contents.csv").read_text().splitlines())
    }
    assert listed | {"contents.csv"} == {path.name for path in paper.iterdir()}
    assert {f"reward-means.{suffix}" for suffix in ("pdf", "png")} <= listed
    assert re.findall('href="#(.+?)"', analysis.html) == re.findall('<h2 id="(.+?)"', analysis.html)
