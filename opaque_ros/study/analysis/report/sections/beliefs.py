"""People's answers to belief probes, beside what the game's human model believes after the same
moves.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.questionnaires import Belief
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.figures import MOST_PANELS
from opaque_ros.study.analysis.report.plots import COLOURS, MARKERS
from opaque_ros.study.analysis.stats.cell_means import ordered
from opaque_ros.study.analysis.stats.descriptives import correlation
from opaque_ros.study.analysis.stats.t_tests import Difference, Summary, describe, difference

_MEANING = (
    "The model is the human model of each policy's table, shown the moves that the participant saw."
    " The distance is half the sum of the differences over all types: 0 where the two agree, and 1 "
    "where they have nothing in common."
)


@dataclass(frozen=True)
class _Moment:
    """The chance given to the true type after so many `moves`, from one mean for each participant.

    Types are kept apart: against a robot that hides its type, any belief at all averages to chance
    over them.
    """

    game: str
    robot_type: str
    policy: str
    moves: int
    people: Summary
    model: float
    distance: float
    gap: Difference


def report_beliefs(beliefs: Sequence[Belief], report: Report) -> dict[str, object]:
    """Each kind of probe by itself, since a guess and a share are not measured alike."""
    kinds = defaultdict(list)
    for each in beliefs:
        kinds[each.probed.question.probe].append(each)
    found = {
        kind.value: _report_kind(kind.value, own, report) for kind, own in kinds.items() if kind
    }
    return {"beliefs": found} if found else {}


def _report_kind(kind: str, beliefs: Sequence[Belief], report: Report) -> dict[str, object]:
    readings = np.array([_reading(each) for each in beliefs])
    moments = _moments(beliefs, readings)
    agreement, distance = correlation(readings[:, 0], readings[:, 1]), float(readings[:, 2].mean())
    related = (
        f", and the chances given to the true type correlated at r = {apa.bounded(agreement).text}"
    )
    told = (
        f"Over {apa.counted(len(beliefs), 'answer')} ({kind}), the mean distance between a "
        "participant's belief and the model's was "
        f"{distance:.2f}{related * (agreement is not None)}."
    )
    report.heading(f"Beliefs beside the model ({kind})")
    report.text(_MEANING)
    report.for_paper("results", told)
    report.summary.append(told)
    for game in dict.fromkeys(each.game for each in moments):
        _draw(game, [each for each in moments if each.game == game], report)
    rows = [
        (
            each.game,
            each.robot_type,
            each.policy,
            each.moves,
            each.people.n,
            *map(apa.number, (each.people.mean, each.model, each.distance, each.gap.difference)),
            *apa.ends(each.gap.interval),
            apa.number(each.gap.t),
            apa.p_value(each.gap.p),
        )
        for each in moments
    ]
    header = (
        "Game",
        "Type",
        "Policy",
        "Moves",
        "n",
        "People",
        "Model",
        "Distance",
        "Difference",
        "Low",
        "High",
    )
    caption = (
        "The chance given to the true type, and people's less the model's, by uncorrected paired t "
        "tests."
    )
    report.table((*header, "t", "p"), rows, "moves", caption)
    return {
        "answers": len(beliefs),
        "distance": distance,
        "r": agreement,
        "moves": to_plain(moments),
    }


def _reading(belief: Belief) -> tuple[float, float, float]:
    """The person's and the model's chance of the true type, and the distance between their
    beliefs.
    """
    _, shares, truth, model = belief.probed
    return (
        shares[truth],
        model[truth],
        sum(abs(share - model[name]) for name, share in shares.items()) / 2,
    )


def _moments(beliefs: Sequence[Belief], readings: Any) -> tuple[_Moment, ...]:
    places: dict[tuple[str, str, str, int], list[int]] = defaultdict(list)
    for place, each in enumerate(beliefs):
        places[each.game, each.probed.truth, each.policy, each.moves].append(place)
    games = ordered({each.game for each in beliefs}, ())
    types = list(dict.fromkeys(name for each in beliefs for name in each.probed.shares))
    moments = []
    for key in sorted(places, key=lambda key: (games.index(key[0]), types.index(key[1]), key[2:])):
        own = places[key]
        _, who = np.unique([beliefs[place].participant for place in own], return_inverse=True)
        people, model, distance = (
            np.bincount(who, column) / np.bincount(who) for column in readings[own].T
        )
        means = float(model.mean()), float(distance.mean())
        moments.append(_Moment(*key, describe(people), *means, difference(people - model)))
    return tuple(moments)


def _draw(game: str, moments: Sequence[_Moment], report: Report) -> None:
    """A panel for each true type."""
    types = list(dict.fromkeys(each.robot_type for each in moments))
    policies = sorted({each.policy for each in moments})
    if len(types) > MOST_PANELS or len(policies) > len(COLOURS):
        return
    moves = [each.moves for each in moments]
    caption = (
        f"The chance given to the true type ({game}): people's mean with its 95% interval, and the "
        "model's."
    )
    with report.figure(len(types), caption, game) as panels:
        for axes, robot_type in zip(panels, types, strict=True):
            own = [each for each in moments if each.robot_type == robot_type]
            for place, policy in enumerate(policies):
                _draw_policy(axes, [each for each in own if each.policy == policy], policy, place)
            axes.set(
                xlabel="Moves seen", xlim=(min(moves) - 0.5, max(moves) + 0.5), ylim=(-0.05, 1.05)
            )
            axes.set_title(f"Robot type: {robot_type}")
            axes.tick_params(labelleft=axes is panels[0])
            axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        panels[0].set_ylabel("Chance of the true type")
        panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_policy(axes: Any, moments: Sequence[_Moment], policy: str, place: int) -> None:
    moves, colour = [each.moves for each in moments], COLOURS[place]
    reaches = [each.people.reach for each in moments]
    people = [each.people.mean for each in moments]
    axes.errorbar(
        moves,
        people,
        reaches,
        marker=MARKERS[place],
        color=colour,
        capsize=3,
        label=f"{policy}, people",
    )
    axes.plot(
        moves,
        [each.model for each in moments],
        "x--",
        color=colour,
        markersize=9,
        label=f"{policy}, model",
    )
