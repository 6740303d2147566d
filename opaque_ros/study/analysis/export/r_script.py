"""Writes the export's analysis.R: the functions in the file of that name, and a study's calls."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from opaque_ros.io.csv_writer import text_cell
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import MEASURE, PARTICIPANT, Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE
from opaque_ros.study.design.measures import BEFORE_ANY_GAME, WHEN_ASKED
from opaque_ros.study.protocol.factors import POLICY
from opaque_ros.study.protocol.hypotheses import Hypothesis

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
