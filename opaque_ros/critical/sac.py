"""Stable-Baselines3's Soft Actor-Critic as a `BlackBox`. It needs the `learned` extra.

This takes a model that is already loaded. `SAC.load` unpickles its file, which can run any code in
it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from opaque_ros.critical.gym import Visit
from opaque_ros.critical.scores import Assessment, Floats, Indices, discretise
from opaque_ros.errors import InputError
from opaque_ros.extras import explain_missing_extras

with explain_missing_extras():
    import torch
    from stable_baselines3 import SAC
    from stable_baselines3.common.vec_env import VecNormalize

BATCH = 1024
_TO_LOAD = (
    "pass statistics=VecNormalize.load(FILE, DummyVecEnv([make_env])), with the file saved in "
    "training"
)


class SacPolicy:
    """A SAC model over visits, with its continuous actions discretised.

    Q is the least of the critics, as in SAC's own training. The features are the actor's last
    hidden layer. An action's probability is the actor's mass on the continuous actions nearest to
    it.

    Args:
        bins: how many values of each action axis to compare.
        name: words for an action, given in the environment's units. By default, its numbers.
        statistics: the `VecNormalize` that the model was trained under, or False if there was none.
        By default, that
            of the model's environment. A model's file does not hold it, so a loaded model needs
            this argument.

    Attributes:
        grid: the discrete actions in the environment's units, one to a row.

    Raises:
        InputError: for another kind of model, a loaded one with no `statistics`, statistics of
        other observations, or
            more than 4,096 actions.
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
        self._model, self._bins = model, bins
        self._normaliser = None if statistics is False else _normaliser(model, statistics)
        space: Any = model.action_space
        self.grid = discretise(space.low, space.high, bins)
        self.actions = tuple(map(name or _numbers, self.grid))
        # The actor and the critics work in actions scaled to -1 to 1.
        ones = np.ones(self.grid.shape[1])
        self._scaled = torch.as_tensor(
            discretise(-ones, ones, bins), dtype=torch.float32, device=model.device
        )

    def act(self, observation: Any) -> Any:
        """The model's deterministic action, which is not rounded to the grid."""
        return self._model.predict(self._normalised(observation), deterministic=True)[0]

    def assess(self, states: Sequence[Visit]) -> Assessment:
        """The action shown is the grid's nearest to the one that `act` takes."""
        self._model.policy.set_training_mode(False)
        with torch.no_grad():
            batches = [
                self._assess(states[first : first + BATCH])
                for first in range(0, len(states), BATCH)
            ]
        features, q_values, chances, chosen = (
            np.concatenate(parts) for parts in zip(*batches, strict=True)
        )
        return Assessment(
            self.actions, features, q_values=q_values, probabilities=chances, chosen=chosen
        )

    def _assess(self, visits: Sequence[Visit]) -> tuple[Floats, Floats, Floats, Indices]:
        actor, critic = self._model.actor, self._model.critic
        seen, _ = self._model.policy.obs_to_tensor(
            self._normalised(_stacked([v.observation for v in visits]))
        )
        features = actor.latent_pi(actor.extract_features(seen, actor.features_extractor))
        q_values = torch.stack(
            [
                torch.cat(critic(seen, action.expand(len(visits), -1)), dim=1).amin(dim=1)
                for action in self._scaled
            ],
            dim=1,
        )
        mean, log_std, extras = actor.get_action_dist_params(seen)
        gaussian: Any = actor.action_dist.proba_distribution(mean, log_std, **extras).distribution
        chosen = torch.cdist(torch.tanh(mean), self._scaled).argmin(dim=1)
        chances = self._masses(gaussian.mean.cpu().double(), gaussian.stddev.cpu().double())
        return features.cpu().numpy(), q_values.cpu().numpy(), chances.numpy(), chosen.cpu().numpy()

    def _masses(self, mean: torch.Tensor, deviation: torch.Tensor) -> torch.Tensor:
        """The chance of each cell of the grid.

        Each axis is an independent Gaussian, squashed by tanh.
        """
        centres = np.linspace(-1, 1, self._bins)
        edges = torch.atanh(
            torch.tensor([-1, *(centres[1:] + centres[:-1]) / 2, 1], dtype=torch.float64)
        )
        by_axis = (
            torch.special.ndtr((edges - mean[..., None]) / deviation[..., None]).diff().clamp(min=0)
        )
        joint = torch.ones(len(mean), 1, dtype=torch.float64)
        for masses in by_axis.unbind(dim=1):
            joint = (joint[:, :, None] * masses[:, None]).flatten(1)
        return joint

    def _normalised(self, observation: Any) -> Any:
        return (
            observation if self._normaliser is None else self._normaliser.normalize_obs(observation)
        )


def _normaliser(model: SAC, given: VecNormalize | None) -> VecNormalize | None:
    normaliser = model.get_vec_normalize_env() if given is None else given
    if normaliser is None:
        if _is_loaded(model):
            raise _unknown_statistics(
                "this SAC model was loaded, and its file does not say how it saw observations"
            )
        return None
    if not isinstance(normaliser, VecNormalize):
        raise InputError(
            f"statistics must be False or a VecNormalize, found {type(normaliser).__name__}; "
            f"{_TO_LOAD}"
        )
    if normaliser.observation_space != model.observation_space:
        raise InputError(
            f"the statistics are of observations in {normaliser.observation_space}, "
            f"and the model's are in {model.observation_space}"
        )
    if normaliser.norm_obs and _is_loaded(model):
        moments = (
            normaliser.obs_rms.values()
            if isinstance(normaliser.obs_rms, dict)
            else [normaliser.obs_rms]
        )
        seen = int(min(each.count for each in moments))
        # Statistics that were passed on purpose may have been frozen early in training.
        if seen < 1 or (given is None and seen < model.num_timesteps):
            raise _unknown_statistics(
                f"this loaded SAC model has a new VecNormalize, of {seen} observations"
            )
    return normaliser


def _is_loaded(model: SAC) -> bool:
    """Whether its weights were trained elsewhere, and came by `SAC.load` or `set_parameters`."""
    if model.env is None:
        return True
    is_trained = bool(model.num_timesteps or model.actor.optimizer.state)
    # `learn` makes the logger and fills the replay buffer. A model's file holds neither.
    has_learnt_here = (
        hasattr(model, "logger")
        and model.replay_buffer is not None
        and model.replay_buffer.size() > 0
    )
    return is_trained and not has_learnt_here


def _unknown_statistics(cause: str) -> InputError:
    return InputError(
        f"{cause}. If it was trained under VecNormalize, {_TO_LOAD}. If not, pass statistics=False."
    )


def _stacked(observations: Sequence[Any]) -> Any:
    if isinstance(observations[0], Mapping):
        return {key: np.stack([each[key] for each in observations]) for key in observations[0]}
    return np.stack(observations)


def _numbers(action: Floats) -> str:
    return ", ".join(f"{round(number, 9) + 0.0:+.4g}" for number in action)
