"""Eq. 2-6 and Section 4.1 written out over fractions, trying every joint action. It shares no code with the solver."""

import functools
import itertools
from fractions import Fraction

from opaque_ros.games import Bonus, HumanModel


def fraction(number):
    return Fraction(number).limit_denominator(10**6)


class BruteForce:
    def __init__(self, game, transparent=False):
        self.game = game
        self.bonus = game.bonus if transparent else None
        self.actions = [robot_type.actions for robot_type in game.robot_types]
        self.prior = tuple(map(fraction, game.prior))
        self.start = (game.start, self.prior)
        bayesian = game.human.model is HumanModel.BAYESIAN
        self.counted = [i for i, chance in enumerate(self.prior) if chance or not bayesian]
        self.best = functools.cache(self._best)
        self.learn = functools.cache(self._learn)

    def _learn(self, state, belief, assigned, seen):
        game, model = self.game, self.game.human.model
        if model is HumanModel.BAYESIAN:
            likelihood = [action == seen for action in assigned]
        elif model is HumanModel.LIKELIHOOD:
            able = [seen in own for own in self.actions]
            likelihood = [
                can and fraction(game.likelihood(state, t, seen)) for t, can in zip(game.types, able, strict=True)
            ]
        else:
            return self._shift(belief, seen)
        weights = [chance * like for chance, like in zip(belief, likelihood, strict=True)]
        return tuple(weight / sum(weights) for weight in weights) if any(weights) else belief

    def _shift(self, belief, seen):
        human, ranking = self.game.human, self.game.ranking
        rate, forgets = fraction(human.rate), human.model is HumanModel.BOUNDED_MEMORY
        low, high = (0, 1) if forgets else map(fraction, human.limits)
        if not forgets and 1 in belief:
            return belief
        new = list(self.prior if forgets else belief)
        if len(new) == 2:
            confused, capable = ranking
            new[capable] = min(max(new[capable] + (-rate if seen in self.actions[confused] else rate), low), high)
            new[confused] = 1 - new[capable]
            return tuple(map(Fraction, new))
        able = [i for i in ranking if seen in self.actions[i] and (forgets or belief[i])]
        if not able:
            return belief
        floor = {i: Fraction(1 - high if i == ranking[0] else low) / (len(new) - 1) for i in ranking}
        suspect, rank = able[0], ranking.index(able[0])
        target = min(max(new[suspect] + rate, floor[suspect]), high if rank else 1 - low)
        for donor in [*ranking[:rank], *reversed(ranking[rank + 1 :])]:
            given = min(target - new[suspect], max(new[donor] - floor[donor], 0)) if new[donor] else 0
            new[donor] -= given
            new[suspect] += given
        return tuple(new)

    def after(self, place, human, assigned, seen):
        state, belief = place
        assigned = assigned if self.game.human.model is HumanModel.BAYESIAN else None
        return self.game.move(state, human, seen), self.learn(state, belief, assigned, seen)

    def _best(self, step, place):
        """The value, and every optimal joint action in tie-breaking order."""
        game, (state, belief) = self.game, place
        if step == game.steps:
            return fraction(game.final_reward(state)), []
        weight, worth = fraction(game.transparency.weight), {}
        for human, assigned in itertools.product(game.human_actions, itertools.product(*self.actions)):
            total = weight * fraction(game.distance(*assigned)) if self.bonus is Bonus.DISTANCE else 0
            for i, robot in enumerate(assigned):
                if belief[i]:
                    later = self.after(place, human, assigned, robot)
                    bonus = weight * later[1][i] if self.bonus is Bonus.LEGIBILITY else 0
                    total += belief[i] * (
                        fraction(game.reward(state, human, robot)) + bonus + self.best(step + 1, later)[0]
                    )
            worth[human, assigned] = total
        value = max(worth.values())
        return value, [joint for joint, total in worth.items() if total == value]

    def expected_reward(self):
        expected = 0
        for i, chance in enumerate(self.prior):
            place = self.start
            for step in range(self.game.steps):
                human, assigned = self.best(step, place)[1][0]
                expected += chance * fraction(self.game.reward(place[0], human, assigned[i]))
                place = self.after(place, human, assigned, assigned[i])
            expected += chance * fraction(self.game.final_reward(place[0]))
        return expected

    def outcomes(self, allowed):
        """Whether all types end at one belief, under each way of choosing from `allowed(optimal joint actions)`."""
        layer = {(self.start,) * len(self.counted)}
        for step in range(self.game.steps):
            following = set()
            for places in layer:
                groups = {
                    place: [i for i, at in zip(self.counted, places, strict=True) if at == place] for place in places
                }
                choices = [
                    {
                        tuple((i, self.after(place, human, assigned, assigned[i])) for i in group)
                        for human, assigned in allowed(self.best(step, place)[1])
                    }
                    for place, group in groups.items()
                ]
                for choice in itertools.product(*choices):
                    arrivals = dict(itertools.chain(*choice))
                    following.add(tuple(arrivals[i] for i in self.counted))
            layer = following
        return {len({belief for _, belief in places}) == 1 for places in layer}

    def verdicts(self):
        any_optimum = self.outcomes(lambda optimal: optimal)
        any_human = self.outcomes(lambda optimal: [(human, optimal[0][1]) for human in self.game.human_actions])
        return {
            "value": float(self.best(0, self.start)[0]),
            "expected_reward": float(self.expected_reward()),
            "rationally_opaque": self.outcomes(lambda optimal: optimal[:1]) == {True},
            "fully_opaque": any_human == {True},
            "optimal_policies": "either"
            if len(any_optimum) == 2
            else "opaque"
            if True in any_optimum
            else "transparent",
        }
