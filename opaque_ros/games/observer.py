"""What a human model sees of a game's moves."""

from collections.abc import Iterable

from opaque_ros.games.beliefs import (
    Belief,
    BuiltInLearner,
    Learner,
    Observation,
    as_odds,
    update_belief,
)
from opaque_ros.games.game import Game
from opaque_ros.games.rules import is_overridden
from opaque_ros.games.tabulated import TabulatedGame, Transition


class Observer:
    """Builds a learner's observations of one game.

    An observation holds only what the learner reads, so moves that look alike to it are equal, and
    callers can share one belief update between them.

    Args:
        tabulated: the table that state indices refer to. By default it is the game's own.

    Attributes:
        depends_on_state: whether the same action can look different in two states.
    """

    def __init__(
        self, game: Game, learner: Learner, tabulated: TabulatedGame | None = None
    ) -> None:
        self.learner = learner
        self.tabulated = tabulated or game.tabulated
        self._game = game
        self._reads_everything = not isinstance(learner, BuiltInLearner)
        self._reads_prior = not isinstance(learner, BuiltInLearner) or learner.reads_prior
        self._reads_likelihoods = (
            not isinstance(learner, BuiltInLearner) or learner.reads_likelihoods
        )
        self._must_ignore_ranking = self._reads_everything and not game.is_ranked
        likelihoods_vary = self._reads_likelihoods and is_overridden(game, Game, "likelihood")
        self.depends_on_state = self._reads_everything or likelihoods_vary or not game.is_plain
        self._actions_by_state: dict[int, dict[str, Observation]] = {}

    def initial_belief(self, prior: Iterable[float]) -> Belief:
        """The belief of a human who has seen nothing yet."""
        odds = as_odds(prior)
        return Belief(odds, odds if self._reads_prior else ())

    def observe_actions(self, state_index: int) -> dict[str, Observation]:
        """How each robot action looks in a state, leaving out the policy and the outcome."""
        key = state_index if self.depends_on_state else 0
        if key not in self._actions_by_state:
            self._actions_by_state[key] = self._build_observations(state_index)
        return self._actions_by_state[key]

    def observe(
        self, state_index: int, robot: str, transition: Transition, assigned: tuple[bool, ...] = ()
    ) -> Observation:
        """How a whole move looks.

        Args:
            robot: the robot's action.
            transition: how the move turned out.
            assigned: for each type, whether the policy gave it that action.
        """
        observation = self.observe_actions(state_index)[robot]
        if self.learner.knows_policy:
            observation = observation._replace(assigned=assigned)
        if self.learner.sees_outcome:
            outcome = None
            if self._reads_everything:
                outcome = self.tabulated.states[transition.next_index], transition.reward
            observation = observation._replace(outcome=outcome, chances=transition.probabilities)
        return observation

    def update(self, belief: Belief, observation: Observation) -> Belief:
        """`update_belief`, refusing a learner that relies on a ranking which the game lacks."""
        updated = update_belief(self.learner, belief, observation)
        if self._must_ignore_ranking:
            reversed_ranking = observation._replace(ranking=observation.ranking[::-1])
            if update_belief(self.learner, belief, reversed_ranking) != updated:
                reason = f"the {self.learner.name} human depends on the types' ranking"
                raise self._game.ranking_needed(reason)
        return updated

    def _build_observations(self, state_index: int) -> dict[str, Observation]:
        game = self._game
        state = self.tabulated.states[state_index]
        legal_by_type = [set(game.robot_can(state, name)) for name in game.types]
        likelihoods = game.likelihoods(state) if self._reads_likelihoods else None
        return {
            action: Observation(
                types=game.types,
                ranking=game.ranking,
                action=action,
                able=tuple(action in legal for legal in legal_by_type),
                likelihoods=likelihoods[row] if likelihoods else (),
                state=state if self._reads_everything else None,
            )
            for row, action in enumerate(game.robot_actions)
        }
