"""Soft Actor-Critic whose actor is a mixture of Gaussians. It needs the `learned` extra.

One Gaussian cannot say "swerve left or right, but not straight on". Huang, Bhatia, Abbeel and
Dragan therefore use a mixture of four.

SAC trains its actor by differentiating through a sampled action, but the choice of a component has
no derivative, so the weights would never learn from the critics. `MixtureSAC` instead samples an
action from every component, and sums over the choice exactly:

    V(s) = Σₖ wₖ(s) E[Q(s, aₖ) − α log π(aₖ | s)],  where aₖ = tanh(μₖ(s) + σₖ(s) ε)
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

from opaque_ros.errors import InputError
from opaque_ros.extras import explain_missing_extras

with explain_missing_extras():
    import torch
    from stable_baselines3 import SAC
    from stable_baselines3.common.policies import BasePolicy, ContinuousCritic
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from stable_baselines3.common.type_aliases import PyTorchObs
    from stable_baselines3.common.utils import polyak_update
    from stable_baselines3.sac import policies
    from torch import Tensor, nn

__all__ = ["MixtureSAC"]

DEFAULT_COMPONENTS = 4


@dataclass(frozen=True)
class SquashedMixture:
    """For each state, a mixture of diagonal Gaussians whose samples tanh squashes into (-1, 1).

    Attributes:
        log_weights: Indexed [state, component].
        means: Before squashing, indexed [state, component, action axis].
        stds: The standard deviations, indexed likewise.
    """

    log_weights: Tensor
    means: Tensor
    stds: Tensor

    def sample_each(self) -> Tensor:
        """Return a differentiable sample of every component, before squashing."""
        return self.means + self.stds * torch.randn_like(self.means)

    def action(self, deterministic: bool = False) -> Tensor:
        """Sample an action for each state or, if deterministic, take the heaviest component's mean.

        The mean of the whole mixture could lie between two good actions, and be a bad one.
        """
        if deterministic:
            candidates, component = self.means, self.log_weights.argmax(dim=1)
        else:
            candidates, component = self.sample_each(), self.log_weights.exp().multinomial(1)[:, 0]
        return torch.tanh(candidates[torch.arange(len(component)), component])

    def log_density(self, unsquashed: Tensor) -> Tensor:
        """Return log π(tanh(u)) as [state, sample], for u indexed [state, sample, action axis]."""
        gaussians: Any = torch.distributions.Normal(
            self.means[:, None], self.stds[:, None], validate_args=False
        )
        by_component = gaussians.log_prob(unsquashed[:, :, None]).sum(dim=3)
        mixed = torch.logsumexp(self.log_weights[:, None] + by_component, dim=2)
        # This is log(1 − tanh² u), in a form that stays finite where tanh u rounds to 1.
        log_slopes = 2 * (math.log(2) - torch.logaddexp(unsquashed, -unsquashed))
        return mixed - log_slopes.sum(dim=2)


class MixtureActor(policies.Actor):
    """Stable-Baselines3's actor, with output layers for the components and their weights."""

    log_std: Any  # The base class declares the parameter that it has with `use_sde`.

    def __init__(self, components: int, **options: Any) -> None:
        super().__init__(**options)
        if self.use_sde:
            raise InputError("a mixture actor cannot explore with use_sde; leave that option out")
        self.components = components
        width = self.net_arch[-1] if self.net_arch else self.features_dim
        axes = math.prod(self.action_space.shape)
        self.mu = nn.Linear(width, components * axes)
        self.log_std = nn.Linear(width, components * axes)
        self.logits = nn.Linear(width, components)
        # Components that start alike get the same gradient, so spread them along every axis.
        spread = (2 * torch.arange(components) + 1) / components - 1
        starts = [torch.atanh(spread[torch.randperm(components)]) for _ in range(axes)]
        self.mu.bias = nn.Parameter(torch.stack(starts, dim=1).flatten())

    def mixture(self, observations: PyTorchObs) -> SquashedMixture:
        """Return the distribution of actions in each of a batch of states."""
        hidden = self.latent_pi(self.extract_features(observations, self.features_extractor))
        shape = len(hidden), self.components, -1
        log_stds = self.log_std(hidden).clamp(policies.LOG_STD_MIN, policies.LOG_STD_MAX)
        return SquashedMixture(
            log_weights=self.logits(hidden).log_softmax(dim=1),
            means=self.mu(hidden).view(shape),
            stds=log_stds.exp().view(shape),
        )

    def forward(self, obs: PyTorchObs, deterministic: bool = False) -> Tensor:
        return self.mixture(obs).action(deterministic)

    def action_log_prob(self, obs: PyTorchObs) -> NoReturn:
        """Plain SAC trains through this method, which would give the weights a wrong gradient."""
        raise InputError("SAC cannot train a mixture actor; make or load the model with MixtureSAC")

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "components": self.components}


class MixturePolicy(policies.SACPolicy):
    """Stable-Baselines3's critics, with a `MixtureActor`."""

    def __init__(self, *args: Any, components: int = DEFAULT_COMPONENTS, **options: Any) -> None:
        if not isinstance(components, int) or components < 1:
            raise InputError(f"components must be a whole number from 1 up, found {components!r}")
        self.components = components
        super().__init__(*args, **options)

    def make_actor(self, features_extractor: BaseFeaturesExtractor | None = None) -> MixtureActor:
        options = self._update_features_extractor(self.actor_kwargs, features_extractor)
        actor: MixtureActor = MixtureActor(self.components, **options).to(self.device)
        return actor

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "components": self.components}


class MixtureCnnPolicy(MixturePolicy, policies.CnnPolicy):
    """For observations that are images."""


class MixtureMultiInputPolicy(MixturePolicy, policies.MultiInputPolicy):
    """For observations that are dictionaries."""


class MixtureSAC(SAC):
    """Stable-Baselines3's `SAC`, with an actor that is a mixture of four Gaussians.

    It takes the arguments of `SAC`, except `use_sde`. For another number of Gaussians, pass for
    example `policy_kwargs={"components": 2}`.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {
        "MlpPolicy": MixturePolicy,
        "CnnPolicy": MixtureCnnPolicy,
        "MultiInputPolicy": MixtureMultiInputPolicy,
    }
    actor: MixtureActor

    def _setup_model(self) -> None:
        if not issubclass(self.policy_class, MixturePolicy):
            raise InputError(
                f"{self.policy_class.__name__} has no mixture actor; make or load it with SAC"
            )
        super()._setup_model()

    def train(self, gradient_steps: int, batch_size: int = 64) -> None:
        """Update the critics, the actor and the temperature α on batches of past steps."""
        assert self.replay_buffer is not None
        self.policy.set_training_mode(True)
        optimizers = (self.actor.optimizer, self.critic.optimizer, self.ent_coef_optimizer)
        self._update_learning_rate([optimizer for optimizer in optimizers if optimizer])
        for step in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size, env=self._vec_normalize_env)
            self._descend("critic", self.critic.optimizer, self._critic_loss(batch))

            value, entropy = self.soft_value(self.critic, batch.observations)
            self._descend("actor", self.actor.optimizer, -value.mean())
            if self.ent_coef_optimizer is not None and self.log_ent_coef is not None:
                excess = entropy.mean().item() - float(self.target_entropy)
                self._descend("ent_coef", self.ent_coef_optimizer, self.log_ent_coef * excess)

            if step % self.target_update_interval == 0:
                polyak_update(self.critic.parameters(), self.critic_target.parameters(), self.tau)
                polyak_update(self.batch_norm_stats, self.batch_norm_stats_target, 1.0)
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/ent_coef", self._temperature)

    def soft_value(
        self, critic: ContinuousCritic, observations: PyTorchObs
    ) -> tuple[Tensor, Tensor]:
        """Estimate each state's V and its entropy in nats, both with unbiased actor gradients."""
        mixture = self.actor.mixture(observations)
        samples, weights = mixture.sample_each(), mixture.log_weights.exp()
        with torch.no_grad():
            features = critic.extract_features(observations, critic.features_extractor)
        repeated = features[:, None].expand(-1, self.actor.components, -1)
        inputs = torch.cat([repeated, torch.tanh(samples)], dim=2).flatten(end_dim=1)
        by_critic = torch.cat([network(inputs) for network in critic.q_networks], dim=1)
        q_values = by_critic.amin(dim=1).view_as(weights)
        entropy = -(weights * mixture.log_density(samples)).sum(dim=1)
        return (weights * q_values).sum(dim=1) + self._temperature * entropy, entropy

    @property
    def _temperature(self) -> float:
        if self.log_ent_coef is None:
            return float(self.ent_coef_tensor.item())
        return math.exp(self.log_ent_coef.item())

    def _critic_loss(self, batch: Any) -> Tensor:
        # With `n_steps`, which Stable-Baselines3 has from 2.7, each step has its own discount.
        discounts = getattr(batch, "discounts", None)
        with torch.no_grad():
            next_value, _ = self.soft_value(self.critic_target, batch.next_observations)
            future = (1 - batch.dones) * next_value[:, None]
            target = batch.rewards + (self.gamma if discounts is None else discounts) * future
        errors: Tensor = torch.cat(self.critic(batch.observations, batch.actions), dim=1) - target
        return errors.square().mean(dim=0).sum() / 2

    def _descend(self, name: str, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
        """Take one gradient step, in the optimiser's own parameters only."""
        optimizer.zero_grad()
        parameters = [tensor for group in optimizer.param_groups for tensor in group["params"]]
        trainable = [tensor for tensor in parameters if tensor.requires_grad]
        torch.autograd.backward(loss, inputs=trainable)
        optimizer.step()
        self.logger.record(f"train/{name}_loss", loss.item())
