"""The driving study's published analysis: three-way ANOVAs, and Figures 5, 6 and A1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from opaque_ros.study.analysis.data.dataset import Dataset, Replication
from opaque_ros.study.analysis.data.games import game_measure
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import Axes, plot_bars, plot_histogram
from opaque_ros.study.analysis.report.sections.anova import report_anova, results_sentences
from opaque_ros.study.analysis.report.sections.contrasts import (
    OPAQUE_MINUS_TRANSPARENT,
    add_t_test_table,
    compare_algorithms,
    contrast_numbers,
    report_order_effects,
)
from opaque_ros.study.analysis.stats.factorial import factorial_analysis
from opaque_ros.study.analysis.stats.post_hoc import bonferroni
from opaque_ros.study.analysis.stats.t_tests import Contrast
from opaque_ros.study.protocol.names import as_title, in_words


def report_driving(report: Report, dataset: Dataset, study: Replication) -> None:
    # The scenes' points are not comparable, so the paper's reward is the scaled one.
    reward = replace(study.measures["reward_scaled"], name="reward", description="")
    if overall := compare_algorithms(reward, study.margins.reward):
        report.heading("Reward")
        report.paragraph(f"On this scale, {study.reward_scale}.")
        scenes = _compare_in_each_scene(reward)
        _add_reward_figure(report, overall, scenes)
        _report_tests(report, reward, overall, scenes)

    preference = replace(study.measures["preference"], description="")
    if overall := compare_algorithms(preference, study.margins.preference):
        report.heading("Preference")
        _add_preference_figure(report, overall)
        _report_tests(report, preference, overall, _compare_in_each_scene(preference))

    _report_steps_alike(report, game_measure(dataset.games, "steps_alike"))
    report_order_effects(report, dataset.games)


def _compare_in_each_scene(measure: Measure) -> dict[str, Contrast]:
    contrasts = {
        scene: compare_algorithms(part) for scene, part in measure.split_by("task").items()
    }
    return {scene: contrast for scene, contrast in contrasts.items() if contrast}


def _report_tests(
    report: Report, measure: Measure, overall: Contrast, scenes: Mapping[str, Contrast]
) -> None:
    analysis = factorial_analysis(measure)
    report_anova(report, analysis, figure=False)
    if analysis.effects:
        for factor in measure.within:
            result = apa.format_as_published(analysis.effects[factor])
            report.summary.append(f"{as_title(measure.name)} by {in_words(factor)}: {result}.")
    else:
        report.summary += results_sentences(analysis)

    rows, by_scene = [], {}
    for scene, contrast in scenes.items():
        test = contrast.test
        corrected_p = bonferroni(test.p, len(scenes))
        means = (apa.number(mean, 3) for mean in contrast.means.values())
        p_values = apa.p_value(test.p), apa.p_value(corrected_p)
        rows.append((scene, *means, apa.number(test.t), test.df, *p_values))
        by_scene[scene] = contrast_numbers(contrast) | {"p_bonferroni": corrected_p}
    header = ("Scene", "Opaque", "Transparent", "t", "df", "p", "Bonferroni p")
    caption = "The paper's own comparisons: a paired t test in each scene."
    report.table(header, rows, name="scenes", caption=caption)

    add_t_test_table(report, OPAQUE_MINUS_TRANSPARENT, {"All scenes": overall.test})
    report.paragraph(apa.equivalence_sentence(overall.test, "on this scale"))
    report.record(
        anova={measure.name: analysis.effects},  # This study has the key even without an ANOVA.
        comparisons={measure.name: by_scene},
        overall={measure.name: contrast_numbers(overall)},
    )


def _add_reward_figure(report: Report, overall: Contrast, scenes: Mapping[str, Contrast]) -> None:
    def draw(panels: Sequence[Axes]) -> None:
        for axes, (scene, contrast) in zip(panels[:-1], scenes.items(), strict=True):
            corrected_p = bonferroni(contrast.test.p, len(scenes))
            plot_bars(axes, scene.capitalize(), contrast.samples, corrected_p)
        plot_bars(panels[-1], "All scenes", overall.samples, overall.test.p)
        panels[0].set_ylabel("Reward")

    caption = (
        "Reward in each scene (the paper's Figure 5) and overall (Figure 6a). Means and standard "
        "errors; a dot is a participant. A star marks p < .05, Bonferroni-corrected for the scenes."
    )
    report.figure(len(scenes) + 1, draw, caption=caption)


def _add_preference_figure(report: Report, overall: Contrast) -> None:
    def draw(panels: Sequence[Axes]) -> None:
        left, right = panels
        plot_bars(left, "Preference", overall.samples, overall.test.p)
        left.set_ylim(1, 7)
        differences = overall.differences
        limit = math.ceil(2 * max(1, *map(abs, differences))) / 2  # Rounded up to half a point.
        plot_histogram(right, "Preference difference", differences, (-limit, limit), neutral=0)
        right.set_xlabel(OPAQUE_MINUS_TRANSPARENT)

    caption = "Ratings from 1 to 7, and each participant's mean difference (Figure 6b)."
    report.figure(2, draw, caption=caption)


def _report_steps_alike(report: Report, measure: Measure) -> None:
    samples = {scene: part.participant_means() for scene, part in measure.split_by("task").items()}
    if not samples:
        return
    report.heading("Steps in which the algorithms act alike")
    caption = (
        "Each drive's human moves, replayed under both algorithms with its robot type (the paper's "
        "Figure A1)."
    )
    report.figure(
        1,
        lambda panels: plot_bars(panels[0], "Matching steps in a drive", samples),
        caption=caption,
    )
    means = {scene: fmean(sample.values()) for scene, sample in samples.items()}
    by_scene = ", ".join(f"{scene} {mean:.2f}" for scene, mean in means.items())
    report.finding(f"Steps in which the algorithms act alike, on average: {by_scene}.")
    report.record(steps_alike=means)
