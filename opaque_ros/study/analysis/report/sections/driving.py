"""The online driving study: the three-way ANOVA, and the paper's Figures 5, 6 and A1."""

from statistics import fmean

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis._observed import measure_of
from opaque_ros.study.analysis.contrast import Contrast, Measure, contrast, order_effects
from opaque_ros.study.analysis.data.store import Observation, Results, means
from opaque_ros.study.analysis.report.apa import number, p_value
from opaque_ros.study.analysis.report.builder import COLOURS, Report, bars, equivalence_text, f_text
from opaque_ros.study.analysis.report.sections.anova import analyse_measure, merged, report_measure
from opaque_ros.study.protocol.schema import ALGORITHMS

_FACTORS = ("algorithm", "task", "robot_type")
_MEASURES: dict[str, Measure] = {
    "reward": lambda row: row.scaled,
    "preference": lambda row: row.preference,
}


def analyse_drives(results: Results, report: Report) -> dict[str, object]:
    rows = results.observations
    tasks = {
        task: [row for row in rows if row.task == task]
        for task in dict.fromkeys(row.task for row in rows)
    }
    found: dict[str, dict[str, object]] = {"anova": {}, "comparisons": {}, "overall": {}}
    for name, measure in _MEASURES.items():
        overall = contrast(rows, measure, getattr(results.margins, name))
        if overall is None:
            continue
        report.heading(name.capitalize())
        scenes = {task: each for task, own in tasks.items() if (each := contrast(own, measure))}
        corrected = _bonferroni(scenes)
        if name == "reward":
            report.text(f"On this scale, {results.scale}.")
            _draw_rewards(report, scenes, corrected, overall)
        else:
            _draw_preferences(report, overall)

        analysis = analyse_measure(measure_of(rows, name, measure, _FACTORS))
        effects = analysis.effects
        for factor in (factor for factor in _FACTORS if factor in effects):
            report.summary.append(
                f"{name.capitalize()} by {factor.replace('_', ' ')}: {f_text(effects[factor])}."
            )
        if not effects:
            report.summary += analysis.sentences()
        report_measure(analysis, report, drawn=False)
        _tabulate_scenes(report, scenes, corrected)
        report.differences("Opaque less transparent", {"All scenes": overall.test})
        report.text(equivalence_text(overall.test, "on this scale"))
        found["anova"][name] = to_plain(effects)
        found = merged(found, analysis.plain())
        found["overall"][name] = overall.plain()
        found["comparisons"][name] = {
            task: each.plain() | {"p_bonferroni": corrected[task]} for task, each in scenes.items()
        }
    return {**found, **_steps_alike(tasks, report), "order": order_effects(rows, report)}


def _bonferroni(scenes: dict[str, Contrast]) -> dict[str, float | None]:
    raw = {task: each.test.p for task, each in scenes.items()}
    return {task: None if p is None else min(1.0, p * len(raw)) for task, p in raw.items()}


def _tabulate_scenes(
    report: Report, scenes: dict[str, Contrast], corrected: dict[str, float | None]
) -> None:
    rows = [
        (
            task,
            *(number(each.mean(name), 3) for name in ALGORITHMS),
            number(each.test.t),
            each.test.df,
            p_value(each.test.p),
            p_value(corrected[task]),
        )
        for task, each in scenes.items()
    ]
    header = ("Scene", "Opaque", "Transparent", "t", "df", "p", "Bonferroni p")
    report.table(
        header, rows, "scenes", "The paper's own comparisons: a paired t test in each scene."
    )


def _draw_rewards(
    report: Report, scenes: dict[str, Contrast], p: dict[str, float | None], overall: Contrast
) -> None:
    caption = (
        "Reward in each scene (the paper's Figure 5) and overall (Figure 6a). Means and standard "
        "errors; a dot is a participant. A star marks p < .05, Bonferroni-corrected for the "
        "scenes."
    )
    with report.figure(len(scenes) + 1, caption) as panels:
        for axes, (task, each) in zip(panels, scenes.items(), strict=False):
            bars(axes, task.capitalize(), each.samples, p[task])
        bars(panels[-1], "All scenes", overall.samples, overall.test.p)
        panels[0].set_ylabel("Reward")


def _draw_preferences(report: Report, overall: Contrast) -> None:
    opaque, transparent = overall.samples["opaque"], overall.samples["transparent"]
    gaps = [opaque[name] - transparent[name] for name in opaque if name in transparent]
    with report.figure(
        2, "Ratings from 1 to 7, and each participant's mean difference (Figure 6b)."
    ) as (left, right):
        bars(left, "Preference", overall.samples, overall.test.p)
        left.set_ylim(1, 7)
        reach = np.ceil(2 * max(1, *map(abs, gaps))) / 2
        right.hist(gaps, np.arange(-reach - 0.25, reach + 0.5, 0.5), color=COLOURS[2], rwidth=0.9)
        right.axvline(0, color="#55607a", linestyle="--", linewidth=1)
        right.yaxis.get_major_locator().set_params(integer=True)
        right.set(
            title="Preference difference", xlabel="Opaque less transparent", ylabel="Participants"
        )


def _steps_alike(tasks: dict[str, list[Observation]], report: Report) -> dict[str, object]:
    samples = {
        task: sample
        for task, rows in tasks.items()
        if (sample := means(rows, lambda row: row.steps_alike))
    }
    if not samples:
        return {}
    report.heading("Steps in which the algorithms act alike")
    caption = (
        "Each drive's human moves, replayed under both algorithms with its robot type (the paper's "
        "Figure A1)."
    )
    with report.figure(1, caption) as (axes,):
        bars(axes, "Matching steps in a drive", samples)
    counts = {task: fmean(sample.values()) for task, sample in samples.items()}
    listed = ", ".join(f"{task} {count:.2f}" for task, count in counts.items())
    report.finding(f"Steps in which the algorithms act alike, on average: {listed}.")
    return {"steps_alike": counts}
