"""What a human model is shown of a game's moves, and the beliefs that it comes to."""

from collections.abc import Iterable, Sequence

from opaque_ros.games import Game, Learner, Observation, State
from opaque_ros.games.beliefs import Belief, BuiltInLearner, as_odds
from opaque_ros.games.tabulated import Transition


class Observer:
    """An observation holds only what the model reads, so that moves which look alike to it share
    one update.
    """

    def __init__(self, game: Game, learner: Learner) -> None:
        self.learner = learner
        self._game = game
        built_in = learner if isinstance(learner, BuiltInLearner) else None
        self._reads_all = built_in is None
        self._may_need_ranking = built_in is None and not game.is_ranked
        self._keeps_prior = built_in is None or built_in.keeps_prior
        self._reads_likelihoods = built_in is None or built_in.reads_likelihoods
        self.tells_states_apart = self._reads_all or (
            self._reads_likelihoods and game._overrides("likelihood")
        )
        """Whether, in a plain game, an action can teach one thing in one state and another in the
        next.
        """

    def first_belief(self, prior: Iterable[float]) -> Belief:
        """That of a human who has seen nothing yet."""
        odds = as_odds(prior)
        return Belief(odds, odds if self._keeps_prior else ())

    def actions_seen(self, state: State, legal: Sequence[Sequence[str]]) -> dict[str, Observation]:
        """The sight of each of the game's robot actions, in a state where the types have these
        `legal` actions.
        """
        game = self._game
        likelihoods = (
            game.likelihoods(state) if self._reads_likelihoods else [()] * len(game.robot_actions)
        )
        shown = state if self._reads_all else None
        return {
            action: Observation(
                game.types, game.ranking, action, tuple(action in own for own in legal), row, shown
            )
            for action, row in zip(game.robot_actions, likelihoods, strict=True)
        }

    def move_seen(
        self, action: Observation, assigned: tuple[bool, ...], branch: Transition, arrival: State
    ) -> Observation:
        """The sight of an action that the policy `assigned` to some types, and that turned out as
        `branch`.
        """
        seen = action._replace(assigned=assigned) if self.learner.knows_policy else action
        if not self.learner.sees_outcome:
            return seen
        return seen._replace(
            chances=branch.chances, outcome=(arrival, branch.reward) if self._reads_all else None
        )

    def after(self, belief: Belief, seen: Observation) -> Belief:
        """Eq. 2, or the model's stand-in for it."""
        learnt = self.learner._after(belief, seen)
        if self._may_need_ranking and learnt != self.learner._after(
            belief, seen._replace(ranking=seen.ranking[::-1])
        ):
            raise self._game.ranking_needed(
                f"the {self.learner.name} human goes by the types' ranking"
            )
        return learnt
