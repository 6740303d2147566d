"""A human model of one's own: someone who is quick to doubt a robot, and slow to believe in it."""

from fractions import Fraction

from opaque_ros.games import Learner, Observation


class Sceptic(Learner):
    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> list[Fraction]:
        least, most = seen.ranking[0], seen.ranking[-1]
        giver, taker, rate = (
            (most, least, Fraction(4, 10)) if seen.able[least] else (least, most, Fraction(1, 10))
        )
        moved, weights = min(rate, belief[giver]), list(belief)
        weights[giver] -= moved
        weights[taker] += moved
        return weights
