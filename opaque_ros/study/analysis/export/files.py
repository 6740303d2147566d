"""Writes a study as tidy CSV files with a codebook, and the R script that repeats its tests.

Participants appear under study codes. The script is the functions in the file analysis.R, and then
the study's own calls.
"""

import csv
import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.csv_writer import csv_text, text_cell
from opaque_ros.io.files import read_bytes, write_private_folder
from opaque_ros.study.analysis.data.dataset import Dataset, dataset_from_roster
from opaque_ros.study.analysis.data.measure import MEASURE, PARTICIPANT, Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE
from opaque_ros.study.analysis.export.codebook import Codebook
from opaque_ros.study.analysis.export.tables import ExportRow, ExportTables, demo_tables
from opaque_ros.study.design.measures import BEFORE_ANY_GAME, WHEN_ASKED
from opaque_ros.study.protocol.factors import POLICY
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.store.payments import CODEBOOK_FILE, KEY_FILE
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.history import LoggedEpisode

_CODEBOOK_HEADER = ("file", "column", "meaning")
_MAX_INDEX_BYTES = 50_000_000
_OLD_PAYMENT_LISTS = "prolific-*.txt"
"""An earlier release wrote these beside its export. They may be the only record of who was paid."""
R_SCRIPT_FILE = "analysis.R"

_FUNCTIONS = {"number": ("lm", "lmer"), "binary": ("glm", "glmer"), "rating": ("clm", "clmm")}
"""By a measure's kind of values: the model for one value from each participant, and for several."""
_RESERVED_WORDS = ("if", "else", "repeat", "while", "function", "for", "in", "next", "break")
_SHOW_HYPOTHESES = """
if (nrow(hypotheses)) {
  hypotheses$p_holm <- p.adjust(hypotheses$p, "holm", n = nrow(hypotheses))
  cat("===== Hypotheses =====\\n")
  print(hypotheses, row.names = FALSE)
}

# Each participant has an intercept and, where they repeat its levels, an effect of the main factor.
# Ratings have only the intercept, as clmm is slow with more. Add further random effects as far as
# your data support them.
suppressPackageStartupMessages({
  library(lme4)
  library(ordinal)
})
"""


def export_study(roster: Roster, folder: Path) -> list[Path]:
    """Write every table that has rows, analysis.R and the codebook. Return the paths in that order.

    Nothing is left of an earlier export to the folder, which may hold someone who has withdrawn.

    Raises:
        InputError: if the folder holds a platform's ids, or a file cannot be written.
    """
    dataset = dataset_from_roster(roster)
    tables = ExportTables(dataset)
    rows, scripts = tables.by_file_name(), {}
    if dataset.measures:
        scripts[R_SCRIPT_FILE] = r_script(dataset, roster.plan.design.between, tables.long_columns)
    return _write(rows, tables.codebook, scripts, folder, simulated=roster.simulated)


def export_demo(episodes: Iterable[LoggedEpisode], folder: Path) -> list[Path]:
    """Like `export_study`, for games that were played without a protocol."""
    return _write(demo_tables(episodes), Codebook(), {}, folder)


def listed_files(index: Path, header: Sequence[str]) -> set[str]:
    """Return the files of an earlier output, if `index` is its list of them and has this header."""
    content = read_bytes(index, _MAX_INDEX_BYTES) if index.is_file() else b""
    rows = csv.DictReader(content.decode("utf-8-sig", "replace").splitlines())
    if not set(header).issubset(rows.fieldnames or ()):
        return set()
    return {index.name, *(row["file"] for row in rows)}


def _write(
    tables: dict[str, list[ExportRow]],
    codebook: Codebook,
    scripts: dict[str, str],
    folder: Path,
    **constants: object,
) -> list[Path]:
    """`constants` are the last columns of every table."""
    if (folder / KEY_FILE).exists():
        raise InputError(
            f"{folder} holds {KEY_FILE}, which must not be published with the data; choose another "
            "folder"
        )
    if lists := " ".join(sorted(map(str, folder.glob(_OLD_PAYMENT_LISTS)))):
        raise InputError(
            f"{folder} holds payment lists, whose ids must not be published. If they were paid, "
            f"record them with `opaque study pay STORE --output pay --already-paid {lists}`. Then "
            "move them out of the folder"
        )
    texts, codebook_rows = {}, []
    for name, rows in tables.items():
        if not rows:
            continue
        # A row lacks the columns of another game's types.
        columns = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
        header = [*columns, *constants]
        cells = ([*map(row.get, columns), *constants.values()] for row in rows)
        texts[name] = csv_text(header, cells)
        codebook_rows += [(name, column, codebook.meanings[column]) for column in header]
    texts |= scripts
    if texts:
        texts[CODEBOOK_FILE] = csv_text(_CODEBOOK_HEADER, codebook_rows)
    earlier = listed_files(folder / CODEBOOK_FILE, _CODEBOOK_HEADER)
    # A script is not listed as replaceable while there is data, as its reader may have edited it.
    if "long.csv" in earlier and not texts:
        earlier.add(R_SCRIPT_FILE)
    write_private_folder(folder, texts, earlier)
    return [folder / name for name in texts]


def r_script(dataset: Dataset, between: Sequence[str], columns: Mapping[str, str]) -> str:
    """Return the script. `columns` gives each factor's column of long.csv."""
    lines = [
        Path(__file__).with_name(R_SCRIPT_FILE).read_text("utf-8"),
        "# ---- This study ----\n",
        f"MEASURE <- {_string(columns[MEASURE])}",
        f"WHEN_ASKED <- {_string(columns[WHEN_ASKED])}",
        f"BEFORE_ANY_GAME <- {_strings(BEFORE_ANY_GAME)}\n",
        *(
            _hypothesis(name, stated, between, columns)
            for name, stated in dataset.hypotheses.items()
        ),
        _SHOW_HYPOTHESES,
    ]
    for name, measure in dataset.outcomes.items():
        stated = [
            hypothesis for hypothesis in dataset.hypotheses.values() if hypothesis.measure == name
        ]
        if stated or dataset.layout.anova_factors.get(name) != ():
            covariates = [covariate for hypothesis in stated for covariate in hypothesis.covariates]
            lines.append(_model(measure, list(dict.fromkeys(covariates)), columns))
    return "\n".join(lines) + "\n"


def _hypothesis(
    name: str, hypothesis: Hypothesis, between: Sequence[str], columns: Mapping[str, str]
) -> str:
    levels = hypothesis.levels
    factors = {
        "within": [factor for factor in hypothesis.compare if factor not in between],
        "between": [factor for factor in hypothesis.compare if factor in between],
        "at": list(hypothesis.at),
    }
    arguments = [", ".join(map(_string, (name, hypothesis.measure, hypothesis.expect.value)))]
    for role, names in factors.items():
        if names:
            arguments.append(f"{role} = {_levels({columns[name]: levels[name] for name in names})}")
    for key, number in (("against", hypothesis.against), ("margin", hypothesis.margin)):
        if number is not None:
            arguments.append(f"{key} = {number!r}")
    if hypothesis.covariates:
        arguments.append(f"covariates = {_strings(hypothesis.covariates)}")
    return "hypothesis(\n  " + ",\n  ".join(arguments) + "\n)"


def _model(measure: Measure, covariates: Sequence[str], columns: Mapping[str, str]) -> str:
    rows, name, kind = measure.rows, measure.spec.name, measure.spec.values
    terms = [" * ".join(_symbol(columns[factor]) for factor in measure.factors) or "1"]
    terms += [f"scale(covariate{number})" for number in range(1, len(covariates) + 1)]
    is_repeated = bool(rows[PARTICIPANT].duplicated().any())
    if is_repeated:
        terms.append("(1 | participant)")
    for factor in [POLICY] if POLICY in measure.within else measure.within[:1]:
        if kind != "rating" and rows.duplicated([PARTICIPANT, factor]).any():
            terms.append(f"(1 | participant:{_symbol(columns[factor])})")
    if QUERY_STATE in rows and rows[QUERY_STATE].nunique() > 1:
        terms.append(f"(1 | {columns[QUERY_STATE]})")

    # Naming the times keeps out a pre-test that is a covariate.
    factors = [*measure.factors, *([WHEN_ASKED] if len(measure.spec.times) > 1 else [])]
    selection = [_string(name), _levels({columns[f]: measure.levels_of(f) for f in factors})]
    selection += [_strings(covariates)] if covariates else []
    response = "ordered(value)" if kind == "rating" else "value"
    arguments = [f"{response} ~ {' + '.join(terms)}", f"data = trials({', '.join(selection)})"]
    arguments += ["family = binomial"] if kind == "binary" else []
    call = f"{_FUNCTIONS[kind][is_repeated]}(\n  " + ",\n  ".join(arguments) + "\n)"
    return f"model({_string(name)}, {call})"


def _levels(levels: Mapping[str, Iterable[str]]) -> str:
    entries = [f"{_symbol(column)} = {_strings(texts)}" for column, texts in levels.items()]
    if len(entries) > 1:
        return "list(\n    " + ",\n    ".join(entries) + "\n  )"
    return f"list({''.join(entries)})"


def _symbol(column: str) -> str:
    """A column's name has only letters, digits and _, but may be a word that R reserves."""
    is_plain = column.isascii() and column.islower() and column not in _RESERVED_WORDS
    return column if is_plain else f"`{column}`"


def _strings(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_string, texts))})"


def _string(text: str) -> str:
    """Quote text as the CSV file spells it. Whatever could end the string is escaped."""
    escaped = (
        letter if letter.isprintable() and letter not in '"\\' else f"\\U{{{ord(letter):x}}}"
        for letter in text_cell(text)
    )
    return f'"{"".join(escaped)}"'
