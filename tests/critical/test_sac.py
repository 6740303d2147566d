import numpy as np
import pytest

from opaque_ros.critical import Selection, brief_black_box
from opaque_ros.critical.gym import GymArtist, roll_out
from opaque_ros.errors import InputError

sb3 = pytest.importorskip(
    "stable_baselines3", reason="Stable-Baselines3 (the learned extra) is not installed"
)

import gymnasium  # noqa: E402
import torch  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

from opaque_ros.critical.mixture import MixtureSAC  # noqa: E402
from opaque_ros.critical.sac import SacPolicy  # noqa: E402

pytestmark = pytest.mark.slow


class Aim(gymnasium.Env):
    """Pays for a first action near 3, in proportion to the stake observed.

    The actions are not from -1 to 1.
    """

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(np.float32([0, 10]), np.float32([4, 20]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stake = self.np_random.random(1, np.float32)
        return self.stake, {}

    def step(self, action):
        return self.stake, -float(self.stake[0] * abs(action[0] - 3)), True, False, {}

    def render(self):
        return np.full((40, 60, 3), 255 * self.stake[0], np.uint8)


def tiny_sac(env, policy="MlpPolicy", algorithm=sb3.SAC, **options):
    torch.set_num_threads(1)
    return algorithm(
        policy,
        env,
        policy_kwargs={"net_arch": [32, 24]},
        buffer_size=500,
        seed=0,
        device="cpu",
        **options,
    )


def visits_of(policy, env=None, count=40):
    episodes = roll_out(env or Aim(), policy.act, range(count))
    return [visit for episode in episodes for visit in episode]


@pytest.fixture(scope="module")
def model():
    options = {"learning_rate": 0.01, "learning_starts": 200, "batch_size": 64, "ent_coef": 0.02}
    return tiny_sac(Aim(), **options).learn(400)


def test_a_trained_model_is_briefed_on_the_states_with_most_at_stake(model):
    policy, artist = SacPolicy(model, bins=5), GymArtist(Aim())
    visits = visits_of(policy)
    briefing = brief_black_box(
        policy, artist, visits, rollout=visits[:1], title="Aim", selection=Selection(count=3)
    )
    stakes = {artist.key(visit): visit.observation[0] for visit in visits}
    assert len(briefing.critical) == 3
    assert min(stakes[state.key] for state in briefing.critical) > 0.75
    assert all(state.action.startswith("+3,") for state in briefing.critical)


def test_q_is_the_least_critics_value_of_the_action_as_the_buffer_scales_it(model):
    policy = SacPolicy(model, bins=3)
    visit = visits_of(policy, count=1)[0]
    seen = torch.tensor(visit.observation)[None]
    for action, found in zip(policy.grid, policy.assess([visit]).q_values[0], strict=True):
        scaled = torch.tensor(model.policy.scale_action(action), dtype=torch.float32)[None]
        assert found == pytest.approx(min(q.item() for q in model.critic(seen, scaled)), abs=1e-5)


def test_the_features_are_what_the_actors_output_layer_is_given(model):
    policy, given = SacPolicy(model), []
    visit = visits_of(policy, count=1)[0]
    with model.actor.mu.register_forward_hook(lambda _, inputs, __: given.append(inputs[0])):
        policy.act(visit.observation)
    assert policy.assess([visit]).features == pytest.approx(given[0].numpy())


@pytest.mark.parametrize("options", [{}, {"use_sde": True}, {"algorithm": MixtureSAC}])
def test_the_probabilities_are_how_often_the_actor_lands_nearest_each_action(options):
    model = tiny_sac(Aim(), **options)
    policy = SacPolicy(model, bins=4)
    visit = visits_of(policy, count=1)[0]
    if model.use_sde:
        model.actor.reset_noise(5000)
    drawn = model.predict(np.tile(visit.observation, (5000, 1)))[0]
    nearest = np.abs(drawn[:, None] - policy.grid).sum(axis=2).argmin(axis=1)
    assert policy.assess([visit]).probabilities[0] == pytest.approx(
        np.bincount(nearest, minlength=16) / 5000, abs=0.03
    )


def test_a_model_sees_observations_normalised_as_in_its_training():
    env = VecNormalize(DummyVecEnv([Aim]))
    env.obs_rms.mean[:], env.obs_rms.var[:] = 5, 4
    normalising, plain = SacPolicy(tiny_sac(env)), SacPolicy(tiny_sac(Aim()))
    shifted = gymnasium.wrappers.TransformObservation(
        Aim(), lambda stake: (stake - 5) / 2, Aim.observation_space
    )
    found = normalising.assess(visits_of(normalising, count=3)).q_values
    assert found == pytest.approx(
        plain.assess(visits_of(plain, shifted, count=3)).q_values, abs=1e-5
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A model trained under VecNormalize, and the folder with its file and its statistics."""
    folder, env = tmp_path_factory.mktemp("saved"), VecNormalize(DummyVecEnv([Aim]))
    model = tiny_sac(env).learn(30)
    model.save(folder / "model.zip")
    env.save(folder / "statistics.pkl")
    return model, folder


def test_a_loaded_model_with_its_statistics_is_assessed_as_it_was_in_training(saved):
    model, folder = saved
    loaded = sb3.SAC.load(folder / "model.zip")
    trained = SacPolicy(model)
    restored = SacPolicy(
        loaded, statistics=VecNormalize.load(folder / "statistics.pkl", DummyVecEnv([Aim]))
    )
    raw = SacPolicy(loaded, statistics=False)
    visits = visits_of(trained, count=3)
    expected = pytest.approx(trained.assess(visits).q_values, abs=1e-5)
    assert restored.assess(visits).q_values == expected
    assert restored.act(visits[0].observation) == pytest.approx(trained.act(visits[0].observation))
    assert raw.assess(visits).q_values != expected


def barely_used_statistics():
    env = VecNormalize(DummyVecEnv([Aim]))
    env.reset()
    return env


@pytest.mark.parametrize(
    "make_env",
    [lambda: None, Aim, lambda: VecNormalize(DummyVecEnv([Aim])), barely_used_statistics],
)
def test_a_loaded_model_without_its_statistics_is_refused(saved, make_env):
    with pytest.raises(InputError, match=r"VecNormalize\.load.*statistics=False"):
        SacPolicy(sb3.SAC.load(saved[1] / "model.zip", env=make_env()))


def test_loaded_weights_or_a_loaded_replay_buffer_do_not_pass_for_training_here(model, tmp_path):
    model.save(tmp_path / "model.zip")
    fresh, loaded = tiny_sac(Aim(), ent_coef=0.02), sb3.SAC.load(tmp_path / "model.zip", env=Aim())
    fresh.set_parameters(str(tmp_path / "model.zip"))
    loaded.replay_buffer = model.replay_buffer
    for doubtful in (fresh, loaded):
        with pytest.raises(InputError, match="statistics=False"):
            SacPolicy(doubtful)


def test_a_model_loaded_into_its_own_statistics_needs_no_argument(saved):
    model, folder = saved
    env = VecNormalize.load(folder / "statistics.pkl", DummyVecEnv([Aim]))
    stake = Aim().reset(seed=1)[0]
    assert SacPolicy(sb3.SAC.load(folder / "model.zip", env=env)).act(stake) == pytest.approx(
        SacPolicy(model).act(stake)
    )


def test_statistics_that_are_not_the_models_are_refused(model):
    with pytest.raises(InputError, match=r"found str; .*VecNormalize\.load"):
        SacPolicy(model, statistics="statistics.pkl")
    with pytest.raises(InputError, match="statistics are of observations in"):
        SacPolicy(
            model, statistics=VecNormalize(DummyVecEnv([lambda: gymnasium.make("Pendulum-v1")]))
        )


def test_dictionary_observations_are_assessed_in_batches():
    space = gymnasium.spaces.Dict({"stake": Aim.observation_space})
    env = gymnasium.wrappers.TransformObservation(Aim(), lambda stake: {"stake": stake}, space)
    policy = SacPolicy(tiny_sac(env, "MultiInputPolicy"), bins=2)
    values = policy.assess(visits_of(policy, env, count=3) * 400).q_values
    assert values.shape == (1200, 4)
    assert values[-3:] == pytest.approx(values[:3], abs=1e-5)


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="found TD3"):
        SacPolicy(sb3.TD3("MlpPolicy", Aim(), buffer_size=1))
