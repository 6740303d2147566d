import base64
import io
import random

import numpy as np
import pytest
from matplotlib.image import imread

from opaque_ros.critical.gym import GymArtist, revisit, roll_out
from opaque_ros.errors import InputError


class Walk:
    """Walks from a seeded position to 10, and writes each observation over the last."""

    def __init__(self, renders=True):
        self.position, self.renders = np.zeros(1), renders

    def reset(self, *, seed):
        self.position[0] = random.Random(seed).randrange(5)
        return self.position, {}

    def step(self, action):
        self.position += action
        return self.position, -1, self.position[0] >= 10, False, {}

    def render(self):
        return np.full((30, 40, 3), self.position[0], np.uint8) if self.renders else None


def test_a_rollout_keeps_each_observation_until_the_episode_or_the_limit_ends():
    (episode,) = roll_out(Walk(), lambda _: 2, [0])
    assert [visit.observation[0] for visit in episode] == [3, 5, 7, 9]
    endless = roll_out(Walk(), lambda _: 0, [0, 1], max_steps=7)
    assert [len(episode) for episode in endless] == [7, 7]


def test_a_vectorised_environment_is_refused_with_what_to_give_instead():
    with pytest.raises(InputError, match="Walks is vectorised; roll out in a plain environment"):
        roll_out(type("Walks", (Walk,), {"num_envs": 1})(), lambda _: 2, [0])


def test_a_state_is_drawn_by_replaying_its_episode():
    visit = roll_out(Walk(), lambda _: 2, [0, 1])[0][2]
    picture = GymArtist(Walk()).draw(visit, None)
    pixels = imread(io.BytesIO(base64.b64decode(picture.partition(",")[2])))
    assert round(255 * pixels[0, 0, 0]) == 7


def test_a_replay_that_ends_elsewhere_is_not_drawn_as_the_state():
    visit = roll_out(Walk(), lambda _: 2, [0])[0][2]
    visit.episode_actions[0] = 1
    with pytest.raises(InputError, match="seed 0 led to another state"):
        revisit(Walk(), visit)


def test_an_environment_that_cannot_render_says_how_to_make_it():
    visit = roll_out(Walk(), lambda _: 2, [0])[0][0]
    with pytest.raises(InputError, match="rgb_array"):
        GymArtist(Walk(renders=False)).draw(visit, None)
