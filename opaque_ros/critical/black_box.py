"""Briefs any policy, given only a way to assess its states and a way to draw them."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from opaque_ros.critical.briefing import ActionOption, BriefedState, Briefing
from opaque_ros.critical.scores import Assessment
from opaque_ros.critical.selection import CriticalStates, Selection, describe_method, find_critical
from opaque_ros.errors import InputError

S = TypeVar("S")
S_contra = TypeVar("S_contra", contravariant=True)

MAX_ROLLOUT_STATES = 60
_DECIMALS = 12
"""Later digits differ between machines."""


class BlackBox(Protocol[S_contra]):
    """A policy over states of any type."""

    def assess(self, states: Sequence[S_contra]) -> Assessment:
        """Return features, and Q-values or action probabilities, for each of the states."""


class StateArtist(Protocol[S_contra]):
    """Describes and draws a task's states for people."""

    def key(self, state: S_contra) -> str:
        """Return text that is equal for two states exactly when they are the same."""

    def caption(self, state: S_contra) -> str:
        """Describe the state in words."""

    def draw(self, state: S_contra, action: str | None) -> str:
        """Draw the state, and the action if given, as a `data:` URI. See `critical.pictures`."""


def brief_black_box(
    policy: BlackBox[S],
    artist: StateArtist[S],
    states: Sequence[S],
    *,
    rollout: Sequence[S],
    title: str,
    selection: Selection | None = None,
) -> Briefing:
    """Make a briefing for any policy. Only the states that it shows are drawn.

    Args:
        policy: Has `assess(states)`, which returns an `Assessment`.
        artist: Has `key(state)`, `caption(state)` and `draw(state, action)`.
        states: The states that the policy visits. A state given twice counts once.
        rollout: The states of one run, of which the first 60 are shown.
        title: The policy's name.
        selection: How to find the critical states. By default, the top tenth by value.

    Raises:
        InputError: If there are no states, or the policy does not assess each of them.
    """
    if not len(states):
        raise InputError("there are no states to brief the policy on")
    selection = selection or Selection()
    distinct = list({artist.key(state): state for state in states}.values())
    assessment = _assess(policy, distinct)
    found = find_critical(assessment, selection)
    return Briefing(
        title,
        critical=_brief_rows(artist, distinct, assessment, found, found.shown),
        random=_brief_rows(artist, distinct, assessment, found, found.random),
        rollout=_brief_rollout(policy, artist, rollout, selection),
        method=describe_method(assessment, selection, found),
    )


def _assess(policy: BlackBox[S], states: Sequence[S]) -> Assessment:
    assessment = policy.assess(states)
    if len(assessment) != len(states):
        raise InputError(
            f"the policy was asked about {len(states)} states, and assessed {len(assessment)}"
        )
    return assessment


def _brief_rollout(
    policy: BlackBox[S], artist: StateArtist[S], rollout: Sequence[S], selection: Selection
) -> tuple[BriefedState, ...]:
    if not len(rollout):
        return ()
    states = rollout[:MAX_ROLLOUT_STATES]
    assessment = _assess(policy, states)
    found = find_critical(assessment, selection)
    return _brief_rows(artist, states, assessment, found, range(len(states)))


def _brief_rows(
    artist: StateArtist[S],
    states: Sequence[S],
    assessment: Assessment,
    found: CriticalStates,
    rows: Iterable[int],
) -> tuple[BriefedState, ...]:
    briefed = []
    for row in rows:
        state, action = states[row], assessment.actions[assessment.chosen[row]]
        briefed.append(
            BriefedState(
                key=artist.key(state),
                caption=artist.caption(state),
                picture=artist.draw(state, None),
                acted=artist.draw(state, action),
                action=action,
                criticality=_rounded(found.criticality[row]),
                options=_options(assessment, row),
            )
        )
    return tuple(briefed)


def _options(assessment: Assessment, row: int) -> tuple[ActionOption, ...]:
    q_values, probabilities = assessment.q_values, assessment.probabilities
    chosen = assessment.chosen[row]
    options = []
    for column, action in enumerate(assessment.actions):
        if assessment.legal is not None and not assessment.legal[row, column]:
            continue
        cost = None if q_values is None else _rounded(q_values[row, chosen] - q_values[row, column])
        probability = None if probabilities is None else _rounded(probabilities[row, column])
        options.append(ActionOption(action, cost, probability))
    return tuple(options)


def _rounded(number: float) -> float:
    return round(float(number), _DECIMALS) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
