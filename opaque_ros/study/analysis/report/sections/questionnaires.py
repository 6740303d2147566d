"""What questionnaires give besides means: reliability, frequencies, beliefs and trust by state."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import (
    COLOURS,
    LEGEND_ON_THE_RIGHT,
    MARKERS,
    MAX_PANELS,
    Figure,
    add_panels,
)
from opaque_ros.study.analysis.stats.elementary import (
    Descriptives,
    FloatArray,
    TTest,
    correlation,
    cronbach_alpha,
    describe,
    one_sample_t_test,
)
from opaque_ros.study.analysis.stats.factorial import cell_means, tukey_tests
from opaque_ros.study.design.measures import STATE_CLASS, WHEN_ASKED
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.factors import EXPOSURE, POLICY
from opaque_ros.study.protocol.markup import plain_text
from opaque_ros.study.protocol.names import in_sentence, in_words, natural_sort
from opaque_ros.study.protocol.questions import Question
from opaque_ros.text import counted

_ALL = "all"
_EXPLANATION = (
    "The model is the human model of each policy's table, shown the moves that the participant "
    "saw. The distance is half the sum of the differences over all types: 0 where the two agree, "
    "and 1 where they have nothing in common."
)


def report_reliability(
    report: Report, scale: Measure, responses: Sequence[Mapping[str, float]]
) -> None:
    """Add Cronbach's α, overall and in each within condition, and the item analysis."""
    items = list(responses[0])
    if len(items) < 2:
        return
    ratings = np.array([[response[item] for item in items] for response in responses])
    alpha = cronbach_alpha(ratings)
    name = in_sentence(scale.spec.title)
    if alpha is None:
        sentence = f"There is no Cronbach's α of {name}: there are no two different scores."
    else:
        fillings = counted(len(ratings), "filling")
        sentence = f"Cronbach's α of {name} was {apa.bounded(alpha)}, over {fillings}."
    report.result(sentence)

    conditions = np.array([", ".join(row) for row in scale.rows[list(scale.within)].to_numpy()])
    subsets = {key: ratings[conditions == key] for key in sorted(set(conditions.tolist()) - {""})}
    alphas = {key: cronbach_alpha(subset) for key, subset in subsets.items()}
    rows = [(key, len(subset), apa.bounded(alphas[key])) for key, subset in subsets.items()]
    rows.append((_ALL, len(ratings), apa.bounded(alpha)))
    caption = (
        "Cronbach's α in each condition within participants, and over all fillings of the scale."
    )
    report.table(("Condition", "Fillings", "α"), rows, "alpha", caption)
    _report_items(report, ratings, items)
    result = {"alpha": alpha, "items": items, "fillings": len(ratings), "conditions": alphas}
    report.record(reliability={scale.spec.name: result})


def report_choices(
    report: Report, question: Question, answers: Sequence[tuple[Levels, str]]
) -> None:
    """Add how often each choice was made, overall and at each level of each factor."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for levels, answer in answers:
        counts[_ALL][answer] += 1
        for factor, level in dict(levels).items():
            if factor != WHEN_ASKED:
                counts[f"{in_words(factor)}: {level}"][answer] += 1
    choices = list(dict.fromkeys([*question.options, *counts[_ALL]]))
    conditions = [*sorted(counts.keys() - {_ALL}), _ALL]
    rows = [(name, *(counts[name][choice] for choice in choices)) for name in conditions]
    caption = f"How often each answer was given to “{plain_text(question.text)}”"
    report.table(("Condition", *choices), rows, "counts", caption)
    report.record(choices={question.id: {name: counts[name] for name in conditions}})


def _report_items(report: Report, ratings: FloatArray, items: Sequence[str]) -> None:
    rows, contrary_items = [], []
    for index, item in enumerate(items):
        item_ratings, other_ratings = ratings[:, index], np.delete(ratings, index, axis=1)
        sample = describe(item_ratings)
        item_rest_r = correlation(item_ratings, other_ratings.sum(axis=1))
        consistency = apa.bounded(item_rest_r), apa.bounded(cronbach_alpha(other_ratings))
        rows.append((item, apa.number(sample.mean), apa.number(sample.sd), *consistency))
        if item_rest_r is not None and item_rest_r < 0:
            contrary_items.append(item)
    caption = (
        "Each item after any reversal, its correlation with the sum of the others, and Cronbach's "
        "α without it."
    )
    report.table(("Item", "M", "SD", "r", "α without"), rows, "items", caption)
    if contrary_items:
        report.paragraph(
            f"Against the other items: {apa.series(contrary_items)}. Check which are marked as "
            "reversed."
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


def report_beliefs(report: Report, dataset: Dataset, types: Sequence[str]) -> None:
    """Add a section for each kind of probe, since a guess and a slider do not measure alike."""
    if not dataset.answers.beliefs:
        return
    for probe, beliefs in pd.DataFrame(dataset.answers.beliefs).groupby("probe", sort=False):
        r = correlation(beliefs["person"].to_numpy(), beliefs["model"].to_numpy())
        distance = float(beliefs["distance"].mean())
        sentence = (
            f"Over {counted(len(beliefs), 'answer')} ({probe!s}), the mean distance between a "
            f"participant's belief and the model's was {distance:.2f}"
        )
        if r is not None:
            sentence += (
                f", and the chances given to the true type correlated at r = {apa.bounded(r)}"
            )
        report.heading(f"Beliefs beside the model ({probe!s})")
        report.paragraph(_EXPLANATION)
        report.result(f"{sentence}.")
        cells = _report_belief_cells(report, beliefs, types)
        result = {"answers": len(beliefs), "distance": distance, "r": r, "moves": cells}
        report.record(beliefs={probe: result})


def _report_belief_cells(
    report: Report, beliefs: pd.DataFrame, types: Sequence[str]
) -> list[_BeliefCell]:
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
    cells.sort(key=lambda cell: (games.index(cell.game), types.index(cell.robot_type)))
    for game in games:
        _add_figure(report, game, [cell for cell in cells if cell.game == game])

    rows = [
        (
            *(cell.game, cell.robot_type, cell.policy, cell.moves, cell.people.n),
            *map(apa.number, (cell.people.mean, cell.model, cell.distance, cell.gap.difference)),
            *(*apa.number_pair(cell.gap.interval), apa.number(cell.gap.t), apa.p_value(cell.gap.p)),
        )
        for cell in cells
    ]
    header = ("Game", "Type", "Policy", "Moves", "n", "People", "Model", "Distance", "Difference")
    caption = (
        "The chance given to the true type, and people's less the model's, by uncorrected paired t "
        "tests."
    )
    report.table((*header, "Low", "High", "t", "p"), rows, "moves", caption)
    return cells


def _add_figure(report: Report, game: str, cells: Sequence[_BeliefCell]) -> None:
    """Add a panel for each true type and a colour for each policy, unless there are too many."""
    robot_types = list(dict.fromkeys(cell.robot_type for cell in cells))
    policies = sorted({cell.policy for cell in cells})
    if len(robot_types) > MAX_PANELS or len(policies) > len(COLOURS):
        return
    moves = [cell.moves for cell in cells]

    def draw(figure: Figure) -> None:
        panels = add_panels(figure, len(robot_types))
        for axes, robot_type in zip(panels, robot_types, strict=True):
            for policy, colour, marker in zip(policies, COLOURS, MARKERS, strict=False):
                series = [
                    cell for cell in cells if (cell.robot_type, cell.policy) == (robot_type, policy)
                ]
                x, model = [cell.moves for cell in series], [cell.model for cell in series]
                people = [cell.people.mean for cell in series]
                errors = [cell.people.margin_of_error for cell in series]
                style = {"marker": marker, "color": colour, "capsize": 3}
                axes.errorbar(x, people, errors, label=f"{policy}, people", **style)
                axes.plot(x, model, "x--", color=colour, markersize=9, label=f"{policy}, model")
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
    report.figure(draw, game, caption)


def report_briefings(report: Report, dataset: Dataset, plan: Plan) -> None:
    """Where people are briefed on two policies: does an exposure help to tell them apart?"""
    titles = dataset.policy_titles
    cells = cell_means(replace(dataset.measures["take_control"], between=(EXPOSURE,)))
    means, differences = {}, {}
    for exposure in cells.levels[EXPOSURE]:
        samples = {name: cells.sample({EXPOSURE: exposure, POLICY: name}) for name in titles}
        means[exposure] = {name: float(sample.mean()) for name, sample in samples.items()}
        first, second = samples.values()
        differences[exposure] = second - first
    families = tukey_tests(differences)
    report.heading("Tukey's HSD")
    compared = " minus ".join(reversed(titles.values()))
    for family, tests in families.items():
        rows = [
            (name, apa.number(test.difference, 3), apa.p_value(test.p))
            for name, test in tests.items()
        ]
        caption = f"Taking control from {compared}, {family} the exposures."
        report.table(("Exposure", "Difference", "p"), rows, family, caption)
    report.record(policies=titles, tukey=families, take_control=means)
    _report_states(report, dataset, plan)


def _report_states(report: Report, dataset: Dataset, plan: Plan) -> None:
    judged, titles = dataset.measures["judged_critical"], dataset.policy_titles
    by_state = judged.means_by(QUERY_STATE).to_dict()
    by_state = dict(sorted(by_state.items(), key=lambda item: (-item[1], item[0])))
    took_control: dict[tuple[str, str], float] = {}
    for name in dataset.measures.keys() & {"take_control", "take_control_ordinary"}:
        took_control |= dataset.measures[name].means_by(QUERY_STATE, POLICY).to_dict()
    rows = []
    for key, share in by_state.items():
        critical_to = [
            titles[policy]
            for policy, briefing in plan.briefings_by_policy.items()
            if any(state.key == key for state in briefing.critical)
        ]
        shares = map(apa.number, (share, *(took_control[key, policy] for policy in titles)))
        rows.append((dataset.answers.captions[key], apa.series(critical_to) or "neither", *shares))
    header = ("State", "Critical to", "Called critical", *titles.values())
    caption = (
        "Each state, the share who called it critical, and the share who later took control from "
        "each policy."
    )
    report.heading("Query phase")
    report.table(header, rows, "states", caption)
    by_class = judged.means_by(STATE_CLASS).to_dict()
    report.record(query={"judged_critical": by_class, "states": by_state})
