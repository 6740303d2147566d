import pytest

from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.simulation import Simulation


@pytest.fixture
def simulation(rig):
    made = Simulation(rig, MujocoWorld)
    yield made
    made.world.close()
