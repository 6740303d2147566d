"""Tables as people save them: each gives the clean result, or the error says what to type."""

import json
import re
import shlex
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from opaque_ros.cli.main import main
from opaque_ros.study.analysis.data.tables.numerals import infer_number_format

SLOW = [1084, 1246, 1015, 990, 1130, 1302, 1177, 1100]
FAST = [887, 946, 899, 910, 1004, 862, 931, 845]
RATINGS = [2, 1, 1, 3, 2, 4, 1, 3], [5, 3, 4, 7, 6, 7, 2, 5]
IDS = [str(number) for number in range(1, 9)]
WITHIN, BETWEEN = "--measure y --within cue", "--measure y --between cue"
PAIRED_F = pytest.approx(stats.ttest_rel(SLOW, FAST).statistic ** 2)
GROUPS_F = pytest.approx(stats.f_oneway(SLOW, FAST).statistic)


def long_table(first=SLOW, second=FAST, ids=IDS * 2, levels=("slow",) * 8 + ("fast",) * 8):
    return [("participant", "cue", "y"), *zip(ids, levels, [*first, *second], strict=True)]


def group_table(levels):
    return long_table(ids=range(16), levels=levels)


class Analyzer:
    """Saves rows as a table, and runs `opaque analyze --json` on it with the given options."""

    def __init__(self, folder, capsys):
        self.path, self.capsys = folder / "table.csv", capsys

    def run(self, rows, options, separator="\t"):
        if rows:
            self.path.write_text("\n".join(separator.join(map(str, row)) for row in rows), "utf-8")
        code = main(["analyze", str(self.path), "--json", *shlex.split(options)])
        return code, self.capsys.readouterr()

    def numbers(self, *arguments):
        code, printed = self.run(*arguments)
        assert (code, printed.err) == (0, "")
        return json.loads(printed.out)

    def f_ratio(self, *arguments):
        (effects,) = self.numbers(*arguments)["anova"].values()
        return effects["cue"]["F"]

    def refusal(self, *arguments):
        code, printed = self.run(*arguments)
        assert (code, printed.out) == (2, "")
        return printed.err

    def participants_after_remedy(self, flag, rows, options):
        remedy = self.remedy(flag, rows, options)
        return self.numbers(rows, f"{options} {remedy}")["participants"]

    def remedy(self, flag, *arguments):
        """The options with this flag that the refusal offers, as they would be pasted."""
        return re.search(rf"({flag}[ =].*?) if ", self.refusal(*arguments))[1]


@pytest.fixture
def analyze(tmp_path, capsys):
    return Analyzer(tmp_path, capsys)


def with_thousands(values, mark, ending=""):
    return [f"{value:,}".replace(",", mark) + ending for value in values]


@pytest.mark.parametrize(("mark", "decimal"), [(".", "comma"), (",", "point")])
def test_thousands_that_could_be_decimals_are_refused_until_the_mark_is_named(
    analyze, mark, decimal
):
    rows = long_table(with_thousands(SLOW, mark), with_thousands(FAST, mark))
    assert f"line 2: y '1{mark}084' could have" in analyze.refusal(rows, WITHIN)
    assert analyze.f_ratio(rows, f"{WITHIN} --decimal {decimal}") == PAIRED_F


def test_thousands_are_ambiguous_in_any_european_file_and_after_a_program_has_trimmed_them(analyze):
    large = [value + 1000 for value in SLOW], [value + 1000 for value in FAST]
    rows = long_table(*(with_thousands(column, ".") for column in large))
    assert "--decimal comma" in analyze.refusal(rows, WITHIN, ";")
    trimmed = ([float(cell) for cell in with_thousands(column, ".")] for column in (SLOW, FAST))
    assert "--decimal comma" in analyze.refusal(long_table(*trimmed), WITHIN, ",")


@pytest.mark.parametrize(
    ("mark", "ending"), [(".", ",0"), (",", ".00"), ("'", ""), ("\u202f", ",0"), (" ", "")]
)
def test_thousands_that_cannot_be_decimals_are_read(analyze, mark, ending):
    rows = long_table(with_thousands(SLOW, mark, ending), with_thousands(FAST, mark, ending))
    assert analyze.f_ratio(rows, WITHIN) == PAIRED_F


@pytest.mark.parametrize("mark", ".,")
def test_three_decimals_are_decimals_where_their_column_shows_it(analyze, mark):
    seconds = (
        [f"{value / 1000:.3f}".replace(".", mark) for value in column] for column in (SLOW, FAST)
    )
    assert analyze.numbers(long_table(*seconds), WITHIN, ";")["cells"]["y"][1][
        "mean"
    ] == pytest.approx(sum(SLOW) / 8000)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1),
    st.sampled_from([("point", ".,"), ("comma", ",.")]),
)
def test_with_the_decimal_mark_named_any_grouped_number_is_read_exactly(numbers, style):
    cells = [f"{number:,}".translate(str.maketrans(".,", style[1])) for number in numbers]
    assert list(map(infer_number_format(cells, decimal=style[0]).read, cells)) == numbers


@pytest.mark.parametrize(
    "form", ["{n} ({w})", "{n} - {w}", "{n}={w}", "{n}. {w}", "{n} {w}", "{w} ({n})", "{w}: {n}"]
)
def test_a_labelled_end_of_a_scale_is_its_number(analyze, form):
    ends = {1: form.format(n=1, w="Not at all"), 7: form.format(n=7, w="Völlig")}
    rows = long_table(*([ends.get(rating, rating) for rating in column] for column in RATINGS))
    assert analyze.f_ratio(rows, WITHIN) == pytest.approx(stats.ttest_rel(*RATINGS).statistic ** 2)


@pytest.mark.parametrize(
    "cell", ["2 min", "3 or 4", "2-3", "Strongly agree", "6 (Don't know)", "0 = N/A", "1_0"]
)
def test_words_that_do_not_label_a_scale_point_are_refused(analyze, cell):
    assert "line 2: y " in analyze.refusal(long_table([cell, *RATINGS[0][1:]], RATINGS[1]), WITHIN)


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        *((SLOW, FAST, code) for code in (-99, -1, -9, -77, 9999, 99999)),
        *((*RATINGS, code) for code in (9, -1, 99, 98)),
        ([18, 65, 40, 33, 21, 58, 47, 29], [20, 61, 44, 30, 25, 50, 41, 35], 99),
        ([value - 0.5 for value in SLOW], [value - 0.25 for value in FAST], 999),
        ([-5, 600, 20, 340, -12, 410, 80, 150], FAST, -99),
    ],
)
def test_a_code_is_refused_until_it_is_named_as_missing_or_as_a_value(analyze, first, second, code):
    rows = long_table([*first[:-1], code], second)
    assert analyze.participants_after_remedy("--missing", rows, WITHIN) == 7
    assert analyze.participants_after_remedy("--value", rows, WITHIN) == 8


@pytest.mark.parametrize(
    "first",
    [
        [999, *SLOW[1:]],
        [96, 97, 98, 99, 100, 95, 100, 98],
        [-1, 0, 1, 2, 3, 2, 1, 0],
        [9, 8, 7, 6, 5, 4, 3, 2],
    ],
)
def test_a_value_that_fits_its_column_is_no_code(analyze, first):
    assert analyze.numbers(long_table(first, sorted(first)), WITHIN)["participants"] == 8


def test_naming_a_code_drops_no_participant_who_has_it_as_an_id(analyze):
    assert (
        analyze.f_ratio(long_table(ids=[*IDS[:-1], "99"] * 2), f"{WITHIN} --missing 99") == PAIRED_F
    )


@pytest.mark.parametrize("spelling", ["{}.0", "{},00", "\u200b{}"])
def test_an_id_matches_its_spelling_as_a_float(analyze, spelling):
    assert (
        analyze.f_ratio(long_table(ids=IDS + [spelling.format(name) for name in IDS]), WITHIN)
        == PAIRED_F
    )


def test_ids_that_are_equal_only_as_numbers_stay_apart(analyze):
    rows = long_table(ids=["007", "7", "1.1", "1.10", "1e1", "10", "1", "1.000"] * 2)
    assert analyze.f_ratio(rows, WITHIN) == PAIRED_F


@pytest.mark.parametrize("name", ["NA", "n/a", "?", "-99"])
def test_an_unknown_id_merges_nobody(analyze, name):
    rows = long_table(ids=[*IDS[:6], name, name] * 2)
    assert analyze.participants_after_remedy("--missing", rows, WITHIN) == 6


def test_ids_that_a_spreadsheet_has_rounded_are_refused(analyze):
    rows = long_table(ids=[*IDS[:6], "1.2E+17", "1.2E+17"] * 2)
    assert "rounded by a spreadsheet" in analyze.refusal(rows, WITHIN)


@pytest.mark.parametrize(
    "names", [["Mean", "SD"], ["Grand Total"], ["Mittelwert"], ["平均"], ["count", "std", "25%"]]
)
def test_summary_rows_are_not_participants(analyze, names):
    rows = long_table() + [(name, cue, 950.5) for name in names for cue in ("slow", "fast")]
    assert (
        analyze.f_ratio(rows, f"{WITHIN} {analyze.remedy('--missing', rows, WITHIN)}") == PAIRED_F
    )


def test_names_and_initials_are_not_taken_for_summaries(analyze):
    rows = long_table(ids=["Ann", "Max", "SD", "Bo", "Cy", "Di", "Ed", "Min"] * 2)
    assert analyze.f_ratio(rows, WITHIN) == PAIRED_F


@pytest.mark.parametrize(
    "other", [unicodedata.normalize("NFD", "très lent"), "TRÈS\xa0LENT", "ｔｒès lent\u200b"]
)
def test_a_level_is_the_same_in_any_unicode_form(analyze, other):
    assert (
        analyze.f_ratio(group_table(["très lent", other] * 4 + ["fast"] * 8), BETWEEN) == GROUPS_F
    )


@pytest.mark.parametrize(
    "levels",
    [
        ["slow"] * 7 + ["slwo"],
        ["très lent", "tres lent"] * 4,
        ["so slow", "so-slow"] * 4,
        ["0.5", "0.50"] * 4,
    ],
)
def test_a_misspelt_level_is_no_group_of_its_own(analyze, levels):
    rows = group_table(levels + ["fast"] * 8)
    options = f"{BETWEEN} {analyze.remedy('--value', rows, BETWEEN)}"
    assert analyze.numbers(rows, options)["anova"]["y"]["cue"]["df"] == [2, 13]


@pytest.mark.parametrize("level", ["NA", "n/a", "?", "--", "-99"])
def test_a_level_that_looks_missing_is_refused_until_it_is_named(analyze, level):
    rows = long_table(levels=[level] * 8 + ["fast"] * 8)
    assert analyze.f_ratio(rows, f"{WITHIN} {analyze.remedy('--value', rows, WITHIN)}") == PAIRED_F


@pytest.mark.parametrize("levels", [("none", "some"), ("-", "+"), ("-1", "1"), ("male", "female")])
def test_usual_levels_need_no_option(analyze, levels):
    assert analyze.f_ratio(long_table(levels=[levels[0]] * 8 + [levels[1]] * 8), WITHIN) == PAIRED_F


@pytest.mark.parametrize("level", ["", "None"])
def test_a_value_without_a_level_is_left_out_only_when_asked(analyze, level):
    rows = [*long_table(), ("1", level, 1000)]
    assert (
        analyze.f_ratio(rows, f"{WITHIN} {analyze.remedy('--missing', rows, WITHIN)}") == PAIRED_F
    )


def test_without_ids_a_row_is_a_person_and_a_summary_is_not(analyze):
    rows = [row[1:] for row in long_table()]
    assert analyze.f_ratio(rows, BETWEEN) == GROUPS_F
    assert "'Mean' looks like a summary" in analyze.refusal([*rows, ("Mean", 1020)], BETWEEN)
    assert "--participant" in analyze.refusal(rows, WITHIN)


@pytest.mark.parametrize("column", ["Subject", "Versuchsperson"])
def test_rows_are_not_taken_for_people_where_another_column_says_that_they_recur(analyze, column):
    rows = [(column, "cue", "y"), *long_table(ids=[f"s{index // 2}" for index in range(16)])[1:]]
    assert "--participant" in analyze.refusal(rows, BETWEEN)
    assert analyze.numbers(rows, f"{BETWEEN} --participant {column}")["participants"] == 8
    assert analyze.f_ratio(rows, f"{BETWEEN} --no-ids") == GROUPS_F


def test_a_wide_table_gives_what_its_long_form_does(analyze):
    teams = ["x", "y"] * 4
    rows = [(*row, team) for row, team in zip(long_table(), ["team", *teams, *teams], strict=True)]
    expected = analyze.numbers(rows, f"{WITHIN} --between team")["anova"]["y"]
    wide = [("participant", "slow", "fast", "team"), *zip(IDS, SLOW, FAST, teams, strict=True)]
    for table in (wide, [row[1:] for row in wide]):
        found = analyze.numbers(table, "--measure slow,fast --within cue --between team")
        assert {
            name: effect["F"] for name, effect in found["anova"]["value"].items()
        } == pytest.approx({name: effect["F"] for name, effect in expected.items()})
        assert found["cells"]["value"][0]["levels"] == {"cue": "slow", "team": "x"}


def test_numbered_headings_under_the_header_are_not_ratings(analyze):
    rows = [
        ("slow", "fast"),
        ("Slow robot (1)", "2. How was the fast one?"),
        *zip(*RATINGS, strict=True),
    ]
    assert (
        json.loads(analyze.run(rows, "--measure slow,fast --within cue")[1].out)["participants"]
        == 8
    )


def test_a_wide_tables_columns_are_judged_together(analyze):
    rows = [
        ("slow", "fast"),
        *zip(with_thousands([value + 20 for value in SLOW], "."), [900] * 8, strict=True),
    ]
    assert "--decimal comma" in analyze.refusal(rows, "--measure slow,fast --within cue", ",")


@pytest.mark.parametrize("factor", ["cues", "condition"])
def test_a_long_table_with_a_misnamed_factor_is_not_taken_for_a_wide_one(analyze, factor):
    rows = [(*row, "z" if index == 0 else index) for index, row in enumerate(long_table())]
    assert f"there is no column '{factor}'" in analyze.refusal(
        rows, f"--measure y,z --within {factor}"
    )


@pytest.mark.parametrize(
    ("offset", "unit"), [(1.7e12, 1), (1.7e9, 1e-3), (1.7e15, 20), (0, 1e90), (0, 1e-90)]
)
def test_the_size_of_the_values_changes_no_test(analyze, offset, unit):
    rows = long_table(*([offset + rating * unit for rating in column] for column in RATINGS))
    assert analyze.f_ratio(rows, WITHIN) == pytest.approx(
        stats.ttest_rel(*RATINGS).statistic ** 2, rel=1e-3
    )


@pytest.mark.parametrize("unit", [1e160, 1e-170])
def test_values_that_cannot_be_squared_are_refused(analyze, unit):
    rows = long_table(*([rating * unit for rating in column] for column in RATINGS))
    assert " unit" in analyze.refusal(rows, WITHIN)


def save_workbook(path, rows, result=None, recalculate=False):
    """`result` is XML to replace each formula's empty result, as a spreadsheet would store it."""
    book = openpyxl.Workbook()
    book.calculation.fullCalcOnLoad = recalculate
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(
                name, re.sub(r"><f>.*?</f><v ?(/>|></v>)", result, text) if result else text
            )


def test_a_formula_counts_only_with_its_stored_result(analyze):
    rows = long_table([*SLOW[:-1], "=1000+100"])
    for unknown in ({}, {"result": "><f>1</f><v>0</v>", "recalculate": True}):
        save_workbook(analyze.path, rows, **unknown)
        assert "line 9: y is a formula that was never calculated" in analyze.refusal(None, WITHIN)
    save_workbook(analyze.path, rows, "><f>1</f><v>1100</v>")
    assert analyze.f_ratio(None, WITHIN) == PAIRED_F
    save_workbook(analyze.path, rows, ' t="str"><f>""</f><v></v>')
    assert list(analyze.numbers(None, WITHIN)["incomplete"]) == ["8"]


def test_a_workbooks_own_numbers_and_unused_formulas_are_not_refused(analyze):
    header, *rows = long_table([1.084, 1.246, 1.015, 1.125] * 2, FAST)
    save_workbook(analyze.path, [(*header, "twice"), *((*row, "=C2*2") for row in rows)])
    assert analyze.numbers(None, WITHIN)["cells"]["y"][1]["mean"] == pytest.approx(1.1175)
