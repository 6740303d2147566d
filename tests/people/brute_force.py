"""People and their best robot, straight from the rules: every history in turn, with no memories,
arrays or tables.
"""

import math
from collections import defaultdict

from opaque_ros.games import ChanceGame


def outcomes(game, state, human, robot, robot_type):
    """Chances by (next state, reward), with equal outcomes merged."""
    if not isinstance(game, ChanceGame):
        return {(game.move(state, human, robot), game.reward(state, human, robot)): 1.0}
    merged = defaultdict(float)
    for chance, arrival, reward in game.outcomes(state, human, robot, robot_type):
        merged[arrival, reward] += chance
    return {outcome: chance for outcome, chance in merged.items() if chance}


def copier(opening, after_match, after_miss):
    """A history is a tuple of (state, human, robot, outcome)."""

    def chances(game, state, history):
        legal = list(game.human_can(state))
        if not history:
            total = sum(opening[move] for move in legal)
            return {move: opening[move] / total if total else 1 / len(legal) for move in legal}
        _, human, robot, _ = history[-1]
        if robot not in legal or len(legal) == 1:
            return dict.fromkeys(legal, 1 / len(legal))
        copying = after_match if human == robot else after_miss
        return {
            move: copying if move == robot else (1 - copying) / (len(legal) - 1) for move in legal
        }

    return chances


def likelihood_believer(precision):
    def chance_of(game, state, human, robot, name):
        if robot not in game.robot_can(state, name):
            return {}
        likelihood = game.likelihood(state, name, robot)
        return {
            outcome: likelihood * own
            for outcome, own in outcomes(game, state, human, robot, name).items()
        }

    def chances(game, state, history):
        belief = dict(zip(game.types, game.prior, strict=True))
        for *move, outcome in history:
            weights = {
                name: share * chance_of(game, *move, name).get(outcome, 0)
                for name, share in belief.items()
            }
            if total := sum(weights.values()):
                belief = {name: weight / total for name, weight in weights.items()}
        weights = {}
        for human in game.human_can(state):
            expected = 0
            for name, share in belief.items():
                for robot in game.robot_can(state, name):
                    for (arrival, reward), chance in chance_of(
                        game, state, human, robot, name
                    ).items():
                        ends = game.over(arrival) or len(history) + 1 == game.steps
                        expected += share * chance * (reward + ends * game.final_reward(arrival))
            weights[human] = math.exp(precision * expected)
        return {human: weight / sum(weights.values()) for human, weight in weights.items()}

    return chances


def best_value(game, people, robot_type, state, history=()):
    if len(history) == game.steps or game.over(state):
        return game.final_reward(state)
    chances = people(game, state, history)

    def q_value(robot):
        total = 0
        for human, share in chances.items():
            for outcome, chance in outcomes(game, state, human, robot, robot_type).items():
                longer = (*history, (state, human, robot, outcome))
                total += (
                    share
                    * chance
                    * (outcome[1] + best_value(game, people, robot_type, outcome[0], longer))
                )
        return total

    return max(map(q_value, game.robot_can(state, robot_type)))


def best_reward(game, people):
    pairs = zip(game.types, game.prior, strict=True)
    return sum(prior * best_value(game, people, name, game.start) for name, prior in pairs)


def plays(game, table, people, robot_type, situation, history=()):
    """Each whole history that a table can lead to, with its chance and its reward."""
    state = situation.state
    if table.is_over(situation):
        yield history, 1.0, game.final_reward(state)
        return
    robot = table.robot_action(situation, robot_type)
    for human, share in people(game, state, history).items():
        for way in table.outcomes(situation, human, robot, robot_type):
            longer = (*history, (state, human, robot, (way.state, way.reward)))
            arrival = table.after(situation, human, robot, way)
            for whole, chance, reward in plays(game, table, people, robot_type, arrival, longer):
                yield whole, share * way.chance * chance, way.reward + reward


def reward_and_bits(game, table, people):
    joint, total = defaultdict(dict), 0
    for name, prior in zip(game.types, game.prior, strict=True):
        for history, chance, reward in plays(game, table, people, name, table.start):
            total += prior * chance * reward
            joint[history][name] = prior * chance, prior
    bits = sum(
        both * math.log2(both / prior / sum(each for each, _ in by_type.values()))
        for by_type in joint.values()
        for both, prior in by_type.values()
        if both
    )
    return total, bits
