"""The tower study's published analysis: reward, guesses of the robot's type, and preference."""

from collections.abc import Sequence
from dataclasses import replace

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.dataset import Dataset, Replication
from opaque_ros.study.analysis.data.games import GameResult
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import REFERENCE_LINE, Axes, plot_bars, plot_histogram
from opaque_ros.study.analysis.report.sections.anova import report_anova
from opaque_ros.study.analysis.report.sections.contrasts import (
    OPAQUE_MINUS_TRANSPARENT,
    add_t_test_table,
    compare_algorithms,
    contrast_numbers,
    report_order_effects,
)
from opaque_ros.study.analysis.report.sections.participants import report_incidents
from opaque_ros.study.analysis.stats.descriptives import is_significant
from opaque_ros.study.analysis.stats.factorial import factorial_analysis
from opaque_ros.study.analysis.stats.t_tests import Contrast, one_sample_t_test

_NEUTRAL_RATING = 4
_MAX_QUOTED_LENGTH = 80


def report_towers(report: Report, dataset: Dataset, study: Replication) -> None:
    reward, correct_guess = study.measures["reward"], study.measures["correct_guess"]
    points = compare_algorithms(reward)
    scaled = compare_algorithms(study.measures["reward_scaled"], study.margins.reward)
    assert points and scaled, "a complete participant has played with both algorithms"
    guess_problem = _why_guesses_cannot_be_scored(dataset.games)
    guesses = None if guess_problem else compare_algorithms(correct_guess)
    preferences = list(study.measures["preference_for_opaque"].participant_means().values())

    _report_overview(report, points, scaled, guesses, preferences, study.chance)

    report.heading("Reward")
    report.finding(
        f"Reward: opaque {points.means['opaque']:.4f} points, transparent "
        f"{points.means['transparent']:.4f}; {apa.format_as_published(points.test)}."
    )
    equivalence = apa.equivalence_sentence(scaled.test, "of that scale")
    report.paragraph(f"On the 0-1 scale, {study.reward_scale}. {equivalence}")
    tests = {"Points": points.test, "0-1 scale": scaled.test}
    for robot_type in sorted({game.robot_type for game in dataset.games}):
        if contrast := compare_algorithms(reward.where("robot_type", robot_type)):
            tests[f"Points, {robot_type} robot (uncorrected)"] = contrast.test
    add_t_test_table(report, OPAQUE_MINUS_TRANSPARENT, tests)
    report.record(reward=contrast_numbers(points), reward_scaled=contrast_numbers(scaled))
    by_condition = replace(reward.by("algorithm", "robot_type"), description="")
    report_anova(report, factorial_analysis(by_condition))

    if guesses:
        _report_guesses(report, correct_guess, guesses, study.chance)
    elif guess_problem:
        report.finding(f"There is no accuracy of guesses: {guess_problem}.")
        report.record(correct_guesses_unknown=guess_problem)
    if preferences:
        _report_preference(report, preferences, study.margins.preference)
    report_order_effects(report, dataset.games)
    report_incidents(report, dataset)


def _why_guesses_cannot_be_scored(games: Sequence[GameResult]) -> str:
    guesses = {game.guess for game in games if game.guess}
    types = {game.robot_type for game in games if game.guess and game.robot_type}
    if guesses and not types:
        return "no row with a guess has a robot_type to compare it with"
    # With only two words in all, every guess may simply be wrong.
    if len(guesses | types) > 2 and guesses.isdisjoint(types):
        return f"no guess ({_quote(guesses)}) is spelt as a robot_type ({_quote(types)})"
    return ""


def _quote(names: set[str]) -> str:
    return ", ".join(sorted(names))[:_MAX_QUOTED_LENGTH]


def _report_overview(
    report: Report,
    points: Contrast,
    scaled: Contrast,
    guesses: Contrast | None,
    preferences: Sequence[float],
    chance: float,
) -> None:
    """Add the counterpart of the paper's Figure 7."""

    def draw(panels: Sequence[Axes]) -> None:
        plot_bars(panels[0], "Reward (points)", points.samples, points.test.p)
        plot_bars(panels[1], "Reward (0-1)", scaled.samples, scaled.test.p)
        panels[1].set_ylim(0, 1.03)
        if guesses:
            plot_bars(panels[2], "Correct type", guesses.samples, guesses.test.p)
            panels[2].axhline(chance, **REFERENCE_LINE)
            panels[2].set_yticks([0, chance, 1], ["0%", "chance", "100%"])
        if preferences:
            plot_histogram(panels[-1], "Preference", preferences, (1, 7), _NEUTRAL_RATING)
            panels[-1].set_xticks([1, 4, 7], ["1\ntransparent", "4", "7\nopaque"])

    caption = (
        "Means and standard errors; a dot is a participant. A star marks p < .05 between the "
        "algorithms."
    )
    report.heading("Overview")
    report.figure(2 + bool(guesses) + bool(preferences), draw, name="means", caption=caption)


def _report_guesses(report: Report, measure: Measure, guesses: Contrast, chance: float) -> None:
    against_chance = {
        algorithm: one_sample_t_test(list(sample.values()), against=chance)
        for algorithm, sample in guesses.samples.items()
    }
    report.heading("Guesses of the robot's type")
    report.finding(
        f"Correct guesses: opaque {guesses.means['opaque']:.0%}, transparent "
        f"{guesses.means['transparent']:.0%}; chance is {chance:.0%}."
    )
    tests = {f"{name.capitalize()} less chance": test for name, test in against_chance.items()}
    add_t_test_table(report, "Share correct", tests | {OPAQUE_MINUS_TRANSPARENT: guesses.test})
    report.record(correct_guesses=contrast_numbers(guesses) | {"against_chance": against_chance})
    by_algorithm = replace(measure.by("algorithm"), description="")
    report_anova(report, factorial_analysis(by_algorithm), figure=False)


def _report_preference(report: Report, preferences: Sequence[float], margin: float) -> None:
    test = one_sample_t_test(preferences, against=_NEUTRAL_RATING, margin=margin)
    mean = test.difference + _NEUTRAL_RATING
    report.heading("Preference")
    report.finding(
        f"Preference: {mean:.2f}, where 1 is the transparent robot and 7 the opaque; against 4, "
        f"{apa.format_as_published(test)}. {apa.equivalence_sentence(test, 'scale points')}"
    )
    if test.t is not None:
        verdict = "did not differ significantly from"
        if is_significant(test.p):
            verdict = f"was significantly {'above' if test.difference > 0 else 'below'}"
        report.paper_paragraph(
            "results",
            f"Preference, from 1 for the transparent robot to 7 for the opaque, {verdict} the "
            f"neutral 4, {apa.format_t_test(test, test.p)}.",
        )
    add_t_test_table(report, "Preference", {"Mean less 4": test})
    report.record(preference={"mean": mean, **to_plain(test)})
