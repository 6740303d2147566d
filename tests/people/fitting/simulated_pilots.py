"""Pilots of simulated people, who face a robot that acts at random."""

import random

from opaque_ros.games import Human, load_game
from opaque_ros.people.built_in import Copier, LearningCopier
from opaque_ros.people.fitting.copiers import estimator_for
from opaque_ros.people.fitting.likelihood import PilotArrays
from opaque_ros.people.fitting.pilot import GameReplayer, Pilot, StatedBelief
from opaque_ros.people.game_view import GameView, RecordedMove
from opaque_ros.people.model import learns_between_games, opening_memory
from opaque_ros.people.simulation import SimulatedPerson

TOWER = load_game("tower").replace(steps=4, human=Human("incremental", 0.5))
COPIER = Copier({"red": 0.5, "green": 0.1, "blue": 0.1, "yellow": 0.3}, 0.9, 0.6)
LEARNER = LearningCopier(COPIER.opening, 0.9, 0.6, habit=0.05, ambition=0.3)


def simulated_pilot(game, individuals, games_each, probe_noise=None):
    rng, view, replayer = random.Random(0), GameView(game), GameReplayer(game)
    games = []
    for number, people in enumerate(individuals):
        experience = None
        for _ in range(games_each):
            memory = opening_memory(people, game, experience)
            start = SimulatedPerson(people, view, view.start, memory)
            robot_type = rng.randrange(len(game.types))
            moves, probes = _play(start, robot_type, rng, probe_noise)
            participant = f"simulated-{number:03}"
            games.append(replayer.replay(participant, moves, game.types[robot_type], probes))
            experience = people.learn(experience, games[-1].moves)
    return Pilot("the pilot", game, tuple(games), simulated=True)


def fit(model, pilot):
    """Return the model's estimator, and its fit to the whole pilot."""
    estimator = estimator_for(model, PilotArrays(pilot, learns_between_games(model)))
    return estimator, estimator.fit(estimator.data.weights())


def _play(person, robot_type, rng, probe_noise):
    game, moves, probes = person.view.game, [], []
    while len(moves) < game.steps and game.tabulated.has_moves[person.state_index]:
        human = person.draw_move(rng)
        options = [pair for pair in person.view.moves(person.state_index) if pair[0].human == human]
        weights = [transition.probabilities[robot_type] for _, transition in options]
        ((move, _),) = rng.choices(options, weights)
        moves.append(RecordedMove(human, move.robot, (move.next_state, move.reward)))
        person = person.after(moves[-1])
        if probe_noise is not None:
            share = person.belief[0] + rng.gauss(0, probe_noise)
            probes.append(StatedBelief(len(moves), (share, 1 - share)))
    return moves, probes
