"""Pilots of simulated people, who face a robot that acts at random."""

import random

from opaque_ros.people.fitting.pilot import Pilot, Probe, Recorded, Replayer
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import move_probabilities


def simulated_pilot(game, individuals, games_each, seed=0, probe_noise=None):
    draw, views, replayer, games = random.Random(seed), GameView(game), Replayer(game), []
    for number, people in enumerate(individuals):
        for _ in range(games_each):
            own, place, memory = (
                draw.randrange(len(game.types)),
                views.start,
                people.first_memory(game),
            )
            moves, probes = [], []
            while len(moves) < game.steps and game.turns.goes_on[place]:
                choice = views.choice(place, len(moves) + 1 == game.steps)
                (human,) = draw.choices(choice.actions, move_probabilities(people, memory, choice))
                ways = [way for way in views.moves(place) if way[0].human == human]
                ((move, branch),) = draw.choices(ways, [branch.chances[own] for _, branch in ways])
                place, memory = branch.arrival, people.remember(memory, move)
                moves.append(Recorded(human, move.robot, (move.next_state, move.reward)))
                if probe_noise is not None:
                    share = people.belief(memory)[0] + draw.gauss(0, probe_noise)
                    probes.append(Probe(len(moves), (share, 1 - share)))
            games.append(replayer.played(f"simulated-{number:03}", moves, game.types[own], probes))
    return Pilot("the pilot", game, tuple(games), simulated=True)
