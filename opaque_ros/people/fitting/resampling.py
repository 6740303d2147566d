"""Resamples of a pilot's participants, from which every interval comes."""

import numpy as np
from scipy import special

from opaque_ros.people._file import FEWEST_FOR_INTERVALS
from opaque_ros.solver._graph import Floats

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
