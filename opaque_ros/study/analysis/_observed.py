"""The measures of the papers' own designs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from opaque_ros.study.analysis.data.store import Observation, Trusting
from opaque_ros.study.analysis.stats.cell_means import Measure, Value
from opaque_ros.study.protocol.schema import StudyKind

_CONDITION = ("algorithm", "task", "robot_type")
_MEANINGS = {
    "reward": "A game's points.",
    "scaled": "The reward from 0, the lowest score that the rules allow, to 1, the highest.",
    "correct_guess": "The share of guesses that named the robot's true type.",
}


def measure_of(
    rows: Sequence[Observation],
    name: str,
    measure: Callable[[Observation], float | None],
    factors: Sequence[str],
) -> Measure:
    """Within participants, by those of these fields of an `Observation` that vary."""
    varied = tuple(factor for factor in factors if len({getattr(row, factor) for row in rows}) > 1)
    values = [
        Value(
            row.participant,
            {factor: getattr(row, factor) or "not given" for factor in varied},
            value,
        )
        for row in rows
        if (value := measure(row)) is not None
    ]
    return Measure(name, values, varied)


def papers_measures(
    kind: StudyKind, rows: Sequence[Observation], trust: Iterable[Trusting]
) -> Iterator[Measure]:
    """Those of a study of a paper's `kind`, and none of any other."""
    if kind is StudyKind.TRUST:
        shares = [Value(row.participant, {"policy": row.policy}, row.share) for row in trust]
        meaning = (
            "The share of the critical query states in which the participant would take control."
        )
        yield Measure("take_control", shares, ("policy",), meaning=meaning)
    if kind not in (StudyKind.TOWERS, StudyKind.DRIVING):
        return
    for field, meaning in _MEANINGS.items():
        name = "reward_scaled" if field == "scaled" else field
        yield replace(measure_of(rows, name, attrgetter(field), _CONDITION), meaning=meaning)
    if kind is StudyKind.TOWERS:
        rated = measure_of(rows, "preference_for_opaque", attrgetter("preference"), ["robot_type"])
        yield replace(
            rated, meaning="A pair's rating, from 1 for the transparent robot to 7 for the opaque."
        )
    else:
        rated = measure_of(rows, "preference", attrgetter("preference"), _CONDITION)
        yield replace(rated, meaning="A drive's rating, from 1 to 7.")
