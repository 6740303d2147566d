"""The whole analysis: import a store or a table, then add each section of the report in turn."""

import html
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text
from opaque_ros.study.analysis.data.dataset import Dataset, dataset_from_roster
from opaque_ros.study.analysis.data.tables.long_or_wide import TableColumns, read_long_or_wide
from opaque_ros.study.analysis.data.tables.published_layouts import read_published_layout
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections import exploratory, participants, questionnaires
from opaque_ros.study.analysis.report.sections.hypotheses import report_hypotheses
from opaque_ros.study.analysis.report.sections.methods import report_methods
from opaque_ros.study.analysis.stats.anova import SUMS_OF_SQUARES, NotEstimable
from opaque_ros.study.analysis.stats.factorial import cell_means, factorial_analysis
from opaque_ros.study.protocol.factors import POLICY, TASK
from opaque_ros.study.protocol.names import as_title
from opaque_ros.study.store.database import is_store
from opaque_ros.study.store.roster import read_roster
from opaque_ros.version import __version__

_EXPLORATORY_NOTICE = (
    "What follows is exploratory: it tests no stated hypothesis, and is not corrected across "
    "measures or effects."
)
_MAX_REASONS_LENGTH = 500


class Analysis:
    """The results of `analyze`. It prints as its summary, and a notebook shows the whole report.

    Attributes:
        numbers: every result as plain data, as `opaque analyze --json` prints it. For example,
            `numbers["anova"][measure][effect]` has `F`, `df`, `p` and `p_corrected`.
        summary: the main findings, as the sentences that `opaque analyze` prints.
        warnings: what to know about the data, such as a change during the study.
    """

    def __init__(self, report: Report, warnings: Sequence[str], source: Path | None) -> None:
        self.numbers: dict[str, Any] = report.numbers
        self.summary = tuple(report.summary)
        self.warnings = tuple(warnings)
        self._report = report
        self._source = source

    @property
    def html(self) -> str:
        """The report, as a page that needs no other file."""
        return self._report.html()

    def save(self, path: str | os.PathLike[str]) -> Path | None:
        """Write the report to NAME.html, and its figures, tables and text to NAME-files beside it.

        Returns:
            That folder, or None if `path` is a device or a pipe, which can have none.

        Raises:
            InputError: if a file cannot be written, or would overwrite the data.
        """
        page = Path(path)
        folder = page.parent / f"{page.stem}-files"
        source = self._source and self._source.resolve()
        if source and (page.resolve() == source or folder.resolve() == source.parent):
            raise InputError(
                f"{page}: the report or its files would overwrite the data; choose another --output"
            )
        write_text(page, self.html, private=True)
        if not page.is_file():
            return None
        self._report.write_files(folder)
        return folder

    def __repr__(self) -> str:
        return "\n".join([*(f"Warning: {text}" for text in self.warnings), *self.summary])

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles out of the notebook, and the notebook's out of it.
        style = "width: 100%; height: 40rem; border: 0; background: white"
        return f'<iframe title="Report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def analyze(
    path: str | os.PathLike[str],
    *,
    measure: str | Iterable[str] = (),
    within: str | Iterable[str] = (),
    between: str | Iterable[str] = (),
    participant: str = "",
    no_ids: bool = False,
    encoding: str = "utf-8",
    missing: str | float | Iterable[str | float] = (),
    value: str | float | Iterable[str | float] = (),
    decimal: str = "",
    sheet: str = "",
) -> Analysis:
    """Analyse a study's store, or a CSV or .xlsx table, as `opaque analyze` does.

    A store is analysed by its protocol, and a tower or driving study's table by its columns. For
    any other table, name the `measure` and at least one factor. The keywords are the command's
    options, and those that it lets you repeat take one item or a list.

    Args:
        measure: the columns of numbers to analyse.
        within: the within-participants factors. In a wide table, a name for the measures' factor.
        between: the between-participants factors.
        participant: the column of ids, if it is not `participant`.
        no_ids: declares that every row is a different person.
        encoding: that of a CSV file, such as "cp1252".
        missing: cells that stand for a missing value, such as -99.
        value: cells to take literally, though they look like such a code or a typo.
        decimal: the decimal mark, "point" or "comma", where the file leaves it open.
        sheet: the worksheet to read, if several hold such a table.

    Raises:
        InputError: if the file is unreadable or ambiguous, nobody is complete, or a table's design
            cannot be estimated. The message names the line and the option to add.
    """
    source = Path(path)
    options = ReadOptions(encoding, _as_texts(missing), _as_texts(value), decimal, sheet)
    measures, factors = _as_texts(measure), (_as_texts(within), _as_texts(between))
    if measures or any(factors) or participant or no_ids:
        columns = TableColumns(measures, *factors, participant, no_ids)
        if is_store(source):
            remedy = "export it to choose measures and factors"
            raise InputError(f"{source}: a store is analysed by its protocol; {remedy}")
        dataset = _check_design(source, *read_long_or_wide(source, columns, options))
    elif is_store(source):
        dataset = dataset_from_roster(read_roster(source))
    else:
        dataset = read_published_layout(source, options)
    return analyze_dataset(dataset, source)


def analyze_dataset(dataset: Dataset, source: Path | None = None) -> Analysis:
    """Run every analysis that fits the data. `source` is the file that saving must not overwrite.

    Raises:
        InputError: if no participant is complete.
    """
    count = dataset.count_participants()
    if not count:
        left_out = dataset.incomplete | dataset.excluded
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items())
        who = "no participant who is not excluded" if dataset.excluded else "no participant"
        problem = f"{who} is complete ({reasons[:_MAX_REASONS_LENGTH] or 'there is none'})"
        raise InputError(f"{dataset.title}: {'; '.join([problem, *dataset.warnings])}")
    report = Report(dataset.title, simulated=dataset.simulated)
    report.record(
        study=dataset.layout.study,
        simulated=dataset.simulated,
        participants=count,
        incomplete=dataset.incomplete,
        excluded=dataset.excluded,
        warnings=dataset.warnings,
        sums_of_squares=SUMS_OF_SQUARES,
        version=__version__,
    )
    for warning in dataset.warnings:
        report.warning(warning)
    conditions = dataset.sample.roster.plan.conditions if dataset.sample else ()

    participants.report_head_count(report, dataset, count)
    report_hypotheses(report, dataset)
    report_methods(report, dataset)
    participants.report_participants(report, dataset)
    participants.report_conditions(report, conditions)
    _report_exploration(report, dataset)
    for condition in conditions:
        verdict = f"the {condition.policy} policy {condition.in_words()}"
        report.summary.append(f"In {condition.game}, {verdict}.")
    return Analysis(report, dataset.warnings, source)


def _report_exploration(report: Report, dataset: Dataset) -> None:
    plan = dataset.sample and dataset.sample.roster.plan
    is_study = bool(plan or dataset.hypotheses)  # Any other table may be of anything.
    if is_study:
        report.heading("Exploratory analyses")
        report.result(_EXPLORATORY_NOTICE)
        report.is_exploratory = True
    questions = plan.protocol.questions() if plan else ()
    unreported = {question.id: question for _, question in questions}
    for name, measure in dataset.measures.items():
        report.heading(measure.spec.title, name=dataset.layout.key(name))
        if measure.spec.description:
            report.paragraph(measure.spec.description)
        if name in dataset.outcomes:
            _report_outcome(report, dataset, name, is_study)
        else:
            report.paragraph("It is a covariate, and is not analysed as an outcome.")
        if items := dataset.answers.items.get(name):
            questionnaires.report_reliability(report, measure, items)
        if answers := dataset.answers.choices.get(measure.spec.source):
            questionnaires.report_choices(report, unreported.pop(measure.spec.source), answers)
    for question in unreported.values():
        if answers := dataset.answers.choices.get(question.id):
            report.heading(as_title(question.id))
            questionnaires.report_choices(report, question, answers)

    if plan:
        questionnaires.report_beliefs(
            report, dataset, [name for game in plan.games for name in game.types]
        )
    if plan and plan.briefings:
        questionnaires.report_briefings(report, dataset, plan)
    if is_study and "reward_scaled" in dataset.measures:
        exploratory.report_order_effects(report, dataset.measures["reward_scaled"])
        participants.report_incidents(report, dataset)
    overall = report.numbers.get("overall", {})
    for key, name in dataset.layout.shortcuts.items():
        if name in overall:
            report.record(**{key: overall[name]})


def _report_outcome(report: Report, dataset: Dataset, name: str, is_study: bool) -> None:
    measure, layout = dataset.outcomes[name], dataset.layout
    if (titles := dataset.policy_titles) and POLICY in measure.factors:
        rows = measure.rows.assign(**{POLICY: measure.rows[POLICY].map(titles)})
        measure = replace(measure, rows=rows).where({POLICY: list(titles.values())})
    if is_study:
        exploratory.report_comparisons(report, measure, layout)
    wanted = layout.anova_factors.get(name)
    if wanted != ():
        factors = [factor for factor in measure.factors if factor in (wanted or measure.factors)]
        sentences = exploratory.report_anova(
            report, factorial_analysis(measure.by(*factors)), layout
        )
        if not (dataset.sample and dataset.hypotheses):  # These would scroll the hypotheses away.
            report.summary.append("\n  ".join(sentences))
    if name == "steps_alike" and name in layout.columns:
        report.record(**{name: measure.means_by(TASK).to_dict()})


def _check_design(path: Path, dataset: Dataset, everyone: Sequence[str]) -> Dataset:
    """Refuse a design that a user's table cannot estimate, and mark who is in no measure's test."""
    all_cells = []
    for name, measure in dataset.measures.items():
        try:
            cells = cell_means(measure)
            for effect in cells.model.effects().values():
                if 0 in effect.df:
                    raise NotEstimable(effect.reason)
        except NotEstimable as error:
            reasons = "; ".join([str(error), *dataset.warnings])
            raise NotEstimable(f"{path}: there is no ANOVA of {name}: {reasons}") from None
        all_cells.append(cells)
    analysed = {name for cells in all_cells for name in cells.participants}
    gaps = all_cells[0].left_out
    lacking = {name: gaps.get(name, "no values") for name in everyone if name not in analysed}
    return replace(dataset, incomplete=dataset.incomplete | lacking)


def _as_texts(items: str | float | Iterable[str | float]) -> tuple[str, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        return (str(items),)
    return tuple(map(str, items))
