"""The in-person study: the paper's Figure 7, and what a careful reader asks next."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis._observed import measure_of
from opaque_ros.study.analysis.contrast import Contrast, contrast, order_effects
from opaque_ros.study.analysis.data.store import Observation, Results, means
from opaque_ros.study.analysis.report.apa import counted, is_significant, number, spoken, t_clause
from opaque_ros.study.analysis.report.builder import COLOURS, Report, bars, equivalence_text, t_text
from opaque_ros.study.analysis.report.sections.anova import analyse_measure, merged, report_measure
from opaque_ros.study.analysis.stats.t_tests import difference
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE
from opaque_ros.study.protocol.schema import ALGORITHMS

_NEUTRAL = 4
_FEWEST_TYPES = 2


def analyse_towers(results: Results, report: Report) -> dict[str, object]:
    rows = results.observations
    points = contrast(rows, lambda row: row.reward)
    scaled = contrast(rows, lambda row: row.scaled, results.margins.reward)
    assert points and scaled
    unscored = _why_guesses_are_unscored(rows)
    guesses = None if unscored else contrast(rows, lambda row: row.correct_guess)
    preferences = means(rows, lambda row: row.preference)

    report.heading("Overview")
    caption = (
        "Means and standard errors; a dot is a participant. A star marks p < .05 between the "
        "algorithms."
    )
    with report.figure(2 + bool(guesses) + bool(preferences), caption, "means") as panels:
        bars(panels.pop(0), "Reward (points)", points.samples, points.test.p)
        bars(panels[0], "Reward (0-1)", scaled.samples, scaled.test.p)
        panels.pop(0).set_ylim(0, 1.03)
        if guesses:
            _draw_guesses(panels.pop(0), guesses, results.chance)
        if preferences:
            _draw_preference(panels.pop(0), preferences)

    report.heading("Reward")
    report.finding(
        f"Reward: opaque {points.mean('opaque'):.4f} points, transparent "
        f"{points.mean('transparent'):.4f}; {t_text(points.test)}."
    )
    report.text(
        f"On the 0-1 scale, {results.scale}. {equivalence_text(scaled.test, 'of that scale')}"
    )
    tests = {"Points": points.test, "0-1 scale": scaled.test}
    for robot_type in sorted({row.robot_type for row in rows} - {""}):
        if within := contrast(
            [row for row in rows if row.robot_type == robot_type], lambda row: row.reward
        ):
            tests[f"Points, {robot_type} robot (uncorrected)"] = within.test
    report.differences("Opaque less transparent", tests)
    analysis = analyse_measure(
        measure_of(rows, "reward", lambda row: row.reward, ("algorithm", "robot_type"))
    )
    report_measure(analysis, report)

    found: dict[str, object] = {
        "reward": points.plain(),
        "reward_scaled": scaled.plain(),
        **analysis.plain(),
    }
    if guesses:
        found["correct_guesses"] = _guesses(guesses, results.chance, report)
        analysis = analyse_measure(
            measure_of(rows, "correct_guess", lambda row: row.correct_guess, ("algorithm",))
        )
        report_measure(analysis, report, drawn=False)
        found = merged(found, analysis.plain())
    elif unscored:
        report.finding(f"There is no accuracy of guesses: {unscored}.")
        found["correct_guesses_unknown"] = unscored
    if preferences:
        found["preference"] = _preference(preferences, results.margins.preference, report)
    return found | {"order": order_effects(rows, report)} | report_mishaps(results, report)


def report_mishaps(results: Results, report: Report) -> dict[str, object]:
    """What happens only at a bench: faults, the arm's hesitations, and a supervisor's takeovers."""
    return _faults(results, report) | _hesitations(results, report) | _takeovers(results, report)


def _why_guesses_are_unscored(rows: Sequence[Observation]) -> str:
    guessed = {row.guess for row in rows if row.guess}
    types = {row.robot_type for row in rows if row.guess and row.robot_type}
    if guessed and not types:
        return "no row with a guess has a robot_type to compare it with"
    if len(guessed | types) > _FEWEST_TYPES and guessed.isdisjoint(types):
        return (
            f"no guess ({', '.join(sorted(guessed))[:80]}) is spelt as a robot_type "
            f"({', '.join(sorted(types))[:80]})"
        )
    return ""


def _draw_guesses(axes: Any, guesses: Contrast, chance: float) -> None:
    bars(axes, "Correct type", guesses.samples, guesses.test.p)
    axes.axhline(chance, color="#55607a", linestyle="--", linewidth=1)
    axes.set_yticks([0, chance, 1], ["0%", "chance", "100%"])


def _draw_preference(axes: Any, preferences: dict[str, float]) -> None:
    axes.hist(
        list(preferences.values()),
        [0.75 + 0.5 * edge for edge in range(14)],
        color=COLOURS[2],
        rwidth=0.9,
    )
    axes.axvline(_NEUTRAL, color="#55607a", linestyle="--", linewidth=1)
    axes.set_xticks([1, 4, 7], ["1\ntransparent", "4", "7\nopaque"])
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.set(title="Preference", ylabel="Participants")


def _guesses(guesses: Contrast, chance: float, report: Report) -> dict[str, object]:
    tests = {
        name: difference([share - chance for share in guesses.samples[name].values()])
        for name in ALGORITHMS
    }
    report.heading("Guesses of the robot's type")
    report.finding(
        f"Correct guesses: opaque {guesses.mean('opaque'):.0%}, transparent "
        f"{guesses.mean('transparent'):.0%}; chance is {chance:.0%}."
    )
    named = {f"{name.capitalize()} less chance": test for name, test in tests.items()}
    report.differences("Share correct", {**named, "Opaque less transparent": guesses.test})
    return guesses.plain() | {"against_chance": to_plain(tests)}


def _preference(preferences: dict[str, float], margin: float, report: Report) -> dict[str, object]:
    test = difference([rating - _NEUTRAL for rating in preferences.values()], margin)
    report.heading("Preference")
    report.finding(
        f"Preference: {test.difference + _NEUTRAL:.2f}, where 1 is the transparent robot and 7 the "
        f"opaque; against 4, {t_text(test)}. {equivalence_text(test, 'scale points')}"
    )
    if test.t is not None:
        side = "above" if test.difference > 0 else "below"
        verdict = (
            f"was significantly {side}"
            if is_significant(test.p)
            else "did not differ significantly from"
        )
        report.for_paper(
            "results",
            f"Preference, from 1 for the transparent robot to 7 for the opaque, {verdict} the "
            f"neutral 4, difference = {number(test.difference).text}, "
            f"{t_clause(test, test.p, 2)}.",
        )
    report.differences("Preference", {"Mean less 4": test})
    return {"mean": test.difference + _NEUTRAL, **to_plain(test)}


def _faults(results: Results, report: Report) -> dict[str, object]:
    counts = sorted(
        Counter(
            (fault.algorithm, fault.robot_type, fault.cause) for fault in results.faults
        ).items()
    )
    if counts:
        report.heading("Faults by condition")
        report.text(
            "Pauses and voided towers of all participants, complete or not. A voided tower is in no"
            " test."
        )
        report.table(
            ("Algorithm", "Robot type", "Cause", "Count"),
            [(*fault, count) for fault, count in counts],
        )
    keys = ("algorithm", "robot_type", "cause", "count")
    return {"faults": [dict(zip(keys, (*fault, count), strict=True)) for fault, count in counts]}


def _hesitations(results: Results, report: Report) -> dict[str, object]:
    waits = defaultdict(list)
    for play, seconds in results.hesitations:
        others = tuple(level for level in play.levels if level[0] not in (POLICY, ROBOT_TYPE))
        waits[play.algorithm, play.robot_type, others].append(seconds)
    rows, found = [], []
    for (algorithm, robot_type, others), own in sorted(waits.items()):
        condition = ", ".join(
            [algorithm, robot_type, *(f"{spoken(factor)} {level}" for factor, level in others)]
        )
        rows.append((condition, len(own), number(sum(own), 1)))
        named = {"algorithm": algorithm, "robot_type": robot_type, "levels": dict(others)}
        found.append({**named, "count": len(own), "seconds": sum(own)})
    if rows:
        report.heading("Hesitations by condition")
        total = sum(seconds for _, seconds in results.hesitations)
        report.finding(
            f"The arm hesitated {counted(len(results.hesitations), 'time')}, for {total:.1f} s in "
            "all."
        )
        report.text(
            "It stood still in mid-move, in the participant's view. This counts everyone, analysed "
            "or not."
        )
        report.table(("Condition", "Count", "Seconds"), rows)
    return {"hesitations": found}


def _takeovers(results: Results, report: Report) -> dict[str, object]:
    taken = [row for row in results.observations if row.takeovers]
    left_out = results.takeovers_left_out
    if not (taken or left_out):
        return {}
    report.heading("Takeovers")
    report.finding(
        f"A supervisor overruled the policy in {counted(len(taken), 'tower')} of complete "
        f"participants, which are in the results above, and in {left_out} of incomplete or "
        f"excluded ones, which are not. The export has all {len(taken) + left_out}."
    )
    cells = [
        (row.participant, row.number, row.algorithm, row.robot_type, row.takeovers) for row in taken
    ]
    report.table(("Participant", "Tower", "Algorithm", "Robot type", "Rounds taken over"), cells)
    without = contrast(
        [row for row in results.observations if not row.takeovers], lambda row: row.reward
    )
    if without:
        report.differences(
            "Opaque less transparent", {"Points, without those towers": without.test}
        )
    counts = {
        "towers": len(taken),
        "counts": "complete participants",
        "towers_of_everyone": len(taken) + left_out,
    }
    return {"takeovers": {**counts, "reward_without": without and without.plain()}}
