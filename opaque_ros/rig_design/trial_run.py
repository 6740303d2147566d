"""Tries a rig in MuJoCo before it is written: the camera must calibrate, and the gripper hold."""

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.control.topic_arm import TopicArm
from opaque_ros.arm.errors import GraspFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig
from opaque_ros.sim.calibration import calibrate_simulation
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation


class _SteppedSimulation:
    """A simulation as an arm's `Hardware`. Each reading advances it by one tick."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def read(self) -> JointReading:
        self._simulation.step()
        return self._simulation.reading()

    def send(self, trajectory: Trajectory) -> None:
        self._simulation.follow(trajectory)

    def brake(self) -> None:
        self._simulation.arm.hold(self._simulation.world.time)


def try_out(rig: Rig) -> None:
    """Have the arm carry a tall block to the tower. Raises an `OpaqueError` with what fails."""
    calibrate_simulation(rig)
    block = max(rig.blocks, key=lambda block: block.height).name
    simulation = Simulation(rig, MujocoWorld, Restocking(0, 0))
    do_job(TopicArm(rig, _SteppedSimulation(simulation)), rig, Job(block, tower=(), taken=()))
    if not simulation.standing():
        raise GraspFailed("the block did not stand where the gripper set it down")
