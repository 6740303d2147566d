"""Small random games, with few reward levels so that ties are common."""

import dataclasses
import random
from dataclasses import dataclass

from hypothesis import strategies as st

from opaque_ros.games import Bonus, ChanceGame, Game, Human, HumanModel, RobotType, Transparency

PAPER_GAMES = ("example", "line", "plane", "passing", "turning", "parking", "tower")


@dataclass(frozen=True, kw_only=True)
class RandomGame(Game):
    moves: dict
    endings: list
    chances: dict

    def move(self, state, human, robot):
        return self.moves[state, human, robot][0]

    def reward(self, state, human, robot):
        return self.moves[state, human, robot][1]

    def final_reward(self, state):
        return self.endings[state]

    def distance(self, first, second):
        return abs(ord(first) - ord(second))

    def likelihood(self, state, robot_type, action):
        return self.chances.get((state, robot_type, action)) or super().likelihood(
            state, robot_type, action
        )

    def check_meaningful(self):
        """The arithmetic must be right for any model, however little sense it makes."""

    @property
    def starts(self):
        return range(len(self.endings))


def random_game(seed, model, types):
    rng = random.Random(seed)
    states, humans, robots = range(rng.randint(1, 4)), "xyz"[: rng.randint(1, 3)], "abc"
    odds = [rng.choice([0, 1, 1, 1, 2, 3, 7]) for _ in range(types)]
    odds[rng.randrange(types)] += 1
    most = 3 if types < 4 else 2
    robot_types = tuple(
        RobotType(f"type{i}", odd / sum(odds), tuple(rng.sample(robots, rng.randint(1, most))))
        for i, odd in enumerate(odds)
    )
    levels = rng.choice([[0], [0, 0, 1], [-0.1, 0.1, 0.2, -0.3, 0], [-5, 0, 1, 2, 3, 7]])
    chances = {}
    if rng.random() < 0.5:
        for state, robot_type in (
            (state, robot_type) for state in states for robot_type in robot_types
        ):
            weights = {action: rng.randint(1, 2) for action in robot_type.actions}
            chances |= {
                (state, robot_type.name, a): weight / sum(weights.values())
                for a, weight in weights.items()
            }
    game = RandomGame(
        steps=rng.randint(1, 4 if types == 2 else 3),
        start=0,
        human_actions=tuple(humans),
        robot_types=robot_types,
        human=Human(
            HumanModel(model),
            rng.choice([0, 0.1, 0.25, 0.37, 0.5, 1]),
            rng.choice([(0, 1), (0, 1), (0.1, 0.9), (0.3, 0.6)]),
        ),
        transparency=Transparency(
            rng.choice([0, 0.1, 1, 3]), rng.choice([None, None, Bonus.LEGIBILITY, Bonus.TELLING])
        ),
        moves={
            (s, h, r): (rng.choice(states), rng.choice(levels))
            for s in states
            for h in humans
            for r in robots
        },
        endings=[rng.choice([0, 0, 1, 0.3]) for _ in states],
        chances=chances,
    )
    return game.replace(ranked_types=tuple(game.types[index] for index in game.ranking))


@dataclass(frozen=True, kw_only=True)
class RuledGame(RandomGame):
    legal: dict
    ended: frozenset

    def human_can(self, state):
        return self.legal[state, None]

    def robot_can(self, state, robot_type):
        return self.legal[state, robot_type]

    def over(self, state):
        return state in self.ended


@dataclass(frozen=True, kw_only=True)
class RandomChanceGame(RuledGame, ChanceGame):
    outcome_lists: dict

    def outcomes(self, state, human, robot, robot_type):
        return self.outcome_lists[state, human, robot, robot_type]


def random_ruled_game(seed, model, types, chance=True):
    """A random game with legal actions and early endings.

    Types often share their chances, or none would be opaque.
    """
    game, rng = random_game(seed, model, types), random.Random(seed + 1)
    states = range(len(game.endings))
    players = {None: game.human_actions} | {t.name: t.actions for t in game.robot_types}
    fields = {field.name: getattr(game, field.name) for field in dataclasses.fields(game)} | {
        "legal": {
            (state, name): rng.sample(
                actions, rng.choice([len(actions), rng.randint(1, len(actions))])
            )
            for state in states
            for name, actions in players.items()
        },
        "ended": frozenset(state for state in states[1:] if rng.random() < 0.25),
    }
    if not chance:
        return RuledGame(**fields)
    outcome_lists, differing, certain = {}, rng.choice([0, 0.2, 1]), rng.choice([0.3, 0.7])
    for move, usual in game.moves.items():
        other = usual if rng.random() < certain else rng.choice(list(game.moves.values()))
        shared = rng.choice([0.1, 0.5, 0.75])
        for name in game.types:
            probability = rng.choice([0, 0.1, 0.5, 0.75, 1]) if rng.random() < differing else shared
            outcome_lists[(*move, name)] = [(probability, *usual), (1 - probability, *other)]
    return RandomChanceGame(
        **fields | {"steps": min(game.steps, 3 if types == 2 else 2)}, outcome_lists=outcome_lists
    )


def any_games(models):
    """Plain games, games with legal actions and endings, and games of chance."""
    seeds, types = st.integers(0, 2**32), st.integers(2, 4)
    return st.one_of(
        st.builds(random_game, seeds, models, types),
        st.builds(random_ruled_game, seeds, models, types, st.booleans()),
    )


@dataclass(frozen=True, kw_only=True)
class Disguised(ChanceGame):
    """Another game with every list in a new order, and every action and type under a new name."""

    original: Game
    real: dict

    def outcomes(self, state, human, robot, robot_type):
        return self.original.move_outcomes(
            state, self.real[human], self.real[robot], self.real[robot_type]
        )

    def move(self, state, human, robot):
        return self.original.move(state, self.real[human], self.real[robot])

    def reward(self, state, human, robot):
        return self.original.reward(state, self.real[human], self.real[robot])

    def final_reward(self, state):
        return self.original.final_reward(state)

    def human_can(self, state):
        return [
            name for name in self.human_actions if self.real[name] in self.original.human_can(state)
        ]

    def robot_can(self, state, robot_type):
        legal = self.original.robot_can(state, self.real[robot_type])
        return [name for name in self.actions_of(robot_type) if self.real[name] in legal]

    def over(self, state):
        return self.original.over(state)

    def distance(self, first, second):
        return self.original.distance(self.real[first], self.real[second])

    def likelihood(self, state, robot_type, action):
        return self.original.likelihood(state, self.real[robot_type], self.real[action])

    def check_meaningful(self):
        self.original.check_meaningful()

    @property
    def is_plain(self):
        return self.original.is_plain

    @property
    def starts(self):
        return self.original.starts


def disguised(game, seed):
    rng = random.Random(seed)
    names = sorted({*game.human_actions, *game.robot_actions, *game.types})
    alias = dict(zip(names, map(str, rng.sample(range(1000), len(names))), strict=True))

    def shuffled(items):
        return tuple(rng.sample(list(items), len(items)))

    types = [
        RobotType(alias[t.name], t.prior, shuffled([alias[a] for a in t.actions]))
        for t in game.robot_types
    ]
    return Disguised(
        steps=game.steps,
        start=game.start,
        human_actions=shuffled([alias[action] for action in game.human_actions]),
        robot_types=shuffled(types),
        human=game.human,
        transparency=game.transparency,
        ranked_types=tuple(alias[game.types[index]] for index in game.ranking),
        original=game,
        real={new: old for old, new in alias.items()},
    )
