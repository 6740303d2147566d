import csv
import zipfile

import openpyxl
import pytest

from opaque_ros.errors import InputError
from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.data.measure import VALUE
from opaque_ros.study.analysis.data.tables.published_layouts import read_published_layout
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.session.rehearsal import NOISY, rehearse
from opaque_ros.study.store.roster import read_roster

CLEAN = """participant,algorithm,reward
007,opaque,1.5
007,transparent,-2
b,opaque,4
b,transparent,3
"""
HEADER, *LINES = CLEAN.splitlines()


def read(tmp_path, text):
    (tmp_path / "towers.csv").write_text(text, newline="")
    return read_published_layout(tmp_path / "towers.csv")


def contents(dataset):
    rows = {name: measure.rows.to_csv() for name, measure in dataset.measures.items()}
    return rows, dataset.incomplete


def values(dataset, measure):
    return dataset.measures[measure].rows[VALUE].tolist()


def analyze_text(tmp_path, text):
    (tmp_path / "towers.csv").write_text(text)
    return analyze(tmp_path / "towers.csv")


SPACED_LINES = [f'"{n}" {line.replace(",", " ")}' for n, line in enumerate(LINES)]
MESSY = {
    "european": CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "title and tabs": "\ufeffMy study\n\n" + CLEAN.replace(",", "\t"),
    "letter case": CLEAN.replace("participant", " Participant ").replace("opaque", "OPAQUE"),
    "empty rows": CLEAN.replace("\nb", "\n,,\nb", 1).replace("-", "−") + "NA,NA,NA",
    "write.table": "\n".join([HEADER.replace(",", " "), *SPACED_LINES]),
    "row names": "\n".join([HEADER, *(f"row{n},{line}" for n, line in enumerate(LINES))]),
    "trailing commas": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
}


@pytest.mark.parametrize("text", MESSY.values(), ids=MESSY)
def test_a_file_as_spreadsheets_save_it_reads_as_the_clean_one(tmp_path, text):
    dataset = read(tmp_path, text)
    assert (contents(dataset), dataset.warnings) == (contents(read(tmp_path, CLEAN)), ())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5", "lots", "line 2: reward must be a number, found 'lots'"),
        ("1.5", '"1,500"', "decimal comma or a thousands separator"),
        ("1.5", "1e160", "line 2: reward 1e160 is past the limit"),
        ("1.5", "1,5", "line 2: 4 cells under 3 columns"),
        ("b,opaque", "b,opak", "line 4: unknown algorithm 'opak'"),
        (
            "\n007,opaque,1.5\n007,transparent,-2\nb,opaque,4\nb,transparent,3",
            "\na,opaque,1,5\na,transparent,2,5",
            "4 cells",
        ),
        ("reward", "score", "found no header row"),
    ],
)
def test_a_bad_cell_is_named_by_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.slow
def test_an_incomplete_participant_is_named_as_text_and_panels_without_data_are_left_out(tmp_path):
    analysis = analyze_text(tmp_path, CLEAN + "<b>c</b>,opaque,9\n")
    assert analysis.numbers["participants"] == 2
    assert list(analysis.numbers["incomplete"]) == ["<b>c</b>"]
    assert "&lt;b&gt;c" in analysis.html
    assert "Preference" not in analysis.html


@pytest.mark.parametrize(
    "labels",
    [
        ["Your id,Condition,Points"],
        [",,(points)"],
        [
            "Id,Which robot?,Score",
            '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}","{""ImportId"":""QID3""}"',
        ],
    ],
)
def test_further_header_rows_are_passed_over_and_named(tmp_path, labels):
    dataset = read(tmp_path, "\n".join([HEADER, *labels, *LINES]))
    assert contents(dataset) == contents(read(tmp_path, CLEAN))
    assert [warning.split()[1] for warning in dataset.warnings] == ["2", "3"][: len(labels)]


@pytest.mark.parametrize(
    "marker", ["", "NA", "N/A", "n.a.", "<NA>", "#N/A", "#NULL!", ".", ".b", "?", "—", "\\N", "NaN"]
)
def test_a_missing_value_marker_leaves_its_participant_incomplete(tmp_path, marker):
    dataset = read(tmp_path, CLEAN + f"c,opaque,{marker}\nc,transparent,1\n")
    assert list(dataset.incomplete) == ["c"]


@pytest.mark.parametrize(
    ("cell", "code"), [("-99", "-99"), ("999.0", "999"), ("-77", "-77"), ('"-99,9"', "-99.9")]
)
def test_a_likely_missing_value_code_is_refused_until_it_is_named(tmp_path, cell, code):
    message = f"line 6: reward is {code}, .*--missing {code} .*--value {code} "
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN + f"c,opaque,{cell}\nc,transparent,1\n")
    path = tmp_path / "towers.csv"
    assert analyze(path, value=code, missing="refused").numbers["participants"] == 3
    assert analyze(path, missing=[code, "refused"]).numbers["participants"] == 2


def test_a_score_that_only_looks_like_a_code_is_a_score(tmp_path):
    text = CLEAN.replace("1.5", "9").replace("-2", "-1").replace("b,opaque,4", "b,opaque,15")
    dataset = read(tmp_path, text)
    assert values(dataset, "reward") == [9, -1, 15, 3]


def test_a_reward_that_its_scaled_column_vouches_for_is_no_code(tmp_path):
    rows = zip(LINES, (-99, 1, 0, -1), strict=True)
    lines = (f"{line.rpartition(',')[0]},{reward},{(reward + 99) / 100}" for line, reward in rows)
    assert (
        values(read(tmp_path, "\n".join([f"{HEADER},reward_scaled", *lines])), "reward")[0] == -99
    )


def table_with_guesses(*guesses, robot_type="confused"):
    """Twelve towers: the first have these guesses, and the rest are rightly guessed as capable."""
    lines = [f"{HEADER},robot_type,guess"]
    for index in range(12):
        algorithm = ("opaque", "transparent")[index % 2]
        ending = f"{robot_type},{guesses[index]}" if index < len(guesses) else "capable,capable"
        lines.append(f"p{index // 2},{algorithm},{index},{ending}")
    return "\n".join(lines)


@pytest.mark.parametrize("guess", ["confsued", "c", "unsure", "-99"])
def test_a_guess_that_names_no_type_is_refused_until_it_is_named(tmp_path, guess):
    with pytest.raises(InputError, match=f"line 3: guess '{guess}' is none of the types"):
        read(tmp_path, table_with_guesses("Confused", guess))
    as_wrong = read_published_layout(tmp_path / "towers.csv", ReadOptions(values=(guess,)))
    assert values(as_wrong, "correct_guess") == [1, 0] + [1] * 10
    as_missing = read_published_layout(tmp_path / "towers.csv", ReadOptions(missing=(guess,)))
    assert values(as_missing, "correct_guess") == [1] * 11


def test_a_mistyped_robot_type_is_no_third_type(tmp_path):
    with pytest.raises(InputError, match="line 2: robot_type 'capabel' is much like 'capable'"):
        read(tmp_path, table_with_guesses("capable", robot_type="capabel"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "mac-roman", "shift_jis"])
def test_another_encoding_is_read_once_it_is_named(tmp_path, encoding):
    text = CLEAN.replace("\nb", "\n被験者" if encoding == "shift_jis" else "\nzoé")
    clean = read(tmp_path, text)
    (tmp_path / "towers.csv").write_bytes(text.encode(encoding))
    assert contents(
        read_published_layout(tmp_path / "towers.csv", ReadOptions(encoding))
    ) == contents(clean)
    with pytest.raises(InputError, match="--encoding cp1252"):
        read_published_layout(tmp_path / "towers.csv")
    with pytest.raises(InputError, match="'klingon' is unknown"):
        read_published_layout(tmp_path / "towers.csv", ReadOptions("klingon"))


def test_a_workbook_is_read_from_the_one_sheet_that_holds_the_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "towers.xlsx"
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Data")
    for cells in (["My study"], [], HEADER.split(",")):
        sheet.append(cells)
    for participant, algorithm, reward in csv.reader(LINES):
        sheet.append([participant, algorithm, float(reward)])
    book.save(path)
    assert contents(read_published_layout(path)) == contents(read(tmp_path, CLEAN))
    book.copy_worksheet(sheet)["C5"] = "lots"
    book.save(path)
    with pytest.raises(InputError, match="--sheet from Data, Data Copy"):
        read_published_layout(path)
    with pytest.raises(InputError, match="line 5: reward must be a number"):
        read_published_layout(path, ReadOptions(sheet="data copy"))


def test_an_archive_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "towers.ods", "w") as archive:
        archive.writestr("content.xml", "<a/>")
    with pytest.raises(InputError, match=r"save it as \.xlsx or CSV"):
        read_published_layout(tmp_path / "towers.ods")


@pytest.mark.parametrize(
    ("column", "reason"), [("", "no row with a guess has a robot_type"), ("2", "is spelt as")]
)
def test_guesses_that_cannot_be_compared_have_no_accuracy(tmp_path, column, reason):
    guesses = ["capable", "confused"] * 2
    lines = (f"{line},{guess},{column}" for line, guess in zip(LINES, guesses, strict=True))
    analysis = analyze_text(tmp_path, "\n".join([f"{HEADER},guess,robot.type", *lines]))
    assert "correct_guesses" not in analysis.numbers
    assert reason in analysis.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["towers", "driving"])
def test_an_emptied_scaled_reward_comes_back_on_the_others_scale(log, plans, tmp_path, name):
    rehearse(log, plans[name], 3, [NOISY], seed=2)
    path = export_study(read_roster(log.path), tmp_path)[1]
    clean, rows = read_published_layout(path), list(csv.reader(path.read_text().splitlines()))
    rows[2][rows[0].index("reward_scaled")] = ""
    dataset = read(tmp_path, "\n".join(map(",".join, rows)))
    expected = values(clean, "reward_scaled")
    assert values(dataset, "reward_scaled") == pytest.approx(expected)
    assert "empty in 1 of" in dataset.warnings[0]


@pytest.mark.parametrize("lone", ["parking_opaq_conf", "pass_opaq_conf_likert"])
def test_a_column_of_drives_without_its_twin_of_the_other_algorithm_is_refused(tmp_path, lone):
    with pytest.raises(InputError, match=f"{lone} has no counterpart under the other algorithm"):
        read(tmp_path, f"passing_opaq_conf,passing_trans_conf,{lone}\n1,0,1\n0,1,1\n")


def test_scaled_rewards_with_gaps_and_no_common_scale_are_refused(tmp_path):
    lines = (
        f"{line},{scaled}" for line, scaled in zip(LINES, ("0.9", "0.5", "0.1", ""), strict=True)
    )
    with pytest.raises(
        InputError, match=r"empty in 1 of 4 rows, first for b.*fill it in, or delete that column"
    ):
        read(tmp_path, "\n".join([f"{HEADER},reward_scaled", *lines]))


def test_games_of_a_type_that_only_one_algorithm_met_are_refused(tmp_path):
    conditions = ("opaque,capable,4", "transparent,capable,4", "transparent,confused,3")
    rows = [f"{name},{condition}" for name in "ab" for condition in conditions]
    with pytest.raises(InputError, match=r"'transparent', 'confused'.* has no counterpart"):
        read(tmp_path, "\n".join(["participant,algorithm,robot_type,reward", *rows]))
