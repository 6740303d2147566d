"""Each participant's own parameters, spread as widely as the pilot shows people to differ."""

import math

import numpy as np
from scipy import special

from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.model import People
from opaque_ros.people.population import FEWEST_FOR_INTERVALS
from opaque_ros.solver.core.arrays import Floats, Indices

_MOST_INDIVIDUALS = 100
_OWN_WEIGHT = 100.0
"""Makes the prior's half counts negligible, since they would pull every individual toward even
chances.
"""
_GAMES_BORROWED = 0.1
"""Of everyone's play. It stands in for the prior where a participant never met a situation."""
_FEWEST_TO_CORRELATE = 3


def individuals(estimator: Estimator, everyone: People) -> tuple[People, ...]:
    """None of them if too few played twice, as nothing then tells people's differences from luck.

    A participant's own fit differs from everyone's partly by luck. The share ρ of that variance
    which is real comes from how well their odd and even games agree, and moving √ρ of the way to
    their own fit leaves just that share.
    """
    evidence = estimator.likelihood.evidence
    games = [
        np.flatnonzero(evidence.game_participant == place)
        for place in range(len(evidence.pilot.participants))
    ]
    games = [own for own in games if len(own) > 1]
    games = games[:: math.ceil(len(games) / _MOST_INDIVIDUALS) or 1]
    if len(games) < _FEWEST_TO_CORRELATE or not estimator.scales:
        return ()

    def fit(chosen: Indices) -> People:
        weights = np.full(len(evidence.pilot.games), _GAMES_BORROWED / len(evidence.pilot.games))
        weights[chosen] += 1
        return estimator.fit(evidence.tally(_OWN_WEIGHT * weights))

    fits = [[fit(own[part]) for own in games] for part in (np.s_[:], np.s_[::2], np.s_[1::2])]
    parameters: list[dict[str, object]] = [{} for _ in games]
    for name, scale in estimator.scales.items():
        whole, odd, even = (
            np.array([scale.to_shares(getattr(p, name), estimator.moves) for p in own])
            for own in fits
        )
        pooled = np.array(scale.to_shares(getattr(everyone, name), estimator.moves))
        spread = pooled + math.sqrt(_reliability(odd, even)) * (whole - pooled)
        for own, shares in zip(parameters, spread.tolist(), strict=True):
            own[name] = scale.from_shares(shares, estimator.moves)
    return tuple(estimator.model(**own) for own in parameters)


def _reliability(odd: Floats, even: Floats) -> float:
    """Guttman's split-half coefficient, over all of a parameter's shares."""
    total = float((odd + even).var(axis=0).sum())
    return max(1 - float((odd - even).var(axis=0).sum()) / total, 0.0) if total else 0.0


RESAMPLES = 400
_UPPER_END = 0.975


def resampled_weights(participants: int, seed: int) -> Floats:
    """How much each counts, by [resample, participant]. Too few participants get no resamples.

    Drawing n of n gives intervals that are too narrow in a small pilot: it takes the spread of
    these people for that of all. So each resample draws fewer, as many as make the interval of a
    mean as wide as Student's.
    """
    if participants < FEWEST_FOR_INTERVALS:
        return np.zeros((0, participants))
    widening = special.stdtrit(participants - 1, _UPPER_END) / special.ndtri(_UPPER_END)
    drawn = round((participants - 1) / widening**2)
    counts = np.random.default_rng(seed).multinomial(
        drawn, np.full(participants, 1 / participants), RESAMPLES
    )
    return np.asarray(counts * (participants / drawn), np.float64)
