"""Eq. 2-6 and Section 4.1 written out over fractions, trying every joint action.

It shares no code with the solver.
"""

import functools
import itertools
import math
from collections import Counter
from fractions import Fraction

from opaque_ros.games import Bonus, ChanceGame, HumanModel


@functools.cache
def fraction(number):
    return Fraction(number).limit_denominator(10**6)


class BruteForce:
    def __init__(self, game, transparent=False):
        self.game = game
        self.bonus = game.bonus if transparent else None
        self.prior = tuple(map(fraction, game.prior))
        self.start = (game.start, self.prior)
        bayesian = game.human.model is HumanModel.BAYESIAN
        self.counted = [i for i, chance in enumerate(self.prior) if chance or not bayesian]
        self.best = functools.cache(self._best)
        self.learn = functools.cache(self._learn)
        self.chances = functools.cache(self._chances)
        self.robots = functools.cache(self._robots)
        self._cached_transitions = functools.cache(lambda *move: list(self._transitions(*move)))

    def humans(self, state):
        return [
            action for action in self.game.human_actions if action in self.game.human_can(state)
        ]

    def _robots(self, state):
        return [
            [a for a in t.actions if a in self.game.robot_can(state, t.name)]
            for t in self.game.robot_types
        ]

    def is_over(self, step, state):
        return step == self.game.steps or self.game.over(state)

    def _chances(self, state, human, robot, i):
        """A type's chance of each pair of a next state and a reward."""
        game, merged = self.game, Counter()
        if robot not in self.robots(state)[i]:
            return merged
        if not isinstance(game, ChanceGame):
            return Counter(
                {(game.move(state, human, robot), game.reward(state, human, robot)): Fraction(1)}
            )
        for chance, next_state, reward in game.outcomes(state, human, robot, game.types[i]):
            merged[next_state, reward] += fraction(chance)
        return +merged

    def _learn(self, state, belief, assigned, seen, chances):
        game, model = self.game, self.game.human.model
        able = [seen in legal for legal in self.robots(state)]
        if model is HumanModel.BAYESIAN:
            likelihood = [action == seen for action in assigned]
        elif model is HumanModel.LIKELIHOOD:
            likelihood = [
                can and fraction(game.likelihood(state, t, seen))
                for t, can in zip(game.types, able, strict=True)
            ]
        else:
            return self._shift(belief, able)
        weights = list(map(math.prod, zip(belief, likelihood, chances, strict=True)))
        return tuple(weight / sum(weights) for weight in weights) if any(weights) else belief

    def _shift(self, belief, can):
        human, ranking = self.game.human, self.game.ranking
        rate, forgets = fraction(human.rate), human.model is HumanModel.BOUNDED_MEMORY
        low, high = (0, 1) if forgets else map(fraction, human.limits)
        if not forgets and 1 in belief:
            return belief
        new = list(self.prior if forgets else belief)
        if len(new) == 2:
            confused, capable = ranking
            new[capable] = min(max(new[capable] + (-rate if can[confused] else rate), low), high)
            new[confused] = 1 - new[capable]
            return tuple(map(Fraction, new))
        able = [i for i in ranking if can[i] and (forgets or belief[i])]
        if not able:
            return belief
        floor = {
            i: Fraction(1 - high if i == ranking[0] else low) / (len(new) - 1) for i in ranking
        }
        recipient, rank = able[0], ranking.index(able[0])
        target = min(max(new[recipient] + rate, floor[recipient]), high if rank else 1 - low)
        for donor in [*ranking[:rank], *reversed(ranking[rank + 1 :])]:
            given = (
                min(target - new[recipient], max(new[donor] - floor[donor], 0)) if new[donor] else 0
            )
            new[donor] -= given
            new[recipient] += given
        return tuple(new)

    def after(self, node, human, assigned, seen, outcome=None):
        state, belief = node
        by_type = [self.chances(state, human, seen, i) for i in range(len(belief))]
        outcome = outcome or next(itertools.chain(*by_type))
        assigned = assigned if self.game.human.model is HumanModel.BAYESIAN else None
        return outcome[0], self.learn(
            state, belief, assigned, seen, tuple(row[outcome] for row in by_type)
        )

    def transitions(self, node, human, assigned, i):
        """Each chance, outcome and next node of one type.

        Only a Bayesian human minds what the others are given.
        """
        bayesian = self.game.human.model is HumanModel.BAYESIAN
        return self._cached_transitions(node, human, assigned if bayesian else None, assigned[i], i)

    def _transitions(self, node, human, assigned, robot, i):
        for outcome, chance in self.chances(node[0], human, robot, i).items():
            yield chance, outcome, self.after(node, human, assigned, robot, outcome)

    def _best(self, step, node):
        """The value, and every optimal joint action in tie-breaking order."""
        game, (state, belief) = self.game, node
        if self.is_over(step, state):
            return fraction(game.final_reward(state)), []
        weight, worth = fraction(game.transparency.weight), {}
        for human, assigned in itertools.product(
            self.humans(state), itertools.product(*self.robots(state))
        ):
            total = (
                weight * fraction(game.distance(*assigned)) if self.bonus is Bonus.DISTANCE else 0
            )
            for i in (i for i, share in enumerate(belief) if share):
                for chance, (_, reward), next_node in self.transitions(node, human, assigned, i):
                    bonus = weight * next_node[1][i] if self.bonus is Bonus.LEGIBILITY else 0
                    bonus += (
                        weight * self.is_most_telling(i, assigned[i])
                        if self.bonus is Bonus.TELLING
                        else 0
                    )
                    total += (
                        belief[i]
                        * chance
                        * (fraction(reward) + bonus + self.best(step + 1, next_node)[0])
                    )
            worth[human, assigned] = total
        value = max(worth.values())
        return value, [joint for joint, total in worth.items() if total == value]

    def is_most_telling(self, i, action):
        types = self.game.robot_types
        holders = {move: sum(move in other.actions for other in types) for move in types[i].actions}
        return holders[action] == min(holders.values())

    def histories(self, i, step=0, node=None):
        """Each chance, record of what the human saw, and total reward of one type with the rational
        human.
        """
        node = node or self.start
        if self.is_over(step, node[0]):
            yield 1, (), fraction(self.game.final_reward(node[0]))
            return
        human, assigned = self.best(step, node)[1][0]
        for chance, outcome, next_node in self.transitions(node, human, assigned, i):
            for onward, seen, earned in self.histories(i, step + 1, next_node):
                yield chance * onward, (assigned[i], outcome, *seen), fraction(outcome[1]) + earned

    def expected_reward(self):
        plays = [(share, self.histories(i)) for i, share in enumerate(self.prior) if share]
        return sum(
            share * chance * earned for share, histories in plays for chance, _, earned in histories
        )

    def bits_revealed(self):
        plays = [(share, self.histories(i)) for i, share in enumerate(self.prior) if share]
        records = [
            (share, chance, seen) for share, histories in plays for chance, seen, _ in histories
        ]
        overall = Counter()
        for share, chance, seen in records:
            overall[seen] += share * chance
        return sum(
            share * chance * math.log2(chance / overall[seen]) for share, chance, seen in records
        )

    def outcomes(self, allowed):
        """Whether the types' final beliefs are alike, under each way of choosing from
        `allowed(state, optimal)`.
        """
        layer = {frozenset(((i, self.start), 1) for i in self.counted)}
        for step in range(self.game.steps):
            following = set()
            for occupancy in layer:
                places = {node for (_, node), _ in occupancy}
                choices = [self._moved(step, node, occupancy, allowed) for node in places]
                following |= {
                    _added(itertools.chain(*choice)) for choice in itertools.product(*choices)
                }
            layer = following
        endings = (
            {
                _added((node[1], chance) for (j, node), chance in occupancy if j == i)
                for i in self.counted
            }
            for occupancy in layer
        )
        return {len(distributions) == 1 for distributions in endings}

    def _moved(self, step, node, occupancy, allowed):
        """Everywhere that the types at one node can be sent."""
        here = [(i, share) for (i, at), share in occupancy if at == node]
        if self.is_over(step, node[0]):
            return [[((i, node), share) for i, share in here]]
        return {
            _added(
                ((i, next_node), share * chance)
                for i, share in here
                for chance, _, next_node in self.transitions(node, *joint, i)
            )
            for joint in allowed(node[0], self.best(step, node)[1])
        }

    def verdicts(self):
        any_optimum = self.outcomes(lambda _, optimal: optimal)
        any_human = self.outcomes(
            lambda state, optimal: [(human, optimal[0][1]) for human in self.humans(state)]
        )
        return {
            "value": float(self.best(0, self.start)[0]),
            "expected_reward": float(self.expected_reward()),
            "rationally_opaque": self.outcomes(lambda _, optimal: optimal[:1]) == {True},
            "fully_opaque": any_human == {True},
            "optimal_policies": "either"
            if len(any_optimum) == 2
            else "opaque"
            if True in any_optimum
            else "transparent",
        }


def _added(pairs):
    totals = Counter()
    for key, chance in pairs:
        totals[key] += chance
    return frozenset(totals.items())
