import numpy as np
import pytest

from opaque_ros.critical import Selection, find_critical
from opaque_ros.critical.gym import roll_out
from opaque_ros.errors import InputError

sb3 = pytest.importorskip(
    "stable_baselines3", reason="Stable-Baselines3 (the learned extra) is not installed"
)

import gymnasium  # noqa: E402
import torch  # noqa: E402

from opaque_ros.critical.mixture import MixtureSAC, SquashedMixture  # noqa: E402
from opaque_ros.critical.sac import SacPolicy  # noqa: E402

pytestmark = pytest.mark.slow

TEMPERATURE = 0.2
LEFT_BONUS = TEMPERATURE * np.log(3)
"""At this temperature, the best policy goes left three times as often as right."""


class Swerve(gymnasium.Env):
    """A bandit. If it shows an obstacle, the reward peaks at -0.6 and, a little lower, at 0.6."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.obstacle = np.float32([self.np_random.integers(2)])
        return self.obstacle, {}

    def step(self, action):
        reward = max(LEFT_BONUS - 3 * abs(action[0] + 0.6), -3 * abs(action[0] - 0.6))
        return self.obstacle, float(self.obstacle[0] * reward), True, False, {}


def tiny_model(env=None, algorithm=MixtureSAC, policy="MlpPolicy", components=None, **options):
    torch.set_num_threads(1)
    network = {"net_arch": [32, 32]} | ({} if components is None else {"components": components})
    return algorithm(
        policy, env or Swerve(), policy_kwargs=network, buffer_size=999, seed=0, **options
    )


@pytest.fixture(scope="module")
def model():
    options = {"learning_starts": 400, "batch_size": 64, "ent_coef": TEMPERATURE}
    return tiny_model(learning_rate=lambda remaining: 0.03 * remaining, **options).learn(750)


def test_it_learns_both_peaks_of_a_bandit_each_with_its_right_weight(model):
    actions = model.predict(np.ones((4000, 1)))[0]
    assert np.mean(actions < 0) == pytest.approx(0.75, abs=0.08)
    assert np.mean(np.abs(np.abs(actions) - 0.6) < 0.25) > 0.9
    assert model.predict(np.ones(1), deterministic=True)[0] == pytest.approx(-0.6, abs=0.1)


@pytest.mark.parametrize("method", ["value", "entropy"])
def test_a_state_with_two_good_actions_among_bad_ones_is_critical(model, method):
    policy = SacPolicy(model)
    visits = [episode[0] for episode in roll_out(Swerve(), policy.act, range(12))]
    assessment = policy.assess(visits)
    found = find_critical(assessment, Selection(method=method, top=0.1))
    assert found.critical.tolist() == [visit.observation[0] == 1 for visit in visits]
    assert {assessment.actions[column] for column in assessment.chosen[found.critical]} == {"-0.6"}


@pytest.mark.parametrize("seed", range(3))
def test_the_density_integrates_to_one_over_the_box_of_actions(seed):
    torch.manual_seed(seed)
    log_weights, means = torch.randn(1, 4).log_softmax(dim=1), torch.rand(1, 4, 2) * 2 - 1
    mixture = SquashedMixture(log_weights, means, 0.2 + 0.4 * torch.rand(1, 4, 2))
    midpoints = (torch.arange(300) + 0.5) / 150 - 1
    actions = torch.cartesian_prod(midpoints, midpoints)
    density = mixture.log_density(torch.atanh(actions)[None]).exp()
    assert 4 * density.mean().item() == pytest.approx(1, abs=2e-3)
    assert mixture.log_density(torch.full((1, 1, 2), 50.0)).isfinite()


def test_the_actors_gradient_is_that_of_its_objective_by_quadrature(model):
    fresh, state = tiny_model(ent_coef=TEMPERATURE), torch.ones(1, 1)
    outputs = [fresh.actor.logits.bias, fresh.actor.mu.bias, fresh.actor.log_std.bias]
    estimate, _ = fresh.soft_value(model.critic, state.expand(40_000, 1))

    unsquashed = torch.linspace(-8, 8, 4001)[:, None]
    actions = torch.tanh(unsquashed.double())
    log_density = fresh.actor.mixture(state).log_density(unsquashed[None])[0]
    q_values = torch.minimum(*model.critic(state.expand(4001, 1), actions.float()))[:, 0]
    integrand = log_density.exp() * (q_values - TEMPERATURE * log_density)
    exact = torch.trapezoid(integrand, actions[:, 0])

    found = torch.cat(torch.autograd.grad(estimate.mean(), outputs))
    expected = torch.cat(torch.autograd.grad(exact, outputs))
    assert expected[:4].abs().max() > 0.02
    assert found.tolist() == pytest.approx(expected.tolist(), abs=0.01)


def test_with_one_component_it_trains_as_stable_baselines3_does(monkeypatch):
    """With the noise fixed, only the order of the updates within a step differs."""
    monkeypatch.setattr(torch, "randn_like", lambda like: torch.full_like(like, 0.5))
    monkeypatch.setattr(torch.distributions.Normal, "rsample", lambda it: it.loc + 0.5 * it.scale)
    plain = tiny_model(gymnasium.make("Pendulum-v1"), sb3.SAC, tau=0.3).learn(50)
    mixed = tiny_model(gymnasium.make("Pendulum-v1"), components=1, tau=0.3).learn(1)
    mixed.policy.load_state_dict(plain.policy.state_dict(), strict=False)
    mixed.replay_buffer = plain.replay_buffer
    for learner in (plain, mixed):
        np.random.seed(0)  # noqa: NPY002 (The replay buffer draws from it.)
        learner.train(gradient_steps=10)
    found = mixed.policy.state_dict()
    for name, expected in plain.policy.state_dict().items():
        assert found[name].numpy() == pytest.approx(expected.numpy(), abs=2e-5), name
    assert mixed.log_ent_coef.item() == pytest.approx(plain.log_ent_coef.item(), rel=1e-3)


def test_a_saved_model_acts_the_same_and_only_mixture_sac_trains_it_on(tmp_path):
    saved, path = tiny_model(components=3, learning_starts=0), tmp_path / "model.zip"
    saved.save(path)
    loaded = MixtureSAC.load(path, env=Swerve())
    assert SacPolicy(loaded, statistics=False).act(np.ones(1)) == SacPolicy(saved).act(np.ones(1))
    assert loaded.learn(2).actor.components == 3
    with pytest.raises(InputError, match="load the model with MixtureSAC"):
        sb3.SAC.load(path, env=Swerve()).learn(2)


def test_it_learns_from_dictionaries_of_observations():
    space = gymnasium.spaces.Dict({"seen": Swerve.observation_space})
    env = gymnasium.wrappers.TransformObservation(Swerve(), lambda seen: {"seen": seen}, space)
    learner = tiny_model(env, policy="MultiInputPolicy", learning_starts=0)
    before = learner.actor.logits.bias.tolist()
    assert learner.learn(2).actor.logits.bias.tolist() != before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": 0}, "from 1 up, found 0"),
        ({"use_sde": True}, "use_sde"),
        ({"policy": sb3.sac.MlpPolicy}, "has no mixture actor"),
    ],
)
def test_what_it_cannot_train_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tiny_model(**options)
