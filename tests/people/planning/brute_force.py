"""People and their best robot, computed from the rules alone by visiting every history.

A history is a tuple of (state, human action, robot action, outcome), and an outcome is a pair of
the next state and the reward. People map a game, a state and a history to probabilities.
"""

import math
from collections import defaultdict

from opaque_ros.games import ChanceGame


def outcomes(game, state, human, robot, robot_type):
    """Return the probability of each distinct outcome."""
    if not isinstance(game, ChanceGame):
        return {(game.move(state, human, robot), game.reward(state, human, robot)): 1.0}
    merged = defaultdict(float)
    for probability, next_state, reward in game.outcomes(state, human, robot, robot_type):
        merged[next_state, reward] += probability
    return {outcome: probability for outcome, probability in merged.items() if probability}


def copier(opening, after_match, after_miss):
    def probabilities(game, state, history):
        legal = list(game.human_can(state))
        uniform = dict.fromkeys(legal, 1 / len(legal))
        if not history:
            total = sum(opening[move] for move in legal)
            return {move: opening[move] / total for move in legal} if total else uniform
        _, human, robot, _ = history[-1]
        if robot not in legal or len(legal) == 1:
            return uniform
        copying = after_match if human == robot else after_miss
        return dict.fromkeys(legal, (1 - copying) / (len(legal) - 1)) | {robot: copying}

    return probabilities


def likelihood_believer(precision):
    def probabilities(game, state, history):
        belief = _belief_after(game, history)
        is_last = len(history) + 1 == game.steps
        weights = {
            human: math.exp(precision * _expected_reward(game, state, human, belief, is_last))
            for human in game.human_can(state)
        }
        return {human: weight / sum(weights.values()) for human, weight in weights.items()}

    return probabilities


def _likelihoods(game, state, human, robot, robot_type):
    """Return the probability that the type takes this action and gets each outcome."""
    if robot not in game.robot_can(state, robot_type):
        return {}
    of_action = game.likelihood(state, robot_type, robot)
    of_outcomes = outcomes(game, state, human, robot, robot_type)
    return {outcome: of_action * probability for outcome, probability in of_outcomes.items()}


def _belief_after(game, history):
    belief = dict(zip(game.types, game.prior, strict=True))
    for state, human, robot, outcome in history:
        weights = {
            robot_type: share * _likelihoods(game, state, human, robot, robot_type).get(outcome, 0)
            for robot_type, share in belief.items()
        }
        if total := sum(weights.values()):
            belief = {robot_type: weight / total for robot_type, weight in weights.items()}
    return belief


def _expected_reward(game, state, human, belief, is_last):
    expected = 0
    for robot_type, share in belief.items():
        for robot in game.robot_can(state, robot_type):
            likelihoods = _likelihoods(game, state, human, robot, robot_type)
            for (next_state, reward), probability in likelihoods.items():
                if is_last or game.over(next_state):
                    reward += game.final_reward(next_state)
                expected += share * probability * reward
    return expected


def best_reward(game, people):
    """Return the expected reward when each type plays its best against these people."""
    return sum(
        prior * _best_value(game, people, robot_type, game.start, ())
        for robot_type, prior in zip(game.types, game.prior, strict=True)
    )


def _best_value(game, people, robot_type, state, history):
    if len(history) == game.steps or game.over(state):
        return game.final_reward(state)
    human_probabilities = people(game, state, history)

    def q_value(robot):
        total = 0
        for human, share in human_probabilities.items():
            for outcome, probability in outcomes(game, state, human, robot, robot_type).items():
                next_state, reward = outcome
                longer = (*history, (state, human, robot, outcome))
                value = _best_value(game, people, robot_type, next_state, longer)
                total += share * probability * (reward + value)
        return total

    return max(map(q_value, game.robot_can(state, robot_type)))


def reward_and_bits(game, table, people):
    """Return a table's expected reward with these people, and the bits that it reveals to them."""
    priors = dict(zip(game.types, game.prior, strict=True))
    joint, expected = defaultdict(dict), 0
    for robot_type, prior in priors.items():
        for history, probability, reward in _games(game, table, people, robot_type, table.start):
            expected += prior * probability * reward
            joint[history][robot_type] = prior * probability
    bits = 0
    for by_type in joint.values():
        for robot_type, probability in by_type.items():
            if probability:
                posterior = probability / sum(by_type.values())
                bits += probability * math.log2(posterior / priors[robot_type])
    return expected, bits


def _games(game, table, people, robot_type, situation, history=()):
    """Yield each complete history that a table can lead to, with its probability and reward."""
    state = situation.state
    if table.is_over(situation):
        yield history, 1.0, game.final_reward(state)
        return
    robot = table.robot_action(situation, robot_type)
    for human, share in people(game, state, history).items():
        for outcome in table.outcomes(situation, human, robot, robot_type):
            probability, next_state, reward = outcome
            longer = (*history, (state, human, robot, (next_state, reward)))
            after = table.after(situation, human, robot, outcome)
            for whole, onward, later_reward in _games(
                game, table, people, robot_type, after, longer
            ):
                yield whole, share * probability * onward, reward + later_reward
