"""Adapts a Stable-Baselines3 Soft Actor-Critic model for briefing. It needs the `learned` extra.

It takes a model that is already loaded, because `SAC.load` unpickles its file and so can run any
code in it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from opaque_ros.critical.gym import Visit
from opaque_ros.critical.mixture import MixtureActor, SquashedMixture
from opaque_ros.critical.scores import Assessment, discretise
from opaque_ros.errors import InputError
from opaque_ros.extras import explain_missing_extras
from opaque_ros.solver.core.arrays import Floats, Indices

with explain_missing_extras():
    import torch
    from stable_baselines3 import SAC
    from stable_baselines3.common.type_aliases import PyTorchObs
    from stable_baselines3.common.vec_env import VecNormalize
    from stable_baselines3.sac.policies import Actor

__all__ = ["SacPolicy"]

_BATCH_SIZE = 1024
_HOW_TO_PASS_STATISTICS = (
    "pass statistics=VecNormalize.load(FILE, DummyVecEnv([make_env])), "
    "with the file saved in training"
)


class SacPolicy:
    """A SAC model as a policy for `brief_black_box`, with its continuous actions discretised.

    Q is the minimum over the critics, as in SAC's training. The features are the actor's last
    hidden layer. An action's probability is the actor's probability mass on its cell of the grid.

    Args:
        model: A `SAC` or a `MixtureSAC`, trained here or loaded.
        bins: The number of values to compare on each action axis.
        name: Names an action, given in the environment's units. By default, its numbers.
        statistics: The `VecNormalize` that the model was trained with, or False if it had none.
            By default, that of the model's environment. A model's file does not hold these
            statistics, so a loaded model needs this argument.

    Attributes:
        grid: The discrete actions in the environment's units, one per row.
        actions: Their names.

    Raises:
        InputError: If the model is not SAC, a loaded model has no `statistics`, the statistics
            are of other observations, or the grid has more than 4,096 actions.
    """

    def __init__(
        self,
        model: SAC,
        bins: int = 11,
        name: Callable[[Floats], str] | None = None,
        *,
        statistics: VecNormalize | Literal[False] | None = None,
    ) -> None:
        if not isinstance(model, SAC):
            raise InputError(
                f"expected a Stable-Baselines3 SAC model, found {type(model).__name__}"
            )
        self._model = model
        self._bins = bins
        self._normaliser = None if statistics is False else _find_normaliser(model, statistics)
        space: Any = model.action_space
        self.grid = discretise(space.low, space.high, bins)
        self.actions = tuple(map(name or _format_action, self.grid))
        # The actor and the critics work on actions scaled to the range -1 to 1.
        ones = np.ones(self.grid.shape[1])
        self._scaled_grid = torch.as_tensor(
            discretise(-ones, ones, bins), dtype=torch.float32, device=model.device
        )

    def act(self, observation: Any) -> Any:
        """Return the model's deterministic action, which is not rounded to the grid."""
        action, _ = self._model.predict(self._normalise(observation), deterministic=True)
        return action

    def assess(self, states: Sequence[Visit]) -> Assessment:
        """Assess visits. The chosen action is the grid's nearest to the one that `act` takes."""
        self._model.policy.set_training_mode(False)
        with torch.no_grad():
            batches = [
                self._assess_batch(states[start : start + _BATCH_SIZE])
                for start in range(0, len(states), _BATCH_SIZE)
            ]
        features, q_values, probabilities, chosen = map(np.concatenate, zip(*batches, strict=True))
        return Assessment(
            self.actions, features, q_values=q_values, probabilities=probabilities, chosen=chosen
        )

    def _assess_batch(self, visits: Sequence[Visit]) -> tuple[Floats, Floats, Floats, Indices]:
        actor = self._model.actor
        stacked = _stack([visit.observation for visit in visits])
        observations, _ = self._model.policy.obs_to_tensor(self._normalise(stacked))
        features = actor.latent_pi(actor.extract_features(observations, actor.features_extractor))

        q_columns = []
        for action in self._scaled_grid:
            by_critic = self._model.critic(observations, action.expand(len(visits), -1))
            q_columns.append(torch.cat(by_critic, dim=1).amin(dim=1))
        q_values = torch.stack(q_columns, dim=1)

        mixture = _action_distribution(actor, observations)
        masses = self._cell_masses(mixture)
        chosen = torch.cdist(mixture.action(deterministic=True), self._scaled_grid).argmin(dim=1)
        return features.cpu().numpy(), q_values.cpu().numpy(), masses.numpy(), chosen.cpu().numpy()

    def _cell_masses(self, mixture: SquashedMixture) -> torch.Tensor:
        """Return each grid cell's probability. Within one component, the axes are independent."""
        centres = np.linspace(-1, 1, self._bins)
        midpoints = (centres[1:] + centres[:-1]) / 2
        edges = torch.atanh(torch.tensor([-1, *midpoints, 1], dtype=torch.float64))
        means, stds = mixture.means.cpu()[..., None], mixture.stds.cpu()[..., None]
        cumulative = torch.special.ndtr((edges - means) / stds)
        joint = mixture.log_weights.cpu().exp()[..., None]  # [state, component, cell]
        for axis_masses in cumulative.diff().clamp(min=0).unbind(dim=2):
            joint = (joint[..., None] * axis_masses[:, :, None]).flatten(2)
        return joint.sum(dim=1)

    def _normalise(self, observation: Any) -> Any:
        if self._normaliser is None:
            return observation
        return self._normaliser.normalize_obs(observation)


def _action_distribution(actor: Actor, observations: PyTorchObs) -> SquashedMixture:
    """Stable-Baselines3's own actor is a mixture of one Gaussian."""
    if isinstance(actor, MixtureActor):
        return actor.mixture(observations)
    mean, log_std, extras = actor.get_action_dist_params(observations)
    gaussian: Any = actor.action_dist.proba_distribution(mean, log_std, **extras).distribution
    return SquashedMixture(mean.new_zeros(len(mean), 1), mean[:, None], gaussian.stddev[:, None])


def _find_normaliser(model: SAC, given: VecNormalize | None) -> VecNormalize | None:
    """Return the statistics that the model was trained with, or raise if they are in doubt."""
    normaliser = model.get_vec_normalize_env() if given is None else given
    if normaliser is None:
        if _is_loaded(model):
            raise _unknown_statistics(
                "this SAC model was loaded, and its file does not say how observations were scaled"
            )
        return None
    if not isinstance(normaliser, VecNormalize):
        raise InputError(
            f"statistics must be False or a VecNormalize, found {type(normaliser).__name__}; "
            f"{_HOW_TO_PASS_STATISTICS}"
        )
    if normaliser.observation_space != model.observation_space:
        raise InputError(
            f"the statistics are of observations in {normaliser.observation_space}, "
            f"and the model's are in {model.observation_space}"
        )
    if normaliser.norm_obs and _is_loaded(model):
        count = _observation_count(normaliser)
        # Statistics that were passed explicitly may have been frozen early in training.
        if count < 1 or (given is None and count < model.num_timesteps):
            raise _unknown_statistics(
                f"this loaded SAC model has a new VecNormalize, of {count} observations"
            )
    return normaliser


def _observation_count(normaliser: VecNormalize) -> int:
    if isinstance(normaliser.obs_rms, dict):
        return int(min(moments.count for moments in normaliser.obs_rms.values()))
    return int(normaliser.obs_rms.count)


def _is_loaded(model: SAC) -> bool:
    """Return whether the weights came from `SAC.load` or `set_parameters`, and not `learn`."""
    if model.env is None:
        return True
    is_trained = bool(model.num_timesteps or model.actor.optimizer.state)
    # `learn` creates the logger and fills the replay buffer. A model's file holds neither.
    was_trained_here = (
        hasattr(model, "logger")
        and model.replay_buffer is not None
        and model.replay_buffer.size() > 0
    )
    return is_trained and not was_trained_here


def _unknown_statistics(cause: str) -> InputError:
    return InputError(
        f"{cause}. If it was trained under VecNormalize, {_HOW_TO_PASS_STATISTICS}. "
        "If not, pass statistics=False."
    )


def _stack(observations: Sequence[Any]) -> Any:
    if not isinstance(observations[0], Mapping):
        return np.stack(observations)
    return {
        key: np.stack([observation[key] for observation in observations]) for key in observations[0]
    }


def _format_action(action: Floats) -> str:
    return ", ".join(f"{round(number, 9) + 0.0:+.4g}" for number in action)
