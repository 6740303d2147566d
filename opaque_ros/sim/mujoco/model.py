"""Builds a `Scene` as a MuJoCo model."""

from typing import Any

import numpy as np

from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import yaw_quaternion
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco
from opaque_ros.rig.urdf import joint_limits, read_urdf
from opaque_ros.sim.scene import WOOD_DENSITY, BoxShape, Scene, SceneCamera
from opaque_ros.sim.world import SERVO_TIME_CONSTANT

TIMESTEP = 0.0025
"""Seconds."""
ARM_GROUP = 1
"""The geom group of the arm's collision shapes, by which a view can hide them."""

_STIFFNESS_PER_EFFORT = 150.0
"""An arm joint's stiffness in N·m/rad, for each N·m of its effort limit."""
_FINGER_STIFFNESS = 2500.0
"""In N/m."""
_ARM, _OBJECTS = 1, 2
"""Bits of MuJoCo's `contype` and `conaffinity` masks. The arm does not collide with itself."""


def scene_spec(scene: Scene) -> Any:
    """An `MjSpec` with the arm, its servos, the room, the blocks, the hand and both cameras."""
    spec = arm_spec(scene.rig.arm)
    _prepare_arm(spec, scene.rig.arm)
    _add_servos(spec, scene.rig.arm)
    for shape in scene.furniture:
        _add_box(spec.worldbody, shape)
    _add_blocks(spec, scene)
    _add_hand(spec, scene)
    _stiffen_contacts(spec)
    _add_camera(spec, "camera", scene.camera)
    _add_camera(spec, "portrait", scene.portrait)
    _set_up_rendering(spec, scene)
    return spec


def _prepare_arm(spec: Any, arm: ArmModel) -> None:
    """Compensate for gravity, colour the arm, and keep its base from colliding with the table."""
    for body in spec.bodies:
        body.gravcomp = 1
    for geom in spec.geoms:
        geom.rgba, geom.group = (0.93, 0.93, 0.94, 1), ARM_GROUP
        geom.contype, geom.conaffinity = _ARM, 0
    spec.body(arm.base_frame).geoms[0].contype = 0


def _add_servos(spec: Any, arm: ArmModel) -> None:
    efforts = joint_limits(read_urdf(arm), "effort")
    stiffnesses = {name: _STIFFNESS_PER_EFFORT * efforts[name] for name in arm.joints}
    stiffnesses |= dict.fromkeys(arm.gripper.joints, _FINGER_STIFFNESS)
    for name, stiffness in stiffnesses.items():
        damping = stiffness * SERVO_TIME_CONSTANT
        # The geared drive's inertia. With less, stiff contacts chatter and a held block creeps by
        # millimetres.
        spec.joint(name).armature = 2 * damping * TIMESTEP
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=damping)


def _add_blocks(spec: Any, scene: Scene) -> None:
    for block in scene.blocks:
        start = block.start
        body = spec.worldbody.add_body(
            name=block.id, pos=start.position, quat=yaw_quaternion(start.yaw)
        )
        body.add_freejoint(name=block.id)
        for shape in block.shapes:
            _add_box(body, shape)


def _add_box(body: Any, shape: BoxShape) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=shape.centre,
        size=np.divide(shape.size, 2),
        rgba=(*shape.colour, 1),
        density=WOOD_DENSITY if shape.solid else 0,
        contype=_OBJECTS if shape.solid else 0,
        conaffinity=_ARM | _OBJECTS if shape.solid else 0,
    )


def _add_hand(spec: Any, scene: Scene) -> None:
    hand = spec.worldbody.add_body(name="person", mocap=True, pos=scene.hand_rest.position)
    for shape in scene.hand:
        hand.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            fromto=(*shape.start, *shape.end),
            size=(shape.radius, 0, 0),
            rgba=(*shape.colour, 1),
            contype=0,
            conaffinity=0,
        )


def _stiffen_contacts(spec: Any) -> None:
    """MuJoCo's default contacts creep, so that a six-block tower falls within two minutes."""
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    for geom in spec.geoms:
        geom.solref = (2 * TIMESTEP, 1)
        geom.solimp = (0.99, 0.999, 0.001, 0.5, 2)


def _add_camera(spec: Any, name: str, camera: SceneCamera) -> None:
    forward = np.subtract(camera.target, camera.position)
    right = np.cross(forward, (0, 0, 1))
    up = np.cross(right, forward)
    spec.worldbody.add_camera(
        name=name, pos=camera.position, xyaxes=(*right, *up), fovy=camera.field_of_view
    )


def _set_up_rendering(spec: Any, scene: Scene) -> None:
    visual = spec.visual
    visual.global_.offwidth = scene.camera.width
    visual.global_.offheight = scene.camera.height
    # Shadows and antialiasing make a software renderer seven times slower.
    visual.quality.offsamples = visual.quality.shadowsize = 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 12, 6, 1
    visual.headlight.ambient = (0.42, 0.42, 0.42)
    visual.headlight.diffuse = (0.30, 0.30, 0.30)
    visual.headlight.specular = (0, 0, 0)
    visual.map.znear = 0.1
    spec.stat.extent, spec.stat.center = 1.5, scene.rig.tower.position
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=(1.2, -1.0, 2.0),
        dir=(-0.35, 0.5, -1.0),
        diffuse=(0.5, 0.5, 0.5),
        specular=(0, 0, 0),
    )
