import csv
import html
import json

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.session.rehearsal import KNOWING_KINDS, rehearse
from opaque_ros.study.store.roster import read_roster

SCORES = """participant,dose,score
,,(points)
a,low,3
a,high,5
b,low,2
b,high,7
c,low,4
c,high,5
d,low,-99
d,high,6
"""


@pytest.fixture
def scores(tmp_path):
    (tmp_path / "scores.csv").write_text(SCORES)
    return tmp_path / "scores.csv"


@pytest.fixture
def analysis(scores):
    return analyze(str(scores), measure="score", within=["dose"], missing=-99)


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_function_gives_what_the_command_prints_and_writes_nothing(scores, analysis, capsys):
    options = ["--measure", "score", "--within", "dose", "--missing", "-99", "--json"]
    assert main(["analyze", str(scores), *options]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out) == analysis.numbers
    assert analysis.warnings[0] in printed.err
    assert list(scores.parent.iterdir()) == [scores]


@pytest.mark.slow
def test_an_analysis_prints_as_its_summary_and_shows_its_report_in_a_notebook(analysis):
    assert repr(analysis).startswith("Warning: line 2 has labels")
    assert "The effect of dose was not significant, F(1, 2) = 4.92" in repr(analysis)
    assert f'srcdoc="{html.escape(analysis.html)}"' in analysis._repr_html_()


@pytest.mark.slow
def test_saving_writes_the_page_and_a_folder_but_never_over_the_data(scores, analysis, tmp_path):
    folder = analysis.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == analysis.html
    assert (folder.name, (folder / "score-anova.tex").is_file()) == ("report-files", True)
    with pytest.raises(InputError, match="would overwrite the data"):
        analysis.save(scores)
    assert scores.read_text() == SCORES


def test_an_unknown_decimal_mark_is_refused(scores):
    with pytest.raises(InputError, match="must be point or comma"):
        analyze(scores, measure="score", within="dose", decimal=",")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["towers", "driving", "horizons", "trust"])
def test_a_rehearsal_reaches_the_report_and_is_marked_simulated_everywhere(
    log, plans, tmp_path, name
):
    rehearse(log, plans[name], 12, KNOWING_KINDS, seed=1)
    analysis = analyze(log.path)
    assert (analysis.numbers["participants"], analysis.numbers["simulated"]) == (12, True)
    assert "SIMULATED" in analysis.html
    json.dumps(analysis.numbers, allow_nan=False)

    *tables, _, codebook = export_study(read_roster(log.path), tmp_path / "export")
    explained = {(row["file"], row["column"]) for row in read_csv(codebook)}
    for table in tables:
        rows = read_csv(table)
        assert {row["simulated"] for row in rows} == {"true"}
        assert {(table.name, column) for column in rows[0]} <= explained
    if name != "trust":
        from_export = analyze(tables[1])
        assert from_export.summary[:3] == analysis.summary[:3]
        assert from_export.numbers["simulated"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "measure", "effect"),
    [
        ("many-types", "belief", "policy:robot_type:move number"),
        ("lengths", "reward", "length:policy:hint"),
    ],
)
def test_a_shipped_design_is_rehearsed_to_its_results(capsys, name, measure, effect):
    assert main(["study", "rehearse", name, "--participants", "8", "--json"]) == 0
    numbers = json.loads(capsys.readouterr().out)
    assert (numbers["participants"], numbers["simulated"]) == (8, True)
    assert 0 < numbers["anova"][measure][effect]["p"] <= 1
