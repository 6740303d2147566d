"""The export's table with a row for each participant and a column for each cell, as JASP and SPSS
want for an ANOVA.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from opaque_ros.study.analysis._judgements import judgements_of, trusting
from opaque_ros.study.analysis._observed import papers_measures
from opaque_ros.study.analysis.data.questionnaires import Answers
from opaque_ros.study.analysis.data.sample import demographics_of
from opaque_ros.study.analysis.data.store import _own_measures
from opaque_ros.study.analysis.export.codebook import Codebook
from opaque_ros.study.analysis.export.tables import Row, Rows
from opaque_ros.study.analysis.report.apa import spoken
from opaque_ros.study.analysis.stats.cell_means import Measure, ordered


def wide_rows(rows: Rows) -> Iterator[Row]:
    """Only those who are analysed, with their group, their demographic answers and their mean in
    each cell.
    """
    columns: dict[str, dict[str, float]] = {}
    for measure in _measures(rows):
        columns |= _columns(measure, rows.codebook)
    for name, participant in rows.roster.participants.items():
        if rows.standings[name].is_analysed:
            traits = {
                rows.codebook.column(
                    ("trait", each.id), each.id, f"The answer to “{each.text}”"
                ): answer
                for each, answer in demographics_of(participant)
            }
            means = {column: own.get(name) for column, own in columns.items()}
            yield {"participant": name, **rows.group(participant), **traits, **means}


def _measures(rows: Rows) -> Iterator[Measure]:
    plan = rows.roster.plan
    analysed = [
        each for name, each in rows.roster.participants.items() if rows.standings[name].is_analysed
    ]
    observed = [row for row in rows.observations if rows.standings[row.participant].is_analysed]
    yield from papers_measures(
        plan.protocol.kind, observed, trusting(tuple(judgements_of(plan, analysed)))
    )
    yield from _own_measures(plan, analysed, Answers(plan, analysed))


def _columns(measure: Measure, codebook: Codebook) -> dict[str, dict[str, float]]:
    cells: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for participant, levels, value in measure.values:
        cells[tuple(levels[factor] for factor in measure.within)][participant].append(value)
    axes = [
        ordered({cell[axis] for cell in cells}, measure.order.get(factor, ()))
        for axis, factor in enumerate(measure.within)
    ]
    columns = {}
    for cell in filter(cells.__contains__, itertools.product(*axes)):
        where = "".join(
            f", with {spoken(factor)} {level}"
            for factor, level in zip(measure.within, cell, strict=True)
        )
        meaning = f"The participant's mean of {measure.name}{where}. {measure.meaning}"
        name = codebook.column((measure.name, cell), "_".join((measure.name, *cell)), meaning)
        columns[name] = {participant: fmean(values) for participant, values in cells[cell].items()}
    return columns
