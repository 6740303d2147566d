"""A human model written in Python: someone who is quick to doubt a robot, and slow to trust it.

opaque solve tower --human examples/sceptic.py:Sceptic
"""

from fractions import Fraction

from opaque_ros.games import Learner, Observation

# How much probability moves in one step. Fractions keep equal beliefs exactly equal.
DOUBT_RATE = Fraction(4, 10)
TRUST_RATE = Fraction(1, 10)


class Sceptic(Learner):
    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> list[Fraction]:
        least_capable, most_capable = seen.ranking[0], seen.ranking[-1]
        if seen.able[least_capable]:
            # Even the least capable type could have taken this action.
            source, target, rate = most_capable, least_capable, DOUBT_RATE
        else:
            source, target, rate = least_capable, most_capable, TRUST_RATE
        moved = min(rate, belief[source])
        weights = list(belief)
        weights[source] -= moved
        weights[target] += moved
        return weights
