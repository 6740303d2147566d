"""Compares participants' answers to belief probes with the human model's belief."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from opaque_ros.study.analysis.data.questionnaires import ReportedBelief
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import (
    COLOURS,
    LEGEND_ON_THE_RIGHT,
    MARKERS,
    MAX_PANELS,
    Axes,
)
from opaque_ros.study.analysis.stats.descriptives import Descriptives, correlation, describe
from opaque_ros.study.analysis.stats.t_tests import TTest, one_sample_t_test
from opaque_ros.study.protocol.names import natural_sort
from opaque_ros.text import counted

_EXPLANATION = (
    "The model is the human model of each policy's table, shown the moves that the participant "
    "saw. The distance is half the sum of the differences over all types: 0 where the two agree, "
    "and 1 where they have nothing in common."
)


@dataclass(frozen=True)
class _BeliefCell:
    """The scores in one condition after so many moves. The field names are keys of the JSON output.

    Robot types are kept apart because, against a robot that hides its type, any belief at all
    averages to chance over them.

    Attributes:
        people: of each participant's mean probability of the true type.
        gap: the paired test of that probability minus the model's.
    """

    game: str
    robot_type: str
    policy: str
    moves: int
    people: Descriptives
    model: float
    distance: float
    gap: TTest


def report_beliefs(report: Report, beliefs: Sequence[ReportedBelief], types: Sequence[str]) -> None:
    """Add a section for each kind of probe, since a guess and a slider do not measure alike."""
    table = pd.DataFrame(beliefs, columns=ReportedBelief._fields)
    for probe, answers in table.groupby("probe", sort=False):
        _report_probe(report, str(probe), answers, types)


def _report_probe(report: Report, probe: str, beliefs: pd.DataFrame, types: Sequence[str]) -> None:
    r = correlation(beliefs["person"].to_numpy(), beliefs["model"].to_numpy())
    distance = float(beliefs["distance"].mean())
    sentence = (
        f"Over {counted(len(beliefs), 'answer')} ({probe}), the mean distance between a "
        f"participant's belief and the model's was {distance:.2f}"
    )
    if r is not None:
        sentence += f", and the chances given to the true type correlated at r = {apa.bounded(r)}"
    sentence += "."
    report.heading(f"Beliefs beside the model ({probe})")
    report.paragraph(_EXPLANATION)
    report.paper_paragraph("results", sentence)
    report.summary.append(sentence)

    cells = _summarise_cells(beliefs, types)
    for game in dict.fromkeys(cell.game for cell in cells):
        _add_figure(report, game, [cell for cell in cells if cell.game == game])
    _add_table(report, cells)
    result = {"answers": len(beliefs), "distance": distance, "r": r, "moves": cells}
    report.record(beliefs={probe: result})


def _summarise_cells(beliefs: pd.DataFrame, types: Sequence[str]) -> list[_BeliefCell]:
    """Summarise each game, type, policy and move, from one mean per participant."""
    condition = ["game", "robot_type", "policy", "moves"]
    means = beliefs.groupby([*condition, "participant"])[["person", "model", "distance"]].mean()
    cells = []
    for (game, robot_type, policy, moves), scores in means.groupby(condition):
        people, model, distance = scores.to_numpy().T
        summary = describe(people), float(model.mean()), float(distance.mean())
        gap = one_sample_t_test(people - model)
        cells.append(_BeliefCell(game, robot_type, policy, int(moves), *summary, gap))
    games = natural_sort(beliefs["game"].unique())

    def order(cell: _BeliefCell) -> tuple[int, int, str, int]:
        return games.index(cell.game), types.index(cell.robot_type), cell.policy, cell.moves

    return sorted(cells, key=order)


def _add_table(report: Report, cells: Sequence[_BeliefCell]) -> None:
    condition_header = ("Game", "Type", "Policy", "Moves", "n")
    results_header = ("People", "Model", "Distance", "Difference", "Low", "High", "t", "p")
    rows = [
        (
            *(cell.game, cell.robot_type, cell.policy, cell.moves, cell.people.n),
            *map(apa.number, (cell.people.mean, cell.model, cell.distance, cell.gap.difference)),
            *apa.number_pair(cell.gap.interval),
            apa.number(cell.gap.t),
            apa.p_value(cell.gap.p),
        )
        for cell in cells
    ]
    caption = (
        "The chance given to the true type, and people's less the model's, by uncorrected paired t "
        "tests."
    )
    report.table(condition_header + results_header, rows, name="moves", caption=caption)


def _add_figure(report: Report, game: str, cells: Sequence[_BeliefCell]) -> None:
    """Add a panel for each true type and a colour for each policy, unless there are too many."""
    robot_types = list(dict.fromkeys(cell.robot_type for cell in cells))
    policies = sorted({cell.policy for cell in cells})
    if len(robot_types) > MAX_PANELS or len(policies) > len(COLOURS):
        return
    moves = [cell.moves for cell in cells]

    def draw(panels: Sequence[Axes]) -> None:
        for axes, robot_type in zip(panels, robot_types, strict=True):
            of_type = [cell for cell in cells if cell.robot_type == robot_type]
            for index, policy in enumerate(policies):
                of_policy = [cell for cell in of_type if cell.policy == policy]
                _plot_policy(axes, of_policy, policy, index)
            axes.set(xlim=(min(moves) - 0.5, max(moves) + 0.5), ylim=(-0.05, 1.05))
            axes.set(xlabel="Moves seen", title=f"Robot type: {robot_type}")
            axes.tick_params(labelleft=axes is panels[0])
            axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        panels[0].set_ylabel("Chance of the true type")
        panels[-1].legend(**LEGEND_ON_THE_RIGHT)

    caption = (
        f"The chance given to the true type ({game}): people's mean with its 95% interval, and the "
        "model's."
    )
    report.figure(len(robot_types), draw, name=game, caption=caption)


def _plot_policy(axes: Axes, cells: Sequence[_BeliefCell], policy: str, index: int) -> None:
    moves, colour = [cell.moves for cell in cells], COLOURS[index]
    axes.errorbar(
        moves,
        [cell.people.mean for cell in cells],
        [cell.people.margin_of_error for cell in cells],
        marker=MARKERS[index],
        color=colour,
        capsize=3,
        label=f"{policy}, people",
    )
    model = [cell.model for cell in cells]
    axes.plot(moves, model, "x--", color=colour, markersize=9, label=f"{policy}, model")
