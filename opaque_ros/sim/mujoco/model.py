"""Builds a `Scene` as a MuJoCo model."""

from typing import Any

import numpy as np

from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import yaw_quaternion
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco
from opaque_ros.rig.urdf import joint_limits, read_urdf
from opaque_ros.sim.scene import WOOD_DENSITY, BoxShape, Scene, SceneCamera
from opaque_ros.sim.world import SERVO_LAG

TIMESTEP = 0.0025
ARM_GROUP = 1

_STIFFNESS_PER_EFFORT = 150.0
_FINGER_STIFFNESS = 2500.0
_ARM, _THINGS = 1, 2


def scene_spec(scene: Scene) -> Any:
    """An `MjSpec` with the arm, servos, furniture, blocks, hand, lights and both cameras."""
    spec = arm_spec(scene.rig.arm)
    _add_servos(spec, scene.rig.arm)
    for slab in scene.furniture:
        _add_slab(spec.worldbody, slab)
    for block in scene.blocks:
        body = spec.worldbody.add_body(
            name=block.id, pos=block.start.position, quat=yaw_quaternion(block.start.yaw)
        )
        body.add_freejoint(name=block.id)
        for slab in block.slabs:
            _add_slab(body, slab)
    hand = spec.worldbody.add_body(name="person", mocap=True, pos=scene.hand_rest.position)
    for limb in scene.hand:
        hand.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            fromto=(*limb.start, *limb.end),
            size=(limb.radius, 0, 0),
            rgba=(*limb.colour, 1),
            contype=0,
            conaffinity=0,
        )
    _stiffen_contacts(spec)
    _add_cameras(spec, scene)
    return spec


def _add_servos(spec: Any, arm: ArmModel) -> None:
    effort = joint_limits(read_urdf(arm), "effort")
    for body in spec.bodies:
        body.gravcomp = 1
    for geom in spec.geoms:
        geom.rgba, geom.group = (0.93, 0.93, 0.94, 1), ARM_GROUP
        geom.contype, geom.conaffinity = _ARM, 0
    spec.body(arm.base_frame).geoms[0].contype = 0
    for name in arm.joints + arm.gripper.joints:
        stiffness = (
            _STIFFNESS_PER_EFFORT * effort[name] if name in arm.joints else _FINGER_STIFFNESS
        )
        # The geared drive's inertia. With less, stiff contacts chatter and a held block creeps by
        # millimetres.
        spec.joint(name).armature = 2 * stiffness * SERVO_LAG * TIMESTEP
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=stiffness * SERVO_LAG)


def _add_slab(body: Any, slab: BoxShape) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=slab.centre,
        size=np.divide(slab.size, 2),
        rgba=(*slab.colour, 1),
        density=WOOD_DENSITY * slab.solid,
        contype=_THINGS * slab.solid,
        conaffinity=(_ARM | _THINGS) * slab.solid,
    )


def _stiffen_contacts(spec: Any) -> None:
    """MuJoCo's default contacts creep, and a six-block tower falls within two minutes."""
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    for geom in spec.geoms:
        geom.solref = (2 * TIMESTEP, 1)
        geom.solimp = (0.99, 0.999, 0.001, 0.5, 2)


def _add_cameras(spec: Any, scene: Scene) -> None:
    _add_camera(spec, "camera", scene.camera)
    _add_camera(spec, "portrait", scene.portrait)
    spec.visual.global_.offwidth, spec.visual.global_.offheight = (
        scene.camera.width,
        scene.camera.height,
    )
    # Shadows and antialiasing make a software renderer seven times slower.
    spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
    spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = (
        12,
        6,
        1,
    )
    spec.visual.headlight.ambient = (0.42, 0.42, 0.42)
    spec.visual.headlight.diffuse = (0.30, 0.30, 0.30)
    spec.visual.headlight.specular = (0, 0, 0)
    spec.stat.extent, spec.stat.center = 1.5, scene.rig.tower.position
    spec.visual.map.znear = 0.1
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=(1.2, -1.0, 2.0),
        dir=(-0.35, 0.5, -1.0),
        diffuse=(0.5, 0.5, 0.5),
        specular=(0, 0, 0),
    )


def _add_camera(spec: Any, name: str, view: SceneCamera) -> None:
    forward = np.subtract(view.target, view.position)
    right = np.cross(forward, (0, 0, 1))
    spec.worldbody.add_camera(
        name=name,
        pos=view.position,
        xyaxes=(*right, *np.cross(right, forward)),
        fovy=view.field_of_view,
    )
