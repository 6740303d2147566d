"""Briefing any policy: all that is asked is what it makes of some states, and a way to draw
them.
"""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from opaque_ros.critical.briefing import ActionOption, BriefedState, Briefing
from opaque_ros.critical.scores import Assessment
from opaque_ros.critical.selection import Selection, explain, find_critical
from opaque_ros.errors import InputError

S = TypeVar("S")
S_contra = TypeVar("S_contra", contravariant=True)

MAX_ROLLOUT = 60


class BlackBox(Protocol[S_contra]):
    """A policy, over states of any type."""

    def assess(self, states: Sequence[S_contra]) -> Assessment:
        """Its Q-values or action probabilities, and features, for each of the states."""


class Artist(Protocol[S_contra]):
    """Shows a task's states to people."""

    def key(self, state: S_contra) -> str:
        """Text that is equal exactly for equal states."""

    def caption(self, state: S_contra) -> str:
        """The state in words."""

    def draw(self, state: S_contra, action: str | None) -> str:
        """The state, with the action if one is given, as a `data:` URI.

        See `opaque_ros.critical.pictures`.
        """


def brief_black_box(
    policy: BlackBox[S],
    artist: Artist[S],
    states: Sequence[S],
    *,
    rollout: Sequence[S],
    title: str,
    selection: Selection | None = None,
) -> Briefing:
    """Brief a policy on the `states` that it meets.

    A state given twice counts once, and only those shown are drawn.

    `rollout` is one run of the policy, of which the first 60 states are shown.

    Raises:
        InputError: if there are no states, or the policy's assessment does not fit them.
    """
    if not len(states):
        raise InputError("there are no states to brief the policy on")
    selection = selection or Selection()
    distinct = list({artist.key(state): state for state in states}.values())
    assessment = _assess(policy, distinct)
    findings = find_critical(assessment, selection)
    critical, random = (
        tuple(
            _exhibit(artist, distinct[row], assessment, row, findings.criticality[row])
            for row in rows
        )
        for rows in (findings.shown, findings.random)
    )
    run = _run(policy, artist, rollout[:MAX_ROLLOUT], selection) if len(rollout) else ()
    return Briefing(title, critical, random, run, explain(assessment, selection, findings))


def _assess(policy: BlackBox[S], states: Sequence[S]) -> Assessment:
    assessment = policy.assess(states)
    if len(assessment) != len(states):
        raise InputError(
            f"the policy was asked about {len(states)} states, and assessed {len(assessment)}"
        )
    return assessment


def _run(
    policy: BlackBox[S], artist: Artist[S], states: Sequence[S], selection: Selection
) -> tuple[BriefedState, ...]:
    assessment = _assess(policy, states)
    scores = find_critical(assessment, selection).criticality
    return tuple(
        _exhibit(artist, state, assessment, row, scores[row]) for row, state in enumerate(states)
    )


def _exhibit(
    artist: Artist[S], state: S, assessment: Assessment, row: int, criticality: float
) -> BriefedState:
    chosen, values, chances = assessment.chosen[row], assessment.q_values, assessment.probabilities
    options = tuple(
        ActionOption(
            name,
            None if values is None else _tidy(values[row, chosen] - values[row, column]),
            None if chances is None else _tidy(chances[row, column]),
        )
        for column, name in enumerate(assessment.actions)
        if assessment.legal is None or assessment.legal[row, column]
    )
    action = assessment.actions[chosen]
    pictures = artist.draw(state, None), artist.draw(state, action)
    return BriefedState(
        artist.key(state), artist.caption(state), *pictures, action, _tidy(criticality), options
    )


def _tidy(number: float) -> float:
    """Without the last digits, which differ between machines, and never minus zero."""
    return round(float(number), 12) + 0.0
